"""Which factors the label of a row names: A*B, AB and "Variety x N" are crossed, and B(A) is nested."""

import re
from collections.abc import Iterable

from exactstat.printouts.table_parser.header_patterns import CROSSING, UNITS

_NESTING = re.compile(r"(.+?)(?:\s*\((.+)\)|\s(?:within|in)\s(.+))")


class Factors:
    def __init__(self, labels: Iterable[str]) -> None:
        plain = [
            label for label in labels if not CROSSING.search(label) and "interaction" not in label.casefold()
        ]
        self._by_name = {_normalize_name(label): label for label in plain}
        self._mains = [
            label for label in plain if not self.is_nested(label) and not self._split_letters(label)
        ]

    def split_interaction(self, label: str) -> list[str]:
        """Split `label` into its factors, each named by the label of its row if it has one."""
        if label.casefold() == "interaction":
            mains = [main for main in self._mains if not UNITS.fullmatch(main)]
            return mains if len(mains) == 2 else []
        label = re.sub(r"(?i)^interaction\s*\((.+)\)$|\s*\(?\binteraction\b\)?:?\s*", r"\1", label)
        names = self._split_letters(label) or CROSSING.split(label)
        return [self._find_main_effect(name) or name for name in names] if len(names) > 1 else []

    def is_nested(self, label: str) -> bool:
        return bool(self._split_nesting(label))

    def contains_term(self, outer: str, inner: str) -> bool:
        return self.get_factors(inner) < self.get_factors(outer)

    def get_factors(self, label: str) -> set[str]:
        return {
            factor
            for part in self.split_interaction(label) or [label]
            for factor in self._split_nesting(part) or [part]
        }

    def _split_nesting(self, label: str) -> list[str]:
        if (match := _NESTING.fullmatch(label)) is None:
            return []
        outer = self._by_name.get(_normalize_name(match[2] or match[3]))
        return [] if outer is None else [match[1], outer]

    def _split_letters(self, label: str) -> list[str]:
        is_letters = re.fullmatch("[A-Z]{2,5}", label) and all(
            _normalize_name(element) in self._by_name for element in label
        )
        return list(label) if is_letters else []

    def _find_main_effect(self, name: str) -> str | None:
        """Return the main effect that `name` or its initial denotes."""
        name = _normalize_name(name)
        if name in self._by_name or len(name) != 1:
            return self._by_name.get(name)
        fitting = [main for main in self._mains if f"({name})" in main.casefold()]
        fitting = fitting or [main for main in self._mains if _normalize_name(main).startswith(name)]
        return fitting[0] if len(fitting) == 1 else None


def _normalize_name(label: str) -> str:
    label = re.sub(r"(?i)\s*\((?:fixed|random)\)", "", label)
    return label.strip().casefold().removeprefix("factor ").removesuffix("s") or "s"
