"""Extract the text and math of a checked document for the HTML report."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, count

from exactstat.documents import model as documents
from exactstat.documents.macros import BUILTIN_MACROS, Macro, expand_macro, parse_macro_definition
from exactstat.mathtext.tokens import MAX_EXPANSION_COUNT, MAX_EXPANSION_DEPTH, MAX_EXPANSION_LENGTH
from exactstat.proofs.frontend.steps import Step
from exactstat.proofs.verdicts import CheckedFile
from exactstat.render.notes import MARKER, NotesBlock, NotesMath, format_marker

_COMMAND_PATTERN = re.compile(r"\\(?:[A-Za-z]+|.)", re.DOTALL)


def extract_notes(document: documents.SourceDocument, checked_file: CheckedFile) -> list[NotesBlock]:
    steps_by_math = {id(block.math): block.steps for block in checked_file.derivation.blocks}
    steps_by_span = {block.math.span: block.steps for block in checked_file.derivation.blocks}

    def convert_parts(parts: Sequence[str | documents.MathBlock]) -> tuple[str | NotesMath, ...]:
        return tuple(
            part if isinstance(part, str) else _convert_math(part, steps_by_math.get(id(part), ()))
            for part in parts
        )

    blocks: list[NotesBlock] = []
    table_span: documents.SourceSpan | None = None
    for block in document.blocks:
        span = block.span
        paragraph = NotesBlock("paragraph", (), span.path, span.end.line)
        match block:
            case documents.Sentence(parts=parts):
                is_cell = (
                    table_span
                    and table_span.path == span.path
                    and table_span.start <= span.start < table_span.end
                )
                if is_cell and not any(id(part) in steps_by_math for part in parts):
                    continue
                continues_paragraph = blocks and blocks[-1].kind == "paragraph" and not block.starts_paragraph
                previous_parts = (*blocks.pop().parts, " ") if continues_paragraph else ()
                blocks.append(replace(paragraph, parts=(*previous_parts, *convert_parts(parts))))
            case documents.SourceHeading(level=level, parts=parts):
                blocks.append(replace(paragraph, kind="heading", parts=convert_parts(parts), level=level))
            case documents.RegionStart(kind=kind, title=title):
                caption = ": ".join(filter(None, (kind.capitalize(), title)))
                blocks.append(replace(paragraph, kind="region start", parts=(caption,)))
            case documents.RegionEnd():
                blocks.append(replace(paragraph, kind="region end"))
            case documents.GivenBlock() | documents.CodeBlock() | documents.RawBlock() if block.text.strip():
                table_span = span if isinstance(block, documents.RawBlock) else table_span
                blocks.append(replace(paragraph, kind="code", parts=(block.text,)))
            case documents.ParseProblem():
                step_numbers = tuple(step.number for step in steps_by_span.get(span, ()))
                blocks.append(replace(paragraph, parts=(NotesMath("", True, step_numbers),)))
    return blocks


def _convert_math(math: documents.MathBlock, steps: Sequence[Step]) -> NotesMath:
    characters = list(math.text.replace(MARKER, "?"))
    offsets = _map_locations_to_offsets(math) if steps else {}
    for step in reversed(steps):
        # A step with no source is a syntax error, whose location may be inside a command's argument.
        if step.source and (offset := offsets.get(step.location)) is not None:
            characters[offset] = format_marker(step.number) + characters[offset]
    tex = "".join(characters).strip()
    if math.splits_lines and not re.search(r"\\\\|\\begin", tex):
        tex = re.sub(r"\s*\n\s*", r"\\\\ ", tex)
    tex = _expand_macros(tex, {**BUILTIN_MACROS, **math.macros}, count(), 0) if "\\" in tex else tex
    return NotesMath(tex, math.is_display, tuple(step.number for step in steps))


def _map_locations_to_offsets(math: documents.MathBlock) -> Mapping[documents.SourceLocation, int]:
    if math.locate_offset:
        locations = map(math.locate_offset, range(len(math.text)))
        return {location: offset for offset, location in reversed(list(enumerate(locations)))}
    starts = accumulate(math.text, documents.SourceLocation.advance_past, initial=math.span.start)
    return dict(zip(starts, range(len(math.text)), strict=False))


def _expand_macros(tex: str, macros: dict[str, Macro], expansion_counter: Iterator[int], depth: int) -> str:
    fragments, offset = [], 0
    while match := _COMMAND_PATTERN.search(tex, offset):
        fragments.append(tex[offset : match.start()])
        if definition := parse_macro_definition(tex, match.start(), macros):
            name, macro, offset = definition
            macros[name] = macro
            continue
        can_expand = (
            match[0] in macros
            and depth < MAX_EXPANSION_DEPTH
            and next(expansion_counter) < MAX_EXPANSION_COUNT
        )
        expansion = expand_macro(macros[match[0]], tex, match.end()) if can_expand else None
        if expansion and len(expansion[0]) <= MAX_EXPANSION_LENGTH:
            body, offset = _expand_macros(expansion[0], macros, expansion_counter, depth + 1), expansion[1]
            # Braces group a body as a single argument, but would hide an alignment or a delimiter.
            is_structural = re.search(r"&|\\(?:\\|begin|end|left|right)", body)
            fragments.append(
                f" {body} " if is_structural or _COMMAND_PATTERN.fullmatch(body) else f"{{{body}}}"
            )
        else:
            fragments.append(match[0])
            offset = match.end()
    return "".join(fragments) + tex[offset:]
