import numpy as np
import pytest

import exactstat as es


@pytest.mark.parametrize("scale", [1, 1e-160, 1e160])
@pytest.mark.parametrize("column_count", [8, 50])
def test_computed_columns_are_aliased_at_any_width_and_scale(column_count, scale):
    rng = np.random.default_rng(column_count)
    data = {f"x{index}": rng.normal(size=60) for index in range(column_count)}
    data["x0"] *= scale
    data["x3"] = data["x1"] + data["x2"]
    data |= {"z": 2.5 * data["x4"] - data["x0"] / scale, "y": rng.normal(size=60)}
    record = es.regress(data, "y ~ .").to_dict()
    assert [row["term"] for row in record["coefficients"] if row["estimate"] is None] == ["x3", "z"]
    assert "x3 ≈ x1 + x2" in " ".join(record["notes"])


def test_alias_is_found_after_nearly_collinear_column():
    rng = np.random.default_rng(0)
    data = {name: rng.normal(size=30) for name in "yabcd"}
    data["b"] = data["a"] + 1e-9 * data["b"]
    data["d"] = data["b"] - 3 * data["c"]
    record = es.regress(data, "y ~ a + b + c + d").to_dict()
    assert [row["term"] for row in record["coefficients"] if row["estimate"] is None] == ["d"]


def test_too_many_columns_beyond_observation_count_are_refused():
    data = {name: np.arange(400) for name in ["y", *(f"x{index}" for index in range(462))]}
    with pytest.raises(es.InputError, match=r"463 numeric columns for 400 observations.*limit is 462"):
        es.regress(data, "y ~ .")
