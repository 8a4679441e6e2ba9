"""Worked simultaneous intervals."""

from collections.abc import Sequence

from exactstat.arithmetic.value import is_number
from exactstat.linear.regression.families import FAMILY_TITLES, IntervalFamily, SimultaneousInterval
from exactstat.relations.catalogue import comparisons, regression_methods
from exactstat.render.math import make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports.regression import build_family_table, get_new_value_title
from exactstat.solutions.worked import simple_regression
from exactstat.solutions.worked.regression import plots
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count

_EXPLANATIONS = {
    "Bonferroni": "Bonferroni's method shares {α} equally among the {count} intervals.",
    "Working-Hotelling": "The Working-Hotelling multiplier covers every linear function of the {count} "
    "coefficients at once, and so the whole regression surface.",
    "Scheffé": "Scheffé's multiplier covers every linear combination of {count} estimates at once.",
}


def add_family(builder: SolutionBuilder, family: IntervalFamily) -> None:
    title, fit = FAMILY_TITLES[family.method], builder.fit
    builder.add_section("Simultaneous intervals: {method}", key="family", method=title)
    builder.add_paragraph(
        "Separate {level} intervals hold together with less confidence than that. A simultaneous interval "
        "has the same estimate and standard error, and another multiplier in place of {t}."
    )
    if family.new_multiplier is None:
        _add_intervals(builder, title, family.dimension, family.intervals, "L̂")
        return

    builder.add_subsection("The mean responses")
    _add_intervals(builder, title, family.dimension, family.intervals, "ŷ")
    if (
        family.method == "working-hotelling"
        and simple_regression.is_applicable(fit)
        and fit.model.has_raw_data
    ):
        caption = "The Working-Hotelling band holds the whole true line with {level} confidence."
        builder.add_figure(caption, plots.plot_simultaneous_band, fit, family.multiplier)

    builder.add_subsection("The new values")
    intervals = family.new_intervals
    _add_intervals(builder, get_new_value_title(family), len(intervals), intervals, "ŷ")


def _add_intervals(
    builder: SolutionBuilder,
    title: str,
    dimension: int,
    intervals: Sequence[SimultaneousInterval],
    estimate_name: str,
) -> None:
    count = bind_count(make_symbol("m" if title == "Working-Hotelling" else "g"), dimension)
    builder.add_paragraph(_EXPLANATIONS[title], count=count)
    formula = (
        comparisons.compute_bonferroni_multiplier
        if title == "Bonferroni"
        else regression_methods.compute_projection_multiplier
    )
    multiplier = builder.add_calculation(
        make_symbol(title[0]), formula, builder.alpha, count, builder.error.df
    )
    defined_intervals = [interval for interval in intervals if is_number(interval.lower)]
    for number, interval in enumerate(defined_intervals[:MAX_TERM_COUNT], 1):
        builder.add_paragraph("For {label}:" if interval.term else "The interval is", label=interval.term)
        builder.add_interval(
            BoundSymbol(make_symbol(estimate_name, number), interval.estimate),
            multiplier,
            BoundSymbol(make_symbol("SE", number), interval.std_error),
        )
    builder.add_blocks(*build_family_table(intervals, "", builder.formatter))
    if defined_intervals:
        builder.add_conclusion(
            builder.format_text("With at least {level} confidence, every interval in this table holds.")
        )
