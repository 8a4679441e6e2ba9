"""Render the solver's derivation paths as calculation steps, dependencies first."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from flint import fmpq_poly

from exactstat.arithmetic.value import Rational, Value
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.derivation_paths import DerivationPath, sort_topologically
from exactstat.relations.solver.network import FormulaFunction, Quantity, SolverRule
from exactstat.relations.solver.simultaneous import EquationSolution, UnivariateFraction
from exactstat.render.document import Block, ChainStep, EquationChain, Paragraph, Text
from exactstat.render.math import Math, Numeral, Sum, make_relation
from exactstat.solutions.calculation import BoundSymbol, build_calculation, build_value_chain, strip_values
from exactstat.solutions.displayed_values import format_equation
from exactstat.solutions.value_formatting import format_input_value


@dataclass
class PathRenderer:
    """Renders each path once, and describes a formula on its first use for each statistic."""

    get_symbol: Callable[[Quantity], Math]
    digits: int
    _rendered_values: set[tuple[Quantity, Value]] = field(default_factory=set)
    _described_formulas: set[tuple[FormulaFunction, str]] = field(default_factory=set)
    _last_formula: FormulaFunction | None = None

    def render_paths(self, goals: Iterable[DerivationPath]) -> Iterator[Block]:
        for path in sort_topologically(goals):
            if not path.is_given and (path.quantity, path.value) not in self._rendered_values:
                self._rendered_values.add((path.quantity, path.value))
                yield from self._render_path(path)

    def render_calculations(self, goal: DerivationPath) -> Iterator[Block]:
        """Yield the calculations that lead to `goal`, without formula descriptions."""
        for path in sort_topologically([goal]):
            if not path.is_given:
                yield from self._render_path(path, include_description=False)

    def render_last_step(self, path: DerivationPath) -> EquationChain:
        if path.rule is None:
            return build_value_chain(BoundSymbol(self.get_symbol(path.quantity), path.value), self.digits)
        values = {dependency.quantity: dependency.value for dependency in path.inputs}
        formula: Math = path.rule.compute_target(
            lambda quantity: BoundSymbol(self.get_symbol(quantity), values[quantity])
        )
        if path.rule.form.is_sign_ambiguous and path.value.compute_sign() == -1:
            formula = -formula
        value = path.value if path.unrounded is None else path.unrounded
        return build_calculation(self.get_symbol(path.quantity), formula, self.digits, value=value)[0]

    def _render_path(self, path: DerivationPath, *, include_description: bool = True) -> Iterator[Block]:
        result = format_equation(BoundSymbol(self.get_symbol(path.quantity), path.value), self.digits)
        if path.equation_solution is not None:
            yield from self._render_equation_solution(path.equation_solution, result)
        elif path.rule is None:
            yield Paragraph(["Only one whole number fits the other figures: ", result, "."])
        else:
            if include_description and (introduction := self._introduce_rule(path.rule)):
                yield Paragraph(introduction)
            yield self.render_last_step(path)
            if path.rule.form.is_sign_ambiguous and path.value.compute_sign():
                sign = "positive" if path.value > 0 else "negative"
                yield Paragraph(f"Only the {sign} root agrees with the other figures.")
            if path.unrounded is not None:
                yield Paragraph(
                    ["The figures were rounded, and this must be a whole number, so ", result, "."]
                )

    def _introduce_rule(self, rule: SolverRule) -> list[Text]:
        formula = rule.relation.formula
        usage_key = (formula, rule.relation.result.symbol)
        is_described = formula is self._last_formula or usage_key in self._described_formulas
        fragments: list[Text] = [] if is_described else [CATALOGUE[formula].wording]
        self._described_formulas.add(usage_key)
        self._last_formula = formula
        if rule.is_inverse:
            result, *arguments = map(self._create_symbolic_operand, rule.relation.quantities)
            forward_equation = make_relation(result.symbol, "=", strip_values(formula(*arguments)))
            fragments += [
                " " if fragments else "",
                "Solve ",
                forward_equation,
                " for ",
                self.get_symbol(rule.target),
                ":",
            ]
        return fragments

    def _render_equation_solution(self, solution: EquationSolution, result: Math) -> Iterator[Block]:
        variable = self.get_symbol(solution.variable)
        yield Paragraph(
            ["No single formula helps here, so write the unknown quantities in terms of ", variable, "."]
        )
        for rule, form in solution.steps:
            symbolic_form = strip_values(rule.compute_target(self._create_symbolic_operand))
            sides = {str(side): side for side in (symbolic_form, _render_fraction(form, variable))}
            yield EquationChain(
                self.get_symbol(rule.target), [ChainStep("=", side) for side in sides.values()]
            )
        if solution.other_side is None:
            yield Paragraph([variable, " cancels, and so ", result, "."])
        else:
            equality = make_relation(
                _render_fraction(solution.steps[-1][1], variable),
                "=",
                _render_fraction(solution.other_side, variable),
            )
            yield Paragraph(["So ", equality, ", which gives ", result, "."])

    def _create_symbolic_operand(self, quantity: Quantity) -> BoundSymbol:
        """Wrap `quantity` with a dummy value, for a formula that is displayed but not evaluated."""
        return BoundSymbol(self.get_symbol(quantity), Rational(1))


def _render_fraction(form: UnivariateFraction, variable: Math) -> Math:
    if form.denominator.degree() == 0:
        return _render_polynomial(form.numerator, variable)
    # Normalise to integer coefficients and a denominator whose first term is positive.
    scale = form.numerator.denom().lcm(form.denominator.denom()) * (-1 if form.denominator[0] < 0 else 1)
    return _render_polynomial(form.numerator * scale, variable) / _render_polynomial(
        form.denominator * scale, variable
    )


def _render_polynomial(polynomial: fmpq_poly, variable: Math) -> Math:
    terms = []
    for power, coefficient in enumerate(polynomial.coeffs()):
        if coefficient:
            magnitude = Rational(abs(coefficient))
            monomial = variable if power == 1 else variable**power
            term = (
                format_input_value(magnitude)
                if not power
                else monomial
                if magnitude == 1
                else format_input_value(magnitude) * monomial
            )
            terms.append(("+" if coefficient > 0 else "−", term))
    terms.sort(key=lambda term: term[0] != "+")
    return Sum(tuple(terms)) if terms else Numeral("0")
