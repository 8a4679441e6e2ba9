"""Each rule on a valid inference, and on invalid ones that differ from it in one respect."""

from typing import NamedTuple

import pytest
from flint import fmpq

from exactstat.proofs.core.algebra.matrix import Matrix, build_inverse_atom, build_ones, build_unit_vector
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import build_diagonal_atom, rename_indices
from exactstat.proofs.core.kernel.claims import Claim, InvalidCertificateError
from exactstat.proofs.core.kernel.distribution_rules import DISTRIBUTION_RULES, THEOREMS
from exactstat.proofs.core.kernel.kernel import RULES
from exactstat.proofs.core.language.terms import ONE, SCALAR, Index, Size, sort_parents_first
from tests.proofs.core.kernel.support import check_inference, parse_claims

EXPLICIT_MATRIX = r"\begin{pmatrix} a & b \\ 0 & a \end{pmatrix}"
STANDARD_NORMAL = r"e \sim N(0, 1)"
E_SQUARED, F_SQUARED = r"e^2 \sim \chi^2_1", r"f^2 \sim \chi^2_1"

NONCENTRAL_SQUARE = r"e^2 \sim \chi^2_1(b)"
COCHRAN_PREMISES = ["(A + B)(A + B) = A + B", "rank(A) + rank(B) = tr(A + B)"]


class Inference(NamedTuple):
    """`build_arguments` maps the values of `operands` to the rule's arguments."""

    rule_name: str
    premises: list[str]
    operands: list[str]
    expected: str
    build_arguments: object = lambda *values: values

    def parse_formulas(self, *formulas):
        operands = [f"{operand} = 0" for operand in self.operands]
        givens, claims = parse_claims(*self.premises, *operands, *formulas)
        start, end = len(self.premises), len(self.premises) + len(operands)
        arguments = self.build_arguments(*(claim.value for claim in claims[start:end]))
        return givens, claims[:start], arguments, claims[end:]


def get_index(value):
    return sort_parents_first(value.indices)[0]


def build_renaming(old, new):
    return ((get_index(old), get_index(new)),)


def build_sum(*parts):
    return (get_index(parts[0]),), *parts


def build_cases(value):
    return "semidefinite", value, get_index(value)


# `expected` is the conclusion.
VALID_INFERENCES = [
    Inference("combine", ["A = 0"], ["B", "x"], "B A x = 0", lambda b, x: (x.shape, (b, x))),
    Inference("transpose", ["Z = 0"], [], "Z' = 0"),
    Inference("rewrite", ["a > 0", "a = b"], [], "b > 0"),
    Inference("substitute", ["a^2 = b"], ["a^3"], "a^3 = a b", lambda v: (v, (v.atoms[0], 2))),
    Inference("real", ["tr(A' A) = 0"], ["A"], "A = 0"),
    Inference("squeeze", [r"a \ge b", r"b \ge a"], [], "a = b"),
    Inference("symmetric", [r"A \succeq 0"], [], "A = A'"),
    Inference("nonzero", [r"a b \ne 0"], ["a^2"], r"a^2 \ne 0"),
    Inference("injective_product", [r"a \ne 0", r"x \ne 0"], [], r"a x \ne 0"),
    Inference("injective_factor", [r"A x \ne 0"], ["A", "x"], r"x \ne 0"),
    Inference("inverse", [r"A \succ 0"], [], "A^{-1} A = I", lambda: (True,)),
    Inference("determinant", [rf"{EXPLICIT_MATRIX} \succ 0"], [EXPLICIT_MATRIX], r"a^2 \ne 0"),
    Inference("constant", [], [], "2 > 0", lambda: (fmpq(2), ONE)),
    Inference("constant", [], [], r"0 \ge 0", lambda: (fmpq(0), ONE)),
    Inference("size", [], ["x"], r"n \ge 1", lambda x: (x.shape[0],)),
    Inference("integer", ["n > k"], [], r"n \ge k + 1"),
    Inference("add", [r"a \ge 0", "b > 0"], [], "a + b > 0"),
    Inference("add", [r"a \ge 0", r"b \ge 0"], [], r"a + b \ge 0"),
    Inference("scale", ["a > 0", "b > 0"], [], "a b > 0"),
    Inference("scale", ["a > 0", r"b \ge 0"], [], r"a b \ge 0"),
    Inference("scale", [r"a \ge 0", "b > 0"], [], r"a b \ge 0"),
    Inference("congruence", [r"A \succ 0", r"x \ne 0"], ["x"], "x' A x > 0"),
    Inference("congruence", [r"A \succeq 0"], ["x"], r"x' A x \ge 0"),
    Inference("definite", [r"a \ge 0", r"a \ne 0"], [], "a > 0"),
    Inference("spectrum", ["1 > 0", "A = A'", "A A = A", "1 > 0", r"0 \ge 0"], ["A"], r"A \succeq 0"),
    Inference("trace", [r"A \succ 0"], [], "tr(A) > 0"),
    Inference("trace_of_product", [r"A \succ 0", r"B \succ 0"], [], "tr(A B) > 0"),
    Inference("trace_of_product", [r"A \succ 0", r"B \succeq 0"], [], r"tr(A B) \ge 0"),
    Inference("trace_of_product", [r"A \succeq 0", r"B \succ 0"], [], r"tr(A B) \ge 0"),
    Inference("positive_trace", [r"A \succeq 0", r"x' A x \ne 0"], ["x"], "tr(A) > 0"),
    Inference("compare", [r"a \ge 0", "a^2 > b^2"], ["b"], "a > b"),
    Inference("root_sign", ["a > 0"], [], r"\sqrt{a} > 0"),
    Inference("root_squared", [r"a \ge 0"], [], r"\sqrt{a} \sqrt{a} = a"),
    Inference("root_is", [r"a \ge 0", "a^2 = b"], ["b"], r"\sqrt{b} = a"),
    Inference("rank_of_equals", ["A = B"], ["A"], "rank(A) = rank(B)"),
    Inference("rank_after_injective", [r"A \succ 0"], ["Z"], "rank(A Z) = rank(Z)"),
    Inference("rank_of_gram", [r"A \succ 0"], ["Z"], "rank(Z' A Z) = rank(Z)"),
    Inference("rank_of_idempotent", ["A A = A"], ["A"], "rank(A) = tr(A)"),
    Inference("rank_of_product", [], ["A", "Z"], r"rank(Z) \ge rank(A Z)"),
    Inference("enough_rows", [r"x \ne 0"], [], r"n \ge 1"),
    Inference("rename", ["x_i = 0"], ["x_i", "x_j"], "x_j = 0", build_renaming),
    Inference("cases", [r"a \ge 0", r"b \ge 0"], ["v_i"], r"v_i \ge 0", build_cases),
    Inference("total", ["x_i > z_i"], ["x_i", "-z_i"], r"\sum_i x_i > \sum_i z_i", build_sum),
    Inference("one_term", [r"x_i \ge 0"], ["x_i"], r"\sum_j x_j \ge x_i", lambda x: (get_index(x),)),
    Inference("normal", ["a = b", "4 = c"], ["2 e + a", "b", "c"], r"2 e + a \sim N(b, c)"),
    Inference("chi_square", ["1 > 0", "0 = 0", "0 = 0", "0 = 0"], ["e^2"], E_SQUARED),
    Inference("almost_surely", [E_SQUARED], [], "e^2 > 0"),
    Inference("variance_sign", [], ["a w"], r"a^2 \ge 0"),
    Inference("covariance_bound", [], ["a e", "e + b f"], r"a^2 b^2 \ge 0"),
    Inference(
        "student", [STANDARD_NORMAL, F_SQUARED, "0 = 0", "a^2 f^2 = e^2", r"a e \ge 0"], ["a"], r"a \sim t_1"
    ),
    Inference("fisher", [E_SQUARED, F_SQUARED, "0 = 0", "a f^2 = e^2"], ["a"], r"a \sim F_{1, 1}"),
    Inference(
        "noncentral_chi_square",
        ["1 > 0", "0 = 0", "a^2 = b", "a^2 = b"],
        ["(e + a)^2", "b"],
        r"(e + a)^2 \sim \chi^2_1(b)",
    ),
    Inference(
        "noncentral_student",
        [r"e \sim N(b, 1)", F_SQUARED, "0 = 0", "a^2 f^2 = e^2", r"a e \ge 0"],
        ["a"],
        r"a \sim t_1(b)",
    ),
    Inference(
        "noncentral_fisher",
        [NONCENTRAL_SQUARE, F_SQUARED, "0 = 0", "a f^2 = e^2"],
        ["a"],
        r"a \sim F_{1, 1}(b)",
    ),
    Inference("penrose", [], ["Z^-"], "Z Z^- Z = Z", lambda g: (g.atoms[0], 1)),
    Inference("penrose", [], ["(Z'Z)^+"], "(Z'Z)^+ Z'Z (Z'Z)^+ = (Z'Z)^+", lambda g: (g.atoms[0], 2)),
    Inference("cochran", COCHRAN_PREMISES, ["A", "B"], "A B = 0", lambda a, b: (0, 1, a, b)),
    Inference("det_of_equals", ["A = B"], ["A"], "|A| = |B|"),
    Inference("det_of_product", [], ["A", "B"], r"\det(A B) = \det(A) \det(B)"),
    Inference("det_of_multiple", ["a > 0"], ["A"], r"\det(a A) = a^n \det(A)"),
    Inference("det_of_inverse", [r"A \succ 0"], [], r"\det(A^{-1}) = 1 / \det(A)"),
    Inference("det_of_update", [], ["A", "x", "z'"], r"\det(A + A x z') = \det(A) (1 + z'x)"),
    Inference("det_sign", [r"A \succeq 0"], [], r"\det(A) \ge 0"),
    Inference("det_nonzero", [r"\det(a) \ne 0"], ["a"], r"a \ne 0"),
    Inference("pi_sign", [], [], r"\pi > 0"),
    Inference("exp_sign", [], ["a"], r"\exp(a) > 0"),
    Inference("log_of_equals", [r"a \ne 0", "a = b c"], [], r"\log a = \log b + \log c"),
    Inference("log_bound", ["a > 0"], [], r"a - 1 \ge \log a"),
    Inference("log_order", ["a > 0", "b > 0", r"\log a \ge \log b"], [], r"a \ge b"),
]

# `expected` is a pattern for the rejection message.
INVALID_INFERENCES = [
    Inference("penrose", [], ["Z^-"], "no Penrose condition 2", lambda g: (g.atoms[0], 2)),
    Inference("penrose", [], ["A"], "no Penrose condition 1", lambda g: (g.atoms[0], 1)),
    Inference("penrose", [], ["(A^-)'"], "is transposed", lambda g: (g.atoms[0], 1)),
    Inference("cochran", COCHRAN_PREMISES, ["A", "B"], "not an index", lambda a, b: (1, -1, a, b)),
    Inference("cochran", [COCHRAN_PREMISES[0], "0 = 0"], ["A", "B"], "has value", lambda a, b: (0, 1, a, b)),
    Inference("det_of_product", [], ["a", "A"], "columns precedes"),
    Inference("det_of_product", [], ["Z", "Z'"], "determinant of a matrix of size n by k"),
    Inference("det_of_multiple", [r"a \ne 0"], ["A"], "expected 'definite'"),
    Inference("det_of_inverse", [r"A \succeq 0"], [], "expected 'injective'"),
    Inference("det_of_update", [], ["A", "a", "b"], "columns precedes"),
    Inference(
        "det_of_blocks", ["0 = 0"], ["A", "a"], "columns precedes", lambda a, k: (a, a.shape, False, k)
    ),
    Inference("det_of_diagonal", ["a > 0"], ["A"], "not a diagonal", lambda a: (a.atoms[0],)),
    Inference("det_of_diagonal", ["a > 0"], ["diag(x)"], "has value", lambda d: (d.atoms[0],)),
    Inference("det_sign", [r"x \ne 0"], [], "determinant of a matrix of size n by 1"),
    Inference("det_sign", [E_SQUARED], [], "no determinant"),
    Inference("det_nonzero", [r"\det(A) \ge 0"], ["A"], "expected 'injective'"),
    Inference("log_of_equals", [r"a \ge 0", "a = b c"], [], "expected 'injective'"),
    Inference("log_bound", [r"a \ne 0"], [], "expected 'definite'"),
    Inference("log_order", [r"a \ne 0", "b > 0", r"\log a = \log b"], [], "expected 'definite'"),
    Inference("log_order", ["a > 0", "b > 0", r"\log b \ge \log a"], [], "has value"),
    Inference("noncentral_chi_square", ["1 > 0", "0 = 0", "0 = f", "0 = f"], ["e^2", "f"], "is random"),
    Inference(
        "fisher", [NONCENTRAL_SQUARE, F_SQUARED, "0 = 0", "a f^2 = e^2"], ["a"], "expected 'chi-square'"
    ),
    Inference(
        "noncentral_fisher",
        [NONCENTRAL_SQUARE, r"f^2 \sim \chi^2_1(b)", "0 = 0", "a f^2 = e^2"],
        ["a"],
        "expected 'chi-square'",
    ),
    Inference(
        "student",
        [r"e \sim N(b, 1)", F_SQUARED, "0 = 0", "a^2 f^2 = e^2", r"a e \ge 0"],
        ["a"],
        "not standard normal",
    ),
    Inference("constant", [], [], "is negative", lambda: (fmpq(-1), ONE)),
    Inference("substitute", ["a = b"], ["a"], "less than 1", lambda a: (a, (a.atoms[0], -1))),
    Inference("nonzero", [r"a \ne 0"], ["a b"], "not proved nonzero"),
    Inference("nonzero", [r"a \ge 0"], ["a"], "not proved nonzero"),
    Inference("nonzero", [], ["0"], "is 0"),
    Inference("inverse", [r"x \ne 0"], [], "inverse of a matrix of size n by 1", lambda: (True,)),
    Inference(
        "determinant", [r"1 \ne 0"], [r"\begin{pmatrix} 1 & 0 & a \\ 0 & 1 & b \end{pmatrix}"], "not a square"
    ),
    Inference("determinant", [r"1 \ne 0"], ["A"], "not a square"),
    Inference("integer", ["a > 0"], [], "not integer-valued"),
    Inference("integer", ["n / 2 > 0"], [], "not integer-valued"),
    Inference("integer", ["1 / n > 0"], [], "not integer-valued"),
    Inference("integer", [r"\sum_i 1 / m_i > 0"], [], "not integer-valued"),
    Inference("integer", [r"n \ge 1"], [], "expected 'definite'"),
    Inference("congruence", [r"A \succ 0"], ["a"], "columns precedes"),
    Inference("spectrum", [r"0 \ge 0", "A = A'", "A - A = 0", r"0 \ge 0"], ["A"], "expected 'definite'"),
    Inference("root_sign", [r"a \ne 0"], [], "expected 'semidefinite'"),
    Inference("trace", [r"a \ne 0"], [], "not additive"),
    Inference("trace_of_product", [r"A \succ 0", "1 > 0"], [], "columns precedes"),
    Inference("rank_after_injective", [r"A \succ 0"], ["a"], "columns precedes"),
    Inference("rank_of_gram", [r"A \succ 0"], ["a"], "columns precedes"),
    Inference("rank_of_gram", [r"A \succeq 0"], ["Z"], "expected 'definite'"),
    Inference("rank_of_product", [], ["A", "a"], "columns precedes"),
    Inference("rename", ["y_{ij} = 0"], ["y_{ij}", "x_i"], "changes a range", build_renaming),
    Inference("rename", [r"x_i e \sim N(0, x_i^2)"], ["x_i", "x_j"], "cannot be renamed", build_renaming),
    Inference("cases", [], ["x_i"], "cannot be evaluated", build_cases),
    Inference("cases", [r"a \ge 0"], ["v_i"], "longer", build_cases),
    Inference("total", [r"x_i \ne 0"], ["x_i"], "not additive", build_sum),
    Inference("total", ["x_i = 0"], ["z_i"], "differs from the premise", build_sum),
    Inference("total", ["y_{ij} = 0"], ["y_{ij}"], "depends on a summation index", build_sum),
    Inference("diagonal_entry", [], ["A", "x_i"], "not a diagonal", lambda a, x: (a.atoms[0], get_index(x))),
    Inference("normal", ["0 = 0", "0 = 0"], ["w", "0", "1"], "not jointly normal"),
    Inference("normal", ["0 = 0", "0 = 0"], ["e^2", "1", "2"], "exceeds 1"),
    Inference("normal", ["x' - x' = 0", "n = 1"], ["u'", "x' - x'", "1"], "not a column"),
    Inference("normal", ["0 = f", "0 = 0"], ["e", "f", "1"], "is random"),
    Inference("normal", ["0 = 0", "1 = f"], ["e", "0", "f"], "is random"),
    Inference("chi_square", ["f > 0", "0 = 0", "0 = 0", "1 = f"], ["e^2"], "are random"),
    Inference("chi_square", [r"0 \ge 0", "0 = 0", "0 = 0", "0 = 0"], ["0"], "expected 'definite'"),
    Inference("chi_square", ["1 > 0", "0 = 0", "0 = 0", "0 = 0"], ["w^2"], "not jointly normal"),
    Inference(
        "student",
        [r"e \sim N(0, 4)", F_SQUARED, "0 = 0", "a^2 f^2 = e^2", r"a e \ge 0"],
        ["a"],
        "not standard",
    ),
    Inference(
        "fisher", [E_SQUARED, r"w^2 \sim \chi^2_1", "0 = 0", "a w^2 = e^2"], ["a"], "not jointly normal"
    ),
]


def get_rule_name(inference):
    return inference.rule_name


def test_rule_names_in_reports_are_pinned():
    expected = {
        "normal",
        "chi_square",
        "almost_surely",
        "student",
        "fisher",
        "noncentral_chi_square",
        "noncentral_student",
        "noncentral_fisher",
        "variance_sign",
        "covariance_bound",
    }
    assert set(DISTRIBUTION_RULES) == expected
    assert set(THEOREMS) == expected | {"independent", "cochran"}


def test_every_rule_has_a_valid_inference():
    # No formula states the conclusion of these. `test_certificates` evaluates the last three on instances.
    other_rule_names = {"hypothesis", "distinct", "diagonal_entry", "det_of_diagonal", "det_of_blocks"}
    assert set(RULES) == {*map(get_rule_name, VALID_INFERENCES), *other_rule_names}


@pytest.mark.parametrize("inference", VALID_INFERENCES, ids=get_rule_name)
def test_valid_inference_has_expected_conclusion(inference):
    givens, premises, arguments, [expected] = inference.parse_formulas(inference.expected)
    assert check_inference(givens, inference.rule_name, premises, arguments) == expected


@pytest.mark.parametrize("inference", INVALID_INFERENCES, ids=get_rule_name)
def test_invalid_inference_is_rejected(inference):
    givens, premises, arguments, _ = inference.parse_formulas()
    with pytest.raises(InvalidCertificateError, match=inference.expected):
        check_inference(givens, inference.rule_name, premises, arguments)


def supports_conclusion(givens, inference, premises, arguments, expected):
    try:
        return check_inference(givens, inference.rule_name, premises, arguments).implies_claim(expected)
    except InvalidCertificateError:
        return False


@pytest.mark.parametrize("inference", VALID_INFERENCES, ids=get_rule_name)
def test_conclusion_depends_on_kind_of_each_premise(inference):
    givens, premises, arguments, [expected] = inference.parse_formulas(inference.expected)
    for index, premise in enumerate(premises):
        altered = [*premises[:index], premise._replace(kind="t"), *premises[index + 1 :]]
        assert not supports_conclusion(givens, inference, altered, arguments, expected)


@pytest.mark.parametrize(
    "inference",
    [inference for inference in VALID_INFERENCES if inference.rule_name not in ("symmetric", "enough_rows")],
    ids=get_rule_name,
)
def test_conclusion_depends_on_value_of_each_premise(inference):
    givens, premises, arguments, [expected] = inference.parse_formulas(inference.expected)
    for index, premise in enumerate(premises):
        rows, columns = premise.value.shape
        shifted = premise._replace(value=premise.value + build_ones(rows) * build_ones(columns).T)
        altered = [*premises[:index], shifted, *premises[index + 1 :]]
        assert not supports_conclusion(givens, inference, altered, arguments, expected)


@pytest.mark.parametrize("inference", VALID_INFERENCES, ids=get_rule_name)
def test_every_argument_is_type_checked(inference):
    givens, premises, arguments, _ = inference.parse_formulas()
    for index, argument in enumerate(arguments):
        replacement = list(argument) if isinstance(argument, tuple) else (argument,)
        altered = (*arguments[:index], replacement, *arguments[index + 1 :])
        with pytest.raises(InvalidCertificateError, match="does not have the type"):
            check_inference(givens, inference.rule_name, premises, altered)


def test_diagonal_entry_selects_the_weight():
    givens, [first, second] = parse_claims("x_i = 0", "x_j = 0")
    matrix_atom, index = (
        build_diagonal_atom(get_index(first.value), first.value.scalar),
        get_index(second.value),
    )
    expected = (
        Matrix.from_value(matrix_atom) * build_unit_vector(index) - build_unit_vector(index) * second.value
    )
    assert check_inference(givens, "diagonal_entry", [], (matrix_atom, index)) == Claim("zero", expected)


def test_divisors_are_checked_in_tuples_and_atoms():
    givens, [zero, nonzero, matrix] = parse_claims("a = 0", r"a \ne 0", "A / a = 0")
    reciprocal = Matrix.from_value(UNIT / zero.value.scalar)
    for multiplier in (
        reciprocal,
        Matrix.from_value(Matrix.from_value(build_inverse_atom(matrix.value)).trace),
    ):
        arguments = (SCALAR, (multiplier, Matrix.from_value(1)))
        with pytest.raises(
            InvalidCertificateError, match=r"Rule 'combine': divisor .* is not proved nonzero\."
        ):
            check_inference(givens, "combine", [zero], arguments, divisors=[zero])
        assert check_inference(givens, "combine", [zero], arguments, divisors=[nonzero]).kind == "zero"


def test_sum_over_equal_groups_keeps_inner_indices_distinct():
    """Σ δ_ik y_ij y_kj' is Σ_i (Σ_j y_ij)², even when j and j' have the same name."""
    givens, [entry, expected] = parse_claims("y_{ij} = 0", r"\sum_i (\sum_j y_{ij})^2 = 0")
    i, j = sort_parents_first(entry.value.indices)
    k = i._replace(name="k")
    summand = (
        entry.value * rename_indices(entry.value, {i: k}) * (build_unit_vector(i).T * build_unit_vector(k))
    )
    arguments = ((i, k, j, j.rename_indices({i: k})), summand)
    assert check_inference(givens, "total", [Claim("zero", summand)], arguments) == expected


@pytest.mark.parametrize("offset", [0, -1])
def test_empty_range_cannot_prove_that_zero_is_positive(offset):
    givens, [positive, vector] = parse_claims("1 > 0", "x = 0")
    size = vector.value.shape[0]._replace(offset=offset) if offset else Size(offset=0)
    for rule_name, premises, arguments in [
        ("constant", [], (fmpq(1), size)),
        ("size", [], (size,)),
        ("total", [positive], ((Index("i", size),), Matrix.from_value(Scalar.from_value(1)))),
        ("one_term", [positive], (Index("i", size),)),
    ]:
        with pytest.raises(InvalidCertificateError, match="may be less than 1"):
            check_inference(givens, rule_name, premises, arguments)
