import pytest

from exactstat.errors import InputError
from exactstat.proofs import evaluation, resolver
from exactstat.proofs.core.kernel.kernel import Proof
from exactstat.proofs.refuter.failures import is_satisfied
from tests.proofs.support import (
    CLAIM_PATHS,
    LINEAR_MODEL_GIVENS,
    ONE_WAY_GIVENS,
    build_document,
    check_text,
    list_findings,
    list_verdicts,
)

NON_NORMAL_MODEL_GIVENS = LINEAR_MODEL_GIVENS.replace("normal, ", "")
RANDOM_PAIR_GIVENS = r"u : random vector(n), mean 0, variance I; v : random vector(n), mean 0, variance I"
TWO_SAMPLE_GIVENS = r"""
u : vector(m); v : vector(n); assume m > 1, n > 1
A := \sum_i (u_i - \bar u)^2; B := \sum_j (v_j - \bar v)^2
"""


@pytest.mark.parametrize("path", CLAIM_PATHS, ids=lambda path: path.stem)
def test_true_claims_are_proved(path):
    checked = check_text(path.read_text(encoding="utf-8"), path.name, is_strict=True)
    assert [
        (finding.step.location, finding.verdict)
        for finding in checked.findings
        if finding.verdict not in ("proved", "premise")
    ] == []
    assert checked.verdict == "proved"


FALSE_CLAIMS = {
    "a quotient that cancels": ("a : real", "a / a = 1"),
    "a size that cancels": ("x : vector(n)", r"\frac{n - 1}{n - 1} = 1"),
    "a quotient raised to 0": ("a : real", "(1 / a)^0 = 1"),
    "a quotient times 0": ("a : real", r"0 \cdot \frac{1}{a} = 0"),
    "an inverse that cancels": ("Z : matrix(m, k)", "(Z'Z)^-1 Z'Z = I"),
    "a root that cancels": ("a : real", r"\sqrt{a}^2 = a"),
    "the root of a square": ("t : real", r"\sqrt{t^2} = t"),
    "the inverse of a rectangle": (LINEAR_MODEL_GIVENS, "(Z'Z)^-1 = Z^-1 Z'^-1"),
    "a number minus a matrix": (LINEAR_MODEL_GIVENS, "1 - P = I - P"),
    "symmetry from idempotence": ("P : matrix(n, n), idempotent", "P' = P"),
    "a variable inside an inverse": ("x : vector(n)", r"\frac{\partial}{\partial x} tr((I + x x')^-1) = 0"),
    "a variable inside a root": ("a : real, positive", r"\frac{\partial}{\partial a} \sqrt{a} = 0"),
    "a variable inside a power sum": ("x : vector(n)", r"\frac{\partial}{\partial x} \sum_i x_i^3 = 0"),
    "noise inside an inverse": (RANDOM_PAIR_GIVENS, "E[(I + u u')^-1] = (I + u u')^-1"),
    "noise inside a root": (RANDOM_PAIR_GIVENS, r"E[\sqrt{u'u + u'\mathbf{1} + n}] = \sqrt{2n}"),
    "noise inside a power sum": (LINEAR_MODEL_GIVENS, r"E[\sum_i \epsilon_i^4] = \sum_i \epsilon_i^4"),
    "an index inside a root": ("x : vector(n)", r"\sum_i \sqrt{x_i^2} = n \sqrt{x_j^2}"),
    "an index captured by a definition": (r"x : vector(n); d_j := \sum_i x_i x_j", r"\sum_i d_i = n x'x"),
    "cubes, which cancel for n ≤ 2": ("x : vector(n)", r"\sum_i (x_i - \bar x)^3 = 0"),
    "pooling, which is idle for equal groups": (
        TWO_SAMPLE_GIVENS,
        r"\frac{A + B}{m + n - 2} (1/m + 1/n) = \frac{A}{m (m - 1)} + \frac{B}{n (n - 1)}",
    ),
    "an F whose divisor may be 0": (
        LINEAR_MODEL_GIVENS,
        r"\frac{\epsilon'P \epsilon / k}{r'r / (m - k)} \sim F_{k, m - k}",
    ),
    "a χ² that may have no freedom": (LINEAR_MODEL_GIVENS, r"r'r / \tau^2 \sim \chi^2_{m - k}"),
    "a χ² without normality": (NON_NORMAL_MODEL_GIVENS, r"\epsilon'\epsilon / \tau^2 \sim \chi^2_m"),
    "a non-central χ²": (LINEAR_MODEL_GIVENS, r"u'u / \tau^2 \sim \chi^2_m"),
    "t on the wrong df": (
        LINEAR_MODEL_GIVENS + "assume m > k",
        r"\frac{(P\epsilon)_i}{\sqrt{r'r / (m - k)}} \sim t_{m}",
    ),
    "a wrong t beside other noise": (
        LINEAR_MODEL_GIVENS + r"assume m > k; v : random vector(m), mean 0, variance I",
        r"\frac{(P\epsilon)_i}{\sqrt{r'r / (m - k)}} \sim t_{m}",
    ),
    "t for a known variance": (LINEAR_MODEL_GIVENS, r"\epsilon_i / \tau \sim t_m"),
    "normal for an estimated variance": (
        LINEAR_MODEL_GIVENS + r"assume m > k; G := (Z'Z)^-1",
        r"\frac{b_j - \theta_j}{\sqrt{G_{jj} r'r / (m - k)}} \sim N(0, 1)",
    ),
    "F with its df swapped": (
        LINEAR_MODEL_GIVENS + "assume m > k",
        r"\frac{\epsilon'P \epsilon / k}{r'r / (m - k)} \sim F_{m - k, k}",
    ),
    "F for a part over the whole": (
        LINEAR_MODEL_GIVENS,
        r"\frac{\epsilon'P \epsilon / k}{\epsilon'\epsilon / m} \sim F_{k, m}",
    ),
    "independence from no correlation": (LINEAR_MODEL_GIVENS, r"\epsilon \perp \epsilon'\epsilon"),
    "independence of forms that anticommute": (
        r"u, v : random real, normal, mean 0, variance 1; assume u \perp v",
        r"u^2 - v^2 \perp u v",
    ),
    "a derivative's index captured by a sequence": (
        "b : vector(n); r_i := b_i",
        r"\frac{\partial}{\partial b_i} r'r = 2 \sum_j b_j",
    ),
    "a Hessian's two indices taken for one": (
        "b, y : vector(n); A : matrix(n, n); Q := b'b + y'A y",
        r"\frac{\partial^2 Q}{\partial b \partial b'} = 2 \mathbf{11}'",
    ),
    "a diagonal entry taken for any other": (
        LINEAR_MODEL_GIVENS,
        r"Cov(\epsilon_i, \epsilon_j) = \tau^2, \quad i \ne j",
    ),
    "a third source that is not independent": (
        RANDOM_PAIR_GIVENS + r"; w : random vector(n), mean 0, variance I; assume u \perp v",
        "Cov(v, w) = 0",
    ),
    "independence that was not assumed": (RANDOM_PAIR_GIVENS, "Cov(u, v) = 0"),
    "projectors that commute": ("P, Q : matrix(n, n), symmetric, idempotent", "P Q = Q P"),
    "a strict bound": (LINEAR_MODEL_GIVENS + "assume m > k", "P_{ii} < 1"),
    "the mean of squares": (r"x : vector(n); \overline{x^2} := x'x / n", r"\overline{x^2} = \bar x^2"),
    "a sum of roots": ("", r"\sqrt2 + \sqrt3 = \sqrt5"),
}


@pytest.mark.parametrize(("givens", "claim"), FALSE_CLAIMS.values(), ids=FALSE_CLAIMS)
def test_false_claims_are_refuted(givens, claim):
    [finding] = list_findings(givens, claim)
    assert finding.verdict == "refuted"
    if finding.outcome.failure:
        instance = finding.outcome.failure.instance
        assert all(is_satisfied(hypothesis.statement, instance) for hypothesis in instance.givens.hypotheses)


@pytest.mark.parametrize(("givens", "claim"), FALSE_CLAIMS.values(), ids=FALSE_CLAIMS)
def test_false_claims_are_not_proved_with_refuter_disabled(givens, claim, monkeypatch):
    monkeypatch.setattr(evaluation, "find_statement_failure", lambda statement, instance: None)
    monkeypatch.setattr(
        evaluation,
        "Prover",
        lambda givens, instances, prover_class=evaluation.Prover: prover_class(givens, []),
    )
    monkeypatch.setattr(resolver, "FULL_LIMITS", evaluation.FULL_LIMITS._replace(proof_budget=100_000))
    [finding] = list_findings(givens, claim)
    assert finding.verdict == ("refuted" if finding.step.error else "undecided")


@pytest.mark.parametrize(
    ("givens", "claim", "repair"),
    [
        (LINEAR_MODEL_GIVENS, r"\sum_i r_i = 0", "the model has an intercept"),
        ("Z : matrix(m, k)", "(Z'Z)^-1 Z'Z = I", "Z has full column rank"),
        ("A : matrix(n, n); x : vector(n)", r"\nabla_x x'A x = 2 A x", "A is symmetric"),
        (NON_NORMAL_MODEL_GIVENS, r"Var(\epsilon'\epsilon) = 2 m \tau^4", "the noise is normal"),
        (RANDOM_PAIR_GIVENS, "Var(u + v) = 2 I", "the sources of noise are independent"),
        (ONE_WAY_GIVENS, r"\bar x_{..} = \frac{1}{g} \sum_i \bar x_{i.}", "the groups are of equal size"),
        (LINEAR_MODEL_GIVENS, "P = 2 P", ""),
    ],
)
def test_repair_names_missing_hypothesis(givens, claim, repair):
    [finding] = list_findings(givens, claim)
    assert (finding.verdict, finding.repair) == ("refuted", repair)


@pytest.mark.parametrize(
    "givens",
    [
        "Z : matrix(m, k), full column rank; assume k > m",
        "a : real, positive; assume a = 0",
        "a : real; b := 1 / (a - a)",
    ],
)
def test_contradictory_hypotheses_are_an_input_error(givens):
    with pytest.raises(InputError, match="cannot all hold"):
        list_findings(givens, "1 = 2")


def test_step_without_instance_is_undecided():
    [finding] = list_findings("a : real; assume a^3 = 2", "a^6 = 4")
    assert (finding.verdict, "No instance" in finding.outcome.inconclusive_reason) == ("undecided", True)


def test_divisor_in_given_line_is_assumed_nonzero():
    [finding] = list_findings("a : real; b := 1 / a", "a / a = 1")
    assert [hypothesis.origin for hypothesis in finding.outcome.proof.hypotheses] == ["implied"]


def test_random_condition_applies_to_identity_but_not_distribution():
    givens = LINEAR_MODEL_GIVENS + r"q := 1 / (r'r)"
    assert list_verdicts(givens, "q r'r = 1", r"r'r / \tau^2 \sim \chi^2_{m - k}") == ["proved", "undecided"]


def test_proof_lists_only_used_hypotheses():
    [finding] = list_findings("a, b : real; assume a > 1; assume b > 1", "a > 0")
    assert [hypothesis.line for hypothesis in finding.outcome.proof.hypotheses] == [3]


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        ("a + a = 3 a = a + 2 a", ["refuted", "proved"]),
        (r"a = 2 a \implies a^2 = 4 a^2", ["conditional", "proved"]),
        (r"a = a + 1 \implies a^2 = 4 a^2", ["refuted", "refuted"]),
        (r"a \overset{!}{=} 2 b \implies a^2 = 4 b^2 \implies b = 0", ["premise", "proved", "refuted"]),
        (
            r"\frac{\partial}{\partial a} (a - b)^2 = 2 (a - b) = 0 \implies a = b",
            ["proved", "premise", "proved"],
        ),
        (r"\frac{\partial}{\partial a} (a - b)^2 = 0", ["refuted"]),
        (r"a^2 + 1 \overset{!}{=} 0 \implies 1 = 2", ["undecided", "undecided"]),
        (r"2 a = 2 b \iff a = b", ["premise", "proved"]),
        (r"a = b \iff a^2 = b^2", ["premise", "refuted"]),
        (r"2 a = 2 b \iff a = b \iff a^2 = b^2", ["premise", "proved", "refuted"]),
        (r"a = 1 \iff 2 a = 2 \\ a^2 = 1 \iff a = 1", ["premise", "proved", "premise", "refuted"]),
        (r"b = 5 \iff \frac{\partial}{\partial a} a^2 = 0 \implies a = 0", ["premise", "refuted", "refuted"]),
        (r"\nabla_a a^2 = 0 \implies \nabla_b b^2 = 0 \implies b = 0", ["premise", "refuted", "refuted"]),
        (r"\nabla_a a^2 = 0 \\ \nabla_b b^2 = 0 \\ \implies a = b", ["premise", "premise", "proved"]),
        (r"\nabla_a (2 a) = 0 \implies 1 = 2", ["undecided", "undecided"]),
        (r"0 < a < 1 \iff 0 < 2 a < 2", ["premise", "premise", "proved", "proved"]),
        (r"|a| = a \quad \text{if } a \ge 0", ["proved"]),
        (r"|a| = a \quad \text{if } a \le 0", ["refuted"]),
        (r"a^2 \ge 0 \quad \forall a \ne 0", ["proved"]),
        (r"a^2 \overset{!}{=} a^2 \implies a = 1 \quad \text{or} \quad a = b", ["premise", "unread"]),
        (r"a = a \quad \text{(clearly)} \quad = b", ["proved", "unread"]),
        (r"a &= a & b &= b \\ &= b & &= b", ["proved", "proved", "unread"]),
        (r"(a - b)^2 &= a^2 + b^2 \\ &\quad - 2 a b \ge 0", ["proved", "proved"]),
        (r"a^2 - b^2 &= (a + b) \\ &\quad (a - b)", ["proved"]),
        (r"\max a = 0 \implies a = 1", ["unread", "unread"]),
        (r"a \overset{!}{=} 1 \therefore a^2 = 1", ["premise", "proved"]),
    ],
)
def test_chain_has_expected_verdicts(display, expected):
    assert list_verdicts("a, b : real", display) == expected


def test_unproved_converse_of_distribution_is_undecided():
    givens = r"\mu : real; y : random real, normal, mean \mu, variance 1"
    assert list_verdicts(givens, r"\mu = 0 \iff y - \mu \sim N(0, 1)") == ["premise", "undecided"]


@pytest.mark.parametrize(
    "condition",
    [r", \quad i \ne j", r"\quad (i \neq j)", r"\text{ for all } i \ne j", r", \quad i \ne j, i \ne l"],
)
def test_distinct_condition_restricts_claim_to_off_diagonal(condition):
    claim = r"Cov(r_i, r_j) = -\tau^2 P_{ij}"
    assert list_verdicts(LINEAR_MODEL_GIVENS, claim + condition, claim) == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("givens", "display"),
    [
        (r"s : real; e : random real, normal, mean 0, variance s^2", r"e^2 \sim s^2 \chi^2_1"),
        ("x, v : vector(n); assume x_i v is positive", "x_i v_j > 0"),
        ("u, v : random real, mean 0, variance 1", r"Var(u - v) \overset{!}{=} 0 \implies u = v"),
    ],
)
def test_infeasible_instance_is_no_counterexample(givens, display):
    assert "refuted" not in list_verdicts(givens, display)


def test_distinct_condition_does_not_bind_indices_of_a_definition():
    givens = r"e : random vector(n), normal, mean 0, variance I; J := I_n; d_{ij} := |J_{ij} e_j|"
    assert list_verdicts(givens, r"d_{jj} \perp |e_i| + e_j, \quad i \ne j") != ["proved"]


@pytest.mark.parametrize("condition", ["i < j", r"i \ne j \ne l", r"i = 2, \dots, m"])
def test_step_with_unsupported_condition_is_unread(condition):
    assert list_verdicts(LINEAR_MODEL_GIVENS, rf"Cov(u_i, u_j) = 0, \quad {condition}")[0] == "unread"


def test_derivative_by_parameter_treats_response_as_constant():
    claim = r"\nabla_{#} (u - Z #)'(u - Z #) = 2 Z'Z # - 2 Z'u"
    claims = (claim.replace("#", name) for name in (r"\theta", "c"))
    assert list_verdicts(LINEAR_MODEL_GIVENS + "c : vector(k)", *claims) == ["proved", "proved"]


def test_premise_is_scoped_to_its_block():
    assert list_verdicts("a : real", r"a \overset{!}{=} 1", "a = 1") == ["premise", "refuted"]


@pytest.mark.parametrize(
    ("displays", "expected"),
    [
        ("<!-- mistake -->\n$$ 1 = 1 = 2 $$", "proved"),
        ("<!-- mistake -->\n$$ 1 = 1 $$", "refuted"),
        ("<!-- mistake -->\n$$ 1 = 2 $$\n$$ 1 = 2 $$", "refuted"),
        ("<!-- skip -->\n$$ 1 = 2 $$\n$$ 1 = 1 $$", "proved"),
        ("<!-- skip -->\n```given\nassume a = 0\n```\n$$ a = 0 $$", "refuted"),
        ("<!-- skip -->\n## Next\n$$ 1 = 2 $$", "refuted"),
        ("$$ 1 = 1 $$\n<!-- never closed\n$$ 1 = 2 $$", "refuted"),
        ("$$ 1 = 1 $$\n<!-- never closed\n$$ 2 = 2 $$", "undecided"),
        ("$$ 1 = 1 $$\n$$ 1 = x $$", "undecided"),
        ("$$ 1 = x $$\n$$ 1 = 2 $$", "refuted"),
        ("Only $1 = 2$ inline.", "undecided"),
        ("$$ a \\overset{!}{=} 1 $$", "undecided"),
    ],
)
def test_file_verdict_combines_block_verdicts(displays, expected):
    assert check_text(build_document("a : real") + displays, is_strict=True).verdict == expected


def test_step_both_proved_and_refuted_reports_internal_error(monkeypatch):
    find_failure = evaluation.ProofContext.find_failure

    def find_degenerate_failure(context, statement, instances, **options):
        return find_failure(
            context, statement, instances if instances is context.degenerate_instances else [], **options
        )

    monkeypatch.setattr(evaluation.ProofContext, "prove_statement", lambda self, statement: Proof((), ()))
    monkeypatch.setattr(evaluation.ProofContext, "find_failure", find_degenerate_failure)
    [finding] = list_findings("x : vector(n)", "n > 1")
    assert (finding.verdict, "fault of exactstat" in finding.outcome.inconclusive_reason) == (
        "undecided",
        True,
    )


def test_step_over_budget_is_undecided_and_next_step_is_checked(monkeypatch):
    monkeypatch.setattr(resolver, "FULL_LIMITS", evaluation.FULL_LIMITS._replace(proof_budget=5_000))
    first, second = list_findings("A, B, C : matrix(n, n)", "(A + B + C)^9 = (C + B + A)^9", "A + B = B + A")
    assert (first.verdict, "limit" in first.outcome.inconclusive_reason, second.verdict) == (
        "undecided",
        True,
        "proved",
    )
