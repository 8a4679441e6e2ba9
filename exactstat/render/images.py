"""Convert figures to embedded or linked images, if matplotlib is installed."""

import os
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from importlib.util import find_spec
from typing import Literal

from exactstat.render.document import Block, Code, Emphasis, Figure, Note, Paragraph
from exactstat.render.files import write_atomically
lazy from exactstat.render.plotting import draw_panels

type ImageFormat = Literal["svg", "png", "pdf"]

LINKED_IMAGE_FORMATS: dict[str, ImageFormat] = {"latex": "pdf", "markdown": "png"}
IMAGE_DIRECTORY = "exactstat-plots"

MISSING_MATPLOTLIB_NOTICE = Paragraph(
    [Emphasis("The plots are left out. To draw them: "), Code("pip install matplotlib")]
)


def drop_undrawable_figures(blocks: Sequence[Block]) -> Sequence[Block]:
    """If matplotlib is not installed, remove the figures from `blocks` and append an installation hint."""
    if find_spec("matplotlib") or (remaining_blocks := _map_figures(blocks, lambda _: [])) == list(blocks):
        return blocks
    return [*remaining_blocks, MISSING_MATPLOTLIB_NOTICE]


def render_image(figure: Figure, image_format: ImageFormat) -> bytes:
    return draw_panels(figure.panels(), image_format)


def render_data_url(figure: Figure, image_format: Literal["svg", "png"]) -> str:
    media_type = {"svg": "image/svg+xml", "png": "image/png"}[image_format]
    return f"data:{media_type};base64,{b64encode(render_image(figure, image_format)).decode()}"


def link_images(blocks: Sequence[Block], format: str) -> tuple[Sequence[Block], dict[str, bytes]]:
    """Return `blocks` with `path` set on each figure, and the image content for each path."""
    image_format, images = LINKED_IMAGE_FORMATS[format], {}

    def link_figure(figure: Figure) -> list[Block]:
        content = render_image(figure, image_format)
        # Naming by content hash prevents overwriting a different image of another document.
        path = f"{IMAGE_DIRECTORY}/{sha256(content).hexdigest()[:12]}.{image_format}"
        images[path] = content
        return [replace(figure, path=path)]

    return _map_figures(drop_undrawable_figures(blocks), link_figure), images


def save_images(document_path: str | os.PathLike[str], images: Mapping[str, bytes]) -> None:
    """Write `images` to their paths, relative to the directory of `document_path`."""
    document_directory = os.path.dirname(os.path.expanduser(document_path))
    for path, content in images.items():
        with suppress(OSError):  # If mkdir fails, write_atomically reports the error.
            os.mkdir(os.path.join(document_directory, IMAGE_DIRECTORY))
        write_atomically(os.path.join(document_directory, path), content)


def _map_figures(blocks: Sequence[Block], transform: Callable[[Figure], list[Block]]) -> list[Block]:
    def map_block(block: Block) -> list[Block]:
        if isinstance(block, Note) and (children := _map_figures(block.blocks, transform)) != list(
            block.blocks
        ):
            return [replace(block, blocks=children)]
        return transform(block) if isinstance(block, Figure) else [block]

    return [*map_block(block) for block in blocks]
