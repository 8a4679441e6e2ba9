"""Test decisions, by critical value and by p value."""

from dataclasses import dataclass, replace

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number
from exactstat.distributions import F, T
from exactstat.linear.inference.hypotheses import Alternative
from exactstat.relations.catalogue import anova, inference, textbook
from exactstat.render.document import ItemList, Strong, Text
from exactstat.render.math import Math, UprightText, make_relation, make_symbol
from exactstat.solutions import calculation, displayed_values
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.worked import plots
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import AnovaRow, CalculationBuilder, SolutionBuilder
from exactstat.solutions.worked.symbols import H0, H1

MAX_EXTRA_DIGITS = 20

NON_REJECTION_NOTE = "That does not prove the null hypothesis: this sample may miss a real departure from it."

_REJECTION_REGION_PHRASES = {
    "two-sided": "far from 0 on either side",
    "greater": "far above 0",
    "less": "far below 0",
}


@dataclass(frozen=True)
class HypothesisStatements:
    """The null and alternative hypotheses as text. Each is a clause that can follow "that"."""

    null: Text
    alternative: Text


def add_hypotheses(
    builder: CalculationBuilder,
    statements: HypothesisStatements,
    null: Math | None = None,
    alternative: Math | None = None,
) -> None:
    def build_item(name: Math, symbols: Math | None, text: Text) -> Text:
        return [name, ": ", [] if symbols is None else [symbols, "; that is, "], text, "."]

    builder.add_blocks(
        ItemList([build_item(H0, null, statements.null), build_item(H1, alternative, statements.alternative)])
    )


def add_mean_square(
    builder: SolutionBuilder, name: Math, ss: BoundSymbol, df: BoundSymbol, value: Value | None = None
) -> AnovaRow:
    return AnovaRow(ss, df, builder.add_calculation(name, anova.compute_mean_square, ss, df, value=value))


def add_error_mean_square(builder: SolutionBuilder) -> None:
    error = builder.error
    add_mean_square(builder, error.ms.symbol, error.ss, error.df, error.ms.value)


def add_f_decision(
    builder: SolutionBuilder,
    f: BoundSymbol,
    df1: Value | int,
    df2: Value | int,
    p: Value,
    *,
    includes_plot: bool = False,
    is_concise: bool = False,
) -> bool | None:
    """Add the decision for `f`, and return whether H₀ is rejected; None if `f` is undefined or symbolic."""
    if isinstance(f.value, Undefined):
        add_undefined_test_note(builder, f)
        return None
    numerator_df, denominator_df = bind_literal(df1), bind_literal(df2)
    if not is_concise:
        builder.add_paragraph(
            "If {H0} is true, the statistic follows the {F} distribution on {above} and {below} degrees of "
            "freedom. Only large values count against {H0}.",
            above=numerator_df.value,
            below=denominator_df.value,
        )
    if not builder.are_displayed_exactly(denominator_df.value):
        denominator_df = replace(denominator_df, symbol=make_symbol("df", 2))
    critical = builder.add_calculation(
        None, anova.compute_f_critical_value, bind_literal(builder.alpha.value), numerator_df, denominator_df
    )
    if not is_number(f.value):
        add_symbolic_test_note(builder, make_relation(f.symbol, "≥", critical.symbol))
        return None

    p_value = builder.add_calculation(
        make_symbol("p"),
        anova.compute_f_p_value,
        mark_observed("F", f),
        numerator_df,
        denominator_df,
        value=p,
    )
    is_rejected = add_decision(builder, describe_comparison(builder, f, critical), p_value)
    if includes_plot:
        caption = "The distribution of {F} if {H0} is true, and the region in which {H0} is rejected."
        builder.add_figure(
            caption,
            plots.plot_rejection_region,
            F(numerator_df.value, denominator_df.value),
            None,
            critical.value,
            f.value,
        )
    return is_rejected


def add_t_decision(
    builder: SolutionBuilder,
    t: BoundSymbol,
    p: Value,
    alternative: Alternative = "two-sided",
    *,
    includes_plot: bool = False,
    is_concise: bool = False,
) -> bool | None:
    """Add the decision for `t`. If `is_concise`, omit the distribution and the two-sided critical value."""
    if isinstance(t.value, Undefined):
        add_undefined_test_note(builder, t)
        return None
    df = bind_error_df(builder)
    if not is_concise:
        builder.add_paragraph(
            "If {null}, the statistic follows the {t} distribution on {degrees} of freedom. "
            "Values {side} count against {H0}.",
            null=[H0, " is true" if alternative == "two-sided" else " holds with equality"],
            degrees=builder.format_text("{df} degree" + "s" * (df.value != Rational(1)), df=df.value),
            side=_REJECTION_REGION_PHRASES[alternative],
        )
    if alternative == "two-sided":
        upper = critical = bind_t_multiplier(builder, adds_calculation=not is_concise)
        statistic, tail_formula = (
            BoundSymbol(abs(t.symbol), abs(t.value)),
            inference.compute_two_sided_p_value,
        )
    else:
        upper = builder.add_calculation(
            None, textbook.compute_one_sided_critical_value, bind_literal(builder.alpha.value), df
        )
        critical = upper if alternative == "greater" else BoundSymbol(-upper.symbol, -upper.value)
        statistic, tail_formula = (
            t,
            inference.compute_upper_p_value if alternative == "greater" else textbook.compute_lower_p_value,
        )
    if not is_number(t.value):
        add_symbolic_test_note(
            builder, make_relation(statistic.symbol, "≤" if alternative == "less" else "≥", critical.symbol)
        )
        return None

    p_value = builder.add_calculation(make_symbol("p"), tail_formula, mark_observed("t", t), df, value=p)
    is_rejected = add_decision(builder, describe_comparison(builder, statistic, critical), p_value)
    if includes_plot:
        lower_critical = None if alternative == "greater" else -upper.value
        upper_critical = None if alternative == "less" else upper.value
        caption = "The distribution of {t} if {H0} is true, and the region in which {H0} is rejected."
        builder.add_figure(
            caption, plots.plot_rejection_region, T(df.value), lower_critical, upper_critical, t.value
        )
    return is_rejected


def bind_error_df(builder: SolutionBuilder) -> BoundSymbol:
    """Return the error df as a literal or, if they would be rounded, as a symbol."""
    df = builder.error.df
    return bind_literal(df.value) if builder.are_displayed_exactly(df.value) else df


def bind_t_multiplier(builder: SolutionBuilder, *, adds_calculation: bool = True) -> BoundSymbol:
    """Return the two-sided critical t on the error df, adding its calculation if `adds_calculation`."""
    df = bind_error_df(builder)
    value = builder.fit.get_t_multiplier(df.value)
    if adds_calculation:
        return builder.add_calculation(None, inference.compute_t_multiplier, builder.alpha, df, value=value)
    lookup = builder.apply_formula(
        textbook.compute_one_sided_critical_value, bind_literal(builder.alpha.value / 2), df
    )
    return BoundSymbol(calculation.strip_values(lookup), value)


def add_decision(builder: SolutionBuilder, critical_comparison: Text, p: BoundSymbol) -> bool:
    is_rejected = bool(builder.fit.is_significant(p.value))
    verdict = Strong(["reject " if is_rejected else "do not reject ", H0])
    items = [
        builder.format_text(
            "By the critical value: {how}, so {verdict}.", how=critical_comparison, verdict=verdict
        ),
        builder.format_text(
            "By the {p} value: {how}, so {verdict}.",
            how=describe_comparison(builder, p, builder.alpha),
            verdict=verdict,
        ),
    ]
    builder.add_blocks(ItemList(items))
    return is_rejected


def describe_comparison(builder: SolutionBuilder, first: BoundSymbol, *others: BoundSymbol) -> Text:
    """Compare `first` with `others`, with enough digits to show the order: `p ≈ 0.04999997 is below α =
    0.05`.
    """
    signs = [(first.value - other.value).compute_sign() or 0 for other in others]
    for digits in range(builder.digits, builder.digits + MAX_EXTRA_DIGITS):
        left, *rights = (
            displayed_values.get_displayed_value(quantity.value, digits) for quantity in (first, *others)
        )
        if all(
            not sign or (left - right).compute_sign() == sign
            for sign, right in zip(signs, rights, strict=True)
        ):
            break
    verbs = {1: "is above ", 0: "equals ", -1: "is below "}
    clauses: list[Text] = [
        [verbs[sign], displayed_values.format_equation(other, digits)]
        for sign, other in zip(signs, others, strict=True)
    ]
    return [displayed_values.format_equation(first, digits), " ", format_text_list(clauses)]


def describe_decision(
    builder: SolutionBuilder,
    is_rejected: bool,
    statements: HypothesisStatements,
    *,
    includes_level: bool = True,
) -> Text:
    """Describe the decision. A failure to reject is never reported as evidence for the null hypothesis."""
    return builder.format_text(
        ("At the {size}% level, the" if includes_level else "The") + " data {give} evidence that {claim}.",
        size=builder.format_value(100 * builder.alpha.value),
        give="give" if is_rejected else "do not give enough",
        claim=statements.alternative,
    )


def add_conclusion(
    builder: SolutionBuilder,
    is_rejected: bool | None,
    statements: HypothesisStatements,
    extra_text: Text = "",
) -> None:
    if is_rejected is not None:
        sentences = [
            describe_decision(builder, is_rejected, statements),
            "" if is_rejected else [" ", NON_REJECTION_NOTE],
            extra_text and [" ", extra_text],
        ]
        builder.add_conclusion(sentences)


def mark_observed(name: str, statistic: BoundSymbol) -> BoundSymbol:
    """Return `statistic` with the subscript "obs", to distinguish it from the random variable."""
    return replace(statistic, symbol=make_symbol(name, UprightText("obs")))


def add_undefined_test_note(builder: SolutionBuilder, statistic: BoundSymbol) -> None:
    builder.add_paragraph("There is no test, since {statistic} is undefined.", statistic=statistic.symbol)


def add_symbolic_test_note(builder: SolutionBuilder, rule: Math) -> None:
    builder.add_paragraph(
        "The statistic depends on the symbols in the response, so there is no single {p} value. "
        "Reject {H0} for just those values of the symbols that make {rule}.",
        rule=rule,
    )
