"""Intervals for the inverse of a positive definite rational matrix.

Arb inverts 1,000 columns in about a minute, and BLAS in a fraction of a second. So a floating-point inverse
is corrected by exact residuals, which also bound its error. Arb remains for ill-conditioned matrices.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from exactstat.data import limbs as limb_ops
from exactstat.data.numbers import Numbers
from exactstat.linear.decomposition.elimination import to_flint_matrix, to_object_array
from exactstat.linear.decomposition.floats import (
    FloatArray,
    approximate_square_root,
    convert_rational,
    convert_rationals,
    round_to_integers,
)
from exactstat.linear.decomposition.scalars import use_interval_precision
from exactstat.linear.decomposition.sums import (
    ObjectArray,
    compute_column_inner_products,
    multiply_square_matrices,
)

GUARD_BITS = 32

# One correction serves requests up to the maximum, if it gives the diagonal the minimum accuracy.
MAX_FAST_PATH_BITS = 128
MIN_FAST_PATH_ACCURACY_BITS = 76

# Up to this size, Arb's inverse takes under a tenth of a second, and then serves every request.
MAX_CHEAP_INVERSE_SIZE = 150

MAX_SCALE_EXPONENT = 400


class IntervalInverse:
    def __init__(self, matrix: fmpq_mat) -> None:
        self._matrix = matrix
        self._size = matrix.nrows()
        self._accuracy_bits = 0
        self._intervals: arb_mat = None

    def enclose_diagonal_entry(self, index: int, bits: int) -> arb:
        if bits <= MAX_FAST_PATH_BITS and self._float_inverse is not None:
            return self._float_inverse.diagonal[index]
        if self._prefers_arb:
            return self._invert_with_arb(bits)[index, index]
        return self.enclose_quadratic_form(np.where(np.arange(self._size) == index, fmpq(1), fmpq(0)), bits)

    def enclose_quadratic_form(self, vector: ObjectArray, bits: int) -> arb:
        """Enclose v'S⁻¹v for `vector` v, where S is the matrix."""
        column = to_flint_matrix(vector[:, None])
        if self._prefers_arb or isinstance(column, arb_mat):
            return (column.transpose() * self._invert_with_arb(bits) * column)[0, 0]
        assert self._float_inverse is not None
        if bits > MAX_FAST_PATH_BITS or (support := find_sparse_support(vector)) is None:
            return self._float_inverse.refine_quadratic_form(vector, bits)
        column = to_flint_matrix(vector[support, None])
        return (column.transpose() * self.enclose_submatrix(support, bits) * column)[0, 0]

    def enclose_solution(self, vector: ObjectArray, bits: int) -> tuple[list[arb], arb] | None:
        """Return `FloatInverse.enclose_solution`, or None if floats cannot invert the matrix."""
        return None if self._float_inverse is None else self._float_inverse.enclose_solution(vector, bits)

    def enclose_submatrix(self, indices: Sequence[int], bits: int) -> arb_mat:
        """Enclose the rows and columns `indices` of the inverse."""
        if bits <= MAX_FAST_PATH_BITS and not self._prefers_arb:
            assert self._float_inverse is not None
            return self._float_inverse.enclose_submatrix(indices)
        inverse = self._invert_with_arb(bits)
        return arb_mat([[inverse[row, column] for column in indices] for row in indices])

    def convert_to_floats(self) -> FloatArray | None:
        """Return the inverse of a large matrix as by `FloatInverse.convert_to_floats`, and otherwise None."""
        return (
            None
            if self._prefers_arb or self._float_inverse is None
            else self._float_inverse.convert_to_floats()
        )

    @property
    def has_float_inverse(self) -> bool:
        return self._float_inverse is not None

    @property
    def _prefers_arb(self) -> bool:
        return self._size <= MAX_CHEAP_INVERSE_SIZE or self._float_inverse is None

    @cached_property
    def _float_inverse(self) -> FloatInverse | None:
        inverse = FloatInverse.from_matrix(self._matrix)
        if inverse is None:
            return None
        accuracy_bits = min(entry.rel_accuracy_bits() for entry in inverse.diagonal)
        return inverse if accuracy_bits >= MIN_FAST_PATH_ACCURACY_BITS else None

    def _invert_with_arb(self, bits: int) -> arb_mat:
        """Return an interval inverse whose diagonal has at least `bits` bits of relative accuracy."""
        working_bits = max(bits, 2 * self._accuracy_bits) + GUARD_BITS
        while self._accuracy_bits < bits:
            with ctx.workprec(working_bits):
                self._intervals = arb_mat(self._matrix).inv(nonstop=True)
            diagonal = (self._intervals[index, index] for index in range(self._size))
            self._accuracy_bits = min((entry.rel_accuracy_bits() for entry in diagonal), default=bits)
            self._accuracy_bits = min(self._accuracy_bits, working_bits)
            working_bits *= 2
        return self._intervals


def find_sparse_support(vector: ObjectArray) -> list[int] | None:
    """Return the indices of the nonzero entries of the rational `vector`, or None unless they are few."""
    support = np.flatnonzero(vector).tolist()
    return support if 8 * len(support) < len(vector) else None


def _compute_scale_exponents(integers: fmpz_mat) -> NDArray[np.int_]:
    return np.array([integers[index, index].bit_length() // 2 for index in range(integers.nrows())], int)


class FloatInverse:
    """A symmetric floating-point inverse R of A, with its exact residual E = I - AR.

    A is `integers` with row and column i divided by 2^`exponents[i]`, and the matrix is `integers` over
    `denominator`. A⁻¹ = R + RE + E'A⁻¹E. The third term is tiny, and within a factor 1 ± ‖E‖ of E'RE.
    """

    def __init__(
        self, integers: fmpz_mat, entries: Numbers, denominator: int, inverse: FloatArray, shift: int
    ) -> None:
        """`entries` lists `integers` by rows. `inverse` is R, in multiples of 2^-`shift`."""
        self._integers, self._denominator, self._inverse = integers, denominator, inverse
        self._exponents = exponents = _compute_scale_exponents(integers)
        self._rounding_error = (2 * len(inverse) + 4) * 2.0**-52

        self._shift = shift + int(exponents.max())
        weights = limb_ops.from_floats(np.ldexp(inverse, (self._shift - exponents)[:, None]).ravel())
        identity = limb_ops.from_floats(np.diag(np.ldexp(1.0, self._shift + exponents)).ravel())
        residual = limb_ops.combine_linearly(
            (1, identity), (-1, multiply_square_matrices(entries.limbs, weights))
        )
        self._second_term_diagonal = compute_column_inner_products(weights, residual)
        scaled_error = Numbers(residual).to_floats().reshape(inverse.shape)
        self._error = np.ldexp(scaled_error, -(self._shift + exponents)[:, None])
        self._error_norm = float(np.linalg.norm(self._error))
        self._inverse_norm_bound = 2 * float(np.linalg.norm(inverse))

    @classmethod
    def from_matrix(cls, matrix: fmpq_mat) -> Self | None:
        """Return None if floats cannot invert `matrix`."""
        integers, denominator = matrix.numer_denom()
        exponents = _compute_scale_exponents(integers)
        if not exponents.size or exponents.max() > MAX_SCALE_EXPONENT:
            return None
        entries = Numbers(limb_ops.from_list(list(map(int, integers.entries()))))
        floats = entries.to_floats().reshape(len(exponents), -1)
        try:
            inverse = np.linalg.inv(np.ldexp(floats, -np.add.outer(exponents, exponents)))
        except np.linalg.LinAlgError:
            return None
        shift = 61 - int(np.frexp(np.abs(inverse).max())[1])
        if shift < 0 or not np.isfinite(inverse).all():
            return None
        inverse = np.ldexp(np.rint(np.ldexp(inverse + inverse.T, shift - 1)), -shift)
        result = cls(integers, entries, denominator, inverse, shift)
        return result if result._error_norm < 0.25 else None

    @cached_property
    @use_interval_precision
    def diagonal(self) -> list[arb]:
        """The diagonal of the inverse, to about 100 bits, since its second term is summed exactly."""
        inverse, error = self._inverse, self._error
        third_term = (error * (inverse @ error)).sum(axis=0)
        bound = (np.abs(error) * (np.abs(inverse) @ np.abs(error))).sum(axis=0)
        radii = 2 * (np.abs(third_term) * self._error_norm + bound * self._rounding_error) + 2.0**-1000
        return [
            (
                arb(inverse[i, i])
                + arb((self._second_term_diagonal[i], -2 * self._shift))
                + arb(third_term[i], radii[i])
            )
            * arb((self._denominator, -2 * exponent))
            for i, exponent in enumerate(self._exponents.tolist())
        ]

    @use_interval_precision
    def enclose_submatrix(self, indices: Sequence[int]) -> arb_mat:
        """Enclose the rows and columns `indices` of the inverse, to about 80 bits."""
        exponents = self._exponents[indices]
        leading, correction, radii = (
            np.ldexp(part[np.ix_(indices, indices)], -np.add.outer(exponents, exponents)).ravel().tolist()
            for part in (self._inverse, *self._correction)
        )
        size = len(indices)
        # The addend covers underflow in the scaling.
        balls = [arb(value, radius + 2.0**-1070) for value, radius in zip(correction, radii, strict=True)]
        return (arb_mat(size, size, leading) + arb_mat(size, size, balls)) * self._denominator

    def convert_to_floats(self) -> FloatArray | None:
        """Return the inverse Z, each entry within 4 roundings of √(ZᵢᵢZⱼⱼ), or None if that is uncertain."""
        correction, radii = self._correction
        inverse = self._inverse + correction
        scales = np.sqrt(inverse.diagonal())
        if not (radii < 2.0**-53 * np.outer(scales, scales)).all():
            return None
        unscaled: FloatArray = np.ldexp(inverse, -np.add.outer(self._exponents, self._exponents))
        return unscaled * convert_rational(fmpq(self._denominator))

    def refine_quadratic_form(self, vector: ObjectArray, bits: int) -> arb:
        """Enclose v'S⁻¹v for `vector` v to `bits`."""
        return self._refine_solution(vector, bits)[0]

    def enclose_solution(self, vector: ObjectArray, bits: int) -> tuple[list[arb], arb]:
        """Enclose S⁻¹v for `vector` v, and v'S⁻¹v to `bits`, which is twice the accuracy of the former."""
        form, solution, squared_norm = self._refine_solution(vector, bits)
        with ctx.workprec(bits):
            error = arb(0, self._inverse_norm_bound) * arb(squared_norm).sqrt()
            return list((solution + self._scales * error) * self._denominator), form

    @cached_property
    def _scales(self) -> ObjectArray:
        return np.array([fmpq(1, 1 << exponent) for exponent in self._exponents.tolist()], object)

    def _refine_solution(self, vector: ObjectArray, bits: int) -> tuple[arb, ObjectArray, fmpq]:
        """Refine x ≈ `integers`⁻¹v for `vector` v. Return v'S⁻¹v to `bits`, x, and the scaled residual's r'r.

        With the residual r = v - Sx, the form is (v + r)'x + r'S⁻¹r, and each step shrinks r by ‖E‖.
        """
        scales = self._scales
        solution, residual = vector * 0, vector
        while True:
            scaled_residual = residual * scales
            squared_norm = scaled_residual @ scaled_residual
            with ctx.workprec(bits + GUARD_BITS):
                form = (vector + residual) @ solution + arb(0, self._inverse_norm_bound) * squared_norm
                if form.rel_accuracy_bits() >= bits:
                    return form * self._denominator, solution, squared_norm
            norm = approximate_square_root(squared_norm)
            step = self._inverse @ convert_rationals(scaled_residual / norm)
            shift = 53 - int(np.frexp(np.abs(step).max())[1])
            solution = solution + round_to_integers(step, shift) * scales * (norm / fmpq(2) ** shift)
            numerators, denominator = to_flint_matrix(solution[:, None]).numer_denom()
            residual = vector - to_object_array(self._integers * numerators)[:, 0] * fmpq(1, denominator)

    @cached_property
    def _correction(self) -> tuple[FloatArray, FloatArray]:
        """RE + E'RE in floats, and a bound on each entry's distance from A⁻¹ - R."""
        second_term = self._inverse @ self._error
        error_norms = np.linalg.norm(self._error, axis=0) + 2.0**-400
        row_bounds = self._rounding_error * np.linalg.norm(self._inverse, axis=1)
        row_bounds += self._inverse_norm_bound * error_norms * (self._error_norm + self._rounding_error)
        return second_term + self._error.T @ second_term, np.outer(row_bounds, error_norms)
