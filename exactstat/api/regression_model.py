"""`RegressionModel`, the result of `regress`."""

from collections.abc import Mapping, Sequence
from typing import Any

from exactstat.api.model import LinearModel
from exactstat.api.regression_parts import (
    BackTransformationRow,
    BoxCoxResult,
    CalibrationResult,
    CriteriaRow,
    FamilyResult,
    IntervalRow,
    RobustRow,
    SelectionResult,
)
from exactstat.api.specification import normalize_to_list
from exactstat.linear.analysis import AnalysisRequest
from exactstat.linear.regression.requests import RegressionRequest, SelectionRequest
lazy from exactstat.linear.regression.criteria import compute_criteria
lazy from exactstat.linear.regression.intervals import estimate_correlation, estimate_error_variance

type PredictorValues = str | Mapping[str, Any]


class RegressionModel(LinearModel):
    @property
    def criteria(self) -> CriteriaRow:
        """The log-likelihood, AIC and BIC."""
        return CriteriaRow(compute_criteria(self._fit))

    @property
    def error_variance(self) -> IntervalRow:
        """The estimate of σ², with its interval."""
        return IntervalRow(estimate_error_variance(self._fit))

    @property
    def correlation(self) -> IntervalRow | None:
        """r, with Fisher's interval for ρ. None unless the model is an unweighted simple regression."""
        interval = estimate_correlation(self._fit)
        return None if interval is None else IntervalRow(interval)

    @property
    def robust(self) -> RobustRow | None:
        """The robust test of all slopes, if the model was fitted with `robust`."""
        return None if self._analysis.robust is None else RobustRow(self._analysis.robust)

    @property
    def back_transformed(self) -> BackTransformationRow | None:
        """For a logged response, the coefficients and the `predict` of `regress`, transformed back."""
        transformation = self._analysis.back_transformation
        return None if transformation is None else BackTransformationRow(transformation)

    def select(
        self, method: str, criterion: str | None = None, *, enter: Any = None, remove: Any = None
    ) -> SelectionResult:
        """Select terms by `method` (all, forward, backward or stepwise) and `criterion` (by default, aic)."""
        request = RegressionRequest(selection=SelectionRequest(method, criterion, enter, remove))
        return SelectionResult(self, AnalysisRequest(regression=request))

    def family(
        self,
        method: str,
        *,
        predict: PredictorValues | Sequence[PredictorValues] | None = None,
        test: str | Sequence[str] | None = None,
    ) -> FamilyResult:
        """Return simultaneous intervals by `method`, for `predict`, `test` or else the coefficients."""
        request = AnalysisRequest(
            tests=normalize_to_list(test),
            predictions=normalize_to_list(predict),
            regression=RegressionRequest(family=method),
        )
        return FamilyResult(self, request)

    def calibrate(self, observed: Any) -> CalibrationResult:
        """Estimate the predictor from `observed`, one new value of the response."""
        return CalibrationResult(self, AnalysisRequest(regression=RegressionRequest(calibrate=observed)))

    def box_cox(self) -> BoxCoxResult:
        """Estimate the power of the response that maximizes the likelihood."""
        return BoxCoxResult(self, AnalysisRequest(regression=RegressionRequest(box_cox=True)))
