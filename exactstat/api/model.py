"""`LinearModel`, the result of `regress` and `anova`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

lazy import sympy

from exactstat.api.designs import (
    EffectsResult,
    IncompleteBlocksResult,
    NonadditivityResult,
    SimpleEffectsResult,
    TrendResult,
)
from exactstat.api.fields import Number, ResultRow, RowMapping
from exactstat.api.mixed import RandomEffectsAttributes
from exactstat.api.parts import (
    BartlettResult,
    ComparisonResult,
    ContrastsResult,
    DiagnosticsResult,
    HypothesisTestResult,
    LackOfFitResult,
    LeveneResult,
    PairsResult,
    PredictionResult,
    WelchResult,
)
from exactstat.api.rows import CoefficientRow, EffectSizeRow, GroupRow, SourceRow
from exactstat.api.specification import ModelSpecification, normalize_to_list
from exactstat.arithmetic.rounding import to_sympy
from exactstat.errors import InputError
from exactstat.linear.analysis import AnalysisRequest, create_fixed_effects_error
from exactstat.linear.error_term import ERROR_LABEL
from exactstat.linear.inference.anova_table import TOTAL_LABEL
lazy from exactstat.linear import matrices
lazy from exactstat.linear.diagnostics.observations import Observations
lazy from exactstat.linear.inference.groups import compute_one_way_groups


class LinearModel(RandomEffectsAttributes):
    """A fitted model. Exact values are sympy rationals, surds or expressions; p values are sympy Floats."""

    def __init__(self, specification: ModelSpecification, request: AnalysisRequest) -> None:
        super().__init__(specification.run_analysis().apply_request(request), specification)
        self._fit = self._analysis.fit

    @property
    def n(self) -> int:
        """The number of observations used."""
        return self._fit.n

    @property
    def rank(self) -> int:
        """The number of linearly independent columns."""
        return self._fit.rank

    @property
    def r_squared(self) -> Number:
        """R², which is uncentred if the column space has no constant."""
        return to_sympy(self._fit.r_squared)

    @property
    def adjusted_r_squared(self) -> Number:
        return to_sympy(self._fit.adjusted_r_squared)

    @property
    def eta_squared(self) -> Number:
        """The proportion of the total sum of squares that the model explains. See also `effect_sizes`."""
        return self.r_squared

    @property
    def residual_sd(self) -> Number:
        """s, the square root of the error mean square."""
        return to_sympy(self._fit.residual_sd)

    @property
    def r(self) -> Number:
        """The correlation for one predictor, and otherwise the multiple correlation."""
        return to_sympy(self._fit.r)

    @property
    def f(self) -> Number:
        """The overall F statistic."""
        return to_sympy(self._fit.overall_test.f)

    @property
    def p(self) -> Number:
        """The p value of the overall F test."""
        return to_sympy(self._fit.overall_test.p)

    @property
    def fitted(self) -> list[Number]:
        return [to_sympy(row.fitted) for row in Observations(self._fit)]

    @property
    def residuals(self) -> list[Number]:
        return [to_sympy(row.residual) for row in Observations(self._fit)]

    @property
    def omitted(self) -> list[int]:
        """The line numbers, or the row numbers from 1, that were omitted for a missing value."""
        return list(self._fit.model.sample.omitted)

    @property
    def X(self) -> sympy.Matrix:
        """The design matrix."""
        return _convert_matrix(matrices.build_design_matrix(self._fit.fixed_fit))

    @property
    def y(self) -> sympy.Matrix:
        """The response, as a column vector."""
        return _convert_matrix(matrices.build_response_vector(self._fit.fixed_fit))

    @property
    def XtX(self) -> sympy.Matrix:
        return _convert_matrix(matrices.build_xtx(self._fit.fixed_fit))

    @property
    def XtX_inverse(self) -> sympy.Matrix:
        return _convert_matrix(matrices.build_xtx_inverse(self._fit.fixed_fit))

    @property
    def Xty(self) -> sympy.Matrix:
        return _convert_matrix(matrices.build_xty(self._fit.fixed_fit))

    @property
    def hat(self) -> sympy.Matrix:
        return _convert_matrix(matrices.build_hat_matrix(self._fit.fixed_fit))

    @property
    def coefficients(self) -> RowMapping[CoefficientRow]:
        return _index_rows((row.term, CoefficientRow(row)) for row in self._analysis.coefficients)

    @property
    def table(self) -> RowMapping[SourceRow]:
        """The ANOVA table by source, ending with Error and Total."""
        table = self._analysis.table
        effects = [
            (f"`{row.source}`" if row.source in (ERROR_LABEL, TOTAL_LABEL) else row.source, SourceRow(row))
            for row in table.effects
        ]
        return _index_rows(
            [*effects, (ERROR_LABEL, SourceRow(table.error)), (TOTAL_LABEL, SourceRow(table.total))]
        )

    @property
    def effect_sizes(self) -> RowMapping[EffectSizeRow]:
        if self._analysis.random_effects is not None:
            raise create_fixed_effects_error("effect_sizes")
        return _index_rows((row.source, EffectSizeRow(row)) for row in self._analysis.table.effect_sizes)

    @property
    def groups(self) -> RowMapping[GroupRow]:
        """The summary statistics of a one-way model, by level."""
        groups = compute_one_way_groups(self._fit, "A table of groups")
        return _index_rows((group.level, GroupRow(group)) for group in groups)

    def compare(self, formula: str) -> ComparisonResult:
        """Test this model against the nested model `formula`, on the rows that are complete for both."""
        return ComparisonResult(
            LinearModel(self._specification.replace_comparison(formula), AnalysisRequest())
        )

    def test(self, hypothesis: str) -> HypothesisTestResult:
        """Test `hypothesis`: `"2*x1 - x2 = 0.5"`, `"x1 = 0, x2 = 0"` (joint) or `"x1 > 0"` (one-sided)."""
        return HypothesisTestResult(self, AnalysisRequest(tests=[hypothesis]))

    def contrast(self, *contrasts: str, factor: str | None = None) -> ContrastsResult:
        """Test `contrasts`, such as `"A - (B + C)/2"`, among the means of `factor`."""
        return ContrastsResult(self, AnalysisRequest(contrasts=contrasts or [""], factor=factor))

    def pairs(
        self, method: str, *, factor: str | None = None, control: str | float | None = None
    ) -> PairsResult:
        """Compare all pairs of means by `method`, such as tukey, or the level `control` by dunnett."""
        return PairsResult(self, AnalysisRequest(pairs=method, factor=factor, control=control))

    def trend(self, *, factor: str | None = None) -> TrendResult:
        """Test the linear, quadratic and higher trends in the means of `factor`, whose levels are numbers."""
        return TrendResult(self, AnalysisRequest(trend=True, factor=factor))

    def simple_effects(
        self,
        by: str,
        *,
        factor: str | None = None,
        contrast: str | Sequence[str] | None = None,
        trend: bool = False,
        pairs: str | None = None,
        control: str | float | None = None,
    ) -> SimpleEffectsResult:
        """Test `factor` at each level of `by`, and make the comparisons of the other keywords at each."""
        request = AnalysisRequest(
            by=by,
            factor=factor,
            contrasts=normalize_to_list(contrast),
            trend=trend,
            pairs=pairs,
            control=control,
        )
        return SimpleEffectsResult(self, request)

    def effects(self, *, block_factor: str | Sequence[str] | None = None) -> EffectsResult:
        """Estimate the effects of two-level factors, in the blocks that `block_factor` labels."""
        return EffectsResult(
            self, AnalysisRequest(effects=True, block_factors=normalize_to_list(block_factor))
        )

    def incomplete_blocks(self) -> IncompleteBlocksResult:
        """Return the adjusted totals and means of a balanced incomplete block design."""
        result = IncompleteBlocksResult(self, AnalysisRequest())
        if result._source is None:
            raise InputError(
                f"{self._fit.model.formula!r} is not the ANOVA of a balanced incomplete block design: two "
                "additive factors, with blocks of one size, and every pair of treatments together equally "
                "often."
            )
        return result

    def nonadditivity(self) -> NonadditivityResult:
        """Run Tukey's test for nonadditivity in a two-way table with one observation in each cell."""
        return NonadditivityResult(self, AnalysisRequest(nonadditivity=True))

    def welch(self) -> WelchResult:
        """Run Welch's one-way test, which does not assume equal variances."""
        return WelchResult(self, AnalysisRequest(welch=True))

    def levene(self) -> LeveneResult:
        """Run Levene's test of equal variances, centred on the medians."""
        return LeveneResult(self, AnalysisRequest(levene=True))

    def bartlett(self) -> BartlettResult:
        """Run Bartlett's test of equal variances, which assumes normal errors."""
        return BartlettResult(self, AnalysisRequest(bartlett=True))

    def lack_of_fit(self) -> LackOfFitResult:
        """Split the error into `lack_of_fit` and `pure_error`, and test the first against the second."""
        return LackOfFitResult(self, AnalysisRequest(lack_of_fit=True))

    def predict(self, at: str | Mapping[str, Any] | None = None, /, **values: Any) -> PredictionResult:
        """Predict at `values`, as in `predict(x1=3, x2=5)`, or at `at`: a mapping or `"x1=3,x2=5"`."""
        if at is not None and values and not isinstance(at, Mapping):
            raise InputError(f"predict got both {at!r} and keyword values. Pass only one of them.")
        point = {**(at or {}), **values} if at is None or isinstance(at, Mapping) else at
        return PredictionResult(self, AnalysisRequest(predictions=[point]))

    def diagnostics(self) -> DiagnosticsResult:
        """Return the residuals, leverages and influence measures, with PRESS, Durbin-Watson and VIF."""
        return DiagnosticsResult(self, AnalysisRequest(diagnostics=True))


def _convert_matrix(entries: matrices.MatrixEntries) -> sympy.Matrix:
    return sympy.Matrix([[to_sympy(entry) for entry in row] for row in entries])


def _index_rows[R: ResultRow](named_rows: Iterable[tuple[str, R]]) -> RowMapping[R]:
    """Index the rows by name. A duplicate name, such as a column called Intercept, gets backticks."""
    rows: dict[str, R] = {}
    for name, row in named_rows:
        while name in rows:
            name = f"`{name}`"
        rows[name] = row
    return RowMapping(rows)
