"""What the tables of one model claim, each alone and all together."""

import re
from collections.abc import Sequence
from dataclasses import replace

from exactstat.arithmetic.ranges import NEGATIVE_INFINITY, ONE, Range
from exactstat.printouts.constraints.anova_rows import (
    AnovaConstraints,
    SumType,
    get_percent_scale,
    is_regular,
    is_zero,
)
from exactstat.printouts.constraints.constraint_set import (
    ConstraintSet,
    Convention,
    FitQuantities,
    create_quantity,
)
from exactstat.printouts.constraints.estimates import EstimateQuantities, add_estimates, add_groups
from exactstat.printouts.constraints.intervals import add_coefficient_intervals, add_fitted_intervals
from exactstat.printouts.constraints.model_columns import add_model_column
from exactstat.printouts.constraints.nested import add_comparison, add_single_terms, add_tests
from exactstat.printouts.constraints.sums import add_sums
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import MEASURES_OF_FIT, PrintedColumn, TableKind
from exactstat.printouts.table_parser.rows import PrintedRow
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.catalogue import anova, inference, regression
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import QuantityKind, Relation


def build_constraints(tables: Sequence[PrintedTable]) -> tuple[ConstraintSet, FitQuantities]:
    model = _Model(tables)
    return model.constraints, model.fit


class _Model:
    def __init__(self, tables: Sequence[PrintedTable]) -> None:
        self.tables, self.line = tables, tables[0].line
        self.constraints = constraints = ConstraintSet()
        self.anovas = self._get_tables(TableKind.ANOVA)
        self.coefficients = next(iter(self._get_tables(TableKind.COEFFICIENTS)), None)
        self.words = "\n".join(
            [*(table.title for table in tables), *(row.label for table in self.anovas for row in table.rows)]
        )
        has_z = self.coefficients is not None and self.coefficients.has_column(ColumnType.Z)
        titles = "\n".join(table.title for table in tables)
        self.is_least_squares = not has_z and not header_patterns.NOT_LEAST_SQUARES.search(titles)

        one_way = next(filter(self._is_one_way, self.anovas), None)
        model_label = (
            one_way.get_rows(RowRole.TERM)[0].label
            if one_way
            else self._get_label(RowRole.MODEL, "the model")
        )
        self.fit = FitQuantities(constraints, model_label, self._get_label(RowRole.ERROR, "the error"))
        self._add_anovas(one_way)
        self._add_statistics()
        for table in tables:
            if table.kind is TableKind.NESTED:
                add_comparison(constraints, table)
            elif table.kind is TableKind.SINGLE_TERMS:
                add_single_terms(constraints, table)
            elif table.kind is TableKind.TESTS:
                add_tests(constraints, table)
            elif table.kind is TableKind.CONTRASTS:
                add_estimates(constraints, table, create_quantity("df", "", QuantityKind.COUNT))
            elif table.kind is TableKind.INTERVALS and table.has_column(ColumnType.FITTED):
                add_fitted_intervals(constraints, table)
            elif table.kind is TableKind.MODEL_COLUMN:
                add_model_column(constraints, table)
            elif table.kind is TableKind.GROUPS:
                add_groups(constraints, self.fit, table, is_linked=self._are_model_groups(table, one_way))
        if self.coefficients is not None:
            self._add_coefficients(self.coefficients)
        self._add_fit()

    def _get_tables(self, kind: TableKind) -> list[PrintedTable]:
        return [table for table in self.tables if table.kind is kind]

    def _get_label(self, role: RowRole, otherwise: str) -> str:
        return next((row.label for table in self.anovas for row in table.get_rows(role)), otherwise)

    def _is_one_way(self, table: PrintedTable) -> bool:
        """Whether the table's one term is the whole model."""
        has_model_row = any(other.get_rows(RowRole.MODEL) for other in self.anovas)
        is_complete = table.get_rows(RowRole.TOTAL) or (
            table.get_rows(RowRole.ERROR) and self.coefficients is None
        )
        is_single = (
            len(table.get_rows(RowRole.TERM, RowRole.SUBTOTAL)) == len(table.get_rows(RowRole.TERM)) == 1
        )
        return bool(is_single and is_complete and not has_model_row and is_regular(table))

    def _are_model_groups(self, groups: PrintedTable, one_way: PrintedTable | None) -> bool:
        if one_way is None:
            return not self.anovas and any(table.has_column(ColumnType.POOLED_SD) for table in self.tables)
        df = one_way.get_rows(RowRole.TERM)[0][ColumnType.DF]
        return df is not None and (
            df.form is NumberForm.BLANK or df.value == len(groups.get_rows(RowRole.TERM)) - 1
        )

    def _add_anovas(self, one_way: PrintedTable | None) -> None:
        built = [
            AnovaConstraints(self.constraints, self.fit, table, term_is_model=table is one_way)
            for table in self.anovas
        ]
        entries = [*table.entries for table in built]
        has_error_row = any(entry.row.role is RowRole.ERROR for entry in entries)
        for table in built:
            table.add_tests(entries, has_error_row=has_error_row)
            add_sums(table)

        sequential = next(
            (table for table in built if table.type is SumType.SEQUENTIAL and table.terms), None
        )
        adjusted = next((table for table in built if table.type is SumType.ADJUSTED and table.terms), None)
        if sequential and adjusted:
            counterparts = {term.row.label: term.source for term in adjusted.terms}
            pairs = [
                (term.source, counterparts[term.row.label])
                for term in sequential.terms
                if term.row.label in counterparts
            ]
            same = [Relation(second.df, anova.compute_identity, first.df) for first, second in pairs]
            self.constraints.assume_relations(adjusted.table.line, same)
            last = [
                Relation(second.ss, anova.compute_identity, first.ss)
                for first, second in pairs
                if first is sequential.terms[-1].source
            ]
            self.constraints.assume_relations(adjusted.table.line, last)

    def _add_statistics(self) -> None:
        constraints, fit = self.constraints, self.fit
        cells = [*self._get_unambiguous_cells(table) for table in self._get_tables(TableKind.SUMMARY)]
        printed = {column.column_type for column, _ in cells}
        self.r2 = create_quantity(
            "R²", "", QuantityKind.PROPORTION if self.is_least_squares else QuantityKind.AT_MOST_ONE
        )
        is_negative = any(column.column_type is ColumnType.R and number.value < 0 for column, number in cells)
        row_quantities = {
            ColumnType.ADJUSTED_R_SQUARED: create_quantity("adjusted R²", "", QuantityKind.AT_MOST_ONE),
            ColumnType.R: create_quantity(
                "R", "", QuantityKind.CORRELATION if is_negative else QuantityKind.PROPORTION
            ),
            ColumnType.MEAN: create_quantity("mean", "the response", QuantityKind.REAL),
            ColumnType.VARIATION: create_quantity("CV", "", QuantityKind.REAL),
        }
        test = {
            ColumnType.F: fit.f,
            ColumnType.P: fit.p,
            ColumnType.NUMERATOR_DF: fit.model.df,
            ColumnType.DENOMINATOR_DF: fit.error.df,
        }
        if not self.is_least_squares:
            test = {column_type: replace(shared) for column_type, shared in test.items()}
            if ColumnType.NUMERATOR_DF in printed:
                f, p, df1, df2 = test.values()
                constraints.require_relation(p, anova.compute_f_p_value, f, df1, df2)
        quantities = (
            row_quantities | test | dict.fromkeys((ColumnType.S, ColumnType.SE, ColumnType.POOLED_SD), fit.s)
        )
        quantities |= {
            ColumnType.R_SQUARED: self.r2,
            ColumnType.N: fit.n,
            ColumnType.RESIDUAL_DF: fit.error.df,
            ColumnType.RESIDUAL_SS: fit.error.ss,
            ColumnType.MODEL_DF: fit.model.df,
        }

        for column, number in cells:
            if column.column_type in quantities and not (
                column.column_type is ColumnType.MODEL_DF and number.is_integer and not number.value
            ):
                scale = (
                    get_percent_scale(number, column.text) if column.column_type in MEASURES_OF_FIT else ONE
                )
                constraints.bind_number(number, quantities[column.column_type], scale)
            if column.column_type is ColumnType.ADJUSTED_R_SQUARED and number.is_integer and not number.value:
                # Minitab shows a negative one as 0.
                binding = constraints.bindings[-1]
                constraints.bindings[-1] = replace(
                    binding, range=Range(NEGATIVE_INFINITY, binding.range.high)
                )

        if ColumnType.R in printed:
            constraints.require_relation(
                self.r2, regression.compute_squared_correlation, row_quantities[ColumnType.R]
            )
        if {ColumnType.VARIATION, ColumnType.MEAN} <= printed:
            constraints.require_relation(
                row_quantities[ColumnType.VARIATION],
                anova.compute_coefficient_of_variation,
                fit.s,
                row_quantities[ColumnType.MEAN],
            )
        if ColumnType.ADJUSTED_R_SQUARED in printed:
            relations = patterns.relate_adjusted_r_squared(
                fit.error, fit.total, self.r2, row_quantities[ColumnType.ADJUSTED_R_SQUARED]
            )
            constraints.require_or_assume(
                self.is_least_squares and not self._has_zeroed_intercept(), self.line, relations
            )
        for table in self._get_tables(TableKind.SUMMARY):
            self._add_change(table.rows[0])
        self.has_r2 = not printed.isdisjoint((ColumnType.R, *MEASURES_OF_FIT))

    def _get_unambiguous_cells(self, table: PrintedTable) -> list[tuple[PrintedColumn, PrintedNumber]]:
        """Return the statistics of `table`, except those with ambiguous labels."""
        columns = [*other.columns for other in self._get_tables(TableKind.SUMMARY)]
        has_fit = any(column.column_type in MEASURES_OF_FIT for column in columns)
        has_its_p = any(column.column_type is ColumnType.P and "F" in column.text for column in columns)
        is_f_vague = any(
            column.column_type is ColumnType.F and column.text == "F" for column in table.columns
        )
        ambiguous = set() if has_fit else {ColumnType.SE, ColumnType.R}
        if is_f_vague and not has_its_p and not table.has_column(*MEASURES_OF_FIT):
            ambiguous |= {ColumnType.F, ColumnType.NUMERATOR_DF, ColumnType.DENOMINATOR_DF}
        if not table.has_column(ColumnType.F) and not (
            has_its_p and any(column.column_type is ColumnType.F for column in columns)
        ):
            ambiguous.add(ColumnType.P)
        if len(self.tables) == 1 and not has_fit:
            ambiguous.add(ColumnType.N)
        if not has_fit and not table.has_column(ColumnType.NUMERATOR_DF):
            ambiguous.add(ColumnType.F)
        cells = [cell for cell in table.rows[0].cells if cell[0].column_type not in ambiguous]
        return [(column, number) for column, number in cells if number.form is not NumberForm.ABSENT]

    def _has_zeroed_intercept(self) -> bool:
        """Excel prints an intercept of 0 for a line through the origin, and has its own adjusted R² then."""
        rows = self.coefficients.get_rows(RowRole.INTERCEPT) if self.coefficients else []
        return any(row[ColumnType.SE] is None for row in rows)

    def _add_change(self, row: PrintedRow) -> None:
        """Add the constraints of the test that compares the model of `row` with the previous one."""
        constraints, change = self.constraints, row[ColumnType.R_SQUARED_CHANGE]
        column_types = (
            ColumnType.F_CHANGE,
            ColumnType.P_CHANGE,
            ColumnType.CHANGE_DF,
            ColumnType.CHANGE_ERROR_DF,
        )
        if not all(row[column_type] for column_type in column_types) or is_zero(row[ColumnType.CHANGE_DF]):
            return
        f = constraints.add_quantity("F", "the change", QuantityKind.NONNEGATIVE, row[ColumnType.F_CHANGE])
        p = constraints.add_quantity("p", "the change", QuantityKind.PROPORTION, row[ColumnType.P_CHANGE])
        added = constraints.add_quantity("df", "the change", QuantityKind.COUNT, row[ColumnType.CHANGE_DF])
        # Where terms were taken out, the change is negative, and the error is the earlier model's.
        has_grown = change is not None and change.value > 0
        error_df = (
            self.fit.error.df
            if has_grown
            else create_quantity("df", "the fuller model's error", QuantityKind.COUNT)
        )
        constraints.require_relation(
            p,
            anova.compute_f_p_value,
            f,
            added,
            constraints.bind_number(row[ColumnType.CHANGE_ERROR_DF], error_df),
        )
        if has_grown:
            earlier = create_quantity("R²", "the earlier model", QuantityKind.PROPORTION)
            constraints.require_relation(
                self.r2,
                anova.compute_partition_total,
                earlier,
                constraints.add_quantity("change in R²", "", QuantityKind.PROPORTION, change),
            )
            constraints.require_relation(
                f, anova.compute_f_from_r_squared_change, self.r2, earlier, added, error_df
            )

    def _add_coefficients(self, table: PrintedTable) -> None:
        constraints, fit = self.constraints, self.fit
        df = (
            fit.error.df
            if self.is_least_squares
            else create_quantity("df", "the t tests", QuantityKind.COUNT)
        )
        estimates = add_estimates(constraints, table, df, is_alone=len(self.tables) == 1)
        slopes = [element for element in estimates if element.row.role is RowRole.TERM]
        self._add_equation(estimates)
        for intervals in self._get_tables(TableKind.INTERVALS):
            add_coefficient_intervals(constraints, intervals, estimates)
        if not self.is_least_squares or not slopes:
            return

        # Some rows may have been left out of the table, and a factor may stand in for the intercept.
        counts = [len(slopes)] + [len(slopes) - 1] * (len(slopes) == len(estimates) > 1)
        counted = [
            [
                Relation(
                    fit.model.df,
                    anova.compute_identity,
                    constraints.add_constant("slopes", count, QuantityKind.COUNT),
                )
            ]
            for count in counts
        ]
        if len(slopes) == 1:
            square = Relation(fit.f, inference.compute_f_from_t, slopes[0].t)
            is_certain = any(
                binding.quantity is fit.model.df and binding.value == ONE for binding in constraints.bindings
            )
            (constraints.relations if is_certain else counted[0]).append(square)
        remark = "The slopes do not match the model's degrees of freedom, so some may have been left out."
        constraints.add_choice(table.line, *map(Convention, counted), Convention((), remark))

        by_label = {header_patterns.fold_phrase(element.row.label): element for element in slopes}
        for label, f, is_certain in fit.single_df_tests:
            if (slope := by_label.get(header_patterns.fold_phrase(label))) is not None:
                constraints.require_or_assume(
                    is_certain, self.line, [Relation(f, inference.compute_f_from_t, slope.t)]
                )

    def _add_equation(self, estimates: Sequence[EstimateQuantities]) -> None:
        """The equation repeats the coefficients, unless they are for coded or standardized predictors."""
        by_label = {
            ""
            if element.row.role is RowRole.INTERCEPT
            else header_patterns.fold_phrase(element.row.label): element
            for element in estimates
        }
        for table in self._get_tables(TableKind.EQUATION):
            labels = ["", *(header_patterns.fold_phrase(row.label) for row in table.rows[1:])]
            has_estimates = self.coefficients is not None and self.coefficients.has_column(
                ColumnType.ESTIMATE
            )
            if (
                sorted(labels) == sorted(by_label)
                and has_estimates
                and not re.search("(?i)coded|standardized pred", self.words)
            ):
                for label, row in zip(labels, table.rows, strict=True):
                    self.constraints.bind_number(row[ColumnType.ESTIMATE], by_label[label].estimate)

    def _add_fit(self) -> None:
        constraints, fit = self.constraints, self.fit
        printed = {binding.quantity for binding in constraints.bindings}
        constraints.relations += patterns.relate_partition(fit.total, [fit.model, fit.error])
        constraints.relations += patterns.relate_f_test(
            fit.model, fit.error, fit.f, fit.p if fit.p in printed else None
        )
        if fit.s in printed:
            constraints.require_relation(fit.s, anova.compute_standard_deviation, fit.error.ms)
        if self.has_r2 or any(
            binding.printed_number.form is NumberForm.BLANK for binding in constraints.bindings
        ):
            shares = patterns.relate_r_squared(fit.model, fit.error, fit.total, self.r2)
            shares.append(
                Relation(fit.f, anova.compute_f_from_r_squared, self.r2, fit.model.df, fit.error.df)
            )
            constraints.require_or_assume(self.is_least_squares, self.line, shares)

        centred = Convention([Relation(fit.total.df, anova.compute_centred_df, fit.n)])
        uncentred = Convention([Relation(fit.total.df, anova.compute_identity, fit.n)])
        has_intercept = self.coefficients is None or bool(self.coefficients.get_rows(RowRole.INTERCEPT))
        if not self.is_least_squares:
            constraints.assume_relations(self.line, centred.relations)
        elif header_patterns.UNCENTRED.search(self.words) or self._has_zeroed_intercept():
            constraints.add_choice(self.line, uncentred, centred)
        else:
            constraints.add_choice(self.line, *([centred] if has_intercept else [uncentred, centred]))
