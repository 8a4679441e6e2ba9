"""Parse a document in any supported format, with its includes and the macros of its project."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath

from exactstat.documents.configuration import read_macro_file
from exactstat.documents.context import ParseContext
from exactstat.documents.files import ProjectFiles, read_source_file
from exactstat.documents.latex import parse_latex
from exactstat.documents.model import DocumentFormat, SourceDocument
from exactstat.documents.project import inherit_latex_definitions, inherit_markdown_definitions
from exactstat.documents.source import SourceFile
lazy from exactstat.documents.markdown import parse_markdown
lazy from exactstat.documents.notebook import parse_notebook

_FORMATS: dict[str, DocumentFormat] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".qmd": "markdown",
    ".rmd": "markdown",
    ".rnw": "latex",
    ".tex": "latex",
    ".ipynb": "notebook",
}
# In lower case, with the dot: test `path.suffix.lower()`.
DOCUMENT_SUFFIXES = tuple(_FORMATS)

_NOTEBOOK_SYNTAX = re.compile(r'\s*+\{\s*+"(?:cells|metadata|nbformat)"\s*+:')
_LATEX_SYNTAX = re.compile(
    r"^[ \t]*+(?:\\documentclass|\\begin\{document\}|% ?given[ \t]|\\(?:chapter|(?:sub)*section)\*?\{)",
    re.MULTILINE,
)
_MARKDOWN_SYNTAX = re.compile(r"^(?:```|#{1,6} )", re.MULTILINE)
# A Quarto shortcode, a MyST directive, a knitr option or a TeX command.
_INCLUDE_SYNTAX = re.compile(
    r"[<{.:`~]\s*+include|\bchild\s*+[=:]|\\(?:input|include|subfile|(?:sub)?import|SweaveInput)\b",
    re.IGNORECASE,
)


def read_utf8_text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def parse_document(
    text: str,
    name: str,
    *,
    path: Path | None = None,
    macro_paths: Sequence[Path] = (),
    read_text: Callable[[Path], str] = read_utf8_text,
) -> SourceDocument:
    """Parse `text`, which spans attribute to `name`.

    Includes and project files are found from `path`; if it is None, only `macro_paths` are opened.
    Raise `InputError` for an invalid notebook or an unreadable file in `macro_paths`.
    """
    files = ProjectFiles(path, name, read_text) if path else None
    file = SourceFile(name, text, files.path if files else None)
    document_format = detect_format(file)
    context = ParseContext(files, _parse_file)
    if document_format == "latex":
        inherit_latex_definitions(context, file)
    else:
        inherit_markdown_definitions(context)
    for macro_path in macro_paths:
        context.files = ProjectFiles(macro_path, str(macro_path), read_text)
        read_macro_file(context, read_source_file(macro_path, str(macro_path), read_text))
    context.files, context.has_group_scope = files, document_format == "latex"
    context.parse_source(file)
    end_span = file.create_fragment().get_span(len(file.text))
    return SourceDocument(
        name, document_format, tuple(context.builder.build_blocks(end_span)), context.sources
    )


def detect_format(file: SourceFile) -> DocumentFormat:
    """Return the format for the suffix of `file`, or for its content if the suffix is unknown."""
    for name in (file.name, file.path or ""):
        suffix = PurePath(name).suffix.lower()
        if suffix in (*_FORMATS, ".sty", ".cls"):
            return _FORMATS.get(suffix, "latex")
    if _NOTEBOOK_SYNTAX.match(file.text):
        return "notebook"
    latex, markdown = _LATEX_SYNTAX.search(file.text), _MARKDOWN_SYNTAX.search(file.text)
    if latex and (markdown is None or (latex.start() < markdown.start() and "section" not in latex[0])):
        return "latex"
    return "markdown"


def may_include_files(file: SourceFile) -> bool:
    """Return False for Markdown that has no include syntax. This is much cheaper than parsing `file`."""
    return detect_format(file) != "markdown" or bool(_INCLUDE_SYNTAX.search(file.text))


def _parse_file(context: ParseContext, file: SourceFile) -> None:
    match detect_format(file):
        case "notebook":
            parse_notebook(context, file)
        case "latex":
            parse_latex(context, file.create_fragment())
        case "markdown":
            parse_markdown(context, file.create_fragment())
