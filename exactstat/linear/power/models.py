"""The models of `power`. Each gives the rules for its degrees of freedom and its noncentrality."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod
from string import ascii_uppercase
from typing import Literal

import numpy as np

from exactstat.arithmetic.parsing import quote_text
from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, format_list
from exactstat.linear.power.givens import MAX_COUNT, PowerGivens
from exactstat.linear.power.rules import PowerRule
from exactstat.relations.catalogue import anova, comparisons, inference, power

type PowerStatistic = Literal["F", "random F", "t"]

_SD_RULES = (
    PowerRule("MSE", power.compute_variance_from_sd, "sd"),
    PowerRule("sd", anova.compute_standard_deviation, "MSE"),
)
_COHEN_D_RULE = PowerRule("effect_size", power.compute_standardized_difference, "difference", "sd")


@dataclass
class PowerDesign:
    """A model applied to its givens. `values` holds the scalar givens, and what follows from the lists."""

    values: dict[str, Value]
    rules: list[PowerRule] = field(default_factory=lambda: list(_SD_RULES))
    size_name: str | None = None
    """The quantity that can be solved for as the sample size. None if the group sizes are listed."""
    min_size: int = 2
    term: str = ""
    """The factorial term that is tested."""

    def add_list(self, stem: str, values: Sequence[Value]) -> list[str]:
        """Store `values` as `stem`1, `stem`2, and so on, and return those names."""
        names = [f"{stem}{number}" for number in range(1, len(values) + 1)]
        self.values |= zip(names, values, strict=True)
        return names

    def set_count(self, name: str, count: int, list_name: str) -> None:
        """Set `name` to `count`, the length of `list_name`. Raise `InputError` if it is given otherwise."""
        if self.values.setdefault(name, Rational(count)) != Rational(count):
            raise InputError(f"{list_name} has {count} numbers, but {name} is {self.values[name]}.")


@dataclass(frozen=True)
class PowerModel:
    name: str
    statistic: PowerStatistic
    build_design: Callable[[PowerGivens], PowerDesign]
    given_names: str
    effect_names: str
    """The measures of the effect, in order of preference as the unknown and as the axis of a curve."""
    usage: str
    """The combinations of givens that determine the noncentrality."""


def _build_one_way(givens: PowerGivens) -> PowerDesign:
    design = PowerDesign(dict(givens.scalars), size_name="n_per_group")
    design.rules += [
        PowerRule("df_effect", anova.compute_centred_df, "k"),
        PowerRule("df_error", anova.compute_error_df, "n", "k"),
    ]
    if (sizes := givens.lists.get("sizes")) is None:
        _add_treatment_rules(design, givens, "n_per_group")
        return design

    size_names = _add_group_sizes(design, sizes)
    design.rules.append(PowerRule("ncp", power.compute_noncentrality_from_f, "n", "effect_size"))
    if "max_difference" in givens.scalars:
        raise InputError("max_difference needs groups of one size. Give n_per_group, or means with sizes.")
    if means := givens.lists.get("means"):
        design.set_count("k", len(means), "means")
        pairs = [*pair for pair in zip(size_names, design.add_list("mean", means), strict=True)]
        design.rules[:0] = [
            PowerRule("grand_mean", anova.compute_grand_mean, "n", *pairs),
            PowerRule("between_ss", anova.compute_between_ss, "grand_mean", *pairs),
            PowerRule("ncp", power.compute_noncentrality, "between_ss", "MSE"),
        ]
    return design


def _build_blocks(givens: PowerGivens) -> PowerDesign:
    design = PowerDesign(dict(givens.scalars), size_name="b")
    design.rules += [
        PowerRule("df_effect", anova.compute_centred_df, "k"),
        PowerRule("df_blocks", anova.compute_centred_df, "b"),
        PowerRule("df_error", anova.compute_interaction_df, "df_effect", "df_blocks"),
    ]
    _add_treatment_rules(design, givens, "b")
    return design


def _build_factorial(givens: PowerGivens) -> PowerDesign:
    if "levels" not in givens.lists or givens.term is None:
        raise InputError("power factorial needs levels and term, as in levels=3,2 term=A or term=A:B.")
    level_counts = [int(float(count)) for count in givens.lists["levels"]]
    if prod(level_counts) > MAX_COUNT or len(level_counts) > len(ascii_uppercase):
        raise InputError(f"levels gives more than {MAX_COUNT:,} cells or 26 factors, which is the limit.")
    counts_by_factor = dict(zip(ascii_uppercase, level_counts, strict=False))
    factors = list(re.sub(r"[\s:*×]", "", givens.term.upper()))
    if not factors or len(set(factors)) < len(factors) or not set(factors) <= counts_by_factor.keys():
        raise InputError(
            f"term must be a factor or an interaction such as A:B, not {quote_text(givens.term)}. "
            f"The factors are {format_list(counts_by_factor)}, in the order of levels."
        )

    shape = [counts_by_factor[factor] for factor in factors]
    design = PowerDesign(dict(givens.scalars), size_name="n_per_cell", term=":".join(factors))
    design.values |= {
        "cells": Rational(prod(level_counts)),
        "effect_count": Rational(prod(shape)),
        "df_effect": Rational(prod(count - 1 for count in shape)),
    }
    design.rules += [
        PowerRule("n", anova.compute_balanced_count, "cells", "n_per_cell"),
        PowerRule("df_error", anova.compute_error_df, "n", "cells"),
        PowerRule("n_per_effect", anova.compute_mean, "n", "effect_count"),
    ]
    means = givens.lists.get("means")
    if means and len(means) != prod(shape):
        raise InputError(
            f"The term {design.term} needs {prod(shape)} means, one for each of its "
            f"{'cells' if len(shape) > 1 else 'levels'}, and means has {len(means)}."
        )
    _add_fixed_effect_rules(design, means and _compute_effects(means, shape), "n_per_effect")
    return design


def _build_random(givens: PowerGivens) -> PowerDesign:
    design = PowerDesign(dict(givens.scalars), size_name="n_per_group")
    design.rules += [
        PowerRule("n", anova.compute_balanced_count, "k", "n_per_group"),
        PowerRule("df_effect", anova.compute_centred_df, "k"),
        PowerRule("df_error", anova.compute_error_df, "n", "k"),
        PowerRule("var_between", power.compute_variance_from_sd, "sd_between"),
        PowerRule("variance_ratio", inference.compute_variance_ratio, "var_between", "MSE"),
        PowerRule("mean_square_ratio", power.compute_mean_square_ratio, "n_per_group", "variance_ratio"),
    ]
    return design


def _build_regression(givens: PowerGivens) -> PowerDesign:
    values = dict(givens.scalars)
    if "predictors" not in values:
        raise InputError("power regression needs predictors, the number of slopes in the full model.")
    if values.get("dropped", Rational(0)) > values["predictors"]:
        raise InputError(
            f"dropped is {values['dropped']}, and there are only {values['predictors']} predictors."
        )
    is_partial = values.get("dropped", values["predictors"]) != values["predictors"]
    if ("R2" in values and is_partial) or ("R2_reduced" in values and not is_partial):
        raise InputError(
            "Give R2 to test all the predictors, or R2_full, R2_reduced and dropped to test some of them."
        )
    if values.get("R2_reduced", Rational(0)) > values.get("R2_full", Rational(1)):
        raise InputError("R2_reduced is above R2_full, but dropping predictors cannot raise R².")
    rules = [
        PowerRule("df_effect", anova.compute_identity, "dropped"),
        PowerRule("df_effect", anova.compute_identity, "predictors"),
        PowerRule("df_error", power.compute_regression_error_df, "n", "predictors"),
        PowerRule("f2", power.compute_f_squared, "R2"),
        PowerRule("f2", power.compute_partial_f_squared, "R2_full", "R2_reduced"),
        PowerRule("ncp", power.compute_noncentrality_from_f_squared, "n", "f2"),
    ]
    return PowerDesign(values, rules, "n", int(float(values["predictors"])) + 2)


def _build_slope(givens: PowerGivens) -> PowerDesign:
    has_fixed_design = bool(givens.scalars.keys() & {"Sxx", "se_b1"})
    if has_fixed_design and "n" not in givens.scalars:
        raise InputError("Sxx and se_b1 change with n, so they need n. To solve for n, give sd_x instead.")
    design = PowerDesign(givens.scalars | {"parameters": Rational(2)}, size_name="n", min_size=3)
    design.rules += [
        PowerRule("df_error", anova.compute_error_df, "n", "parameters"),
        PowerRule("Sxx", power.compute_ss_from_sd, "n", "sd_x"),
        PowerRule("se_b1", power.compute_true_slope_error, "sd", "Sxx"),
        PowerRule("ncp", inference.compute_t_ratio, "b1", "se_b1"),
    ]
    return design


def _build_one_sample(givens: PowerGivens) -> PowerDesign:
    design = PowerDesign(dict(givens.scalars), size_name="n")
    design.rules += [
        _COHEN_D_RULE,
        PowerRule("df_error", anova.compute_centred_df, "n"),
        PowerRule("ncp", power.compute_one_sample_noncentrality, "effect_size", "n"),
    ]
    return design


def _build_two_sample(givens: PowerGivens) -> PowerDesign:
    design = PowerDesign(givens.scalars | {"k": Rational(2)}, size_name="n_per_group")
    if sizes := givens.lists.get("sizes"):
        size_names = _add_group_sizes(design, sizes)
    else:
        size_names = ["n_per_group"] * 2
        design.rules.append(PowerRule("n", anova.compute_balanced_count, "k", "n_per_group"))
    if means := givens.lists.get("means"):
        design.set_count("k", len(means), "means")
        design.rules.append(
            PowerRule("difference", comparisons.compute_difference, *design.add_list("mean", means))
        )
    design.rules += [
        _COHEN_D_RULE,
        PowerRule("df_error", anova.compute_error_df, "n", "k"),
        PowerRule("ncp", power.compute_two_sample_noncentrality, "effect_size", *size_names),
    ]
    return design


def _add_group_sizes(design: PowerDesign, sizes: Sequence[Value]) -> list[str]:
    """Fix the size of each group of `design` to one of `sizes`, and return their names."""
    design.set_count("k", len(sizes), "sizes")
    if max(sizes) < 2:
        raise InputError("With sizes of 1, no degrees of freedom are left for error.")
    design.size_name, names = None, design.add_list("n", sizes)
    design.rules.append(PowerRule("n", anova.compute_partition_total, *names))
    return names


def _add_treatment_rules(design: PowerDesign, givens: PowerGivens, size_name: str) -> None:
    if means := givens.lists.get("means"):
        design.set_count("k", len(means), "means")
    design.rules.append(PowerRule("n", anova.compute_balanced_count, "k", size_name))
    _add_fixed_effect_rules(design, means and _compute_effects(means, [len(means)]), size_name)


def _add_fixed_effect_rules(design: PowerDesign, effects: Sequence[Value] | None, size_name: str) -> None:
    """Add the rules for the noncentrality of `effects`, each of which has `size_name` observations."""
    if effects:
        effect_names = design.add_list("effect", effects)
        design.rules.append(PowerRule("effect_ss", power.compute_effect_ss, *effect_names))
    design.rules += [
        PowerRule("effect_ss", power.compute_least_favourable_ss, "max_difference"),
        PowerRule("ncp", power.compute_balanced_noncentrality, size_name, "effect_ss", "MSE"),
        PowerRule("ncp", power.compute_noncentrality_from_f, "n", "effect_size"),
    ]


def _compute_effects(means: Sequence[Value], shape: Sequence[int]) -> list[Value]:
    """Centre the table `means`, in row-major order, along each axis of `shape`."""
    table = np.array(means, object).reshape(shape)
    for axis, length in enumerate(shape):
        table = table - table.sum(axis, keepdims=True) / length
    return list(table.ravel())


_FIXED_NAMES = "means max_difference effect_size sd MSE"
_FIXED_EFFECTS = "max_difference effect_ss between_ss effect_size"
_TREATMENT_USAGE = "means and sd; k, max_difference and sd; or k and effect_size"
_MEAN_NAMES, _MEAN_EFFECTS = "difference effect_size sd MSE", "difference effect_size"
_MEAN_USAGE = "difference and sd, or effect_size"

POWER_MODELS = {
    model.name: model
    for model in (
        PowerModel(
            "one-way",
            "F",
            _build_one_way,
            f"{_FIXED_NAMES} k n_per_group sizes",
            _FIXED_EFFECTS,
            _TREATMENT_USAGE,
        ),
        PowerModel("blocks", "F", _build_blocks, f"{_FIXED_NAMES} k b", _FIXED_EFFECTS, _TREATMENT_USAGE),
        PowerModel(
            "factorial",
            "F",
            _build_factorial,
            f"levels term {_FIXED_NAMES} n_per_cell",
            _FIXED_EFFECTS,
            "means and sd, max_difference and sd, or effect_size",
        ),
        PowerModel(
            "random",
            "random F",
            _build_random,
            "k variance_ratio sd_between var_between sd MSE n_per_group",
            "sd_between variance_ratio",
            "k and variance_ratio; or k, sd_between and sd",
        ),
        PowerModel(
            "regression",
            "F",
            _build_regression,
            "predictors dropped R2 R2_full R2_reduced f2 n",
            "f2",
            "R2; R2_full, R2_reduced and dropped; or f2",
        ),
        PowerModel(
            "slope",
            "t",
            _build_slope,
            "b1 sd MSE sd_x Sxx se_b1 n",
            "b1",
            "b1 with sd and sd_x, with sd and Sxx, or with se_b1",
        ),
        PowerModel("one-sample", "t", _build_one_sample, f"{_MEAN_NAMES} n", _MEAN_EFFECTS, _MEAN_USAGE),
        PowerModel("paired", "t", _build_one_sample, f"{_MEAN_NAMES} n", _MEAN_EFFECTS, _MEAN_USAGE),
        PowerModel(
            "two-sample",
            "t",
            _build_two_sample,
            f"means {_MEAN_NAMES} n_per_group sizes",
            _MEAN_EFFECTS,
            f"means and sd, {_MEAN_USAGE}",
        ),
    )
}
