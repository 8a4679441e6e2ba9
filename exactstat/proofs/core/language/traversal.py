"""Iterate over the subterms of a typed expression tree."""

from collections.abc import Iterable, Iterator

from exactstat.proofs.core.language.terms import DefinitionReference, DerivedForm, Term


def iterate_source_terms(terms: Iterable[Term]) -> Iterator[Term]:
    """Yield the subterms of `terms` in the source text, without expanding definitions or derived forms."""
    for term in terms:
        yield term
        if not isinstance(term, DefinitionReference):
            yield from iterate_source_terms(term.operands if isinstance(term, DerivedForm) else term.parts)


def iterate_subterms(terms: Iterable[Term]) -> Iterator[Term]:
    """Iterate over the distinct subterms of `terms` in post-order, including the bodies of definitions."""
    subterms: dict[Term, None] = {}
    _collect_subterms(terms, subterms)
    return iter(subterms)


def _collect_subterms(terms: Iterable[Term], subterms: dict[Term, None]) -> None:
    for term in terms:
        if term not in subterms:
            _collect_subterms(term.parts, subterms)
            subterms[term] = None
