"""Find what the prose of a page states about the rank of the design and about noncentrality parameters."""

import re
from functools import cached_property

from exactstat.proofs.frontend.inference.conventions import Cue, find_cue
from exactstat.proofs.frontend.inference.page import Page, PageFormula

# In sentences: how long a hypothetical case, as in "if X is not of full rank", stays in force.
MAX_HYPOTHETICAL_DISTANCE = 2

_GENERALIZED_INVERSE = re.compile(r"\^[-+†](?![\w'])")
_RANK_BOUND = re.compile(r"^(?:rank|r) \([A-Z]\)(?: = \w+)? < [pk]\b")
_HALF = re.compile(r"/ ?\(?2\b|\b0?\.5\b")
# In the order of the options of `Ambiguity.NONCENTRALITY`.
_NONCENTRALITY_CUES: tuple[Cue, ...] = ("noncentrality_sum", "noncentrality_half", "noncentrality_root")


class ProseAssumptions:
    """Each sentence of `page` is searched once, when the first step needs it."""

    def __init__(self, page: Page) -> None:
        self._page = page

    def may_be_rank_deficient(self, formula: PageFormula) -> bool:
        """Whether the latest statement on rank up to `formula` denies full rank.

        With no such statement, a generalized inverse in `formula` denies it.
        """
        for position, is_deficient in reversed(self._rank_statements):
            distance = formula.position - position
            if distance >= 0 and (
                distance <= MAX_HYPOTHETICAL_DISTANCE
                or not find_cue("hypothetical", self._page.sentences[position])
            ):
                return is_deficient
        return bool(_GENERALIZED_INVERSE.search(formula.signature))

    @cached_property
    def _rank_statements(self) -> list[tuple[int, bool]]:
        """The position of each sentence on the rank of the design, and whether it denies full rank."""
        bound_positions = {item.position for item in self._page.formulas if _RANK_BOUND.match(item.signature)}
        statements = []
        for position, sentence in enumerate(self._page.sentences):
            is_deficient = position in bound_positions or bool(find_cue("deficient", sentence))
            if (is_deficient or find_cue("full_rank", sentence)) and not find_cue("other_matrix", sentence):
                statements.append((position, is_deficient))
        return statements

    def find_noncentrality_option(self, formula: PageFormula) -> int | None:
        """Return the option of `Ambiguity.NONCENTRALITY` that is last stated up to `formula`, or None."""
        for position in reversed(self._noncentrality_positions):
            if position > formula.position:
                continue
            for option in (1, 2, 0):
                if find_cue(_NONCENTRALITY_CUES[option], self._page.sentences[position]):
                    return option
            for other in self._page.list_formulas(position, position + 1):
                is_definition = [sign.text for sign in other.chain.relations] in (["="], [":="])
                if is_definition and "mu" in (body := other.signatures[1]):
                    return 2 if body.startswith("sqrt") else int(bool(_HALF.search(body)))
        return None

    @cached_property
    def _noncentrality_positions(self) -> list[int]:
        sentences = enumerate(self._page.sentences)
        return [position for position, sentence in sentences if find_cue("noncentrality", sentence)]
