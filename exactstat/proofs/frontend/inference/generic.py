"""Declare a name that neither the page nor a convention defines."""

import re
from dataclasses import replace

from exactstat.proofs.core.language.terms import INDEX_PLACEHOLDER, SymbolName
from exactstat.proofs.frontend.inference.declarations import Declaration, DeclarationVariant, declare_by_usage
from exactstat.proofs.frontend.inference.environment import Environment
from exactstat.proofs.frontend.inference.models import InferredModel
from exactstat.proofs.frontend.inference.names import NameUse, format_name_latex
from exactstat.proofs.frontend.inference.page import PageFormula


def declare_generic(
    environment: Environment,
    use: NameUse,
    variant: DeclarationVariant,
    formula: PageFormula,
    *,
    is_scalar_formula: bool,
) -> Declaration:
    """Declare a name that has no candidate, from the way that the page uses and describes it."""
    name = use.name
    is_power = name.superscript.lstrip("-").isdigit()
    index_count = 0
    while index_count < len(name.subscript) and environment.page.is_index(name.subscript[-1 - index_count]):
        index_count += 1
    letters = [sign for sign in name.subscript if sign.isalpha()]
    index_count = index_count if all(map(environment.page.is_index, letters)) else 0
    indices = name.subscript[len(name.subscript) - index_count :]
    key = SymbolName(
        name.base,
        name.accents,
        name.subscript[: len(name.subscript) - index_count],
        "" if is_power else name.superscript,
    )
    latex = format_name_latex(key)
    if use.is_size or (
        key == SymbolName(name.base) and name.base in environment.page.size_letters and not indices
    ):
        return Declaration(
            key,
            f"{latex} : size",
            "usage",
            is_known=any(
                other.is_size and other.name == name
                for other in environment.page.collect_names(formula.nodes).uses
            ),
        )
    uses = environment.page.uses.get(name.base, [use])
    declaration = declare_by_usage(
        key,
        [use, *uses],
        environment.describe_name(key, formula),
        is_indexed=index_count,
        is_scalar_formula=is_scalar_formula,
    )
    if variant.model and not indices and _is_error_variance(environment, key, variant.model):
        size = variant.model.bindings["n"]
        return Declaration(
            key,
            f"{latex} : matrix({size}, {size}), positive definite",
            "display",
        )
    if name[:2] in environment.constrained_names:
        declaration = replace(declaration, is_known=False)
    if (
        indices
        and variant.model
        and (ranges := variant.model.bindings.get("ranges"))
        and set(indices) <= set(variant.model.bindings["ij"])
    ):
        key = key._replace(subscript=(*key.subscript, *[INDEX_PLACEHOLDER] * index_count))
        is_effect = format_name_latex(name).replace("{", "").replace("}", "") in variant.model.bindings[
            "mean"
        ].replace("{", "").replace("}", "")
        declaration = Declaration(
            key,
            f"{format_name_latex(name._replace(superscript=key.superscript))} : real for {ranges}",
            "usage",
            is_known=is_effect,
        )
    is_random = (
        key in environment.moments
        or (INDEX_PLACEHOLDER in key.subscript and key._replace(subscript=()) in environment.moments)
        or any(
            other.is_moment_argument
            and other.name[:2] == name[:2]
            and other.name.subscript[: len(key.subscript)] == key.subscript
            for other in [use, *uses]
        )
    )
    if (variant.is_random and is_random and name.base not in ("mu", "beta", "theta", "sigma")) or (
        variant.is_random and is_random and name.accents
    ):
        return _declare_random(environment, declaration, indices, formula)
    if key.base == "sigma" and not indices:
        return Declaration(key, f"{latex} : real, positive", "usage", is_known=not key.accents)
    return declaration


def _is_error_variance(environment: Environment, key: SymbolName, model: InferredModel) -> bool:
    """Whether the page gives the errors of `model` the variance `key`, perhaps times σ²."""
    moments = (
        moment
        for name in ("eps", "y")
        for moment in environment.moments.get(SymbolName(model.bindings[name]), ())
    )
    pattern = rf"(\\sigma\^2 )?{re.escape(format_name_latex(key))}( \\sigma\^2)?"
    return key.base[0].isupper() and any(
        moment.kind == "variance" and re.fullmatch(pattern, moment.text) for moment in moments
    )


def _declare_random(
    environment: Environment, declaration: Declaration, indices: tuple[str, ...], formula: PageFormula
) -> Declaration:
    key = declaration.key
    stem = key._replace(subscript=tuple(sign for sign in key.subscript if sign != INDEX_PLACEHOLDER))
    mean, variance = (
        next(iter(environment.sort_moments([stem], kind, formula)), None) for kind in ("mean", "variance")
    )
    tag = "".join((*stem.accents, stem.base, *stem.subscript, stem.superscript))
    texts = [
        moment.text
        if moment
        and all(use.name.base != key.base for use in environment.page.collect_names([moment.node]).uses)
        else f"{letter}_{{of{tag}}}"
        for moment, letter in ((mean, "m"), (variance, "V"))
    ]
    moments = f"{'normal, ' * bool(variance and variance.is_normal)}mean {texts[0]}, variance {texts[1]}"
    name = format_name_latex(stem)
    if declaration.text:
        return replace(declaration, text=declaration.text.replace(" : real", f" : random real, {moments}"))
    if indices or (variance and variance.indices):
        entry = format_name_latex(stem._replace(subscript=(*stem.subscript, "i")))
        shapes = [f"{entry} : random real, {moments} for i = 1..?a"]
    else:
        shapes = []
    shapes += [
        f"{name} : random {'real' if shape.endswith('real') else 'vector(?a)'}, {moments}"
        for shape in declaration.shapes
    ]
    return replace(declaration, shapes=tuple(dict.fromkeys(shapes)), is_known=False, origin="usage")
