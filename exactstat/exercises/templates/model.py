"""A parsed template, before it has data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from exactstat.arithmetic.parsing import quote_text
from exactstat.data.options import DataKeywords
from exactstat.data.table import Upload
from exactstat.errors import InputError

FORMAT_VERSION = "1"

# The settings that say where the data come from. They are not passed to the command.
DATA_SETTING_NAMES = ("data", "generate", "sample", "sample_by", *sorted(DataKeywords.__optional_keys__))

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}

type SettingValue = str | Sequence[SettingValue] | Mapping[str, SettingValue]


class TemplateError(InputError):
    """An error whose message names the template and the line, before `reason`."""

    reason = ""


@dataclass(frozen=True)
class TemplateLine:
    template_name: str
    number: int

    def make_error(self, message: str) -> TemplateError:
        error = TemplateError(f"In {self.template_name}, line {self.number}: {message}")
        error.reason = message
        return error

    def advance_by(self, line_count: int) -> TemplateLine:
        return TemplateLine(self.template_name, self.number + line_count)

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Add this line to an `InputError` that has none."""
        try:
            yield
        except TemplateError:
            raise
        except InputError as error:
            raise self.make_error(str(error)) from None


@dataclass(frozen=True, eq=False)
class TemplateSetting:
    """An entry of the header or an attribute of a div. Scalars stay text, so that 0.1 remains 1/10."""

    value: SettingValue
    line: TemplateLine

    def get_text(self, name: str) -> str:
        if not isinstance(self.value, str):
            raise self.line.make_error(f"{name} takes one value, not a list or a mapping.")
        return self.value

    def get_flag(self, name: str) -> bool:
        if (text := self.get_text(name).casefold()) not in _BOOLEANS:
            raise self.line.make_error(f"{name} is true or false, not {quote_text(text)}.")
        return _BOOLEANS[text]


type Settings = Mapping[str, TemplateSetting]


def get_data_source(settings: Settings) -> TemplateSetting | None:
    return settings.get("data") or settings.get("generate")


@dataclass(frozen=True, eq=False)
class Passage:
    """One top-level Markdown block, with the settings under which its placeholders are evaluated."""

    node: SyntaxTreeNode
    line: TemplateLine
    settings: Settings
    is_solution: bool
    """Whether it is inside a `solution` div, which only the key shows."""


@dataclass(frozen=True, eq=False)
class TemplatePart:
    label: str
    """`a`, or `2a` in the second question."""
    line: TemplateLine
    settings: Settings
    """The command, its data and its options: those of the header, the question and the part, merged."""
    asked_names: Sequence[str]
    given_names: Sequence[str]
    """The cells of an asked table that the sheet shows."""
    marks: Sequence[Fraction]
    """Empty, one total, or one number for each of `asked_names`."""
    decimal_places: int | None
    passages: Sequence[Passage]


@dataclass(frozen=True)
class QuestionStart:
    number: int
    title: str


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    path: Path | None
    title: str
    seed: TemplateSetting | None
    has_blanks: bool
    """Whether the sheet has a field for each answer."""
    items: Sequence[Passage | TemplatePart | QuestionStart]
    data_scopes: Sequence[Settings]
    """The settings of the header and of each div that has its own `data` or `generate`."""
    is_bundled: bool = False
    data_uploads: Mapping[str, Upload] = field(default_factory=dict)
    """The data files by base name, for a template without a `path`."""

    @property
    def parts(self) -> list[TemplatePart]:
        return [item for item in self.items if isinstance(item, TemplatePart)]

    @property
    def is_random(self) -> bool:
        """Whether the data depend on the seed."""
        return any("generate" in scope or "sample" in scope for scope in self.data_scopes)
