"""Solve linear equations, such as the normal equations, for named unknowns."""

from collections.abc import Sequence

from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working import algebra
from exactstat.proofs.working.calculus import unfold_dependent_names
from exactstat.proofs.working.displays import DisplayBuilder, WorkingLine
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    build_number,
    invert_matrix,
    list_terms,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import Knowledge
from exactstat.proofs.working.lines import Chain, Identity, Line, Reason, cite_identities, join_reasons
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes
from exactstat.proofs.working.signs import is_nonnegative
from exactstat.proofs.working.writer import WorkingWriter


def solve_equations(
    equations: Sequence[Identity], unknowns: Sequence[Expression], builder: DisplayBuilder
) -> None:
    """Solve each of `equations` in turn for one of `unknowns`, and substitute that in the later ones."""
    writer = builder.writer
    lines: list[WorkingLine] = []
    residuals = []
    for equation in equations:
        left, right = (writer.eliminate_operators(side) for side in equation)
        builder.add_chain(left)
        builder.add_chain(right)
        residuals.append(left.end - right.end)
        premise = (left.end, right.end) if equation.left.kind == "derivative" else equation
        lines.append(builder.build_line("=", premise, Reason(""), "premise"))
    introduction = "Now solve."
    if all(equation.left.kind == "derivative" and equation.right.is_zero for equation in equations):
        introduction = f"Set {'these' if equations[1:] else 'the derivative'} to zero, and solve."
        if len(equations) == 1 and equations[0].left.operands[1] == unknowns[0]:
            _write_curvature(residuals[0], unknowns[0], builder)
    solutions: dict[Expression, Expression] = {}
    try:
        for residual, unknown in zip(residuals, unknowns, strict=True):
            solutions[unknown] = _solve_equation(residual, unknown, solutions, builder, lines)
    finally:
        builder.add_display(lines, introduction)


def _write_curvature(gradient: Expression, unknown: Expression, builder: DisplayBuilder) -> None:
    """Show that a stationary point is the minimum or maximum, if the derivative of `gradient` is constant."""
    writer, knowledge = builder.writer, builder.writer.knowledge
    if unknown.kind != "symbol" or gradient.shape != unknown.shape:
        return
    shape = (unknown.shape[0],) * 2
    chain = writer.eliminate_operators(Expression("derivative", shape, (gradient, transpose_matrix(unknown))))
    if unknown.symbols <= chain.end.symbols:
        return
    negated = add_terms([-term for term in list_terms(chain.end)])
    for value, extremum in ((chain.end, "minimum"), (negated, "maximum")):
        if is_nonnegative(value, knowledge) and knowledge.test_relation("injective", value):
            relation, sides = (">", [value, build_number(0)]) if value.is_scalar else ("definite", [value])
            sign = builder.build_line(relation, sides, Reason(f"so a stationary point is the {extremum}"))
            lines = [*builder.convert_chain(chain), sign]
            builder.add_display(lines, "The second derivative is constant.", is_optional=True)


def _solve_equation(
    residual: Expression,
    unknown: Expression,
    solutions: dict[Expression, Expression],
    builder: DisplayBuilder,
    lines: list[WorkingLine],
) -> Expression:
    """Append the lines that solve `residual` = 0 for `unknown` to `lines`, and return the solution."""
    writer, knowledge = builder.writer, builder.writer.knowledge
    for variable in (unknown, *solutions):
        while line := unfold_dependent_names(residual, variable, knowledge):
            residual = line.expression

    def append_equation(difference: Expression, reason: Reason) -> tuple[Expression, Expression]:
        sides = _separate_sides(difference, unknown, knowledge)
        lines.append(builder.build_line("=", sides, reason, "implied"))
        return sides

    has_divisor = any(
        power.data < 0 and unknown.symbols <= power.symbols for power in residual.find_nodes("power")
    )
    reason = Reason("clear the denominators, and " * has_divisor + "collect the terms in {}", (unknown,))
    left, right = append_equation(_split_sums(residual, [unknown, *solutions]), reason)
    if line := _evaluate_sums(left - right, writer):
        left, right = append_equation(*line)
    if solved_values := {name: value for name, value in solutions.items() if name in (left - right).nodes}:
        reason = Reason("substitute " + ", ".join("{}" for _ in solved_values), tuple(solved_values))
        left, right = append_equation(substitute_nodes(left - right, solved_values), reason)
    slope = left / unknown if unknown.is_scalar else _split_equation(left, unknown)[0]
    chains = [
        writer.simplify_expression(side) if side.find_nodes("sum", "word") else Chain(side)
        for side in (slope, right)
    ]
    # A total of weights is clearer than their mean.
    chains = chains[1:] if chains[0].end.find_nodes("mean") and slope.kind == "sum" else chains
    if changed := [chain for chain in chains if chain.end.complexity < chain.start.complexity - 1]:
        values = {chain.start: chain.end for chain in changed}
        slope, right = values.get(slope, slope), values.get(right, right)
        reason = cite_identities(Identity(chain.start, chain.end) for chain in changed)
        lines.append(builder.build_line("=", (slope * unknown, right), reason, "implied"))
    if slope.shape[0] != slope.shape[1] or not knowledge.test_relation("injective", slope):
        raise UnsupportedExpressionError(
            "The coefficient of the unknown is not invertible, so the solution is not unique."
        )
    solution = invert_matrix(slope) * right
    if slope * unknown != unknown:
        reason = Reason("divide by {}" if slope.is_scalar else "{} is invertible", (slope,))
        lines.append(builder.build_line("=", (unknown, solution), reason, "implied"))
    simplified = writer.simplify_expression(solution) if solution.is_scalar else Chain(solution)
    for line in () if simplified.end.find_nodes("sum") else simplified.lines:
        lines.append(builder.build_line("=", (solution, line.expression), line.reason, "continued"))
        solution = line.expression
    return solution


def _evaluate_sums(residual: Expression, writer: WorkingWriter) -> Line | None:
    """Replace each sum in `residual` that has a name, or that a lemma shows to be 0 or a named sum."""
    named = writer.moves.restore_sum_names(residual)
    values = {
        total: writer.moves.lemma_finder.find_value(total) for total in named.expression.find_nodes("sum")
    }
    lemmas = [Identity(total, value) for total, value in values.items() if value]
    if lemmas := [*filter(writer.prove_lemma, lemmas)]:
        reason = cite_identities(lemmas, are_lemmas=True)
        if named.expression != residual:
            reason = join_reasons(reason, named.reason)
        return Line(substitute_nodes(named.expression, dict(lemmas)), reason)
    return named if named.expression != residual else None


def _split_sums(residual: Expression, unknowns: list[Expression]) -> Expression:
    def has_unknown(node: Expression) -> bool:
        return any(unknown.find_nodes("symbol")[0] in node.nodes for unknown in unknowns)

    expanded = algebra.expand_brackets(residual, has_unknown)
    return algebra.expand_brackets(rewrite_nodes(expanded, algebra.split_sum), has_unknown)


def _split_equation(residual: Expression, unknown: Expression) -> tuple[Expression, Expression]:
    affine = algebra.split_affine(residual, unknown) if unknown.kind != "power" else None
    if affine is None and unknown.is_scalar:
        affine = _clear_denominators(residual, unknown)
    if affine is None or affine[0].is_zero:
        raise UnsupportedExpressionError("The equation is not linear in the unknown.")
    return affine


def _clear_denominators(residual: Expression, unknown: Expression) -> tuple[Expression, Expression] | None:
    """Return the slope and constant of `residual` times a power of `unknown`, if that is linear."""
    [(base, step)] = split_product(unknown).scalars.items()
    terms = list_terms(algebra.expand_brackets(residual, lambda bracket: base in bracket.nodes))
    exponents = [split_product(term).scalars.get(base, 0) for term in terms]
    groups: dict[int, list[Expression]] = {0: [build_number(0)], step: [build_number(0)]}
    for term, exponent in zip(terms, exponents, strict=True):
        groups.setdefault(exponent - min(exponents), []).append(term / base**exponent)
    slope, constant = add_terms(groups[step]), add_terms(groups[0])
    return (slope, constant) if len(groups) == 2 and base not in (*slope.nodes, *constant.nodes) else None


def _separate_sides(
    residual: Expression, unknown: Expression, knowledge: Knowledge
) -> tuple[Expression, Expression]:
    """Return the two sides of `residual` = 0, with `unknown` on the left and no common constant factor."""
    slope, constant = _split_equation(residual, unknown)
    parts = [split_product(term) for term in (*list_terms(slope), *list_terms(constant)) if not term.is_zero]
    divisors = {
        base: power
        for base, power in parts[0].scalars.items()
        if power < 0 and all(p.scalars.get(base) == power for p in parts)
    }
    scale = parts[0]._replace(scalars=divisors).scale
    if slope.is_scalar and knowledge.test_relation("<=", slope / scale, build_number(0)):
        scale = -scale
    left, right = (add_terms([term / scale for term in list_terms(side)]) for side in (slope, constant))
    return left * unknown, add_terms([-term for term in list_terms(right)])
