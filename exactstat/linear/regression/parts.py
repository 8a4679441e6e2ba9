"""The optional parts of a regression: their computation, and the options that exclude each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from exactstat.errors import InputError
from exactstat.linear.fit import Fit
from exactstat.linear.regression.requests import RegressionRequest
lazy from exactstat.linear.inference.hypotheses import HypothesisTest
lazy from exactstat.linear.inference.prediction import Prediction
lazy from exactstat.linear.regression.box_cox import estimate_box_cox
lazy from exactstat.linear.regression.calibration import compute_calibration
lazy from exactstat.linear.regression.families import compute_family
lazy from exactstat.linear.regression.selection import select_model

# A dataclass evaluates its annotations, which would load lazy imports for every fit.
if TYPE_CHECKING:
    from exactstat.linear.regression.box_cox import BoxCox
    from exactstat.linear.regression.calibration import Calibration
    from exactstat.linear.regression.families import IntervalFamily
    from exactstat.linear.regression.selection import ModelSelection


@dataclass(frozen=True)
class RegressionParts:
    request: RegressionRequest = field(default_factory=RegressionRequest)
    selection: ModelSelection | None = None
    family: IntervalFamily | None = None
    calibration: Calibration | None = None
    box_cox: BoxCox | None = None


def compute_regression_parts(
    fit: Fit, request: RegressionRequest, predictions: Sequence[Prediction], tests: Sequence[HypothesisTest]
) -> RegressionParts:
    return RegressionParts(
        request,
        None if request.selection is None else select_model(fit, request.selection),
        None if request.family is None else compute_family(fit, request.family, predictions, tests),
        None if request.calibrate is None else compute_calibration(fit, request.calibrate),
        estimate_box_cox(fit) if request.box_cox else None,
    )


def reject_conflicts(option_name: str, other_options: Mapping[str, object], reason: str) -> None:
    """Raise `InputError` with `reason` if any of `other_options`, by name, is set."""
    for other_name, is_set in other_options.items():
        if is_set:
            raise InputError(f"{option_name} cannot be combined with {other_name}. {reason}")
