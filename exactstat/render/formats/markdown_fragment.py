"""Write Markdown to include in a Quarto or R Markdown document, which pandoc converts to any format."""

from typing import override

from exactstat.render.characters import split_printable_lines
from exactstat.render.document import Block, Code, Document, Emphasis, EquationChain, Table, Text, Verbatim
from exactstat.render.formats import latex
from exactstat.render.formats.docx import format_number_cell, write_equation
from exactstat.render.formats.markdown import ALIGNMENT_MARKERS, MarkdownWriter
from exactstat.render.layout.brackets import lay_out_math
from exactstat.render.layout.chains import break_chain
from exactstat.render.layout.typeset import (
    COLUMN_GAP,
    MAX_CHAIN_WIDTH,
    AlignedNumber,
    TypesetColumn,
    get_rows,
    lay_out_table,
    measure_math,
)
from exactstat.render.math import Blank, Math, MathRow, Numeral

# Markdown converted to LaTeX would lose the characters that the text font lacks, such as β. So LaTeX output
# gets our own LaTeX and skips the Markdown: by the div in Quarto, and by \iffalse in plain pandoc.
# The LaTeX writer escapes every backtick, so none can close the fence.
FRAGMENT_TEMPLATE = r"""```{{=latex}}
{latex}\iffalse
```

::: {{.content-hidden when-format="latex"}}
{markdown}
:::

```{{=latex}}
\fi
```
"""
# As in a LaTeX fragment, `check` must not read a display as one of the host document.
SKIP_DIRECTIVE = "<!-- skip -->"
# The digits on a line of pandoc's default Word document, in the widest usual font.
MAX_TABLE_WIDTH = 60
# pandoc takes column widths from the dashes below the header only if a line is longer than 72 characters.
DELIMITER_ROW_LENGTH = 100


def write_document(document: Document) -> str:
    return FRAGMENT_TEMPLATE.format(
        latex=latex.write_document(document, fragment=True),
        markdown=_FragmentWriter().write_document(document),
    )


class _FragmentWriter(MarkdownWriter):
    """Writes equations and tables that survive the conversion to Word, without GitHub's restrictions."""

    @override
    def _write_block(self, block: Block, document: Document) -> str:
        if not isinstance(block, Verbatim):
            return super()._write_block(block, document)
        # pandoc copies a code block to LaTeX unescaped, where a \fi in it would end the skipped part.
        lines = (Code(line.replace(" ", "\u00a0")) for line in split_printable_lines(block.text))
        return "\n".join(f"| {self._write_inline(line)}" for line in lines)

    @override
    def _write_math(self, node: Math, is_delimited: bool = True) -> str:
        source = _write_source(lay_out_math(node, "inline"))
        if isinstance(node, Numeral | Blank) or not source:
            return self._write_inline(str(node))
        # A digit after the closing dollar would cancel the math, so a span separates them.
        return f"${source}$" if is_delimited else f"${source}$[]{{}}"

    @override
    def _write_display(self, chain: EquationChain) -> str:
        """Write one display for each line, because LibreOffice cannot read pandoc's alignments."""
        left, lines = break_chain(chain, MAX_CHAIN_WIDTH, measure_math, "display")
        paragraphs = []
        for index, line in enumerate(lines):
            nodes = [left, *line.nodes] if left and not index else line.nodes
            paragraphs += [
                SKIP_DIRECTIVE,
                f"$${_write_source(MathRow(nodes))}$$",
                self._write_line(line.reason),
            ]
        return "\n\n".join(filter(None, paragraphs))

    @override
    def _write_table(self, table: Table) -> str:
        parts = map(self._write_table_part, lay_out_table(table, MAX_TABLE_WIDTH))
        return "\n\n".join(filter(None, (self._write_inline(Emphasis(table.caption)), *parts)))

    def _write_table_part(self, part: list[TypesetColumn]) -> str:
        def write_cell(cell: Text | AlignedNumber) -> str:
            return self._write_inline(format_number_cell(cell) if isinstance(cell, AlignedNumber) else cell)

        widths = [column.width + COLUMN_GAP for column in part]
        delimiters = (
            ("-" * (DELIMITER_ROW_LENGTH * width // sum(widths))).join(ALIGNMENT_MARKERS[column.align])
            for column, width in zip(part, widths, strict=True)
        )
        header = (write_cell(column.header) for column in part)
        rows = [header, delimiters, *(map(write_cell, row) for row in get_rows(part))]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _write_source(node: Math) -> str:
    # knitr runs the text between backticks as code, even inside math.
    return write_equation(node).strip().replace("`", "‘")
