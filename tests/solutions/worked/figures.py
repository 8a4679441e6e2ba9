"""Inspect the figures of a worked solution."""

from exactstat.render.document import Figure
from tests.render.programs import require_dependencies
lazy from exactstat.render.plotting import draw_panels


def render_figure(document, caption_prefix):
    """Return the SVG text of the figure of `document` whose caption starts with `caption_prefix`."""
    require_dependencies("matplotlib")
    (figure,) = (
        block
        for block in document.blocks
        if isinstance(block, Figure) and block.caption[0].startswith(caption_prefix)
    )
    return draw_panels(figure.panels(), "svg").decode()
