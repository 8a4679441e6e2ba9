"""Supplements on factors: exploration, the treatment effects, and the analysis without the blocks."""

from collections.abc import Sequence

from exactstat.arithmetic.value import Rational, is_number, sum_values
from exactstat.errors import InputError
from exactstat.linear.inference.groups import GroupStatistics, compute_group_statistics
from exactstat.linear.model import Factor, ModelTerm
from exactstat.relations.catalogue import anova, comparisons
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import UprightText, make_relation, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions, one_way, terms
from exactstat.solutions.worked.one_way import MEAN_J, N_J, POPULATION_MEAN_J
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.supplements import plots
from exactstat.solutions.worked.symbols import Y_BAR, Y, bind_count, build_subscripts, format_df_symbol
from exactstat.solutions.worked.term_hypotheses import describe_factor_hypotheses

MAX_FACTOR_COUNT = 6


def add_exploration(builder: SolutionBuilder) -> None:
    fit, factors = builder.fit, builder.fit.model.factors[:MAX_FACTOR_COUNT]
    builder.add_section("Exploring the data", key="exploration")
    sentences: list[Text] = []
    for factor in factors:
        _check_level_count(factor)
        groups = compute_group_statistics(fit, factor)
        rows: list[list[TableEntry]] = [
            [group.level, group.n, group.mean, group.sd if group.n > 1 else None] for group in groups
        ]
        builder.add_table([factor.label, "Size", "Mean", "SD"], rows)
        low, high = (select(group.mean for group in groups) for select in (min, max))
        sentences.append(
            builder.format_text(
                "By {factor}, the sample means of {response} lie {limits}, a range of {width}.",
                factor=Emphasis(factor.label),
                limits=builder.format_range(low, high),
                width=high - low,
            )
        )
    builder.add_figure(
        "Box plots: the quartiles, with whiskers to the extremes, and the observations.",
        plots.plot_boxes,
        fit,
        factors,
    )
    if len(factors) > 1:
        terms.add_interaction_plots(builder, [ModelTerm.from_variables(*factors[:2])])
    builder.add_conclusion(*sentences)


def add_treatment_effects(builder: SolutionBuilder, groups: Sequence[GroupStatistics]) -> None:
    fit, factor = builder.fit, builder.fit.model.factors[0]
    _check_level_count(factor)
    estimate, effect = make_symbol("μ̂", "j"), make_symbol("τ", "j")
    builder.add_section("The least-squares estimates", key="estimates")
    builder.add_paragraph("For any estimates {estimate} of the group means,", estimate=estimate)
    within_ss = make_sigma((Y - MEAN_J) ** 2)
    builder.add_math(
        make_relation(
            make_sigma((Y - estimate) ** 2), "=", within_ss + make_sigma(N_J * (MEAN_J - estimate) ** 2)
        )
    )
    builder.add_paragraph(
        "The last sum is 0 only at {solution}. So the sample means make the sum of squares smallest, and "
        "that minimum is",
        solution=make_relation(estimate, "=", MEAN_J),
    )
    builder.add_result(builder.error.ss.symbol, within_ss, fit.ss_error)
    builder.add_paragraph(
        "Write {model}, an overall mean and a treatment effect, with {constraint}. The overall mean is "
        "estimated by the grand mean, and each effect by its group's mean less that.",
        model=make_relation(POPULATION_MEAN_J, "=", make_symbol("μ") + effect),
        constraint=make_relation(make_sigma(N_J * effect), "=", 0),
    )
    grand_mean = anova.compute_mean(sum_values(group.total for group in groups), builder.n.value)
    builder.add_result(make_symbol("μ̂"), Y_BAR, grand_mean)
    if len(groups) <= MAX_TERM_COUNT:
        for symbols, subscript in zip(
            one_way.bind_group_symbols(groups), build_subscripts(factor.levels), strict=True
        ):
            builder.add_calculation(
                make_symbol("τ̂", subscript),
                comparisons.compute_difference,
                symbols.mean,
                BoundSymbol(Y_BAR, grand_mean),
            )
    rows: list[list[TableEntry]] = [
        [label, group.n, group.mean, group.mean - grand_mean]
        for label, group in zip(one_way.format_row_labels(factor.levels), groups, strict=True)
    ]
    builder.add_table([factor.label, N_J, ["Mean ", estimate], ["Effect ", make_symbol("τ̂", "j")]], rows)


def add_blocking_comparison(builder: SolutionBuilder) -> None:
    """Test the first factor without the second, to which it must be orthogonal."""
    fit, (treatments, blocks), notation = builder.fit, builder.fit.model.factors, builder.notation
    unblocked = fit.decompose_submodel([ModelTerm.from_variables(treatments)])
    block_test = fit.test_extra_ss(unblocked, fit.decomposition)
    treatment_test = fit.test_extra_ss(
        fit.decompose_submodel([ModelTerm.from_variables(blocks)]), fit.decomposition
    )
    builder.add_section("Ignoring the blocks", key="blocking")
    builder.add_paragraph(
        "Without {blocks} in the model, its sum of squares and degrees of freedom join the error. Those of "
        "{treatments} do not change.",
        blocks=Emphasis(blocks.label),
        treatments=Emphasis(treatments.label),
    )
    ss = builder.add_calculation(
        notation.format_symbol("SSE", "unblocked"),
        anova.compute_partition_total,
        builder.error.ss,
        BoundSymbol(notation["SSBL"], block_test.ss),
    )
    df = builder.add_calculation(
        format_df_symbol("unblocked"),
        anova.compute_partition_total,
        builder.error.df,
        bind_count(format_df_symbol(blocks.label), block_test.df),
    )
    error = decisions.add_mean_square(builder, notation.format_symbol("MSE", "unblocked"), ss, df)
    f = builder.add_calculation(
        make_symbol("F", UprightText("unblocked")),
        anova.compute_f_ratio,
        BoundSymbol(notation["MSTR"], treatment_test.ms),
        error.ms,
    )
    p = anova.compute_f_p_value(f.value, Rational(treatment_test.df), df.value)
    is_rejected = decisions.add_f_decision(builder, f, treatment_test.df, df.value, p)
    if is_rejected is None or not is_number(treatment_test.p):
        return
    outcomes = {
        (True, False): "The test with blocks rejects {H0}: variation between blocks hides the effect when it "
        "is left in the error.",
        (
            False,
            True,
        ): "The test with blocks does not reject {H0}, and it is the one that the design calls for.",
    }
    outcome = outcomes.get(
        (bool(fit.is_significant(treatment_test.p)), is_rejected), "Both tests reach the same decision."
    )
    statements = describe_factor_hypotheses(builder, treatments)
    builder.add_conclusion(
        ["The blocks are ignored. ", decisions.describe_decision(builder, is_rejected, statements)],
        builder.format_text(
            "With the blocks, {blocked_f} and {blocked_p}. Ignoring them multiplies the error mean square by "
            "{ratio}. " + outcome,
            blocked_f=BoundSymbol(make_symbol("F"), treatment_test.f),
            blocked_p=BoundSymbol(make_symbol("p"), treatment_test.p),
            ratio=error.ms.value / fit.ms_error,
        ),
    )


def _check_level_count(factor: Factor) -> None:
    if len(factor.levels) > MAX_ROW_COUNT:
        raise InputError(
            f"This section lists up to {MAX_ROW_COUNT} levels, and {factor.label} has {len(factor.levels):,}."
        )
