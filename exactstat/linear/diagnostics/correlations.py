"""The pairwise correlations among the response and the terms without factors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number
from exactstat.errors import InputError
from exactstat.linear.decomposition.design import DesignBlock
from exactstat.linear.decomposition.floats import FloatArray, convert_rationals
from exactstat.linear.diagnostics.lazy_sequence import LazySequence
from exactstat.linear.fit import Fit
from exactstat.linear.model import CONSTANT_TERM
from exactstat.relations.catalogue import inference, regression

HIGH_CORRELATION_THRESHOLD = Rational(7, 10)
FLOAT_TOLERANCE = 1e-12
MAX_SERIALIZED_PREDICTOR_COUNT = 200


@dataclass(frozen=True)
class Correlation:
    """`high` is true for two predictors with |r| > 0.7."""

    first: str
    second: str
    r: Value
    t: Value
    p: Value
    high: bool


class Correlations(LazySequence[Correlation]):
    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        response = [] if fit.model.response.is_symbolic else [fit.cross_products.response_blocks[0].term]
        self._response_count = len(response)
        self._terms = [*response, *(term for term in fit.model.terms if not term.factors)]
        self._sums_of_squares = [
            fit.compute_centred_ss(term).attach_zero_reason(f"{term.label} does not vary")
            for term in self._terms
        ]
        self._first_indices, self._second_indices = np.triu_indices(len(self._terms), 1)
        super().__init__(len(self._first_indices))

    def select_strongest(self, count: int) -> list[Correlation]:
        """Return the `count` correlations of the largest |r|, strongest first and undefined last."""
        return [self[index] for index in np.argsort(-self._squares, kind="stable")[:count].tolist()]

    def has_high_pair(self) -> bool:
        is_candidate = self._squares >= float(HIGH_CORRELATION_THRESHOLD**2) - FLOAT_TOLERANCE
        return any(self[index].high for index in np.flatnonzero(is_candidate).tolist())

    def check_serializable_size(self) -> None:
        if (count := len(self._terms) - self._response_count) > MAX_SERIALIZED_PREDICTOR_COUNT:
            raise InputError(
                "Diagnostics in JSON list every correlation, and the limit is "
                f"{MAX_SERIALIZED_PREDICTOR_COUNT} numeric predictors, not {count:,}. Use another format."
            )

    @cached_property
    def _squares(self) -> FloatArray:
        """Each r² as a float, or -1 if it is undefined."""
        blocks = list(map(DesignBlock, (CONSTANT_TERM, *self._terms)))
        products = self._fit.cross_products.get_submatrix(blocks, blocks)
        centred = products[1:, 1:] * products[0, 0] - np.outer(products[0, 1:], products[0, 1:])
        varies = np.array([bool(ss.compute_sign()) for ss in self._sums_of_squares])
        is_defined = varies[self._first_indices] & varies[self._second_indices]
        first, second = self._first_indices[is_defined], self._second_indices[is_defined]
        squares = np.full(len(self), -1.0)
        squares[is_defined] = convert_rationals(
            centred[first, second] ** 2 / (centred[first, first] * centred[second, second])
        )
        return squares

    def _compute_item(self, index: int) -> Correlation:
        fit, i, j = self._fit, int(self._first_indices[index]), int(self._second_indices[index])
        first, second = self._terms[i], self._terms[j]
        r = regression.compute_correlation(
            fit.compute_centred_ss(first, second), self._sums_of_squares[i], self._sums_of_squares[j]
        )
        is_perfect = is_number(r) and abs(r) >= 1
        t = (
            Undefined("a correlation is perfect")
            if is_perfect
            else regression.compute_correlation_t(r, Rational(fit.n))
        )
        p = inference.compute_two_sided_p_value(t, Rational(fit.n - 2))
        is_high = i >= self._response_count and is_number(r) and abs(r) > HIGH_CORRELATION_THRESHOLD
        return Correlation(first.label, second.label, r, t, p, is_high)
