"""What an analysis-of-variance table, a comparison of models, or a list of F tests implies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from flint import fmpq

from exactstat.arithmetic.ranges import ONE, Range
from exactstat.errors import format_list
from exactstat.printouts.constraints.constraint_set import (
    ConstraintSet,
    Convention,
    FitQuantities,
    create_quantity,
    get_df_kind,
)
from exactstat.printouts.constraints.error_terms import ErrorTerms
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.row_roles import find_strata, sum_df
from exactstat.printouts.table_parser.rows import PrintedRow
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.catalogue import anova
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import Quantity, QuantityKind, Relation
from exactstat.relations.solver.patterns import SourceQuantities
from exactstat.relations.statistics import EFFECT_SIZES, ETA_SQUARED, PARTIAL_ETA_SQUARED, EffectOperands

USUAL_ALPHAS = tuple(fmpq(1, denominator) for denominator in (20, 100, 10, 40, 1000))

_ALL_FIXED = "Each F was taken to divide by the error's mean square, as it does if every factor is fixed."


class SumType(Enum):
    SEQUENTIAL = auto()
    ADJUSTED = auto()
    UNSTATED = auto()


def get_sum_type(table: PrintedTable) -> SumType:
    """Of the sums of squares that the table tests."""
    if table.has_column(ColumnType.ADJUSTED_SS):
        is_sequential = any(
            column.column_type is ColumnType.MS and "Seq" in column.text for column in table.columns
        )
        return SumType.SEQUENTIAL if is_sequential else SumType.ADJUSTED
    if table.has_column(ColumnType.SEQUENTIAL_SS):
        return SumType.SEQUENTIAL
    if header_patterns.ADJUSTED_TITLE.search(table.title):
        return SumType.UNSTATED if header_patterns.SEQUENTIAL_TITLE.search(table.title) else SumType.ADJUSTED
    if table.has_heading(header_patterns.R_HEADINGS) and not table.get_rows(RowRole.TOTAL):
        return SumType.SEQUENTIAL if table.has_column(ColumnType.MS) else SumType.ADJUSTED
    return SumType.SEQUENTIAL if header_patterns.SEQUENTIAL_TITLE.search(table.title) else SumType.UNSTATED


@dataclass(frozen=True, eq=False)
class AnovaEntry:
    """A row, with its quantities."""

    row: PrintedRow
    source: SourceQuantities
    sequential_ss: Quantity | None


class AnovaConstraints:
    def __init__(
        self, constraints: ConstraintSet, fit: FitQuantities, table: PrintedTable, *, term_is_model: bool
    ) -> None:
        self.constraints, self.fit, self.table = constraints, fit, table
        self.type = get_sum_type(table)
        self.df_kind = get_df_kind(*(row[ColumnType.DF] for row in table.rows))
        self.is_regular = is_regular(table)
        self.term_is_model = term_is_model
        # A term that is aliased with others has no degrees of freedom, and nothing to check.
        rows = [row for row in table.rows if row.cells and not is_zero(row[ColumnType.DF])]
        self.entries = [self._build_entry(row) for row in rows]
        self.terms = self.get_rows(RowRole.TERM)
        self.has_unread_rows = not all(row.cells for row in table.rows)
        self.has_aliased_rows = any(is_zero(row[ColumnType.DF]) for row in table.rows)

    def get_rows(self, *roles: RowRole) -> list[AnovaEntry]:
        return [entry for entry in self.entries if entry.row.role in roles]

    def _build_entry(self, row: PrintedRow) -> AnovaEntry:
        constraints, shared = self.constraints, self._get_shared_source(row)
        source = shared or constraints.add_source(
            row.label, get_df_kind(row[ColumnType.DF]) if row.has_value(ColumnType.DF) else self.df_kind
        )
        constraints.bind_number(row[ColumnType.DF], source.df)
        constraints.bind_number(row[ColumnType.MS], source.ms)
        constraints.bind_number(row[ColumnType.SS], source.ss)
        sequential, adjusted = row[ColumnType.SEQUENTIAL_SS], row[ColumnType.ADJUSTED_SS]
        if shared or row.role is not RowRole.TERM or not self._has_both_types:
            constraints.bind_number(sequential, source.ss)
            constraints.bind_number(adjusted, source.ss)
            return AnovaEntry(row, source, source.ss if self.type is SumType.SEQUENTIAL or shared else None)
        if self.type is SumType.SEQUENTIAL:
            return AnovaEntry(row, source, constraints.bind_number(sequential, source.ss))
        constraints.bind_number(adjusted, source.ss)
        return AnovaEntry(
            row, source, constraints.add_quantity("Seq SS", row.label, QuantityKind.NONNEGATIVE, sequential)
        )

    @property
    def _has_both_types(self) -> bool:
        return self.table.has_column(ColumnType.SEQUENTIAL_SS) and self.table.has_column(
            ColumnType.ADJUSTED_SS
        )

    def _get_shared_source(self, row: PrintedRow) -> SourceQuantities | None:
        if not self.is_regular:
            return None
        if row.role is RowRole.TOTAL:
            # Beside a row for the intercept, a plain total may be the uncorrected one.
            totals = self.table.get_rows(RowRole.TOTAL)
            corrected = [
                total for total in totals if re.match(r"corr|c\W|adj|total.*\(corr", total.label.casefold())
            ]
            is_plain = len(totals) == 1 and not self.table.get_rows(RowRole.INTERCEPT)
            return self.fit.total if is_plain or row in corrected[:1] else None
        if row.role is RowRole.MODEL or (row.role is RowRole.TERM and self.term_is_model):
            return self.fit.model
        return self.fit.error if row.role is RowRole.ERROR else None

    def add_tests(self, others: Sequence[AnovaEntry], *, has_error_row: bool) -> None:
        """`others` are the rows of all the model's tables, any of which may be an error term."""
        alphas = self._add_critical_levels()
        error_terms = ErrorTerms(self.table, [other.row for other in others])
        sources = {other.row: other.source for other in others}
        unanchored: list[Relation] = []
        for entry in self.entries:
            row = entry.row
            if entry.source is self.fit.total and row.label == "C. Total":
                self.constraints.bind_number(row[ColumnType.P], self.fit.p)
            if row.role in (RowRole.ERROR, RowRole.PURE_ERROR, RowRole.TOTAL):
                continue
            is_model = entry.source is self.fit.model
            f = self.fit.f if is_model else create_quantity("F", row.label, QuantityKind.NONNEGATIVE)
            p = self.fit.p if is_model else create_quantity("p", row.label, QuantityKind.PROPORTION)
            self.constraints.bind_number(row[ColumnType.F], f)
            self.constraints.bind_number(row[ColumnType.P], p)
            if row.code is not None and row[ColumnType.P]:
                self.constraints.codes.append((row.code, p))
            extras = self._add_effect_sizes(entry, alphas)

            likely = error_terms.get_likely_rows(row)
            usual = sources[likely[0]] if likely else self._get_unprinted_error(row)
            is_assumed = (
                error_terms.get_containing_rows(row)
                and self.is_regular
                and not self.table.has_heading(header_patterns.R_HEADINGS)
            )
            remark = _ALL_FIXED if is_assumed and len(likely) == 1 else ""
            conventions = [Convention(self._build_test(entry, usual, f, p, extras), remark)]
            for other in () if is_model else dict.fromkeys((*likely, *error_terms.get_possible_rows(row))):
                if sources[other] not in (usual, entry.source):
                    remark = f"The F of {row.label} divides by the mean square of {other.label}."
                    relations = self._build_test(entry, sources[other], f, p, extras)
                    conventions.append(Convention(relations, remark, is_likely=other in likely))
            if has_error_row or is_model:
                alternatives = format_list((other.label for other in likely), "or")
                self.constraints.add_choice(
                    self.table.line,
                    *conventions,
                    question=f"whether {row.label} is tested against {alternatives}",
                )
            else:
                unanchored += conventions[0].relations
            self._record_single_df_test(entry, f)
        if unanchored:
            if_not = "The table has no error row, and its tests do not share one, so they were not checked."
            self.constraints.assume_relations(
                self.table.line, unanchored, "All rows share one error term.", if_not
            )

    def _get_unprinted_error(self, row: PrintedRow) -> SourceQuantities:
        return (
            self.constraints.add_source("pure error") if row.role is RowRole.LACK_OF_FIT else self.fit.error
        )

    def _build_test(
        self,
        entry: AnovaEntry,
        error: SourceQuantities,
        f: Quantity,
        p: Quantity,
        extras: Sequence[tuple[Quantity, Quantity | None]],
    ) -> list[Relation]:
        effect, is_model = entry.source, entry.source is self.fit.model
        relations = (
            []
            if is_model
            else patterns.relate_f_test(effect, error, f, p if entry.row[ColumnType.P] else None)
        )
        for extra, alpha in extras:
            if alpha is None:
                relations.append(Relation(extra, anova.compute_partial_eta_squared, effect.ss, error.ss))
            else:
                relations.append(Relation(extra, anova.compute_f_critical_value, alpha, effect.df, error.df))
        return relations

    def _add_critical_levels(self) -> dict[object, Quantity]:
        """The α of each column of critical values."""
        levels: dict[object, Quantity] = {}
        for column in self.table.columns:
            if column.column_type is ColumnType.CRITICAL_F:
                levels[column] = add_significance_level(
                    self.constraints, self.table, column.alpha, "critical values"
                )
        return levels

    def _add_effect_sizes(
        self, entry: AnovaEntry, alphas: dict[object, Quantity]
    ) -> list[tuple[Quantity, Quantity | None]]:
        """Claim what needs no error term, and return the rest: partial η², and critical values with α."""
        constraints, fit, row, ss = self.constraints, self.fit, entry.row, entry.source.ss
        extras: list[tuple[Quantity, Quantity | None]] = [
            (
                constraints.add_quantity("critical F", row.label, QuantityKind.NONNEGATIVE, number),
                alphas[column],
            )
            for column, number in row.cells
            if column in alphas and number.form is not NumberForm.ABSENT
        ]
        if number := row[ColumnType.PARTIAL_ETA_SQUARED]:
            extras.append(
                (constraints.add_quantity("partial η²", row.label, QuantityKind.PROPORTION, number), None)
            )

        # Books and programs differ on these, except in a one-way table.
        relations = []
        if (number := row[ColumnType.ETA_SQUARED] or row[ColumnType.CONTRIBUTION]) and self.is_regular:
            share = constraints.bind_number(
                number, create_quantity("η²", row.label, QuantityKind.PROPORTION), get_percent_scale(number)
            )
            relations.append(
                Relation(share, anova.compute_eta_squared, entry.sequential_ss or ss, fit.total.ss)
            )
        operands = EffectOperands(ss, entry.source.df, fit.error.ss, fit.error.ms, fit.total.ss)
        for size in EFFECT_SIZES:
            if size in (ETA_SQUARED, PARTIAL_ETA_SQUARED) or not self.is_regular:
                continue
            # A bias-corrected effect size that is negative is often printed as 0.
            if (number := row[ColumnType(size.label)]) and not is_zero(number):
                quantity = constraints.add_quantity(size.label, row.label, size.kind, number)
                relations.append(Relation(quantity, size.formula, *size.select_operands(operands)))
        if entry.source is fit.model:
            constraints.relations += relations
        else:
            constraints.assume_relations(row.line, relations)
        return extras

    def _record_single_df_test(self, entry: AnovaEntry, f: Quantity) -> None:
        df = entry.row[ColumnType.DF]
        if (
            entry.row.role is not RowRole.TERM
            or df is None
            or (df.form is not NumberForm.BLANK and df.value != ONE)
        ):
            return
        has_interactions = any(header_patterns.CROSSING.search(term.row.label) for term in self.terms)
        is_last = entry is self.terms[-1] and (
            not has_interactions or header_patterns.CROSSING.search(entry.row.label)
        )
        if is_last or self.type is SumType.ADJUSTED:
            is_certain = not has_interactions and df.form is NumberForm.NUMBER
            self.fit.single_df_tests.append((entry.row.label, f, is_certain))


def is_regular(table: PrintedTable) -> bool:
    """Whether the table has one error term and whole degrees of freedom, as one linear model's has."""
    is_integer = get_df_kind(*(row[ColumnType.DF] for row in table.rows)) is QuantityKind.COUNT
    is_single = len(table.get_rows(RowRole.ERROR)) < 2 and len(table.get_rows(RowRole.MODEL)) < 2
    return is_integer and is_single and not find_strata(table.rows) and not _has_raw_total(table)


def is_of_covariance(table: PrintedTable) -> bool:
    return any(map(header_patterns.COVARIANCE.search, (table.title, *(row.label for row in table.rows))))


def _has_raw_total(table: PrintedTable) -> bool:
    """In an analysis of covariance, adjusted rows may stand over a total that also holds the covariate."""
    if any(re.search(r"\badj", row.label, re.IGNORECASE) for row in table.get_rows(RowRole.TERM)):
        return True
    if table.get_rows(RowRole.MODEL) or not table.get_rows(RowRole.TOTAL) or not is_of_covariance(table):
        return False
    parts, total = (
        sum_df(table.get_rows(RowRole.TERM, RowRole.ERROR)),
        sum_df(table.get_rows(RowRole.TOTAL)[-1:]),
    )
    return parts != total if parts.is_point and total.is_point else len(table.get_rows(RowRole.TERM)) < 2


def add_significance_level(
    constraints: ConstraintSet, table: PrintedTable, stated: fmpq | None, of_what: str
) -> Quantity:
    if stated is not None:
        return constraints.add_constant("α", stated, QuantityKind.PROPORTION)
    alpha = create_quantity("α", "", QuantityKind.PROPORTION)
    usual = [
        Convention(
            (), f"The {of_what} were taken to be for α = {float(level)}.", [(alpha, Range.from_point(level))]
        )
        for level in USUAL_ALPHAS
    ]
    constraints.add_choice(table.line, *usual, Convention((), f"The {of_what} fit no usual α."))
    return alpha


def get_percent_scale(number: PrintedNumber, heading: str = "") -> fmpq:
    """100 for a percentage that is printed without its sign."""
    return fmpq(100) if number.unit == ONE and ("%" in heading or 2 * number.value > 3) else ONE


def is_zero(number: PrintedNumber | None) -> bool:
    return number is not None and number.form is NumberForm.NUMBER and not number.value
