"""Translate an expression in numeric matrices into one expression per entry."""

import operator
from collections.abc import Sequence
from functools import reduce

from exactstat.mathtext import tree
from exactstat.printouts.arithmetic_checker.translator import (
    OperandRole,
    SymbolicExpressionError,
    Translator,
    UnsupportedArithmeticError,
)
from exactstat.relations.solver.expression import TracedExpression

# Expressions are trees: their size is factorial in the order of an inverse, and exponential in a product.
MAX_INVERSE_ORDER = 4
MAX_MATRIX_COUNT = 3

type Matrix = Sequence[Sequence[TracedExpression]]


def translate_matrix(node: tree.Node, translator: Translator, role: OperandRole) -> Matrix | TracedExpression:
    """Return the entries of `node`, or one expression if it is a scalar. `role` is that of its literals."""
    match node:
        case tree.Grid(rows=rows):
            return [[translator(cell, role) for cell in row] for row in rows]
        case _ if not _has_matrix(node):
            return translator(node, OperandRole.FACTOR)
        case tree.Bracketed(bracket="(" | "[" | "{", items=(body,)):
            return translate_matrix(body, translator, role)
        case tree.Terms(terms=terms) if all(sign != "±" for sign, _ in terms):
            matrices = [
                (sign, _require_matrix(translate_matrix(term, translator, role))) for sign, term in terms
            ]
            return reduce(
                _add_matrices,
                (matrix if sign == "+" else _scale_matrix(matrix, -1) for sign, matrix in matrices),
            )
        case tree.Product(factors=factors) if all(sign != "/" for sign, _ in factors):
            return reduce(
                _multiply_matrices,
                (translate_matrix(item, translator, OperandRole.FACTOR) for _, item in factors),
            )
        case tree.Scripted(base=base, subscript=None, superscripts=(script,)):
            matrix = _require_matrix(translate_matrix(base, translator, OperandRole.FACTOR))
            if script.text in ("'", "T", "t"):
                return list(zip(*matrix, strict=True))
            if (
                script.text == "-1"
                and len(matrix) == len(matrix[0]) <= MAX_INVERSE_ORDER
                and _has_only_literals(base)
            ):
                return _invert_matrix(matrix)
    raise UnsupportedArithmeticError("this operation on matrices is not evaluated")


def _has_matrix(node: tree.Node) -> bool:
    match node:
        case tree.Bracketed(items=children):
            return any(map(_has_matrix, children))
        case tree.Terms(terms=pairs) | tree.Product(factors=pairs):
            return any(_has_matrix(child) for _, child in pairs)
        case tree.Scripted(base=base):
            return _has_matrix(base)
    return isinstance(node, tree.Grid)


def _has_only_literals(node: tree.Node) -> bool:
    return (
        _has_only_literals(node.items[0]) if isinstance(node, tree.Bracketed) else isinstance(node, tree.Grid)
    )


def _require_matrix(operand: Matrix | TracedExpression) -> Matrix:
    if isinstance(operand, TracedExpression):
        raise SymbolicExpressionError
    return operand


def _scale_matrix(matrix: Matrix, factor: TracedExpression | int) -> Matrix:
    return [[entry * factor for entry in row] for row in matrix]


def _add_matrices(left: Matrix, right: Matrix) -> Matrix:
    if (len(left), len(left[0])) != (len(right), len(right[0])):
        raise UnsupportedArithmeticError("the shapes of its matrices differ")
    return [list(map(operator.add, *rows, strict=True)) for rows in zip(left, right, strict=True)]


def _multiply_matrices(
    left: Matrix | TracedExpression, right: Matrix | TracedExpression
) -> Matrix | TracedExpression:
    if isinstance(left, TracedExpression):
        return left * right if isinstance(right, TracedExpression) else _scale_matrix(right, left)
    if isinstance(right, TracedExpression):
        return _scale_matrix(left, right)
    if len(left[0]) != len(right):
        raise UnsupportedArithmeticError("the shapes of its matrices do not conform")
    columns = list(zip(*right, strict=True))
    return [
        [reduce(operator.add, map(operator.mul, row, column, strict=True)) for column in columns]
        for row in left
    ]


def _invert_matrix(matrix: Matrix) -> Matrix:
    if len(matrix) == 1:
        return [[1 / matrix[0][0]]]
    determinant, indices = _compute_determinant(matrix), range(len(matrix))
    return [[_compute_cofactor(matrix, column, row) / determinant for column in indices] for row in indices]


def _compute_determinant(matrix: Matrix) -> TracedExpression:
    if len(matrix) == 1:
        return matrix[0][0]
    terms = (entry * _compute_cofactor(matrix, 0, column) for column, entry in enumerate(matrix[0]))
    return reduce(operator.add, terms)


def _compute_cofactor(matrix: Matrix, row: int, column: int) -> TracedExpression:
    minor = [
        [*entries[:column], *entries[column + 1 :]] for index, entries in enumerate(matrix) if index != row
    ]
    return -_compute_determinant(minor) if (row + column) % 2 else _compute_determinant(minor)
