"""Conjecture the small identities that shorten working, such as HX = X, by testing them on exact instances.

A conjecture is used only if it then gets working of its own.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from exactstat.proofs.core.language.terms import ONE, Index
from exactstat.proofs.working import algebra
from exactstat.proofs.working.expression import (
    MOMENT_KINDS,
    Expression,
    add_terms,
    apply_function,
    build_entry,
    build_identity,
    build_number,
    build_size,
    build_sum,
    build_zero,
    list_terms,
    multiply_factors,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import Knowledge, instantiate_identity
from exactstat.proofs.working.lines import Identity
from exactstat.proofs.working.rewriting import substitute_nodes

MAX_LEMMA_COMPLEXITY = 24


class Decomposition(NamedTuple):
    """A sum of squares at three `stages`: with `middle` inserted, expanded, and without `cross_term`."""

    middle: Expression
    stages: tuple[Expression, Expression, Expression]
    cross_term: Expression


def split_sum_of_squares(node: Expression) -> tuple[list[Index], Expression] | None:
    """Return the indices and u if `node` is Σu², or no indices and u if it is u'u."""
    indices, body = [], node
    while body.kind == "sum":
        indices.append(body.indices[0])
        body = body.body
    if indices and body.kind == "power" and body.data == 2:
        return indices, body.body
    is_product = body.kind == "word" and body.is_scalar and len(body.operands) == 2
    return (
        (indices, body.operands[1])
        if is_product and transpose_matrix(body.body) == body.operands[1]
        else None
    )


class LemmaFinder:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.find_shortcut = cache(self._find_shortcut)
        self.find_value = cache(self._find_value)
        self.find_decompositions = cache(lambda *arguments: list(self._generate_decompositions(*arguments)))

    def find_lemmas(self, expression: Expression) -> list[Identity]:
        """Return the conjectures about proper parts of `expression`."""
        whole = split_product(expression)._replace(coefficient=Fraction(1)).build_product()
        candidates = expression.find_nodes("sum", "tr", "mean", "transpose")
        candidates += filter(self.is_sum_name, expression.find_nodes("name"))
        for word in expression.find_nodes("word"):
            candidates += (
                multiply_factors(pair)
                for pair in pairwise(word.operands)
                if not any(item.kind == "addition" and ONE in item.shape for item in pair)
            )
        candidates = [item for item in candidates if item.kind == "transpose" or not self._is_reducible(item)]
        values = {candidate: self.find_value(candidate) for candidate in candidates if candidate != whole}
        lemmas = [Identity(candidate, value) for candidate, value in values.items() if value]
        # A partition into named parts helps only where one of those parts is already present.
        return [
            lemma
            for lemma in lemmas
            if lemma.right.kind != "addition"
            or any(term.kind != "name" or term in expression.nodes for term in lemma.right.operands)
        ]

    def _is_reducible(self, node: Expression) -> bool:
        """Return whether `node` has a constant factor under its sum or a prime on a symmetric matrix."""
        if node.kind == "sum":
            return algebra.extract_sum_constants(node) != node
        transposed = [item.body for item in node.find_nodes("transpose")]
        return any(item.operands or self._knowledge.is_symmetric(item) for item in transposed)

    def _find_shortcut(self, total: Expression) -> Identity | None:
        """Return the identity that gives `total`, a sum of products, from a named sum about the means."""
        knowledge, [index] = self._knowledge, total.indices
        entries = [*[base] * power for base, power in split_product(total.body).scalars.items()]
        vectors = [algebra.vectorize_entry(entry, index) for entry in entries]
        means = [
            apply_function("mean", vector)
            for vector in vectors
            if vector and knowledge.has_mean_notation(vector)
        ]
        if len(means) != 2 or multiply_factors(entries) != total.body or len(entries) != 2:
            return None
        centred = build_sum(index, (entries[0] - means[0]) * (entries[1] - means[1]))
        names = (name for name in knowledge.names if knowledge.unfold_name(name) == centred)
        name = next(names, None)
        return Identity(total, name + build_size(index.size) * means[0] * means[1]) if name else None

    def _find_value(self, node: Expression) -> Expression | None:
        """Return a simpler expression that agrees with `node` on the instances, unless that is a given."""
        knowledge = self._knowledge
        if node.complexity > MAX_LEMMA_COMPLEXITY or node.find_nodes(*MOMENT_KINDS, "derivative"):
            return None
        if algebra.cancel_inverses(node) or any(
            node == instance.left
            for identity, _ in knowledge.identities
            if identity.left.kind == node.kind
            for instance in instantiate_identity(identity, node)
        ):
            return None
        return next((value for value in self._list_values(node) if knowledge.are_equal(node, value)), None)

    def _list_values(self, node: Expression) -> list[Expression]:
        if node.kind == "transpose":
            return [node.body] if node.body.kind in ("name", "addition") else []
        values = [build_zero(node.shape)]
        if node.shape[0] == node.shape[1]:
            values.append(build_identity(node.shape[0]))
        if node.kind == "name":
            squares = [
                name
                for name in self._knowledge.names
                if self.is_sum_name(name) and name != node and not name.indices
            ]
            return [*self._list_earlier_sums(node), *(a + b for a, b in combinations(squares, 2))]
        if node.kind == "word":
            return [*values, *node.operands]
        if node.kind == "mean":
            vectors = [v for v in self._list_vectors() if v.shape == node.body.shape]
            earlier = vectors[: vectors.index(node.body)] if node.body in vectors else []
            return [*values, *(apply_function("mean", vector) for vector in earlier)]
        simple = [value for value in self._knowledge.simple_values if value.is_scalar]
        if node.kind == "tr":
            simple += (
                apply_function("rank", item)
                for item in self._knowledge.simple_values
                if item.kind == "symbol" and ONE not in item.shape
            )
            return (
                [*values, *(value for value in simple if value.kind in ("size", "rank"))]
                if node.body.kind == "name"
                else values
            )
        # A name for the sum itself is allowed, but not one that is defined from it later.
        constants = [value for value in simple if value.kind == "name" and self.is_sum_name(value)]
        return [*values, *constants, *(value**-1 for value in constants)]

    def _list_earlier_sums(self, name: Expression) -> list[Expression]:
        """List the values from earlier names that the named sum `name` may have, such as b₁² S_xx."""
        names = self._knowledge.names
        earlier = [
            item
            for item in names[: names.index(name) if name in names else 0]
            if item.is_scalar and not item.indices
        ]
        sums = [item for item in earlier if self.is_sum_name(item) and not self._has_named_summand(item)]
        explained = [slope**2 * total for slope in earlier if not self.is_sum_name(slope) for total in sums]
        return [*sums, *explained, *(total - part for total in sums for part in explained)]

    def _has_named_summand(self, name: Expression) -> bool:
        body = self._knowledge.unfold_name(name) or name
        return not all(map(self._knowledge.is_response, body.find_nodes("name")))

    def is_sum_name(self, name: Expression) -> bool:
        body = self._knowledge.unfold_name(name)
        return body is not None and body.is_scalar and body.kind in ("sum", "word")

    def _list_vectors(self) -> list[Expression]:
        knowledge = self._knowledge
        sequences = [
            algebra.vectorize_entry(name, name.indices[0])
            for name in knowledge.names
            if len(name.indices) == 1 and name.is_scalar
        ]
        vectors = [*knowledge.simple_values, *filter(None, sequences)]
        return [vector for vector in vectors if knowledge.has_mean_notation(vector)]

    def _generate_decompositions(
        self, node: Expression, middles: tuple[Expression, ...]
    ) -> Iterator[Decomposition]:
        if (square := split_sum_of_squares(node)) is None:
            return
        indices, difference = square
        if len(list_terms(difference)) > 2 or node.find_nodes(*MOMENT_KINDS):
            return

        def sum_products(left: Expression, right: Expression) -> Expression:
            result = transpose_matrix(left) * right
            for index in reversed(indices):
                result = build_sum(index, result)
            return result

        first, last, *_ = *list_terms(difference), build_zero(difference.shape)
        for middle in middles or self._list_middles(difference, indices):
            left, right = first - middle, add_terms([middle, last])
            cross_term = sum_products(left, right)
            if (
                left.kind == "addition"
                and (right.kind == "addition" or last.is_zero)
                and self._is_cross_term_zero(cross_term, left, right)
            ):
                # Built directly, since `add_terms` would cancel `middle`.
                inserted = Expression("addition", difference.shape, (left, right))
                squares = sum_products(left, left), sum_products(right, right)
                expanded = add_terms([squares[0], build_number(2) * cross_term, squares[1]])
                yield Decomposition(
                    middle, (sum_products(inserted, inserted), expanded, add_terms(squares)), cross_term
                )

    def _is_cross_term_zero(self, cross_term: Expression, *parts: Expression) -> bool:
        return self._knowledge.are_equal(cross_term, build_number(0)) and not any(
            self._knowledge.are_equal(part, build_zero(part.shape)) for part in parts
        )

    def _list_middles(self, difference: Expression, indices: list[Index]) -> Iterator[Expression]:
        """Yield the fitted values and means that could lie between the two terms of `difference`."""
        for name in self._knowledge.names:
            if name.shape == difference.shape and (
                name.indices or not name.is_scalar or "bar" in name.data.name.accents
            ):
                yield from (
                    instance.left for instance in instantiate_identity(Identity(name, name), difference)
                )
            elif len(indices) == 1 and name.shape == (indices[0].size, ONE):
                yield build_entry(name, (indices[0],))
        for entry in difference.find_nodes("entry", "name") if len(indices) == 1 else ():
            vector = algebra.vectorize_entry(entry, indices[0])
            if vector and self._knowledge.has_mean_notation(vector):
                yield apply_function("mean", vector)
        if not difference.is_scalar and difference.kind == "addition":
            last = -difference.operands[1]
            for symbol in last.find_nodes("symbol"):
                estimates = [
                    name
                    for name in self._knowledge.names
                    if name.shape == symbol.shape and name.shape[1] == ONE
                ]
                yield from (substitute_nodes(last, {symbol: estimate}) for estimate in estimates)
