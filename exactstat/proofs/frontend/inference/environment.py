"""The meanings that a name may have at one point of a page, in order of authority."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from exactstat.mathtext import tree
from exactstat.mathtext.commands import GREEK
from exactstat.mathtext.formatter import format_node
from exactstat.mathtext.parser import parse_math
from exactstat.proofs.core.language.terms import INDEX_PLACEHOLDER, SymbolName
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.inference.declarations import (
    Declaration,
    DeclarationVariant,
    Origin,
    declare_array_summaries,
    declare_quantity,
    get_function_key,
    match_description,
    match_quantities,
)
from exactstat.proofs.frontend.inference.distributions import Moment, collect_moments
from exactstat.proofs.frontend.inference.models import ModelFinder
from exactstat.proofs.frontend.inference.names import NameUse, format_name_latex, list_name_keys
from exactstat.proofs.frontend.inference.page import Page, PageFormula
from exactstat.proofs.frontend.inference.prose_assumptions import ProseAssumptions
from exactstat.proofs.frontend.symbols import build_labelled_name, parse_identifier
from exactstat.proofs.frontend.type_checker.references import FUNCTIONS, RESERVED

# A definition that follows its use by more sentences than this may be about something else.
MAX_FORWARD_DISTANCE = 2

_VARIANCE_LETTER = re.compile(r"[sS]igma|Omega|Psi|Lambda|Gamma|w|[CDGIKRSVW]")


@dataclass(frozen=True)
class PageDefinition:
    """`declaration` as `formula` states it. An `alternative` is tried only after the usual meanings."""

    declaration: Declaration
    formula: PageFormula
    is_alternative: bool = False


@dataclass(frozen=True)
class DefinedName:
    """The left side of a possible definition: its `use`, and the `keys` that it would declare."""

    use: NameUse
    keys: tuple[SymbolName, ...]


class Environment:
    """`scope` holds the given lines in force, and `formula` is the one being checked."""

    def __init__(self, page: Page, scope: Scope) -> None:
        self.page = page
        self.scope = scope
        self.models = ModelFinder(page)
        self.moments = collect_moments(page)
        self.prose_assumptions = ProseAssumptions(page)
        self.definitions: dict[SymbolName, list[PageDefinition]] = defaultdict(list)
        self.confirmed: set[tuple[SymbolName, object]] = set()
        self.preferences: dict[tuple[Ambiguity, Hashable], int] = {}
        self.constrained_names: set[tuple[str, tuple[str, ...]]] = set()
        self.shadowed: set[tuple[SymbolName, object]] = set()
        self.unread_keys: set[SymbolName] = set()
        self._candidates: dict[Hashable, list[Declaration]] = {}
        self._keys: dict[tuple[SymbolName, SymbolName | None], list[tuple[SymbolName, bool]]] = {}
        self.support = Counter[Hashable]()
        self._forward_definitions: dict[SymbolName, list[PageDefinition]] = defaultdict(list)
        for formula in page.formulas:
            if (
                formula.chain.relations
                and formula.chain.relations[0].text in ("=", ":=")
                and not formula.chain.label
            ):
                for definition in self.build_definitions(formula, 0, 1):
                    self._forward_definitions[definition.declaration.key].append(definition)

    def parse_defined_name(self, node: object) -> DefinedName | None:
        """Return the name that `node` is, if it is one name, perhaps with names as its arguments."""
        if not isinstance(node, tree.Node):
            return None
        uses = self.page.collect_names([node]).uses
        match node:
            case tree.Product(
                factors=(("", head), ("", tree.Bracketed(bracket="(" | "[" | "\\{") as brackets))
            ):
                identifier = parse_identifier(head)
                if not (identifier and uses and all(map(parse_identifier, brackets.items))):
                    return None
                label = build_labelled_name(identifier, brackets.items)
                if FUNCTIONS.get(identifier.base) == "SE":
                    return DefinedName(uses[0], (label,))
                return (
                    DefinedName(uses[0], (label, get_function_key(identifier.name)))
                    if uses[0].label == label
                    else None
                )
        identifier = parse_identifier(node)
        if identifier is None or len(uses) != 1 or uses[0].is_transposed or identifier.base in ("I", "ones"):
            return None
        name = uses[0].name
        if len(identifier.superscripts) > bool(name.superscript) or re.fullmatch(
            r"[3-9]|-?1/2", name.superscript
        ):
            return None
        if name.superscript == "2" and re.fullmatch("[A-QU-Z]", name.base):
            return None
        return DefinedName(uses[0], (next(list_name_keys(name, self.page.is_index))[0],))

    def build_definitions(
        self, formula: PageFormula, name_index: int, body_index: int
    ) -> list[PageDefinition]:
        """Return the definitions that two sides of `formula` would make, if one is a name."""
        target, body = formula.nodes[name_index], formula.nodes[body_index]
        defined = self.parse_defined_name(target)
        if not (defined and isinstance(target, tree.Node) and isinstance(body, tree.Node)):
            return []
        uses = self.page.collect_names([body]).uses
        name = defined.use.name
        is_circular = any(
            use.name._replace(superscript="") == name._replace(superscript="")
            and use.name.superscript in ("", "2", name.superscript)
            for use in uses
        )
        if is_circular or (all(use.is_size for use in uses) and "sum" not in formula.signatures[body_index]):
            return []
        text = f"{format_node(target)} := {format_node(body)}"
        line = formula.math.map_location(formula.chain.relations[min(name_index, body_index)].location).line
        origin: Origin = "display" if formula.math.is_display else "sentence"
        # In S(a, b) = Σ e², the dependence on a and b is left to the reader.
        parameters = {use.name[:2] for use in self.page.collect_names([target]).uses[1:]}
        is_known = not (defined.keys[1:] and parameters.isdisjoint(use.name[:2] for use in uses))
        return [
            PageDefinition(Declaration(key, text, origin, line, is_known), formula) for key in defined.keys
        ]

    def add_definition(self, definition: PageDefinition) -> None:
        self.definitions[definition.declaration.key].append(definition)
        self._candidates.clear()

    def parse_override(self, text: str) -> Declaration:
        defined = self.parse_defined_name(parse_math(text.partition(" := ")[0]))
        assert defined is not None
        return Declaration(defined.keys[0], text, is_primitive=True)

    def is_established(self, declaration: Declaration) -> bool:
        """Whether the page has defined a name by `declaration`, and not only claimed it."""
        definitions = self.definitions.get(declaration.key, ())
        return any(item.declaration == declaration and not item.is_alternative for item in definitions)

    def list_keys(self, use: NameUse) -> list[tuple[SymbolName, bool]]:
        """Return the keys under which `use` may be declared, each with whether it takes an entry of that."""
        if (use.name, use.label) not in self._keys:
            keys = list(list_name_keys(use.name, self.page.is_index))
            function = get_function_key(use.name), False
            self._keys[use.name, use.label] = (
                [(use.label, False), function, *keys] if use.label else [*keys, function]
            )
        return self._keys[use.name, use.label]

    def is_given(self, use: NameUse) -> bool:
        """Whether a given line, or the language itself, gives `use` its meaning."""
        name = use.name
        if name.base in RESERVED and not name.accents and name.base != "E":
            return True
        if not self.scope.table.bindings:
            return False
        if not self.definitions.get(name) and (name == SymbolName("pi") or self._is_given_power(use)):
            return True
        stems = [use, replace(use, name=name._replace(accents=name.accents[1:], superscript=""))]
        return any(
            self.scope.table.find_binding(key)
            for stem in stems[: 1 + (name.accents[:1] == ("bar",))]
            for key, has_indices in self.list_keys(stem)
            if not (has_indices and self.definitions.get(name))
        )

    def _is_given_power(self, use: NameUse) -> bool:
        """Whether `use` is a given name, or e, to a power whose letters are all given names."""
        stem = use.name._replace(superscript="")
        exponent = re.sub("frac|log|ln", " ", use.name.superscript)
        words = re.findall("|".join([*GREEK, r"[^\d\s(){}/+-]"]), exponent)
        return (
            bool(words)
            and not exponent.startswith("(")
            and all(map(self.scope.table.has_base, words))
            and (stem == SymbolName("e") or self.is_given(replace(use, name=stem)))
        )

    def list_candidates(
        self, use: NameUse, variant: DeclarationVariant, formula: PageFormula, *, looks_ahead: bool = True
    ) -> list[Declaration]:
        """Return the declarations that could give `use` its meaning, the most likely first."""
        if not any(item.key == key for item in variant.overrides for key, _ in self.list_keys(use)):
            variant = variant.base
        key = use.name, use.label, use.is_variable, variant, formula, looks_ahead
        candidates = self._candidates.get(key)
        if candidates is None:
            candidates = self._find_candidates(use, variant, formula, looks_ahead=looks_ahead)
            self._candidates[key] = candidates
        return candidates

    def _find_candidates(
        self, use: NameUse, variant: DeclarationVariant, formula: PageFormula, *, looks_ahead: bool
    ) -> list[Declaration]:
        keys = self.list_keys(use)
        candidates: list[Declaration] = []
        alternatives: list[Declaration] = []
        has_primitive = any(
            quantity.primitive
            for key, _ in keys
            if variant.model
            for quantity, _ in match_quantities(variant.model, key)
        )
        for is_stem in (False, True):
            selected = [key for key, has_indices in keys if has_indices == is_stem]
            overrides = [item for key in selected for item in variant.overrides if item.key == key]
            if overrides and not candidates:
                return overrides[:1]
            conventions = list(self._list_conventions(use, selected, variant, formula, is_stem=is_stem))
            remote: list[Declaration] = []
            for definition in (*reversed(self.definitions.get(key, ())) for key in selected):
                declaration = self._adapt_definition(definition, formula)
                if definition.is_alternative or has_primitive:
                    alternatives.append(declaration)
                else:
                    (candidates if definition.formula.section is formula.section else remote).append(
                        declaration
                    )
            later = (
                [*self._list_forward_definitions(key, formula) for key in selected]
                if looks_ahead and not has_primitive
                else []
            )
            is_strong = any(not item.is_weak and item.key == selected[0] for item in conventions) or any(
                item.is_primitive for item in conventions
            )
            near = [item for item in later if item.is_known and not is_strong]
            candidates += [*conventions, *remote] if is_strong else [*near, *remote, *conventions]
            alternatives += [item for item in later if item not in near and not is_strong]
        if variant.variables and any(key in variant.variables for key, _ in keys):
            return [item for item in candidates if ":=" not in item.text]
        return list(dict.fromkeys([*candidates, *alternatives]))

    def _adapt_definition(self, definition: PageDefinition, formula: PageFormula) -> Declaration:
        declaration, key = definition.declaration, definition.declaration.key
        is_letter = len(key.base) == 1 and not (key.accents or key.subscript)
        is_remote = definition.formula.section is not formula.section
        if is_letter and is_remote and formula.position - definition.formula.position > 40:
            return replace(declaration, is_known=False)
        return declaration

    def _list_forward_definitions(self, key: SymbolName, formula: PageFormula) -> Iterator[Declaration]:
        definitions = self._forward_definitions.get(key, [])
        if any(item.formula is formula for item in definitions):
            return
        for item in [item for item in definitions if item.formula.position >= formula.position][:1]:
            is_near = item.formula.position - formula.position <= MAX_FORWARD_DISTANCE
            yield replace(item.declaration, is_known=is_near)

    def _list_conventions(
        self,
        use: NameUse,
        keys: list[SymbolName],
        variant: DeclarationVariant,
        formula: PageFormula,
        *,
        is_stem: bool,
    ) -> Iterator[Declaration]:
        model = variant.model
        if model is None or not keys:
            return
        if not is_stem:
            yield from declare_array_summaries(model, use.name._replace(superscript=""))
        has_free_estimates = any(
            quantity.free
            for key in variant.variables
            if key.accents == use.name.accents
            for quantity, _ in match_quantities(model, key)
        )
        for key in keys:
            matches = match_quantities(model, key)
            if (
                not is_stem
                and key == use.name
                and INDEX_PLACEHOLDER not in key.subscript
                and not any(quantity.primitive for quantity, _ in matches)
                and (description := self.describe_name(key, formula))
            ):
                described = match_description(model.kind, description)
                matches = (*(match for match in matches if not match[0].weak), *described, *matches)
            for quantity, groups in sorted(matches, key=lambda match: not match[0].called):
                is_called = bool(use.label) or (bool(variant.variables) and not use.is_variable)
                if (
                    (quantity.indexed and not (is_stem and use.name.subscript))
                    or (quantity.bare and is_stem)
                    or (quantity.called and (is_stem or not is_called))
                ):
                    continue
                if quantity.when and not re.search(quantity.when, formula.signature):
                    continue
                for declaration in declare_quantity(
                    variant, key, quantity, groups, has_free_estimates=has_free_estimates
                ):
                    if (
                        quantity.weak
                        and quantity.phrase
                        and self.page.has_mentioned(quantity.phrase, formula)
                    ):
                        declaration = replace(declaration, is_weak=False)
                    yield from self._apply_distribution(declaration, variant, formula)

    def describe_name(self, name: SymbolName, formula: PageFormula) -> str:
        """Return the prose about `name` in the section of `formula`, or else the latest before it."""
        descriptions = [
            (position, text)
            for key in dict.fromkeys([name, name._replace(superscript="")])
            for position, text in self.page.descriptions.get(key, ())
            if position <= formula.position + MAX_FORWARD_DISTANCE
        ]
        first_position = formula.section.prose[0][0]
        local = [text for position, text in descriptions if position >= first_position]
        return " / ".join(local or [text for _, text in descriptions[-1:]])

    def _apply_distribution(
        self, declaration: Declaration, variant: DeclarationVariant, formula: PageFormula
    ) -> Iterator[Declaration]:
        """Yield the errors of a model with each variance that the page gives them, the nearest first."""
        head, separator, _ = declaration.text.partition(", mean 0")
        if not separator or variant.model is None:
            yield declaration
            return
        head += ", normal" * variant.is_normal
        texts: list[tuple[str, int]] = []
        error, response = (SymbolName(variant.model.bindings[key]) for key in ("eps", "y"))
        for moment in self.sort_moments(
            [error, response, SymbolName(response.base.swapcase())], "variance", formula
        ):
            uses = self.page.collect_names([moment.node]).uses
            if all(
                (use.name.base in ("sigma", "I") and not (use.name.subscript and use.name.base == "sigma"))
                or use.is_size
                for use in uses
            ):
                texts.append((head + declaration.text[len(head.removesuffix(", normal")) :], 0))
            elif "ij" not in variant.model.bindings and all(
                _VARIANCE_LETTER.fullmatch(use.name.base) for use in uses
            ):
                line = moment.formula.math.span.start.line
                if moment.indices or any(use.name.subscript == ("i",) for use in uses):
                    texts.append(
                        (
                            f"{format_name_latex(error)}_i : random real{', normal' * variant.is_normal}, "
                            f"mean 0, variance {moment.text} for i = 1..{variant.model.bindings['n']}",
                            line,
                        )
                    )
                else:
                    texts.append((f"{head}, mean 0, variance {moment.text}", line))
        texts.append((head + declaration.text[len(head.removesuffix(", normal")) :], 0))
        for text, line in texts:
            yield replace(declaration, text=text, line=line, origin="display" if line else "convention")

    def sort_moments(self, names: list[SymbolName], kind: str, formula: PageFormula) -> list[Moment]:
        moments = [moment for name in names for moment in self.moments.get(name, ()) if moment.kind == kind]
        return sorted(
            moments,
            key=lambda moment: (
                moment.formula.position > formula.position + MAX_FORWARD_DISTANCE,
                abs(moment.formula.position - formula.position),
            ),
        )
