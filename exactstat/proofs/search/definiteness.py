"""Proofs that a matrix is positive semidefinite or positive definite."""

from collections.abc import Iterable, Iterator

from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word, transpose_word
from exactstat.proofs.core.algebra.scalar import UNIT
from exactstat.proofs.core.algebra.sums import open_binder
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import ONE, Size
from exactstat.proofs.search.diagonals import invert_diagonal
from exactstat.proofs.search.lemma_builder import filter_by_strictness, find_first_lemma
from exactstat.proofs.search.order import get_word_key
from exactstat.proofs.search.spectra import prove_by_eigenvalues
lazy from exactstat.proofs.search.search import ProofSearch

MAX_DEPTH = 8
MAX_CANDIDATE_WORD_COUNT = 3


class DefinitenessProver:
    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._builder = search.builder
        self._signs = search.signs
        self._result_cache: dict[tuple[Matrix, bool, int, int | None], Lemma | None] = {}
        self._complement_cache: dict[tuple[Size, int], list[Lemma]] = {}
        self._depth = 0

    def prove_normalized(self, value: Matrix, *, strict: bool = False) -> Lemma | None:
        if not value:
            return None if strict else self._builder.derive_constant_sign(0, value.shape[0])
        key = (value, strict, self._search.version, self._signs.remaining_depth)
        if key not in self._result_cache and self._depth < MAX_DEPTH:
            self._result_cache[key] = None
            if self._search.instance_filter.can_be_nonnegative(value, strict=strict):
                self._depth += 1
                try:
                    self._result_cache[key] = find_first_lemma(self._generate_attempts(value, strict))
                finally:
                    self._depth -= 1
        return self._result_cache.get(key)

    def _generate_attempts(self, value: Matrix, strict: bool) -> Iterator[Lemma | None]:
        search, builder = self._search, self._builder
        words = sorted(value.terms, key=get_word_key, reverse=True)[:MAX_CANDIDATE_WORD_COUNT]
        yield from self._subtract_facts(
            value, words, self._signs.generate_known_signs(value.indices, is_scalar=False), strict
        )
        if len(words) > 1 and not strict:
            yield prove_by_eigenvalues(search, value, 2)
        if words[0]:
            yield from self._subtract_facts(
                value,
                words[:1],
                map(builder.normalize_lemma, self._generate_word_signs(words[0], strict)),
                strict,
            )
        if () in value.terms:
            yield from self._subtract_facts(
                value, [()], [builder.derive_constant_sign(1, value.shape[0])], strict
            )
        yield self._prove_by_inner_matrix(value, strict)
        if strict:
            yield self._signs.strengthen_inequality(self.prove_normalized(value))
        for word in filter(None, words):
            yield from self._subtract_facts(
                value, [word], map(builder.normalize_lemma, self.generate_residual_forms(word)), strict
            )
            yield from self._subtract_facts(
                value, [word], map(builder.normalize_lemma, self._complete_squares(value, word)), strict
            )
        if self._depth <= 3:
            inverses = [
                matrix_atom for matrix_atom in search.inverses.inverse_atoms if matrix_atom in value.atoms
            ]
            yield from (
                self._prove_by_clearing_inverse(value, matrix_atom, strict) for matrix_atom in inverses
            )
            hint_lemmas = (
                builder.normalize_lemma(lemma)
                for lemma in search.hints.generate_squares()
                if lemma.value.shape == value.shape
            )
            yield from self._subtract_facts(value, words, hint_lemmas, strict)
            if not strict:
                yield prove_by_eigenvalues(search, value, 4)
                for matrix_atom in (
                    matrix_atom
                    for matrix_atom in search.inverses.inverse_atoms
                    if matrix_atom.shape == value.shape
                ):
                    for metric in (matrix_atom.parts[0], Matrix.from_value(matrix_atom)):
                        positive = self._signs.prove_nonnegative(metric, strict=True)
                        yield positive and prove_by_eigenvalues(search, value, 2, positive)

    def _subtract_facts(
        self, value: Matrix, words: list[Word], facts: Iterable[Lemma], strict: bool
    ) -> Iterator[Lemma | None]:
        for fact in facts:
            for word in words if fact.value.shape == value.shape else ():
                if word in fact.value.terms:
                    multiple = value.terms[word] / fact.value.terms[word]
                    yield self._signs.prove_by_subtraction(value, multiple, fact, strict)

    def _generate_word_signs(self, word: Word, strict: bool) -> Iterator[Lemma]:
        builder = self._builder
        matrix_atom = word[0].T if word[0].is_transposed else word[0]
        if len(word) > 1:
            yield from self.generate_congruences(word, strict=strict)
        elif matrix_atom.kind == "diagonal":
            [index], weight = open_binder(matrix_atom)
            if sign_lemma := self._signs.prove_nonnegative(weight):
                term = builder.derive_lemma("congruence", [sign_lemma], algebra.build_unit_vector(index).T)
                yield builder.sum_lemma(term, [index])
        elif matrix_atom.kind == "inverse" and (
            sign_lemma := self._signs.prove_nonnegative(matrix_atom.parts[0], strict=True)
        ):
            yield self._signs.apply_congruence(sign_lemma, Matrix.from_value(matrix_atom), strict=strict)

    def generate_congruences(self, word: Word, *, strict: bool) -> Iterator[Lemma]:
        """Yield a lemma B'KB ≥ 0 for each way to write `word` as B'KB with K ≥ 0."""
        for outer, inner in _generate_congruence_splits(word):
            middle = Matrix.from_word(inner, outer[0].shape[0])
            sign_lemma = self._signs.prove_nonnegative(
                middle, strict=strict
            ) or self._signs.prove_nonnegative(middle)
            if sign_lemma:
                yield self._signs.apply_congruence(sign_lemma, Matrix.from_word(outer), strict=strict)
        if word[0].shape[0] != ONE and (
            word_sign := self._signs.prove_nonnegative(Matrix.from_word(word), strict=strict)
        ):
            yield word_sign

    def generate_residual_forms(self, word: Word) -> Iterator[Lemma]:
        """Yield lemmas B'TB ≥ 0, for a suffix B of `word` where T is known to be ≥ 0 or is a projector."""
        suffixes = [outer for outer, _ in _generate_congruence_splits(word)] + (
            [word[-1:]] if word[-1].kind == "unit" else [()]
        )
        for outer in dict.fromkeys(suffixes):
            size = outer[0].shape[0] if outer else word[0].shape[0]
            known_signs = self._signs.generate_known_signs(frozenset(), is_scalar=False)
            for middle in [*known_signs, *self._get_complements(size)] if size != ONE else ():
                if middle.value.shape[0] == size:
                    yield self._signs.apply_congruence(middle, Matrix.from_word(outer, size))

    def _complete_squares(self, value: Matrix, word: Word) -> Iterator[Lemma]:
        """Complete the square: for `word` = B'KB, collect the terms of `value` that start with B'K."""
        for outer, inner in _generate_congruence_splits(word):
            prefix = word[: -len(outer)]
            sign_lemma = self._signs.prove_nonnegative(Matrix.from_word(inner, outer[0].shape[0]))
            suffix_terms = {
                other[len(prefix) :]: c for other, c in value.terms.items() if other[: len(prefix)] == prefix
            }
            if sign_lemma and len(suffix_terms) > 1:
                yield self._signs.apply_congruence(
                    sign_lemma, Matrix((outer[0].shape[0], value.shape[1]), suffix_terms)
                )

    def _prove_by_inner_matrix(self, value: Matrix, strict: bool) -> Lemma | None:
        """Prove the sign of `value` = B'AB from that of A, where B is the last factor of every word."""
        suffix, *others = {word[-1:] for word in value.terms}
        if others or not suffix or any(len(word) < 2 or word[0] != suffix[0].T for word in value.terms):
            return None
        inner = Matrix((suffix[0].shape[0],) * 2, {word[1:-1]: c for word, c in value.terms.items()})
        sign_lemma = self._signs.prove_nonnegative(inner, strict=strict)
        lemma = sign_lemma and self._signs.apply_congruence(
            sign_lemma, Matrix.from_word(suffix), strict=strict
        )
        return filter_by_strictness(lemma, strict)

    def _prove_by_clearing_inverse(
        self, value: Matrix, matrix_atom: MatrixAtom, strict: bool
    ) -> Lemma | None:
        """Prove the sign of `value` = A from that of M'AM, if that is free of `matrix_atom` = M⁻¹."""
        [operand] = matrix_atom.parts
        if operand.shape != value.shape:
            return None
        transformed = self._search.rewriter.normalize_value(operand.T * value * operand)
        sign_lemma = (
            self._signs.prove_nonnegative(transformed, strict=strict)
            if matrix_atom not in transformed.atoms
            else None
        )
        lemma = sign_lemma and self._builder.restate_lemma(
            self._signs.apply_congruence(sign_lemma, Matrix.from_value(matrix_atom), strict=strict), value
        )
        return filter_by_strictness(lemma, strict)

    def _get_complements(self, size: Size) -> list[Lemma]:
        key = (size, self._search.version)
        if key not in self._complement_cache:
            self._complement_cache[key] = []
            with self._signs.reset_depth_limit():
                self._complement_cache[key] = [
                    *self._generate_inverse_complements(size),
                    *self._generate_vector_complements(size),
                ]
        return self._complement_cache[key]

    def _generate_inverse_complements(self, size: Size) -> Iterator[Lemma]:
        """Yield lemmas for K⁻¹ - B W B', the analogue of I - H, where W inverts a sum that contains B'KB."""
        search = self._search
        for matrix_atom in list(search.inverses.inverse_atoms):
            for word, coefficient in search.rewriter.normalize_value(matrix_atom.parts[0]).terms.items():
                for outer, inner in _generate_congruence_splits(word):
                    inner_inverse = self._find_inverse(inner, size) if outer[0].shape[0] == size else None
                    if inner_inverse and (
                        sign_lemma := self._signs.prove_nonnegative(Matrix.from_word(inner, size))
                    ):
                        outer_matrix = Matrix.from_word(outer)
                        complement = (
                            inner_inverse
                            - outer_matrix * Matrix.from_value(matrix_atom) * outer_matrix.T * coefficient
                        )
                        yield self._builder.normalize_lemma(
                            self._signs.apply_congruence(sign_lemma, complement)
                        )

    def _find_inverse(self, word: Word, size: Size) -> Matrix | None:
        if not word:
            return Matrix.from_value(UNIT, size)
        if len(word) == 1 and word[0].kind == "inverse":
            operand: Matrix = word[0].parts[0]
            return operand
        if len(word) == 1 and word[0].kind == "diagonal":
            return invert_diagonal(self._search, word[0])
        matrix_atom = algebra.build_inverse_atom(Matrix.from_word(word))
        return Matrix.from_value(matrix_atom) if matrix_atom in self._search.inverses.inverse_atoms else None

    def _generate_vector_complements(self, size: Size) -> Iterator[Lemma]:
        """Yield lemmas for the projectors orthogonal to 1, to a declared vector of `size`, and to both."""
        search, builder = self._search, self._builder
        identity, ones_vector = Matrix.from_value(UNIT, size), algebra.build_ones(size)
        centring = identity - ones_vector * ones_vector.T * (UNIT / algebra.convert_size(size))
        yield builder.normalize_lemma(builder.derive_gram_sign(centring))
        for symbol in search.translator.givens.symbols:
            for projector in (centring, identity) if symbol.shape == (size, ONE) else ():
                vector = projector * algebra.build_variable(symbol)
                squared_norm = search.rewriter.normalize_value(vector.T * vector).scalar
                if self._signs.prove_nonzero(squared_norm):
                    yield builder.normalize_lemma(
                        builder.derive_gram_sign(projector - vector * vector.T * (UNIT / squared_norm))
                    )


def _generate_congruence_splits(word: Word) -> Iterator[tuple[Word, Word]]:
    """Yield each (B, K) with `word` = B'KB, longest B first. A square factor also matches its transpose."""
    for suffix_length in range(len(word) // 2, 0, -1):
        outer = word[-suffix_length:]
        pairs = zip(word, transpose_word(outer), strict=False)
        if all(
            actual == expected or (actual == expected.T and actual.shape == expected.shape)
            for actual, expected in pairs
        ):
            yield outer, word[suffix_length:-suffix_length]
