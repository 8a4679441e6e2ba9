"""The worked solution of `estimable`: the design, a generalized inverse, and the test of each function."""

from collections.abc import Sequence
from os import PathLike

from exactstat.arithmetic.value import Rational, Value, is_number
from exactstat.linear.estimability import Estimability, FunctionVerdict
from exactstat.linear.matrices import MatrixEntries
from exactstat.relations.catalogue import anova, inference, textbook
from exactstat.render.document import ChainStep, Document, EquationChain, ItemList, Paragraph
from exactstat.render.math import Brackets, Math, MathMatrix, make_relation, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import bind_literal
from exactstat.solutions.notation import read_notation
from exactstat.solutions.reports import estimability as report
from exactstat.solutions.reports.fit import describe_omitted_rows
from exactstat.solutions.worked import decisions
from exactstat.solutions.worked.phrases import format_text_list
from exactstat.solutions.worked.solution_builder import MAX_ROW_COUNT, MAX_TERM_COUNT, SolutionBuilder

X, Y, G, H, C, BETA = (make_symbol(letter, bold=True) for letter in "XyGHcβ")
XTX, XTY = X.transpose() @ X, X.transpose() @ Y


def build_estimability_solution(
    analysis: Estimability, digits: int, notation: str | PathLike[str] | None
) -> Document:
    builder = SolutionBuilder(analysis.fit, digits, read_notation(notation))
    _add_design(builder, analysis)
    _add_generalized_inverse(builder, analysis)

    builder.add_section("The estimable functions", key="estimable")
    builder.add_paragraph(
        "A function {function} is estimable if it is the mean of a linear combination of the observations. "
        "That holds exactly when {condition}, where",
        function=C.transpose() @ BETA,
        condition=make_relation(C.transpose() @ H, "=", C.transpose()),
    )
    _add_matrix(builder, H, analysis.projector, G @ XTX)
    if analysis.null_space:
        builder.add_paragraph("Written out, the condition is")
        builder.add_blocks(ItemList(report.list_conditions(analysis)))
    if analysis.null_space and analysis.basis:
        builder.add_paragraph("The nonzero rows of {H} give a basis of the estimable functions:", H=H)
        builder.add_blocks(ItemList(list(map(report.format_combination, analysis.basis))))

    if analysis.solution is not None:
        _add_solution(builder, analysis, list(analysis.solution.values()))
    for verdict in analysis.functions:
        _add_function(builder, analysis, verdict)
    return builder.build_document(f"Estimability: {analysis.fit.model.formula}")


def _add_design(builder: SolutionBuilder, analysis: Estimability) -> None:
    builder.add_section("The model", key="model")
    with builder.define_model():
        builder.add_paragraph(
            "The model for the {n} observations is {model}, with a parameter for every level and no "
            "constraint. In order, the entries of {beta} are {parameters}.",
            model=make_relation(Y, "=", X @ BETA + make_symbol("ε", bold=True)),
            beta=BETA,
            parameters=format_text_list(analysis.parameters, max_count=len(analysis.parameters)),
        )
    if analysis.fit.model.sample.omitted:
        builder.add_blocks(Paragraph(describe_omitted_rows(analysis.fit)))
    _add_matrix(builder, X, analysis.design_matrix)
    _add_matrix(builder, XTX, analysis.xtx)
    builder.add_blocks(Paragraph(report.describe_rank(analysis)))
    if analysis.null_space:
        builder.add_paragraph("These combinations of its columns are 0:")
        builder.add_blocks(ItemList(list(map(report.format_combination, analysis.null_space))))


def _add_generalized_inverse(builder: SolutionBuilder, analysis: Estimability) -> None:
    builder.add_section("A generalized inverse", key="inverse")
    if not analysis.null_space:
        builder.add_paragraph("With full rank, the only generalized inverse is the inverse.")
    elif analysis.pivots:
        minor = make_symbol("M", bold=True)
        builder.add_paragraph(
            "Keep the rows and columns of {xtx} for {kept}, which are independent.",
            xtx=XTX,
            kept=format_text_list([analysis.parameters[pivot] for pivot in analysis.pivots]),
        )
        for name, entries in ((minor, analysis.xtx), (minor**-1, analysis.generalized_inverse)):
            _add_matrix(
                builder,
                name,
                [[entries[row][column] for column in analysis.pivots] for row in analysis.pivots],
            )
        builder.add_paragraph(
            "Put the inverse back in those positions, with 0 elsewhere. Then {identity}. Another choice of "
            "columns gives another {G}, but the same verdicts and estimates.",
            identity=make_relation(XTX @ G @ XTX, "=", XTX),
            G=G,
        )
    _add_matrix(builder, G, analysis.generalized_inverse)


def _add_solution(builder: SolutionBuilder, analysis: Estimability, solution: Sequence[Value]) -> None:
    builder.add_section("A solution of the normal equations", key="solution")
    _add_matrix(builder, XTY, analysis.xty)
    _add_matrix(builder, builder.notation.format_coefficient(), [[value] for value in solution], G @ XTY)
    if analysis.null_space:
        builder.add_paragraph("This solution depends on {G}. The residuals do not.", G=G)
    error, residuals = builder.error, Y - X @ builder.notation.format_coefficient()
    builder.add_result(error.ss.symbol, Brackets(residuals).transpose() @ Brackets(residuals), error.ss.value)
    builder.add_calculation(
        error.df.symbol,
        anova.compute_error_df,
        builder.n,
        BoundSymbol(make_symbol("rank"), Rational(analysis.rank)),
    )
    decisions.add_error_mean_square(builder)


def _add_function(builder: SolutionBuilder, analysis: Estimability, verdict: FunctionVerdict) -> None:
    builder.add_section(
        "The function {function}", key="functions", function=report.format_combination(verdict.weights)
    )
    weights = [verdict.weights.get(label, Rational(0)) for label in analysis.parameters]
    _add_matrix(builder, C.transpose(), [weights])
    _add_matrix(builder, C.transpose() @ H, [list(verdict.projection)])
    builder.add_conclusion(
        [
            builder.format_text(
                "Since {relation}, ",
                relation=make_relation(C.transpose() @ H, "=" if verdict.estimable else "≠", C.transpose()),
            ),
            [report.describe_verdict(verdict), " ", report.describe_reason(verdict)],
        ]
    )
    if verdict.variance_factor is None:
        return
    quadratic_form = C.transpose() @ G @ C
    builder.add_paragraph(
        "Its best linear unbiased estimator is {estimator}. The variance is {variance} times",
        estimator=C.transpose() @ G @ XTY,
        variance=make_symbol("σ", sup=2),
    )
    variance_factor = builder.add_value(BoundSymbol(quadratic_form, verdict.variance_factor))
    if analysis.solution is None or verdict.std_error is None:
        return
    operands = [
        *map(bind_literal, (weight, analysis.solution[label])) for label, weight in verdict.weights.items()
    ]
    estimate = builder.add_calculation(
        C.transpose() @ builder.notation.format_coefficient(),
        textbook.compute_inner_product,
        *operands,
        value=verdict.estimate,
    )
    std_error = builder.add_calculation(
        make_symbol("SE"),
        inference.compute_standard_error,
        builder.error.ms,
        variance_factor,
        value=verdict.std_error,
    )
    if is_number(std_error.value):
        builder.add_paragraph("With normal errors, its {level} confidence interval is")
        builder.add_interval(
            estimate, decisions.bind_t_multiplier(builder, adds_calculation=False), std_error
        )


def _add_matrix(
    builder: SolutionBuilder, name: Math, entries: MatrixEntries, definition: Math | None = None
) -> None:
    """Add `name` = `definition` = `entries`. A matrix that would not fit a page is left out."""
    steps = [] if definition is None else [ChainStep("=", definition)]
    if len(entries) > MAX_ROW_COUNT or len(entries[0]) > MAX_TERM_COUNT:
        builder.add_paragraph(
            "{matrix} is {size}, which is too large to show.",
            matrix=name if definition is None else make_relation(name, "=", definition),
            size=f"{len(entries):,} by {len(entries[0])}",
        )
    else:
        cells, is_exact = report.format_matrix_entries(entries, builder.digits)
        builder.add_blocks(
            EquationChain(name, [*steps, ChainStep("=" if is_exact else "≈", MathMatrix(cells))])
        )
