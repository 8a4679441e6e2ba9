"""The description of each method of comparing pairs, and the steps that only some methods have."""

from collections.abc import Callable

from exactstat.arithmetic.value import Rational, Value
from exactstat.linear.inference.multiple_range import compute_range_level, locate_ranges
from exactstat.linear.inference.pairwise import PairComparison, PairwiseComparisons, rank_pairs
from exactstat.relations.catalogue import inference, textbook
from exactstat.render.math import make_call, make_list, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked.error_terms import add_comparison_error
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, SolutionBuilder

METHOD_DESCRIPTIONS = {
    "lsd": "Fisher's method is a {t} test for each pair, on the pooled error, made only if the {F} test "
    "rejects. It holds each comparison to {alpha}, not the family of them.",
    "tukey": "The Tukey-Kramer method refers each difference to the studentized range of all the means. "
    "The chance of any false finding in the whole family is {α} if the groups are of equal size, and "
    "otherwise about that or less.",
    "bonferroni": "Bonferroni's method shares {α} equally among the {m} pairs, so the chance of any false "
    "finding in the whole family is at most {α}.",
    "holm": "Holm's method adjusts the smallest {p} value as Bonferroni's does, and each later one by less. "
    "The chance of any false finding in the whole family is at most {α}. It gives no intervals.",
    "benjamini-hochberg": "The Benjamini-Hochberg method controls the false discovery rate: on average, at "
    "most about {α} of the pairs that it declares different are not. That is weaker than controlling the "
    "chance of any false finding. It gives no intervals.",
    "dunnett": "Dunnett's method allows for every comparison sharing the control's mean. The chance of any "
    "false finding in the whole family is {α}.",
    "duncan": "Duncan's method puts the means in order, and allows a pair a wider range the more means it "
    "spans. Its level rises with the span, so the chance of a false finding in the whole family is above "
    "{α}. It gives no intervals.",
    "newman-keuls": "The Student-Newman-Keuls method puts the means in order, and tests each pair at {α} by "
    "the studentized range of the means that it spans. With four means or more, the chance of a false "
    "finding in the whole family can be above {α}. It gives no intervals.",
    "scheffe": "Scheffé's method covers every contrast among the means at once, so the chance of any false "
    "finding among the pairs is at most {α}.",
    "games-howell": "The Games-Howell method uses the studentized range, with each pair's own variances and "
    "degrees of freedom. The chance of any false finding in the whole family is about {α}.",
}

_ADJUSTMENT_RULES = {
    "holm": (
        "Stepping down",
        "Multiply the smallest by {m}, the next by one less, and so on. An adjusted value may not fall below "
        "the one before it, nor pass 1.",
    ),
    "benjamini-hochberg": (
        "Stepping up",
        "Multiply each by {m} over its rank. Then work up from the last row: an adjusted value may not pass "
        "the one after it.",
    ),
}


def add_adjustment_table(builder: SolutionBuilder, result: PairwiseComparisons) -> None:
    """Add the table of ranked p values, if the method of `result` adjusts them jointly."""
    if result.method not in _ADJUSTMENT_RULES:
        return
    ranked_pairs = [result.pairs[index] for index in rank_pairs(result.pairs)]
    if not 0 < (count := len(ranked_pairs)) <= MAX_ROW_COUNT:
        return
    rows: list[list[TableEntry]] = []
    for rank, pair in enumerate(ranked_pairs, start=1):
        p = inference.compute_two_sided_p_value(pair.t, pair.df)
        multiplier = Rational(count + 1 - rank) if result.method == "holm" else Rational(count, rank)
        rows.append([f"{pair.first} − {pair.second}", p, multiplier, multiplier * p, pair.p])
    title, rule = _ADJUSTMENT_RULES[result.method]
    builder.add_subsection(title)
    builder.add_paragraph("Put the {p} values in order. " + rule, m=make_symbol("m"))
    builder.add_table(
        ["Pair", make_symbol("p"), "Multiplier", "Product", ["Adjusted ", make_symbol("p")]], rows
    )


def add_dunnett_critical_value(
    builder: SolutionBuilder, result: PairwiseComparisons, pair: PairComparison
) -> BoundSymbol:
    assert pair.multiplier is not None
    builder.add_paragraph(
        "The critical value is the one that the largest of the {m} values of {t_size} passes with "
        "probability {α}. Printed tables give it for groups of equal size; here it is computed for this "
        "design.",
        m=BoundSymbol(make_symbol("m"), Rational(len(result.pairs))),
        t_size=abs(make_symbol("t")),
    )
    indices = make_list(
        builder.format_value(builder.alpha.value), len(result.pairs), builder.format_value(pair.df)
    )
    return builder.add_value(BoundSymbol(make_symbol("D", indices), pair.multiplier))


def add_dunnett_p_value(builder: SolutionBuilder, t: BoundSymbol, p: Value) -> None:
    largest = make_call("max", abs(make_symbol("T")))
    builder.add_result(make_symbol("p"), make_call("P", make_relation(largest, ">", abs(t.symbol))), p)


def add_range_steps(
    builder: SolutionBuilder, result: PairwiseComparisons, add_first_std_error: Callable[[], object]
) -> None:
    """Add the least significant range of each pair in a multiple range test, widest span first."""
    means, first = [mean.mean for mean in result.means], result.pairs[0]
    span, level = make_symbol("r"), make_symbol("α", "r")
    if first.error is not None:
        add_comparison_error(builder, first.error)
    builder.add_paragraph(
        "The standard error of {first} − {second} is", first=first.first, second=first.second
    )
    add_first_std_error()
    alpha = builder.alpha.symbol
    builder.add_paragraph(
        "A pair that spans {r} of the ordered means, ties included, has the least significant range {range}, "
        "where {q} is the point of the studentized range of {r} means that has {level} above it.",
        r=span,
        q=(q := make_symbol("q", "r")),
        range=make_relation(make_symbol("R"), "=", q * make_symbol("SE") / bind_literal(2).symbol.sqrt()),
        level=make_relation(level, "=", 1 - (1 - alpha) ** (span - 1))
        if result.method == "duncan"
        else alpha,
    )
    spans = list(map(len, locate_ranges(means, result.index_pairs)))
    critical_values = {
        (count, df): textbook.compute_range_critical_value(
            compute_range_level(result.method, builder.alpha.value, count), Rational(count), df
        )
        for count, df in {(count, pair.df) for count, pair in zip(spans, result.pairs, strict=True)}
    }
    rows: list[list[TableEntry]] = []
    for count, pair in sorted(zip(spans, result.pairs, strict=True), key=lambda item: -item[0]):
        critical_value, size = critical_values[count, pair.df], abs(pair.difference)
        least_range = critical_value * pair.std_error / Rational(2).sqrt()
        verdict = "yes" if size >= least_range else "no"
        rows.append([f"{pair.first} − {pair.second}", count, critical_value, least_range, size, verdict])
    builder.add_table(["Pair", span, q, make_symbol("R"), abs(make_symbol("d")), "Reaches R"], rows)
    builder.add_paragraph(
        "A pair differs only if it reaches its range, and so does every pair that spans it. Its adjusted "
        "{p} value is the least {α} at which that is so."
    )
