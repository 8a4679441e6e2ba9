"""The state that the scanners of one document share, across its includes and macro expansions."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from exactstat.documents.builder import BlockBuilder
from exactstat.documents.definitions import DefinitionTable, InheritedDefinitions
from exactstat.documents.files import FileSizeError, MissingFileError, ProjectFiles
from exactstat.documents.limits import (
    MAX_INCLUDE_COUNT,
    MAX_INCLUDE_DEPTH,
    MAX_NESTING_DEPTH,
    MAX_TEXT_LENGTH,
)
from exactstat.documents.model import GivenBlock, MathBlock, ParseProblem, SourceSpan
from exactstat.documents.sentences import DelimitedMath
from exactstat.documents.source import Fragment, SourceFile
from exactstat.errors import InputError

_EMPTY_MATH = re.compile(r"(?:[\s{}]|%[^\n]*+|\\\\|\\global|\\(?:require|begin|end)\{[^{}]*+\})*+")


@dataclass
class ParseContext:
    """`files` is None if no file may be opened. `parse_file` parses a file of any format into `builder`."""

    files: ProjectFiles | None
    parse_file: Callable[[ParseContext, SourceFile], None]
    # TeX ends a definition with its group; MathJax keeps it for the rest of the page.
    has_group_scope: bool = False
    is_preamble: bool = False
    builder: BlockBuilder = field(default_factory=BlockBuilder)
    definitions: DefinitionTable = field(default_factory=DefinitionTable)
    sources: dict[str, str] = field(default_factory=dict)
    # Where includes are searched first: the directory of the master file, if there is one.
    base_directory: Path | None = None
    # The definitions in scope where each file was first included.
    chapter_definitions: dict[Path, InheritedDefinitions] = field(default_factory=dict)
    preamble_definitions: InheritedDefinitions | None = None
    include_stack: list[Path | None] = field(default_factory=list)
    expansion_stack: list[str] = field(default_factory=list)
    loaded_packages: set[Path] = field(default_factory=set)
    include_count: int = 0
    expansion_count: int = 0
    nesting_depth: int = 0
    text_length: int = 0
    _limit_messages: set[str] = field(default_factory=set)

    def add_problem(self, kind: Literal["unclosed", "include"], message: str, span: SourceSpan) -> None:
        self.builder.add_block(ParseProblem(message, span, kind))

    def report_limit(self, message: str, span: SourceSpan) -> None:
        if message not in self._limit_messages:
            self._limit_messages.add(message)
            self.builder.add_block(ParseProblem(message, span, "limit"))

    def reserve_text(self, length: int, span: SourceSpan) -> bool:
        """Count `length` characters against `MAX_TEXT_LENGTH`, and return whether they may be parsed."""
        self.text_length += length
        if self.text_length > MAX_TEXT_LENGTH:
            self.report_limit(
                f"The text, with includes and macro expansions, exceeds {MAX_TEXT_LENGTH:,} characters.",
                span,
            )
        return self.text_length <= MAX_TEXT_LENGTH

    def scan_nested(self, scan: Callable[[], None], span: SourceSpan) -> None:
        """Call `scan` one level deeper, unless that exceeds `MAX_NESTING_DEPTH`."""
        if self.nesting_depth >= MAX_NESTING_DEPTH:
            self.report_limit(f"Macros or footnotes are nested more than {MAX_NESTING_DEPTH} deep.", span)
            return
        self.nesting_depth += 1
        scan()
        self.nesting_depth -= 1

    @contextmanager
    def capture_blocks(self, *, is_preamble: bool = False) -> Iterator[BlockBuilder]:
        """Redirect the output to a new builder."""
        saved = self.builder, self.is_preamble
        self.builder, self.is_preamble = BlockBuilder(), is_preamble
        try:
            yield self.builder
        finally:
            self.builder, self.is_preamble = saved

    def add_math(
        self,
        content: Fragment,
        span: SourceSpan,
        *,
        is_display: bool,
        splits_lines: bool = False,
        code: str = "",
    ) -> None:
        """Add math whose delimiters cover `span`. `code` is `content.text` with its comments masked."""
        code = code or content.text
        if self.has_group_scope:
            self.definitions.open_scope()
        remainder = self.definitions.read_definitions(code)
        macros = self.definitions.macros
        if self.has_group_scope:
            self.definitions.close_scope()
        if (remainder != code and _EMPTY_MATH.fullmatch(remainder)) or (self.is_preamble and not is_display):
            return
        locate = None if content.has_file_layout else content.locate_offset
        math = MathBlock(
            content.text, content.get_span(), is_display, macros, splits_lines, locate_offset=locate
        )
        self.builder.add_item(DelimitedMath(math, span))

    def add_given_block(self, content: Fragment) -> None:
        locate = None if content.has_file_layout else content.locate_offset
        macros = self.definitions.macros
        self.builder.add_block(GivenBlock(content.text, content.get_span(), macros, locate_offset=locate))

    def include_file(
        self, target: str, origin: SourceFile, span: SourceSpan, suffixes: Sequence[str] = ("",)
    ) -> None:
        """Parse the file that `origin` includes at `span`, or report why it cannot be parsed."""
        try:
            path = self._resolve_path(target, origin, suffixes)
            if path in self.include_stack:
                raise InputError(f"Include cycle: {target!r} is already being included.")
            self._parse_included_file(path, span)
        except InputError as error:
            self._report_file_error(error, span)

    def load_package(self, target: str, origin: SourceFile, span: SourceSpan, suffix: str) -> None:
        """Take the definitions of a package or class, once, if it is a file of the project."""
        if self.files is None:
            return
        try:
            path = self._resolve_path(target, origin, (suffix,))
            if path not in self.loaded_packages:
                self.loaded_packages.add(path)
                with self.capture_blocks(is_preamble=True):
                    self._parse_included_file(path, span)
        except MissingFileError:
            pass
        except InputError as error:
            self._report_file_error(error, span)

    def parse_source(self, file: SourceFile) -> None:
        self.sources[file.name] = file.text
        self.include_stack.append(file.path)
        try:
            self.parse_file(self, file)
        finally:
            self.include_stack.pop()

    def _resolve_path(self, target: str, origin: SourceFile, suffixes: Sequence[str]) -> Path:
        if self.files is None:
            raise InputError(f"The included file {target!r} is not read, because the document is not a file.")
        directories = [self.base_directory or self.files.path.parent]
        if origin.path:
            # TeX searches the directory of the master file first, and Markdown that of the including file.
            directories.insert(1 if self.has_group_scope else 0, origin.path.parent)
        return self.files.resolve_path(target, [*directories, *self.files.iterate_directories()], suffixes)

    def _parse_included_file(self, path: Path, span: SourceSpan) -> None:
        assert self.files is not None
        self.include_count += 1
        if len(self.include_stack) > MAX_INCLUDE_DEPTH:
            self.report_limit(f"Includes are nested more than {MAX_INCLUDE_DEPTH} deep.", span)
        elif self.include_count > MAX_INCLUDE_COUNT:
            self.report_limit(f"The document has more than {MAX_INCLUDE_COUNT:,} includes.", span)
        elif self.reserve_text(0, span):
            if not self.is_preamble and path not in self.chapter_definitions:
                self.chapter_definitions[path] = self.definitions.export_definitions()
            self.parse_source(self.files.read_file(path))

    def _report_file_error(self, error: InputError, span: SourceSpan) -> None:
        if isinstance(error, FileSizeError):
            self.report_limit(str(error), span)
        else:
            self.add_problem("include", str(error), span)
