"""The working of each proof method: its lines, its reasons and its layout."""

import pytest

import exactstat as es
from exactstat.proofs.working import equations

ANY_RANK = "Z : matrix(n, k)\nM := Z (Z'Z)^- Z'"
NORMAL_MODEL = (
    ANY_RANK
    + r"""
\theta : vector(k)
\sigma : real, positive
u : random vector(n), normal, mean 0, variance \sigma^2 I
y := Z \theta + u"""
)
LINE_DESIGN = "use fitted-line\nX := [\\mathbf{1}, x]"
PENALTY = "c : vector(p)\nk : real, positive"


def list_reasons(expression, **keywords):
    derivation = es.derive(expression, **keywords)
    assert derivation.status == 0, derivation.explanation
    return [step.reason for step in derivation.steps]


@pytest.mark.parametrize(
    ("claim", "given", "expected"),
    [
        ("M Z = Z", ANY_RANK, "$Z (Z'Z)^{-} Z'Z = Z$"),
        ("Z (Z'Z)^- Z'Z = Z", ANY_RANK, "cancel $Z'$ on the left"),
        (
            "Z'Z G Z' = Z'",
            "Z : matrix(n, k)\nG : matrix(k, k)\nassume Z'Z G Z'Z = Z'Z",
            "cancel $Z$ on the right",
        ),
        (
            "B'A = A",
            "A : matrix(n, n), symmetric\nB : matrix(n, n)\nassume A B = A",
            "the transpose of a product reverses its order",
        ),
        (
            "(I + v v')^{-1} v = v / (1 + v'v)",
            "v : vector(n)",
            "multiply both sides by the inverse",
        ),
        ("tr(H) = p", "use least-squares", "the trace of $I$ is its number of rows"),
        (r"\sum_i H_{ii} = p", "use least-squares", "the trace is the sum of the diagonal entries"),
        (r"\det(X'X) = n S_{xx}", LINE_DESIGN, "the determinant of a 2 by 2 matrix"),
        (r"\det(X'X) > 0", LINE_DESIGN, "$n S_{xx}$ is positive"),
        (r"\|y - X c\|^2 \ge SSE", "use least-squares\nc : vector(p)", "the cross term is 0"),
        (
            r"1 / (a + c^2) \le 1 / a",
            "a : real, positive\nc : real",
            "a square is never negative; equality holds exactly when $c = 0$",
        ),
        (
            "SSR / SSE = R^2 / (1 - R^2)",
            "use fitted-line\nR^2 := SSR / SST\nassume SSE > 0",
            r"$\text{SST} = \text{SSR} + \text{SSE}$",
        ),
    ],
)
def test_proof_has_its_key_reason(claim, given, expected):
    assert expected in list_reasons(claim, given=given)


def test_constant_factor_is_not_called_an_expansion():
    reasons = list_reasons(r"E[b_1] = \beta_1", use="simple-regression")
    assert not any("multiply out" in reason for reason in reasons)


def test_strict_inequality_is_not_justified_by_a_square_alone():
    derivation = es.derive("c^2 > 0", given="c : real, nonzero")
    assert not any("never negative" in step.reason for step in derivation.steps)


@pytest.mark.parametrize(
    ("expression", "given", "expected"),
    [
        ("Var(c'(Z'Z)^- Z'y)", NORMAL_MODEL + "\na : vector(n)\nc := Z'a", r"\sigma^2 c'(Z'Z)^{-} c"),
        (
            r"Var(\begin{pmatrix} b \\ e \end{pmatrix})",
            "use linear-model",
            r"\begin{pmatrix} \sigma^2 (X'X)^{-1} & 0 \\ 0 & \sigma^2 (I - H) \end{pmatrix}",
        ),
        (
            "(X'X)^{-1} X'y",
            LINE_DESIGN,
            r"\begin{pmatrix} b_0 \\ b_1 \end{pmatrix}",
        ),
    ],
)
def test_result_is_in_the_names_of_the_question(expression, given, expected):
    assert es.derive(expression, given=given).result == expected


def test_noncentrality_gets_working():
    steps = es.derive(r"y'M y / \sigma^2 ~", given=NORMAL_MODEL + "\nassume rank(Z) > 0").steps
    assert r"\theta'Z'Z \theta" in [step.expression for step in steps]


def test_moment_with_a_zero_coefficient_is_not_derived():
    steps = es.derive("Cov(b_0, b_1)", use="simple-regression", given=r"assume \bar x = 0").steps
    assert steps[-1].expression == "0"
    assert r"\text{Var}(b_1)" not in [step.left for step in steps]


def test_bound_index_differs_from_a_free_one():
    derivation = es.derive(r"Cov(y_{ij}, \bar y_{i\cdot})", use="one-way")
    assert r"\sum_l y_{il}" in derivation.steps[0].expression
    assert "y_il" in str(derivation)


@pytest.mark.parametrize(("sign", "expected"), [("", "minimum"), ("-", "maximum")])
def test_solve_states_the_second_order_condition(sign, expected):
    objective = sign + r"(\|y - X c\|^2 + k c'c)"
    reasons = list_reasons(objective, use="least-squares", given=PENALTY, solve="c")
    assert f"so a stationary point is the {expected}" in reasons


def test_unproved_second_order_condition_is_omitted(monkeypatch):
    monkeypatch.setattr(equations, "is_nonnegative", lambda *_: True)
    reasons = list_reasons("a c^2 - c", given="a : real, nonzero\nc : real", solve="c")
    assert not any("stationary" in reason for reason in reasons)


def test_wide_latex_has_reasons_under_its_lines_and_passes_check(tmp_path):
    path = tmp_path / "key.tex"
    es.derive("Var(b_0)", use="simple-regression").save(path)
    assert r"& \qquad \scriptstyle \text{[" in path.read_text()
    assert es.check(path).verdict == "proved"


def test_macros_of_a_given_file_are_expanded(tmp_path):
    path = tmp_path / "model.tex"
    path.write_text(
        "\\newcommand{\\bX}{\\mathbf{X}}\n\\newcommand{\\gram}[1]{#1'#1}\n"
        "%given \\bX : matrix(n, p), full column rank\n%given H := \\bX (\\gram{\\bX})^{-1} \\bX'\n"
    )
    derivation = es.derive(r"H \bX", given=path)
    assert derivation.result == "X"
    assert es.check(text=derivation.report().render("markdown")).verdict == "proved"


def test_recursive_macro_is_refused(tmp_path):
    path = tmp_path / "model.tex"
    path.write_text("\\def\\loop{\\loop}\n%given a : real\n")
    with pytest.raises(es.InputError, match="recursive"):
        es.derive(r"\loop", given=path)
