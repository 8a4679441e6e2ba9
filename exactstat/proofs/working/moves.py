"""List the moves from an expression. A move is one idea, and usually one line of working."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import combinations

from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working import algebra, functions, reasons
from exactstat.proofs.working.expression import (
    Expression,
    apply_function,
    build_number,
    build_size,
    list_matrices,
    multiply_factors,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import (
    Knowledge,
    describe_definition,
    describe_identity,
    instantiate_identity,
)
from exactstat.proofs.working.lemmas import LemmaFinder
from exactstat.proofs.working.lines import Identity, Line, Move, Reason, cite_identities
from exactstat.proofs.working.rational import collect_matrix_terms, combine_fractions
from exactstat.proofs.working.regrouping import generate_centrings, generate_inverse_splits
from exactstat.proofs.working.rewriting import Rule, rewrite_nodes, substitute_nodes

# These never make a later step harder, so they are applied without search.
_FORCED_RULES: tuple[tuple[Rule, Reason], ...] = (
    (algebra.cancel_inverses, reasons.INVERSE_CANCELLATION),
    (functions.cancel_generalized_inverse, Reason("definition of a generalized inverse")),
    (functions.convert_trace_to_rank, Reason("this product is idempotent, so its trace is its rank")),
    (functions.simplify_gram_rank, Reason("a matrix and its Gram matrix have one rank")),
    (functions.expand_logarithm, reasons.LOGARITHM),
    (algebra.count_ones, Reason(r"$\mathbf{{1}}'\mathbf{{1}}$ counts the entries")),
)
_OPTIONAL_RULES: tuple[tuple[Rule, Reason], ...] = (
    (algebra.distribute_transpose, reasons.TRANSPOSITION),
    (algebra.expand_norm, reasons.SQUARED_NORM),
    (algebra.extract_sum_constants, reasons.CONSTANT_FACTOR),
    (algebra.split_sum, reasons.TERMWISE_SUM),
    (algebra.factor_addition, reasons.FACTORIZATION),
    (collect_matrix_terms, reasons.COLLECTION),
    (algebra.group_terms, reasons.COLLECTION),
    (algebra.swap_sums, reasons.SUMMATION_ORDER),
)


class MoveGenerator:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.lemma_finder = LemmaFinder(knowledge)
        self._combine_fractions = cache(combine_fractions)
        self.list_moves = cache(self._list_moves)

    def _list_moves(self, expression: Expression) -> list[Move]:
        moves: list[Move] = []
        for generate in (self._generate_lines, self.apply_lemmas):
            with suppress(UnsupportedExpressionError):
                moves += ((line,) for line in generate(expression) if line.expression != expression)
        moves += self.generate_decompositions(expression) if expression.find_nodes("addition") else ()
        moves += (*generate_inverse_splits(expression), *generate_centrings(expression))
        return [(*move, *apply_forced_rules(move[-1].expression)) for move in moves]

    def _generate_lines(self, expression: Expression) -> Iterator[Line]:
        kinds = {node.kind for node in expression.nodes}
        yield from self.apply_identities(expression, self.knowledge.identities)
        yield self.replace_totals(expression)
        yield from self.apply_shortcuts(expression)
        yield from self._unfold_names(expression)
        for rule, reason in (*_FORCED_RULES, *_OPTIONAL_RULES):
            if any(map(rule, expression.nodes)):
                yield Line(rewrite_nodes(expression, rule), reason)
        if kinds & {"tr", "entry"}:
            yield split_linear_functions(expression)
        for shift in (-1, 1, -2, 2) if "tr" in kinds else ():
            yield Line(
                rewrite_nodes(expression, partial(algebra.rotate_trace, shift=shift)), reasons.CYCLIC_TRACE
            )
        if self.knowledge.uses_matrices and "sum" in kinds:
            yield vectorize_sums(expression)
        yield from _expand_brackets(expression)
        yield self.restore_sum_names(expression)
        if "addition" in kinds:
            for node in (expression, *expression.find_nodes("addition")):
                if combined := self._combine_fractions(node):
                    has_fraction = any(power.data < 0 for power in combined.find_nodes("power"))
                    reason = (
                        reasons.COMMON_DENOMINATOR
                        if has_fraction and node.kind == "addition"
                        else reasons.SIMPLIFICATION
                    )
                    yield Line(substitute_nodes(expression, {node: combined}), reason)
        yield from self.transpose_scalars(expression)
        yield from self.simplify_functions(expression)

    def apply_identities(
        self, expression: Expression, rules: list[tuple[Identity, Reason]], *, reduces: bool = False
    ) -> Iterator[Line]:
        """Yield the result of each of `rules`. With `reduces`, only those that shorten are used."""
        for identity, reason in rules:
            is_allowed = not reduces or identity.right.complexity < identity.left.complexity
            if is_allowed and any(
                _apply_identity(identity, node) for node in expression.find_nodes(identity.left.kind)
            ):
                yield Line(rewrite_nodes(expression, partial(_apply_identity, identity)), reason)

    def restore_sum_names(self, expression: Expression) -> Line:
        """Replace every sum that has a name at once."""
        bodies = {
            self.knowledge.unfold_name(name): name
            for name in reversed(self.knowledge.names)
            if not name.indices
        }
        names = {node: bodies[node] for node in expression.find_nodes("sum") if node in bodies}
        return Line(substitute_nodes(expression, names), describe_definition(*names.values()))

    def replace_totals(self, expression: Expression) -> Line:
        """Write the total of a data vector as its length times its mean."""
        totals = {}
        for node in expression.find_nodes("sum", "word"):
            if (vector := _get_totalled_vector(node)) and self.knowledge.has_mean_notation(vector):
                mean = apply_function("mean", vector)
                if vector.kind == "symbol" or self.knowledge.is_response(vector) or mean in expression.nodes:
                    totals[node] = build_size(vector.shape[0]) * mean
        reason = cite_identities(Identity(*item) for item in totals.items())
        if expression in totals:
            reason = describe_definition(*totals[expression].find_nodes("mean"))
        return Line(substitute_nodes(expression, totals), reason)

    def apply_shortcuts(self, expression: Expression) -> Iterator[Line]:
        """Replace raw sums of squares and products by the centred sums that have names."""
        lemmas = [*filter(None, map(self.lemma_finder.find_shortcut, expression.find_nodes("sum")))]
        if lemmas and expression.kind != "sum":
            yield Line(
                substitute_nodes(expression, dict(lemmas)),
                cite_identities(lemmas, "shortcut-formulas", are_lemmas=True),
            )

    def _unfold_names(self, expression: Expression) -> Iterator[Line]:
        groups: dict[object, dict[Expression, Expression]] = {}
        for node in expression.find_nodes("name", "mean", "sequence", "opaque"):
            if body := self.knowledge.unfold_name(node):
                groups.setdefault(node.data or node, {})[node] = body
        for replacements in groups.values():
            yield Line(
                substitute_nodes(expression, replacements), describe_definition(next(iter(replacements)))
            )
        if 1 < len(groups) < 4:
            names = [next(iter(replacements)) for replacements in groups.values()]
            if len({name.complexity + name.is_scalar for name in names}) == 1 and not any(
                map(self.knowledge.is_response, names)
            ):
                replacements = {**group for group in groups.values()}
                yield Line(substitute_nodes(expression, replacements), describe_definition(*names))

    def transpose_scalars(self, expression: Expression, *, only_pairs: bool = False) -> Iterator[Line]:
        words = [word for word in expression.find_nodes("word") if word.is_scalar]
        flipped = {
            word: multiply_factors(map(self.knowledge.transpose_factors, word.operands[::-1]))
            for word in words
        }
        pairs = {second: first for first, second in combinations(words, 2) if flipped[second] == first}
        for replacements in [pairs] if pairs or only_pairs else [{word: flipped[word]} for word in words[:3]]:
            yield Line(substitute_nodes(expression, replacements), reasons.SCALAR_TRANSPOSE)

    def simplify_functions(self, expression: Expression) -> Iterator[Line]:
        for node in expression.find_nodes("inverse"):
            if inverted := self._invert_outer_factors(node.body):
                yield Line(
                    substitute_nodes(expression, {node: inverted}),
                    Reason("invert each factor, in reverse order"),
                )
        if expression.find_nodes("entry"):
            yield Line(
                rewrite_nodes(expression, algebra.select_rows), Reason("an entry is a row times a column")
            )
        for node in expression.find_nodes("rank", "sqrt", "tr"):
            body = node.body
            if node.kind == "tr":
                if (
                    flipped := apply_function("tr", self.knowledge.transpose_factors(body))
                ).complexity <= node.complexity:
                    yield Line(
                        substitute_nodes(expression, {node: flipped}),
                        Reason("a matrix and its transpose have the same trace"),
                    )
            elif node.kind == "sqrt":
                root = self._extract_squares(body)
                yield Line(substitute_nodes(expression, {node: root}), Reason("take the root of each square"))
            elif body.shape[0] == body.shape[1] and self.knowledge.are_equal(body * body, body):
                reason = Reason(
                    "{} is idempotent, so its rank is its trace",
                    (body,),
                    "hat-trace",
                    lemmas=(Identity(body * body, body),),
                )
                yield Line(substitute_nodes(expression, {node: apply_function("tr", body)}), reason)

    def _invert_outer_factors(self, matrix: Expression) -> Expression | None:
        """Return the inverse of the product `matrix` with an invertible factor at either end taken out."""
        word = list(list_matrices(matrix))
        is_invertible = (
            [
                item.shape == matrix.shape and self.knowledge.test_relation("injective", item)
                for item in (word[0], word[-1])
            ]
            if word[1:]
            else [False] * 2
        )
        if not any(is_invertible):
            return None
        after, before = (
            [word.pop(end) ** -1] if flag else [] for end, flag in zip((0, -1), is_invertible, strict=True)
        )
        return multiply_factors([*before, multiply_factors(word) ** -1, *after])

    def _extract_squares(self, radicand: Expression) -> Expression:
        factors = split_product(radicand)
        root = multiply_factors(
            base ** int(exponent / 2)
            for base, exponent in factors.scalars.items()
            if abs(exponent) > 1 and self.knowledge.is_given_positive(base)
        )
        return root * apply_function("sqrt", radicand / root**2)

    def apply_lemmas(self, expression: Expression) -> Iterator[Line]:
        lemmas = self.lemma_finder.find_lemmas(expression)
        results = []
        for lemma in lemmas:
            result = rewrite_nodes(
                expression, partial(algebra.replace_pattern, pattern=lemma.left, replacement=lemma.right)
            )
            results.append(Line(result, describe_identity(lemma)._replace(lemmas=(lemma,))))
        yield from results
        sums = [lemma for lemma in lemmas if lemma.left.kind == "sum"]
        if len(sums) == 2:
            yield Line(substitute_nodes(expression, dict(sums)), cite_identities(sums, are_lemmas=True))

    def generate_decompositions(self, expression: Expression, *middles: Expression) -> Iterator[Move]:
        """Split a sum of squares into two, by adding and subtracting a value that makes the cross term 0.

        The value is one of `middles`, or by default a fitted value or a mean.
        """
        for node in expression.find_nodes("sum", "word"):
            for middle, stages, cross_term in self.lemma_finder.find_decompositions(node, middles):
                lemma = Identity(cross_term, build_number(0))
                explanations = (
                    Reason("add and subtract {}", (middle,), reverse_template="{} cancels"),
                    Reason("expand the square", reverse_template="complete the square"),
                    Reason("the cross term is 0", lesson="pythagoras", lemmas=(lemma,)),
                )
                yield tuple(
                    Line(substitute_nodes(expression, {node: stage}), reason)
                    for stage, reason in zip(stages, explanations, strict=True)
                )


def apply_forced_rules(expression: Expression) -> list[Line]:
    lines = []
    for rule, reason in _FORCED_RULES:
        result = expression
        while any(map(rule, result.nodes)) and (rewritten := rewrite_nodes(result, rule)) != result:
            result = rewritten
        if result != expression:
            lines.append(Line(expression := result, reason))
    for identity, reason in functions.list_gram_identities(expression):
        result = rewrite_nodes(expression, partial(_apply_identity, identity))
        if result != expression:
            return [*lines, Line(result, reason), *apply_forced_rules(result)]
    return lines


def split_linear_functions(expression: Expression) -> Line:
    """Take each trace and entry in `expression` term by term."""
    traces = [node for node in expression.find_nodes("tr") if algebra.split_linear_function(node) != node]
    reason = Reason("the trace is linear", lesson="hat-trace")
    if not traces:
        reason = Reason("take the entry of each term", reverse_template="write as one entry")
    elif all(node.body.kind == "identity" for node in traces):
        reason = Reason("the trace of $I$ is its number of rows")
    return Line(rewrite_nodes(expression, algebra.split_linear_function), reason)


def vectorize_sums(expression: Expression) -> Line:
    result = rewrite_nodes(expression, algebra.vectorize_sum)
    if len(result.find_nodes("tr")) > len(expression.find_nodes("tr")):
        return Line(result, Reason("the trace is the sum of the diagonal entries"))
    return Line(result, reasons.MATRIX_NOTATION)


def _apply_identity(identity: Identity, node: Expression) -> Expression | None:
    if node.kind != identity.left.kind:
        return None
    results = (algebra.replace_pattern(node, *instance) for instance in instantiate_identity(identity, node))
    return next(filter(None, results), None)


def _expand_brackets(expression: Expression) -> Iterator[Line]:
    """Multiply out all brackets, and each bracket alone."""
    brackets = [node for node in expression.find_nodes("addition") if node != expression]
    selections = [bool, *(bracket.__eq__ for bracket in brackets if len(brackets) > 1)] if brackets else []
    for is_selected in selections:
        expanded = algebra.expand_brackets(expression, is_selected)
        if expanded != expression:
            yield Line(expanded, reasons.EXPANSION)
            summed = rewrite_nodes(
                expanded, lambda node: None if node in expression.nodes else algebra.split_sum(node)
            )
            if summed != expanded:
                yield Line(
                    algebra.expand_brackets(summed, lambda node: node not in expression.nodes),
                    reasons.EXPANDED_SUM,
                )


def _get_totalled_vector(node: Expression) -> Expression | None:
    if node.kind == "sum":
        return (
            algebra.vectorize_entry(node.body, node.indices[0])
            if node.body.kind in ("entry", "name")
            else None
        )
    vectors = [transpose_matrix(node.body), *node.operands[1:]]
    others = [vector for vector in vectors if vector.kind != "ones"]
    return others[0] if node.is_scalar and len(vectors) == 2 and len(others) == 1 else None
