"""The behaviour that all jobs share, and the jobs that need no data, in Chromium."""

import io
import zipfile

import pytest

from exactstat.cli.main import exactstat
from tests.render.programs import require_dependencies
from tests.web.browser import JOBS
from tests.web.server import SLOW_EXERCISE_FIELDS

COMMANDS_BY_JOB = {
    "analyse": "regress anova ttest variance estimable",
    "solve": "solve",
    "power": "power",
    "check": "check",
    "derive": "derive",
    "proofs": "proof",
    "exercises": "exercise mark",
}
# These select a file or a format, for which the page has its download buttons.
OUTPUT_OPTIONS = "format output fragment heading-level moodle qti qti-version grades feedback feedback-format"
OMITTED_OPTIONS_BY_JOB = {
    "check": "allow-undecided macros digits exact",
    "derive": "digits exact",
    "proofs": "book digits",
    "exercises": "template exact",
}


def test_every_job_runs_its_example_and_fits_mobile_viewport(tab):
    tab.page.set_viewport_size({"width": 360, "height": 740})
    tab.open_job(JOBS[0])
    select = tab.page.get_by_label("Job", exact=True)
    assert select.locator("option").count() == len(JOBS)
    for job in JOBS:
        select.select_option(f"#{job}")
        tab.page.locator(f"[data-job={job}][aria-busy=false]:visible").wait_for()
        assert tab.get_command().startswith("exactstat ")
        tab.fill_fields()
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360, job
    assert tab.page.locator("[name]:not(meta, [type=hidden], label *)").count() == 0


def test_every_command_option_has_a_control(tab):
    """Otherwise a message could name an option that the page cannot set."""
    tab.open_job("tail")
    for job, command_names in COMMANDS_BY_JOB.items():
        commands = [exactstat.get_command(None, name) for name in command_names.split()]
        options = {
            flag[2:]
            for command in commands
            for item in command.params
            for flag in item.opts
            if flag.startswith("--")
        }
        controls = tab.page.locator(f"[data-job={job}] :is([name], [data-option])").evaluate_all(
            "(controls) => controls.map((item) => item.dataset.option ?? item.name.replaceAll('_', '-'))"
        )
        omitted_options = f"{OUTPUT_OPTIONS} {OMITTED_OPTIONS_BY_JOB.get(job, '')}".split()
        assert options - {*controls, *omitted_options} == set(), job


def test_tail_is_in_view_on_mobile_viewport(tab):
    tab.page.set_viewport_size({"width": 360, "height": 560})
    tab.open_job("tail")
    tab.submit_form(distribution="F(2,2)", x="7")
    box = tab.job.locator(".result tr", has_text="0.125").bounding_box()
    assert 0 <= box["y"] <= 560 - box["height"]
    assert tab.job.locator(".downloads").bounding_box()["y"] > box["y"]


def test_page_loads_bundled_math_font(tab):
    tab.open_job("tail")
    font_family = tab.job.locator("math").first.evaluate("(math) => getComputedStyle(math).fontFamily")
    script = (
        """document.fonts.load('1em "Exactstat Math"').then((fonts) => fonts.map((font) => font.status))"""
    )
    assert "Exactstat Math" in font_family and tab.page.evaluate(script) == ["loaded"]


def test_concurrent_downloads_both_complete(tab):
    require_dependencies("typst", "pandoc")
    tab.open_job("solve")
    downloads = []
    tab.page.on("download", lambda download: downloads.append(download))
    with tab.page.expect_download(lambda _: len(downloads) == 2):
        tab.job.evaluate(
            "(job) => job.querySelectorAll('[value=pdf], [value=docx]').forEach((b) => b.click())"
        )
    contents = {download.suggested_filename: download.path().read_bytes() for download in downloads}
    assert contents["solve-one-way-solution.pdf"].startswith(b"%PDF")
    word_file = zipfile.ZipFile(io.BytesIO(contents["solve-one-way-solution.docx"]))
    assert b"224" in word_file.read("word/document.xml")


def test_reload_restores_every_kind_of_control(tab):
    tab.open_job("analyse")
    tab.drop_files("data", {"trial.csv": b"g,y\na,1\na,2\nb,4\nb,7\n"})
    tab.wait_for_text(".file-names", "trial.csv")
    tab.submit_form(method="anova", pairs="lsd", alpha="0.1", steps=False)
    tab.reload_page()
    assert tab.get_command() == 'exactstat anova trial.csv "y ~ g" --alpha 0.1 --pairs lsd'

    tab.open_job("proofs")
    tab.submit_form(lesson="pythagoras", drop="intercept")
    tab.reload_page()
    assert tab.get_command() == "exactstat proof pythagoras --drop intercept"

    tab.open_job("exercises")
    tab.submit_form(show="key")
    command = tab.get_command()
    tab.reload_page()
    assert tab.get_command() == command


def test_reload_asks_again_for_file_above_storage_quota(tab):
    tab.open_job("printout")
    tab.job.locator("[type=file]").set_input_files(
        {"name": "large.txt", "mimeType": "text/plain", "buffer": b" " * 5_000_000}
    )
    tab.wait_for_text(".file-names", "large.txt")
    tab.reload_page()
    assert tab.get_text(".error") == "The page no longer holds large.txt. Choose the file again."


@pytest.mark.parametrize(
    ("job", "name", "value", "message"),
    [
        ("analyse", "data", "water\tharvest\n1\t2\n2\t3\n3\t5\n4\t1O\n", "line 5"),
        ("analyse", "formula", "harvest ~ watr", "Did you mean 'water'?"),
        ("check", "derivation", "```given\nX : matrx(n, p)\n```\n$$ X = X $$", "line 2"),
        ("printout", "printout", "", "This field is required"),
        ("solve", "givens", "SSTR = 252, SSTT = 476", "SSTT"),
        ("tail", "distribution", "F(3)", "F(4,30)"),
        ("exercises", "size", "1", "“Size” takes a whole number"),
        ("assignment", "template", "No header", "YAML header"),
    ],
)
def test_page_shows_field_error_and_preserves_input(tab, job, name, value, message):
    tab.open_job(job)
    example = tab.get_field(name).input_value()
    tab.submit_form(**{name: value})
    assert message in tab.get_field_error(name)
    assert tab.get_field(name).input_value() == value
    tab.submit_form(**{name: example})
    assert tab.job.locator(".error, [aria-invalid]").count() == 0


def test_printout_job_completes_and_audits_table(tab):
    tab.open_job("printout")
    assert "224" in tab.get_text()
    printout = "Source df SS MS F\nA 3 252.0 84.0 7.00\nError 16 224.0 14.0\nTotal 19 476.0\n"
    tab.submit_form(task="audit", printout=printout)
    assert "7.00" in tab.get_text() and "wrong" in tab.get_text().lower()
    assert tab.get_command() == "exactstat audit printout.txt"


@pytest.mark.parametrize("job", ["solve", "power"])
def test_every_model_has_a_valid_example(tab, job):
    tab.open_job(job)
    for model in tab.get_field("model").evaluate("(select) => [...select.options].map((item) => item.value)"):
        tab.submit_form(model=model)
        assert tab.get_command().startswith(f"exactstat {job} {model} ")
        assert not tab.job.locator(".result .bad").count()


def test_model_change_keeps_typed_quantities(tab):
    tab.open_job("solve")
    tab.submit_form(givens="n = 12\npredictors = 1\nSST = 200\nR2 = 0.75", model="regression")
    assert tab.get_row("Error")[:3] == ["10", "50", "5"]


def test_power_job_finds_sample_size(tab):
    tab.open_job("power")
    tab.submit_form(model="two-sample", givens="effect_size = 0.5\npower = 0.8")
    assert "=64" in tab.get_text().replace(" ", "")  # statsmodels gives 63.77


def test_tail_job_is_keyboard_accessible(tab):
    tab.open_job("analyse")
    keyboard = tab.page.keyboard
    for key in ["Tab"] * 5 + ["Enter"]:
        keyboard.press(key)
    tab.page.locator("[data-job=tail] .exactstat").wait_for()
    for key in ["Tab"] * 6:
        keyboard.press(key)
    keyboard.type("z")
    for key in ["Tab", "ArrowRight", "Tab"]:
        keyboard.press(key)
    keyboard.type("0.025\n")
    tab.wait_until_idle()
    assert "1.95996" in tab.get_text()


def test_page_stays_responsive_and_cancels_slow_request(tab):
    tab.open_job("exercises")
    tab.fill_fields(**SLOW_EXERCISE_FIELDS)
    tab.get_field("size").press("Control+Enter")
    tab.open_job("tail")
    tab.page.get_by_role("link", name="Exercises").click()
    tab.wait_for_text(".status[data-seconds]", "Working…")
    tab.job.get_by_role("button", name="Stop").click()
    assert tab.get_text(".status") == "Stopped."
