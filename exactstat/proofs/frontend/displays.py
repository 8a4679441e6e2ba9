"""Turn the formulas of a page into steps, and carry what each establishes to those that follow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

from exactstat.documents.model import MathBlock, SourceText
from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_node
from exactstat.mathtext.tokens import MathError, Token
from exactstat.proofs.frontend.display.chains import parse_display
from exactstat.proofs.frontend.groups import (
    LinkGroup,
    describe_layout_ambiguity,
    describe_unread_annotation,
    is_bound,
    is_equation_to_solve,
)
from exactstat.proofs.frontend.inference.conventions import find_cue
from exactstat.proofs.frontend.inference.elaboration import Elaborator
from exactstat.proofs.frontend.inference.environment import Environment
from exactstat.proofs.frontend.inference.page import PageFormula
from exactstat.proofs.frontend.interpretations import InterpretationBuilder
from exactstat.proofs.frontend.links import Assumption, Link
from exactstat.proofs.frontend.page_state import PageState
from exactstat.proofs.frontend.roles import (
    Classification,
    classify_relation,
    is_hypothesis,
)
from exactstat.proofs.frontend.steps import (
    CalculationResult,
    Interpretation,
    Interpretations,
    Obligation,
    Step,
    Verdict,
)

type Resolver = Callable[[Obligation], tuple[Verdict, Interpretation | None]]
type CalculationChecker = Callable[
    [Sequence[Sequence[Token]], Sequence[str]], Sequence[CalculationResult | None]
]

# Arithmetic on whole numbers below this is exact. Any other number may be rounded.
MIN_ROUNDED_INTEGER = 100
_OPERAND_COMMANDS = ("\\infty", "\\prod", "\\int", "\\ref", "\\mp", "!", "\\otimes", "\\binom")


@dataclass
class StepBuilder:
    environment: Environment
    resolve: Resolver
    check_calculations: CalculationChecker | None
    infers: bool
    non_claim_count: int = 0
    _verdicts: dict[Link, Verdict] = field(default_factory=dict)
    _is_mistake: bool = False
    _previous: PageFormula | None = None

    def __post_init__(self) -> None:
        self._elaborator = Elaborator(self.environment)
        self._page_state = PageState(self.environment)
        self._numbers = count(1)

    def build_problem_step(self, math: SourceText, error: MathError, source: str = "") -> Step:
        step = Step(
            next(self._numbers), math.span.path, math.map_location(error.location), math.span.cell, source
        )
        givens = self.environment.scope.givens
        self.resolve(Obligation(step, lambda: [Interpretation("usual", None, givens, error)]))
        return step

    def process_inline_math(self, math: MathBlock) -> None:
        """Record the definitions and assumptions in `math`. Inline math yields no steps."""
        for formula in self.environment.page.formulas_by_math.get(id(math), ()):
            for index in range(len(formula.chain.relations)):
                link = Link(formula, index)
                if link.relation not in ("=", "<", ">", "<=", ">=", "!=") or any(
                    isinstance(n, MathError) for n in link.nodes
                ):
                    continue
                builder = InterpretationBuilder(self.environment, self._elaborator, link)
                is_definable = link.relation == "=" and any(
                    map(self.environment.parse_defined_name, link.nodes)
                )
                classification = (
                    classify_relation(builder) if is_definable or is_hypothesis(link) else Classification()
                )
                verdict: Verdict = "premise" if classification.role == "premise" else "undecided"
                if classification.role == "definition":
                    verdict = "definition"
                elif classification.definitions:
                    builder.allowed_categories = ("conventional",)
                    step = Step(
                        0,
                        math.span.path,
                        link.sign.location,
                        fallback=classification.fallback,
                        is_inline=True,
                    )
                    verdict, interpretation = self.resolve(Obligation(step, builder.build_interpretations))
                    self._page_state.record_interpretation(link, verdict, interpretation)
                self._page_state.record_outcome(link, builder, classification, verdict)

    def build_steps(self, math: MathBlock, *, is_mistake: bool) -> Iterator[Step]:
        self._is_mistake = is_mistake
        formulas = self.environment.page.formulas_by_math[id(math)]
        self._continue_previous_display(formulas)
        groups: list[LinkGroup] = []
        for formula in formulas:
            if formula.chain.connective not in ("and", "where") or not groups:
                groups.append(LinkGroup(formula.chain.connective, []))
            groups[-1].formulas.append(formula)
            groups[-1].links += [Link(formula, index) for index in range(len(formula.chain.relations))]
        layout_ambiguity = describe_layout_ambiguity(
            formulas, groups, is_given=not self.infers or bool(self.environment.scope.table.bindings)
        )
        premises: list[Link] = []
        run: list[Link] = []
        for position, group in enumerate(groups):
            if group.connective not in ("implies", "iff"):
                run = []
            following = groups[position + 1].connective if position + 1 < len(groups) else ""
            for formula in group.formulas:
                yield from self._check_fragment(
                    formula, has_other_chains=any(f.chain.relations for f in formulas)
                )
                calculations = self._check_calculations(formula)
                for link in (link for link in group.links if link.formula is formula):
                    is_solved = link.is_set_equal or (
                        not run and is_equation_to_solve(link, groups[position:])
                    )
                    precedes_iff = not run and group.connective != "iff" and following == "iff"
                    local_declarations = (
                        [
                            other
                            for other in group.links
                            if self._verdicts.get(other) == "premise" and not is_hypothesis(other)
                        ]
                        if precedes_iff or is_solved
                        else []
                    )
                    yield self._check_link(
                        link,
                        groups,
                        position,
                        [*premises, *run, *local_declarations],
                        calculations[link.index],
                        layout_ambiguity,
                        is_solved=is_solved,
                        precedes_iff=precedes_iff,
                    )
                    premises += [link] * is_solved
                yield from self._check_braces(formula)
            run += group.links
        self._previous = formulas[-1] if formulas else None

    def _continue_previous_display(self, formulas: list[PageFormula]) -> None:
        """If `formulas` start with a relation, use the last side of the previous display as its left side."""
        previous = self._previous
        if (
            formulas
            and previous
            and not formulas[0].chain.sides[0]
            and formulas[0].position - previous.position <= 2
        ):
            formulas[0].nodes[0] = previous.nodes[-1]
            formulas[0].may_continue = bool(formulas[0].before)
            for name in ("signatures", "signature"):
                vars(formulas[0]).pop(name, None)

    def _check_fragment(self, formula: PageFormula, *, has_other_chains: bool) -> Iterator[Step]:
        """Count `formula` as a non-claim if it has no relation, or as unread if it may contain one."""
        chain = formula.chain
        if chain.relations:
            return
        unknown = next(
            (
                token
                for token in chain.sides[0]
                if token.kind == "unknown" and token.text not in _OPERAND_COMMANDS
            ),
            None,
        )
        if error := chain.error or (
            unknown and MathError(f"{unknown.text} is not read here.", unknown.location)
        ):
            yield self.build_problem_step(formula.math, error)
        elif has_other_chains and not chain.label and chain.connective in ("", "and"):
            yield self.build_problem_step(
                formula.math, MathError("There is no relation here to check.", chain.location)
            )
        else:
            self.non_claim_count += 1

    def _check_calculations(self, formula: PageFormula) -> Sequence[CalculationResult | None]:
        chain = formula.chain
        numbers = [token.text for side in chain.sides for token in side if token.kind == "number"]
        may_be_rounded = any(
            not text.isdigit() or len(text) >= len(str(MIN_ROUNDED_INTEGER)) for text in numbers
        )
        if (
            self.check_calculations
            and numbers
            and (may_be_rounded or any(sign.text == "≈" for sign in chain.relations))
        ):
            return self.check_calculations(chain.sides, [sign.text for sign in chain.relations])
        return [None] * len(chain.relations)

    def _check_braces(self, formula: PageFormula) -> Iterator[Step]:
        """Yield a step for each underbrace in `formula` whose label starts with a relation."""
        for node in tree.walk_nodes(tuple(formula.nodes)):
            if isinstance(node, tree.Annotated) and node.annotation and node.annotation[0].kind == "relation":
                [chain] = parse_display("0", node.location)
                chain.append_tokens(node.annotation)
                brace = replace(formula, chain=chain)
                brace.nodes[0] = node.items[0]
                yield self._check_link(Link(brace, 0), [LinkGroup("", [brace])], 0, [], None, "")

    def _check_link(
        self,
        link: Link,
        groups: list[LinkGroup],
        position: int,
        earlier: list[Link],
        calculation: CalculationResult | None,
        layout_ambiguity: str,
        *,
        is_solved: bool = False,
        precedes_iff: bool = False,
    ) -> Step:
        formula, group = link.formula, groups[position]
        math = formula.math
        builder, inconclusive_reason = self._create_builder(
            link,
            [
                other
                for other in dict.fromkeys(earlier)
                if self._verdicts.get(other) not in ("proved", "rounded", "refuted", "definition")
            ],
            group,
        )
        classification = Classification() if self._is_mistake else classify_relation(builder)
        if classification.role == "definition" and classification.definitions:
            body = (
                link.nodes[0]
                if classification.definitions[0].declaration.text.endswith(
                    format_node(link.nodes[0]) if isinstance(link.nodes[0], tree.Node) else "?"
                )
                else link.nodes[1]
            )
            builder = InterpretationBuilder(
                self.environment, self._elaborator, replace(link, sides=(body, body))
            )
        step = Step(
            next(self._numbers),
            math.span.path,
            math.map_location(link.sign.location),
            math.span.cell,
            link.text,
            classification.role,
            classification.fallback,
            reason=formula.chain.reasons.get(link.index, ""),
            may_be_counterexample=bool(find_cue("denies", f"{formula.before} {formula.after}")),
        )
        step.inconclusive_reason = (
            describe_unread_annotation(link)
            or inconclusive_reason
            or layout_ambiguity
            or classification.inconclusive_reason
        )
        if calculation and classification.role == "claim":
            step.role, step.calculation = "calculation", calculation
        elif step.role == "claim" and (is_solved or precedes_iff):
            step.role, step.fallback = (
                ("solved", None) if builder.is_given or is_solved else ("claim", "premise")
            )
        elif step.role == "claim" and not step.fallback:
            is_antecedent = (
                position + 1 < len(groups)
                and groups[position + 1].connective == "implies"
                and group.connective not in ("implies", "iff")
            )
            if is_bound(link) and any(
                not is_bound(other) for other in group.links if other.formula is not formula
            ):
                step.fallback = "premise"
            elif is_antecedent and (
                len(formula.chain.relations) == 1 or formula.signatures[link.index + 1] == "0"
            ):
                step.fallback = "conditional"
        if step.fallback in ("premise", "definition"):
            builder.allowed_categories = ("required", "stated", "conventional")
        converses, is_refutable = self._build_converses(link, groups, position, earlier)
        obligation = Obligation(
            step,
            builder.build_interpretations,
            converses,
            is_refutable and builder.is_given,
            self._build_transitive_link(link),
        )
        verdict, interpretation = self.resolve(obligation)
        self._verdicts[link] = verdict
        self._page_state.record_noncentrality(verdict, interpretation)
        if self.infers:
            self._page_state.record_interpretation(link, verdict, interpretation)
            self._page_state.record_outcome(link, builder, classification, verdict)
        return step

    def _create_builder(
        self, link: Link, earlier: list[Link], group: LinkGroup
    ) -> tuple[InterpretationBuilder, str]:
        create = partial(InterpretationBuilder, self.environment, self._elaborator, infers=self.infers)
        premises, inconclusive_reason = [], ""
        for other in earlier:
            assumption = Assumption(
                other, True, ranges_over_indices=self.infers and not create(other).is_given
            )
            if any(item.statement for item in create(other, [assumption]).build_base_interpretations()):
                premises.append(assumption)
            else:
                inconclusive_reason = "It may depend on a step that could not be used."
        formula = link.formula
        conditions = [
            Link(replace(formula, chain=chain), index)
            for chain in formula.chain.conditions
            for index in range(len(chain.relations))
        ]
        conditions += [
            other
            for other in group.links
            if other.formula is not formula
            and not is_bound(link)
            and (is_bound(other) or other.formula.chain.connective == "where")
        ]
        candidate_assumptions = [Assumption(other, True, is_required=True) for other in conditions]
        builder = create(link, premises, candidate_assumptions)
        if self.infers and not self._is_mistake:
            builder.candidate_assumptions = [
                *candidate_assumptions,
                *self._page_state.select_assumptions(builder),
            ]
        return builder, inconclusive_reason

    def _build_converses(
        self, link: Link, groups: list[LinkGroup], position: int, earlier: list[Link]
    ) -> tuple[list[Interpretations], bool]:
        """Return the converses that `\\iff` before `link` claims, and whether they can be refuted."""
        group = groups[position]
        if group.connective != "iff" or not position or link is not group.links[-1]:
            return [], True
        start = position - 1
        while start and groups[start].connective == "iff":
            start -= 1
        targets = [*other.links for other in groups[start:position]]
        solved_links = [
            other
            for other in earlier
            if other.is_set_equal
            and other not in targets
            and not any(other in g.links for g in groups[start:])
        ]
        # After P ⟹ A ⟺ B, both sides follow from P, which says nothing of how they are related.
        has_antecedent = groups[start].connective == "implies"
        pairs = [(group.links, targets), (targets, group.links)][: 1 + has_antecedent]
        create = partial(InterpretationBuilder, self.environment, self._elaborator, infers=self.infers)
        converses: list[Interpretations] = [
            create(
                target,
                [
                    Assumption(source, True, ranges_over_indices=False)
                    for source in [*solved_links * (not has_antecedent), *sources]
                ],
            ).build_base_interpretations
            for sources, goals in pairs
            for target in goals
        ]
        return converses, not has_antecedent

    def _build_transitive_link(self, link: Link) -> Interpretations | None:
        """Return the relation that skips the left side of `link`, if the link before it is refuted."""
        previous = next((other for other in reversed(self._verdicts) if other.formula is link.formula), None)
        if previous is None or self._verdicts[previous] != "refuted" or previous.relation != "=":
            return None
        transitive_link = replace(link, sides=(previous.nodes[0], link.nodes[1]))
        return InterpretationBuilder(
            self.environment, self._elaborator, transitive_link, infers=self.infers
        ).build_base_interpretations
