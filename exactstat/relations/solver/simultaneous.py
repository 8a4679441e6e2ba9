"""Solve simultaneous relations by expressing quantities as rational functions of one unknown, x."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from flint import fmpq, fmpq_poly

from exactstat.arithmetic.value import Rational, Value
from exactstat.relations.functions import divide_by_factor
from exactstat.relations.solver.network import Quantity, QuantityKind, Relation, SolverRule
from exactstat.relations.solver.propagation import RangeStore

MAX_DEGREE = 4


class NotRationalFunctionError(ArithmeticError):
    pass


class UnivariateFraction:
    """A ratio of polynomials in x, in lowest terms."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpq_poly, denominator: fmpq_poly) -> None:
        if denominator.is_zero():
            raise NotRationalFunctionError
        common_factor = numerator.gcd(denominator)
        common_factor *= denominator.leading_coefficient() / common_factor.leading_coefficient()
        self.numerator, self.denominator = numerator // common_factor, denominator // common_factor
        if self.degree > MAX_DEGREE:
            raise NotRationalFunctionError

    @staticmethod
    def coerce_operand(operand: UnivariateFraction | fmpq | int) -> UnivariateFraction:
        return (
            operand
            if isinstance(operand, UnivariateFraction)
            else UnivariateFraction(fmpq_poly([operand]), fmpq_poly([1]))
        )

    @property
    def degree(self) -> int:
        return int(max(self.numerator.degree(), self.denominator.degree()))

    def __add__(self, other: UnivariateFraction | int) -> UnivariateFraction:
        other = UnivariateFraction.coerce_operand(other)
        return UnivariateFraction(
            self.numerator * other.denominator + other.numerator * self.denominator,
            self.denominator * other.denominator,
        )

    def __neg__(self) -> UnivariateFraction:
        return UnivariateFraction(-self.numerator, self.denominator)

    def __sub__(self, other: UnivariateFraction | int) -> UnivariateFraction:
        return self + -other

    def __rsub__(self, other: int) -> UnivariateFraction:
        return -self + other

    def __mul__(self, other: UnivariateFraction | int) -> UnivariateFraction:
        other = UnivariateFraction.coerce_operand(other)
        return UnivariateFraction(self.numerator * other.numerator, self.denominator * other.denominator)

    def __truediv__(self, other: UnivariateFraction | int) -> UnivariateFraction:
        other = UnivariateFraction.coerce_operand(other)
        return UnivariateFraction(self.numerator * other.denominator, self.denominator * other.numerator)

    def __rtruediv__(self, other: int) -> UnivariateFraction:
        return UnivariateFraction.coerce_operand(other) / self

    def __pow__(self, exponent: int) -> UnivariateFraction:
        return UnivariateFraction(self.numerator**exponent, self.denominator**exponent)

    def sqrt(self) -> UnivariateFraction:
        raise NotRationalFunctionError

    def __abs__(self) -> UnivariateFraction:
        raise NotRationalFunctionError

    __radd__ = __add__
    __rmul__ = __mul__


@divide_by_factor.register
def _(factor: UnivariateFraction, product: UnivariateFraction | int) -> UnivariateFraction:
    if factor.numerator.gcd(UnivariateFraction.coerce_operand(product).numerator).degree() > 0:
        raise NotRationalFunctionError  # the common root may be the solution
    return product / factor


@dataclass(frozen=True)
class EquationSolution:
    """The value of `quantity`, obtained by substituting x for `variable`.

    Each step expresses a quantity in terms of x. If `quantity` is `variable`, the equation sets the last step
    equal to `other_side`. Otherwise x cancels in the last step.
    """

    variable: Quantity
    steps: tuple[tuple[SolverRule, UnivariateFraction], ...]
    other_side: UnivariateFraction | None
    quantity: Quantity
    value: fmpq
    inputs: tuple[Quantity, ...]


def iterate_solutions(ranges: RangeStore, values: Mapping[Quantity, Value]) -> Iterator[EquationSolution]:
    """Yield the solution for each choice of x, with shortcut formulas and, where possible, without them."""
    constants = {
        quantity: UnivariateFraction.coerce_operand(value.fraction)
        for quantity, value in values.items()
        if isinstance(value, Rational)
    }
    # MSR = F × MSE is no equation if MSE is 0, since then there is no F.
    undefined = set(ranges.find_undefined())
    relations = ranges.network.relations
    undefined_relations = {
        relation for relation in relations if not undefined.isdisjoint(relation.quantities)
    }
    shortcuts = {relation for relation in relations if relation.is_shortcut}
    for variable in ranges.network.rules_by_input:
        if variable not in values and (
            solution := _solve_for_variable(variable, ranges, constants, values, undefined_relations)
        ):
            yield solution
            if shortcut_free_solution := _solve_for_variable(
                variable, ranges, constants, values, undefined_relations | shortcuts
            ):
                yield shortcut_free_solution


def _solve_for_variable(
    variable: Quantity,
    ranges: RangeStore,
    constants: dict[Quantity, UnivariateFraction],
    values: Mapping[Quantity, Value],
    excluded_relations: set[Relation],
) -> EquationSolution | None:
    forms = constants | {variable: UnivariateFraction(fmpq_poly([0, 1]), fmpq_poly([1]))}
    origins: dict[Quantity, SolverRule] = {}
    used_relations = set(excluded_relations)
    pending = deque([variable])
    while pending:
        for rule in ranges.network.rules_by_input[pending.popleft()]:
            target = rule.target
            if rule.relation in used_relations or rule.form.has_tail or rule.form.is_sign_ambiguous:
                continue
            if (target in values and target not in constants) or not all(
                operand in forms for operand in rule.inputs
            ):
                continue
            try:
                form: UnivariateFraction = rule.compute_target(forms.__getitem__)
                difference = form - forms[target] if target in forms else None
            except NotRationalFunctionError:
                continue
            used_relations.add(rule.relation)

            if difference is not None:
                quantity, value = variable, _find_unique_root(difference, variable, ranges)
            elif form.degree <= 0:
                quantity, value = target, form.numerator[0]
            else:
                forms[target], origins[target] = form, rule
                pending.append(target)
                continue
            if value is not None and (
                difference is None or all(fraction.denominator(value) != 0 for fraction in forms.values())
            ):
                dependencies = _collect_dependencies(rule.relation.quantities, origins)
                steps = [
                    (origin, forms[origin.target])
                    for origin in origins.values()
                    if origin.target in dependencies
                ]
                inputs = tuple(quantity for quantity in dependencies if quantity in constants)
                return EquationSolution(
                    variable, (*steps, (rule, form)), forms.get(target), quantity, value, inputs
                )
    return None


def _find_unique_root(difference: UnivariateFraction, variable: Quantity, ranges: RangeStore) -> fmpq | None:
    """Return the unique feasible root of `difference`. Zero is rejected, because it solves every homogeneous
    equation.
    """
    if difference.numerator.degree() < 1:
        return None
    factors = [factor for factor, _ in difference.numerator.factor()[1]]
    if any(factor.degree() > 1 for factor in factors):
        return None
    roots = [-factor[0] / factor[1] for factor in factors]
    if len(roots) > 1:
        roots = [
            root
            for root in roots
            if root in ranges[variable] and (root or variable.kind is QuantityKind.REAL)
        ]
        roots = [root for root in roots if root.q == 1 or variable.kind is not QuantityKind.COUNT]
    return roots[0] if len(roots) == 1 and roots[0] else None


def _collect_dependencies(
    goals: tuple[Quantity, ...], origins: Mapping[Quantity, SolverRule]
) -> dict[Quantity, None]:
    dependencies: dict[Quantity, None] = {}
    pending = list(goals)
    while pending:
        if (quantity := pending.pop()) not in dependencies:
            dependencies[quantity] = None
            pending.extend(origins[quantity].inputs if quantity in origins else ())
    return dependencies
