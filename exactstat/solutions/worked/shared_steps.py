"""Steps shared by several solutions: the data listing, totals, ANOVA table and measures of fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exactstat.arithmetic.value import Value, is_number, sum_values
from exactstat.linear import descriptives
from exactstat.linear.analysis import Analysis
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import AnovaTable
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import anova, textbook
from exactstat.render.document import Emphasis, Paragraph, Text
from exactstat.render.math import Math, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports import fit as summary
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked.phrases import MAX_LIST_LENGTH, format_percentage, format_text_list
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import Y_BAR, Y_HAT, Y, bind_count, format_df_symbol

SSE_FORMULA = make_sigma((Y - Y_HAT) ** 2)


def add_introduction(builder: SolutionBuilder, labels: Mapping[str, str]) -> None:
    """Define each symbol in `labels` that differs from its column name, and introduce the model equation."""
    definitions: list[Text] = [
        [make_symbol(name), " for ", Emphasis(label)] for name, label in labels.items() if name != label
    ]
    prefix: Text = ["Write ", format_text_list(definitions), ". "] if definitions else []
    builder.add_paragraph("{opening}The model for the {n} observations is", opening=prefix)


def add_data_table(builder: SolutionBuilder) -> None:
    """List a small data set so that sums can be checked: by row if it has covariates, otherwise by cell."""
    fit, model = builder.fit, builder.fit.model
    if not builder.is_small or not 0 < len(model.variables) <= MAX_LIST_LENGTH:
        return
    columns: list[Sequence[TableEntry]] = [
        [factor.levels[code] for code in factor.codes] for factor in model.factors
    ]
    header = [
        *(variable.label for variable in model.factors),
        *(variable.label for variable in model.covariates),
        model.response.label,
    ]
    if model.covariates:
        columns += [
            descriptives.list_column_values(ModelTerm.from_variables(covariate))
            for covariate in model.covariates
        ]
        builder.add_table(header, list(zip(*columns, descriptives.list_observed_values(fit), strict=True)))
        return

    cells: dict[tuple[int, ...], list[Value]] = {}
    for row, value in enumerate(descriptives.list_observed_values(fit)):
        cells.setdefault(tuple(int(factor.codes[row]) for factor in model.factors), []).append(value)
    rows: list[list[TableEntry]] = [
        [*descriptives.get_cell_levels(model.factors, key), builder.format_values(values), sum_values(values)]
        for key, values in sorted(cells.items())
    ]
    if len(rows) < fit.n:
        builder.add_table([*header, "Total"], rows)
    else:
        builder.add_table(header, [[*row[:-2], row[-1]] for row in rows])


def add_data_warnings(builder: SolutionBuilder, analysis: Analysis) -> None:
    """Add the notes on omitted rows and the warnings for `analysis`."""
    with builder.define_model():
        builder.add_blocks(*map(Paragraph, summary.list_sample_notes(builder.fit)))
    builder.add_blocks(*map(Paragraph, summary.list_warnings(analysis)))


def bind_response_sums(fit: Fit) -> tuple[BoundSymbol, BoundSymbol]:
    """Return Σy and Σy² as formula leaves."""
    value_sum, square_sum = descriptives.compute_response_sums(fit)
    return BoundSymbol(format_weighted_sum(fit, Y), value_sum), BoundSymbol(
        format_weighted_sum(fit, Y**2), square_sum
    )


def describe_mean(fit: Fit) -> str:
    return "its mean" if fit.model.weights is None else "its weighted mean"


def format_weighted_sum(fit: Fit, summand: Math) -> Math:
    """Return Σ `summand`, with the factor w if `fit` is weighted."""
    return make_sigma(summand if fit.model.weights is None else make_symbol("w") * summand)


def add_grand_mean(builder: SolutionBuilder) -> BoundSymbol:
    builder.add_paragraph("The grand mean is")
    return builder.add_calculation(Y_BAR, anova.compute_mean, bind_response_sums(builder.fit)[0], builder.n)


def add_total_ss(builder: SolutionBuilder) -> None:
    value_sum, square_sum = bind_response_sums(builder.fit)
    if builder.fit.is_centred:
        builder.add_calculation(
            builder.sst.symbol,
            textbook.compute_corrected_ss,
            square_sum,
            value_sum,
            builder.n
            if builder.fit.model.weights is None
            else BoundSymbol(make_sigma(make_symbol("w")), builder.fit.weight_sum),
            value=builder.sst.value,
        )
    else:
        builder.add_result(builder.sst.symbol, square_sum.symbol, builder.sst.value)


def add_total_df(builder: SolutionBuilder) -> BoundSymbol:
    name = format_df_symbol(builder.notation.get_row_label("total").lower())
    if builder.fit.is_centred:
        return builder.add_calculation(name, anova.compute_centred_df, builder.n)
    return builder.add_expression(name, builder.n)


def add_anova_table(
    builder: SolutionBuilder, table: AnovaTable, caption: str = "Analysis of variance"
) -> None:
    """Add `table` with the row labels of the builder's notation."""
    get_label = builder.notation.get_row_label
    relabelled_table = replace(
        table,
        effects=[row if row.term else replace(row, source=get_label("regression")) for row in table.effects],
        error=replace(table.error, source=get_label("error")),
        total=replace(table.total, source=get_label("total")),
    )
    builder.add_blocks(*summary.build_anova_blocks(relabelled_table, builder.formatter, caption))


def add_measures_of_fit(builder: SolutionBuilder, model_ss: BoundSymbol, model_description: Text) -> None:
    fit, notation = builder.fit, builder.notation
    builder.add_calculation(
        notation["R2"], anova.compute_r_squared, model_ss, builder.sst, value=fit.r_squared
    )
    if is_number(fit.r_squared):
        builder.add_paragraph(
            "In this sample, {explainer} accounts for {share} of the variation in {response} about {centre}.",
            explainer=model_description,
            share=format_percentage(fit.r_squared),
            centre=describe_mean(fit) if fit.is_centred else "0, not about its mean",
        )
    if not fit.df_error:
        return
    builder.add_paragraph(
        "Adjusted {R2} allows for the number of coefficients fitted. The residual standard deviation "
        "estimates {σ}, the spread of {response} about its true mean{where}.",
        where="" if fit.model.weights is None else " at weight 1",
    )
    df_total = bind_count(builder.n.symbol - 1 if fit.is_centred else builder.n.symbol, fit.df_total)
    adjusted_symbol = notation.format_symbol("R2", "adj")
    builder.add_calculation(
        adjusted_symbol,
        anova.compute_adjusted_r_squared,
        builder.error.ms,
        builder.sst,
        df_total,
        value=fit.adjusted_r_squared,
    )
    builder.add_calculation(
        notation["s"], anova.compute_standard_deviation, builder.error.ms, value=fit.residual_sd
    )
