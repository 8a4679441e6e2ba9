"""Proofs that an expression has a normal, χ², t or F distribution."""

from collections.abc import Callable

from exactstat.proofs.core.algebra.matrix import Matrix, build_square_root
from exactstat.proofs.core.algebra.moments import collect_random_symbols, compute_degree
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Claim, Lemma
from exactstat.proofs.core.language.terms import SCALAR, Index
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.lemma_builder import Rewrite
lazy from exactstat.proofs.search.search import ProofSearch


class DistributionProver:
    """Proves distributions. On failure it raises `UnsupportedExpressionError`, naming the unproved
    condition.

    `distinct_indices` holds the two indices that the current goal assumes to differ, if any.
    """

    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._builder = search.builder
        self._moments = search.translator.moments
        self._is_proving_nonzero = False
        self.distinct_indices: tuple[Index, ...] = ()

    def prove_distribution(self, claim: Claim) -> Lemma:
        rewrite = self._search.rewriter.rewrite_value(claim.value)
        if not self._search.translator.givens.are_jointly_normal(collect_random_symbols(rewrite.value)):
            raise UnsupportedExpressionError(
                "A distribution is proved only if the random variables are normal and independent."
            )
        provers: dict[str, Callable[..., Lemma]] = {
            "normal": self._prove_normal,
            "chi-square": self._prove_chi_square,
            "t": self._prove_student_t,
            "F": self._prove_fisher_f,
        }
        return self._builder.revert_rewrite(
            provers[claim.kind.removeprefix("noncentral ")](rewrite.value, *claim.parameters),
            rewrite,
            claim.value,
        )

    def prove_almost_surely_nonzero(self, value: Scalar) -> Lemma | None:
        """Prove that `value`, a multiple of a χ² or a centred normal, is nonzero with probability 1.

        The lemma is valid only in a distributional goal.
        """
        expression = Matrix.from_value(value)
        random_symbols = collect_random_symbols(expression)
        if (
            not (
                self._search.is_distributional
                and random_symbols
                and self._search.translator.givens.are_jointly_normal(random_symbols)
            )
            or self._is_proving_nonzero
        ):
            return None
        self._is_proving_nonzero = True
        try:
            with self._search.signs.reset_depth_limit():
                form = self._standardize_form(
                    expression * expression if compute_degree(expression, random_symbols) == 1 else expression
                )
                distribution = self._prove_chi_square(
                    form, self._search.rewriter.normalize_value(self._moments.compute_mean(form))
                )
            return self._builder.derive_lemma(
                "nonzero", [self._builder.derive_lemma("almost_surely", [distribution])], expression
            )
        except UnsupportedExpressionError:
            return None
        finally:
            self._is_proving_nonzero = False

    def _require_zero(self, value: Matrix, failure_message: str) -> Lemma:
        rewrite = self._apply_distinctness(value)
        return self._builder.revert_rewrite(
            _require_lemma(self._search.prove_equation(rewrite.value), failure_message), rewrite, value
        )

    def _apply_distinctness(self, value: Matrix) -> Rewrite:
        """Replace δ_ij by 0 if the goal is about i ≠ j. A lemma for a divisor must not assume that."""
        if self.distinct_indices and not self._is_proving_nonzero:
            assumption = self._builder.derive_lemma("distinct", [], *self.distinct_indices)
            if powers := [(atom, 1) for atom in assumption.value.atoms if atom in value.atoms]:
                lemma = self._builder.derive_lemma("substitute", [assumption], value, *powers)
                return Rewrite(value - lemma.value, lemma)
        return Rewrite(value)

    def _prove_normal(self, value: Matrix, mean: Matrix, variance: Matrix) -> Lemma:
        if compute_degree(value, collect_random_symbols(value)) > 1:
            raise UnsupportedExpressionError(
                "The expression was not shown to be affine in the random variables."
            )
        mean_lemma = self._require_zero(
            self._moments.compute_mean(value) - mean, "The mean was not shown to be as stated."
        )
        variance_lemma = self._require_zero(
            self._moments.compute_variance(value) - variance, "The variance was not shown to be as stated."
        )
        return self._builder.derive_lemma("normal", [mean_lemma, variance_lemma], value, mean, variance)

    def _prove_chi_square(self, value: Matrix, df: Matrix, *noncentrality: Matrix) -> Lemma:
        """Prove that `value` is χ² on `df`. Here and for t and F, a central one has no `noncentrality`."""
        shift = Matrix.from_sum(SCALAR, noncentrality)
        if compute_degree(value, collect_random_symbols(value)) != 2:
            raise UnsupportedExpressionError(
                "A χ² term was not shown to be quadratic in the random variables."
            )
        premises = [
            _require_lemma(
                self._search.signs.prove_nonnegative(df, strict=True),
                "The degrees of freedom were not shown to be positive.",
            ),
            self._require_zero(
                self._moments.compute_gradient_product(value, value) - value * Scalar.from_value(4),
                "The quadratic form of a χ² term was not shown to be idempotent.",
            ),
            self._require_zero(
                self._moments.evaluate_at_mean(value) - shift,
                f"The noncentrality of a χ² term was not shown to be {'as stated' if noncentrality else 0}.",
            ),
            self._require_zero(
                self._moments.compute_mean(value) - df - shift,
                "The degrees of freedom were not shown to be as stated.",
            ),
        ]
        rule_name = "noncentral_chi_square" if noncentrality else "chi_square"
        return self._builder.derive_lemma(rule_name, premises, value, *noncentrality)

    def _standardize_form(self, form: Matrix) -> Matrix:
        """Return the only multiple of the quadratic `form` that can be χ²."""
        if compute_degree(form, collect_random_symbols(form)) != 2:
            raise UnsupportedExpressionError(
                "A χ² term was not shown to be quadratic in the random variables."
            )
        scale = self._search.rewriter.normalize_value(
            self._moments.compute_gradient_product(form, form)
        ).scalar / (form.scalar * Scalar.from_value(4))
        if collect_random_symbols(Matrix.from_value(scale)):
            raise UnsupportedExpressionError(
                "The quadratic form of a χ² term was not shown to be idempotent."
            )
        _require_lemma(self._search.signs.prove_nonzero(scale), "A variance was not shown to differ from 0.")
        return form * (UNIT / scale)

    def _split_random_factors(self, value: Matrix) -> tuple[list[tuple[Scalar, int]], Matrix]:
        """Return the random numerator factors of `value`, and its random denominator scaled to a χ²."""
        factors = [(Scalar(factor), power) for factor, power in self._builder.factor_scalar(value.scalar)]
        random_factors = [
            (factor, power) for factor, power in factors if collect_random_symbols(Matrix.from_value(factor))
        ]
        denominator = Scalar.from_product(factor**-power for factor, power in random_factors if power < 0)
        return [(factor, power) for factor, power in random_factors if power > 0], self._standardize_form(
            Matrix.from_value(denominator)
        )

    def _prove_independent(self, first: Matrix, second: Matrix) -> Lemma:
        return self._require_zero(
            self._moments.compute_gradient_product(first, second),
            "The numerator and the denominator were not shown to be independent.",
        )

    def _prove_student_t(self, value: Matrix, df: Matrix, *noncentrality: Matrix) -> Lemma:
        normalize = self._search.rewriter.normalize_value
        numerator_factors, form = self._split_random_factors(normalize(value * value))
        if [power for _, power in numerator_factors] != [2]:
            raise UnsupportedExpressionError(
                "The numerator was not shown to be linear in the random variables."
            )
        linear = Matrix.from_value(numerator_factors[0][0])
        variance = normalize(self._apply_distinctness(self._moments.compute_variance(linear)).value)
        _require_lemma(
            self._search.signs.prove_nonnegative(variance, strict=True),
            "The numerator's variance was not shown to be positive.",
        )
        standardized = linear * (UNIT / build_square_root(variance.scalar))
        sign_attempts = (
            (z, self._search.signs.prove_nonnegative(value * z)) for z in (standardized, -standardized)
        )
        standardized, sign = next(((z, lemma) for z, lemma in sign_attempts if lemma), (standardized, None))
        premises = [
            self._prove_normal(standardized, Matrix.from_sum(SCALAR, noncentrality), Matrix.from_value(1)),
            self._prove_chi_square(form, df),
            self._prove_independent(standardized, form),
            self._require_zero(
                value * value * form - standardized * standardized * df,
                "The scale was not shown to be that of t.",
            ),
            _require_lemma(sign, "The sign of the denominator was not determined."),
        ]
        return self._builder.derive_lemma(
            "noncentral_student" if noncentrality else "student", premises, value
        )

    def _prove_fisher_f(
        self, value: Matrix, numerator_df: Matrix, denominator_df: Matrix, *noncentrality: Matrix
    ) -> Lemma:
        numerator_factors, denominator = self._split_random_factors(value)
        numerator = self._standardize_form(
            Matrix.from_value(Scalar.from_product(factor**power for factor, power in numerator_factors))
        )
        premises = [
            self._prove_chi_square(numerator, numerator_df, *noncentrality),
            self._prove_chi_square(denominator, denominator_df),
            self._prove_independent(numerator, denominator),
            self._require_zero(
                value * denominator * numerator_df - numerator * denominator_df,
                "The scale was not shown to be that of F.",
            ),
        ]
        return self._builder.derive_lemma("noncentral_fisher" if noncentrality else "fisher", premises, value)


def _require_lemma(lemma: Lemma | None, failure_message: str) -> Lemma:
    if lemma is None:
        raise UnsupportedExpressionError(failure_message)
    return lemma
