"""One relation of a chain, and its use as an assumption."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node, format_relation
from exactstat.mathtext.tokens import MathError, Token
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Summation
from exactstat.proofs.core.language.traversal import iterate_source_terms
from exactstat.proofs.frontend.ambiguities import Choices
from exactstat.proofs.frontend.display.annotations import Annotation, classify_sign_annotation
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.inference.names import NameCollector
from exactstat.proofs.frontend.inference.page import Page, PageFormula
from exactstat.proofs.frontend.symbols import SymbolTable, parse_identifier
from exactstat.proofs.frontend.type_checker.relations import IID, check_types

_IID = re.compile(r"i\s*i\s*d|ind(ep\w*)?", re.IGNORECASE)
_SIGN_ROLES = re.compile(r"!|set|def\w*|\\Delta|\\triangle")


@dataclass(frozen=True, eq=False)
class Link:
    """The relation at `index` of a formula. `sides` replace its own, if they are given."""

    formula: PageFormula
    index: int
    sides: tuple[tree.Node | MathError, tree.Node | MathError] | None = None

    @property
    def sign(self) -> Token:
        return self.formula.chain.relations[self.index]

    @property
    def line(self) -> int:
        return self.formula.math.map_location(self.sign.location).line

    @property
    def nodes(self) -> tuple[tree.Node | MathError, tree.Node | MathError]:
        left_index = self.index if self._subject_index is None else self._subject_index
        return self.sides or (self.formula.nodes[left_index], self.formula.nodes[self.index + 1])

    @cached_property
    def _subject_index(self) -> int | None:
        """The index of b for the second link of `b ~ N(m, V) = N(m, W)`, and None for other links."""
        relations = [sign.text for sign in self.formula.chain.relations[: self.index + 1]]
        return relations.index("~") if "~" in relations[:-1] and relations[-1] in "=~" else None

    @property
    def relation(self) -> str:
        if self.sign.text == "~" and _IID.fullmatch(self.sign.annotation):
            return IID
        return self.sign.text.removeprefix(":") if self._subject_index is None else "~"

    @property
    def is_set_equal(self) -> bool:
        return self.sign.text == "=" and self.sign.annotation in ("!", "set")

    @property
    def is_defining(self) -> bool:
        """Whether the sign itself says that this is a definition."""
        is_marked = bool(_SIGN_ROLES.fullmatch(self.sign.annotation)) and not self.is_set_equal
        return self.sign.text == ":=" or self.sign.source == "\\equiv" or is_marked

    @cached_property
    def annotations(self) -> list[Annotation]:
        chain = self.formula.chain
        annotations = [
            item for index, item in chain.annotations if index == self.index or item.kind != "unknown"
        ]
        text = self.sign.annotation
        if text and self.relation != IID and not _SIGN_ROLES.fullmatch(text):
            annotations.append(classify_sign_annotation(text))
        return annotations

    @cached_property
    def text(self) -> str:
        sides = (format_node(node) if isinstance(node, tree.Node) else "…" for node in self.nodes)
        return f" {format_relation(self.sign.text)} ".join(sides)

    def collect_names(self, page: Page) -> NameCollector:
        return page.collect_names(self.nodes, [self.relation])

    def collect_chain_names(self, page: Page) -> NameCollector:
        return page.collect_names(self.formula.nodes, [sign.text for sign in self.formula.chain.relations])

    def check_types(self, table: SymbolTable, choices: Choices) -> Statement:
        left, right = self.nodes
        if isinstance(left, MathError):
            raise left
        if isinstance(right, MathError):
            raise right
        location = self.sign.location
        if self.sign.annotation == "d":
            raise MathError("Equality in distribution is not read.", location)
        if self.relation == "⊥" and self.index and self.formula.chain.relations[self.index - 1].text == "⊥":
            raise MathError(
                "Mutual independence is not read in a step. State it as u \\perp v and (u, v)' \\perp w.",
                location,
            )
        _validate_fonts(left, right)
        return self._apply_annotations(check_types(table, left, self.relation, right, location, choices))

    def _apply_annotations(self, statement: Statement) -> Statement:
        summed = {part.index for part in iterate_source_terms(statement.sides) if isinstance(part, Summation)}
        free_letters = {index.name for index in statement.free_indices}
        conditions = (token.text for chain in self.formula.chain.conditions for token in chain.sides[0])
        if {index.name for index in summed}.intersection(conditions) - free_letters:
            raise MathError(
                "A condition beside a sum is not read. Write it under the sign.", self.sign.location
            )
        for annotation in self.annotations:
            letters = set(annotation.letters)
            if annotation.kind == "range":
                limits = {
                    index.name
                    for index in summed | statement.free_indices
                    if index.name in letters and str(index.size).replace(" ", "") != annotation.limit
                }
                letters = limits
            if annotation.kind in ("range", "distinct") and (letters - free_letters) & {
                index.name for index in summed
            }:
                raise MathError(
                    "A condition beside a sum is not read. Write it under the sign.", self.sign.location
                )
            distinct = tuple(sorted(index for index in statement.free_indices if index.name in letters))
            if annotation.kind == "distinct" and len(distinct) == 2 and distinct[0].size == distinct[1].size:
                statement = replace(statement, distinct_indices=distinct)
            if (
                statement.is_distributional
                and statement.free_indices
                and annotation.text.startswith(("independently", "iid"))
            ):
                raise MathError(
                    "Independence is not read in words. Write \\overset{iid}{\\sim}.", self.sign.location
                )
        return statement


def _validate_fonts(left: tree.Node, right: tree.Node) -> None:
    """Reject a relation that has one name in two fonts, since those are different symbols."""
    fonts: dict[object, str] = {}
    if (
        isinstance(left, tree.Name)
        and isinstance(right, tree.Name)
        and left.text == right.text
        and left.font != right.font
    ):
        raise MathError(f"{left.text} has two fonts here. Give one of them another name.", right.location)
    scripted = {
        id(node.base)
        for node in tree.walk_nodes((left, right))
        if isinstance(node, tree.Scripted) and node.subscript
    }
    for node in tree.walk_nodes((left, right)):
        if (
            isinstance(node, tree.Name)
            and node.font
            and id(node) not in scripted
            and node.text not in ("V", "E")
            and fonts.setdefault(node.text, node.font) != node.font
        ):
            raise MathError(f"{node.text} has two fonts here. Give one of them another name.", node.location)


@dataclass(frozen=True)
class Assumption:
    """A relation that a step may rest on. Those of one `group` are assumed together."""

    link: Link
    is_stated: bool
    group: Hashable = None
    ranges_over_indices: bool = True
    is_required: bool = False

    @property
    def description(self) -> str:
        return f"the relation on line {self.link.line} holds"

    def build_statement(self, scope: Scope) -> Statement:
        link = self.link
        statement = scope.resolve_choices(
            lambda choices: link.check_types(scope.table, choices), is_assumed=True
        )
        ranges = [item for item in link.annotations if item.kind in ("range", "every")]
        limits = {str(index.size).replace(" ", "") for index in statement.free_indices}
        is_restricted = (
            any(item.kind in ("condition", "unknown") for item in link.annotations)
            and not self.ranges_over_indices
        )
        is_restricted |= any(
            item.limit and item.limit not in limits and statement.free_indices for item in ranges
        )
        is_restricted |= any(not scope.table.is_index(letter) for item in ranges for letter in item.letters)
        if not statement.can_be_assumed or is_restricted:
            raise MathError(f"The relation on line {link.line} cannot be assumed.", link.sign.location)
        if statement.free_indices and not (
            ranges or self.ranges_over_indices or _differentiates_by_entry(link)
        ):
            raise MathError(
                f"The relation on line {link.line} has a free index. State its range.", link.sign.location
            )
        return statement


def _differentiates_by_entry(link: Link) -> bool:
    denominators = (
        node.denominator for node in tree.walk_nodes(link.formula.nodes[0]) if isinstance(node, tree.Quotient)
    )
    identifiers = (parse_identifier(node) for part in denominators for node in tree.walk_nodes(part))
    return any(identifier and identifier.subscript for identifier in identifiers)
