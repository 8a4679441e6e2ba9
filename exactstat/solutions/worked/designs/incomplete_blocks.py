"""The worked intrablock analysis of a balanced incomplete block design."""

from collections.abc import Sequence

from exactstat.arithmetic.value import Value, sum_values
from exactstat.linear import descriptives
from exactstat.linear.analysis import Analysis
from exactstat.linear.designs.incomplete_blocks import IncompleteBlocks
from exactstat.linear.inference.term_tests import select_adjustment_terms
from exactstat.relations.catalogue import anova, designs, textbook
from exactstat.render.document import Emphasis, Text
from exactstat.render.math import Math, UprightText, make_sigma, make_sum, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports.designs import build_adjusted_total_table
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import shared_steps, terms
from exactstat.solutions.worked.model_equation import add_effects_model
from exactstat.solutions.worked.phrases import MAX_LIST_LENGTH
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count, build_subscripts, format_df_symbol


def add_analysis(builder: SolutionBuilder, analysis: Analysis, result: IncompleteBlocks) -> Text:
    """Add the analysis of `result`, and return its title."""
    counts = {
        "a": len(result.treatments),
        "b": result.block_count,
        "k": result.block_size,
        "r": result.replication,
        "λ": result.concurrence,
    }
    symbols = {name: bind_count(make_symbol(name), count) for name, count in counts.items()}
    parameters = symbols["k"], symbols["λ"], symbols["a"]
    _add_design(builder, result, symbols)
    shared_steps.add_data_warnings(builder, analysis)
    _add_data_table(builder, result)

    builder.add_section("The adjusted totals", key="adjusted-totals")
    builder.add_paragraph(
        "A treatment's total, {T}, depends on which blocks hold it. Write {S} for the sum of those blocks' "
        "totals. The adjusted total, {Q}, is free of block effects.",
        **{name: make_symbol(name) for name in "TSQ"},
    )
    subscripts = build_subscripts([row.level for row in result.treatments])
    for row, subscript in list(zip(result.treatments, subscripts, strict=True))[:MAX_LIST_LENGTH]:
        totals = (
            BoundSymbol(make_symbol("T", subscript), row.total),
            BoundSymbol(make_symbol("S", subscript), row.block_total),
        )
        builder.add_calculation(
            make_symbol("Q", subscript),
            designs.compute_adjusted_total,
            *totals,
            symbols["k"],
            value=row.adjusted_total,
        )

    terms.add_f_tests(
        builder, analysis.table, _add_sums_of_squares(builder, analysis, result, symbols), includes_mse=True
    )
    _add_adjusted_means(builder, result, subscripts[0], parameters)
    return (
        f"Balanced incomplete blocks: {builder.fit.model.response.label} by {result.treatment_factor}, "
        f"in blocks of {result.block_factor}"
    )


def _add_design(builder: SolutionBuilder, result: IncompleteBlocks, symbols: dict[str, BoundSymbol]) -> None:
    builder.add_section("The design", key="model")
    with builder.define_model():
        builder.add_paragraph(
            "There are {n} {observations}. The {a} levels of {treatments} are the treatments, and the {b} "
            "levels of {blocks} are the blocks. Each block holds only {k} treatments, and each treatment is "
            "in {r} blocks.",
            treatments=Emphasis(result.treatment_factor),
            blocks=Emphasis(result.block_factor),
            **symbols,
        )
        add_effects_model(builder)
    if result.block_count == len(result.treatments):
        builder.add_paragraph(
            "The design is symmetric: the same arithmetic holds with the two roles exchanged."
        )
    a, k, r, concurrence = (symbols[name] for name in "akrλ")
    builder.add_paragraph("The design is balanced, since every pair of treatments shares this many blocks:")
    builder.add_calculation(concurrence.symbol, designs.compute_concurrence, r, k, a, value=concurrence.value)
    builder.add_paragraph(
        "Its efficiency, against complete blocks with the same replication and variance, is"
    )
    builder.add_calculation(
        make_symbol("E"), designs.compute_efficiency_factor, concurrence, a, r, k, value=result.efficiency
    )


def _add_data_table(builder: SolutionBuilder, result: IncompleteBlocks) -> None:
    if result.block_count > MAX_ROW_COUNT or len(result.treatments) > MAX_TERM_COUNT:
        return
    fit = builder.fit
    factors = [fit.model.get_factor(label, "") for label in (result.block_factor, result.treatment_factor)]
    cells = {key: cell.total for key, cell in descriptives.summarize_cells(fit, factors).items()}
    rows: list[list[TableEntry]] = [
        [block.level, *(cells.get((index, column)) for column in range(len(result.treatments))), block.total]
        for index, block in enumerate(result.blocks)
    ]
    rows.append(
        ["Total", *(row.total for row in result.treatments), descriptives.summarize_sample(fit).total]
    )
    caption = f"The observations, by {result.block_factor} and {result.treatment_factor}"
    builder.add_table([result.block_factor, *factors[1].levels, "Total"], rows, caption, totals=1)


def _add_sums_of_squares(
    builder: SolutionBuilder, analysis: Analysis, result: IncompleteBlocks, symbols: dict[str, BoundSymbol]
) -> dict[str, tuple[BoundSymbol, BoundSymbol, Math]]:
    """Add the sums of squares, and return the SS, df and mean-square symbol of each adjusted row."""
    treatment, block, error = result.treatment_factor, result.block_factor, builder.error
    builder.add_section("The sums of squares", key="sums-of-squares")
    shared_steps.add_total_ss(builder)
    builder.add_paragraph(
        "The blocks come first, ignoring the treatments. Write {B} for a block's total.", B=make_symbol("B")
    )
    block_ss = _add_unadjusted_ss(builder, block, "B", [row.total for row in result.blocks], symbols["k"])

    builder.add_paragraph("The treatments are adjusted for the blocks, and the error is what is left.")
    square_sum = _add_square_sum(builder, "Q", [row.adjusted_total for row in result.treatments])
    parameters = symbols["k"], symbols["λ"], symbols["a"]
    sums = {
        treatment: builder.add_calculation(
            _make_adjusted_symbol(treatment),
            designs.compute_adjusted_treatment_ss,
            square_sum,
            *parameters,
            value=result.adjusted_ss,
        )
    }
    builder.add_calculation(
        error.ss.symbol,
        textbook.compute_remainder,
        builder.sst,
        block_ss,
        sums[treatment],
        value=error.ss.value,
    )

    table = analysis.table
    adjusted_rows = {
        row.source: row
        for row in table.effects
        if row.term and select_adjustment_terms(builder.fit.model.terms, row.term, table.ss_type)
    }
    if block in adjusted_rows:
        builder.add_paragraph(
            "To test the blocks, take the factors in the other order. The error is the same."
        )
        treatment_ss = _add_unadjusted_ss(
            builder, treatment, "T", [row.total for row in result.treatments], symbols["r"]
        )
        sums[block] = builder.add_calculation(
            _make_adjusted_symbol(block),
            textbook.compute_remainder,
            builder.sst,
            treatment_ss,
            error.ss,
            value=adjusted_rows[block].ss,
        )

    builder.add_section("The degrees of freedom", key="df")
    dfs = {
        label: builder.add_calculation(format_df_symbol(label), anova.compute_centred_df, symbols[name])
        for label, name in ((treatment, "a"), (block, "b"))
    }
    df_total = shared_steps.add_total_df(builder)
    builder.add_calculation(
        error.df.symbol, textbook.compute_remainder, df_total, *dfs.values(), value=error.df.value
    )
    return {
        label: (sums[label], dfs[label], make_symbol("MS", UprightText(label))) for label in adjusted_rows
    }


def _make_adjusted_symbol(label: str) -> Math:
    return make_symbol("SS", UprightText(f"{label}, adjusted"))


def _add_square_sum(builder: SolutionBuilder, name: str, values: Sequence[Value]) -> BoundSymbol:
    """Add the sum of the squares of `values`, each of which has the symbol `name`."""
    symbol = make_symbol(name)
    square_sum = BoundSymbol(make_sigma(symbol**2), sum_values(value**2 for value in values))
    if len(values) > MAX_TERM_COUNT:
        return builder.add_value(square_sum)
    squares = make_sum(BoundSymbol(symbol, value) ** 2 for value in values)
    builder.add_expression(None, squares, general_form=square_sum.symbol, value=square_sum.value)
    return square_sum


def _add_unadjusted_ss(
    builder: SolutionBuilder, label: str, name: str, totals: Sequence[Value], size: BoundSymbol
) -> BoundSymbol:
    square_sum, value_sum = (
        _add_square_sum(builder, name, totals),
        shared_steps.bind_response_sums(builder.fit)[0],
    )
    return builder.add_calculation(
        make_symbol("SS", UprightText(label)),
        designs.compute_ss_from_totals,
        square_sum,
        size,
        value_sum,
        builder.n,
    )


def _add_adjusted_means(
    builder: SolutionBuilder, result: IncompleteBlocks, subscript: Math, parameters: Sequence[BoundSymbol]
) -> None:
    first = result.treatments[0]
    builder.add_section("The adjusted means", key="means")
    grand_mean = shared_steps.add_grand_mean(builder)
    builder.add_paragraph(
        "An adjusted mean adds the treatment's effect to it. For {level}:", level=first.level
    )
    adjusted_total = BoundSymbol(make_symbol("Q", subscript), first.adjusted_total)
    effect = builder.add_calculation(
        make_symbol("τ̂", subscript),
        designs.compute_intrablock_effect,
        adjusted_total,
        *parameters,
        value=first.effect,
    )
    builder.add_calculation(
        make_symbol("μ̂", subscript),
        anova.compute_partition_total,
        grand_mean,
        effect,
        value=first.adjusted_mean,
    )
    builder.add_blocks(*build_adjusted_total_table(result, builder.formatter))
    builder.add_paragraph("Every difference of two adjusted means has the same standard error.")
    builder.add_calculation(
        make_symbol("SE"),
        designs.compute_intrablock_standard_error,
        builder.error.ms,
        *parameters,
        value=result.std_error,
    )
