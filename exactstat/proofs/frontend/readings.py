"""The readings of a relation: each choice of model, meaning of a name, and assumption."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.inference.conventions import Option, get_cue
from exactstat.proofs.frontend.inference.declarations import Declaration, DeclarationVariant
from exactstat.proofs.frontend.inference.elaboration import (
    Closure,
    Elaborator,
)
from exactstat.proofs.frontend.inference.environment import Environment
from exactstat.proofs.frontend.inference.models import InferredModel
from exactstat.proofs.frontend.inference.names import NameCollector
from exactstat.proofs.frontend.links import Assumption, Link
from exactstat.proofs.frontend.options import OptionSelector
from exactstat.proofs.frontend.steps import InterpretationCategory

FULL_RANK_ASSUMPTION = "the design has full column rank"


@dataclass(frozen=True)
class Reading:
    """The model, declarations and assumptions of an interpretation, without its choices of notation."""

    category: InterpretationCategory
    variant: DeclarationVariant
    description: str = ""
    lines: tuple[str, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    adapts_variant: bool = True
    override: Declaration | None = None


@dataclass
class ReadingEnumerator:
    """`premises` always hold for `link`. Each of `candidate_assumptions` is a group of relations that may."""

    environment: Environment
    elaborator: Elaborator
    link: Link
    premises: Sequence[Assumption] = ()
    candidate_assumptions: Sequence[Assumption] = ()
    infers: bool = True
    allowed_categories: tuple[InterpretationCategory, ...] = (
        "required",
        "stated",
        "conventional",
        "unstated",
    )
    _closures: dict[Reading, Closure] = field(default_factory=dict)

    @cached_property
    def names(self) -> NameCollector:
        return self.link.collect_names(self.environment.page)

    @cached_property
    def prose(self) -> str:
        return self.link.formula.section.get_prose(self.link.formula.position + 1)

    @cached_property
    def is_given(self) -> bool:
        """Whether given lines declare every name."""
        uses = (use for use in self.names.uses if not use.is_condition or use.name.base.endswith(")"))
        return not self.infers or all(
            self.environment.is_given(use)
            or (use.is_condition and use.name not in self.environment.definitions)
            for use in uses
        )

    @cached_property
    def is_rank_deficient(self) -> bool:
        return self.environment.prose_assumptions.may_be_rank_deficient(self.link.formula)

    @cached_property
    def base_readings(self) -> list[Reading]:
        """One reading for each model, the one that explains most names first."""
        environment, formula = self.environment, self.link.formula
        if self.is_given:
            return [Reading("usual", DeclarationVariant(None))]
        has_givens = bool(environment.scope.table.bindings)
        models = environment.models.list_models(formula, uses_defaults=not has_givens)
        readings = [self._build_model_reading(model) for model in models]
        if re.search(r"\b[XZ]'", formula.signature):
            readings.sort(
                key=lambda item: item.variant.model is not None and item.variant.model.kind == "simple"
            )
        generic = Reading("usual", DeclarationVariant(None))
        readings = [generic, *(item for item in readings if not self._is_coincidence(item))]
        readings.sort(
            key=lambda item: (
                self._count_unknown_names(item),
                not (has_givens or (item.variant.model and item.variant.model.is_recognized)),
            )
        )
        fewest = self._count_unknown_names(readings[0])
        usual, *others = readings
        result = [usual]
        for reading in others:
            model = reading.variant.model
            if self._count_unknown_names(reading) > fewest and (
                model or not (fewest or self._has_only_data(usual))
            ):
                continue
            is_plausible = (
                model is None
                or not model.is_recognized
                or not usual.variant.model
                or environment.models.is_mentioned(model, formula)
            )
            if (
                model
                and not model.is_recognized
                and usual.variant.model
                and usual.variant.model.is_recognized
            ):
                is_plausible = False
            category: InterpretationCategory = (
                "conventional" if is_plausible and reading.category == "usual" else "unstated"
            )
            result.append(
                replace(
                    reading,
                    category=category,
                    description=reading.description
                    or (f"it is about the {model.kind} model" if model else ""),
                )
            )
        return result

    def _is_coincidence(self, reading: Reading) -> bool:
        """Whether the page has no evidence of the model, and the relation only shares letters with it."""
        model = reading.variant.model
        names = {use.name for use in self.names.uses if not use.is_condition}
        is_plain = all(
            len(name.base) == 1 and name.accents in ((), ("bar",))
            for name in names
            if name.subscript or name.base not in ("mu", "sigma")
        )
        return bool(
            model and not model.is_recognized and is_plain and self.get_closure(reading).variant.is_random
        )

    def _has_only_data(self, reading: Reading) -> bool:
        """Whether the relation has moments, and names nothing that the model of `reading` makes random."""
        model = reading.variant.model
        bases = {use.name.base.lower() for use in self.names.uses if not use.is_condition}
        is_random = self.get_closure(reading).variant.is_random
        return model is not None and is_random and bases <= {"x", "n", "mu", "sigma", "s"}

    def _build_model_reading(self, model: InferredModel) -> Reading:
        is_normal = self.environment.page.has_mentioned(get_cue("normal"), self.link.formula) or any(
            moment.is_normal for moments in self.environment.moments.values() for moment in moments
        )
        is_law = "distribution" in self.names.functions or self.link.relation == "⊥"
        variables = frozenset(
            use.name._replace(superscript="")
            for use in self.link.collect_chain_names(self.environment.page).uses
            if use.is_variable
        )
        variant = DeclarationVariant(model, is_law, is_normal or is_law, variables)
        if model.kind == "linear" and self.is_rank_deficient:
            text = model.expand_line("<X> : matrix(<n>, <p>)\nassume <n> > <p>")
            design = Declaration(SymbolName(model.bindings["X"]), text, is_primitive=True)
            variant = replace(variant, overrides=(design,))
        lines = tuple(
            model.expand_line(option.lines)
            for option in model.template.options
            if option.name == "intercept"
            and self.environment.page.has_mentioned(option.stated, self.link.formula)
            and not re.search(r"(?:no|without(?: an| the)?) intercept", self.prose)
        )
        if is_law and not is_normal:
            return Reading("unstated", variant, "the errors are normal", lines)
        return Reading("usual", variant, lines=lines)

    def _count_unknown_names(self, reading: Reading) -> int:
        return self.get_closure(reading).unknown_count

    @cached_property
    def direct_declarations(self) -> list[Declaration]:
        """The usual declarations of the names that the relation itself uses."""
        closure = self.get_closure(self.base_readings[0])
        return [
            item
            for use in self.names.uses
            if (item := closure.find_declaration(self.environment.list_keys(use)))
        ]

    @property
    def may_have_one_observation(self) -> bool:
        """Whether X may be one observation, as in `E[X e] = 0`. With `X'X` it is the design matrix."""
        signature = self.link.formula.signature
        return bool(re.search(r"\b[XZ](?![a-zA-Z])", signature)) and not re.search(
            r"\b([XZ](?:_\d)?)' \1(?!\w)", signature
        )

    @property
    def _has_estimate(self) -> bool:
        """Whether the relation tells an estimate from its parameter by a hat."""
        return any(item.key.accents and item.can_be_free for item in self.direct_declarations)

    def get_closure(self, reading: Reading) -> Closure:
        if (self.is_given and not reading.assumptions and not self.premises) or not self.infers:
            return Closure(reading.variant)
        if reading not in self._closures:
            names = NameCollector(self.environment.page.is_name)
            parts = [
                self.names,
                *(
                    item.link.collect_names(self.environment.page)
                    for item in (*self.premises, *reading.assumptions)
                ),
            ]
            for part in (*parts, *(self.elaborator.collect_line_names(line) for line in reading.lines)):
                names.uses += part.uses
                names.functions |= part.functions
            self._closures[reading] = self.elaborator.resolve_names(
                names, reading.variant, self.link.formula, frees_variables=reading.adapts_variant
            )
        return self._closures[reading]

    def _list_assumption_readings(self, usual: Reading) -> Iterator[Reading]:
        if required := tuple(item for item in self.candidate_assumptions if item.is_required):
            description = " and ".join(dict.fromkeys(item.description for item in required))
            yield replace(usual, category="required", description=description, assumptions=required)
        stated = tuple(item for item in self.candidate_assumptions if item.is_stated and not item.group)
        groups: dict[object, list[Assumption]] = {}
        for item in self.candidate_assumptions:
            groups.setdefault(item.group or item, []).append(item)
        assumption_sets = [stated] * (len(stated) > 1) + [tuple(group) for group in groups.values()]
        if (
            len(unstated := tuple(item for item in self.candidate_assumptions if not item.group))
            > max(1, len(stated))
            and self.get_closure(usual).unknown_count
        ):
            assumption_sets.append(unstated)
        for assumption_set in assumption_sets:
            category: InterpretationCategory = (
                "stated" if all(item.is_stated for item in assumption_set) else "unstated"
            )
            if (self.is_given and category == "unstated") or (assumption_set[0].group and self._has_estimate):
                continue
            description = " and ".join(dict.fromkeys(item.description for item in assumption_set))
            overrides = [self._convert_to_override(item, usual) for item in assumption_set]
            variant = replace(usual.variant, overrides=(*usual.variant.overrides, *filter(None, overrides)))
            assumptions = tuple(
                item for item, override in zip(assumption_set, overrides, strict=True) if override is None
            )
            yield replace(
                usual,
                category=category if usual.category == "usual" else "unstated",
                description=description,
                assumptions=assumptions,
                variant=variant,
            )

    def _convert_to_override(self, assumption: Assumption, usual: Reading) -> Declaration | None:
        """Return `assumption` as a definition if it gives a free symbol a value, as `X = Q R` does."""
        link = assumption.link
        if self.is_given or link.relation != "=" or assumption.group:
            return None
        for definition in self.environment.build_definitions(link.formula, link.index, link.index + 1)[:1]:
            free_keys = {item.key for item in self.get_closure(usual).declarations if ":=" not in item.text}
            if definition.declaration.key in free_keys:
                return definition.declaration
        return None

    def _list_option_readings(self, base: Reading) -> Iterator[Reading]:
        model = base.variant.model
        if model is None:
            return
        closure = self.get_closure(base)
        selector = OptionSelector(self.environment, self.link, model, closure, self._has_estimate)
        for option in filter(selector.is_relevant, model.template.options):
            is_stated = base.category == "usual" and selector.is_stated(option)
            reading = self._apply_option(base, option, "stated" if is_stated else "unstated")
            if reading.lines != base.lines or reading.variant != base.variant:
                yield reading
        if model.kind == "linear" and self.is_rank_deficient:
            full_rank = Option("rank", FULL_RANK_ASSUMPTION, "assume <X> has full column rank")
            yield self._apply_option(base, full_rank, "unstated")
        if closure.variant.is_random and not base.variant.is_normal and "Var" in self.names.functions:
            yield replace(
                base,
                category="unstated",
                variant=replace(base.variant, is_normal=True),
                description="the errors are normal",
            )

    def _apply_option(self, base: Reading, option: Option, category: InterpretationCategory) -> Reading:
        model = base.variant.model
        assert model is not None
        lines = filter(None, model.expand_line(option.lines).split("\n"))
        overrides = [
            self.environment.parse_override(text) for text in map(model.expand_line, option.overrides) if text
        ]
        variant = replace(base.variant, overrides=(*overrides, *base.variant.overrides))
        return replace(
            base,
            category=category,
            variant=variant,
            description=option.wording,
            lines=tuple(dict.fromkeys([*base.lines, *lines])),
        )
