"""Constraints of tables that hold only intervals: R's `confint` and `predict`, and marginal means."""

import re
from collections.abc import Sequence

from flint import fmpq

from exactstat.arithmetic.ranges import Range
from exactstat.printouts.constraints.constraint_set import ConstraintSet, create_quantity
from exactstat.printouts.constraints.estimates import EstimateQuantities, build_interval
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType
from exactstat.printouts.table_parser.headers import TableKind
from exactstat.printouts.table_parser.rows import PrintedRow
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.catalogue import inference
from exactstat.relations.solver.network import Quantity, QuantityKind, Relation

DEFAULT_ALPHA = fmpq(1, 20)

# A call whose result is printed as it is, with no back-transformation.
_PLAIN_PREDICT_CALL = re.compile(r"(?m)^[> ]*predict\([^()]*(?:\((?:[^()]|\([^()]*\))*\)[^()]*)*\)\s*$")


def are_coefficient_intervals(coefficients: PrintedTable, intervals: PrintedTable) -> bool:
    """Whether `intervals` has the terms of `coefficients`, and its estimates as most of the midpoints."""
    if coefficients.kind is not TableKind.COEFFICIENTS or intervals.has_column(ColumnType.FITTED):
        return False
    estimates = {row.label: row[ColumnType.ESTIMATE] for row in coefficients.rows}
    if not coefficients.has_column(ColumnType.T) or any(row.label not in estimates for row in intervals.rows):
        return False
    outcomes = [_is_symmetric(row, estimates[row.label]) for row in intervals.rows]
    return outcomes.count(True) >= max(1, 2 * outcomes.count(False))


def add_coefficient_intervals(
    constraints: ConstraintSet, table: PrintedTable, estimates: Sequence[EstimateQuantities]
) -> None:
    """Tie each row of `confint` to the estimate that has its label."""
    estimate_by_label = {estimate.row.label: estimate for estimate in estimates}
    level = table.columns[0].alpha
    alpha = constraints.add_constant("α", level or DEFAULT_ALPHA, QuantityKind.PROPORTION)
    widths = []
    for row in table.rows:
        if (estimate := estimate_by_label.get(row.label)) is not None:
            margin, relations = build_interval(constraints, row, estimate.estimate, level)
            constraints.relations += relations
            widths += _build_width(margin, estimate.std_error, alpha, estimate.df)
    remark = "The widths of the intervals do not follow from t and the standard errors, and were not checked."
    constraints.assume_relations(table.line, widths, if_not=remark)


def add_fitted_intervals(constraints: ConstraintSet, table: PrintedTable) -> None:
    """Intervals are symmetric unless they were back-transformed, which would affect every row."""
    if not table.has_column(ColumnType.LOWER):
        return
    outcomes = [_is_symmetric(row, row[ColumnType.FITTED]) for row in table.rows]
    is_symmetric = outcomes.count(True) >= max(2, 2 * outcomes.count(False)) or bool(
        _PLAIN_PREDICT_CALL.search(table.title) and not header_patterns.BACK_TRANSFORMED.search(table.title)
    )
    level = next((column.alpha for column in table.columns if column.alpha), None)
    alpha = constraints.add_constant("α", level or DEFAULT_ALPHA, QuantityKind.PROPORTION)
    symmetries, widths = [], []
    for row in table.rows:
        fitted = constraints.add_quantity(
            "fitted value", row.label, QuantityKind.REAL, row[ColumnType.FITTED]
        )
        margin, relations = build_interval(constraints, row, fitted, level)
        symmetries += relations
        if is_symmetric and row.has_value(ColumnType.SE) and (df := row[ColumnType.DF]) and df.is_integer:
            std_error = constraints.add_quantity(
                "SE", row.label, QuantityKind.NONNEGATIVE, row[ColumnType.SE]
            )
            df_quantity = constraints.add_quantity("df", row.label, QuantityKind.COUNT, df)
            widths += _build_width(margin, std_error, alpha, df_quantity)
    if is_symmetric or False not in outcomes:
        constraints.relations += symmetries
    remark = "The intervals have another level or an adjustment, so their widths were not checked."
    constraints.assume_relations(table.line, widths, if_not=remark)


def _build_width(margin: Quantity, std_error: Quantity, alpha: Quantity, df: Quantity) -> list[Relation]:
    multiplier = create_quantity("critical value", "", QuantityKind.NONNEGATIVE)
    return [
        Relation(multiplier, inference.compute_t_multiplier, alpha, df),
        Relation(margin, inference.compute_margin_of_error, multiplier, std_error),
    ]


def _is_symmetric(row: PrintedRow, centre: PrintedNumber | None) -> bool | None:
    """Whether `centre` is the midpoint of the row's limits, or None if one of the three is not printed."""
    numbers = (row[ColumnType.LOWER], row[ColumnType.UPPER], centre)
    ranges: list[Range] = [number.range for number in numbers if number and number.form is NumberForm.NUMBER]
    return (ranges[0] + ranges[1]).overlaps_range(2 * ranges[2]) if len(ranges) == len(numbers) else None
