"""Relations that hold `\\min` or `\\arg\\min`."""

from typing import NamedTuple

from exactstat.mathtext import tree
from exactstat.mathtext.formatter import format_signs
from exactstat.mathtext.parser import parse_math
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.type_checker.calls import check_argument_values, check_parameters, evaluate_at
from exactstat.proofs.frontend.type_checker.expressions import TypeChecker
from exactstat.proofs.frontend.type_checker.syntax import unwrap_brackets


class Minimization(NamedTuple):
    operator: str
    variables: tuple[tree.Node, ...]
    objective: tree.Node


def parse_minimization(node: tree.Node) -> Minimization | None:
    """Split `\\min_b f + g` into its parts. The objective extends to the end of `node`."""
    (sign, first), *terms = node.terms if isinstance(node, tree.Terms) else (("+", node),)
    match sign, first:
        case "+", tree.Product(
            factors=(
                (
                    _,
                    tree.Scripted(
                        base=tree.Operator(name="min" | "argmin" as name), subscript=tree.Script() as script
                    ),
                ),
                *factors,
            )
        ):
            variables = parse_variables(script)
            objective = tree.Product(factors[0][1].location, tuple(factors))
            return Minimization(name, variables, tree.Terms(node.location, (("+", objective), *terms)))
    return None


def parse_variables(subscript: tree.Script) -> tuple[tree.Node, ...]:
    """Return the variables under a minimum, or none if they are constrained or unreadable."""
    text, _, domain = format_signs(subscript.signs).partition("\\in")
    try:
        variables = _split_tuple(parse_math(f"({text})", subscript.location))
    except MathError:
        return ()
    return variables if not domain or domain.lstrip().startswith(("R", "\\R")) else ()


def check_minimization(checker: TypeChecker, left: tree.Node, right: tree.Node) -> Statement | None:
    """`b = \\arg\\min_c f(c)` states that f(c) ≥ f(b) for every c."""
    match parse_minimization(left), parse_minimization(right):
        case None, None:
            return None
        case Minimization() as first, Minimization() as second if first.operator == second.operator:
            checker.choices.record_ambiguity(Ambiguity.OPTIMIZATION, right.location)
            first_variables, second_variables = (
                check_parameters(checker, p.variables) for p in (first, second)
            )
            if first_variables and first_variables == second_variables:
                return Statement(
                    "=", tuple(checker.check_scalar(p.objective, "an objective") for p in (first, second))
                )
        case (Minimization(operator="argmin") as problem, None) | (
            None,
            Minimization(operator="argmin") as problem,
        ):
            solution = _split_tuple(left if parse_minimization(right) else right)
            symbols = check_parameters(checker, problem.variables)
            if len(solution) == len(symbols):
                objective = checker.check_scalar(problem.objective, "an objective")
                values = check_argument_values(checker, symbols, solution)
                return Statement(">=", (objective, evaluate_at(checker, objective, values, left.location)))
    raise MathError("A minimum is read only as b = \\arg\\min_c f(c), or beside another.", left.location)


def _split_tuple(node: tree.Node) -> tuple[tree.Node, ...]:
    node = unwrap_brackets(node, ("{", "("))
    return node.items if isinstance(node, tree.Bracketed) and node.items[1:] else (node,)
