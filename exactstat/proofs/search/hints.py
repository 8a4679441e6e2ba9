"""Candidate matrices, summands and squares, taken from the subterms of the current statement."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from exactstat.proofs.core.algebra.matrix import Matrix
from exactstat.proofs.core.kernel.claims import Lemma
from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.terms import ONE, Index, Shape, Term
from exactstat.proofs.core.language.traversal import iterate_subterms
from exactstat.proofs.core.work import UnsupportedExpressionError
lazy from exactstat.proofs.search.search import ProofSearch


class HintProvider:
    def __init__(self, search: ProofSearch) -> None:
        self._search = search
        self._terms: list[Term] = []
        self._square_cache: dict[Term, Lemma | None] = {}

    def set_statement_sides(self, sides: Iterable[Term]) -> None:
        self._terms = list(iterate_subterms(sides))

    def generate_matrices(self, shape: Shape) -> Iterator[Matrix]:
        for term in reversed(self._terms):
            if term.shape == shape and isinstance(
                term, terms.Addition | terms.Multiplication | terms.Division | terms.SymbolReference
            ):
                try:
                    yield self._search.translator.translate_term(term)
                except UnsupportedExpressionError:
                    continue

    def generate_summands(self) -> Iterator[tuple[list[Index], Matrix]]:
        """Yield the indices and the summand of each scalar sum in the statement."""
        for term in self._terms:
            if isinstance(term, terms.Summation) and term.is_scalar:
                indices, body = [term.index], term.body
                while isinstance(body, terms.Summation):
                    indices, body = [*indices, body.index], body.body
                with suppress(UnsupportedExpressionError):
                    yield indices, self._search.translator.translate_term(body)

    def generate_squares(self) -> Iterator[Lemma]:
        """Yield sign lemmas for the statement's sums of squares, and for the squared norm of each vector."""
        for term in self._terms:
            if term not in self._square_cache:
                self._square_cache[term] = None
                try:
                    self._square_cache[term] = self._prove_square_sign(term)
                except UnsupportedExpressionError:
                    del self._square_cache[term]
                    continue
            if lemma := self._square_cache[term]:
                yield lemma

    def _prove_square_sign(self, term: Term) -> Lemma | None:
        builder, translate = self._search.builder, self._search.translator.translate_term
        match term:
            case terms.Summation(index=index, body=body) if term.is_scalar:
                summand = self._prove_summand_sign(body)
                return summand and builder.sum_lemma(summand, [index])
            case terms.DerivedForm(kind="Var", operands=(body,)):
                return builder.derive_lemma("variance_sign", [], translate(body))
            case terms.DerivedForm(kind="Cov", operands=(left, right)) if term.is_scalar:
                return builder.derive_lemma("covariance_bound", [], translate(left), translate(right))
            case terms.Addition() if term.shape[1] == ONE:
                return builder.derive_gram_sign(translate(term))
            case terms.Addition() if term.shape[0] != ONE:
                return builder.derive_gram_sign(translate(term).T)
        return None

    def _prove_summand_sign(self, term: Term) -> Lemma | None:
        builder, translator = self._search.builder, self._search.translator
        match term:
            case terms.Summation():
                return self._square_cache.get(term)
            case terms.Exponentiation(base=base, exponent=exponent) if exponent % 2 == 0:
                return builder.derive_gram_sign(
                    Matrix.from_value(translator.translate_term(base).scalar ** (exponent // 2))
                )
            case terms.Multiplication(left=left, right=right) if left.is_scalar and right.is_scalar:
                first, second = self._prove_summand_sign(left), self._prove_summand_sign(right)
                if first and second:
                    return builder.derive_lemma("scale", [first, second])
        return self._search.signs.prove_nonnegative(translator.translate_term(term))
