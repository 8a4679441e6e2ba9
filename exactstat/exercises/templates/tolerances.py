"""How far a typed number may be from the answer, in a quiz or a marking scheme."""

from decimal import Decimal

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Value
from exactstat.exercises.templates.quantities import ResultCell
from exactstat.solutions.value_formatting import format_to_places

MIN_DECIMAL_PLACES = 2
MIN_SIGNIFICANT_DIGITS = 3
MAX_P_VALUE_PLACES = 4
GUARD_PLACES = 2

DEFAULT_INSTRUCTION = (
    "Unless a part says otherwise, give at least two decimals and three significant digits, "
    "and a p value to four decimals."
)


def choose_decimal_places(cell: ResultCell, requested_places: int | None) -> int:
    """Return `requested_places`, or if that is None, the places that `DEFAULT_INSTRUCTION` asks for."""
    if requested_places is not None:
        return requested_places
    assert isinstance(cell.value, Value)
    rounded = round_value(cell.value, MIN_SIGNIFICANT_DIGITS).decimal
    places = max(MIN_DECIMAL_PLACES, MIN_SIGNIFICANT_DIGITS - 1 - rounded.adjusted() if rounded else 0)
    is_p_value = (cell.node.label if cell.node else cell.name.partition("_")[0]) == "p"
    return min(places, MAX_P_VALUE_PLACES) if is_p_value else places


def compute_accepted_range(cell: ResultCell, requested_places: int | None) -> tuple[Decimal, Decimal]:
    """Return the number in `cell`, and its tolerance: 0 for a count, or else a unit in the last place."""
    assert isinstance(cell.value, Value)
    places = choose_decimal_places(cell, requested_places)
    # Moodle shows this number to the student, and sizes the box by its length.
    text = format_to_places(cell.value, places + GUARD_PLACES).text.rstrip("0").removesuffix(".")
    return Decimal(text), Decimal(0) if cell.is_count else Decimal(1).scaleb(-places)
