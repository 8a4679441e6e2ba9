"""Convert between the kernel's terms and the expressions that the rules rewrite."""

from collections.abc import Collection, Sequence
from functools import reduce
from itertools import batched

from exactstat.proofs.core.language import derived_forms, terms
from exactstat.proofs.core.language.selectors import build_selector
from exactstat.proofs.core.language.terms import Definition, Term
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working.algebra import vectorize_entry
from exactstat.proofs.working.expression import (
    Expression,
    add_terms,
    apply_function,
    build_entry,
    build_number,
    build_size,
    build_sum,
    build_zero,
    invert_matrix,
    rename_indices,
    split_product,
    transpose_matrix,
)

# Scalar factors are printed in this order of kinds. Any other kind comes after them.
_FACTOR_ORDER = ("pi", "size", "symbol", "mean", "name", "entry", "addition")


def convert_term(term: Term, definitions: Collection[Definition]) -> Expression:
    """Return `term` as an expression. A definition that is not in `definitions` is inlined."""

    def convert(part: Term) -> Expression:
        return convert_term(part, definitions)

    match term:
        case terms.RationalLiteral(value=value):
            return build_number(value)
        case terms.SizeValue(size=size):
            return build_size(size)
        case terms.SymbolReference(symbol=symbol, indices=indices):
            return Expression("symbol", term.shape, data=symbol, indices=indices)
        case terms.DefinitionReference(definition=definition, indices=indices):
            if definition in definitions:
                return Expression("name", term.shape, data=definition, indices=indices)
            return rename_indices(
                convert(definition.body), dict(zip(definition.indices, indices, strict=True))
            )
        case terms.ConstantMatrix(kind=kind):
            if kind == "zero":
                return build_zero(term.shape)
            return build_number(1) if term.is_scalar else Expression(kind, term.shape)
        case terms.Addition(terms=parts):
            return add_terms([convert(part) if sign > 0 else -convert(part) for sign, part in parts])
        case terms.Multiplication(left=left, right=right):
            return convert(left) * convert(right)
        case terms.Division(numerator=numerator, denominator=denominator):
            return convert(numerator) / convert(denominator)
        case terms.Exponentiation(base=base, exponent=exponent):
            return convert(base) ** exponent
        case terms.Inversion(body=body):
            return invert_matrix(convert(body))
        case terms.GeneralizedInversion(body=body, is_moore_penrose=is_moore_penrose):
            return Expression("generalized inverse", term.shape, (convert(body),), is_moore_penrose)
        case terms.PiConstant():
            return Expression("pi", term.shape)
        case terms.DerivedForm(kind="slice", operands=(matrix, terms.UnitVector(index=index))):
            return Expression("slice", term.shape, (convert(matrix),), indices=(index,))
        case terms.Transposition(body=body):
            return transpose_matrix(convert(body))
        case terms.FunctionApplication(function=function, body=body):
            return apply_function(function, convert(body))
        case terms.EntryAccess(body=body, indices=indices):
            return build_entry(convert(body), indices)
        case terms.Summation(index=index, body=terms.Multiplication(left=terms.UnitVector(), right=row)) if (
            stacked := _stack_rows(convert(row), index)
        ):
            return stacked
        case (
            terms.MatrixLiteral(rows=rows)
            | terms.DerivedForm(kind="blocks" | "design", operands=(terms.MatrixLiteral(rows=rows),))
        ):
            return build_grid([[*map(convert, row)] for row in rows])
        case terms.Summation(index=index, body=body):
            return build_sum(index, convert(body))
        case terms.Expectation(body=body):
            return apply_function("E", convert(body))
        case terms.DerivedForm(
            kind="Var" | "Cov" | "SD" | "Corr" | "norm" | "mean" | "det", operands=operands
        ):
            return apply_function(term.kind, *map(convert, operands))
        case terms.DerivedForm(kind="same", operands=(operand,)):
            return convert(operand)
        case terms.DerivedForm(kind="scaled", expansion=expansion):
            return convert(expansion)
        case terms.DerivedForm(kind="sequence", operands=(terms.DefinitionReference(definition=definition),)):
            return Expression("sequence", term.shape, data=definition)
        case terms.DerivedForm(kind="derivative", operands=operands):
            return Expression("derivative", term.shape, tuple(map(convert, operands)))
    return Expression("opaque", term.shape, data=term, indices=tuple(sorted(term.free_indices)))


def build_grid(rows: Sequence[Sequence[Expression]]) -> Expression:
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
    heights, widths = tuple(row[0].shape[0] for row in rows), tuple(cell.shape[1] for cell in rows[0])
    return Expression(
        "grid", (terms.sum_sizes(heights), terms.sum_sizes(widths)), tuple(*row for row in rows), len(rows[0])
    )


def _stack_rows(row: Expression, index: terms.Index) -> Expression | None:
    """Return the matrix whose row at `index` is `row`, as for a matrix written with dots."""
    cells = row.operands if row.kind == "grid" else (row,)
    columns = [vectorize_entry(cell, index) if cell.is_scalar else None for cell in cells]
    return None if None in columns else build_grid([[*filter(None, columns)]])


class TermBuilder:
    """Builds the term that prints as an expression. `constant_definitions` do not vary in a derivative."""

    def __init__(self, constant_definitions: frozenset[Definition]) -> None:
        self._constant_definitions = constant_definitions
        self._cache: dict[tuple[Expression, tuple[Expression, ...], object], Term] = {}

    def build_term(self, node: Expression) -> Term:
        key = node, node.operands, node.indices
        if key not in self._cache:
            self._cache[key] = self._build_uncached(node)
        return self._cache[key]

    def _build_uncached(self, node: Expression) -> Term:
        match node.kind:
            case "number" | "product" | "power":
                return self._build_product(node)
            case "addition":
                signed = [(1, t) if split_product(t).coefficient > 0 else (-1, -t) for t in node.operands]
                first = next((index for index, (sign, _) in enumerate(signed) if sign > 0), 0)
                signed.insert(0, signed.pop(first))
                return terms.Addition(tuple((sign, self.build_term(term)) for sign, term in signed))
            case "size":
                return terms.SizeValue(node.data._replace(parents=node.indices))
            case "symbol":
                return terms.SymbolReference(node.data, node.indices)
            case "name":
                return terms.DefinitionReference(node.data, node.indices)
            case "sequence":
                return derived_forms.build_sequence(node.data)
            case "identity" | "ones" | "zero":
                return terms.ConstantMatrix(node.kind, node.shape)
            case "pi":
                return terms.PiConstant()
            case "opaque":
                assert isinstance(node.data, Term)
                if set(node.indices) != node.data.free_indices:
                    raise UnsupportedExpressionError("No rule renames an index in this notation.")
                return node.data
        return self._build_application(node, *map(self.build_term, node.operands))

    def _build_application(self, node: Expression, first: Term, *others: Term) -> Term:
        match node.kind:
            case "word":
                return reduce(terms.Multiplication, others, first)
            case "transpose":
                return terms.Transposition(first)
            case "inverse":
                return terms.Inversion(first)
            case "generalized inverse":
                return terms.GeneralizedInversion(first, node.data)
            case "grid":
                return _build_blocks(tuple(batched((first, *others), node.data, strict=True)))
            case "slice":
                return _build_slice(first, node)
            case "entry":
                return terms.EntryAccess(first, node.indices)
            case "sum":
                return terms.Summation(node.indices[0], first)
            case "E":
                return terms.Expectation(first)
            case "Cov" if others[0] is not first:
                return derived_forms.build_covariance(first, others[0])
            case "Var" | "Cov":
                return derived_forms.build_variance(first)
            case "SD":
                return derived_forms.build_standard_deviation(first)
            case "Corr":
                return derived_forms.build_correlation(first, others[0])
            case "norm":
                return derived_forms.build_norm(first)
            case "mean":
                return derived_forms.build_mean(first)
            case "derivative":
                return derived_forms.build_derivative(first, others[0], self._constant_definitions)
        return terms.FunctionApplication(node.kind, first)  # type: ignore[arg-type]

    def _build_product(self, node: Expression) -> Term:
        """Put the short scalar factors in one fraction, before any sums, words and matrices."""
        coefficient, scalars, matrices = split_product(node)
        if coefficient < 0:
            return terms.Addition(((-1, self.build_term(-node)),))
        numerator = [terms.build_integer(coefficient.numerator)] * (coefficient.numerator != 1)
        denominator = [terms.build_integer(coefficient.denominator)] * (coefficient.denominator != 1)
        trailing: list[Term] = []
        has_symbolic_denominator = any(exponent < 0 and b.kind != "size" for b, exponent in scalars.items())
        for base, exponent in sorted(scalars.items(), key=lambda item: _rank_factor(item[0])):
            factor = self.build_term(base)
            factor = factor if abs(exponent) == 1 else derived_forms.build_power(factor, abs(exponent))
            is_tall = base.kind == "addition" and any(power.data < 0 for power in base.find_nodes("power"))
            is_long = is_tall or (bool(base.find_nodes("sum")) and not has_symbolic_denominator)
            (denominator if exponent < 0 else trailing if is_long else numerator).append(factor)
        if denominator:
            top = reduce(terms.Multiplication, numerator or [terms.build_integer(1)])
            numerator = [terms.Division(top, reduce(terms.Multiplication, denominator))]
        factors = [*numerator, *trailing]
        if matrices:
            factors.append(reduce(terms.Multiplication, map(self.build_term, matrices)))
        return reduce(terms.Multiplication, factors or [terms.build_integer(1)])


def _build_blocks(rows: tuple[tuple[Term, ...], ...]) -> Term:
    literal = terms.MatrixLiteral(rows)
    if all(cell.is_scalar for cell in literal.parts):
        return literal
    heights, widths = tuple(row[0].shape[0] for row in rows), tuple(cell.shape[1] for cell in rows[0])
    blocks = [
        reduce(
            terms.Multiplication,
            [
                *[build_selector(heights, r)] * (len(heights) > 1),
                cell,
                *[terms.Transposition(build_selector(widths, c))] * (len(widths) > 1),
            ],
        )
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
    ]
    return terms.DerivedForm("blocks", (literal,), terms.Addition(tuple((1, block) for block in blocks)))


def _build_slice(matrix: Term, node: Expression) -> Term:
    """Return the row or column of `matrix` that `node` selects, in the shape of `node`."""
    unit = terms.UnitVector(node.indices[0])
    if node.shape[0] == terms.ONE:
        expansion = terms.Multiplication(terms.Transposition(unit), matrix)
    else:
        is_row = unit.shape[0] == matrix.shape[0]
        expansion = terms.Multiplication(terms.Transposition(matrix) if is_row else matrix, unit)
    return terms.DerivedForm("slice", (matrix, unit), expansion)


def _rank_factor(base: Expression) -> tuple[bool, bool, int]:
    """Order scalar factors as books do: constants, then indexed data, then functions and sums."""
    is_data = bool(base.free_indices) and base.kind != "size"
    is_function = base.kind not in _FACTOR_ORDER
    if is_function:
        return True, base.kind == "sum", 0
    return False, bool(base.random_symbols) and is_data, _FACTOR_ORDER.index(base.kind) + 10 * is_data


def build_reference(definition: Definition) -> Expression:
    return Expression("name", definition.body.shape, data=definition, indices=definition.indices)
