"""What a table of coefficients, or of group summaries, implies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from flint import fmpq

from exactstat.arithmetic.ranges import POSITIVE_INFINITY, Range
from exactstat.printouts.constraints.anova_rows import add_significance_level
from exactstat.printouts.constraints.constraint_set import (
    ConstraintSet,
    Convention,
    FitQuantities,
    create_quantity,
    get_df_kind,
)
from exactstat.printouts.printed_numbers import NumberForm
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import WITH_DF, TableKind
from exactstat.printouts.table_parser.rows import PrintedRow
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.catalogue import anova, inference
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import Quantity, QuantityKind, Relation
from exactstat.relations.solver.patterns import GroupQuantities

MAX_GROUP_COUNT = 60

# With fewer df allowed, almost any p value would fit any t.
PLAUSIBLE_DF = Range(fmpq(8), POSITIVE_INFINITY)

# A critical value that is copied from a printed table has two decimals or more.
TABLE_ROUNDING = Range.from_midpoint(fmpq(0), fmpq(1, 200))


@dataclass(frozen=True, eq=False)
class EstimateQuantities:
    row: PrintedRow
    estimate: Quantity
    std_error: Quantity
    t: Quantity
    df: Quantity


def add_estimates(
    constraints: ConstraintSet, table: PrintedTable, error_df: Quantity, *, is_alone: bool = False
) -> list[EstimateQuantities]:
    """Add constraints for the non-aliased coefficients or contrasts of `table`.

    A table that `is_alone` and has no intercept may collect its rows from several models.
    """
    column_types = [column.column_type for column in table.columns]
    has_statistic = table.has_column(ColumnType.T, ColumnType.Z)
    # SAS puts each parameter's own df, which is 1, in front of its estimate.
    has_own_df = (
        has_statistic and ColumnType.DF in column_types[column_types.index(ColumnType.SE) :]
        if table.has_column(ColumnType.SE)
        else False
    )

    is_unsigned = any(
        column.text.startswith("¦") and column.column_type in (ColumnType.T, ColumnType.Z)
        for column in table.columns
    )
    for column in table.columns:
        if (headed := WITH_DF.fullmatch(column.text)) and headed["t_df"] and int(headed["t_df"]):
            error_df = constraints.add_constant("df", int(headed["t_df"]), QuantityKind.COUNT)
    has_limits = table.kind is TableKind.CONTRASTS and table.has_column(ColumnType.LOWER)
    estimates, ratios = [], []
    for row in table.rows:
        number = row[ColumnType.ESTIMATE] if table.has_column(ColumnType.ESTIMATE) else row[ColumnType.BETA]
        statistic, error = row[ColumnType.T] or row[ColumnType.Z], row[ColumnType.SE]
        has_error = error and (error.value or error.form is NumberForm.BLANK)
        if not statistic and not (number and (has_error or has_limits)):
            continue
        estimate = constraints.add_quantity("b", row.label, QuantityKind.REAL, number)
        std_error = constraints.add_quantity("SE", row.label, QuantityKind.NONNEGATIVE, error)
        t = create_quantity("z" if table.has_column(ColumnType.Z) else "t", row.label, QuantityKind.REAL)
        if is_unsigned:
            constraints.require_relation(
                constraints.add_quantity(f"|{t.symbol}|", row.label, QuantityKind.NONNEGATIVE, statistic),
                inference.compute_absolute_t,
                t,
            )
        else:
            constraints.bind_number(statistic, t)
        df = (
            constraints.add_quantity("df", row.label, get_df_kind(row[ColumnType.DF]), row[ColumnType.DF])
            if has_own_df
            else error_df
        )
        ratios.append(Relation(t, inference.compute_t_ratio, estimate, std_error))
        estimates.append(EstimateQuantities(row, estimate, std_error, t, df))
    standardized = "The β column was taken to be standardized, so t is not β over SE."
    constraints.require_or_assume(table.has_column(ColumnType.ESTIMATE), table.line, ratios, standardized)
    if has_limits:
        _add_even_intervals(constraints, table, estimates)

    # Comparisons may be adjusted for their number, and an unknown column may hold some other test.
    if table.kind is TableKind.COEFFICIENTS and (has_statistic or not table.has_column(ColumnType.OTHER)):
        _add_p_values(
            constraints, table, estimates, may_mix_models=is_alone and not table.get_rows(RowRole.INTERCEPT)
        )
        _add_intervals(constraints, table, estimates)
    return estimates


def _add_p_values(
    constraints: ConstraintSet,
    table: PrintedTable,
    estimates: Sequence[EstimateQuantities],
    *,
    may_mix_models: bool,
) -> None:
    tested = [
        (entry, constraints.add_quantity("p", entry.row.label, QuantityKind.PROPORTION, p))
        for entry in estimates
        if (p := entry.row[ColumnType.P])
    ]
    constraints.codes += [(entry.row.code, p) for entry, p in tested if entry.row.code]
    normal = [Relation(p, inference.compute_normal_p_value, entry.t) for entry, p in tested]
    two_sided = [Relation(p, inference.compute_two_sided_p_value, entry.t, entry.df) for entry, p in tested]
    conventions = [Convention(normal if table.has_column(ColumnType.Z) else two_sided)]
    if (
        tested
        and not table.has_column(ColumnType.Z)
        and not table.has_heading(header_patterns.PROGRAM_HEADINGS)
    ):
        one_sided = [
            Relation(p, inference.compute_one_sided_p_value, entry.t, entry.df) for entry, p in tested
        ]
        conventions.append(Convention(one_sided, "The p values are one-sided."))
        conventions.append(Convention(normal, "The p values come from the normal distribution, not from t."))
    if may_mix_models and len(tested) > 1 and not table.has_column(ColumnType.DF):
        dfs = [create_quantity("df", entry.row.label, QuantityKind.COUNT) for entry, _ in tested]
        separate = [
            Relation(p, inference.compute_two_sided_p_value, entry.t, df)
            for (entry, p), df in zip(tested, dfs, strict=True)
        ]
        remark = "The p values fit only if the rows have different df."
        conventions.append(Convention(separate, remark, [(df, PLAUSIBLE_DF) for df in dfs]))
    constraints.add_choice(table.line, *conventions)


def _get_interval_levels(table: PrintedTable) -> list[fmpq | None]:
    return list(
        dict.fromkeys(
            column.alpha
            for column in table.columns
            if column.column_type in (ColumnType.LOWER, ColumnType.UPPER)
        )
    )


def build_interval(
    constraints: ConstraintSet, row: PrintedRow, estimate: Quantity, level: fmpq | None
) -> tuple[Quantity, list[Relation]]:
    """Read a row's interval at one level, however often it is printed: its margin, and what ties its ends."""
    limits = {
        end: create_quantity(end.value, row.label, QuantityKind.REAL)
        for end in (ColumnType.LOWER, ColumnType.UPPER)
    }
    for column, number in row.cells:
        if column.column_type in limits and column.alpha == level:
            constraints.bind_number(number, limits[column.column_type])
    margin = create_quantity("margin", row.label, QuantityKind.NONNEGATIVE)
    return margin, patterns.relate_interval(estimate, margin, *limits.values())


def _add_margin(
    constraints: ConstraintSet, row: PrintedRow, estimate: Quantity, level: fmpq | None
) -> Quantity:
    margin, relations = build_interval(constraints, row, estimate, level)
    constraints.relations += relations
    return margin


def _add_even_intervals(
    constraints: ConstraintSet, table: PrintedTable, estimates: Sequence[EstimateQuantities]
) -> None:
    """Whatever the method of comparison, an interval for a difference of means has that difference midway."""
    is_of_means = bool(header_patterns.OF_MEANS.search(table.title)) or table.has_column(ColumnType.T)
    uneven = "The interval does not lie evenly about its estimate, as one for a difference of means would."
    for level, entry in product(_get_interval_levels(table), estimates):
        _, relations = build_interval(constraints, entry.row, entry.estimate, level)
        constraints.require_or_assume(is_of_means, entry.row.line, relations, uneven)


def _add_intervals(
    constraints: ConstraintSet, table: PrintedTable, estimates: Sequence[EstimateQuantities]
) -> None:
    for level in _get_interval_levels(table):
        alpha = add_significance_level(constraints, table, level, "intervals")
        multipliers = {
            entry.df: create_quantity("critical value", "", QuantityKind.NONNEGATIVE) for entry in estimates
        }
        for entry in estimates:
            margin = _add_margin(constraints, entry.row, entry.estimate, level)
            constraints.require_relation(
                margin, inference.compute_margin_of_error, multipliers[entry.df], entry.std_error
            )

        from_t = [
            Relation(multiplier, inference.compute_t_multiplier, alpha, df)
            for df, multiplier in multipliers.items()
        ]
        normal = [
            Relation(multiplier, inference.compute_normal_multiplier, alpha)
            for multiplier in multipliers.values()
        ]
        if table.has_column(ColumnType.Z):
            constraints.relations += normal
        elif table.has_heading(header_patterns.PROGRAM_HEADINGS):
            constraints.relations += from_t
        else:
            exact, rounding_error = (
                create_quantity("t", "", QuantityKind.NONNEGATIVE),
                create_quantity("rounding", "", QuantityKind.REAL),
            )
            rounded = [
                Relation(multiplier, anova.compute_partition_total, exact, rounding_error)
                for multiplier in multipliers.values()
            ]
            rounded += [
                Relation(exact, inference.compute_t_multiplier, alpha, df) for df in list(multipliers)[:1]
            ]
            constraints.add_choice(
                table.line,
                Convention(from_t),
                Convention(
                    rounded, "The intervals use a rounded critical value.", [(rounding_error, TABLE_ROUNDING)]
                ),
                Convention(normal, "The intervals use the normal distribution, not t."),
            )


def add_groups(
    constraints: ConstraintSet, fit: FitQuantities, table: PrintedTable, *, is_linked: bool
) -> None:
    """`is_linked` says that these are the groups of the model's one-way table."""
    rows = table.get_rows(RowRole.TERM)
    groups = [_add_group(constraints, row) for row in rows]
    pooled_errors, per_row_relations, margins = [], [], []
    for row, group in zip(rows, groups, strict=True):
        std_error = constraints.add_quantity("SE", row.label, QuantityKind.NONNEGATIVE, row[ColumnType.SE])
        pooled_errors.append(
            Relation(std_error, inference.compute_mean_standard_error, fit.error.ms, group.size)
        )
        per_row_relations.append(
            Relation(std_error, inference.compute_mean_standard_error, group.variance, group.size)
        )
        margins += [
            (_add_margin(constraints, row, group.mean, level), std_error, group)
            for level in _get_interval_levels(table)[:1]
            # Without a measure of spread, these may be asymmetric intervals for proportions.
            if is_linked or table.has_column(ColumnType.SE, ColumnType.SD, ColumnType.VARIANCE)
        ]

    if margins:
        alpha = add_significance_level(constraints, table, _get_interval_levels(table)[0], "intervals")
        shared = create_quantity("critical value", "", QuantityKind.NONNEGATIVE)
        pooled_errors.append(Relation(shared, inference.compute_t_multiplier, alpha, fit.error.df))
        for margin, std_error, group in margins:
            df, row_multiplier = (
                create_quantity("df", group.size.index, QuantityKind.COUNT),
                create_quantity("critical value", group.size.index, QuantityKind.NONNEGATIVE),
            )
            pooled_errors.append(Relation(margin, inference.compute_margin_of_error, shared, std_error))
            per_row_relations.append(Relation(df, anova.compute_centred_df, group.size))
            per_row_relations.append(Relation(row_multiplier, inference.compute_t_multiplier, alpha, df))
            per_row_relations.append(
                Relation(margin, inference.compute_margin_of_error, row_multiplier, std_error)
            )
    if margins or table.has_column(ColumnType.SE):
        both = [Convention(per_row_relations), Convention(pooled_errors)]
        constraints.add_choice(table.line, *(both if table.has_column(ColumnType.SE) else reversed(both)))

    if is_linked and 1 < len(groups) <= MAX_GROUP_COUNT:
        grand_mean = create_quantity("mean", "all groups", QuantityKind.REAL)
        constraints.require_relation(
            fit.model.df,
            anova.compute_centred_df,
            constraints.add_constant("groups", len(groups), QuantityKind.COUNT),
        )
        constraints.relations += patterns.relate_between_groups(groups, fit.n, grand_mean, fit.model.ss)
        if table.has_column(ColumnType.SD, ColumnType.VARIANCE):
            constraints.relations.append(patterns.relate_within_groups(groups, fit.error.ss))
        for row in table.get_rows(RowRole.TOTAL):
            constraints.bind_number(row[ColumnType.N], fit.n)


def _add_group(constraints: ConstraintSet, row: PrintedRow) -> GroupQuantities:
    size = constraints.add_quantity("n", row.label, get_df_kind(row[ColumnType.N]), row[ColumnType.N])
    mean = constraints.add_quantity("mean", row.label, QuantityKind.REAL, row[ColumnType.MEAN])
    variance = constraints.add_quantity(
        "variance", row.label, QuantityKind.NONNEGATIVE, row[ColumnType.VARIANCE]
    )
    if row[ColumnType.SUM]:
        constraints.require_relation(
            mean,
            anova.compute_mean,
            constraints.add_quantity("sum", row.label, QuantityKind.REAL, row[ColumnType.SUM]),
            size,
        )
    if row[ColumnType.SD]:
        constraints.require_relation(
            constraints.add_quantity("SD", row.label, QuantityKind.NONNEGATIVE, row[ColumnType.SD]),
            anova.compute_standard_deviation,
            variance,
        )
    return GroupQuantities(size, mean, variance)
