"""The equation of an ANOVA model, and the description of a model by the names in its data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import mul

from exactstat.errors import format_list
from exactstat.linear import model_structure
from exactstat.linear.model import Covariate, Factor, Model, ModelTerm
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import (
    Brackets,
    Math,
    Subscript,
    UprightText,
    make_call,
    make_relation,
    make_sum,
    make_symbol,
)
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y

# α is the significance level, and k the number of treatments.
_EFFECT_LETTERS = "τβγδζκ"
_INDEX_LETTERS = "ijlmuv"


def format_model_title(kind: str, model: Model, preposition: str = "by") -> str:
    """Return a title such as `Analysis of variance: yield by variety and nitrogen`."""
    if not model.variables:
        return f"{kind}: {model.response.label}"
    names = format_list([variable.label for variable in model.variables], max_count=6)
    return f"{kind}: {model.response.label} {preposition} {names}"


def describe_terms(model: Model) -> Text:
    """List the terms of `model` in words, where a formula would show `C(x)` and backticks."""
    if not model.terms:
        return "the mean alone" if model.intercept else "no terms"
    labels = format_text_list([Emphasis(term.label) for term in model.terms])
    return labels if model.intercept else [labels, ", without an intercept"]


def add_effects_model(builder: SolutionBuilder) -> None:
    """State the model as a sum of effects: y = μ + τᵢ + βⱼ + (τβ)ᵢⱼ + ε. A large model is omitted."""
    model = builder.fit.model
    if len(model.factors) > len(_EFFECT_LETTERS) or len(model.terms) > MAX_TERM_COUNT:
        return
    indices = dict(zip(model.factors, _INDEX_LETTERS, strict=False))
    predictors = {
        covariate: make_symbol("x", number if len(model.covariates) > 1 else None)
        for number, covariate in enumerate(model.covariates, 1)
    }
    summands = [_format_term(builder, term, indices, predictors) for term in model.terms]
    conditions: list[Text] = [
        ["level ", make_symbol(index), " of ", Emphasis(factor.label)] for factor, index in indices.items()
    ]
    conditions += [[Emphasis(covariate.label), " = ", symbol] for covariate, symbol in predictors.items()]
    builder.add_paragraph(
        "For an observation{setting}, the model is",
        setting=[" at ", format_text_list(conditions)] if conditions else "",
    )
    constant = [make_symbol("μ")] if model.intercept else []
    builder.add_math(make_relation(Y, "=", make_sum([*constant, *summands, make_symbol("ε")])))
    has_interaction = any(
        model_structure.is_interaction(builder.fit, term) for term in model.terms if not term.covariates
    )
    definitions: list[Text] = ["a letter with one index is the effect of that level"] if indices else []
    if has_interaction:
        definitions.append("letters in brackets are an interaction")
    if predictors:
        definitions.append(["each ", make_symbol("θ"), " is a slope"])
    builder.add_paragraph(
        "where {definitions}the error {ε} has mean 0 and standard deviation {σ}.",
        definitions=[[[definition, ", "] for definition in definitions], "and " if definitions else ""],
    )
    distributions: list[Text] = [
        make_relation(summand, "∼", make_call("N", 0, make_symbol("σ", UprightText(term.label), 2)))
        for term, summand in zip(model.terms, summands, strict=True)
        if term not in model.fixed_terms
    ]
    if distributions and not (model.random_effects and model.random_effects.is_restricted):
        builder.add_paragraph(
            "The random effects are independent, with {distributions}.",
            distributions=format_text_list(distributions),
        )


def _format_term(
    builder: SolutionBuilder,
    term: ModelTerm,
    indices: Mapping[Factor, str],
    predictors: Mapping[Covariate, Math],
) -> Math:
    if term.covariates:
        slope_terms = [other for other in builder.fit.model.terms if other.covariates]
        number = str(slope_terms.index(term) + 1) if len(slope_terms) > 1 else ""
        slope = make_symbol("θ", number + "".join(indices[factor] for factor in term.factors) or None)
        return reduce(mul, (predictors[covariate] for covariate in term.covariates), slope)

    nests = model_structure.list_nesting_variables(builder.fit, term)
    crossed = [factor for factor in term.factors if factor not in nests] or list(term.factors)
    nest_indices = "".join(indices[factor] for factor in term.factors if factor not in crossed)
    letters = [_EFFECT_LETTERS[_INDEX_LETTERS.index(indices[factor])] for factor in crossed]
    subscript = "".join(indices[factor] for factor in crossed) + (nest_indices and f"({nest_indices})")
    effect = make_symbol(letters[0], subscript)
    if len(letters) == 1:
        return effect
    assert isinstance(effect, Subscript)
    return replace(effect, base=Brackets(reduce(mul, map(make_symbol, letters))))
