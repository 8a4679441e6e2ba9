"""Constraints on one column of a table of several models."""

from exactstat.printouts.constraints.constraint_set import ConstraintSet, Convention, create_quantity
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.catalogue import anova
from exactstat.relations.solver.network import QuantityKind, Relation


def add_model_column(constraints: ConstraintSet, table: PrintedTable) -> None:
    """Tie adjusted R² to R², n and the number of slopes. Fixed effects and controls are often omitted."""
    summary = table.rows[0]
    if not summary[ColumnType.R_SQUARED] or not summary[ColumnType.ADJUSTED_R_SQUARED]:
        return
    r2 = constraints.add_quantity("R²", "", QuantityKind.AT_MOST_ONE, summary[ColumnType.R_SQUARED])
    adjusted = constraints.add_quantity(
        "adjusted R²", "", QuantityKind.AT_MOST_ONE, summary[ColumnType.ADJUSTED_R_SQUARED]
    )
    count = constraints.add_quantity("n", "", QuantityKind.COUNT, summary[ColumnType.N])
    total_df = create_quantity("df", "Total", QuantityKind.COUNT)
    # Unless it is printed, it need not be an integer: an adjusted R² that is too low is never reported.
    error_df = create_quantity(
        "df", "the error", QuantityKind.COUNT if summary[ColumnType.RESIDUAL_DF] else QuantityKind.NONNEGATIVE
    )
    for column, number in summary.cells:
        if column.column_type is ColumnType.RESIDUAL_DF:
            constraints.bind_number(number, error_df)
    constraints.require_relation(adjusted, anova.compute_adjusted_r_squared_from_df, r2, total_df, error_df)
    constraints.add_choice(
        table.line,
        Convention([Relation(total_df, anova.compute_centred_df, count)]),
        Convention([Relation(total_df, anova.compute_identity, count)]),
    )

    # A factor with no reference level has one more coefficient than it has df, in place of the intercept.
    slope_count = len({row.label for row in table.get_rows(RowRole.TERM)})
    listed = constraints.add_constant("slopes", max(slope_count, 1), QuantityKind.COUNT)
    omitted = create_quantity("df", "omitted terms", QuantityKind.NONNEGATIVE)
    conventions = [
        Convention([Relation(total_df, anova.compute_partition_total, error_df, listed)]),
        Convention([Relation(total_df, anova.compute_partition_total, error_df, listed, omitted)]),
    ]
    if not table.get_rows(RowRole.INTERCEPT):
        conventions.append(Convention([Relation(count, anova.compute_partition_total, error_df, listed)]))
    constraints.add_choice(table.line, *conventions)
