"""Parse a model formula in R's notation and expand it to terms, without reading data."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lark import Token, Tree

from exactstat.linear.formula.syntax import (
    CallExpression,
    FormulaExpression,
    FormulaSpan,
    NameExpression,
    build_expression,
    check_nesting_depth,
    expand_polynomial,
    get_span,
    normalize_operator,
    parse_text,
)

MAX_TERM_COUNT = 1024

NO_RESPONSE = FormulaExpression(FormulaSpan("", 0, 0))
"""The response of a design such as `~ a + b`."""

type VariableProduct = frozenset[FormulaExpression]


@dataclass(frozen=True)
class TermList:
    """Products of variables, in order. `intercept` is None unless the text adds or removes it."""

    products: tuple[VariableProduct, ...] = ()
    intercept: bool | None = None


@dataclass(frozen=True)
class ModelFormula:
    text: str
    response: FormulaExpression
    names: tuple[NameExpression, ...]
    """Every column name in the text, the response's first."""
    tree: Tree[Token]
    strata: tuple[tuple[str, ...], ...] = ()
    """The column names in each term of Error()."""
    factor_names: frozenset[str] = frozenset()
    """The columns that are factors even if they hold numbers."""

    @classmethod
    def from_text(
        cls, text: str, random_names: Collection[str] | None = None, *, allows_no_response: bool = False
    ) -> ModelFormula:
        """Parse `text`. It may have Error() only if `random_names`, the random factors, is not None."""
        is_design = allows_no_response and str(text).lstrip().startswith("~")
        tree = parse_text(text, "design" if is_design else "formula", "y ~ x1 + x2")
        response = NO_RESPONSE if is_design else build_expression(tree.children[0], text)
        terms = tree.children[-1]
        name_nodes = sorted(tree.find_data("name"), key=lambda node: node.meta.start_pos)
        # The values in C(g, ref=b) and poly(x, 2, raw=TRUE) name no column.
        option_value_ids = {id(argument.children[-1]) for argument in tree.find_data("argument")}
        names = [
            name
            for node in name_nodes
            if id(node) not in option_value_ids
            for name in build_expression(node, text).iterate_names()
        ]
        assert isinstance(terms, Tree)
        strata = _parse_strata(terms, text, is_allowed=random_names is not None)
        factor_names = frozenset(random_names or ()).union(*strata)
        return cls(text, response, tuple(names), terms, strata, factor_names)

    def expand_terms(self, column_names: Sequence[str]) -> tuple[list[tuple[FormulaExpression, ...]], bool]:
        """Return the terms, lower orders first, and whether there is an intercept.

        `.` expands to the `column_names` that the response does not use.
        """
        response_names = {name.name for name in self.response.iterate_names()}
        expander = _TermExpander(
            self.text, [column for column in column_names if column not in response_names], self.factor_names
        )
        terms = expander.expand_node(self.tree, depth=0)
        variables = list(expander.variables)
        for variable in variables:
            if variable == self.response and frozenset([variable]) in terms.products:
                raise variable.span.create_error(
                    f"{variable.label} is the response, so it cannot also be a predictor."
                )

        variable_indices = {variable: index for index, variable in enumerate(variables)}
        products = sorted(terms.products, key=len)
        return [
            tuple(sorted(product, key=variable_indices.__getitem__)) for product in products
        ], terms.intercept is not False


class _TermExpander:
    """Applies the term operators, and records the variables in order of first appearance."""

    def __init__(self, text: str, predictor_names: Sequence[str], factor_names: Collection[str] = ()) -> None:
        self.factor_names = factor_names
        self.text = text
        self.predictor_names = predictor_names
        self.variables: dict[FormulaExpression, None] = {}

    def expand_node(self, node: Any, depth: int) -> TermList:
        span = get_span(node, self.text)
        check_nesting_depth(depth, span)
        match node.data, node.children:
            case "terms", children:
                return self._expand_sum(children, span, depth)
            case "strata", [_, terms]:
                return TermList(self.expand_node(terms, depth + 1).products)
            case "constant", [number]:
                if number not in ("0", "1"):
                    raise span.create_error(
                        f"{number} is not a term: only the numbers 0 and 1 are. Put arithmetic inside I()."
                    )
                return TermList(intercept=number == "1")
            case "remaining_columns", _:
                return self._create_main_effects(
                    [NameExpression(span, name) for name in self.predictor_names], span
                )
            case "call", ["poly", *_]:
                return self._create_main_effects(expand_polynomial(node, self.text), span)
            case "interaction", [left, right]:
                return _deduplicate_terms(
                    _form_interactions(
                        self._expand_operand(left, depth), self._expand_operand(right, depth), span
                    ),
                    span,
                )
            case "crossing", [left, operator, right]:
                first, second = self._expand_operand(left, depth), self._expand_operand(right, depth)
                if operator == "/":
                    _reject_polynomial(left, span)
                    return _deduplicate_terms(
                        [*first, *_form_interactions([frozenset().union(*first)], second, span)], span
                    )
                return _deduplicate_terms([*first, *second, *_form_interactions(first, second, span)], span)
            case "term_power", [base, _, order]:
                return self._expand_power(base, order, span, depth)
        return self._create_main_effects([build_expression(node, self.text)], span)

    def _create_main_effects(self, variables: Sequence[FormulaExpression], span: FormulaSpan) -> TermList:
        variables = [
            CallExpression(variable.span, "C", variable)
            if isinstance(variable, NameExpression) and variable.name in self.factor_names
            else variable
            for variable in variables
        ]
        self.variables.update(dict.fromkeys(variables))
        return _deduplicate_terms((frozenset([variable]) for variable in variables), span)

    def _expand_sum(self, children: Sequence[Any], span: FormulaSpan, depth: int) -> TermList:
        products: dict[VariableProduct, None] = {}
        intercept = None
        is_addition = True
        for child in children:
            if isinstance(child, Token):
                is_addition = normalize_operator(child) == "+"
                continue
            operand = self.expand_node(child, depth + 1)
            if operand.intercept is not None:
                intercept = operand.intercept == is_addition
            for product in operand.products:
                if is_addition:
                    products[product] = None
                else:
                    products.pop(product, None)
        return TermList(_deduplicate_terms(products, span).products, intercept)

    def _expand_operand(self, node: Any, depth: int) -> Sequence[VariableProduct]:
        """Expand `node`, an operand of `:`, `*`, `/` or `^`."""
        terms = self.expand_node(node, depth + 1)
        if terms.intercept is not None:
            raise get_span(node, self.text).create_error(
                "A number cannot be part of an interaction. Put arithmetic inside I(), as in I(1/x)."
            )
        return terms.products

    def _expand_power(self, base: Any, order: Token, span: FormulaSpan, depth: int) -> TermList:
        _reject_polynomial(base, span)
        products = self._expand_operand(base, depth)
        if len(products) == 1:
            raise span.create_error(
                f"In a formula, ^ makes interactions, not powers. Write I({span.text}) for the power."
            )
        if not order.isdigit() or len(order) > 3 or int(order) < 1:
            raise get_span(order, self.text).create_error(
                f"The interaction order must be an integer from 1 to 999, not {order}."
            )

        expansion = TermList(tuple(products))
        for _ in range(min(int(order), len(products)) - 1):
            expansion = _deduplicate_terms(
                [*expansion.products, *_form_interactions(expansion.products, products, span)], span
            )
        return expansion


def _parse_strata(terms: Tree[Token], text: str, *, is_allowed: bool) -> tuple[tuple[str, ...], ...]:
    """Return the column names in each term of the Error() in `terms`, if there is one."""
    nodes = list(terms.find_data("strata"))
    if not nodes:
        return ()
    node, children = nodes[-1], terms.children
    span = get_span(node, text)
    if not is_allowed:
        raise span.create_error("Error() declares strata, which only the formula of anova may have.")
    index = next((index for index, child in enumerate(children) if child is node), None)
    if len(nodes) > 1 or index is None or (index and children[index - 1] != "+"):
        raise span.create_error("A formula takes one Error(), added to the rest: y ~ a*b + Error(block/a).")

    def expand_names(tree: Any) -> list[list[str | None]]:
        expander = _TermExpander(text, [])
        return [
            [_get_factor_name(variable) for variable in expander.variables if variable in product]
            for product in expander.expand_node(tree, depth=0).products
        ]

    products = expand_names(node)
    if not products or any(None in product for product in products):
        raise span.create_error("Error() takes the names of factors, as in Error(block/plot).")
    fixed_tree = Tree("terms", [*children[:index], *children[index + 1 :]], terms.meta)
    fixed_products = list(map(set, expand_names(fixed_tree)))
    strata = tuple(tuple(filter(None, product)) for product in products)
    for stratum in strata:
        if set(stratum) in fixed_products:
            raise span.create_error(
                f"The stratum {':'.join(stratum)} is also a fixed term, which leaves it no "
                "degrees of freedom. Write it only inside Error(), or only outside."
            )
    return strata


def _get_factor_name(variable: FormulaExpression) -> str | None:
    """Return the column of `variable` if it is a name or C(name)."""
    if isinstance(variable, CallExpression) and variable.function == "C":
        variable = variable.argument
    return variable.name if isinstance(variable, NameExpression) else None


def _reject_polynomial(node: Tree[Token], span: FormulaSpan) -> None:
    """Raise `InputError` if `node` calls poly().

    R treats poly() as one term, so it never forms products of the powers as `^` and `/` would here.
    """
    if any(call.children[0] == "poly" for call in node.find_data("call")):
        raise span.create_error(
            "poly() cannot be raised to a power or nested in. Write the interactions with * or :."
        )


def _form_interactions(
    left: Sequence[VariableProduct], right: Sequence[VariableProduct], span: FormulaSpan
) -> Sequence[VariableProduct]:
    return _deduplicate_terms((first | second for first in left for second in right), span).products


def _deduplicate_terms(products: Iterable[VariableProduct], span: FormulaSpan) -> TermList:
    unique_products: dict[VariableProduct, None] = {}
    for product in products:
        unique_products[product] = None
        if len(unique_products) > MAX_TERM_COUNT:
            raise span.create_error(
                f"The formula expands to more than {MAX_TERM_COUNT:,} terms, which is the limit."
            )
    return TermList(tuple(unique_products))
