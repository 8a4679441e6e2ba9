"""Reading means, variances, traces, ranks, determinants, logarithms and exponentials."""

from dataclasses import replace

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language import derived_forms
from exactstat.proofs.core.language.terms import (
    ONE,
    SCALAR,
    ConstantMatrix,
    DerivedForm,
    Division,
    EntryAccess,
    Expectation,
    FunctionApplication,
    Multiplication,
    SizeValue,
    Symbol,
    SymbolName,
    SymbolReference,
    Term,
    Transposition,
    build_difference,
    build_integer,
)
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.symbols import Identifier, parse_identifier
from exactstat.proofs.frontend.type_checker.ellipses import Run, collapse_runs, is_dots
from exactstat.proofs.frontend.type_checker.operand_extent import (
    VISIBLE_BRACKETS,
    continues_product,
    describe_extent_ambiguity,
    is_compound,
    is_function,
    measure_operand,
)
from exactstat.proofs.frontend.type_checker.partitions import check_diagonal
from exactstat.proofs.frontend.type_checker.references import FUNCTIONS
from exactstat.proofs.frontend.type_checker.scripts import apply_scripts, build_root, check_real_operand
from exactstat.proofs.frontend.type_checker.syntax import unwrap_brackets
lazy from exactstat.proofs.frontend.type_checker.expressions import Factor, TypeChecker

MAX_EXPANDED_DETERMINANT_SIZE = 4
MOMENTS = ("E", "Var", "Cov", "SD", "SE", "Corr")

# The names under which a standard model declares what an estimated moment needs.
ERROR_VARIANCE = SymbolName("sigma", subscript=tuple("error"), superscript="2")
VARIANCE_ESTIMATE = SymbolName("s", subscript=tuple("unbiased"), superscript="2")


def check_function(checker: TypeChecker, identifier: Identifier, rest: list[Factor]) -> Term:
    """Apply a function to what follows it, and take that off the list."""
    name, location = FUNCTIONS[identifier.base], identifier.location
    if not rest or rest[0][0]:
        raise checker.build_undeclared_error(identifier)
    rest[0] = "", _strip_invisible_braces(rest[0][1])
    first = rest[0][1]
    enclosed = first.base if isinstance(first, tree.Scripted) else first
    brackets = enclosed if isinstance(enclosed, tree.Bracketed) and enclosed.bracket in "(\\{[" else None
    if identifier.base == "V" and brackets is None:
        raise checker.build_undeclared_error(identifier)
    if name == "diag" and brackets and brackets is first:
        return check_diagonal(checker, brackets.items, rest.pop(0)[1].location)
    if identifier.accents:
        name = "estimated " + ("SD" if name == "SE" else name)
    match name, [node for _, node in rest[:2]]:
        case "tr", [Identifier(base="diag"), tree.Bracketed() as blocks]:
            del rest[:2]
            return _check_block_trace(checker, blocks)
    if brackets is None and is_function(checker, first):
        if len(rest) != 2 or not (name == "log" or isinstance(rest[1][1], tree.Bracketed)):
            raise MathError(f"Put brackets round what {identifier.base} applies to.", location)
        return _apply_function(checker, name, [checker.consume_factor(rest)], location)
    length, is_usually_more = measure_operand(checker, identifier, rest, brackets)
    if name in ("log", "exp") and brackets is None and any(sign == "/" for sign, _ in rest[: length + 2]):
        checker.choices.record_ambiguity(Ambiguity.LOGARITHM_DIVISOR, location)
    if length:
        run, rest[:length] = rest[:length], []
        return _apply_function(checker, name, [checker.check_product(run, location)], location)
    arguments = (
        [checker.consume_factor(rest)]
        if brackets is None
        else _check_arguments(checker, name, brackets, rest)
    )
    is_grouped = brackets is None or is_compound(checker, brackets)
    is_followed = bool(rest) and continues_product(checker, rest[0])
    is_constant = name in MOMENTS and not any(argument.random_symbols for argument in arguments)
    if is_constant and is_grouped and is_followed and not is_usually_more:
        raise MathError(describe_extent_ambiguity(identifier), location)
    result = _apply_function(checker, name, arguments, location)
    if brackets and isinstance(first, tree.Scripted):
        return apply_scripts(checker, result, first.subscript, first.superscripts, bracketed=True)
    return result


def _strip_invisible_braces(node: tree.Node | Identifier) -> tree.Node | Identifier:
    """Return `node` without enclosing TeX grouping braces."""
    base = node.base if isinstance(node, tree.Scripted) else node
    enclosed = unwrap_brackets(base) if isinstance(base, tree.Node) else None
    if not (isinstance(enclosed, tree.Bracketed) and enclosed.bracket in ("(", "[", "\\{")):
        return node
    return replace(node, base=enclosed) if isinstance(node, tree.Scripted) else enclosed


def _check_arguments(
    checker: TypeChecker, name: str, brackets: tree.Bracketed, rest: list[Factor]
) -> list[Term]:
    """In rank[A | b] the brackets hold a matrix, and only in a moment does a bar start a condition."""
    rest.pop(0)
    factors = getattr(brackets.items[0], "factors", ())
    if getattr(brackets.items[0], "gaps", ()):
        checker.choices.record_ambiguity(Ambiguity.BLOCKS, brackets.location)
    elif name in ("rank", "det") and brackets.bracket == "[" and factors and not factors[1][0]:
        checker.choices.record_ambiguity(Ambiguity.THIN_GAP, brackets.location)
    if name in ("rank", "det"):
        return [checker.check_term(brackets)]
    if (
        isinstance(group := brackets.items[0], tree.Bracketed)
        and group.bracket == "{"
        and not brackets.items[1:]
    ):
        brackets = group
    items = strip_condition(checker, brackets.items) if name.endswith(MOMENTS) else brackets.items
    return [checker.check_term(item) for item in items]


def check_variance_operator(checker: TypeChecker, identifier: Identifier, rest: list[Factor]) -> Term | None:
    """Some books write σ²{b} for a variance, σ{a, b} for a covariance and s{b} for a standard error."""
    brackets = rest[0][1] if rest and not rest[0][0] else None
    exponent = "".join(script.text for script in identifier.superscripts)
    if (
        not isinstance(brackets, tree.Bracketed)
        or identifier.base not in ("sigma", "s")
        or identifier.subscript
    ):
        return None
    if exponent not in ("", "2") or checker.is_trial or brackets.bracket not in VISIBLE_BRACKETS:
        return None
    is_estimated = identifier.base == "s" or bool(identifier.accents)
    if is_estimated and brackets.bracket != "\\{" and not all(map(parse_identifier, brackets.items)):
        return None
    if not any(checker.create_trial().check_term(item).random_symbols for item in brackets.items):
        return None
    if not checker.choices.is_usual(Ambiguity.VARIANCE_OPERATOR, None, brackets.location):
        return None
    rest.pop(0)
    name = "Cov" if brackets.items[1:] else "Var" if exponent else "SD"
    arguments = [checker.check_term(item) for item in brackets.items]
    return _apply_function(checker, "estimated " * is_estimated + name, arguments, identifier.location)


def strip_condition(checker: TypeChecker, items: tuple[tree.Node, ...]) -> tuple[tree.Node, ...]:
    """Remove conditions that name constants, as in E[b | X] and E[y_i | X_i = x_i]."""
    match items:
        case (tree.Conditional(items=subjects, given=conditions),):
            for condition in conditions:
                if not _is_constant_condition(checker, condition):
                    raise MathError("A condition is read only if it names constants.", condition.location)
            return subjects
    return items


def _is_constant_condition(checker: TypeChecker, node: tree.Node) -> bool:
    if isinstance(node, tree.Chain):
        # X = x gives the regressor the value that it has. Any other equation restricts a symbol.
        bases = {identifier and identifier.base.lower() for identifier in map(parse_identifier, node.sides)}
        return node.relations == ("=",) and len(bases) == 1 and _is_constant_condition(checker, node.sides[1])
    if is_dots(node):
        return True
    identifier = parse_identifier(node)
    if identifier and identifier.base in ("x", "X") and not checker.table.has_base(identifier.base):
        return checker.table.is_inferred
    stem = identifier and checker.find_term(SymbolName(identifier.base, identifier.accents), node.location)
    return not (stem or checker.create_trial().check_term(node)).random_symbols


def _apply_function(checker: TypeChecker, name: str, arguments: list[Term], location: SourceLocation) -> Term:
    if name == "SE":
        is_estimated = checker.choices.is_usual(Ambiguity.STANDARD_ERROR, None, location)
        return _apply_function(checker, "estimated " * is_estimated + "SD", arguments, location)
    if name.startswith("estimated "):
        return _estimate_moment(checker, name.removeprefix("estimated "), arguments, location)
    if name in ("Var", "Cov") and not all(
        checker.solver.unify_sizes(part.shape[1], ONE) for part in arguments
    ):
        raise MathError(f"{name} takes scalars or columns. Leave out any transpose.", location)
    if name in MOMENTS and (moment := _check_constant_arguments(checker, name, arguments, location)):
        return moment
    match name, arguments:
        case "tr", [body]:
            checker.require_square(body, "trace", location)
            return FunctionApplication("tr", body)
        case "rank", [body]:
            return FunctionApplication("rank", body)
        case "det", [body]:
            return check_determinant(checker, body, location)
        case "log", [body]:
            return FunctionApplication("log", check_real_operand(checker, body, location))
        case "exp", [body]:
            return FunctionApplication("exp", check_real_operand(checker, body, location))
        case "E", [body]:
            return Expectation(body)
        case (("Var" | "Cov"), [body]):
            return derived_forms.build_variance(body)
        case "Cov", [left, right]:
            return derived_forms.build_covariance(left, right)
        case "SD", [body] if body.is_scalar:
            return derived_forms.build_standard_deviation(body)
        case "Corr", [left, right] if left.shape == right.shape == SCALAR:
            return derived_forms.build_correlation(left, right)
    raise MathError(f"{name} is not read with these arguments.", location)


def _estimate_moment(
    checker: TypeChecker, name: str, arguments: list[Term], location: SourceLocation
) -> Term:
    """Return a second moment with the unbiased estimate in place of the error variance."""
    estimate, variance = (checker.find_term(key, location) for key in (VARIANCE_ESTIMATE, ERROR_VARIANCE))
    if not (estimate and variance and all(argument.random_symbols for argument in arguments)):
        raise MathError("An estimated variance is read only in a standard model. Define it.", location)
    moment = _apply_function(checker, "Cov" if arguments[1:] else "Var", arguments, location)
    scaled = Multiplication(estimate, Division(moment, variance))
    if name == "SD":
        return DerivedForm("SE", tuple(arguments), build_root(scaled, location))
    return DerivedForm("same", (scaled,), scaled)


def _check_constant_arguments(
    checker: TypeChecker, name: str, arguments: list[Term], location: SourceLocation
) -> Term | None:
    """Return the sample moment that Cov(x, y) means for data, or None for a moment of a distribution."""
    table = checker.table
    constants = [argument for argument in arguments if not argument.random_symbols]
    has_random = any(isinstance(item, Symbol) and item.is_random for item in table.bindings.values())
    if table.is_inferred and not has_random:
        vectors = [part.body if isinstance(part, EntryAccess) else part for part in arguments]
        shape = vectors[0].shape
        if (
            name not in ("Var", "Cov")
            or shape[1] != ONE
            or any(v.shape != shape or v.is_scalar for v in vectors)
        ):
            raise MathError(f"{name} is read only of random quantities.", location)
        count, ones = SizeValue(shape[0]), ConstantMatrix("ones", shape)
        left, right = (
            build_difference(v, Multiplication(derived_forms.build_mean(v), ones))
            for v in (vectors[0], vectors[-1])
        )
        is_unbiased = checker.choices.is_usual(Ambiguity.SAMPLE_MOMENT, None, location)
        moment = Division(
            Multiplication(Transposition(left), right),
            build_difference(count, build_integer(1)) if is_unbiased else count,
        )
        checker.choices.record_ambiguity(Ambiguity.RANDOM_DATA, location)
        return DerivedForm("same", (moment,), moment)
    for argument in constants:
        is_vector = argument.shape[1] == ONE and (argument.free_indices or not argument.is_scalar)
        is_sequence = (
            name != "E"
            and isinstance(argument, SymbolReference)
            and argument.symbol in table.sequences.values()
        )
        implicit_index = checker.choices.decisions.get((Ambiguity.IMPLICIT_INDEX, None))
        is_sequence |= name != "E" and bool(implicit_index and implicit_index.option)
        if is_vector and (is_sequence or not has_random):
            raise MathError(
                f"{name} is read only of random quantities. Write that of a sample as a sum.", location
            )
        if table.is_inferred and not argument.symbols.isdisjoint(table.generic_symbols):
            raise MathError(f"The notes give no distribution to the argument of this {name}.", location)
        if table.is_inferred:
            checker.choices.record_ambiguity(Ambiguity.RANDOM_DATA, location)
    return None


def _check_block_trace(checker: TypeChecker, brackets: tree.Bracketed) -> Term:
    """Return the trace of diag(c_1 J_{n_1}, ..., c_k J_{n_k}), where each block is a multiple of J or I."""
    [run, *others] = collapse_runs(brackets.items, checker.table)
    item = run.item if isinstance(run, Run) and not others else run
    factors = list(item.factors) if isinstance(item, tree.Product) else [("", item)]
    block_count = 0
    for index, (sign, factor) in enumerate(factors):
        match factor:
            case tree.Scripted(
                base=tree.Name(text="J" | "I"),
                subscript=tree.Script(formula=tree.Node() as size),
                superscripts=(),
            ) if sign != "/":
                factors[index], block_count = (sign, size), block_count + 1
    if not isinstance(run, Run) or block_count != 1:
        return FunctionApplication("tr", check_diagonal(checker, brackets.items, brackets.location))
    operator = tree.Scripted(
        run.location,
        tree.Operator(run.location, "sum"),
        tree.Script(run.location, (run.letter,), None),
        (run.limit,),
    )
    return checker.check_term(tree.Product(run.location, (("", operator), *factors)))


def check_determinant(checker: TypeChecker, body: Term, location: SourceLocation) -> Term:
    checker.require_square(body, "determinant", location)
    size = checker.solver.resolve_size(body.shape[0])
    if not size.is_literal or size.offset > MAX_EXPANDED_DETERMINANT_SIZE:
        return FunctionApplication("det", body)
    return derived_forms.build_determinant(body, size.offset)
