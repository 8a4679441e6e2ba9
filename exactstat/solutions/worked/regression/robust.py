"""Worked robust standard errors."""

from exactstat.linear.inference.hypotheses import HypothesisTest
from exactstat.linear.regression.robust import RobustInference
from exactstat.relations.catalogue import anova
from exactstat.render.document import ChainStep, EquationChain
from exactstat.render.math import Math, Numeral, make_call, make_list, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.reports.fit import build_coefficient_table
from exactstat.solutions.value_formatting import TableEntry
from exactstat.solutions.worked import coefficients, decisions
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.matrix_steps import (
    MAX_DETAILED_COLUMN_COUNT,
    MAX_MATRIX_COLUMN_COUNT,
    X,
    build_matrix_step,
    format_xtx,
)
from exactstat.solutions.worked.solution_builder import SolutionBuilder
from exactstat.solutions.worked.symbols import build_equality_chain, elide_items

OMEGA, COVARIANCE = make_symbol("Ω", bold=True), make_symbol("V", bold=True)


def add_robust_inference(builder: SolutionBuilder, robust: RobustInference) -> None:
    fit, columns, inverse = builder.fit, builder.fit.fitted_columns, format_xtx(builder.fit) ** -1
    builder.add_section("Robust standard errors: {method}", key="robust", method=robust.method.upper())
    builder.add_paragraph(
        "The errors may have unequal variances, so each row's residual, {e}, estimates its own.{leverage} "
        "With {count} for the number of coefficients, the diagonal matrix {omega} has the entries",
        e=make_symbol("e"),
        leverage=" Its leverage is h." if robust.method in ("hc2", "hc3") else "",
        count=make_symbol("m"),
        omega=OMEGA,
    )
    builder.add_math(make_relation(make_symbol("ω"), "=", _format_row_variance(builder, robust.method)))
    products = X.transpose() @ OMEGA @ X
    sandwich = inverse @ products @ inverse
    builder.add_paragraph("The sandwich estimates the covariance matrix of the coefficients.")
    if fit.rank <= MAX_MATRIX_COLUMN_COUNT:
        builder.add_blocks(
            EquationChain(products, [build_matrix_step(builder, robust.covariance.residual_products)]),
            EquationChain(
                COVARIANCE, [ChainStep("=", sandwich), build_matrix_step(builder, robust.covariance.matrix)]
            ),
        )
    else:
        builder.add_math(make_relation(COVARIANCE, "=", sandwich))

    builder.add_paragraph("A standard error is the root of its entry on the diagonal of {V}.", V=COVARIANCE)
    decisions.bind_t_multiplier(builder)
    slopes = columns[fit.model.intercept :] or columns
    for column in slopes if fit.rank <= MAX_DETAILED_COLUMN_COUNT else slopes[:1]:
        row, index = robust.coefficients[column], coefficients.get_subscript(fit, column)
        builder.add_subsection("{label}", label=row.term)
        std_error = builder.add_calculation(
            make_call("SE", coefficients.bind_estimate(builder, column).symbol),
            anova.compute_standard_deviation,
            BoundSymbol(make_symbol("V", make_list(index, index)), row.variance_factor),
        )
        statements = HypothesisStatements("", [coefficients.describe_coefficient(row.term), " is not 0"])
        coefficients.add_t_test(builder, column, std_error, statements, is_concise=True, row=row)

    builder.add_subsection("All the coefficients")
    builder.add_blocks(*build_coefficient_table(fit, builder.formatter, robust))
    rows: list[list[TableEntry]] = [
        [fit.design.labels[column], fit.coefficients[column].std_error, robust.coefficients[column].std_error]
        for column in columns
    ]
    builder.add_table(["Term", "Ordinary", robust.method.upper()], rows, "The standard errors, compared")
    if robust.df > 1:
        _add_overall_test(builder, robust)


def add_robust_std_error(builder: SolutionBuilder, name: Math, test: HypothesisTest) -> BoundSymbol:
    assert test.std_error is not None
    weights = make_symbol("c", bold=True)
    builder.add_paragraph(
        "With {c} for its weights on the coefficients, its robust standard error is", c=weights
    )
    return builder.add_result(name, (weights.transpose() @ COVARIANCE @ weights).sqrt(), test.std_error)


def add_wald_test(builder: SolutionBuilder, test: HypothesisTest, statements: HypothesisStatements) -> None:
    weights, deviations = make_symbol("C", bold=True), make_symbol("d", bold=True)
    builder.add_paragraph(
        "Each of the {count} independent restrictions gives a row of weights in {C}, and an entry of {d}: "
        "its estimate less its hypothesised value. Wald's statistic uses the robust covariance matrix, {V}.",
        count=str(test.df),
        C=weights,
        d=deviations,
        V=COVARIANCE,
    )
    form = deviations.transpose() @ (weights @ COVARIANCE @ weights.transpose()) ** -1 @ deviations
    f = builder.add_result(make_symbol("F"), form / test.df, test.f)
    decisions.add_conclusion(
        builder, decisions.add_f_decision(builder, f, test.df, builder.fit.df_error, test.p), statements
    )


def _format_row_variance(builder: SolutionBuilder, method: str) -> Math:
    residual, leverage, n = make_symbol("e"), make_symbol("h"), builder.n.symbol
    square = residual**2 if builder.fit.model.weights is None else make_symbol("w") ** 2 * residual**2
    return {
        "hc0": square,
        "hc1": n / (n - make_symbol("m")) * square,
        "hc2": square / (1 - leverage),
        "hc3": square / (1 - leverage) ** 2,
    }[method]


def _add_overall_test(builder: SolutionBuilder, robust: RobustInference) -> None:
    assert robust.f is not None and robust.p is not None
    fit = builder.fit
    slopes, covariance = (
        builder.notation.format_symbol("coefficient", "s", bold=True),
        make_symbol("V", "s", bold=True),
    )
    statements = HypothesisStatements("every slope is 0", "at least one slope is not 0")
    builder.add_section("The robust test of all slopes", key="f-test")
    builder.add_paragraph("At {alpha}, we test")
    parameters = [coefficients.format_parameter(fit, column) for column in fit.fitted_columns[1:]]
    decisions.add_hypotheses(
        builder, statements, build_equality_chain(*elide_items(parameters), Numeral("0"))
    )
    builder.add_paragraph(
        "Wald's statistic uses the slopes, {slopes}, and their block of {V}. Its distribution is "
        "approximate.",
        slopes=slopes,
        V=COVARIANCE,
    )
    f = builder.add_result(
        make_symbol("F"), (slopes.transpose() @ covariance**-1 @ slopes) / robust.df, robust.f
    )
    decisions.add_conclusion(
        builder, decisions.add_f_decision(builder, f, robust.df, fit.df_error, robust.p), statements
    )
