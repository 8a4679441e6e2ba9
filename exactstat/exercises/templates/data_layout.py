"""Lay out a data set as a textbook would: by group, as a two-way table, or row by row."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from exactstat.errors import InputError, format_list
from exactstat.exercises.templates.datasets import Dataset
from exactstat.linear.analysis import Analysis
from exactstat.render.document import Cell, Table
from exactstat.render.math import Numeral, make_list

MAX_ROW_COUNT = 2000
# A long table of at most this many columns is cut in two halves, side by side.
MAX_FOLDED_COLUMN_COUNT = 3
MIN_FOLDED_ROW_COUNT = 15
MAX_CELL_OBSERVATION_COUNT = 4

_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def build_data_table(dataset: Dataset, analysis: Analysis | None) -> Table:
    """Group the rows of `dataset` if every column but the response is a factor of `analysis`."""
    factor_names = _list_factor_names(analysis)
    other_names = [name for name in dataset.cells if name not in factor_names]
    if analysis is None or not factor_names or len(other_names) != 1:
        labels = _get_column_labels(dataset)
        return _build_long_table(
            [labels[name] for name in dataset.cells], list(zip(*dataset.cells.values(), strict=True))
        )
    is_crossed = sum(len(term.variables) == 1 for term in analysis.fit.model.terms) == 2
    return build_grouped_table(dataset, other_names[0], factor_names, is_crossed=is_crossed)


def build_grouped_table(
    dataset: Dataset, response_name: str, factor_names: Sequence[str], *, is_crossed: bool = True
) -> Table:
    """Group the column `response_name` by `factor_names`. Two crossed factors give a two-way table."""
    labels, columns = _get_column_labels(dataset), dataset.cells
    *factor_names, response_name = (
        dataset.table.get_column(name).name for name in (*factor_names, response_name)
    )
    groups: dict[tuple[str, ...], list[str]] = {}
    for *levels, response in zip(*(columns[name] for name in (*factor_names, response_name)), strict=True):
        groups.setdefault(tuple(levels), []).append(response)
    factor_labels, response_label = [labels[name] for name in factor_names], labels[response_name]
    caption = f"Observed {response_label}, by {format_list(factor_labels)}"
    observations = [list(map(_format_cell, group)) for group in groups.values()]
    if len(factor_names) == 1:
        return Table(
            [key[0] for key in groups], list(zip_longest(*observations)), caption, key_column_count=0
        )

    width = max(map(len, observations))
    is_complete = all(all(group) for group in groups.values())
    if len(factor_names) == 2 and is_crossed and is_complete and width <= MAX_CELL_OBSERVATION_COUNT:
        firsts, seconds = (list(dict.fromkeys(levels)) for levels in zip(*groups, strict=True))
        cells = {key: make_list(*map(Numeral, group)) for key, group in groups.items()}
        rows = [[second, *(cells.get((first, second)) for first in firsts)] for second in seconds]
        caption = f"Observed {response_label}, by {factor_labels[0]} (columns) and {factor_labels[1]} (rows)"
        return Table(["", *firsts], rows, caption)
    return Table(
        [*factor_labels, response_label, *[""] * (width - 1)],
        [
            [*map(_format_cell, key), *group, *[None] * (width - len(group))]
            for key, group in zip(groups, observations, strict=True)
        ],
        caption,
        key_column_count=len(factor_names),
    )


def _get_column_labels(dataset: Dataset) -> Mapping[str, str]:
    """Return the label of each column of `dataset`, unless it has too many rows to show."""
    if len(dataset.table) > MAX_ROW_COUNT:
        raise InputError(
            f"The data have {len(dataset.table):,} rows, and a sheet shows at most {MAX_ROW_COUNT:,}."
        )
    return dataset.generated.labels if dataset.generated else {name: name for name in dataset.cells}


def _list_factor_names(analysis: Analysis | None) -> list[str]:
    """Return the columns that the factors are made from, or none if the model has a covariate."""
    if analysis is None or analysis.fit.model.covariates:
        return []
    expressions = [factor.expression for factor in analysis.fit.model.factors if factor.expression]
    return list(dict.fromkeys(name.name for expression in expressions for name in expression.iterate_names()))


def _build_long_table(header: list[str], text_rows: Sequence[Sequence[str]]) -> Table:
    rows = [list(map(_format_cell, row)) for row in text_rows]
    if len(header) > MAX_FOLDED_COLUMN_COUNT or len(rows) < MIN_FOLDED_ROW_COUNT:
        return Table(header, rows)
    half = (len(rows) + 1) // 2
    padding: list[Cell] = [None] * len(header)
    pairs = zip_longest(rows[:half], rows[half:], fillvalue=padding)
    return Table([*header, "", *header], [[*left, None, *right] for left, right in pairs], key_column_count=0)


def _format_cell(text: str) -> Cell:
    return Numeral(text) if _NUMBER.fullmatch(text) else text or None
