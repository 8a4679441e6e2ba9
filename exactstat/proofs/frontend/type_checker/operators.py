"""Reading sums and derivatives, which reach to the end of their product."""

from exactstat.documents.model import SourceLocation
from exactstat.mathtext import tree
from exactstat.mathtext.tokens import MathError
from exactstat.proofs.core.language import derived_forms
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import (
    ONE,
    DefinitionReference,
    DerivedForm,
    Division,
    EntryAccess,
    Expectation,
    Index,
    Multiplication,
    Summation,
    SymbolReference,
    Term,
    Transposition,
    UnitVector,
    build_difference,
    include_parent_indices,
)
from exactstat.proofs.core.language.traversal import iterate_source_terms, iterate_subterms
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.symbols import Identifier, get_subscript_signs, parse_identifier
from exactstat.proofs.frontend.type_checker.calls import (
    evaluate_at,
    find_fixed_data,
    reject_derivative_at_point,
    reject_evaluation_point,
    takes_arguments,
)
from exactstat.proofs.frontend.type_checker.shape_solver import ShapeError
lazy from exactstat.proofs.frontend.type_checker.expressions import Factor, TypeChecker

type Differential = tuple[int, list[Factor]]

MAX_SUM_DEPTH = 6


def check_sum(
    checker: TypeChecker, node: tree.Node, summand: list[Factor], *, is_second: bool = False
) -> Term:
    """Type-check the sum `node`. If `is_second`, it shares the subscript of the preceding bare sign."""
    location = node.location
    subscript, superscripts = (
        (node.subscript, node.superscripts) if isinstance(node, tree.Scripted) else (None, ())
    )
    if (
        subscript is None
        and summand
        and isinstance(inner := summand[0][1], tree.Node)
        and _get_excluded_indices(inner)
    ):
        return check_sum(checker, inner, summand[1:], is_second=True)
    excluded = ""
    if pair := _get_excluded_indices(node):
        letters, excluded = _resolve_excluded_index(checker, node, *pair, is_double=is_second)
    elif subscript is None:
        count = 1
        while summand and isinstance(first := summand[0][1], tree.Operator) and first.name == "sum":
            summand, count = summand[1:], count + 1
        letters = _infer_sum_indices(checker, summand, count, location)
    else:
        signs = get_subscript_signs(subscript)
        letters = list(signs[:-2] if signs[-2:] in (("=", "1"), ("=", "2")) else signs)
        excluded = "1" if signs[-2:] == ("=", "2") else ""
        if signs == ("1",):
            letters = _infer_sum_indices(checker, summand, 1, location)
        if not all(len(letter.rstrip("'")) == 1 and letter[0].isalpha() for letter in letters) or not letters:
            raise MathError("A sum must run from 1 over the whole range of its index.", subscript.location)
    if len(checker.bound) + len(letters) > MAX_SUM_DEPTH or len(superscripts) > 1:
        raise MathError(f"At most {MAX_SUM_DEPTH} sums may be nested, each with one upper limit.", location)
    limit = None
    if superscripts:
        match upper := _get_upper_limit(superscripts[0], letters):
            case tree.Terms(terms=(("+", tree.Name(text=last) as size), ("-", tree.Number(text="1")))) if (
                not excluded
            ):
                upper, excluded = size, last
        limit = checker.check_size(upper, superscripts[0].location)
    checker.table.index_letters.update(letter[0] for letter in letters)
    indices = [
        Index(
            letter,
            limit or checker.solver.create_unknown(f"the range of {letter}", location),
            len(checker.bound) + 1,
        )
        for letter in letters
    ]
    checker.bound += indices
    body = _check_summand(checker, summand, indices, location, has_limit=limit is not None)
    other = checker.resolve_ranged_index(excluded, indices[-1].size, location) if excluded else None
    for index in indices if other is None or other in checker.bound else ():
        checker.apply_default_range(index)
    del checker.bound[-len(indices) :]
    for index in reversed(indices):
        body = (
            _subtract_term(Summation(index, body), other, location)
            if other and index is indices[-1]
            else Summation(index, body)
        )
        if index in include_parent_indices(body.free_indices):
            raise MathError(f"The range of another index here depends on {index.name}.", location)
    return body


def _check_summand(
    checker: TypeChecker,
    factors: list[Factor],
    indices: list[Index],
    location: SourceLocation,
    *,
    has_limit: bool,
) -> Term:
    """Type-check `factors`. A summand without its index may be entrywise, as in Σ(x - x̄)²."""
    checker.used -= set(indices)
    try:
        body = checker.check_product(factors, location)
    except ShapeError:
        if checker.used.isdisjoint(indices):
            checker.choices.record_ambiguity(Ambiguity.SUM_WITHOUT_INDEX, location)
        raise
    for index in set(indices) - checker.used:
        if not (has_limit or index.name in (*"ijl", *checker.table.ranges)):
            raise MathError(f"Nothing in this sum has the index {index.name}. State its limits.", location)
        if _shows_vector(body):
            checker.choices.record_ambiguity(Ambiguity.SUM_WITHOUT_INDEX, location)
    return body


def _shows_vector(term: Term) -> bool:
    if isinstance(term, DefinitionReference | EntryAccess) or (
        isinstance(term, DerivedForm) and term.kind == "mean"
    ):
        return not term.is_scalar
    return not term.is_scalar or any(
        map(_shows_vector, term.operands if isinstance(term, DerivedForm) else term.parts)
    )


def validate_divisor(divisor: Term, location: SourceLocation) -> None:
    """In a / Σ x_i · b, the last factor may stand above the line or below it."""
    while isinstance(divisor, Summation):
        index, divisor = divisor.index, divisor.body
        if isinstance(divisor, Multiplication | Division) and index not in divisor.parts[-1].free_indices:
            raise MathError("It is unclear where this divisor ends. Put brackets round it.", location)


def record_sum_extent(checker: TypeChecker, node: tree.Terms, parts: list[Term], in_use: set[str]) -> None:
    """In Σ y_i - x_i, the second i is free, unless the author left out the brackets."""
    summed: set[str] = set()
    for part in parts:
        letters = {index.name for index in part.free_indices if index not in checker.bound}
        if any(
            isinstance(inner, DerivedForm) and inner.kind == "except"
            for inner in iterate_source_terms([part])
        ):
            # The index that a sum leaves out is free by design.
            in_use = in_use | letters
        if (summed & letters) - in_use:
            checker.choices.record_ambiguity(Ambiguity.SUM_EXTENT, node.location)
        in_use = in_use | letters
        while isinstance(part, Multiplication | Summation):
            summed |= {part.index.name} if isinstance(part, Summation) else set()
            part = part.parts[-1]


def _get_upper_limit(superscripts: tree.Script, letters: list[str]) -> tree.Node | None:
    match superscripts.formula:
        case tree.Chain(sides=(tree.Name(text=letter), limit), relations=("=",)) if [letter] == letters:
            return limit
    return superscripts.formula


def _get_excluded_indices(node: tree.Node) -> tuple[str, str] | None:
    """The two letters of a sum over j ≠ i."""
    match node:
        case tree.Scripted(
            base=tree.Operator(name="sum"), subscript=tree.Script(signs=(first, "!=", second))
        ):
            return (
                (first, second) if first != second and len(first + second) == 2 and first.isalpha() else None
            )
    return None


def _resolve_excluded_index(
    checker: TypeChecker, node: tree.Node, first: str, second: str, *, is_double: bool
) -> tuple[list[str], str]:
    """The letters that a sum over j ≠ i binds, and the one that the last of them must differ from."""
    bound = [index.name for index in checker.bound]
    if not checker.table.is_index(second):
        raise MathError("A sum may leave out only the value of another index.", node.location)
    if is_double:
        if first in bound or second in bound:
            raise MathError("Say which index each sum is over, as in \\sum_i.", node.location)
        return [first, second], first
    if first in bound and second not in bound:
        return [second], first
    if second in bound or second in checker.free:
        return [first], second
    is_in_use, ambiguity = first in checker.free, Ambiguity.EXCLUDED_INDEX
    is_double = (first < second and not is_in_use) == checker.choices.is_usual(ambiguity, node, node.location)
    # An author who means the second index does so throughout, so all such sums share this choice.
    is_over_second = is_in_use == checker.choices.is_usual(ambiguity, None, node.location)
    if is_double:
        return [first, second], first
    return ([second], first) if is_over_second else ([first], second)


def _subtract_term(full_sum: Summation, other: Index, location: SourceLocation) -> Term:
    """Return `full_sum` minus the term at `other`, which must be defined."""
    conditions = Statement("=", (full_sum.body,)).iterate_conditions(expands_definitions=False)
    if any(full_sum.index in condition.free_indices for condition, _ in conditions):
        raise MathError(
            "A sum that leaves out a term is not read if a divisor or a root varies in it.", location
        )
    binding = build_difference(full_sum, derived_forms.substitute_index(full_sum.body, full_sum.index, other))
    return DerivedForm("except", (full_sum, UnitVector(other)), binding)


def _infer_sum_indices(
    checker: TypeChecker, summand: list[Factor], count: int, location: SourceLocation
) -> list[str]:
    """The indices of a sum that names none, found by a trial reading of its summand."""
    if len(checker.bound) + count > MAX_SUM_DEPTH:
        raise MathError(f"At most {MAX_SUM_DEPTH} sums may be nested.", location)
    trial = checker.create_trial()
    trial.bound = [Index("", ONE)] * (len(checker.bound) + count)
    try:
        trial.check_product(summand, location)
    except ShapeError:
        if trial.free:
            raise
    letters = list(trial.free)
    if not letters and count == 1 and "i" in checker.table.ranges and not checker.bound:
        return ["i"]
    if len(letters) > count:
        letters = [letter for letter in letters if all(letter != index.name for index in checker.bound)]
    if len(letters) != count:
        raise MathError("Say which index this sum is over, as in \\sum_i x_i.", location)
    return sorted(
        letters, key=lambda letter: bool(trial.solver.resolve_size(trial.free[letter].size).parents)
    )


def check_derivative(checker: TypeChecker, node: tree.Node, rest: list[Factor]) -> Term | None:
    variables: list[Term] = []
    if isinstance(node, tree.Scripted) and getattr(node.base, "name", "") == "nabla":
        if node.subscript is None or node.subscript.formula is None or node.superscripts:
            raise MathError("Name the variable, as in \\nabla_b.", node.location)
        variables, factors = [checker.check_term(node.subscript.formula)], _consume_operand(checker, rest)
    elif isinstance(node, tree.Quotient) and (halves := _parse_derivative_fraction(checker, node)):
        (order, factors), subscript = halves
        for power, source_node in subscript:
            if power != 1:
                raise MathError("Only first and second derivatives are read.", node.location)
            last = source_node[0][1] if len(source_node) == 1 else None
            if (
                isinstance(last, Identifier)
                and [script.text for script in last.superscripts] == ["2"]
                and order > len(subscript)
            ):
                source_node = [("", last._replace(superscripts=()))]
                variables.append(checker.check_product(source_node, node.location))
            variables.append(checker.check_product(source_node, node.location))
        if len(variables) != order:
            raise MathError("Only first and second derivatives are read.", node.location)
        if factors:
            reject_evaluation_point(checker, rest)
        factors = factors or _consume_operand(checker, rest)
    else:
        return None
    body, point = checker.check_product(factors, node.location), {}
    match body:
        case DerivedForm(
            kind="call", operands=(DefinitionReference(definition=function) as callee, *arguments)
        ):
            symbols = frozenset().union(*(variable.symbols for variable in variables))
            is_constant = not any(
                isinstance(part, SymbolReference) and part.symbol in symbols
                for part in iterate_source_terms(arguments)
            )
            if (
                is_constant
                and symbols <= set(function.parameters)
                and checker.choices.is_usual(Ambiguity.DERIVATIVE_AT_POINT, node, node.location)
            ):
                body, point = callee, dict(zip(function.parameters, arguments, strict=True))
    for variable in variables:
        body = checker.validate_limits(_differentiate_term(checker, node, body, variable), node.location)
    return evaluate_at(checker, body, point, node.location) if point else body


def _consume_operand(checker: TypeChecker, rest: list[Factor]) -> list[Factor]:
    """Usually all the rest. In a product rule, a derivative stops after its brackets, or at a dot."""
    stop = next((k for k, (sign, _) in enumerate(rest) if sign == "*"), 0)
    match [node for _, node in rest]:
        case [tree.Bracketed(bracket="(" | "[" | "\\{"), *_]:
            stop = 1
        case [Identifier() as name, tree.Bracketed(), *_] if takes_arguments(checker, name):
            stop = 2
    if (
        0 < stop < len(rest)
        and rest[stop][0] != "/"
        and not checker.choices.is_usual(Ambiguity.DERIVATIVE_EXTENT, rest[stop][1], rest[stop][1].location)
    ):
        operand, rest[:stop] = rest[:stop], []
        return operand
    return consume_factors(rest)


def _differentiate_term(checker: TypeChecker, node: tree.Node, body: Term, variable: Term) -> Term:
    table, location = checker.table, node.location
    averaged = any(isinstance(part, Expectation) for part in iterate_subterms([body]))
    if variable.symbols & table.constrained:
        raise MathError("An assume line fixes this variable, so it cannot be varied.", location)
    if averaged and (variable.random_symbols or variable.symbols & table.parameters):
        raise MathError("A mean cannot be differentiated by a parameter of its law.", location)
    fixed = (
        frozenset() if variable.random_symbols else find_fixed_data(table, body, variable.symbols, location)
    )
    reject_derivative_at_point(checker, node, body, variable.symbols, fixed)
    reason = "The data are defined from this parameter. Differentiate by a new name, such as b."
    if fixed and averaged:
        raise MathError(reason, location)
    if fixed and not checker.choices.is_usual(Ambiguity.FIXED_DATA, node, location):
        fixed = frozenset()
    if table.is_inferred and body.symbols.isdisjoint(variable.symbols):
        checker.choices.record_ambiguity(Ambiguity.CONSTANT_DERIVATIVE, location)
    is_gradient = variable.shape[1] == ONE and not variable.is_scalar
    # The derivative of a column by a column is its Jacobian.
    if is_gradient and (
        body.shape[0] != ONE or not checker.choices.is_usual(Ambiguity.GRADIENT_LAYOUT, None, location)
    ):
        if not body.is_scalar:
            checker.choices.record_ambiguity(Ambiguity.JACOBIAN, location)
        variable = Transposition(variable)
    try:
        return derived_forms.build_derivative(body, variable, fixed)
    except derived_forms.NotDifferentiableError as error:
        raise MathError(str(error), location) from None


def _parse_derivative_fraction(
    checker: TypeChecker, node: tree.Quotient
) -> tuple[Differential, list[Differential]] | None:
    """Return the numerator and denominator of `node`, if it is a derivative."""
    superscripts, subscript = (
        _parse_differentials(checker, half) for half in (node.numerator, node.denominator)
    )
    if len(superscripts) != 1 or not subscript:
        return None
    first = node.denominator.factors[0][1] if isinstance(node.denominator, tree.Product) else node.denominator
    if parse_identifier(first) and checker.table.has_base("d"):
        is_complete = superscripts[0][0] and all(subscript[0])
        if not is_complete or checker.choices.is_usual(Ambiguity.DIFFERENTIAL, node, node.location):
            return None
    return superscripts[0], subscript


def _parse_differentials(checker: TypeChecker, node: tree.Node) -> list[Differential]:
    """For each ∂ or d in half of a fraction, its power and the factors after it.

    Empty if it starts with none.
    """
    differentials: list[Differential] = []
    for sign, factor in node.factors if isinstance(node, tree.Product) else (("", node),):
        base, identifier = (
            factor.base if isinstance(factor, tree.Scripted) else factor,
            parse_identifier(factor),
        )
        superscripts = (
            [script.text for script in factor.superscripts] if isinstance(factor, tree.Scripted) else []
        )
        is_d = identifier is not None and not identifier.accents and identifier.base[0] == "d"
        if identifier and checker.table.has_base("d"):
            is_d = is_d and not differentials and not (identifier.base == "d" and identifier.subscript)
        if getattr(base, "name", "") == "partial" or (is_d and identifier and identifier.base == "d"):
            differentials.append(({(): 1, ("2",): 2}.get(tuple(superscripts), 0), []))
        elif (
            is_d
            and identifier
            and not identifier.is_single_name
            and not checker.table.has_base(identifier.base)
        ):
            differentials.append(
                (
                    1,
                    [
                        ("", part)
                        for part in checker.split_letter_run(identifier._replace(base=identifier.base[1:]))
                    ],
                )
            )
        elif differentials:
            differentials[-1][1].extend(checker.split_factor(sign, factor))
        else:
            break
    return differentials


def consume_factors(factors: list[Factor]) -> list[Factor]:
    taken = factors.copy()
    factors.clear()
    if taken and taken[0][0] == "/":
        raise MathError("Something is missing before this.", taken[0][1].location)
    return taken
