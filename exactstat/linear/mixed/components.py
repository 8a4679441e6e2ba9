"""Variance components by the ANOVA method, with their intervals and the intraclass correlation."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from exactstat.arithmetic.value import Rational, Undefined, Value, sum_values
from exactstat.linear.decomposition.design import combine_rows
from exactstat.linear.error_term import ERROR_LABEL, MeanSquareCombination, evaluate_combination
from exactstat.linear.fit import CONSTANT_RESPONSE, Estimate
from exactstat.linear.inference.margins import MarginalGrid
from exactstat.linear.mixed.mixed_fit import MixedFit
from exactstat.relations.catalogue import components

NOT_POSITIVE = Undefined("a variance whose estimate is not positive has no χ² interval")
TOO_FEW_DF = Undefined("an estimate on less than 1 degree of freedom has no usable χ² interval")


@dataclass(frozen=True)
class VarianceComponent:
    """`estimate` may be negative. `sd` and `proportion`, its share of the total, then take it as 0."""

    source: str
    estimate: Value
    sd: Value
    proportion: Value
    df: Value
    lower: Value
    upper: Value
    combination: MeanSquareCombination = field(repr=False)


@dataclass(frozen=True)
class IntraclassCorrelation:
    """The correlation of two observations at one level of the only random term."""

    estimate: Value
    lower: Value
    upper: Value


@dataclass(frozen=True)
class RandomEffectsSummary:
    fit: MixedFit
    components: Sequence[VarianceComponent]
    """One for each random term, and then the error's."""
    intraclass_correlation: IntraclassCorrelation | None
    overall_mean: Estimate | None
    """The population mean, if no term is fixed."""

    @classmethod
    def from_fit(cls, fit: MixedFit) -> RandomEffectsSummary:
        estimates = _estimate_components(fit)
        return cls(
            fit,
            estimates,
            _estimate_intraclass_correlation(fit, estimates) if len(fit.random_terms) == 1 else None,
            _estimate_overall_mean(fit) if len(fit.random_terms) == len(fit.model.terms) else None,
        )

    @property
    def expected_mean_squares(self) -> dict[str, dict[str, Value]]:
        """The coefficient of each component in each row's expected mean square, without the fixed effects."""
        coefficients = self.fit.equations.coefficients
        rows = {source.term.label: coefficients[source.term] for source in self.fit.sources if source.df}
        rows[ERROR_LABEL] = {}
        return {
            source: {ERROR_LABEL: Rational(1)}
            | {term.label: row[term] for term in reversed(self.fit.random_terms) if term in row}
            for source, row in rows.items()
        }

    @property
    def negative_components(self) -> list[VarianceComponent]:
        return [component for component in self.components if component.estimate < 0]


def _estimate_components(fit: MixedFit) -> list[VarianceComponent]:
    combinations = {
        term.label: fit.equations.find_combination({term: Rational(1)}, 0) for term in fit.random_terms
    }
    combinations[ERROR_LABEL] = fit.equations.find_combination({}, 1)
    estimates = {source: evaluate_combination(combination) for source, combination in combinations.items()}
    total = sum_values(estimate for estimate, _ in estimates.values() if estimate > 0)

    def build_component(source: str, estimate: Value, df: Value) -> VarianceComponent:
        variance = estimate if estimate > 0 else Rational(0)
        lower: Value
        upper: Value
        if estimate <= 0:
            df = lower = upper = NOT_POSITIVE
        elif df < 1:
            lower = upper = TOO_FEW_DF
        else:
            lower = components.compute_lower_variance_limit(df, estimate, fit.alpha)
            upper = components.compute_upper_variance_limit(df, estimate, fit.alpha)
        proportion = components.compute_variance_proportion(
            variance, total.attach_zero_reason(CONSTANT_RESPONSE)
        )
        return VarianceComponent(
            source, estimate, variance.sqrt(), proportion, df, lower, upper, combinations[source]
        )

    return [build_component(source, *estimate_and_df) for source, estimate_and_df in estimates.items()]


def _estimate_intraclass_correlation(
    fit: MixedFit, estimates: Sequence[VarianceComponent]
) -> IntraclassCorrelation:
    (term,), (component, error) = fit.random_terms, estimates
    row = next(row for row in fit.table.effects if row.term == term)
    assert row.f is not None
    size = fit.equations.coefficients[term][term]
    arguments = (row.f, size, fit.alpha, Rational(row.df), fit.error.df)
    return IntraclassCorrelation(
        components.compute_intraclass_correlation(component.estimate, error.estimate),
        components.compute_lower_intraclass_limit(*arguments),
        components.compute_upper_intraclass_limit(*arguments),
    )


def _estimate_overall_mean(fit: MixedFit) -> Estimate:
    grid = MarginalGrid(fit)
    blocks = fit.design.enumerate_blocks()
    return fit.estimate_row("Mean", combine_rows((1, grid.build_average_row(*block, {})) for block in blocks))
