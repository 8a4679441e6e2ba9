"""Check AIC and BIC against the log-likelihood of a least-squares summary."""

from dataclasses import dataclass

from flint import arb, fmpq

from exactstat.arithmetic.ranges import Range, format_range
from exactstat.arithmetic.value import Enclosure, Rational, Value
from exactstat.printouts.diagnosis.linking import Printout
from exactstat.printouts.findings import WRONG, Finding
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.printouts.table_parser.header_patterns import ColumnType
from exactstat.printouts.table_parser.headers import TableKind

_STATISTICS = (ColumnType.LOG_LIKELIHOOD, ColumnType.AIC, ColumnType.BIC)


@dataclass(frozen=True)
class _Criterion:
    """A printed number that equals `factor` times the log-likelihood, plus `penalty`."""

    name: str
    number: PrintedNumber
    factor: int
    penalty: Value

    @property
    def log_likelihood(self) -> Range:
        # statsmodels prints four significant digits, so 1230. may be padded.
        return (self.number.widen_for_padding().range - Range.from_value(self.penalty)) / self.factor


def check_information_criteria(printout: Printout) -> tuple[list[PrintedNumber], list[Finding]]:
    """Return the checked numbers, and a finding if two of the three agree and the third does not."""
    interpretations = _list_interpretations(printout)
    numbers = [criterion.number for criteria in interpretations[:1] for criterion in criteria]
    if any(number.form is not NumberForm.NUMBER for number in numbers):
        return [], []
    if any(map(_are_consistent, interpretations)):
        return numbers, []
    for criteria in interpretations:
        for outlier in criteria:
            others = [criterion for criterion in criteria if criterion is not outlier]
            if _are_consistent(others):
                return numbers, [_describe_outlier(outlier, others)]
    return [], []


def fill_information_criterion(printout: Printout) -> tuple[PrintedNumber, str, Value, Range] | None:
    """Return the blank, name, value and range of one criterion, if the other two fix the parameter count."""
    answers = []
    for criteria in _list_interpretations(printout):
        printed = [criterion for criterion in criteria if criterion.number.form is NumberForm.NUMBER]
        blanks = [criterion for criterion in criteria if criterion.number.form is NumberForm.BLANK]
        if len(printed) == 2 and blanks and _are_consistent(printed):
            answers.append((blanks[0].number, blanks[0].name, *_convert_criterion(printed[0], blanks[0])))
    return answers[0] if len(answers) == 1 else None


def _list_interpretations(printout: Printout) -> list[list[_Criterion]]:
    rows = [table.rows[0] for table in printout.tables if table.kind is TableKind.SUMMARY]
    cells = {column.column_type: number for row in rows for column, number in row.cells}
    state = printout.diagnosis.state
    if state is None or not cells.keys() >= {*_STATISTICS, ColumnType.R_SQUARED}:
        return []
    count, error_df = state.ranges[printout.fit.n], state.ranges[printout.fit.error.df]
    if not count.is_point or not error_df.is_point or count.low < 1:
        return []
    # R counts the error variance as a parameter, and statsmodels does not.
    numbers = [cells[key] for key in _STATISTICS]
    return [_build_criteria(numbers, count.low, count.low - error_df.low + extra) for extra in (0, 1)]


def _build_criteria(numbers: list[PrintedNumber], count: fmpq, parameter_count: fmpq) -> list[_Criterion]:
    log_count = Enclosure(lambda _: arb(count).log())
    return [
        _Criterion("log-likelihood", numbers[0], 1, Rational(0)),
        _Criterion("AIC", numbers[1], -2, Rational(2 * parameter_count)),
        _Criterion("BIC", numbers[2], -2, log_count * Rational(parameter_count)),
    ]


def _are_consistent(criteria: list[_Criterion]) -> bool:
    ranges = [criterion.log_likelihood for criterion in criteria]
    return all(first.overlaps_range(second) for first in ranges for second in ranges)


def _convert_criterion(source: _Criterion, target: _Criterion) -> tuple[Value, Range]:
    """Return the face value and the range of `target` that `source` implies."""
    log_likelihood = (Rational(source.number.value) - source.penalty) / source.factor
    allowed = source.log_likelihood * target.factor + Range.from_value(target.penalty)
    return log_likelihood * target.factor + target.penalty, allowed


def _describe_outlier(outlier: _Criterion, others: list[_Criterion]) -> Finding:
    expected, allowed = _convert_criterion(others[0], outlier)
    operands = " and ".join(f"the {other.name} ({other.number.text})" for other in others)
    reason = f"From {operands}, which agree, the {outlier.name} is {format_range(allowed)}."
    return Finding(outlier.number.line, outlier.number.text, WRONG, expected, reason)
