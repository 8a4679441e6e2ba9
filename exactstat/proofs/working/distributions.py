"""Find the distribution of a statistic from its linear and quadratic parts."""

from collections.abc import Sequence
from typing import NamedTuple

from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.working import algebra, forms
from exactstat.proofs.working.displays import DisplayBuilder, WorkingLine
from exactstat.proofs.working.expression import (
    MOMENT_KINDS,
    Expression,
    add_terms,
    apply_function,
    build_number,
    list_terms,
    rebuild_node,
    split_product,
    transpose_matrix,
)
from exactstat.proofs.working.lines import Identity, Line, Reason
from exactstat.proofs.working.rewriting import substitute_nodes

ZERO, UNIT = build_number(0), build_number(1)


class _Part(NamedTuple):
    """`lines` give the distribution of `value`: its degrees of freedom `df` and its noncentrality `shift`."""

    value: Expression
    df: Expression
    shift: Expression
    lines: list[WorkingLine]


class DistributionWriter:
    """Adds displays to `builder`. Each method raises `UnsupportedExpressionError` where it cannot go on."""

    def __init__(self, builder: DisplayBuilder) -> None:
        self._builder, self._writer, self._knowledge = builder, builder.writer, builder.writer.knowledge

    def write_distribution(self, statistic: Expression) -> None:
        knowledge = self._knowledge
        if not statistic.random_symbols:
            raise UnsupportedExpressionError("It is not random, so it has no distribution.")
        if not knowledge.givens.are_jointly_normal(statistic.random_symbols):
            raise UnsupportedExpressionError("Its random symbols are not given as jointly normal.")
        if forms.compute_degree(statistic, knowledge) == 1:
            self._builder.add_display([self._write_normal(statistic)], "So")
            return
        factors = self._list_random_factors(statistic)
        exponents = sorted(
            exponent * forms.compute_degree(base, knowledge) for base, exponent in factors.items()
        )
        top, bottom = max(factors, key=factors.__getitem__), min(factors, key=factors.__getitem__)
        if exponents == [4]:
            self._write_scaled_chi_square(statistic, top ** (factors[top] // 2))
        elif exponents == [-2, 2]:
            self._write_ratio(statistic, top, bottom ** -factors[bottom])
        elif exponents == [-4, 4]:
            self._write_ratio(statistic, top ** (factors[top] // 2), bottom ** (-factors[bottom] // 2))
        else:
            raise UnsupportedExpressionError("It is not a linear form, a quadratic form or a ratio of those.")

    def write_independence(self, left: Expression, right: Expression) -> WorkingLine:
        """Show that the linear forms behind `left` and `right` are uncorrelated."""
        chain = self._writer.evaluate_expression(
            apply_function("Cov", *map(self._find_linear_part, (left, right)))
        )
        if not chain.end.is_zero:
            self._builder.add_chain(chain)
            raise UnsupportedExpressionError("The covariance of its parts was not shown to be 0.")
        lemma = self._writer.record_lemma(chain)
        extension = " and likewise across indices" * all(side.free_indices for side in chain.start.operands)
        reason = Reason(
            "{}" + extension + ", and uncorrelated normal variables are independent",
            (lemma,),
            "independence",
            lemmas=(lemma,),
        )
        return self._builder.build_line("independent", (left, right), reason)

    def _find_linear_part(self, statistic: Expression) -> Expression:
        """Return a linear form of which `statistic` is a function, or else `statistic`."""
        if forms.compute_degree(statistic, self._knowledge) == 1:
            return algebra.partition_scalars(statistic, lambda base: base.random_symbols)[1]
        parts = [item for item in statistic.operands if item.random_symbols]
        parts = parts or [*filter(None, [self._knowledge.unfold_name(statistic)])]
        if (
            statistic.kind == "word"
            and len(statistic.operands) == 2
            and transpose_matrix(statistic.body) == statistic.operands[1]
        ):
            return statistic.operands[1]
        if lemma := self._writer.prove_named_sum(statistic):
            parts = [lemma.right] if lemma.right.kind == "product" else parts
        if statistic.kind != "word" and len(parts) == 1 and parts[0]:
            return self._find_linear_part(parts[0])
        data = forms.find_data_vector(statistic, self._knowledge)
        chain = data and forms.write_quadratic_form(statistic, data, self._writer)
        if data and chain and (matrix := forms.get_form_matrix(chain.end, data, self._knowledge)):
            return matrix * data
        raise UnsupportedExpressionError("It was not written as a function of a linear form.")

    def _list_random_factors(self, statistic: Expression) -> dict[Expression, int]:
        """Return the random factors of the square of `statistic`, with names for multiples written out."""

        def unfold_multiple(node: Expression) -> Expression | None:
            body = self._knowledge.unfold_name(node) if node.kind == "name" and node.random_symbols else None
            is_multiple = body and body.kind in ("product", "power", "sqrt", "name")
            if body and is_multiple and forms.compute_degree(node, self._knowledge) > 1:
                return unfold_factors(body)
            return None

        def unfold_factors(node: Expression) -> Expression:
            if node.kind in ("product", "power", "sqrt"):
                return rebuild_node(node, [unfold_factors(operand) for operand in node.operands])
            return unfold_multiple(node) or node

        scalars = split_product(unfold_factors(statistic) ** 2).scalars if statistic.is_scalar else {}
        factors = {
            (base**2 if base.kind == "norm" else base): exponent // 2 if base.kind == "norm" else exponent
            for base, exponent in scalars.items()
            if base.random_symbols
        }
        return factors or {statistic: 1}

    def _evaluate_moment(self, kind: str, body: Expression) -> Identity:
        chain = self._writer.evaluate_expression(apply_function(kind, body))
        if chain.end.find_nodes(*MOMENT_KINDS):
            self._builder.add_chain(chain)
            raise UnsupportedExpressionError("No rule gives this moment.")
        return self._writer.record_lemma(chain)

    def _write_normal(self, form: Expression) -> WorkingLine:
        moments = self._evaluate_moment("E", form), self._evaluate_moment("Var", form)
        reason = Reason("a linear function of normal variables is normal", lesson="t-law", lemmas=moments)
        return self._builder.build_line("normal", (form, moments[0].right, moments[1].right), reason)

    def _write_unit_normal(self, form: Expression) -> _Part:
        """Divide the linear `form` by its standard deviation. The shift of the result is its mean."""
        mean, variance = self._evaluate_moment("E", form), self._evaluate_moment("Var", form)
        deviation = apply_function("sqrt", variance.right)
        shift = mean.right / deviation
        reason = Reason(
            "linear in normal variables, and scaled to variance 1", lesson="t-law", lemmas=(variance, mean)
        )
        line = self._builder.build_line("normal", (form / deviation, shift, UNIT), reason)
        return _Part(form / deviation, UNIT, shift, [line])

    def _build_family_line(
        self, family: str, sides: Sequence[Expression], shift: Expression, reason: Reason
    ) -> WorkingLine:
        """State that `sides` are a statistic and its degrees of freedom, with noncentrality `shift`."""
        if shift.is_zero:
            return self._builder.build_line(family, sides, reason)
        return self._builder.build_line(f"noncentral {family}", (*sides, shift), reason)

    def _write_chi_square(self, form: Expression) -> _Part:
        """Divide the quadratic `form` by its scale, and show that the result is χ²."""
        lemma = self._writer.prove_named_sum(form)
        square = lemma.right if lemma and lemma.right.kind == "product" else form
        _, core = algebra.partition_scalars(square, lambda base: base.random_symbols)
        if core.kind == "power" and core.body.kind != "norm":
            normal = self._write_unit_normal(core.body)
            scaled, reason = normal.value**2 / square * form, Reason("its square", lesson="t-squared-is-f")
            if lemma and square != form:
                reason = Reason("its square, with {}", (lemma,), reason.lesson, lemmas=(lemma,))
            line = self._build_family_line("chi-square", (scaled, UNIT), normal.shift**2, reason)
            return _Part(scaled, UNIT, normal.shift**2, [*normal.lines, line])
        mean = self._evaluate_moment("E", form)
        scale, df, shift = self._split_mean(form, mean)
        text = "an idempotent form in normal variables, whose mean gives its parameters"
        reason = self._write_idempotent_form(form) or Reason(text, lesson="chi-square-law", lemmas=(mean,))
        return _Part(
            form / scale,
            df,
            shift,
            [self._build_family_line("chi-square", (form / scale, df), shift, reason)],
        )

    def _split_mean(self, form: Expression, mean: Identity) -> tuple[Expression, Expression, Expression]:
        """Return c, d and λ such that `form` has the mean and variance of c χ²(d, λ)."""
        scales = self._writer.moments.list_error_scales(form)
        symbols = frozenset().union(*(scale.symbols for scale in scales))
        terms = list_terms(algebra.expand_brackets(mean.right, lambda bracket: bracket.symbols & symbols))
        signal = add_terms([ZERO, *(term for term in terms if not term.symbols & symbols and term.symbols)])
        noise = add_terms([ZERO, *(term for term in terms if term not in list_terms(signal))])
        brackets = [item for item in noise.find_nodes("addition") if item.symbols & symbols]
        for scale in (*scales, UNIT, *brackets):
            variance = build_number(2) * scale * (noise + build_number(2) * signal)
            if self._knowledge.are_equal(apply_function("Var", form), variance):
                return scale, self._writer.simplify_expression(noise / scale).end, signal / scale
        self._builder.add_chain(self._writer.lemmas[mean])
        raise UnsupportedExpressionError("It was not written as a multiple of a χ² variable.")

    def _write_idempotent_form(self, form: Expression) -> Reason | None:
        """Cite lemmas that `form` is y'Ay with A idempotent, and that give the parameters of its χ²."""
        writer, knowledge = self._writer, self._knowledge
        data = forms.find_data_vector(form, knowledge)
        chain = forms.write_quadratic_form(form, data, writer) if data and knowledge.uses_matrices else None
        matrix = chain and data and forms.get_form_matrix(chain.end, data, knowledge)
        if not (chain and data and matrix and knowledge.are_equal(matrix * matrix, matrix)):
            return None
        text, shifts = "its matrix is idempotent, and {}", []
        if model := knowledge.unfold_name(data):
            noise = add_terms([term for term in list_terms(model) if term.random_symbols])
            mean = model - noise
            lemma = Identity(matrix * mean, matrix * (noise - noise))
            if knowledge.are_equal(*lemma) and writer.prove_lemma(lemma):
                reason = Reason("{}, and {}", (Identity(data, model), lemma), lemmas=(lemma,))
                chain = chain.extend([Line(substitute_nodes(chain.end, {data: noise}), reason)])
            elif (shift := writer.simplify_expression(transpose_matrix(mean) * matrix * mean)).lines:
                text = "its matrix is idempotent, {}, and at the mean {}"
                shifts.append(writer.record_lemma(shift))
        square = Identity(matrix * matrix, matrix)
        trace = writer.simplify_expression(apply_function("tr", matrix))
        writer.prove_lemma(square)
        parameters = writer.record_lemma(trace), *shifts
        lemmas = writer.record_lemma(chain), square, *parameters
        return Reason(text, parameters, "chi-square-law", lemmas=lemmas)

    def _write_scaled_chi_square(self, statistic: Expression, form: Expression) -> None:
        value, df, shift, lines = self._write_chi_square(form)
        scaled = (
            statistic / self._writer.simplify_expression(self._cancel_random_factors(statistic / value)).end
        )
        if scaled != value:
            lines.append(
                self._build_family_line("chi-square", (scaled, df), shift, Reason("the same quantity"))
            )
        self._builder.add_display(lines, "So")

    def _cancel_random_factors(self, ratio: Expression) -> Expression:
        names = [name for name in ratio.find_nodes("name") if name.random_symbols]
        name = max(names, key=self._knowledge.get_definition_order, default=None)
        body = name and self._knowledge.unfold_name(name)
        return self._cancel_random_factors(substitute_nodes(ratio, {name: body})) if name and body else ratio

    def _write_ratio(self, statistic: Expression, numerator: Expression, denominator: Expression) -> None:
        """Show that `statistic` is t, if its `numerator` is linear, and otherwise F."""
        # The lemmas of a ratio are the results of earlier questions.
        self._builder.direct_line_limit = 0
        is_t = forms.compute_degree(numerator, self._knowledge) == 1
        top = self._write_unit_normal(numerator) if is_t else self._write_chi_square(numerator)
        bottom = self._write_chi_square(denominator)
        self._builder.add_display(
            [*top.lines, *bottom.lines, self.write_independence(numerator, denominator)], "So"
        )
        if is_t:
            family, dfs, ratio = (
                "t",
                [bottom.df],
                top.value / apply_function("sqrt", bottom.value / bottom.df),
            )
            reason = Reason(
                r"a normal over the root of an independent $\chi^2$ per degree of freedom", lesson="t-law"
            )
        else:
            family, dfs, ratio = "F", [top.df, bottom.df], top.value / top.df / (bottom.value / bottom.df)
            reason = Reason(
                r"a ratio of independent $\chi^2$ variables, each per degree of freedom", lesson="f-law"
            )
        if not bottom.shift.is_zero or not self._knowledge.are_equal(statistic**2, ratio**2):
            raise UnsupportedExpressionError(
                f"Its denominator is noncentral, or it is not scaled as {family} is."
            )
        line = self._build_family_line(family, (statistic, *dfs), top.shift, reason)
        self._builder.add_display([line], "The scale cancels in the ratio, which leaves")
