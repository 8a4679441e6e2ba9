"""Write a LaTeX document or fragment for pdflatex, xelatex or lualatex."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from exactstat.render.characters import escape_controls, split_printable_lines
from exactstat.render.document import (
    Block,
    Code,
    Document,
    Emphasis,
    EquationChain,
    Figure,
    Heading,
    ItemList,
    LatexSource,
    Note,
    PageBreak,
    Paragraph,
    Strong,
    Table,
    TableOfContents,
    Text,
    Tone,
    Verbatim,
    flatten_text,
    to_plain_text,
)
from exactstat.render.layout.brackets import lay_out_math
from exactstat.render.layout.typeset import (
    MAX_CHAIN_WIDTH,
    MAX_TABLE_WIDTH,
    TONE_COLOURS,
    AlignedNumber,
    TypesetColumn,
    allows_page_break,
    get_rows,
    lay_out_exact_prefix,
    lay_out_table,
    measure_part,
)
from exactstat.render.math import ACCENTS, Math
from exactstat.render.math_writers.latex import COMMANDS, TEXT_ESCAPES, write_latex
from exactstat.render.math_writers.latex_alignment import build_alignment_rows, join_alignment_rows

PACKAGES = r"\usepackage{amsmath,amssymb,array,booktabs,graphicx,longtable,xcolor}"
PREAMBLE = rf"""\documentclass[11pt,fleqn]{{article}}
\usepackage[a4paper,margin=25mm]{{geometry}}
{PACKAGES}
\ifdefined\Umathchar
  \usepackage{{fontspec}}
\else
  \usepackage[T1]{{fontenc}}
  \usepackage{{lmodern}}
\fi
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.6em}}
\allowdisplaybreaks
\raggedright
"""
# Latin Modern has no other scripts. Most editors pick the engine by the first line.
UNICODE_ENGINE_HEADER = """% !TEX program = xelatex
% Some names here need xelatex or lualatex. With pdflatex they show as Unicode numbers.
"""
UNICODE_FONT_SETUP = r"""\ifdefined\Umathchar
  \IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}[Scale=0.85]}{}
\fi
"""
MAX_ROWS_PER_PAGE = 45

_SECTIONS = ("section", "subsection", "subsubsection")
_ESCAPES = {
    **{character: rf"\ensuremath{{{command}}}" for character, command in COMMANDS.items()},
    **TEXT_ESCAPES,
    **{character: f"{{{character}}}" for character in "[]*"},
    **{character: character for character in "–—‘’“”…•€"},
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "✗": r"\ensuremath{\boldsymbol{\times}}",
    "\u00a0": "~",
    **dict.fromkeys("\u2009\u202f", r"\,"),
}
_LATIN_CHARACTER = re.compile(
    "[ -~\u00a1-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e]"
)
_DISPLAY_START = re.compile(r"^(?=\\begin\{(?:align|gather)\*\})", re.MULTILINE)
_ESCAPE_PATTERN = re.compile(r"([^\W\d_][\u0302-\u0304\u0307]|ȳ|[-,'](?=[-,'])|[^A-Za-z0-9 .,:;()/=+?!'@-])")


def write_document(document: Document, fragment: bool) -> str:
    has_contents = any(isinstance(block, TableOfContents) for block in document.blocks)
    body = _write_blocks(document.blocks, has_contents)
    title = _write_inline(document.title)
    if fragment:
        # Without given lines, `check` would read the symbols with their meanings in the host document.
        if not any(isinstance(block, LatexSource) for block in document.blocks):
            body = _DISPLAY_START.sub("%skip\n", body)
        heading = f"\\section*{{{title}}}\n\n" if title else ""
        return f"% Needs {PACKAGES} and \\usepackage[T1]{{fontenc}}\n{heading}{body}\n"
    heading = f"{{\\LARGE\\bfseries\\boldmath\\raggedright {title}\\par}}\n\n" if title else ""
    preamble = (
        UNICODE_ENGINE_HEADER + PREAMBLE + UNICODE_FONT_SETUP if r"\Umathchar" in heading + body else PREAMBLE
    )
    return f"{preamble}\n\\begin{{document}}\n\n{heading}{body}\n\n\\end{{document}}\n"


def escape_text(text: str) -> str:
    return _ESCAPE_PATTERN.sub(
        lambda match: _escape_character(match[0]), unicodedata.normalize("NFC", escape_controls(text))
    )


def _escape_character(character: str) -> str:
    """Escape `character`, which may be a letter followed by a combining accent."""
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character in "-,'":
        return character + "{}"
    if _LATIN_CHARACTER.fullmatch(character):
        return character
    letter, *combining_marks = list(unicodedata.normalize("NFD", character))
    if (
        len(combining_marks) == 1
        and combining_marks[0] in ACCENTS
        and (letter.isascii() or letter in COMMANDS)
    ):
        return rf"\ensuremath{{\{ACCENTS[combining_marks[0]]}{{{COMMANDS.get(letter, letter)}}}}}"
    if script := re.match("<(sub|super)>", unicodedata.decomposition(character[0])):
        return rf"\text{script[1]}script{{{escape_text(unicodedata.normalize('NFKC', character))}}}"
    code_points = "".join(rf"{{[}}U+{ord(part):04X}{{]}}\allowbreak{{}}" for part in character)
    # A glyph that the font lacks would be omitted, so that different names could look identical.
    glyph_or_code_points = (
        rf"\iffontchar\font{ord(character[0])}\relax{{}}{character}\else{{}}{code_points}\fi"
    )
    return rf"\ifdefined\Umathchar{glyph_or_code_points}\else{{}}{code_points}\fi{{}}"


def _write_name(text: str) -> str:
    return rf"\textnormal{{{escape_text(text)}}}"


def _write_math(node: Math) -> str:
    return rf"\({write_latex(node, _write_name)}\)"


def _apply_colour(text: str, tone: Tone) -> str:
    return text if tone == "plain" else rf"\textcolor[HTML]{{{TONE_COLOURS[tone]}}}{{{text}}}"


def _write_inline(text: Text) -> str:
    result = ""
    for element in flatten_text(text):
        match element:
            case str():
                result += escape_text(element)
            case Math():
                result += _write_math(lay_out_math(element, "inline"))
            case Code(code):
                result += rf"\texttt{{{escape_text(code)}}}"
            case Emphasis(inner):
                result += rf"\emph{{{_write_inline(inner)}}}"
            case Strong(inner, tone):
                result += _apply_colour(rf"\textbf{{{_write_inline(inner)}}}", tone)
    return result


def _write_blocks(blocks: Sequence[Block], has_contents: bool) -> str:
    parts = []
    for is_math, group in groupby(blocks, lambda block: isinstance(block, EquationChain)):
        if is_math:
            # An empty line before a display would leave a gap on the page.
            parts.append(_write_display([block for block in group if isinstance(block, EquationChain)]))
        else:
            parts += [f"\n{part}" for block in group if (part := _write_block(block, has_contents))]
    return "\n".join(parts).lstrip("\n")


def _write_display(chains: list[EquationChain]) -> str:
    """Write consecutive `chains` in one display environment, each aligned separately."""
    bodies = [
        join_alignment_rows(build_alignment_rows(chain, MAX_CHAIN_WIDTH, _write_name), "[0.3em]")
        for chain in chains
    ]
    if len(bodies) == 1:
        return _write_environment("align*", *bodies)
    return _write_environment(
        "gather*", " \\\\[0.5em]\n".join(_write_environment("aligned", body) for body in bodies)
    )


def _write_block(block: Block, has_contents: bool) -> str:
    match block:
        case Heading(text, level):
            section = _SECTIONS[min(level, 3) - 1]
            entry = (
                rf"\addcontentsline{{toc}}{{{section}}}{{{_write_toc_entry(text)}}}" if has_contents else ""
            )
            return rf"\{section}*{{\boldmath {_write_inline(text)}}}{entry}"
        case TableOfContents(depth):
            return rf"\setcounter{{tocdepth}}{{{depth}}}{{\setlength{{\parskip}}{{0pt}}\tableofcontents}}"
        case Paragraph(text):
            return _write_inline(text)
        case ItemList(items, is_numbered) if items:
            lines = (rf"\item {_write_inline(item)}" for item in items)
            return _write_environment(
                "enumerate" if is_numbered else "itemize", r"\setlength{\parskip}{0pt}", *lines
            )
        case Table():
            parts = enumerate(lay_out_table(block, MAX_TABLE_WIDTH))
            return "\n\n".join(_write_table(block, part, is_first=not index) for index, part in parts)
        case Note(_, blocks, tone):
            rule = rf"\noindent\textcolor[HTML]{{{TONE_COLOURS[tone]}}}{{\rule{{\linewidth}}{{%s}}}}"
            heading = _write_inline(block.heading)
            opening = rf"\medskip{rule % ('3pt' if tone == 'bad' else '1pt')}\\*{heading}\par\nopagebreak"
            closing = rf"\par\nopagebreak\vspace{{-0.7em}}{rule % '0.4pt'}"
            return "\n".join(filter(None, (opening, _write_blocks(blocks, has_contents), closing)))
        case LatexSource(text):
            return text
        case Verbatim(text):
            # The verbatim environment would end at \end{verbatim} in user text, and cannot typeset ȳ.
            lines = (
                r"\mbox{}" + escape_text(line).replace(" ", "\\ ") for line in split_printable_lines(text)
            )
            return _write_environment("flushleft", r"\small\ttfamily", "\\\\\n".join(lines))
        case Figure(caption, path=path) if path:
            # The file must compile even if the image directory is missing.
            plot = rf"\includegraphics{{{path}}}\\*\small\emph{{{_write_inline(caption)}}}"
            return rf"\IfFileExists{{{path}}}{{{_write_environment('center', plot)}}}{{}}"
        case PageBreak():
            return r"\clearpage"
    return ""


def _write_toc_entry(text: Text) -> str:
    """Write the heading `text` without markup, because the .toc file accepts only robust commands."""
    return escape_text(to_plain_text(text))


def _write_environment(name: str, *lines: str, argument: str = "") -> str:
    return "\n".join((rf"\begin{{{name}}}{argument}", *lines, rf"\end{{{name}}}"))


def _write_cell(cell: Text | AlignedNumber) -> str:
    if not isinstance(cell, AlignedNumber):
        return _write_inline(cell)
    left_padding, right_padding = (
        rf"\hspace{{{padding / 2:.2f}em}}" if padding > 0.1 else ""
        for padding in (cell.left_padding, cell.right_padding)
    )
    exact = write_latex(lay_out_exact_prefix(cell.exact), _write_name) if cell.exact else ""
    number = write_latex(lay_out_math(cell.number, "inline"))
    return rf"\({exact}{left_padding}{number}{right_padding}\)"


def _write_column_spec(column: TypesetColumn) -> str:
    if not column.is_wrapped:
        return column.align
    align_command = {"l": "raggedright", "c": "centering", "r": "raggedleft"}[column.align]
    return rf">{{\{align_command}\arraybackslash}}p{{{column.width / 2}em}}"


def _write_table(table: Table, part: list[TypesetColumn], is_first: bool) -> str:
    head = [r"\toprule"]
    if table.header:
        head += [" & ".join(_write_inline(column.header) for column in part) + r" \\", r"\midrule"]
    rows = [" & ".join(map(_write_cell, row)) + r" \\" for row in get_rows(part)]
    if 0 < table.first_total_index < len(rows):
        rows.insert(table.first_total_index, r"\midrule")
    column_specs = f"{{@{{}}{''.join(map(_write_column_spec, part))}@{{}}}}"
    caption = (
        rf"\emph{{{_write_inline(table.caption)}}}\par\nopagebreak\smallskip"
        if table.caption and is_first
        else ""
    )
    is_too_wide = measure_part(part) > MAX_TABLE_WIDTH
    if allows_page_break(part) and (not is_too_wide or len(rows) > MAX_ROWS_PER_PAGE):
        # The \kill row aligns the header with the body, which would otherwise need a second LaTeX run.
        widest_cells = (max(map(_write_cell, column.cells), key=len, default="") for column in part)
        head += [" & ".join(widest_cells) + r" \kill", r"\endhead"]
        environment = _write_environment("longtable", *head, *rows, r"\bottomrule", argument=column_specs)
    else:
        environment = _write_environment("tabular", *head, *rows, r"\bottomrule", argument=column_specs)
        environment = rf"\resizebox{{\linewidth}}{{!}}{{{environment}}}" if is_too_wide else environment
    setup_commands = (
        r"\small\setlength{\tabcolsep}{5pt}\LTpre=0pt \LTpost=0pt \renewcommand{\arraystretch}{1.15}"
    )
    return _write_environment("center", *filter(None, (setup_commands, caption, environment)))
