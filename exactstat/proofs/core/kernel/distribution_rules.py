"""The theorems on normal random variables that the kernel cites, as rules.

They are stated with Γ(a, b) = ∇a' V ∇b, for two polynomials in a random vector ε of variance V. For the forms
Q = ε'Aε and L = Bε, Γ(Q, Q) = 4Q says that AV is idempotent, and Γ(L, Q) = 0 says that BVA = 0.
"""

from collections.abc import Callable

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.moments import collect_random_symbols, compute_degree
from exactstat.proofs.core.algebra.scalar import Scalar
from exactstat.proofs.core.algebra.translation import TermTranslator
from exactstat.proofs.core.kernel.claims import Claim, Kind, Premises, require_valid
from exactstat.proofs.core.language.terms import ONE

THEOREMS = {
    "normal": "an affine function of normal noise is normal",
    "chi_square": "a form in centred normal noise with AV idempotent is χ² on tr(AV) degrees of freedom",
    "independent": "linear and quadratic forms in normal noise are independent when AVB = 0",
    "student": "a standard normal over the root of an independent χ²/d is t on d degrees of freedom",
    "fisher": "the ratio of two independent χ², each over its degrees of freedom, is F",
    "noncentral_chi_square": "a form in normal noise with AV idempotent is χ² with noncentrality μ'Aμ",
    "noncentral_student": "a normal of variance 1 over the root of an independent χ²/d is noncentral t",
    "noncentral_fisher": "F is noncentral if the χ² of its numerator is",
    "cochran": "matrices whose sum is idempotent, and whose ranks add, are idempotent with products 0",
    "variance_sign": "a variance is never negative",
    "covariance_bound": "a squared covariance is at most the product of the two variances",
    "almost_surely": "a χ² on at least one degree of freedom is positive with probability 1",
}


def _require_normal_polynomials(translator: TermTranslator, max_degree: int, *values: Matrix) -> None:
    symbols = collect_random_symbols(*values)
    require_valid(translator.givens.are_jointly_normal(symbols), "the random symbols are not jointly normal.")
    for value in values:
        require_valid(value.shape[1] == ONE, "{} is not a column or a scalar.", value)
        require_valid(
            compute_degree(value, symbols) <= max_degree, "the degree of {} exceeds {}.", value, max_degree
        )


def derive_normal(
    translator: TermTranslator, premises: Premises, value: Matrix, mean: Matrix, variance: Matrix
) -> Claim:
    _require_normal_polynomials(translator, 1, value)
    require_valid(not collect_random_symbols(mean, variance), "`mean` or `variance` is random.")
    first, second = premises
    first.require_value("zero", translator.moments.compute_mean(value) - mean)
    second.require_value("zero", translator.moments.compute_variance(value) - variance)
    return Claim("normal", value, (mean, variance))


def derive_chi_square(translator: TermTranslator, premises: Premises, value: Matrix) -> Claim:
    claim = derive_noncentral_chi_square(translator, premises, value, Matrix.from_value(0))
    return Claim("chi-square", value, claim.parameters[:1])


def derive_noncentral_chi_square(
    translator: TermTranslator, premises: Premises, value: Matrix, noncentrality: Matrix
) -> Claim:
    """In standard normals along its principal axes, Q = Σ (az² + bz) + c.

    Then Γ = 4Q makes each a 0 or 1, with b = 0 where a = 0, and c = Σ b²/4. So Q = Σ a (z + b/2)².
    """
    _require_normal_polynomials(translator, 2, value)
    degrees, idempotent, value_at_mean, mean = premises
    require_valid(not collect_random_symbols(noncentrality), "`noncentrality` is random.")
    require_valid(
        not collect_random_symbols(degrees.get_value("definite")), "the degrees of freedom are random."
    )
    idempotent.require_value(
        "zero", translator.moments.compute_gradient_product(value, value) - value * Scalar.from_value(4)
    )
    value_at_mean.require_value("zero", translator.moments.evaluate_at_mean(value) - noncentrality)
    mean.require_value("zero", translator.moments.compute_mean(value) - degrees.value - noncentrality)
    return Claim("noncentral chi-square", value, (degrees.value, noncentrality))


def derive_almost_sure_positivity(translator: TermTranslator, premises: Premises) -> Claim:
    [distribution] = premises
    return Claim("definite", distribution.get_value("chi-square"))


def derive_variance_sign(translator: TermTranslator, premises: Premises, value: Matrix) -> Claim:
    return Claim("semidefinite", translator.moments.compute_variance(value))


def bound_covariance(translator: TermTranslator, premises: Premises, first: Matrix, second: Matrix) -> Claim:
    a, b, sum_variance = (
        translator.moments.compute_variance(value).scalar for value in (first, second, first + second)
    )
    return Claim(
        "semidefinite", Matrix.from_value(a * b - ((sum_variance - a - b) / Scalar.from_value(2)) ** 2)
    )


def _require_independent(
    translator: TermTranslator, gradient_product: Claim, first: Matrix, second: Matrix
) -> None:
    """Each is linear or a χ². Between semidefinite forms a skew AVB is 0, so Γ = 0 suffices."""
    _require_normal_polynomials(translator, 2, first, second)
    gradient_product.require_value("zero", translator.moments.compute_gradient_product(first, second))


def derive_student_t(translator: TermTranslator, premises: Premises, value: Matrix) -> Claim:
    df, noncentrality = derive_noncentral_t(translator, premises, value).parameters
    require_valid(not noncentrality, "the numerator is not standard normal.")
    return Claim("t", value, (df,))


def derive_noncentral_t(translator: TermTranslator, premises: Premises, value: Matrix) -> Claim:
    numerator, denominator, gradient_product, magnitude, sign = premises
    z, q = numerator.get_value("normal"), denominator.get_value("chi-square")
    mean, variance = numerator.parameters
    require_valid(variance == Matrix.from_value(1), "the numerator is not standardized to variance 1.")
    _require_independent(translator, gradient_product, z, q)
    magnitude.require_value("zero", value * value * q - z * z * denominator.parameters[0])
    sign.require_value("semidefinite", value * z)
    return Claim("noncentral t", value, (*denominator.parameters, mean))


def derive_fisher_f(translator: TermTranslator, premises: Premises, value: Matrix) -> Claim:
    return Claim("F", value, _derive_ratio_parameters(translator, premises, value, "chi-square"))


def derive_noncentral_f(translator: TermTranslator, premises: Premises, value: Matrix) -> Claim:
    parameters = _derive_ratio_parameters(translator, premises, value, "noncentral chi-square")
    return Claim("noncentral F", value, parameters)


def _derive_ratio_parameters(
    translator: TermTranslator, premises: Premises, value: Matrix, numerator_kind: Kind
) -> tuple[Matrix, ...]:
    """Return the two degrees of freedom of the ratio `value`, and any noncentrality of its numerator."""
    numerator, denominator, gradient_product, ratio = premises
    _require_independent(
        translator, gradient_product, numerator.get_value(numerator_kind), denominator.get_value("chi-square")
    )
    ratio.require_value(
        "zero",
        value * denominator.value * numerator.parameters[0] - numerator.value * denominator.parameters[0],
    )
    return numerator.parameters[0], *denominator.parameters, *numerator.parameters[1:]


# The keys appear in reports, and index `THEOREMS`.
DISTRIBUTION_RULES: dict[str, Callable[..., Claim]] = {
    "normal": derive_normal,
    "chi_square": derive_chi_square,
    "almost_surely": derive_almost_sure_positivity,
    "student": derive_student_t,
    "fisher": derive_fisher_f,
    "noncentral_chi_square": derive_noncentral_chi_square,
    "noncentral_student": derive_noncentral_t,
    "noncentral_fisher": derive_noncentral_f,
    "variance_sign": derive_variance_sign,
    "covariance_bound": bound_covariance,
}
