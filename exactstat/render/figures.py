"""Plot data as layers of floats, which `plotting` draws.

Layers with the same `colour` index share a colour; GREY is for reference lines. A layer with a `label`
appears in the legend. Labels are plain text, so use Unicode (ȳ, R²). Pass all points: large layers are
downsampled.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

lazy from numpy.typing import NDArray

type FloatSequence = Sequence[float] | NDArray[Any]

BLUE, RED, GREEN, AMBER = range(4)
GREY = -1

DOTS_PER_INCH = 200


@dataclass(frozen=True)
class Layer:
    _: KW_ONLY
    label: str = ""
    colour: int = BLUE


@dataclass(frozen=True)
class Points(Layer):
    x: FloatSequence
    y: FloatSequence


@dataclass(frozen=True)
class PointLabels(Layer):
    """`texts`, each to the left of its point."""

    x: FloatSequence
    y: FloatSequence
    texts: Sequence[str]


@dataclass(frozen=True)
class Polyline(Layer):
    x: FloatSequence
    y: FloatSequence
    dashed: bool = False
    has_markers: bool = False
    """Whether each point has a marker, as in an interaction plot."""


@dataclass(frozen=True)
class ShadedBand(Layer):
    """The shaded area between the curves `low` and `high`, such as a confidence band or a tail area."""

    x: FloatSequence
    low: FloatSequence
    high: FloatSequence


@dataclass(frozen=True)
class Segments(Layer):
    """Line segments from (x0, y0) to (x1, y1), such as residuals."""

    x0: FloatSequence
    y0: FloatSequence
    x1: FloatSequence
    y1: FloatSequence


@dataclass(frozen=True)
class ErrorBars(Layer):
    """Estimates `y` with intervals from `low` to `high`."""

    x: FloatSequence
    y: FloatSequence
    low: FloatSequence
    high: FloatSequence


@dataclass(frozen=True)
class VerticalLine(Layer):
    x: float
    dashed: bool = False


@dataclass(frozen=True)
class HorizontalLine(Layer):
    y: float
    dashed: bool = False


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `categories` are the tick labels at x = 0, 1, 2, …"""

    layers: Sequence[Layer]
    x_label: str = ""
    y_label: str = ""
    title: str = ""
    categories: Sequence[str] = ()
    y_starts_at_zero: bool = False
    """Whether the y axis starts at 0, as under a density."""
