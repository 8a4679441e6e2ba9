"""Columns from polars series, which is also how large files arrive, as text."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from exactstat.arithmetic.parsing import MAX_EXPONENT, MAX_LITERAL_DIGITS
from exactstat.data.arrays import (
    MAX_SHORT_TEXT_LENGTH,
    SAMPLE_CELL_COUNT,
    build_coded_column,
    build_column,
    build_number_column,
)
from exactstat.data.cells import MISSING
from exactstat.data.column import Column, ColumnSource, Mask, NumberColumn
from exactstat.data.decimals import Floats, Integers, from_decimals, mark_rounded
from exactstat.data.number_format import AMBIGUOUS_NUMBER, NumberFormat
from exactstat.data.numbers import Numbers

WORD_DIGITS = 18
WORD = 10**WORD_DIGITS

# Below this a double has fewer than 15 digits, or is zero when the text was not.
MIN_FULL_PRECISION = 1e-300

# The years 1 to 9999, in days from 1970.
PYTHON_DAY_RANGE = (-719_162, 2_932_896)
ARROW_TYPES = (
    *("int", "uint", "float", "halffloat", "double", "decimal128", "bool", "null"),
    *("string", "large_string", "dictionary", "date", "time", "duration"),
)


def from_polars(source: ColumnSource, series: pl.Series) -> Column:
    dtype = series.dtype
    if dtype.is_float() or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        return build_number_column(source, series.fill_null(0).to_numpy(), _find_nulls(series))
    if isinstance(dtype, pl.Enum):
        return build_coded_column(source, dtype.categories.to_list(), _get_codes(series), ordered=True)
    if dtype == pl.Boolean:
        return build_coded_column(source, [False, True], _get_codes(series))
    if dtype == pl.Categorical:
        return _from_texts(source, series.cast(pl.String), ordered=False)
    if dtype.is_numeric():
        series, source = series.cast(pl.String), replace(source, number_format=NumberFormat("."))
    if series.dtype == pl.String:
        column = None if source.is_labels else _parse_plain_numbers(source, series)
        if column is None:
            return _from_texts(source, series)
        column.parse_text = lambda: _from_texts(source, series)
        return column
    if dtype.is_temporal():
        _check_temporal_range(source, series)
    elif dtype.is_nested():
        raise source.make_error(None, f"its type is {dtype}, which holds neither numbers nor labels.")
    return build_column(source, series.to_list())


def from_arrow(source: ColumnSource, values: Any) -> Column:
    # polars panics on the types that it lacks.
    if not str(values.type).startswith(ARROW_TYPES):
        raise source.make_error(None, f"its type is {values.type}, which holds neither numbers nor labels.")
    return from_polars(source, pl.Series(values))


def _check_temporal_range(source: ColumnSource, series: pl.Series) -> None:
    """polars panics on a date or a duration that Python's types cannot hold."""
    if series.dtype == pl.Time:
        return
    days = series.dt.total_days() if series.dtype == pl.Duration else series.cast(pl.Date).to_physical()
    if not (is_valid := days.is_between(*PYTHON_DAY_RANGE).fill_null(True)).all():
        raise source.make_error(is_valid.arg_min(), "the date or duration is out of range. Correct it.")


def _find_nulls(series: pl.Series) -> Mask | None:
    return series.is_null().to_numpy() if series.null_count() else None


def _get_codes(series: pl.Series) -> Any:
    return series.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def _from_texts(source: ColumnSource, texts: pl.Series, ordered: bool | None = None) -> Column:
    distinct = texts.drop_nulls().unique(maintain_order=True)
    return build_coded_column(source, distinct.to_list(), _get_codes(texts.cast(pl.Enum(distinct))), ordered)


def _parse_plain_numbers(source: ColumnSource, texts: pl.Series) -> NumberColumn | None:
    """Return the column if every cell is missing or an unambiguous decimal; otherwise None."""
    sample = [text.strip() for text in texts.head(SAMPLE_CELL_COUNT).drop_nulls()]
    if any(text[0].isalpha() for text in sample if text not in MISSING):
        return None
    if all(text.lstrip("-").isdigit() for text in sample if text not in MISSING):
        integers = texts.cast(pl.Int64, strict=False)
        if integers.null_count() == texts.null_count():
            return build_number_column(source, integers.fill_null(0).to_numpy(), _find_nulls(integers))
    mark = "," if any("," in text for text in sample) else "."
    number_format = source.number_format
    if not (number_format.is_proved_decimal(mark, sample) or _is_decimal_mark(mark, texts, number_format)):
        return None
    if mark == ",":
        texts = _nullify_missing(texts)
        if _contains_anywhere(texts, "."):
            return None
        texts = texts.str.replace(",", ".", literal=True)

    floats = _parse_finite_floats(texts)
    if floats is None:
        texts = _nullify_missing(texts)
        floats = _parse_finite_floats(texts)
    if floats is None:
        return None
    max_length: Any = texts.str.len_bytes().max() or 0
    tiny_rows = np.flatnonzero((floats < MIN_FULL_PRECISION) & (floats > -MIN_FULL_PRECISION))
    if max_length <= MAX_SHORT_TEXT_LENGTH and not texts.gather(tiny_rows).str.contains("[eE]").any():
        return build_number_column(source, floats)
    return _parse_long_decimals(source, texts) if max_length <= MAX_LITERAL_DIGITS else None


def _is_decimal_mark(mark: str, texts: pl.Series, number_format: NumberFormat) -> bool:
    """Apply `NumberFormat.is_decimal` to the cells that decide it."""
    head = texts.head(SAMPLE_CELL_COUNT).drop_nulls().to_list()
    min_length: Any = texts.str.len_bytes().min()
    if head and min_length >= len("1.000") and all(mark in text and " " not in text for text in head):
        return number_format.is_decimal(mark, head)  # no cell is short enough to be an integer below 1,000

    texts = _nullify_missing(texts).drop_nulls()
    decimals = texts.filter(texts.str.contains(mark, literal=True))
    unambiguous = decimals.filter(~decimals.str.contains(f"^{AMBIGUOUS_NUMBER.pattern}$"))
    evidence = unambiguous.head(1) if len(unambiguous) else texts.unique()
    return decimals.is_empty() or number_format.is_decimal(mark, evidence.to_list())


def _contains_anywhere(texts: pl.Series, character: str) -> bool:
    return bool(texts.str.contains(character, literal=True).any())


def _nullify_missing(texts: pl.Series) -> pl.Series:
    """Strip whitespace from `texts`, and replace each missing-value marker with null."""
    texts = texts.str.strip_chars()
    return pl.select(pl.when(~texts.is_in(list(MISSING))).then(texts)).to_series()


def _parse_finite_floats(texts: pl.Series) -> Floats | None:
    """Return `texts` as floats, with NaN for null, or None if any other cell is not a finite number."""
    floats = texts.cast(pl.Float64, strict=False).to_numpy()
    return floats if np.count_nonzero(np.isfinite(floats)) + texts.null_count() == len(texts) else None


def _parse_long_decimals(source: ColumnSource, texts: pl.Series) -> NumberColumn | None:
    """Parse decimals of up to 36 digits from their digits and exponents; return None for longer ones."""
    missing, texts = _find_nulls(texts), texts.fill_null("0")
    exponents = np.zeros(len(texts), np.int64)
    rows = texts.str.contains("[eE]").arg_true()
    if len(rows):
        parts = texts.gather(rows).str.replace("E", "e", literal=True).str.split_exact("e", 1).struct.unnest()
        parsed_exponents = parts.to_series(1).cast(pl.Int16, strict=False)
        if (
            parsed_exponents.null_count()
            or not parsed_exponents.is_between(-MAX_EXPONENT, MAX_EXPONENT).all()
        ):
            return None
        exponents[rows.to_numpy()] = parsed_exponents.to_numpy()
        texts = texts.scatter(rows, parts.to_series(0))
    exponents -= (texts.str.len_bytes() - texts.str.find(".", literal=True) - 1).fill_null(0).to_numpy()
    texts = texts.str.replace(".", "", literal=True)

    digits = texts.cast(pl.Int64, strict=False)
    if _fits_in_word(digits):
        return NumberColumn(source, missing, _from_one_word, digits.to_numpy(), exponents)
    digits = texts.cast(pl.Int128, strict=False)
    divisor = pl.Series([WORD], dtype=pl.Int128)
    high, low = (part.cast(pl.Int64, strict=False) for part in (digits // divisor, digits % divisor))
    if not _fits_in_word(high):
        return None
    return NumberColumn(source, missing, _from_two_words, high.to_numpy(), low.to_numpy(), exponents)


def _fits_in_word(digits: pl.Series) -> bool:
    return not digits.null_count() and bool(digits.is_between(-WORD, WORD, closed="none").all())


def _from_one_word(digits: Integers, exponents: Integers) -> Numbers:
    return mark_rounded(from_decimals(digits.copy(), exponents.copy()))


def _from_two_words(high: Integers, low: Integers, exponents: Integers) -> Numbers:
    return mark_rounded(
        from_decimals(high.copy(), exponents + WORD_DIGITS) + from_decimals(low.copy(), exponents.copy())
    )
