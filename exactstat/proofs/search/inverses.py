"""Proofs of full column rank, and the equations for the resulting inverses."""

from collections.abc import Iterator

from exactstat.proofs.core.algebra import explicit
from exactstat.proofs.core.algebra import matrix as algebra
from exactstat.proofs.core.algebra.functions import build_determinant
from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language.terms import ONE, Size
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.search.diagonals import invert_diagonal
from exactstat.proofs.search.lemma_builder import PLUS_ONE, Rewrite, find_first_lemma
from exactstat.proofs.search.spectra import find_minimal_polynomial
lazy from exactstat.proofs.search.search import ProofSearch

MAX_GRAM_DEPTH = 3


class FullRankProver:
    """Proves full column rank.

    `inverse_atoms` maps each inverse in use to the full-rank lemma of its operand.
    """

    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._builder = search.builder
        self.inverse_atoms: dict[MatrixAtom, Lemma] = {}
        self._full_rank_lemmas: list[Lemma] = []
        self._active_goals: set[Matrix] = set()

    def add_lemma(self, lemma: Lemma) -> None:
        """Record the full-rank `lemma` for A, and introduce A⁻¹, or (A'A)⁻¹ if A is not square."""
        value, builder, signs = lemma.value, self._builder, self._search.signs
        builder.record_nonzero(lemma)
        if all(value != full_rank.value for full_rank in self._full_rank_lemmas):
            self._full_rank_lemmas.append(lemma)
        if not value.is_square:
            signs.add_lemma(builder.derive_lemma("enough_rows", [lemma]))
            gram = builder.derive_gram_sign(value, lemma)
            # Record only the Gram matrix's full rank: its sign follows from the form B'B.
            self._search.add_lemma(builder.derive_lemma("injective_factor", [gram], PLUS_ONE, gram.value))
        elif explicit.extract_rows(value):
            signs.add_lemma(builder.derive_lemma("determinant", [lemma], value))
        elif (matrix_atom := algebra.build_inverse_atom(value)) not in self.inverse_atoms:
            self._introduce_inverse(matrix_atom, lemma)

    def _introduce_inverse(self, matrix_atom: MatrixAtom, lemma: Lemma) -> None:
        builder, completion = self._builder, self._search.completer
        value, inverse = lemma.value, Matrix.from_value(matrix_atom)
        left, right = (
            builder.derive_lemma("inverse", [lemma], True),
            builder.derive_lemma("inverse", [lemma], False),
        )
        self._search.saturate_rules()
        self._record_update_divisor(value, left)
        formula = next(
            (
                candidate
                for candidate in self._generate_inverse_formulas(value)
                if self._prove_left_inverse(candidate, value)
            ),
            None,
        )
        self.inverse_atoms[matrix_atom] = lemma
        if formula is not None and (formula_lemma := self._prove_left_inverse(formula, value)):
            # W - N = N (M W - I) - (N M - I) W
            completion.add_equation(
                builder.combine_equations(
                    value.shape, [(formula, right, PLUS_ONE), (-PLUS_ONE, formula_lemma, inverse)]
                )
            )
        else:
            completion.add_equation(left)
            completion.add_equation(right)
        self._full_rank_lemmas.append(self._derive_from_left_inverse(value, inverse, right))
        self._full_rank_lemmas.append(
            self._derive_from_left_inverse(inverse.T, value.T, builder.derive_lemma("transpose", [right]))
        )
        self._full_rank_lemmas.append(
            self._derive_from_left_inverse(value.T, inverse.T, builder.derive_lemma("transpose", [left]))
        )
        self._record_last_factor(builder.normalize_lemma(lemma))

    def _record_last_factor(self, lemma: Lemma) -> None:
        """From `lemma` that MB has full column rank, record that B has."""
        value = lemma.value
        suffix, *others = {word[-1:] for word in value.terms} or [()]
        if suffix and not others and suffix[0].kind == "symbol" and value != Matrix.from_word(suffix):
            cofactor = Matrix(
                (value.shape[0], suffix[0].shape[0]), {word[:-1]: c for word, c in value.terms.items()}
            )
            self._record_full_rank(
                self._builder.derive_lemma("injective_factor", [lemma], cofactor, Matrix.from_word(suffix))
            )

    def record_rule(self, leading_word: Word, rule: Rewrite) -> None:
        """If `rule` is AB = I, record that B has full column rank, which gives BA = I for a square B."""
        if (
            rule.lemma
            and len(leading_word) > 1
            and rule.value.terms == {(): UNIT}
            and leading_word[-1].kind == "symbol"
        ):
            self._record_full_rank(
                self._derive_from_left_inverse(
                    Matrix.from_word(leading_word[:-1]), Matrix.from_word(leading_word[-1:]), rule.lemma
                )
            )

    def _record_full_rank(self, lemma: Lemma) -> None:
        if all(lemma.value != full_rank.value for full_rank in self._full_rank_lemmas):
            self._full_rank_lemmas.append(lemma)
            if lemma.value.is_square:
                self._search.pending_lemmas.append(lemma)
            else:
                self._search.signs.add_lemma(self._builder.derive_lemma("enough_rows", [lemma]))

    def _derive_from_left_inverse(self, left: Matrix, value: Matrix, equation: Lemma) -> Lemma:
        identity = self._builder.derive_constant_sign(1, value.shape[1])
        product = self._builder.derive_lemma(
            "rewrite", [identity, self._builder.multiply_equation(-PLUS_ONE, equation)]
        )
        return self._builder.derive_lemma("injective_factor", [product], left, value)

    def _prove_left_inverse(self, left: Matrix, value: Matrix) -> Lemma | None:
        if left.shape != value.shape[::-1]:
            return None
        try:
            difference = left * value - Matrix.from_value(UNIT, value.shape[1])
            has_diagonal = any(atom.kind == "diagonal" for atom in left.atoms)
            return (
                self._search.prove_equation(difference)
                if has_diagonal
                else self._builder.rewrite_to_zero(difference)
            )
        except UnsupportedExpressionError:
            return None

    def generate_rank_one_updates(self, value: Matrix) -> Iterator[tuple[Matrix, Matrix, Matrix]]:
        """Yield (B⁻¹, u, v) for each way to write `value` as B + uv' with B⁻¹ available."""
        normalize = self._search.rewriter.normalize_value
        value = normalize(value)
        bases = [
            (normalize(matrix_atom.parts[0]), Matrix.from_value(matrix_atom))
            for matrix_atom in self.inverse_atoms
            if matrix_atom.shape == value.shape
        ]
        if () in value.terms and self._search.signs.prove_nonzero(value.terms[()]):
            size, scale = value.shape[0], value.terms[()]
            bases.append((Matrix.from_value(scale, size), Matrix.from_value(UNIT / scale, size)))
        for base, inverse in bases:
            if vectors := _factor_outer_product(value - base):
                yield inverse, *vectors

    def _record_update_divisor(self, value: Matrix, left: Lemma) -> None:
        """If `value` = B + uv' has an inverse W, record k = 1 + v'B⁻¹u ≠ 0, since k (1 - v'Wu) = 1."""
        for inverse, u, v in self.generate_rank_one_updates(value):
            product = self._builder.derive_lemma(
                "rewrite",
                [
                    self._builder.derive_constant_sign(1),
                    self._builder.multiply_equation(v.T, left, inverse * u),
                ],
            )
            self._builder.record_nonzero(self._builder.normalize_lemma(product))

    def _generate_inverse_formulas(self, value: Matrix) -> Iterator[Matrix]:
        """Yield candidates for the inverse of `value` that need no new matrix atom."""
        search = self._search
        normalized = search.rewriter.normalize_value(value)
        for inverse, u, v in self.generate_rank_one_updates(value):
            divisor = UNIT + search.rewriter.normalize_value(v.T * inverse * u).scalar
            if search.signs.prove_nonzero(divisor):
                yield inverse - inverse * u * v.T * inverse * (UNIT / divisor)
        for word, coefficient in normalized.terms.items() if len(normalized.terms) == 1 else ():
            is_diagonal = (
                len(word) == 1 and word[0].kind == "diagonal" and search.signs.prove_nonzero(coefficient)
            )
            if is_diagonal and (reciprocal := invert_diagonal(search, word[0])):
                yield reciprocal * (UNIT / coefficient)
        if () in normalized.terms and (coefficients := find_minimal_polynomial(search, normalized, 2)):
            *higher_coefficients, constant_term = coefficients
            if constant_term and search.signs.prove_nonzero(constant_term):
                identity = Matrix.from_value(UNIT, value.shape[0])
                cofactor = normalized + identity * higher_coefficients[0] if higher_coefficients else identity
                yield cofactor * (-UNIT / constant_term)

    def prove_injective(self, value: Matrix) -> Lemma | None:
        if value.is_scalar:
            return self._search.signs.prove_nonzero(value.scalar)
        for full_rank in self._full_rank_lemmas:
            if full_rank.value == value:
                return full_rank
        rewrite = self._search.rewriter.rewrite_value(value)
        normalized = rewrite.value
        if (
            normalized in self._active_goals
            or not normalized
            or not self._search.instance_filter.can_be_injective(normalized)
        ):
            return None
        self._active_goals.add(normalized)
        try:
            lemma = find_first_lemma(self._generate_attempts(normalized))
        finally:
            self._active_goals.discard(normalized)
        return lemma and self._builder.revert_rewrite(lemma, rewrite, value)

    def _generate_attempts(self, value: Matrix) -> Iterator[Lemma | None]:
        search, builder = self._search, self._builder
        yield from self._prove_as_multiple(value)
        if value.is_square and (rows := explicit.extract_rows(value)):
            nonzero = search.signs.prove_nonzero(explicit.compute_determinant_and_inverse(rows)[0])
            yield nonzero and builder.derive_lemma("determinant", [nonzero], value)
        if value.is_square and any(f.atoms[0].kind == "det" for f in builder.nonzero_lemmas):
            nonzero = builder.find_nonzero_lemma(build_determinant(value).numerator)
            determinant = Matrix.from_value(build_determinant(value))
            nonzero = nonzero and builder.derive_lemma("nonzero", [nonzero], determinant)
            yield nonzero and builder.derive_lemma("det_nonzero", [nonzero], value)
        yield from self._prove_as_product(value)
        if value.is_square:
            yield search.signs.prove_nonnegative(value, strict=True)
        for left in self._generate_left_inverse_candidates(value):
            equation = self._prove_left_inverse(left, value)
            yield equation and self._derive_from_left_inverse(left, value, equation)
        # B has full rank if L B has, and L may cancel an inverse or make a Gram matrix.
        is_top_level_sum = len(self._active_goals) == 1 and len(value.terms) > 1
        left_factors = [
            full_rank.value
            for full_rank in self._full_rank_lemmas
            if is_top_level_sum and full_rank.value.shape == value.shape[:1] * 2
        ]
        ones_vector = algebra.build_ones(value.shape[0])
        if is_top_level_sum and ones_vector.terms.keys() <= value.terms.keys():
            # The centring matrix removes a multiple of 1.
            left_factors.append(
                Matrix.from_value(algebra.convert_size(value.shape[0]), value.shape[0])
                - ones_vector * ones_vector.T
            )
        left_factors += [value.T] if not value.is_square and len(self._active_goals) <= MAX_GRAM_DEPTH else []
        for left in left_factors:
            product = self.prove_injective(left * value)
            yield product and builder.derive_lemma("injective_factor", [product], left, value)

    def _prove_as_multiple(self, value: Matrix) -> Iterator[Lemma]:
        """Prove that `value` has full rank as a nonzero multiple of a matrix of known full rank."""
        builder = self._builder
        word, coefficient = next(iter(value.terms.items()))
        same_shape_lemmas = [
            full_rank
            for full_rank in [*self._full_rank_lemmas, builder.derive_constant_sign(1, value.shape[0])]
            if full_rank.value.shape == value.shape
        ]
        for full_rank in (
            builder.normalize_lemma(variant)
            for lemma in same_shape_lemmas
            for variant in builder.generate_variants(lemma, value.indices)
        ):
            scale = coefficient / full_rank.value.terms.get(word, UNIT)
            if full_rank.value * scale == value and (factor := self._search.signs.prove_nonzero(scale)):
                yield builder.derive_lemma("injective_product", [factor, full_rank])

    def _prove_as_product(self, value: Matrix) -> Iterator[Lemma | None]:
        """Prove that `value` has full rank by factoring out a matrix atom that starts or ends every word."""
        rows, columns = value.shape
        for factor_slice, remainder_slice in ((slice(1), slice(1, None)), (slice(-1, None), slice(-1))):
            common_word, *others = {word[factor_slice] for word in value.terms}
            if others or not common_word or list(value.terms) == [common_word]:
                continue
            common_factor = Matrix.from_word(common_word)
            shape = (
                (common_factor.shape[1], columns)
                if factor_slice.stop == 1
                else (rows, common_factor.shape[0])
            )
            remainder = Matrix(shape, {word[remainder_slice]: c for word, c in value.terms.items()})
            first = self.prove_injective(common_factor)
            second = first and self.prove_injective(remainder)
            if first and second:
                yield self._builder.derive_lemma(
                    "injective_product", [first, second] if factor_slice.stop == 1 else [second, first]
                )

    def _list_block_selectors(self, size: Size) -> list[Matrix]:
        """Return the block selectors S of `size`. For an inverse W, S'WS inverts a Schur complement."""
        return [algebra.build_selector(size.blocks, position) for position in range(len(size.blocks))]

    def _generate_left_inverse_candidates(self, value: Matrix) -> Iterator[Matrix]:
        if value.is_square:
            yield from self._generate_inverse_formulas(value)
        yield from self._search.hints.generate_matrices(value.shape[::-1])
        yield value.T
        for matrix_atom in self.inverse_atoms:
            yield Matrix.from_value(matrix_atom)
            yield from (
                block_selector.T * Matrix.from_value(matrix_atom) * block_selector
                for block_selector in self._list_block_selectors(matrix_atom.shape[0])
            )
            if matrix_atom.shape[1] == value.shape[1] and not value.is_square:
                yield Matrix.from_value(matrix_atom) * value.T


def _factor_outer_product(value: Matrix) -> tuple[Matrix, Matrix] | None:
    """Return columns u and v with `value` = uv', or None."""
    coefficients: dict[tuple[Word, Word], Scalar] = {}
    for word, coefficient in value.terms.items():
        split_index = next((k + 1 for k, matrix_atom in enumerate(word) if matrix_atom.shape[1] == ONE), None)
        if split_index is None:
            return None
        coefficients[word[:split_index], word[split_index:]] = coefficient
    if not coefficients:
        return None
    (pivot_column, pivot_row), pivot = min(
        coefficients.items(), key=lambda item: (item[1].constant is None, item[0])
    )
    u = Matrix(
        (value.shape[0], ONE), {column: c for (column, row), c in coefficients.items() if row == pivot_row}
    )
    v = Matrix(
        (ONE, value.shape[1]),
        {row: c / pivot for (column, row), c in coefficients.items() if column == pivot_column},
    )
    return (u, v.T) if u * v == value else None
