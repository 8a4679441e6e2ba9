"""Check displayed arithmetic, tail areas and critical values."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from exactstat.printouts.arithmetic_checker.calculations import (
    Calculation,
    are_comparable,
    is_numeric,
    parse_side,
)
from exactstat.printouts.arithmetic_checker.chains import Chain, find_chains
from exactstat.printouts.arithmetic_checker.error_location import locate_centre_error, locate_error
from exactstat.printouts.arithmetic_checker.evidence import Evidence
from exactstat.printouts.arithmetic_checker.history import ResultHistory, Run
from exactstat.printouts.arithmetic_checker.interpretations import find_other_interpretation
from exactstat.printouts.arithmetic_checker.links import (
    describe_matrix_mismatch,
    describe_mismatch,
    holds_within_rounding,
)
from exactstat.printouts.arithmetic_checker.symbol_table import NamedValues
from exactstat.printouts.arithmetic_checker.table_references import check_against_tables
from exactstat.printouts.arithmetic_checker.translator import (
    SymbolicExpressionError,
    UnsupportedArithmeticError,
)
from exactstat.printouts.findings import Audit, Finding, Unchecked
from exactstat.printouts.source_view import SourceFormula, SourceView

QUOTED_AS_FALSE = "its sentence calls something wrong, so it may be false on purpose"

# With fewer formulas, the absence of radical signs says nothing about how the document was converted.
MIN_FORMULA_COUNT = 50

CONTEXT_LINES = 12

_NORMAL_TAIL = re.compile(r"P\w*\([^()]*\b[Zz]\b")
_OTHER_DISTRIBUTION = re.compile(r"(?i)uniform|discrete|bernoulli|poisson|geometric|exponential")
_CALLS_IT_FALSE = re.compile(
    r"(?i)\b(?:wrong(?:ly)?|incorrect(?:ly)?|mistake[sn]?|mistakenly|misprint|typo|erroneous(?:ly)?"
    r"|not true|is false|fallacy)\b"
)

type Stretch = list[tuple[str, list[Calculation]]]
"""Consecutive numeric sides, each with the relation before it and its components."""


def check_arithmetic(
    view: SourceView, formulas: Sequence[SourceFormula], evidence: Evidence, audit: Audit
) -> None:
    checker = _ChainChecker(view, evidence, audit)
    for chain in find_chains(formulas, view.prose_lines):
        checker.check_chain(chain)


def _is_literal(parts: Sequence[Calculation]) -> bool:
    """Whether a side has no operation. A number in brackets may be a df or the label of an equation."""
    return parts[0].printed_number is not None or re.fullmatch(r"\([\d.]+\)", parts[0].text) is not None


class _ChainChecker:
    def __init__(self, view: SourceView, evidence: Evidence, audit: Audit) -> None:
        self._view, self._evidence, self._audit = view, evidence, audit
        self._history = ResultHistory()
        self._symbols = NamedValues(evidence)
        self._has_radicals = len(view.formulas) < MIN_FORMULA_COUNT or any(
            re.search(r"sqrt|√", formula.text) for formula in view.formulas
        )

    def check_chain(self, chain: Chain) -> None:
        findings = [
            finding
            for stretch in self._split_stretches(chain)
            for finding in self._check_stretch(stretch, any(side.follows_arrow for side in chain))
        ]
        findings = findings or list(self._symbols.check_formulas(chain, self._audit))
        self._symbols.record_definition(chain)
        for finding in findings:
            if self._is_quoted_as_false(finding):
                self._audit.unchecked.append(Unchecked(finding.line, finding.printed, QUOTED_AS_FALSE))
                self._audit.judged.discard((finding.line, finding.printed))
            else:
                self._audit.findings.append(finding)

    def _split_stretches(self, chain: Chain) -> list[Stretch]:
        stretches: list[Stretch] = [[]]
        sign = "="
        for index, side in enumerate(chain):
            sign = side.sign if sign in ("=", "") else sign if side.sign == "=" else "?"
            try:
                stretches[-1].append((sign, parse_side(side, chain)))
                sign = "="
            except (SymbolicExpressionError, UnsupportedArithmeticError) as error:
                # A side that cannot be parsed may be the end of one chain and the start of another.
                if not side.tokens or any(token.kind == "number" for token in side.tokens):
                    stretches.append([])
                neighbours = [*chain[max(index - 1, 0) : index], *chain[index + 1 : index + 2]]
                if isinstance(error, UnsupportedArithmeticError) and any(map(is_numeric, neighbours)):
                    text = "".join(token.text for token in side.tokens)[:60]
                    self._audit.unchecked.append(Unchecked(side.tokens[0].location.line, text, str(error)))
        return [
            stretch
            for stretch in stretches
            if len(stretch) > 1
            and all(are_comparable(stretch[0][1], parts) for _, parts in stretch)
            and not all(_is_literal(parts) for _, parts in stretch)
        ]

    def _check_stretch(self, stretch: Stretch, has_arrow: bool) -> list[Finding]:
        if stretch[0][1][0].shape:
            return list(self._check_matrices(stretch))
        findings: list[Finding] = []
        wrong_end_count = 0
        for index in range(min(len(parts) for _, parts in stretch)):
            run = [(sign, parts[index]) for sign, parts in stretch]
            is_margin = bool(run[0][1].ends)
            if is_margin and findings:
                continue  # an end is already known to be wrong
            mismatches = list(self._find_mismatches(run))
            wrong_end_count += bool(mismatches)
            if not mismatches and not is_margin and all(sign in ("=", "≈") for sign, _ in run[1:]):
                mismatches += self._history.check_run(run)
            findings += mismatches
        # With both ends different, an arrow stands for a transformation, such as exp.
        if has_arrow and wrong_end_count > 1:
            return []
        centre_error = locate_centre_error(stretch[0][1], stretch[1][1]) if len(stretch) == 2 else None
        return [centre_error] if centre_error and wrong_end_count > 1 else findings

    def _check_matrices(self, stretch: Stretch) -> Iterator[Finding]:
        for (_, left), (sign, right) in pairwise(stretch):
            if sign in ("=", "≈"):
                self._audit.checked += len(right)
                self._record_numbers(*left, *right)
                if finding := describe_matrix_mismatch(left, sign, right):
                    yield finding
                    return

    def _find_mismatches(self, run: Run) -> Iterator[Finding]:
        last_correct = None
        for index, ((_, left), (sign, right)) in enumerate(pairwise(run)):
            is_bound = sign[:1] in ("<", ">") and "tail" in left.features and right.printed_number is not None
            if sign not in ("=", "≈") and not is_bound:
                continue
            starts_with_result = (
                index == 0 and left.printed_number and not right.printed_number and not left.ends
            )
            result, source = (left, right) if starts_with_result else (right, left)
            # A side that returns to the right value is not compared with the wrong one before it.
            holds = holds_within_rounding(left, sign, right) or (
                last_correct is not None and holds_within_rounding(last_correct, sign, right)
            )
            if not holds and (reason := self._find_ambiguity(result, sign, source)):
                self._audit.unchecked.append(Unchecked(result.line, result.text, reason))
                continue
            self._audit.checked += 1
            self._record_numbers(left, right)
            if not holds:
                finding = (
                    describe_mismatch(result, source)
                    if is_bound
                    else locate_error(result, source, self._evidence)
                )
                self._history.record_error(result, finding)
                yield finding
            elif sign == "=" and last_correct is None and not left.ends and source.printed_number is None:
                yield from filter(None, [check_against_tables(result, source, self._evidence)])
            last_correct = None if holds else left

    def _find_ambiguity(self, result: Calculation, sign: str, source: Calculation) -> str:
        preceding = self._view.lines[max(source.line - CONTEXT_LINES, 0) : source.line]
        if _NORMAL_TAIL.search(source.text) and any(map(_OTHER_DISTRIBUTION.search, preceding)):
            return "its Z may not be a standard normal variable"
        return find_other_interpretation(result, sign, source, has_radicals=self._has_radicals)

    def _record_numbers(self, *sides: Calculation) -> None:
        self._audit.judged.update((side.line, side.text) for side in sides)
        self._audit.operands.update((number.line, number.text) for side in sides for number in side.numbers)

    def _is_quoted_as_false(self, finding: Finding) -> bool:
        """Whether the sentence of the finding, or a line with a colon before it, calls something wrong."""
        lines = self._view.lines
        sentences = re.split(r"(?<=[.?!])\s+(?=[A-Z])", lines[finding.line - 1])
        context = [sentence for sentence in sentences if finding.printed.lstrip("-") in sentence]
        context += [
            line[-100:] for line in lines[max(finding.line - 3, 0) : finding.line - 1] if line.endswith(":")
        ]
        return any(map(_CALLS_IT_FALSE.search, context))
