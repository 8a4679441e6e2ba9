"""Render the manual's Quarto project with Quarto, and Markdown fragments with pandoc."""

import os
import re
import shutil
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest

import exactstat as es
from exactstat.render.document import Document, Paragraph, Verbatim
from exactstat.render.math import make_symbol
from tests.render.programs import require_dependencies, run_program
from tests.render.samples import SAMPLE_DOCUMENT
from tests.test_manual import CODE_BLOCK_PATTERN, REPOSITORY_ROOT

# The key plots the fitted line, the sums of squares, the t distribution and the residuals.
PLOT_COUNT = 4


@pytest.fixture(scope="module", autouse=True)
def use_current_environment():
    """Let Quarto find this interpreter and its `exactstat` command."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("QUARTO_PYTHON", sys.executable)
        yield


def create_project(directory):
    require_dependencies("quarto")
    shutil.copy(str(files("exactstat") / "examples/sales.csv"), directory)
    page = (REPOSITORY_ROOT / "docs/authoring.md").read_text("utf-8")
    for _, _, name, text in CODE_BLOCK_PATTERN.findall(page):
        if name in ("homework.qmd", "_quarto.yml"):
            (directory / name).write_text(text, "utf-8")


@pytest.fixture(scope="module")
def rendered_project(tmp_path_factory):
    require_dependencies("pdflatex", "pdftotext", "nbclient", "ipykernel", "matplotlib")
    directory = tmp_path_factory.mktemp("project")
    create_project(directory)
    options = ["--no-execute-daemon", "-M", "pdf-engine:pdflatex", "-M", "latex-auto-install:false"]
    run_program("quarto", "render", *options, directory=directory)
    return directory


def extract_text(pdf_path):
    return " ".join(run_program("pdftotext", "-layout", pdf_path, "-")[0].split())


def count_plots(pdf_path):
    return len(re.findall(r"\d image ", run_program("pdfimages", "-list", pdf_path)[0]))


def convert_word_to_pdf(docx_path):
    require_dependencies("soffice", "pdftotext")
    output_directory = docx_path.parent / "libreoffice"
    profile = f"-env:UserInstallation={(output_directory / 'profile').as_uri()}"
    run_program(
        "soffice", "--headless", profile, "--convert-to", "pdf", "--outdir", output_directory, docx_path
    )
    return output_directory / docx_path.with_suffix(".pdf").name


def assert_contains_key_once(pdf_path):
    text = extract_text(pdf_path)
    assert re.search("Homework 3 Question 1 .* Solution 1. The model", text)
    assert text.count("Total 140 1300 1300 0 1530") == 1
    assert count_plots(pdf_path) == PLOT_COUNT
    # LibreOffice draws ¿ where it cannot read an equation.
    assert not re.search(r"[¿\\$]|:::", text)


def test_quarto_renders_key_to_pdf(rendered_project):
    assert_contains_key_once(rendered_project / "homework.pdf")


def test_quarto_renders_key_to_word_with_native_equations(rendered_project):
    path = rendered_project / "homework.docx"
    assert zipfile.ZipFile(path).read("word/document.xml").count(b"<m:rad>") > 5
    assert_contains_key_once(convert_word_to_pdf(path))


def test_quarto_renders_key_to_html(rendered_project):
    source = (rendered_project / "homework.html").read_text("utf-8")
    assert "<mfrac><mn>1420</mn><mn>1573</mn></mfrac>" in source
    assert (source.count("<img"), source.count("@font-face")) == (PLOT_COUNT, 1)
    # Quarto restyles any table that it is allowed to parse.
    assert set(re.findall(r'<table[^>]* class="(.*?)"', source)) == {"chain", "data"}


def test_false_step_stops_quarto_render(tmp_path):
    create_project(tmp_path)
    path = tmp_path / "homework.qmd"
    path.write_text(path.read_text("utf-8").replace("- b^2", "+ b^2"), "utf-8")
    output = "".join(run_program("quarto", "render", directory=tmp_path, expected_status=1))
    assert re.search(r"homework\.qmd:10:\d+: refuted", output)
    assert not list(tmp_path.glob("*.html"))


def test_fragment_shows_user_text_once_in_pdf_and_word(tmp_path):
    require_dependencies("pandoc", "pdflatex", "pdftotext", "matplotlib")
    blocks = [Verbatim(r"\fi \undefined ```"), Paragraph(["β marker ", make_symbol("x"), "2"])]
    Document("", [*SAMPLE_DOCUMENT.blocks, *blocks]).save(tmp_path / "key.md", fragment=True)
    for name in ("key.pdf", "key.docx"):
        run_program("pandoc", "key.md", "--fail-if-warnings", "-o", name, directory=tmp_path)
    for path in (tmp_path / "key.pdf", convert_word_to_pdf(tmp_path / "key.docx")):
        text = extract_text(path)
        assert (text.count("marker"), text.count(r"\fi \undefined"), count_plots(path)) == (1, 1, 1)
        assert r"a_b & <i>50%</i> \input{x} $1 #2" in text
        assert re.search("marker x ?2", text) and "¿" not in text


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_check_does_not_refute_keys_that_reuse_symbols(format, tmp_path):
    examples = files("exactstat") / "examples"
    results = [
        es.regress(str(examples / "sales.csv"), "sales ~ population", diagnostics=True),
        es.anova(str(examples / "chemtech.csv"), "units ~ method", pairs="tukey"),
    ]
    path = tmp_path / ("keys.md" if format == "markdown" else "keys.tex")
    fragments = (result.steps().render(format, fragment=True) for result in results)
    path.write_text("\n".join([*fragments, "$$ 1 + 1 = 2 $$"]), "utf-8")
    result = es.check(path)
    assert [step.verdict for step in result.steps if step.verdict != "unread"] == ["proved"]
    assert not result.findings
