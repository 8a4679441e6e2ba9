import pickle
import re
from collections import Counter

import pytest
from click.testing import CliRunner

from exactstat import InputError, exercise
from exactstat.arithmetic.value import Rational
from exactstat.cli.main import exactstat
from exactstat.exercises.generators.table_derivations import derive_answers
from exactstat.exercises.templates.tex import TexContext, parse_inline_tex
from exactstat.render.math import Numeral
from exactstat.solutions.value_formatting import format_to_places
from tests.exercises.templates.builders import LINE_HEADER, ONE_WAY_HEADER, format_part, write_template

BODY = (
    "There are {{ n }} workers, and $MSE = {{ MSE round 1 }}$. <!-- private remark -->\n\n{{ data }}\n\n"
    + format_part('ask="SSTR,F" marks=3', "Find $F$.\n\n::: solution\nIt is {{ F round 4 }}, so large.\n:::")
    + format_part("marks=2", "Explain.")
)


def run_exercise_command(*arguments):
    return CliRunner().invoke(exactstat, ["exercise", *map(str, arguments)])


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_sheet_has_no_answer_solution_or_comment(tmp_path, format):
    result = exercise(write_template(tmp_path, ONE_WAY_HEADER, BODY))
    sheet, key, scheme = (
        document.render(format) for document in (result.sheet(), result.key(), result.scheme())
    )
    assert "28.3" in sheet and "3 marks" in sheet
    for text in ("520", "9.1765", "so large"):
        assert text not in sheet and text in key and text in scheme
    assert "private" not in sheet + key + scheme


def test_scheme_lists_tolerances_and_total(tmp_path):
    scheme = exercise(write_template(tmp_path, ONE_WAY_HEADER, BODY)).scheme().render()
    assert re.search(r"F +9\.17647 +± 0\.01 +1\.5\n\(b\) +Written answer +2\n─+\nTotal +5\n", scheme)


def test_worked_key_has_each_section_once_under_its_part(tmp_path):
    parts = ['ask="b1"', 'ask="lower,upper" predict="population=10"', 'ask="b0"']
    path = write_template(tmp_path, LINE_HEADER, "".join(map(format_part, parts)))
    _, first, second, third = re.split(r"(?m)^\([abc]\) ", exercise(path).key(steps=True).render())
    assert "The fitted line" in first and "The fitted line" not in second + third
    assert "Prediction at" in second and "See the working of (a)." in third


def test_questions_have_their_own_data_and_labels(tmp_path):
    part = format_part('ask="SSE"')
    body = (
        f'::: {{.question data=sales.csv command=regress formula="sales ~ population"}}\n{part}:::\n'
        + f'::: {{.question generate="kind: one-way, groups: 4"}}\n{part}:::\n' * 2
    )
    answers = exercise(write_template(tmp_path, "title: Exam", body), seed=1)[0].answers
    assert answers["1a:SSE"] == 1530
    assert answers["2a:SSE"] != answers["3a:SSE"]


def test_header_without_data_shares_its_options(tmp_path):
    body = f'::: {{.question data="chemtech.csv"}}\n{format_part("ask=pairs[A,C].difference")}:::\n'
    template = write_template(tmp_path, "command: anova\nformula: units ~ method\npairs: tukey", body)
    assert list(exercise(template)[0].answers.values()) == [10]


@pytest.mark.parametrize(("marks", "expected"), [("", 1), ("marks=6", 3), ('marks="5,1"', 5)])
def test_section_beside_quantity_has_marks_and_answer(tmp_path, marks, expected):
    result = exercise(write_template(tmp_path, ONE_WAY_HEADER, format_part(f'ask="model,F" {marks}')))
    assert re.search(rf"Written answer +{expected}\n", str(result.scheme()))
    assert "μⱼ + ε" in str(result.key()) and "SSTR" not in str(result.key())


def test_data_are_grouped_by_named_columns(tmp_path):
    (tmp_path / "runs.csv").write_text("run,x,day,y\na,0,1,22\nb,1,1,32\na,0,2,31\nb,1,2,43\n")
    body = "{{ data y by day, run }}\n\n" + format_part("marks=1")
    sheet = str(exercise(write_template(tmp_path, "data: runs.csv", body)).sheet())
    assert re.search(r"a +22 +31\nb +32 +43", sheet)


def test_plot_in_solution_is_in_key_alone(tmp_path):
    body = format_part("marks=1", "Plot the data.\n\n::: solution\n{{ plot coefficients }}\n:::")
    result = exercise(write_template(tmp_path, LINE_HEADER, body))
    assert "Figure(caption=" in repr(result.key().blocks) and "fitted line" in repr(result.key().blocks)
    assert "Figure(" not in repr(result.sheet().blocks)
    with pytest.raises(InputError, match=r"line 10: There is no plot 'line'.* coefficients"):
        exercise(write_template(tmp_path, LINE_HEADER, body.replace("coefficients", "line")))


def test_reused_derivation_has_values_of_its_own_givens():
    for ss, df, expected in ((340, 12, Rational(85, 3)), (160, 30, Rational(16, 3))):
        givens = {"SSTR": Rational(500 - ss), "SST": Rational(500), "df_error": Rational(df)}
        (path,) = derive_answers("one-way", givens, {"MSE": expected}, Rational(1, 20))
        assert path.value == expected
        assert {step.quantity.name: step.value for step in path.inputs} == {"SSE": ss, "df_error": df}
    (path,) = derive_answers("one-way", givens, {"MSE": Rational(1)}, Rational(1, 20))
    assert path.value == Rational(16, 3)


def test_sample_draws_distinct_stratified_rows(tmp_path):
    path = write_template(tmp_path, f"{ONE_WAY_HEADER}\nsample: 3\nsample-by: method", BODY)
    variants = exercise(path, count=20, seed=1)
    assert len({tuple(variant.data["units"]) for variant in variants}) == 20
    for variant in variants:
        assert Counter(variant.data["method"]) == {"A": 3, "B": 3, "C": 3}
        assert set(variant.data["units"][:3]) <= {"58", "64", "55", "66", "67"}


def test_pickled_result_does_not_read_its_files(tmp_path):
    result = exercise(write_template(tmp_path, ONE_WAY_HEADER, BODY))
    (tmp_path / "chemtech.csv").unlink()
    assert pickle.loads(pickle.dumps(result)).key().render() == result.key().render()


@pytest.mark.parametrize("name", ["sheet.md", "chemtech.csv"])
def test_command_refuses_to_overwrite_template_or_data(tmp_path, name):
    path = write_template(tmp_path, ONE_WAY_HEADER, BODY)
    original = (tmp_path / name).read_bytes()
    result = run_exercise_command(path, "-o", tmp_path / "out.md", "--key", tmp_path / name)
    assert result.exit_code == 2 and not (tmp_path / "out.md").exists()
    assert (tmp_path / name).read_bytes() == original


def test_default_seed_is_random_reported_and_absent_from_sheet():
    first, second = run_exercise_command("one-way"), run_exercise_command("one-way")
    seed = re.fullmatch(r"The seed is (\d+)\..*\n", first.stderr)[1]
    assert seed not in second.stderr + first.stdout
    assert run_exercise_command("one-way", "--seed", seed).output == first.stdout


def test_printed_template_reproduces_its_kind(tmp_path):
    options = ["--groups", "low,high", "--alpha", "0.01"]
    (tmp_path / "own.md").write_text(run_exercise_command("blocks", *options, "--template").stdout)
    own = run_exercise_command(tmp_path / "own.md", "--seed", 4)
    assert own.exit_code == 0 and own.stdout == run_exercise_command("blocks", *options, "--seed", 4).stdout


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"Y_{ij} = \mu + \tau_i", "Yᵢⱼ = μ + τᵢ"),
        (r"\frac{a+b}{2n}", "(a + b)/(2n)"),
        (r"\frac12 x", "(1/2)x"),
        (r"x / \frac{a}{b}", "x/(a/b)"),
        (r"\frac{a}{b}^2", "(a/b)²"),
        (r"\sqrt{n-1}", "√(n − 1)"),
        (r"H_0: \beta_1 \leq -2", "H₀: β₁ ≤ −2"),
        (r"\bar{y}_{i\cdot} - \hat\beta_1", "ȳᵢ. − β̂₁"),
        (r"\widehat{\text{price}}", "hat(price)"),
        (r"\left(X'X\right)^{-1}", "(X′X)⁻¹"),
        (r"\newcommand{\E}[1]{\operatorname{E}(#1)} \E{x}", "E(x)"),
        (r"{{ b1 }}^2", "(−3)²"),
    ],
)
def test_tex_keeps_its_meaning_on_one_line(tex, expected):
    assert str(parse_inline_tex(tex, TexContext(lambda _: Numeral("-3")))) == expected


@pytest.mark.parametrize(
    ("thousandths", "places", "expected"),
    [(2675, 2, "2.68"), (9996, 2, "10.00"), (5, 2, "0.01"), (-4, 2, "0.00"), (-500, 0, "-1"), (0, 1, "0.0")],
)
def test_format_to_places_rounds_ties_away_from_zero(thousandths, places, expected):
    assert format_to_places(Rational(thousandths, 1000), places).text == expected


def test_part_asks_for_supplement(tmp_path):
    body = format_part("ask=normality") + format_part("ask=b1")
    result = exercise(write_template(tmp_path, LINE_HEADER, body))
    assert str(result.key(steps=True)).count("Are the errors normal?") == 1
    assert "Shapiro" in str(result.key()) and "Shapiro" not in str(result.sheet())


def test_plot_of_supplement(tmp_path):
    result = exercise(
        write_template(tmp_path, LINE_HEADER, "{{ plot residual-plots }}\n\n" + format_part("marks=1"))
    )
    assert "Figure(caption=" in repr(result.sheet().blocks)


def test_inapplicable_supplement_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 6: There is no quantity 'blocking'.* normality"):
        exercise(write_template(tmp_path, LINE_HEADER, format_part("ask=blocking")))
