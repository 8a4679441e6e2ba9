"""Worked error terms other than the residual: a random term's mean square, or a synthesized one."""

from exactstat.arithmetic.value import Rational, Undefined, Value
from exactstat.linear.error_term import ErrorTerm, MeanSquareCombination
from exactstat.relations.catalogue import components
from exactstat.render.math import Math, Sum, make_call, make_sigma, make_symbol
from exactstat.solutions.calculation import BoundSymbol
from exactstat.solutions.displayed_values import format_inline
from exactstat.solutions.worked.solution_builder import SolutionBuilder


def build_combination(builder: SolutionBuilder, combination: MeanSquareCombination) -> Sum:
    """Build the weighted sum of the mean squares in `combination`."""
    terms: list[tuple[str, Math]] = []
    for weight, error in combination:
        mean_square, magnitude = builder.bind_error(error).ms, abs(weight)
        coefficient = BoundSymbol(format_inline(magnitude, builder.digits), magnitude)
        if not builder.are_displayed_exactly(magnitude):
            coefficient = BoundSymbol(make_symbol("c", len(terms) + 1), magnitude)
        terms.append(
            (
                "+" if weight > 0 else "−",
                coefficient * mean_square if magnitude != Rational(1) else mean_square,
            )
        )
    return Sum(tuple(terms))


def add_satterthwaite_df(
    builder: SolutionBuilder, name: Math, total: BoundSymbol, combination: MeanSquareCombination, value: Value
) -> BoundSymbol:
    """Add the degrees of freedom of `combination`, whose value is `total`."""
    part_symbol = make_symbol("c", "j") * make_symbol("MS", "j")
    arguments = [
        *(BoundSymbol(part_symbol, abs(weight) * error.mean_square), builder.bind_error(error).df)
        for weight, error in combination
    ]
    general_form = total.symbol**2 / make_sigma(part_symbol**2 / make_symbol("df", "j"))
    return builder.add_calculation(
        name, components.compute_combination_df, total, *arguments, general_form=general_form, value=value
    )


def add_synthesized_error(builder: SolutionBuilder, error: ErrorTerm) -> None:
    """Add the mean square and the degrees of freedom of `error`, which has a combination."""
    symbols = builder.bind_error(error)
    builder.add_paragraph(
        "No single mean square has the expectation that is needed, so we add several, with weights {c} that "
        "produce it.",
        c=make_symbol("c", "j"),
    )
    total = builder.add_expression(symbols.ms.symbol, build_combination(builder, error.combination))
    if not isinstance(error.df, Undefined):
        builder.add_paragraph("Satterthwaite's approximation gives its degrees of freedom.")
        add_satterthwaite_df(builder, symbols.df.symbol, total, error.combination, error.df)


def format_error_variance(builder: SolutionBuilder) -> Math:
    """Return what the current error mean square estimates: σ², or its expectation if effects are random."""
    if builder.fit.model.random_effects is None:
        return make_symbol("σ", sup=2)
    return make_call("E", builder.error.ms.symbol)


def add_comparison_error(builder: SolutionBuilder, error: ErrorTerm) -> None:
    """Explain why a comparison of means uses `error`, if the model has random effects."""
    if builder.fit.model.random_effects is None:
        return
    if error.combination:
        builder.add_paragraph("The random effects add to the variance of this comparison.")
        add_synthesized_error(builder, error)
    else:
        symbols = builder.bind_error(error)
        builder.add_paragraph(
            "The error term is {ms}, with {df}: its expectation has just the variances that do not cancel "
            "in this comparison.",
            ms=symbols.ms,
            df=symbols.df,
        )
