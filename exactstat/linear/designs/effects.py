"""The effects of a two-level design, their ANOVA table, and Lenth's test for a design with no error df."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number, sum_values
from exactstat.errors import InputError
from exactstat.linear.designs.two_level import TwoLevelDesign
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaRow, AnovaTable, assemble_anova_table
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import designs, inference

CONFOUNDED = Undefined("the effect is confounded with blocks")

# Lenth's reference distribution has a third as many degrees of freedom as there are effects.
EFFECTS_PER_LENTH_DF = 3
LENTH_TRIMMING_MULTIPLE = Rational(5, 2)


@dataclass(frozen=True)
class FactorialEffect:
    """The mean at the plus sign minus that at the minus sign, over the `n` unconfounded observations."""

    term: str
    estimate: Value
    ss: Value
    aliases: Sequence[str]
    contrast: Value
    n: int
    std_error: Value
    t: Value
    p: Value
    lower: Value
    upper: Value
    confounded_blocks: Sequence[str]
    model_term: ModelTerm = field(repr=False)
    signs: NDArray[np.int64] = field(repr=False, compare=False)
    """The sign in each of the design's totals, or 0 where it is confounded."""


@dataclass(frozen=True)
class LenthTest:
    """`active` has the terms whose effects are larger in size than `margin`."""

    pseudo_std_error: Value
    df: Value
    margin: Value
    active: Sequence[str]
    median: Value = field(repr=False)
    cutoff: Value = field(repr=False)
    trimmed_median: Value = field(repr=False)


@dataclass(frozen=True)
class FactorialEffects:
    """`effects` has the first term of the model from each set of aliases."""

    effects: Sequence[FactorialEffect]
    defining_relation: Sequence[str]
    resolution: int | None
    confounded: Sequence[str]
    lenth: LenthTest | None
    design: TwoLevelDesign = field(repr=False)
    table: AnovaTable = field(repr=False)

    @property
    def estimable_effects(self) -> list[FactorialEffect]:
        return [effect for effect in self.effects if effect.n]


def estimate_effects(fit: Fit, block_names: Sequence[str]) -> FactorialEffects:
    """Estimate the effects of the terms of `fit`. The factors in `block_names` label the blocks."""
    design = TwoLevelDesign.from_fit(fit, block_names)
    block_terms = [term for term in fit.model.terms if term.factors[0] in design.block_factors]
    effects = []
    aliased_words = set(design.defining_words)
    for term in fit.model.terms:
        if term not in block_terms and (word := design.get_word(term)) not in aliased_words:
            aliased_words.update(word ^ defining_word for defining_word in design.defining_words)
            effects.append(_estimate_effect(fit, design, term))
    _check_orthogonality(design, effects)

    estimable_effects = [effect for effect in effects if effect.n]
    if not estimable_effects:
        raise InputError(
            f"Every effect in {fit.model.formula!r} is confounded with blocks, so none can be estimated."
        )
    is_fraction = design.is_regular and design.defining_words
    return FactorialEffects(
        effects,
        design.list_aliases(0),
        design.defining_words[0].bit_count() if is_fraction else None,
        list(map(design.format_word, design.list_confounded_words())),
        None if fit.df_error else _run_lenth_test(estimable_effects, fit.alpha),
        design,
        _build_table(fit, block_terms, estimable_effects),
    )


def _estimate_effect(fit: Fit, design: TwoLevelDesign, term: ModelTerm) -> FactorialEffect:
    word = design.get_word(term)
    signs = design.compute_signs(word)
    n = int(design.sizes @ abs(signs))
    contrast = sum_signed_totals(design, signs, 1) - sum_signed_totals(design, signs, -1) if n else CONFOUNDED
    size = Rational(n)
    estimate = fit.build_estimate(
        term.label, designs.compute_factorial_effect(contrast, size), 4 / size if n else CONFOUNDED
    )
    return FactorialEffect(
        term=term.label,
        estimate=estimate.estimate,
        ss=designs.compute_factorial_ss(contrast, size),
        aliases=design.list_aliases(word),
        contrast=contrast,
        n=n,
        std_error=estimate.std_error,
        t=estimate.t,
        p=estimate.p,
        lower=estimate.lower,
        upper=estimate.upper,
        confounded_blocks=[
            design.format_block(block) for block, rows in design.block_slices.items() if not signs[rows.start]
        ],
        model_term=term,
        signs=signs,
    )


def sum_signed_totals(design: TwoLevelDesign, signs: NDArray[np.int64], sign: int) -> Value:
    """Sum the totals of `design` whose entry in `signs` is `sign`."""
    return sum_values(total.total for total in compress(design.totals, (signs == sign).tolist()))


def _check_orthogonality(design: TwoLevelDesign, effects: Sequence[FactorialEffect]) -> None:
    # Counts below 2^53 are exact in doubles, whose matrix product is much faster.
    signs = np.array([effect.signs for effect in effects], float)
    if correlated_pairs := np.argwhere(np.triu((signs * design.sizes) @ signs.T, 1)).tolist():
        first, second = correlated_pairs[0]
        raise InputError(
            f"--effects needs orthogonal columns of signs, but those of {effects[first].term} and "
            f"{effects[second].term} are correlated. Remove one of these terms, or omit --effects."
        )


def _build_table(
    fit: Fit, block_terms: Sequence[ModelTerm], effects: Sequence[FactorialEffect]
) -> AnovaTable:
    """Build the table with the blocks first, and one row for each of `effects`."""
    is_orthogonal = all(effect.n == fit.n for effect in effects)
    rows = []
    for index, term in enumerate(block_terms):
        reduced, full = (fit.decompose_submodel(block_terms[:stop]) for stop in (index, index + 1))
        test = fit.test_extra_ss(reduced, full)
        # Under partial confounding, the blocks' sum of squares includes parts of the effects.
        rows.append(
            AnovaRow.from_test(term.label, test, term)
            if is_orthogonal
            else AnovaRow(term.label, test.df, test.ss, test.ms, term=term)
        )
    rows += [
        AnovaRow.from_test(effect.term, fit.test_sum_of_squares(effect.ss, 1), effect.model_term)
        for effect in effects
    ]
    return assemble_anova_table(fit, rows, 2 if is_orthogonal else 1, is_orthogonal)


def _run_lenth_test(effects: Sequence[FactorialEffect], alpha: Value) -> LenthTest | None:
    """Return None unless `effects` are enough numbers of equal variance, of which at most half are 0."""
    sizes = [abs(effect.estimate) for effect in effects]
    has_equal_variances = len({effect.n for effect in effects}) == 1
    if len(sizes) < EFFECTS_PER_LENTH_DF or not has_equal_variances or not all(map(is_number, sizes)):
        return None
    initial_median = _compute_median(sizes)
    if not initial_median.compute_sign():
        return None
    cutoff = LENTH_TRIMMING_MULTIPLE * designs.compute_lenth_scale(initial_median)
    trimmed_median = _compute_median([size for size in sizes if size < cutoff])
    if not trimmed_median.compute_sign():
        return None
    std_error, df = designs.compute_lenth_scale(trimmed_median), Rational(len(sizes), EFFECTS_PER_LENTH_DF)
    margin = inference.compute_margin_of_error(inference.compute_t_multiplier(alpha, df), std_error)
    active = [effect.term for effect, size in zip(effects, sizes, strict=True) if size > margin]
    return LenthTest(std_error, df, margin, active, initial_median, cutoff, trimmed_median)


def _compute_median(values: Sequence[Value]) -> Value:
    ordered = sorted(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
