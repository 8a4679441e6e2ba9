"""From the tree of a formula as written to its typed tree."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language import derived_forms
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    Addition,
    ConstantMatrix,
    DefinitionReference,
    DerivedForm,
    Division,
    Multiplication,
    RationalLiteral,
    Size,
    SizeValue,
    Summation,
    Term,
    Transposition,
)
from exactstat.proofs.frontend.ambiguities import Ambiguity, Choices
from exactstat.proofs.frontend.symbols import Identifier, SymbolTable, parse_identifier
from exactstat.proofs.frontend.type_checker import syntax
from exactstat.proofs.frontend.type_checker.calls import (
    check_call,
    check_evaluation,
    check_labelled_call,
    reject_function_value,
)
from exactstat.proofs.frontend.type_checker.ellipses import convert_runs_to_sums
from exactstat.proofs.frontend.type_checker.functions import (
    check_determinant,
    check_function,
    check_variance_operator,
)
from exactstat.proofs.frontend.type_checker.operand_extent import is_function
from exactstat.proofs.frontend.type_checker.operators import (
    check_derivative,
    check_sum,
    consume_factors,
    record_sum_extent,
    validate_divisor,
)
from exactstat.proofs.frontend.type_checker.partitions import check_grid, check_row
from exactstat.proofs.frontend.type_checker.references import NameResolver
from exactstat.proofs.frontend.type_checker.scripts import (
    apply_scripts,
    apply_shape_subscript,
    apply_superscripts,
    build_root,
    check_real_operand,
)
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError, ShapeSolver

MAX_TERM_HEIGHT = 100
MAX_TERM_DEGREE = 600
MAX_LITERAL_SIZE = 1000

type Factor = tuple[str, tree.Node | Identifier]


def run_type_check[T](table: SymbolTable, check: Callable[[TypeChecker], T], choices: Choices) -> T:
    """Run `check` twice: to collect and solve the size constraints, and then with the sizes in place.

    While `table.shared_solver` is set, only the constraints are collected.
    """
    solver = table.shared_solver or ShapeSolver(table, choices)
    checker = TypeChecker(table, solver, choices)
    result = check(checker)
    if table.shared_solver:
        return result
    for index in checker.free.values():
        checker.apply_default_range(index)
    checker.validate_default_ranges()
    solver.resolve_unknowns(table.only_size)
    return check(TypeChecker(table, solver, choices)) if solver.asked else result


class TypeChecker(NameResolver):
    def check_term(self, node: tree.Node) -> Term:
        node = syntax.unwrap_brackets(node)
        if isinstance(node, tree.Terms):
            return self._check_terms(node)
        factors = self.join_subscripts(node.factors) if isinstance(node, tree.Product) else [("", node)]
        return self.check_product(
            [fragment for factor in factors for fragment in self.split_factor(*factor)], node.location
        )

    def check_side(self, node: tree.Node) -> Term:
        """Type-check one side of a relation. A literal 0 takes the expected shape."""
        if syntax.is_zero(node):
            return self.build_constant("zero", None, node.location)
        return self.check_term(node)

    def check_scalar(self, node: tree.Node, what: str) -> Term:
        return self._require_scalar(self.check_term(node), what, node.location)

    def check_size(self, node: tree.Node | None, location: SourceLocation) -> Size:
        term = node and self.check_term(node)
        while isinstance(term, DefinitionReference) and not term.indices:
            term = term.definition.body
        match term:
            case RationalLiteral(value=value) if value.denominator == 1 and 1 <= value <= MAX_LITERAL_SIZE:
                return Size(offset=int(value))
            case SizeValue(size=size):
                return size
            case Addition(terms=((1, SizeValue(size=size)), (1, RationalLiteral(value=value)))) if (
                value in range(1, 10)
            ):
                return size._replace(offset=size.offset + int(value))
        raise MathError("This is not a size. A sum must run over the whole range of its index.", location)

    def _require_scalar(self, checked_term: Term, what: str, location: SourceLocation) -> Term:
        if not all(self.solver.unify_sizes(size, ONE) for size in checked_term.shape):
            raise ShapeError(
                f"The sizes clash: {what} must be a scalar, not {self._describe_shape(checked_term)}.",
                location,
            )
        return checked_term

    def _describe_shape(self, checked_term: Term) -> str:
        return self.solver.describe_shape(checked_term.shape)

    def _check_terms(self, node: tree.Terms) -> Term:
        if any(sign == "±" for sign, _ in node.terms):
            raise MathError("± is not read. State each end by itself.", node.location)
        for sign, source_node in node.terms:
            if sign == "-" and isinstance(source_node, tree.Bracketed) and len(source_node.items) == 1:
                syntax.validate_group(source_node)
        terms = convert_runs_to_sums(node.terms, self.table)
        in_use = set(self.free)
        parts = [self.check_side(part) for _, part in terms]
        record_sum_extent(self, node, parts, in_use)
        parts = self._broadcast_scalars(parts, node.location)
        for part, (_, source_node) in zip(parts, terms, strict=True):
            self.solver.unify_shapes(part.shape, parts[0].shape, "added to", source_node.location)
        signs = [1 if sign == "+" else -1 for sign, _ in terms]
        if signs == [1]:
            return parts[0]
        return self.validate_limits(Addition(tuple(zip(signs, parts, strict=True))), node.location)

    def _broadcast_scalars(self, parts: list[Term], location: SourceLocation) -> list[Term]:
        """Convert each scalar that is added to a column into a constant column."""
        columns = [part for part in parts if part.shape[1] == ONE and not part.is_scalar]
        scalars = [part for part in parts if part.is_scalar]
        if not (columns and scalars):
            return parts
        if not all(map(_is_mean, scalars)) and self.choices.is_usual(Ambiguity.BROADCAST, None, location):
            return parts
        ones = ConstantMatrix("ones", columns[0].shape)
        return [Multiplication(part, ones) if part.is_scalar else part for part in parts]

    def split_factor(self, sign: str, node: tree.Node) -> list[Factor]:
        """Split `node` into its factors: Xb has two, as does a bold 11'."""
        digits = node.base if isinstance(node, tree.Scripted) else node
        if isinstance(digits, tree.Number) and digits.text == "11" and isinstance(node, tree.Scripted):
            ones = replace(digits, text="1", value=Fraction(1), bold=True)
            if digits.bold or any(script.text in ("'", "T") for script in node.superscripts):
                return [(sign, ones), ("", replace(node, base=ones))]
        identifier = parse_identifier(node)
        names = self.split_letter_run(identifier) if identifier else []
        syntax.validate_scripted_group(node, is_several=len(names) > 1)
        if identifier is None:
            return [(sign, node)]
        if identifier.base == "Sigma" and not (identifier.accents or self.table.has_base("Sigma")):
            sigma = tree.Operator(node.location, "sum")
            return [(sign, replace(node, base=sigma) if isinstance(node, tree.Scripted) else sigma)]
        first, *others = names
        return [(sign, first), *(("", other) for other in others)]

    def check_product(self, factors: Sequence[Factor], location: SourceLocation) -> Term:
        if not factors:
            raise MathError("Something is missing after this.", location)
        match factors[-1][1]:
            case tree.Scripted(base=tree.Operator(name="at")) as bar:
                return check_evaluation(self, self.check_product(factors[:-1], location), bar)
        for (before, left), (sign, right) in pairwise(factors):
            if not sign and before != "/":
                syntax.validate_adjacent_numbers(left, right)
        rest = list(factors)
        result, last_sign = self.consume_factor(rest), ""
        while rest:
            sign, source_node = rest[0]
            location = source_node.location
            if sign != "/" and not result.is_scalar and syntax.is_zero(rest[0][1]):
                factor = self.build_constant("zero", None, rest.pop(0)[1].location)
            else:
                factor = self.consume_factor(rest)
            if sign != "/":
                result = self._multiply_next(result, sign, factor, rest, location)
            elif rest and not rest[0][0]:
                raise MathError("a / b c is ambiguous. Write a / (b c) or (a / b) c.", location)
            else:
                if _is_sum(source_node):
                    validate_divisor(factor, location)
                if last_sign == "/":
                    self.choices.record_ambiguity(Ambiguity.REPEATED_DIVISION, location)
                result = Division(result, self._require_scalar(factor, "a divisor", location))
            last_sign = sign
            self.validate_limits(result, location)
        return self.validate_limits(result, location)

    def _multiply_next(
        self, left: Term, sign: str, right: Term, rest: list[Factor], location: SourceLocation
    ) -> Term:
        """Products are read from the left, except where only a dot product or a scalar in the middle fits."""
        try:
            return self._multiply_terms(left, right, location)
        except ShapeError:
            if (
                sign == "*"
                and left.shape[1] == ONE
                and self.solver.unify_sizes(left.shape[0], right.shape[0])
            ):
                while right.shape[1] != ONE and rest and not rest[0][0]:
                    right = self._multiply_terms(right, self.consume_factor(rest), location)
                if right.shape[1] == ONE:
                    return Multiplication(Transposition(left), right)
            while right.shape[0] == ONE and not right.is_scalar and rest and not rest[0][0]:
                right = self._multiply_terms(right, self.consume_factor(rest), location)
            if right.is_scalar:
                return Multiplication(left, right)
            raise

    def _multiply_terms(self, left: Term, right: Term, location: SourceLocation) -> Term:
        is_scaling = SCALAR in (tuple(map(self.solver.resolve_size, part.shape)) for part in (left, right))
        if not (is_scaling or self.solver.unify_sizes(left.shape[1], right.shape[0])):
            shapes = f"{self._describe_shape(left)} cannot be multiplied by {self._describe_shape(right)}"
            raise ShapeError(f"The sizes clash: {shapes}.", location)
        return Multiplication(left, right)

    def consume_factor(self, rest: list[Factor]) -> Term:
        """Read one factor off the list. A function takes the next too, and a sum or a derivative all."""
        _, node = rest.pop(0)
        if isinstance(node, Identifier):
            if call := check_labelled_call(self, node, rest):
                return call
            if is_function(self, node):
                return check_function(self, node, rest)
            return check_variance_operator(self, node, rest) or check_call(self, node, rest)
        if _is_sum(node):
            return check_sum(self, node, consume_factors(rest))
        if isinstance(node, tree.Scripted) and getattr(node.base, "name", "") == "prod":
            return self._check_indexed_product(node, consume_factors(rest))
        if derivative := check_derivative(self, node, rest):
            return derivative
        checked_term = self._check_factor(node)
        if isinstance(node, tree.Bracketed):
            reject_function_value(self, checked_term, rest)
        return checked_term

    def _check_indexed_product(self, node: tree.Scripted, factors: list[Factor]) -> Term:
        """Type-check the product sign `node`, whose limits are read as those of a sum."""
        has_one_index = node.subscript and node.subscript.signs[1:] in ((), ("=", "1"))
        total = check_sum(self, node, factors) if has_one_index else None
        if not isinstance(total, Summation):
            raise MathError("A product must run over the whole range of one index.", node.location)
        body = total.body
        if (
            factors[1:]
            and isinstance(body, Multiplication | Division)
            and total.index in body.free_indices - body.parts[-1].free_indices
        ):
            self.choices.record_ambiguity(Ambiguity.PRODUCT_EXTENT, node.location)
        return derived_forms.build_product(total.index, check_real_operand(self, body, node.location))

    def _check_factor(self, node: tree.Node) -> Term:
        match node:
            case tree.Number(value=0 | 1 as value, bold=True):
                return self.build_constant("ones" if value else "zero", None, node.location)
            case tree.Number(value=value):
                return RationalLiteral(value)
            case tree.Scripted(base=tree.Number(value=0 | 1 as value) as base, subscript=subscript) if (
                base.bold or subscript or node.superscripts[0].text in ("'", "T")
            ):
                kind, superscripts = "ones" if value else "zero", node.superscripts
                if subscript and "*" in subscript.signs:
                    return apply_shape_subscript(
                        self, self.build_constant(kind, None, node.location), subscript, superscripts
                    )
                size = self.check_size(subscript.formula, subscript.location) if subscript else None
                return apply_superscripts(self, self.build_constant(kind, size, node.location), superscripts)
            case tree.Scripted(base=base):
                return apply_scripts(
                    self,
                    self.check_product(self.split_factor("", base), node.location),
                    node.subscript,
                    node.superscripts,
                    bracketed=True,
                )
            case tree.Bracketed():
                return self._check_brackets(node)
            case tree.Quotient(numerator=top, denominator=bottom):
                return Division(self.check_term(top), self.check_scalar(bottom, "a divisor"))
            case tree.Radical(body=body):
                return build_root(self.check_term(body), node.location)
            case tree.Grid(rows=rows):
                return check_grid(self, rows, node.location)
            case tree.Terms():
                return self._check_terms(node)
        raise MathError("This is not read as a formula.", node.location)

    def _check_brackets(self, node: tree.Bracketed) -> Term:
        if row := check_row(self, node):
            return row
        match node.bracket, node.items:
            case "⟨", (left, right):
                return self._check_inner_product(self.check_side(left), self.check_side(right), node.location)
            case "|", (enclosed,):
                return self._check_bars(enclosed, node.location)
            case "‖", (enclosed,):
                body = self.check_term(enclosed)
                if ONE not in body.shape:
                    raise MathError("The norm of a matrix is not read. Write tr(A'A).", node.location)
                return derived_forms.build_norm(body)
            case "(" | "[" | "{" | "\\{", (enclosed,):
                syntax.validate_group(node)
                return self.check_term(enclosed)
        raise MathError("This is not read as a formula.", node.location)

    def _check_inner_product(self, first: Term, second: Term, location: SourceLocation) -> Term:
        # Between numbers, the brackets may be a vector, or the mean of a product.
        has_number = (first.is_scalar or second.is_scalar) and 1 not in self.table.literals
        if has_number or not all(self.solver.unify_sizes(part.shape[1], ONE) for part in (first, second)):
            raise MathError("An inner product is read only between columns.", location)
        self.solver.unify_shapes(first.shape, second.shape, "paired with", location)
        return Multiplication(Transposition(first), second)

    def _check_bars(self, enclosed: tree.Node, location: SourceLocation) -> Term:
        body = self.check_term(enclosed)
        if not body.is_scalar and ONE in body.shape:
            if not self.table.is_inferred:
                raise MathError("Write the length of a vector as \\|v\\|.", location)
            return derived_forms.build_norm(body)
        if not body.is_scalar or isinstance(enclosed, tree.Grid):
            return check_determinant(self, body, location)
        if body.symbols and body.symbols <= self.table.narrow_matrices:
            raise MathError("These bars may be a determinant or a size. Write \\det or \\|..\\|.", location)
        return derived_forms.build_norm(body)

    def validate_limits(self, checked_term: Term, location: SourceLocation) -> Term:
        if checked_term.height > MAX_TERM_HEIGHT or checked_term.degree_bound > MAX_TERM_DEGREE:
            raise MathError("This formula is too deep, or of too high a degree, to be checked.", location)
        return checked_term


def _is_sum(node: tree.Node | Identifier) -> bool:
    base = node.base if isinstance(node, tree.Scripted) else node
    return isinstance(base, tree.Operator) and base.name == "sum"


def _is_mean(term: Term) -> bool:
    if isinstance(term, DefinitionReference):
        return "bar" in term.definition.name.accents
    return isinstance(term, DerivedForm) and term.kind == "mean"
