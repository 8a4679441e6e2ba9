"""Load the text of notes or a handout from a path, a string or an upload. Pandoc converts Word files."""

import os
from pathlib import Path
lazy import shutil
lazy import subprocess

from exactstat.data.text import decode_text, read_bytes, source_name
from exactstat.errors import InputError
from exactstat.proofs.files import DocumentSource
lazy from exactstat.data.table import Upload

MAX_DOCUMENT_LENGTH = 5_000_000
PANDOC_TIMEOUT_SECONDS = 60

# Word's tables become Markdown's, and its equations LaTeX.
_PANDOC_FORMAT = "markdown-simple_tables-multiline_tables-smart-bracketed_spans-native_spans"


def load_source(source: object, text: str | None, text_name: str) -> DocumentSource:
    """Load either `source`, which is a path or an `Upload`, or `text`, which messages call `text_name`.

    A string `source` that has a line break is taken as `text`.
    """
    if text is None and isinstance(source, str) and "\n" in source:
        source, text = None, source
    if (source is None) == (text is None):
        raise InputError("Pass either a path or text=, and not both.")
    name, path = text_name, None
    if isinstance(source, str | os.PathLike):
        name, path = source_name(source), Path(source)
        text = _decode_document(read_bytes(source), name)
    elif source is not None:
        if not isinstance(source, Upload):
            raise InputError(f"The source must be a path or text, not {type(source).__name__}.")
        name, text = source.name, _decode_document(source.content, source.name)
    elif not isinstance(text, str):
        raise InputError(f"text must be a string, not {type(text).__name__}.")
    # Most of a notebook is images, which are never searched.
    if len(text) > MAX_DOCUMENT_LENGTH and not name.lower().endswith(".ipynb"):
        raise InputError(
            f"{name} has more than {MAX_DOCUMENT_LENGTH:,} characters, which is the limit. Split it."
        )
    return DocumentSource(name, path, text)


def _decode_document(content: bytes, name: str) -> str:
    if content.startswith(b"%PDF"):
        raise InputError(
            f"{name} is a PDF, which is not read. Give its source, or its text from pdftotext -layout."
        )
    is_word = content.startswith(b"PK\3\4")
    return _convert_word(content, name) if is_word else decode_text(content, name)


def _convert_word(content: bytes, name: str) -> str:
    if (pandoc := shutil.which("pandoc")) is None:
        raise InputError(
            f"Reading {name} needs pandoc 3, which is not on the PATH. "
            "Install it from https://pandoc.org/installing.html, or save the document as text."
        )
    command = [pandoc, "--sandbox", "--from=docx", f"--to={_PANDOC_FORMAT}", "--wrap=none"]
    try:
        run = subprocess.run(
            command, input=content, capture_output=True, timeout=PANDOC_TIMEOUT_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise InputError(
            f"pandoc could not read {name} as a Word document. Save it as .docx or as text."
        ) from None
    return run.stdout.decode()
