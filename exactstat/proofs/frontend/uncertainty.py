"""Find why an interpretation may not be the author's, so that it cannot prove or cannot refute a step."""

import re
from collections.abc import Sequence

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Inversion, SymbolName
from exactstat.proofs.core.language.traversal import iterate_subterms
from exactstat.proofs.frontend.ambiguities import (
    UNSUPPORTED,
    UNSUPPORTED_SHAPE,
    Ambiguity,
    TypeCheckResult,
)
from exactstat.proofs.frontend.givens.scope import Scope
from exactstat.proofs.frontend.inference.conventions import find_cue
from exactstat.proofs.frontend.inference.declarations import Declaration, format_key
from exactstat.proofs.frontend.inference.elaboration import (
    RANDOM_FUNCTIONS,
)
from exactstat.proofs.frontend.inference.models import InferredModel
from exactstat.proofs.frontend.readings import FULL_RANK_ASSUMPTION, Reading, ReadingEnumerator
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError

_BARE_DATA = [SymbolName(letter)[:3] for letter in "xXyY"]


def find_unstated_assumption(
    enumerator: ReadingEnumerator,
    reading: Reading,
    result: TypeCheckResult[Statement],
    declarations: Sequence[Declaration],
) -> str:
    """Return what the inferred declarations assume that the notes do not support."""
    environment, formula = enumerator.environment, enumerator.link.formula
    random = [item for item in declarations if ": random" in item.text]
    has_family = any(
        item.origin != "convention" and " for " in item.text and not item.is_primitive for item in random
    )
    if (random[1:] or has_family) and not find_cue("independent", enumerator.prose):
        return f"{' and '.join(format_key(item.key) for item in random)} are independent"
    ambiguities = {item.ambiguity for item in result.decisions}
    uses = [use for use in enumerator.names.uses if not use.is_condition]
    if (
        random
        and Ambiguity.RANDOM_DATA in ambiguities
        and all(use.name.base in "xXyY" and not use.name.accents for use in uses)
    ):
        return "the predictor is fixed"
    guesses = {item.key for item in declarations if item.origin == "usage" or item.is_weak}
    if factor := next((use.name for use in uses if use.is_applied and use.name in guesses), None):
        return f"{factor} is a factor, and not a function"
    if Ambiguity.CONSTANT_DERIVATIVE in ambiguities and guesses:
        return "what is differentiated has no hidden dependence on the variable"
    model = reading.variant.model
    if model is None:
        return ""
    means = environment.sort_moments([SymbolName(model.bindings["eps"])], "mean", formula)[:1]
    if random and any(
        item.formula.section is formula.section and not item.text.lstrip("\\mathbf{").startswith("0")
        for item in means
    ):
        return "the errors have mean 0"
    # An inferred inverse is assumed to exist, which would restore the rank that the notes deny.
    if enumerator.is_rank_deficient and _inverts_design(result.value, model):
        return FULL_RANK_ASSUMPTION
    return ""


def _inverts_design(statement: Statement | None, model: InferredModel) -> bool:
    """Whether `statement` inverts a matrix that is built from the design of `model` alone."""
    design = SymbolName(model.bindings.get("X", ""))
    return statement is not None and any(
        isinstance(term, Inversion) and not term.is_scalar and {s.name for s in term.symbols} == {design}
        for term in iterate_subterms(statement.sides)
    )


def describe_model_uncertainty(
    enumerator: ReadingEnumerator, reading: Reading, result: TypeCheckResult[Statement]
) -> str:
    """Return why the notation of the page may differ from that of the standard model."""
    model = reading.variant.model
    if model is None:
        return ""
    guesses = [item for item in enumerator.direct_declarations if not enumerator.environment.support[item]]
    if not isinstance(result.error, ShapeError):
        guesses = [item for item in guesses if item.is_weak and item.key.base != "s"]
    elif (
        "multiplied" not in result.error.reason
        or enumerator.may_have_one_observation
        or any(use.is_applied for use in enumerator.names.uses)
    ):
        return "The shapes are those of the standard model. Declare others in a given block."
    if guesses:
        return f"{format_key(guesses[0].key)} may have another meaning. Declare it in a given block."
    is_statistic = enumerator.environment.parse_defined_name(enumerator.link.nodes[0]) and any(
        "Var" not in item.text for item in enumerator.direct_declarations[:1]
    )
    if is_statistic and enumerator.names.functions & {"E", "Var"}:
        return "Its left side may name a property of the distribution, and not a statistic."
    sides = result.value.sides if result.value and enumerator.link.relation == "=" else ()
    if "Var" in enumerator.names.functions and [bool(side.random_symbols) for side in sides] == [False, True]:
        return "A variance that is equated with a statistic may stand for its estimate."
    errors = enumerator.environment.moments.get(SymbolName(model.bindings["eps"]), ())
    if "distribution" in enumerator.names.functions and any(item.text == "\\sigma" for item in errors):
        return "The notes may describe a normal distribution by its standard deviation."
    has_bare_predictor = any(
        use.name in (SymbolName("x"), SymbolName("X")) and use.is_moment_argument
        for use in enumerator.names.uses
    )
    if model.kind == "simple" and has_bare_predictor:
        return "It may be about a population, in which the predictor is random."
    definitions = (item.text for item in enumerator.get_closure(reading).declarations if item.line)
    uses = (
        *enumerator.names.uses,
        *(*enumerator.elaborator.collect_line_names(text).uses for text in definitions),
    )
    is_vector_form = re.search(r"'|\?", enumerator.link.formula.signature) or "\\|" in enumerator.link.text
    if model.kind == "simple" and not is_vector_form and any(use.name[:3] in _BARE_DATA for use in uses):
        return "An x or y without an index may be a single value, and not the data."
    if (
        is_vector_form
        and result.value
        and result.value.free_indices
        and "_" not in enumerator.link.formula.signature
    ):
        return "A name without an index may refer to a new observation, and not to each one in the data."
    return ""


def describe_notation_uncertainty(
    enumerator: ReadingEnumerator,
    result: TypeCheckResult[Statement],
    scope: Scope,
    declarations: Sequence[Declaration],
) -> str:
    """Return why the notation in `result` or a name in `declarations` may have another meaning, or ""."""
    kinds = (UNSUPPORTED, UNSUPPORTED_SHAPE) if isinstance(result.error, ShapeError) else (UNSUPPORTED,)
    if decision := result.find_decision(*kinds) or next(iter(scope.decisions), None):
        return decision.describe_options()
    if decision := next(
        (item for item in result.deviations if item.ambiguity is Ambiguity.STANDARD_ERROR), None
    ):
        return decision.describe_options()
    if unknown := [item for item in declarations if not item.is_known]:
        return f"The meaning of {format_key(unknown[-1].key)} is not known. Declare it in a given block."
    section = enumerator.link.formula.section
    if shadowed := [item for item in declarations if (item.key, section) in enumerator.environment.shadowed]:
        return f"This section gives {format_key(shadowed[0].key)} a value that is not read."
    relies_on_convention = any(
        item.origin == "convention"
        and ("random" in item.text or not item.is_primitive)
        and (item.key, section) not in enumerator.environment.confirmed
        and item.key.base
        for item in declarations
    )
    topic = relies_on_convention and (
        find_cue("nonstandard", enumerator.prose)
        or (enumerator.names.functions & RANDOM_FUNCTIONS and find_cue("asymptotic", enumerator.prose))
    )
    if topic:
        return f"The notes mention “{topic}”, so the standard model may not apply."
    return ""
