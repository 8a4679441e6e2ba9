"""Decimal marks and thousands separators: which number the text of a cell denotes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exactstat.arithmetic.parsing import build_number_pattern, normalize_minus_signs

OTHER_MARK = {".": ",", ",": "."}

_FULLWIDTH_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋／⁄", "0123456789.,+//")
_SWAP_MARKS = str.maketrans(".,", ",.")
_DECIMAL = f"[+-]?{build_number_pattern()}"
_PLAIN = re.compile(rf"{_DECIMAL}(?: ?/ ?{_DECIMAL})?")
_IN_THOUSANDS = r"[1-9][0-9]{0,2}([, '’])[0-9]{3}(?:\1[0-9]{3})*"
_IN_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_GROUPED = re.compile(rf"[+-]?(?:{_IN_THOUSANDS}|{_IN_LAKHS})(?:\.[0-9]*)?")
_GROUP_MARKS = re.compile("[, '’]")
_CURRENCY = re.compile("[$€£¥₹]")
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_INTEGER_OR_THOUSANDS = re.compile(r"[^\w.,]*([1-9][0-9]{0,2})(\.[0-9]{3})?[^\w.,]*")


def find_currency(text: str) -> str:
    """Return the currency sign before or after the amount in `text`, or an empty string."""
    signs = _CURRENCY.findall(text)
    return signs[0] if len(signs) == 1 and signs[0] in (text[-1], text.lstrip("+-−")[0]) else ""


def interpret_number(text: str) -> dict[str, str]:
    """Map each decimal mark under which `text` is a number to that number in `parse_rational` syntax."""
    if not text.isascii():
        text = normalize_minus_signs(text).translate(_FULLWIDTH_TO_ASCII)
    if currency := find_currency(text):
        text = text.replace(currency + " ", "").replace(currency, "").strip()
    interpretations = {}
    for mark, with_point in ((".", text), (",", text.translate(_SWAP_MARKS))):
        if _PLAIN.fullmatch(with_point):
            interpretations[mark] = with_point
        elif _GROUPED.fullmatch(with_point):
            interpretations[mark] = _GROUP_MARKS.sub("", with_point)
    return interpretations


def is_number(text: str) -> bool:
    return not text[:1].isalpha() and bool(_PLAIN.fullmatch(text) or interpret_number(text))


def count_decimal_marks(texts: Iterable[str]) -> Counter[str]:
    """Count, for each decimal mark, the `texts` that are numbers under that mark only."""
    interpretations = (interpret_number(text) for text in texts if not text.isalnum())
    return Counter(mark for marks in interpretations if len(marks) == 1 for mark in marks)


@dataclass(frozen=True)
class NumberFormat:
    """Evidence for a table's decimal mark: `--decimal`, the separator, and the marks in its first rows."""

    decimal: str | None = None
    separator: str = ""
    table_marks: frozenset[str] = frozenset()

    def resolve_marks(self, texts: Sequence[str]) -> tuple[str | None, dict[str, str]]:
        """Return the decimal mark that a column's `texts` prove, and the mark for its ambiguous cells.

        The second result maps the mark in a cell such as `1.234` or `1,234` to the decimal mark under which
        to read it. A key is absent where both interpretations are plausible.
        """
        if self.decimal:
            return self.decimal, dict.fromkeys(OTHER_MARK, self.decimal)
        if counts := count_decimal_marks(texts):
            mark = max(OTHER_MARK, key=counts.__getitem__)
            other = OTHER_MARK[mark]
            # Among 1.5 and 2.25, a single 1,234 is as likely a typing error as a thousand.
            groups_thousands = mark in count_decimal_marks(text for text in texts if other in text)
            return mark, {mark: mark, other: mark} if groups_thousands else {mark: mark}

        if self.table_marks == {"."}:
            return None, {".": ".", ",": "."}
        resolved = {",": ","} if self.table_marks == {","} else {}
        if self.separator == ";" and self.table_marks == {","}:
            resolved["."] = ","
        elif self.separator == "," or (self.separator != ";" and not self.table_marks):
            resolved |= {} if self._suggests_thousands(texts) else {".": "."}
        return None, resolved

    def is_proved_decimal(self, mark: str, texts: Iterable[str]) -> bool:
        """Return whether `mark` is the decimal mark of any column of plain numbers that contains `texts`."""
        if self.decimal:
            return self.decimal == mark
        return self.table_marks == {mark} == {"."} or any(
            mark in text and is_number(text) and not AMBIGUOUS_NUMBER.fullmatch(text) for text in texts
        )

    def is_decimal(self, mark: str, texts: Sequence[str]) -> bool:
        """Return whether `mark`, the only mark in the column `texts`, is its decimal mark."""
        return self.is_proved_decimal(mark, texts) or self.resolve_marks(texts)[1].get(mark) == mark

    def _suggests_thousands(self, texts: Iterable[str]) -> bool:
        """Return whether cells such as `1.050` fit the column better as thousands than as decimals."""
        parts = [match.groups() for text in texts if (match := _INTEGER_OR_THOUSANDS.fullmatch(text))]
        integers = [int(integer) for integer, fraction in parts if not fraction]
        thousands = [int(integer) for integer, fraction in parts if fraction]
        is_padded = [fraction.endswith("0") for _, fraction in parts if fraction]
        if integers and thousands:
            # A decimal format pads every number with zeros, or none.
            return any(is_padded) or max(integers) >= 10 * (min(thousands) + 1)
        return self.separator != "," and len(is_padded) > 2 and all(is_padded)
