"""Seeded random regression data, and comparison with floating-point oracles."""

import numpy as np
import pandas as pd
import pytest

FORMULAS = ["y ~ a", "y ~ a + b + c", "y ~ a * g", "y ~ 0 + a + b", "y ~ g + a + I(a**2)"]


def generate_frame(seed, row_count=24):
    """Return a positive response whose spread grows with `a`, three covariates, a factor and weights."""
    rng = np.random.default_rng(seed)
    a, b, c = (rng.integers(10, 99, row_count) / 10 for _ in range(3))
    response = (3 + a + 0.3 * b) * np.exp(rng.normal(0, 0.2, row_count))
    groups = rng.permutation(np.arange(row_count) % 3)
    weights = rng.integers(1, 30, row_count) / 4
    return pd.DataFrame(
        {"a": a, "b": b, "c": c, "g": np.array(list("uvx"))[groups], "w": weights, "y": response.round(2)}
    )


def assert_close(actual, expected, tolerance=1e-8):
    actual_floats = np.array(actual, float).ravel().tolist()
    assert actual_floats == pytest.approx(np.ravel(expected).tolist(), rel=tolerance, abs=1e-12)


def assert_same_values(actual, expected):
    """Compare without regard to order, since statsmodels lists a factor's columns first."""
    assert_close(sorted(map(float, actual)), sorted(expected))
