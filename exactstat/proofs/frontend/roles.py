"""Classify a relation as a definition, a premise, a calculation or a claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from exactstat.mathtext import tree
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.inference.conventions import find_cue
from exactstat.proofs.frontend.inference.declarations import Declaration
from exactstat.proofs.frontend.inference.environment import PageDefinition
from exactstat.proofs.frontend.interpretations import InterpretationBuilder
from exactstat.proofs.frontend.links import Link
from exactstat.proofs.frontend.steps import Role, Verdict

# A whole number up to this is part of the algebra, and a larger one is data.
MAX_ALGEBRAIC_NUMBER = 4
# Beside symbols, a larger number than this is data.
MAX_COEFFICIENT = 12

_HYPOTHESIS_LABEL = re.compile(
    r"(?:^| )(?:H|M|NH|AH)(?: _|$)|hypothes|null|alternative|model|assum", re.IGNORECASE
)
_DERIVATIVE = re.compile(r"[-\d/() ]*(?:\((?:partial|d)\b[^=]*\)/\((?:partial|d) |nabla)")
_MODEL_EQUATION = re.compile(r"[yY](?:_\w+)? = [^=:]* \+ (?:epsilon|[eu])(?:_\w+)?")
_ALIAS = re.compile(r"\S+ := \w(?:_\w)?(?: [-+] 1)*")
_EQUATION_TO_SOLVE = re.compile(r"\bset(?:ting)?\b.*\b(?:zero|0)\b|\bsolve\b", re.IGNORECASE)
_GIVEN_CONDITION = re.compile(
    r"\b(?:if|when|whenever|suppose|unless|provided"
    r"|under(?: the)? (?:null|H_0|assum\w+|hypothesis|condition))\b(?! we\b)",
    re.IGNORECASE,
)


@dataclass
class Classification:
    """The `role` of a relation, with `fallback` and `inconclusive_reason` as in `Step`.

    `definitions` are those that it makes if it is not proved from an earlier meaning of its name.
    """

    role: Role = "claim"
    fallback: Verdict | None = None
    inconclusive_reason: str = ""
    definitions: list[PageDefinition] = field(default_factory=list)


def is_derivative(signature: str) -> bool:
    return bool(_DERIVATIVE.match(signature))


def sets_derivative_to_zero(link: Link) -> bool:
    signatures = link.formula.signatures
    ends = signatures[0], signatures[link.index + 1]
    return (
        link.relation == "="
        and any(re.fullmatch(r"0(_\S+)?", end) for end in ends)
        and any(map(is_derivative, ends))
    )


def is_hypothesis(link: Link) -> bool:
    return bool(_HYPOTHESIS_LABEL.search(link.formula.chain.label))


def classify_relation(builder: InterpretationBuilder) -> Classification:
    link = builder.link
    formula, chain = link.formula, link.formula.chain
    has_code = any(
        token.kind == "code" for side in chain.sides[link.index : link.index + 2] for token in side
    )
    if is_hypothesis(link) or has_code:
        return Classification("premise")
    if not builder.infers:
        return Classification()
    equations = builder.environment.models.equations
    states_model = formula in equations and (link.relation == "=" or formula is next(iter(equations)))
    states_model |= bool(_MODEL_EQUATION.fullmatch(formula.signature)) and "+ epsilon" in formula.signature
    if link.index == 0 and not builder.is_given and (states_model or _states_error_distribution(builder)):
        return Classification("premise")
    classification = _classify_definition(builder) or Classification()
    if classification.role == "claim" and not classification.fallback:
        classification.fallback = "premise" if _may_be_premise(builder) else None
    classification.inconclusive_reason = classification.inconclusive_reason or _describe_prose_condition(
        builder
    )
    return classification


def _states_error_distribution(builder: InterpretationBuilder) -> bool:
    """Whether the relation is one from which the errors of the model take their mean or variance."""
    formula = builder.link.formula
    subjects = [
        name
        for name, moments in builder.environment.moments.items()
        if any(item.formula is formula for item in moments)
    ]
    if not subjects or len(formula.chain.relations) != 1:
        return False
    model = builder.base_readings[0].variant.model
    return (
        model is not None and model.bindings["eps"] != "e" and SymbolName(model.bindings["eps"]) in subjects
    )


def _classify_definition(builder: InterpretationBuilder) -> Classification | None:
    link, environment = builder.link, builder.environment
    formula, index = link.formula, link.index
    if link.relation != "=" or link.sides:
        return None
    is_last = index == len(formula.chain.relations) - 1
    for name_index, body_index in [(index, index + 1), (index + 1, index)]:
        defined = environment.parse_defined_name(formula.nodes[name_index])
        if defined is None or (environment.is_given(defined.use) and not defined.use.is_condition):
            continue
        use = defined.use
        readings = builder.base_readings
        candidates = environment.list_candidates(use, readings[0].variant, formula, looks_ahead=False)
        if use.label:
            candidates = [item for item in candidates if item.key in defined.keys or item.is_primitive]
        definitions = environment.build_definitions(formula, name_index, body_index)
        if definitions:
            candidates = [item for item in candidates if not (item.is_weak and _ALIAS.fullmatch(item.text))]
        is_reversed = name_index > body_index
        is_bare_letter = not (use.name.accents or use.name.subscript or use.name.base[1:] or use.label)
        if is_reversed and not (is_last and not candidates and (link.is_defining or not is_bare_letter)):
            continue
        if use.is_condition:
            return Classification(
                definitions=definitions, fallback=None if readings[0].variant.model else "definition"
            )
        if not candidates:
            return (
                _classify_new_name(
                    builder,
                    definitions,
                    was_defined=bool(set(defined.keys) & environment.unread_keys),
                    keys=defined.keys,
                )
                if not is_reversed or definitions
                else None
            )
        if index == 0 and not candidates[0].is_primitive:
            return _classify_known_name(builder, candidates[0], definitions)
    return None


def _classify_new_name(
    builder: InterpretationBuilder,
    definitions: list[PageDefinition],
    *,
    was_defined: bool,
    keys: Sequence[SymbolName],
) -> Classification | None:
    link = builder.link
    if not definitions:
        if all(isinstance(node, tree.Node) for node in link.nodes):
            return None
        builder.environment.unread_keys.update(keys)
        return Classification()
    before = link.formula.before
    is_introduced = (
        link.is_defining or link.formula.chain.connective == "where" or find_cue("defines", before)
    )
    if (was_defined or find_cue("concludes", before)) and not is_introduced and link.formula.math.is_display:
        inconclusive_reason = (
            "This is the first readable formula for its left side, so it is taken as the definition."
        )
        return Classification("definition", "undecided", inconclusive_reason, definitions)
    return Classification("definition", definitions=definitions)


def _classify_known_name(
    builder: InterpretationBuilder, declaration: Declaration, definitions: list[PageDefinition]
) -> Classification:
    """Classify a formula for a declared name: as a claim, unless it appears to redefine the name."""
    link, environment = builder.link, builder.environment
    formula = link.formula
    if not definitions or "[" in formula.signatures[1][:2]:
        return Classification()
    model = builder.base_readings[0].variant.model
    phrases = [quantity.phrase for quantity in model.template.quantities if quantity.phrase] if model else []
    sentence = f"{formula.before} $ {formula.after}"
    names_role = any(re.search(phrase, formula.before[-90:], re.IGNORECASE) for phrase in phrases)
    is_introduced = (
        link.is_defining or formula.chain.connective == "where" or find_cue("defines", formula.before)
    )
    has_new_symbol = any(
        (item.origin == "usage" or item.key.base == "lambda") and not item.text.endswith("size")
        for item in builder.direct_declarations
    )
    is_local = any(
        item.declaration == declaration and item.formula.section is formula.section
        for item in environment.definitions.get(declaration.key, ())
    )
    is_standard = declaration.origin == "convention" and not declaration.is_weak and declaration.is_known
    topic = find_cue("nonstandard", sentence) or (
        has_new_symbol and find_cue("nonstandard", formula.section.get_prose(formula.position))
    )
    if topic and not is_local:
        return Classification(
            fallback="definition" if has_new_symbol or is_introduced else "undecided", definitions=definitions
        )
    if declaration.origin == "convention" and not declaration.is_known:
        return Classification(
            fallback="definition"
            if declaration.is_weak and not find_cue("concludes", formula.before)
            else "undecided",
            definitions=definitions,
        )
    if is_standard:
        return Classification(
            fallback="undecided" if is_introduced and not names_role else None, definitions=definitions
        )
    may_be_new = not (is_local or names_role or find_cue("concludes", formula.before))
    if is_introduced or (may_be_new and has_new_symbol):
        return Classification(fallback="definition", definitions=definitions)
    if may_be_new and declaration.origin == "convention":
        return Classification(fallback="undecided", definitions=definitions)
    # A later example may reuse a name that another section defined for its own model.
    is_supported = environment.support[declaration] > 0 and not _ends_in_number(builder)
    is_refutable = is_local or names_role or is_supported
    return Classification(fallback=None if is_refutable else "undecided", definitions=definitions)


def _may_be_premise(builder: InterpretationBuilder) -> bool:
    """Whether a relation that is no identity states data, an assumption or an equation to solve."""
    link = builder.link
    formula = link.formula
    sentence = f"{formula.before} {formula.after}"
    if sets_derivative_to_zero(link):
        return link.index > 0 or not builder.is_given or bool(find_cue("solves", sentence))
    if (
        formula.chain.connective != "implies"
        and "derivative" not in builder.names.functions
        and _states_data(builder)
    ):
        return True
    if builder.is_given or link.index > 0 or "derivative" in builder.names.functions:
        return False
    if _MODEL_EQUATION.fullmatch(formula.signature):
        return True
    is_assumed = formula.chain.connective == "where" or find_cue("assumes", formula.before)
    writes_out_array = "[" in formula.signatures[1][:2] and builder.environment.parse_defined_name(
        link.nodes[0]
    )
    return bool(is_assumed or writes_out_array) and not _has_derived_name(builder)


def _states_data(builder: InterpretationBuilder) -> bool:
    """Whether one side gives the other a numeric value, as in an example."""
    if not builder.names.uses or not any(
        isinstance(part, tree.Number) for part in tree.walk_nodes(builder.link.nodes)
    ):
        return False
    is_example = not builder.is_given or _is_in_example(builder)
    for node in builder.link.nodes:
        parts = list(tree.walk_nodes(node))
        numbers = [part for part in parts if isinstance(part, tree.Number)]
        has_decimal = any("." in number.text for number in numbers)
        has_data = (
            has_decimal or len(numbers) > 3 or any(number.value > MAX_ALGEBRAIC_NUMBER for number in numbers)
        )
        is_numeric = bool(numbers) and not builder.environment.page.collect_names([node]).uses
        is_grid = any(isinstance(part, tree.Grid) for part in parts)
        is_substitution = len(numbers) > 1 and node is builder.link.nodes[1] and _ends_in_number(builder)
        if is_numeric and (has_data or is_grid or is_substitution) and (is_example or has_decimal):
            return True
        if is_example and _has_measurement(node):
            return True
    return False


def _ends_in_number(builder: InterpretationBuilder) -> bool:
    """Whether the chain goes on from this relation to a number, as the calculation of an example does."""
    later_nodes = builder.link.formula.nodes[builder.link.index + 2 :]
    return bool(later_nodes) and isinstance(later_nodes[-1], tree.Number)


def _is_in_example(builder: InterpretationBuilder) -> bool:
    """Whether the section has begun an example, and the given lines do not fix the values in the relation."""
    formula = builder.link.formula
    if not find_cue("example", formula.section.get_prose(formula.position)):
        return False
    statement = next(builder.build_base_interpretations()).statement
    return statement is None or any(side.symbols for side in statement.sides)


def _has_measurement(node: object) -> bool:
    numbers = (part for part in tree.walk_nodes(node) if isinstance(part, tree.Number))
    return any(("." in item.text and item.text != "0.5") or item.value > MAX_COEFFICIENT for item in numbers)


def _describe_prose_condition(builder: InterpretationBuilder) -> str:
    formula = builder.link.formula
    sentence = f"{formula.before} $ {formula.after}"
    if (
        builder.environment.scope.table.bindings
        and _has_measurement(tuple(formula.nodes))
        and _is_in_example(builder)
    ):
        return "It is part of a numeric example, whose data the given lines do not have."
    if builder.is_given:
        match = _GIVEN_CONDITION.search(formula.before)
        words = match[0] if match else ""
        if not any(item.group for item in builder.candidate_assumptions) and _EQUATION_TO_SOLVE.search(
            formula.before
        ):
            return "It may be an equation to solve."
    else:
        prose = dict(formula.section.prose)
        previous = " ".join(prose.get(formula.position - offset, "") for offset in (2, 1))
        words = (
            find_cue("restricts", sentence)
            or find_cue("specializes", f"{previous} {sentence}")
            or find_cue("qualifies", formula.after or prose.get(formula.position + 1, ""))
        )
    if words:
        return f"Its sentence has a condition (“{words}”) that is not read."
    if builder.link.relation in ("<", ">") and not builder.is_given and "0" not in formula.signatures:
        return "It may be a criterion, which holds for some data only."
    if builder.link.index or formula.chain.relations[1:] or builder.is_given:
        return ""
    if find_cue("requires", formula.before):
        return "It may be an assumption."
    if builder.link.relation == "=" and _may_be_condition(builder):
        return "It may be a condition, which holds for some data only."
    return ""


def _may_be_condition(builder: InterpretationBuilder) -> bool:
    """Whether an equation has the form of a case or of one to solve, as `R^2 = 1` and `SSE = SST` have."""
    formula = builder.link.formula
    has_number, text = any(map(str.isdigit, formula.signatures)), "".join(formula.signatures)
    has_lone_name = not builder.names.functions and any(" " not in side for side in formula.signatures)
    if (has_number or has_lone_name) and builder.names.uses and not _has_derived_name(builder):
        return formula.chain.connective != "implies" and "derivative" not in builder.names.functions
    is_short = " " not in text or (has_number and not re.search(r"sum|\(", text))
    return is_short and not (
        formula.chain.connective in ("implies", "iff") or find_cue("concludes", formula.before)
    )


def _has_derived_name(builder: InterpretationBuilder) -> bool:
    return any(
        ":=" in item.text and not item.is_primitive and not _ALIAS.fullmatch(item.text)
        for item in builder.direct_declarations
    )
