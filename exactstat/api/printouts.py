"""The public functions `audit` and `complete`, for printouts and handouts without raw data."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactstat.api.result import JSON_DIGITS, Result, WorkedResult, serialize_record
from exactstat.api.rows import BlankRow, FindingRow, UncheckedRow
from exactstat.api.sources import load_source
from exactstat.arithmetic.ranges import round_outward
from exactstat.arithmetic.rounding import check_digits, round_value
from exactstat.arithmetic.value import Value
from exactstat.documents.model import SourceDocument
from exactstat.documents.parser import parse_document
from exactstat.errors import InputError
from exactstat.inputs import PathName, resolve_input_paths
from exactstat.printouts.audit import audit_document
from exactstat.printouts.completion import complete_document
from exactstat.printouts.findings import WRONG
from exactstat.printouts.table_parser.normalization import DecimalMark
lazy from exactstat.data.table import Upload
lazy from exactstat.render.document import Document
lazy from exactstat.solutions.notation import read_notation
lazy from exactstat.solutions.reports.audit import build_audit_report as audit_report
lazy from exactstat.solutions.reports.complete import build_completion_report as completion_report
lazy from exactstat.solutions.reports.complete import build_completion_steps

STATUS_FALSE, STATUS_UNDECIDED = 1, 3


def audit(
    path: PathName | Upload | None = None, *, text: str | None = None, decimal: DecimalMark | None = None
) -> AuditResult:
    """Find inconsistent numbers in the file at `path` (Markdown, LaTeX, notebook, text, Word), or in `text`.

    `decimal` is the decimal mark of tables in which it is ambiguous.

    >>> audit(text="The parts total 6952.3 + 4609.1 = 1151.4.").findings[0].expected
    57807/5
    """
    return AuditResult(*_load_document(path, text), _validate_decimal(decimal))


def complete(
    path: PathName | Upload | None = None, *, text: str | None = None, decimal: DecimalMark | None = None
) -> CompletionResult:
    """Fill the blanks (`?`, `___`, `(a)`, `{1?}`) of the tables in the file at `path`, or in `text`.

    `decimal` is the decimal mark of tables in which it is ambiguous.
    """
    return CompletionResult(*_load_document(path, text), _validate_decimal(decimal))


def _validate_decimal(decimal: DecimalMark | None) -> DecimalMark | None:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    return decimal


def _load_document(path: PathName | Upload | None, text: str | None) -> tuple[SourceDocument, frozenset[str]]:
    """Return the document, without following its includes, and its input paths."""
    source = load_source(path, text, "the text")
    return parse_document(source.text or "", source.name), resolve_input_paths(source.path)


class AuditResult(Result):
    def __init__(
        self, document: SourceDocument, input_paths: frozenset[str], decimal: DecimalMark | None
    ) -> None:
        self._input_paths = input_paths
        self._audit = audit_document(document, decimal)
        self._file_name = os.path.basename(document.name)

    @property
    def findings(self) -> list[FindingRow]:
        """The findings, with those whose verdict is "wrong" first."""
        return FindingRow.wrap_all(self._audit.findings)

    @property
    def checked(self) -> int:
        return self._audit.checked

    @property
    def unchecked(self) -> list[UncheckedRow]:
        """The numbers that could not be checked, each with the reason."""
        return UncheckedRow.wrap_all(self._audit.unchecked)

    @property
    def status(self) -> int:
        if any(finding.verdict == WRONG for finding in self._audit.findings):
            return STATUS_FALSE
        return STATUS_UNDECIDED if self._audit.is_undecided or not self._audit.checked else 0

    def _build_record(self) -> Mapping[str, Any]:
        audit_outcome = self._audit
        return {
            "findings": audit_outcome.findings,
            "checked": audit_outcome.checked,
            "unchecked": audit_outcome.unchecked,
            "remarks": audit_outcome.remarks,
        }

    def _build_report(self, digits: int) -> Document:
        return audit_report(self._audit, self._file_name, digits)


@dataclass(frozen=True)
class BlankRecord:
    line: int
    marker: str
    quantity: str | None
    text: str | None
    value: Value | None
    low: Value | None
    high: Value | None
    reason: str | None
    """The reason that the blank is unfilled, or None if it is filled."""


class CompletionResult(WorkedResult):
    def __init__(
        self, document: SourceDocument, input_paths: frozenset[str], decimal: DecimalMark | None
    ) -> None:
        self._input_paths = input_paths
        self._completion = complete_document(document, decimal)
        self._file_name = os.path.basename(document.name)

    @property
    def blanks(self) -> list[BlankRow]:
        """The blanks, in document order."""
        return BlankRow.wrap_all(self._build_blank_records(JSON_DIGITS))

    @property
    def findings(self) -> list[FindingRow]:
        """The audit findings for the tables that have blanks."""
        return FindingRow.wrap_all(self._completion.findings)

    @property
    def status(self) -> int:
        if self._completion.is_contradictory:
            return STATUS_FALSE
        blanks = self._completion.blanks
        return STATUS_UNDECIDED if not blanks or any(blank.unfilled_reason for blank in blanks) else 0

    def to_dict(self, digits: int = JSON_DIGITS, *, exact: bool = False) -> dict[str, Any]:
        # Rounding a range's ends to the nearest digit could narrow it, so they are rounded outward first.
        return serialize_record(
            self._build_record(min(check_digits(digits), JSON_DIGITS)), digits, exact=exact
        )

    def _build_blank_records(self, digits: int) -> list[BlankRecord]:
        records = []
        for blank in self._completion.blanks:
            low, high = (None, None) if blank.range is None else round_outward(blank.range, digits)
            text = blank.code if blank.value is None else str(round_value(blank.value, min(digits, 6)))
            name = None if blank.quantity is None else blank.quantity.name
            records.append(
                BlankRecord(
                    self._completion.get_file_line(blank.printed_number.line),
                    blank.printed_number.text,
                    name,
                    text,
                    blank.value,
                    low,
                    high,
                    blank.unfilled_reason or None,
                )
            )
        return records

    def _build_record(self, digits: int = JSON_DIGITS) -> Mapping[str, Any]:
        completion = self._completion
        return {
            "blanks": self._build_blank_records(digits),
            "findings": completion.findings,
            "remarks": completion.remarks,
        }

    def _build_report(self, digits: int) -> Document:
        return completion_report(self._completion, self._file_name, digits)

    def _build_steps(self, digits: int, notation: PathName | None) -> Document:
        return build_completion_steps(
            self._completion, self._file_name, digits, None if notation is None else read_notation(notation)
        )
