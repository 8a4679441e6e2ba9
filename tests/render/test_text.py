import io
import re
import subprocess
import sys
from textwrap import dedent

import pytest

from exactstat.errors import InputError
from exactstat.render.characters import get_display_width
from exactstat.render.document import ChainStep, Document, EquationChain, Figure, Note, Paragraph, Table
from exactstat.render.formats import text
from exactstat.render.math import MathMatrix, Numeral, make_symbol
from tests.render.samples import ANOVA_TABLE, SAMPLE_DOCUMENT, WIDE_TABLE


def render_blocks(*blocks):
    return Document("", blocks).render("text")


def test_table_aligns_decimal_points_and_separates_total_row():
    assert render_blocks(ANOVA_TABLE) == dedent(
        """\
        Analysis of variance

        Source   df    SS                MS                  F            p
        ───────────────────────────────────────────────────────────────────
        method    2   520          260        156/17 ≈ 9.17647   0.00381841
        Error    12   340   85/3 ≈  28.3333
        ───────────────────────────────────────────────────────────────────
        Total    14   860
        """
    )


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_wide_table_is_split_without_breaking_numbers(width):
    output = text.write_document(Document("", [WIDE_TABLE]), width)
    assert max(map(get_display_width, output.splitlines())) <= width
    for number in ("−1234567/7654", "−161.297", "√(765123/2272)", "−8.78786", "−203.615", "1118.98"):
        assert output.count(number) == 2
    assert output.count("population") == output.count("Term") > 1


def test_split_table_omits_trailing_empty_rows():
    output = text.write_document(Document("", [ANOVA_TABLE]), 45)
    assert (output.count("method"), output.count("Error"), output.count("Total")) == (2, 1, 1)


def test_only_long_numbers_exceed_line_width():
    long_lines = [line for line in str(SAMPLE_DOCUMENT).splitlines() if get_display_width(line) > 80]
    assert long_lines == ["    p ≈ 0." + "1234567890" * 15]


def test_table_aligns_wide_and_combining_characters():
    output = render_blocks(Table(["g", "n"], [["体重", Numeral("1")], ["x̄", Numeral("22")]]))
    assert output.splitlines()[2:] == ["体重    1", "x̄      22"]


def test_matrix_exponent_is_on_first_line():
    matrix = MathMatrix([[Numeral("1"), Numeral("-20")], [Numeral("300"), Numeral("4")]])
    assert (
        render_blocks(EquationChain(make_symbol("C"), [ChainStep("=", matrix**-1)]))
        == "    C = ⎡   1  −20 ⎤⁻¹\n        ⎣ 300    4 ⎦\n"
    )


def test_bad_note_is_marked_without_colour():
    assert render_blocks(Note("False", [Paragraph("Why")], "bad")) == "█ ✗ False\n█ Why\n"


def test_control_characters_are_escaped():
    assert render_blocks(Paragraph("a\x1b[2Jb\u202ec\0\td")) == "a\\x1b[2Jb\\u202ec\\x00 d\n"


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


def test_print_colours_terminal_output_unless_no_color_is_set(monkeypatch):
    for name, value in {"COLUMNS": "80", "TERM": "xterm", "NO_COLOR": ""}.items():
        monkeypatch.setenv(name, value)
    SAMPLE_DOCUMENT.print(terminal := FakeTerminal())
    assert "\x1b[1;31mfalse" in terminal.getvalue()
    assert re.sub("\x1b\\[[0-9;]*m", "", terminal.getvalue()) == SAMPLE_DOCUMENT.render("text")

    monkeypatch.setenv("NO_COLOR", "1")
    SAMPLE_DOCUMENT.print(terminal := FakeTerminal())
    assert terminal.getvalue() == SAMPLE_DOCUMENT.render("text")


def test_print_falls_back_to_utf8_on_encoding_error():
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    Document("", [Paragraph("Σ ≈ 1")]).print(pipe)
    assert pipe.buffer.getvalue().decode() == "Σ ≈ 1\n"


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_format_without_images_does_not_evaluate_panels(format):
    assert "Caption" not in Document("T", [Figure("Caption", lambda: 1 / 0)]).render(format)


def test_render_suggests_closest_format():
    with pytest.raises(InputError, match="Did you mean 'latex'"):
        SAMPLE_DOCUMENT.render("latx")


def test_text_writer_does_not_import_slow_modules():
    slow_modules = {"numpy", "sympy", "matplotlib"}
    script = f"import sys, exactstat.render.formats.text; print({slow_modules} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
