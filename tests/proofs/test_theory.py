"""False and ambiguous variants of the claims in `claims/theory.md`, under the givens of its sections."""

import re
from pathlib import Path

import pytest

from exactstat.api.check import check
from exactstat.proofs.core.kernel.claims import InvalidCertificateError
from exactstat.proofs.core.kernel.kernel import Kernel
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.evaluation import StatementEvaluator
from exactstat.proofs.search.prover import Prover, UnprovedGoalError
from tests.proofs.support import build_document, check_text, list_verdicts, parse_displays

CLAIMS_TEXT = (Path(__file__).parent / "claims" / "theory.md").read_text(encoding="utf-8")
GIVENS_BY_SECTION = dict(re.findall(r"(?s)## ([^\n]*)\n\n```given\n(.*?)\n```", CLAIMS_TEXT))

FALSE_CLAIMS = {
    "Generalized inverses": [
        "A^- A A^- - A^- = 0",
        "(A A^-)' = A A^-",
        "A^- A = I",
    ],
    "The Moore-Penrose inverse": [
        "A A^+ = I",
        "A^+ = A'",
    ],
    "Estimability": [
        r"E[b] = \beta",
        "tr(H) = p",
        r"Var(b) = \sigma^2 G",
    ],
    "Determinants": [
        r"\det(A + B) = \det(A) + \det(B)",
        r"\det(c A) = c \det(A)",
        r"\det(Q) = 1",
        r"\det(W) > 0",
        r"\det(X'X) > 0",
        r"\det(X X') = \det(X'X)",
    ],
    "Logarithms": [
        r"\log(a + b) = \log a + \log b",
        r"\log(c^2) = 2 \log c",
        r"\log a < a - 1",
        r"\log a \ge 0",
        r"\exp(c d) = \exp(c) \exp(d)",
        r"\exp(c) \ge 1",
        r"\prod_i (a x_i) = a \prod_i x_i",
        r"\frac{\partial}{\partial a} \log(2 a) = 2 / a",
    ],
    "The normal likelihood": [
        r"\frac{\partial \log L}{\partial \sigma^2} = -\frac{n}{\sigma^2} + \frac{Q}{2 \sigma^4}",
        r"\log L = -\frac{n}{2} \log \sigma^2 - \frac{Q}{2 \sigma^2}",
    ],
    "A general covariance": [
        r"\log |\sigma^2 V| = \log \sigma^2 + \log |V|",
    ],
    "Noncentral distributions": [
        r"y'H y / \sigma^2 \sim \chi^2_p(3 \lambda)",
        r"y'H y / \sigma^2 \sim \chi^2_n(\lambda)",
        r"\frac{y'H y / p}{MSE} \sim F_{p, n - p}(\lambda / p)",
        r"\frac{a'b}{\sqrt{MSE \cdot v}} \sim t_{n - p}(a'\beta / \sigma)",
    ],
    "Cochran's theorem": [
        "A = I",
    ],
    "Ranks that need not add": [
        "A A = A",
        "A B = 0",
    ],
    "Partitioned inverses": [
        r"M^{-1} = \begin{pmatrix} A^{-1} & -A^{-1} B S^{-1} \\ -S^{-1} C A^{-1} & S^{-1} \end{pmatrix}",
        r"\det(M) = \det(A) \det(D)",
    ],
    "Random effects": [
        r"E[MSA] = \sigma^2 + k \sigma_a^2",
    ],
}

UNREAD_CLAIMS = {
    "Generalized inverses": [
        "(S^-)' = S^-",
    ],
    "Logarithms": [
        r"\log a / b = \log a - \log b",
        r"\log_2 8 = 3",
        r"\prod_i x_i a = a \prod_i x_i",
        r"\prod_i x_i / \prod_i x_i = 1",
        r"\prod_i x_i \prod_i x_i = \prod_i x_i^2",
    ],
    "Noncentral distributions": [
        r"y'H y / \sigma^2 \sim \chi^2_{p, 0.95}",
        r"SSE \sim \chi^2_{n - p} (\sigma^2)",
    ],
}


@pytest.mark.parametrize("section", FALSE_CLAIMS)
def test_false_claims_are_refuted(section):
    assert set(list_verdicts(GIVENS_BY_SECTION[section], *FALSE_CLAIMS[section])) == {"refuted"}


@pytest.mark.parametrize("section", FALSE_CLAIMS)
def test_false_claims_are_not_proved_without_instances(section):
    for block in parse_displays(GIVENS_BY_SECTION[section], *FALSE_CLAIMS[section]).blocks:
        statement = block.steps[0].statement
        givens = StatementEvaluator().get_context(block.givens, statement).givens
        errors = UnprovedGoalError, UnsupportedExpressionError, BudgetExceededError, InvalidCertificateError
        with pytest.raises(errors), limit_work(50_000):
            Kernel(givens).check_certificate(statement, Prover(givens, []).find_certificate(statement))


@pytest.mark.parametrize(
    "section", ["The Moore-Penrose inverse", "Generalized inverses", "Logarithms", "A general covariance"]
)
def test_superscripts_and_constants_are_not_inferred_as_names(section):
    [notes] = (text for text in CLAIMS_TEXT.split("\n## ") if text.startswith(section))
    assert {step.verdict for step in check(text=notes).steps} == {"proved"}


@pytest.mark.parametrize("section", UNREAD_CLAIMS)
def test_ambiguous_claims_are_unread(section):
    assert set(list_verdicts(GIVENS_BY_SECTION[section], *UNREAD_CLAIMS[section])) == {"unread"}


def test_row_that_ends_in_a_pseudoinverse_is_complete():
    assert list_verdicts("A : matrix(n, p)", r"A^+ A A^+ = A^+ \\ A A^+ A = A") == ["proved"] * 2


@pytest.mark.parametrize("claim", ["c^n c^n = (c^2)^n", r"\prod_i (c x_i) = c^n \prod_i x_i"])
def test_power_of_negative_base_is_not_refuted(claim):
    assert list_verdicts(GIVENS_BY_SECTION["Logarithms"], claim) == ["undecided"]


@pytest.mark.parametrize("noncentrality", [r"\lambda / 2", r"\sqrt{\lambda}"])
def test_noncentrality_is_read_by_each_convention(noncentrality):
    claim = rf"y'y / \sigma^2 \sim \chi^2_n({noncentrality})"
    assert list_verdicts(GIVENS_BY_SECTION["Noncentral distributions"], claim) == ["proved"]


SUM_CLAIM = r"y'y / \sigma^2 \sim \chi^2_n(\lambda)"
HALF_CLAIM = r"y'H y / \sigma^2 \sim \chi^2_p(\lambda / 2)"
CENTRAL_CLAIM = r"SSE / \sigma^2 \sim \chi^2_{n - p}(\beta'X'(I - H) X \beta / (2 \sigma^2))"


@pytest.mark.parametrize("is_strict", [False, True])
@pytest.mark.parametrize(
    ("prose", "claims", "expected"),
    [
        ("", [SUM_CLAIM, HALF_CLAIM, SUM_CLAIM], "proved conditional proved"),
        ("", [HALF_CLAIM, SUM_CLAIM], "proved conditional"),
        ("", [CENTRAL_CLAIM, HALF_CLAIM], "proved proved"),
        ("The noncentrality is the sum of the squared means.", [HALF_CLAIM, SUM_CLAIM], "conditional proved"),
        (
            "The noncentrality is half the sum of squared means.",
            [SUM_CLAIM, HALF_CLAIM],
            "conditional proved",
        ),
        ("In some books the noncentrality is half the sum of squared means.", [SUM_CLAIM], "proved"),
    ],
)
def test_page_keeps_one_noncentrality_convention(prose, claims, expected, is_strict):
    notes = f"{prose}\n\n" + build_document(GIVENS_BY_SECTION["Noncentral distributions"], *claims)
    assert [
        finding.verdict for finding in check_text(notes, is_strict=is_strict).findings
    ] == expected.split()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [(r"\mu'\mu", "conditional"), (r"\frac{1}{2} \mu'\mu", "proved"), (r"\sum_i \mu_i^2 / 2", "proved")],
)
def test_formula_states_noncentrality_convention(formula, expected):
    notes = build_document(GIVENS_BY_SECTION["Noncentral distributions"], HALF_CLAIM)
    prose = rf"The noncentrality parameter is $\theta = {formula}$."
    assert [step.verdict for step in check(text=f"{prose}\n\n{notes}").steps] == [expected]


def test_root_convention_rejects_a_signed_mean():
    givens = r"\mu : real; z : random real, normal, mean \mu, variance 1"
    assert list_verdicts(givens, r"z^2 \sim \chi^2_1(\mu)", r"z^2 \sim \chi^2_1(|\mu|)") == [
        "refuted",
        "proved",
    ]


def test_noncentral_t_with_wrong_sign_is_not_proved():
    claim = r"\frac{a'b}{\sqrt{MSE \cdot v}} \sim t_{n - p}(-\frac{a'\beta}{\sigma \sqrt{v}})"
    assert list_verdicts(GIVENS_BY_SECTION["Noncentral distributions"], claim) == ["undecided"]


@pytest.mark.parametrize(
    "display",
    [
        r"\log y_i = \beta_0 + \beta_1 x_i + \epsilon_i",
        r"\log 10 = 1",
        r"\pi (1 - \pi) = 1/4",
        r"-\frac{n}{2} \log(2 \pi \sigma^2) = -\frac{n}{2} \log \sigma^2",
    ],
)
def test_undeclared_logarithm_or_pi_is_not_refuted(display):
    notes = rf"The model is $y_i = \beta_0 + \beta_1 x_i + \epsilon_i$. Then $$ {display} $$"
    assert check(text=notes).verdict != "refuted"
