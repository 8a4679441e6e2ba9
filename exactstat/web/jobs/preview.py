"""Describe the data as they are read: their sheets, their rows, and each column's role in the formula."""

import io
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import python_calamine as calamine

from exactstat.api.specification import parse_name_list
from exactstat.data.column import format_level
from exactstat.data.formats.workbook import is_workbook
from exactstat.data.table import Table, Upload, read_table
from exactstat.errors import InputError
from exactstat.linear.formula.terms import ModelFormula
from exactstat.web.form import RequestForm
from exactstat.web.formula_editor import EditableFormula, quote_name
from exactstat.web.jobs.analysis import FORMULA_LAYOUTS, get_data_keywords, get_data_upload

MAX_COLUMN_COUNT = 100
LEADING_ROW_COUNT = 50
TRAILING_ROW_COUNT = 10


@dataclass(frozen=True)
class ColumnSummary:
    """`group_count` is the number of levels if any level has several rows, and otherwise 0."""

    name: str
    kind: str
    group_count: int = 0
    error: str = ""


def build_preview(form: RequestForm) -> dict[str, Any]:
    """Return the sheets, and as much of the table as can be read, beside any `read_error`."""
    upload, keywords = get_data_upload(form), get_data_keywords(form)
    has_formula = form.get_text("layout") in FORMULA_LAYOUTS
    is_suggested = bool(form.get_text("suggest"))
    names = _list_formula_names(form.get_text("formula")) if has_formula and not is_suggested else []
    if form.get_text("layout") == "cross_products":
        keywords.setdefault("rows", "all")
    preview: dict[str, Any] = {"sheets": _list_sheets(upload)}

    table = None
    try:
        table = _read_table(upload, names, keywords)
    except InputError as error:
        preview["read_error"] = str(error)
    full_table = _read_full_table(upload, names, keywords, table, has_formula)
    if full_table is None:
        return preview

    columns = [
        _summarize_column(table if table is not None and name in table.names else full_table, name)
        for name in full_table.names[:MAX_COLUMN_COUNT]
    ]
    preview |= _describe_rows(full_table, table, [column.name for column in columns])
    if has_formula:
        model, roles = _describe_model(form, columns, full_table.names)
        preview |= model
    else:
        roles = ["used" if table is None or column.name in table.names else "unused" for column in columns]
    first_position = 1 if full_table.row_labels is None else 2
    preview["columns"] = [
        vars(column) | {"role": role, "selector": str(position) if "," in column.name else column.name}
        for position, (column, role) in enumerate(zip(columns, roles, strict=True), first_position)
    ]
    return preview


def _list_sheets(upload: Upload) -> list[str]:
    if is_workbook(upload.content):
        # Reading the table reports a damaged workbook.
        with suppress(calamine.CalamineError):
            return calamine.CalamineWorkbook.from_filelike(io.BytesIO(upload.content)).sheet_names
    return []


def _list_formula_names(text: str) -> list[str]:
    try:
        formula = ModelFormula.from_text(text, (), allows_no_response=True)
    except InputError:
        return []
    return list(dict.fromkeys(name.name for name in formula.names))


def _read_table(upload: Upload, names: Collection[str], keywords: dict[str, Any]) -> Table:
    """Locate the header by `names`, as the analysis does, unless they are from a formula for other data."""
    if names:
        with suppress(InputError):
            table = read_table(upload, names, ragged=True, **keywords)
            if set(names) <= set(table.names):
                return table
    return read_table(upload, ragged=True, **keywords)


def _read_full_table(
    upload: Upload, names: Collection[str], keywords: dict[str, Any], table: Table | None, has_formula: bool
) -> Table | None:
    """Return `table` with its excluded rows and, in a layout, its excluded columns, if they can be read."""
    selection_names = {"rows"} if has_formula else {"rows", "columns"}
    if table is not None and selection_names.isdisjoint(keywords):
        return table
    other_keywords = {name: value for name, value in keywords.items() if name not in selection_names}
    for rows in (None, "all"):
        with suppress(InputError):
            full_table = _read_table(upload, names, other_keywords | {"rows": rows})
            if table is None or (
                set(table.names) <= set(full_table.names)
                and set(_list_row_numbers(table)) <= set(_list_row_numbers(full_table))
            ):
                return full_table
    return table


def _list_row_numbers(table: Table) -> list[int]:
    return table.get_row_numbers(np.arange(len(table)))


def _summarize_column(table: Table, name: str) -> ColumnSummary:
    kind = "invalid"
    try:
        column = table.get_column(name)
        kind, rows = column.kind, None if column.missing is None else np.flatnonzero(~column.missing)
        if kind == "numbers":
            column.to_numbers(rows)
            return ColumnSummary(name, kind)
        factor = column.to_factor(rows)
    except InputError as error:
        return ColumnSummary(name, kind, error=str(error))
    level_count = len(factor.levels)
    return ColumnSummary(name, kind, level_count if level_count < len(factor.codes) else 0)


def _describe_rows(full_table: Table, table: Table | None, names: Sequence[str]) -> dict[str, Any]:
    """Describe the first and last rows of `full_table`. Those that `table` has take their cells from it."""
    numbers = _list_row_numbers(full_table)
    used_table = full_table if table is None else table
    used_indices = {number: index for index, number in enumerate(_list_row_numbers(used_table))}
    rows = []
    for index, number in enumerate(numbers):
        if not LEADING_ROW_COUNT <= index < len(numbers) - TRAILING_ROW_COUNT:
            cells = [
                _format_cell(used_table, name, used_indices[number])
                if number in used_indices and name in used_table.names
                else _format_cell(full_table, name, index)
                for name in names
            ]
            rows.append({"index": index, "number": number, "is_used": number in used_indices, "cells": cells})
    return {
        "rows": rows,
        "row_noun": full_table.row_noun,
        "row_count": len(numbers),
        "used_row_count": len(used_indices),
        "column_count": len(full_table.names),
    }


def _format_cell(table: Table, name: str, index: int) -> str | None:
    """Return the value of a cell as text: None if it is missing, and "?" if it is invalid."""
    rows = np.array([index])
    try:
        column = table.get_column(name)
        if column.missing is not None and column.missing[index]:
            return None
        if column.kind != "numbers":
            return column.to_factor(rows).levels[0]
        numbers = column.to_numbers(rows)
    except InputError:
        return "?"
    return format_level(numbers.unit * numbers.to_integers()[0])


def _describe_model(
    form: RequestForm, columns: Sequence[ColumnSummary], names: Sequence[str]
) -> tuple[dict[str, Any], list[str]]:
    """Apply the edit that `form` requests. Return the model's fields, and the role of each of `columns`."""
    method, text = form.get_text("method"), form.get_text("formula")
    random_names = parse_name_list(form.get_text("random") or None)
    if form.get_text("suggest"):
        text, random_names = _suggest_formula(columns, method), []
    formula = EditableFormula.from_text(text, names)

    name, role = form.get_text("edited_column"), form.get_text("role")
    if column := next((column for column in columns if column.name == name), None):
        formula = _set_role(formula.remove_columns(formula.column_names - set(names)), column, role, method)
        random_names = [other for other in random_names if other != name and other in formula.column_names]
        random_names += [name] if role == "random" else []
        text = formula.text
    elif term := formula.list_interactions().get(form.get_text("edited_interaction")):
        text = formula.set_interaction(term, is_included=role != "unused").text
    formula = EditableFormula.from_text(text, names)

    model = {
        "formula": text,
        "random": ",".join(random_names),
        "unknown_names": sorted(formula.column_names - set(names)),
        "interactions": {
            label: formula.has_term(term) for label, term in formula.list_interactions().items()
        },
    }
    return model, [_get_role(formula, column, random_names, method) for column in columns]


def _suggest_formula(columns: Sequence[ColumnSummary], method: str) -> str:
    """Return a formula for `method`, or "" if the layout is uncertain. Numbers never become groups."""
    numeric_columns = [column for column in columns if column.kind != "text"]
    if not numeric_columns:
        return ""
    *covariates, response = numeric_columns
    factors = [column for column in columns if column.kind == "text" and column.group_count > 1]
    if method in ("ttest", "variance"):
        if not factors and not covariates:
            return f"{quote_name(response.name)} ~ 1"
        factors = [column for column in factors if column.group_count == 2]
    predictors = [*covariates, *factors] if method == "regress" else factors
    return f"{quote_name(response.name)} ~ {quote_name(predictors[0].name)}" if predictors else ""


def _set_role(formula: EditableFormula, column: ColumnSummary, role: str, method: str) -> EditableFormula:
    name = quote_name(column.name)
    match role:
        case "response":
            return formula.set_response(column.name)
        case "factor" | "random":
            if any(column.name in stratum for stratum in formula.strata):
                formula = formula.remove_columns([column.name])
            elif _get_role(formula, column, [], method) == "factor":
                return formula
            return formula.set_predictor(column.name, name if column.kind == "text" else f"C({name})")
        case "covariate":
            is_default = method in ("regress", "estimable") and column.kind == "numbers"
            return formula.set_predictor(column.name, name if is_default else f"I({name})")
    return formula.remove_columns([column.name])


def _get_role(
    formula: EditableFormula, column: ColumnSummary, random_names: Sequence[str], method: str
) -> str:
    """Return the role of `column`. It is "predictor" where the analysis decides from the values."""
    if formula.response and column.name in formula.response.column_names:
        return "response"
    variable = next((item for item in formula.variables if column.name in item.column_names), None)
    if variable is None:
        return "unused"
    if column.name in random_names or any(column.name in stratum for stratum in formula.strata):
        return "random"
    if not variable.is_bare_name:
        return "factor" if variable.function == "C" else "covariate"
    if column.kind == "text":
        return "factor"
    return "covariate" if method in ("regress", "estimable") else "predictor"
