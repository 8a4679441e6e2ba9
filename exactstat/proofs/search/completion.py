"""Orientation of equations into rewrite rules, by bounded non-commutative Gröbner completion."""

import heapq
from collections import Counter, deque
from contextlib import suppress
from itertools import combinations, count

from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word, transpose_word
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import rename_indices
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import ONE, include_parent_indices
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget
from exactstat.proofs.search.diagonals import has_factorable_weight
from exactstat.proofs.search.lemma_builder import PLUS_ONE, Rewrite
from exactstat.proofs.search.order import get_atom_key, get_word_key
from exactstat.proofs.search.rewriting import AtomRule
lazy from exactstat.proofs.search.search import ProofSearch

# The rules for two equivalent forms of an atom can undo each other, which would requeue an equation forever.
MAX_SOLVE_ATTEMPT_COUNT = 20


class EquationCompleter:
    """Turns equations into rewrite rules.

    `deferred_equations` holds those that yield no rule, for example because a coefficient might be 0.
    """

    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._builder = search.builder
        self._rewriter = search.rewriter
        self.deferred_equations: list[Lemma] = []
        self._pending_equations: deque[Lemma] = deque()
        self._scalar_equations: deque[Lemma] = deque()
        self._critical_pairs: list[tuple[int, int, Word, Word, int]] = []
        self._sequence_numbers = count()
        self._cancellation_attempts: set[Matrix] = set()
        self._solve_attempt_counts: Counter[Matrix] = Counter()

    def add_equation(self, equation: Lemma) -> None:
        """Queue `equation` for `run_completion`."""
        self._builder.record_nonzero(equation)
        self._pending_equations.append(equation)

    def requeue_deferred(self) -> None:
        self._pending_equations += self.deferred_equations
        self.deferred_equations = []

    def run_completion(self, max_overlap_length: int, max_rule_count: int) -> None:
        """Process the queued equations, and the critical pairs within the two limits.

        Scalar equations come last, so that they are solved for atoms in normal form.
        """
        while True:
            with suppress(UnsupportedExpressionError):
                if self._pending_equations:
                    self._process_equation(self._pending_equations.popleft())
                elif (
                    self._critical_pairs
                    and self._critical_pairs[0][0] <= max_overlap_length
                    and len(self._rewriter.word_rules) < max_rule_count
                ):
                    self._resolve_critical_pair(*heapq.heappop(self._critical_pairs)[2:])
                elif self._scalar_equations:
                    self._solve_for_atom(self._scalar_equations.popleft())
                else:
                    return

    def _resolve_critical_pair(self, first: Word, second: Word, overlap_length: int) -> None:
        rules = self._rewriter.word_rules
        if first in rules and second in rules:
            prefix, suffix = (
                Matrix.from_word(first[:-overlap_length]),
                Matrix.from_word(second[overlap_length:]),
            )
            parts = [
                (PLUS_ONE, _get_lemma(rules[first]), suffix),
                (-prefix, _get_lemma(rules[second]), PLUS_ONE),
            ]
            self._pending_equations.append(
                self._builder.combine_equations((prefix.shape[0], suffix.shape[1]), parts)
            )

    def cancel_leading_factors(self) -> None:
        """From X'G = 0, derive G = 0 wherever G'G rewrites to 0.

        Proofs about generalised inverses depend on this.
        """
        rules = self._rewriter.word_rules
        equations = [_get_lemma(rule) for rule in rules.values()]
        for first, second in combinations(rules, 2):
            if first[0] == second[0] and rules[first].value == rules[second].value:
                parts = [
                    (PLUS_ONE, _get_lemma(rules[first]), PLUS_ONE),
                    (-PLUS_ONE, _get_lemma(rules[second]), PLUS_ONE),
                ]
                equations.append(self._builder.combine_equations(rules[first].value.shape, parts))
        for equation in (
            lemma.value for lemma in equations if lemma.value not in self._cancellation_attempts
        ):
            self._cancellation_attempts.add(equation)
            prefix, *others = {word[:1] for word in equation.terms}
            if prefix and not others:
                shape = (prefix[0].shape[1], equation.shape[1])
                cofactor = Matrix(shape, {word[1:]: c for word, c in equation.terms.items()})
                if zero := self._builder.rewrite_to_zero(Matrix.from_value((cofactor.T * cofactor).trace)):
                    self.add_equation(self._builder.derive_lemma("real", [zero], cofactor))

    def _process_equation(self, equation: Lemma) -> None:
        equation = self._builder.normalize_lemma(equation)
        value = equation.value
        # An equation for an inverse such as (X'X - x_i x_i')⁻¹ cannot be lifted, so it keeps its indices.
        keeps_indices = any(atom.kind == "inverse" and atom.indices for atom in value.atoms)
        if not value or (value.indices and not keeps_indices and self._lift_to_vectors(equation)):
            return
        if value.is_scalar:
            self._scalar_equations.append(equation)
        elif keeps_indices or not value.indices:
            self._solve_for_word(equation)

    def _lift_to_vectors(self, equation: Lemma) -> bool:
        """Convert `equation` between entries to one between vectors, and return whether that succeeded.

        On failure, queue its sum over each index.
        """
        value, builder = equation.value, self._builder
        parents = include_parent_indices(parent for index in value.indices for parent in index.size.parents)
        indices = sorted(value.indices - parents)
        if (
            value.is_scalar
            and len(indices) == 2
            and indices[0].size == indices[1].size
            and not rename_indices(value, {indices[0]: indices[1]})
        ):
            # From μ_i = μ_l, summing over one index expresses each entry by the mean.
            self._pending_equations.append(builder.sum_lemma(equation, indices[:1]))
        for index in indices:
            if ONE not in value.shape or index.size.parents:
                continue
            unit = algebra.build_unit_vector(index)
            entry = (
                builder.multiply_equation(PLUS_ONE, equation, unit.T)
                if value.shape[1] == ONE
                else builder.multiply_equation(unit, equation)
            )
            vector_equation = builder.sum_lemma(entry, [index])
            if not value.is_scalar or all(atom.kind != "diagonal" for atom in vector_equation.value.atoms):
                self._pending_equations.append(vector_equation)
                return True
        self._pending_equations += (builder.sum_lemma(equation, [index]) for index in indices)
        return False

    def _solve_for_word(self, equation: Lemma) -> None:
        value, rules = equation.value, self._rewriter.word_rules
        eliminable_words = [word for word in value.terms if len(word) == 1 and _can_eliminate(word[0], value)]
        for leading_word in [
            *sorted(eliminable_words, key=get_word_key, reverse=True),
            max(value.terms, key=get_word_key),
        ]:
            if leading_word and self._search.signs.prove_nonzero(value.terms[leading_word]):
                break
        else:
            self.deferred_equations.append(equation)
            if len(value.terms) == 1 and (
                full_rank := self._search.inverses.prove_injective(
                    Matrix.from_word(leading_word, value.shape[0])
                )
            ):
                self._derive_zero_coefficient(equation, full_rank.value)
            return
        if any(has_factorable_weight(word) for word in value.terms if word != leading_word):
            # Factoring that weight later could undo this rule, and rewriting would not terminate.
            self.deferred_equations.append(equation)
            return
        equation = self._builder.multiply_equation(
            Matrix.from_value(UNIT / value.terms[leading_word]), equation
        )
        # A single matrix atom may rewrite to longer words, so requeue the rules that produce it.
        for other in [
            w
            for w in rules
            if _contains_subword(w, leading_word)
            or (len(leading_word) == 1 and leading_word[0] in rules[w].value.atoms)
        ]:
            self._pending_equations.append(_get_lemma(rules.pop(other)))
        rules[leading_word] = Rewrite(Matrix.from_word(leading_word) - equation.value, equation)
        self._refresh_rules()
        self._pending_equations.append(self._builder.derive_lemma("transpose", [equation]))
        for other in rules:
            charge_budget(len(other))
            for first, second in {(leading_word, other): 0, (other, leading_word): 0}:
                for overlap_length in range(1, min(len(first), len(second))):
                    if first[-overlap_length:] == second[:overlap_length]:
                        length = len(first) + len(second) - overlap_length
                        heapq.heappush(
                            self._critical_pairs,
                            (length, next(self._sequence_numbers), first, second, overlap_length),
                        )
        self._search.inverses.record_rule(leading_word, rules[leading_word])

    def _derive_zero_coefficient(self, equation: Lemma, word: Matrix) -> None:
        self._pending_equations.append(
            self._builder.derive_lemma("trace", [self._builder.multiply_equation(word.T, equation)])
        )

    def _solve_for_atom(self, equation: Lemma) -> None:
        equation = self._builder.normalize_lemma(equation)
        if not equation.value:
            return
        equation = self._remove_redundant_factors(equation)
        value = equation.value.scalar
        self._solve_attempt_counts[equation.value] += 1
        if self._solve_attempt_counts[equation.value] > MAX_SOLVE_ATTEMPT_COUNT:
            return
        polynomial = value.numerator
        if len(polynomial.terms) == len(polynomial.atoms) == 1 and (
            gram_factor := _find_gram_factor(polynomial.atoms[0])
        ):
            zero = self._builder.restate_lemma(
                equation, Matrix.from_value((gram_factor.T * gram_factor).trace)
            )
            if zero:
                self._pending_equations.append(self._builder.derive_lemma("real", [zero], gram_factor))
        candidates = []
        for atom in polynomial.atoms:
            is_nested = any(atom in other and atom != other for other in polynomial.atoms)
            if atom.indices == equation.value.indices and not is_nested and atom.kind != "root":
                power, leading_coefficient = max(polynomial.group_by_power(atom).items())
                is_unknown = atom.kind == "symbol" and not atom.indices
                priority = (
                    power == 1,
                    is_unknown,
                    atom.kind != "size",
                    leading_coefficient.is_constant,
                    get_atom_key(atom),
                )
                candidates.append((priority, atom, power, Scalar(leading_coefficient)))
        for _, atom, power, coefficient in sorted(candidates, reverse=True):
            if atom not in self._rewriter.atom_rules and self._search.signs.prove_nonzero(coefficient):
                monic_equation = self._builder.multiply_equation(
                    Matrix.from_value(UNIT / coefficient), equation
                )
                self._rewriter.atom_rules[atom] = AtomRule(
                    power, Scalar.from_value(atom) ** power - monic_equation.value.scalar, monic_equation
                )
                self._refresh_rules()
                return
        self.deferred_equations.append(equation)

    def _remove_redundant_factors(self, equation: Lemma) -> Lemma:
        """Remove the denominator and the nonzero factors of `equation`, and reduce each exponent to 1."""
        value, builder = equation.value.scalar, self._builder
        factors = builder.factor_polynomial(value.numerator)
        retained_factors = [
            (f, power)
            for f, power in factors
            if len(factors) == 1 or not self._search.signs.prove_nonzero(Scalar(f))
        ]
        retained_product = Scalar.from_product(Scalar(factor) ** power for factor, power in retained_factors)
        equation = builder.multiply_equation(Matrix.from_value(retained_product / value), equation)
        if all(power == 1 for _, power in retained_factors):
            return equation
        square_root = Scalar.from_product(
            Scalar(factor) ** ((power + 1) // 2) for factor, power in retained_factors
        )
        squared = builder.multiply_equation(
            Matrix.from_value(square_root * square_root / retained_product), equation
        )
        return self._remove_redundant_factors(
            builder.derive_lemma("real", [squared], Matrix.from_value(square_root))
        )

    def _refresh_rules(self) -> None:
        rewriter = self._rewriter
        rewriter.invalidate_caches()
        if stale_atoms := [atom for atom in rewriter.atom_rules if rewriter.rewrite_operands(atom)]:
            self._pending_equations += (rewriter.atom_rules.pop(atom).lemma for atom in stale_atoms)
            rewriter.invalidate_caches()


def _get_lemma(rule: Rewrite) -> Lemma:
    assert rule.lemma is not None
    return rule.lemma


def _contains_subword(word: Word, subword: Word) -> bool:
    return any(word[start : start + len(subword)] == subword for start in range(len(word) - len(subword) + 1))


def _can_eliminate(matrix_atom: MatrixAtom, value: Matrix) -> bool:
    """Return whether `value` = 0 can be solved for `matrix_atom` so as to eliminate it."""
    untransposed = matrix_atom.T if matrix_atom.is_transposed else matrix_atom
    occurrence_count = sum(
        word.count(matrix_atom) + (matrix_atom != matrix_atom.T) * word.count(matrix_atom.T)
        for word in value.terms
    )
    occurs_in_coefficient = any(untransposed in atom for c in value.terms.values() for atom in c.atoms)
    return matrix_atom.kind in ("symbol", "inverse") and occurrence_count == 1 and not occurs_in_coefficient


def _find_gram_factor(atom: Atom) -> Matrix | None:
    """Return B if `atom` is B'B or its trace."""
    if atom.kind not in ("word", "trace"):
        return None
    suffix = atom.parts[len(atom.parts) // 2 :]
    return Matrix.from_word(suffix) if transpose_word(suffix) + suffix == atom.parts else None
