"""Construction of lemmas, with proofs that their divisors are nonzero."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from flint import fmpq

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.polynomial import Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Claim, Lemma, collect_divisors
from exactstat.proofs.core.kernel.kernel import apply_rule
from exactstat.proofs.core.language.terms import ONE, Index, Shape, Size, sort_parents_first
from exactstat.proofs.core.work import UnsupportedExpressionError, charge_budget
lazy from exactstat.proofs.search.search import ProofSearch

PLUS_ONE = Matrix.from_value(UNIT)
MINUS_ONE = -PLUS_ONE
MAX_RENAMING_COUNT = 64


class Rewrite(NamedTuple):
    """A rewritten `value`, with the `lemma` original - `value` = 0, or None if it is unchanged."""

    value: Matrix
    lemma: Lemma | None = None


class LemmaBuilder:
    """Builds lemmas. `nonzero_lemmas` maps each irreducible polynomial known to be nonzero to its lemma."""

    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self.nonzero_lemmas: dict[Polynomial, Lemma] = {}
        self._factor_cache: dict[Polynomial, tuple[tuple[Polynomial, int], ...]] = {}

    def derive_lemma(
        self, rule_name: str, premises: Sequence[Lemma], *arguments: Any, claim: Claim | None = None
    ) -> Lemma:
        """Apply the kernel rule `rule_name`. Passing `claim` avoids computing the conclusion."""
        charge_budget(5)
        divisor_factors = {
            factor for divisor in collect_divisors(arguments) for factor, _ in self.factor_polynomial(divisor)
        }
        divisors = tuple(
            dict.fromkeys(self._require_nonzero(factor) for factor in sorted(divisor_factors, key=str))
        )
        claim = claim or apply_rule(
            self._search.translator, rule_name, [premise.claim for premise in premises], arguments
        )
        return Lemma(claim, rule_name, tuple(premises), arguments, divisors)

    def factor_polynomial(self, polynomial: Polynomial) -> tuple[tuple[Polynomial, int], ...]:
        """Return the factors of `polynomial`, cached by value since equal ones recur as new objects."""
        if polynomial not in self._factor_cache:
            self._factor_cache[polynomial] = polynomial.factors
        return self._factor_cache[polynomial]

    def factor_scalar(self, value: Scalar) -> list[tuple[Polynomial, int]]:
        return [
            *self.factor_polynomial(value.numerator),
            *((f, -power) for f, power in self.factor_polynomial(value.denominator)),
        ]

    def record_nonzero(self, lemma: Lemma) -> None:
        value = lemma.value
        nonzero_polynomials = [
            *value.divisors,
            *([value.scalar.numerator] if value.is_scalar and lemma.claim.has_kind("injective") else []),
        ]
        for factor in sorted(
            {
                factor
                for polynomial in nonzero_polynomials
                for factor, _ in self.factor_polynomial(polynomial)
            },
            key=str,
        ):
            self.nonzero_lemmas.setdefault(factor, lemma)

    def find_nonzero_lemma(self, factor: Polynomial) -> Lemma | None:
        """Return a recorded lemma that `factor` is nonzero, renaming its indices if necessary."""
        value = Matrix.from_value(Scalar(factor))
        if factor not in self.nonzero_lemmas and value.indices:
            for other, lemma in list(self.nonzero_lemmas.items()):
                other_value = Matrix.from_value(Scalar(other))
                if (
                    other_value.indices
                    and other_value.symbols == value.symbols
                    and len(other.terms) == len(factor.terms)
                ):
                    for variant in self.generate_variants(
                        self.derive_lemma("nonzero", [lemma], other_value), value.indices
                    ):
                        self.record_nonzero(variant)
        return self.nonzero_lemmas.get(factor)

    def _require_nonzero(self, factor: Polynomial) -> Lemma:
        lemma = self.find_nonzero_lemma(factor) or self._search.signs.prove_nonzero(Scalar(factor))
        if lemma is None:
            raise UnsupportedExpressionError("A divisor could not be shown to differ from 0.")
        return self.nonzero_lemmas.setdefault(factor, lemma)

    def combine_equations(
        self, shape: Shape, parts: Iterable[tuple[Matrix, Lemma, Matrix]], value: Matrix | None = None
    ) -> Lemma:
        """Derive Σ L Z R = 0 from the triples (L, Z = 0, R) in `parts`. `value` is that sum, if known."""
        parts = list(parts)
        if len(parts) == 1 and parts[0][0] is PLUS_ONE and parts[0][2] is PLUS_ONE:
            return parts[0][1]
        sides = ((left, right) for left, _, right in parts)
        claim = None if value is None else Claim("zero", value)
        return self.derive_lemma(
            "combine", [equation for _, equation, _ in parts], shape, *sides, claim=claim
        )

    def multiply_equation(self, left: Matrix, equation: Lemma, right: Matrix = PLUS_ONE) -> Lemma:
        value = left * equation.value * right
        return self.combine_equations(value.shape, [(left, equation, right)], value)

    def compose_rewrites(self, original: Matrix, *steps: Rewrite) -> Rewrite:
        """Compose the consecutive `steps` into one rewrite of `original`."""
        lemmas = [(PLUS_ONE, step.lemma, PLUS_ONE) for step in steps if step.lemma]
        value = steps[-1].value
        if len(lemmas) < 2:
            return Rewrite(value, lemmas[0][1] if lemmas else None)
        return Rewrite(value, self.combine_equations(value.shape, lemmas, original - value))

    def apply_rewrite(self, lemma: Lemma, rewrite: Rewrite) -> Lemma:
        """Convert `lemma` about a value into a lemma about the result of `rewrite`."""
        if rewrite.lemma is None:
            return lemma
        return self.derive_lemma(
            "rewrite", [lemma, rewrite.lemma], claim=lemma.claim._replace(value=rewrite.value)
        )

    def revert_rewrite(self, lemma: Lemma, rewrite: Rewrite, original: Matrix) -> Lemma:
        """Convert `lemma` about the result of `rewrite` into a lemma about `original`."""
        return self.apply_rewrite(
            lemma, Rewrite(original, rewrite.lemma and self.multiply_equation(MINUS_ONE, rewrite.lemma))
        )

    def normalize_lemma(self, lemma: Lemma) -> Lemma:
        return self.apply_rewrite(lemma, self._search.rewriter.rewrite_value(lemma.value))

    def rewrite_to_zero(self, value: Matrix) -> Lemma | None:
        """Return the lemma `value` = 0 if the normal form of `value` is 0."""
        rewrite = self._search.rewriter.rewrite_value(value)
        return None if rewrite.value else rewrite.lemma or self.combine_equations(value.shape, [])

    def restate_lemma(self, lemma: Lemma, value: Matrix) -> Lemma | None:
        """Convert `lemma` into a lemma about `value`, if their difference rewrites to 0."""
        if lemma.value == value:
            return lemma
        equation = self.rewrite_to_zero(lemma.value - value)
        return equation and self.apply_rewrite(lemma, Rewrite(value, equation))

    def derive_constant_sign(self, number: int | fmpq, size: Size = ONE) -> Lemma:
        return self.derive_lemma("constant", [], fmpq(number), size)

    def derive_gram_sign(self, value: Matrix, *full_rank: Lemma) -> Lemma:
        """Derive B'B ≥ 0 for B = `value`, or B'B > 0 given a `full_rank` lemma."""
        return self.derive_lemma(
            "congruence", [self.derive_constant_sign(1, value.shape[0]), *full_rank], value
        )

    def sum_lemma(self, lemma: Lemma, indices: Iterable[Index]) -> Lemma:
        return self.derive_lemma("total", [lemma], tuple(indices), lemma.value)

    def generate_variants(self, lemma: Lemma, indices: frozenset[Index]) -> Iterator[Lemma]:
        """Yield `lemma` under each renaming of its free indices to `indices` that preserves their ranges."""
        if not lemma.value.indices:
            yield lemma
        for renaming in generate_renamings(lemma.value.indices, indices):
            yield self.derive_lemma("rename", [lemma], *renaming.items())


def find_first_lemma(attempts: Iterable[Lemma | None]) -> Lemma | None:
    try:
        return next(filter(None, attempts), None)
    except UnsupportedExpressionError:
        return None


def filter_by_strictness(lemma: Lemma | None, strict: bool) -> Lemma | None:
    return lemma if lemma and lemma.claim.has_kind("definite" if strict else "semidefinite") else None


def generate_renamings(
    source_indices: frozenset[Index], target_indices: frozenset[Index]
) -> Iterator[dict[Index, Index]]:
    ordered_sources = sort_parents_first(source_indices)
    choices = [
        [index for index in sorted(target_indices) if index.size[:2] == source.size[:2]]
        for source in ordered_sources
    ]
    for images, _ in zip(product(*choices), range(MAX_RENAMING_COUNT if source_indices else 0), strict=False):
        renaming = dict(zip(ordered_sources, images, strict=True))
        if all(source.size.rename_indices(renaming) == image.size for source, image in renaming.items()):
            yield renaming
