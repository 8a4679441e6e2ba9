"""Bind formulas to a table that holds [X y]'[X y] instead of the observations."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from flint import fmpq_mat

from exactstat.data.cells import fold_label
from exactstat.data.numbers import Numbers
from exactstat.data.table import Table
from exactstat.errors import InputError
from exactstat.linear.decomposition.sums import ObjectArray
from exactstat.linear.formula.binding import validate_formulas
from exactstat.linear.formula.syntax import FormulaExpression, NameExpression
from exactstat.linear.formula.terms import ModelFormula
from exactstat.linear.model import (
    CONSTANT_TERM,
    Covariate,
    Model,
    ModelSample,
    ModelTerm,
    ProductMatrix,
    Response,
)

CONSTANT_NAMES = ("intercept", "(intercept)", "const", "constant")


def bind_product_matrix(table: Table, formulas: Sequence[ModelFormula]) -> list[Model]:
    """Return a model for each of `formulas`, whose variables must be plain columns of the matrix `table`."""
    validate_formulas(table, formulas)
    names = _list_matrix_columns(table)
    constant_name = next((name for name in names if name.casefold() in CONSTANT_NAMES), None)
    if constant_name is None:
        raise InputError(
            f"--cross-products needs a column called Intercept in {table.name}, for the column of ones. "
            "Its diagonal entry is n."
        )
    entries = _read_symmetric_entries(table, names)
    constant_index = names.index(constant_name)
    observation_count = _validate_entries(entries, constant_index)

    term_indices = {CONSTANT_TERM: constant_index}
    covariates: dict[str, Covariate] = {}

    def bind_column(expression: FormulaExpression, *other_factors: FormulaExpression) -> Covariate:
        if (
            other_factors
            or not isinstance(expression, NameExpression)
            or expression.name not in variable_names
        ):
            raise expression.span.create_error(
                "With --cross-products, each term must be one column of the matrix other than "
                f"{constant_name}. Give a product or a transformation its own row and column."
            )
        if (name := expression.name) not in covariates:
            column = Numbers.from_rationals(entries[names.index(name)].tolist())
            covariates[name] = Covariate(expression.label, column, expression)
            term_indices[ModelTerm.from_variables(covariates[name])] = names.index(name)
        return covariates[name]

    variable_names = [name for name in names if name != constant_name]
    response = Response(formulas[0].response.label, (bind_column(formulas[0].response),))
    matrix = ProductMatrix(entries, term_indices, observation_count)
    models = []
    for formula in formulas:
        products, intercept = formula.expand_terms(variable_names)
        terms = tuple(ModelTerm.from_variables(bind_column(*product)) for product in products)
        text = " ".join(formula.text.split())
        models.append(Model(response, terms, intercept, ModelSample(table), text, product_matrix=matrix))
    return models


def _list_matrix_columns(table: Table) -> list[str]:
    """Return the column names of the square matrix in `table`, which may have a first column of row names."""
    names, labels = table.names, table.row_labels
    if len(names) == len(table) + 1 and table.get_column(names[0]).kind == "text":
        names, labels = names[1:], table.get_column(names[0])
    if len(names) != len(table):
        raise InputError(
            f"--cross-products needs the square matrix [X y]'[X y], and {table.name} has {len(table):,} rows "
            f"and {len(names):,} columns. Give each column a row, including that of the response, and "
            "exclude anything else with --rows or --columns."
        )
    if labels is not None and labels.kind == "text":
        encoding = labels.to_factor()
        for index, (code, name) in enumerate(zip(encoding.codes, names, strict=True)):
            if fold_label(encoding.levels[code]) != fold_label(name):
                raise InputError(
                    f"In {table.name}, {table.describe_row(index)} is called {encoding.levels[code]!r}, and "
                    f"its column {name!r}. Rows and columns must have the same names, in the same order."
                )
    return names


def _read_symmetric_entries(table: Table, names: Sequence[str]) -> ObjectArray:
    """Read the columns `names` of `table`. An empty cell takes the value of its transposed cell."""
    entries = np.full((len(names), len(names)), None, object)
    for index, column in enumerate(table.get_columns(names)):
        rows = np.arange(len(names)) if column.missing is None else np.flatnonzero(~column.missing)
        numbers = column.to_numbers(rows)
        entries[rows, index] = [numbers[position] for position in range(len(rows))]

    for first, second in combinations_with_replacement(range(len(names)), 2):
        values = {entries[first, second], entries[second, first]} - {None}
        if len(values) != 1:
            problem = "has two different values" if values else "is missing"
            raise InputError(
                f"In {table.name}, the cross product of {names[first]} and {names[second]} {problem}. "
                "The matrix must be symmetric; one triangle may be empty."
            )
        entries[first, second] = entries[second, first] = values.pop()
    return entries


def _validate_entries(entries: ObjectArray, constant_index: int) -> int:
    """Return n, after checking that n observations can have the cross products `entries`."""
    count, matrix = entries[constant_index, constant_index], fmpq_mat(entries.tolist())
    if count.q != 1 or count < 1:
        raise InputError(f"The diagonal entry of the intercept is n, a positive integer, not {count}.")
    # A symmetric matrix has no negative eigenvalue exactly if det(tI + A) has no negative coefficient.
    if any(coefficient < 0 for coefficient in (-matrix).charpoly().coeffs()):
        raise InputError(
            "No data have these cross products: they would give a negative sum of squares. "
            "Check the entries, and give rounded ones more digits."
        )
    if (rank := matrix.rank()) > count:
        raise InputError(f"The cross products have rank {rank}, which n = {count} observations cannot give.")
    return int(count)
