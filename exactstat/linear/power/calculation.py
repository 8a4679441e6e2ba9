"""Compute a power, or solve for the sample size or the effect that gives a required power."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flint import arb, ctx

from exactstat.arithmetic.parsing import quote_text
from exactstat.arithmetic.value import Enclosure, Rational, Value
from exactstat.distributions.noncentral import ROOT_GUARD_BITS
from exactstat.distributions.root_finding import enclose_positive_root
from exactstat.errors import InputError, format_list, suggest_choices
from exactstat.linear.power.givens import MAX_COUNT, PowerGivens, parse_givens
from exactstat.linear.power.models import POWER_MODELS, PowerDesign, PowerModel
from exactstat.linear.power.rules import PowerRule, PowerValues, apply_rules, order_rules
from exactstat.relations.catalogue import anova, inference, power, textbook
lazy from exactstat.linear.inference.hypotheses import Alternative

CURVE_SIZE_COUNT = 10


@dataclass(frozen=True)
class PowerPoint:
    size: int
    df_error: int
    power: Value


@dataclass(frozen=True)
class PowerCalculation:
    """`rules` compute the power from `inputs`, which include the solution for `unknown`."""

    model: PowerModel
    givens: PowerGivens
    design: PowerDesign
    alternative: Alternative
    rules: Sequence[PowerRule]
    inputs: PowerValues
    unknown: str

    @cached_property
    def values(self) -> PowerValues:
        is_power_exact = self.unknown == self.effect_name
        return self.evaluate_at({"power": self.givens.scalars["power"]} if is_power_exact else {})

    @cached_property
    def effect_name(self) -> str:
        """The quantity that measures the effect."""
        used_names = {*rule.arguments for rule in self.rules}
        return next(name for name in self.model.effect_names.split() if name in used_names)

    @property
    def size(self) -> int | None:
        """The sample size, or None unless the power can be computed for other sizes."""
        name = self.design.size_name
        is_fixed = name is None or bool(self.inputs.keys() & {"Sxx", "se_b1", "df_error"})
        return None if name is None or is_fixed else int(float(self.inputs[name]))

    @cached_property
    def curve(self) -> list[PowerPoint]:
        """The power at about CURVE_SIZE_COUNT sizes up to twice `size`, and at `size` itself."""
        if self.size is None:
            return []
        step = _round_step(2 * self.size // CURVE_SIZE_COUNT)
        sizes = {*range(step, 2 * self.size + 1, step), self.size}
        return self.compute_points(
            sizes | {self.size - 1} if self.unknown == self.design.size_name else sizes
        )

    def evaluate_at(self, overrides: PowerValues) -> PowerValues:
        return apply_rules(self.rules, {**self.inputs, **overrides})

    def evaluate_size(self, size: int) -> PowerValues:
        assert self.design.size_name is not None
        return self.evaluate_at({self.design.size_name: Rational(size)})

    def compute_points(self, sizes: Iterable[int]) -> list[PowerPoint]:
        """Return the power at each valid one of `sizes`, until the noncentrality passes its limit."""
        points = []
        with suppress(InputError):
            for size in sorted(size for size in sizes if size >= self.design.min_size):
                values = self.evaluate_size(size)
                points.append(PowerPoint(size, int(float(values["df_error"])), values["power"]))
        return points


def run_power_calculation(
    model_name: str, assignments: Sequence[tuple[str, Any]], alpha: Value, alternative: Alternative
) -> PowerCalculation:
    """Solve for whichever of the power, the sample size and the effect is missing from `assignments`."""
    if (model := POWER_MODELS.get(model_name)) is None:
        raise InputError(
            f"There is no model {quote_text(model_name)}. {suggest_choices(model_name, POWER_MODELS)}"
        )
    if model.statistic != "t" and alternative != "two-sided":
        raise InputError(f"--alternative is for t tests, and {model.name} uses an F test.")
    givens = parse_givens(assignments, model.name, [*model.given_names.split(), "df_error", "power"])
    if model.statistic != "t" and givens.scalars.get("effect_size", Rational(0)) < 0:
        raise InputError(f"effect_size is Cohen's f in {model.name}, which cannot be negative.")
    design = model.build_design(givens)
    inputs = {name: value for name, value in design.values.items() if name != "power"} | {"alpha": alpha}
    if model.statistic == "t":
        inputs["df_effect"] = Rational(1)
    target = givens.scalars.get("power")
    if target is not None and target <= alpha:
        raise InputError("power must be above alpha, which is the power when there is no effect at all.")

    size_name = design.size_name
    if size_name is None or size_name in inputs:
        if size_name is not None and inputs[size_name] < design.min_size:
            raise InputError(f"{size_name} must be at least {design.min_size}, to leave df for error.")
        candidates = ["power"] if target is None else _list_solvable_effects(model)
    elif target is None or "df_error" in inputs:
        remedy = f"Give {size_name} with df_error" if target else f"Give {size_name}, power or both"
        raise InputError(f"power {model.name} lacks the sample size. {remedy}.")
    else:
        candidates = [size_name]

    test_rules, targets = _list_test_rules(model, alternative)
    rules = [*design.rules, *test_rules]
    if target is not None and order_rules(rules, inputs, *targets) is not None:
        raise InputError("The sample size, the effect and power are all given. Omit the one to be found.")
    for unknown in candidates:
        if ordered_rules := order_rules(rules, {*inputs, *({unknown} - {"power"})}, *targets):
            _reject_unused_givens(model, givens, ordered_rules)
            calculation = PowerCalculation(model, givens, design, alternative, ordered_rules, inputs, unknown)
            if target is None:
                return calculation
            solve = _solve_for_size if unknown == size_name else _solve_for_effect
            return replace(calculation, inputs=inputs | {unknown: solve(calculation, target)})
    raise InputError(f"power {model.name} lacks a given. It needs {model.usage}.")


def _list_solvable_effects(model: PowerModel) -> list[str]:
    return [name for name in model.effect_names.split() if name in model.given_names.split()]


def _list_test_rules(model: PowerModel, alternative: Alternative) -> tuple[list[PowerRule], list[str]]:
    """Return the rules that give the power, and the quantities to compute, in the order of the working."""
    rules, dfs = [PowerRule("beta", power.compute_type_two_error, "power")], ("df_effect", "df_error")
    if model.statistic == "t":
        if alternative == "two-sided":
            rules += [
                PowerRule("critical", inference.compute_t_multiplier, "alpha", "df_error"),
                PowerRule("power", power.compute_two_sided_t_power, "critical", *dfs, "ncp"),
            ]
        else:
            formula = power.compute_upper_t_power if alternative == "greater" else power.compute_lower_t_power
            rules += [
                PowerRule("critical", textbook.compute_one_sided_critical_value, "alpha", "df_error"),
                PowerRule("power", formula, "critical", "df_error", "ncp"),
            ]
        return rules, ["critical", "ncp", "beta"]

    rules.append(PowerRule("critical", anova.compute_f_critical_value, "alpha", *dfs))
    if model.statistic == "random F":
        rules.append(PowerRule("power", power.compute_random_power, "critical", "mean_square_ratio", *dfs))
        return rules, ["critical", "beta"]
    rules += [
        PowerRule("phi", power.compute_chart_parameter, "ncp", "df_effect"),
        PowerRule("power", power.compute_f_power, "critical", *dfs, "ncp"),
    ]
    return rules, ["critical", "phi", "beta"]


def _reject_unused_givens(model: PowerModel, givens: PowerGivens, rules: Sequence[PowerRule]) -> None:
    used_names = {*rule.arguments for rule in rules}
    unused_names = [name for name in givens.scalars if name not in used_names]
    if "means" in givens.lists and not used_names & {"mean1", "effect1"}:
        unused_names.append("means")
    if unused_names:
        raise InputError(
            f"The other givens leave {format_list(unused_names)} unused. "
            f"power {model.name} needs {model.usage}."
        )


def _solve_for_size(calculation: PowerCalculation, target: Value) -> Value:
    """Return the least size whose power is at least `target`. The power increases with the size."""
    low = high = calculation.design.min_size
    sign = calculation.evaluate_size(low)[calculation.effect_name].compute_sign()
    if not sign:
        raise InputError(
            "The effect is 0, so the power is alpha at every sample size. Give a nonzero effect."
        )
    if calculation.alternative == ("less" if sign > 0 else "greater"):
        raise InputError(
            f"The effect is {'above' if sign > 0 else 'below'} 0 and the alternative is "
            f"{calculation.alternative!r}, so the power is always below alpha. Reverse one of them."
        )

    def reaches_target(size: int) -> bool:
        return calculation.evaluate_size(size)["power"] >= target

    while not reaches_target(high):
        if high == MAX_COUNT:
            raise InputError(
                f"This power needs {calculation.unknown} above {MAX_COUNT:,}, which is the limit."
            )
        low, high = high + 1, min(2 * high, MAX_COUNT)
    return Rational(low + bisect_left(range(low, high), True, key=reaches_target))


def _solve_for_effect(calculation: PowerCalculation, target: Value) -> Value:
    """Return the effect whose power is `target`. The power increases with the magnitude of the effect."""
    name, sign = calculation.unknown, -1 if calculation.alternative == "less" else 1

    # Start where the noncentrality is about 1. It, or the variance ratio, is a power of the effect.
    scale_name = "variance_ratio" if calculation.model.statistic == "random F" else "ncp"
    scale_rules = order_rules(calculation.rules, {*calculation.inputs, name}, scale_name) or []
    at_one, at_two = (
        apply_rules(scale_rules, {**calculation.inputs, name: Rational(effect)})[scale_name]
        for effect in (1, 2)
    )
    estimate = (1 / at_one).sqrt() if at_two > 3 * at_one else 1 / at_one

    # Doubling overshoots less than the root finder's own search, which could pass the limit on ncp.
    while calculation.evaluate_at({name: sign * estimate})["power"] < target:
        estimate *= 2

    def enclose_effect(bits: int) -> arb:
        def compute_residual(magnitude: arb) -> arb:
            values = calculation.evaluate_at({name: sign * Rational(magnitude.fmpq())})
            return (values["power"] - target).compute_ball(bits + ROOT_GUARD_BITS)

        with ctx.workprec(bits + 2 * ROOT_GUARD_BITS):
            return sign * enclose_positive_root(compute_residual, estimate.compute_ball(bits), bits)

    return Enclosure(enclose_effect)


def _round_step(step: int) -> int:
    """Return the least of 1, 2, 5, 10, 20, 50 and so on that is at least `step`."""
    unit = 10 ** (len(str(step)) - 1)
    return next(int(factor * unit) for factor in (1, 2, 5, 10) if factor * unit >= step)
