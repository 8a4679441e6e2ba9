"""Build a model without a formula, from a `--wide`, `--blocks` or `--summary` table."""

from dataclasses import replace

import numpy as np

from exactstat.data.column import Column
from exactstat.data.numbers import Numbers
from exactstat.data.table import Table
from exactstat.errors import InputError, format_list
from exactstat.linear.formula.binding import build_response, select_complete_rows, validate_factor
from exactstat.linear.formula.layout_checks import (
    reject_combined_group,
    reject_non_group_columns,
    reject_summary_label,
)
from exactstat.linear.formula.terms import ModelFormula
from exactstat.linear.model import Factor, GroupSummaries, Indices, Model, ModelSample, ModelTerm, Response

RESPONSE_LABEL = "response"

SUMMARY_HEADERS = {
    "n": ("n", "size", "count"),
    "mean": ("mean", "average"),
    "sd": ("sd", "s", "std", "stdev", "stddev", "standarddeviation", "stddeviation"),
    "variance": ("variance", "var"),
}


def build_wide_model(table: Table) -> Model:
    """Build a one-way model in which each column of `table` is a group."""
    response, groups, rows = _stack_columns(table, table.names, "group", "--wide")
    reject_summary_label(table, table.row_labels)
    return Model(
        response,
        (ModelTerm.from_variables(groups),),
        True,
        ModelSample(table, rows, is_stacked=True),
        f"{RESPONSE_LABEL} ~ group",
    )


def build_block_model(table: Table) -> Model:
    """Build a block model: the first column of `table` labels the blocks, and the others are treatments."""
    labels = _find_label_column(table) or table.get_column(table.names[0])
    names = [name for name in table.names if name != labels.name]
    response, treatments, rows = _stack_columns(table, names, "treatment", "--blocks")
    reject_summary_label(table, labels)
    if labels.missing is not None and (unlabelled_rows := rows[labels.missing[rows]]).size:
        row_description = table.describe_row(int(unlabelled_rows.min()))
        raise InputError(
            f"The block at {row_description} of {table.name} has no label. Give it one in the first column."
        )

    encoding = labels.to_factor(rows)
    label = labels.name if labels.name not in ("", treatments.label) else "block"
    block = validate_factor(Factor(label, encoding.codes, encoding.levels))
    terms = (ModelTerm.from_variables(treatments), ModelTerm.from_variables(block))
    return Model(
        response,
        terms,
        True,
        ModelSample(table, rows, is_stacked=True),
        f"{RESPONSE_LABEL} ~ treatment + {label}",
        treatment=treatments,
    )


def build_summary_model(table: Table, *, allows_one_group: bool = False) -> Model:
    """Build a one-way model from each row's size, mean, and standard deviation or variance."""
    columns = _find_summary_columns(table)
    sample = select_complete_rows(table, [columns["n"], columns["mean"]])
    if sample.omitted:
        raise InputError(
            f"The group at {table.row_noun} {sample.omitted[0]} of {table.name} lacks its n or mean."
        )

    sizes = columns["n"].to_numbers(None)
    for row in range(len(table)):
        if sizes[row].q != 1 or sizes[row] < 1:
            raise InputError(
                f"At {table.describe_row(row)}, n is {sizes[row]}. A group's size must be a positive integer."
            )

    dispersions = _read_dispersions(table, columns.get("variance") or columns["sd"], sizes)
    summaries = GroupSummaries(sizes, dispersions if "variance" in columns else dispersions * dispersions)
    means = columns["mean"].to_numbers(None)
    response = Response.from_numbers(RESPONSE_LABEL, means)
    if allows_one_group and len(table) == 1:
        return Model(response, (), True, sample, f"{RESPONSE_LABEL} ~ 1", summaries)
    groups = validate_factor(_build_summary_factor(table, {column.name for column in columns.values()}))
    reject_combined_group(table, groups.levels, sizes, means)
    return Model(
        response,
        (ModelTerm.from_variables(groups),),
        True,
        sample,
        f"{RESPONSE_LABEL} ~ {groups.label}",
        summaries,
    )


def build_submodel(model: Model, formula: ModelFormula) -> Model:
    """Bind `formula` to the factors of `model`, since a layout has no predictor columns to name."""
    factors = {factor.label: factor for factor in model.factors}
    products, intercept = formula.expand_terms(list(factors))
    if formula.response.label != RESPONSE_LABEL:
        raise formula.response.span.create_error(
            f"This layout's model is {model.formula!r}, so write {RESPONSE_LABEL} here."
        )
    terms = [
        ModelTerm.from_variables(*(model.get_factor(variable.label, "--compare") for variable in product))
        for product in products
    ]
    return replace(model, terms=tuple(terms), intercept=intercept, formula=formula.text)


def _find_label_column(table: Table) -> Column | None:
    """Return the first column if it holds text; otherwise the row labels, if any."""
    first = table.get_column(table.names[0])
    return first if first.kind == "text" else table.row_labels


def _stack_columns(
    table: Table, names: list[str], label: str, option: str
) -> tuple[Response, Factor, Indices]:
    """Concatenate the non-missing cells of the columns `names`.

    Return the response, the factor that gives each cell's column, and each cell's row index.
    """
    if len(names) < 2:
        raise InputError(
            f"{option} needs a column for each {label}, at least two, and {table.name} has {len(names)}."
        )
    columns = table.get_columns(names)
    if not table.options.columns:
        reject_non_group_columns(table, columns, label)
    nonmissing_rows = [
        np.arange(len(table)) if column.missing is None else np.flatnonzero(~column.missing)
        for column in columns
    ]
    for column, rows in zip(columns, nonmissing_rows, strict=True):
        if not rows.size:
            raise InputError(
                f"The {label} {column.name!r} of {table.name} has no values. Exclude it with --columns."
            )

    codes = np.repeat(np.arange(len(columns)), [rows.size for rows in nonmissing_rows])
    response = build_response(RESPONSE_LABEL, list(zip(columns, nonmissing_rows, strict=True)))
    return response, Factor(label, codes, names), np.concatenate(nonmissing_rows)


def _find_summary_columns(table: Table) -> dict[str, Column]:
    columns = {}
    for statistic, headers in SUMMARY_HEADERS.items():
        names = [name for name in table.names if "".join(filter(str.isalnum, name)).casefold() in headers]
        if len(names) > 1:
            raise InputError(
                f"Each of {format_list(map(repr, names))} could be the {statistic}. "
                "Select one with --columns."
            )
        if names:
            columns[statistic] = table.get_column(names[0])

    if not ({"n", "mean"} <= columns.keys() and {"sd", "variance"} & columns.keys()):
        raise InputError(
            "--summary needs columns n, mean, and sd or variance; "
            f"{table.name} has {format_list(table.names)}."
        )
    if {"sd", "variance"} <= columns.keys():
        raise InputError(
            f"{table.name} gives both sd and variance. Select the more precise one with --columns."
        )
    return columns


def _read_dispersions(table: Table, column: Column, sizes: Numbers) -> Numbers:
    """Read the standard deviations or variances in `column`. A group of size 1 may have none."""
    dispersions = []
    for row in range(len(table)):
        is_missing = column.missing is not None and column.missing[row]
        if is_missing and sizes[row] > 1:
            raise InputError(
                f"The group at {table.describe_row(row)} of {table.name} lacks its {column.name}."
            )
        dispersions.append(0 if is_missing else column.to_numbers(np.array([row]))[0])
        if dispersions[-1] < 0:
            raise InputError(f"At {table.describe_row(row)}, {column.name} is negative: {dispersions[-1]}.")
    return Numbers.from_rationals(dispersions)


def _build_summary_factor(table: Table, statistic_names: set[str]) -> Factor:
    codes = np.arange(len(table))
    other_columns = table.get_columns([name for name in table.names if name not in statistic_names])
    first_column = next((column for column in other_columns if column.name == table.names[0]), None)
    labels = (
        next((column for column in other_columns if column.kind == "text"), first_column) or table.row_labels
    )
    if labels is None:
        return Factor("group", codes, [str(code + 1) for code in codes])

    if labels.missing is not None or len((encoding := labels.to_factor(None)).levels) < len(table):
        raise InputError(f"With --summary each row of {table.name} is a group, so each needs its own label.")
    levels = [encoding.levels[code] for code in encoding.codes]
    reject_summary_label(table, labels)
    return Factor(labels.name or "group", codes, levels)
