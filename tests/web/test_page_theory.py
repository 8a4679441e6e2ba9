"""The editor, `derive` and the proof library, in Chromium."""

DERIVATION = "```given\na, b : real\n```\n$$ (a + b)^2 = a^2 + 2 a b + b^2 \\\\\n= a^2 + b^2 $$"


def list_verdicts(tab):
    return tab.job.locator("[data-verdict]").evaluate_all(
        "(markers) => markers.map(({ dataset }) => [Number(dataset.line), dataset.verdict])"
    )


def test_editor_updates_verdicts_while_typing(tab):
    tab.open_job("check")
    tab.fill_fields(derivation=DERIVATION)
    tab.job.locator("[data-line='5']").wait_for()
    assert list_verdicts(tab) == [[4, "proved"], [5, "refuted"]]
    assert tab.job.locator(".relation").all_text_contents() == ["=", "="]
    assert tab.job.locator(".result math .mark.bad").count() == 1

    for key in ["ArrowLeft"] * 2:
        tab.page.keyboard.press(key)
    tab.page.keyboard.insert_text("+ 2 b a ")
    assert list_verdicts(tab) == []
    tab.job.locator("[data-line='5'][data-verdict=proved]").wait_for()


def test_reload_keeps_derivation(tab):
    tab.open_job("check")
    tab.fill_fields(derivation=DERIVATION)
    tab.reload_page()
    assert tab.job.locator(".cm-line").all_text_contents() == DERIVATION.split("\n")
    assert list_verdicts(tab) == [[4, "proved"], [5, "refuted"]]


def test_examples_are_proved_and_keep_existing_text(tab):
    tab.open_job("check")
    tab.page.set_viewport_size({"width": 1280, "height": 2000})
    for button in tab.job.locator(".examples button").all():
        button.click()
    tab.submit_form()
    assert "Steps: 1 refuted and 7 proved." in tab.get_text()


def test_editor_loads_dropped_file_with_undo(tab):
    tab.open_job("check")
    example = tab.get_field("derivation").input_value()
    text = "\\section{Größe}\n%given a : real\n\\begin{equation} a + a = 3 a \\end{equation}\n"
    tab.drop_files("derivation", {"notes.tex": text.encode("utf-16")})
    tab.job.locator("[data-line='3'][data-verdict=refuted]").wait_for()
    assert tab.get_field("derivation").input_value() == text
    tab.editor.press("ControlOrMeta+z")
    assert tab.get_field("derivation").input_value() == example


def test_function_notation_gets_latex_advice(tab):
    tab.open_job("check")
    tab.submit_form(derivation="```given\nx : vector(n)\n```\n$$ sum(x_i - mean(x)) = 0 $$")
    assert tab.job.locator(".function-notice").is_visible()
    tab.submit_form(derivation="```given\nx : vector(n)\n```\n$$ \\sum_i (x_i - \\bar x) = 0 $$")
    assert tab.job.locator(".function-notice").is_hidden() and list_verdicts(tab) == [[4, "proved"]]


def test_derive_job_writes_working_and_handout(tab):
    tab.open_job("derive")
    tab.submit_form(use="", given="u : random real, mean 2, variance 3", expression="E[u^2]")
    assert b'"result": "7"' in tab.download_file("JSON")[1]
    tab.submit_form(use="linear-model", given="", expression="Var(b)", show="handout")
    assert tab.get_command() == 'exactstat derive "Var(b)" --use linear-model --blanks'


def test_command_has_powershell_variant_where_quoting_differs(tab):
    tab.open_job("solve")
    tab.submit_form(title="Ada's $5")
    assert tab.job.locator(".command > span").all_text_contents() == ["Bash or zsh", "PowerShell"]
    assert tab.job.locator(".command code").last.text_content().endswith("--title 'Ada''s $5'")


def test_proof_job_shows_lesson_and_drops_hypothesis(tab):
    tab.open_job("proofs")
    tab.fill_fields(lesson="pythagoras")
    tab.wait_for_text(".command code", "proof pythagoras")
    assert tab.job.locator(".result math").count() and not tab.job.locator(".result .bad").count()
    tab.fill_fields(drop="intercept")
    tab.wait_for_text(".command code", "--drop intercept")
    assert tab.job.locator(".result .bad").count()


def test_proof_job_replays_lesson_on_data(tab):
    tab.open_job("proofs")
    tab.submit_form(lesson="line-sums-of-squares", show="replay", data="x,y\n1,10\n2,30\n3,20\n4,60\n")
    assert tab.get_command().endswith('--data data.txt "y ~ x"')
    assert "1400" in tab.get_text() and "420" in tab.get_text()  # SST, and SSE = 1400 − 70²/5


def test_immediate_download_is_handout_and_not_displayed_key(tab):
    tab.open_job("proofs")
    tab.submit_form(lesson="pythagoras", show="key")
    with tab.page.expect_download() as download_info:
        tab.job.evaluate(
            "(job) => job.querySelectorAll('[value=handout], [value=json]').forEach((b) => b.click())"
        )
    assert download_info.value.suggested_filename == "pythagoras-handout.json"
    assert b'"answers"' not in download_info.value.path().read_bytes()
