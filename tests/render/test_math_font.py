"""The math font that HTML embeds, in Chromium on a machine whose only font is a text font."""

import os
import shutil
from importlib.resources import files

import pytest

from exactstat.render.document import Document, EquationChain, Paragraph
from exactstat.render.math import MathMatrix, MathRoot, Numeral, make_fraction
from tests.render.programs import require_dependencies

DOCUMENT = Document(
    "",
    [
        EquationChain(MathRoot(make_fraction(765, 2272))),
        EquationChain(MathMatrix([[Numeral(str(index))] for index in range(6)])),
    ],
)
# Chromium reports no box for a radical sign, but the tall variant is wider than the plain one.
MEASURE_SCRIPT = """async () => {
    const getBox = selector => document.querySelector(selector).getBoundingClientRect();
    getBox("math");
    await document.fonts.ready;
    const fontSize = parseFloat(getComputedStyle(document.body).fontSize);
    return [
        getBox("mo:has(+ mtable)").height / getBox("mtable").height,
        (getBox("msqrt").width - getBox("mfrac").width) / fontSize,
    ];
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require_dependencies("playwright", "chromium", "matplotlib")
    from playwright.sync_api import sync_playwright

    # With no font at all, Chromium draws no text, not even in an embedded font.
    directory = tmp_path_factory.mktemp("fonts")
    shutil.copy(str(files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSansMono.ttf"), directory)
    configuration = directory / "fonts.conf"
    configuration.write_text(
        f"<fontconfig><dir>{directory}</dir><cachedir>{directory}</cachedir></fontconfig>"
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), env=os.environ | {"FONTCONFIG_FILE": str(configuration)}
        )


def measure_stretching(browser, source):
    page = browser.new_page()
    page.set_content(source)
    return page.evaluate(MEASURE_SCRIPT)


@pytest.mark.parametrize("fragment", [False, True])
def test_radical_and_brackets_stretch_only_with_embedded_font(browser, fragment):
    source = DOCUMENT.render("html", fragment=fragment)
    bracket_ratio, radical_width = measure_stretching(browser, source)
    # The display radical of Latin Modern Math is 1 em wide.
    assert bracket_ratio > 0.9 and radical_width > 0.95
    bracket_ratio, radical_width = measure_stretching(browser, source.replace("@font-face", "@unknown"))
    assert bracket_ratio < 0.3 and radical_width < 0.7


def test_document_without_math_embeds_no_font():
    assert "@font-face" not in Document("", [Paragraph("text")]).render("html")
