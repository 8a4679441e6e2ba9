import pytest
import sympy

import exactstat as es
from exactstat.data.table import Upload
from tests.api.notes import MODEL_GIVENS, build_notes


def test_check_returns_equal_steps_for_text_path_and_upload(tmp_path):
    text = build_notes("a : real", "(a + 1)^2 = a^2 + 2 a + 1 = a^2 + 1")
    (tmp_path / "notes.md").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    for source in (text, tmp_path / "notes.md", str(tmp_path), Upload("notes.md", text.encode())):
        assert [(step.line, step.verdict) for step in es.check(source).steps] == [
            (4, "proved"),
            (4, "refuted"),
        ]


def test_check_never_treats_text_argument_as_path():
    assert es.check(text=r"\[ 1 = 2 \]").verdict == "refuted"
    with pytest.raises(es.InputError, match="either"):
        es.check("notes.md", text="")


def test_counterexample_values_reproduce_both_sides_in_sympy():
    [step] = es.check(build_notes("A, B : matrix(n, n)", "(A + B)^2 = A^2 + 2 A B + B^2")).steps
    counterexample = step.counterexample
    a, b = counterexample.values["A"], counterexample.values["B"]
    assert (counterexample.values["n"], a.shape) == (2, (2, 2))
    assert (counterexample.left, counterexample.right) == ((a + b) ** 2, a**2 + 2 * a * b + b**2)
    assert counterexample.left != counterexample.right


def test_counterexample_has_exact_square_roots():
    [step] = es.check(r"$$ \sqrt2 + \sqrt3 = \sqrt5 $$").steps
    assert (step.counterexample.left, step.counterexample.right) == (
        sympy.sqrt(2) + sympy.sqrt(3),
        sympy.sqrt(5),
    )


def test_step_sides_are_sympy_expressions():
    matrices, sums, moment = es.check(
        build_notes(MODEL_GIVENS, "P' = P", r"\sum_i \theta_i^2 = \theta'\theta", "E[u] = Z \\theta")
    ).steps
    m, k = sympy.symbols("m k", integer=True, positive=True)
    z, theta = sympy.MatrixSymbol("Z", m, k), sympy.MatrixSymbol("theta", k, 1)
    assert matrices.right == z * sympy.Inverse(z.T * z) * z.T
    for side in (sums.left, sums.right):
        assert side.subs(k, 2).subs(theta.subs(k, 2), sympy.ImmutableMatrix([3, 4])).doit() == 25
    assert (moment.left, moment.right) == (None, z * theta)


def test_report_shows_refuted_step_and_missing_hypothesis():
    text = es.check(build_notes(MODEL_GIVENS, "Z'r = 0", r"\sum_i r_i = 0")).report().render()
    assert text.startswith("<text>:12:15: refuted: Σᵢ₌₁^m rᵢ = 0\n    Take m = 2")
    assert "False as stated; true if the model has an intercept." in text
    assert text.rstrip().endswith("Refuted. Steps: 1 refuted and 1 proved.")


def test_distribution_step_cites_theorem():
    [step] = es.check(build_notes(MODEL_GIVENS, r"u \sim N(Z \theta, \tau^2 I)")).to_dict()["files"][0][
        "steps"
    ]
    assert step["theorems"] == ["an affine function of normal noise is normal"]
