"""Write a document as the outputs of a notebook cell, from which Quarto and nbconvert pick a format.

Each plot is a separate output: LaTeX cannot embed an image, but a converter saves an image output as a file.
"""

import struct
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from exactstat.render.document import Block, Document, Emphasis, Figure, Paragraph, to_plain_text
from exactstat.render.figures import DOTS_PER_INCH
from exactstat.render.formats import html
from exactstat.render.images import drop_undrawable_figures, render_image

CSS_PIXELS_PER_INCH = 96
PNG_WIDTH_OFFSET = 16


@dataclass(frozen=True)
class CellOutput:
    """`data` and `metadata` are keyed by media type."""

    data: dict[str, str]
    metadata: dict[str, Any] = field(default_factory=dict)


def build_outputs(document: Document) -> Iterator[CellOutput]:
    has_font = False
    for part in _split_at_figures(document):
        if isinstance(part, Figure):
            yield _build_image_output(part)
            continue
        # Quarto would otherwise parse each table, equation chains included, and rewrite it with stripes.
        body = html.write_body(part).replace("<table", '<table data-quarto-disable-processing="true"')
        # The outputs of a cell share a page, so one copy of the math font serves them all.
        style = html.load_stylesheet() if has_font else html.build_stylesheet(body)
        has_font |= style != html.load_stylesheet()
        yield CellOutput(
            {
                "text/plain": repr(part),
                "text/html": f"<style>\n{style}</style>\n{body}\n",
                "text/markdown": part.render("markdown", fragment=True),
                "text/latex": part.render("latex", fragment=True),
            }
        )


def _split_at_figures(document: Document) -> Iterator[Document | Figure]:
    """Yield the figures of `document` and the parts between them. A caption opens the next part."""
    title = document.title
    blocks: list[Block] = []
    for block in drop_undrawable_figures(document.blocks):
        if not isinstance(block, Figure):
            blocks.append(block)
            continue
        if title or blocks:
            yield Document(title, blocks)
        yield block
        title, blocks = "", [Paragraph(Emphasis(block.caption))]
    yield Document(title, blocks)


def _build_image_output(figure: Figure) -> CellOutput:
    image, description = render_image(figure, "png"), to_plain_text(figure.caption)
    (pixel_width,) = struct.unpack_from(">I", image, PNG_WIDTH_OFFSET)
    width = round(pixel_width * CSS_PIXELS_PER_INCH / DOTS_PER_INCH)
    return CellOutput(
        {"text/plain": f"<plot: {description}>", "image/png": b64encode(image).decode()},
        {"image/png": {"width": width, "alt": description}},
    )
