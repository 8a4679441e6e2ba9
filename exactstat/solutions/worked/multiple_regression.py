"""Multiple regression, through X′X, its inverse and X′y."""

from collections.abc import Sequence

from flint import fmpq

from exactstat.linear import matrices, model_structure
from exactstat.linear.analysis import Analysis
from exactstat.linear.diagnostics.observations import Observations
from exactstat.linear.model import Factor
from exactstat.relations.catalogue import anova, inference, textbook
from exactstat.render.document import ChainStep, Emphasis, EquationChain, ItemList, Text
from exactstat.render.math import (
    Numeral,
    make_call,
    make_list,
    make_relation,
    make_sum,
    make_symbol,
)
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.fit import build_coefficient_table
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import coefficients, decisions, shared_steps, terms
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.matrix_steps import (
    MAX_DETAILED_COLUMN_COUNT,
    MAX_MATRIX_COLUMN_COUNT,
    MAX_MATRIX_ROW_COUNT,
    WEIGHT_MATRIX,
    Y_VECTOR,
    X,
    build_factored_matrix_step,
    build_matrix_step,
    find_common_denominator,
    format_xtx,
    format_xty,
)
from exactstat.solutions.worked.model_equation import format_model_title
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.regression.plots import find_curve_variable, plot_fitted_curves
from exactstat.solutions.worked.solution_builder import MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import (
    Y_HAT,
    Y,
    build_equality_chain,
    build_linear_combination,
    elide_items,
    format_df_symbol,
)
lazy from exactstat.solutions.worked.regression.estimated_weights import add_weight_estimation
lazy from exactstat.solutions.worked.regression.robust import add_robust_inference


def add_analysis(builder: SolutionBuilder, analysis: Analysis) -> Text:
    fit, model = builder.fit, builder.fit.model
    builder.add_section("The model", key="model")
    with builder.define_model():
        _add_model_equation(builder, _describe_error_sd(analysis))
    shared_steps.add_data_warnings(builder, analysis)
    if model.weights is not None:
        _add_weights(builder)
    if analysis.weight_estimation is not None:
        add_weight_estimation(builder, analysis.weight_estimation)

    builder.add_section("The coefficients", key="coefficients")
    xty_entries = _add_normal_equations(builder, shows_transpose=analysis.regression.request.shows_matrices)
    coefficients.add_fitted_equation(builder)
    coefficients.add_interpretations(builder)
    if find_curve_variable(fit) is not None:
        builder.add_figure("The data and the fitted equation.", plot_fitted_curves, fit)
    if analysis.regression.request.shows_matrices:
        _add_hat_matrix(builder)

    builder.add_section("The sums of squares", key="sums-of-squares")
    ssr = _add_sums_of_squares(builder, xty_entries)

    if analysis.robust is None:
        _add_tests(builder, analysis, ssr)
    else:
        add_robust_inference(builder, analysis.robust)

    builder.add_section("How well the model fits", key="fit")
    shared_steps.add_measures_of_fit(builder, ssr, "the model")
    kind = "Multiple regression" if fit.design.width - model.intercept > 1 else "Regression"
    return format_model_title(kind if model.weights is None else "Weighted regression", model, "on")


def _add_tests(builder: SolutionBuilder, analysis: Analysis, ssr: BoundSymbol) -> None:
    fit = builder.fit
    if fit.overall_test.df:
        builder.add_section("The {F} test of the whole model", key="f-test")
        _add_overall_test(builder, analysis, ssr)
    if analysis.table.ss_type is not None and fit.model.terms:
        terms.add_term_tests(builder, analysis)

    if fit.df_error and fit.rank and fit.ss_error.compute_sign() != 0:
        builder.add_section("The {t} test of each coefficient", key="t-test")
        if analysis.regression.request.shows_matrices:
            _add_covariance_matrix(builder)
        _add_coefficient_tests(builder)
    builder.add_blocks(*build_coefficient_table(fit, builder.formatter))


def _describe_error_sd(analysis: Analysis) -> Text:
    sigma, weight = make_symbol("σ"), make_symbol("w")
    if analysis.robust is not None:
        return [make_symbol("σ", "i"), ", which may differ between rows"]
    return sigma if analysis.fit.model.weights is None else [sigma / weight.sqrt(), " at weight ", weight]


def _add_model_equation(builder: SolutionBuilder, sd: Text) -> None:
    fit, columns = builder.fit, range(builder.fit.design.width)
    summands = [
        beta if (x := coefficients.format_predictor(fit, column)) is None else beta * x
        for column in columns
        for beta in [coefficients.format_parameter(fit, column)]
    ]
    shared_steps.add_introduction(builder, {"y": fit.model.response.label})
    builder.add_math(make_relation(Y, "=", make_sum([*elide_items(summands, max_count=6), make_symbol("ε")])))
    labels = fit.design.labels[fit.model.intercept :]
    are_labels_symbols = labels in (
        ["x"],
        [f"x{number}" for number in range(1, len(labels) + 1)],
    ) and labels != ["x1"]
    if are_labels_symbols or len(columns) > 2 * MAX_TERM_COUNT:
        builder.add_paragraph("where the error {ε} has mean 0 and standard deviation {sd}.", sd=sd)
        return

    builder.add_paragraph("where the error {ε} has mean 0 and standard deviation {sd}, and", sd=sd)
    items: list[Text] = []
    for block, start in fit.design.enumerate_blocks():
        for column, cell in enumerate(block.iterate_cells(), start):
            if (x := coefficients.format_predictor(fit, column)) is None:
                continue
            product = format_text_list(
                [Emphasis(v.label) for v in block.term.variables if not isinstance(v, Factor)], "times"
            )
            condition = format_text_list(
                [[Emphasis(f.label), " is ", f.levels[cell[f]]] for f in block.term.factors]
            )
            items.append(
                [x, " is ", product or "1", [" where ", condition, ", and 0 elsewhere"] if cell else "", "."]
            )
    builder.add_blocks(ItemList(items))


def _add_weights(builder: SolutionBuilder) -> None:
    fit, weight = builder.fit, make_symbol("w")
    assert fit.model.weights is not None
    builder.add_paragraph(
        "Weighted least squares makes {total} smallest, so a precise observation counts for more. The "
        "diagonal matrix {W} holds the weights, {w}.",
        total=shared_steps.format_weighted_sum(fit, (Y - Y_HAT) ** 2),
        W=WEIGHT_MATRIX,
        w=weight,
    )
    if builder.is_small:
        observations, get_number = Observations(fit), fit.model.sample.get_observation_number
        rows: list[list[TableEntry]] = [
            [get_number(index), observations.get_observed_value(index), observations.get_weight(index)]
            for index in range(fit.n)
        ]
        builder.add_table(["Observation", Y, weight], rows)


def _add_determinant(builder: SolutionBuilder, xtx: matrices.MatrixEntries) -> None:
    (top_left, off_diagonal), (_, bottom_right) = (map(bind_literal, row) for row in xtx)
    builder.add_paragraph(
        "To invert a 2 × 2 matrix, swap the entries of its diagonal, negate the others, and divide by the "
        "determinant."
    )
    name = make_call("det", format_xtx(builder.fit))
    builder.add_expression(name, top_left * bottom_right - off_diagonal**2, general_form=name)


def _add_hat_matrix(builder: SolutionBuilder) -> None:
    fit, hat = builder.fit, make_symbol("H", bold=True)
    if not (fit.model.has_raw_data and fit.n <= MAX_MATRIX_COLUMN_COUNT and fit.rank):
        return
    builder.add_paragraph("The hat matrix turns {vector} into the fitted values.", vector=Y_VECTOR)
    general_form = X @ format_xtx(fit) ** -1 @ X.transpose()
    general_form = general_form if fit.model.weights is None else general_form @ WEIGHT_MATRIX
    entries = build_factored_matrix_step(builder, matrices.build_hat_matrix(fit))
    fitted, residuals = zip(*(([row.fitted], [row.residual]) for row in Observations(fit)), strict=True)
    builder.add_blocks(
        EquationChain(hat, [ChainStep("=", general_form), entries]),
        EquationChain(hat @ Y_VECTOR, [build_matrix_step(builder, fitted)]),
        EquationChain(Y_VECTOR - hat @ Y_VECTOR, [build_matrix_step(builder, residuals)]),
    )


def _add_covariance_matrix(builder: SolutionBuilder) -> None:
    fit = builder.fit
    if fit.rank <= MAX_MATRIX_COLUMN_COUNT:
        entries = [[fit.ms_error * entry for entry in row] for row in matrices.build_reduced_inverse(fit)]
        builder.add_paragraph("The estimated covariance matrix of the coefficients is")
        name = builder.error.ms.symbol @ format_xtx(fit) ** -1
        builder.add_blocks(EquationChain(name, [build_matrix_step(builder, entries)]))


def _add_normal_equations(builder: SolutionBuilder, *, shows_transpose: bool) -> list[BoundSymbol]:
    """Add the solution of the normal equations, and return the entries of X′y."""
    fit, columns = builder.fit, builder.fit.fitted_columns
    b = builder.notation.format_coefficient()
    xty = matrices.build_xty(fit)
    xty_entries = [BoundSymbol(make_symbol("v", column), xty[column][0]) for column in columns]
    alias_note = " The aliased columns are left out of it." if fit.decomposition.aliases else ""
    builder.add_paragraph(
        "The matrix {X} has a row for each observation and a column for each coefficient.{without} "
        "Least squares solves the normal equations, {equations}.",
        X=X,
        without=alias_note,
        equations=make_relation(format_xtx(fit) @ b, "=", format_xty(fit)),
    )
    if not 0 < len(columns) <= MAX_MATRIX_COLUMN_COUNT or fit.design.width > 4 * MAX_TERM_COUNT:
        builder.add_paragraph(
            "The matrices are too large to print." if columns else "No column is left to fit."
        )
        return xty_entries

    def select_fitted_columns(entries: matrices.MatrixEntries) -> matrices.MatrixEntries:
        return [[row[column] for column in columns] for row in entries]

    if fit.n <= MAX_MATRIX_ROW_COUNT and fit.model.has_raw_data:
        design_rows = select_fitted_columns(matrices.build_design_matrix(fit))
        design, response = (
            build_matrix_step(builder, operand)
            for operand in (design_rows, matrices.build_response_vector(fit))
        )
        builder.add_math(
            make_list(
                make_relation(X, design.sign, design.right),
                make_relation(Y_VECTOR, response.sign, response.right),
            )
        )
        if shows_transpose and fit.n <= MAX_MATRIX_COLUMN_COUNT:
            transpose = build_matrix_step(builder, list(zip(*design_rows, strict=True)))
            builder.add_blocks(EquationChain(X.transpose(), [transpose]))
    xtx = select_fitted_columns(matrices.build_xtx(fit))
    builder.add_blocks(
        EquationChain(format_xtx(fit), [build_matrix_step(builder, [xtx[column] for column in columns])])
    )
    builder.add_blocks(
        EquationChain(
            format_xty(fit), [build_matrix_step(builder, [[operand.value] for operand in xty_entries])]
        )
    )

    inverse = matrices.build_reduced_inverse(fit)
    if len(columns) == 2 and not fit.cross_products.is_approximate:
        _add_determinant(builder, [xtx[column] for column in columns])
    builder.add_blocks(
        EquationChain(format_xtx(builder.fit) ** -1, [build_factored_matrix_step(builder, inverse)])
    )

    estimates = [coefficients.bind_estimate(builder, column) for column in columns]
    if len(columns) <= MAX_DETAILED_COLUMN_COUNT:
        builder.add_paragraph(
            "The solution is {solution}, so each coefficient is one row of the inverse times {products}.",
            solution=make_relation(b, "=", format_xtx(builder.fit) ** -1 @ format_xty(fit)),
            products=format_xty(fit),
        )
        denominator = find_common_denominator(inverse)
        for estimate, row in zip(estimates, inverse, strict=True):
            formula = build_linear_combination(
                [(entry * denominator, operand) for entry, operand in zip(row, xty_entries, strict=True)]
            )
            formula = formula if denominator == 1 else formula / denominator
            builder.add_expression(
                estimate.symbol, formula, general_form=estimate.symbol, value=estimate.value
            )
    else:
        solution = build_matrix_step(builder, [[operand.value] for operand in estimates])
        builder.add_blocks(
            EquationChain(b, [ChainStep("=", format_xtx(builder.fit) ** -1 @ format_xty(fit)), solution])
        )
    return xty_entries


def _add_sums_of_squares(builder: SolutionBuilder, xty_entries: Sequence[BoundSymbol]) -> BoundSymbol:
    fit, sse = builder.fit, builder.error.ss
    centre = shared_steps.describe_mean(fit) if fit.is_centred else "0"
    builder.add_paragraph("The total measures how {response} varies about {centre}.", centre=centre)
    shared_steps.add_total_ss(builder)

    builder.add_paragraph("The error is what the fitted equation leaves, and the model explains the rest.")
    square_sum = shared_steps.bind_response_sums(fit)[1]
    general_form = square_sum.symbol - builder.notation.format_coefficient().transpose() @ format_xty(fit)
    estimates = [coefficients.bind_estimate(builder, column) for column in fit.fitted_columns]
    if xty_entries:
        factors = [*pair for pair in zip(estimates, xty_entries, strict=True)]
        formula = textbook.compute_error_from_normal_equations
        builder.add_calculation(
            sse.symbol, formula, square_sum, *factors, general_form=general_form, value=sse.value
        )
    else:
        builder.add_result(sse.symbol, square_sum.symbol, sse.value)
    value = fit.overall_test.ss if fit.overall_test.df else None
    ssr = builder.add_calculation(
        builder.notation["SSR"], anova.compute_explained_ss, builder.sst, sse, value=value
    )

    builder.add_paragraph("Each fitted coefficient takes one degree of freedom from the error.")
    builder.add_calculation(
        builder.error.df.symbol, anova.compute_error_df, builder.n, bind_literal(fit.rank)
    )
    decisions.add_error_mean_square(builder)
    return ssr


def _add_overall_test(builder: SolutionBuilder, analysis: Analysis, ssr: BoundSymbol) -> None:
    fit, test = builder.fit, builder.fit.overall_test
    parameters = [coefficients.format_parameter(fit, c) for c in fit.fitted_columns[fit.model.intercept :]]
    null = (
        None
        if fit.is_centred and not fit.model.intercept
        else build_equality_chain(*elide_items(parameters), Numeral("0"))
    )
    names: list[Text] = list(map(Emphasis, model_structure.list_source_columns(fit.model.variables)))
    statements = HypothesisStatements(
        builder.format_text(
            "the mean of {response} does not depend on {names}", names=format_text_list(names, "or")
        ),
        builder.format_text(
            "the mean of {response} depends on {some}{names}",
            some="at least one of " if len(names) > 1 else "",
            names=format_text_list(names),
        ),
    )
    if not fit.is_centred:
        statements = HypothesisStatements(
            builder.format_text("the mean of {response} is 0 throughout"), "at least one coefficient is not 0"
        )
    builder.add_paragraph("At {alpha}, we test")
    decisions.add_hypotheses(builder, statements, null)

    name = format_df_symbol(builder.notation.get_row_label("regression").lower())
    df = builder.add_calculation(
        name, anova.compute_explained_ss, shared_steps.add_total_df(builder), builder.error.df
    )
    regression_row = decisions.add_mean_square(builder, builder.notation["MSR"], ssr, df, test.ms)
    f = builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, regression_row.ms, builder.error.ms, value=test.f
    )
    if analysis.table.ss_type is None:
        shared_steps.add_anova_table(builder, analysis.table)
    is_rejected = decisions.add_f_decision(builder, f, test.df, fit.df_error, test.p, includes_plot=True)
    follow_up = "The test does not say which." if is_rejected and len(names) > 1 else ""
    decisions.add_conclusion(builder, is_rejected, statements, follow_up)


def _add_coefficient_tests(builder: SolutionBuilder) -> None:
    fit, columns = builder.fit, builder.fit.fitted_columns
    slopes = columns[fit.model.intercept :] or columns
    detailed_columns = slopes if len(columns) <= MAX_DETAILED_COLUMN_COUNT else slopes[:1]
    builder.add_paragraph(
        "A coefficient's standard error comes from {c}, its entry on the diagonal of {inverse}. If the true "
        "coefficient is 0, the estimate over its standard error follows the {t} distribution on the error's "
        "degrees of freedom. Each test asks what one column of {X} adds to all the others.",
        c=make_symbol("c", "jj"),
        inverse=format_xtx(builder.fit) ** -1,
        X=X,
    )
    decisions.bind_t_multiplier(builder)
    for column in detailed_columns:
        row, index = fit.coefficients[column], coefficients.get_subscript(fit, column)
        beta = coefficients.format_parameter(fit, column)
        builder.add_subsection("{label}", label=row.term)
        builder.add_paragraph(
            "Test {H0}: {null} against {H1}: {other}.",
            null=make_relation(beta, "=", 0),
            other=make_relation(beta, "≠", 0),
        )
        factor = BoundSymbol(
            make_symbol("c", f"{index}{index}" if index < 10 else make_list(index, index)),
            row.variance_factor,
        )
        name = make_call("SE", coefficients.bind_estimate(builder, column).symbol)
        std_error = builder.add_calculation(
            name, inference.compute_standard_error, builder.error.ms, factor, value=row.std_error
        )
        qualifier = ", with the other predictors in the model" if len(slopes) > 1 else ""
        if not fit.decomposition.is_estimable({column: fmpq(1)}):
            qualifier = ", in the model without the aliased columns"
        statements = HypothesisStatements(
            "", [coefficients.describe_coefficient(row.term), " is not 0", qualifier]
        )
        coefficients.add_t_test(builder, column, std_error, statements, is_concise=True)
    if len(detailed_columns) < len(columns):
        builder.add_subsection("All the coefficients")
        builder.add_paragraph("The other rows of the table are worked in the same way.")
