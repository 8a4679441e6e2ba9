"""The expression tree that the rewriting rules work on.

Unlike a `Term`, an `Expression` compares by structure, up to the order of summands and scalar factors and the
names of bound indices. Its constructors flatten, and collect equal terms and factors.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    Index,
    Shape,
    Size,
    Symbol,
    include_parent_indices,
)
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget

MOMENT_KINDS = ("E", "Var", "Cov", "SD", "Corr")
# What a node adds to `complexity`. The default is 2.
_WEIGHTS = {"addition": 1, "product": 0, "word": 0, "transpose": 1, "power": 1, "inverse": 1, "zero": 0}
_WEIGHTS |= {"mean": 0, "entry": 0, "identity": 1, "sum": 5, "tr": 5, "rank": 2, "norm": 1}


class Expression:
    """A node of some `kind`. `data` is its number, exponent, coefficient, size, symbol or definition.

    A `product` is a coefficient, scalar factors and at most one matrix. A `word` is a product of matrices,
    which may be 1 by 1. A `sum` binds its index. A `grid` has its cells row by row, and its column count as
    `data`. An `opaque` node holds a term that no rule looks into.
    """

    def __init__(
        self,
        kind: str,
        shape: Shape,
        operands: tuple[Expression, ...] = (),
        data: Any = None,
        indices: tuple[Index, ...] = (),
    ) -> None:
        charge_budget(1)
        self.kind, self.shape, self.operands, self.data, self.indices = kind, shape, operands, data, indices
        self.is_scalar = shape == SCALAR
        self.complexity: int = _WEIGHTS.get(kind, 2) + sum(operand.complexity for operand in operands)
        if kind in ("number", "product"):
            self.complexity = self.complexity + (abs(data) != 1) if operands else int(data != 0)
        elif kind == "rank" and operands[0].shape[0] == operands[0].shape[1]:
            # The rank of a projection is to be evaluated, while that of a design is a result.
            self.complexity += 10
        elif operands and _has_misplaced_factor(kind, operands[0], indices):
            self.complexity += 3
        self._key: Hashable = kind, shape, operands, data, indices
        if kind in ("addition", "product"):
            self._key = kind, frozenset(operands), data
        elif kind == "power" and data % 2 == 0 and operands[0].kind == "addition":
            negated = frozenset(-term for term in operands[0].operands)
            self._key = kind, frozenset([frozenset(operands[0].operands), negated]), data
        elif kind == "sum":
            bound = Index("", indices[0].size, operands[0].complexity)
            self._key = kind, bound, rename_indices(operands[0], {indices[0]: bound})
        self._hash = hash(self._key)
        self.factors: Factors | None = None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self._hash == other._hash and self._key == other._key

    @property
    def body(self) -> Expression:
        return self.operands[0]

    @property
    def is_zero(self) -> bool:
        return self.kind == "zero" or (self.kind == "number" and not self.data)

    @cached_property
    def free_indices(self) -> frozenset[Index]:
        own = include_parent_indices(self.indices) if self.indices else frozenset()
        indices = own.union(*(operand.free_indices for operand in self.operands))
        return indices - {self.indices[0]} if self.kind == "sum" else indices

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        """The symbols that the value depends on, including those in definitions."""
        return frozenset().union(*(node._get_own_symbols() for node in self.nodes))

    @cached_property
    def random_symbols(self) -> frozenset[Symbol]:
        if self.kind in MOMENT_KINDS:
            return frozenset()
        if self.kind in ("name", "sequence", "opaque"):
            return frozenset((self.data if self.kind == "opaque" else self.data.body).random_symbols)
        own = frozenset(symbol for symbol in self._get_own_symbols() if symbol.is_random)
        return own.union(*(operand.random_symbols for operand in self.operands))

    def _get_own_symbols(self) -> frozenset[Symbol]:
        if self.kind in ("name", "sequence", "opaque"):
            return frozenset((self.data if self.kind == "opaque" else self.data.body).symbols)
        return frozenset([self.data] if self.kind == "symbol" else [])

    @cached_property
    def nodes(self) -> dict[Expression, None]:
        """The distinct subexpressions, in post-order."""
        nodes: dict[Expression, None] = {}
        for operand in self.operands:
            nodes |= operand.nodes
        return nodes | {self: None}

    def find_nodes(self, *kinds: str) -> list[Expression]:
        return [node for node in self.nodes if node.kind in kinds]

    def __add__(self, other: Expression) -> Expression:
        return add_terms([self, other])

    def __neg__(self) -> Expression:
        return multiply_factors([self], Fraction(-1))

    def __sub__(self, other: Expression) -> Expression:
        return add_terms([self, *(-term for term in list_terms(other))])

    def __mul__(self, other: Expression) -> Expression:
        return multiply_factors([self, other])

    def __truediv__(self, other: Expression) -> Expression:
        return self * other**-1

    def __pow__(self, exponent: int) -> Expression:
        if not self.is_scalar:
            base = invert_matrix(self) if exponent < 0 else self
            return multiply_factors([build_identity(self.shape[0]), *[base] * abs(exponent)])
        coefficient, scalars, _ = split_product(self)
        if not coefficient and exponent < 0:
            raise UnsupportedExpressionError("A divisor is 0.")
        powers = {base: power * exponent for base, power in scalars.items()}
        return Factors(coefficient**exponent, powers, ()).build_product()


def _has_misplaced_factor(kind: str, body: Expression, indices: tuple[Index, ...]) -> bool:
    """Return whether a book would take a factor or a term out of the `kind` node over `body`."""
    if kind == "sum":
        return body.kind == "product" and any(indices[0] not in item.free_indices for item in body.operands)
    return (kind, body.kind) in (
        ("tr", "product"),
        ("transpose", "word"),
        ("entry", "product"),
        ("entry", "addition"),
    )


class Factors(NamedTuple):
    """A product taken apart. `scalars` maps each base to its exponent."""

    coefficient: Fraction
    scalars: Mapping[Expression, int]
    matrices: tuple[Expression, ...]

    def build_product(self) -> Expression:
        operands, squares = [], []
        for base, exponent in self.scalars.items():
            if base.kind == "sqrt" and abs(exponent) > 1:
                squares.append(base.body ** int(exponent / 2))
                exponent -= 2 * int(exponent / 2)
            if exponent:
                operands.append(base if exponent == 1 else Expression("power", SCALAR, (base,), exponent))
        shape = (self.matrices[0].shape[0], self.matrices[-1].shape[1]) if self.matrices else SCALAR
        if self.matrices:
            operands.append(
                Expression("word", shape, self.matrices) if self.matrices[1:] else self.matrices[0]
            )
        if squares:
            return multiply_factors([*squares, *operands], self.coefficient)
        if not self.coefficient or any(matrix.is_zero for matrix in self.matrices):
            return build_zero(shape)
        if not operands:
            return build_number(self.coefficient)
        if len(operands) == 1 and self.coefficient == 1:
            return operands[0]
        return Expression("product", shape, tuple(operands), self.coefficient)

    @property
    def scale(self) -> Expression:
        return self._replace(matrices=()).build_product()


def build_number(value: int | Fraction) -> Expression:
    return Expression("number", SCALAR, data=Fraction(value))


def build_zero(shape: Shape) -> Expression:
    return build_number(0) if shape == SCALAR else Expression("zero", shape)


def build_identity(size: Size) -> Expression:
    return build_number(1) if size == ONE else Expression("identity", (size, size))


def build_ones(size: Size) -> Expression:
    return Expression("ones", (size, ONE))


def build_size(size: Size) -> Expression:
    if size.blocks:
        return add_terms([build_size(block) for block in size.blocks])
    if size.is_literal:
        return build_number(size.offset)
    named = Expression("size", SCALAR, data=Size(size.name), indices=size.parents)
    return named + build_number(size.offset)


def split_product(expression: Expression) -> Factors:
    expression.factors = expression.factors or _compute_factors(expression)
    return expression.factors


def _compute_factors(expression: Expression) -> Factors:
    if expression.kind == "number":
        return Factors(expression.data, {}, ())
    is_product = expression.kind == "product"
    scalars: dict[Expression, int] = {}
    matrices: tuple[Expression, ...] = ()
    for factor in expression.operands if is_product else (expression,):
        if factor.kind == "power":
            scalars[factor.body] = factor.data
        elif factor.is_scalar:
            scalars[factor] = 1
        else:
            matrices = list_matrices(factor)
    return Factors(expression.data if is_product else Fraction(1), scalars, matrices)


def list_terms(expression: Expression) -> tuple[Expression, ...]:
    return expression.operands if expression.kind == "addition" else (expression,)


def list_matrices(expression: Expression) -> tuple[Expression, ...]:
    return expression.operands if expression.kind == "word" else (expression,)


def add_terms(terms: Sequence[Expression]) -> Expression:
    coefficients: dict[Expression, Fraction] = {}
    for term in (*list_terms(item) for item in terms):
        factors = split_product(term)
        core = term if factors.coefficient == 1 else factors._replace(coefficient=Fraction(1)).build_product()
        coefficients[core] = (
            coefficients[core] + factors.coefficient if core in coefficients else factors.coefficient
        )
    operands = [
        core if coefficient == 1 else split_product(core)._replace(coefficient=coefficient).build_product()
        for core, coefficient in coefficients.items()
        if coefficient and not core.is_zero
    ]
    if len(operands) < 2:
        return operands[0] if operands else build_zero(terms[0].shape)
    return Expression("addition", terms[0].shape, tuple(operands))


def multiply_factors(factors: Iterable[Expression], coefficient: Fraction = Fraction(1)) -> Expression:
    """Multiply `factors` in order. Each run of matrices from a row to a column becomes a scalar word."""
    scalars: dict[Expression, int] = {}
    matrices: list[Expression] = []
    identity: tuple[Expression, ...] = ()
    for factor in factors:
        parts = split_product(factor)
        coefficient = coefficient if parts.coefficient == 1 else coefficient * parts.coefficient
        for base, exponent in parts.scalars.items():
            scalars[base] = scalars.get(base, 0) + exponent
        for matrix in parts.matrices:
            if matrix.kind == "identity":
                identity = (matrix,)
                continue
            matrices.append(matrix)
            rows = [index for index, item in enumerate(matrices) if item.shape[0] == ONE]
            if matrix.shape[1] == ONE and rows:
                word = Expression("word", SCALAR, tuple(matrices[rows[-1] :]))
                del matrices[rows[-1] :]
                coefficient *= not any(item.is_zero for item in word.operands)
                scalars[word] = scalars.get(word, 0) + 1
                identity = ()
    has_scalar_word = bool(identity) and not matrices
    return Factors(coefficient, scalars, identity if has_scalar_word else tuple(matrices)).build_product()


def transpose_matrix(matrix: Expression) -> Expression:
    if matrix.is_scalar or matrix.kind == "identity":
        return matrix
    if matrix.kind == "zero":
        return build_zero(matrix.shape[::-1])
    return (
        matrix.body if matrix.kind == "transpose" else Expression("transpose", matrix.shape[::-1], (matrix,))
    )


def invert_matrix(matrix: Expression) -> Expression:
    if matrix.is_scalar:
        return matrix**-1
    if matrix.kind == "product":
        return invert_matrix(matrix.operands[-1]) / split_product(matrix).scale
    if matrix.kind == "identity":
        return matrix
    return matrix.body if matrix.kind == "inverse" else Expression("inverse", matrix.shape, (matrix,))


def build_sum(index: Index, body: Expression) -> Expression:
    return body if body.is_zero else Expression("sum", body.shape, (body,), indices=(index,))


def build_entry(matrix: Expression, indices: tuple[Index, ...]) -> Expression:
    if matrix.kind == "sequence":
        return Expression("name", SCALAR, data=matrix.data, indices=indices)
    if matrix.kind == "ones" or (matrix.kind == "identity" and indices[0] == indices[1]):
        return build_number(1)
    return build_number(0) if matrix.is_zero else Expression("entry", SCALAR, (matrix,), indices=indices)


def apply_function(kind: str, *operands: Expression) -> Expression:
    """Return the node for `tr`, `sqrt`, a moment or another function of `operands`."""
    first, last = operands[0], operands[-1]
    if kind == "tr" and (first.is_scalar or first.is_zero):
        return first if first.is_scalar else build_number(0)
    if kind == "sqrt" and first.kind == "number" and first.data in (0, 1):
        return first
    if kind == "log" and first == build_number(1):
        return build_number(0)
    if kind == "det" and first.kind == "identity":
        return build_number(1)
    if kind == "Cov" and first == last:
        return apply_function("Var", first)
    shape = (first.shape[0], last.shape[0]) if kind in ("Var", "Cov") else SCALAR
    return Expression(kind, first.shape if kind == "E" else shape, operands)


def rebuild_node(
    node: Expression, operands: Sequence[Expression], indices: tuple[Index, ...] | None = None
) -> Expression:
    indices = node.indices if indices is None else indices
    match node.kind:
        case "addition":
            return add_terms(operands)
        case "product" | "word":
            return multiply_factors(operands, node.data or Fraction(1))
        case "power":
            return operands[0] ** int(node.data)
        case "transpose":
            return transpose_matrix(operands[0])
        case "inverse":
            return invert_matrix(operands[0])
        case "sum":
            return build_sum(indices[0], operands[0])
        case "entry":
            return build_entry(operands[0], indices)
        case "tr" | "sqrt" | "log" | "Cov":
            return apply_function(node.kind, *operands)
    return Expression(node.kind, node.shape, tuple(operands), node.data, indices)


def create_fresh_index(index: Index, used: Iterable[Index]) -> Index:
    used = set(used)
    candidates: Iterator[Index] = (index._replace(depth=depth) for depth in count(index.depth))
    return next(candidate for candidate in candidates if candidate not in used)


def rename_indices(expression: Expression, renaming: Mapping[Index, Index]) -> Expression:
    """Rename the free indices of `expression`. A bound index is renamed where it would capture one."""
    renaming = {old: new for old, new in renaming.items() if old != new and old in expression.free_indices}
    if not renaming:
        return expression
    if expression.kind == "sum":
        [bound] = expression.indices
        used = include_parent_indices(renaming.values()) | expression.free_indices
        renaming[bound] = create_fresh_index(bound.rename_indices(renaming), used)
    operands = [rename_indices(operand, renaming) for operand in expression.operands]
    return rebuild_node(expression, operands, tuple(i.rename_indices(renaming) for i in expression.indices))
