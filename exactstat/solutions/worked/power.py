"""The worked solution of a power calculation: each of its rules, with the values substituted."""

from collections.abc import Iterable
from os import PathLike

from exactstat.linear.power.calculation import PowerCalculation
from exactstat.linear.power.rules import PowerRule, order_rules
from exactstat.relations.catalogue import anova, power
from exactstat.render.document import Document, ItemList, Text
from exactstat.render.math import make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import format_equation
from exactstat.solutions.notation import read_notation
from exactstat.solutions.reports import power as report
from exactstat.solutions.reports.power import PowerGlossary
from exactstat.solutions.reports.power_plots import plot_both_hypotheses, plot_power_curves
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, CalculationBuilder

# Past this |δ|, the tail of t on the far side of 0 is below 1e-23, and is not worth a line.
MAX_TWO_TAIL_NONCENTRALITY = 10

_NULL_HYPOTHESES = {
    "one-way": "all the group means are equal",
    "blocks": "all the treatment means are equal",
    "factorial": "all the effects of this term are 0",
    "random": "the variance between groups is 0",
    "regression": "the slopes that are tested are all 0",
    "slope": "the slope has its hypothesised value",
    "one-sample": "the mean has its hypothesised value",
    "paired": "the mean difference is 0",
    "two-sample": "the two means are equal",
}
_LIST_DESCRIPTIONS = {
    "levels": "Levels of the factors A, B, …",
    "means": "True means",
    "sizes": "Group sizes",
}
_REJECTION_RULES = {
    "two-sided": "|{t}| is at least the critical value",
    "greater": "{t} is at least the critical value",
    "less": "{t} is at most minus the critical value",
}
_DISTRIBUTION_TEMPLATES = {
    "F": "With the assumed effect, the statistic follows the noncentral {F} distribution, with {ncp} "
    "written in brackets. The power is its area beyond the critical value.",
    "t": "With the assumed effect, the statistic follows the noncentral {t} distribution, with {ncp} "
    "written in brackets. The power is its area in the rejection region.",
    "random F": "With random effects, the statistic is {c} times a central {F}. So the power is the area of "
    "the central {F} beyond the critical value over {c}.",
}
# The paragraph that precedes a formula.
_INTRODUCTIONS = {
    power.compute_least_favourable_ss: "Effects of which two differ by {D} have a sum of squares of at least "
    "{D}²/2, so this least favourable case is assumed.",
    power.compute_two_sided_t_power: "Both tails of {t} are one tail of its square, a noncentral {F}.",
    power.compute_chart_parameter: "A printed power chart is entered with",
    power.compute_lower_t_power: "By symmetry, the area below minus the critical value is the area above the "
    "critical value with {ncp} reversed.",
}


def build_power_solution(
    calculation: PowerCalculation, digits: int, notation: str | PathLike[str] | None
) -> Document:
    builder = CalculationBuilder(calculation.values["alpha"], digits, read_notation(notation))
    glossary = PowerGlossary(calculation, builder.notation)
    statistic, rules = calculation.model.statistic, calculation.rules
    builder.add_section("The question", key="model")
    with builder.define_model():
        _add_question(builder, glossary)
    if calculation.unknown == calculation.design.size_name:
        _add_size_search(builder, glossary)
    elif calculation.unknown != "power":
        builder.add_section("The effect", key="effect")
        builder.add_paragraph(
            "The power rises with the size of the effect, and no formula inverts it. Solving numerically "
            "gives this value, which the next sections check."
        )
        builder.add_value(glossary.bind_symbol(calculation.unknown))

    builder.add_section("The rejection region", key="critical")
    critical_rules = order_rules(rules, calculation.inputs, "critical") or []
    _add_rules(builder, glossary, critical_rules)
    rejection_rule = (
        _REJECTION_RULES[calculation.alternative]
        if statistic == "t"
        else "{F} is at least the critical value"
    )
    builder.add_paragraph(f"The test rejects {{H0}} if {rejection_rule}.")

    builder.add_section(
        "The expected mean squares" if statistic == "random F" else "The noncentrality", key="noncentrality"
    )
    power_rules = [rule for rule in rules if rule.target in ("power", "beta")]
    if "effect1" in calculation.inputs:
        _add_effects(builder, calculation)
    _add_rules(builder, glossary, [rule for rule in rules if rule not in (*critical_rules, *power_rules)])

    builder.add_section("The power", key="power")
    builder.add_paragraph(
        _DISTRIBUTION_TEMPLATES[statistic],
        ncp=glossary.get_symbol("ncp"),
        c=glossary.get_symbol("mean_square_ratio"),
    )
    _add_rules(builder, glossary, power_rules)
    builder.add_figure(
        "The statistic under both hypotheses. The shaded area is the power.",
        plot_both_hypotheses,
        calculation,
    )
    builder.add_conclusion(report.describe_answer(glossary, digits))
    builder.add_figure(report.CURVE_CAPTION, plot_power_curves, calculation, glossary.get_description)

    builder.add_section("The conditions", key="conditions")
    conditions = [
        "The differences are independent and normal."
        if calculation.model.name == "paired"
        else power.NORMAL_ERROR_CONDITIONS,
        *["The group effects are independent and normal."] * (statistic == "random F"),
        *["The values of the predictors are fixed."] * (calculation.model.name in ("regression", "slope")),
        "The effect and the variance are planning values. The power is only as good as they are.",
    ]
    builder.add_blocks(ItemList(conditions))
    return builder.build_document(report.build_title(calculation))


def _add_question(builder: CalculationBuilder, glossary: PowerGlossary) -> None:
    calculation = glossary.calculation
    builder.add_paragraph(
        "We plan {test}, at {alpha}. {H0} says that {null}. The power is the probability of rejecting {H0} "
        "when these values are the true ones:",
        test=report.describe_test(calculation),
        null=_NULL_HYPOTHESES[calculation.model.name],
    )
    items: list[Text] = [
        [
            _LIST_DESCRIPTIONS[name],
            ": ",
            format_text_list(list(map(builder.format_value, values)), max_count=MAX_ROW_COUNT),
            ".",
        ]
        for name, values in calculation.givens.lists.items()
    ]
    for name, value in calculation.design.values.items():
        description, symbol = glossary.get_description(name), glossary.get_symbol(name)
        if description and name != "power":
            items.append(
                [description, ": ", format_equation(BoundSymbol(symbol, value), builder.digits), "."]
            )
    builder.add_blocks(ItemList(items))
    if calculation.unknown != "power":
        builder.add_paragraph(
            "We seek the smallest {noun}, {symbol}, that gives a power of at least {target}.",
            noun="sample size" if calculation.unknown == calculation.design.size_name else "effect",
            symbol=glossary.get_symbol(calculation.unknown),
            target=calculation.givens.scalars["power"],
        )


def _add_size_search(builder: CalculationBuilder, glossary: PowerGlossary) -> None:
    calculation = glossary.calculation
    assert calculation.size is not None
    builder.add_section("The sample size", key="size")
    builder.add_paragraph(
        "Both the degrees of freedom and the distribution of the statistic change with the sample size, so "
        "try sizes in turn. The power rises with the size."
    )
    candidate_names = (
        calculation.unknown,
        "df_error",
        "critical",
        "ncp",
        "phi",
        "mean_square_ratio",
        "power",
    )
    names = [name for name in candidate_names if name in calculation.values]
    sizes = range(max(calculation.design.min_size, calculation.size - 3), calculation.size + 1)
    rows: list[list[TableEntry]] = [
        [values[name] for name in names] for values in map(calculation.evaluate_size, sizes)
    ]
    builder.add_table([glossary.get_symbol(name) for name in names], rows)
    builder.add_paragraph(
        "The first size whose power reaches {target} is {size}. Its row is worked out below.",
        target=calculation.givens.scalars["power"],
        size=glossary.bind_symbol(calculation.unknown),
    )


def _add_effects(builder: CalculationBuilder, calculation: PowerCalculation) -> None:
    means = calculation.givens.lists["means"]
    effects = [calculation.inputs[f"effect{number}"] for number in range(1, len(means) + 1)]
    builder.add_paragraph(
        "The interaction effects, {tau}, are the means after centring over each factor in turn."
        if ":" in calculation.design.term
        else "Each effect, {tau}, is a mean less the average of the means, {average}.",
        tau=make_symbol("τ", "j"),
        average=means[0] - effects[0],
    )
    if len(means) <= MAX_ROW_COUNT:
        rows: list[list[TableEntry]] = [
            [number, mean, effect]
            for number, (mean, effect) in enumerate(zip(means, effects, strict=True), 1)
        ]
        builder.add_table([make_symbol("j"), make_symbol("μ", "j"), make_symbol("τ", "j")], rows)


def _add_both_tails(builder: CalculationBuilder, glossary: PowerGlossary) -> None:
    critical, df, ncp, total = (
        glossary.bind_symbol(name) for name in ("critical", "df_error", "ncp", "power")
    )
    upper = builder.add_calculation(make_symbol("upper"), power.compute_upper_t_power, critical, df, ncp)
    builder.add_paragraph(_INTRODUCTIONS[power.compute_lower_t_power], ncp=ncp.symbol)
    lower = builder.add_calculation(make_symbol("lower"), power.compute_lower_t_power, critical, df, ncp)
    builder.add_calculation(total.symbol, anova.compute_partition_total, upper, lower, value=total.value)


def _add_rules(builder: CalculationBuilder, glossary: PowerGlossary, rules: Iterable[PowerRule]) -> None:
    calculation = glossary.calculation
    for rule in rules:
        if (
            rule.formula is power.compute_two_sided_t_power
            and abs(calculation.values["ncp"]) <= MAX_TWO_TAIL_NONCENTRALITY
        ):
            _add_both_tails(builder, glossary)
            continue
        if introduction := _INTRODUCTIONS.get(rule.formula):
            builder.add_paragraph(introduction, D=make_symbol("D"), ncp=glossary.get_symbol("ncp"))
        result = glossary.bind_symbol(rule.target)
        arguments = [glossary.bind_symbol(name) for name in rule.arguments]
        if len(arguments) > 2 * MAX_TERM_COUNT:
            builder.add_value(result)
        else:
            builder.add_calculation(result.symbol, rule.formula, *arguments, value=result.value)
