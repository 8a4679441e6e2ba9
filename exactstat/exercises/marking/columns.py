"""Match the names that a lecturer or a student types to the columns of a variant."""

import re
import unicodedata
from contextlib import suppress

from exactstat.errors import InputError
from exactstat.exercises.templates.variants import TemplateVariant

_SYNONYMS = {"p": "p_value", "conclusion": "decision", "t*": "t", "f*": "F"}


def normalize_column_name(name: str) -> str:
    return re.sub(r"[\s_^{}-]", "", unicodedata.normalize("NFKC", name).casefold())


class ColumnIndex:
    def __init__(self, variant: TemplateVariant) -> None:
        self._entries = [(part, asked) for part in variant.parts for asked in part.quantities]
        self._cache: dict[str, list[str]] = {}
        self.part_labels = {asked.column: part.label for part, asked in self._entries}
        """The label of the part of each column, in the order of the sheet."""
        self.choices = {asked.column: tuple(asked.cell.choices) for _, asked in self._entries}
        self.all_part_labels = {part.label for part in variant.parts}
        """The label of each part, including those that ask for no quantity."""
        self.columns_by_choices: dict[tuple[str, ...], list[str]] = {}
        for column, choices in self.choices.items():
            self.columns_by_choices.setdefault(choices, []).append(column)

    def find_columns(self, name: str) -> list[str]:
        """Return the columns that `name` could mean. It may be any alias of `solve`, such as SSW for SSE."""
        if name not in self._cache:
            self._cache[name] = [name] if name in self.part_labels else self._match_name(name)
        return self._cache[name]

    def _match_name(self, name: str) -> list[str]:
        name = _SYNONYMS.get(normalize_column_name(name), name)
        key = normalize_column_name(name)
        columns = [
            asked.column
            for part, asked in self._entries
            for bare_name in [asked.column.removeprefix(f"{part.label}:")]
            if key in map(normalize_column_name, (bare_name, f"{part.label}:{bare_name}"))
        ]
        if columns or not key:
            return columns
        cell_names = {}
        for output in dict.fromkeys(part.output for part, _ in self._entries if part.output):
            with suppress(InputError):
                cell_names[output] = [cell.name for cell in output.find_cells(name)]
        return [
            asked.column
            for part, asked in self._entries
            if part.output and cell_names.get(part.output) == [asked.cell.name]
        ]
