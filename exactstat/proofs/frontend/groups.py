"""The groups of relations in a display, and what their layout says about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from exactstat.proofs.frontend.inference.page import PageFormula
from exactstat.proofs.frontend.links import Link
from exactstat.proofs.frontend.roles import (
    sets_derivative_to_zero,
)


@dataclass
class LinkGroup:
    """Chains joined by commas, and the arrow before them."""

    connective: str
    formulas: list[PageFormula]

    def __post_init__(self) -> None:
        self.links: list[Link] = []


def is_bound(link: Link) -> bool:
    return link.relation in ("<", ">", "<=", ">=", "!=")


def is_equation_to_solve(link: Link, groups: Sequence[LinkGroup]) -> bool:
    """Whether `link` sets a derivative to 0 before an arrow, perhaps with more such rows between."""
    if not sets_derivative_to_zero(link) or groups[0].connective in ("implies", "iff"):
        return False
    for group in groups[1:]:
        if group.connective in ("implies", "iff") or not any(map(sets_derivative_to_zero, group.links)):
            return group.connective in ("implies", "iff")
    return False


def describe_unread_annotation(link: Link) -> str:
    if link.index == 0 and link.formula.may_continue:
        return "Its left side is taken from the display before, but the text between may say otherwise."
    annotation = next((item for item in link.annotations if item.kind in ("condition", "unknown")), None)
    return f"“{annotation.text}” is not read." if annotation else ""


def describe_layout_ambiguity(
    formulas: Sequence[PageFormula], groups: Sequence[LinkGroup], *, is_given: bool
) -> str:
    """Return why the steps of a display may be meant under a condition, or as parts of longer ones."""
    connectives = [group.connective for group in groups]
    if connectives[:1] in (["implies"], ["iff"]) and is_given:
        return "It may rest on the display before. Put what the arrow follows from in this one."
    if formulas[1:] and any(formula.chain.is_fragment for formula in formulas):
        return "Another part of this display may be a condition on it, or a piece of it. Set that apart."
    is_alone = [
        current == "" and following not in ("implies", "iff")
        for current, following in pairwise([*connectives, ""])
    ]
    if "iff" in connectives and any(is_alone):
        return "These rows may be one system. Put each side of \\iff on one row, with commas."
    return ""
