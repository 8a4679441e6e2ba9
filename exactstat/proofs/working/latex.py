"""Format terms and statements as LaTeX that `check` reads back."""

import re
from collections.abc import Mapping
from itertools import pairwise

from exactstat.mathtext.formatter import format_name, format_signs
from exactstat.proofs.core.language import terms
from exactstat.proofs.core.language.statements import Statement
from exactstat.proofs.core.language.terms import Index, Size, SymbolName, Term
from exactstat.proofs.core.work import UnsupportedExpressionError
from exactstat.proofs.frontend.symbols import remove_slots

RELATION_COMMANDS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
RELATION_COMMANDS |= {"independent": r"\perp", "semidefinite": r"\succeq", "definite": r"\succ"}
_SYMBOL_COMMAND = re.compile(r"\\(?!left|right|text|frac|bar|hat|mathbf)[A-Za-z]+")
_INVISIBLE_MARKUP = re.compile(r"\\[A-Za-z]+|[{}^_$&]")
SPARE_INDEX_NAMES = "lhuvwstijmr"
_ATOMIC_KINDS = ("mean", "norm", "abs", "slice", "blocks", "design")


def format_right_side(statement: Statement, *, shows_sizes: bool = False) -> tuple[str, str]:
    """Return the relation sign of `statement` and what follows it."""
    sides = [format_term(side, shows_sizes=shows_sizes) for side in statement.sides[1:]]
    if not statement.is_distributional or statement.relation == "independent":
        return RELATION_COMMANDS[statement.relation], sides[0] if sides else "0"
    kind = statement.relation.removeprefix("noncentral ")
    noncentrality = "" if kind == statement.relation else _add_brackets(sides.pop())
    parameters = ", ".join(sides)
    if statement.relation == "normal":
        return r"\sim", f"N{_add_brackets(parameters)}"
    family = r"\chi^2" if kind == "chi-square" else kind
    return r"\sim", f"{family}_{{{parameters}}}{noncentrality}"


def format_term(term: Term, *, shows_sizes: bool = False) -> str:
    """With `shows_sizes`, each identity matrix, vector of ones and sum has its size."""
    letters = {index: index.name for index in term.free_indices}
    return _TermFormatter(letters, shows_sizes).format_term(term)


def estimate_width(text: str) -> int:
    """Return roughly how many characters wide the LaTeX `text` is when it is typeset."""
    return len(_INVISIBLE_MARKUP.sub("", _SYMBOL_COMMAND.sub("xx", text)))


def _add_brackets(text: str, opening: str = "(", closing: str = ")") -> str:
    is_tall = any(command in text for command in (r"\frac", r"\sum", r"\begin"))
    return rf"\left{opening} {text} \right{closing}" if is_tall else f"{opening}{text}{closing}"


def _add_script(text: str, mark: str, script: str) -> str:
    return text + (script and mark + (script if len(script) == 1 else f"{{{script}}}"))


def _format_symbol_name(name: SymbolName) -> str:
    text = format_name(name.base)
    for accent in reversed(name.accents):
        text = rf"\{accent}{{{text}}}"
    subscript = "".join(r"\cdot " if sign == "." else f"{format_signs([sign])} " for sign in name.subscript)
    subscript = subscript.strip() if "\\" in subscript else subscript.replace(" ", "")
    superscript = format_name(name.superscript) if name.superscript.isalpha() else name.superscript
    return _add_script(_add_script(text, "_", subscript), "^", superscript)


def _get_name(term: Term) -> SymbolName | None:
    match term:
        case terms.SymbolReference(symbol=referent) | terms.DefinitionReference(definition=referent):
            return referent.name
        case terms.DerivedForm(kind="sequence", operands=(terms.DefinitionReference(definition=referent),)):
            return remove_slots(referent.name)
    return None


def _list_factors(term: Term) -> list[Term]:
    """Flatten a product. A scalar word stays whole, unless only plain scalars precede it."""
    if not isinstance(term, terms.Multiplication):
        return [term]
    is_scaling = term.left.is_scalar or term.right.is_scalar
    left = [term.left] if is_scaling and _is_scalar_word(term.left) else _list_factors(term.left)
    keeps_right = _is_scalar_word(term.right) and (not term.left.is_scalar or _is_scalar_word(left[-1]))
    return [*left, *([term.right] if keeps_right else _list_factors(term.right))]


def _is_scalar_word(term: Term) -> bool:
    return isinstance(term, terms.Multiplication) and term.is_scalar and not term.right.is_scalar


class _TermFormatter:
    """`letters` maps each index in scope to its letter."""

    def __init__(self, letters: Mapping[Index, str], shows_sizes: bool) -> None:
        self._letters, self._shows_sizes = letters, shows_sizes

    def format_term(self, term: Term) -> str:
        match term:
            case terms.RationalLiteral(value=value):
                return (
                    str(value)
                    if value.is_integer()
                    else rf"\frac{{{value.numerator}}}{{{value.denominator}}}"
                )
            case terms.SizeValue(size=size):
                return self._format_size(size)
            case (
                terms.SymbolReference(symbol=referent, indices=indices)
                | terms.DefinitionReference(definition=referent, indices=indices)
            ):
                return _format_symbol_name(referent.name.bind_indices(map(self._get_letter, indices)))
            case terms.ConstantMatrix(kind="zero"):
                return "0"
            case terms.ConstantMatrix(kind=kind):
                size_text = self._format_size(term.shape[0]) * self._shows_sizes
                return _add_script("I" if kind == "identity" else r"\mathbf{1}", "_", size_text)
            case terms.Addition(terms=parts):
                text = " ".join(
                    f"{'+' if sign > 0 else '-'} {self._format_factor(part)}" for sign, part in parts
                )
                return text[2:] if text[0] == "+" else f"-{text[2:]}"
            case terms.Multiplication():
                return self._format_product(_list_factors(term))
            case terms.Division(numerator=numerator, denominator=denominator):
                return rf"\frac{{{self.format_term(numerator)}}}{{{self.format_term(denominator)}}}"
            case terms.Exponentiation(base=base, exponent=exponent):
                return _add_script(self._format_base(base), "^", str(exponent))
            case terms.Inversion(body=body):
                return f"{self._format_base(body)}^{{-1}}"
            case terms.GeneralizedInversion(body=body, is_moore_penrose=is_moore_penrose):
                return f"{self._format_base(body)}^{{{'+' if is_moore_penrose else '-'}}}"
            case terms.PiConstant():
                return r"\pi"
            case terms.FunctionApplication(function="log" | "exp" | "det" as function, body=body):
                return f"\\{function}" + _add_brackets(self.format_term(body))
            case terms.Transposition(body=body):
                return f"{self._format_base(body)}'"
            case terms.FunctionApplication(function="sqrt", body=body):
                return rf"\sqrt{{{self.format_term(body)}}}"
            case terms.FunctionApplication(function=function, body=body):
                if all(symbol.shape == terms.SCALAR for symbol in body.symbols) and not body.is_scalar:
                    # Nothing else fixes the size in tr(I).
                    return _TermFormatter(self._letters, True)._format_call(function, body)
                return self._format_call(function, body)
            case terms.EntryAccess(body=body, indices=indices):
                return self._format_entry(body, indices)
            case terms.Summation():
                return self._format_sum(term)
            case terms.MatrixLiteral(rows=rows):
                cells = r" \\ ".join(" & ".join(map(self.format_term, row)) for row in rows)
                return rf"\begin{{pmatrix}} {cells} \end{{pmatrix}}"
            case terms.Expectation(body=body):
                return "E" + _add_brackets(self.format_term(body), "[", "]")
            case terms.DerivedForm():
                return self._format_derived_form(term)
        raise UnsupportedExpressionError("This notation cannot be written out.")

    def _get_letter(self, index: Index) -> str:
        return self._letters.get(index, index.name)

    def _format_size(self, size: Size) -> str:
        if size.blocks or size.is_literal:
            return " + ".join(map(self._format_size, size.blocks)) or str(size.offset)
        name = _format_symbol_name(size.name.bind_indices(map(self._get_letter, size.parents)))
        return f"{name} + {size.offset}" if size.offset else name

    def _format_call(self, function: str, *arguments: Term) -> str:
        return rf"\text{{{function}}}" + _add_brackets(", ".join(map(self.format_term, arguments)))

    def _format_factor(self, term: Term) -> str:
        is_compound = isinstance(term, terms.Addition) or (
            isinstance(term, terms.SizeValue) and term.size.offset
        )
        return _add_brackets(self.format_term(term)) if is_compound else self.format_term(term)

    def _format_base(self, term: Term) -> str:
        """Format `term` so that a superscript after it applies to all of it."""
        name, text = _get_name(term), self.format_term(term)
        is_atomic = (
            (name is not None and not name.superscript)
            or isinstance(term, terms.ConstantMatrix | terms.MatrixLiteral)
            or (isinstance(term, terms.Expectation) and not term.is_scalar)
            or (isinstance(term, terms.EntryAccess) and _get_name(term.body) is not None)
            or (isinstance(term, terms.DerivedForm) and term.kind in _ATOMIC_KINDS)
            or (isinstance(term, terms.SizeValue | terms.RationalLiteral) and not set(text) & set("+{"))
        )
        return text if is_atomic else _add_brackets(text)

    def _format_product(self, factors: list[Term]) -> str:
        texts = [
            _add_brackets(self.format_term(factor))
            if isinstance(factor, terms.Multiplication)
            or (
                (isinstance(factor, terms.Summation) or getattr(factor, "kind", "") == "product")
                and index < len(factors) - 1
            )
            else self._format_factor(factor)
            for index, factor in enumerate(factors)
        ]
        text = texts[0]
        for (left, right), right_text in zip(pairwise(factors), texts[1:], strict=True):
            name = _get_name(left)
            # Without the dot, these read as a function with its argument or as one number.
            is_call = right_text.startswith(("(", r"\left(")) and (
                (
                    isinstance(left, terms.DefinitionReference)
                    and left.is_scalar
                    and not left.indices
                    and not right.free_indices
                )
                or (name in (SymbolName("V"), SymbolName("E")) and bool(right.random_symbols))
            )
            is_number = right_text[0].isdigit() or (text[-1].isdigit() and right_text.startswith(r"\frac"))
            text += (r" \cdot " if is_call or is_number else "" if text[-1] == "'" else " ") + right_text
        return text

    def _format_entry(self, body: Term, indices: tuple[Index, ...]) -> str:
        letters = tuple(map(self._get_letter, indices))
        if (name := _get_name(body)) and not name.subscript:
            return _format_symbol_name(name._replace(subscript=letters))
        return _add_script(_add_brackets(self.format_term(body)), "_", "".join(letters))

    def _format_sum(self, term: terms.Summation) -> str:
        used = {*self._letters.values(), *map(self._get_letter, term.free_indices)}
        letter = next(name for name in (term.index.name, *SPARE_INDEX_NAMES) if name not in used)
        body = _TermFormatter({**self._letters, term.index: letter}, self._shows_sizes)._format_factor(
            term.body
        )
        if term.index in term.body.free_indices and not self._shows_sizes:
            return rf"\sum_{letter} {body}"
        return rf"\sum_{{{letter}=1}}^{{{self._format_size(term.index.size)}}} {body}"

    def _format_derived_form(self, term: terms.DerivedForm) -> str:
        first, *others = term.operands
        match term.kind:
            case "abs":
                return _add_brackets(self.format_term(first), "|", "|")
            case "det":
                return r"\det" + _add_brackets(self.format_term(first))
            case "norm":
                return _add_brackets(self.format_term(first), r"\|", r"\|")
            case "derivative":
                function, variable = self.format_term(first), self.format_term(others[0])
                if _get_name(first):
                    return rf"\frac{{\partial {function}}}{{\partial {variable}}}"
                return rf"\frac{{\partial}}{{\partial {variable}}} " + _add_brackets(function, "[", "]")
            case "same" | "blocks" | "design":
                return self.format_term(first)
            case "scaled":
                return self.format_term(term.expansion)
            case "call":
                return self.format_term(first) + _add_brackets(", ".join(map(self.format_term, others)))
            case "slice" if isinstance(unit := others[0], terms.UnitVector):
                return self._format_entry(first, (unit.index,))
            case "sequence" if name := _get_name(term):
                return _format_symbol_name(name)
            case "mean" if name := _get_name(first):
                return _format_symbol_name(name._replace(accents=("bar", *name.accents)))
            case "power":
                return f"{self._format_base(first)}^{{{self.format_term(others[0])}}}"
            case "product":
                return self.format_term(first).replace(r"\sum", r"\prod", 1)
            case "at" | "except":
                raise UnsupportedExpressionError("This notation cannot be written out.")
        return self._format_call(term.kind, *term.operands)
