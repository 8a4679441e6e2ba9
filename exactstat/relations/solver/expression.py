"""Expression trees traced by calling a formula on placeholders, and their algebraic inverses."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from exactstat.relations.functions import DistributionFunction, apply_function, sqrt

type TracedTerm = TracedExpression | int
type Evaluator = Callable[[Sequence[Any]], Any]


class TracedExpression:
    __slots__ = ()

    def __add__(self, other: TracedTerm) -> TracedExpression:
        return TracedOperation(operator.add, (self, other))

    def __radd__(self, other: int) -> TracedExpression:
        return TracedOperation(operator.add, (other, self))

    def __sub__(self, other: TracedTerm) -> TracedExpression:
        return TracedOperation(operator.sub, (self, other))

    def __rsub__(self, other: int) -> TracedExpression:
        return TracedOperation(operator.sub, (other, self))

    def __mul__(self, other: TracedTerm) -> TracedExpression:
        return TracedOperation(operator.mul, (self, other))

    def __rmul__(self, other: int) -> TracedExpression:
        return TracedOperation(operator.mul, (other, self))

    def __truediv__(self, other: TracedTerm) -> TracedExpression:
        return TracedOperation(operator.truediv, (self, other))

    def __rtruediv__(self, other: int) -> TracedExpression:
        return TracedOperation(operator.truediv, (other, self))

    def __pow__(self, exponent: int) -> TracedExpression:
        return TracedOperation(operator.pow, (self, exponent))

    def __neg__(self) -> TracedExpression:
        return TracedOperation(operator.neg, (self,))

    def __abs__(self) -> TracedExpression:
        return TracedOperation(abs, (self,))

    def sqrt(self) -> TracedExpression:
        return TracedOperation(sqrt, (self,))


@dataclass(frozen=True, slots=True)
class Placeholder(TracedExpression):
    """The formula argument at `position`."""

    position: int


@dataclass(frozen=True, slots=True)
class TracedOperation(TracedExpression):
    function: Callable[..., Any]
    operands: tuple[TracedTerm, ...]


@apply_function.register
def _(first: TracedExpression, function: DistributionFunction, *parameters: TracedTerm) -> TracedExpression:
    return TracedOperation(function, (first, *parameters))


def iterate_subterms(term: TracedTerm) -> Iterator[TracedTerm]:
    """Yield `term` and its subterms in preorder."""
    pending = [term]
    while pending:
        subterm = pending.pop()
        yield subterm
        if isinstance(subterm, TracedOperation):
            pending.extend(reversed(subterm.operands))


def list_placeholders(term: TracedTerm) -> list[Placeholder]:
    """Return each placeholder occurrence in `term`, from left to right."""
    return [subterm for subterm in iterate_subterms(term) if isinstance(subterm, Placeholder)]


def compile_evaluator(term: TracedTerm, divide: Callable[[Any, Any], Any] = operator.truediv) -> Evaluator:
    """Compile `term` to a function of the placeholder values, for any operand type."""
    if isinstance(term, Placeholder):
        return operator.itemgetter(term.position)
    if not isinstance(term, TracedOperation):
        return lambda _: term
    function = divide if term.function is operator.truediv else term.function
    operands = [compile_evaluator(operand, divide) for operand in term.operands]
    if len(operands) == 2:
        left, right = operands
        return lambda arguments: function(left(arguments), right(arguments))
    return lambda arguments: function(*(operand(arguments) for operand in operands))


@dataclass(frozen=True, slots=True)
class InverseExpression:
    expression: TracedExpression
    is_sign_ambiguous: bool = False
    """Whether the expression gives only the absolute value, as when it inverts a square."""


def isolate_placeholder(
    placeholder: Placeholder, side: TracedExpression, other_side: TracedExpression
) -> InverseExpression | None:
    """Solve `side = other_side` for `placeholder`, which occurs in `side`, by inverting each operation."""
    while isinstance(side, TracedOperation):
        operand_indices = [
            index for index, operand in enumerate(side.operands) if placeholder in list_placeholders(operand)
        ]
        if len(operand_indices) > 1:
            return _isolate_from_ratio(placeholder, side, other_side)
        inner = side.operands[operand_indices[0]]
        assert isinstance(inner, TracedExpression)
        if side.function is abs or (side.function is operator.pow and side.operands[1] == 2):
            magnitude = other_side if side.function is abs else sqrt(other_side)
            return InverseExpression(magnitude, is_sign_ambiguous=True) if inner == placeholder else None
        inverted = _invert_operation(side, operand_indices[0], other_side)
        if inverted is None:
            return None
        side, other_side = inner, inverted
    return InverseExpression(other_side)


def _invert_operation(
    operation: TracedOperation, index: int, result: TracedExpression
) -> TracedExpression | None:
    function, operands = operation.function, operation.operands
    if isinstance(function, DistributionFunction):
        return None if index else TracedOperation(function.inverse, (result, *operands[1:]))
    if function is sqrt:
        return result**2
    other = operands[-1 - index]
    if function is operator.add:
        return result - other
    if function is operator.mul:
        return result / other
    if function is operator.sub:
        return other - result if index else result + other
    if function is operator.truediv:
        return other / result if index else result * other
    return None


@dataclass(frozen=True, slots=True)
class _LinearForm:
    """slope × placeholder + offset"""

    slope: TracedTerm
    offset: TracedTerm

    def multiply_form(self, other: _LinearForm) -> _LinearForm | None:
        if self.slope != 0 and other.slope != 0:
            return None
        slope = _add_terms(
            _multiply_terms(self.slope, other.offset), _multiply_terms(self.offset, other.slope)
        )
        return _LinearForm(slope, _multiply_terms(self.offset, other.offset))


def is_monotone(term: TracedTerm, placeholder: Placeholder) -> bool:
    """Return whether `term` is a ratio of linear forms in `placeholder`, and so monotone between poles."""
    return _decompose_linear_ratio(term, placeholder) is not None


def _isolate_from_ratio(
    placeholder: Placeholder, side: TracedExpression, result: TracedExpression
) -> InverseExpression | None:
    """Invert y = (ax + b)/(cx + d) to x = (dy − b)/(a − cy)."""
    if (ratio := _decompose_linear_ratio(side, placeholder)) is None:
        return None
    linear_numerator, linear_denominator = ratio
    numerator = _add_terms(
        _multiply_terms(linear_denominator.offset, result), _negate_term(linear_numerator.offset)
    )
    denominator = _add_terms(
        linear_numerator.slope, _negate_term(_multiply_terms(linear_denominator.slope, result))
    )
    return InverseExpression(TracedOperation(operator.truediv, (numerator, denominator)))


def _decompose_linear_ratio(
    term: TracedTerm, placeholder: Placeholder
) -> tuple[_LinearForm, _LinearForm] | None:
    if placeholder not in list_placeholders(term):
        return _LinearForm(0, term), _LinearForm(0, 1)
    if not isinstance(term, TracedOperation):
        return _LinearForm(1, 0), _LinearForm(0, 1)
    if term.function not in (operator.add, operator.sub, operator.mul, operator.truediv):
        return None
    left, right = (_decompose_linear_ratio(operand, placeholder) for operand in term.operands)
    if left is None or right is None:
        return None
    if term.function is operator.truediv:
        right = right[1], right[0]

    denominator = left[1].multiply_form(right[1])
    if term.function in (operator.mul, operator.truediv):
        numerator = left[0].multiply_form(right[0])
    else:
        first, second = left[0].multiply_form(right[1]), right[0].multiply_form(left[1])
        if first is None or second is None:
            return None
        if term.function is operator.sub:
            second = _LinearForm(_negate_term(second.slope), _negate_term(second.offset))
        numerator = _LinearForm(
            _add_terms(first.slope, second.slope), _add_terms(first.offset, second.offset)
        )
    return None if numerator is None or denominator is None else (numerator, denominator)


# These constructors drop zeros and ones and move minus signs outward, to keep printed inverses simple.


def _strip_negation(term: TracedTerm) -> TracedTerm | None:
    """Return x if `term` has the form −x, otherwise None."""
    if isinstance(term, int):
        return -term if term < 0 else None
    return term.operands[0] if isinstance(term, TracedOperation) and term.function is operator.neg else None


def _negate_term(term: TracedTerm) -> TracedTerm:
    magnitude = _strip_negation(term)
    return -term if magnitude is None else magnitude


def _add_terms(left: TracedTerm, right: TracedTerm) -> TracedTerm:
    if left == 0 or right == 0:
        return right if left == 0 else left
    if (magnitude := _strip_negation(right)) is not None:
        return left - magnitude
    return left + right if (magnitude := _strip_negation(left)) is None else right - magnitude


def _multiply_terms(left: TracedTerm, right: TracedTerm) -> TracedTerm:
    if left == 0 or right == 0:
        return 0
    if left == 1 or right == 1:
        return right if left == 1 else left
    if (magnitude := _strip_negation(left)) is not None:
        return _negate_term(_multiply_terms(magnitude, right))
    return (
        left * right
        if (magnitude := _strip_negation(right)) is None
        else _negate_term(_multiply_terms(left, magnitude))
    )
