import os
from random import Random

import pytest

import exactstat as es
from exactstat.errors import InputError
from exactstat.proofs import evaluation, resolver
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError
from exactstat.render.document import Document, Paragraph
from exactstat.solutions.reports.check.typesetting import describe_typed_statement
from tests.proofs.support import CLAIM_PATHS, build_document, check_text, list_verdicts, parse_displays

ROUNDS = int(os.environ.get("EXACTSTAT_ROUNDS", "1"))

GIVENS = r"""
X : matrix(n, p), full column rank
y, x_1 : vector(n)
b, \beta : vector(p)
a : real
z_{ij} : real for i = 1..k, j = 1..n_i
SSE := y'y
s^2 := SSE / n
R_{adj} := a
\hat y := X b
\bar z_{i\cdot} := \frac{1}{n_i} \sum_j z_{ij}
H := X (X'X)^-1 X'
e_i := y_i - \hat y_i
"""


def format_statements(display):
    texts = (describe_typed_statement(step.statement) for step in parse_displays(GIVENS, display).steps)
    return [Document("", [Paragraph(text)]).render().strip() for text in texts]


@pytest.mark.parametrize(
    ("display", "plain"),
    [
        (r"\mathbf{X}^\top \mathbf{X} \boldsymbol{\beta} = \mathbf{X^T y}", "X'X beta = X'y"),
        (r"Xb = \hat{\mathbf{y}}", r"X b = \hat y"),
        (r"\hat{y_i} = \mathbf{\widehat{y}}_i", r"\hat y_i = \hat y_i"),
        (r"\text{SSE} = \mathrm{SSE}", "SSE = SSE"),
        ("nSSE = aSSE", "n SSE = a SSE"),
        (r"R_{\text{adj}} = s^4", "R_{adj} = (s^2)^2"),
        (r"\overline{z}_{i\bullet} = \bar z_{i.}", r"\bar z_{i.} = \bar z_{i.}"),
        (r"\sum\limits_{i=1}^{n} e_i + a = \sum e_i a", r"(\sum_i e_i) + a = \sum_i (e_i a)"),
        (r"\sum\sum z_{ij} = \sum_{i,j} z_{ij}", r"\sum_i \sum_j z_{ij} = \sum_i \sum_j z_{ij}"),
        (r"\dfrac12 a \leq \Big[ a \times a \Big] \tag{3}", r"(1/2) a \le a a"),
        (r"\operatorname{tr} H = \mathbb{E}(a)", "tr(H) = E[a]"),
        (r"(X'X)^{-1}_{jj} = (X'X)_{jj}^{-1}", "((X'X)^-1)_{jj} = ((X'X)^-1)_{jj}"),
        (r"H_{ii}^2 = y^2_i", "(H_{ii})^2 = (y_i)^2"),
        (r"\mathbf{1}^T y = ones' y.", r"\mathbf{1}_n'y = \mathbf{1}_n'y"),
        (r"\frac{d}{da} a^2 = \frac{\partial a^2}{\partial a}", r"\nabla_a a^2 = \nabla_a a^2"),
        (r"x_{1i} = \bar x_1, \quad i = 1, \dots, n", r"(x_1)_i = \bar{x_1}"),
        (r"a &= SSE && \text{by (3), as $a = 1$} \\ &\quad + a", "a = SSE + a"),
        (r"a = 1 \qquad \text{and} \qquad n = 2", r"a = 1 \\ n = 2"),
        (r"\boldsymbol{\frac{1}{n}} a = \frac{\mathbf{1}'y}{n}", r"(1/n) a = (ones'y)/n"),
        ("E(a - 1)^2 = tr(X'X)^{-1}", "E[(a - 1)^2] = tr((X'X)^-1)"),
        (r"E(y - y)(y - y)^t = E\, y y'", "E[(y - y)(y - y)'] = E[y y']"),
        (r"E(a)^2 = \mathbb{V}\text{ar}(a \mid X)", "(E[a])^2 = Var(a)"),
        (r"ybar = sum_i H_ii \Sigma y_i", r"\bar y = \sum_i H_{ii} \sum_i y_i"),
        ("s = R_adj", r"\sqrt{s^2} = R_{adj}"),
        (r"X \mbox{\boldmath $\beta$} = \alert{\underline{y}}", r"X \beta = y"),
        (r"{a \over n} = \langle y, y \rangle", r"\frac{a}{n} = y'y"),
        (r"a &= 1 \\ \intertext{so, as $n = 1$,} &= \norm{y}", r"a = 1 = \|y\|"),
        (r"\underbrace{a}_{\substack{\text{one} \\ \text{two}}} = 1", "a = 1"),
        (r"\begin{cases} a = 1 \\ n = 2 \end{cases}", r"a = 1 \\ n = 2"),
        (r"a &= 1 & n &= 2", r"a = 1, \quad n = 2"),
    ],
)
def test_equivalent_notations_give_same_statement(display, plain):
    assert format_statements(display) == format_statements(plain)


def test_formatted_step_has_inferred_sizes_and_limits():
    assert format_statements(r"\sum e_i^2 = y'(I - H)y") == ["Σᵢ₌₁ⁿ eᵢ² = y′(I_n − H)y"]


@pytest.mark.parametrize(
    ("display", "column", "reason"),
    [
        ("a / n p = a", 8, "ambiguous"),
        ("q = a", 4, "q is not declared"),
        (r"\sum_{i=1}^p y_i = a", 18, "Partial sums"),
        (r"\sum_i z_{ij} = a", 4, "depends on i"),
        (r"\sum H_{ij} = a", 4, "which index"),
        (r"a \approx 1", 6, "only between numbers"),
        (r"y \le y", 6, "Only scalars"),
        (r"H^n = H", 5, "whole number"),
        (r"log(H) = 1", 4, "only of scalars"),
        (r"y \perp b", 6, "not random"),
        ("H^2_{ij} = 1", 5, "ambiguous"),
        ("a - {a + 1} = 1", 8, "do not show"),
        (r"\sum_{p=1}^n p = 1", 17, "is an index here"),
        (r"2 \frac{1}{2} = 1", 12, "side by side"),
        ("1000 = 1,000", 12, "not read"),
        ("a^23 = 1", 6, "braces round"),
        (r"a \overset{d}{=} -a", 6, "not read"),
        (r"\frac{\partial^3}{\partial a} a = 1", 4, "first and second"),
        (r"a = \underline{\qquad}", 8, "not filled"),
        ("Var(y') = I", 4, "columns"),
        (r"a = \foo", 8, "not read"),
        (r"((a^9)^9)^9 = 1", 13, "too high a degree"),
    ],
)
def test_unsupported_syntax_has_location_and_reason(display, column, reason):
    [step] = parse_displays(GIVENS, display).steps
    assert not isinstance(step.error, ShapeError)
    assert (step.error.location, reason in step.error.reason) == ((15, column), True)


def test_display_without_relation_is_counted_as_non_claim():
    result = parse_displays(GIVENS, "a + 1")
    assert (result.steps, result.non_claim_count) == ([], 1)


def test_repeated_given_line_is_accepted():
    text = build_document("a : real; m : size", "a + a = 2 a") + build_document("a : real", r"m \ge 1")
    assert [step.verdict for step in es.check(text, strict=True).steps] == ["proved", "proved"]


def test_shape_error_names_both_shapes():
    [step] = parse_displays(GIVENS, "X y = b").steps
    assert isinstance(step.error, ShapeError)
    assert "n by p cannot be multiplied by n by 1" in step.error.reason


def test_unread_side_affects_only_its_own_steps():
    assert list_verdicts("a : real", r"a = a = (a + \foo = a = a") == ["proved", "unread", "unread", "proved"]


@pytest.mark.parametrize(
    ("givens", "message"),
    [
        ("a : real; a : real", "line 3, column 1: a already has a meaning"),
        ("b := a", "line 2, column 6: a is not declared"),
        ("A : matrix(n, n), symetric", "Did you mean 'symmetric'"),
        ("A : matrix(n, p), symmetric", "cannot be said of something n by p"),
        ("A : matrix(n, p); assume n = p", "Use one name"),
        ("x : vector(n); m := x_i", "index i is free on the right"),
        ("x : vector(n); m := x x", "sizes clash"),
        ("e : random vector(n), mean 0", "both moments"),
        ("e : random vector(n), mean 0, variance I; assume e'e = 1", "conditioning"),
        ("s : real; s^2 := 4", "already has a meaning"),
        ("s^2 := 4; s : real", "Define this as its root"),
        ("C : matrix(q, p), full rank", "'full column rank'"),
        (r"u, v : random vector(n), mean 0, variance I; assume u_i \perp v_i", "whole random quantities"),
        ("x : vector(n); A : matrix(n, n); assume x'Ax = 0 for all x", "only of an index"),
        ("y : vector(nk); X : matrix(n, k)", "cannot be a product"),
        ("x is a vector", "A given line is"),
        ("use ../secret", "There is no context"),
    ],
)
def test_invalid_given_line_raises_input_error(givens, message):
    with pytest.raises(InputError, match=message):
        parse_displays(givens)


def test_derivative_by_constrained_variable_is_rejected():
    assert list_verdicts("a : real; assume a = 1", r"\frac{\partial a}{\partial a} = 0") == ["unread"]


def test_given_line_is_scoped_to_its_section():
    text = "# Title\n" + build_document("a : real") + "## Null\n" + build_document("assume a = 0", "a = 0")
    text += "### Deeper\n$$ a = 0 $$\n## Next\n$$ a = 0 $$\n"
    assert [step.verdict for step in es.check(text).steps] == ["proved", "proved", "refuted"]


@pytest.mark.parametrize("heading", ["<h2>Next</h2>", r"\section{Next}", "Next\n--"])
def test_any_kind_of_heading_ends_a_section(heading):
    text = build_document("a : real") + "## Null\n" + build_document("assume a = 0", "a = 0")
    text += f"\n{heading}\n$$ a = 0 $$\n"
    assert [step.verdict for step in es.check(text).steps] == ["proved", "refuted"]


def test_latex_files_have_directives_in_comments():
    text = "%given a : real\n\\section{One}\n%skip\n\\[ a = 1 \\]\n"
    text += "\\begin{equation}a + a = 2a % = 3\n\\end{equation}"
    checked = check_text(text, "notes.tex")
    assert (checked.verdict, checked.derivation.skipped_count, len(checked.findings)) == ("proved", 1, 1)


def test_user_macros_are_expanded():
    lines = [
        r"\newcommand{\bX}{\mathbf{X}}",
        r"\newcommand{\inv}[1]{\left(#1\right)^{-1}}",
        r"\def\loop{\loop\loop}",
    ]
    lines += [r"\newcommand{\be}{\begin{equation}}", r"\newcommand{\ee}{\end{equation}}"]
    lines += [
        r"%given \bX : matrix(n, p), full column rank",
        r"\be \inv{\bX'\bX} \bX'\bX = I \ee",
        r"\[ \loop = 1 \]",
    ]
    assert [finding.verdict for finding in check_text("\n".join(lines), "notes.tex").findings] == [
        "proved",
        "unread",
    ]


def test_lines_of_plain_math_are_rows():
    text = build_document("a : real") + "```math\na + a = 2 a\n  = a + a\na a = a^2\n```"
    assert [step.verdict for step in es.check(text).steps] == ["proved"] * 3


def test_a_context_is_included_with_renamed_symbols(tmp_path):
    (tmp_path / "fit.md").write_text(
        build_document(r"X : matrix(n, p); b : vector(p); y : vector(n); \hat y := Xb; e := y - \hat y")
    )
    text = build_document(
        r"use fit with X as Z, y as u, e as \hat\epsilon", r"\hat\epsilon = u - \hat u = u - Z b", "X = X"
    )
    assert [finding.verdict for finding in check_text(text, directory=tmp_path, is_strict=True).findings] == [
        "proved",
        "proved",
        "unread",
    ]


def test_context_cycle_is_an_input_error(tmp_path):
    (tmp_path / "loop.md").write_text(build_document("use loop"))
    with pytest.raises(InputError, match="circle"):
        check_text(build_document("use loop"), directory=tmp_path)


def test_a_hypothesis_is_dropped_by_its_label():
    text = build_document("a : real, positive; b : real; assume b = 0, called null", "a > 0", "b = 0")
    assert [step.verdict for step in es.check(text, drop="null").steps] == ["proved", "refuted"]
    assert [step.verdict for step in es.check(text, drop="positive").steps] == ["refuted", "proved"]
    with pytest.raises(InputError, match="Did you mean 'null'"):
        es.check(text, drop="nul")


FRAGMENTS = [
    *"{}()[]_^'|&$%,.=+-/01ijnx \n",
    r"\\",
    r"\sum",
    r"\frac",
    r"\hat",
    r"\sqrt",
    r"\partial",
    r"\sim",
    r"\implies",
]
FRAGMENTS += [
    r"\begin{pmatrix}",
    r"\end{pmatrix}",
    r"\text{",
    r"\mathbf{1}",
    "E[",
    "Var(",
    "^{-1}",
    " for ",
    ":=",
    "```",
    "é",
    "I",
]


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_corrupted_text_gives_a_report_or_an_input_error(seed, monkeypatch):
    monkeypatch.setattr(resolver, "FULL_LIMITS", evaluation.FULL_LIMITS._replace(proof_budget=10_000))
    monkeypatch.setattr(evaluation, "REFUTATION_BUDGET", 10_000)
    monkeypatch.setattr(resolver, "list_standard_hypotheses", lambda givens, statement: [])
    random = Random(seed)
    sections = [part for path in CLAIM_PATHS for part in path.read_text(encoding="utf-8").split("\n## ")[1:]]
    reports = 0
    for _ in range(25):
        text = random.choice(sections).split("\n### ")[0]
        for _ in range(random.randint(1, 6)):
            start = random.randrange(0 if random.random() < 0.15 else text.rfind("```") + 1, len(text))
            text = text[:start] + random.choice(["", *FRAGMENTS]) + text[start + random.randint(0, 3) :]
        try:
            result = es.check(text)
        except InputError:
            continue
        reports += result.verdict.capitalize() in result.report().render() and bool(result.to_json())
    assert reports >= 5


@pytest.mark.parametrize(
    "display",
    [
        "(" * 5000 + "a",
        "a " * 2000,
        "a + " * 5000 + "a",
        r"\sum " * 50 + "a",
        "9" * 5000,
        "a^{99999}",
        "a" + "'" * 500,
        "a" * 5000,
        "E " * 1000 + "a",
        "a, " * 20_000 + "a",
    ],
    ids=range(10),
)
def test_oversized_formula_is_unread(display):
    assert list_verdicts("a : real", f"{display} = a") == ["unread"]
