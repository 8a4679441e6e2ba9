"""Parse the text of a template. Nothing in it is executed: YAML tags are not constructed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from string import ascii_lowercase

import yaml
from markdown_it.tree import SyntaxTreeNode

from exactstat.arithmetic.parsing import quote_text
from exactstat.errors import suggest_choices
from exactstat.exercises.specification import parse_integer_option, split_items
from exactstat.exercises.templates.markdown import parse_blocks
from exactstat.exercises.templates.model import (
    DATA_SETTING_NAMES,
    FORMAT_VERSION,
    Passage,
    QuestionStart,
    Settings,
    SettingValue,
    Template,
    TemplateLine,
    TemplatePart,
    TemplateSetting,
    get_data_source,
)

MAX_TEMPLATE_LENGTH = 200_000
MAX_DECIMAL_PLACES = 10
MAX_YAML_DEPTH = 4

PART_ATTRIBUTES = ("ask", "given", "marks", "decimals")

# The classes of div, and the classes that may enclose each. "" is the template itself.
_PARENT_CLASSES = {"question": ("",), "part": ("", "question"), "solution": ("", "question", "part")}

_HEADER = re.compile(r"\s*?^---[ \t]*+\n(?P<yaml>.*?)^(?:---|\.\.\.)[ \t]*+$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:(?P<closer>-->)|\Z)", re.DOTALL)
_DIV_CLASS = re.compile(r"\{\s*+\.(?P<name>[\w-]++)(?P<attributes>.*)\}|(?P<bare_name>[\w-]++)")
_ATTRIBUTE = re.compile(
    r"""\s*+(?P<name>[\w-]++)
    (?:\s*+=\s*+(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)'|“(?P<curly>[^”]*+)”|(?P<bare>[^\s"'“]++)))?
    (?=\s|$)""",
    re.VERBOSE,
)
_MARKS = re.compile(r"[0-9]{1,4}(?:\.[0-9]{1,2})?")


def parse_template(text: str, name: str, path: Path | None = None) -> Template:
    """Parse `text`, which messages call `name`. Data files are relative to `path`."""
    first_line = TemplateLine(name, 1)
    if len(text) > MAX_TEMPLATE_LENGTH:
        raise first_line.make_error(f"The template exceeds the limit of {MAX_TEMPLATE_LENGTH:,} characters.")
    text = re.sub(r"\r\n?", "\n", text)
    if (header := _HEADER.match(text)) is None:
        raise first_line.make_error(
            "A template starts with a YAML header between two lines of ---, "
            "which has command, formula, and data or generate."
        )
    yaml_line = first_line.advance_by(text.count("\n", 0, header.start("yaml")))
    settings = _parse_yaml_mapping(header["yaml"], yaml_line)
    if (version := settings.pop("version", None)) and version.value != FORMAT_VERSION:
        raise version.line.make_error(
            f"The template has version {quote_text(str(version.value))}, but this exactstat reads version "
            f"{FORMAT_VERSION}. Upgrade exactstat."
        )
    title = settings.pop("title").get_text("title") if "title" in settings else ""
    has_blanks = "blanks" not in settings or settings.pop("blanks").get_flag("blanks")
    seed = settings.pop("seed", None)

    body = "\n" * text.count("\n", 0, header.end()) + text[header.end() :]
    parser = _BodyParser(_merge_settings({}, settings), first_line)
    items = parser.parse_items(parse_blocks(_remove_comments(body, first_line)))
    template = Template(name, path, title, seed, has_blanks, items, parser.data_scopes)
    if not template.parts:
        raise first_line.make_error('The template has no part. Add one, as in ::: {.part ask="F" marks="2"}.')
    return template


def _remove_comments(text: str, first_line: TemplateLine) -> str:
    """Remove HTML comments, which may hold answers. Later blocks keep their line numbers."""

    def keep_newlines(comment: re.Match[str]) -> str:
        if not comment["closer"]:
            line = first_line.advance_by(text.count("\n", 0, comment.start()))
            raise line.make_error("The comment is not closed. End it with -->.")
        return "\n" * comment[0].count("\n")

    return _COMMENT.sub(keep_newlines, text)


def _parse_yaml_mapping(text: str, first_line: TemplateLine) -> dict[str, TemplateSetting]:
    try:
        # Aliases could expand exponentially, and nesting is recursive.
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent) or depth > MAX_YAML_DEPTH:
                raise first_line.advance_by(event.start_mark.line if event.start_mark else 0).make_error(
                    f"YAML aliases, and more than {MAX_YAML_DEPTH} levels of nesting, are not supported."
                )
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "invalid character")
        raise first_line.advance_by(mark.line if mark else 0).make_error(
            f"The YAML is not valid ({problem}). Put quotes around a value that has a colon or a backtick."
        ) from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise first_line.make_error("Expected entries such as `command: anova`.")
    return {_normalize_name(name): setting for name, setting in _iterate_entries(root, first_line)}


def _iterate_entries(
    node: yaml.Node | None, first_line: TemplateLine
) -> Iterator[tuple[str, TemplateSetting]]:
    seen_names = set()
    for key, value in node.value if node else ():
        line, name = first_line.advance_by(key.start_mark.line), str(key.value)
        if name in seen_names:
            raise line.make_error(f"{name} is set twice. For several values, write a list: [first, second].")
        seen_names.add(name)
        yield name, TemplateSetting(_convert_node(value, first_line), line)


def _convert_node(node: yaml.Node, first_line: TemplateLine) -> SettingValue:
    if isinstance(node, yaml.MappingNode):
        return {name: setting.value for name, setting in _iterate_entries(node, first_line)}
    if isinstance(node, yaml.SequenceNode):
        return [_convert_node(child, first_line) for child in node.value]
    return str(node.value)


def _normalize_name(name: str) -> str:
    """Convert the name of a command-line option, such as `lack-of-fit`, to its Python keyword."""
    return name.replace("-", "_")


def _merge_settings(outer: Settings, inner: Settings) -> Settings:
    """Override `outer` by `inner`. Options stay with the data and the command that they were set for."""
    if "data" in inner and "generate" in inner:
        raise inner["generate"].line.make_error("data and generate cannot be combined. Remove one.")
    if "generate" in inner or ("data" in inner and get_data_source(outer)):
        inherited_names = ["alpha", "command"] if "data" in inner else ["alpha"]
        outer = {name: outer[name] for name in inherited_names if name in outer}
    elif "command" in inner:
        inherited_names = ["alpha", "formula", "data", "generate"]
        outer = {name: outer[name] for name in inherited_names if name in outer}
    return {**outer, **inner}


@dataclass
class _OpenDiv:
    class_name: str
    line: TemplateLine
    settings: Settings
    part_attributes: Settings = field(default_factory=dict)
    passages: list[Passage] = field(default_factory=list)


class _BodyParser:
    def __init__(self, settings: Settings, first_line: TemplateLine) -> None:
        self.data_scopes = [settings] if get_data_source(settings) else []
        self._first_line = first_line
        self._stack = [_OpenDiv("", first_line, settings)]
        self._items: list[Passage | TemplatePart | QuestionStart] = []
        self._question_count = 0
        self._part_counts: dict[str, int] = {}

    def parse_items(self, nodes: Sequence[SyntaxTreeNode]) -> list[Passage | TemplatePart | QuestionStart]:
        for node in nodes:
            line = self._get_line(node)
            if node.type != "div_fence":
                self._add_passage(node, line)
            elif node.info:
                self._open_div(node.info, line)
            else:
                self._close_div(line)
        if (div := self._stack[-1]).class_name:
            raise div.line.make_error(f"This {div.class_name} is not closed. End it with a line of :::.")
        return self._items

    def _get_line(self, node: SyntaxTreeNode) -> TemplateLine:
        return self._first_line.advance_by(node.map[0] if node.map else 0)

    def _find_div(self, class_name: str) -> _OpenDiv | None:
        return next((div for div in self._stack if div.class_name == class_name), None)

    def _add_passage(self, node: SyntaxTreeNode, line: TemplateLine) -> None:
        for child in node.walk():
            if child.type == "div_fence":
                raise self._get_line(child).make_error(
                    "A ::: fence cannot be inside a list or a quotation. Start it in the first column."
                )
            # Otherwise an unclosed code block would print the later solutions on the sheet.
            if child.type == "fence" and re.search(r"(?m)^\s*:::", child.content):
                raise self._get_line(child).make_error(
                    "This code block has a ::: fence. Close it before that."
                )
        passage = Passage(node, line, self._stack[-1].settings, self._find_div("solution") is not None)
        part = self._find_div("part")
        (self._items if part is None else part.passages).append(passage)

    def _open_div(self, info: str, line: TemplateLine) -> None:
        if (match := _DIV_CLASS.fullmatch(info)) is None:
            raise line.make_error(f'Cannot read {quote_text(info)}. Write ::: {{.part ask="F" marks="2"}}.')
        class_name, parent = match["name"] or match["bare_name"], self._stack[-1]
        if class_name not in _PARENT_CLASSES:
            raise line.make_error(
                f"There is no div of class {class_name!r}. {suggest_choices(class_name, _PARENT_CLASSES)}"
            )
        if parent.class_name not in _PARENT_CLASSES[class_name]:
            raise line.make_error(
                f"A {class_name} cannot be inside the {parent.class_name} of line {parent.line.number}. "
                "Close that with a line of :::."
            )
        attributes = _parse_attributes(match["attributes"] or "", line)
        part_attributes = {
            name: attributes.pop(name)
            for name in PART_ATTRIBUTES
            if class_name == "part" and name in attributes
        }
        if class_name == "question":
            self._question_count += 1
            title = attributes.pop("title").get_text("title") if "title" in attributes else ""
            self._items.append(QuestionStart(self._question_count, title))
        settings = _merge_settings(parent.settings, attributes)
        if get_data_source(attributes):
            self.data_scopes.append(settings)
        elif names := sorted(attributes.keys() & DATA_SETTING_NAMES):
            raise line.make_error(f"{names[0]} says how a file is read, so it needs data beside it.")
        self._stack.append(_OpenDiv(class_name, line, settings, part_attributes))

    def _close_div(self, line: TemplateLine) -> None:
        if len(self._stack) == 1:
            raise line.make_error("This ::: closes no div. Remove it.")
        if (div := self._stack.pop()).class_name == "part":
            with div.line.locate_errors():
                self._items.append(_build_part(div, self._allocate_label()))

    def _allocate_label(self) -> str:
        prefix = str(self._question_count) if self._find_div("question") else ""
        index = self._part_counts[prefix] = self._part_counts.get(prefix, -1) + 1
        repeat_count, letter_index = divmod(index, len(ascii_lowercase))
        return prefix + ascii_lowercase[letter_index] * (repeat_count + 1)


def _parse_attributes(text: str, line: TemplateLine) -> dict[str, TemplateSetting]:
    """Parse `name="value"` pairs. A bare name is a flag, and a repeated name gives a list."""
    values: dict[str, list[str]] = {}
    position, text = 0, text.rstrip()
    while position < len(text):
        if (match := _ATTRIBUTE.match(text, position)) is None:
            raise line.make_error(
                f'Cannot read the attribute {quote_text(text[position:].strip())}. Write name="value".'
            )
        value = "true" if match.lastgroup == "name" else match[match.lastgroup or 0]
        values.setdefault(_normalize_name(match["name"]), []).append(value)
        position = match.end()
    settings = {
        name: TemplateSetting([first, *rest] if rest else first, line)
        for name, (first, *rest) in values.items()
    }
    if "generate" in settings and ":" in (options := settings["generate"].get_text("generate")):
        settings |= _parse_yaml_mapping(f"generate: {{{options}}}", line)
    return settings


def _build_part(div: _OpenDiv, label: str) -> TemplatePart:
    texts = {name: setting.get_text(name) for name, setting in div.part_attributes.items()}
    asked_names, given_names, marks = (
        [item for item in split_items(texts.get(name), "") if item] for name in ("ask", "given", "marks")
    )
    for item in marks:
        if not _MARKS.fullmatch(item):
            raise div.line.make_error(f"marks takes a number such as 2 or 1.5, not {quote_text(item)}.")
    if len(marks) not in (0, 1, len(asked_names)):
        raise div.line.make_error(
            f"marks has {len(marks)} numbers for the {len(asked_names)} names in ask. "
            "Give one total, or one number for each name."
        )
    decimal_places = (
        parse_integer_option(texts["decimals"], "decimals", 0, MAX_DECIMAL_PLACES)
        if "decimals" in texts
        else None
    )
    return TemplatePart(
        label,
        div.line,
        div.settings,
        asked_names,
        given_names,
        list(map(Fraction, marks)),
        decimal_places,
        div.passages,
    )
