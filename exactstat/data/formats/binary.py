"""Parquet, SPSS, Stata and SAS files, whose columns have names and types."""

import io
from typing import Any

import numpy as np
lazy import polars as pl
lazy import pyreadstat

from exactstat.arithmetic.parsing import to_rational
from exactstat.data.cells import Cell, CellType, normalize_text
from exactstat.data.formats.frames import NamedColumns
from exactstat.errors import InputError

_SIGNATURES = {
    b"PAR1\x15": "Parquet",
    b"$FL2": "SPSS",
    b"$FL3": "SPSS",
    b"<stata_dta>": "Stata",
    bytes(12) + b"\xc2\xea\x81\x60": "SAS",
}
_READSTAT_FUNCTIONS = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat"}


def detect_binary_format(content: bytes) -> str | None:
    # Before Stata 13 a file has no signature: it starts with its version, its byte order, and 1.
    if content[1:3] in (b"\x01\x01", b"\x02\x01") and 102 <= content[0] <= 115:
        return "Stata"
    return next((name for signature, name in _SIGNATURES.items() if content.startswith(signature)), None)


def read_binary(content: bytes, name: str, format_name: str, encoding: str | None) -> NamedColumns:
    if format_name == "Parquet":
        try:
            return [(series.name, series) for series in pl.read_parquet(content)]
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"{name} cannot be read as a Parquet file: {error}.") from None

    read_file = getattr(pyreadstat, _READSTAT_FUNCTIONS[format_name])
    try:
        columns, metadata = read_file(io.BytesIO(content), output_format="dict", encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read in the {format_name} format: {error}.") from None
    return [
        (
            title,
            _convert_variable(
                values, metadata.readstat_variable_types[title], metadata.variable_value_labels.get(title, {})
            ),
        )
        for title, values in columns.items()
    ]


def _convert_variable(values: list[Any], storage_type: str, value_labels: dict[Any, str]) -> Any:
    """Return labels if every value has its own; otherwise return the values at their stored width."""
    present = {value for value in values if value is not None and value == value}
    if storage_type != "string" and present and present <= value_labels.keys():
        cells = {
            value: Cell(CellType.CODED, normalize_text(value_labels[value]), to_rational(value))
            for value in present
        }
        if len({cell.text for cell in cells.values()}) == len(cells):
            return [cells.get(value) for value in values]
    # pyreadstat widens a float32 to a double, which would print as a different decimal.
    if storage_type == "float" and all(isinstance(value, float) for value in present):
        return np.array(values, np.float32)
    return values
