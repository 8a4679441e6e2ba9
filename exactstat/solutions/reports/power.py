"""The report of `power`, and the symbols and wording that its worked solution shares."""

import re
from dataclasses import dataclass, field

from exactstat.linear.power.calculation import PowerCalculation
from exactstat.render.document import Block, Document, Figure, Paragraph, Text
from exactstat.render.math import Math, Numeral, UprightText, make_sigma, make_symbol
from exactstat.solutions import displayed_values
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.notation import Notation, read_notation
from exactstat.solutions.value_formatting import TableEntry, TableFormatter, format_input_value
lazy from exactstat.solutions.reports.power_plots import plot_power_curves

CURVE_CAPTION = "The power curve."

_TEST_NAMES = {
    "one-way": "the one-way F test",
    "blocks": "the F test of treatments in randomized blocks",
    "factorial": "the F test of {term} in a factorial design",
    "random": "the one-way F test with random effects",
    "regression": "the F test in a regression",
    "slope": "the t test of a slope",
    "one-sample": "the one-sample t test",
    "paired": "the paired t test",
    "two-sample": "the pooled two-sample t test",
}

_TAU = make_symbol("τ", "j")

# The description and symbol of each quantity. A key may name the model or statistic to which it is limited.
_QUANTITIES: dict[str, tuple[str, Math]] = {
    "alpha": ("Significance level", make_symbol("α")),
    "k": ("Groups", make_symbol("k")),
    "blocks k": ("Treatments", make_symbol("k")),
    "b": ("Blocks", make_symbol("b")),
    "n": ("Observations in all", make_symbol("N")),
    **dict.fromkeys(("regression n", "slope n", "one-sample n"), ("Observations", make_symbol("n"))),
    "paired n": ("Pairs", make_symbol("n")),
    "n_per_group": ("Observations per group", make_symbol("n")),
    "n_per_cell": ("Observations per cell", make_symbol("n")),
    "n_per_effect": ("Observations per effect", make_symbol("m")),
    "cells": ("Cells", make_symbol("c")),
    "effect_count": ("Effects in the term", make_symbol("J")),
    "parameters": ("Coefficients", make_symbol("p")),
    "predictors": ("Predictors", make_symbol("k")),
    "dropped": ("Predictors tested", make_symbol("q")),
    "sd": ("Error standard deviation", make_symbol("σ")),
    "paired sd": ("Standard deviation of the differences", make_symbol("σ", "d")),
    "MSE": ("Error variance", make_symbol("σ", sup=2)),
    "paired MSE": ("Variance of the differences", make_symbol("σ", "d", 2)),
    "sd_between": ("Standard deviation between groups", make_symbol("σ", "τ")),
    "var_between": ("Variance between groups", make_symbol("σ", "τ", 2)),
    "variance_ratio": ("Variance between groups over error variance", make_symbol("θ")),
    "mean_square_ratio": ("Ratio of expected mean squares", make_symbol("c")),
    "max_difference": ("Largest difference of two means", make_symbol("D")),
    "factorial max_difference": ("Largest difference of two effects", make_symbol("D")),
    "difference": ("True difference", make_symbol("Δ")),
    "effect_size": ("Effect size, Cohen's f", make_symbol("f")),
    "t effect_size": ("Effect size, Cohen's d", make_symbol("d")),
    "grand_mean": ("Grand mean", make_symbol("μ̄")),
    "effect_ss": ("Sum of squared effects", make_sigma(_TAU**2)),
    "between_ss": ("Weighted sum of squared effects", make_sigma(make_symbol("n", "j") * _TAU**2)),
    "R2": ("Population R²", make_symbol("R", sup=2)),
    "R2_full": ("Population R² of the full model", make_symbol("R", "full", 2)),
    "R2_reduced": ("Population R² of the reduced model", make_symbol("R", "reduced", 2)),
    "f2": ("Effect size, Cohen's f²", make_symbol("f", sup=2)),
    "b1": ("True slope less its value under H₀", make_symbol("Δ")),
    "sd_x": ("Standard deviation of x", make_symbol("s", "x")),
    "Sxx": ("Sum of squared deviations of x", make_symbol("S", "xx")),
    "se_b1": ("True standard error of the slope", make_symbol("SE")),
    "df_effect": ("Numerator df", make_symbol("df", 1)),
    "t df_effect": ("", Numeral("1")),
    "df_blocks": ("Block df", make_symbol("df", UprightText("blocks"))),
    "df_error": ("Error df", make_symbol("df", 2)),
    "t df_error": ("Degrees of freedom", make_symbol("df")),
    "critical": ("Critical value", make_symbol("F", UprightText("crit"))),
    "t critical": ("Critical value", make_symbol("t", UprightText("crit"))),
    "ncp": ("Noncentrality", make_symbol("λ")),
    "t ncp": ("Noncentrality", make_symbol("δ")),
    "phi": ("Parameter of printed charts", make_symbol("φ")),
    "power": ("Power", make_symbol("power")),
    "beta": ("Probability of a Type II error", make_symbol("β")),
}
_NOTATION_KEYS = {"k": "k", "b": "blocks", "R2": "R2", "Sxx": "Sxx"}
_LIST_ITEM_PATTERN = re.compile(r"(mean|effect|n)(\d+)")
_LIST_ITEM_LETTERS = {"mean": "μ", "effect": "τ", "n": "n"}
_SIDE_PHRASES = {"two-sided": "two-sided", "greater": "upper-tailed", "less": "lower-tailed"}


@dataclass(frozen=True)
class PowerGlossary:
    """The descriptions and the symbols, in `notation`, of the quantities of `calculation`."""

    calculation: PowerCalculation
    notation: Notation = field(default_factory=read_notation)

    def get_description(self, name: str) -> str:
        """Return the description of `name`, which is empty if reports do not list it."""
        return self._get_entry(name)[0]

    def get_symbol(self, name: str) -> Math:
        return self.notation[_NOTATION_KEYS[name]] if name in _NOTATION_KEYS else self._get_entry(name)[1]

    def bind_symbol(self, name: str) -> BoundSymbol:
        return BoundSymbol(self.get_symbol(name), self.calculation.values[name])

    def _get_entry(self, name: str) -> tuple[str, Math]:
        if match := _LIST_ITEM_PATTERN.fullmatch(name):
            return "", make_symbol(_LIST_ITEM_LETTERS[match[1]], match[2])
        model = self.calculation.model
        keys = (f"{model.name} {name}", f"{model.statistic} {name}", name)
        return next(_QUANTITIES[key] for key in keys if key in _QUANTITIES)


def describe_test(calculation: PowerCalculation) -> str:
    name = _TEST_NAMES[calculation.model.name].format(term=calculation.design.term)
    return f"{name}, {_SIDE_PHRASES[calculation.alternative]}" if calculation.model.statistic == "t" else name


def build_title(calculation: PowerCalculation) -> str:
    subjects = {"power": "Power of", calculation.design.size_name: "Sample size for"}
    return f"{subjects.get(calculation.unknown, 'Detectable effect for')} {describe_test(calculation)}"


def describe_answer(glossary: PowerGlossary, digits: int) -> Text:
    """State the solution for the unknown in a sentence or two."""
    calculation = glossary.calculation

    def format_quantity(name: str) -> Math:
        return displayed_values.format_equation(glossary.bind_symbol(name), digits)

    is_bound = "max_difference" in calculation.inputs
    caveat = (
        " That is the least favourable case: other effects with this difference give no less power."
        * is_bound
    )
    if calculation.unknown == "power":
        return ["The test rejects H₀ with ", format_quantity("power"), ".", caveat]
    target = format_input_value(calculation.givens.scalars["power"])
    description = glossary.get_description(calculation.unknown)
    if calculation.unknown != calculation.design.size_name:
        return [
            "The smallest effect that is detected with a power of ",
            target,
            " is ",
            format_quantity(calculation.unknown),
            ".",
            caveat,
        ]
    return [
        ["A power of at least ", target, " takes ", format_quantity(calculation.unknown)],
        [f" {description.lower()}, which gives ", format_quantity("power"), ".", caveat],
    ]


def build_power_report(calculation: PowerCalculation, digits: int) -> Document:
    formatter, glossary = TableFormatter(digits), PowerGlossary(calculation)
    rows: list[list[TableEntry]] = []
    for name, value in calculation.values.items():
        description, symbol = glossary.get_description(name), glossary.get_symbol(name)
        if description:
            is_given = name == "alpha" or name in calculation.givens.scalars.keys() - {"power"}
            rows.append(
                [
                    description,
                    symbol,
                    format_input_value(value) if is_given else formatter.format_exact_cell(value),
                ]
            )
    blocks: list[Block] = [Paragraph(describe_answer(glossary, digits)), *formatter.build_table([], rows)]
    if calculation.curve and calculation.design.size_name:
        header = [
            glossary.get_description(name) for name in (calculation.design.size_name, "df_error", "power")
        ]
        points: list[list[TableEntry]] = [
            [point.size, point.df_error, point.power] for point in calculation.curve
        ]
        blocks += formatter.build_table(header, points, "Power by sample size")
    blocks.append(Figure(CURVE_CAPTION, lambda: plot_power_curves(calculation, glossary.get_description)))
    return Document(build_title(calculation), [*blocks, *formatter.build_footnotes()])
