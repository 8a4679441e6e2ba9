"""Worked pairwise comparisons of a factor's means."""

from dataclasses import dataclass

from exactstat.arithmetic.value import Rational, Undefined, is_number
from exactstat.errors import insert_separators
from exactstat.linear.inference.groups import compute_group_statistics
from exactstat.linear.inference.means import MarginalMeans
from exactstat.linear.inference.multiple_range import RANGE_METHODS
from exactstat.linear.inference.pairwise import PairComparison, PairwiseComparisons
from exactstat.relations.catalogue import comparisons, inference, textbook
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import Math, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.inference import (
    build_means_table,
    build_pair_table,
    list_interaction_warnings,
)
from exactstat.solutions.worked import balanced, decisions, multiplicity, plots
from exactstat.solutions.worked.adjusted_means import add_adjusted_means
from exactstat.solutions.worked.error_terms import add_comparison_error, format_error_variance
from exactstat.solutions.worked.one_way import bind_group_symbols
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count, build_subscripts
from exactstat.solutions.worked.term_hypotheses import describe_levels

MAX_DETAILED_PAIR_COUNT = 6

_MARGIN_NAMES = {"lsd": "LSD", "tukey": "HSD"}

SE, DIFFERENCE = make_symbol("SE"), make_symbol("d")
SQRT_TWO = bind_literal(2).sqrt()


@dataclass(frozen=True)
class _PairwiseContext:
    """Inputs shared by all pairs. `k` is the level count and `m` the pair count."""

    builder: SolutionBuilder
    result: PairwiseComparisons
    model_means: MarginalMeans
    subscripts: list[Math]
    k: BoundSymbol
    m: BoundSymbol

    def bind_mean(self, level: int) -> BoundSymbol:
        mean_symbol = "μ̂" if self.result.adjusted else "ȳ"
        return BoundSymbol(make_symbol(mean_symbol, self.subscripts[level]), self.result.means[level].mean)

    def bind_size(self, level: int) -> BoundSymbol:
        return bind_count(make_symbol("n", self.subscripts[level]), self.result.means[level].n)


def add_pairwise_comparisons(builder: SolutionBuilder, result: PairwiseComparisons) -> None:
    fit, levels = builder.fit, [mean.level for mean in result.means]
    means = result.marginal_means
    is_block_factor = balanced.is_block_design(fit) and means.factor is fit.model.factors[1]
    k = bind_count(builder.notation["blocks" if is_block_factor else "k"], len(levels))
    m = BoundSymbol(make_symbol("m"), Rational(len(result.pairs)))
    title = "Comparing pairs of {factor}: {method}" if means.condition else "Comparing pairs: {method}"
    builder.add_section(title, key="pairs", factor=means.describe_factor(), method=result.title)
    mu_i, mu_j = make_symbol("μ", "i"), make_symbol("μ", "j")
    builder.add_paragraph(
        "For {scope} the {k} {levels}, we test whether the population means are equal: {H0}: {null} "
        "against {H1}: {other}.",
        scope=f"the control, {result.pairs[0].first}, and each other of"
        if result.method == "dunnett"
        else "each pair of",
        k=k,
        levels=describe_levels(means.factor),
        null=make_relation(mu_i, "=", mu_j),
        other=make_relation(mu_i, "≠", mu_j),
    )
    builder.add_paragraph(multiplicity.METHOD_DESCRIPTIONS[result.method], m=m.symbol)
    _add_omnibus_test(builder, result)

    if result.method in ("bonferroni", "holm", "benjamini-hochberg"):
        builder.add_calculation(m.symbol, textbook.compute_pair_count, k)
    context = _PairwiseContext(builder, result, means, build_subscripts(levels), k, m)
    if result.adjusted:
        add_adjusted_means(builder, means, [context.bind_mean(level) for level in range(len(levels))])
    with builder.use_error(result.pairs[0].error or fit.error):
        if result.method in RANGE_METHODS:
            multiplicity.add_range_steps(
                builder, result, lambda: _add_standard_error(context, result.index_pairs[0], result.pairs[0])
            )
        else:
            _add_pair_calculations(context)
    multiplicity.add_adjustment_table(builder, result)

    builder.add_subsection("All the pairs")
    builder.add_blocks(*build_pair_table(result, fit, builder.formatter))
    _add_mean_interval(context)
    builder.add_blocks(*build_means_table(result, fit, builder.formatter))
    if result.means[0].letters is not None:
        builder.add_paragraph("Means that share a letter are not shown to differ.")
    if not fit.model.is_one_way and fit.df_error and len(levels) <= MAX_ROW_COUNT:
        caption = f"The {'adjusted ' * result.adjusted}means, each with its own {{level}} interval."
        builder.add_figure(caption, plots.plot_compared_means, fit, result)
    _add_conclusion(builder, result)


def _add_omnibus_test(builder: SolutionBuilder, result: PairwiseComparisons) -> None:
    if result.omnibus_test is None or result.omnibus_test.p is None or not is_number(result.omnibus_test.p):
        return
    comparison = decisions.describe_comparison(
        builder, BoundSymbol(make_symbol("p"), result.omnibus_test.p), builder.alpha
    )
    outcome = (
        "no pair will be declared different, whatever its own test says" if result.is_blocked else "we go on"
    )
    builder.add_paragraph(
        "For the {F} test of {factor}, {how}, so {outcome}.",
        factor=Emphasis(result.omnibus_test.source),
        how=comparison,
        outcome=outcome,
    )


def _add_pair_calculations(context: _PairwiseContext) -> None:
    builder, result = context.builder, context.result
    testable_pairs = [
        (level_indices, pair)
        for level_indices, pair in zip(result.index_pairs, result.pairs, strict=True)
        if _is_testable(pair)
    ]
    if not testable_pairs:
        return
    first_indices, first = testable_pairs[0]
    is_pooled = first.error is not None and all(pair.error is first.error for pair in result.pairs)
    if is_pooled and first.error is not None:
        add_comparison_error(builder, first.error)
    critical = _add_critical_value(context, first) if is_pooled else None

    has_margin = critical is not None and builder.is_numeric
    shared_error_and_margin: tuple[BoundSymbol, BoundSymbol | None] | None = None
    if (
        is_pooled
        and len(testable_pairs) > 1
        and all(pair.std_error == first.std_error for _, pair in testable_pairs)
    ):
        builder.add_paragraph(
            "Every difference has the same standard error"
            + (", and so the same margin." if has_margin else ".")
        )
        std_error = _add_standard_error(context, first_indices, first)
        shared_error_and_margin = std_error, _add_margin(context, first, critical, std_error)

    for index, (level_indices, pair) in enumerate(
        testable_pairs if len(testable_pairs) <= MAX_DETAILED_PAIR_COUNT else testable_pairs[:1]
    ):
        builder.add_subsection("{first} against {second}", first=pair.first, second=pair.second)
        means = [context.bind_mean(level) for level in level_indices]
        if any(isinstance(mean.value, Undefined) for mean in means):
            difference = builder.add_value(BoundSymbol(DIFFERENCE, pair.difference))
        else:
            difference = builder.add_calculation(
                DIFFERENCE, comparisons.compute_difference, *means, value=pair.difference
            )
        if shared_error_and_margin is None:
            if not is_pooled and pair.error is not None:
                add_comparison_error(builder, pair.error)
            with builder.use_error(pair.error or builder.fit.error):
                std_error = _add_standard_error(context, level_indices, pair)
                margin = _add_margin(context, pair, critical or _add_critical_value(context, pair), std_error)
        else:
            std_error, margin = shared_error_and_margin
        # If the margin decides the test, only the first pair's p value is calculated, as an example.
        if margin is None or index == 0:
            _add_p_value(context, pair, difference, std_error)
        if margin is not None and is_number(margin.value):
            builder.add_interval(difference, margin)
            _add_decision(context, pair, difference, margin)


def _is_testable(pair: PairComparison) -> bool:
    return not any(isinstance(value, Undefined) for value in (pair.t, pair.df))


def _bind_df(pair: PairComparison) -> BoundSymbol:
    return (
        BoundSymbol(make_symbol("df"), pair.df)
        if pair.error is None or pair.error.combination
        else bind_literal(pair.df)
    )


def _add_critical_value(context: _PairwiseContext, pair: PairComparison) -> BoundSymbol | None:
    builder, method, df = context.builder, context.result.method, _bind_df(pair)
    if pair.multiplier is None or not is_number(pair.df):
        return None
    if method == "dunnett":
        return multiplicity.add_dunnett_critical_value(builder, context.result, pair)
    if method == "lsd":
        return decisions.bind_t_multiplier(builder)
    if method == "bonferroni":
        return builder.add_calculation(
            None,
            comparisons.compute_bonferroni_multiplier,
            builder.alpha,
            context.m,
            df,
            value=pair.multiplier,
        )
    if method == "scheffe":
        return builder.add_calculation(
            make_symbol("S"),
            comparisons.compute_scheffe_multiplier,
            builder.alpha,
            context.k,
            df,
            value=pair.multiplier,
        )
    # The multiplier is q/√2, and recomputing q would be the slowest step of the solution.
    q = pair.multiplier * Rational(2).sqrt()
    return builder.add_calculation(
        None, textbook.compute_range_critical_value, builder.alpha, context.k, df, value=q
    )


def _add_standard_error(
    context: _PairwiseContext, level_indices: tuple[int, int], pair: PairComparison
) -> BoundSymbol:
    builder, fit = context.builder, context.builder.fit
    if context.result.method == "games-howell":
        group_symbols = bind_group_symbols(compute_group_statistics(fit, context.model_means.factor))
        variances_and_sizes = [
            quantity
            for level in level_indices
            for quantity in (group_symbols[level].variance, group_symbols[level].n)
        ]
        std_error = builder.add_calculation(
            SE, comparisons.compute_unpooled_standard_error, *variances_and_sizes, value=pair.std_error
        )
        builder.add_calculation(
            make_symbol("df"), comparisons.compute_satterthwaite_df, *variances_and_sizes, value=pair.df
        )
        return std_error

    first, second = map(context.bind_size, level_indices)
    factor = fit.decomposition.compute_variance_factor(
        context.model_means.build_difference_row(*level_indices)
    )
    if (factor - 1 / first.value - 1 / second.value).compute_sign() == 0:
        return builder.add_calculation(
            SE,
            comparisons.compute_difference_standard_error,
            builder.error.ms,
            first,
            second,
            value=pair.std_error,
        )
    builder.add_paragraph(
        "The model gives this difference a variance of {v} times {variance}, where {known}.",
        v=make_symbol("v"),
        variance=format_error_variance(builder),
        known=(quantity := BoundSymbol(make_symbol("v"), factor)),
    )
    return builder.add_calculation(
        SE, inference.compute_standard_error, builder.error.ms, quantity, value=pair.std_error
    )


def _add_margin(
    context: _PairwiseContext, pair: PairComparison, critical: BoundSymbol | None, std_error: BoundSymbol
) -> BoundSymbol | None:
    if critical is None or not is_number(std_error.value):
        return None
    method = context.result.method
    multiplier = critical / SQRT_TWO if method in ("tukey", "games-howell") else critical
    name = make_symbol(_MARGIN_NAMES.get(method, "margin"))
    return context.builder.add_calculation(
        name, inference.compute_margin_of_error, multiplier, std_error, value=pair.margin
    )


def _add_p_value(
    context: _PairwiseContext, pair: PairComparison, difference: BoundSymbol, std_error: BoundSymbol
) -> None:
    builder, method, df = context.builder, context.result.method, _bind_df(pair)
    t = builder.add_calculation(
        make_symbol("t"), inference.compute_t_ratio, difference, std_error, value=pair.t
    )
    if not is_number(t.value):
        builder.add_paragraph("Whether the pair differs depends on the symbols in the response.")
        return
    p, t_observed = make_symbol("p"), decisions.mark_observed("t", t)
    if method in ("tukey", "games-howell"):
        absolute_t = BoundSymbol(abs(t.symbol), abs(t.value))
        q = builder.add_expression(
            make_symbol("q"), SQRT_TWO * absolute_t, value=comparisons.compute_range_statistic(t.value)
        )
        builder.add_calculation(
            p, comparisons.compute_tukey_p_value, decisions.mark_observed("q", q), context.k, df, value=pair.p
        )
    elif method == "dunnett":
        multiplicity.add_dunnett_p_value(builder, t_observed, pair.p)
    elif method == "scheffe":
        builder.add_calculation(p, comparisons.compute_scheffe_p_value, t, context.k, df, value=pair.p)
    else:
        unadjusted = builder.add_calculation(p, inference.compute_two_sided_p_value, t_observed, df)
        if method == "bonferroni":
            product = builder.add_calculation(
                None, comparisons.compute_bonferroni_p_value, unadjusted, context.m
            )
            builder.add_paragraph(
                "A probability cannot pass 1, so the adjusted {p} value is 1."
                if product.value > 1
                else "That is the adjusted {p} value."
            )


def _add_decision(
    context: _PairwiseContext, pair: PairComparison, difference: BoundSymbol, margin: BoundSymbol
) -> None:
    if pair.significant is None or not is_number(difference.value):
        return
    comparison = decisions.describe_comparison(
        context.builder, BoundSymbol(abs(DIFFERENCE), abs(difference.value)), margin
    )
    if context.result.is_blocked:
        context.builder.add_paragraph(
            "{how}. The {F} test did not reject, so the pair is not declared different.", how=comparison
        )
    else:
        outcome = "are declared different" if pair.significant else "are not shown to differ"
        context.builder.add_paragraph(
            "{how}, so {pair} {outcome}.",
            how=comparison,
            pair=format_text_list([pair.first, pair.second]),
            outcome=outcome,
        )


def _add_mean_interval(context: _PairwiseContext) -> None:
    builder, first = context.builder, context.result.means[0]
    if builder.fit.model.is_one_way and is_number(first.lower) and first.std_error.compute_sign():
        builder.add_paragraph(
            "Each mean also has a {level} interval of its own. For {name}:", name=first.level
        )
        std_error = builder.apply_formula(
            inference.compute_mean_standard_error, builder.error.ms, context.bind_size(0)
        )
        builder.add_interval(
            context.bind_mean(0), decisions.bind_t_multiplier(builder, adds_calculation=False), std_error
        )


def _add_conclusion(builder: SolutionBuilder, result: PairwiseComparisons) -> None:
    decided_pairs = [pair for pair in result.pairs if pair.significant is not None]
    if not decided_pairs:
        return
    lower_levels_by_level: dict[str, list[Text]] = {}
    for pair in (pair for pair in decided_pairs if pair.significant):
        higher_level, lower_level = (
            (pair.first, pair.second) if pair.difference > 0 else (pair.second, pair.first)
        )
        lower_levels_by_level.setdefault(higher_level, []).append(lower_level)
    clauses: list[Text] = [
        ["for ", higher_level, " than for ", format_text_list(lower_level)]
        for higher_level, lower_level in lower_levels_by_level.items()
    ]
    separator = ", and " if len(clauses) == 2 else "; "
    significant_count = sum(map(len, lower_levels_by_level.values()))

    if not significant_count and result.method == "dunnett":
        text = "no level of {factor} is shown to differ from the control in its {mean} of {response}."
    elif not significant_count:
        text = "no two levels of {factor} are shown to differ in their {mean} of {response}."
    elif significant_count > MAX_TERM_COUNT:
        text = "{count} of the pairs are shown to differ in their {mean} of {response}."
    else:
        text = "the data give evidence that the {mean} of {response} is higher {clauses}."
    if 0 < significant_count < len(decided_pairs):
        text += " The data do not separate the remaining {pairs}, which is not proof of equal means."
    conclusion = builder.format_text(
        "By this method, at {alpha}, " + text,
        factor=Emphasis(result.marginal_means.describe_factor()),
        mean="adjusted mean" if result.adjusted else "mean",
        count=f"{significant_count:,}",
        clauses=insert_separators(clauses, separator),
        pairs="pair" if significant_count + 1 == len(decided_pairs) else "pairs",
    )
    builder.add_conclusion(conclusion, *list_interaction_warnings(result.marginal_means))
