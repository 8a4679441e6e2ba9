import array
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import sympy

from exactstat.data import arrays
from exactstat.data.table import Upload, read_table
from exactstat.errors import InputError
from tests.data.conversions import get_contents, to_fractions

a, b = sympy.symbols("a b")


def read_column(values):
    return read_table({"y": values}).get_column("y")


@pytest.mark.parametrize(
    "values",
    [
        [0.1, None, 3],
        ("0.1", "NA", "3"),
        iter([F(1, 10), float("nan"), 3]),
        [Decimal("0.1"), pd.NA, np.int8(3)],
        [sympy.Rational(1, 10), sympy.nan, sympy.Integer(3)],
        [np.float32(0.1), None, 3.0],
        np.array([0.1, np.nan, 3]),
        np.array([0.1, np.nan, 3], ">f8"),
        np.array([0.1, np.nan, 3], np.float32),
        np.array(["0.1", "nan", "3"], np.longdouble),
        np.array(["0.1", "", "3"]),
        np.array([b"0.1", b"", b"3"]),
        np.ma.masked_equal([0.1, -99, 3], -99),
        pd.Series([0.1, None, 3], index=[7, 2, 0]),
        pd.Series([0.1, None, 3], dtype="Float32"),
        pd.Series(["0.1", None, "3"]),
        pd.Series(["0.1", None, "3"], dtype="string"),
        pl.Series([0.1, None, 3.0], dtype=pl.Float32),
        pl.Series([0.1, float("nan"), 3.0]),
        pl.Series([Decimal("0.1"), None, Decimal(3)]),
        pl.Series(["0.1", None, " 3"]),
    ],
)
def test_sequence_types_give_equal_columns(values):
    assert get_contents(read_column(values)) == [F(1, 10), None, 3]


@pytest.mark.parametrize(
    "values",
    [
        [2**53 + 1, None, 1],
        [2**53 + 1, None, 1.0],
        pd.Series([2**53 + 1, None, 1], dtype="Int64"),
        pl.Series([2**53 + 1, None, 1]),
        pl.Series([2**53 + 1, None, 1], dtype=pl.Int128),
    ],
)
def test_long_integers_do_not_pass_through_floats(values):
    assert get_contents(read_column(values)) == [2**53 + 1, None, 1]


def test_equal_python_numbers_of_different_types_stay_distinct():
    assert get_contents(read_column([F(0.1), 0.1, 10**5000])) == [F(0.1), F(1, 10), 10**5000]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
def test_frames(frame):
    table = read_table(frame({"g": ["b", None, "a"], "y": [1.5, 2.0, None], "t": [True, False, True]}))
    assert (table.names, len(table), table.describe_row(2)) == (["g", "y", "t"], 3, "row 3")
    assert list(map(get_contents, table.get_columns(["g", "y"]))) == [["b", None, "a"], [1.5, 2, None]]
    assert (table.get_column("t").kind, to_fractions(table.get_column("t").to_numbers())) == (
        "text",
        [1, 0, 1],
    )
    assert table.row_labels is None
    assert read_table(table) is table


def test_record_list_is_read():
    table = read_table([{"g": "a", "y": "0.1"}, {"y": 2}, {"y": 3, "g": "b"}])
    assert list(map(get_contents, table.get_columns(table.names))) == [["a", None, "b"], [F(1, 10), 2, 3]]


def test_frame_index_gives_row_labels():
    assert get_contents(read_table(pd.DataFrame({"A": [1, 2]}, index=["p", "q"])).row_labels) == ["p", "q"]


@pytest.mark.parametrize(
    ("values", "levels", "codes"),
    [
        ([10, 9, 10, -1], ["-1", "9", "10"], [2, 1, 2, 0]),
        ([10**12, 1], ["1", "1000000000000"], [1, 0]),
        ([0.5, 2.0, 1e-7], ["0.0000001", "0.5", "2"], [1, 2, 0]),
        (["1.0", "1", "10", "1/3", "2e0"], ["1/3", "1", "2", "10"], [1, 1, 3, 0, 2]),
        (["b ", "C", "b", "a", "10", "9"], ["9", "10", "a", "b", "C"], [3, 4, 3, 2, 1, 0]),
        (["aa", "Aa", "AA"], ["AA", "Aa", "aa"], [2, 1, 0]),
        (np.array([True, False]), ["False", "True"], [1, 0]),
        (pd.Categorical(["hi", "lo"], ["lo", "mid", "hi"]), ["lo", "hi"], [1, 0]),
        (pd.Series(pd.Categorical([1, 2], [2, 1])), ["2", "1"], [1, 0]),
        (pl.Series(["hi", "lo"], dtype=pl.Enum(["lo", "mid", "hi"])), ["lo", "hi"], [1, 0]),
        (pl.Series(["z", "b"], dtype=pl.Categorical), ["b", "z"], [1, 0]),
        (pd.Series(pd.to_datetime(["2024-02-01", "2024-01-01"])), ["2024-01-01", "2024-02-01"], [1, 0]),
    ],
)
def test_levels(values, levels, codes):
    factor = read_column(values).to_factor()
    assert (factor.levels, factor.codes.tolist(), factor.codes.dtype) == (levels, codes, np.intp)


@pytest.mark.parametrize("hash_bits", [2, 20])
def test_text_arrays_resolve_hash_collisions(monkeypatch, hash_bits):
    monkeypatch.setattr(arrays, "HASH_BITS", hash_bits)
    labels = [f"g{number}" for number in np.random.default_rng(0).integers(50, size=500)]
    assert get_contents(read_column(np.array(labels))) == labels


def test_conversion_uses_only_selected_rows():
    mixed = read_column(["x", "2", "3", "y", "2"])
    assert mixed.to_factor(np.array([1, 3])).levels == ["2", "y"]
    assert to_fractions(mixed.to_numbers(np.array([2, 4]))) == [3, 2]
    with pytest.raises(InputError, match="row 4, column 'y': 'y' is not a number"):
        mixed.to_numbers(np.array([1, 3]))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.0, np.inf], "infinite"),
        ([F(1), -np.inf], "infinite"),
        ([1, sympy.sqrt(2)], "not a rational"),
        ([1, 2j], "not a rational"),
        ([1, [2]], "not a number"),
        ([1, True], "not a number"),
        ([1, None], "empty"),
        ([1, a], "symbol"),
        (np.array(["NaT", "2024-01-01"], "M8[ns]")[::-1], "empty"),
    ],
)
def test_error_names_invalid_cell(values, message):
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        read_column(values).to_numbers()


def test_date_column_is_rejected():
    dates = read_column(np.array(["2024-01-01"], "M8[ns]"))
    assert dates.kind == "mixed"
    with pytest.raises(InputError, match="date"):
        dates.to_numbers()


def test_linear_symbolic_response_is_accepted():
    response = read_column([1, 2 * (a + 1), b / 3 - 0.5 * a])
    parts = response.to_linear_parts()
    assert response.kind == "symbols"
    assert list(parts) == [1, a, b]
    assert list(map(to_fractions, parts.values())) == [[1, 2, 0], [0, 2, -0.5], [0, 0, F(1, 3)]]
    assert to_fractions(read_column([1.5]).to_linear_parts()[1]) == [1.5]


@pytest.mark.parametrize("cell", [a**2, a * b, 1 / a, sympy.sqrt(2) * a, a + sympy.pi, sympy.oo * a, a > 1])
def test_other_uses_of_symbols_are_refused(cell):
    with pytest.raises(InputError, match=r"row 2.*not linear"):
        read_column([1, cell]).to_linear_parts()


@pytest.mark.parametrize("short", [[4], np.array([4]), pd.Series([4.0]), pl.Series([4]), ["4"]])
def test_columns_of_different_lengths(short):
    data = {"A": [1, 2], "B": short}
    assert get_contents(read_table(data, ragged=True).get_column("B")) == [4, None]
    with pytest.raises(InputError, match="'B' has 1"):
        read_table(data)


@pytest.mark.parametrize("short", [array.array("f", [0.1]), pd.Series([0.1], dtype="Float32")])
def test_short_column_keeps_float_width(short):
    assert get_contents(read_table({"A": [1, 2], "B": short}, ragged=True).get_column("B")) == [
        F(1, 10),
        None,
    ]


def test_undecodable_bytes_stay_distinct():
    assert read_column(np.array([b"\xe9", b"\xe8"])).to_factor().codes.tolist() == [1, 0]


def test_categorical_type_allows_similar_labels():
    assert read_column(pd.Categorical(["Ab", "aB"])).to_factor().levels == ["Ab", "aB"]


@pytest.mark.parametrize(
    "source",
    [None, 3, [[1, 2]], np.ones((2, 2)), pd.Series([1]), {}, {"y": 3}, {"y": "12"}, {"y": np.ones((2, 2))}],
)
def test_non_tabular_source_is_rejected(source):
    with pytest.raises(InputError):
        read_table(source)


@pytest.mark.parametrize("options", [{"sheet": "A"}, {"decimal": ";"}])
def test_inapplicable_option_is_rejected(options):
    with pytest.raises(InputError):
        read_table(Upload("d.csv", b"x\n1\n"), **options)


def test_large_file_with_late_invalid_cell(tmp_path):
    (path := tmp_path / "long.csv").write_text("x,y\n" + "1.5,2\n" * 120_000 + "\n0.125,1/3\n7,oops\n")
    x, y = read_table(path, ["x", "y"]).get_columns(["x", "y"])
    assert to_fractions(x.to_numbers().take_rows([0, -2, -1])) == [1.5, 0.125, 7]
    with pytest.raises(InputError, match=r"line 120004.*'oops'"):
        y.to_numbers()


def test_small_input_skips_large_imports():
    script = (
        "import sys; from exactstat.data.table import Upload, read_table\n"
        "read_table({'y': [0.5]}).get_column('y').to_numbers()\n"
        "read_table(Upload('d', b'g,y\\na,1\\n')).get_column('g').to_factor()\n"
        "print({'polars', 'pandas', 'sympy', 'narwhals', 'chardet'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_rows_and_columns_of_a_frame(frame):
    data = frame({"a": [1, 2, 3], "b": [0, 0, 0], "c": np.array([0.1, 0.2, 0.3], np.float32)})
    table = read_table(data, names="x,z,y", columns=["y", 1], rows="1,3")
    assert (table.names, table.describe_row(1)) == (["y", "x"], "row 3")
    assert list(map(get_contents, table.get_columns(table.names))) == [[F(1, 10), F(3, 10)], [1, 3]]


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([2**62] * 2).cast(pl.Duration("ms")),
        pl.Series([2**30] * 2).cast(pl.Date),
        pl.Series([[1], [2]]),
    ],
)
def test_unsupported_column_fails_only_when_used(values):
    table = read_table(pl.DataFrame({"y": [1, 2], "z": values}))
    assert get_contents(table.get_column("y")) == [1, 2]
    with pytest.raises(InputError, match="column 'z'"):
        table.get_column("z")


def test_unused_arrow_column_of_a_type_that_polars_lacks():
    pa = pytest.importorskip("pyarrow")
    intervals = pa.array([(1, 1, 1)] * 2, pa.month_day_nano_interval())
    table = read_table(pa.table({"y": pa.array([0.1, 2], pa.float32()), "z": intervals}))
    assert get_contents(table.get_column("y")) == [F(1, 10), 2]
    with pytest.raises(InputError, match="column 'z'"):
        table.get_column("z")


def test_parquet_file(tmp_path):
    pl.DataFrame({"g": ["a", None], "y": [0.1, 2.0]}).write_parquet(path := tmp_path / "d.parquet")
    table = read_table(path)
    assert list(map(get_contents, table.get_columns(["g", "y"]))) == [["a", None], [F(1, 10), 2]]


@pytest.mark.parametrize(
    ("writer", "options"), [("write_sav", {}), ("write_dta", {}), ("write_dta", {"version": 10})]
)
def test_spss_and_stata_files_keep_value_labels(writer, options, tmp_path):
    frame = pd.DataFrame({"dose": [2, 1, 2], "y": [0.1, np.nan, 3]})
    labels = {"dose": {1: "low", 2: "high"}}
    getattr(pyreadstat, writer)(frame, path := tmp_path / "data", variable_value_labels=labels, **options)
    dose, y = read_table(path).get_columns(["dose", "y"])
    assert (dose.kind, dose.to_factor().levels) == ("text", ["low", "high"])
    assert to_fractions(dose.to_numbers()) == [2, 1, 2]
    assert get_contents(y) == [F(1, 10), None, 3]


def test_stata_float_keeps_its_width(tmp_path):
    pd.DataFrame({"y": np.array([0.1, np.nan], np.float32)}).to_stata(path := tmp_path / "d.dta")
    assert get_contents(read_table(path).get_column("y")) == [F(1, 10), None]


@pytest.mark.parametrize("signature", [b"PAR1\x15", b"$FL2", b"<stata_dta>"])
def test_damaged_binary_file_is_rejected(signature):
    with pytest.raises(InputError, match=r"format|Parquet"):
        read_table(Upload("data", signature + bytes(100)))
