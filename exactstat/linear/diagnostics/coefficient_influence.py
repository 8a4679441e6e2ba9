"""How each observation bears on one coefficient: DFBETAS, and the added-variable plot."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactstat.arithmetic.value import Rational, Value, sum_values, to_value
from exactstat.errors import InputError
from exactstat.linear import matrices
from exactstat.linear.diagnostics.observations import Observations
from exactstat.relations.catalogue import anova, diagnostics, inference

MAX_ROW_COUNT = 2000
MAX_COLUMN_COUNT = 12


@dataclass(frozen=True)
class CurvatureTest:
    """The F test for adding the square of a column to the model."""

    f: Value
    p: Value


class CoefficientInfluence:
    """Exact values for every row and column of a design matrix of full rank."""

    def __init__(self, observations: Observations) -> None:
        self.observations, self.fit = observations, observations.fit.fixed_fit
        fit = self.fit
        if fit.n > MAX_ROW_COUNT or fit.design.width > MAX_COLUMN_COUNT:
            raise InputError(
                f"DFBETAS and added-variable plots take up to {MAX_ROW_COUNT:,} rows and {MAX_COLUMN_COUNT} "
                f"coefficients, and the model has {fit.n:,} and {fit.design.width:,}."
            )
        self._inverse = matrices.build_xtx_inverse(fit)
        self._design_rows = matrices.build_design_matrix(fit)
        self._weights = list(map(observations.get_weight, range(fit.n)))

    def compute_column_residuals(self, column: int) -> list[Value]:
        """Return the residuals of `column` regressed on the other columns."""
        inverse_row = self._inverse[column]
        return [_compute_dot_product(inverse_row, row) / inverse_row[column] for row in self._design_rows]

    def compute_dfbetas(self, column: int) -> list[Value]:
        """Return the fall in the coefficient of `column`, in standard errors, on leaving out each row."""
        return [
            diagnostics.compute_dfbetas(
                row.studentized,
                row.leverage,
                diagnostics.compute_weighted_residual(residual, weight),
                self._inverse[column][column],
            )
            for row, residual, weight in zip(
                self.observations, self.compute_column_residuals(column), self._weights, strict=True
            )
        ]

    def run_curvature_test(self, column: int) -> CurvatureTest | None:
        """Test the square of `column`. Return None if the model already spans it."""
        squares = [row[column] ** 2 for row in self._design_rows]
        weighted_squares = [square * weight for square, weight in zip(squares, self._weights, strict=True)]
        products = [
            _compute_dot_product(weighted_squares, values) for values in zip(*self._design_rows, strict=True)
        ]
        unexplained_ss = _compute_dot_product(weighted_squares, squares) - _compute_dot_product(
            products, [_compute_dot_product(row, products) for row in self._inverse]
        )
        if not unexplained_ss.compute_sign():
            return None
        residuals = [row.residual for row in self.observations]
        ss = _compute_dot_product(weighted_squares, residuals) ** 2 / unexplained_ss
        df = to_value(self.fit.df_error - 1)
        remainder = (self.fit.ss_error - ss).attach_zero_reason("the fit with a square is perfect")
        f = anova.compute_f_ratio(ss, anova.compute_mean_square(remainder, df))
        return CurvatureTest(f, inference.compute_single_df_p_value(f, df))

    @property
    def dfbetas_cutoff(self) -> Value:
        return 2 / Rational(self.fit.n).sqrt()


def _compute_dot_product(first: Sequence[Value], second: Sequence[Value]) -> Value:
    return sum_values(left * right for left, right in zip(first, second, strict=True))
