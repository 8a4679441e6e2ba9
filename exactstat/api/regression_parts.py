"""The typed results that are particular to `regress`."""

from exactstat.api.fields import Field, Number, ResultRow
from exactstat.api.parts import PartResult


class CriteriaRow(ResultRow):
    """`aic` and `bic` are those of R's AIC(). The relative ones are n ln(SSE/n) plus the penalty."""

    log_likelihood = Field[Number]()
    aic = Field[Number]()
    bic = Field[Number]()
    relative_aic = Field[Number]()
    relative_bic = Field[Number]()


class IntervalRow(ResultRow):
    estimate = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class RobustRow(ResultRow):
    """Wald's test of all slopes. `f` and `p` are None unless there are an intercept and a slope."""

    method = Field[str]()
    df = Field[int]()
    f = Field[Number | None]()
    p = Field[Number | None]()


class SimultaneousIntervalRow(ResultRow):
    term = Field[str]()
    estimate = Field[Number]()
    std_error = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class MedianRatioRow(ResultRow):
    term = Field[str]()
    estimate = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class MedianPredictionRow(ResultRow):
    at = Field[str]()
    median = Field[Number]()
    median_lower = Field[Number]()
    median_upper = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class BackTransformationRow(ResultRow):
    response = Field[str]()
    base = Field[str]()
    coefficients = Field(MedianRatioRow.wrap_all)
    predictions = Field(MedianPredictionRow.wrap_all)


class ProfilePointRow(ResultRow):
    power = Field[Number]()
    ss_error = Field[Number]()


class CandidateRow(ResultRow):
    terms = Field[list[str]]()
    rank = Field[int]()
    ss_error = Field[Number]()
    r_squared = Field[Number]()
    adjusted_r_squared = Field[Number]()
    cp = Field[Number]()
    relative_aic = Field[Number]()
    relative_bic = Field[Number]()
    press = Field[Number | None]()


class SelectionMoveRow(ResultRow):
    action = Field[str]()
    term = Field[str]()
    df = Field[int]()
    ss = Field[Number]()
    f = Field[Number]()
    p = Field[Number]()
    model = Field(CandidateRow)


class SelectionStepRow(ResultRow):
    """The `moves` from `model`, best first. `is_final` if none was made; otherwise the first was."""

    model = Field(CandidateRow)
    moves = Field(SelectionMoveRow.wrap_all)
    is_final = Field[bool]()


class SelectionResult(PartResult):
    """`candidates` are the best subsets of each size or, for a search, the models on its `path`."""

    method = Field[str]()
    criterion = Field[str]()
    terms = Field[list[str]]()
    formula = Field[str]()
    candidates = Field(CandidateRow.wrap_all)
    path = Field(SelectionStepRow.wrap_all)

    @property
    def _source(self) -> object:
        return self._analysis.regression.selection


class FamilyResult(PartResult):
    """`intervals` are for coefficients, tests or mean responses; `new_intervals` for new values."""

    method = Field[str]()
    multiplier = Field[Number]()
    intervals = Field(SimultaneousIntervalRow.wrap_all)
    new_multiplier = Field[Number | None]()
    new_intervals = Field(SimultaneousIntervalRow.wrap_all)

    @property
    def _source(self) -> object:
        return self._analysis.regression.family


class CalibrationResult(PartResult):
    """`lower` and `upper` are Fieller's exact limits."""

    observed = Field[Number]()
    estimate = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()
    std_error = Field[Number]()
    approximate_lower = Field[Number]()
    approximate_upper = Field[Number]()
    g = Field[Number]()
    extrapolation = Field[str | None]()

    @property
    def _source(self) -> object:
        return self._analysis.regression.calibration


class BoxCoxResult(PartResult):
    """`estimate` is λ, which JSON also gives as `lambda`."""

    estimate = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()
    suggested = Field[Number | None]()
    profile = Field(ProfilePointRow.wrap_all)

    @property
    def _source(self) -> object:
        return self._analysis.regression.box_cox
