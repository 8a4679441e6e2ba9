"""Constructors for notation that expands to core terms: norms, means, variances and derivatives."""

from functools import reduce
from itertools import combinations, permutations
from operator import getitem

from exactstat.proofs.core.language.terms import (
    ONE,
    Addition,
    ConstantMatrix,
    Definition,
    DefinitionReference,
    DerivedForm,
    Division,
    EntryAccess,
    Expectation,
    Exponentiation,
    FunctionApplication,
    Index,
    Inversion,
    MatrixLiteral,
    Multiplication,
    SizeValue,
    Summation,
    Symbol,
    SymbolName,
    SymbolReference,
    Term,
    Transposition,
    UnitVector,
    build_difference,
    build_integer,
    sort_parents_first,
)
from exactstat.proofs.core.language.traversal import iterate_subterms


class NotDifferentiableError(Exception):
    pass


def build_squared_norm(body: Term) -> Term:
    square = Multiplication(Transposition(body), body)
    return square if square.is_scalar else FunctionApplication("tr", square)


def build_norm(body: Term) -> Term:
    return DerivedForm(
        "abs" if body.is_scalar else "norm", (body,), FunctionApplication("sqrt", build_squared_norm(body))
    )


def build_power(base: Term, exponent: int) -> Term:
    if exponent < 0:
        return Inversion(base) if exponent == -1 else Exponentiation(Inversion(base), -exponent)
    if isinstance(base, DerivedForm) and base.kind in ("abs", "norm") and exponent % 2 == 0:
        # Without the square root, a squared norm is differentiable at 0 and has a computable mean.
        return DerivedForm(
            "same",
            (Exponentiation(base, exponent),),
            Exponentiation(build_squared_norm(base.operands[0]), exponent // 2),
        )
    return Exponentiation(base, exponent)


def build_real_power(base: Term, exponent: Term) -> Term:
    """Return `base` to the real `exponent`. The expansion is defined only for a positive `base`."""
    logarithm = Multiplication(exponent, FunctionApplication("log", base))
    return DerivedForm("power", (base, exponent), FunctionApplication("exp", logarithm))


def build_product(index: Index, factor: Term) -> Term:
    """Return the product of `factor` over `index`. The expansion is defined only for positive factors."""
    logarithm = Summation(index, FunctionApplication("log", factor))
    return DerivedForm("product", (Summation(index, factor),), FunctionApplication("exp", logarithm))


def build_mean(vector: Term) -> Term:
    total = Multiplication(Transposition(ConstantMatrix("ones", vector.shape)), vector)
    return DerivedForm("mean", (vector,), Division(total, SizeValue(vector.shape[0])))


def build_sequence(definition: Definition) -> Term:
    """Return the vector whose entries are given by `definition`, which has one index."""
    [index] = definition.indices
    entry = DefinitionReference(definition, (index,))
    return DerivedForm("sequence", (entry,), Summation(index, Multiplication(UnitVector(index), entry)))


def build_covariance(left: Term, right: Term) -> Term:
    centred = [build_difference(side, Expectation(side)) for side in (left, right)]
    expansion = Expectation(Multiplication(centred[0], Transposition(centred[1])))
    return DerivedForm("Cov", (left, right), expansion)


def build_variance(body: Term) -> Term:
    return DerivedForm("Var", (body,), *build_covariance(body, body).parts)


def build_standard_deviation(body: Term) -> Term:
    return DerivedForm("SD", (body,), FunctionApplication("sqrt", build_variance(body)))


def build_correlation(left: Term, right: Term) -> Term:
    denominator = Multiplication(build_standard_deviation(left), build_standard_deviation(right))
    return DerivedForm("Corr", (left, right), Division(build_covariance(left, right), denominator))


def build_determinant(body: Term, size: int) -> Term:
    """Expand the determinant of `body` by Leibniz's formula. `size` is a small literal dimension."""
    units = [MatrixLiteral(tuple((build_integer(int(r == c)),) for r in range(size))) for c in range(size)]
    entries = [
        [Multiplication(Multiplication(Transposition(row), body), column) for column in units]
        for row in units
    ]
    products = []
    for columns in permutations(range(size)):
        inversion_count = sum(first > second for first, second in combinations(columns, 2))
        products.append(
            ((-1) ** inversion_count, reduce(Multiplication, map(getitem, entries, columns, strict=True)))
        )
    return DerivedForm("det", (body,), Addition(tuple(products)))


def substitute_index(body: Term, index: Index, replacement: Index) -> Term:
    """Return `body` with `replacement` substituted for `index`."""
    other_indices = tuple(sort_parents_first(body.free_indices - {index}))
    return DefinitionReference(
        Definition(SymbolName(""), (*other_indices, index), body), (*other_indices, replacement)
    )


def build_derivative(
    body: Term, variable: Term, constant_definitions: frozenset[Definition] = frozenset()
) -> Term:
    """Differentiate `body` with respect to `variable`: a declared scalar or its square, a vector, a
    transposed vector or an entry.

    `constant_definitions` are treated as independent of `variable`.
    """
    # The direction has an index that nothing in the body uses, so no sum or definition can capture it.
    depth = 1 + max(
        (index.depth for part in iterate_subterms([body]) for index in _collect_indices(part)), default=0
    )
    match variable:
        case SymbolReference(symbol=symbol, indices=()) if variable.is_scalar:
            expansion = _Differentiator(symbol, build_integer(1), constant_definitions).differentiate_term(
                body
            )
        case Exponentiation(base=SymbolReference(indices=()) as root, exponent=2) if root.is_scalar:
            expansion = Division(
                build_derivative(body, root, constant_definitions), Multiplication(build_integer(2), root)
            )
        case EntryAccess(body=SymbolReference(symbol=symbol), indices=(index,)):
            unit = UnitVector(Index("∂", index.size, depth))
            directional_derivative = _Differentiator(
                symbol, unit if symbol.shape[1] == ONE else Transposition(unit), constant_definitions
            ).differentiate_term(body)
            expansion = substitute_index(directional_derivative, unit.index, index)
        case SymbolReference(symbol=symbol) if (
            symbol.shape[1] == ONE != symbol.shape[0] and body.shape[0] == ONE
        ):
            unit = UnitVector(Index("∂", symbol.shape[0], depth))
            expansion = Summation(
                unit.index,
                Multiplication(
                    unit, _Differentiator(symbol, unit, constant_definitions).differentiate_term(body)
                ),
            )
        case Transposition(body=SymbolReference() as column) if body.shape[1] == ONE:
            expansion = Transposition(build_derivative(Transposition(body), column, constant_definitions))
        case _:
            raise NotDifferentiableError(
                "Differentiate by a declared scalar, or a scalar by a declared vector."
            )
    return DerivedForm("derivative", (body, variable), expansion)


def _collect_indices(term: Term) -> frozenset[Index]:
    if isinstance(term, DefinitionReference):
        return term.free_indices.union(term.definition.indices)
    return term.free_indices | {term.index} if isinstance(term, Summation) else term.free_indices


class _Differentiator:
    """Computes the directional derivative with respect to `symbol` along `direction`.

    It operates on the unsimplified tree, so it sees variables inside inverses and applies no hypothesis
    first.
    """

    def __init__(self, symbol: Symbol, direction: Term, constant_definitions: frozenset[Definition]) -> None:
        self.symbol = symbol
        self.direction = direction
        self.constant_definitions = constant_definitions
        self.cache: dict[Term, Term] = {}

    def differentiate_term(self, node: Term) -> Term:
        if self.symbol not in node.symbols or (
            isinstance(node, DefinitionReference) and node.definition in self.constant_definitions
        ):
            return ConstantMatrix("zero", node.shape)
        if node not in self.cache:
            self.cache[node] = self._apply_rule(node)
        return self.cache[node]

    def _apply_rule(self, node: Term) -> Term:
        match node:
            case SymbolReference():
                return self.direction
            case DefinitionReference(definition=definition, indices=indices):
                direction_indices = tuple(self.direction.free_indices)
                derivative_definition = Definition(
                    definition.name,
                    definition.indices + direction_indices,
                    self.differentiate_term(definition.body),
                )
                return DefinitionReference(derivative_definition, indices + direction_indices)
            case DerivedForm(expansion=expansion):
                return self.differentiate_term(expansion)
            case Addition(terms=terms):
                return Addition(tuple((sign, self.differentiate_term(part)) for sign, part in terms))
            case Multiplication(left=left, right=right):
                return Addition(
                    (
                        (1, Multiplication(self.differentiate_term(left), right)),
                        (1, Multiplication(left, self.differentiate_term(right))),
                    )
                )
            case Division(numerator=numerator, denominator=denominator):
                return Division(
                    build_difference(
                        self.differentiate_term(numerator),
                        Multiplication(node, self.differentiate_term(denominator)),
                    ),
                    denominator,
                )
            case Exponentiation(base=base, exponent=0):
                return ConstantMatrix("zero", base.shape)
            case Exponentiation(base=base, exponent=exponent):
                return self.differentiate_term(
                    base if exponent == 1 else Multiplication(Exponentiation(base, exponent - 1), base)
                )
            case Inversion(body=body):
                return Addition(
                    ((-1, Multiplication(Multiplication(node, self.differentiate_term(body)), node)),)
                )
            case Transposition(body=body):
                return Transposition(self.differentiate_term(body))
            case FunctionApplication(function="sqrt", body=body):
                return Division(self.differentiate_term(body), Multiplication(build_integer(2), node))
            case FunctionApplication(function="log", body=body):
                return Division(self.differentiate_term(body), body)
            case FunctionApplication(function="exp", body=body):
                return Multiplication(node, self.differentiate_term(body))
            case FunctionApplication(function="det", body=body):
                relative_change = Multiplication(Inversion(body), self.differentiate_term(body))
                return Multiplication(node, FunctionApplication("tr", relative_change))
            case FunctionApplication(function="tr", body=body):
                return FunctionApplication("tr", self.differentiate_term(body))
            case EntryAccess(body=body, indices=indices):
                return EntryAccess(self.differentiate_term(body), indices)
            case Summation(index=index, body=body):
                return Summation(index, self.differentiate_term(body))
            case MatrixLiteral(rows=rows):
                return MatrixLiteral(tuple(tuple(map(self.differentiate_term, row)) for row in rows))
            case Expectation(body=body):
                return Expectation(self.differentiate_term(body))
        raise NotDifferentiableError("A rank or a generalized inverse has no derivative.")
