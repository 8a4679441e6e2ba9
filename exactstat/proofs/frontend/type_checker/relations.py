"""From two sides and the sign between them to a statement."""

from fractions import Fraction

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language.statements import (
    COMPARISONS,
    NONCENTRAL_KINDS,
    DistributionRelation,
    MatrixProperty,
    Statement,
)
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    ConstantMatrix,
    DerivedForm,
    Division,
    EntryAccess,
    Exponentiation,
    FunctionApplication,
    GeneralizedInversion,
    Multiplication,
    RationalLiteral,
    SymbolReference,
    Term,
    Transposition,
    build_difference,
    build_integer,
)
from exactstat.proofs.core.language.traversal import iterate_source_terms
from exactstat.proofs.frontend.ambiguities import NONCENTRALITY_KEY, Ambiguity, Choices
from exactstat.proofs.frontend.symbols import SymbolTable, parse_identifier
from exactstat.proofs.frontend.type_checker.expressions import TypeChecker, run_type_check
from exactstat.proofs.frontend.type_checker.functions import strip_condition
from exactstat.proofs.frontend.type_checker.minimization import check_minimization
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError
from exactstat.proofs.frontend.type_checker.syntax import is_zero

LAWS: dict[str, tuple[DistributionRelation, int]] = {
    "N": ("normal", 2),
    "Normal": ("normal", 2),
    "NID": ("normal", 2),
    "MN": ("normal", 2),
    "MVN": ("normal", 2),
    "chi": ("chi-square", 1),
    "t": ("t", 1),
    "T": ("t", 1),
    "F": ("F", 2),
}
ORDERS: dict[str, MatrixProperty] = {
    **dict.fromkeys(("⪰", "⪯", ">=", "<="), "semidefinite"),
    **dict.fromkeys(("≻", "≺", ">", "<"), "definite"),
}
IID = "~ iid"


def check_types(
    table: SymbolTable,
    left: tree.Node,
    sign: str,
    right: tree.Node,
    location: SourceLocation,
    choices: Choices,
) -> Statement:
    """Return the statement `left sign right` under `choices`, or raise `ShapeError` or `MathError`."""
    return run_type_check(
        table, lambda checker: _check_relation(checker, left, sign, right, location), choices
    )


def _check_relation(
    checker: TypeChecker, left: tree.Node, sign: str, right: tree.Node, location: SourceLocation
) -> Statement:
    if sign in ("~", IID):
        [subject] = strip_condition(checker, (left,))
        distribution = _check_distribution(checker, checker.check_term(subject), right)
        return distribution if sign == "~" else _build_joint_distribution(distribution, location)
    if sign == "⊥":
        sides = checker.check_term(left), checker.check_term(right)
        if not all(side.random_symbols for side in sides):
            raise MathError("\\perp is independence, and a side is not random. Write u'v = 0.", location)
        are_alike = sides[0].shape == sides[1].shape != SCALAR and sides[0].shape[1] == ONE
        if are_alike and not checker.choices.is_usual(Ambiguity.PERPENDICULAR, None, location):
            return Statement("=", (Multiplication(Transposition(sides[0]), sides[1]), build_integer(0)))
        return Statement("independent", sides)
    [left], [right] = (strip_condition(checker, (node,)) for node in (left, right))
    if sign == "=" and (statement := check_minimization(checker, left, right)):
        return statement
    if sign not in (*COMPARISONS, *ORDERS):
        reason = "\\approx is read only between numbers." if sign == "≈" else f"{sign} is not read."
        raise MathError(reason, location)
    sides = checker.check_side(left), checker.check_side(right)
    if any(map(_is_arbitrary_inverse, sides)):
        checker.choices.record_ambiguity(Ambiguity.CHOSEN_INVERSE, location)
    is_matrix = ONE not in sides[0].shape and not all(map(is_zero, (left, right)))
    if sign in ORDERS and (sign not in COMPARISONS or (is_matrix and not is_zero(left))):
        checker.solver.unify_shapes(sides[0].shape, sides[1].shape, "compared with", location)
        if not checker.solver.unify_sizes(*sides[0].shape):
            raise MathError(f"{sign} is read only between square matrices.", location)
        if sign in COMPARISONS:
            checker.choices.record_ambiguity(Ambiguity.MATRIX_ORDER, location)
        is_reversed = sign[0] in "⪯≺<"
        larger, smaller = reversed(sides) if is_reversed else sides
        return Statement(
            ORDERS[sign],
            (larger if is_zero(left if is_reversed else right) else build_difference(larger, smaller),),
        )
    relation = next(relation for relation in COMPARISONS if relation == sign)
    if relation not in ("=", "!=") and not all(
        checker.solver.unify_sizes(size, ONE) for side in sides for size in side.shape
    ):
        raise MathError("Only scalars and square matrices can be ordered.", location)
    checker.solver.unify_shapes(sides[0].shape, sides[1].shape, "compared with", location)
    return Statement(relation, sides)


def _is_arbitrary_inverse(term: Term) -> bool:
    return isinstance(term, GeneralizedInversion) and not term.is_moore_penrose


def _build_joint_distribution(distribution: Statement, location: SourceLocation) -> Statement:
    """That the entries are independent too, which is a law of their whole vector."""
    subject, *parameters = distribution.sides
    if distribution.relation == "normal" and not any(parameter.free_indices for parameter in parameters):
        match subject:
            case SymbolReference(indices=(_, *_) as indices) if len(set(indices)) == len(indices):
                # The entries of a normal array are independent by its declaration.
                return distribution
            case EntryAccess(body=vector, indices=(_,)) if vector.shape[1] == ONE and not vector.free_indices:
                rows = vector.shape[0]
                fillings = ConstantMatrix("ones", (rows, ONE)), ConstantMatrix("identity", (rows, rows))
                return Statement("normal", (vector, *map(Multiplication, parameters, fillings, strict=False)))
    raise MathError("iid is read only for the entries of one name, with a normal law.", location)


def _check_distribution(checker: TypeChecker, subject: Term, node: tree.Node) -> Statement:
    """Type-check the distribution `node` of `subject`. A χ² may have a scale and a divisor."""
    divisors: list[tuple[str, tree.Node]] = []
    if isinstance(node, tree.Quotient):
        divisors, node = [("/", node.denominator)], node.numerator
    factors = list(node.factors) if isinstance(node, tree.Product) else [("", node)]
    if factors[-1][0] == "/":
        divisors.append(factors.pop())
    source_node: tree.Node | None = factors.pop()[1] if isinstance(factors[-1][1], tree.Bracketed) else None
    identifier = parse_identifier(factors.pop()[1]) if factors and factors[-1][0] != "/" else None
    if divisors:
        factors = [*(factors or [("", tree.Number(node.location, "1", Fraction(1)))]), *divisors]
    unread = MathError(
        "The laws that are read are N(m, V), \\chi^2_d, t_d and F_{a, b}. "
        "A noncentrality follows in brackets.",
        node.location,
    )
    if identifier is None or identifier.base not in LAWS or identifier.accents:
        raise unread
    distribution, count = LAWS[identifier.base]
    if (
        distribution == "chi-square"
        and identifier.subscript
        and source_node is not None
        and not checker.choices.is_usual(Ambiguity.TRAILING_SCALE, node, node.location)
    ):
        factors, source_node = [*factors, ("*" if factors else "", source_node)], None
    nodes = _list_parameter_nodes(source_node)
    if identifier.subscript and (source_node is None or distribution != "normal"):
        leading_nodes = _list_parameter_nodes(identifier.subscript.formula)
        if nodes and len(leading_nodes) != count:
            raise unread
        nodes = leading_nodes + nodes
    is_noncentral = distribution != "normal" and len(nodes) == count + 1
    superscripts = [script.text for script in identifier.superscripts]
    if is_noncentral and "'" in superscripts:
        superscripts.remove("'")
    if (
        len(nodes) != count + is_noncentral
        or superscripts != (["2"] if distribution == "chi-square" else [])
        or (factors and not superscripts)
    ):
        raise unread
    if factors:
        scale = checker.check_scalar(tree.Product(node.location, tuple(factors)), "a scale")
        if scale.random_symbols:
            raise MathError("The parameters of a law cannot be random.", node.location)
        subject = DerivedForm("scaled", (scale,), Division(subject, scale))
    rows, columns = subject.shape
    if columns != ONE or (distribution != "normal" and rows != ONE):
        raise ShapeError(
            f"The sizes clash: {checker.solver.describe_shape(subject.shape)} cannot have this law.",
            node.location,
        )
    if distribution == "normal" and identifier.subscript and source_node is not None:
        stated = checker.check_size(identifier.subscript.formula, identifier.location)
        checker.solver.unify_shapes((stated, ONE), subject.shape, "the law of", identifier.location)
    parameters = [checker.check_side(item) for item in nodes]
    for parameter, shape, item in zip(parameters, [(rows, ONE), (rows, rows), SCALAR], nodes, strict=False):
        checker.solver.unify_shapes(parameter.shape, shape, "the parameter in place of", item.location)
        if parameter.random_symbols:
            raise MathError("The parameters of a law cannot be random.", item.location)
    if not is_noncentral:
        return Statement(distribution, (subject, *parameters))
    if any(map(_is_probability, iterate_source_terms(parameters))):
        raise MathError("This may be a quantile. Write a noncentrality without α or decimals.", node.location)
    if distribution != "t":
        shift = parameters[-1]
        # A root is never negative, so its square is written to be defined only for `shift` ≥ 0.
        square = Exponentiation(FunctionApplication("sqrt", shift), 4)
        conventions = (shift, Multiplication(build_integer(2), shift), square)
        parameters[-1] = conventions[checker.choices.select_option(*NONCENTRALITY_KEY, node.location)]
    return Statement(NONCENTRAL_KINDS[distribution], (subject, *parameters))


def _list_parameter_nodes(node: tree.Node | None) -> list[tree.Node]:
    if isinstance(node, tree.Bracketed) and node.bracket in "({[":
        return list(node.items)
    return [] if node is None else [node]


def _is_probability(term: Term) -> bool:
    """Return whether `term` is a decimal or the scalar α, which beside a distribution give a quantile."""
    if isinstance(term, RationalLiteral):
        return term.value.denominator > 1
    return isinstance(term, SymbolReference) and term.is_scalar and term.symbol.name.base == "alpha"
