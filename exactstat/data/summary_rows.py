"""Detection of totals, means and other statistics that must not be read as observations.

A row is a summary if its label says so and it ends the table, or if its numbers equal a statistic of other
rows and that is too improbable to be a coincidence.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactstat.data.cells import MISSING, MISSING_AMONG_NUMBERS
from exactstat.data.column import Column
from exactstat.data.grid import Body, Grid, Row
from exactstat.data.number_format import is_number
from exactstat.data.options import ReadOptions
from exactstat.errors import InputError

type Floats = NDArray[np.float64]

# Labels are examined in this many rows at each end, and unlabelled values in this many at the foot.
LABEL_ROW_COUNT = 100
FOOT_ROW_COUNT = 8
# In a longer table, an unmarked row is compared only with the statistics that cost one pass.
MAX_ROWS_FOR_ALL_STATISTICS = 20_000

# The greatest probability of a coincidence at which a row is a summary, by how it differs from the data.
THRESHOLD_UNMARKED = 0.01
THRESHOLD_UNIQUE_LABEL = 0.03
THRESHOLD_WEAK_LABEL = 0.1
THRESHOLD_SUMMARY_LABEL = 0.5
THRESHOLD_MARKED = 1.0
# Coincidences in a single column are common enough to reject ordinary files at the same threshold.
SINGLE_VALUE_PENALTY = 10
# Below this, further columns cannot clear a row: a total often stands beside a rate or a percentage.
CONCLUSIVE_PROBABILITY = 1e-7

# The square of a larger value could overflow a double.
MAX_MAGNITUDE = 1e140

_QUALIFIER = r"(?:(?:grand|overall|col\.?|column|row|group|treatment|block|sample)[ _]|sub-?)?"
_SUFFIX = r"(?: ?\(.*\))?:?"
_SUMMARY_LABEL = re.compile(
    rf"{_QUALIFIER}(?:totals?|sums?|means?|averages?|avg\.?|medians?|variances?|s\.?d\.?"
    r"|st(?:andar)?d?\.? ?(?:dev|err)\w*\.?|[Σ∑][xy]?|x̄|ȳ"
    rf"|summe|gesamt|mittelwert|somme|moyenne|suma|promedio|totale|totaal|gemiddelde){_SUFFIX}",
    re.IGNORECASE,
)
# These also name ordinary groups, so they count only with matching values or after a summary label.
_WEAK_LABEL = re.compile(
    rf"(?:n|count|s|s\.?e\.?m?|std|cv|var|range|min(?:imum)?|max(?:imum)?|all|overall|combined|pooled){_SUFFIX}",
    re.IGNORECASE,
)


def find_summary_label(labels: Sequence[str]) -> int | None:
    """Return the index of a summary label at the end of `labels`. In the middle, `Average` is a group."""
    first_index = None
    for index in reversed(range(len(labels))):
        if _SUMMARY_LABEL.fullmatch(labels[index]):
            first_index = index
        elif not _WEAK_LABEL.fullmatch(labels[index]):
            break
    return first_index


def convert_to_floats(column: Column) -> Floats | None:
    """Return a valid numeric `column` with NaN for its missing cells, or None for any other column."""
    if column.kind != "numbers":
        return None
    rows = None if column.missing is None else np.flatnonzero(~column.missing)
    with suppress(InputError):
        values = column.to_numbers(rows).to_floats()
        if max(values.max(initial=0), -values.min(initial=0)) > MAX_MAGNITUDE:
            return None
        if column.missing is None:
            return values
        padded = np.full(len(column.missing), np.nan)
        padded[rows] = values
        return padded
    return None


def count_decimal_places(value: float) -> int:
    """Count the decimal places of `value`, ignoring the rounding error of a double."""
    return max(0, -int(Decimal(f"{value:.13g}").as_tuple().exponent))


def reject_summary_rows(grid: Grid, body: Body, columns: Iterator[Column], options: ReadOptions) -> None:
    """Raise `InputError` if `body` has a summary row. `columns` is consumed only as far as necessary."""
    if not (descriptions := _find_summary_rows(body, columns)):
        return
    number = min(descriptions)
    all_numbers = body.row_numbers.tolist()
    data_numbers = [other for other in all_numbers if other not in descriptions]
    skipped = set() if options.rows else set(range(all_numbers[0], all_numbers[-1])) - set(all_numbers)
    with_summaries = _format_ranges(all_numbers, skipped) if options.rows else "all"
    raise InputError(
        f"In {grid.name}, {grid.row_noun} {number} {descriptions[number]}. Exclude it with --rows "
        f"{_format_ranges(data_numbers, skipped)}, or if it is an observation use --rows {with_summaries}."
    )


def _format_ranges(numbers: Sequence[int], skipped: set[int]) -> str:
    """Format `numbers` for `--rows`. A range may span the lines in `skipped`, which are blank."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and skipped.issuperset(range(ranges[-1][1] + 1, number)):
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ",".join(f"{first}..{last}" for first, last in ranges)


def _find_summary_rows(body: Body, columns: Iterator[Column]) -> dict[int, str]:
    """Map the number of each summary row to a description of the evidence."""
    row_count = len(body.row_numbers)
    head_count = min(LABEL_ROW_COUNT, max(0, row_count - LABEL_ROW_COUNT))
    tail_start = max(0, row_count - LABEL_ROW_COUNT)
    indices = [*range(head_count), *range(tail_start, row_count)]
    rows = body.get_rows(slice(head_count)) + body.get_rows(slice(tail_start, None))
    labels = _extract_labels(rows)

    # Converting a column takes time, and the first one nearly always eliminates every candidate.
    candidates = list(_generate_candidates(rows, indices, labels))
    while candidates and (column := next(columns, None)) is not None:
        if (values := convert_to_floats(column)) is not None:
            candidates = [candidate for candidate in candidates if candidate.add_evidence(values)]
    matches = [candidate for candidate in candidates if candidate.identify_statistic()]
    descriptions = {candidate.row.number: candidate.describe_match() for candidate in matches}
    foot_start = min((match.index for match in matches if not _rank_label(match.label)), default=row_count)

    unique_labels = [max(label.unique, key=_rank_label, default="") for label in labels]
    if (position := find_summary_label(unique_labels)) is not None and rows[position].has_number:
        descriptions.setdefault(
            rows[position].number, f"({unique_labels[position]!r}) is labelled as a summary"
        )
        foot_start = min(foot_start, indices[position])
    if not descriptions:
        return {}

    # The rows that share a summary's label, or follow it at the foot, are further statistics.
    summary_labels = {candidate.label for candidate in matches if _rank_label(candidate.label)}
    for row, row_labels in zip(rows, labels, strict=True):
        for label in summary_labels.intersection(row_labels.texts):
            descriptions.setdefault(row.number, f"({label!r}) is labelled as a summary")
    last_rows = [row for row in rows if row.number > max(descriptions)]
    if len(last_rows) < FOOT_ROW_COUNT and all(len(row.filled) < len(rows[0].filled) for row in last_rows):
        foot_start = min(foot_start, row_count - len(last_rows))
    return dict.fromkeys(body.row_numbers[foot_start:].tolist(), "") | descriptions


@dataclass(frozen=True)
class _RowLabels:
    """The non-numeric cells of a row. A spreadsheet's subtotal `A Total` is reduced to `Total`."""

    texts: list[str]
    unique: list[str]


def _rank_label(label: str) -> int:
    """Return 2 for a summary label, 1 for a weak label, and 0 for any other."""
    return 2 if _SUMMARY_LABEL.fullmatch(label) else 1 if _WEAK_LABEL.fullmatch(label) else 0


def _extract_labels(rows: Sequence[Row]) -> list[_RowLabels]:
    markers = MISSING | MISSING_AMONG_NUMBERS
    texts = [[text for text in row.filled if text not in markers and not is_number(text)] for row in rows]
    counts = Counter(text for row_texts in texts for text in set(row_texts))

    def strip_group(text: str) -> str:
        group, _, word = text.rpartition(" ")
        return word if group in counts and _SUMMARY_LABEL.fullmatch(word) else text

    return [
        _RowLabels(
            list(map(strip_group, row_texts)), [strip_group(text) for text in row_texts if counts[text] == 1]
        )
        for row_texts in texts
    ]


class _Sample:
    """The non-missing values of one column in the rows that a candidate may summarise."""

    def __init__(self, values: Floats) -> None:
        self.sum = float(values.sum())
        if math.isnan(self.sum):
            values = values[~np.isnan(values)]
            self.sum = float(values.sum())
        self.values = values
        self.count = len(values)

    @cached_property
    def squared_deviations(self) -> float:
        deviations = self.values - self.sum / self.count
        return float(deviations @ deviations)

    @cached_property
    def decimal_places(self) -> int:
        return max(map(count_decimal_places, self.values[-LABEL_ROW_COUNT:].tolist()))

    def get_tolerance(self, value: float) -> float:
        """Half a unit in the last place of `value`. One significant digit is no evidence of rounding."""
        decimal_places = count_decimal_places(value)
        if abs(value) * 10**decimal_places < 10:
            decimal_places = max(decimal_places, self.decimal_places)
        return 0.501 * 10.0**-decimal_places + 1e-12 * abs(value)

    def estimate_coincidence(self, value: float, statistic: float) -> float:
        """Estimate the probability that a further observation would be as near to `statistic` as `value`."""
        low, high = float(self.values.min()), float(self.values.max())
        decimal_places = count_decimal_places(value)
        scale = 10.0**self.decimal_places
        offsets = np.rint((self.values[-LABEL_ROW_COUNT:] - value) * scale)
        step = 2 * self.get_tolerance(value)
        if decimal_places <= self.decimal_places:
            step = max(step, math.gcd(*map(int, offsets)) / scale)
        span = max(high, value) - min(low, value) + step
        if not low <= value <= high:
            # A new extreme is rare, and the more so the further it lies from the other values.
            probability = step / span * (high - low + step) / span / (self.count + 1)
        else:
            # Observations are about twice as dense at the centre of their range as on average.
            probability = min(1.0, 2 * step / span)
            if decimal_places > self.decimal_places:
                probability /= self.count + 1
            elif math.isclose(value, statistic) and value not in self.values:
                probability /= 2
        return max(probability, np.count_nonzero(self.values == value) / (self.count + 1))


_STATISTICS: dict[str, Callable[[_Sample], float]] = {
    "sums": lambda sample: sample.sum,
    "means": lambda sample: sample.sum / sample.count,
    # `np.median` would import masked arrays at every start-up.
    "medians": lambda sample: float(
        np.sort(sample.values)[[(sample.count - 1) // 2, sample.count // 2]].mean()
    ),
    "standard deviations": lambda sample: math.sqrt(sample.squared_deviations / (sample.count - 1)),
    "population standard deviations": lambda sample: math.sqrt(sample.squared_deviations / sample.count),
    "variances": lambda sample: sample.squared_deviations / (sample.count - 1),
    "standard errors": lambda sample: math.sqrt(
        sample.squared_deviations / (sample.count - 1) / sample.count
    ),
}
# An ordinary observation often equals one of these, so they count only under a weak label.
_LABELLED_STATISTICS: dict[str, Callable[[_Sample], float]] = _STATISTICS | {
    "counts": lambda sample: sample.count,
    "minima": lambda sample: float(sample.values.min()),
    "maxima": lambda sample: float(sample.values.max()),
    "ranges": lambda sample: float(np.ptp(sample.values)),
}


@dataclass
class _Candidate:
    """The hypothesis that `row`, at `index` of the table, summarises the rows in `scope`."""

    row: Row
    index: int
    scope: slice
    threshold: float
    label: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    """For each statistic that has matched in every column so far, the probability of that coincidence."""
    column_count: int = 0

    def add_evidence(self, column: Floats) -> bool:
        """Compare the row's cell in `column` with each statistic. Return False if the row is eliminated."""
        if min(self.probabilities.values(), default=1) < CONCLUSIVE_PROBABILITY:
            return True
        value = float(column[self.index])
        if math.isnan(value) or (sample := _Sample(column[self.scope])).count < 2:
            return True
        statistics = _LABELLED_STATISTICS if _rank_label(self.label) == 1 else _STATISTICS
        if sample.count > MAX_ROWS_FOR_ALL_STATISTICS and self.threshold <= THRESHOLD_UNMARKED:
            statistics = {name: statistics[name] for name in ("sums", "means")}
        tolerance = sample.get_tolerance(value)
        # A total of unrounded values differs from the sum of the rounded cells.
        is_large = abs(value) > 4 * abs(sample.sum) / sample.count
        tolerances = {"sums": tolerance * (2 * math.sqrt(sample.count) if is_large else 1)}
        matches = {
            name: sample.estimate_coincidence(value, statistic)
            for name, compute_statistic in statistics.items()
            if abs((statistic := compute_statistic(sample)) - value) <= tolerances.get(name, tolerance)
        }
        # A marked row may hold a sum in one column and a mean in another.
        if matches and self.threshold == THRESHOLD_MARKED:
            matches["statistics"] = min(matches.values())
        self.probabilities = {
            name: probability * self.probabilities.get(name, 1)
            for name, probability in matches.items()
            if name in self.probabilities or not self.column_count
        }
        self.column_count += 1
        return bool(self.probabilities)

    def identify_statistic(self) -> str | None:
        is_single_value = self.column_count == 1 and self.threshold <= THRESHOLD_UNMARKED
        threshold = self.threshold / SINGLE_VALUE_PENALTY if is_single_value else self.threshold
        return next((name for name, value in self.probabilities.items() if value < threshold), None)

    def describe_match(self) -> str:
        prefix = f"({self.label!r}) " if self.label else ""
        return f"{prefix}holds the {self.identify_statistic()} of other rows"


def _generate_candidates(
    rows: Sequence[Row], indices: Sequence[int], labels: Sequence[_RowLabels]
) -> Iterator[_Candidate]:
    label_counts = Counter(text for row_labels in labels for text in row_labels.texts)
    group_start = 0
    for position, (row, index, row_labels) in enumerate(zip(rows, indices, labels, strict=True)):
        label = max(row_labels.texts, key=_rank_label, default="")
        is_at_foot = position >= len(rows) - FOOT_ROW_COUNT
        if _rank_label(label) == 2 or (_rank_label(label) and is_at_foot and label in row_labels.unique):
            # A total of the rows above, a subtotal since the previous summary, or a total above its rows.
            # A repeated label may be a treatment called `Total`, so it needs more evidence.
            is_strong = _rank_label(label) == 2 and label in row_labels.unique
            threshold = THRESHOLD_SUMMARY_LABEL if is_strong else THRESHOLD_WEAK_LABEL / label_counts[label]
            scopes = {(0, index), (group_start, index), *([(1, None)] if index == 0 else [])}
            for start, stop in scopes:
                yield _Candidate(row, index, slice(start, stop), threshold, label)
            group_start = index + 1
        elif is_at_foot and position > 1 and (threshold := _choose_threshold(rows, labels, position)):
            yield _Candidate(row, index, slice(index), threshold, label)


def _choose_threshold(rows: Sequence[Row], labels: Sequence[_RowLabels], position: int) -> float:
    """Return the threshold for a row without a summary label, or 0 if it is labelled like the data."""
    row_labels, earlier_labels = labels[position], labels[:position]
    lacks_label = len(row_labels.texts) < min(len(other.texts) for other in earlier_labels)
    gaps = np.diff([row.number for row in rows[position - 2 : position + 1]])
    if lacks_label:
        return THRESHOLD_MARKED
    if not set(row_labels.texts).isdisjoint(text for other in earlier_labels for text in other.texts):
        return 0
    if gaps[0] == 1 < gaps[1] and all(np.diff([row.number for row in rows[:position]][-20:]) == 1):
        return THRESHOLD_MARKED
    if position < 3:
        return 0
    if row_labels.unique and not any(other.unique for other in earlier_labels):
        return THRESHOLD_UNIQUE_LABEL
    return THRESHOLD_UNMARKED if position == len(rows) - 1 else THRESHOLD_UNMARKED / 4
