"""Format lists, counts and percentages for inline text."""

from collections.abc import Sequence

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Value
from exactstat.errors import insert_separators
from exactstat.render.document import Text

MAX_LIST_LENGTH = 8


def format_percentage(proportion: Value) -> str:
    """Format `proportion` as `about 90.3%`, adding digits if it would otherwise round to 100%."""
    candidates = [round_value(100 * proportion, digits) for digits in (3, 6, 15)]
    decimal = next(
        (candidate for candidate in candidates if candidate.is_exact or candidate.decimal != 100), None
    )
    if decimal is None or (not decimal.is_exact and decimal.decimal < 1e-3):
        return "almost all" if decimal is None else "almost none"
    return f"{'' if decimal.is_exact else 'about '}{decimal}%"


def format_text_list(
    items: Sequence[Text], conjunction: str = "and", max_count: int = MAX_LIST_LENGTH
) -> Text:
    """Join `items` as `a, b and c`, truncating to `max_count` if that omits at least two."""
    if len(items) > max_count + 1:
        items = [*items[:max_count], f"{len(items) - max_count:,} more"]
    return insert_separators(items, last_separator=f" {conjunction} ")


def format_count(count: int, noun: str, plural_noun: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural_noun or noun + 's'}"
