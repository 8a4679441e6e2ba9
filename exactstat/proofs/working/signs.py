"""Read the sign of an expression from its form and the hypotheses."""

from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    build_zero,
    multiply_factors,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import Knowledge
from exactstat.proofs.working.lines import Identity, Reason


def is_nonnegative(node: Expression, knowledge: Knowledge) -> bool:
    if knowledge.is_given_positive(node):
        return True
    match node.kind:
        case "number" | "product" if node.data < 0:
            return False
        case "number" | "product" | "addition" | "sum" | "inverse" | "tr":
            return all(is_nonnegative(operand, knowledge) for operand in node.operands)
        case "power":
            return node.data % 2 == 0 or is_nonnegative(node.body, knowledge)
        case "word":
            first, *middle, last = node.operands
            is_mirrored = knowledge.transpose_factors(first) == last or transpose_matrix(first) == last
            return is_mirrored and is_nonnegative(multiply_factors(middle), knowledge)
        case "name":
            body = knowledge.unfold_name(node)
            return body is not None and is_nonnegative(body, knowledge)
    return node.kind in ("zero", "identity", "norm", "sqrt", "Var")


def is_positive(node: Expression, knowledge: Knowledge) -> bool:
    """Return whether the scalar `node` is positive by its form and the hypotheses."""
    if knowledge.is_given_positive(node):
        return True
    operands = [is_positive(operand, knowledge) for operand in node.operands if operand.is_scalar]
    match node.kind:
        case "number" | "product":
            return node.data > 0 and all(operands)
        case "addition":
            return any(operands) and is_nonnegative(node, knowledge)
        case "power" | "sqrt" | "sum":
            return all(operands)
    return False


def orient_brackets(value: Expression, knowledge: Knowledge) -> Expression:
    """Return the scalar `value` with each factor negated whose negative is given as positive."""
    coefficient, scalars, _ = split_product(value)
    factors = []
    for base, exponent in scalars.items():
        negated = add_terms([-term for term in base.operands]) if base.kind == "addition" else -base
        factors.append((-negated if knowledge.is_given_positive(negated) else base) ** exponent)
    return multiply_factors(factors, coefficient)


def describe_sign(value: Expression, knowledge: Knowledge, *, is_strict: bool) -> Reason:
    """Return why the nonnegative form `value` has its sign. Raise if `is_strict` and it may be 0."""
    if not value.is_scalar:
        text = "a matrix times its transpose is positive semidefinite"
        return Reason(text + ", and this one is invertible" * is_strict)
    if is_positive(value, knowledge):
        return Reason("{} is positive", (value,))
    if is_strict:
        raise UnsupportedExpressionError("It is nonnegative, but was not shown to be positive.")
    scalars = split_product(value).scalars
    match [base for base, power in scalars.items() if not is_positive(base**power, knowledge)]:
        case [base] if scalars[base] == 2:
            root = base.body if base.kind == "norm" else base
            condition = Identity(root, build_zero(root.shape))
            return Reason("a square is never negative; equality holds exactly when {}", (condition,))
    return Reason("a sum of squares is never negative")
