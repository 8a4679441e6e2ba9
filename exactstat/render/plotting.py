"""Draw panels with matplotlib. Avoiding pyplot leaves the user's figures and settings unchanged."""

import io
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from exactstat.render.characters import escape_controls
from exactstat.render.figures import (
    DOTS_PER_INCH,
    GREY,
    ErrorBars,
    FloatSequence,
    HorizontalLine,
    Layer,
    Panel,
    PointLabels,
    Points,
    Polyline,
    Segments,
    ShadedBand,
    VerticalLine,
)

PALETTE = ("#1f5fa8", "#c5221f", "#1a7f37", "#c47f00", "#7b4ea3", "#0f8b8d", "#8c564b", "#c2529b")
MARKERS = "osD^vP"
ROW_SIZE_INCHES = {1: (4.9, 3.0), 2: (6.3, 2.9), 3: (6.3, 2.6)}
"""The width and height of one row of panels, by the number of panels in the row."""
MAX_VECTOR_POINT_COUNT = 1500
"""A layer with more points is downsampled and rasterised."""
DOWNSAMPLING_GRID_SIZE = 250
MAX_TICK_COUNT, MAX_LEGEND_ENTRY_COUNT = 24, 12

METADATA_WITHOUT_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

STYLE: dict[str, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-4, 7),
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.3,
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "exactstat",
    "agg.path.chunksize": 5000,
}
# Matplotlib's settings are global, and a caller may draw from several threads.
_MATPLOTLIB_LOCK = threading.Lock()


def draw_panels(panels: Sequence[Panel], format: str) -> bytes:
    column_count = len(panels) if len(panels) <= 3 else 2
    row_count = -(-len(panels) // column_count)
    width, height = ROW_SIZE_INCHES[column_count]
    with _MATPLOTLIB_LOCK, matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # SVG keeps labels as text, which the viewer draws with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height * row_count), layout="constrained")
        legend: dict[str, Artist] = {}
        for index, panel in enumerate(panels, start=1):
            legend |= _draw_panel(
                figure.add_subplot(row_count, column_count, index),
                panel,
                max_width=int(12 * width / column_count),
            )
        if 0 < len(legend) <= MAX_LEGEND_ENTRY_COUNT:
            labels = [_wrap_label(label, 44) for label in legend]
            legend_column_count = max(1, min(4, int(15 * width) // (min(44, max(map(len, legend))) + 7)))
            figure.legend(
                list(legend.values()), labels, loc="outside lower center", ncols=legend_column_count
            )
        buffer = io.BytesIO()
        figure.savefig(buffer, format=format, dpi=DOTS_PER_INCH, metadata=METADATA_WITHOUT_DATE.get(format))
    return buffer.getvalue()


def _wrap_label(label: str, max_width: int) -> str:
    return textwrap.fill(escape_controls(label), max_width, max_lines=2, placeholder="…")


def _draw_panel(axes: Axes, panel: Panel, max_width: int) -> dict[str, Artist]:
    """Draw `panel` on `axes`, about `max_width` characters wide. Return the legend entries by label."""
    labelled_artists = [(layer.label, _draw_layer(axes, layer)) for layer in panel.layers]
    axes.set_title(_wrap_label(panel.title, max_width))
    axes.set_xlabel(_wrap_label(panel.x_label, max_width))
    axes.set_ylabel(_wrap_label(panel.y_label, 30))
    if category_count := len(panel.categories):
        tick_positions = range(0, category_count, -(-category_count // min(MAX_TICK_COUNT, max_width // 3)))
        tick_labels = [_wrap_label(panel.categories[index], 16) for index in tick_positions]
        labels_overlap = len(tick_labels) * (min(16, max(map(len, tick_labels))) + 1) > max_width
        rotation_options: dict[str, Any] = (
            {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if labels_overlap else {}
        )
        axes.set_xticks(tick_positions, tick_labels, **rotation_options)
        axes.set_xlim(-0.5, category_count - 0.5)
    if panel.y_starts_at_zero:
        axes.set_ylim(bottom=0)
    return {label: artist for label, artist in labelled_artists if label}


def _draw_layer(axes: Axes, layer: Layer) -> Artist:
    colour = "#777777" if layer.colour == GREY else PALETTE[layer.colour % len(PALETTE)]
    line_style = "--" if getattr(layer, "dashed", False) else "-"
    match layer:
        case Points(x, y) if len(x) > MAX_VECTOR_POINT_COUNT:
            marker_options: dict[str, Any] = {"ms": 1.6, "mew": 0, "alpha": 0.5, "zorder": 1.5}
            return axes.plot(*_downsample_points(x, y), "o", color=colour, rasterized=True, **marker_options)[
                0
            ]
        case Points(x, y):
            marker_size = 4.5 if len(x) <= 100 else 2.8
            return axes.plot(
                x, y, "o", color=colour, ms=marker_size, mec="white", mew=0.3, alpha=0.85, zorder=3
            )[0]
        case PointLabels(x, y, texts):
            placement: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "va": "center"}
            for text, position in zip(texts, zip(x, y, strict=True), strict=True):
                annotation = axes.annotate(_wrap_label(text, 30), position, (-5, 0), **placement)
            return annotation
        case Polyline(x, y, has_markers=has_markers):
            marker = MARKERS[layer.colour % len(MARKERS)] if has_markers else ""
            return axes.plot(x, y, color=colour, linestyle=line_style, marker=marker, ms=4)[0]
        case ShadedBand(x, low, high):
            # A tail area is small, so it needs a higher opacity than a band around a line.
            alpha = 0.18 if np.any(low) else 0.5
            return axes.fill_between(x, low, high, color=colour, alpha=alpha, linewidth=0)
        case Segments(x0, y0, x1, y1):
            x0, y0, x1, y1 = (
                _downsample_points(x0, y0, x1, y1) if len(x0) > MAX_VECTOR_POINT_COUNT else (x0, y0, x1, y1)
            )
            # One line with NaN separators draws much faster than one line per segment.
            separators = np.full(len(x0), np.nan)
            xs, ys = (np.column_stack((*endpoints, separators)).ravel() for endpoints in ((x0, x1), (y0, y1)))
            return axes.plot(xs, ys, color=colour, linewidth=1, rasterized=len(x0) > MAX_VECTOR_POINT_COUNT)[
                0
            ]
        case ErrorBars(x, y, low, high):
            axes.vlines(x, low, high, color=colour, zorder=4)
            axes.plot([*x, *x], [*low, *high], "_", color=colour, ms=7, mew=1.3, zorder=4)
            return axes.plot(x, y, "D", color=colour, ms=4, zorder=4)[0]
        case VerticalLine(position):
            return axes.axvline(position, color=colour, linestyle=line_style, linewidth=1)
        case HorizontalLine(position):
            return axes.axhline(position, color=colour, linestyle=line_style, linewidth=0.8)
    raise TypeError(f"Unsupported layer type: {type(layer).__name__}")


def _downsample_points(*coordinates: FloatSequence) -> NDArray[Any]:
    """Keep one point per occupied grid cell. Unlike random sampling, this preserves every outlier."""
    points = np.array(coordinates, dtype=float)
    points = points[:, np.isfinite(points).all(axis=0)]
    cell_indices = np.zeros(points.shape[1], dtype=np.int64)
    for values in points if points.size else ():
        cell_indices = cell_indices * (DOWNSAMPLING_GRID_SIZE + 1) + (
            (values - values.min()) / (np.ptp(values) or 1) * DOWNSAMPLING_GRID_SIZE
        ).astype(np.int64)
    return points[:, np.unique(cell_indices, return_index=True)[1]]
