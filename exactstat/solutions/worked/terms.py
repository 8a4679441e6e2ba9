"""Worked term-by-term F tests, with sums of squares from comparisons of nested fits."""

from collections.abc import Mapping, Sequence
from math import prod

from exactstat.linear import descriptives, model_structure
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaRow, AnovaTable
from exactstat.linear.inference.term_tests import select_adjustment_terms
from exactstat.linear.model import Factor, ModelTerm, collect_variables
from exactstat.relations.catalogue import anova
from exactstat.render.document import Emphasis, ItemList, Text
from exactstat.render.math import Math, UprightText, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.fit import SS_TYPE_NAMES, build_effect_size_table
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import coefficients, decisions, plots, shared_steps
from exactstat.solutions.worked.model_equation import add_effects_model, format_model_title
from exactstat.solutions.worked.phrases import MAX_LIST_LENGTH, format_count, format_text_list
from exactstat.solutions.worked.regression.plots import find_curve_variable, plot_fitted_curves
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y_HAT, bind_count, elide_items, format_df_symbol
from exactstat.solutions.worked.term_hypotheses import add_term_hypotheses

type TermQuantities = Mapping[str, tuple[BoundSymbol, BoundSymbol, Math]]
"""The sum of squares, degrees of freedom and mean-square symbol of each term, by its label."""

_SS_TYPE_DESCRIPTIONS = {
    1: "each term is credited with what it adds to the terms written before it, so the order matters",
    2: "each term is credited with what it adds to all the terms that do not contain it",
    3: "each term is credited with what it adds to all the others, with factors coded to sum to zero",
}


def add_analysis(builder: SolutionBuilder, analysis: Analysis) -> Text:
    """Add the ANOVA of a design that is unbalanced or has covariates, and return its title."""
    fit, model = builder.fit, builder.fit.model
    builder.add_section("The model", key="model")
    add_variable_list(builder)
    shared_steps.add_data_warnings(builder, analysis)
    shared_steps.add_data_table(builder)
    add_cell_means(builder)

    add_total_and_error(builder)
    if model.covariates and fit.design.width <= MAX_TERM_COUNT:
        coefficients.add_fitted_equation(builder, includes_symbolic_form=False)
        coefficients.add_interpretations(builder)
    if find_curve_variable(fit) is not None:
        builder.add_figure("The data and the fitted equation.", plot_fitted_curves, fit)

    if model.terms:
        add_term_tests(builder, analysis)
        first = model.terms[0]
        add_effect_sizes(
            builder,
            analysis.table,
            format_extra_ss_symbol(
                builder,
                [first],
                select_adjustment_terms(model.terms, first, analysis.table.ss_type),
                has_coefficient_legend=False,
            ),
        )
    else:
        shared_steps.add_anova_table(builder, analysis.table)
    if len(model.covariates) == len(model.factors) == 1 and all(len(t.variables) == 1 for t in model.terms):
        subject = f"{model.response.label} by {model.factors[0].label}"
        return f"Analysis of covariance: {subject}, adjusted for {model.covariates[0].label}"
    kind = "covariance" if model.covariates and model.factors else "variance"
    return format_model_title(f"Analysis of {kind}", model)


def add_total_and_error(builder: SolutionBuilder) -> None:
    fit = builder.fit
    builder.add_section("The total and the error", key="sums-of-squares")
    shared_steps.add_total_ss(builder)
    builder.add_paragraph(
        "Fitting the whole model by least squares estimates {coefficients}. Its fitted values, {fitted}, "
        "leave this error.",
        fitted=Y_HAT,
        coefficients=format_count(fit.rank, "coefficient"),
    )
    builder.add_result(builder.error.ss.symbol, shared_steps.SSE_FORMULA, fit.ss_error)
    builder.add_calculation(
        builder.error.df.symbol, anova.compute_error_df, builder.n, bind_literal(fit.rank)
    )
    decisions.add_error_mean_square(builder)


def add_variable_list(builder: SolutionBuilder) -> None:
    """List the factors and covariates, and state the model."""
    model = builder.fit.model
    builder.add_paragraph("There are {n} {observations}." + (" The model uses" if model.variables else ""))
    items: list[Text] = [
        [
            Emphasis(factor.label),
            f", a factor with {len(factor.levels):,} levels: ",
            format_text_list(factor.levels),
            ".",
        ]
        for factor in model.factors
    ]
    items += [[Emphasis(variable.label), ", a covariate."] for variable in model.covariates]
    if items:
        builder.add_blocks(ItemList(items[: 2 * MAX_TERM_COUNT]))
    with builder.define_model():
        add_effects_model(builder)


def add_cell_means(builder: SolutionBuilder) -> None:
    fit, factors = builder.fit, builder.fit.model.factors
    if not factors or fit.cross_products.get_cells(factors).count > MAX_ROW_COUNT:
        return
    rows: list[list[TableEntry]] = [
        [*descriptives.get_cell_levels(factors, key), cell.n, cell.mean]
        for key, cell in descriptives.summarize_cells(fit, factors).items()
    ]
    caption = "The means, before any adjustment" if fit.model.covariates else "The cell means"
    empty_cell_count = prod(len(factor.levels) for factor in factors) - len(rows)
    if empty_cell_count and not model_structure.find_nested_factors(fit):
        builder.add_paragraph(
            "These are the cells that occur; {empty} empty.",
            empty=format_count(empty_cell_count, "other is", "others are"),
        )
    if len(rows) < fit.n:
        builder.add_table([*(factor.label for factor in factors), "Size", "Mean"], rows, caption)
    add_interaction_plots(builder, fit.model.terms)


def list_two_way_crossings(fit: Fit, terms: Sequence[ModelTerm]) -> list[tuple[Factor, ...]]:
    """Return the factor pairs of the two-way `terms`, except nested ones, whose levels are not comparable."""
    nested = model_structure.find_nested_factors(fit).keys()
    return [
        t.factors for t in terms if len(t.factors) == len(t.variables) == 2 and nested.isdisjoint(t.factors)
    ]


def add_interaction_plots(builder: SolutionBuilder, terms: Sequence[ModelTerm]) -> None:
    fit = builder.fit
    caption_prefix = "The cell means" + (", before any adjustment" if fit.model.covariates else "")
    for factors in list_two_way_crossings(fit, terms)[:3]:
        trace_factor, x_factor = sorted(factors, key=lambda factor: len(factor.levels))
        if len(trace_factor.levels) <= MAX_LIST_LENGTH and len(x_factor.levels) <= MAX_ROW_COUNT:
            caption = f"{caption_prefix}. Lines that are far from parallel suggest an interaction."
            builder.add_figure(
                caption,
                plots.plot_interaction,
                fit,
                x_factor,
                trace_factor,
                descriptives.summarize_cells(fit, [x_factor, trace_factor]),
            )


def add_term_tests(builder: SolutionBuilder, analysis: Analysis) -> None:
    table = analysis.table
    assert table.ss_type is not None
    builder.add_section("The sum of squares of each term", key="sums-of-squares")
    builder.add_paragraph(
        "A term's sum of squares is the fall in the error when the term joins a smaller model. Its degrees "
        "of freedom are the coefficients that it adds. By {name} sums of squares, {rule}.",
        name=SS_TYPE_NAMES[table.ss_type],
        rule=_SS_TYPE_DESCRIPTIONS[table.ss_type],
    )
    if table.ss_type == 2 and any(
        model_structure.is_interaction(builder.fit, t) for t in builder.fit.model.terms
    ):
        builder.add_paragraph(
            "So the test of a term takes for granted that any interaction containing it is absent."
        )
    term_quantities = {
        row.source: add_extra_ss(
            builder, analysis, row, select_adjustment_terms(builder.fit.model.terms, row.term, table.ss_type)
        )
        for row in table.effects[:MAX_TERM_COUNT]
        if row.df and row.term
    }
    for row in table.effects:
        if not row.df:
            builder.add_paragraph(
                "{term} adds no column that the others do not span, so it has no test.",
                term=Emphasis(row.source),
            )
    add_f_tests(builder, table, term_quantities)


def add_f_tests(
    builder: SolutionBuilder,
    table: AnovaTable,
    term_quantities: TermQuantities,
    *,
    includes_mse: bool = False,
) -> None:
    builder.add_section("The mean squares and {F}", key="f-test")
    if includes_mse:
        decisions.add_error_mean_square(builder)
    rows = [row for row in table.effects if row.source in term_quantities]
    ratios = []
    for row in rows:
        ss, df, name = term_quantities[row.source]
        effect = decisions.add_mean_square(builder, name, ss, df, row.ms)
        ratios.append(
            builder.add_calculation(
                make_symbol("F", UprightText(row.source)),
                anova.compute_f_ratio,
                effect.ms,
                builder.error.ms,
                value=row.f,
            )
        )
    if len(table.effects) > MAX_TERM_COUNT:
        builder.add_paragraph("The other rows of the table are worked in the same way.")
    shared_steps.add_anova_table(builder, table)
    if rows:
        add_decisions(builder, table, rows, ratios)


def add_decisions(
    builder: SolutionBuilder, table: AnovaTable, rows: Sequence[AnovaRow], ratios: Sequence[BoundSymbol]
) -> None:
    """Add the hypotheses and the decision for each of `rows`, whose F statistics are `ratios`."""
    builder.add_section("The decisions", key="decision")
    builder.add_paragraph(
        "Each test is at {alpha}. If its {H0} is true, the statistic follows the {F} distribution on the "
        "term's and the {denominator}'s degrees of freedom. Only large values count against {H0}.",
        denominator="denominator" if table.names_denominators else "error",
    )
    findings: list[Text] = []
    rejected: list[ModelTerm] = []
    # An interaction decides how the terms within it are read, so it is tested first.
    tests = sorted(zip(rows, ratios, strict=True), key=lambda test: -_count_variables(test[0]))
    for row, f in tests:
        assert row.term is not None and row.p is not None and row.error is not None
        builder.add_subsection("{term}", term=row.source)
        statements = add_term_hypotheses(builder, table, row.term)
        is_rejected = decisions.add_f_decision(
            builder, f, row.df, row.error.df, row.p, includes_plot=row is tests[0][0], is_concise=True
        )
        if is_rejected is not None:
            findings.append(
                decisions.describe_decision(builder, is_rejected, statements, includes_level=not findings)
            )
            rejected += [row.term] if is_rejected else []
    if findings:
        _add_conclusion(builder, table, findings, rejected)


def _count_variables(row: AnovaRow) -> int:
    return len(row.term.variables) if row.term else 0


def add_effect_sizes(builder: SolutionBuilder, table: AnovaTable, name: Math) -> None:
    builder.add_section("The sizes of the effects", key="effect-size")
    first, size = table.effects[0], table.effect_sizes[0]
    ss = BoundSymbol(name, first.ss)
    df, sse, mse = bind_count(format_df_symbol(first.source), first.df), builder.error.ss, builder.error.ms
    builder.add_paragraph(
        "{eta} is a term's share of the total, and partial {eta} its share of itself and the error together. "
        "{omega} takes off what chance alone would give it. For {term}:",
        eta=make_symbol("η", sup=2),
        omega=make_symbol("ω", sup=2),
        term=Emphasis(first.source),
    )
    builder.add_calculation(
        make_symbol("η", sup=2), anova.compute_eta_squared, ss, builder.sst, value=size.eta_squared
    )
    builder.add_calculation(
        make_symbol("η", UprightText("partial"), 2),
        anova.compute_partial_eta_squared,
        ss,
        sse,
        value=size.partial_eta_squared,
    )
    builder.add_calculation(
        make_symbol("ω", sup=2),
        anova.compute_omega_squared,
        ss,
        df,
        mse,
        builder.sst,
        value=size.omega_squared,
    )
    builder.add_blocks(*build_effect_size_table(table, builder.formatter))


def format_extra_ss_symbol(
    builder: SolutionBuilder,
    added: Sequence[ModelTerm],
    given: Sequence[ModelTerm],
    *,
    has_coefficient_legend: bool,
) -> Math:
    """Return SS(b | a), or R(β₂ | β₀, β₁) if the notation uses that form and `has_coefficient_legend`."""
    fit, has_coefficient_legend = (
        builder.fit,
        has_coefficient_legend and builder.notation.has_coefficients_in_extra_ss,
    )

    def list_symbols(terms: Sequence[ModelTerm]) -> list[Math]:
        if not has_coefficient_legend:
            return [UprightText(term.label) for term in terms]
        return [
            coefficients.format_parameter(fit, column)
            for term in terms
            for column in fit.design.get_column_range(term)
        ]

    constant = [make_symbol("β", 0)] if has_coefficient_legend and fit.model.intercept else []
    return builder.notation.format_extra_ss(
        elide_items(list_symbols(added)), elide_items([*constant, *list_symbols(given)])
    )


def add_extra_ss(
    builder: SolutionBuilder, analysis: Analysis, row: AnovaRow, given: Sequence[ModelTerm]
) -> tuple[BoundSymbol, BoundSymbol, Math]:
    """Add the sum of squares and df that the term of `row` adds to the terms `given`."""
    fit, term = builder.fit, row.term
    assert term is not None
    if len(given) + 1 == len(fit.model.terms):
        full_ss, full_df = fit.ss_error, fit.df_error
    else:
        full_fit = fit.decompose_submodel(
            other for other in fit.model.terms if other == term or other in given
        )
        full_ss, full_df = full_fit.ss_error, fit.n - full_fit.rank
    full_sse = BoundSymbol(builder.notation.format_symbol("SSE", "with"), full_ss)
    reduced_sse = BoundSymbol(builder.notation.format_symbol("SSE", "without"), full_ss + row.ss)

    base = "the mean alone" if fit.is_centred else "an empty model"
    builder.add_paragraph(
        "Add {term} to {given}.",
        term=Emphasis(term.label),
        given=["a model with ", format_text_list([Emphasis(other.label) for other in given])]
        if given
        else base,
    )
    name = format_extra_ss_symbol(
        builder, [term], given, has_coefficient_legend=analysis.command == "regress"
    )
    ss = builder.add_calculation(name, anova.compute_extra_ss, reduced_sse, full_sse, value=row.ss)
    error_dfs = (
        bind_count(format_df_symbol("without"), full_df + row.df),
        bind_count(format_df_symbol("with"), full_df),
    )
    return (
        ss,
        builder.add_calculation(format_df_symbol(term.label), anova.compute_extra_ss, *error_dfs),
        make_symbol("MS", UprightText(term.label)),
    )


def _add_conclusion(
    builder: SolutionBuilder, table: AnovaTable, findings: Sequence[Text], rejected: Sequence[ModelTerm]
) -> None:
    warnings: list[Text] = []
    if len(rejected) < len(findings):
        warnings.append("A lack of evidence does not show that an effect is absent.")
    if interactions := [
        term
        for term in rejected
        if term in builder.fit.model.fixed_terms and model_structure.is_interaction(builder.fit, term)
    ]:
        names = format_text_list(
            [Emphasis(variable.label) for variable in collect_variables(interactions)], "or"
        )
        text = "Because of the interaction, no one effect of {names} holds throughout"
        if table.ss_type == 2 and not table.types_agree:
            text += ", though Type II tests take it that one does"
        warnings.append(
            builder.format_text(text + ". Read the separate means or slopes instead.", names=names)
        )
    builder.add_conclusion(*findings, *warnings)
