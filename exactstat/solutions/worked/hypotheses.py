"""Worked tests of linear hypotheses about coefficients, and of contrasts among a factor's means."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from exactstat.arithmetic.value import Rational, Undefined, Value, is_number, sum_values, to_value
from exactstat.errors import format_list
from exactstat.linear.decomposition.design import SparseRow
from exactstat.linear.inference.hypotheses import NO_SUM_OF_SQUARES, HypothesisTest, Restriction
from exactstat.linear.inference.means import ContrastTests
from exactstat.relations.catalogue import anova, inference, textbook
from exactstat.render.document import Code, EquationChain, Paragraph, Text
from exactstat.render.math import (
    Math,
    UprightText,
    make_call,
    make_list,
    make_relation,
    make_sigma,
    make_symbol,
)
from exactstat.solutions import calculation
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.reports.inference import (
    HYPOTHESIS_SIGNS,
    describe_adjustment,
    list_interaction_warnings,
)
from exactstat.solutions.worked import coefficients, decisions
from exactstat.solutions.worked.decisions import HypothesisStatements
from exactstat.solutions.worked.error_terms import add_comparison_error, format_error_variance
from exactstat.solutions.worked.matrix_steps import (
    MAX_DETAILED_COLUMN_COUNT,
    X,
    build_factored_matrix_step,
    format_xtx,
)
from exactstat.solutions.worked.one_way import N_J, format_row_labels
from exactstat.solutions.worked.phrases import format_count
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder
from exactstat.solutions.worked.symbols import bind_count, build_linear_combination, build_subscripts
lazy from exactstat.solutions.worked.regression.robust import add_robust_std_error, add_wald_test

L, L_HAT = make_symbol("L"), make_symbol("L̂")
WEIGHTS = make_symbol("c", bold=True)

_ALTERNATIVE_PHRASES = {"two-sided": "differs from", "greater": "is above", "less": "is below"}
_NULL_PHRASES = {"two-sided": "is", "greater": "is at most", "less": "is at least"}


def add_coefficient_test(builder: SolutionBuilder, test: HypothesisTest, *, is_explained: bool) -> None:
    """Add `test`. Unless `is_explained`, first interpret the coefficients that it involves."""
    fit = builder.fit
    columns = sorted({*restriction.weights for restriction in test.parsed_hypothesis.restrictions})
    builder.add_section("Testing {hypothesis}", key="test", hypothesis=Code(test.hypothesis))
    builder.add_paragraph("Here {key}.", key=coefficients.build_legend(builder, columns))
    if not is_explained:
        coefficients.add_interpretations(builder, columns)
    parameters = {column: coefficients.format_parameter(fit, column) for column in columns}
    estimates = {column: coefficients.bind_estimate(builder, column) for column in columns}
    _add_test(builder, test, parameters, estimates, sizes=None)


def add_contrasts(builder: SolutionBuilder, result: ContrastTests) -> None:
    fit, factor = builder.fit, result.means.factor
    subscripts, sizes = (
        build_subscripts(factor.levels),
        [group.n for group in result.means.groups],
    )
    means = [mean.estimate for mean in result.means.compute_estimates()]
    counts = [
        bind_count(make_symbol("n", subscript), size)
        for subscript, size in zip(subscripts, sizes, strict=True)
    ]

    builder.add_section(
        "Contrasts among the means of {factor}", key="contrasts", factor=result.means.describe_factor()
    )
    builder.add_paragraph(
        "A contrast, {L}, weights the population means by numbers {c} that add up to 0. The same weights on "
        "the {kind} means estimate it.{adjusted}",
        kind="adjusted" if result.adjusted else "sample",
        L=L,
        c=make_symbol("c", "j"),
        adjusted=f" {describe_adjustment(result.means)}" if result.adjusted else "",
    )
    if not fit.model.is_one_way and len(means) <= MAX_ROW_COUNT:
        header = [factor.label, "Size", "Adjusted mean" if result.adjusted else "Mean"]
        builder.add_table(header, list(zip(format_row_labels(factor.levels), sizes, means, strict=True)))
    builder.add_blocks(*map(Paragraph, list_interaction_warnings(result.means)))
    mean_symbol = "μ̂" if result.adjusted else "ȳ"
    parameters = {level: make_symbol("μ", subscript) for level, subscript in enumerate(subscripts)}
    estimates = {
        level: BoundSymbol(make_symbol(mean_symbol, subscript), means[level])
        for level, subscript in enumerate(subscripts)
    }
    for test in result.tests:
        builder.add_subsection("{contrast}", contrast=Code(test.hypothesis))
        add_comparison_error(builder, test.error)
        with builder.use_error(test.error):
            _add_test(builder, test, parameters, estimates, counts)
    if len(result.tests) > 1:
        _add_orthogonality_check(builder, result, counts)


def _add_test(
    builder: SolutionBuilder,
    test: HypothesisTest,
    parameters: Mapping[int, Math],
    estimates: Mapping[int, BoundSymbol],
    sizes: Sequence[BoundSymbol] | None,
) -> None:
    restrictions, (null_sign, alternative_sign) = (
        test.parsed_hypothesis.restrictions,
        HYPOTHESIS_SIGNS[test.alternative],
    )

    def format_restrictions(sign: str) -> Math:
        sides = [
            (_build_combination(restriction.weights, parameters), bind_literal(Rational(restriction.target)))
            for restriction in restrictions
        ]
        return calculation.strip_values(
            make_list(
                *(make_relation(calculation.strip_values(left), sign, right.symbol) for left, right in sides)
            )
        )

    builder.add_paragraph("At {alpha}, we test")
    if test.estimate is None:
        statements = HypothesisStatements(
            ["every equation in ", Code(test.hypothesis), " holds"],
            ["at least one equation in ", Code(test.hypothesis), " is false"],
        )
        decisions.add_hypotheses(builder, statements, format_restrictions(null_sign))
        if test.ss is NO_SUM_OF_SQUARES:
            add_wald_test(builder, test, statements)
        else:
            _add_joint_test(builder, test, estimates, statements)
        return

    first = restrictions[0]
    subject = _describe_restriction(first, test.parsed_hypothesis.names, is_contrast=sizes is not None)
    target = bind_literal(Rational(first.target)).symbol
    statements = HypothesisStatements(
        [subject, f" {_NULL_PHRASES[test.alternative]} ", target],
        [subject, f" {_ALTERNATIVE_PHRASES[test.alternative]} ", target],
    )
    decisions.add_hypotheses(
        builder,
        statements,
        format_restrictions(null_sign),
        format_restrictions(alternative_sign) if len(restrictions) == 1 else None,
    )
    _add_single_df_test(builder, test, first, estimates, sizes, statements)


def _add_single_df_test(
    builder: SolutionBuilder,
    test: HypothesisTest,
    restriction: Restriction,
    estimates: Mapping[int, BoundSymbol],
    sizes: Sequence[BoundSymbol] | None,
    statements: HypothesisStatements,
) -> None:
    assert test.estimate is not None and test.variance_factor is not None
    if sizes is None:
        builder.add_paragraph("Write {estimate} for the estimate of the left side.", estimate=L_HAT)
    estimate = _add_estimate(builder, L_HAT, restriction.weights, estimates, test.estimate)
    name = make_call("SE", L_HAT)
    if test.ss is NO_SUM_OF_SQUARES:
        factor, std_error = None, add_robust_std_error(builder, name, test)
    else:
        factor = _add_variance_factor(builder, restriction.weights, sizes, test.variance_factor)
        std_error = builder.add_calculation(
            name, inference.compute_standard_error, builder.error.ms, factor, value=test.std_error
        )
    target = bind_literal(Rational(restriction.target))
    if restriction.target:
        t = builder.add_calculation(
            make_symbol("t"), textbook.compute_t_from_null, estimate, target, std_error, value=test.t
        )
    else:
        t = builder.add_calculation(
            make_symbol("t"), inference.compute_t_ratio, estimate, std_error, value=test.t
        )
    is_rejected = decisions.add_t_decision(
        builder, t, test.p, test.alternative, includes_plot=test.alternative != "two-sided"
    )

    if factor is not None and not isinstance(t.value, Undefined):
        builder.add_paragraph(
            "The same comparison has a sum of squares on one degree of freedom, whose {F} is {square}.",
            square=t.symbol**2,
        )
        deviation = estimate - target if restriction.target else estimate
        ss = builder.add_calculation(
            make_symbol("SS"), inference.compute_single_df_ss, deviation, factor, value=test.ss
        )
        builder.add_calculation(make_symbol("F"), anova.compute_f_ratio, ss, builder.error.ms, value=test.f)
    if is_number(t.value):
        qualifier = "" if test.alternative == "two-sided" else ", which need not agree with a one-sided test,"
        builder.add_paragraph("The two-sided {level} confidence interval{aside} is", aside=qualifier)
        multiplier = decisions.bind_t_multiplier(builder, adds_calculation=test.alternative != "two-sided")
        builder.add_interval(estimate, multiplier, std_error)
    decisions.add_conclusion(builder, is_rejected, statements)


def _add_joint_test(
    builder: SolutionBuilder,
    test: HypothesisTest,
    estimates: Mapping[int, BoundSymbol],
    statements: HypothesisStatements,
) -> None:
    restrictions = test.parsed_hypothesis.restrictions
    d, v = make_symbol("d", bold=True), make_symbol("V", bold=True)
    builder.add_paragraph(
        "These are {count}. The vector {d} holds what the estimates miss them by, and {V} its covariance "
        "matrix in units of {variance}.",
        count=format_count(test.df, "independent restriction"),
        d=d,
        V=v,
        variance=format_error_variance(builder),
    )
    if len(restrictions) == test.df <= MAX_DETAILED_COLUMN_COUNT:
        for position, (restriction, row) in enumerate(zip(restrictions, test.rows, strict=True), 1):
            deviation = builder.fit.decomposition.compute_estimate(row) - Rational(restriction.target)
            _add_estimate(
                builder,
                make_symbol("d", position),
                restriction.weights,
                estimates,
                deviation,
                offset=Rational(restriction.target),
            )
        covariances = builder.fit.decomposition.compute_covariance_factors(test.rows)
        builder.add_blocks(
            EquationChain(
                v,
                [
                    build_factored_matrix_step(
                        builder, [[to_value(entry) for entry in row] for row in covariances]
                    )
                ],
            )
        )
    ss = builder.add_result(make_symbol("SS"), d.transpose() @ v**-1 @ d, test.ss)
    effect = decisions.add_mean_square(builder, make_symbol("MS"), ss, bind_count(make_symbol("df"), test.df))
    f = builder.add_calculation(
        make_symbol("F"), anova.compute_f_ratio, effect.ms, builder.error.ms, value=test.f
    )
    decisions.add_conclusion(
        builder, decisions.add_f_decision(builder, f, test.df, test.error.df, test.p), statements
    )


def _add_estimate(
    builder: SolutionBuilder,
    name: Math,
    weights: SparseRow,
    estimates: Mapping[int, BoundSymbol],
    value: Value,
    offset: Value | None = None,
) -> BoundSymbol:
    if len(weights) > MAX_TERM_COUNT or any(isinstance(estimates[key].value, Undefined) for key in weights):
        return builder.add_value(BoundSymbol(name, value))
    terms: list[tuple[Value, Math | None]] = [
        (Rational(weight), estimates[key]) for key, weight in weights.items()
    ]
    return builder.add_expression(
        name,
        build_linear_combination([*terms, (-offset, None)] if offset and offset.compute_sign() else terms),
        value=value,
    )


def _add_variance_factor(
    builder: SolutionBuilder, weights: SparseRow, sizes: Sequence[BoundSymbol] | None, value: Value
) -> BoundSymbol:
    name = make_symbol("v")
    if sizes is not None:
        arguments = [*(bind_literal(Rational(w)), sizes[key]) for key, w in weights.items()]
        if (
            calculation.evaluate_formula(
                builder.apply_formula(textbook.compute_contrast_variance_factor, *arguments)
            )
            - value
        ).compute_sign() == 0:
            builder.add_paragraph("Its variance is {variance} times", variance=format_error_variance(builder))
            general_form = make_sigma(make_symbol("c", "j", 2) / N_J)
            return builder.add_calculation(
                name, textbook.compute_contrast_variance_factor, *arguments, general_form=general_form
            )
    builder.add_paragraph(
        "With {c} for its weights on the coefficients, and {X} for the model's matrix, its variance is "
        "{variance} times",
        X=X,
        c=WEIGHTS,
        variance=format_error_variance(builder),
    )
    return builder.add_result(name, WEIGHTS.transpose() @ format_xtx(builder.fit) ** -1 @ WEIGHTS, value)


def _add_orthogonality_check(
    builder: SolutionBuilder, result: ContrastTests, sizes: Sequence[BoundSymbol]
) -> None:
    builder.add_subsection("Orthogonality")
    if builder.fit.model.is_one_way and len(result.tests) <= 4 and all(test.df == 1 for test in result.tests):
        general_form = make_sigma(make_symbol("c", "j") * make_symbol("c", "j").transpose() / N_J)
        builder.add_paragraph("Two contrasts are orthogonal if {sum} is 0.", sum=general_form)
        for (i, first), (j, second) in combinations(enumerate(result.tests, 1), 2):
            first_weights, second_weights = (
                test.parsed_hypothesis.restrictions[0].weights for test in (first, second)
            )
            shared_levels = [key for key in first_weights if key in second_weights]
            products = [
                bind_literal(Rational(first_weights[k]))
                * bind_literal(Rational(second_weights[k]))
                / sizes[k]
                for k in shared_levels
            ]
            builder.add_paragraph("Contrasts {i} and {j}:", i=str(i), j=str(j))
            if 0 < len(products) <= MAX_TERM_COUNT:
                builder.add_expression(
                    None, anova.compute_partition_total(*products), general_form=general_form
                )
            else:
                builder.add_result(
                    None, general_form, sum_values(map(calculation.evaluate_formula, products))
                )
    if result.orthogonal:
        builder.add_paragraph(
            "The contrasts are orthogonal: their estimates are uncorrelated, and their sums of squares add."
        )
    else:
        pairs = format_list(f"{first + 1} with {second + 1}" for first, second in result.correlated)
        builder.add_paragraph(
            "The contrasts are not orthogonal ({pairs}), so their sums of squares overlap.", pairs=pairs
        )
    builder.add_paragraph("Each test is at {alpha} on its own, with no allowance for their number.")


def _build_combination(weights: SparseRow, variables: Mapping[int, Math]) -> Math:
    return build_linear_combination([(Rational(weight), variables[key]) for key, weight in weights.items()])


def _describe_restriction(restriction: Restriction, names: Sequence[str], *, is_contrast: bool) -> Text:
    """Describe the left side of `restriction`, using the coefficient or level `names`."""
    weights = restriction.weights
    if list(weights.values()) == [1]:
        return coefficients.describe_coefficient(names[next(iter(weights))])
    combination = calculation.strip_values(
        _build_combination(weights, {key: UprightText(names[key]) for key in weights})
    )
    return ["the contrast " if is_contrast else "the combination of coefficients ", combination]
