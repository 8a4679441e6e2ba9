"""Tactics for the sign of one polynomial, in order of increasing cost.

Most eliminate an atom by subtracting a multiple of a nonnegative expression, and recurse on the difference.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.polynomial import Atom, Polynomial
from exactstat.proofs.core.algebra.scalar import Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.kernel.sign_rules import is_integer
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.bounds import generate_basic_bounds, generate_contextual_bounds
from exactstat.proofs.search.order import get_atom_key
from exactstat.proofs.search.quadratic_forms import prove_by_quadratic_form, prove_by_trace
from exactstat.proofs.search.summands import generate_cauchy_schwarz_bounds, generate_termwise_bounds
lazy from exactstat.proofs.search.search import ProofSearch

MAX_CANDIDATE_ATOM_COUNT = 5
MAX_HINT_DEPTH = 4
MIN_CAUCHY_SCHWARZ_DEPTH = 3


class SignTactics:
    def __init__(self, search: ProofSearch, polynomial: Polynomial, strict: bool) -> None:
        self._search = search
        self._builder = search.builder
        self._signs = search.signs
        self._value = Scalar(polynomial)
        self._strict = strict
        self._indices = Matrix.from_value(self._value).indices
        self._atoms = sorted(polynomial.atoms, key=get_atom_key, reverse=True)[:MAX_CANDIDATE_ATOM_COUNT]

    def generate_attempts(self, depth: int, remaining_depth: int) -> Iterator[Lemma | None]:
        """Yield the result of each tactic. `depth` counts the active polynomial goals, including this one."""
        search, value, strict, atoms = self._search, self._value, self._strict, self._atoms
        kinds = {atom.kind for atom in atoms}
        if strict and self._is_known_nonzero():
            yield self._signs.strengthen_inequality(
                self._signs.prove_polynomial_sign(value.numerator, strict=False)
            )
            return
        if depth == 1 and "sum" in kinds:
            termwise_bounds: list[Lemma] = []
            # A summand of the statement may divide by the very value whose sign is sought.
            with self._signs.reset_depth_limit(), suppress(UnsupportedExpressionError):
                termwise_bounds += generate_termwise_bounds(search, value)
            yield from self._subtract_facts(termwise_bounds, atoms)
        if atoms[0].kind == "root":
            yield from self._prove_by_squaring(atoms[0])
        yield from self._subtract_facts(
            list(self._signs.generate_known_signs(self._indices, is_scalar=True)), atoms
        )
        if strict:
            yield from self._subtract_facts(self._generate_divisor_bounds(), atoms)
        yield from self._subtract_facts(generate_basic_bounds(search, value, atoms[0], strict), atoms[:1])
        if kinds & {"word", "trace", "sum", "cross"}:
            yield from prove_by_quadratic_form(search, value, strict)
            yield prove_by_trace(search, value, strict)
            if depth <= MAX_HINT_DEPTH:
                yield from self._subtract_facts(self._generate_hint_squares(), atoms)
        if kinds == {"size"}:
            yield from self._subtract_facts(self._signs.get_df_bounds(), atoms)
        for atom in atoms[1:]:
            yield from self._subtract_facts(generate_basic_bounds(search, value, atom, strict), [atom])
        for atom in atoms:
            yield from self._subtract_facts(generate_contextual_bounds(search, value, atom), [atom])
        if remaining_depth >= MIN_CAUCHY_SCHWARZ_DEPTH and "sum" in kinds:
            yield from self._subtract_facts(generate_cauchy_schwarz_bounds(search, value), atoms)

    def _is_known_nonzero(self) -> bool:
        if almost_sure_lemma := self._search.distributions.prove_almost_surely_nonzero(self._value):
            self._builder.record_nonzero(almost_sure_lemma)
        return all(
            self._builder.find_nonzero_lemma(factor) for factor, _ in self._builder.factor_scalar(self._value)
        )

    def _generate_hint_squares(self) -> Iterator[Lemma]:
        for lemma in self._search.hints.generate_squares():
            if lemma.value.is_scalar:
                yield from map(
                    self._builder.normalize_lemma, self._builder.generate_variants(lemma, self._indices)
                )

    def _generate_divisor_bounds(self) -> Iterator[Lemma]:
        """Yield strict signs of the nonzero divisors, strengthened to ≥ 1 for integers."""
        related_divisors = [
            Scalar(factor)
            for factor in self._builder.nonzero_lemmas
            if set(factor.atoms) & set(self._value.atoms)
        ]
        for divisor in related_divisors:
            is_normalized = self._search.rewriter.rewrite_value(Matrix.from_value(divisor)).lemma is None
            if is_normalized and (lemma := self._signs.prove_either_sign(divisor, strict=True)):
                yield self._builder.derive_lemma("integer", [lemma]) if is_integer(divisor) else lemma

    def _prove_by_squaring(self, root: Atom) -> Iterator[Lemma | None]:
        """Prove a + b ≥ 0 from a ≥ 0 and a² ≥ b², where a is the part with `root` or the part without it."""
        value = self._value
        root_free_part = Scalar(value.numerator.group_by_power(root).get(0, Polynomial({})))
        for larger in (value - root_free_part, root_free_part) if root_free_part else ():
            smaller = larger - value
            sign_lemma = self._signs.prove_normalized(larger)
            difference = Matrix.from_value(larger * larger - smaller * smaller)
            difference_lemma = sign_lemma and self._signs.prove_nonnegative(difference, strict=self._strict)
            yield (
                sign_lemma
                and difference_lemma
                and self._builder.derive_lemma(
                    "compare", [sign_lemma, difference_lemma], Matrix.from_value(smaller)
                )
            )

    def _subtract_facts(self, facts: Iterable[Lemma], atoms: list[Atom]) -> Iterator[Lemma | None]:
        """Subtract the multiple of each of `facts` that eliminates the highest power of one of `atoms`."""
        for fact in facts:
            fact_value = fact.value.scalar
            for atom in atoms:
                if atom not in fact_value.numerator.atoms or atom in fact_value.denominator.atoms:
                    continue
                power, coefficient = max(self._value.numerator.group_by_power(atom).items())
                fact_power, fact_coefficient = max(fact_value.numerator.group_by_power(atom).items())
                if power >= fact_power:
                    multiple = Scalar.from_quotient(
                        coefficient * fact_value.denominator, fact_coefficient
                    ) * Scalar.from_value(atom) ** (power - fact_power)
                    yield self._signs.prove_by_subtraction(
                        Matrix.from_value(self._value), multiple, fact, self._strict
                    )
