import pytest

import exactstat as es
from exactstat.errors import InputError
from exactstat.examples import DATA_SETS
from exactstat.render.document import Document, EquationChain
from exactstat.solutions.notation import NOTATIONS, read_notation


def render_solution(name, notation, **options):
    data_set = DATA_SETS[name]
    return str(
        getattr(es, data_set.command)(data_set.path, data_set.formula, **options).steps(notation=notation)
    )


@pytest.mark.parametrize(
    ("notation", "name", "line"),
    [
        (None, "chemtech", "F = MSTR/MSE"),
        ("ssg", "chemtech", "SST = SSG + SSE"),
        ("SSM/SSE", "chemtech", "F = MSM/MSE"),
        ("between", "chemtech", "SS_total = SS_between + SS_within"),
        ("ssreg", "sales", "SS_res = SS_tot − SS_reg"),
        ("ssreg", "sales", "β̂₁ = S_xy / S_xx"),
        ("ssreg, b", "sales", "b₁ = S_xy / S_xx"),
        ("beta-hat", "sales", "SSR = β̂₁S_xy"),
        ("deviance", "sales", "s² = D/df_residual"),
    ],
)
def test_preset_renames_symbols(notation, name, line):
    assert line in render_solution(name, notation)


def test_deviance_preset_lists_coefficients_in_extra_ss():
    assert "R(β₂ | β₀, β₁)" in render_solution("butler", "deviance", compare="hours ~ miles")
    assert "SS(deliveries | miles)" in render_solution("butler", None, compare="hours ~ miles")


@pytest.mark.parametrize("notation", ["ssreg", "deviance"])
def test_preset_replaces_every_default_name(notation):
    for name in DATA_SETS:
        text = render_solution(name, notation, diagnostics=True)
        assert not any(default_name in text for default_name in ("SSE", "MSE", "SST ", "SSR", "Error "))


@pytest.mark.parametrize("notation", NOTATIONS)
def test_preset_preserves_values(notation):
    assert "= 14200/15730 = 1420/1573" in render_solution("sales", notation)


def test_notation_file_overrides_base_preset(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("# Our course\nsse = RSS  # residual\nbase = ssreg\nerror = 'Left over'\n", "utf-16")
    text = render_solution("sales", path)
    assert "RSS = SS_tot − SS_reg" in text
    assert "\nLeft over " in text


def test_notation_file_name_is_escaped_in_latex(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("SSE = \\input{x}")
    page = Document("", [EquationChain(read_notation(str(path))["SSE"])]).render("latex")
    assert r"\textbackslash{}input\{x\}" in page


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("SSE", "line 1: expected QUANTITY = NAME, as in SSE = SS_res, not 'SSE'"),
        ("\nSSEE = Q", "line 2: there is no quantity 'SSEE'. Did you mean 'SSE'"),
        ("base = moore", "`base` must be one of"),
        ("SSE = " + "x" * 41, "the name for SSE has 41 characters; the limit is 40"),
    ],
)
def test_invalid_notation_file_reports_line_number(tmp_path, content, message):
    path = tmp_path / "mine.txt"
    path.write_text(content)
    with pytest.raises(InputError, match=message):
        read_notation(path)


def test_unknown_preset_error_suggests_closest_name():
    with pytest.raises(InputError, match=r"neither a notation nor a file\. Did you mean 'deviance'"):
        read_notation("devience")
