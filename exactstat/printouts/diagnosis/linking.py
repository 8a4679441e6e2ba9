"""Decide which tables belong to one model, and diagnose each model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from flint import fmpq

from exactstat.printouts.constraints.anova_rows import get_sum_type, is_regular
from exactstat.printouts.constraints.constraint_set import FitQuantities
from exactstat.printouts.constraints.intervals import are_coefficient_intervals
from exactstat.printouts.constraints.model import build_constraints
from exactstat.printouts.diagnosis.localization import Diagnosis, diagnose_constraints
from exactstat.printouts.findings import Remark
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import SUMS_OF_SQUARES, TableKind
from exactstat.printouts.table_parser.tables import PrintedTable
from exactstat.relations.solver.network import Quantity

# Two ranges that meet are no coincidence if each is at most this share of its size.
MAX_RELATIVE_WIDTH = fmpq(1, 10)
MAX_RUNS_SEARCHED = 6
# The distance in lines within which statistics belong to a table by their position alone.
MAX_FOOTER_GAP = 6

_STANDALONE_KINDS = (
    TableKind.NESTED,
    TableKind.SINGLE_TERMS,
    TableKind.TESTS,
    TableKind.CONTRASTS,
    TableKind.INTERVALS,
    TableKind.MODEL_COLUMN,
)


@dataclass
class Printout:
    """The tables of one model."""

    tables: list[PrintedTable]
    fit: FitQuantities
    diagnosis: Diagnosis
    remarks: list[Remark] = field(default_factory=list)


def diagnose_tables(tables: Sequence[PrintedTable]) -> list[Printout]:
    results: list[Printout] = []
    runs = _group_runs(tables)
    for index, run in enumerate(runs):
        if index + 1 < len(runs):
            _move_trailing_statistics(run, runs[index + 1])
        for printout in _diagnose_run(run):
            joined = _try_join(results[-1], printout) if results and printout.tables[0] is run[0] else None
            results[len(results) - bool(joined) :] = [joined or printout]
    return results


def _build_printout(tables: list[PrintedTable], max_error_count: int | None = None) -> Printout:
    constraints, fit = build_constraints(tables)
    diagnosis = diagnose_constraints(constraints, max_error_count)
    if any(_has_systematic_conflict(table, diagnosis) for table in tables):
        diagnosis = Diagnosis(diagnosis.checker, None)
    return Printout(tables, fit, diagnosis)


def _has_systematic_conflict(table: PrintedTable, diagnosis: Diagnosis) -> bool:
    """A conflict in most rows comes from an unknown convention, such as adjusted p values, and is no typo."""
    symbols = {
        item.binding.printed_number: item.binding.quantity.symbol for item in diagnosis.erroneous_values
    }
    rows = [row for row in table.rows if row.cells and row.role not in (RowRole.ERROR, RowRole.TOTAL)]
    errors_by_row = [[symbols[number] for _, number in row.cells if number in symbols] for row in rows]
    if table.kind is TableKind.ANOVA:
        row_count = max(Counter(symbol for errors in errors_by_row for symbol in errors).values(), default=0)
    else:
        row_count = sum(map(bool, errors_by_row))
    return row_count > 1 and 2 * row_count > len(rows)


def _group_runs(tables: Sequence[PrintedTable]) -> list[list[PrintedTable]]:
    """Group adjacent `tables` that have no separator between them and repeat no component."""
    runs: list[list[PrintedTable]] = []
    current: dict[str, list[PrintedTable]] = {}
    for block in _group_blocks(tables):
        table = block[0]
        if table.kind is TableKind.INTERVALS and (owner := _find_interval_owner(runs, table)):
            owner.append(table)
            continue
        run = current.get(table.model, [])
        if table.follows_separator and not _is_same_fit(run, table):
            current, run = {}, []
        if _is_standalone(table):
            runs += filter(None, ([table], block[1:]))
        elif run and _are_compatible(run, block):
            run += block
        else:
            current[table.model] = block
            runs.append(block)
    return runs


def _group_blocks(tables: Sequence[PrintedTable]) -> list[list[PrintedTable]]:
    """Keep each analysis of variance with the statistics that are printed beside it, as in Stata."""
    blocks: list[list[PrintedTable]] = []
    for table in tables:
        first = blocks[-1][0] if blocks else table
        if (
            first.kind is TableKind.ANOVA
            and table.kind is TableKind.SUMMARY
            and table.line <= first.rows[-1].line
        ):
            blocks[-1].append(table)
        else:
            blocks.append([table])
    return blocks


def _find_interval_owner(
    runs: Sequence[list[PrintedTable]], intervals: PrintedTable
) -> list[PrintedTable] | None:
    """Return the recent run whose coefficients are the midpoints of `intervals`."""
    for run in reversed(runs[-MAX_RUNS_SEARCHED:]):
        if all(table.kind is not TableKind.INTERVALS for table in run) and any(
            are_coefficient_intervals(table, intervals) for table in run
        ):
            return run
    return None


def _move_trailing_statistics(run: list[PrintedTable], following: list[PrintedTable]) -> None:
    """Statistics between two printouts belong to the second if they suit it, and do not suit the first."""
    cuts = [cut for cut in range(1, len(run)) if all(table.kind is TableKind.SUMMARY for table in run[cut:])]
    if not cuts or following[0].follows_separator or _is_standalone(following[0]) or _is_consistent(run):
        return
    for cut in reversed(cuts):
        if (
            _are_compatible(run[cut:], following)
            and _is_consistent(run[:cut])
            and _is_consistent(run[cut:] + following)
        ):
            following[:0], run[cut:] = run[cut:], []
            return


def _is_consistent(tables: list[PrintedTable]) -> bool:
    return not _build_printout(tables, max_error_count=0).diagnosis.error_count


def _is_standalone(table: PrintedTable) -> bool:
    is_irregular = table.kind is TableKind.ANOVA and not (
        is_regular(table) and table.has_column(ColumnType.MS, *SUMS_OF_SQUARES)
    )
    return is_irregular or table.kind in _STANDALONE_KINDS


def _list_components(table: PrintedTable) -> Iterator[object]:
    """List the components of `table`; one model's printout has each at most once."""
    if table.kind is TableKind.SUMMARY:
        yield from {column.column_type for column in table.columns} - {
            ColumnType.OTHER,
            ColumnType.RESIDUAL_DF,
        }
    elif table.kind is TableKind.ANOVA:
        roles = {row.role for row in table.rows}
        yield from (get_sum_type(table) if role is RowRole.TERM else role for role in roles)
    else:
        yield table.kind


def _are_compatible(first: Sequence[PrintedTable], second: Sequence[PrintedTable]) -> bool:
    responses = {table.response for table in (*first, *second)} - {""}
    stated = {*_list_components(table) for table in first}
    if _has_foreign_count([*first, *second]):
        return False
    return len(responses) < 2 and stated.isdisjoint(
        part for table in second for part in _list_components(table)
    )


def _has_foreign_count(tables: Sequence[PrintedTable]) -> bool:
    """SAS prints its count on a page of its own, which may land beside another program's table."""
    others = (table for table in tables if table.kind is TableKind.ANOVA and table.has_column(ColumnType.P))
    has_count = any(table.has_heading(header_patterns.SAS_COUNT) for table in tables)
    return has_count and not all(table.has_heading(header_patterns.R_HEADINGS) for table in others)


def _is_same_fit(run: Sequence[PrintedTable], table: PrintedTable) -> bool:
    """Whether a table names the same response, and the same terms, as the tables before it."""
    together = [*run, table]
    return (
        bool(table.response)
        and any(other.response == table.response for other in run)
        and _terms_match(together)
    )


def _terms_match(tables: Sequence[PrintedTable]) -> bool:
    """Whether each term has as many coefficients named after it as it has degrees of freedom."""
    terms, slopes = (
        [row for table in tables if table.kind is kind for row in table.get_rows(RowRole.TERM) if row.cells]
        for kind in (TableKind.ANOVA, TableKind.COEFFICIENTS)
    )
    names = tuple(header_patterns.fold_phrase(re.split("[:*]", term.label)[0]) for term in terms)
    if (
        not terms
        or not slopes
        or not all(header_patterns.fold_phrase(slope.label).startswith(names) for slope in slopes)
    ):
        return False
    dfs = [term[ColumnType.DF] for term in terms]
    stated = [df.value for df in dfs if df is not None and df.is_stated]
    return bool(sum(stated) == len(slopes) if len(stated) == len(dfs) else sum(stated) < len(slopes))


def _diagnose_run(run: list[PrintedTable]) -> list[Printout]:
    """Diagnose `run` as one model, or as two if that removes conflicts and no evidence links them."""
    merged = _build_printout(run)
    if not merged.diagnosis.error_count or len(run) == 1 or _has_one_local_error(merged):
        return [merged]
    best, max_removed_count = None, 0
    for cut in range(1, len(run)):
        before, after = run[cut - 1], run[cut]
        if max_removed_count == merged.diagnosis.error_count:
            break
        is_one_block = before.kind is after.kind is TableKind.SUMMARY and after.line - before.line < 2
        if is_one_block or after.kind is TableKind.INTERVALS:
            continue
        first, second = (
            _build_printout(part, merged.diagnosis.error_count - max_removed_count - 1)
            for part in (run[:cut], run[cut:])
        )
        removed_count = (
            merged.diagnosis.error_count - first.diagnosis.error_count - second.diagnosis.error_count
        )
        if removed_count > max_removed_count and not _are_one_model(merged, first, second, removed_count):
            best, max_removed_count = (first, second), removed_count
    if best is None:
        return [merged]
    earlier, later = (_diagnose_run(part.tables) if part.diagnosis.error_count else [part] for part in best)
    text = (
        "This was taken for another model, because it clashes with the table before and confirms none of it."
    )
    later[0].remarks.append(Remark(later[0].tables[0].line, text))
    return [*earlier, *later]


def _has_one_local_error(merged: Printout) -> bool:
    """Whether the only conflict of `merged` lies within one table, so that no link caused it."""
    if len(merged.diagnosis.erroneous_values) != 1:
        return False
    number = merged.diagnosis.erroneous_values[0].binding.printed_number
    return any(not _is_consistent([table]) for table in merged.tables if number in table.printed_numbers)


def _are_one_model(merged: Printout, first: Printout, second: Printout, removed_count: int) -> bool:
    """Whether the evidence for one model outweighs the `removed_count` conflicts that a split removes."""
    confirmed = _find_confirmed(merged, [first, second])
    if removed_count > max(2, len(confirmed)):
        return False
    if confirmed & _get_printed_numbers(merged.tables, TableKind.SUMMARY) or _have_equal_quantity(
        first, second, lambda fit: (fit.error.ms, fit.f)
    ):
        return True
    if _get_term_labels(first) and _get_term_labels(first) == _get_term_labels(second):
        return True
    if removed_count > 1 or _have_unrelated_terms(first, second) or _have_unrelated_terms(second, first):
        return False
    gap = second.tables[0].line - max(row.line for table in first.tables for row in table.rows)
    is_footer = (
        gap <= MAX_FOOTER_GAP
        and not any(map(_is_only_a_count, (first, second)))
        and any(
            all(
                table.kind in (TableKind.SUMMARY, TableKind.EQUATION, TableKind.GROUPS)
                for table in part.tables
            )
            for part in (first, second)
        )
    )
    is_distinctive = any(
        number.form is NumberForm.NUMBER and abs(number.value) >= 10 * number.step for number in confirmed
    )
    return is_footer or is_distinctive or _have_equal_df(first, second)


def _is_only_a_count(printout: Printout) -> bool:
    """A count alone may be that of a data set, from which the model dropped incomplete rows."""
    return {column.column_type for table in printout.tables for column in table.columns} == {ColumnType.N}


def _have_unrelated_terms(first: Printout, second: Printout) -> bool:
    """Whether the first has coefficients, the second has terms, and their names are unrelated."""
    tables = (table for table in first.tables if table.kind is TableKind.COEFFICIENTS)
    slopes = [
        header_patterns.fold_phrase(row.label) for table in tables for row in table.get_rows(RowRole.TERM)
    ]
    terms = tuple(map(header_patterns.fold_phrase, _get_term_labels(second)))
    are_related = any(slope.startswith(term) or term.startswith(slope) for slope in slopes for term in terms)
    return bool(slopes and terms) and not are_related


def _have_equal_df(first: Printout, second: Printout) -> bool:
    """By the error's degrees of freedom or, if one of them does not give those, by the model's."""
    states = [(part.fit, part.diagnosis.state) for part in (first, second)]
    by_error = all(state and state.ranges[fit.error.df].is_point for fit, state in states)
    return _have_equal_quantity(first, second, lambda fit: [fit.error.df if by_error else fit.model.df])


def _get_term_labels(printout: Printout) -> set[str]:
    anovas = (table for table in printout.tables if table.kind is TableKind.ANOVA)
    return {row.label for table in anovas for row in table.get_rows(RowRole.TERM)}


def _have_equal_quantity(
    first: Printout, second: Printout, quantities: Callable[[FitQuantities], Sequence[Quantity]]
) -> bool:
    """Whether `first` and `second` independently give the same value to one of `quantities`."""
    if first.diagnosis.state is None or second.diagnosis.state is None:
        return False
    for quantity, other in zip(quantities(first.fit), quantities(second.fit), strict=True):
        both = (first.diagnosis.state.ranges[quantity], second.diagnosis.state.ranges[other])
        if both[0].overlaps_range(both[1]) and all(
            element.is_finite and element.width <= MAX_RELATIVE_WIDTH * element.low for element in both
        ):
            return True
    return False


def _try_join(first: Printout, second: Printout) -> Printout | None:
    """Printouts with prose between them are one model if they confirm each other and nothing conflicts."""
    tables = [*first.tables, *second.tables]
    if any(map(_is_standalone, tables)) or len({table.model for table in tables}) > 1:
        return None
    if not _are_compatible(first.tables, second.tables):
        return None
    merged = _build_printout(tables, first.diagnosis.error_count + second.diagnosis.error_count + 1)
    confirmed = _find_confirmed(merged, [first, second])
    if not confirmed and not _terms_match(tables):
        return None
    # Two models do not share a residual SD by chance, so where that is confirmed, one conflict is an error.
    shares_error = any(row[ColumnType.S] in confirmed for table in tables for row in table.rows)
    new_error_count = (
        merged.diagnosis.error_count - first.diagnosis.error_count - second.diagnosis.error_count
    )
    if new_error_count > shares_error or merged.diagnosis.state is None:
        return None
    if _count_irregularities(merged) > _count_irregularities(first) + _count_irregularities(second):
        return None
    merged.remarks = [*first.remarks, *second.remarks]
    return merged


def _count_irregularities(printout: Printout) -> int:
    state = printout.diagnosis.state
    return len(printout.diagnosis.carried) + (0 if state is None else state.nondefault_count)


def _find_confirmed(merged: Printout, parts: Sequence[Printout]) -> set[PrintedNumber]:
    """Return the numbers that are checked, and pass, in `merged` but in none of `parts`."""
    diagnosis = merged.diagnosis
    erroneous = [erroneous_value.binding for erroneous_value in diagnosis.erroneous_values]
    together = {
        element.printed_number
        for element in diagnosis.list_checked_bindings()
        if element not in erroneous and not element.range.is_point
    }
    return together.difference(
        binding.printed_number for part in parts for binding in part.diagnosis.list_checked_bindings()
    )


def _get_printed_numbers(tables: Sequence[PrintedTable], kind: TableKind) -> set[PrintedNumber]:
    return {number for table in tables if table.kind is kind for number in table.printed_numbers}
