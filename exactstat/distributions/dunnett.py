"""Dunnett's two-sided distribution, for comparisons with a control. Accurate to about 12 digits."""

from flint import arb, fmpq

from exactstat.arithmetic.value import Operand, Rational, Undefined, Value
from exactstat.distributions.distribution import check_df, compute_guarded_ball
from exactstat.distributions.families import T
from exactstat.distributions.quadrature import QuadratureDistribution, compute_relative_radius
from exactstat.errors import InputError
lazy from exactstat.distributions.dunnett_integrals import compute_scaled_dunnett_tail

# The step of the quadrature shrinks with the root of 1 minus the largest squared loading.
MAX_SQUARED_LOADING = Rational(9999, 10_000)
MAX_QUADRATURE_WORK = 1500


class Dunnett(QuadratureDistribution):
    """The largest |t| of two or more statistics on a finite `df`.

    The correlation of two of them is the product of their loadings, whose squares are `squared_loadings`.
    """

    symbol = "d"

    def __init__(self, df: Operand, *squared_loadings: Operand) -> None:
        super().__init__(df, *squared_loadings)

    def _validate_parameters(self) -> Undefined | None:
        self._df, *squared_loadings = self.parameters
        if any(loading > MAX_SQUARED_LOADING for loading in squared_loadings):
            raise InputError(
                "Dunnett's method is limited to groups of up to 9,999 times the size of the control."
            )
        self._variances = tuple(float(1 - loading) for loading in squared_loadings)
        if (work := len(set(self._variances)) / min(self._variances) ** 0.5) > MAX_QUADRATURE_WORK:
            raise InputError(
                "For Dunnett's method, the number of different group sizes times √(1 + largest size / "
                f"control's size) is limited to {MAX_QUADRATURE_WORK:,}, and it is {work:,.0f}. "
                "Use --pairs holm."
            )
        return check_df(self._df, min_exponent=-1)

    @property
    def _is_approximate(self) -> bool:
        return True

    def _enclose_tail_at_point(self, x: arb, is_upper: bool, bits: int) -> arb:
        df = compute_guarded_ball(self._df, bits)
        log_factor = (x * x / df).log1p()
        reduced_t = x * (-log_factor / 2).exp()
        scaled_area, error = compute_scaled_dunnett_tail(float(reduced_t), self._variances, float(df))
        error += (2 + len(self._variances)) * (
            compute_relative_radius(reduced_t) + compute_relative_radius(df)
        )
        upper_area = scaled_area * (arb(0, error) - df * log_factor / 2).exp()
        return upper_area if is_upper else 1 - upper_area

    def _estimate_critical_value(self, area: Value, is_upper: bool) -> Value:
        """Return Bonferroni's bound."""
        return T(self._df).isf(area / (2 * len(self._variances)))

    def _find_exact_upper_tail(self, x: Value) -> fmpq | None:
        return None

    def _find_exact_critical_value(self, area: fmpq) -> Value | None:
        return None
