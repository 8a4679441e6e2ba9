"""Write the grade sheet as CSV or as an Excel workbook. A spreadsheet never evaluates a student's text."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from xml.sax.saxutils import escape

from exactstat.arithmetic.parsing import build_number_pattern
from exactstat.exercises.marking.model import MarkedScript, format_marks
from exactstat.render.characters import escape_controls

type GradeCell = str | Decimal | None

MAX_CELL_LENGTH = 32_767  # Excel's limit

_PLAIN_NUMBER = re.compile(f"-?{build_number_pattern()}")
# A spreadsheet reads these as formulas, and 3/4 as a date. A list separator of `;` may split a cell first.
_EVALUATED_TEXT = re.compile(r"(?:^|(?<=;))(?=[\s\"]*+[=+\-@＝＋－＠])|^(?=[0-9]+/[0-9]+$)")

_SCHEMAS = "http://schemas.openxmlformats.org"
_DOCUMENT_SCHEMA = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def build_grade_rows(scripts: Sequence[MarkedScript]) -> list[list[GradeCell]]:
    """Return the header and a row for each of `scripts`. The marks of an answer under review are empty."""

    def convert_marks(marks: Fraction | None) -> Decimal | None:
        return None if marks is None else Decimal(format_marks(marks))

    records: list[dict[str, GradeCell]] = []
    for script in scripts:
        record: dict[str, GradeCell] = {
            "student": script.student,
            "variant": Decimal(script.variant) if script.variant else None,
            "score": convert_marks(script.score),
            "pending": convert_marks(script.pending),
            "maximum": convert_marks(script.maximum),
        }
        for answer in script.answers:
            record[f"{answer.quantity} answer"] = answer.text
            record[f"{answer.quantity} verdict"] = answer.assessment.verdict
            record[f"{answer.quantity} marks"] = convert_marks(answer.score)
        records.append(record | {f"part {label} marks": None for label in script.manual_marks})
    header = list(dict.fromkeys(name for record in records for name in record))
    return [list(header), *(list(map(record.get, header)) for record in records)]


def write_csv(rows: Sequence[Sequence[GradeCell]]) -> bytes:
    """Put an apostrophe before any text that would be evaluated. Excel needs the byte order mark."""

    def protect_cell(cell: GradeCell) -> GradeCell:
        if not isinstance(cell, str) or _PLAIN_NUMBER.fullmatch(cell):
            return cell
        return _EVALUATED_TEXT.sub("'", escape_controls(cell))

    stream = io.StringIO()
    csv.writer(stream).writerows(map(protect_cell, row) for row in rows)
    return stream.getvalue().encode("utf-8-sig", errors="backslashreplace")


def write_workbook(rows: Sequence[Sequence[GradeCell]]) -> bytes:
    """Return an xlsx file in which each text is an inline string, so that an ID keeps its leading zeros."""

    def write_cell(cell: GradeCell) -> str:
        if isinstance(cell, str):
            text = escape(escape_controls(cell)[:MAX_CELL_LENGTH])
            return f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
        return "<c/>" if cell is None else f"<c><v>{cell}</v></c>"

    def write_relationship(kind: str, target: str) -> str:
        return (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
            f'<Relationship Id="rId1" Type="{_DOCUMENT_SCHEMA}/{kind}" Target="{target}"/></Relationships>'
        )

    namespace = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
    sheet_data = "".join(f"<row>{''.join(map(write_cell, row))}</row>" for row in rows)
    members = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_MEDIA_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_MEDIA_TYPE}.worksheet+xml"/></Types>',
        "_rels/.rels": write_relationship("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {namespace} xmlns:r="{_DOCUMENT_SCHEMA}">'
        '<sheets><sheet name="Grades" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": write_relationship("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet {namespace}><sheetData>{sheet_data}</sheetData></worksheet>",
    }
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, '<?xml version="1.0" encoding="UTF-8"?>' + content)
    return stream.getvalue()
