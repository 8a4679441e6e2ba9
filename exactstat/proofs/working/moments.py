"""Remove the means, variances and covariances from an expression, one line at a time."""

from exactstat.proofs.working import algebra, forms
from exactstat.proofs.working import moment_rules as rules
from exactstat.proofs.working.expression import (
    MOMENT_KINDS,
    Expression,
    apply_function,
    build_entry,
    build_identity,
    build_number,
    build_ones,
    list_terms,
    rebuild_node,
    rename_indices,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.knowledge import describe_definition
from exactstat.proofs.working.lines import Chain, Identity, Line, Reason, cite_identities
from exactstat.proofs.working.rewriting import rewrite_nodes, substitute_nodes
lazy from exactstat.proofs.working.writer import WorkingWriter

MAX_CITED_MOMENT_COUNT = 3


def _list_nested_moments(expression: Expression, moments: list[Expression]) -> list[Expression]:
    """Return those of `moments` that are clearer as lemmas: in a grid, or of a bracket under a sum."""
    return [
        node
        for node in moments
        for parent in expression.find_nodes("grid", "sum")
        if node in parent.nodes and (parent.kind == "grid" or node.body.kind == "addition")
    ]


class MomentRewriter:
    def __init__(self, writer: WorkingWriter) -> None:
        self._writer, self._knowledge = writer, writer.knowledge
        self._values: dict[Expression, Chain | None] = {}

    def rewrite_moments(self, expression: Expression) -> Line | None:
        """Apply a rule to the moments in `expression`, or else put in their values.

        The moment of a named quantity is a lemma, unless it is all that there is to find.
        """
        moments = expression.find_nodes(*MOMENT_KINDS)
        nodes = [
            node for node in moments if not any(side.find_nodes(*MOMENT_KINDS) for side in node.operands)
        ]
        if line := self._apply_zero_hypothesis(expression, nodes):
            return line
        for node in _list_nested_moments(expression, nodes):
            self._find_value(node)
        pending = [node for node in nodes if not self._get_model_moment(node) and not self._values.get(node)]
        lines = {node: line for node in pending if (line := self._apply_rule(node))}
        is_sole = len(nodes) == 1 and algebra.partition_scalars(expression, nodes[0].__eq__)[1] == nodes[0]
        if not lines and pending and is_sole and (line := self._unfold_moment(nodes[0])):
            lines = {nodes[0]: line}
        if lines:
            reason = next(iter(lines.values())).reason
            results = {node: line.expression for node, line in lines.items() if line.reason == reason}
            return Line(substitute_nodes(expression, results), reason)
        identities = [Identity(node, value) for node in nodes if (value := self._find_value(node))]
        lemmas = tuple(identity for identity in identities if identity in self._writer.lemmas)
        is_brief = len(identities) <= MAX_CITED_MOMENT_COUNT
        reason = cite_identities(identities) if is_brief else Reason("substitute the value of each moment")
        reason = reason._replace(lemmas=lemmas)
        return Line(substitute_nodes(expression, dict(identities)), reason) if identities else None

    def _apply_zero_hypothesis(self, expression: Expression, moments: list[Expression]) -> Line | None:
        """Apply a hypothesis that a factor is 0, if that removes a random term from one of `moments`."""
        for (left, right), reason in self._knowledge.hypothesis_rules:
            if right.is_zero and any(
                left in term.operands and term.kind == "product" and term.random_symbols
                for term in (*list_terms(side) for side in (*node.operands for node in moments))
            ):
                return Line(substitute_nodes(expression, {left: right}), reason)
        return None

    def _find_value(self, node: Expression) -> Expression | None:
        if value := self._get_model_moment(node):
            return value
        if node not in self._values:
            self._values[node] = None
            chain = self._writer.evaluate_expression(node)
            if not chain.end.find_nodes(*MOMENT_KINDS):
                self._values[node] = chain
                self._writer.record_lemma(chain)
        cached_chain = self._values[node]
        return cached_chain and cached_chain.end

    def _get_model_moment(self, node: Expression) -> Expression | None:
        """Return the mean or variance that the model states for a random symbol, a response or an entry."""
        knowledge, body = self._knowledge, node.body
        if node.kind not in ("E", "Var") or not body.random_symbols:
            return None
        if body.kind == "entry" and body.body.kind == "symbol":
            moment = knowledge.givens.distributions[body.body.data].source_moments[node.kind == "Var"]
            if moment.is_scalar:
                return rename_indices(
                    knowledge.convert_term(moment), dict.fromkeys(moment.free_indices, body.indices[0])
                )
        if body.kind == "entry" and (whole := self._get_model_moment(apply_function(node.kind, body.body))):
            entry = build_entry(whole, body.indices * (1 if node.kind == "E" else 2))
            return algebra.split_linear_function(entry) or entry
        if body.kind == "symbol":
            moment = knowledge.givens.distributions[body.data].source_moments[node.kind == "Var"]
            value = knowledge.convert_term(moment)
            if body.is_scalar or not moment.is_scalar:
                return rename_indices(value, dict(zip(body.data.indices, body.indices, strict=True)))
            filling = build_identity(body.shape[0]) if node.kind == "Var" else build_ones(body.shape[0])
            return None if value.free_indices else value * filling
        if knowledge.is_response(body) and (model := knowledge.unfold_name(body)):
            chain = self._writer.eliminate_operators(apply_function(node.kind, model))
            return None if chain.end.find_nodes(*MOMENT_KINDS) else chain.end
        return None

    def _apply_rule(self, node: Expression) -> Line | None:
        for rule in (
            rules.expand_definition,
            rules.apply_linearity,
            rules.expand_stacked_variance,
            rules.expand_second_moment,
            rules.drop_constants,
            rules.extract_coefficients,
            rules.separate_independent_terms,
            rules.apply_uncorrelatedness,
            rules.select_entry,
        ):
            if (line := rule(node, self._knowledge)) and line.expression != node:
                return line
        if node.kind == "E":
            return None
        return self._apply_normal_theory(node) or self._expand_sides(node)

    def _expand_sides(self, node: Expression) -> Line | None:
        if any(side.kind == "addition" for side in node.operands):
            if line := self._substitute_linear_forms(node):
                return line
            text = "the variance of a sum" if node.kind == "Var" else "covariance is bilinear"
            return Line(rules.expand_bilinear(node, self._knowledge), Reason(text, lesson="line-variances"))
        for side in node.operands:
            if side.kind == "sum" and (line := self._separate_sum(side)):
                return Line(
                    rebuild_node(node, [line.expression if item == side else item for item in node.operands]),
                    line.reason,
                )
        return None

    def _separate_sum(self, total: Expression) -> Line | None:
        """Split `total` by its random terms, and drop each part that a lemma shows to be 0."""
        expanded = algebra.expand_brackets(total, lambda bracket: bracket.random_symbols)
        separated = rewrite_nodes(expanded, algebra.split_sum)
        lemmas = [
            Identity(part, build_number(0)) for part in separated.find_nodes("sum") if not part.random_symbols
        ]
        lemmas = [
            item for item in lemmas if self._knowledge.are_equal(*item) and self._writer.prove_lemma(item)
        ]
        if lemmas:
            return Line(
                substitute_nodes(separated, dict(lemmas)),
                cite_identities(lemmas, "deviations", are_lemmas=True),
            )
        return None if separated == total else Line(separated, Reason("sum term by term"))

    def _substitute_linear_forms(self, node: Expression) -> Line | None:
        """In matrix notation, write each side of `node` as a constant matrix times the data."""
        data = forms.find_data_vector(node, self._knowledge)
        is_matrix_notation = self._knowledge.uses_matrices or not node.is_scalar
        if (
            data is None
            or not is_matrix_notation
            or any(side.find_nodes("entry", "sum") for side in node.operands)
        ):
            return None
        chains = [forms.write_linear_form(side, data, self._writer) for side in dict.fromkeys(node.operands)]
        changed = [chain for chain in chains if chain and chain.lines]
        if None in chains or not changed:
            return None
        result = substitute_nodes(node, {chain.start: chain.end for chain in changed})
        if len(changed) == 1 and len(changed[0].lines) == 1:
            return Line(result, changed[0].lines[0].reason)
        return Line(result, cite_identities(map(self._writer.record_lemma, changed), are_lemmas=True))

    def _substitute_quadratic_form(self, node: Expression) -> Line | None:
        """In matrix notation, write a named sum of squares under `node` as a form in the data."""
        data = forms.find_data_vector(node, self._knowledge)
        for side in node.operands if data and self._knowledge.uses_matrices else ():
            is_form = (
                side.kind == "name" and side.is_scalar and forms.compute_degree(side, self._knowledge) == 2
            )
            body = self._knowledge.unfold_name(side) if is_form else None
            if (
                data
                and body
                and body.kind != "product"
                and (chain := forms.write_quadratic_form(side, data, self._writer))
            ):
                reason = cite_identities([self._writer.record_lemma(chain)], are_lemmas=True)
                return Line(substitute_nodes(node, {side: chain.end}), reason)
        return None

    def _unfold_moment(self, node: Expression) -> Line | None:
        knowledge = self._knowledge
        if node.kind != "E" and (line := self._substitute_linear_forms(node)):
            return line
        if line := self._substitute_quadratic_form(node):
            return line
        for side in node.operands:
            if lemma := self._writer.prove_named_sum(side):
                return Line(
                    substitute_nodes(node, {side: lemma.right}), cite_identities([lemma], are_lemmas=True)
                )
        names = [name for name in node.find_nodes("name", "mean", "opaque") if name.random_symbols]
        sides = [name for name in names if name in node.operands and not knowledge.is_response(name)]
        for name in sorted(sides or names, key=knowledge.get_definition_order, reverse=True):
            if body := knowledge.unfold_name(name):
                return Line(substitute_nodes(node, {name: body}), describe_definition(name))
        return None

    def _apply_normal_theory(self, node: Expression) -> Line | None:
        """Apply a formula for a third or fourth moment, which holds for normal variables."""
        knowledge = self._knowledge
        degrees = [forms.compute_degree(side, knowledge) for side in node.operands]
        symbols = frozenset().union(*(side.random_symbols for side in node.operands))
        if max(degrees) != 2 or not knowledge.givens.are_jointly_normal(symbols):
            return None
        if (
            node.kind == "Var"
            and node.body.kind in ("name", "sum")
            and (scale := self.find_chi_square_scale(node.body))
        ):
            reason = Reason(
                r"{} is a $\chi^2$ variable, whose variance is twice its mean",
                (node.body / scale,),
                "chi-square-law",
            )
            return Line(build_number(2) * scale * rules.build_mean(node.body), reason)
        if any(
            side.kind != "word" for side, degree in zip(node.operands, degrees, strict=True) if degree == 2
        ):
            return None
        data = forms.find_data_vector(node, knowledge)
        if data is None or any(forms.compute_degree(side, knowledge) not in (1, 2) for side in node.operands):
            return None
        return self._expand_form_covariance(node, data)

    def _expand_form_covariance(self, node: Expression, data: Expression) -> Line | None:
        knowledge, two = self._knowledge, build_number(2)
        mean, variance = rules.build_mean(data), apply_function("Var", data)
        gradients, matrices = [], []
        for side in (node.operands[0], node.operands[-1]):
            if matrix := forms.get_form_matrix(side, data, knowledge):
                if not knowledge.are_equal(transpose_matrix(matrix), matrix):
                    matrix = (matrix + knowledge.transpose_factors(matrix)) / two
                matrices.append(matrix)
                gradients.append(two * matrix * mean)
            elif affine := algebra.split_affine(side, data):
                gradients.append(knowledge.transpose_factors(affine[0]))
            else:
                return None
        result = knowledge.transpose_factors(gradients[0]) * variance * gradients[1]
        if len(matrices) == 2:
            result = two * apply_function("tr", matrices[0] * variance * matrices[1] * variance) + result
        noun = "variance" if node.kind == "Var" else "covariance"
        return Line(
            result, Reason(f"the {noun} of a quadratic form in normal variables", lesson="chi-square-law")
        )

    def list_error_scales(self, form: Expression) -> list[Expression]:
        """Return the scalar factor of the variance of each random symbol in `form`."""
        distributions = self._knowledge.givens.distributions.items()
        variances = [
            item.source_moments[1] for symbol, item in distributions if symbol in form.random_symbols
        ]
        return [split_product(self._knowledge.convert_term(variance)).scale for variance in variances]

    def find_chi_square_scale(self, form: Expression) -> Expression | None:
        """Return an error variance c such that `form` / c has the first two moments of a χ² variable."""
        variance, mean = apply_function("Var", form), rules.build_mean(form)
        scales = self.list_error_scales(form)
        return next(
            (c for c in scales if self._knowledge.are_equal(variance, build_number(2) * c * mean)), None
        )
