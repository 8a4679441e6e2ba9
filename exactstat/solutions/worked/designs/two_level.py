"""The worked analysis of a two-level design: signs, aliases, effects, and their tests."""

from collections.abc import Sequence

from exactstat.arithmetic.value import Value, is_number, sum_values
from exactstat.linear.analysis import Analysis
from exactstat.linear.designs import aliasing
from exactstat.linear.designs.effects import FactorialEffect, FactorialEffects, LenthTest, sum_signed_totals
from exactstat.linear.designs.two_level import TwoLevelDesign
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.relations.catalogue import anova, comparisons, designs, inference, textbook
from exactstat.render.document import Emphasis, Paragraph, Text
from exactstat.render.math import Math, Sum, UprightText, make_call, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports import designs as report
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import decisions, shared_steps, terms
from exactstat.solutions.worked.designs import plots
from exactstat.solutions.worked.model_equation import format_model_title
from exactstat.solutions.worked.phrases import format_count, format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count, format_df_symbol

MAX_DETAILED_EFFECT_COUNT = 7
MAX_EXPANDED_RUN_COUNT = 16


def add_analysis(builder: SolutionBuilder, analysis: Analysis, result: FactorialEffects) -> Text:
    """Add the analysis of `result`, and return its title."""
    _add_design(builder, analysis, result)
    if result.defining_relation:
        builder.add_section("The aliases", key="aliases")
        builder.add_paragraph(
            "Some products of factors have the same sign in every run, like the column of the mean, {I}. "
            "Multiplying an effect by each of them, and dropping any factor that occurs twice, gives its "
            "aliases.",
            I=make_symbol("I"),
        )
        builder.add_blocks(Paragraph(report.describe_fraction(result)), report.build_alias_table(result))
    if sentences := report.describe_confounding(result):
        builder.add_section("The confounding", key="confounding")
        if result.design.block_factors:
            builder.add_paragraph(
                "If an effect has one sign throughout a block, that block cannot tell it from a block effect."
            )
            _add_block_contents(builder, result.design)
        builder.add_blocks(*map(Paragraph, sentences))
    run_totals = _add_sign_table(builder, result)
    _add_effects(builder, result, run_totals)
    if builder.fit.df_error:
        _add_f_tests(builder, result)
    else:
        _add_half_normal_plot(builder, result)
    return format_model_title("Two-level design", builder.fit.model)


def _add_design(builder: SolutionBuilder, analysis: Analysis, result: FactorialEffects) -> None:
    design = result.design
    factor_count, generator_count = len(design.factors), len(design.defining_words).bit_length()
    exponent = bind_literal(factor_count).symbol - generator_count if generator_count else factor_count
    size = bind_literal(2).symbol ** exponent
    kind: Text = [size, " fractional factorial" if generator_count else " factorial"]
    builder.add_section("The design", key="model")
    with builder.define_model():
        builder.add_paragraph(
            "This is a {kind} with {runs}{blocks}. There are {n} {observations}.",
            kind=kind if design.is_regular else "two-level design",
            runs=format_count(len(design.runs), "distinct run"),
            blocks=f", in {len(design.block_slices):,} blocks" if design.block_factors else "",
        )
        builder.add_blocks(report.build_coding_table(design))
    shared_steps.add_data_warnings(builder, analysis)
    if builder.fit.n > len(design.runs) or design.block_factors:
        shared_steps.add_data_table(builder)


def _format_run(design: TwoLevelDesign, run: int) -> str:
    """Name `run` by its factors at the high level, as in `ac`; with none, it is `(1)`."""
    name = report.abbreviate_word(design, design.format_word(~run % (1 << len(design.factors))))
    is_uppercase = all(len(factor.label) == 1 and factor.label.isupper() for factor in design.factors)
    return (name.lower() if is_uppercase else name.replace(":", ", ")) or "(1)"


def _add_block_contents(builder: SolutionBuilder, design: TwoLevelDesign) -> None:
    if len(design.totals) > 2 * MAX_ROW_COUNT:
        return
    rows: list[list[TableEntry]] = [
        [
            design.format_block(block),
            "; ".join(_format_run(design, total.run) for total in design.totals[indices]),
        ]
        for block, indices in design.block_slices.items()
    ]
    header = [":".join(factor.label for factor in design.block_factors), "Runs"]
    builder.add_table(header, rows, "The blocks. A run is named by its high factors, and (1) has none.")


def _add_sign_table(builder: SolutionBuilder, result: FactorialEffects) -> dict[int, BoundSymbol]:
    """Add the table of signs, and return the total of each run."""
    design = result.design
    totals: dict[int, list[Value]] = {run: [] for run in design.runs}
    for total in design.totals:
        totals[total.run].append(total.total)
    run_totals = {
        run: BoundSymbol(make_symbol("T", UprightText(_format_run(design, run))), sum_values(values))
        for run, values in totals.items()
    }
    builder.add_section("The table of signs", key="signs")
    builder.add_paragraph(
        "A run is named by the factors that are high in it, and (1) has none. A factor's sign is + where it "
        "is high, and an interaction's sign is the product of its factors' signs."
    )
    if len(design.runs) > MAX_ROW_COUNT:
        builder.add_paragraph(
            "The table of all {count} runs is too large to show.", count=f"{len(design.runs):,}"
        )
        return run_totals
    words = [design.get_word(effect.model_term) for effect in result.effects]
    rows: list[list[TableEntry]] = [
        [_format_run(design, run), total.value, *(_format_sign(word, run) for word in words)]
        for run, total in run_totals.items()
    ]
    total_header = "Total" if builder.fit.n > len(design.runs) else builder.fit.model.response.label
    builder.add_table(
        ["Run", total_header, *(report.abbreviate_word(design, effect.term) for effect in result.effects)],
        rows,
    )
    return run_totals


def _format_sign(word: int, run: int) -> str:
    return "+" if aliasing.compute_sign(word, run) > 0 else "−"


def _make_effect_symbol(name: str, design: TwoLevelDesign, term: str) -> Math:
    return make_symbol(name, UprightText(report.abbreviate_word(design, term)))


def _bind_size(builder: SolutionBuilder, effect: FactorialEffect) -> BoundSymbol:
    """Return the number of observations that `effect` is estimated from."""
    return builder.n if effect.n == builder.fit.n else bind_count(make_symbol("m"), effect.n)


def _add_effects(
    builder: SolutionBuilder, result: FactorialEffects, run_totals: dict[int, BoundSymbol]
) -> None:
    design, effects = result.design, result.estimable_effects
    builder.add_section("The effects", key="effects")
    builder.add_paragraph(
        "A contrast, {C}, adds the totals of the runs, {T}, with the signs of its column. Half of its "
        "observations have each sign, so dividing by that half gives the effect.",
        C=make_symbol("C"),
        T=make_symbol("T"),
    )
    detailed_effects = effects if len(effects) <= MAX_DETAILED_EFFECT_COUNT else effects[:2]
    for effect in detailed_effects:
        builder.add_subsection("{term}", term=report.abbreviate_word(design, effect.term))
        name, size = _make_effect_symbol("C", design, effect.term), _bind_size(builder, effect)
        if effect.confounded_blocks:
            builder.add_paragraph(
                "Use only the {size} observations in blocks that do not confound it.", size=size
            )
        if effect.confounded_blocks or len(run_totals) > MAX_EXPANDED_RUN_COUNT:
            plus, minus = (
                BoundSymbol(
                    make_symbol("T", UprightText(label)), sum_signed_totals(design, effect.signs, sign)
                )
                for label, sign in (("plus", 1), ("minus", -1))
            )
            formula = builder.apply_formula(comparisons.compute_difference, plus, minus)
        else:
            word = design.get_word(effect.model_term)
            formula = Sum(tuple((_format_sign(word, run), total) for run, total in run_totals.items()))
        contrast = builder.add_expression(name, formula, value=effect.contrast)
        for symbol, calculation, value in (
            ("Effect", designs.compute_factorial_effect, effect.estimate),
            ("SS", designs.compute_factorial_ss, effect.ss),
        ):
            builder.add_calculation(
                _make_effect_symbol(symbol, design, effect.term), calculation, contrast, size, value=value
            )
    builder.add_subsection("All the effects")
    if len(detailed_effects) < len(effects):
        builder.add_paragraph("The others are worked in the same way.")
    builder.add_blocks(
        *report.build_effect_table(result, builder.fit, builder.formatter, has_intervals=False)
    )


def _add_error(builder: SolutionBuilder, result: FactorialEffects, block_rows: Sequence[AnovaRow]) -> None:
    effects = result.estimable_effects
    builder.add_section("The error", key="sums-of-squares")
    builder.add_paragraph("The error is what is left of the total.")
    shared_steps.add_total_ss(builder)
    sums = [
        BoundSymbol(_make_effect_symbol("SS", result.design, effect.term), effect.ss) for effect in effects
    ]
    if len(sums) > MAX_TERM_COUNT:
        sums = [
            builder.add_value(BoundSymbol(make_symbol("SS", "effects"), sum_values(ss.value for ss in sums)))
        ]
    dfs = [bind_count(format_df_symbol("effects"), len(effects))]
    if block_rows:
        design = result.design
        squares = sum_values(
            sum_values(total.total for total in design.totals[rows]) ** 2 / int(design.sizes[rows].sum())
            for rows in design.block_slices.values()
        )
        block_total, block_size = make_symbol("T", "block"), make_symbol("n", "block")
        builder.add_paragraph(
            "Each block has a total, {total}, of {size} observations.", total=block_total, size=block_size
        )
        value_sum = shared_steps.bind_response_sums(builder.fit)[0]
        sums.insert(
            0,
            builder.add_calculation(
                builder.notation["SSBL"],
                textbook.compute_corrected_ss,
                BoundSymbol(make_sigma(block_total**2 / block_size), squares),
                value_sum,
                builder.n,
                value=sum_values(row.ss for row in block_rows),
            ),
        )
        dfs.insert(0, bind_count(format_df_symbol("blocks"), sum(row.df for row in block_rows)))
    error = builder.error
    builder.add_calculation(
        error.ss.symbol, textbook.compute_remainder, builder.sst, *sums, value=error.ss.value
    )
    df_total = shared_steps.add_total_df(builder)
    builder.add_calculation(error.df.symbol, textbook.compute_remainder, df_total, *dfs, value=error.df.value)
    decisions.add_error_mean_square(builder)


def _add_f_tests(builder: SolutionBuilder, result: FactorialEffects) -> None:
    design, effects, rows = result.design, result.estimable_effects, result.table.effects
    block_row_count = len(rows) - len(effects)
    _add_error(builder, result, rows[:block_row_count])
    first, df = effects[0], decisions.bind_error_df(builder)

    builder.add_section("The tests", key="f-test")
    builder.add_paragraph(
        "For each effect we test {H0}, that it is 0, against {H1}, that it is not. It has one degree of "
        "freedom, so its mean square is its sum of squares."
    )
    builder.add_calculation(
        _make_effect_symbol("F", design, first.term),
        anova.compute_f_ratio,
        BoundSymbol(_make_effect_symbol("SS", design, first.term), first.ss),
        builder.error.ms,
        value=rows[block_row_count].f,
    )
    shared_steps.add_anova_table(builder, result.table)
    builder.add_paragraph("At {alpha}, reject {H0} if {F} is at least")
    builder.add_calculation(
        None, anova.compute_f_critical_value, bind_literal(builder.alpha.value), bind_literal(1), df
    )
    if all(is_number(effect.p) for effect in effects):
        _add_conclusion(
            builder, result, [effect for effect in effects if builder.fit.is_significant(effect.p)]
        )

    builder.add_section("The intervals", key="intervals")
    builder.add_paragraph(
        "The {level} interval for the effect of {term} comes from its standard error.",
        term=Emphasis(report.abbreviate_word(design, first.term)),
    )
    std_error = builder.add_calculation(
        make_symbol("SE"),
        designs.compute_effect_standard_error,
        builder.error.ms,
        _bind_size(builder, first),
        value=first.std_error,
    )
    estimate = BoundSymbol(_make_effect_symbol("Effect", design, first.term), first.estimate)
    builder.add_interval(estimate, decisions.bind_t_multiplier(builder), std_error)
    builder.add_blocks(*report.build_effect_table(result, builder.fit, builder.formatter, has_intervals=True))


def _add_half_normal_plot(builder: SolutionBuilder, result: FactorialEffects) -> None:
    builder.add_section("Which effects stand out", key="half-normal")
    builder.add_paragraph(
        "No degrees of freedom are left for error, so there is no {F} test. If most of the true effects are "
        "0, the small estimates show how large error alone makes them. Leaving such interactions out of the "
        "model would pool their sums of squares into an error term."
    )
    caption = "The half-normal plot. Effects that are only error lie near a line through the origin."
    builder.add_figure(caption, plots.plot_half_normal, result)
    if result.lenth is not None:
        _add_lenth_test(builder, result.lenth, len(result.estimable_effects))
        _add_conclusion(
            builder, result, [effect for effect in result.effects if effect.term in result.lenth.active]
        )


def _add_lenth_test(builder: SolutionBuilder, test: LenthTest, effect_count: int) -> None:
    median = make_call("median", abs(make_symbol("Effect")))
    builder.add_paragraph(
        "Lenth's method starts from the median size of all {count} effects.", count=str(effect_count)
    )
    builder.add_calculation(
        make_symbol("s", 0), designs.compute_lenth_scale, BoundSymbol(median, test.median)
    )
    builder.add_paragraph(
        "The pseudo standard error repeats this with only the sizes below 2.5 times that, which is {cutoff}.",
        cutoff=test.cutoff,
    )
    std_error = builder.add_calculation(
        make_symbol("PSE"),
        designs.compute_lenth_scale,
        BoundSymbol(median, test.trimmed_median),
        value=test.pseudo_std_error,
    )
    builder.add_paragraph(
        "The margin of error uses {t} on a third as many degrees of freedom as there are effects."
    )
    critical = builder.add_calculation(
        None, inference.compute_t_multiplier, builder.alpha, bind_literal(test.df)
    )
    builder.add_calculation(
        make_symbol("ME"), inference.compute_margin_of_error, critical, std_error, value=test.margin
    )


def _add_conclusion(
    builder: SolutionBuilder, result: FactorialEffects, significant: Sequence[FactorialEffect]
) -> None:
    names = [Emphasis(report.abbreviate_word(result.design, effect.term)) for effect in significant]
    if not significant:
        text = "no effect is shown to differ from 0."
    else:
        text = (
            "the data give evidence of "
            + ("an effect" if len(names) == 1 else "effects")
            + " of {names} on {response}."
        )
    if len(significant) < len(result.estimable_effects):
        text += " A lack of evidence does not show that an effect is absent."
    if interactions := [effect.model_term for effect in significant if len(effect.model_term.factors) > 1]:
        text += " Where factors interact, read their effects together."
    if significant and result.defining_relation:
        text += " The design cannot tell an effect from its aliases."
    builder.add_conclusion(
        builder.format_text(
            "At {alpha} for each test, " + text,
            names=format_text_list(names, max_count=report.MAX_WORD_COUNT),
        )
    )
    terms.add_interaction_plots(builder, interactions)
