"""The data of each variant: read from the template's file, sampled from it, or generated."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any

lazy import polars

from exactstat.data.options import DataKeywords
from exactstat.data.table import Table, Upload, read_table
from exactstat.data.text import read_text
from exactstat.documents.files import ProjectFiles
from exactstat.errors import InputError, format_list
from exactstat.exercises.generators.exercises import GeneratedData, generate_data
from exactstat.exercises.generators.row_samples import draw_row_samples
from exactstat.exercises.specification import parse_integer_option, split_items
from exactstat.exercises.templates.model import (
    DATA_SETTING_NAMES,
    Settings,
    Template,
    TemplateSetting,
    get_data_source,
)
from exactstat.linear.formula.terms import ModelFormula

type VariantData = Mapping[TemplateSetting | None, Dataset]
"""The data of one variant, by the `data` or `generate` setting that gives them."""


@dataclass(frozen=True, eq=False)
class Dataset:
    table: Table
    path: Path | None = None
    generated: GeneratedData | None = None

    @cached_property
    def cells(self) -> Mapping[str, Sequence[str]]:
        """The text of each cell by column. A missing value is empty."""
        if self.generated is not None:
            return self.generated.columns
        return {name: _format_column(self.table, name) for name in self.table.names}


def load_variant_data(template: Template, seed: int, count: int) -> list[VariantData]:
    """Return the data of `count` variants. For a fixed `seed`, a smaller `count` gives a prefix."""
    datasets = {
        get_data_source(scope): _load_datasets(template, scope, count, _derive_seed(seed, index))
        for index, scope in enumerate(template.data_scopes)
    }
    return [{source: datasets[source][index] for source in datasets} for index in range(count)]


def _derive_seed(seed: int, source_index: int) -> int:
    """Return the seed of a template's data source. The first has `seed` itself, as a built-in kind does."""
    digest = hashlib.sha256(f"{seed}/{source_index}".encode()).digest()
    return int.from_bytes(digest) if source_index else seed


def _load_datasets(template: Template, settings: Settings, count: int, seed: int) -> list[Dataset]:
    if "data" in settings:
        with settings["data"].line.locate_errors():
            dataset = _read_dataset(template, settings)
        if "sample" not in settings and "sample_by" not in settings:
            return [dataset] * count
        with settings.get("sample", settings["data"]).line.locate_errors():
            return _sample_datasets(dataset, settings, count, seed)

    source = settings["generate"]
    with source.line.locate_errors():
        if names := [name for name in DATA_SETTING_NAMES if name in settings and name != "generate"]:
            raise settings[names[0]].line.make_error(f"{names[0]} applies to a data file, not to generate.")
        options = {"kind": source.value} if isinstance(source.value, str) else source.value
        if not isinstance(options, Mapping):
            raise InputError("generate takes a kind, or options such as {kind: one-way, groups: 4}.")
        alpha = settings["alpha"].get_text("alpha") if "alpha" in settings else "0.05"
        return [
            Dataset(_build_table(data.columns, data.factor_names), generated=data)
            for data in generate_data({"alpha": alpha, **options}, count, seed)
        ]


def _sample_datasets(dataset: Dataset, settings: Settings, count: int, seed: int) -> list[Dataset]:
    """Draw `sample` rows for each variant, or that many for each combination of the `sample_by` columns."""
    if "sample" not in settings:
        raise InputError("sample-by needs sample, the number of rows to draw from each group.")
    names = split_items(settings["sample_by"].value, "") if "sample_by" in settings else []
    columns = [dataset.cells[dataset.table.get_column(name).name] for name in names]
    strata: dict[tuple[str, ...], list[int]] = {}
    for row in range(len(dataset.table)):
        strata.setdefault(tuple(column[row] for column in columns), []).append(row)
    size = parse_integer_option(
        settings["sample"].get_text("sample"), "sample", 1, min(map(len, strata.values()))
    )
    return [
        Dataset(
            _build_table({name: [cells[row] for row in rows] for name, cells in dataset.cells.items()}),
            dataset.path,
        )
        for rows in draw_row_samples(list(strata.values()), size, count, seed)
    ]


def _read_dataset(template: Template, settings: Settings) -> Dataset:
    source = _locate_data(template, settings["data"].get_text("data"))
    keywords: Any = {
        name: settings[name].value for name in DataKeywords.__optional_keys__ if name in settings
    }
    names: list[str] = []
    if formula := settings.get("formula"):
        with formula.line.locate_errors():
            names = [name.name for name in ModelFormula.from_text(formula.get_text("formula")).names]
    table = read_table(source, list(dict.fromkeys(names)), ragged="wide" in settings, **keywords)
    return Dataset(table, source if isinstance(source, Path) else None)


def _locate_data(template: Template, file_name: str) -> Path | Upload:
    if template.path is not None:
        files = ProjectFiles(template.path, template.name, read_text)
        return files.resolve_path(file_name, [files.path.parent])
    if upload := template.data_uploads.get(Path(file_name).name):
        return upload
    if template.data_uploads:
        raise InputError(f"data names {file_name!r}, but the data are {format_list(template.data_uploads)}.")
    raise InputError("data names a file, so the template must be a file too.")


def _build_table(cells: Mapping[str, Sequence[str]], factor_names: Sequence[str] = ()) -> Table:
    """Make each of `factor_names` an enum, so that the key lists its levels in the order of the sheet."""
    columns: dict[str, Any] = dict(cells)
    for name in factor_names:
        levels = list(dict.fromkeys(columns[name]))
        # The default levels are in the parser's order already, which saves the import of polars.
        if levels != list(ascii_uppercase[: len(levels)]):
            columns[name] = polars.Series(columns[name], dtype=polars.Enum(levels))
    return read_table(columns, decimal=".")


def _format_column(table: Table, name: str) -> list[str]:
    """Return the cells of the column `name`. Decimals are padded to a common number of places."""
    column = table.get_column(name)
    rows = None if column.missing is None else (~column.missing).nonzero()[0]
    factor = column.to_factor(rows)
    levels = factor.levels
    if column.kind == "numbers" and not any("/" in level or "e" in level for level in levels):
        parts = [level.partition(".") for level in levels]
        if places := max((len(fraction) for _, _, fraction in parts), default=0):
            levels = [f"{whole}.{fraction:0<{places}}" for whole, _, fraction in parts]
    cells = [""] * len(table)
    for row, code in zip(range(len(table)) if rows is None else rows.tolist(), factor.codes, strict=True):
        cells[row] = levels[code]
    return cells
