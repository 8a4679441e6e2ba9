"""Worked ANOVA of balanced designs, computed from means: randomized blocks, Latin squares and factorials."""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import prod

from exactstat.linear import descriptives
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaTable
from exactstat.linear.inference.groups import GroupStatistics
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import anova, textbook
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import Math, UprightText, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import shared_steps, terms
from exactstat.solutions.worked.model_equation import format_model_title
from exactstat.solutions.worked.phrases import MAX_LIST_LENGTH, format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import Y_BAR, bind_count, format_df_symbol

type CellStatistics = Mapping[tuple[int, ...], GroupStatistics]


def is_applicable(analysis: Analysis) -> bool:
    fit = analysis.fit
    is_orthogonal = analysis.table.types_agree and fit.is_centred and not fit.model.covariates
    return is_orthogonal and 1 < len(fit.model.terms) <= MAX_TERM_COUNT


def is_block_design(fit: Fit) -> bool:
    """Return whether `fit` has two additive factors and one observation per cell."""
    return fit.model.is_additive_in_factors(2) and fit.n == prod(
        len(factor.levels) for factor in fit.model.factors
    )


def is_latin_square(fit: Fit) -> bool:
    return fit.model.is_additive_in_factors(3) and all(
        len(factor.levels) ** 2 == fit.n for factor in fit.model.factors
    )


def add_analysis(builder: SolutionBuilder, analysis: Analysis) -> Text:
    fit, table = builder.fit, analysis.table
    builder.add_section("The design", key="model")
    terms.add_variable_list(builder)
    title = _add_design_description(builder)
    shared_steps.add_data_warnings(builder, analysis)
    if not is_block_design(fit):
        shared_steps.add_data_table(builder)

    term_quantities = add_partition(builder, table)
    terms.add_f_tests(builder, table, term_quantities, includes_mse=True)
    terms.add_effect_sizes(builder, table, term_quantities[fit.model.terms[0].label][0].symbol)
    return title


def add_partition(builder: SolutionBuilder, table: AnovaTable) -> terms.TermQuantities:
    """Add the means, and the sums of squares and degrees of freedom that follow from them."""
    fit = builder.fit
    cells = {term: descriptives.summarize_cells(fit, term.factors) for term in fit.model.terms}

    builder.add_section("The means", key="means")
    crossings = [ModelTerm.from_variables(*fit.model.factors)] if is_block_design(fit) else fit.model.terms
    _add_mean_tables(builder, cells, crossings)
    mean = shared_steps.add_grand_mean(builder)
    terms.add_interaction_plots(builder, crossings)

    builder.add_section("The sums of squares", key="sums-of-squares")
    builder.add_paragraph("The total measures how all the observations vary about the grand mean.")
    shared_steps.add_total_ss(builder)
    sums: dict[ModelTerm, BoundSymbol] = {}
    for row in table.effects:
        assert row.term is not None
        sums[row.term] = _add_term_ss(
            builder,
            row.term,
            cells[row.term],
            mean,
            sums,
            BoundSymbol(_get_term_symbols(builder, row.term)[0], row.ss),
        )
    builder.add_paragraph("The error is what is left of the total.")
    builder.add_calculation(
        builder.error.ss.symbol, textbook.compute_remainder, builder.sst, *sums.values(), value=fit.ss_error
    )

    builder.add_section("The degrees of freedom", key="df")
    dfs: dict[ModelTerm, BoundSymbol] = {}
    for term in fit.model.terms:
        dfs[term] = _add_term_df(builder, term, len(cells[term]), dfs)
    df_total = shared_steps.add_total_df(builder)
    builder.add_calculation(
        builder.error.df.symbol,
        textbook.compute_remainder,
        df_total,
        *dfs.values(),
        value=builder.error.df.value,
    )

    return {
        term.label: (sums[term], dfs[term], _get_term_symbols(builder, term)[1]) for term in fit.model.terms
    }


def _add_design_description(builder: SolutionBuilder) -> str:
    fit, model = builder.fit, builder.fit.model
    notation_text = "Write {μ} with a subscript for the population mean at one level of a factor."
    if is_block_design(fit):
        treatments, blocks = model.factors
        builder.add_paragraph(
            "Each of the {k} levels of {treatments} occurs once with each of the {b} levels of {blocks}. We "
            "call the first the treatments and the second the blocks; the arithmetic is the same either "
            "way. " + notation_text,
            k=bind_count(builder.notation["k"], len(treatments.levels)),
            b=bind_count(builder.notation["blocks"], len(blocks.levels)),
            treatments=Emphasis(treatments.label),
            blocks=Emphasis(blocks.label),
        )
        return f"Randomized blocks: {model.response.label} by {treatments.label}, in blocks of {blocks.label}"
    if is_latin_square(fit):
        builder.add_paragraph(
            "This is a Latin square: each level of a factor meets each level of another just once. "
            + notation_text
        )
        return format_model_title("Latin square", model)
    builder.add_paragraph(
        "The design is balanced, so each term has one sum of squares, whatever the order. " + notation_text
    )
    return format_model_title("Analysis of variance", model)


def _get_term_symbols(builder: SolutionBuilder, term: ModelTerm) -> tuple[Math, Math]:
    """Return the symbols of the sum of squares and mean square of `term`."""
    if is_block_design(builder.fit):
        suffix = "TR" if term == builder.fit.model.terms[0] else "BL"
        return builder.notation[f"SS{suffix}"], builder.notation[f"MS{suffix}"]
    return make_symbol("SS", UprightText(term.label)), make_symbol("MS", UprightText(term.label))


def _add_mean_tables(
    builder: SolutionBuilder, cells: Mapping[ModelTerm, CellStatistics], crossings: Sequence[ModelTerm]
) -> None:
    tabulated_terms: set[ModelTerm] = set()
    for factors in terms.list_two_way_crossings(builder.fit, crossings):
        column_factor, row_factor = sorted(factors, key=lambda factor: len(factor.levels))
        if len(column_factor.levels) <= MAX_LIST_LENGTH and len(row_factor.levels) <= MAX_ROW_COUNT:
            _add_two_way_table(builder, ModelTerm.from_variables(row_factor, column_factor))
            tabulated_terms |= {
                ModelTerm.from_variables(*factors),
                ModelTerm.from_variables(column_factor),
                ModelTerm.from_variables(row_factor),
            }
    for term, groups in cells.items():
        if term not in tabulated_terms and len(groups) <= MAX_ROW_COUNT:
            rows: list[list[TableEntry]] = [
                [group.level, group.n, group.total, group.mean] for group in groups.values()
            ]
            builder.add_table([term.label, "Size", "Total", "Mean"], rows)


def _add_two_way_table(builder: SolutionBuilder, term: ModelTerm) -> None:
    fit, (row_factor, column_factor) = builder.fit, term.factors
    cells, row_means, column_means = (
        descriptives.summarize_cells(fit, factors)
        for factors in ([row_factor, column_factor], [row_factor], [column_factor])
    )
    columns = range(len(column_factor.levels))
    rows: list[list[TableEntry]] = [
        [level, *(cells[row, column].mean for column in columns), row_means[row,].mean]
        for row, level in enumerate(row_factor.levels)
    ]
    rows.append(
        ["Mean", *(column_means[column,].mean for column in columns), descriptives.summarize_sample(fit).mean]
    )
    size = cells[0, 0].n
    caption_prefix = "The observations" if size == 1 else f"The means of {size:,} observations each"
    builder.add_table(
        [row_factor.label, *column_factor.levels, "Mean"],
        rows,
        f"{caption_prefix}, by {row_factor.label} and {column_factor.label}",
        totals=1,
    )


def _add_term_ss(
    builder: SolutionBuilder,
    term: ModelTerm,
    cells: CellStatistics,
    mean: BoundSymbol,
    previous_terms: Mapping[ModelTerm, BoundSymbol],
    ss: BoundSymbol,
) -> BoundSymbol:
    """Add the between-cell sum of squares of `term`, minus those of the `previous_terms` that it contains."""
    marginal_quantities = [
        quantity for other, quantity in previous_terms.items() if term.contains_term(other)
    ]
    is_cell = len(term.factors) > 1
    size = bind_count(make_symbol("m", UprightText(term.label)), next(iter(cells.values())).n)
    if is_block_design(builder.fit):
        size = BoundSymbol(builder.notation["k" if previous_terms else "blocks"], size.value)
    builder.add_paragraph(
        "Each {unit} of {name} has {size} observations, and a mean {mean}.{less}",
        unit="cell" if is_cell else "level",
        name=Emphasis(term.label),
        size=size,
        mean=(mean_symbol := make_symbol("ȳ", UprightText(term.label))),
        less=[
            " The variation among these includes ",
            format_text_list([quantity.symbol for quantity in marginal_quantities]),
            ".",
        ]
        if marginal_quantities
        else "",
    )
    has_one_interaction = sum(len(other.factors) > 1 for other in builder.fit.model.terms) == 1
    cells_name = make_symbol("SS", UprightText("cells" if has_one_interaction else f"cells of {term.label}"))
    between_cells_ss = (
        BoundSymbol(cells_name, ss.value + sum(quantity.value for quantity in marginal_quantities))
        if marginal_quantities
        else ss
    )
    means = [BoundSymbol(mean_symbol, cell.mean) for cell in cells.values()]
    general_form = size.symbol * make_sigma((mean_symbol - Y_BAR) ** 2)
    if len(means) <= MAX_TERM_COUNT:
        builder.add_calculation(
            between_cells_ss.symbol,
            textbook.compute_balanced_between_ss,
            size,
            mean,
            *means,
            general_form=general_form,
            value=between_cells_ss.value,
        )
    else:
        builder.add_result(between_cells_ss.symbol, general_form, between_cells_ss.value)
    return (
        builder.add_calculation(
            ss.symbol, textbook.compute_remainder, between_cells_ss, *marginal_quantities, value=ss.value
        )
        if marginal_quantities
        else ss
    )


def _add_term_df(
    builder: SolutionBuilder,
    term: ModelTerm,
    cell_count: int,
    previous_terms: Mapping[ModelTerm, BoundSymbol],
) -> BoundSymbol:
    name, marginal_quantities = (
        format_df_symbol(term.label),
        [quantity for other, quantity in previous_terms.items() if term.contains_term(other)],
    )
    if len(term.factors) > 1 and len(marginal_quantities) == 2 ** len(term.factors) - 2:
        main_effect_dfs: list[Math] = [
            previous_terms[ModelTerm.from_variables(factor)] for factor in term.factors
        ]
        return builder.add_expression(name, reduce(anova.compute_interaction_df, main_effect_dfs))
    level_count = bind_literal(cell_count)
    if is_block_design(builder.fit):
        level_count = bind_count(builder.notation["blocks" if previous_terms else "k"], cell_count)
    return builder.add_calculation(
        name,
        textbook.compute_remainder,
        builder.apply_formula(anova.compute_centred_df, level_count),
        *marginal_quantities,
    )
