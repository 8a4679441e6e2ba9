"""What the steps so far have established: definitions, conventions and relations that may be assumed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, islice

from exactstat.mathtext import tree
from exactstat.proofs.frontend.ambiguities import NONCENTRALITY_KEY, Ambiguity
from exactstat.proofs.frontend.inference.conventions import find_cue
from exactstat.proofs.frontend.inference.environment import Environment, PageDefinition
from exactstat.proofs.frontend.inference.page import PageFormula
from exactstat.proofs.frontend.interpretations import InterpretationBuilder
from exactstat.proofs.frontend.links import Assumption, Link
from exactstat.proofs.frontend.roles import (
    Classification,
    is_derivative,
    is_hypothesis,
    sets_derivative_to_zero,
)
from exactstat.proofs.frontend.steps import (
    Interpretation,
    Verdict,
)

MAX_ASSUMPTION_COUNT = 5
# In sentences: how long a relation may be used by any step of its section, by one that shares a name,
# and by one that shares an unknown name.
ADJACENT_DISTANCE = 3
NEAR_DISTANCE = 8
FAR_DISTANCE = 60
# A premise further back may have been a special case, so a step that needs it is conditional.
PREMISE_DISTANCE = 12
PAGE_CONVENTIONS = (Ambiguity.MATRIX_SLICE, Ambiguity.STANDARD_ERROR, Ambiguity.ONES, Ambiguity.SAMPLE_MOMENT)


@dataclass
class PageState:
    environment: Environment
    _facts: list[Assumption] = field(default_factory=list)
    _derivatives: list[Link] = field(default_factory=list)

    def select_assumptions(self, builder: InterpretationBuilder) -> list[Assumption]:
        """Select the relations of the page that the link of `builder` may rest on."""
        selected = list(islice(self._list_relevant_facts(builder), MAX_ASSUMPTION_COUNT))
        return [*self._list_stationary_conditions(builder.link, selected), *selected]

    def _list_relevant_facts(self, builder: InterpretationBuilder) -> Iterator[Assumption]:
        link = builder.link
        page, formula = self.environment.page, link.formula
        names = {use.name[:2] for use in builder.names.uses}
        closure = builder.get_closure(builder.base_readings[0])
        unknown_names = {
            item.key[:2] for item in closure.declarations if item.shapes or item.origin == "usage"
        }
        mentions_null = bool(find_cue("null", page.sentences[formula.position]))
        for fact in chain(self._list_following_relations(formula), reversed(self._facts)):
            other = fact.link
            distance = formula.position - other.formula.position
            is_local = other.formula.section is formula.section
            if distance > FAR_DISTANCE and not is_local:
                return
            is_near = is_local and (distance <= NEAR_DISTANCE or fact.is_stated or is_hypothesis(other))
            relevant_names = names if is_near else set()
            relevant_names = relevant_names | unknown_names if distance <= FAR_DISTANCE else relevant_names
            is_relevant = (is_local and distance <= ADJACENT_DISTANCE) or (
                relevant_names
                and any(use.name[:2] in relevant_names for use in other.collect_names(page).uses)
            )
            if not is_relevant or other.formula is formula or other.text == link.text:
                continue
            is_same_sentence = distance == 0 and not other.formula.math.is_display
            is_in_force = (
                mentions_null
                if is_hypothesis(other)
                else fact.is_stated and is_local and distance <= PREMISE_DISTANCE
            )
            yield replace(fact, is_stated=is_same_sentence or is_in_force)

    def _list_following_relations(self, formula: PageFormula) -> Iterator[Assumption]:
        """Yield the inline relations that follow `formula` in its sentence or in the next."""
        for other in self.environment.page.list_formulas(formula.position, formula.position + 2):
            if not other.math.is_display and other.math.span.start > formula.math.span.start:
                for index, sign in enumerate(other.chain.relations):
                    if sign.text in ("=", ">", ">=", "!="):
                        yield Assumption(Link(other, index), other.position == formula.position)

    def _list_stationary_conditions(self, link: Link, facts: Sequence[Assumption]) -> list[Assumption]:
        """Return the assumptions that the latest derivatives of the section are 0."""
        formula = link.formula
        derivatives = [
            item
            for item in self._derivatives
            if item.formula.section is formula.section and item.formula is not formula
        ][-2:]
        if not derivatives:
            return []
        prose = " ".join(
            self.environment.page.sentences[derivatives[0].formula.position : formula.position + 1]
        )
        zero = tree.Number(link.sign.location, "0", Fraction(0))
        is_stated = bool(find_cue("solves", prose)) or any(
            sets_derivative_to_zero(item.link) for item in facts
        )
        return [
            Assumption(
                replace(item, sides=(item.formula.nodes[0], zero)),
                is_stated,
                "stationary",
                ranges_over_indices=False,
            )
            for item in derivatives
        ]

    def record_noncentrality(self, verdict: Verdict, interpretation: Interpretation | None) -> None:
        """Fix the page's convention for noncentrality at the option of a proved `interpretation`."""
        for decision in interpretation.decisions if interpretation and verdict == "proved" else ():
            if decision.ambiguity is Ambiguity.NONCENTRALITY:
                self.environment.preferences[NONCENTRALITY_KEY] = decision.option

    def record_interpretation(
        self, link: Link, verdict: Verdict, interpretation: Interpretation | None
    ) -> None:
        """Count a proof of `link` as support for the declarations and notation of `interpretation`."""
        environment = self.environment
        if interpretation is None:
            return
        if verdict == "conditional":
            environment.support[interpretation.description] += 1
            defined = environment.parse_defined_name(link.nodes[0])
            if (override := interpretation.override) and defined and override.key in defined.keys:
                environment.add_definition(PageDefinition(override, link.formula))
        if verdict != "proved":
            return
        for decision in interpretation.decisions:
            if decision.ambiguity in PAGE_CONVENTIONS:
                key = decision.ambiguity, decision.key
                is_consistent = environment.preferences.get(key, decision.option) == decision.option
                environment.support[key] = environment.support[key] + 1 if is_consistent else 1
                environment.preferences[key] = decision.option
        if (override := interpretation.override) and "random" not in override.text:
            environment.add_definition(PageDefinition(override, link.formula))
        uses = link.collect_names(environment.page).uses
        keys = {key for use in uses for key, _ in environment.list_keys(use)}
        for declaration in interpretation.declarations:
            if declaration.key in keys or "random" in declaration.text:
                environment.support[declaration] += 1
                environment.confirmed |= {(declaration.key, link.formula.section), (declaration.key, None)}

    def record_outcome(
        self, link: Link, builder: InterpretationBuilder, classification: Classification, verdict: Verdict
    ) -> None:
        formula = link.formula
        if link.index == 0 and link.relation == "=" and is_derivative(formula.signatures[0]):
            self._derivatives.append(link)
        if verdict in ("proved", "rounded"):
            # The page has now said what a name of uncertain meaning stands for.
            keys = {definition.declaration.key for definition in classification.definitions}
            if keys and any(item.key in keys and not item.is_known for item in builder.direct_declarations):
                for definition in classification.definitions:
                    self.environment.add_definition(definition)
            return
        is_defined = classification.role == "definition" or (
            verdict != "conditional" and classification.fallback in ("definition", "undecided")
        )
        for definition in classification.definitions:
            if verdict != "conditional" and (is_defined or verdict != "unread"):
                self.environment.add_definition(replace(definition, is_alternative=not is_defined))
        if not is_defined and verdict != "refuted":
            self.environment.constrained_names |= {
                use.name[:2] for use in link.collect_names(self.environment.page).uses
            }
        defined = self.environment.parse_defined_name(link.nodes[0])
        is_numeric = not self.environment.page.collect_names([link.nodes[1]]).uses and isinstance(
            link.nodes[1], tree.Node
        )
        if (
            defined
            and link.index == 0
            and link.relation == "="
            and verdict in ("premise", "unread")
            and not is_numeric
            and formula.math.is_display
            and formula not in self.environment.models.equations
        ):
            is_primitive = any(
                item.key in defined.keys and item.is_primitive for item in builder.direct_declarations
            )
            self.environment.shadowed |= {(key, formula.section) for key in defined.keys if not is_primitive}
        is_alternative = is_hypothesis(link) and link.relation == "!="
        has_data = any(
            isinstance(node, tree.Number) and node.value not in (0, 1, 2)
            for node in tree.walk_nodes(link.nodes)
        )
        is_usable = link.relation in ("=", "<", ">", "<=", ">=") and all(
            isinstance(node, tree.Node) for node in link.nodes
        )
        if is_usable and not (
            is_defined
            or is_alternative
            or has_data
            or verdict == "refuted"
            or formula in self.environment.models.equations
        ):
            is_stated = verdict == "premise" or (
                not formula.math.is_display and bool(find_cue("assumes", formula.before))
            )
            self._facts.append(Assumption(link, is_stated, ranges_over_indices=not builder.is_given))
