"""Which row's mean square an F divides by."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, takewhile

from exactstat.printouts.constraints.factors import Factors
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.rows import PrintedRow
from exactstat.printouts.table_parser.tables import PrintedTable


class ErrorTerms:
    """`rows` are those of all the model's tables, any of which may be an error term."""

    def __init__(self, table: PrintedTable, rows: Sequence[PrintedRow]) -> None:
        self.table, self.rows = table, rows
        self.table_rows = [row for row in rows if row in table.rows]
        self.factors = Factors(row.label for row in table.get_rows(RowRole.TERM))

    def get_likely_rows(self, row: PrintedRow) -> list[PrintedRow]:
        """Return the default error row of `row`, then any that the layout makes equally likely."""
        if row.role is RowRole.LACK_OF_FIT:
            return [other for other in self.rows if other.role is RowRole.PURE_ERROR][:1]
        errors = self._get_error_rows(row)
        terms = [other for other in self.get_containing_rows(row) if self._may_be_random(other)]
        # Whatever its label, a term that is the denominator of one F may be that of any row above it.
        later_rows = self.table_rows[self.table_rows.index(row) + 1 :]
        terms += [
            other for other in self._observed_denominators if other in later_rows and other not in terms
        ]
        return errors + terms if errors else []

    def get_possible_rows(self, row: PrintedRow) -> Iterator[PrintedRow]:
        """Return the possible denominators of `row` in a random-effects or split-plot model."""
        if not row.has_value(ColumnType.F) and not row.has_value(ColumnType.P):
            return
        containing = self.get_containing_rows(row)
        may_use_term = row.has_value(ColumnType.F) or not self.table.has_heading(header_patterns.R_HEADINGS)
        for other in self.rows:
            fits = (
                may_use_term and other.role is RowRole.TERM and other is not row and _reproduces_f(row, other)
            )
            if fits or other in containing or other.role in (RowRole.ERROR, RowRole.PURE_ERROR):
                yield other

    def get_containing_rows(self, row: PrintedRow) -> list[PrintedRow]:
        terms = (other for other in self.table_rows if other.role is RowRole.TERM)
        return [other for other in terms if self.factors.contains_term(other.label, row.label)]

    def _get_error_rows(self, row: PrintedRow) -> list[PrintedRow]:
        """Return the error row that ends the stratum of `row` or, of several, the one that names it."""
        later = dropwhile(
            lambda other: other.role is not RowRole.ERROR, self.table_rows[self.table_rows.index(row) :]
        )
        errors = list(takewhile(lambda other: other.role is RowRole.ERROR, later))
        if not errors:
            return [other for other in (*self.rows, *self.table_rows) if other.role is RowRole.ERROR][-1:]
        # SPSS repeats each row, the error's too, once for each correction.
        counterparts = [error for error in errors if error.label.split()[-1:] == row.label.split()[-1:]]
        named = [error for error in errors if self.factors.contains_term(error.label, row.label)]
        named.sort(key=lambda error: len(self.factors.get_factors(error.label)))
        unsampled = [error for error in errors if "sampl" not in error.label.casefold()]
        return counterparts[:1] or named[:1] or unsampled or errors

    def _may_be_random(self, term: PrintedRow) -> bool:
        if self._observed_denominators:
            return True
        has_units = any(map(header_patterns.UNITS.fullmatch, self.factors.split_interaction(term.label)))
        is_hinted = (
            has_units
            or self.factors.is_nested(term.label)
            or any(
                map(
                    header_patterns.RANDOM_FACTORS.search,
                    (self.table.title, *(row.label for row in self.table_rows)),
                )
            )
        )
        return bool(is_hinted) and not self.table.has_heading(header_patterns.R_HEADINGS)

    @cached_property
    def _observed_denominators(self) -> list[PrintedRow]:
        """The terms that reproduce a printed F which the error row does not."""
        return [
            other
            for index, row in enumerate(self.table_rows)
            if row.has_value(ColumnType.F)
            and not any(_reproduces_f(row, error) for error in self._get_error_rows(row))
            for other in dict.fromkeys((*self.get_containing_rows(row), *self.table_rows[index + 1 :]))
            if other.role is RowRole.TERM and _reproduces_f(row, other)
        ]


def _reproduces_f(row: PrintedRow, error: PrintedRow) -> bool:
    ratio = row.mean_square / error.mean_square
    return ratio.is_finite and ratio.overlaps_range(row.get_range(ColumnType.F))
