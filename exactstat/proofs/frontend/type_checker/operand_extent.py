"""How far a function such as E or tr reaches, where brackets do not settle it."""

from itertools import takewhile

from exactstat.mathtext import tree
from exactstat.proofs.core.language.terms import SymbolName
from exactstat.proofs.frontend.ambiguities import Ambiguity
from exactstat.proofs.frontend.symbols import Identifier, parse_exponent, parse_identifier
from exactstat.proofs.frontend.type_checker.references import FUNCTIONS
from exactstat.proofs.frontend.type_checker.syntax import unwrap_brackets
lazy from exactstat.proofs.frontend.type_checker.expressions import Factor, TypeChecker

ESTIMATED_MOMENTS = ("Var", "Cov", "SD", "SE")
VISIBLE_BRACKETS = ("(", "[", "\\{")


def is_function(checker: TypeChecker, node: tree.Node | Identifier) -> bool:
    return (
        isinstance(node, Identifier)
        and node.base in FUNCTIONS
        and not (node.subscript or node.superscripts)
        and (not node.accents or (node.accents == ("hat",) and FUNCTIONS[node.base] in ESTIMATED_MOMENTS))
        and not checker.table.find_binding(SymbolName(node.base))
    )


def is_compound(checker: TypeChecker, brackets: tree.Bracketed) -> bool:
    """Whether these brackets hold more than a name, and so may be there only to group it."""
    identifier = parse_identifier(unwrap_brackets(brackets, ("{", *VISIBLE_BRACKETS)))
    return identifier is None or len(checker.split_letter_run(identifier)) > 1


def describe_extent_ambiguity(function: Identifier) -> str:
    name = function.base
    hint = f"Write {name}[...] round all that it applies to, or ({name}[...]) if it stops."
    return f"It is unclear how far {name} reaches. {hint}"


def measure_operand(
    checker: TypeChecker, function: Identifier, rest: list[Factor], brackets: tree.Bracketed | None
) -> tuple[int, bool]:
    """How many factors the function takes whole, and whether it would usually take any.

    With none, it takes its first factor or what the brackets hold.
    """
    name, first = FUNCTIONS[function.base], rest[0][1]
    if _is_operator(first):
        return 0, False
    run = [rest[0], *takewhile(lambda factor: _is_operand(checker, factor), rest[1:])]
    if brackets is None:
        usual = True if run[1:] else None
    else:
        usual = _extends_by_default(checker, name, [node for _, node in run], brackets)
    reaches_on = usual is not None and usual == checker.choices.is_usual(
        Ambiguity.FUNCTION_EXTENT, first, function.location
    )
    length = len(run) if reaches_on else 0
    is_open = brackets is None or (name == "E" and isinstance(brackets.items[0], tree.Terms))
    further = list(takewhile(lambda factor: continues_product(checker, factor), rest[len(run) :]))
    if is_open and further and (reaches_on or not run[1:]):
        # A mean runs on into a sum, as in E (1/n) Σ y. Anything usually stops at a dot.
        into_sum = name == "E" and brackets is None and not further[0][0]
        usual = usual or into_sum
        if into_sum == checker.choices.is_usual(Ambiguity.FUNCTION_EXTENT, function, function.location):
            has_sum = any(_is_operator(node) for _, node in further)
            length = len(rest) if has_sum else len(run) + len(further)
    return length, bool(usual)


def _get_base(node: tree.Node | Identifier) -> tree.Node | Identifier:
    return node.base if isinstance(node, tree.Scripted) else node


def _is_operator(node: tree.Node | Identifier) -> bool:
    return isinstance(_get_base(node), tree.Operator)


def continues_product(checker: TypeChecker, factor: Factor) -> bool:
    return factor[0] != "/" and not is_function(checker, factor[1])


def _is_operand(checker: TypeChecker, factor: Factor) -> bool:
    return continues_product(checker, factor) and not factor[0] and not _is_operator(factor[1])


def _extends_by_default(
    checker: TypeChecker, name: str, run: list[tree.Node | Identifier], brackets: tree.Bracketed
) -> bool | None:
    """Whether books mostly mean the function to reach past these brackets, or None if they never do.

    It does in E(y - μ)², E(y - μ)(y - μ)' and tr(X'X)⁻¹, and it does not in E(y)², tr(A)⁻¹ or E(y)(1 - p).
    """
    source_node, *after = run
    superscripts = source_node.superscripts if isinstance(source_node, tree.Scripted) else ()
    exponents = [parse_exponent(script) or 0 for script in superscripts]
    has_power, is_inverted = any(exponents), any(exponent < 0 for exponent in exponents)
    enclosed = unwrap_brackets(brackets, VISIBLE_BRACKETS)
    if isinstance(enclosed, tree.Conditional) or brackets.items[1:]:
        return None
    compound = is_compound(checker, brackets)
    # In E[(y - μ)]², the inner brackets do the grouping, so the outer ones are the function's own.
    is_doubled = enclosed is not brackets.items[0]
    is_sum = isinstance(enclosed, tree.Terms)
    before_brackets = any(isinstance(_get_base(node), tree.Bracketed) for node in after)
    if name == "E":
        if is_sum and (has_power or before_brackets or (after and brackets.bracket == "(")):
            return not is_doubled
        is_unclear = (has_power or before_brackets) and brackets.bracket == "("
        is_unclear = is_unclear or (has_power and (compound or brackets.bracket == "{"))
    elif name in ("tr", "rank"):
        if is_inverted:
            return compound and not is_doubled
        is_unclear = compound and (has_power or before_brackets)
    elif name == "log" and superscripts:
        return is_inverted or not has_power
    elif name in ("det", "exp"):
        is_unclear = False
    elif is_inverted:
        return None
    else:
        is_unclear = compound and has_power
    return False if is_unclear or (is_sum and after) else None
