"""What a comparison of nested models, or a list of F tests, implies."""

from itertools import pairwise

from exactstat.arithmetic.ranges import ONE
from exactstat.printouts.constraints.anova_rows import is_zero
from exactstat.printouts.constraints.constraint_set import ConstraintSet, Convention, get_df_kind
from exactstat.printouts.table_parser.header_patterns import ColumnType
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.catalogue import anova
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import QuantityKind, Relation
from exactstat.relations.solver.patterns import SourceQuantities


def add_comparison(constraints: ConstraintSet, table: PrintedTable) -> None:
    """Add constraints for `table`, where each row tests its model against the previous row's."""
    rows = [row for row in table.rows if row[ColumnType.RESIDUAL_DF] and row[ColumnType.RESIDUAL_SS]]
    errors = [constraints.add_source(f"model {index}") for index in range(1, len(rows) + 1)]
    for row, error in zip(rows, errors, strict=True):
        constraints.bind_number(row[ColumnType.RESIDUAL_DF], error.df)
        constraints.bind_number(row[ColumnType.RESIDUAL_SS], error.ss)

    tests = []
    for index, ((previous_row, first), (row, second)) in enumerate(
        pairwise(zip(rows, errors, strict=True)), 2
    ):
        before, after = (
            element.get_range(ColumnType.RESIDUAL_DF).restrict_to_integers()
            for element in (previous_row, row)
        )
        if is_zero(row[ColumnType.DF]) or (before.is_point and before == after and not row[ColumnType.DF]):
            continue
        is_negative = any(number.value < 0 for number in (row[ColumnType.DF], row[ColumnType.SS]) if number)
        reduced, full = (second, first) if is_negative or before.high < after.low else (first, second)
        extra = constraints.add_source(f"step {index}")
        constraints.bind_number(row[ColumnType.DF], extra.df, -ONE if is_negative else ONE)
        constraints.bind_number(row[ColumnType.SS], extra.ss, -ONE if is_negative else ONE)
        constraints.require_relation(extra.ss, anova.compute_extra_ss, reduced.ss, full.ss)
        constraints.require_relation(reduced.df, anova.compute_partition_total, full.df, extra.df)
        if row[ColumnType.F]:
            f = constraints.add_quantity("F", f"step {index}", QuantityKind.NONNEGATIVE, row[ColumnType.F])
            p = constraints.add_quantity("p", f"step {index}", QuantityKind.PROPORTION, row[ColumnType.P])
            tests.append((extra, full, f, p))
            constraints.codes += [(row.code, p)] if row.code else []

    def build_tests(
        error_term: SourceQuantities | None, df_source: SourceQuantities | None
    ) -> list[Relation]:
        ratios = [
            Relation(f, anova.compute_f_ratio, extra.ms, (error_term or full).ms)
            for extra, full, f, _ in tests
        ]
        return ratios + [
            Relation(p, anova.compute_f_p_value, f, extra.df, (df_source or full).df)
            for extra, full, f, p in tests
        ]

    # R divides by the largest model's error. statsmodels does too, but takes each row's own df for p.
    fuller = dict.fromkeys(full for _, full, _, _ in reversed(tests))
    conventions = [Convention(build_tests(largest, largest)) for largest in fuller]
    if len(fuller) > 1:
        conventions += [
            Convention(build_tests(next(iter(fuller)), None)),
            Convention(build_tests(None, None)),
        ]
    if conventions:
        constraints.add_choice(table.line, *conventions)


def add_single_terms(constraints: ConstraintSet, table: PrintedTable) -> None:
    """Add constraints for `table`, where each row drops or adds one term to the model "<none>"."""
    unchanged = next((row for row in table.rows if row.label == "<none>"), None)
    if unchanged is None:
        return
    present = constraints.add_source("the model as it is")
    constraints.bind_number(unchanged[ColumnType.RESIDUAL_SS], present.ss)
    for row in table.rows:
        if row is unchanged or not row.cells or is_zero(row[ColumnType.DF]):
            continue
        is_added = row.label.startswith("+") or "additions" in table.title
        term = row.label.lstrip("+- ")
        extra, other = (
            constraints.add_source(term),
            constraints.add_source(f"the model {'with' if is_added else 'without'} {term}"),
        )
        constraints.bind_number(row[ColumnType.DF], extra.df)
        constraints.bind_number(row[ColumnType.SS], extra.ss)
        constraints.bind_number(row[ColumnType.RESIDUAL_SS], other.ss)
        reduced, full = (present, other) if is_added else (other, present)
        constraints.relations += patterns.relate_partition(reduced, [full, extra])
        if row[ColumnType.F]:
            p = constraints.add_quantity("p", term, QuantityKind.PROPORTION, row[ColumnType.P])
            constraints.relations += patterns.relate_f_test(
                extra,
                full,
                constraints.add_quantity("F", term, QuantityKind.NONNEGATIVE, row[ColumnType.F]),
                p,
            )
            constraints.codes += [(row.code, p)] if row.code else []


def add_tests(constraints: ConstraintSet, table: PrintedTable) -> None:
    """Add constraints for `table`, where each row has an F and both of its degrees of freedom."""
    for row in table.rows:
        numbers = (row[ColumnType.NUMERATOR_DF] or row[ColumnType.DF], row[ColumnType.DENOMINATOR_DF])
        if all(numbers) and row[ColumnType.F] and row[ColumnType.P] and not any(map(is_zero, numbers)):
            df1, df2 = (
                constraints.add_quantity(f"df{index}", row.label, get_df_kind(number), number)
                for index, number in enumerate(numbers, 1)
            )
            f = constraints.add_quantity("F", row.label, QuantityKind.NONNEGATIVE, row[ColumnType.F])
            constraints.require_relation(
                constraints.add_quantity("p", row.label, QuantityKind.PROPORTION, row[ColumnType.P]),
                anova.compute_f_p_value,
                f,
                df1,
                df2,
            )
