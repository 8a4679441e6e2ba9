"""List the readings in which a name has a meaning other than its most likely one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from exactstat.proofs.frontend.inference.declarations import Declaration
from exactstat.proofs.frontend.inference.names import format_name_latex, format_name_signature
from exactstat.proofs.frontend.readings import Reading, ReadingEnumerator

MAX_ALTERNATIVE_COUNT = 8

_VARIANCE_ESTIMATE = re.compile(r"(?:hat:sigma|[sS])(?:_[eu]|_epsilon)?\^2|(?i:ms_?(?:e|res\w*))")


def list_name_readings(enumerator: ReadingEnumerator, usual: Reading) -> Iterator[Reading]:
    """Yield `usual` with another candidate for one name, or in another form."""
    closure = enumerator.get_closure(usual)
    if closure.variant.variables and "derivative" not in enumerator.names.functions:
        # At the estimates, every multiple of a derivative is 0, so two such sides are trivially equal.
        sides = enumerator.link.formula.signatures[enumerator.link.index : enumerator.link.index + 2]
        is_evaluated = any(" " not in side for side in sides)
        if is_evaluated or "0" in enumerator.link.formula.signatures:
            yield replace(
                usual,
                category="conventional" if is_evaluated else "unstated",
                description="" if is_evaluated else "the estimates are those of least squares",
                variant=replace(closure.variant, variables=frozenset()),
                adapts_variant=False,
            )
    if closure.variant.is_random and not usual.variant.is_random:
        yield replace(
            usual,
            category="conventional",
            adapts_variant=False,
            description="its moments are those of the sample",
        )
    yield from _list_estimated_variance_readings(enumerator, usual)
    readings = []
    for declaration, alternatives in reversed(closure.alternatives.items()):
        # Once the page has defined or used a meaning, the name's rarer ones are not tried.
        is_defined = declaration.origin == "display" and declaration.is_known
        is_confirmed = is_defined or (
            enumerator.environment.support[declaration] > 0
            and (declaration.key, enumerator.link.formula.section) in enumerator.environment.confirmed
        )
        readings += [
            _override_names(enumerator, usual, {declaration: item})
            for item in alternatives
            if not (is_confirmed and item.is_weak)
        ]
    # Names such as s_x and s_xy change their divisor together.
    for option in (1, 2):
        overrides = {
            declaration: item
            for declaration, alternatives in closure.alternatives.items()
            for item in alternatives
            if item.option == option
        }
        readings[:0] = [_override_names(enumerator, usual, overrides)] if len(overrides) > 1 else []
    yield from readings[:MAX_ALTERNATIVE_COUNT]


def _list_estimated_variance_readings(enumerator: ReadingEnumerator, usual: Reading) -> Iterator[Reading]:
    """Yield `usual` with s² defined as σ², for notes that write Var(b) for its estimate."""
    if enumerator.names.functions & {"Var", "Cov", "SD"}:
        for item in enumerator.direct_declarations:
            if _VARIANCE_ESTIMATE.fullmatch(format_name_signature(item.key)):
                override = Declaration(item.key, f"{format_name_latex(item.key)} := \\sigma^2")
                variant = replace(usual.variant, overrides=(override, *usual.variant.overrides))
                yield replace(
                    usual,
                    category="unstated",
                    variant=variant,
                    description="the variance stands for its estimate",
                )


def _override_names(
    enumerator: ReadingEnumerator, usual: Reading, overrides: dict[Declaration, Declaration]
) -> Reading:
    """Apply `overrides` to `usual`. The result is `unstated` once the page confirms the usual meaning."""
    environment = enumerator.environment
    declaration, alternative = next(iter(overrides.items()))
    is_open = declaration.origin == "convention" and (declaration.key, None) not in environment.confirmed
    is_named = declaration.phrase and re.search(
        declaration.phrase, enumerator.link.formula.before, re.IGNORECASE
    )
    is_open &= not is_named or alternative.phrase == declaration.phrase
    is_plausible = not alternative.is_rare and (
        alternative.origin == "convention"
        or not alternative.is_known
        or environment.is_established(alternative)
    )
    is_conventional = ("random" in alternative.text and not declaration.line) or (
        "random" not in alternative.text and is_plausible and (is_open or not declaration.is_known)
    )
    rekeyed = [replace(item, key=original.key) for original, item in overrides.items()]
    return replace(
        usual,
        category="conventional" if is_conventional and usual.category == "usual" else "unstated",
        variant=replace(usual.variant, overrides=(*rekeyed, *usual.variant.overrides)),
        description=" and ".join(item.text.replace(":=", "is") for item in overrides.values()),
        override=alternative,
    )
