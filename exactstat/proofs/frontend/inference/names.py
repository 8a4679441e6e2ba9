"""Find the names that a formula uses, and write formulas as signatures for the patterns of conventions."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from exactstat.mathtext import tree
from exactstat.mathtext.commands import GREEK
from exactstat.mathtext.formatter import format_name, format_signs
from exactstat.proofs.core.language.terms import INDEX_PLACEHOLDER, SymbolName
from exactstat.proofs.frontend.symbols import Identifier, build_labelled_name, parse_identifier
from exactstat.proofs.frontend.type_checker.minimization import parse_variables
from exactstat.proofs.frontend.type_checker.references import FUNCTIONS, RESERVED
from exactstat.proofs.frontend.type_checker.relations import LAWS
from exactstat.proofs.frontend.type_checker.scripts import GENERALIZED_INVERSE_SCRIPTS
from exactstat.proofs.frontend.type_checker.syntax import unwrap_brackets

type NamePredicate = Callable[[str], bool]

TRANSPOSES = ("'", "T", "t", "tr")
MOMENT_FUNCTIONS = ("E", "Var", "Cov", "SD", "SE", "Corr")
_STATISTIC = re.compile(
    r"[a-z]?(?:SS|MS|SP|[RTEM]SS|RSE|RMSE|VIF|PRESS|Reg)[A-Za-z]*|df[A-Za-z]*|[A-Z]?[a-z]{4,}"
)
_SCALAR_NAME = re.compile(r"sigma|[sRFtnN]|[A-Z]{2}\w*|df")


@dataclass(frozen=True)
class NameUse:
    """One occurrence of `name`, which has its first superscript unless that is a transpose or an inverse.

    `label` is the name together with the brackets after it. A variable is one that is differentiated by.
    A name `is_applied` if parentheses follow that no product would need.
    """

    name: SymbolName
    font: str = ""
    label: SymbolName | None = None
    is_transposed: bool = False
    is_applied: bool = False
    is_variable: bool = False
    is_size: bool = False
    is_condition: bool = False
    is_moment_argument: bool = False


def is_statistic_name(run: str) -> bool:
    return bool(_STATISTIC.fullmatch(run))


def normalize_scripts(node: tree.Node) -> tree.Node:
    """Move an index from x^{(i)} to the subscript, separate the transpose in X^{*T}, and join SS(Res)."""

    def transform_node(part: tree.Node) -> tree.Node:
        if isinstance(part, tree.Product):
            return _join_source_labels(part)
        if not isinstance(part, tree.Scripted) or not part.superscripts:
            return part
        first, *others = part.superscripts
        if match := re.fullmatch(r"\(([imn1])\)(['T]?)", first.text):
            signs = (match[1], *(part.subscript.signs if part.subscript else ()))
            transposes = [tree.Script(first.location, ("'",), None)] * bool(match[2])
            subscript = tree.Script(part.location, signs, None)
            return replace(part, subscript=subscript, superscripts=(*transposes, *others))
        if first.text in ("*T", "*'"):
            scripts = (tree.Script(first.location, (sign,), None) for sign in first.signs)
            return replace(part, superscripts=(*scripts, *others))
        return part

    normalized: tree.Node = tree.map_nodes(node, transform_node)
    return normalized


def normalize_variance_operators[T](sides: list[T]) -> list[T]:
    """Write σ²(b) and s(b) as σ²{b} and s{b}. No product has parentheses around a single name."""

    def list_arguments(node: object) -> Iterator[tree.Bracketed]:
        for (_, head), (sign, brackets) in pairwise(node.factors if isinstance(node, tree.Product) else ()):
            is_operator = format_signature(head) in ("sigma^2", "s^2", "s")
            if is_operator and not sign and isinstance(brackets, tree.Bracketed) and brackets.bracket == "(":
                yield brackets

    calls = {
        id(item): (item, set(re.findall(r"[^-+(), ]+", format_signature(item))))
        for node in tree.walk_nodes(tuple(sides))
        for item in list_arguments(node)
    }
    operands = {*names for _, names in calls.values() if len(names) == 1} - {"I", "n", "1", "0", "I_n"}
    if not operands:
        return sides
    arguments = [item for item, names in calls.values() if names <= operands]

    def transform_node(node: tree.Node) -> tree.Node:
        return (
            replace(node, bracket="\\{") if isinstance(node, tree.Bracketed) and node in arguments else node
        )

    return [tree.map_nodes(side, transform_node) for side in sides]


def _join_source_labels(node: tree.Product) -> tree.Node:
    """Write SS(Res) and MS(Error) with a subscript."""
    factors: list[tuple[str, tree.Node]] = []
    for sign, factor in node.factors:
        match factors[-1:], factor:
            case [(before, tree.Name(text="SS" | "MS") as name)], tree.Bracketed(
                items=(tree.Name(text=label),)
            ) if not sign:
                factors[-1] = (
                    before,
                    tree.Scripted(name.location, name, tree.Script(name.location, tuple(label), None), ()),
                )
            case _:
                factors.append((sign, factor))
    if len(factors) == len(node.factors):
        return node
    return tree.Product(node.location, tuple(factors)) if factors[1:] else factors[0][1]


def split_identifier(identifier: Identifier, is_name: NamePredicate) -> list[Identifier]:
    """Split a run of letters into the longest names that `is_name` accepts, and else into letters."""
    run, bases = identifier.base, []
    if identifier.is_single_name or is_name(run) or run in FUNCTIONS:
        return [identifier]
    while run:
        end = next(
            end
            for end in range(len(run), 0, -1)
            if end == 1 or (is_name(run[:end]) and not run[:end].islower()) or run[:end] in RESERVED
        )
        bases.append(run[:end])
        run = run[end:]
    leading = [Identifier(identifier.location, base, font=identifier.font) for base in bases[:-1]]
    return [*leading, identifier._replace(base=bases[-1])]


class NameCollector:
    def __init__(self, is_name: NamePredicate) -> None:
        self._is_name = is_name
        self.uses: list[NameUse] = []
        self.functions: set[str] = set()

    def visit_node(self, node: tree.Node | None, **flags: bool) -> None:
        match node:
            case tree.Product(factors=factors):
                self._visit_factors([factor for _, factor in factors], **flags)
            case tree.Node() if parse_identifier(node):
                self._visit_factors([node], **flags)
            case tree.Scripted(
                base=tree.Operator(name=operator), subscript=subscript, superscripts=superscripts
            ):
                self._visit_operator(operator, subscript, superscripts)
            case tree.Scripted(base=tree.Number(), subscript=tree.Script(formula=size)):
                self.visit_node(size, is_size=True)
            case tree.Scripted(base=base):
                self.visit_node(base, **flags)
            case tree.Quotient(numerator=numerator, denominator=denominator):
                operand, variables = map(self._strip_differentials, (numerator, denominator))
                is_derivative = operand is not None and variables is not None
                if is_derivative:
                    self.functions.add("derivative")
                self._visit_factors(operand if is_derivative and operand is not None else [], **flags)
                self._visit_factors(variables if is_derivative and variables else [], is_variable=True)
                for part in () if is_derivative else (numerator, denominator):
                    self.visit_node(part)
            case tree.Conditional(items=items, given=conditions):
                for item in items:
                    self.visit_node(item, **flags)
                for condition in conditions:
                    self.visit_node(condition, is_condition=True)
            case tree.Terms(terms=terms):
                for _, term in terms:
                    self.visit_node(term, **flags)
            case tree.Bracketed(items=items) | tree.Chain(sides=items):
                for item in items:
                    self.visit_node(item, **flags)
            case tree.Grid(rows=rows):
                for cell in (*row for row in rows):
                    self.visit_node(cell)
            case tree.Radical(body=body) | tree.Percent(body=body) | tree.Accented(body=body):
                self.visit_node(body)

    def visit_distribution(self, node: tree.Node) -> None:
        """Visit the right side of `~`, where the name of the distribution is no symbol."""
        self.functions.add("distribution")
        for part in tree.walk_nodes(node):
            if (identifier := parse_identifier(part)) and identifier.base in LAWS and identifier.subscript:
                self.visit_node(identifier.subscript.formula)
        start = len(self.uses)
        self.visit_node(node)
        uses = self.uses[start:]
        distribution = next((use for use in uses if use.name.base in LAWS), None)
        self.uses[start:] = [use for use in uses if use is not distribution]

    def _visit_operator(
        self, operator: str, subscript: tree.Script | None, superscripts: Sequence[tree.Script]
    ) -> None:
        if operator in ("sum", "prod"):
            for script in superscripts:
                self.visit_node(script.formula, is_size=True)
        elif subscript and operator in ("min", "argmin"):
            for variable in parse_variables(subscript):
                self.visit_node(variable, is_variable=True)
        elif subscript:
            self.functions.add("derivative")
            self.visit_node(subscript.formula, is_variable=operator == "nabla")

    def _strip_differentials(self, node: tree.Node) -> list[tree.Node | Identifier] | None:
        """Return the factors of half of a derivative, or None if it does not start with ∂ or d."""
        factors = self._split_factors(
            [f for _, f in node.factors] if isinstance(node, tree.Product) else [node]
        )

        def is_differential(factor: tree.Node | Identifier) -> bool:
            base = factor.base if isinstance(factor, tree.Scripted) else factor
            if isinstance(base, Identifier):
                return base.name == SymbolName("d")
            return isinstance(base, tree.Operator) and base.name == "partial"

        return [f for f in factors if not is_differential(f)] if is_differential(factors[0]) else None

    def _split_factors(self, factors: Sequence[tree.Node | Identifier]) -> list[tree.Node | Identifier]:
        parts: list[tree.Node | Identifier] = []
        for factor in factors:
            identifier = factor if isinstance(factor, Identifier) else parse_identifier(factor)
            parts += split_identifier(identifier, self._is_name) if identifier else [factor]
        return parts

    def _visit_factors(self, nodes: Sequence[tree.Node | Identifier], **flags: bool) -> None:
        factors = self._split_factors(nodes)
        if factors[1:]:
            flags = {**flags, "is_moment_argument": False}
        is_argument = False
        for factor, following in pairwise([*factors, None]):
            assert factor is not None
            own_flags = {**flags, "is_moment_argument": True} if is_argument else flags
            is_argument = False
            if not isinstance(factor, Identifier):
                self.visit_node(factor, **own_flags)
                continue
            brackets = following.base if isinstance(following, tree.Scripted) else following
            arguments = brackets.items if isinstance(brackets, tree.Bracketed) else ()
            function = _get_function(factor, following, has_arguments=bool(arguments))
            label = build_labelled_name(factor, arguments) if arguments else None
            if function:
                self.functions.add("estimated" if factor.accents or function in ("SE", "s") else function)
                is_argument = function in MOMENT_FUNCTIONS
            if function and label:
                self.uses.append(NameUse(label, is_condition=True))
            elif not function:
                self._add_use(factor, label, {**own_flags, "is_applied": _is_argument_list(following)})

    def _add_use(self, identifier: Identifier, label: SymbolName | None, flags: dict[str, bool]) -> None:
        scripts = [script.text for script in identifier.superscripts]
        superscript = scripts[0] if scripts and scripts[0] not in (*TRANSPOSES, "-1", "-T") else ""
        name = identifier.name._replace(superscript=superscript)
        if identifier.subscript and (name.base in ("I", "J") or "*" in name.subscript[1:-1]):
            self.visit_node(identifier.subscript.formula, is_size=True)
            name = name._replace(subscript=())
        is_transposed = any(script in TRANSPOSES for script in scripts)
        self.uses.append(NameUse(name, identifier.font, label, is_transposed, **flags))


def _is_argument_list(node: object) -> bool:
    match node:
        case tree.Bracketed(bracket="(", items=items):
            return all(re.fullmatch(r"(?:- )?[A-Za-z][\w:]*", format_signature(item)) for item in items)
    return False


def _get_function(identifier: Identifier, following: object, *, has_arguments: bool) -> str:
    if following is None or identifier.subscript:
        return ""
    if identifier.base in ("s", "sigma") and getattr(following, "bracket", "") == "\\{":
        return "s" if identifier.base == "s" else "Var"
    if identifier.superscripts or (identifier.base == "V" and not has_arguments):
        return ""
    if identifier.base == "V" and identifier.font == "bold":
        return ""
    return FUNCTIONS.get(identifier.base, "")


def format_signature(node: tree.Node, is_name: NamePredicate = is_statistic_name) -> str:
    """Write `node` without fonts or bracket styles, as in `(X' X)^-1 X' y` and `hat:beta_0`."""

    def join_signatures(nodes: Sequence[tree.Node], separator: str = ", ") -> str:
        return separator.join(format_signature(item, is_name) for item in nodes)

    node = unwrap_brackets(node)
    if identifier := parse_identifier(node):
        parts = split_identifier(identifier, is_name)
        return " ".join(format_name_signature(p.name) + _format_superscripts(p.superscripts) for p in parts)
    match node:
        case tree.Number(text=text) | tree.Operator(name=text):
            return text
        case tree.Scripted(base=tree.Operator(name=text)):
            return text
        case tree.Scripted(base=base, subscript=subscript, superscripts=superscripts):
            return (
                format_signature(base, is_name)
                + (f"_{subscript.text}" if subscript else "")
                + _format_superscripts(superscripts)
            )
        case tree.Quotient(numerator=numerator, denominator=denominator):
            return f"({join_signatures([numerator, denominator], ')/(')})"
        case tree.Bracketed(items=items):
            return f"({join_signatures(items)})"
        case tree.Conditional(items=items, given=conditions):
            return f"{join_signatures(items)} | {join_signatures(conditions)}"
        case tree.Product(factors=factors):
            return " ".join(
                "/ " * (sign == "/") + format_signature(factor, is_name) for sign, factor in factors
            )
        case tree.Terms(terms=terms):
            return " ".join(f"{sign} {format_signature(term, is_name)}" for sign, term in terms).removeprefix(
                "+ "
            )
        case tree.Grid(rows=rows):
            return f"[{'; '.join(map(join_signatures, rows))}]"
        case tree.Radical(body=body):
            return f"sqrt({format_signature(body, is_name)})"
    return "?"


def _format_superscripts(scripts: Sequence[tree.Script]) -> str:
    return "".join("'" if script.text in TRANSPOSES else f"^{script.text}" for script in scripts)


def format_name_signature(name: SymbolName) -> str:
    accents = "".join(f"{accent}:" for accent in name.accents)
    subscript = "_" + "".join(name.subscript) if name.subscript else ""
    return (
        accents
        + name.base.replace("^", "**")
        + subscript
        + (f"^{name.superscript}" if name.superscript else "")
    )


def format_name_latex(name: SymbolName, letters: Sequence[str] = "ijkl") -> str:
    """Write `name` for a given line, with `letters` as its indices."""
    name = name.bind_indices(letters) if INDEX_PLACEHOLDER in name.subscript else name
    base, _, power = name.base.partition("^")
    text = format_name(base) + (f"^{power}" if power else "")
    for accent in reversed(name.accents):
        text = f"\\{accent}{{{text}}}"
    if name.subscript:
        text += f"_{{{format_signs(name.subscript)}}}"
    if name.superscript:
        text += f"^{{{format_signs([name.superscript] if name.superscript in GREEK else name.superscript)}}}"
    return text


def _may_be_entry(name: SymbolName, suffix: Sequence[str]) -> bool:
    """Whether a numeric subscript may select an entry: true for x_1 and X_{12}, false for X_1, β_{10}."""
    is_matrix = name.base in ("x", "h") or (name.base[0].isupper() and name.base != "Y")
    return not all(map(str.isdigit, suffix)) or (
        is_matrix if suffix[1:] else not name.base[0].isupper() or name.base == "Y"
    )


def list_name_keys(name: SymbolName, is_index: NamePredicate) -> Iterator[tuple[SymbolName, bool]]:
    """Yield the names whose declaration could give `name` a meaning, each with whether indices remain."""
    letters = [sign for sign in name.subscript if sign[0].isalpha()]
    is_power = bool(re.fullmatch(r"-?\d+(/2)?|-?frac12", name.superscript))
    is_inverse = name.superscript in GENERALIZED_INVERSE_SCRIPTS and name.base[0].isupper()
    superscripts = [name.superscript, *([""] if is_power or is_inverse else [])]
    if name.base in ("s", "S", "sigma") and name.superscript != "2" and (is_power or not name.superscript):
        superscripts.append("2")
    for superscript in superscripts:
        key = name._replace(superscript=superscript)
        if letters and all(map(is_index, letters)):
            yield (
                key._replace(
                    subscript=tuple(INDEX_PLACEHOLDER if sign in letters else sign for sign in key.subscript)
                ),
                False,
            )
        yield key, False
    for superscript in superscripts:
        key = name._replace(superscript=superscript)
        for length in reversed(range(len(name.subscript))):
            suffix = name.subscript[length:]
            if all(is_index(sign) or re.fullmatch(r"[\dnNpkKm]", sign) for sign in suffix):
                stem = name.subscript[:length]
                if not _may_be_entry(key, suffix):
                    continue
                if not any(map(is_index, stem)):
                    yield key._replace(subscript=(*stem, *[INDEX_PLACEHOLDER] * len(suffix))), True
                if superscript != "2" and not _SCALAR_NAME.fullmatch(name.base):
                    yield key._replace(subscript=stem), True
        if not any(map(is_index, name.subscript)):
            yield key._replace(subscript=(*name.subscript, INDEX_PLACEHOLDER)), True
