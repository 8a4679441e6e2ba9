import pickle

import pytest
from click.testing import CliRunner

import exactstat as es
from exactstat.cli.main import exactstat

RIDGE = "c : vector(p)\nk : real, positive\nQ := \\|y - X c\\|^2 + k \\|c\\|^2"
LINE_FIT = "c_0, c_1 : real\nQ := \\sum_i (y_i - c_0 - c_1 x_i)^2"


@pytest.mark.parametrize(
    ("context", "expression", "expected"),
    [
        ("linear-model", "E[b]", r"\beta"),
        ("linear-model", "Var(e)", r"\sigma^2 (I - H)"),
        ("linear-model", "Var(e_i)", r"\sigma^2 (1 - H_{ii})"),
        ("linear-model", "E[SSE]", r"\sigma^2 (n - p)"),
        ("linear-model", "Cov(b, e)", "0"),
        ("linear-model", "tr(H)", "p"),
        ("linear-model", "SSE", "y'(I - H) y"),
        ("linear-model", "SSE / sigma^2 ~", r"\chi^2_{n - p}"),
        ("simple-regression", "Var(b_1)", r"\frac{\sigma^2}{S_{xx}}"),
        ("simple-regression", "Cov(b_0, b_1)", r"-\frac{\sigma^2 \bar{x}}{S_{xx}}"),
        ("simple-regression", r"\frac{b_1 - \beta_1}{\sqrt{MSE / S_{xx}}} ~", "t_{n - 2}"),
        ("one-way", "E[MSE]", r"\sigma^2"),
    ],
)
def test_result_is_the_textbook_formula(context, expression, expected):
    assert es.derive(expression, use=context).result == expected


def test_working_has_a_reason_for_each_line():
    steps = es.derive("tr(H)", use="least-squares").steps
    assert [step.reason for step in steps[:2]] == ["definition of $H$", "the trace is cyclic"]
    assert steps[1].lesson == "hat-trace"
    assert len(steps) == 4


@pytest.mark.parametrize(
    ("context", "claim", "reason"),
    [
        ("groups", "SST = SSTR + SSE", "the cross term is 0"),
        ("fitted-line", r"S_{xx} = \sum_i x_i^2 - n \bar x^2", "multiply out, and sum term by term"),
        ("fitted-line", "SSE = S_{yy} - b_1 S_{xy}", "definition of $b_1$"),
        ("least-squares", "H H = H", "a matrix times its inverse is $I$"),
        ("least-squares", r"H_{ii} \le 1", "multiply the row by itself"),
    ],
)
def test_claim_is_proved_without_citing_itself(context, claim, reason):
    derivation = es.derive(claim, use=context)
    assert derivation.status == 0
    assert reason in [step.reason for step in derivation.steps]


def test_solve_gives_the_ridge_estimator():
    derivation = es.derive(r"\partial Q / \partial c = 0", use="least-squares", given=RIDGE, solve="c")
    assert derivation.result == "(X'X + k I)^{-1} X'y"


def test_solve_eliminates_one_unknown_after_another():
    steps = es.derive("Q", use="fitted-line", given=LINE_FIT, solve="c_0,c_1").steps
    solutions = {step.left: step.expression for step in steps}
    assert solutions["c_0"] == r"\bar{y} - c_1 \bar{x}"
    assert solutions["c_1"] == r"\frac{S_{xy}}{S_{xx}}"


@pytest.mark.parametrize("suffix", [".md", ".tex"])
@pytest.mark.parametrize("expression", ["E[SSE]", "b ~", "Q"])
def test_saved_working_passes_check(tmp_path, suffix, expression):
    path = tmp_path / f"key{suffix}"
    derivation = es.derive(
        expression, use="linear-model", given=RIDGE, solve="c" if expression == "Q" else ()
    )
    derivation.save(path)
    result = es.check(path)
    assert (result.verdict, len(result.steps)) == ("proved", len(derivation.steps))


def test_false_rule_cannot_produce_a_result(monkeypatch):
    from exactstat.proofs.working import algebra, moves

    def drop_inverse(node):
        return node.body if node.kind == "inverse" else None

    monkeypatch.setattr(moves, "_FORCED_RULES", ((drop_inverse, moves.reasons.INVERSE_CANCELLATION),))
    monkeypatch.setattr(algebra, "cancel_inverses", drop_inverse)
    derivation = es.derive("Var(b)", use="linear-model")
    assert (derivation.status, derivation.result) == (3, None)


def test_incomplete_working_shows_its_lines_and_the_cause():
    derivation = es.derive("E[SSR / SSE]", use="linear-model")
    assert (derivation.status, derivation.result) == (3, None)
    assert "Incomplete" in str(derivation)


def test_false_claim_gets_a_counterexample():
    derivation = es.derive("E[SSE] = n \\sigma^2", use="linear-model")
    assert (derivation.status, derivation.steps) == (1, [])
    assert "Take n =" in str(derivation)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"expression": "Var(b)"}, "--use"),
        ({"expression": "Var(b)", "use": "linear-modle"}, "linear-model"),
        ({"expression": "X + y", "use": "linear-model"}, "sizes clash"),
        ({"expression": "SSE", "use": "linear-model", "solve": "b"}, "declared constant"),
        ({"expression": "b = b = b", "use": "linear-model"}, "one relation"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(es.InputError, match=message):
        es.derive(**arguments)


def test_result_survives_pickling():
    derivation = es.derive("Var(b)", use="linear-model")
    assert str(pickle.loads(pickle.dumps(derivation))) == str(derivation)


def fill_gaps(text, answers):
    for number, answer in enumerate(answers, 1):
        text = text.replace(rf"\underline{{\qquad ({number}) \qquad}}", answer)
    return text


def test_derived_handout_is_proved_only_when_filled():
    handout = es.derive("Var(b)", use="linear-model").handout()
    text = handout.report().render("markdown")
    assert es.check(text=text).status == 3
    assert es.check(text=fill_gaps(text, handout.key.answers)).status == 0


NOTES = r"""```given
use linear-model
```

$$ E[b] = \beta. $$

$$
\begin{aligned}
X'e &= X'(y - X b) && \text{by definition} \\
&= X'y - X'X b = 0
\end{aligned}
$$
"""


def test_handout_of_notes_restores_their_source():
    handout = es.check(text=NOTES, blanks=True).handout()
    assert handout.key.answers == [r"\beta", "X'(y - X b)"]
    assert fill_gaps(handout.text, handout.key.answers) == NOTES


def test_steps_fill_in_a_jump():
    step = es.check(text=NOTES, steps=True).steps[0]
    assert [line.reason for line in step.working[:2]] == ["definition of $b$", "expectation is linear"]


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (r"Var(e) = \sigma^2 (I + H)", "−"),
        (r"E[SSE] = n \sigma^2", "n − p"),
        (r"SSE / \sigma^2 \sim \chi^2_n", "n − p"),
    ],
)
def test_steps_correct_a_false_right_side(claim, expected):
    [step] = es.check(text=f"```given\nuse linear-model\n```\n\n$$ {claim} $$", steps=True).steps
    assert step.verdict == "refuted"
    assert expected in step.correction


def test_command_never_overwrites_its_given_file(tmp_path):
    path = tmp_path / "model.md"
    path.write_text(NOTES)
    result = CliRunner().invoke(exactstat, ["derive", "E[b]", "--given", str(path), "-o", str(path)])
    assert (result.exit_code, path.read_text()) == (2, NOTES)


LIKELIHOOD = r"""c : vector(p)
\sigma : real, positive
L := (2 \pi \sigma^2)^{-n/2} \exp(-\frac{(y - X c)'(y - X c)}{2 \sigma^2})"""
DESIGN = r"""x_i : real for i = 1..n
X := \begin{pmatrix} 1 & x_1 \\ \vdots & \vdots \\ 1 & x_n \end{pmatrix}"""


@pytest.mark.parametrize(
    ("expression", "keywords", "expected"),
    [
        (
            r"\log L",
            {"use": "least-squares", "given": LIKELIHOOD, "solve": r"\sigma^2"},
            r"\frac{(y - X c)'(y - X c)}{n}",
        ),
        ("tr(X (X'X)^- X')", {"given": "X : matrix(n, p)"}, r"\text{rank}(X)"),
        (
            r"y'H y / \sigma^2 ~",
            {"use": "linear-model"},
            r"\chi^2_{p}\left( \frac{\beta'X'X \beta}{\sigma^2} \right)",
        ),
        (
            "X'X",
            {"given": DESIGN},
            r"\begin{pmatrix} n & \sum_i x_i \\ \sum_i x_i & \sum_i x_i^2 \end{pmatrix}",
        ),
        ("SST = SSTR + SSBL + SSE", {"use": "blocks"}, r"\text{SSTR} + \text{SSBL} + \text{SSE}"),
    ],
)
def test_advanced_result_is_the_textbook_formula(expression, keywords, expected):
    assert es.derive(expression, **keywords).result == expected


def test_expression_that_cancels_at_once_has_one_line():
    [step] = es.derive("b - b", use="least-squares").steps
    assert (step.left, step.expression) == ("b - b", "0")
