"""Every interpretation of a relation: the usual one, and then each that could also be meant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.statements import Givens, Hypothesis, Statement, prepend_conditions
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.ambiguities import (
    NONCENTRALITY_KEY,
    UNUSUAL,
    Ambiguity,
    Choices,
    Selection,
    enumerate_choices,
)
from exactstat.proofs.frontend.corrections import Correction, list_corrections
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.inference.declarations import Declaration
from exactstat.proofs.frontend.inference.elaboration import (
    MAX_RETRY_COUNT,
    DeclarationError,
)
from exactstat.proofs.frontend.inference.generic import declare_generic
from exactstat.proofs.frontend.links import Assumption
from exactstat.proofs.frontend.name_readings import list_name_readings
from exactstat.proofs.frontend.options import MIN_SUPPORT_COUNT
from exactstat.proofs.frontend.readings import Reading, ReadingEnumerator
from exactstat.proofs.frontend.steps import Interpretation
from exactstat.proofs.frontend.symbols import SymbolTable
from exactstat.proofs.frontend.uncertainty import (
    describe_model_uncertainty,
    describe_notation_uncertainty,
    find_unstated_assumption,
)

MAX_READING_COUNT = 24
# A relation with more unknown names than this is unlikely to be proved by a rarer reading.
MAX_UNKNOWN_COUNT = 4
MAX_CORRECTION_COUNT = 14


class InterpretationBuilder(ReadingEnumerator):
    """Type-checks the relation in the scope of each reading, under each choice of notation."""

    def build_interpretations(self) -> Iterator[Interpretation]:
        if error := next((node for node in self.link.nodes if isinstance(node, MathError)), None):
            yield Interpretation("usual", None, self.environment.scope.givens, error)
            return
        usual, *others = self.base_readings
        rare = []
        is_well_typed = False
        for interpretation in self._interpret_reading(usual):
            if interpretation.category == "unusual":
                rare.append(interpretation)
            else:
                is_well_typed |= interpretation.statement is not None
                yield interpretation
        readings = (
            self._list_readings(usual, others, is_well_typed=is_well_typed)
            if self.infers
            else self._list_assumption_readings(usual)
        )
        has_many_unknowns = self.get_closure(usual).unknown_count > MAX_UNKNOWN_COUNT
        limit = MAX_READING_COUNT // 4 if has_many_unknowns else MAX_READING_COUNT
        ill_typed_count = 0
        for reading in islice((item for item in readings if item.category in self.allowed_categories), limit):
            interpretations = [
                item for item in self._interpret_reading(reading) if item.category != "unusual"
            ]
            yield from interpretations
            ill_typed_count += not any(item.statement for item in interpretations)
            if ill_typed_count > limit // 3 and not is_well_typed:
                break
        yield from rare

    @cached_property
    def _preferences(self) -> Selection:
        """The options that earlier steps took, and the convention for noncentrality that the prose states."""
        preferences = self.environment.preferences
        if "distribution" not in self.names.functions:
            return preferences
        option = self.environment.prose_assumptions.find_noncentrality_option(self.link.formula)
        return preferences if option is None else {**preferences, NONCENTRALITY_KEY: option}

    def build_base_interpretations(self) -> Iterator[Interpretation]:
        return (item for item in self._interpret_reading(self.base_readings[0]) if item.category != "unusual")

    def _list_readings(
        self, usual: Reading, others: list[Reading], *, is_well_typed: bool
    ) -> Iterator[Reading]:
        # An assumption changes no shape.
        assumed = list(self._list_assumption_readings(usual)) if is_well_typed else []
        options = list(self._list_option_readings(usual)) if is_well_typed else []
        yield from (reading for reading in (*options, *assumed) if reading.category in ("required", "stated"))
        if self.is_given:
            return
        yield from list_name_readings(self, usual)
        yield from (reading for reading in others if reading.category != "unstated")
        model = usual.variant.model
        for other in self.environment.models.list_column_variants(model, self.link.formula) if model else ():
            is_open = other.kind == "partitioned" or not self.environment.models.column_counts
            description = (
                f"the design has {other.bindings['p']} columns"
                if other.kind == "linear"
                else "one block is a single column"
            )
            yield replace(
                usual,
                category="conventional" if is_open else "unstated",
                variant=replace(usual.variant, model=other),
                description=description,
            )
        yield from (reading for reading in (*options, *assumed, *others) if reading.category == "unstated")
        for second in others[:1]:
            yield from (
                replace(reading, category="unstated")
                for reading in self._list_option_readings(second)
                if not is_well_typed
            )

    def _interpret_reading(self, reading: Reading) -> Iterator[Interpretation]:
        try:
            scope, declarations = self._build_scope(reading)
            givens = self._assume_relations(scope, (*self.premises, *reading.assumptions))
        except MathError as error:
            error = MathError(error.reason, self.link.sign.location)
            yield Interpretation(
                reading.category, None, self.environment.scope.givens, error, reading.description
            )
            return
        results = enumerate_choices(
            lambda choices: self.link.check_types(scope.table, choices), self._preferences
        )
        for result in results:
            category, description = reading.category, reading.description
            if any(item.ambiguity.kind is UNUSUAL for item in result.deviations):
                category, description = "unusual", result.deviations[-1].describe_options()
            elif result.deviations:
                if result.error or any(
                    self.environment.support[item.ambiguity, item.key] >= MIN_SUPPORT_COUNT
                    for item in result.deviations
                ):
                    continue
                category = "conventional" if category == "usual" else category
                if any(
                    item.ambiguity is Ambiguity.NONCENTRALITY and NONCENTRALITY_KEY in self._preferences
                    for item in result.deviations
                ):
                    category = "unstated"
                description = description or ", ".join(
                    f"{item.ambiguity.example} is {item.ambiguity.options[item.option]}"
                    for item in result.deviations
                )
            if category != "unusual" and (
                assumption := find_unstated_assumption(self, reading, result, declarations)
            ):
                category, description = (
                    "unstated",
                    " and ".join(dict.fromkeys(filter(None, [description, assumption]))),
                )
            inconclusive_reason = describe_notation_uncertainty(
                self, result, scope, declarations
            ) or describe_model_uncertainty(self, reading, result)
            interpretation = Interpretation(
                category,
                result.value,
                givens,
                result.error,
                description,
                inconclusive_reason,
                tuple(declarations),
                result.decisions,
                reading.override,
                partial(self._list_corrections, scope, declarations, is_ill_typed=result.error is not None),
            )
            yield interpretation
            if category == "usual" and declarations and (statement := _separate_indices(result.value)):
                yield replace(
                    interpretation,
                    category="unstated",
                    statement=statement,
                    description="the two indices differ",
                )

    def _list_corrections(
        self, scope: Scope, declarations: Sequence[Declaration], *, is_ill_typed: bool
    ) -> Iterator[tuple[Correction, Statement]]:
        left, right = self.link.nodes
        if not (
            declarations
            and isinstance(left, tree.Node)
            and isinstance(right, tree.Node)
            and self.link.relation == "="
        ):
            return
        defined = self.environment.parse_defined_name(left)
        is_letter = defined and defined.use.name == SymbolName(defined.use.name.base[0])
        if (is_letter and any(item.line for item in self.direct_declarations[:1])) or (
            is_ill_typed and self.may_have_one_observation
        ):
            return
        # A guessed definition may be out by a sign or a factor, as a loss is with and without its 1/2.
        has_uncertain_scale = defined or any(
            (":=" in item.text and not item.is_known and item.key.superscript == "()")
            or (item.key, self.link.formula.section) in self.environment.shadowed
            for item in self.direct_declarations
        )
        corrections = (
            item
            for item in list_corrections((left, right), transposes=is_ill_typed)
            if not (item.rescales and has_uncertain_scale)
        )
        for correction in islice(corrections, MAX_CORRECTION_COUNT):
            check = partial(replace(self.link, sides=correction.sides).check_types, scope.table)
            statement = next(enumerate_choices(check, self.environment.preferences)).value
            # Among small whole numbers, an edit may succeed by chance.
            if statement and any(side.symbols for side in statement.sides):
                yield correction, statement

    def _build_scope(self, reading: Reading) -> tuple[Scope, list[Declaration]]:
        """Build the scope of `reading`. A declaration that is not well typed yields to the next candidate."""

        def check(table: SymbolTable, choices: Choices) -> object:
            for item in (*self.premises, *reading.assumptions):
                item.link.check_types(table, choices)
            return self.link.check_types(table, choices)

        retry_count = 0
        while True:
            closure = self.get_closure(reading)
            try:
                scope, declarations = self.elaborator.build_scope(closure, check)
                break
            except DeclarationError as error:
                failed = next(item for item in closure.declarations if item.key == error.declaration.key)
                if (
                    (retry_count := retry_count + 1) > MAX_RETRY_COUNT
                    or failed.origin == "usage"
                    or failed in reading.variant.overrides[retry_count - 1 :]
                ):
                    raise
                use = closure.uses[failed]
                remaining = closure.alternatives[failed] or [
                    declare_generic(
                        self.environment, use, closure.variant, self.link.formula, is_scalar_formula=False
                    )
                ]
                override = replace(remaining[0], is_known=False)
                overrides = (
                    (override, replace(override, key=failed.key), *reading.variant.overrides)
                    if override.key != failed.key
                    else (override, *reading.variant.overrides)
                )
                reading = replace(reading, variant=replace(reading.variant, overrides=overrides))
        for line in reading.lines:
            declaration = Declaration(SymbolName(""), line)
            scope = self.elaborator.extend_scope(scope, declaration)
            declarations = [*declarations, declaration]
        return scope, declarations

    def _assume_relations(self, scope: Scope, assumptions: Sequence[Assumption]) -> Givens:
        hypotheses = [
            *prepend_conditions(Hypothesis(item.build_statement(scope), item.link.line, "step"))
            for item in assumptions
        ]
        return scope.givens.add_hypotheses(*hypotheses) if hypotheses else scope.givens


def _separate_indices(statement: Statement | None) -> Statement | None:
    """Return `statement` for i ≠ j, if it has just two free indices of one range."""
    if statement is None or statement.distinct_indices or len(statement.free_indices) != 2:
        return None
    first, second = sorted(statement.free_indices)
    return replace(statement, distinct_indices=(first, second)) if first.size == second.size else None
