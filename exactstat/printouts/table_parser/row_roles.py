"""What the rows of a table show only when they are seen together, and the ways that programs round them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flint import arb

from exactstat.arithmetic.ranges import ONE, Range
from exactstat.arithmetic.value import to_value
from exactstat.printouts.printed_numbers import ROUNDED_TWICE, NumberForm, PrintedNumber
from exactstat.printouts.table_parser import header_patterns
from exactstat.printouts.table_parser.header_patterns import ColumnType, RowRole
from exactstat.printouts.table_parser.headers import Header, PrintedColumn, TableKind
from exactstat.printouts.table_parser.rows import PrintedRow


def split_by_model(rows: list[PrintedRow], kind: TableKind) -> Iterator[list[PrintedRow]]:
    """Part a table that holds several models."""
    if all(row.model in ("", "1") for row in rows):
        rows = [replace(row, model="") for row in rows]
    part: list[PrintedRow] = []
    for row in rows:
        is_closed = len(part) > 1 and part[-1].role is RowRole.TOTAL and row.role is not RowRole.TOTAL
        is_another = bool(part) and (
            kind is TableKind.SUMMARY
            or row.model not in ("", part[0].model)
            or (kind is TableKind.ANOVA and is_closed)
            or (row.role is part[0].role and row.role in (RowRole.INTERCEPT, RowRole.TOTAL))
        )
        if is_another:
            yield part
            part = []
        part.append(row)
    yield part


def infer_row_roles(rows: list[PrintedRow]) -> list[PrintedRow]:
    """Return the ANOVA `rows` with the roles that their labels alone did not determine."""
    for resolve in (
        _mark_final_rows,
        _mark_error_terms,
        _mark_subtotals,
        _mark_repeated_errors,
        _mark_model_as_term,
    ):
        rows = resolve(rows)
    return rows


def find_strata(rows: Sequence[PrintedRow]) -> list[PrintedRow]:
    """The rows "Between subjects" and "Within subjects", if they are subtotals over the rows below them."""
    named = {
        match[1]: row
        for row in rows
        if (match := header_patterns.STRATUM.fullmatch(header_patterns.fold_phrase(row.label)))
    }
    if list(named) != ["between", "within"]:
        return []
    later_rows = rows[rows.index(named["within"]) + 1 :]
    return list(named.values()) if any(row.role is not RowRole.TOTAL for row in later_rows) else []


def _mark_subtotals(rows: list[PrintedRow]) -> list[PrintedRow]:
    """Beside a row for the error, a row for what is "within" that has no mean square is a subtotal."""
    subtotals = find_strata(rows)
    if any(row.role is RowRole.ERROR and row[ColumnType.MS] for row in rows):
        subtotals += (
            row for row in rows if row.label.casefold().startswith("within") and not row[ColumnType.MS]
        )
    return [replace(row, role=RowRole.SUBTOTAL) if row in subtotals else row for row in rows]


def _mark_error_terms(rows: list[PrintedRow]) -> list[PrintedRow]:
    """Untested rows such as "Subjects within groups" and "Blocks × Variety" are error terms."""
    has_tests = any(row[ColumnType.F] for row in rows)

    def is_error(row: PrintedRow) -> bool:
        crossed = header_patterns.CROSSING.split(row.label)
        has_units = has_tests and len(crossed) > 1 and any(map(header_patterns.UNITS.fullmatch, crossed))
        is_named = has_units or re.search(r"(?i)\swithin\b|\b(?:subj\w*|Ss?)\s?[/(]|[×x*]\s?subj", row.label)
        return bool(is_named and row.role is RowRole.TERM and row[ColumnType.MS] and not row[ColumnType.F])

    return [replace(row, role=RowRole.ERROR) if is_error(row) else row for row in rows]


def _mark_final_rows(rows: list[PrintedRow]) -> list[PrintedRow]:
    """Whatever they are called, untested rows at the foot of a table of tests are its error and its total."""
    tested = [index for index, row in enumerate(rows) if row[ColumnType.F]]
    final_rows = rows[tested[-1] + 1 :] if tested else []
    roles = {row.role for row in rows}
    if not 0 < len(final_rows) < 3 or not all(row.cells for row in final_rows):
        return rows
    if RowRole.ERROR not in roles and final_rows[0].role is RowRole.TERM:
        final_rows[0] = replace(final_rows[0], role=RowRole.ERROR)
    ends_unnamed = [row.role for row in final_rows] == [RowRole.ERROR, RowRole.TERM] and not final_rows[1][
        ColumnType.MS
    ]
    if RowRole.TOTAL not in roles and ends_unnamed:
        final_rows[1] = replace(final_rows[1], role=RowRole.TOTAL)
    return [*rows[: -len(final_rows)], *final_rows]


def _mark_repeated_errors(rows: list[PrintedRow]) -> list[PrintedRow]:
    """Under an error row, SPSS repeats it for each correction, with the label that the effect had."""
    resolved: list[PrintedRow] = []
    for row in rows:
        is_repeat = any(earlier.label == row.label for earlier in resolved) and not row[ColumnType.F]
        follows_error = bool(resolved) and resolved[-1].role is RowRole.ERROR
        resolved.append(replace(row, role=RowRole.ERROR) if is_repeat and follows_error else row)
    return resolved


def _mark_model_as_term(rows: list[PrintedRow]) -> list[PrintedRow]:
    """In an analysis of covariance, "Regression" is one term among the others, and not their sum."""
    models, terms, errors, totals = (
        [row for row in rows if row.role is role]
        for role in (RowRole.MODEL, RowRole.TERM, RowRole.ERROR, RowRole.TOTAL)
    )
    if not models or not terms:
        return rows
    model, terms_df = models[0], sum_df(terms)
    if len(totals) == 1 and totals[0].has_value(ColumnType.DF) and sum_df(rows).is_point:
        is_term = sum_df([*models, *terms, *errors]) == sum_df(totals)
    else:
        is_smaller = model.get_range(ColumnType.DF).high < terms_df.low and all(
            map(_is_consistent, [model, *terms])
        )
        is_term = is_smaller or (len(terms) == 1 and _are_sibling_terms(model, terms[0]))
    return [replace(row, role=RowRole.TERM) if is_term and row.role is RowRole.MODEL else row for row in rows]


def _are_sibling_terms(model: PrintedRow, term: PrintedRow) -> bool:
    """Whether `model` and `term` are separate terms: there is no indent, and no equal number."""
    pairs = [
        (model.get_range(element), term.get_range(element))
        for element in (ColumnType.SS, ColumnType.MS, ColumnType.F)
    ]
    are_equal = any(
        first_range.is_finite and other.is_finite and first_range.overlaps_range(other)
        for first_range, other in pairs
    )
    is_typed = model.label.casefold() == "regression" and model[ColumnType.SS] is not None
    return is_typed and model.indent == term.indent and not are_equal


def sum_df(rows: Sequence[PrintedRow]) -> Range:
    return sum((row.get_range(ColumnType.DF) for row in rows), Range.from_point(0))


def _is_consistent(row: PrintedRow) -> bool:
    """Whether the df of `row` agree with its sum of squares and its mean square."""
    return row.get_range(ColumnType.MS).overlaps_range(
        row.get_range(ColumnType.SS) / row.get_range(ColumnType.DF)
    )


def ignore_nonstandard_columns(header: Header, notes: str) -> Header:
    """Ignore the columns that `notes`, or another heading, show to be computed in some other way."""
    unusual: set[ColumnType] = set()
    # An analysis of variance with R² for each term is a PERMANOVA.
    is_permanova = header.kind is TableKind.ANOVA and any(column.text == "R2" for column in header.columns)
    if is_permanova or header_patterns.RESAMPLED.search(notes):
        unusual |= {ColumnType.P, ColumnType.LOWER, ColumnType.UPPER}
    if any(re.search(r"null|hypothes|test value", column.text, re.IGNORECASE) for column in header.columns):
        unusual.add(ColumnType.ESTIMATE)
    if not unusual:
        return header
    columns = [
        replace(column, column_type=ColumnType.OTHER) if column.column_type in unusual else column
        for column in header.columns
    ]
    return replace(header, columns=columns)


def refine_table_kind(kind: TableKind, rows: Sequence[PrintedRow]) -> TableKind:
    """Estimates with names such as "A - B" are comparisons, whatever the headings say."""
    has_pairs = any(re.search(r" - | vs\b|==", row.label) for row in rows)
    has_intercept = any(row.role is RowRole.INTERCEPT for row in rows)
    return TableKind.CONTRASTS if kind is TableKind.COEFFICIENTS and has_pairs and not has_intercept else kind


def apply_r_rounding(rows: Sequence[PrintedRow]) -> list[PrintedRow]:
    """R rounds twice. It first cuts a column of sums of squares to the decimals of its largest, or to whole
    numbers, and may then print the smaller ones with false digits."""
    coarsest = {
        column_type: max((number.step for row in rows if (number := row[column_type])), default=ONE)
        for column_type in (ColumnType.SS, ColumnType.MS)
    }

    def widen_number(column: PrintedColumn, number: PrintedNumber) -> PrintedNumber:
        if column.column_type in coarsest and "e" in number.text:
            number = replace(number, step=max(number.step, min(coarsest[column.column_type], ONE)))
        return replace(number, slack=ROUNDED_TWICE)

    return [
        replace(row, cells=[(column, widen_number(column, number)) for column, number in row.cells])
        for row in rows
    ]


def apply_emmeans_rounding(row: PrintedRow) -> PrintedRow:
    """It cuts a standard error to three digits, and then pads it to match its column."""
    cells = [
        (column, number.widen_for_padding(even_decimals=column.column_type is ColumnType.SE))
        for column, number in row.cells
    ]
    return replace(row, cells=cells)


def drop_exponentiated_estimates(rows: list[PrintedRow]) -> list[PrintedRow]:
    """An odds ratio may stand beside the standard error and the statistic of its logarithm, as in broom."""

    def is_exponentiated(row: PrintedRow) -> bool:
        estimate, std_error, statistic = row[ColumnType.ESTIMATE], row[ColumnType.SE], row[ColumnType.T]
        if not (
            estimate
            and std_error
            and statistic
            and all(item.form is NumberForm.NUMBER for item in (estimate, std_error, statistic))
        ):
            return False
        logarithm = statistic.range * std_error.range
        ends = (Range.from_value(to_value(arb(end).exp())) for end in (logarithm.low, logarithm.high))
        return not logarithm.overlaps_range(estimate.range) and (next(ends) | next(ends)).overlaps_range(
            estimate.range
        )

    if 2 * sum(map(is_exponentiated, rows)) <= len(rows):
        return rows
    transformed = (ColumnType.ESTIMATE, ColumnType.LOWER, ColumnType.UPPER)
    return [
        replace(
            row,
            cells=[
                (
                    replace(column, column_type=ColumnType.OTHER)
                    if column.column_type in transformed
                    else column,
                    number,
                )
                for column, number in row.cells
            ],
        )
        for row in rows
    ]
