"""Which rows of an analysis-of-variance table must add up, and which only may."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, takewhile

from exactstat.arithmetic.ranges import Range
from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational
from exactstat.printouts.constraints.anova_rows import AnovaConstraints, AnovaEntry, SumType, is_of_covariance
from exactstat.printouts.constraints.constraint_set import Convention, create_quantity
from exactstat.printouts.constraints.factors import Factors
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.row_roles import find_strata
from exactstat.relations.catalogue import anova
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import Quantity, QuantityKind, Relation

MAX_SUBSET_ROWS = 10
MAX_SUMMED_ROWS = 60

_NAMES_ALL_CELLS = re.compile(
    r"(?i)(?:(?:between|among) )?(?:treatments?|cells|groups)(?: combinations)?|between|among|combinations"
)
_NAMES_A_CONTRAST = re.compile(r"(?i:contrast|\bvs\b|\sv\.?\s|versus|linear|quadratic|cubic)|^[CLψ]\d")
_NAMES_BLOCKS = re.compile(r"block|^rows?$|^subjects?$|^rep(?:s|licat\w+)?$")
_SUM_COLUMNS = (ColumnType.SEQUENTIAL_SS, ColumnType.ADJUSTED_SS, ColumnType.SS)
_ADD_UP = "The rows were taken to add up, as they do in a balanced design or with sequential sums of squares."
_UNLESS_ADJUSTED = (
    "That is right if the sums of squares are adjusted and the design is unbalanced, or if some rows are "
    "parts of others; otherwise one of them is wrong."
)
_DO_NOT_ADD_UP = f"The rows do not add up. {_UNLESS_ADJUSTED}"
_COVARIATE = "whether the sums of squares are adjusted for the covariate"
_ALL_CELLS = "Every cell was taken to have data."


def add_sums(anova_table: AnovaConstraints) -> None:
    if not anova_table.has_unread_rows and len(anova_table.entries) <= MAX_SUMMED_ROWS:
        _Sums(anova_table).add_constraints()


class _Sums:
    def __init__(self, owner: AnovaConstraints) -> None:
        self.owner = owner
        self.constraints, self.fit, self.line = owner.constraints, owner.fit, owner.table.line
        self.models, self.errors, self.totals = map(
            owner.get_rows, (RowRole.MODEL, RowRole.ERROR, RowRole.TOTAL)
        )
        self.ss_column = next(
            (column_type for column_type in _SUM_COLUMNS if owner.table.has_column(column_type)),
            ColumnType.SS,
        )
        labels = [term.row.label for term in owner.terms]
        self.factors = Factors(
            label for label in labels if len(labels) < 4 or not _NAMES_ALL_CELLS.fullmatch(label)
        )

    def add_constraints(self) -> None:
        owner, constraints, fit, totals = self.owner, self.constraints, self.fit, self.totals
        self._add_products()
        if not owner.is_regular:
            self._add_strata()
            return
        self._add_error_of_blocks()
        partitions = [entry.source for entry in owner.get_rows(RowRole.LACK_OF_FIT, RowRole.PURE_ERROR)]
        if len(partitions) == 2:
            constraints.relations += patterns.relate_partition(fit.error, partitions)
        if len(totals) == 2 and totals[1].source is fit.total:
            constraints.require_relation(fit.n, anova.compute_identity, totals[0].source.df)
        for mean in owner.get_rows(RowRole.INTERCEPT):
            if len(totals) == 1 and totals[0].source is not fit.total and "mean" in mean.row.label.casefold():
                relations = patterns.relate_partition(totals[0].source, [mean.source, fit.total])
                constraints.assume_relations(
                    self.line, relations, "The total was taken to hold the row for the mean."
                )
        if owner.terms and not owner.term_is_model:
            terms = self._drop_nested_terms(owner.terms)
            if not self._has_rows_within_rows(terms):
                self._add_terms(terms)

    def _add_strata(self) -> None:
        """With several error terms, the rows usually add up to the total, and to any subtotal above them."""
        entries = self.owner.entries
        counted = [*self._drop_nested_terms(self.owner.terms), *self.errors]
        parts = [entry for entry in entries if entry in counted]
        subtotals = [entry for entry in entries if entry.row in find_strata(self.owner.table.rows)]
        if len(subtotals) == 2:
            earlier_entries = [part for part in parts if part in entries[: entries.index(subtotals[1])]]
            self._assume_partition(subtotals[0], earlier_entries)
            self._assume_partition(subtotals[1], parts[len(earlier_entries) :])
        if len(self.totals) == 1:
            self._assume_partition(self.totals[0], subtotals or parts)

    def _assume_partition(self, total_entry: AnovaEntry, parts: Sequence[AnovaEntry]) -> None:
        if parts:
            sums, dfs = patterns.relate_partition(total_entry.source, [part.source for part in parts])
            relations = [dfs] if self.owner.type is SumType.ADJUSTED else [sums, dfs]
            self._assume_sum(relations, Convention((), _DO_NOT_ADD_UP))

    def _assume_sum(self, relations: Sequence[Relation], otherwise: Convention) -> None:
        otherwise = replace(otherwise, is_likely=is_of_covariance(self.owner.table))
        self.constraints.add_choice(self.line, Convention(relations, _ADD_UP), otherwise, question=_COVARIATE)

    def _add_products(self) -> None:
        """An interaction has the product of its factors' degrees of freedom, less one for each empty cell."""
        constraints, terms = self.constraints, self.owner.terms
        by_label = {term.row.label: term for term in terms}
        for term in terms if len(by_label) == len(terms) and self.owner.df_kind is QuantityKind.COUNT else ():
            names = self.factors.split_interaction(term.row.label)
            # Without the rows for its lower interactions, a term takes in their degrees of freedom too.
            lower = [other for other in terms if self.factors.contains_term(term.row.label, other.row.label)]
            if not names or not by_label.keys() >= set(names) or len(lower) != 2 ** len(names) - 2:
                continue
            *others, last = (by_label[name].source.df for name in names)
            first = reduce(self._add_product, others)
            full = Convention(
                [Relation(term.source.df, anova.compute_interaction_df, first, last)], _ALL_CELLS
            )
            if self._is_from_excel:
                constraints.relations += full.relations
                continue
            max_df, empty = (
                create_quantity("df", "a full crossing", QuantityKind.COUNT),
                create_quantity("df", "empty cells", QuantityKind.NONNEGATIVE),
            )
            fewer = [
                Relation(max_df, anova.compute_interaction_df, first, last),
                Relation(max_df, anova.compute_partition_total, term.source.df, empty),
            ]
            remark = (
                f"The df of {term.row.label} are fewer than the product of its factors'. "
                "That is right only if some cells are empty."
            )
            constraints.add_choice(term.row.line, full, Convention(fewer, remark))

    def _add_error_of_blocks(self) -> None:
        """In complete blocks, the error is the interaction of the blocks with the treatments."""
        terms, errors = self.owner.terms, self.errors
        has_blocks = any(re.search(r"(?i)block|^rep(?:s|licat\w+)?$", term.row.label) for term in terms)
        is_stated = all(element.row.has_value(ColumnType.DF) for element in (*terms, *errors))
        if has_blocks and len(terms) == 2 and errors and not is_stated:
            product = Relation(
                errors[0].source.df, anova.compute_interaction_df, *(term.source.df for term in terms)
            )
            self.constraints.assume_relations(
                self.line, [product], "Each block was taken to have each treatment once."
            )

    def _add_product(self, first: Quantity, second: Quantity) -> Quantity:
        product = create_quantity("df", f"{first.index} × {second.index}", QuantityKind.COUNT)
        self.constraints.require_relation(product, anova.compute_interaction_df, first, second)
        return product

    @property
    def _is_from_excel(self) -> bool:
        """Excel's tools need equal cells, and print nothing but the terms, the error and the total."""
        labels = [term.row.label.casefold() for term in self.owner.terms]
        has_its_heading = any(column.text == "F crit" for column in self.owner.table.columns)
        return has_its_heading or labels == ["sample", "columns", "interaction"]

    def _add_terms(self, terms: Sequence[AnovaEntry]) -> None:
        owner, constraints, model = self.owner, self.constraints, self.fit.model
        sequential = [term.sequential_ss for term in terms if term.sequential_ss is not None]
        columns = {model.df: [term.source.df for term in terms]}
        if sequential or len(terms) == 1 or self._is_balanced(terms):
            columns[model.ss] = sequential or [term.source.ss for term in terms]
        elif owner.type is SumType.UNSTATED:
            self._add_unstated_sum(terms)
        if sequential and sequential[-1] is not terms[-1].source.ss:
            constraints.assume_relations(
                self.line, [Relation(terms[-1].source.ss, anova.compute_identity, sequential[-1])]
            )

        sums = [
            Relation(total_entry, anova.compute_partition_total, *parts)
            for total_entry, parts in columns.items()
        ]
        is_whole_table = bool(self.totals) and not self.models
        # With a total and no row for the error, the error may be among the terms under some unknown name.
        if (is_whole_table and not self.errors) or owner.has_aliased_rows or owner.get_rows(RowRole.SUBTOTAL):
            constraints.assume_relations(self.line, sums, _ADD_UP, _DO_NOT_ADD_UP)
        elif is_whole_table:
            constraints.relations += sums
        else:
            short = [
                Relation(
                    total_entry,
                    anova.compute_partition_total,
                    *parts,
                    create_quantity(total_entry.symbol, "other terms", total_entry.kind),
                )
                for total_entry, parts in columns.items()
            ]
            remark = "The terms fall short of the model, so some were taken to be left out of the table."
            constraints.add_choice(self.line, Convention(sums), Convention(short, remark))

    def _add_unstated_sum(self, terms: Sequence[AnovaEntry]) -> None:
        """Adjusted sums of squares need not add up, though none can exceed the model's."""
        total_entry, parts = self.fit.model.ss, [term.source.ss for term in terms]
        adding = [Relation(total_entry, anova.compute_partition_total, *parts)]
        each_within = [
            Relation(
                total_entry,
                anova.compute_partition_total,
                part,
                create_quantity("SS", "other terms", QuantityKind.NONNEGATIVE),
            )
            for part in parts
        ]
        self._assume_sum(adding, Convention(each_within, self._describe_difference(terms)))

    def _describe_difference(self, terms: Sequence[AnovaEntry]) -> str:
        """Return the remark for `terms` whose sums of squares do not add up."""
        entries = [*terms, *self.models[:1]] if self.models else [*terms, *self.errors, *self.totals[-1:]]
        *parts, total_entry = (entry.row[self.ss_column] for entry in entries)
        if total_entry is None or not all(entry.row.has_value(self.ss_column) for entry in entries):
            return _DO_NOT_ADD_UP
        total = round_value(Rational(sum(part.value for part in parts if part)), 12)
        return f"The rows add up to {total}, not {total_entry.text}. {_UNLESS_ADJUSTED}"

    def _is_balanced(self, terms: Sequence[AnovaEntry]) -> bool:
        """Whether the table is of complete blocks or a Latin square, or is from Excel."""
        labels = [term.row.label.casefold() for term in terms]
        if is_of_covariance(self.owner.table):
            return False
        if self._is_from_excel:
            return True
        numbers = [entry.row[ColumnType.DF] for entry in (*terms, *self.errors)]
        *dfs, error = [number.value if number and number.is_integer else 0 for number in numbers]
        if not self.errors or max(dfs) < 2 or not error:
            return False
        if len(dfs) == 2:
            return bool(error == dfs[0] * dfs[1] and (min(dfs) > 1 or any(map(_NAMES_BLOCKS.search, labels))))
        return len(dfs) == 3 and len(set(dfs)) == 1 and bool(error == dfs[0] * (dfs[0] - 1))

    def _drop_nested_terms(self, terms: Sequence[AnovaEntry]) -> list[AnovaEntry]:
        """Return `terms` without those that partition another, as A, B and AB do the treatments."""
        if len(terms) < 2 or self._add_up_to_model(terms, ColumnType.DF, require_values=True):
            return list(terms)
        for parent, parts in self._find_partitions(terms):
            if len(parts) > 1 and _add_up(parent, parts, ColumnType.DF):
                self._assume_partition(parent, parts)
            return self._drop_nested_terms([term for term in terms if term not in parts])
        return list(terms)

    def _find_partitions(
        self, terms: Sequence[AnovaEntry]
    ) -> Iterator[tuple[AnovaEntry, Sequence[AnovaEntry]]]:
        """Pair each of `terms` with the adjacent rows that partition it."""
        margins = {entry.row.indent for entry in (*self.errors, *self.totals)}
        for index, parent in enumerate(terms):
            later_entries, earlier_entries = terms[index + 1 :], terms[:index]
            indented = list(takewhile(lambda term: term.row.indent > min(margins, default=0), later_entries))
            if indented and margins == {parent.row.indent} and not self.owner.table.is_flush_right:
                yield parent, indented
            runs = [later_entries[:end] for end in range(len(later_entries), 1, -1)]
            for parts in (*runs, *(earlier_entries[start:] for start in range(len(earlier_entries) - 1))):
                if _add_up(parent, parts, ColumnType.DF) and self._is_partition(
                    parent, parts, terms, parts in runs
                ):
                    yield parent, parts

    def _is_partition(
        self, parent: AnovaEntry, parts: Sequence[AnovaEntry], terms: Sequence[AnovaEntry], are_below: bool
    ) -> bool:
        rest = [term for term in terms if term not in parts]
        by_df = _add_up(parent, parts, ColumnType.DF, require_values=True) and self._add_up_to_model(
            rest, ColumnType.DF, require_values=True
        )
        by_name = (
            _NAMES_ALL_CELLS.fullmatch(parent.row.label)
            and len(parts) == 3
            and set(self.factors.split_interaction(parts[2].row.label))
            == {part.row.label for part in parts[:2]}
        )
        # The round numbers of an exam add up by chance, so the sums of squares need a second witness.
        by_ss = _add_up(parent, parts, self.ss_column, require_values=True) and (
            _add_up(parent, parts, ColumnType.DF, require_values=True)
            or self._add_up_to_model(rest, self.ss_column, require_values=True)
            or (are_below and any(_NAMES_A_CONTRAST.search(part.row.label) for part in parts))
        )
        mixes_blocks = (
            len({not _NAMES_BLOCKS.search(element.row.label.casefold()) for element in (parent, *parts)}) > 1
        )
        is_own_effect = mixes_blocks or any(
            self.factors.contains_term(parent.row.label, part.row.label) for part in parts
        )
        return bool((by_df and are_below) or by_name or (by_ss and not is_own_effect))

    def _has_rows_within_rows(self, terms: Sequence[AnovaEntry]) -> bool:
        """Whether only some of the terms make up the model, the others being contrasts or subtotals."""
        has_contrasts = any(_NAMES_A_CONTRAST.search(term.row.label) for term in terms[1:])
        if self._add_up_to_model(terms, ColumnType.DF, require_values=has_contrasts):
            return False
        if has_contrasts:
            return True
        if len(terms) > MAX_SUBSET_ROWS:
            return True
        by_df_alone = self.owner.type is SumType.ADJUSTED and bool(self.models)
        fewer = (some for size in range(1, len(terms)) for some in combinations(terms, size))
        return any(
            self._add_up_to_model(some, ColumnType.DF)
            and (by_df_alone or self._add_up_to_model(some, self.ss_column))
            for some in fewer
        )

    def _add_up_to_model(
        self, terms: Sequence[AnovaEntry], column_type: ColumnType, *, require_values: bool = False
    ) -> bool:
        if self.models:
            return _add_up(self.models[0], terms, column_type, require_values=require_values)
        if self.totals and self.errors:
            return _add_up(
                self.totals[-1], [*terms, self.errors[0]], column_type, require_values=require_values
            )
        return not require_values


def _add_up(
    total_entry: AnovaEntry,
    parts: Sequence[AnovaEntry],
    column_type: ColumnType,
    *,
    require_values: bool = False,
) -> bool:
    """Whether `parts` may sum to `total_entry`. With `require_values`, none may be blank."""
    total = sum((part.row.get_range(column_type) for part in parts), Range.from_point(0))
    printed = total_entry.row.get_range(column_type)
    return printed.overlaps_range(total) and (not require_values or (printed.is_finite and total.is_finite))
