"""The attributes of a model with random effects."""

from exactstat.api.fields import Field, Number, ResultRow, RowMapping
from exactstat.api.parts import AnalysisResult
from exactstat.api.rows import CoefficientRow
from exactstat.errors import InputError
lazy from exactstat.linear.mixed.components import RandomEffectsSummary


class VarianceComponentRow(ResultRow):
    """`estimate` may be negative. `sd` and `proportion`, its share of the total, then take it as 0."""

    source = Field[str]()
    estimate = Field[Number]()
    sd = Field[Number]()
    proportion = Field[Number]()
    df = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class IntraclassCorrelationRow(ResultRow):
    estimate = Field[Number]()
    lower = Field[Number]()
    upper = Field[Number]()


class RandomEffectsAttributes(AnalysisResult):
    """Each attribute raises `InputError` unless the model has `random` factors or Error()."""

    @property
    def expected_mean_squares(self) -> RowMapping[RowMapping[Number]]:
        """For each source, the coefficient of each variance component in its expected mean square."""
        rows = self._random_effects.expected_mean_squares
        return RowMapping({source: RowMapping(coefficients) for source, coefficients in rows.items()})

    @property
    def variance_components(self) -> RowMapping[Number]:
        """The estimated variance of each random term, and of the error."""
        return RowMapping({row.source: row.estimate for row in self._random_effects.components})

    @property
    def variance_intervals(self) -> RowMapping[VarianceComponentRow]:
        """Each variance component with its share of the total and its confidence interval."""
        return RowMapping({row.source: VarianceComponentRow(row) for row in self._random_effects.components})

    @property
    def intraclass_correlation(self) -> IntraclassCorrelationRow | None:
        """The intraclass correlation, or None if several terms are random."""
        correlation = self._random_effects.intraclass_correlation
        return None if correlation is None else IntraclassCorrelationRow(correlation)

    @property
    def overall_mean(self) -> CoefficientRow | None:
        """The estimate of the population mean, or None if a term is fixed."""
        mean = self._random_effects.overall_mean
        return None if mean is None else CoefficientRow(mean)

    @property
    def _random_effects(self) -> RandomEffectsSummary:
        if self._analysis.random_effects is None:
            raise InputError("The model has no random effects. Name them with random=, or write Error().")
        return self._analysis.random_effects
