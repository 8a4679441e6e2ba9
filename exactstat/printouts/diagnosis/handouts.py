"""A whole document, read and diagnosed."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactstat.printouts.diagnosis.linking import Printout, diagnose_tables
from exactstat.printouts.table_parser.lines import PrintedLine
from exactstat.printouts.table_parser.normalization import (
    DecimalMark,
    NormalizedText,
    normalize_number_formats,
)
from exactstat.printouts.table_parser.tables import ParsedTables, find_tables
from exactstat.relations.solver.network import QuantityKind


@dataclass(frozen=True)
class ParsedHandout:
    normalized_text: NormalizedText
    contents: ParsedTables
    printouts: list[Printout]

    @property
    def error_count(self) -> int:
        return sum(printout.diagnosis.error_count for printout in self.printouts)


def parse_handout(lines: Sequence[PrintedLine], decimal: DecimalMark | None = None) -> list[ParsedHandout]:
    """Return the best interpretation of `lines` and, if the other decimal mark fits as well, that one too."""
    normalized_text, *alternatives = normalize_number_formats(lines, decimal)
    first = _build_handout(normalized_text)
    if not alternatives or (not first.error_count and _is_format_confirmed(first)):
        return [first]
    second = _build_handout(alternatives[0])
    if first.error_count == second.error_count == 0:
        return [first, second]
    return [min(first, second, key=lambda handout: handout.error_count)]


def _build_handout(normalized_text: NormalizedText) -> ParsedHandout:
    contents = find_tables(normalized_text.lines)
    return ParsedHandout(normalized_text, contents, diagnose_tables(contents.tables))


def _is_format_confirmed(handout: ParsedHandout) -> bool:
    """Whether other numbers confirm the format: a plain 840 supports reading 1,520 as 1520."""
    text = handout.normalized_text
    integer_lines = {
        binding.printed_number.line
        for printout in handout.printouts
        for binding in printout.diagnosis.checker.bindings
        if binding.printed_number.text.isdigit() and binding.quantity.kind is not QuantityKind.COUNT
    }
    beside_integers = {text.ambiguous_lines[line] for line in integer_lines & text.ambiguous_lines.keys()}
    return text.matches_document_format or all(
        (number in beside_integers) == ("," in number) for number in text.ambiguous_lines.values()
    )
