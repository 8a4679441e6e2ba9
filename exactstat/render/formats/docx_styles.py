"""Replace pandoc's default Word styles with named styles that the user can edit."""

import io
import re
import zipfile

from exactstat.render.layout.typeset import TONE_COLOURS

DIGIT_WIDTH_TWIPS = 110
"""The width of a digit at 11 points, in Word's twentieths of a point."""

_TONE_BACKGROUNDS = {"plain": "F5F6F7", "good": "F1F7F3", "bad": "FCF1F1", "warning": "F9F6F0"}
_FONT = '<w:rFonts w:ascii="Times New Roman" w:hAnsi="Times New Roman" w:cs="Times New Roman"/>'
_CODE_FONT = '<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/>'
_CENTRED = '<w:jc w:val="center"/>'
_A4_SECTION = (
    '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1418" w:right="1418" w:bottom="1418" '
    'w:left="1418" w:header="709" w:footer="709" w:gutter="0"/></w:sectPr>'
)
_STYLE_PATTERN = re.compile(r'<w:style\b[^>]*>\s*<w:name w:val="([^"]*)"\s*/>.*?</w:style>', re.DOTALL)


def apply_styles(content: bytes) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result, "w") as target:
        for entry in source.infolist():
            part = source.read(entry)
            if entry.filename == "word/styles.xml":
                part = _STYLE_PATTERN.sub(_rewrite_style, part.decode()).encode()
            elif entry.filename == "word/document.xml":
                part = _patch_document_xml(part.decode()).encode()
            target.writestr(entry, part)
    return result.getvalue()


def _patch_document_xml(body: str) -> str:
    """Apply what styles cannot express: left-aligned equations, centred tables and A4 paper."""
    body = re.sub(r'<m:jc m:val="center"\s*/>', '<m:jc m:val="left"/>', body)
    body = re.sub(r"(<w:tblW [^>]*>)", rf"\1{_CENTRED}", body)
    body = re.sub(r'<w:tblLayout w:type="fixed"\s*/>', "", body)
    body = re.sub(r'(<w:tblLook [^>]*w:lastRow="1"[^>]*w:val=")\w+', r"\g<1>0060", body)
    body = body.replace('<m:chr m:val="‾"', '<m:chr m:val="\u0305"')  # Word's own bar accent
    # LibreOffice cannot parse a bracket that is unmatched on its line, unless it is marked as text.
    body = re.sub(r'<m:sty m:val="p"\s*/>(?=</m:rPr><m:t>[^<]*[][(){}|‖∥∣])', "<m:nor/>", body)
    return re.sub(r"<w:sectPr\s*/>|<w:sectPr>.*?</w:sectPr>", _A4_SECTION, body, flags=re.DOTALL)


def _write_spacing(before: int, after: int) -> str:
    return f'<w:spacing w:before="{20 * before}" w:after="{20 * after}"/>'


def _write_font_size(points: float) -> str:
    return f'<w:sz w:val="{round(2 * points)}"/>'


def _write_border(side: str, eighth_points: int, colour: str = "000000", space: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighth_points}" w:space="{space}" w:color="{colour}"/>'


def _rewrite_style(match: re.Match[str]) -> str:
    kind, *modifiers = match[1].split()
    number = next((int(word) for word in modifiers if word.isdigit()), 0)
    tone = modifiers[-1] if modifiers and modifiers[-1] in TONE_COLOURS else ""
    note_properties = ""
    if tone:
        note_properties = (
            f"<w:pBdr>{_write_border('left', 48 if tone == 'bad' else 18, TONE_COLOURS[tone], 6)}</w:pBdr>"
        )
        note_properties += f'<w:shd w:val="clear" w:color="auto" w:fill="{_TONE_BACKGROUNDS[tone]}"/>'
    # A note's border follows the left indent, so inside a note only the first line is indented.
    indent = f'<w:ind w:{"firstLine" if tone else "left"}="{DIGIT_WIDTH_TWIPS * (number + 3)}"/>'
    opening_tags = match[0][: match[0].index(">") + 1] + f'<w:name w:val="{match[1]}"/>'

    def write_style(paragraph_properties: str, run_properties: str) -> str:
        properties = f"<w:pPr>{paragraph_properties}</w:pPr><w:rPr>{_FONT}{run_properties}</w:rPr>"
        return f"{opening_tags}<w:qFormat/>{properties}</w:style>"

    match kind.lower(), modifiers:
        case "title", []:
            return write_style("<w:keepNext/>" + _write_spacing(0, 12), "<w:b/>" + _write_font_size(18))
        case "heading", [_]:
            level = f'<w:outlineLvl w:val="{number - 1}"/>'
            return write_style(
                "<w:keepNext/>" + _write_spacing(14, 4) + level,
                "<w:b/>" + _write_font_size(max(11, 15.5 - 2 * number)),
            )
        case "prose", _:
            return write_style(note_properties + _write_spacing(5, 5), _write_font_size(11))
        case "lead", _:
            return write_style("<w:keepNext/>" + note_properties + _write_spacing(5, 5), _write_font_size(11))
        case "compact", []:
            return write_style(_write_spacing(2, 2), _write_font_size(11))
        case "equation", _:
            return write_style(note_properties + _write_spacing(3, 3) + indent, _write_font_size(11))
        case "reason", _:
            return write_style(
                note_properties + _write_spacing(0, 4) + indent,
                '<w:color w:val="555555"/>' + _write_font_size(9.5),
            )
        case "contents", [_]:
            return write_style(
                _write_spacing(1, 1) + f'<w:ind w:left="{3 * DIGIT_WIDTH_TWIPS * (number - 1)}"/>',
                _write_font_size(11),
            )
        case "cell", _:
            return write_style(
                ("" if "Long" in modifiers else "<w:keepNext/>") + _write_spacing(2, 2),
                _write_font_size(number),
            )
        case "gap", []:
            return write_style(_write_spacing(0, 0), _write_font_size(7))
        case "table", ["Title"]:
            return write_style(
                "<w:keepNext/>" + _write_spacing(8, 4) + _CENTRED, "<w:i/>" + _write_font_size(10)
            )
        case "plot", []:
            return write_style("<w:keepNext/>" + _write_spacing(8, 0) + _CENTRED, "")
        case "plot", ["Title"]:
            return write_style(_write_spacing(2, 10) + _CENTRED, "<w:i/>" + _write_font_size(10))
        case "verbatim", ["Char"]:
            return f"{opening_tags}<w:rPr>{_CODE_FONT}{_write_font_size(9)}</w:rPr></w:style>"
        case "verdict", _:
            colour = "" if tone == "plain" else f'<w:color w:val="{TONE_COLOURS[tone]}"/>'
            return f"{opening_tags}<w:rPr><w:b/>{colour}</w:rPr></w:style>"
        case "table", []:
            return opening_tags + _write_table_style() + "</w:style>"
    return match[0]


def _write_table_style() -> str:
    """Return a style with rules at the top and bottom, below the header and above the total row."""
    margins = '<w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/>'
    outer_borders = f"<w:tblBorders>{_write_border('top', 8)}{_write_border('bottom', 8)}</w:tblBorders>"
    style = f"<w:tblPr>{outer_borders}<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
    for row, side in (("firstRow", "bottom"), ("lastRow", "top")):
        border = f"<w:tcPr><w:tcBorders>{_write_border(side, 4)}</w:tcBorders></w:tcPr>"
        style += f'<w:tblStylePr w:type="{row}">{border}</w:tblStylePr>'
    return style
