"""Parse the output of each writer with an independent program."""

import io
import json
import re
import shutil
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import exactstat as es
from exactstat.errors import InputError
from exactstat.render import images
from exactstat.render.document import (
    ChainStep,
    Code,
    Document,
    EquationChain,
    Figure,
    Heading,
    ItemList,
    Note,
    Paragraph,
    Table,
    Verbatim,
)
from exactstat.render.figures import Panel, Points
from exactstat.render.formats import html
from exactstat.render.formats.pandoc import convert_to_docx, make_node
from exactstat.render.math import MathMatrix, Numeral, UprightText, make_symbol
from tests.render.programs import require_dependencies, run_program
from tests.render.samples import SAMPLE_DOCUMENT, SPECIAL_CHARACTERS, make_panels

MARKUP_SAMPLES = [
    SPECIAL_CHARACTERS,
    "1. one",
    "- two",
    "+ 3",
    "(a) b",
    "# c",
    "> d",
    "---",
    "a -- b",
    "&amp;",
    "[x](y)",
    "\\",
]
EDGE_CASE_DOCUMENT = Document(
    "",
    [
        Table([], [["no", "header"]]),
        Table(["no", "rows"], [], caption="Empty"),
        Table(["n", "x"], [[str(row), Numeral(f"{row}.5")] for row in range(120)], total_row_count=1),
        Table(["Term", "Estimate"], [["x", Numeral("1." + "23" * 60)]]),
        ItemList([]),
        Note("", [Paragraph(Code(""))]),
        EquationChain(make_symbol("x")),
        EquationChain(UprightText("a, b; (c"), [ChainStep("=", Numeral("-1") / UprightText('"d"'), "why")]),
        *(Paragraph(text) for text in MARKUP_SAMPLES),
        Paragraph("α ≈ ȳ − x̄ + β̂₁ × R² ± χ² “ŝ” µ ½ ° ł Đ €"),
    ],
)


def parse_html_body(document):
    return ElementTree.fromstring(
        html.write_body(document).replace("<wbr>", "").replace('"><figc', '"/><figc')
    )


def test_html_is_well_formed_and_escapes_user_text():
    require_dependencies("matplotlib")
    tree = parse_html_body(SAMPLE_DOCUMENT)
    assert not tree.findall(".//i")
    for tag in ("h2", "code", "th", "td", "mi"):
        assert SPECIAL_CHARACTERS in [
            (element.text or "").replace("\u00a0", " ") for element in tree.iter(tag)
        ]
    targets = [part.get("id") for part in tree if part.tag in ("h2", "h3")]
    assert [link.get("href")[1:] for link in tree.iter("a")] == targets
    for tag, count in {"mfrac": 2, "msub": 2, "msup": 2, "mover": 2, "msubsup": 3}.items():
        assert {len(element) for element in tree.iter(tag)} <= {count}


def test_html_has_no_external_resources_or_scripts():
    require_dependencies("matplotlib")
    output = SAMPLE_DOCUMENT.render("html")
    assert set(re.findall(r'(?:src|href)="(#|\w*:?)', output)) == {"#", "data:"}
    assert not re.search(r"<script|url\((?!data:)|@import", output)
    assert "<html" not in SAMPLE_DOCUMENT.render("html", fragment=True)


@pytest.mark.parametrize("text", MARKUP_SAMPLES)
def test_markdown_escapes_user_text(text):
    blocks = [
        Heading(text),
        Paragraph(text),
        ItemList([text]),
        Table([text], [[text]]),
        Paragraph(Code(text)),
    ]
    output = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(Document("", blocks).render("markdown"))
    )
    leaves = [
        (part.tag, part.text) for part in ElementTree.fromstring(f"<x>{output}</x>").iter() if not len(part)
    ]
    assert leaves == [(tag, text) for tag in ("h2", "p", "li", "th", "td", "code")]


def test_markdown_single_line_chain_preserves_matrix_columns():
    output = Document(
        "", [EquationChain(MathMatrix([[Numeral("1"), Numeral("2")]]), [ChainStep("=", make_symbol("A"))])]
    ).render("markdown")
    assert output == "$$\n" + r"\left[\begin{array}{rr} 1 & 2 \end{array}\right] = A" + "\n$$\n"


def test_markdown_parses_with_pandoc():
    require_dependencies("pandoc")
    output, warnings = run_program("pandoc", "--mathml", stdin=SAMPLE_DOCUMENT.to_bytes("markdown"))
    assert "Could not convert" not in warnings
    chain_count = sum(isinstance(block, EquationChain) for block in SAMPLE_DOCUMENT.blocks) + 1
    # The chain with a dollar in a name is written as text.
    assert (output.count('<math display="block"') + 1, output.count("<table")) == (chain_count, 4)
    assert "<i>" not in output
    output, _ = run_program(
        "pandoc", "--to=json", stdin=Document("", [*map(Paragraph, MARKUP_SAMPLES)]).to_bytes("markdown")
    )
    assert [block["t"] for block in json.loads(output)["blocks"]] == ["Para"] * len(MARKUP_SAMPLES)


@pytest.mark.parametrize("response", ["hours", "body_weight_kg", "fat %"])
def test_markdown_display_math_is_unchanged_by_commonmark(response):
    """GitHub parses Markdown before MathJax runs, and preserves a double backslash only at a line end."""
    data = {"a_b": [1, 2, 4, 5, 9, 3], "g": list("ppqqrr"), response: [3, 1, 4, 1, 5, 9]}
    formula = f"`{response}` ~ I(a_b) + g"
    solutions = [es.regress(data, formula).steps(), es.anova(data, formula, pairs="tukey").steps()]
    displays = re.findall(
        r"(?ms)^\$\$$.*?^\$\$$", "".join(solution.render("markdown") for solution in solutions)
    )
    assert len(displays) > 40
    for display in displays:
        source = display.replace("\\\\\n", "END\n")
        assert ElementTree.fromstring(MarkdownIt().render(source)).text == source


def test_save_markdown_links_distinct_image_files(tmp_path):
    require_dependencies("matplotlib")
    other_figure = Figure("Another.", lambda: [Panel([Points([1, 2], [2, 1])])])
    SAMPLE_DOCUMENT.save(tmp_path / "key.md")
    Document("", [Note("", [other_figure])]).save(tmp_path / "other.md")
    links = [
        re.findall(r"!\[.*\]\((.*)\)", (tmp_path / name).read_text("utf-8"))
        for name in ("key.md", "other.md")
    ]
    (first,), (second,) = links
    assert first != second
    assert {(tmp_path / link).read_bytes()[:4] for link in (first, second)} == {b"\x89PNG"}


def test_saved_latex_compiles_with_and_without_images(tmp_path):
    require_dependencies("pdflatex", "pdftotext", "matplotlib")
    Document("", [Paragraph("Before."), Figure("A caption.", make_panels)]).save(tmp_path / "key.tex")
    source = (tmp_path / "key.tex").read_text("utf-8")
    assert all(expected in compile_latex(source, tmp_path)[1] for expected in ("95% band", "A caption."))
    shutil.rmtree(tmp_path / "exactstat-plots")
    assert compile_latex(source, tmp_path)[1] == "Before. 1"


def extract_pdf_text(content):
    return " ".join(run_program("pdftotext", "-", "-", stdin=content)[0].split())


def compile_latex(source, directory):
    (directory / "key.tex").write_text(source, encoding="utf-8")
    log, _ = run_program(
        "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "key.tex", directory=directory
    )
    return log, extract_pdf_text((directory / "key.pdf").read_bytes())


def test_latex_compiles_and_escapes_user_text(tmp_path):
    require_dependencies("pdflatex", "pdftotext")
    compile_latex(SAMPLE_DOCUMENT.render("latex"), tmp_path)
    _, text = compile_latex(SAMPLE_DOCUMENT.render("latex"), tmp_path)
    assert text.count(r"a_b & <i>50%</i> \input{x} $1 #2") >= 6
    assert r"\end{verbatim}" in text
    assert "[U+4F53]" in text


def test_latex_fragment_compiles_with_listed_packages_without_overflow(tmp_path):
    require_dependencies("pdflatex", "pdftotext")
    fragment = Document("Key", [*SAMPLE_DOCUMENT.blocks[:-12], *EDGE_CASE_DOCUMENT.blocks]).render(
        "latex", fragment=True
    )
    packages = "".join(re.findall(r"\\usepackage\S+", fragment.splitlines()[0]))
    preamble = rf"\documentclass[11pt]{{article}}\usepackage[a4paper,margin=25mm]{{geometry}}{packages}"
    log, text = compile_latex(
        f"{preamble}\\usepackage{{lmodern}}\\begin{{document}}\n{fragment}\\end{{document}}", tmp_path
    )
    assert "Overfull" not in log
    assert "119.5" in text


def test_latex_fractions_in_consecutive_chains_do_not_overlap(tmp_path):
    require_dependencies("pdflatex", "pdftotext")
    chains = [EquationChain(make_symbol("x"), [ChainStep("=", Numeral("888") / Numeral("999"))])] * 2
    compile_latex(Document("", chains).render("latex"), tmp_path)
    boxes, _ = run_program("pdftotext", "-bbox", "key.pdf", "-", directory=tmp_path)
    spans = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">(?:888|999)<', boxes)
    y_coordinates = [float(edge) for span in spans for edge in span]
    assert (len(y_coordinates), y_coordinates) == (8, sorted(y_coordinates))


def test_pdf_text_stays_within_margins():
    require_dependencies("typst", "pdftotext", "matplotlib")
    content = Document("Key", [*SAMPLE_DOCUMENT.blocks, *EDGE_CASE_DOCUMENT.blocks]).to_bytes("pdf")
    text = extract_pdf_text(content)
    assert all(part in text for part in (r"a_b & <i>50%</i> \input{x} $1 #2", "fitted line", "119.5"))
    boxes, _ = run_program("pdftotext", "-bbox", "-", "-", stdin=content)
    a4_width, margin = 595.3, 70.9
    assert max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < a4_width - margin + 3


def test_docx_has_native_equations_and_escapes_user_text():
    require_dependencies("pandoc", "matplotlib")
    package = zipfile.ZipFile(
        io.BytesIO(Document("Key", [*SAMPLE_DOCUMENT.blocks, *EDGE_CASE_DOCUMENT.blocks]).to_bytes("docx"))
    )
    styles, tree = (
        ElementTree.fromstring(package.read(f"word/{part}.xml")) for part in ("styles", "document")
    )
    texts = [element.text or "" for element in tree.iterfind(".//{*}t")]
    assert not [text for text in texts if re.search(r"\\(frac|left|text)", text)]
    assert texts.count(SPECIAL_CHARACTERS) >= 5
    assert ["SSR", "SST"] in [list(part.itertext()) for part in tree.iterfind(".//{*}oMath/{*}f")]
    assert any(name.endswith(".png") for name in package.namelist())
    assert "C5221F" in ElementTree.tostring(styles, "unicode")


def test_docx_does_not_split_coefficient_table():
    require_dependencies("pandoc")
    report = es.example("sales").model.report()
    tree = ElementTree.fromstring(
        zipfile.ZipFile(io.BytesIO(report.to_bytes("docx"))).read("word/document.xml")
    )
    assert len(tree.find(".//{*}tbl/{*}tr").findall("{*}tc")) == 7


def test_missing_dependency_gives_installation_hint(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs pandoc 3"):
        EDGE_CASE_DOCUMENT.to_bytes("docx")
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(InputError, match="pip install typst"):
        EDGE_CASE_DOCUMENT.to_bytes("pdf")

    monkeypatch.setattr(images, "find_spec", lambda name: None)
    output = SAMPLE_DOCUMENT.render("html")
    assert ("<img" in output, output.count("pip install matplotlib")) == (False, 1)
    assert "pip install matplotlib" not in EDGE_CASE_DOCUMENT.render("html")


def test_notebook_displays_document_in_each_text_format():
    require_dependencies("nbclient", "ipykernel")
    import nbclient
    from nbformat.v4 import new_code_cell, new_notebook

    cell = new_code_cell(
        "from exactstat.render.document import Document, EquationChain\n"
        "from exactstat.render.math import make_fraction\n"
        "Document('Key', [EquationChain(make_fraction(1, 3))])"
    )
    mime_bundle = nbclient.execute(new_notebook(cells=[cell]), timeout=120).cells[0].outputs[0].data
    assert "<mfrac><mn>1</mn><mn>3</mn></mfrac>" in mime_bundle["text/html"]
    assert all(r"\frac{1}{3}" in mime_bundle[media_type] for media_type in ("text/markdown", "text/latex"))
    assert mime_bundle["text/plain"] == "Key\n═══\n\n    1/3"


@pytest.mark.parametrize("code", ["r = 0", "{python} 1 + 1"])
def test_markdown_inline_code_is_not_executable_by_quarto(code):
    output = Document("", [Paragraph(Code(code))]).render("markdown")
    assert not re.search(r"`(r[ #]|\{)", output)
    assert MarkdownIt().render(output) == f"<p><code>{code}</code></p>\n"


def test_markdown_contains_no_quarto_shortcode():
    shortcode = "{{< env HOME >}}"
    blocks = [
        Paragraph([shortcode, Code(shortcode)]),
        Verbatim(shortcode),
        EquationChain(UprightText(shortcode), [ChainStep("=", Numeral("1"))]),
    ]
    output = Document(shortcode, blocks).render("markdown")
    assert output.count("env HOME") == 5 and "{{<" not in output


def test_pandoc_warning_raises_input_error():
    require_dependencies("pandoc")
    with pytest.raises(es.InputError, match="Could not convert"):
        convert_to_docx([make_node("Para", [make_node("Math", [make_node("InlineMath"), r"\unknown{x}"])])])
