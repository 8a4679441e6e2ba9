import numpy as np
import pytest

import exactstat as es
from exactstat.data import threads


def generate_data():
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=50) for name in "yabc"} | {"g": ["u", "v"] * 25}


def test_threaded_conversion_equals_serial_conversion(monkeypatch):
    expected = es.regress(generate_data(), "y ~ .").to_dict()
    monkeypatch.setattr(threads, "MIN_THREADED_ROW_COUNT", 0)
    assert es.regress(generate_data(), "y ~ .").to_dict() == expected


def test_threaded_conversion_reports_first_invalid_column(monkeypatch):
    monkeypatch.setattr(threads, "MIN_THREADED_ROW_COUNT", 0)
    data = generate_data()
    data["b"][6] = data["c"][2] = np.inf
    with pytest.raises(es.InputError, match="row 7, column 'b': the value is infinite"):
        es.regress(data, "y ~ .")
