"""Satisfy the equations among the hypotheses by solving them exactly for some of their symbols."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import combinations
from random import Random

import numpy as np
from flint import fmpq

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Symbol, Term
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.refuter import arrays
from exactstat.proofs.refuter.failures import is_satisfied
from exactstat.proofs.refuter.instance import Instance, UndefinedTermError, ValuesByIndex
from exactstat.proofs.refuter.surds import ExactValue, compute_reciprocal, compute_sign, compute_square_root

MAX_UNKNOWN_COUNT = 3
MAX_CANDIDATE_SYMBOL_COUNT = 7


class EquationSolver:
    def __init__(self, equations: Sequence[Statement]) -> None:
        self._inversions = {e: inversion for e in equations if (inversion := _match_inversion(e))}
        self._equations = [equation for equation in equations if equation not in self._inversions]
        self.is_affine = cache(_is_affine)
        self.unknowns = {equation: self._list_unknown_sets(equation) for equation in equations}
        self._nonlinear_equations = [
            e for e in self._equations if e.sides[0].is_scalar and not self.unknowns[e]
        ]

    def is_solvable(self, equation: Statement) -> bool:
        return equation in self._inversions or bool(self.unknowns[equation])

    def _list_unknown_sets(self, equation: Statement) -> list[frozenset[Symbol]]:
        """Return the symbol sets in which `equation` is affine: smallest first, then last declared first."""
        candidates = sorted(equation.symbols, key=lambda symbol: (symbol.is_random, -symbol.serial))[
            :MAX_CANDIDATE_SYMBOL_COUNT
        ]
        subsets = (
            frozenset(subset)
            for count in range(1, MAX_UNKNOWN_COUNT + 1)
            for subset in combinations(candidates, count)
        )
        return [unknowns for unknowns in subsets if self.is_affine(equation, unknowns)]

    def solve_instance(self, instance: Instance, random: Random) -> Instance | None:
        """Solve the affine equations, then the scalar quadratic ones, then each equation V⁻¹ = A for V."""
        solution = self._solve_affine(self._equations, instance, random)
        if solution is None and self._nonlinear_equations:
            other_equations = [
                equation for equation in self._equations if equation not in self._nonlinear_equations
            ]
            solution = self._solve_affine(other_equations, instance, random)
            for equation in self._nonlinear_equations:
                solution = solution and _solve_by_scaling(solution, equation)
        for symbol, term in self._inversions.values():
            try:
                if (
                    solution is None
                    or (inverse := arrays.invert_matrix(solution.evaluate_term(term))) is None
                ):
                    return None
            except UndefinedTermError, UnsupportedExpressionError:
                return None
            solution = solution.replace_values({symbol: {(): inverse}})
        return solution

    def _solve_affine(
        self, equations: list[Statement], instance: Instance, random: Random
    ) -> Instance | None:
        """Solve `equations` in order, preserving earlier ones. Free variables keep their values in
        `instance`.
        """
        for index, equation in enumerate(equations):
            if is_satisfied(equation, instance):
                continue
            unknown_sets = self.unknowns[equation].copy()
            if random.random() < 0.5:
                random.shuffle(unknown_sets)
            for unknowns in unknown_sets:
                previous_equations = [other for other in equations[: index + 1] if other.symbols & unknowns]
                if not all(self.is_affine(other, unknowns) for other in previous_equations):
                    continue
                remaining_equations = [other for other in equations[index + 1 :] if other.symbols & unknowns]
                remaining_equations = [
                    other for other in remaining_equations if self.is_affine(other, unknowns)
                ]
                joint_solution = (
                    remaining_equations
                    and random.random() < 0.7
                    and _solve_affine_system(instance, previous_equations + remaining_equations, unknowns)
                )
                if solution := joint_solution or _solve_affine_system(instance, previous_equations, unknowns):
                    instance = solution
                    break
            else:
                return None
        return instance


def _match_inversion(equation: Statement) -> tuple[Symbol, Term] | None:
    """Return V and A if `equation` is V⁻¹ = A, is affine in no symbol, and A does not contain V."""
    if equation.free_indices or any(_is_affine(equation, frozenset([symbol])) for symbol in equation.symbols):
        return None
    for side, other in (equation.sides, equation.sides[::-1]):
        while isinstance(side, terms.DefinitionReference):
            side = side.definition.body
        match side:
            case terms.Inversion(body=terms.SymbolReference(symbol=symbol)) if symbol not in other.symbols:
                return symbol, other
    return None


def _is_affine(equation: Statement, unknowns: frozenset[Symbol]) -> bool:
    @cache
    def compute_degree(term: Term) -> int:
        if term.symbols.isdisjoint(unknowns):
            return 0
        match term:
            case terms.SymbolReference():
                return 1
            case terms.Multiplication():
                return sum(map(compute_degree, term.parts))
            case terms.Exponentiation(base=base, exponent=exponent):
                return compute_degree(base) * exponent
            case terms.Division(numerator=numerator, denominator=denominator):
                return compute_degree(numerator) + 2 * compute_degree(denominator)
            case terms.FunctionApplication(function="tr", body=body):
                return compute_degree(body)
            case (
                terms.Inversion()
                | terms.GeneralizedInversion()
                | terms.FunctionApplication()
                | terms.Expectation()
            ):
                return 2
        return max(map(compute_degree, term.parts))

    return max(map(compute_degree, equation.sides)) <= 1


def _solve_by_scaling(instance: Instance, equation: Statement) -> Instance | None:
    """Scale the last symbol of `equation`, as in standardizing, which preserves homogeneous equations."""
    symbol = max(equation.symbols, key=lambda symbol: symbol.serial)
    for bindings in instance.iterate_bindings(equation.free_indices):
        # A per-column equation is satisfied by scaling only that column.
        columns = [position for index, position in bindings.items() if index.size == symbol.shape[1]]
        scale = partial(_scale_symbol, instance, symbol, columns or slice(None))
        try:
            first, second, third = (
                candidate.evaluate_scalar(equation.sides[0], bindings)
                - candidate.evaluate_scalar(equation.sides[1], bindings)
                for candidate in map(scale, (1, 2, 3))
            )
            if not first:
                continue
            # Fit a t² + b t + c. The caller checks the result, so a higher degree only wastes an attempt.
            a = (first - second * 2 + third) * fmpq(1, 2)
            b = second - first - a * 3
            discriminant = b * b - a * (first - a - b) * 4
            if not a or compute_sign(discriminant) < 0:
                return None
            instance = scale(
                (compute_square_root(discriminant) * compute_sign(a) - b) * compute_reciprocal(a * 2)
            )
        except UndefinedTermError, UnsupportedExpressionError:
            return None
    return instance


def _scale_symbol(
    instance: Instance, symbol: Symbol, columns: list[int] | slice, factor: ExactValue
) -> Instance:
    cells = {position: value.copy() for position, value in instance.values[symbol].items()}
    for value in cells.values():
        value[:, columns] *= factor
    return instance.replace_values({symbol: cells})


def _solve_affine_system(
    instance: Instance, equations: list[Statement], unknowns: frozenset[Symbol]
) -> Instance | None:
    """Solve `equations` for `unknowns`. They are affine, so finite differences give the exact Jacobian."""
    symbols = sorted(unknowns, key=lambda symbol: -symbol.serial)
    entries = [
        (symbol, position, cell)
        for symbol in symbols
        for position, value in instance.values[symbol].items()
        for cell in np.ndindex(value.shape)
    ]

    def perturb_instance(increments: dict[int, ExactValue]) -> Instance:
        values: dict[Symbol, ValuesByIndex] = {
            s: {bindings: v.copy() for bindings, v in instance.values[s].items()} for s in symbols
        }
        for entry_index, increment in increments.items():
            symbol, position, cell = entries[entry_index]
            values[symbol][position][cell] += increment
        return instance.replace_values(values)

    def compute_residuals(candidate: Instance) -> list[ExactValue]:
        return [
            residual
            for equation in equations
            for bindings in candidate.iterate_bindings(equation.free_indices)
            for residual in (
                candidate.evaluate_term(equation.sides[0], bindings)
                - candidate.evaluate_term(equation.sides[1], bindings)
            ).flat
        ]

    try:
        residuals = arrays.build_array([compute_residuals(instance)])
        jacobian = (
            arrays.build_array(
                compute_residuals(perturb_instance({entry_index: 1})) for entry_index in range(len(entries))
            )
            - residuals
        )
        rows, pivots = arrays.compute_rref(np.vstack([jacobian, -residuals]).T)
    except UndefinedTermError, UnsupportedExpressionError:
        return None
    return (
        None
        if len(entries) in pivots
        else perturb_instance({pivot: rows[k, -1] for k, pivot in enumerate(pivots)})
    )
