import contextlib
import random

import formulaic
import pytest

import exactstat as es
from exactstat.linear.formula.terms import ModelFormula

DATA = {"y": [1, 3, 2, 5, 4, 8], "x": [1, 2, 3, 4, 5, 6], "z": [2, 1, 0, 3, 1, 7], "g": list("aabbcc")}


def expand_to_labels(text):
    terms, intercept = ModelFormula.from_text(text).expand_terms(["y", "a", "b", "c"])
    return ["1"] * intercept + [":".join(variable.label for variable in term) for term in terms]


@pytest.mark.parametrize(
    ("right_side", "terms"),
    [
        ("b + a", "1 b a"),
        ("a:b + c", "1 c a:b"),
        ("a*b*c", "1 a b c a:b a:c b:c a:b:c"),
        ("(a + b + c)^2", "1 a b c a:b a:c b:c"),
        ("(a + b)**5", "1 a b a:b"),
        (".^2 - a:b", "1 a b c a:c b:c"),
        ("a/b/c", "1 a a:b a:b:c"),
        ("(a + b)/c", "1 a b a:b:c"),
        ("a + b:a + a:b + a:a", "1 a a:b"),
        (". - b", "1 a c"),
        ("a - 1", "a"),
        ("0 + a", "a"),
        ("−1 + a", "a"),
        ("a - 1 + 1", "1 a"),
        ("1", "1"),
        ("I(a^2) + I(a ** 2)", "1 I(a^2)"),
        ("Größe.2 + `a + b` + 身長", "1 Größe.2 a + b 身長"),
    ],
)
def test_term_expansion_and_order_match_r(right_side, terms):
    assert " ".join(expand_to_labels(f"y ~ {right_side}")) == terms


def test_random_formulas_match_formulaic():
    rng = random.Random(1)

    def generate_expression(depth):
        if not depth or rng.random() < 0.2:
            return rng.choice("abcde")
        return f"({generate_expression(depth - 1)} {rng.choice('++*:/')} {generate_expression(depth - 1)})"

    for _ in range(200):
        formula = f"y ~ {generate_expression(3)} - {generate_expression(1)}"
        expected = {frozenset(map(str, term.factors)) for term in formulaic.Formula(formula).rhs}
        assert {frozenset(term.split(":")) for term in expand_to_labels(formula)} == expected, formula


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("-x^2", [-1, -4, -9, -16, -25, -36]),
        ("2^3^0 * x", [2, 4, 6, 8, 10, 12]),
        ("60 * x^-1", [60, 30, 20, 15, 12, 10]),
        ("x - z - 1", [-2, 0, 2, 0, 3, -2]),
        ("12/x/2*x", [6] * 6),
        ("x >= 3", [0, 0, 1, 1, 1, 1]),
        ("x > 1 & z < 2 | x == 6", [0, 1, 1, 0, 1, 1]),
        ("g == 'b'", [0, 0, 1, 1, 0, 0]),
        ('"a" != g', [0, 0, 1, 1, 1, 1]),
        ("sqrt(x^2)", [1, 2, 3, 4, 5, 6]),
        ("0.1000000000000000000001 * 10^22 * (x == 1)", [10**21 + 1, 0, 0, 0, 0, 0]),
    ],
)
def test_identity_call_evaluates_arithmetic(expression, values):
    assert list(es.regress(DATA, f"y ~ 0 + I({expression})").X) == values


@pytest.mark.parametrize(
    ("formula", "underlined_text", "expected_message"),
    [
        ("y ~ x + x^2", "x^2", "I(x^2)"),
        ("y ~ (x)**2", "(x)**2", "I((x)**2)"),
        ("y ~ x z", "z", "backticks"),
        ("y ~ x + )", ")", "not expected"),
        ("y ~ x $ z", "$", "not expected"),
        ("y ~ 2*x", "2", "I()"),
        ("y ~ 1/x", "1", "I(1/x)"),
        ("y ~ . - zz", "zz", "'z'"),
        ("y ~ ln(x)", "ln(x)", "'log'"),
        ("y ~ x + y", "y", "response"),
        ("y ~ log(z)", "log(z)", "row 3"),
        ("y ~ I(x/z)", "x/z", "row 3"),
        ("y ~ I(x^z)", "z", "rational constant"),
        ("y ~ I(x^99999999)", "99999999", "limit"),
        ("y ~ I(g == 'd')", "'d'", "no level"),
        ("y ~ C(g, ref='d')", "C(g, ref='d')", "no level"),
        ("y ~ C(g, base='a')", "base", "ref="),
        ("y ~ I(log(x) > 0)", "log(x) > 0", "cannot be decided"),
        ("3 ~ x", "3", "column"),
    ],
)
def test_formula_error_underlines_source_span(formula, underlined_text, expected_message):
    with pytest.raises(es.InputError) as error_info:
        es.regress(DATA, formula)
    message, excerpt, carets = str(error_info.value).split("\n")
    assert expected_message in message
    assert excerpt[carets.index("^") : len(carets)] == underlined_text


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ " + "*".join(f"I(x + {i})" for i in range(30)),
        "y ~ " + "(" * 5000 + "x" + ")" * 5000,
        "y ~ I(" + "-" * 5000 + "x)",
        "y ~ x" + " + x" * 20000,
        "y ~ I(((x^999)^999)^999)",
    ],
)
def test_regress_rejects_formula_exceeding_limits(formula):
    with pytest.raises(es.InputError):
        es.regress(DATA, formula)


def test_random_formula_fits_or_raises_input_error():
    rng = random.Random(2)
    tokens = [*"xzgy++**:/-()^.01 ,=`'[]", "I(", "C(", "log(", "2", "x", "z", "g", ")", ">"]
    fit_count = 0
    for _ in range(3000):
        with contextlib.suppress(es.InputError):
            fit_count += bool(
                es.regress(DATA, "y ~ " + "".join(rng.choices(tokens, k=rng.randint(1, 5)))).to_dict()
            )
    assert fit_count > 100


R_DATA = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "g": [1, 2] * 4, "y": [2, 7, 1, 8, 2, 8, 1, 9]}


@pytest.mark.parametrize(
    ("formula", "equivalent"),
    [
        ("y ~ factor(g)", "y ~ C(g)"),
        ("y ~ x * as.factor(g)", "y ~ x * C(g)"),
        ("y ~ poly(x, 3, raw=TRUE)", "y ~ x + I(x^2) + I(x^3)"),
        ("y ~ poly(x, raw = T, degree = 2) * factor(g)", "y ~ (x + I(x^2)) * C(g)"),
        ("y ~ poly(x - 4, 2, raw=TRUE)", "y ~ I(x - 4) + I((x - 4)^2)"),
    ],
)
def test_r_functions_match_their_expansions(formula, equivalent):
    fit, expected = (es.regress(R_DATA, text).to_dict()["coefficients"] for text in (formula, equivalent))
    assert fit == expected


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("poly(x, 2)", "raw=TRUE"),
        ("poly(x, 2, raw=FALSE)", "raw=TRUE"),
        ("poly(x, 0, raw=TRUE)", "degree"),
        ("log(poly(x, 2, raw=TRUE))", "several terms"),
        ("(poly(x, 2, raw=TRUE) + g)^2", "power"),
        ("poly(x, 2, raw=TRUE) / g", "nested"),
        ("factor(g, levels=2)", "only option"),
    ],
)
def test_unsupported_r_calls_are_rejected(term, message):
    with pytest.raises(es.InputError, match=message):
        es.regress(R_DATA, f"y ~ {term}")
