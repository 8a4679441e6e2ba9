"""Normal forms under the current rewrite rules."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from exactstat.proofs.core.algebra.matrix import Matrix, MatrixAtom, Word
from exactstat.proofs.core.algebra.polynomial import Atom
from exactstat.proofs.core.algebra.scalar import UNIT, Scalar
from exactstat.proofs.core.algebra.sums import open_binder, rename_indices, sum_over_indices
from exactstat.proofs.core.kernel.claims import Claim, Lemma
from exactstat.proofs.core.language.terms import include_parent_indices
from exactstat.proofs.core.work import BudgetExceededError, charge_budget
from exactstat.proofs.search.determinants import derive_squared_determinant, simplify_determinant
from exactstat.proofs.search.diagonals import contract_sum, expand_diagonal, simplify_pair
from exactstat.proofs.search.lemma_builder import PLUS_ONE, Rewrite, generate_renamings
from exactstat.proofs.search.logarithms import simplify_logarithm
from exactstat.proofs.search.order import get_atom_key, list_equivalent_words
from exactstat.proofs.search.ranks import simplify_rank
from exactstat.proofs.search.roots import simplify_root
lazy from exactstat.proofs.search.search import ProofSearch

MAX_WORD_LENGTH = 60
MAX_SUBSTITUTION_PASS_COUNT = 8
FUNCTION_SIMPLIFIERS = {
    "root": simplify_root,
    "rank": simplify_rank,
    "det": simplify_determinant,
    "log": simplify_logarithm,
}


class AtomRule(NamedTuple):
    """Replaces an atom raised to `power` by `value`. `lemma` proves that their difference is 0."""

    power: int
    value: Scalar
    lemma: Lemma


class Rewriter:
    """Applies `word_rules` to subwords and `atom_rules` to the atoms of coefficients.

    `version` counts the changes to the rules. `diagonals` lists the diagonal matrices that `word_rules`
    match.
    """

    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._builder = search.builder
        self.word_rules: dict[Word, Rewrite] = {}
        self.atom_rules: dict[Atom, AtomRule] = {}
        self.version = 0
        self.diagonals: list[MatrixAtom] = []
        self._pattern_lengths: list[int] = []
        self._word_cache: dict[Word, Rewrite] = {}
        self._atom_cache: dict[Atom, AtomRule | None] = {}
        self._value_cache: dict[Matrix, Rewrite] = {}
        self._active_atoms: set[Atom] = set()

    def invalidate_caches(self) -> None:
        self.version += 1
        self._pattern_lengths = sorted({len(leading_word) for leading_word in self.word_rules})
        self.diagonals = sorted(
            {
                factor
                for leading_word in self.word_rules
                for factor in leading_word
                if factor.kind == "diagonal"
            }
        )
        self._word_cache, self._atom_cache, self._value_cache = {}, {}, {}

    @property
    def has_unsimplified_function(self) -> bool:
        """Whether a root or other function was left unchanged, perhaps for lack of a sign."""
        return any(atom.kind in FUNCTION_SIMPLIFIERS and not rule for atom, rule in self._atom_cache.items())

    def rewrite_value(self, value: Matrix) -> Rewrite:
        """Return the normal form of `value`, with the lemma that they are equal."""
        if value in self._value_cache:
            return self._value_cache[value]
        steps = [self.rewrite_words(value)]
        for _ in range(MAX_SUBSTITUTION_PASS_COUNT):
            step = self._rewrite_coefficients(steps[-1].value)
            if step.lemma is None:
                break
            steps.append(step)
        result = self._builder.compose_rewrites(value, *steps)
        if not self._active_atoms:
            self._value_cache[value] = result
        return result

    def normalize_value(self, value: Matrix) -> Matrix:
        return self.rewrite_value(value).value

    def rewrite_words(self, value: Matrix) -> Rewrite:
        """Rewrite the words of `value`, without normalizing the coefficients."""
        terms, applied_rules = [], []
        for word, coefficient in value.terms.items():
            rewrite = self.rewrite_word(word)
            if rewrite is None or rewrite.lemma is None:
                terms.append((word, coefficient))
            else:
                terms += (rewrite.value * coefficient).terms.items()
                applied_rules.append(
                    (
                        PLUS_ONE if coefficient is UNIT else Matrix.from_value(coefficient),
                        rewrite.lemma,
                        PLUS_ONE,
                    )
                )
        if not applied_rules:
            return Rewrite(value)
        result = Matrix.from_terms(value.shape, terms)
        return Rewrite(result, self._builder.combine_equations(value.shape, applied_rules, value - result))

    def rewrite_word(self, word: Word) -> Rewrite | None:
        if word in self._word_cache:
            return self._word_cache[word]
        charge_budget(1 + len(word))
        if len(word) > MAX_WORD_LENGTH:
            raise BudgetExceededError
        for start, end, rule in self._generate_matches(word):
            assert rule.lemma is not None
            left, right = Matrix.from_word(word[:start]), Matrix.from_word(word[end:])
            original, result = Matrix.from_word(word), left * rule.value * right
            lemma = self._builder.combine_equations(
                original.shape, [(left, rule.lemma, right)], original - result
            )
            self._word_cache[word] = self._builder.compose_rewrites(
                original, Rewrite(result, lemma), self.rewrite_words(result)
            )
            return self._word_cache[word]
        return None

    def _generate_matches(self, word: Word) -> Iterator[tuple[int, int, Rewrite]]:
        """Yield the start and end of each subword that can be rewritten, with its rule."""
        for length in self._pattern_lengths:
            for start in range(len(word) - length + 1):
                if rule := self.word_rules.get(word[start : start + length]):
                    yield start, start + length, rule
        for start, factor in enumerate(word):
            if factor.kind == "inverse" and factor.indices and (rule := self._instantiate_rule(factor)):
                yield start, start + 1, rule
        for start, pair in enumerate(pairwise(word)):
            if "diagonal" in (pair[0].kind, pair[1].kind) and (lemma := simplify_pair(self._search, *pair)):
                yield start, start + 2, Rewrite(Matrix.from_word(pair) - lemma.value, lemma)

    def _instantiate_rule(self, matrix_atom: MatrixAtom) -> Rewrite | None:
        """Return a rule for `matrix_atom`, by renaming the indices in the rule for another matrix atom."""
        for leading_word, (_, lemma) in list(self.word_rules.items()):
            if lemma and len(leading_word) == 1 and leading_word[0].symbols == matrix_atom.symbols:
                for renaming in generate_renamings(leading_word[0].indices, matrix_atom.indices):
                    if rename_indices(Matrix.from_word(leading_word), renaming) == Matrix.from_value(
                        matrix_atom
                    ):
                        variant = self._builder.derive_lemma("rename", [lemma], *renaming.items())
                        self._builder.record_nonzero(variant)
                        return Rewrite(Matrix.from_value(matrix_atom) - variant.value, variant)
        return None

    def _rewrite_coefficients(self, value: Matrix) -> Rewrite:
        replacements = {}
        for atom in value.atoms:
            replacement = None if isinstance(atom, MatrixAtom) else self._rewrite_atom(atom)
            if replacement and (replacement.power == 1 or _has_power(value, atom, replacement.power)):
                replacements[atom] = replacement
        if not replacements:
            return Rewrite(value)
        result = value.substitute_atoms(
            {atom: (power, substitute) for atom, (power, substitute, _) in replacements.items()}
        )
        powers = ((atom, replacement.power) for atom, replacement in replacements.items())
        premises = [replacement.lemma for replacement in replacements.values()]
        lemma = self._builder.derive_lemma(
            "substitute", premises, value, *powers, claim=Claim("zero", value - result)
        )
        if result.divisors - value.divisors:
            self._builder.record_nonzero(lemma)
        return Rewrite(result, lemma)

    def _rewrite_atom(self, atom: Atom) -> AtomRule | None:
        if atom in self._active_atoms:
            return None
        if atom not in self._atom_cache:
            self._active_atoms.add(atom)
            try:
                atom_rule = (
                    self.rewrite_operands(atom) or self._find_atom_rule(atom) or self._rewrite_square(atom)
                )
                if atom_rule:
                    original = Matrix.from_value(Scalar.from_value(atom) ** atom_rule.power)
                    first_step = Rewrite(Matrix.from_value(atom_rule.value), atom_rule.lemma)
                    value, lemma = self._builder.compose_rewrites(
                        original, first_step, self.rewrite_value(first_step.value)
                    )
                    assert lemma is not None
                    is_circular = atom in value.atoms and atom_rule.power == 1
                    atom_rule = None if is_circular else AtomRule(atom_rule.power, value.scalar, lemma)
            finally:
                self._active_atoms.discard(atom)
            self._atom_cache[atom] = atom_rule
        return self._atom_cache[atom]

    def rewrite_operands(self, atom: Atom) -> AtomRule | None:
        """Return a rule for `atom` that results from rewriting its operands, or None."""
        match atom.kind:
            case "word" | "trace":
                lemma = self._rewrite_scalar_word(atom) or self._expand_first_diagonal(atom)
            case "sum":
                lemma = (self.diagonals and contract_sum(self._search, atom)) or self._rewrite_sum(atom)
            case kind if kind in FUNCTION_SIMPLIFIERS:
                with self._search.signs.reset_depth_limit():
                    lemma = FUNCTION_SIMPLIFIERS[kind](self._search, atom)
            case _:
                return None
        return (
            AtomRule(1, Scalar.from_value(atom) - lemma.value.scalar, lemma)
            if lemma and lemma.value
            else None
        )

    def _rewrite_scalar_word(self, atom: Atom) -> Lemma | None:
        """Rewrite any word that represents `atom`.

        Except for the least word, the result must precede `atom`.
        """
        for word_index, word in enumerate(list_equivalent_words(atom)):
            rewrite = self.rewrite_word(word)
            if rewrite is None or rewrite.lemma is None:
                continue
            result_atoms = [other for other in rewrite.value.trace.atoms if other.kind in ("word", "trace")]
            if atom not in result_atoms and (
                word_index == 0 or all(get_atom_key(other) < get_atom_key(atom) for other in result_atoms)
            ):
                return (
                    rewrite.lemma
                    if atom.kind == "word"
                    else self._builder.derive_lemma("trace", [rewrite.lemma])
                )
        return None

    def _expand_first_diagonal(self, atom: Atom) -> Lemma | None:
        positions = [position for position, factor in enumerate(atom.parts) if factor.kind == "diagonal"]
        return expand_diagonal(self._search, atom.parts, positions[0]) if positions else None

    def _rewrite_sum(self, atom: Atom) -> Lemma | None:
        """Rewrite the summand of `atom`, or its partial sum over a subset of the bound indices."""
        bound_indices, body = open_binder(atom)
        has_partial_sums = self.diagonals or any(pattern.indices for pattern in self.atom_rules)
        for inner_count in range(len(bound_indices) if has_partial_sums else 1):
            for inner in combinations(bound_indices, inner_count):
                outer = tuple(index for index in bound_indices if index not in inner)
                if include_parent_indices(outer) & set(inner):
                    continue
                partial_sum = sum_over_indices(inner, body)
                value, lemma = self.rewrite_value(partial_sum)
                if lemma:
                    sum_lemma = self._builder.derive_lemma("total", [lemma], outer, partial_sum, -value)
                    self._builder.record_nonzero(sum_lemma)
                    if atom in sum_lemma.value.atoms:
                        return sum_lemma
        return None

    def _find_atom_rule(self, atom: Atom) -> AtomRule | None:
        if atom in self.atom_rules or not atom.indices:
            return self.atom_rules.get(atom)
        for pattern, (power, _, lemma) in self.atom_rules.items():
            if pattern.kind == atom.kind and pattern.symbols == atom.symbols:
                for renaming in generate_renamings(pattern.indices, atom.indices):
                    if rename_indices(Matrix.from_value(pattern), renaming) == Matrix.from_value(atom):
                        variant = self._builder.derive_lemma("rename", [lemma], *renaming.items())
                        self._builder.record_nonzero(variant)
                        return AtomRule(
                            power, Scalar.from_value(atom) ** power - variant.value.scalar, variant
                        )
        return None

    def _rewrite_square(self, atom: Atom) -> AtomRule | None:
        if atom.kind == "det" and (equation := derive_squared_determinant(self._search, atom)):
            return AtomRule(2, UNIT, equation)
        sign_lemma = self._search.signs.prove_nonnegative(atom.parts[0]) if atom.kind == "root" else None
        if sign_lemma is None:
            return None
        return AtomRule(2, atom.parts[0].scalar, self._builder.derive_lemma("root_squared", [sign_lemma]))


def _has_power(value: Matrix, atom: Atom, power: int) -> bool:
    polynomials = (part for c in value.terms.values() for part in (c.numerator, c.denominator))
    return any(monomial.count(atom) >= power for polynomial in polynomials for monomial in polynomial.terms)
