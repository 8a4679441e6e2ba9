"""A fit with its ANOVA table and the optional tests, predictions and diagnostics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactstat.errors import InputError
from exactstat.linear.fit import Estimate, Fit
from exactstat.linear.formula.binding import ModelCommand
from exactstat.linear.inference.anova_table import AnovaTable, build_anova_table
from exactstat.linear.inference.comparisons import (
    ComparisonRequest,
    MeanComparisons,
    SimpleEffects,
    compare_means,
    compute_simple_effects,
)
from exactstat.linear.inference.term_tests import SSType
from exactstat.linear.model import Model
from exactstat.linear.regression.parts import RegressionParts, compute_regression_parts, reject_conflicts
from exactstat.linear.regression.requests import RegressionRequest
lazy from exactstat.linear.designs.effects import estimate_effects
lazy from exactstat.linear.designs.incomplete_blocks import analyze_incomplete_blocks
lazy from exactstat.linear.designs.nonadditivity import run_nonadditivity_test
lazy from exactstat.linear.diagnostics import model_diagnostics
lazy from exactstat.linear.inference.groups import (
    compute_group_statistics,
    run_bartlett_test,
    run_levene_test,
    run_welch_test,
)
lazy from exactstat.linear.inference.hypotheses import run_coefficient_test
lazy from exactstat.linear.inference.nested_models import compare_models, run_lack_of_fit_test
lazy from exactstat.linear.inference.prediction import compute_prediction
lazy from exactstat.linear.mixed import components
lazy from exactstat.linear.regression.back_transformation import BackTransformation, transform_back

# A dataclass evaluates its annotations, which would load lazy imports for every fit.
if TYPE_CHECKING:
    from exactstat.linear.designs.effects import FactorialEffects
    from exactstat.linear.designs.incomplete_blocks import IncompleteBlocks
    from exactstat.linear.designs.nonadditivity import NonadditivityTest
    from exactstat.linear.diagnostics.model_diagnostics import Diagnostics
    from exactstat.linear.inference.groups import BartlettTest, GroupStatistics, LeveneTest, WelchTest
    from exactstat.linear.inference.hypotheses import HypothesisTest
    from exactstat.linear.inference.means import ContrastTests
    from exactstat.linear.inference.nested_models import LackOfFitTest, ModelComparison
    from exactstat.linear.inference.pairwise import PairwiseComparisons
    from exactstat.linear.inference.prediction import Prediction
    from exactstat.linear.inference.trend import Trend
    from exactstat.linear.mixed.components import RandomEffectsSummary
    from exactstat.linear.mixed.mixed_fit import MixedFit
    from exactstat.linear.regression.estimated_weights import WeightEstimation
    from exactstat.linear.regression.robust import RobustInference

EQUAL_VARIANCES_REASON = "That method assumes equal error variances."

# The fields of `AnalysisRequest` whose results allow for random effects.
_RANDOM_EFFECTS_FIELDS = (
    *(field.name for field in fields(ComparisonRequest)),
    "levene",
    "bartlett",
    "diagnostics",
)
_OPTION_NAMES = {"tests": "test", "predictions": "predict", "block_factors": "block-factor"}


@dataclass(frozen=True)
class AnalysisRequest(ComparisonRequest):
    """The optional results to compute in addition to the fit and its table."""

    tests: Sequence[str] = ()
    effects: bool = False
    block_factors: Sequence[str] = ()
    nonadditivity: bool = False
    welch: bool = False
    levene: bool = False
    bartlett: bool = False
    lack_of_fit: bool = False
    predictions: Sequence[str | Mapping[str, Any]] = ()
    diagnostics: bool = False
    regression: RegressionRequest = field(default_factory=RegressionRequest)


@dataclass(frozen=True)
class Analysis:
    command: ModelCommand
    fit: Fit
    table: AnovaTable
    comparison: ModelComparison | None = None
    tests: Sequence[HypothesisTest] = ()
    contrasts: ContrastTests | None = None
    trend: Trend | None = None
    pairs: PairwiseComparisons | None = None
    simple_effects: SimpleEffects | None = None
    effects: FactorialEffects | None = None
    nonadditivity: NonadditivityTest | None = None
    welch: WelchTest | None = None
    levene: LeveneTest | None = None
    bartlett: BartlettTest | None = None
    lack_of_fit: LackOfFitTest | None = None
    predictions: Sequence[Prediction] = ()
    diagnostics: Diagnostics | None = None
    random_effects: RandomEffectsSummary | None = None
    regression: RegressionParts = field(default_factory=RegressionParts)
    robust: RobustInference | None = None
    weight_estimation: WeightEstimation | None = None

    @classmethod
    def from_fit(
        cls, command: ModelCommand, fit: Fit, ss_type: SSType | None, comparison_model: Model | None = None
    ) -> Analysis:
        comparison = None if comparison_model is None else compare_models(fit, comparison_model)
        return cls(command, fit, build_anova_table(fit, ss_type), comparison)

    @classmethod
    def from_mixed_fit(cls, fit: MixedFit) -> Analysis:
        return cls("anova", fit, fit.table, random_effects=components.RandomEffectsSummary.from_fit(fit))

    @cached_property
    def groups(self) -> list[GroupStatistics]:
        """The statistics of each group in a one-way ANOVA; otherwise empty."""
        model = self.fit.model
        return (
            compute_group_statistics(self.fit, model.factors[0])
            if self.command == "anova" and model.is_one_way
            else []
        )

    @property
    def mean_comparisons(self) -> MeanComparisons:
        return MeanComparisons(self.contrasts, self.trend, self.pairs)

    @cached_property
    def incomplete_blocks(self) -> IncompleteBlocks | None:
        """The intrablock analysis, if this is the ANOVA of a balanced incomplete block design."""
        model = self.fit.model
        if self.command != "anova" or not model.is_additive_in_factors(2):
            return None
        contrasts = self.trend.contrasts if self.trend else self.contrasts
        means = self.pairs.marginal_means if self.pairs else contrasts.means if contrasts else None
        # Type I adjusts only the last term.
        default_factor = model.factors[-1 if self.table.ss_type == 1 else 0]
        return analyze_incomplete_blocks(self.fit, means.factor if means else default_factor)

    @property
    def coefficients(self) -> Sequence[Estimate]:
        """The coefficients, with robust standard errors if those were requested."""
        return self.fit.coefficients if self.robust is None else self.robust.coefficients

    @cached_property
    def back_transformation(self) -> BackTransformation | None:
        expression = self.fit.model.response.parts[0].expression
        if self.command != "regress" or expression is None:
            return None
        return transform_back(expression, self.coefficients, self.predictions)

    @property
    def has_regression_parts(self) -> bool:
        return bool(self.regression.request or self.robust or self.back_transformation)

    def apply_request(self, request: AnalysisRequest) -> Analysis:
        fit = self.fit
        if self.random_effects is not None:
            _reject_fixed_effect_options(request)
        self._reject_conflicts(request)
        if request.block_factors and not request.effects:
            raise InputError("--block-factor has no effect without --effects. Add it.")
        effects = estimate_effects(fit, request.block_factors) if request.effects else self.effects
        table = self.table if effects is None else effects.table
        comparisons = compare_means(
            fit, request, lambda: table if table.ss_type else build_anova_table(fit, 2)
        )
        analysis = replace(
            self,
            tests=[run_coefficient_test(fit, text) for text in request.tests],
            table=table,
            effects=effects,
            nonadditivity=run_nonadditivity_test(fit) if request.nonadditivity else None,
            contrasts=comparisons.contrasts,
            trend=comparisons.trend,
            pairs=comparisons.pairs,
            simple_effects=None if request.by is None else compute_simple_effects(fit, request),
            welch=run_welch_test(fit) if request.welch else None,
            levene=run_levene_test(fit) if request.levene else None,
            bartlett=run_bartlett_test(fit) if request.bartlett else None,
            lack_of_fit=run_lack_of_fit_test(fit) if request.lack_of_fit else None,
            predictions=[compute_prediction(fit, point) for point in request.predictions],
            diagnostics=model_diagnostics.Diagnostics(fit) if request.diagnostics else None,
        )
        if self.robust is not None:
            analysis = replace(analysis, tests=list(map(self.robust.covariance.revise_test, analysis.tests)))
        parts = compute_regression_parts(fit, request.regression, analysis.predictions, analysis.tests)
        predictions = analysis.predictions if parts.family is None else parts.family.predictions
        return replace(analysis, regression=parts, predictions=predictions)

    def _reject_conflicts(self, request: AnalysisRequest) -> None:
        regression = request.regression
        inference_options: dict[str, object] = {
            "--compare": self.comparison,
            "--predict": request.predictions,
            "--family": regression.family,
            "--calibrate": regression.calibrate is not None,
            "--lack-of-fit": request.lack_of_fit,
            "--box-cox": regression.box_cox,
            "--intervals": regression.shows_intervals,
        }
        design_options = {
            "a comparison of means": request.pairs or request.contrasts or request.trend or request.by,
            "--effects": request.effects,
            "--nonadditivity": request.nonadditivity,
        }
        if self.fit.model.weights is not None:
            reject_conflicts("--weights", design_options, EQUAL_VARIANCES_REASON)
        if self.weight_estimation is not None:
            reject_conflicts(
                "--estimate-weights",
                {"--select": regression.selection, "--box-cox": regression.box_cox},
                "The weights belong to one model. Choose the model first.",
            )
        if self.robust is not None:
            options = inference_options | {"--select": regression.selection, "--ss": self.table.ss_type}
            reject_conflicts("--robust", options | design_options, EQUAL_VARIANCES_REASON)
        if regression.selection is not None:
            options = inference_options | {"--test": request.tests, "--diagnostics": request.diagnostics}
            reject_conflicts(
                "--select", options, "Select first, then run the command on the selected formula."
            )


def _reject_fixed_effect_options(request: AnalysisRequest) -> None:
    for name in (request_field.name for request_field in fields(request)):
        if name not in _RANDOM_EFFECTS_FIELDS and getattr(request, name):
            raise create_fixed_effects_error("--" + _OPTION_NAMES.get(name, name).replace("_", "-"))


def create_fixed_effects_error(feature_name: str) -> InputError:
    return InputError(
        f"{feature_name} assumes that every effect is fixed, so it does not apply with --random or Error()."
    )
