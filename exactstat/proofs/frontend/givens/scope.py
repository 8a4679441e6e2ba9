"""What the given lines have set up so far."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from itertools import chain
from pathlib import Path

from exactstat.documents.macros import Macro
from exactstat.errors import suggest_choices
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language import properties
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement, prepend_conditions
from exactstat.proofs.core.language.terms import Definition, Symbol, Term
from exactstat.proofs.frontend.ambiguities import (
    CONVENTION,
    UNSUPPORTED,
    UNUSUAL,
    Ambiguity,
    Choices,
    Decision,
    enumerate_choices,
)
from exactstat.proofs.frontend.givens.fragments import TokenFragment
from exactstat.proofs.frontend.symbols import SymbolTable
from exactstat.proofs.frontend.type_checker.expressions import TypeChecker, run_type_check


class Scope:
    """The symbol table and the givens in force. Hypotheses with a label in `dropped_labels` are omitted.

    `line` and `called` are the number and the label of the line being parsed. `decisions` holds the
    ambiguities that inferred declarations contain. Unless `assumes_definedness`, a definition does not
    assume that its divisors are nonzero.
    """

    def __init__(
        self, directories: Sequence[Path], dropped_labels: frozenset[str], *, assumes_definedness: bool = True
    ) -> None:
        self.table = SymbolTable()
        self.givens = Givens()
        self.labels: set[str] = set()
        self.macros: Mapping[str, Macro] = {}
        self.directories = directories
        self._dropped_labels = dropped_labels
        self._assumes_definedness = assumes_definedness
        self.line = 0
        self.called: frozenset[str] = frozenset()
        # Copies share equal symbols and definitions, so that they also share terms and provers.
        self.symbols: dict[tuple[object, ...], Symbol] = {}
        self.inferred_definitions: dict[tuple[object, ...], Definition] = {}
        self.applied_lines: frozenset[str] = frozenset()
        self.decisions: tuple[Decision, ...] = ()

    def copy(self) -> Scope:
        """Copy the table. `labels` stays shared."""
        other = copy(self)
        other.table = self.table.copy()
        return other

    def resolve_choices[T](
        self, check: Callable[[Choices], T], *, is_lenient: bool = False, is_assumed: bool = False
    ) -> T:
        """Return the first interpretation of a given line that is well typed.

        An explicit line is rejected if it holds an ambiguity that is not a matter of convention.
        """
        results = enumerate_choices(check)
        first = next(results)
        for result in chain([first], results):
            if result.value is None or any(
                item.ambiguity.kind is not CONVENTION for item in result.deviations
            ):
                continue
            decision = None if is_lenient else result.find_decision(UNUSUAL, UNSUPPORTED)
            generalizes = any(item.ambiguity is Ambiguity.SINGLE_ENTRY for item in result.decisions)
            is_accepted = self.table.is_inferred or (is_assumed and not result.find_decision(UNSUPPORTED))
            if decision and (generalizes or not is_accepted):
                raise MathError(decision.describe_options(), decision.location)
            self.decisions += (decision,) if decision and not is_assumed else ()
            return result.value
        assert first.error is not None
        raise first.error

    def check_line[T](self, check: Callable[[TypeChecker], T]) -> T:
        return self.resolve_choices(lambda choices: run_type_check(self.table, check, choices))

    def assume_property(self, word: TokenFragment, subject: Term) -> None:
        name = " ".join(word.text.split())
        name = properties.PROPERTY_ALIASES.get(name, name)
        if name not in properties.PROPERTIES:
            raise word.build_error(
                f"{word.text!r} is not a property. {suggest_choices(name, properties.PROPERTIES)}"
            )
        if not properties.is_property_applicable(name, subject):
            raise word.build_error(
                f"{name!r} cannot be said of something {subject.shape[0]} by {subject.shape[1]}."
            )
        labels = frozenset([name.removeprefix("with ")])
        if not self.register_labels(labels):
            return
        self.givens, statements = properties.expand_property(self.givens, name, subject)
        for statement in statements:
            self.add_hypothesis(Hypothesis(statement, self.line, "given", labels | self.called))

    def register_labels(self, labels: frozenset[str]) -> bool:
        """Record `labels`, and return whether a hypothesis that has them is kept."""
        self.labels |= labels | self.called
        return not (labels | self.called) & self._dropped_labels

    def add_hypothesis(self, hypothesis: Hypothesis) -> None:
        if hypothesis.origin == "implied" or self.register_labels(hypothesis.labels):
            self.givens = self.givens.add_hypotheses(*prepend_conditions(hypothesis))

    def assume_defined(self, statement: Statement) -> None:
        """Assume only that the sides of a statement are defined."""
        if self._assumes_definedness:
            self.givens = self.givens.add_hypotheses(
                *prepend_conditions(Hypothesis(statement, self.line))[:-1]
            )
