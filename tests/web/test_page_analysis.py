"""The preview of the data and the analyses, in Chromium."""

import io

import pytest

from tests.render.programs import require_dependencies

FACTORIAL_DATA = (
    "diet,sex,age,gain\na,f,3,NA\na,f,1,1\na,f,2,3\na,m,4,4\na,m,3,6\nb,f,5,7\nb,f,7,9\nb,m,6,2\nb,m,9,4\n"
)


def test_analysis_uses_pasted_data_and_selected_roles(tab):
    require_dependencies("matplotlib")
    tab.open_job("analyse")
    tab.fill_fields(data="Größe (cm)\tage\tnote\n1\t1\ta\n3\t2\tb\n2\t3\ta\n6\t4\tb\n")
    tab.get_role_select("Größe (cm)").select_option("response")
    tab.get_role_select("age").select_option("covariate")
    tab.submit_form()
    assert tab.get_field("formula").input_value() == "`Größe (cm)` ~ age"
    assert tab.get_row("Error")[:2] == ["2", "4.2"]  # 14 − 7²/5
    plot = tab.job.locator("figure img").first
    assert plot.evaluate("(plot) => plot.decode().then(() => plot.naturalWidth)")


@pytest.mark.parametrize(
    ("data", "answer", "option", "error_row"),
    [
        ("A\tB\tC\n1\t4\t7\n1\t5\t9\n4\t6\t11\n", "Each column is a group", "wide", ["6", "16"]),
        ("day,A,B\nMon,1,4\nTue,2,7\nWed,3,7\n", "Each row is a block", "blocks", ["2", "1"]),
        ("group,n,mean,sd\nA,4,1,2\nB,4,5,1\n", "Each row has n, mean and sd", "summary", ["6", "15"]),
    ],
)
def test_anova_asks_for_uncertain_layout(tab, data, answer, option, error_row):
    tab.open_job("analyse")
    tab.submit_form(data=data, method="anova")
    assert tab.get_field("formula").input_value() == "" and tab.job.locator(".output.stale").count()
    tab.job.get_by_role("button", name=answer).click()
    tab.wait_until_idle()
    assert tab.get_command() == f"exactstat anova data.txt --{option} --steps"
    assert tab.get_row("Error")[:2] == error_row


def test_header_is_kept_above_missing_value(tab):
    tab.open_job("analyse")
    tab.submit_form(data="diet,sex,gain\na,f,NA\na,m,1\na,f,3\nb,m,4\nb,f,8\n", method="anova")
    assert tab.get_field("formula").input_value() == "gain ~ diet"
    assert tab.job.locator(".preview tbody td").all_text_contents()[:3] == ["a", "f", "missing"]
    assert tab.get_row("Error")[:2] == ["2", "10"]


def test_role_change_preserves_typed_interaction(tab):
    tab.open_job("analyse")
    tab.submit_form(data=FACTORIAL_DATA, method="anova", formula="gain ~ diet * sex")
    assert tab.job.get_by_label("diet × sex").is_checked()
    tab.get_role_select("age").select_option("covariate")
    tab.wait_for_value("formula", "gain ~ diet * sex + I(age)")
    tab.get_role_select("age").select_option("unused")
    tab.get_role_select("sex").select_option("random")
    tab.submit_form()
    assert tab.get_command() == 'exactstat anova data.txt "gain ~ diet * sex" --random sex --steps'
    tab.job.get_by_label("diet × sex").uncheck()
    tab.wait_for_value("formula", "gain ~ diet + sex")


def test_roles_work_after_typed_formula_and_new_file(tab):
    tab.open_job("analyse")
    tab.fill_fields(formula="log(harvest) ~ water")
    tab.drop_files("data", {"my doses.csv": b"dose;effect\n1,0;1\n2,0;3\n3,0;2\n4,0;6\n"})
    tab.wait_for_text(".preview-notices", "harvest, water")
    assert tab.get_field("formula").input_value() == "log(harvest) ~ water"
    tab.get_role_select("dose").select_option("covariate")
    tab.get_role_select("effect").select_option("response")
    name, content = tab.download_file("JSON")
    assert name == "my-doses-regress-solution.json" and b'"exact": "21/5"' in content
    tab.wait_for_text(".command", 'exactstat regress "my doses.csv" "effect ~ dose" --steps')


def test_preview_excludes_rows_and_columns(tab):
    tab.open_job("analyse")
    data = "Plot,A,B,C\n1,1,4,7\n2,3,6,8\n3,90,90,90\n4,5,8,9\nTotal,99,108,114\n"
    tab.fill_fields(data=data, method="anova", layout="wide")
    tab.wait_for_text(".preview-notices", "“Rows”")
    tab.job.get_by_label("Use line 6").uncheck()
    tab.job.get_by_label("Use line 4").uncheck()
    tab.wait_for_text(".preview-caption", "3 of 5 rows")
    tab.get_role_select("Plot").select_option("unused")
    tab.submit_form()
    assert tab.get_command() == 'exactstat anova data.txt --rows "2..3,5" --columns "A,B,C" --wide --steps'
    assert tab.get_row("Error")[:2] == ["6", "18"]
    tab.job.get_by_label("Use line 4").check()
    assert tab.get_field("rows").input_value() == "2..5"
    tab.fill_fields(data="A,B\n1,2\n3,5\n")
    assert tab.get_field("rows").input_value() == ""


def test_preview_lists_sheets_of_workbook(tab):
    import openpyxl

    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, last_effect in ((workbook.active, 9), (workbook.create_sheet("Autumn"), 6)):
        for row in (["dose", "effect"], [1, 1], [2, 3], [3, 2], [4, last_effect]):
            sheet.append(row)
    workbook.save(content)
    tab.open_job("analyse")
    with tab.page.expect_file_chooser() as chooser:
        tab.job.get_by_role("button", name="Choose a file").click()
    chooser.value.set_files(
        {"name": "trial.xlsx", "mimeType": "application/zip", "buffer": content.getvalue()}
    )
    tab.wait_for_text(".preview-notices", "Choose one with “Sheet”.")
    tab.submit_form(sheet="Autumn")
    assert tab.get_row("Error")[:2] == ["2", "4.2"]
    tab.job.get_by_role("button", name="Remove").click()
    tab.submit_form()
    assert tab.get_command() == 'exactstat regress data.txt "harvest ~ water" --steps'


def test_messages_name_controls(tab):
    tab.open_job("analyse")
    tab.submit_form(method="anova", restricted=True)
    assert tab.get_text(".error").startswith(
        "“Restricted mixed model” has no effect without “Random factors”."
    )
    tab.submit_form(restricted=False, pairs="dunnett")
    assert "“Control level”" in tab.get_text(".error") and "--" not in tab.get_text(".error")
    tab.submit_form(pairs="", data=FACTORIAL_DATA, formula="gain ~ diet / sex", steps=False)
    assert "name their factor in “Random factors”." in tab.get_text()


def test_page_escapes_user_text(tab):
    markup = "<img src=x onerror=alert(1)>"
    tab.open_job("analyse")
    tab.submit_form(data=f"y\t{markup}\n1\t<b>a\n2\t<b>a\n4\t</td>\n7\t</td>\n")
    assert markup in tab.get_text() and markup in tab.get_command() and markup in tab.get_text(".preview")
    tab.submit_form(formula=f"y ~ {markup}")
    assert markup in tab.get_field_error("formula")
    assert tab.page.locator("img[src=x], main b").count() == 0


def test_one_sample_methods_use_the_numeric_column(tab):
    tab.open_job("analyse")
    tab.submit_form(data="id\tmass\na\t9\nb\t14\nc\t11\nd\t20\ne\t16\n", method="variance", null="5")
    assert tab.get_command() == 'exactstat variance data.txt "mass ~ 1" --null 5 --steps'
    assert "14.8" in tab.get_text()  # 74/5
    tab.submit_form(method="ttest")
    assert "4.67888" in tab.get_text()  # 9 / √3.7


def test_t_test_runs_on_pairs_and_on_typed_statistics(tab):
    tab.open_job("analyse")
    tab.submit_form(method="ttest", layout="wide", samples="paired", data="before,after\n5,4\n7,5\n9,6\n")
    assert "3.46410" in tab.get_text()  # 2√3
    tab.submit_form(layout="statistics", samples="", n="25", mean="52", sd="4", null="49")
    assert "3.75" in tab.get_text()
    tab.fill_fields(method="regress")
    assert tab.get_field("layout").input_value() == "" and tab.get_field("data").is_visible()


def test_design_and_regression_options_reach_the_result(tab):
    tab.open_job("analyse")
    tab.submit_form(data="x,y\n1,1\n2,3\n3,2\n4,6\n", predict="x=10\nx=20", steps=False)
    assert "13.5" in tab.get_text() and "27.5" in tab.get_text()  # −0.5 + 1.4 x
    tab.submit_form(predict="", robust="hc3")
    assert tab.get_command().endswith("--robust hc3") and "HC3" in tab.get_text()
    tab.submit_form(method="anova", data=FACTORIAL_DATA, formula="gain ~ diet * sex", effects=True)
    assert "--effects" in tab.get_command() and tab.get_row("Error")[:2] == ["4", "8"]
    tab.submit_form(method="estimable", formula="~ diet", function="diet[a] - diet[b]\ndiet[a]")
    assert "diet[b] is estimable" in tab.get_text() and "diet[a] is not estimable" in tab.get_text()
