"""Instantiate a template: give each part its data, its analysis and the exact answers that it asks for."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from exactstat.arithmetic.value import Value
from exactstat.data.table import Table
from exactstat.errors import InputError
from exactstat.exercises.templates.datasets import Dataset, VariantData
from exactstat.exercises.templates.model import (
    DATA_SETTING_NAMES,
    Settings,
    Template,
    TemplateLine,
    TemplatePart,
    TemplateSetting,
    get_data_source,
)
from exactstat.exercises.templates.quantities import DECISION, CommandOutput, ResultCell, UnknownQuantityError

type CommandRunner = Callable[[Settings, Table | None, TemplateLine], CommandOutput]
"""Runs the `command` of the settings on a table, with the other settings as its options."""


@dataclass(frozen=True)
class AskedQuantity:
    column: str
    """Its name in a sheet of answers: as in `ask`, or `b:F` if another part asks for an `F` too."""
    cell: ResultCell
    marks: Fraction
    is_tabular: bool
    """Whether it was asked for as one cell of a row, a column or a table."""

    @property
    def value(self) -> Value | str:
        return self.cell.value


@dataclass(frozen=True, eq=False)
class VariantPart:
    source: TemplatePart
    output: CommandOutput | None
    """None if the part asks for nothing. Parts with the same settings share one object."""
    quantities: Sequence[AskedQuantity]
    cells: Sequence[ResultCell]
    """The cells of `quantities`, and those of an asked table that the sheet shows, in order."""
    section_names: Sequence[str]
    """The sections of the worked solution that `ask` names."""
    marks: Fraction

    @property
    def label(self) -> str:
        return self.source.label

    @property
    def given_cells(self) -> list[ResultCell]:
        asked_names = {quantity.cell.name for quantity in self.quantities}
        return [cell for cell in self.cells if cell.name not in asked_names]

    @property
    def manual_marks(self) -> Fraction:
        """The marks that belong to no quantity, as for an explanation."""
        return self.marks - sum(quantity.marks for quantity in self.quantities)


class TemplateVariant:
    """One variant of `template`, numbered from 1. Its analyses are run on demand, each once."""

    def __init__(
        self,
        template: Template,
        number: int,
        datasets: VariantData,
        run_command: CommandRunner,
    ) -> None:
        self.template, self.number, self.datasets = template, number, datasets
        self._run_command = run_command
        self._outputs: dict[str, CommandOutput] = {}

    @cached_property
    def parts(self) -> list[VariantPart]:
        parts = [self._build_part(part) for part in self.template.parts]
        counts = Counter(quantity.column for part in parts for quantity in part.quantities)

        def qualify_column(part: VariantPart, quantity: AskedQuantity) -> AskedQuantity:
            is_repeated = counts[quantity.column] > 1
            return replace(quantity, column=f"{part.label}:{quantity.column}") if is_repeated else quantity

        return [
            replace(part, quantities=[qualify_column(part, quantity) for quantity in part.quantities])
            for part in parts
        ]

    def find_dataset(self, settings: Settings) -> Dataset | None:
        return self.datasets.get(get_data_source(settings))

    def get_output(self, settings: Settings, line: TemplateLine) -> CommandOutput:
        """Return the output of the command that `settings` describe. `line` is where it is needed."""
        dataset = self.find_dataset(settings)
        defaults = dataset.generated.analysis_options if dataset and dataset.generated else {}
        if "command" in settings and settings["command"].value != defaults.get("command"):
            defaults = {name: text for name, text in defaults.items() if name in ("formula", "alpha")}
        options = {name: TemplateSetting(text, line) for name, text in defaults.items()}
        options |= {name: setting for name, setting in settings.items() if name not in DATA_SETTING_NAMES}
        key = repr((id(dataset), sorted((name, setting.value) for name, setting in options.items())))
        if key not in self._outputs:
            self._outputs[key] = self._run_command(options, dataset.table if dataset else None, line)
        return self._outputs[key]

    def _build_part(self, part: TemplatePart) -> VariantPart:
        if not part.asked_names:
            return VariantPart(part, None, [], [], [], part.marks[0] if part.marks else Fraction(1))
        output = self.get_output(part.settings, part.line)
        with part.line.locate_errors():
            cell_groups = _find_asked_cells(output, part.asked_names)
            given_cells = self._find_given_cells(part, output, [*cells for cells in cell_groups])
        seen_names = {cell.name for cell in given_cells}
        asked: list[tuple[int, AskedQuantity]] = []
        for index, (name, cells) in enumerate(zip(part.asked_names, cell_groups, strict=True)):
            for cell in cells:
                if cell.name not in seen_names:
                    seen_names.add(cell.name)
                    is_tabular = len(cells) > 1
                    asked.append(
                        (
                            index,
                            AskedQuantity(cell.name if is_tabular else name, cell, Fraction(1), is_tabular),
                        )
                    )

        section_names = [name for name, group in zip(part.asked_names, cell_groups, strict=True) if not group]
        # A section is a written answer, so it has a share of the marks too.
        answer_count = len(asked) + len(section_names)
        marks = sum(part.marks, Fraction(0)) if part.marks else Fraction(answer_count or 1)
        counts = Counter(index for index, _ in asked)
        quantities = [
            replace(
                quantity,
                marks=part.marks[index] / counts[index] if len(part.marks) > 1 else marks / answer_count,
            )
            for index, quantity in asked
        ]
        cells = list({cell.name: cell for cells in cell_groups for cell in cells}.values())
        return VariantPart(part, output, quantities, cells, section_names, marks)

    def _find_given_cells(
        self, part: TemplatePart, output: CommandOutput, asked_cells: Sequence[ResultCell]
    ) -> list[ResultCell]:
        dataset = self.find_dataset(part.settings)
        names = part.given_names
        if not names and "table" in part.asked_names and dataset and dataset.generated:
            names = dataset.generated.givens
        cells = [*output.find_cells(name) for name in names]
        for cell in cells:
            if cell.name not in (asked_cell.name for asked_cell in asked_cells):
                raise InputError(f"given has {cell.name}, which is not a cell of a table in ask.")
        return cells


def _find_asked_cells(output: CommandOutput, names: Sequence[str]) -> list[list[ResultCell]]:
    """Return the cells of each of `names`. A name that is only a section of the worked solution has none."""

    def find_cells(name: str) -> list[ResultCell]:
        try:
            return output.find_cells(name)
        except UnknownQuantityError:
            if all(section.key != name for section in output.build_sections(name)):
                raise
            return []

    cells_by_name = {name: find_cells(name) for name in names if name.casefold() != DECISION}
    related_cells = [*cells for cells in cells_by_name.values()]
    return [
        cells_by_name[name] if name in cells_by_name else output.find_cells(name, related_cells)
        for name in names
    ]
