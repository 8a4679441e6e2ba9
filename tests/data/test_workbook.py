import datetime
import io
import re
import zipfile
from fractions import Fraction as F
from pathlib import Path

import openpyxl
import pytest

from exactstat.data.table import Upload, read_table
from exactstat.errors import InputError
from tests.data.conversions import get_contents


def make_workbook(merge=None, edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    if edit:
        edit(book.worksheets[0])
    book.save(content := io.BytesIO())
    return Upload("book.xlsx", content.getvalue())


@pytest.mark.parametrize("names", [["y", "g"], []])
def test_table_is_located_between_titles_and_notes(names):
    rows = [
        ["g", "y"],
        ["a", 0.1],
        [],
        ["b", "1/3"],
        [" a ", None],
        ["b", 0.123456789012],
        [],
        ["Source: us"],
    ]
    book = make_workbook(About=[["Read me"]], Data=[["Trial"], [], *([None, *row] for row in rows)])
    table = read_table(book, names)
    assert table.names == ["g", "y"]
    assert get_contents(table.get_column("g")) == ["a", "b", "a", "b"]
    assert get_contents(table.get_column("y")) == [F("0.1"), F(1, 3), None, F("0.123456789012")]
    assert table.describe_row(1) == "row 6"


def test_ambiguous_sheet_requires_option():
    book = make_workbook(Old=[["x", "y"], [1, 2]], New=[["x", "y"], [3, 4]])
    for sheet in ("New", "new", "2", 2):
        assert get_contents(read_table(book, ["y"], sheet=sheet).get_column("y")) == [4]
    with pytest.raises(InputError, match=r"'Old' and 'New'.*--sheet"):
        read_table(book, ["y"])
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read_table(book, ["y"], sheet="Neww")


def test_merged_label_fills_its_rows():
    book = make_workbook("A2:A3", S=[["g", "y"], ["a", 1], [None, 2], ["b", 3]])
    assert get_contents(read_table(book, ["g"]).get_column("g")) == ["a", "a", "b"]


@pytest.mark.parametrize("ending", ["xls", "xlsb", "ods"])
def test_xls_and_ods_are_read(ending):
    """In the first two the label a is merged, and the row below it holds only whole numbers."""
    table = read_table(Path(__file__).with_name("workbooks") / f"trial.{ending}")
    assert list(map(get_contents, table.get_columns(table.names))) == [
        ["a", "a", "b"],
        [F("0.1"), 2, F("1234.57")],
        [1, 2, 3],
    ]


def test_unlabelled_total_row_is_rejected():
    with pytest.raises(InputError, match="row 5 holds the sums"):
        read_table(make_workbook(S=[["x", "y"], [0.1, 5], [0.2, 6], [0.3, 7], [0.1 + 0.2 + 0.3, 18]]), ["y"])


def test_numbers_as_names():
    assert read_table(make_workbook(S=[[10, 20, 30], [1, 5, 2]]), header=1).names == ["10", "20", "30"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#DIV/0!", "spreadsheet error"), (datetime.date(2024, 1, 5), "'2024-01-05' is a date")],
)
def test_errors_and_dates_are_not_numbers(cell, message):
    table = read_table(make_workbook(S=[["x", "y"], [1, 2], [2, cell], [3, 4]]), ["y"])
    with pytest.raises(InputError, match=f"row 3.*{message}"):
        get_contents(table.get_column("y"))


@pytest.mark.parametrize("content", [b"PK\x03\x04 broken", b"\xd0\xcf\x11\xe0" + bytes(600)])
def test_damaged_workbook_is_rejected(content):
    with pytest.raises(InputError, match="damaged"):
        read_table(Upload("book.xlsx", content))


def replace_xml(upload, member, pattern, replacement):
    with (
        zipfile.ZipFile(io.BytesIO(upload.content)) as source,
        zipfile.ZipFile(output := io.BytesIO(), "w") as copy,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == member:
                content, count = re.subn(pattern, replacement, content, flags=re.DOTALL)
                assert count
            copy.writestr(name, content)
    return Upload(upload.name, output.getvalue())


@pytest.mark.parametrize("result", [b"<v/>", b"", b"<v>0</v>"])
def test_formula_without_result_is_rejected(result):
    book = make_workbook(S=[["x", "y"], [1, 2], [2, 3], [3, "=B3+4"]])
    table = read_table(replace_xml(book, "xl/worksheets/sheet1.xml", rb"<v ?/>|<v></v>", result), ["y"])
    assert get_contents(table.get_column("x")) == [1, 2, 3]
    with pytest.raises(InputError, match=r"row 4.*formula"):
        table.get_column("y").to_numbers()


def test_formula_with_result_is_read():
    book = make_workbook(S=[["x", "y"], [1, 2], [2, "=B2+4"]])
    table = read_table(replace_xml(book, "xl/worksheets/sheet1.xml", rb"<v ?/>|<v></v>", b"<v>6</v>"), ["y"])
    assert get_contents(table.get_column("y")) == [2, 6]


def make_ods(*rows):
    xml = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    template = Upload("book.ods", (Path(__file__).with_name("workbooks") / "trial.ods").read_bytes())
    return replace_xml(template, "content.xml", rb"<table:table-row.*</table:table-row>", xml.encode())


def make_ods_cell(value, attributes=""):
    value_type = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    paragraph = f"<text:p>{value}</text:p>"
    return f"<table:table-cell {attributes} office:value-type={value_type}>{paragraph}</table:table-cell>"


def test_ods_merged_label_and_formula_without_result():
    book = make_ods(
        make_ods_cell("g") + make_ods_cell("y"),
        make_ods_cell("a", 'table:number-rows-spanned="2"') + make_ods_cell(1),
        "<table:covered-table-cell/>" + make_ods_cell(2),
        make_ods_cell("b") + '<table:table-cell table:formula="of:=1+2"/>',
    )
    table = read_table(book, ["g", "y"])
    assert get_contents(table.get_column("g")) == ["a", "a", "b"]
    with pytest.raises(InputError, match=r"row 4.*formula"):
        table.get_column("y").to_numbers()


@pytest.mark.parametrize("address", ["XFD1048576", "CV900000", "XFD5000"])
def test_stray_far_cell_is_rejected(address):
    rows = [["x", "y"], [1, 2]]
    book = make_workbook(edit=lambda sheet: sheet.__setitem__(address, "x"), Bad=rows, Good=rows)
    with pytest.raises(InputError, match=f"'Bad'.*{address}"):
        read_table(book, ["y"])
    assert len(read_table(book, ["y"], sheet="Good")) == 1


@pytest.mark.parametrize("days", [1e10, -1e300])
def test_oversized_duration_is_rejected(days):
    def format_as_duration(sheet):
        sheet["C4"].number_format = "[h]:mm:ss"

    book = make_workbook(edit=format_as_duration, S=[[], ["x", "y", "t"], [1, 2, 3], [2, 3, days]])
    with pytest.raises(InputError, match="row 4 has a duration"):
        read_table(book, ["y"])
