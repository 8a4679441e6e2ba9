"""Extract the answers from a typed script: statements such as `MSE = 340/12 = 28.33`, and Markdown tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from exactstat.arithmetic.parsing import quote_text
from exactstat.errors import format_list
from exactstat.exercises.marking.answers import CONDITION, MAX_ANSWER_LENGTH, parse_choice, parse_numbers
from exactstat.exercises.marking.columns import ColumnIndex
from exactstat.exercises.marking.model import Submission
from exactstat.exercises.marking.script_tables import iterate_cells, list_cell_names, parse_table

MAX_SCRIPT_LENGTH = 100_000
MAX_NAME_LENGTH = 60

_MARKUP_REPLACEMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:text|mathrm|mathit|mathbf|textbf|operatorname|boxed)\{([^{}]*+)\}", r"\1"),
        (r"\\[dt]?frac\{([-\w.]++)\}\{([\w.]++)\}", r"\1/\2"),
        (r"\\sqrt\{([^{}]*+)\}", r"sqrt(\1)"),
        (r"~(\w++)~", r"_\1"),
        (r"\^([-−]?\w++)\^", r"^\1"),
        (r"\\(?:wide)?hat ?(?:\{\\beta\}|\\beta)|β̂", "b"),
        (r"\\pm", "±"),
        (r"\\approx", "≈"),
        (r"\\times", "×"),
        (r"\\\\", "\n"),
        (r"\\(?:begin|end)\{[a-z*]++\}|\\[][()]|\*\*|[$`&]", ""),
        (r"\\[,; ]|\\q?quad", " "),
        (r"\\([_%<>*])", r"\1"),
        (r"\n[ \t]*+(?=[=≈])", " "),
    )
]
_VARIANT = re.compile(r"^[#* \t]*+(?:variant|version)\b[*:= \t]*+([0-9]++)\W*$", re.IGNORECASE | re.MULTILINE)
_PART_LABEL = re.compile(
    r"(?:part |question )?\(?(?P<label>[0-9]{0,2} ?\(?[a-z])(?:[).:](?: |$)|$)", re.IGNORECASE
)
_QUESTION_LABEL = re.compile(
    r"(?:(?:question|problem|exercise|q) ?|(?=[0-9]{1,2}[.)]$))(?P<number>[0-9]{1,2})\b[.:)]?(?: |$)",
    re.IGNORECASE,
)
_CELL_NAME = re.compile(r"(?P<field>df|SS|MS|F)[_ (]\{?(?P<label>[^\W\d][\w:]*+)[)}]?")
_LIMIT = r"([-−]?[0-9]*\.?[0-9]++(?:e[-+]?[0-9]++)?)"
_INTERVAL = re.compile(
    rf"(?<![\w}}])[(\[] ?{_LIMIT}(?:, ?|; ?){_LIMIT} ?[)\]]|(?<![\w.,]){_LIMIT} to {_LIMIT}(?![,.]?[0-9])"
)
_INTERVAL_WORD = re.compile(r"\b(?:[CP]\.?I|(?i:interval))\b")
_LINE_PREFIX = re.compile(r"[#>*\s]*+(?:-\s)?")
_CLAUSE_SEPARATOR = re.compile(r"[;.,](?:\s|$)|;| and | so ")
_STATEMENT = re.compile(
    r"(?:(?:so|thus|then|hence|therefore|and|the|we (?:get|have|find)|since|as|with) )*+"
    r"(?P<name>(?:[^=≈:<>≤≥\[]|\[[^\]]*+\])+?)(?:\([0-9]+,[0-9]+\))? ?"
    r"(?:[=≈:]| is |(?=[<>≤≥]))(?P<value>.+)",
    re.IGNORECASE,
)
_P_BRACKET = re.compile(r"[0-9.]++ ?[<≤] ?p(?:[-_ ]?value)? ?[<≤].+", re.IGNORECASE)


@dataclass(frozen=True)
class TypedScript:
    """The script of `student`. If its file could not be read, `read_error` says why."""

    student: str
    text: str
    read_error: str = ""

    @cached_property
    def variant_text(self) -> str | None:
        return " or ".join(dict.fromkeys(_VARIANT.findall(self.text[:MAX_SCRIPT_LENGTH]))) or None

    def get_read_error(self) -> str:
        is_long = len(self.text) > MAX_SCRIPT_LENGTH
        return (
            f"The script has over {MAX_SCRIPT_LENGTH:,} characters, which is the limit."
            if is_long
            else self.read_error
        )

    def extract_submission(self, index: ColumnIndex) -> Submission:
        if read_error := self.get_read_error():
            return Submission(self.student, {}, dict.fromkeys(index.part_labels, read_error))
        texts: dict[str, list[str]] = {column: [] for column in index.part_labels}
        has_other_text = False
        for column, text in _iterate_answers(_VARIANT.sub("", self.text), index):
            if column is None:
                has_other_text = True
            else:
                texts[column].append(text.strip())

        answers, review_reasons = {}, {}
        for column, candidates in texts.items():
            if candidates:
                answers[column], *alternatives = _select_final_answers(candidates, index.choices[column])
                if alternatives:
                    listing = format_list(map(quote_text, [*alternatives, answers[column]]), max_count=4)
                    review_reasons[column] = f"The script gives different answers: {listing}."
            elif has_other_text:
                review_reasons[column] = f"No '{column} = ...' was found. It may be elsewhere in the script."
        return Submission(self.student, answers, review_reasons)


def _select_final_answers(texts: Sequence[str], choices: tuple[str, ...]) -> list[str]:
    """Return the last of `texts` that is an answer and not a formula, then those that disagree with it."""
    if choices:
        by_choice = {choice: text for text in texts if (choice := parse_choice(text, choices))}
        return list(by_choice.values()) or [texts[-1]]
    ranges = [(text, number.get_range()) for text in texts for number in parse_numbers(text)[:1]]
    if not ranges:
        return [texts[-1]]
    # A later statement that has numbers but cannot be read may be a correction.
    final_text, final_range = ranges[-1]
    later_texts = texts[max(position for position, text in enumerate(texts) if text == final_text) + 1 :]
    unread_texts = [text for text in later_texts if re.search(r"(?<![\w^])[0-9]", text)]
    return [
        final_text,
        *(text for text, other in ranges if not other.overlaps_range(final_range)),
        *unread_texts,
    ]


def _iterate_answers(text: str, index: ColumnIndex) -> Iterator[tuple[str | None, str]]:
    """Yield each clause or table cell of `text` with its column, which is None if it is not identified."""
    for pattern, replacement in _MARKUP_REPLACEMENTS:
        text = pattern.sub(replacement, text)
    lines = [" ".join(_LINE_PREFIX.sub("", line, count=1).split()) for line in text.split("\n")]
    reader, line_index = _ScriptReader(index), 0
    while line_index < len(lines):
        rows, line_count = parse_table(lines, line_index)
        if line_count:
            yield None, lines[line_index]
            yield from ((reader.find_column(*names), cell) for names, cell in iterate_cells(rows))
        else:
            yield from reader.read_line(lines[line_index])
        line_index += line_count or 1


class _ScriptReader:
    """Assigns answers to columns, by their names and by the question and the part that they stand under."""

    def __init__(self, index: ColumnIndex) -> None:
        self._index = index
        self._question_number, self._part_label = "", ""

    def find_column(self, *names: str) -> str | None:
        """Return the column of the first of `names` that has one. Those of the current part come first."""
        matches = [self._index.find_columns(name.strip()) for name in names if len(name) <= MAX_NAME_LENGTH]
        matches.sort(key=lambda columns: not self._filter_by_part(columns))
        return next(filter(None, map(self._select_column, matches)), None)

    def read_line(self, line: str) -> Iterator[tuple[str | None, str]]:
        line = self._consume_label(line)
        yield from self._read_interval(line)
        line = re.sub(r"(?<=\([0-9]), |(?<=\([0-9]{2}), ", ",", line)
        for sentence in re.split(r"(?<=\.) ", line):
            # "If F > 3.89, reject H0" is a rule, and not a decision.
            is_conditional = CONDITION.search(sentence) is not None
            for clause in filter(None, map(str.strip, _CLAUSE_SEPARATOR.split(sentence))):
                column, text = self._read_clause(clause)
                yield None if is_conditional and column and self._index.choices[column] else column, text

    def _consume_label(self, line: str) -> str:
        """Move to the question and the part that `line` starts with, and return the remainder."""
        labels = self._index.all_part_labels
        if (match := _QUESTION_LABEL.match(line)) and f"{match['number']}a" in labels:
            self._question_number, self._part_label, line = match["number"], "", line[match.end() :]
        # "(f)" is a label, but "F:" introduces a quantity.
        if (match := _PART_LABEL.match(line)) and (")" in match[0] or not self.find_column(match["label"])):
            label = re.sub(r"[ (]", "", match["label"]).lower()
            label = label if label[0].isdigit() else self._question_number + label
            if label in labels:
                self._question_number, self._part_label = _get_question_number(label), label
                return line[match.end() :]
        return line

    def _filter_by_part(self, columns: Iterable[str]) -> list[str]:
        return [column for column in columns if self._index.part_labels[column] == self._part_label]

    def _select_column(self, columns: Sequence[str]) -> str | None:
        columns = self._filter_by_part(columns) or [
            column
            for column in columns
            if self._question_number in ("", _get_question_number(self._index.part_labels[column]))
        ]
        return columns[0] if len(columns) == 1 else None

    def _read_interval(self, line: str) -> Iterator[tuple[str, str]]:
        """Yield the limits of each interval in `line`, if the current part asks for exactly one."""
        columns = (
            self._filter_by_part(self._index.part_labels) if self._part_label else self._index.part_labels
        )
        limit_columns = [[column for column in columns if word in column] for word in ("lower", "upper")]
        if all(len(matches) == 1 for matches in limit_columns):
            for match in _INTERVAL.finditer(line):
                if match.start() == 0 or _INTERVAL_WORD.search(line, 0, match.start()):
                    limits = filter(None, match.groups())
                    yield from (
                        (column, limit) for (column,), limit in zip(limit_columns, limits, strict=True)
                    )

    def _read_clause(self, clause: str) -> tuple[str | None, str]:
        if _P_BRACKET.fullmatch(clause):
            return self.find_column("p"), clause
        statement = _STATEMENT.fullmatch(clause) if len(clause) <= MAX_ANSWER_LENGTH else None
        if statement and (column := self.find_column(*_list_statement_names(statement["name"].strip()))):
            is_comparison = statement["value"][0] in "<>≤≥" and column != self.find_column("p")
            return None if is_comparison else column, statement["value"]
        columns_by_choices = self._index.columns_by_choices
        decisions = [
            *columns for choices, columns in columns_by_choices.items() if parse_choice(clause, choices)
        ]
        return self._select_column(decisions), clause


def _get_question_number(part_label: str) -> str:
    return part_label.rstrip(ascii_lowercase)


def _list_statement_names(name: str) -> list[str]:
    """Return the names that the left side of a statement may mean, such as `table[A].ss` for SS(A)."""
    if name.casefold() == "critical value":
        return ["t_critical", "F_critical"]
    cell = _CELL_NAME.fullmatch(name)
    return [name, *(list_cell_names(cell["field"].lower(), cell["label"]) if cell else [])]
