"""The store of known inequalities, and proofs of the sign of a scalar by factorization."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.algebra.polynomial import Polynomial
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.kernel.sign_rules import is_integer
from exactstat.proofs.core.language.terms import Index
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.lemma_builder import filter_by_strictness, find_first_lemma
from exactstat.proofs.search.quadratic_forms import generate_df_bounds
from exactstat.proofs.search.tactics import SignTactics
lazy from exactstat.proofs.search.search import ProofSearch

DEPTH_LIMITS = (2, 3, 5, 8)


class SignProver:
    """Proves inequalities. `remaining_depth` limits the nesting of further polynomial subgoals."""

    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._builder = search.builder
        self._sign_lemmas: list[Lemma] = []
        self._proof_cache: dict[tuple[Polynomial, bool], Lemma] = {}
        self._failed_depths: dict[tuple[Polynomial, bool], int] = {}
        self._active_goals: set[tuple[Polynomial, bool]] = set()
        self._df_bound_cache: dict[int, list[Lemma]] = {}
        self._rewriter_version = -1
        self.remaining_depth: int | None = None

    def add_lemma(self, lemma: Lemma) -> None:
        """Record `lemma`, which is an inequality or states that a scalar is nonzero."""
        builder, value = self._builder, lemma.value
        builder.record_nonzero(lemma)
        self.clear_failures()
        if lemma.claim.has_kind("semidefinite"):
            if lemma.claim.kind == "definite" and value.is_scalar and is_integer(value.scalar):
                self._sign_lemmas.append(builder.derive_lemma("integer", [lemma]))
            self._sign_lemmas.append(lemma)
        if value.is_scalar and lemma.claim.has_kind("injective"):
            for factor, _ in builder.factor_polynomial(value.scalar.numerator):
                atom = factor.atoms[0]
                if (
                    atom.kind == "root"
                    and len(factor.terms) == 1
                    and (sign_lemma := self._find_known_sign(atom.parts[0]))
                ):
                    square = builder.derive_lemma(
                        "nonzero", [lemma], Matrix.from_value(Scalar.from_value(atom) ** 2)
                    )
                    self.add_lemma(
                        builder.derive_lemma(
                            "rewrite", [square, builder.derive_lemma("root_squared", [sign_lemma])]
                        )
                    )

    @property
    def has_indexed_lemmas(self) -> bool:
        return any(lemma.value.indices for lemma in self._sign_lemmas)

    def _find_known_sign(self, value: Matrix) -> Lemma | None:
        candidates = (
            known_sign for known_sign in self._sign_lemmas if known_sign.value.symbols == value.symbols
        )
        variants = (
            variant
            for known_sign in candidates
            for variant in self._builder.generate_variants(known_sign, value.indices)
        )
        return next((variant for variant in variants if variant.value == value), None)

    def clear_failures(self) -> None:
        self._rewriter_version = -1

    def _refresh_caches(self) -> None:
        """If the rewrite rules have changed, renormalize the nonzero factors and clear the failure cache."""
        if self._rewriter_version != self._search.rewriter.version:
            self._rewriter_version = self._search.rewriter.version
            self._failed_depths = {}
            for factor, lemma in list(self._builder.nonzero_lemmas.items()):
                if all(atom.kind != "root" for atom in factor.atoms):
                    rewrite = self._search.rewriter.rewrite_value(Matrix.from_value(Scalar(factor)))
                    if rewrite.lemma:
                        factor_lemma = self._builder.derive_lemma(
                            "nonzero", [lemma], Matrix.from_value(Scalar(factor))
                        )
                        self._builder.record_nonzero(self._builder.apply_rewrite(factor_lemma, rewrite))

    def generate_known_signs(self, indices: frozenset[Index], *, is_scalar: bool) -> Iterator[Lemma]:
        """Yield the recorded inequalities in normal form, renamed to `indices`, and their sums."""
        for lemma in self._sign_lemmas:
            if lemma.value.is_scalar == is_scalar:
                yield from map(self._builder.normalize_lemma, self._builder.generate_variants(lemma, indices))
                if is_scalar and lemma.value.indices:
                    yield self._builder.normalize_lemma(
                        self._builder.sum_lemma(lemma, sorted(lemma.value.indices))
                    )

    def get_df_bounds(self) -> list[Lemma]:
        """Return the bounds on sizes that the nonzero divisors imply, cached by search version."""
        if self._search.version not in self._df_bound_cache:
            bounds = self._df_bound_cache[self._search.version] = []
            outer_goals, self._active_goals = self._active_goals, set()
            try:
                with self.reset_depth_limit():
                    bounds += generate_df_bounds(self._search)
            finally:
                self._active_goals = outer_goals
        return self._df_bound_cache[self._search.version]

    def prove_nonnegative(self, value: Matrix, *, strict: bool = False) -> Lemma | None:
        """Prove that the scalar or matrix `value` is ≥ 0 or, with `strict`, > 0."""
        if (known_sign := self._find_known_sign(value)) and (
            not strict or known_sign.claim.kind == "definite"
        ):
            return known_sign
        try:
            rewrite = self._search.rewriter.rewrite_value(value)
            if value.is_scalar:
                lemma = self.prove_normalized(rewrite.value.scalar, strict=strict)
            else:
                lemma = self._search.definiteness.prove_normalized(rewrite.value, strict=strict)
            return lemma and self._builder.revert_rewrite(lemma, rewrite, value)
        except UnsupportedExpressionError:
            return None

    def prove_nonzero(self, value: Scalar) -> Lemma | None:
        builder, goal = self._builder, Matrix.from_value(value)
        if not value:
            return None
        try:
            lemmas = [
                builder.find_nonzero_lemma(factor) for factor, _ in builder.factor_polynomial(value.numerator)
            ]
            if all(lemmas):
                return builder.derive_lemma("nonzero", list(filter(None, lemmas)), goal)
            self._refresh_caches()
            rewrite = self._search.rewriter.rewrite_value(goal)
            factor_lemmas = []
            for factor, _ in builder.factor_polynomial(rewrite.value.scalar.numerator):
                if (
                    lemma := builder.find_nonzero_lemma(factor) or self._prove_factor_nonzero(Scalar(factor))
                ) is None:
                    return None
                factor_lemmas.append(builder.nonzero_lemmas.setdefault(factor, lemma))
            if not rewrite.value:
                return None
            return builder.revert_rewrite(
                builder.derive_lemma("nonzero", factor_lemmas, rewrite.value), rewrite, goal
            )
        except UnsupportedExpressionError:
            return None

    def _prove_factor_nonzero(self, factor: Scalar) -> Lemma | None:
        atom = factor.atoms[0]
        is_determinant = atom.kind == "det" and factor == Scalar.from_value(atom)
        if is_determinant and (full_rank := self._search.inverses.prove_injective(atom.parts[0])):
            return self._builder.derive_lemma("det_sign", [full_rank])
        return self._search.distributions.prove_almost_surely_nonzero(factor) or self.prove_either_sign(
            factor, strict=True
        )

    def prove_either_sign(self, factor: Scalar, *, strict: bool) -> Lemma | None:
        """Prove the sign of the polynomial `factor`, or else of its negation."""
        first = self.prove_polynomial_sign(factor.numerator, strict=strict)
        return first or self.prove_polynomial_sign((-factor).numerator, strict=strict)

    def strengthen_inequality(self, inequality: Lemma | None) -> Lemma | None:
        """Strengthen `inequality` from ≥ 0 to > 0, if its value provably has full rank."""
        full_rank = inequality and self._search.inverses.prove_injective(inequality.value)
        return inequality and full_rank and self._builder.derive_lemma("definite", [inequality, full_rank])

    def apply_congruence(self, middle: Lemma, outer: Matrix, *, strict: bool = False) -> Lemma:
        """Derive B'AB ≥ 0 from `middle`, the sign of A, where B is `outer`.

        With `strict`, derive B'AB > 0 if A is definite and B provably has full rank.
        """
        full_rank = (
            self._search.inverses.prove_injective(outer)
            if strict and middle.claim.has_kind("definite")
            else None
        )
        return self._builder.derive_lemma("congruence", [middle, *filter(None, [full_rank])], outer)

    def prove_normalized(self, value: Scalar, *, strict: bool = False) -> Lemma | None:
        """Prove the sign of `value`, which is in normal form, from the signs of its factors of odd exponent.

        Factors whose sign is not found are tried as one product.
        """
        builder = self._builder
        if (number := value.constant) is not None:
            return (
                builder.derive_constant_sign(number) if number > 0 or (number == 0 and not strict) else None
            )
        if not self._search.instance_filter.can_be_nonnegative(Matrix.from_value(value), strict=strict):
            return None
        self._refresh_caches()
        factors = builder.factor_scalar(value)
        square_root = Scalar.from_product(Scalar(factor) ** (power // 2) for factor, power in factors)
        cofactor, lemmas = value / (square_root * square_root), []
        for factor, power in factors:
            if power % 2 and (lemma := self.prove_either_sign(Scalar(factor), strict=strict)):
                lemmas.append(lemma)
                cofactor /= lemma.value.scalar
        cofactor_lemma = self.prove_polynomial_sign(cofactor.numerator, strict=strict)
        if cofactor_lemma is None or not self.prove_nonzero(Scalar(square_root.denominator)):
            return None
        product_lemma = reduce(
            lambda first, second: builder.derive_lemma("scale", [first, second]), lemmas, cofactor_lemma
        )
        return filter_by_strictness(
            product_lemma
            if square_root == UNIT
            else self.apply_congruence(product_lemma, Matrix.from_value(square_root), strict=strict),
            strict,
        )

    def prove_polynomial_sign(self, polynomial: Polynomial, *, strict: bool) -> Lemma | None:
        value = Scalar(polynomial)
        if polynomial.is_constant:
            return self.prove_normalized(value, strict=strict)
        key = (polynomial, strict)
        if key in self._proof_cache or key in self._active_goals:
            return self._proof_cache.get(key)
        if not self._search.instance_filter.can_be_nonnegative(Matrix.from_value(value), strict=strict):
            return None
        outer_depth = self.remaining_depth
        self._active_goals.add(key)
        try:
            # Iterative deepening, so that one failing branch cannot exhaust the budget.
            for depth_limit in DEPTH_LIMITS if outer_depth is None else [outer_depth - 1]:
                if depth_limit > self._failed_depths.get(key, 0):
                    self.remaining_depth = self._failed_depths[key] = depth_limit
                    attempts = SignTactics(self._search, polynomial, strict).generate_attempts(
                        len(self._active_goals), depth_limit
                    )
                    if lemma := find_first_lemma(attempts):
                        return self._proof_cache.setdefault(key, lemma)
        finally:
            self.remaining_depth = outer_depth
            self._active_goals.discard(key)
        return None

    @contextmanager
    def reset_depth_limit(self) -> Iterator[None]:
        """Lift the depth limit for a subgoal whose result is cached for callers at any depth."""
        outer_depth, self.remaining_depth = self.remaining_depth, None
        try:
            yield
        finally:
            self.remaining_depth = outer_depth

    def prove_by_subtraction(
        self, value: Matrix, multiple: Scalar, fact: Lemma, strict: bool
    ) -> Lemma | None:
        """Prove the sign of `value` from those of `multiple` and of `value` - `multiple` · `fact`."""
        builder, can_be_nonnegative = self._builder, self._search.instance_filter.can_be_nonnegative
        if not can_be_nonnegative(Matrix.from_value(multiple)):
            return None
        difference = value - fact.value * multiple
        if not can_be_nonnegative(difference) or not self.prove_nonzero(Scalar(multiple.denominator)):
            return None
        # For a strict sign, either the multiple of the fact or the difference must be positive.
        strict_fact_cases = [(True, False)] if fact.claim.kind == "definite" else []
        for strict_multiple, strict_difference in (
            [*strict_fact_cases, (False, True)] if strict else [(False, False)]
        ):
            multiple_lemma = self.prove_normalized(multiple, strict=strict_multiple)
            if multiple_lemma and (
                difference_lemma := self.prove_nonnegative(difference, strict=strict_difference)
            ):
                return builder.derive_lemma(
                    "add", [builder.derive_lemma("scale", [multiple_lemma, fact]), difference_lemma]
                )
        return None
