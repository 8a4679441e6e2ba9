"""Each file is read twice, by `csv` and by polars, which must agree."""

import re
from fractions import Fraction as F

import pytest

from exactstat.data.formats import delimited
from exactstat.data.table import Upload, read_table
from exactstat.errors import InputError
from tests.data.conversions import get_contents


@pytest.fixture(autouse=True, params=["csv", "polars"])
def reader(request, monkeypatch):
    monkeypatch.setattr(delimited, "MIN_POLARS_BYTES", 0 if request.param == "polars" else 10**9)


def read_csv(text, required_names=(), column_names=None, **options):
    return read_table(Upload("d.csv", text.encode()), required_names, names=column_names, **options)


def read_contents(text, names=(), **options):
    table = read_csv(text, names, **options)
    return {name: get_contents(table.get_column(name)) for name in table.names}


def read_column(cells, **options):
    return read_csv("y\tk\n" + "".join(f"{cell}\t1\n" for cell in cells), ["y"], **options).get_column("y")


CLEAN = {"g": ["a", "b", "a"], "y": [F("1.5"), -2, F("1234.25")]}
BODY = "a,1.5\nb,-2\na,1234.25\n"

VARIANTS = {
    "plain": "g,y\n" + BODY,
    "no last line end": "g,y\n" + BODY.strip(),
    "windows": "\ufeff" + ("g,y\n" + BODY).replace("\n", "\r\n"),
    "old mac": ("g,y\n" + BODY).replace("\n", "\r"),
    "tabs": ("g,y\n" + BODY).replace(",", "\t"),
    "semicolons": "g;y\na;1,5\nb;-2\na;1234,25\n",
    "tabs and decimal commas": "g\ty\na\t1,5\nb\t-2,0\na\t1234,25\n",
    "declared": "sep=;\ng;y\na;1,5\nb;-2\na;1.234,25\n",
    "aligned": "  g        y\n  a      1.5\n  b       -2\n  a  1234.25\n",
    "single spaces": "g y\na 1.5\nb -2\na 1234.25\n",
    "one double space": "g y\na 1.5\nb  -2\na 1234.25\n",
    "markdown": "| g | y |\n|---|--:|\n| a | 1.5 |\n| b | -2 |\n| a | 1234.25 |\n",
    "an index that pandas read back": "Unnamed: 0,g,y\n0,a,1.5\n1,b,-2\n2,a,1234.25\n",
    "fenced": "```csv\ng,y\n" + BODY + "```\n",
    "stray spaces": 'g , y \n a, 1.5\n"b" , "-2"\na\xa0,1234.25 \n',
    "quoted": '"g","y"\n"a","1.5"\n"b","-2"\n"a","1,234.25"\n',
    "other spellings": "g,y\na,3/2\nb,−２\na,1.23425E+3\n",
    "currency": 'g,y\na,$1.50\nb,-$2\na,"$1,234.25"\n',
    "spaced thousands": "g;y\na;1,5 €\nb;-2 €\na;1\u202f234,25 €\n",
    "title": "Yield, by group, in 2024\n\ng,y\n" + BODY,
    "title that is a name": "y\ng,y\n" + BODY,
    "padded title": "Trial 7,\n,\ng,y\n" + BODY,
    "metadata": "Response:,y\nYear:,2024\ng,y\n" + BODY,
    "comments": "# made by hand\ng,y\na,1.5\n# second day\nb,-2\na,1234.25\n",
    "units": "g,y\n-,kg\n" + BODY,
    "empty rows": "\ng,y\n\na,1.5\n,\nb,-2\n  \na,1234.25\n\n\n",
    "empty columns": ",g,y,,\n,a,1.5,,\n,b,-2,,\n,a,1234.25,,\n",
    "trailing commas": "g,y\n" + BODY.replace("\n", ",\n"),
    "note": "g,y\n" + BODY + "Source: Smith, Jones, 2020\n",
    "note below spaces": "g y\n" + BODY.replace(",", " ") + "Source: Smith and Jones 2020\n",
    "tabs and spaces": "g\ty\na   1.5\nb\t-2\na \t\t1234.25\n",
    "aligned with tabs": "g\t\ty\na\t\t\t1.5\nb\t-2\na\t\t1234.25\n",
    "unquoted row names": "g,y\nAsh,a,1.5\nElm,b,-2\nOak,a,1234.25\n",
    "unquoted row numbers": "g\ty\n1\ta\t1.5\n2\tb\t-2\n3\ta\t1234.25\n",
    "comment with a separator": "g,y\na,1.5\n# wet, cold\nb,-2\na,1234.25\n",
    "more notes than rows": "g,y\n" + BODY + "Note: one of many\n" * 50,
    "notes set apart": "g,y\n" + BODY + "\nMeasured twice\n* by Ann, Bo, and Cy\n",
    "write.csv": '"","g","y"\n"1","a",1.5\n"2","b",-2\n"3","a",1234.25\n',
    "write.table": '"g" "y"\n"1" "a" 1.5\n"2" "b" -2\n"3" "a" 1234.25\n',
    "printed by R": "  g       y\n1 a    1.50\n2 b   -2.00\n3 a 1234.25\n",
    "spaces and decimal commas": "g y\na 1,5\nb -2\na 1234,25\n",
    "title above spaces": "Results\ng y\na 1.5\nb -2\na 1234.25\n",
    "title that holds the names": "Plot of y by g\ng;y\na;1,5\nb;-2\na;1234,25\n",
    "title with another separator": "Yield; 2024 | draft\n\ng,y\n" + BODY,
}


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("names", [["y", "g"], ["y"], []])
def test_file_variant_matches_clean_file(name, names):
    assert read_contents(VARIANTS[name], names) == CLEAN


def test_names_match_across_case_and_spacing():
    assert read_contents('G,"Net\nYield"\n' + BODY, ["g", "net yield"]) == {
        "g": CLEAN["g"],
        "net yield": CLEAN["y"],
    }
    assert read_contents("x,X\n1,2\n", ["X"]) == {"x": [1], "X": [2]}


@pytest.mark.parametrize("text", ["# x y\n1 2\n3 4\n", "# x,y\n1,2\n3,4\n"])
def test_numpy_comment_header_is_parsed(text):
    assert read_contents(text, ["x", "y"]) == {"x": [1, 3], "y": [2, 4]}


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        ("", [], "empty"),
        ("x,y\n", ["x"], "no rows"),
        ("x,y\n1,2\n\n2,3,5\n4,5\n", ["x"], "line 4 has 3 cells, but the header on line 1 has 2"),
        ("x,y\n1,2,5\n2,3,5\n3,4,5\n", ["x", "y"], "line 2 has 3 cells"),
        ("x\ty\n3\t5\t7\n8\t6\t9\n", ["x", "y"], "--header 1 --names"),
        ("g,y\na,1,5\nb,2,5\n", ["y"], "line 2 has 3 cells"),
        ('x,y\n1,2\n2,"1"2"3"\n3,4\n', ["y"], "line 3 has a quote"),
        ("x,y\n2019/20,1\n2020/21,2\n", ["x"], "'2019/20' is read as a date"),
        ("x,y\n19/20,1\n20/21,2\n", ["x"], "'19/20' is read as a date"),
        ("g,y\na,1\nb,2\nSource: Smith, 2020\n", ["y"], "--rows ..3"),
        ("NA,12,14\n5,6,7\n8,9,11\n", [], "line 1 may be data"),
        ("a,NA\nb,3\nc,4\n", [], "line 1 may be data"),
        (",12,14\n5,6,7\n8,9,11\n", [], "line 1 may be data"),
        ("1,2\n3,4\n", ["x", "y"], "--names"),
        ("a,1\nb,2\nc,none\nd,4\n", [], "line 1 may be data"),
        ("x,y,,x,y\n1,2,,3,4\n", ["x", "y"], "--columns"),
        ('"g","y"\n"a",1,5\n"b",2,5\n', ["y"], "line 2 has 3 cells"),
        ("g,y\nLow,1\nlow,2\nLow,3\n", [], "line 3, column 'g': 'low' and 'Low'"),
        ("g,y\nLow.,1\nLow,2\nLow,3\n", [], "line 2, column 'g': 'Low.' and 'Low'"),
        ("x,y,\n1,2,\n2,3,5,\n", ["x"], "line 3 has 4 cells"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", ["x"], "line 3 has 2 cells"),
        ("x y z\n1 2 3\n4  5\n6 7 8\n", ["x"], "line 3 has 2 cells"),
        ('x,note\n1,"oops\n2,b\n3,c\n', ["x"], "line 2 has a quote"),
        ('x,y,note\n1,2,a\n2,3,"\n3,4,"\n4,5,b\n', ["x"], "line 3 has a quote"),
        ("x,x,y\n1,2,3\n", ["x"], "More than one column"),
        ("Title\nheight,weight\n1,2\n", ["hieght", "weight"], "Did you mean 'height'"),
        ("58,48,60\n64,69,57\n55,71,40\n", [], "line 1 may be data"),
        ("p,4,10,7\nq,6,12,8\n", [], "line 1 may be data"),
        ('g,y\n"two\nlines",1\n\nb,4O\n', ["y"], "line 5, column 'y': '4O'"),
        ("A,B\n1,2\n3,4\n4O,\n", [], "'4O'"),
        ("A,B\n1,2\n3,4\nabout 4,\n", [], "'about 4'"),
        ("A,B\n1,2\n3,4\n*5,6\n", [], "'*5'"),
        ("A,B\n1,2\n3,4\n#DIV/0!,\n", [], "spreadsheet error"),
    ],
)
def test_ambiguous_file_is_rejected_with_its_cause(text, names, message):
    with pytest.raises(InputError, match=re.escape(message)):
        table = read_csv(text, names)
        for column in table.get_columns(names or table.names):
            get_contents(column)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x^2,y\n1,2\n", ["x^2", "y"]),
        ("Weight, kg;Height, cm\n1,5;2,5\n", ["Weight, kg", "Height, cm"]),
        ("P(a|b),c;d\n1,2\n", ["P(a|b)", "c;d"]),
        ("x,the 'best' yield\na b,2\n", ["x", "the 'best' yield"]),
        ('"a, b" "c;d"\n1,5 2\n', ["a, b", "c;d"]),
    ],
)
def test_names_may_contain_separators(text, names):
    assert read_csv(text).names == read_csv(text, names).names == names


def test_unused_invalid_column_is_ignored():
    assert get_contents(read_csv("x,x,z,y\n1,2,inf,3\n1,2,1e9999,4\n", ["y"]).get_column("y")) == [3, 4]


@pytest.mark.parametrize("label", ["Source B", "#5", "(c)", "Ratio: 2", "a very long label indeed"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_last_observation_is_not_parsed_as_note(label, gap):
    assert read_contents(f"g,y\na,1\n{gap}{label},2\n", ["y"]) == {"g": ["a", label], "y": [1, 2]}


def test_wide_layout_accepts_short_rows():
    assert read_contents("Scores\nA,B\n1,2\n3\n", ragged=True) == {"A": [1, 3], "B": [2, None]}


@pytest.mark.parametrize("header", ["10,20,30", "2019,2020,2024", "1,2,3"])
def test_groups_named_by_numbers(header):
    text = f"Yield\n{header}\n4,15,7\n6,12,19\n"
    with pytest.raises(InputError, match=r"--names.*--header 2"):
        read_csv(text)
    assert read_csv(text, header=2).names == header.split(",")
    assert len(read_csv(text, column_names="A,B,C")) == 3


@pytest.mark.parametrize("text", ["Control,10,20\n4,15,7\n6,12,19\n", ",10,20\na,15,7\nb,12,19\n"])
def test_levels_after_a_corner_cell_are_a_header(text):
    assert read_csv(text).names[-2:] == ["10", "20"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("id,note\na,one two\nb,was 3 now\nc,is 4 then\n", ["id", "note"]),
        ("father,child\nA,B\nB,AB\n0,0\nA,0\n", ["father", "child"]),
        ("city\nNew York\nLos Angeles\n", ["city"]),
        (",mpg\n0,18\n1,15\n", ["mpg"]),
        ("make,650,000,all\n0,1,5,7\n3,2,4,4\n", ["make", "650", "000", "all"]),
    ],
)
def test_header_without_a_formula(text, names):
    assert read_csv(text).names == names


STACKED = "Trial 1\nx,y\n1,2\n3,4\n\nTrial 2\ny,x\n5,6\n7,8\n9,11\n"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1 2\n3 NA\n", {"column_names": "x,y"}, {"x": [1, 3], "y": [2, None]}),
        ("1,5;2\n3,5;4\n", {"column_names": ["x", "y"]}, {"x": [1.5, 3.5], "y": [2, 4]}),
        ("A B\n1 2\n", {"column_names": "x,y", "header": 1}, {"x": [1], "y": [2]}),
        ("Data of 1990\n1 2\n", {"column_names": "x,y", "rows": "2.."}, {"x": [1], "y": [2]}),
        (STACKED, {"rows": "..4"}, {"x": [1, 3], "y": [2, 4]}),
        (STACKED, {"rows": "8,10"}, {"x": [6, 11], "y": [5, 9]}),
        (STACKED, {"header": "7"}, {"x": [6, 8, 11], "y": [5, 7, 9]}),
        ("x,y\n1,2\nbad\n3,4\n", {"rows": "2,4.."}, {"x": [1, 3], "y": [2, 4]}),
        ("x,z,y\n1,0,2\n", {"columns": "Y,x"}, {"x": [1], "y": [2]}),
        ("x,y,,x,y\n1,2,,3,4\n5,6,,,\n", {"columns": "4..5"}, {"x": [3], "y": [4]}),
        ("z,y,,x,y\n1,2,,3,4\n5,6,,,\n", {}, {"x": [3], "y": [4]}),
        ("x,y\n1,2\n2,*\n", {}, {"x": [1, 2], "y": [2, None]}),
        ("x,y\n19/20,2\n1/3,4\n", {}, {"x": [F(19, 20), F(1, 3)], "y": [2, 4]}),
        ("x,y\na,1\nNote: b,2\nNote: b,3\n", {}, {"x": ["a", "Note: b", "Note: b"], "y": [1, 2, 3]}),
        ("x,y\na,1\nNote: b,2\n", {"rows": "all"}, {"x": ["a", "Note: b"], "y": [1, 2]}),
        ("x,y\nLow,1\nlow,2\n", {"labels": "x"}, {"x": ["Low", "low"], "y": [1, 2]}),
    ],
)
def test_options_and_unambiguous_layouts(text, options, expected):
    assert read_contents(text, ["y", "x"], **options) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": "1..2"}, "the header of d.csv is line 1"),
        ({"rows": "9.."}, "no rows of data within --rows"),
        ({"rows": "3..2"}, "--rows takes"),
        ({"rows": 2}, "--rows takes"),
        ({"header": 0}, "--header takes"),
        ({"header": 9}, "--header 9"),
        ({"column_names": "a,a"}, "--names takes"),
        ({"column_names": "a,b,c", "header": 1}, "line 2 has 2 cells"),
        ({"columns": "z"}, "no column 'z'"),
        ({"labels": "z"}, "no column 'z'"),
        ({"encoding": "klingon"}, "unknown"),
    ],
)
def test_invalid_option_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        read_csv("x,y\n1,2\n3,4\n", ["y"], **options)


def test_equal_decimals_with_different_text_require_an_option():
    text = "g,y\n3.1,1\n3.10,2\n3.2,3\n3.1,4\n"
    with pytest.raises(InputError, match=r"line 3.*'3\.10' and '3\.1'.*--decimal.*--labels"):
        read_csv(text, ["g"]).get_column("g").to_factor()
    assert read_csv(text, ["g"], labels="g").get_column("g").to_factor().levels == ["3.1", "3.10", "3.2"]
    assert read_csv(text, ["g"], decimal=".").get_column("g").to_factor().levels == ["3.1", "3.2"]


@pytest.mark.parametrize(
    "cells",
    [
        ["850", "920", "1.050"],
        ["85", "1.234"],
        ["1.050", "1.200", "1.340"],
        [*map(str, range(700, 999)), "1.234"],
        ["1.234"] * 300 + ["999"],
    ],
)
def test_points_that_may_group_thousands_require_decimal_option(cells):
    with pytest.raises(InputError, match="--decimal"):
        read_column(cells).to_numbers()
    assert get_contents(read_column(cells, decimal=",")) == [int(cell.replace(".", "")) for cell in cells]


@pytest.mark.parametrize("cells", [["1.125", "2", "3.375"], ["850", "1.050", "0.125"], ["1.234", "5.670"]])
def test_three_decimal_places_are_not_thousands(cells):
    assert get_contents(read_column(cells)) == list(map(F, cells))


def test_unnamed_first_column_gives_row_labels():
    table = read_csv(",A,B\np,1,2\nq,3,4\n")
    assert (table.names, get_contents(table.row_labels)) == (["A", "B"], ["p", "q"])
    assert read_csv("A,B\n1,2\n").row_labels is None


def test_unnamed_column_is_named_by_position():
    table = read_csv("A,B,\n1,2,3\n")
    assert (table.names, table.generated_names) == (["A", "B", "column 3"], {"column 3"})


def test_row_numbers_equal_file_line_numbers():
    table = read_csv("Title\n\nx,y\n1,2\n\n3,\n,\n5,6\n", ["x"])
    assert (len(table), table.get_row_numbers([0, 1, 2]), table.describe_row(1)) == (3, [4, 6, 8], "line 6")


def test_single_column_is_parsed():
    assert read_contents("Values of y\ny\n2,5\n\n3\n", ["y"]) == {"y": [F("2.5"), 3]}
    assert read_contents("Title\nsoil depth\n1.234\n2.345\n") == {"soil depth": [F("1.234"), F("2.345")]}


@pytest.mark.parametrize(
    "cells",
    [
        ["0.1", ".5", "5.", "+7", "-0", "007"],
        ["1e-400", "1"],
        ["1e-320", "1.5e400"],
        ["0.30000000000000004", "-1.2345678901234567E-5", "1e3", "0"],
        ["1000000000000.4", "1000000000000.3"],
        ["0.10000000000000001", "9007199254740993"],
        ["-1.234567890123456789e+00", "9.999999999999999999e-01"],
        ["9" * 41, "0.5"],
        ["0." + "0" * 30 + "1", "-2"],
    ],
)
def test_cells_are_exact(cells):
    assert get_contents(read_column([*cells, "NA"])) == [*map(F, cells), None]
    with_commas = [cell.replace(".", ",") for cell in cells]
    assert get_contents(read_column(with_commas)) == list(map(F, cells))


def test_rounded_digits_of_text():
    assert read_column(["0.30000000000000004", "1"]).to_numbers().rounded_digits == 17
    assert read_column(["0.500000000000000", "1"]).to_numbers().rounded_digits == 0
    assert read_column(["0.12345678901234567891", "1"]).to_numbers().rounded_digits == 0


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ('y,k\n"1,234",1\n', None, None),
        ('y,k\n"1,234",1\n', ".", 1234),
        ('y,k\n"1,234",1\n', ",", F("1.234")),
        ('y,k\n"1,234",1.5\n', None, 1234),
        ('y,k\n"1,234",1\n"1,234,567",1\n', None, 1234),
        ('y,k\n"1,234",1\n1.5,1\n', None, None),
        ('y,k\n1.234,"1,2"\n', None, F("1.234")),
        ("y;k\n1,234;1\n0,125;1\n", None, F("1.234")),
        ("y;k\n1,234;2,5\n", None, F("1.234")),
        ("y;k\n1.234;2,5\n", None, 1234),
        ("y;k\n1.234;1\n987;1\n", None, None),
        ("y;k\n1.234;1\n", ",", 1234),
        ("y;k\n1.234;1\n0.5;1\n", None, F("1.234")),
        ("y\tk\n1.234\t1\n", None, F("1.234")),
        ("y\tk\n1.234\t2,5\n", None, None),
        ("y;k\n1.5;1\n", ",", None),
        ("y;k\n2,5;1\n1.5;1\n3.5;1\n", None, None),
    ],
)
def test_decimal_mark_or_thousands(text, decimal, value):
    column = read_csv(text, ["y"], decimal=decimal).get_column("y")
    if value is None:
        with pytest.raises(InputError, match=r"line 2.*--decimal"):
            column.to_numbers()
    else:
        assert get_contents(column)[0] == value


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2", "4O"], "mixed"),
        (["1.5", "2.5", "n.d.", "n.d.", "n.d."], "mixed"),
        (["12%", "15%"], "mixed"),
        (['="1"', '="2"'], "mixed"),
        (["3 kg", "4 kg"], "mixed"),
        (["1.5kg", "400.5g"], "mixed"),
        (["<0.5", "(2)"], "mixed"),
        (["2024-01-05", "2024-01-06"], "mixed"),
        (["01/2024", "02/2024"], "mixed"),
        (["12:30", "5 Jan 2024"], "mixed"),
        (["1", "TRUE"], "mixed"),
        (["$1", "€2"], "numbers"),
        (["1", "-inf"], "numbers"),
        (["1", "1e999999999"], "numbers"),
        (["1st", "2nd"], "text"),
        (["18-25", "26-35"], "text"),
        (["a", "b", "3"], "text"),
    ],
)
def test_non_numeric_cell_is_rejected(cells, kind):
    column = read_column(cells)
    assert column.kind == kind
    with pytest.raises(InputError, match=r"line \d, column 'y'"):
        column.to_numbers()


def test_missing_values():
    assert (
        get_contents(read_column(["1", "", "NA", "NaN", "N/A", ".", "null", "nan", " NA "]))
        == [1] + [None] * 8
    )
    assert get_contents(read_column(["None", "Na", "NA", "low"])) == ["None", "Na", None, "low"]
