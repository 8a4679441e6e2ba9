"""Find the macros that a chapter inherits from its project."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from exactstat.documents.configuration import read_macro_file
from exactstat.documents.context import ParseContext
from exactstat.documents.definitions import InheritedDefinitions
from exactstat.documents.files import FileVersion, ProjectFiles, get_file_version
from exactstat.documents.macros import DEFINITION_COMMAND
from exactstat.documents.source import SourceFile
from exactstat.errors import InputError
from exactstat.inputs import record_inputs

# A directory that has one of these is the top of a Markdown project.
_CONFIGURATION_FILES = (
    "_quarto.yml",
    "_quarto.yaml",
    "_bookdown.yml",
    "_output.yml",
    "_site.yml",
    "_config.yml",
    "myst.yml",
    "mkdocs.yml",
    "conf.py",
)
_TEMPLATE_DIRECTORIES = ("_includes", "_layouts", "_static")
_DOCUMENT_START = re.compile(r"^[^%\n]*\\begin\{document\}", re.MULTILINE)
_SUBFILE_CLASS = re.compile(r"\\documentclass\[(?P<target>[^\[\]]*+)\]\{subfiles\}")
_ROOT_COMMENT = re.compile(r"^%+ *+!(?:TeX|Rnw) ++root *+= *+(?P<target>.*\S)", re.IGNORECASE | re.MULTILINE)
_INCLUDE_COMMAND = re.compile(r"\\(?:input|include|subfile|(?:sub)?import|SweaveInput)\b|\bchild\s*=")
_MAX_CACHE_SIZE = 64
# A file can change again, with no change of timestamp, within the resolution of its file system's clock.
_TIMESTAMP_RESOLUTION_NS = 1_000_000_000


@dataclass(frozen=True)
class _Master:
    """A LaTeX document, with the definitions in scope after its preamble and at each of its includes."""

    path: Path
    preamble: InheritedDefinitions
    chapters: dict[Path, InheritedDefinitions]


class _FileCache[Result]:
    """Results of `compute` by directory. Each is valid while the files that it examined are unchanged."""

    def __init__(self, compute: Callable[[ParseContext, ProjectFiles], Result]) -> None:
        self._compute = compute
        self._entries: dict[object, tuple[dict[Path, FileVersion | None], Result]] = {}

    def get_result(self, context: ParseContext, directory: Path) -> Result:
        assert context.files is not None
        # The file name only makes `directory` the directory of the document.
        files = ProjectFiles(directory / "_", "", context.files.read_text)
        key = directory, files.root, files.read_text
        entry = self._entries.get(key)
        if entry and all(get_file_version(path) == version for path, version in entry[0].items()):
            record_inputs(*entry[0])
            return entry[1]
        stable_time_ns = time.time_ns() - _TIMESTAMP_RESOLUTION_NS
        result = self._compute(ParseContext(files, context.parse_file), files)
        if all(version.change_time_ns < stable_time_ns for version in files.versions.values() if version):
            if len(self._entries) >= _MAX_CACHE_SIZE:
                self._entries.clear()
            self._entries[key] = files.versions, result
        return result


def inherit_latex_definitions(context: ParseContext, file: SourceFile) -> None:
    """Take the definitions of the master file, unless `file` is a complete document."""
    if context.files and not _is_complete_document(file) and (master := _find_master(context, file)):
        context.base_directory = master.path.parent
        context.definitions.import_definitions(master.chapters.get(context.files.path, master.preamble))


def _is_complete_document(file: SourceFile) -> bool:
    return bool(_DOCUMENT_START.search(file.text)) and not _SUBFILE_CLASS.search(file.text)


def _find_master(context: ParseContext, file: SourceFile) -> _Master | None:
    """Return the master that `file` names, else the nearest one that includes it or one of its siblings."""
    files = context.files
    assert files is not None
    if reference := _SUBFILE_CLASS.search(file.text) or _ROOT_COMMENT.search(file.text, 0, 2000):
        with suppress(InputError):
            path = files.resolve_path(reference["target"], [files.path.parent], ("", ".tex"))
            for master in _MASTERS.get_result(context, path.parent):
                if master.path == path:
                    return master
    sibling_master = None
    for directory in files.iterate_directories():
        for master in _MASTERS.get_result(context, directory):
            if files.path in master.chapters:
                return master
            if sibling_master is None and any(path.parent == files.path.parent for path in master.chapters):
                sibling_master = master
    return sibling_master


def inherit_markdown_definitions(context: ParseContext) -> None:
    """Take the definitions of the nearest project directory, and of each `_metadata.yml` below it."""
    if context.files is None:
        return
    directories = []
    for directory in context.files.iterate_directories():
        directories.append(directory)
        if any(os.path.isfile(directory / name) for name in _CONFIGURATION_FILES):
            break
    for directory in reversed(directories):
        chapters = _PROJECT_DEFINITIONS.get_result(context, directory)
        context.definitions.import_definitions(chapters.get(context.files.path, chapters[directory]))


def _parse_masters(context: ParseContext, files: ProjectFiles) -> list[_Master]:
    """Parse each LaTeX document in the directory that includes other files. The largest comes first."""
    masters = []
    for file in _read_files(files, _list_files(files, files.path.parent, (".tex", ".rnw"))):
        if file.path and _is_complete_document(file) and _INCLUDE_COMMAND.search(file.text):
            master_context = ParseContext(files, context.parse_file, has_group_scope=True)
            master_context.parse_source(file)
            if preamble := master_context.preamble_definitions:
                masters.append(_Master(file.path, preamble, master_context.chapter_definitions))
    return sorted(masters, key=lambda master: -len(master.chapters))


def _read_project_definitions(context: ParseContext, files: ProjectFiles) -> dict[Path, InheritedDefinitions]:
    """Return the definitions for the directory as a whole, and for each chapter of a bookdown book."""
    directory = files.path.parent
    paths = [directory / name for name in _CONFIGURATION_FILES]
    configuration_files = list(_read_files(files, paths))
    for name in _TEMPLATE_DIRECTORIES if configuration_files else ():
        configuration_files += _read_files(files, _list_files(files, directory / name, (".html", ".js")))
    for file in (*configuration_files, *_read_files(files, [directory / "_metadata.yml"])):
        read_macro_file(context, file)
    definitions = {}
    for path, file in _read_bookdown_chapters(files).items():
        # bookdown merges its chapters into one document, so each inherits from those before it.
        definitions[path] = context.definitions.export_definitions()
        if path.stem == "index" or DEFINITION_COMMAND.search(file.text):
            read_macro_file(context, file)
    return definitions | {directory: context.definitions.export_definitions()}


def _read_bookdown_chapters(files: ProjectFiles) -> dict[Path, SourceFile]:
    """Return the chapters in bookdown's default order, or none if the directory is not a bookdown book."""
    directory = files.path.parent
    index_file = next(_read_files(files, [directory / "index.Rmd"]), None)
    if index_file is None or not ("bookdown" in index_file.text or (directory / "_bookdown.yml").exists()):
        return {}
    paths = [path for path in _list_files(files, directory, (".rmd",)) if not path.name.startswith("_")]
    return {file.path: file for file in (index_file, *_read_files(files, paths)) if file.path}


def _list_files(files: ProjectFiles, directory: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files.versions[directory] = get_file_version(directory)
    with suppress(OSError):
        return [directory / name for name in sorted(os.listdir(directory)) if name.lower().endswith(suffixes)]
    return []


def _read_files(files: ProjectFiles, paths: list[Path]) -> Iterator[SourceFile]:
    """Yield those of `paths` that exist, are in the project and are readable."""
    for path in paths:
        files.versions[path] = get_file_version(path)
        with suppress(InputError):
            yield files.read_file(files.resolve_path(path.name, [path.parent]))


_MASTERS = _FileCache(_parse_masters)
_PROJECT_DEFINITIONS = _FileCache(_read_project_definitions)
