"""Write the working that answers a question. Nothing here is checked yet."""

from dataclasses import dataclass, replace

from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Term
from exactstat.proofs.core.work import BudgetExceededError, UnsupportedExpressionError, limit_work
from exactstat.proofs.working import forms, reasons
from exactstat.proofs.working.displays import DisplayBuilder, WorkingDisplay, WorkingLine
from exactstat.proofs.working.distributions import DistributionWriter
from exactstat.proofs.working.equations import solve_equations
from exactstat.proofs.working.expression import Expression, build_zero, split_product
from exactstat.proofs.working.grids import evaluate_grids
from exactstat.proofs.working.inequalities import write_inequality
from exactstat.proofs.working.knowledge import describe_definition
from exactstat.proofs.working.lines import Chain, Identity, Line
from exactstat.proofs.working.matrix_equations import (
    expand_transposition,
    has_leading_inverse,
    is_circular,
    write_gram_cancellation,
    write_inverse_check,
)
from exactstat.proofs.working.question import Question
from exactstat.proofs.working.writer import OPERATOR_KINDS, WorkingWriter

# In expression nodes that are built, and arithmetic on instances.
WRITING_BUDGET = 100_000


@dataclass(frozen=True)
class Answer:
    """`obstacle` says why `displays` stop short of a result, and is empty if they do not."""

    displays: tuple[WorkingDisplay, ...]
    obstacle: str = ""


def write_answer(question: Question, writer: WorkingWriter) -> Answer:
    builder, obstacle = DisplayBuilder(writer), ""
    try:
        with limit_work(WRITING_BUDGET):
            if question.unknowns:
                _write_solution(question, builder)
            elif question.subject is None:
                _write_proof(question.statements[0], builder)
            elif question.asks_distribution:
                DistributionWriter(builder).write_distribution(
                    writer.knowledge.convert_term(question.subject)
                )
            else:
                _write_value(question.subject, builder)
    except UnsupportedExpressionError as error:
        obstacle = str(error)
    except BudgetExceededError, RecursionError:
        obstacle = "The search reached its limit of work."
    try:
        return Answer(tuple(builder.finish_displays()), obstacle)
    except UnsupportedExpressionError as error:
        return Answer((), str(error))


def _write_solution(question: Question, builder: DisplayBuilder) -> None:
    convert_term = builder.writer.knowledge.convert_term
    unknowns = [*map(convert_term, question.unknowns)]
    equations = [Identity(*map(convert_term, statement.sides)) for statement in question.statements]
    if question.subject:
        function = convert_term(question.subject)
        if not function.is_scalar:
            raise UnsupportedExpressionError("Only a scalar has a stationary point. Write an equation.")
        equations = [
            Identity(Expression("derivative", u.shape, (function, u)), build_zero(u.shape)) for u in unknowns
        ]
    solve_equations(equations, unknowns, builder)


def _write_value(subject: Term, builder: DisplayBuilder) -> None:
    writer, knowledge = builder.writer, builder.writer.knowledge
    expression = knowledge.convert_term(subject)
    chain = writer.evaluate_expression(expression)
    is_name = expression.kind in ("name", "opaque")
    if not expression.find_nodes(*OPERATOR_KINDS, "log") and (chain.end.complexity > 2 or not chain.lines):
        chain = _write_form(expression, writer) or chain
    explicit = evaluate_grids(chain.end, writer)
    if (
        all(node.kind == "grid" for node in split_product(explicit.end).matrices)
        and not explicit.end.is_scalar
    ):
        chain = chain.extend(explicit.lines)
    elif explicit.lines and explicit.end.is_scalar:
        chain = chain.extend([*explicit.lines, *writer.simplify_expression(explicit.end).lines])
    if is_name and not chain.lines and (body := knowledge.unfold_name(expression)):
        chain = chain.extend([Line(body, describe_definition(expression))])
    if not chain.lines and not expression.operands and subject.parts and not is_name:
        # The conversion itself has done all the work, as for n - n.
        chain = Chain(expression, (Line(expression, reasons.COLLECTION),))
    builder.add_display(_restore_sides(builder.convert_chain(chain), subject, None))
    if chain.end.find_nodes(*OPERATOR_KINDS):
        raise UnsupportedExpressionError("No rule applies to what is left.")
    if not chain.lines:
        raise UnsupportedExpressionError(
            "No shorter form was found. To reach a particular form, give an equation."
        )


def _write_form(expression: Expression, writer: WorkingWriter) -> Chain | None:
    data = forms.find_data_vector(expression, writer.knowledge)
    if data is None or expression.free_indices or not (writer.knowledge.uses_matrices or data.random_symbols):
        return None
    degree = forms.compute_degree(expression, writer.knowledge, data)
    if degree == 2 and expression.is_scalar:
        chain = forms.write_quadratic_form(expression, data, writer)
    else:
        chain = (
            forms.write_linear_form(expression, data, writer)
            if degree == 1 and expression.kind == "name"
            else None
        )
    return chain if chain and chain.lines else None


def _restore_sides(lines: list[WorkingLine], left: Term, right: Term | None) -> list[WorkingLine]:
    """Return `lines` with their two ends as the user wrote them."""
    for index, side in ((0, left), (-1, right)):
        if lines and side:
            sides = list(lines[index].statement.sides)
            sides[index] = side
            lines[index] = replace(lines[index], statement=Statement("=", tuple(sides)))
    return lines


def _write_proof(statement: Statement, builder: DisplayBuilder) -> None:
    sides = [*map(builder.writer.knowledge.convert_term, statement.sides)]
    if statement.relation == "independent":
        builder.add_display([DistributionWriter(builder).write_independence(*sides)])
    elif statement.is_distributional:
        DistributionWriter(builder).write_distribution(sides[0])
        builder.conclude_with(statement)
    elif statement.relation != "=":
        write_inequality(statement, sides, builder)
    else:
        _write_equation(statement, Identity(*sides), builder)


def _write_equation(statement: Statement, claim: Identity, builder: DisplayBuilder) -> None:
    writer, has_inverse = builder.writer, has_leading_inverse(claim.left)
    chain = None if has_inverse and claim.left.kind == "inverse" else writer.prove_identity(claim)
    if chain is None and has_inverse:
        write_inverse_check(statement, claim, builder)
    elif (chain is None or is_circular(chain, claim)) and write_gram_cancellation(claim, builder):
        builder.conclude_with(statement)
    elif chain:
        lines = builder.convert_chain(expand_transposition(chain, writer.knowledge))
        lines = _restore_sides(lines, *statement.sides)
        builder.add_display(lines or [WorkingLine(statement, "collect terms")])
    else:
        for side in claim:
            builder.add_chain(writer.evaluate_expression(side))
        raise UnsupportedExpressionError("No rule joins the two sides.")
