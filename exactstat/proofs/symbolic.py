"""Convert terms to sympy expressions, with definitions expanded."""

from collections.abc import Mapping
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.terms import INDEX_PLACEHOLDER, ONE, Index, Size, SymbolName, Term


class _InexpressibleTermError(Exception):
    pass


def convert_to_sympy(term: Term) -> Any:
    """Return `term` as a sympy expression, or None if it has a rank, a moment or a generalized inverse.

    Vectors are one-column matrix symbols. Indices are 1-based, so the entry x_i is `x[i - 1, 0]`.
    """
    try:
        return _convert_term(
            term, {index: sympy.Symbol(index.name, integer=True) for index in term.free_indices}
        )
    except _InexpressibleTermError:
        return None


def format_identifier(name: SymbolName) -> str:
    """Return `name` as a Python identifier, such as `beta_hat_0`."""
    subscript = "".join(character for character in name.subscript if character != INDEX_PLACEHOLDER)
    return "_".join(filter(None, [name.base, *reversed(name.accents), subscript, name.superscript]))


def _convert_size(size: Size, bindings: Mapping[Index, Any]) -> Any:
    if size.is_literal:
        return sympy.Integer(size.offset)
    if size.blocks:
        return sum(_convert_size(block, bindings) for block in size.blocks)
    if size.parents:
        return (
            sympy.IndexedBase(format_identifier(size.name), integer=True)[
                tuple(bindings[parent] for parent in size.parents)
            ]
            + size.offset
        )
    return sympy.Symbol(format_identifier(size.name), integer=True, positive=True) + size.offset


def _convert_term(term: Term, bindings: Mapping[Index, Any]) -> Any:
    def convert_subterm(part: Term) -> Any:
        return _convert_term(part, bindings)

    rows, columns = (_convert_size(size, bindings) for size in term.shape)
    match term:
        case terms.RationalLiteral(value=value):
            return sympy.Rational(value.numerator, value.denominator)
        case terms.PiConstant():
            return sympy.pi
        case terms.SizeValue(size=size):
            return _convert_size(size, bindings)
        case terms.SymbolReference(symbol=symbol, indices=indices) if indices:
            return sympy.IndexedBase(format_identifier(symbol.name), real=True)[
                tuple(bindings[index] for index in indices)
            ]
        case terms.SymbolReference(symbol=symbol):
            name = format_identifier(symbol.name)
            return (
                sympy.Symbol(name, real=True) if term.is_scalar else sympy.MatrixSymbol(name, rows, columns)
            )
        case terms.DefinitionReference(definition=definition, indices=indices):
            return _convert_term(
                definition.body,
                {formal: bindings[i] for formal, i in zip(definition.indices, indices, strict=True)},
            )
        case terms.ConstantMatrix(kind=kind) if term.is_scalar:
            return sympy.Integer(kind != "zero")
        case terms.ConstantMatrix(kind="identity"):
            return sympy.Identity(rows)
        case terms.ConstantMatrix(kind=kind):
            return (sympy.OneMatrix if kind == "ones" else sympy.ZeroMatrix)(rows, columns)
        case terms.Addition(terms=parts):
            first, *others = (sign * convert_subterm(part) for sign, part in parts)
            return sum(others, first)
        case terms.Multiplication(left=left, right=right):
            product = convert_subterm(left) * convert_subterm(right)
            # sympy would expand an entry of a long product into sums, which does not terminate in practice.
            return sympy.Trace(product) if term.is_scalar and not left.is_scalar else product
        case terms.Division(numerator=numerator, denominator=denominator):
            return convert_subterm(numerator) * (1 / convert_subterm(denominator))
        case terms.Exponentiation(base=base, exponent=exponent):
            return convert_subterm(base) ** exponent
        case terms.Inversion(body=body):
            return 1 / convert_subterm(body) if term.is_scalar else sympy.Inverse(convert_subterm(body))
        case terms.Transposition(body=body):
            return convert_subterm(body) if term.is_scalar else convert_subterm(body).T
        case terms.FunctionApplication(function="sqrt" | "log" | "exp" as function, body=body):
            return getattr(sympy, function)(convert_subterm(body))
        case terms.FunctionApplication(function="det", body=body):
            return sympy.Determinant(convert_subterm(body))
        case terms.DerivedForm(kind="power", operands=(base, exponent)):
            return convert_subterm(base) ** convert_subterm(exponent)
        case terms.FunctionApplication(function="tr", body=body):
            return convert_subterm(body) if body.is_scalar else sympy.Trace(convert_subterm(body))
        case terms.EntryAccess(body=body, indices=indices):
            offsets = iter(bindings[index] - 1 for index in indices)
            return MatrixElement(
                convert_subterm(body), *(0 if size == ONE else next(offsets) for size in body.shape)
            )
        case terms.Summation(index=index, body=body) if term.is_scalar:
            bound_index = sympy.Dummy(index.name, integer=True)
            return sympy.Sum(
                _convert_term(body, {**bindings, index: bound_index}),
                (bound_index, 1, _convert_size(index.size, bindings)),
            )
        case terms.MatrixLiteral(rows=cells):
            return (
                convert_subterm(cells[0][0])
                if term.is_scalar
                else sympy.ImmutableMatrix([list(map(convert_subterm, row)) for row in cells])
            )
        case terms.DerivedForm(
            kind="sequence", operands=(terms.DefinitionReference(indices=(index,)) as entry,)
        ):
            row = sympy.Dummy(index.name, integer=True)
            return sympy.FunctionMatrix(
                rows, 1, sympy.Lambda((row, sympy.Dummy()), _convert_term(entry, {index: row + 1}))
            )
        case terms.DerivedForm(kind="derivative", operands=(body, terms.SymbolReference() as variable)) if (
            not variable.is_scalar
        ):
            return sympy.Derivative(convert_subterm(body), convert_subterm(variable))
        case terms.DerivedForm(kind="det", operands=(body,)) if not body.is_scalar:
            return sympy.Determinant(convert_subterm(body))
        case terms.DerivedForm(kind="blocks" | "design", operands=(terms.MatrixLiteral(rows=cells),)):
            return sympy.BlockMatrix(
                [
                    [
                        sympy.ImmutableMatrix([convert_subterm(cell)])
                        if cell.is_scalar
                        else convert_subterm(cell)
                        for cell in row
                    ]
                    for row in cells
                ]
            )
        case terms.DerivedForm(expansion=expansion):
            return convert_subterm(expansion)
    raise _InexpressibleTermError
