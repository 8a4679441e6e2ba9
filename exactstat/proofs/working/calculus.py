"""Differentiate by a scalar, an entry or a vector, one line at a time."""

from fractions import Fraction

from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    apply_function,
    build_number,
    build_sum,
    build_zero,
    list_matrices,
    list_terms,
    multiply_factors,
    rebuild_node,
    rename_indices,
)
from exactstat.proofs.working.functions import expand_logarithm
from exactstat.proofs.working.knowledge import Knowledge, describe_definition
from exactstat.proofs.working.lines import Line, Reason
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes
lazy from exactstat.proofs.working.writer import WorkingWriter

_SCALAR_RULE = Reason("differentiate term by term, with the chain rule", lesson="line-by-calculus")
_GRADIENT_RULE = Reason("the gradient of a linear and of a quadratic form", lesson="normal-equations")


def eliminate_derivative(expression: Expression, writer: WorkingWriter) -> Line | None:
    """Return the next line towards the value of the innermost derivative in `expression`, if it has one."""
    for node in expression.find_nodes("derivative")[:1]:
        function, variable = node.operands
        if function.find_nodes("E", "Var", "Cov"):
            return None
        if line := _prepare_function(function, variable, writer):
            result = rebuild_node(node, [line.expression, variable])
            return Line(substitute_nodes(expression, {node: result}), line.reason)
        root = variable.body if variable.kind == "power" else variable
        derivative = _Differentiator(root, writer.knowledge).differentiate_node(function)
        if root != variable:
            derivative = add_terms([term / (build_number(2) * root) for term in list_terms(derivative)])
        reason = _SCALAR_RULE if variable.is_scalar else _GRADIENT_RULE
        if not (variable.is_scalar or function.is_scalar):
            reason = Reason("the derivative of a linear function is its matrix")
        return Line(substitute_nodes(expression, {node: derivative}), reason)
    return None


def expand_logarithms(expression: Expression, knowledge: Knowledge) -> Line | None:
    """Return the next line that turns the logarithm of a likelihood into a sum."""

    def unfold_power(node: Expression) -> Expression | None:
        is_power = node.kind == "opaque" and getattr(node.data, "kind", "") in ("power", "product")
        body = knowledge.unfold_name(node) if is_power else None
        return body and rewrite_nodes(body, unfold_power)

    for logarithm in expression.find_nodes("log"):
        if logarithm.body.kind in ("name", "opaque") and not unfold_power(logarithm.body):
            if body := knowledge.unfold_name(logarithm.body):
                result = substitute_nodes(expression, {logarithm.body: body})
                return Line(result, describe_definition(logarithm.body))
        elif (
            expanded := rewrite_nodes(rewrite_nodes(logarithm, unfold_power), expand_logarithm)
        ) != logarithm:
            return Line(substitute_nodes(expression, {logarithm: expanded}), reasons.LOGARITHM)
    return None


def _prepare_function(function: Expression, variable: Expression, writer: WorkingWriter) -> Line | None:
    """Return the next line that exposes `variable`. A function of a vector is also multiplied out."""
    knowledge = writer.knowledge
    if line := unfold_dependent_names(function, variable, knowledge):
        return line
    if (expanded := rewrite_nodes(function, algebra.expand_norm)) != function:
        return Line(expanded, reasons.SQUARED_NORM)
    if variable.is_scalar or not function.is_scalar or function.find_nodes("sum"):
        return None
    expanded = rewrite_nodes(
        function, lambda node: knowledge.transpose_factors(node.body) if node.kind == "transpose" else None
    )
    expanded = algebra.expand_brackets(expanded, lambda bracket: variable.symbols <= bracket.symbols)
    if expanded != function:
        return Line(expanded, reasons.EXPANSION)
    lines = writer.moves.transpose_scalars(function)
    return next((line for line in lines if line.expression.complexity < function.complexity - 1), None)


def unfold_dependent_names(expression: Expression, variable: Expression, knowledge: Knowledge) -> Line | None:
    """Write out the names that depend on `variable`. The response is data, and stays fixed."""
    for node in expression.find_nodes("name", "opaque", "mean"):
        if _depends_on(node, variable, knowledge) and (body := knowledge.unfold_name(node)):
            return Line(substitute_nodes(expression, {node: body}), describe_definition(node))
    return None


def _depends_on(node: Expression, variable: Expression, knowledge: Knowledge) -> bool:
    if not variable.symbols <= node.symbols or knowledge.is_response(node):
        return False
    parts = node.operands or [body for body in [knowledge.unfold_name(node)] if body]
    return not parts or any(_depends_on(part, variable, knowledge) for part in parts)


class _Differentiator:
    def __init__(self, variable: Expression, knowledge: Knowledge) -> None:
        self._variable, self._knowledge = variable, knowledge

    def differentiate_node(self, node: Expression) -> Expression:
        variable = self._variable
        if not variable.is_scalar and not node.is_scalar:
            is_row = variable.kind == "transpose"
            column = variable.body if is_row else variable
            if affine := algebra.split_affine(
                node if is_row else self._knowledge.transpose_factors(node), column
            ):
                return affine[0] if is_row else self._knowledge.transpose_factors(affine[0])
            raise UnsupportedExpressionError("No rule differentiates this vector.")
        if not _depends_on(node, variable, self._knowledge):
            return build_zero(node.shape if variable.is_scalar else variable.shape)
        if node == variable:
            return build_number(1)
        match node.kind:
            case "addition":
                return add_terms([self.differentiate_node(term) for term in node.operands])
            case "word" if not variable.is_scalar:
                return self._differentiate_scalar_word(node)
            case "product" | "word":
                factors = node.operands
                return add_terms(
                    [
                        multiply_factors(
                            [*factors[:k], self.differentiate_node(factor), *factors[k + 1 :]],
                            node.data or Fraction(1),
                        )
                        for k, factor in enumerate(factors)
                    ]
                )
            case "power":
                return (
                    build_number(node.data)
                    * node.body ** int(node.data - 1)
                    * self.differentiate_node(node.body)
                )
            case "sqrt":
                return self.differentiate_node(node.body) / (build_number(2) * node)
            case "log":
                return self.differentiate_node(node.body) / node.body
            case "exp":
                return node * self.differentiate_node(node.body)
            case "det":
                return node * apply_function("tr", node.body**-1 * self.differentiate_node(node.body))
            case "inverse":
                return -(node * self.differentiate_node(node.body) * node)
            case "sum":
                return self._differentiate_sum(node)
            case "tr" | "transpose" if variable.is_scalar:
                return rebuild_node(node, [self.differentiate_node(node.body)])
        raise UnsupportedExpressionError("No rule differentiates this expression.")

    def _differentiate_scalar_word(self, word: Expression) -> Expression:
        transpose = self._knowledge.transpose_factors
        is_row = self._variable.kind == "transpose"
        column = self._variable.body if is_row else self._variable
        first, *middle, last = list_matrices(word)
        gradients = []
        ends = (
            (last, transpose(multiply_factors([first, *middle]))),
            (transpose(first), multiply_factors([*middle, last])),
        )
        for end, cofactor in ends:
            affine = algebra.split_affine(end, column)
            if affine is None or any(column in item.nodes for item in middle):
                raise UnsupportedExpressionError("No rule differentiates this product.")
            gradients.append(transpose(affine[0]) * cofactor)
        return transpose(add_terms(gradients)) if is_row else add_terms(gradients)

    def _differentiate_sum(self, node: Expression) -> Expression:
        [index], variable = node.indices, self._variable
        if (
            variable.kind == "entry"
            and rename_indices(variable, {variable.indices[0]: index}) in node.body.nodes
        ):
            # Only one term of the sum has this entry.
            return self.differentiate_node(rename_indices(node.body, {index: variable.indices[0]}))
        derivative = build_sum(index, self.differentiate_node(node.body))
        return algebra.extract_sum_constants(derivative) or derivative
