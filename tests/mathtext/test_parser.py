from fractions import Fraction

import pytest

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import MathError


def format_outline(node):
    match node:
        case tree.Number(text=text, bold=bold):
            return f"bold{text}" if bold else text
        case tree.Name(text=text) | tree.Operator(name=text):
            return text
        case tree.Accented(accent=accent, body=body):
            return f"{accent}<{format_outline(body)}>"
        case tree.Scripted(base=base, subscript=subscript, superscripts=superscripts):
            return (
                format_outline(base)
                + (f"_{subscript.text}" if subscript else "")
                + "".join(f"^{s.text}" for s in superscripts)
            )
        case tree.Quotient(numerator=numerator, denominator=denominator):
            return f"frac<{format_outline(numerator)}, {format_outline(denominator)}>"
        case tree.Radical(body=body) | tree.Percent(body=body):
            return f"{type(node).__name__}<{format_outline(body)}>"
        case tree.Bracketed(bracket=bracket, items=items):
            return f"{bracket}{', '.join(map(format_outline, items))})"
        case tree.Grid(rows=rows):
            return str([[format_outline(cell) for cell in row] for row in rows])
        case tree.Product(factors=parts) | tree.Terms(terms=parts):
            return " ".join(sign + format_outline(part) for sign, part in parts)
        case tree.Chain(sides=sides, relations=relations):
            return " ".join(
                f"{r} {format_outline(s)}" for r, s in zip(("", *relations), sides, strict=True)
            ).strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\frac{17{,}987{,}570}{15{,}659} = 1{,}148.68", "frac<17{,}987{,}570, 15{,}659> = 1{,}148.68"),
        (r"9.331 \times 10^{-7}", "9.331 *10^-7"),
        (r"P(F_{2,46} > 6.598) \approx 0.3\%", "P (F_2,46 > 6.598) ≈ Percent<0.3>"),
        (r"a ={} b {}- c", "a = +b -c"),
        (r"x_iy_i", "x_i y_i"),
        (r"\frac12 a", "frac<1, 2> a"),
        (r"\mathbf{X^T X}^{-1}", "X^T X^-1"),
        (r"(X'X)^-1 X^\top", "(X^' X)^-1 X^'"),
        (r"\hat{\boldsymbol\beta}_0 \mathbf{1}_n", "hat<beta>_0 bold1_n"),
        (r"\bar y_{i\cdot} - \overline{y}_{\bullet\bullet}", "+bar<y>_i. -bar<y>_.."),
        (r"\sum\limits_{i=1}^n \left[ e_i \right]^2", "sum_i=1^n [e_i)^2"),
        (r"|a| |b| + ||v||", "+|a) |b) +‖v)"),
        (r"\text{SSE} / \sigma^2", "SSE /sigma^2"),
        (r"sqrt(2) \sqrt x", "Radical<(2)> Radical<x>"),
        (r"a \overset{!}{=} 0", "a = with ! 0"),
        (r"a \stackrel{(3)}{=} 0", "a = with (3) 0"),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \\ \end{pmatrix}", "[['1', '2'], ['3', '4']]"),
        (r"\newcommand{\S}[1][i]{\sum_{#1}} \S \S[j] a", "sum_i sum_j a"),
        (r"\DeclarePairedDelimiter{\n}{\lVert}{\rVert} \n*{a} \n[\big]{b}", "‖a) ‖b)"),
        (r"\DeclarePairedDelimiterX{\ip}[2]{\langle}{\rangle}{#1, #2} \ip{a}{b}", "⟨a, b)"),
        (r"\let\e\varepsilon \e", "epsilon"),
        ("y ~ N(0, 1)", "y ~ N (0, 1)"),
        ("y ~ x", "y x"),
        ("σ² ≤ β", "sigma^2 <= beta"),
    ],
)
def test_parse_returns_expected_tree(text, expected):
    assert format_outline(parse_math(text)) == expected


def test_macro_expansion_has_call_location():
    with pytest.raises(MathError) as caught:
        parse_math(r"\newcommand{\bad}[1]{#1 \foo} 1 + \bad{a}")
    assert caught.value.location == (1, 35)


def test_number_keeps_text_and_exact_value():
    number = parse_math("1{,}148.60")
    assert (number.text, number.value) == ("1{,}148.60", Fraction(114860, 100))


@pytest.mark.parametrize(
    ("text", "location", "reason"),
    [
        ("a +\n  \\foo b", (11, 3), r"\\foo is not read"),
        ("a (b + c", (10, 7), "never closed"),
        (r"x_1 + \dots", (10, 11), "Dots"),
        ("a +", (10, 7), "missing"),
        ("(" * 500 + "a" + ")" * 500, (10, 29), "deep"),
    ],
)
def test_an_error_has_its_source_location(text, location, reason):
    with pytest.raises(MathError, match=reason) as caught:
        parse_math(text, SourceLocation(10, 5))
    assert caught.value.location == location
