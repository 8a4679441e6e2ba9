"""Reference least squares on explicit columns of `Fraction`s. It shares no code with the package."""

import random
from fractions import Fraction
from itertools import product
from math import prod


def compute_dot_product(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def compute_residuals(columns, y):
    """Return the residuals of `y` on `columns` (Gram-Schmidt), and the indices of the independent columns."""
    basis, independent_indices = [], []

    def orthogonalize_vector(vector):
        vector = [Fraction(x) for x in vector]
        for basis_vector in basis:
            weight = compute_dot_product(vector, basis_vector) / compute_dot_product(
                basis_vector, basis_vector
            )
            vector = [x - weight * u for x, u in zip(vector, basis_vector, strict=True)]
        return vector

    for index, column in enumerate(columns):
        if any(residual := orthogonalize_vector(column)):
            basis.append(residual)
            independent_indices.append(index)
    return orthogonalize_vector(y), independent_indices


def compute_sse_and_rank(columns, y):
    residuals, independent_indices = compute_residuals(columns, y)
    return compute_dot_product(residuals, residuals), len(independent_indices)


def compute_extra_ss(reduced_columns, added_columns, y):
    """Return the reduction in SSE from `added_columns`, and its degrees of freedom."""
    (reduced_sse, reduced_rank), (full_sse, full_rank) = (
        compute_sse_and_rank(reduced_columns, y),
        compute_sse_and_rank([*reduced_columns, *added_columns], y),
    )
    return reduced_sse - full_sse, full_rank - reduced_rank


def estimate_coefficient(columns, index, y):
    """Return the estimate and variance factor of column `index`, from its residual on the other columns."""
    residual, _ = compute_residuals(columns[:index] + columns[index + 1 :], columns[index])
    return compute_dot_product(residual, y) / compute_dot_product(
        residual, residual
    ), 1 / compute_dot_product(residual, residual)


def encode_indicators(labels):
    return [[int(label == level) for label in labels] for level in sorted(set(labels))]


def encode_treatment_contrasts(labels):
    return encode_indicators(labels)[1:]


def encode_sum_contrasts(labels):
    *others, last = encode_indicators(labels)
    return [[a - b for a, b in zip(column, last, strict=True)] for column in others]


def build_term_columns(data, term, encode_factor):
    """Return the columns of `term`, such as "a:x". Text is a factor; the first variable varies fastest."""
    names = term.split(":")[::-1]
    parts = [encode_factor(data[name]) if isinstance(data[name][0], str) else [data[name]] for name in names]
    return [[prod(cells) for cells in zip(*choice, strict=True)] for choice in product(*parts)]


def generate_design(seed, *, empty_cells=0):
    """Generate an unbalanced a × b × c layout with two covariates from `seed`."""
    rng = random.Random(seed)
    cells = list(product("pqr"[: rng.randint(2, 3)], "uvw", "st"))
    for _ in range(empty_cells):
        empty_cell = rng.choice(cells)[:2]
        cells = [cell for cell in cells if cell[:2] != empty_cell]
    rows = [cell for cell in cells for _ in range(rng.randint(1, 3))]
    rng.shuffle(rows)
    data = dict(zip("abc", map(list, zip(*rows, strict=True)), strict=True))
    return data | {name: [Fraction(rng.randint(-300, 900), 100) for _ in rows] for name in "xzy"}


def to_float_frame(data):
    import pandas as pd

    return pd.DataFrame({k: v if isinstance(v[0], str) else [float(x) for x in v] for k, v in data.items()})
