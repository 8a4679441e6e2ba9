"""What the givens say: definitions, identities, and which equations hold on exact instances."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import permutations

from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.core.language.terms import ONE, Index, Term
from exactstat.proofs.core.language.traversal import iterate_subterms
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.refuter.failures import is_satisfied
from exactstat.proofs.refuter.instance import Instance
from exactstat.proofs.working import algebra, reasons
from exactstat.proofs.working.conversion import TermBuilder, build_reference, convert_term
from exactstat.proofs.working.expression import (
    MOMENT_KINDS,
    Expression,
    apply_function,
    build_number,
    build_ones,
    build_size,
    list_terms,
    rename_indices,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.lines import Identity, Reason
from exactstat.proofs.working.rewriting import rewrite_nodes

MAX_INSTANCE_COUNT = 4

_STANDARD_LESSONS = ("hat-matrix", "generalized-inverse", "shortcut-formulas", "deviations")


class Knowledge:
    """`instances` satisfy `givens`. They suggest lemmas, and prove nothing."""

    def __init__(self, givens: Givens, instances: list[Instance]) -> None:
        self.givens = givens
        self._instances = instances[:MAX_INSTANCE_COUNT]
        self.responses = frozenset(
            item for item in givens.definitions if _is_model_equation(self.convert_term(item.body))
        )
        self.build_term = TermBuilder(self.responses).build_term
        self.are_equal = cache(self._test_equality)
        self.unfold_name = cache(self._unfold_name)
        self.uses_matrices = any(ONE not in symbol.shape for symbol in givens.symbols)

    def convert_term(self, term: Term) -> Expression:
        return convert_term(term, self.givens.definitions)

    def _test_equality(self, left: Expression, right: Expression) -> bool:
        return left.shape == right.shape and self.test_relation("=", left, right)

    def test_relation(self, relation: str, *sides: Expression) -> bool:
        statement = Statement(relation, tuple(map(self.build_term, sides)))  # type: ignore[arg-type]
        return bool(self._instances) and all(is_satisfied(statement, item) for item in self._instances)

    def _unfold_name(self, node: Expression) -> Expression | None:
        """Return what `node` stands for, if it is a name, a mean or the value of a function."""
        if node.kind == "name":
            renaming = dict(zip(node.data.indices, node.indices, strict=True))
            return rename_indices(self.convert_term(node.data.body), renaming)
        if node.kind == "mean":
            return algebra.expand_mean(node, as_matrices=self.uses_matrices)
        if node.kind == "sequence":
            entry = self.convert_term(node.data.body)
            return algebra.vectorize_entry(entry, node.data.indices[0])
        if node.kind == "opaque" and getattr(node.data, "kind", "") in ("power", "product"):
            return self.convert_term(node.data.expansion)
        if node.kind == "opaque" and isinstance(node.data, terms.DerivedForm) and node.data.kind == "call":
            value = self.convert_term(node.data.expansion)
            return self.unfold_name(value) if value.kind == "name" else value
        return None

    def is_response(self, node: Expression) -> bool:
        return node.kind in ("name", "sequence") and node.data in self.responses

    def has_mean_notation(self, vector: Expression) -> bool:
        """Return whether a bar over the name of `vector` denotes the mean of its entries."""
        if vector.kind not in ("symbol", "name", "sequence") or vector.is_scalar or vector.shape[1] != ONE:
            return False
        name = vector.data.name
        declared = [item.name for item in self.givens.symbols] + [
            item.name for item in self.givens.definitions
        ]
        return not any(other[:2] == (name.base, ("bar", *name.accents)) for other in declared)

    def is_given_positive(self, value: Expression) -> bool:
        return value.kind == "size" or any(
            item.statement.relation in (">", "definite", "semidefinite")
            and [*map(self.convert_term, item.statement.sides)] in ([value], [value, build_number(0)])
            for item in self.givens.hypotheses
        )

    def get_definition_order(self, node: Expression) -> float:
        """Return a key by which each name comes after the names in its definition."""
        if node.kind == "mean":
            return self.get_definition_order(node.body) + 0.5
        if node.kind in ("name", "sequence"):
            return self.givens.definitions.index(node.data)
        return len(self.givens.definitions) if node.kind == "opaque" else -1

    def transpose_factors(self, matrix: Expression) -> Expression:
        """Return the transpose of `matrix`, with no prime on a symmetric factor."""

        def remove_prime(node: Expression) -> Expression | None:
            return node.body if node.kind == "transpose" and self.is_symmetric(node.body) else None

        return rewrite_nodes(algebra.transpose_factors(matrix), remove_prime)

    def is_symmetric(self, matrix: Expression) -> bool:
        is_name = matrix.kind == "name" and self.are_equal(transpose_matrix(matrix), matrix)
        return is_name or matrix in self.symmetric_matrices

    @cached_property
    def symmetric_matrices(self) -> list[Expression]:
        statements = [hypothesis.statement for hypothesis in self.givens.hypotheses]
        sides = [(item.relation, [*map(self.convert_term, item.sides)]) for item in statements]
        return [
            last
            for relation, (*others, last) in sides
            if not last.is_scalar and (relation.endswith("definite") or others == [transpose_matrix(last)])
        ]

    @cached_property
    def names(self) -> list[Expression]:
        return [build_reference(item) for item in self.givens.definitions if not item.parameters]

    @cached_property
    def simple_values(self) -> list[Expression]:
        """The names, sizes and symbols that have no index."""
        symbols = [terms.SymbolReference(symbol) for symbol in self.givens.symbols if not symbol.indices]
        sizes = [build_size(size) for size in self.givens.sizes]
        return [
            item for item in (*sizes, *map(self.convert_term, symbols), *self.names) if not item.free_indices
        ]

    @cached_property
    def auxiliary_symbols(self) -> frozenset[Expression]:
        """The symbols that occur only in one product that defines a name, as a does in c := X'a."""
        bodies = [*filter(None, map(self.unfold_name, self.names))]
        counts = Counter(*body.find_nodes("symbol") for body in bodies)
        products = [body for body in bodies if body.kind == "word" and len(body.find_nodes("symbol")) == 2]
        return frozenset(
            symbol
            for body in products
            for symbol in body.find_nodes("symbol")
            if counts[symbol] == 1 and len(body.operands) == 2 and not body.random_symbols
        )

    @cached_property
    def hypothesis_rules(self) -> list[tuple[Identity, Reason]]:
        rules = [
            (Identity(transpose_matrix(matrix), matrix), Reason("{} is symmetric", (matrix,)))
            for matrix in self.symmetric_matrices
        ]
        for hypothesis in self.givens.hypotheses:
            if "intercept" in hypothesis.labels:
                rules += self._list_intercept_rules(self.convert_term(hypothesis.statement.sides[0].parts[0]))
            elif hypothesis.statement.relation == "=":
                left, right = map(self.convert_term, hypothesis.statement.sides)
                if left != transpose_matrix(right):
                    reason = describe_identity(Identity(left, right))
                    rules += [(Identity(left, right), reason), (Identity(right, left), reason)]
        return self._complete_rules(rules)

    def _list_intercept_rules(self, design: Expression) -> list[tuple[Identity, Reason]]:
        """Return the rules that the projection on `design`, written out or by name, leaves 1 as it is."""
        ones = build_ones(design.shape[0])
        projection = design * (transpose_matrix(design) * design) ** -1 * transpose_matrix(design)
        names = [name for name in self.names if self.unfold_name(name) == projection]
        identities = [Identity(matrix * ones, ones) for matrix in (projection, *names)]
        return [
            (item, Reason("{} has an intercept, so {}", (design, identities[-1]), "orthogonal-residuals"))
            for item in identities
        ]

    @cached_property
    def identities(self) -> list[tuple[Identity, Reason]]:
        """The rules that apply a hypothesis or restore a name."""
        rules = []
        for name in self.names:
            with suppress(UnsupportedExpressionError):
                if (body := self.unfold_name(name)) and body.operands:
                    rules.append((Identity(body, name), describe_definition(name)))
        return [*self.hypothesis_rules, *self._complete_rules(rules)]

    def _complete_rules(self, rules: list[tuple[Identity, Reason]]) -> list[tuple[Identity, Reason]]:
        """Add the transposes of `rules`, and move constant factors off their left sides."""
        transposed = [
            (Identity(*map(self.transpose_factors, rule)), _describe_transpose(reason))
            for rule, reason in rules
            if rule.left.kind == "word" and not rule.left.is_scalar
        ]
        normalized = [(_remove_scale(rule), reason) for rule, reason in (*rules, *transposed)]
        return [
            item
            for item in dict.fromkeys(normalized)
            if item[0].left.kind not in ("number", "zero", "identity")
        ]


def _describe_transpose(reason: Reason) -> Reason:
    is_equation = reason.template == "{}"
    return reason._replace(template=reasons.TRANSPOSED_HYPOTHESIS_TEMPLATE) if is_equation else reason


def _is_model_equation(body: Expression) -> bool:
    """Return whether `body` is a constant plus multiples of random symbols."""
    random_nodes = [node for node in body.nodes if node.random_symbols]
    is_linear = all(node.kind in ("symbol", "entry", "addition", "product", "word") for node in random_nodes)
    return bool(random_nodes) and is_linear and any(not term.random_symbols for term in list_terms(body))


def _remove_scale(identity: Identity) -> Identity:
    """Divide `identity` by the numbers and sizes on its left side, or by all scalars of a matrix."""
    left, right = identity
    if left.kind != "product":
        return identity
    has_sum = any(base.kind in ("sum", "word") for base in split_product(left).scalars)
    scale, core = algebra.partition_scalars(
        left, lambda base: left.is_scalar and not (has_sum and base.kind == "size")
    )
    return Identity(core, right / scale)


def instantiate_identity(identity: Identity, node: Expression) -> Iterator[Identity]:
    """Yield `identity` with its free indices renamed, in each possible way, to free indices of `node`."""
    formal = terms.sort_parents_first(identity.left.free_indices)
    if not identity.right.free_indices <= identity.left.free_indices:
        return
    for actual in permutations(sorted(node.free_indices), len(formal)):
        renaming: dict[Index, Index] = dict(zip(formal, actual, strict=True))
        if all(old.size.rename_indices(renaming) == new.size for old, new in renaming.items()):
            yield Identity(*(rename_indices(side, renaming) for side in identity)) if formal else identity


def describe_definition(*names: Expression) -> Reason:
    placeholders = " and ".join(filter(None, (", ".join(["{}"] * (len(names) - 1)), "{}")))
    return Reason(f"definition{'s' * (len(names) > 1)} of {placeholders}", names)


def is_standard(lemma: Identity) -> bool:
    """Return whether a lesson is the working of `lemma`, as for a shortcut formula or a hat matrix."""
    lesson = describe_identity(lemma).lesson
    return lesson in _STANDARD_LESSONS and not lemma.left.find_nodes(*MOMENT_KINDS)


def _is_total_deviation(total: Expression) -> bool:
    """Return whether `total` is Σ(xᵢ − x̄) for some vector x."""
    entry, *others = list_terms(total.body)
    vector = algebra.vectorize_entry(entry, total.indices[0])
    return vector is not None and others == [-apply_function("mean", vector)]


def describe_identity(identity: Identity) -> Reason:
    left, right = identity
    if not left.is_scalar and left == transpose_matrix(right):
        return Reason("{} is symmetric", (right,), _get_projection_lesson(right))
    if left.kind == "word" and left.operands == (right, right):
        return Reason("{} is idempotent", (right,), _get_projection_lesson(right))
    if (
        left.kind == "sum"
        and right.kind == "addition"
        and right.operands[0].kind == "name"
        and not left.find_nodes("addition")
    ):
        return Reason("{}", (identity,), "shortcut-formulas")
    lesson = "hat-trace" if left.kind == "tr" else ""
    if left.kind == "sum" and right.is_zero and _is_total_deviation(left):
        lesson = "deviations"
    return Reason("{}", (identity,), lesson)


def _get_projection_lesson(matrix: Expression) -> str:
    """Return the lesson on `matrix` if it is built from one name that has the form of a hat matrix."""
    bodies = [name.data.body for name in matrix.find_nodes("name")]
    kinds = terms.Inversion | terms.GeneralizedInversion
    inverses = [part for part in iterate_subterms(bodies) if isinstance(part, kinds)]
    if not len(inverses) == len(bodies) == 1:
        return ""
    return "hat-matrix" if isinstance(inverses[0], terms.Inversion) else "generalized-inverse"
