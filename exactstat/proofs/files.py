"""Select the files to check, so that each step is checked once."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from exactstat.data.text import read_text, source_name
from exactstat.documents.model import GivenBlock, ParseProblem, SourceDocument
from exactstat.documents.parser import DOCUMENT_SUFFIXES, may_include_files, parse_document
from exactstat.documents.source import SourceFile


@dataclass(frozen=True)
class DocumentSource:
    """A file at `path`, or in-memory `text`. `is_explicit` is false if a directory search found it."""

    name: str
    path: Path | None = None
    text: str | None = None
    is_explicit: bool = True
    follows_includes: bool = True

    def load_text(self) -> str:
        return read_text(self.name) if self.text is None else self.text

    def parse_document(self, macro_paths: Sequence[Path] = ()) -> SourceDocument:
        document = parse_document(
            self.load_text(), self.name, path=self.path, macro_paths=macro_paths, read_text=read_text
        )
        if self.follows_includes:
            return document
        blocks = tuple(block for block in document.blocks if block.span.path == self.name)
        return replace(document, blocks=blocks)


def list_sources(paths: Iterable[str | os.PathLike[str]]) -> list[DocumentSource]:
    """Return each file in `paths` and each document in a directory in `paths`, once."""
    sources: dict[str, DocumentSource] = {}
    for name in (os.fspath(path) for path in paths):
        if name == "-":
            sources.setdefault(name, DocumentSource(source_name(name), text=read_text(name)))
        elif os.path.isdir(path := Path(os.path.expanduser(name))):
            for member in iterate_documents(path):
                sources.setdefault(
                    os.path.realpath(member), DocumentSource(str(member), member, is_explicit=False)
                )
        else:
            sources[os.path.realpath(path)] = DocumentSource(name, path)
    return list(sources.values())


def iterate_documents(directory: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield the documents under `directory` in order of name, except hidden files and directories."""
    for root, directories, names in os.walk(os.path.expanduser(directory)):
        directories[:] = sorted(name for name in directories if not name.startswith("."))
        paths = (Path(root, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.suffix.lower() in DOCUMENT_SUFFIXES and path.is_file())


def remove_included_sources(sources: Sequence[DocumentSource]) -> list[DocumentSource]:
    """Remove each of `sources` that another includes, since it is checked in that context.

    A master file without displays or given lines is an exception, so that its chapters are checked in
    parallel.
    """
    if len(sources) < 2:
        return list(sources)
    paths = {resolve_real_path(source.name) for source in sources}
    redundant_paths: set[str] = set()
    master_names: set[str] = set()
    for source in sources:
        try:
            if not may_include_files(SourceFile(source.name, source.load_text(), source.path)):
                continue
            document = source.parse_document()
        except Exception:  # Checking the source reports the error.
            continue
        if any(isinstance(block, ParseProblem) and block.kind != "unclosed" for block in document.blocks):
            continue
        names = {block.span.path for block in document.blocks} - {source.name}
        included_paths = set(map(resolve_real_path, names))
        has_local_display = any(
            math.is_display and math.span.path == source.name for math in document.iterate_math()
        )
        if has_local_display or has_givens(document) or not included_paths <= paths:
            redundant_paths |= included_paths
        elif included_paths:
            master_names.add(source.name)
    return [
        replace(source, follows_includes=source.name not in master_names)
        for source in sources
        if resolve_real_path(source.name) not in redundant_paths
    ]


def resolve_real_path(name: str) -> str:
    return os.path.realpath(os.path.expanduser(name))


def has_givens(document: SourceDocument) -> bool:
    return any(isinstance(block, GivenBlock) for block in document.blocks)
