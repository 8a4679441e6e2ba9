import pytest

from exactstat.documents import context, files, project
from exactstat.documents.macros import Macro
from exactstat.documents.parser import may_include_files, parse_document
from exactstat.documents.source import SourceFile
from tests.documents.summaries import get_displays, get_problem_kinds, parse_file

DEFINITION = r"\newcommand{\x}{a}"


def write_files(directory, contents):
    """Write a repository, and return the path of the first file."""
    (directory / ".git").mkdir(parents=True, exist_ok=True)
    for name, text in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory / next(iter(contents))


def format_master(preamble, body):
    return f"\\documentclass{{book}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}"


def find_macro(path, name=r"\x", **options):
    return next(parse_file(path, **options).iterate_math()).macros.get(name)


@pytest.mark.parametrize(
    ("name", "command", "included_name"),
    [
        ("main.tex", r"\input{parts/b}", "parts/b.tex"),
        ("main.tex", r"\input b ", "b.tex"),
        ("main.tex", r"\def\dir{parts}\include{\dir/b}", "parts/b.tex"),
        ("main.tex", r"\subimport{parts/}{b.tex}", "parts/b.tex"),
        ("main.Rnw", "<<child='b.Rnw'>>=\n@", "b.Rnw"),
        ("main.qmd", "{{< include _b.qmd >}}", "_b.qmd"),
        ("parts/main.qmd", "{{< include /_b.qmd >}}", "_b.qmd"),
        ("main.Rmd", "```{r, child=c('b.Rmd')}\n```", "b.Rmd"),
        ("main.qmd", "```{r}\n#| child: b.Rmd\n```", "b.Rmd"),
        ("main.md", "```{include} b.md\n```", "b.md"),
        ("main.md", ":::{include} b.md\n:::", "b.md"),
        ("main.md", r"\input{b}", "b.tex"),
    ],
)
def test_include_is_spliced(tmp_path, name, command, included_name):
    document = parse_file(
        write_files(tmp_path, {name: f"$$a$$\n\n{command}\n\n$$c$$", included_name: "\n$$b$$"})
    )
    span = list(document.iterate_math())[1].span
    assert get_displays(document) == ["a", "b", "c"]
    assert (span.path, span.start) == (str(tmp_path / included_name), (2, 3))
    assert document.sources[span.path] == "\n$$b$$"
    assert may_include_files(SourceFile(name, command))


def test_markdown_prose_is_not_include_syntax():
    assert not may_include_files(SourceFile("main.md", "The predictors include the age of the child."))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("missing", "does not exist"),
        ("main", "cycle"),
        ("../outside", "outside the project"),
        ("link", "outside the project"),
        (".git/config", "hidden"),
        ("binary", "not UTF-8"),
        ("a\0b", "not a valid path"),
    ],
)
def test_failed_include_is_reported(tmp_path, target, expected):
    path = write_files(tmp_path / "course", {"main.tex": rf"\input{{{target}}}$$a$$", ".git/config": "$$b$$"})
    (tmp_path / "outside.tex").write_text("$$b$$")
    path.with_name("link.tex").symlink_to(tmp_path / "outside.tex")
    path.with_name("binary.tex").write_bytes(b"\xff")
    document = parse_file(path)
    assert (get_displays(document), get_problem_kinds(document)) == (["a"], ["include"])
    assert expected in document.blocks[0].message


def test_no_file_is_opened_without_path(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"b.tex": "$$b$$", "p.sty": DEFINITION}).parent)
    document = parse_document(r"\usepackage{p}\input{b}", "main.tex", read_text=pytest.fail)
    assert (get_displays(document), get_problem_kinds(document)) == ([], ["include"])


@pytest.mark.parametrize(
    ("module", "limit", "value", "expected"),
    [
        (context, "MAX_INCLUDE_DEPTH", 1, ["a", "b"]),
        (context, "MAX_INCLUDE_COUNT", 1, ["a", "b"]),
        (context, "MAX_TEXT_LENGTH", 40, ["a", "b"]),
        (files, "MAX_FILE_BYTES", 20, ["a", "b"]),
    ],
)
def test_include_limit_is_reported(tmp_path, monkeypatch, module, limit, value, expected):
    monkeypatch.setattr(module, limit, value)
    contents = {"a.tex": r"$$a$$\input{b}", "b.tex": r"$$b$$\input{c}", "c.tex": "$$c$$" * 10}
    document = parse_file(write_files(tmp_path, contents))
    assert (get_displays(document), get_problem_kinds(document)) == (expected, ["limit"])


@pytest.mark.parametrize(
    "contents",
    [
        {"c.tex": format_master(r"\usepackage{amsmath,p}", "$1$"), "p.sty": f"$2$ {DEFINITION}"},
        {"parts/c.tex": "$1$", "main.tex": format_master(DEFINITION, r"\input{parts/c}\def\x{b}")},
        {"c.tex": "$1$", "b.tex": DEFINITION, "main.tex": format_master("", r"\input{b}\input{c}")},
        {"draft.tex": "$1$", "c.tex": "", "main.tex": format_master(DEFINITION, r"\input{c}")},
        {"c.tex": "% !TeX root = top/m.tex\n$1$", "top/m.tex": format_master(DEFINITION, r"\input{d}")},
        {
            "c.tex": "\\documentclass[main]{subfiles}\n\\begin{document}$1$\\end{document}",
            "main.tex": format_master(DEFINITION, r"\subfile{c}"),
        },
        {"c.md": f"---\nheader-includes:\n  - {DEFINITION}\n---\n$1$"},
        {"c.md": "---\nmath:\n  '\\x': a\n---\n$1$"},
        {"c.md": '<script>MathJax = {tex: {macros: {x: "a"}}}</script>\n\n$1$'},
        {
            "parts/c.qmd": "$1$",
            "_quarto.yml": "pdf:\n  include-in-header:\n    - file: m.tex",
            "m.tex": DEFINITION,
        },
        {
            "c.qmd": "$1$",
            "_metadata.yml": "include-before-body: m.html",
            "m.html": f"<p>$${DEFINITION}$$</p>",
        },
        {"c.Rmd": "$1$", "_output.yml": "book:\n  includes:\n    in_header: m.tex", "m.tex": DEFINITION},
        {"c.Rmd": "$1$", "index.Rmd": f"---\nsite: bookdown::bookdown_site\n---\n{DEFINITION}"},
        {"2.Rmd": "$1$", "_bookdown.yml": "", "index.Rmd": "", "1.Rmd": DEFINITION, "3.Rmd": r"\def\x{b}"},
        {
            "c.qmd": "$1$",
            "_quarto.yml": "include-in-header:\n  text: <script src='m.js'></script>",
            "m.js": "MathJax = {tex: {macros: {x: 'a'}}}",
        },
        {"c.md": "$1$", "_config.yml": "mathjax3_config:\n  tex:\n    macros:\n      x: a"},
        {
            "c.md": "$1$",
            "_config.yml": "",
            "_includes/head.html": "TeX: {Macros: {y: ['#1', 1], // c\n x: 'a'}}",
        },
    ],
)
def test_project_macro_is_in_scope(tmp_path, contents):
    assert find_macro(write_files(tmp_path, contents)) == Macro(0, "a")


@pytest.mark.parametrize(
    "contents",
    [
        {"c.tex": format_master("", "$1$"), "main.tex": format_master(DEFINITION, r"\input{c}")},
        {"c.tex": "$1$", "other.tex": format_master(DEFINITION, "")},
        {"c.Rmd": "$1$", "index.Rmd": DEFINITION},
    ],
)
def test_unrelated_macro_is_not_in_scope(tmp_path, contents):
    assert find_macro(write_files(tmp_path, contents)) is None


def test_project_macro_overrides_builtin_in_subdirectory(tmp_path):
    path = write_files(tmp_path, {"parts/c.md": "$1$", "_config.yml": "macros:\n  norm: ['\\|#1\\|_1', 1]"})
    assert find_macro(path, r"\norm") == Macro(1, r"\|#1\|_1")


def test_macro_paths_override_project(tmp_path):
    contents = {"c.md": "$1$", "_config.yml": "macros: {x: b}", "m.js": r'macros: {x: ["\\bar #1", 1]}'}
    assert find_macro(write_files(tmp_path, contents), macro_paths=[tmp_path / "m.js"]) == Macro(
        1, r"\bar #1"
    )


def test_cache_is_reused_until_a_file_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "_TIMESTAMP_RESOLUTION_NS", -(10**12))
    read_names = []

    def read_text(path):
        read_names.append(path.name)
        return path.read_text()

    path = write_files(tmp_path, {"c.qmd": "$1$", "_quarto.yml": "include-in-header: m.tex"})
    assert find_macro(path, read_text=read_text) is None
    for body in ("a", "a + b"):
        write_files(tmp_path, {"m.tex": rf"\def\x{{{body}}}"})
        assert [find_macro(path, read_text=read_text).body for _ in range(2)] == [body, body]
    assert read_names.count("m.tex") == 2
