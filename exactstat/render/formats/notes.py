"""Write a user's notes as an HTML page, with marks on relation signs and comments below displayed math."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

from exactstat.render.characters import escape_controls, split_printable_lines
from exactstat.render.document import Block, Note, Tone, to_plain_text
from exactstat.render.formats import html
from exactstat.render.math_writers.mathml import write_mathml
from exactstat.render.math_writers.tex_mathml import convert_tex
from exactstat.render.notes import NotesBlock, NotesMath


@dataclass(frozen=True)
class StepComment:
    """`mark` is displayed above the relation sign. `note` is collapsed unless its tone is bad or warning."""

    mark: str
    tone: Tone
    note: Note | None


@dataclass(frozen=True)
class AnnotatedFile:
    """`step_comments` is keyed by step number. `line_notes` are (path, line, note), sorted by line."""

    title: str
    blocks: Sequence[NotesBlock]
    step_comments: Mapping[int, StepComment]
    line_notes: Sequence[tuple[str, int, Note]]


def write_page(title: str, overview: Sequence[Block], annotated_files: Sequence[AnnotatedFile]) -> str:
    writer = _NotesWriter()
    content = "\n".join(line for file in annotated_files for line in writer.write_file(file))
    links = f"<ul>{''.join(writer.links)}</ul>" if writer.links else ""
    header = f'<header class="overview">\n{_write_blocks(overview)}\n{links}</header>'
    body = f'<div class="exactstat">\n{header}\n{content}\n</div>'
    style = html.build_stylesheet(body) + files(__package__).joinpath("notes.css").read_text(encoding="utf-8")
    return html.PAGE_TEMPLATE.format(title=_escape_text(title), style=style, body=body)


class _NotesWriter:
    """Writes annotated files, and collects in `links` a list item for each note whose tone is bad."""

    def __init__(self) -> None:
        self.links: list[str] = []

    def write_file(self, file: AnnotatedFile) -> Iterator[str]:
        yield f'<h1 class="file">{_escape_text(file.title)}</h1>'
        pending = list(file.line_notes)
        for block in file.blocks:
            yield self._write_block(block, file.step_comments)
            for item in [item for item in pending if item[0] == block.path and item[1] <= block.last_line]:
                pending.remove(item)
                yield self._write_note(item[2])
        yield from (self._write_note(note) for _, _, note in pending)

    def _write_block(self, block: NotesBlock, comments: Mapping[int, StepComment]) -> str:
        if block.kind == "code":
            return f"<pre>{escape('\n'.join(split_printable_lines(''.join(map(str, block.parts)))))}</pre>"
        content = "".join(
            _escape_text(part) if isinstance(part, str) else self._write_math(part, comments)
            for part in block.parts
        )
        match block.kind:
            case "heading":
                tag = f"h{min(block.level + 1, 4)}"
                return f"<{tag}>{content}</{tag}>"
            case "region start":
                return f'<section class="region"><p><strong>{content}</strong></p>'
            case "region end":
                return "</section>"
        return f'<div class="paragraph">{content}</div>'

    def _write_math(self, math: NotesMath, comments: Mapping[int, StepComment]) -> str:
        step_comments = {number: comments[number] for number in math.step_numbers if number in comments}
        marks = dict.fromkeys(math.step_numbers, ("plain", ""))
        marks |= {
            number: (comment.tone, _escape_text(comment.mark)) for number, comment in step_comments.items()
        }
        mathml = convert_tex(math.tex, marks, is_display=math.is_display) if math.tex.strip() else ""
        if not math.is_display:
            return mathml
        notes = [comment.note for comment in step_comments.values() if comment.note]
        expanded = [note for note in notes if note.tone in ("bad", "warning")]
        collapsed = [note for note in notes if note not in expanded]
        parts = [f'<div class="display">{mathml}</div>', *map(self._write_note, expanded)]
        if collapsed:
            parts.append(f"<details><summary>As read</summary>{_write_blocks(collapsed)}</details>")
        return "\n".join(parts)

    def _write_note(self, note: Note) -> str:
        if note.tone != "bad":
            return _write_blocks([note])
        anchor = f"finding-{len(self.links) + 1}"
        self.links.append(f'<li><a href="#{anchor}">{_escape_text(to_plain_text(note.title))}</a></li>')
        return f'<div id="{anchor}">{_write_blocks([note])}</div>'


def _write_blocks(blocks: Sequence[Block]) -> str:
    return html.HtmlWriter(write_mathml, escape).format_blocks(blocks)


def _escape_text(text: str) -> str:
    return escape(escape_controls(text))
