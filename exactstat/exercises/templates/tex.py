"""Parse an author's TeX into display nodes, so that every format typesets it and none receives raw TeX."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from exactstat.documents.macros import (
    BUILTIN_MACROS,
    Macro,
    expand_macro,
    parse_argument,
    parse_macro_definition,
)
from exactstat.errors import InputError, insert_separators
from exactstat.exercises.templates.tex_symbols import OPERATORS, RELATIONS, SYMBOLS, THIN_SPACE, convert_token
from exactstat.render.document import ChainStep, EquationChain
from exactstat.render.layout.brackets import SLASH, LayoutOperator
from exactstat.render.math import (
    ACCENTS,
    Brackets,
    Letter,
    Math,
    MathFraction,
    MathMatrix,
    MathProduct,
    MathRoot,
    MathRow,
    Numeral,
    Power,
    Sigma,
    Subscript,
    Sum,
    Transpose,
    UprightText,
    WideAccent,
)

MAX_DEPTH = 30
MAX_EXPANDED_LENGTH = 20_000
MAX_EXPANSION_COUNT = 1000

# In math, a placeholder needs its inner spaces, since {{x}} is valid TeX.
_TOKEN = re.compile(
    r"(?:\s|%[^\n]*+)*+(?P<token>\{\{ [^{}\\]++(?<= )\}\}|\\(?:begin|end)\s*+\{[^{}]*+\}|\\[A-Za-z]++"
    r"|\\.|[0-9]++(?:\.[0-9]++)?|.|\Z)",
    re.DOTALL,
)
_CLOSERS = (")", "]", r"\}")
_GROUP_ENDS = ("", "}", "&", "\\\\", r"\right")
_ACCENT_MARKS = {f"\\{name}": mark for mark, name in ACCENTS.items()}
_ACCENT_MARKS |= {r"\widehat": "\u0302", r"\overline": "\u0304", r"\widetilde": "\u0303"}
_IGNORED = re.compile(
    r"\\(?:!|[Bb]igg?[lr]?|(?:display|text)style|(?:no)?limits|nonumber|notag|hline|middle)"
)
_TEXT = re.compile(r"\\(?:text(?:rm|bf|it|tt|sf|normal)?|mbox|math(?:rm|sf|tt)|operatorname)")
_MATRIX = re.compile(r"[pbBv]?matrix|array")
_ALIGNMENT = re.compile(r"(?:align(?:ed)?|equation|eqnarray|gather(?:ed)?|split|multline|displaymath)\*?")

type Grid = list[list[list[Math]]]
"""The nodes of each cell of each line."""


@dataclass
class TexContext:
    """`format_placeholder` evaluates the text between `{{` and `}}`. `macros` gains each definition."""

    format_placeholder: Callable[[str], Math]
    macros: dict[str, Macro] = field(default_factory=lambda: dict(BUILTIN_MACROS))


def parse_inline_tex(tex: str, context: TexContext) -> Math:
    return _join_lines(_TexParser(tex, context).parse_formula())


def parse_display_tex(tex: str, context: TexContext) -> list[EquationChain]:
    """Return a chain for each line of `tex`. A line that starts with a relation continues the one before."""
    chains: list[EquationChain] = []
    for cells in _TexParser(tex, context).parse_formula():
        nodes = [*cell for cell in cells]
        index = next((index for index, node in enumerate(nodes) if _is_operator(node, RELATIONS)), None)
        if index is not None and isinstance(sign := nodes[index], LayoutOperator) and (index or chains):
            chain = EquationChain(MathRow(nodes[:index])) if index else chains.pop()
            step = ChainStep(sign.sign, MathRow(nodes[index + 1 :]))
            chains.append(replace(chain, steps=[*chain.steps, step]))
        elif nodes:
            chains.append(EquationChain(MathRow(nodes)))
    return chains


class _TexParser:
    def __init__(self, tex: str, context: TexContext) -> None:
        self._tex, self._context = tex, context
        self._position = self._depth = self._expansion_count = 0

    def parse_formula(self) -> Grid:
        token = self._peek_token()
        if token.startswith(r"\begin") and _ALIGNMENT.fullmatch(_get_environment(token)):
            self._read_token()
            grid = self._parse_grid(rf"\end{{{_get_environment(token)}}}")
            if rest := _join_lines(self._parse_grid("")).nodes:
                grid[-1][-1] += rest
            return grid
        return self._parse_grid("")

    def _match_token(self) -> re.Match[str]:
        """Return the next token, after expanding macros and recording definitions."""
        while True:
            match = _TOKEN.match(self._tex, self._position)
            assert match is not None
            token, macros = match["token"], self._context.macros
            if token in macros:
                expansion = expand_macro(macros[token], self._tex, match.end())
                self._expansion_count += 1
                if expansion is None:
                    raise InputError(f"The macro {token} lacks an argument.")
                self._tex, self._position = f"{expansion[0]} {self._tex[expansion[1] :]}", 0
                if self._expansion_count > MAX_EXPANSION_COUNT or len(self._tex) > MAX_EXPANDED_LENGTH:
                    raise InputError(f"The macro {token} expands without end.")
            elif definition := parse_macro_definition(self._tex, match.start("token"), macros):
                name, macro, self._position = definition
                macros[name] = macro
            elif _IGNORED.fullmatch(token):
                self._position = match.end()
            else:
                return match

    def _peek_token(self) -> str:
        return self._match_token()["token"]

    def _read_token(self) -> str:
        match = self._match_token()
        self._position = match.end()
        return match["token"]

    def _expect_token(self, expected: str) -> None:
        if (token := "".join(self._read_token().split())) != expected:
            raise InputError(f"The math has {token or 'ended'} where {expected or 'its end'} is expected.")

    def _read_raw_argument(self, command: str) -> str:
        if (argument := parse_argument(self._tex, self._position)) is None:
            raise InputError(f"{command} lacks an argument, or its closing brace.")
        text, self._position = argument
        return text

    def _parse_grid(self, closer: str) -> Grid:
        grid = [[self._parse_row()]]
        while self._peek_token() in ("&", "\\\\"):
            if self._read_token() == "&":
                grid[-1].append(self._parse_row(follows_operand=any(grid[-1]) or len(grid) > 1))
            else:
                if spacing := re.compile(r"\[[0-9.]+[a-z]{2}\]").match(self._tex, self._position):
                    self._position = spacing.end()
                grid.append([self._parse_row()])
        self._expect_token(closer)
        return [cells for cells in grid if any(cells)] or [[[]]]

    def _parse_row(self, *, follows_operand: bool = False, is_bracketed: bool = False) -> list[Math]:
        nodes: list[Math] = []
        while (token := self._peek_token()) not in _GROUP_ENDS and not token.startswith(r"\end"):
            if is_bracketed and token in _CLOSERS:
                break
            node = self._parse_scripts(MathRow(()) if token in ("_", "^") else self._parse_atom())
            previous = next((other for other in reversed(nodes) if other != THIN_SPACE), None)
            if isinstance(node, LayoutOperator) and node.sign in "+−±∓":
                is_unary = _is_operator(previous, OPERATORS) if previous else not follows_operand
                node = replace(node, is_prefix=is_unary)
            elif nodes and nodes[-1] == SLASH and isinstance(node, MathFraction):
                node = Brackets(node)
            elif nodes and _is_operand(nodes[-1]) and _is_operand(node):
                if any(isinstance(factor, MathFraction) for factor in (nodes[-1], node)):
                    # Inline, a fraction has a slash, and the product then adds the brackets that it needs.
                    node = MathProduct(nodes.pop(), node, "beside")
                elif isinstance(nodes[-1], UprightText) and not isinstance(node, Brackets):
                    nodes.append(THIN_SPACE)
            nodes.append(node)
        return nodes

    def _parse_scripts(self, base: Math) -> Math:
        scripts: dict[str, Math] = {}
        prime_count = 0
        while (token := self._peek_token()) in ("_", "^", "'"):
            self._read_token()
            if token == "'":
                prime_count += 1
            elif token in scripts:
                raise InputError(f"The math has two {token} on one symbol. Group them with braces.")
            else:
                nodes = self._parse_argument(token)
                # In a script, a dot stands for an index that is summed over.
                scripts[token] = _to_node(
                    [Letter("·") if node == LayoutOperator("·") else node for node in nodes]
                )
        if isinstance(base, Sigma):
            return replace(base, lower=scripts.get("_"), upper=scripts.get("^"))
        node = Subscript(base, scripts["_"]) if "_" in scripts else base
        for _ in range(prime_count):
            node = Transpose(node)
        return Power(node, scripts["^"]) if "^" in scripts else node

    def _parse_argument(self, command: str) -> list[Math]:
        match = self._match_token()
        if (token := match["token"]) in (*_GROUP_ENDS, "_", "^"):
            raise InputError(f"{command} lacks an argument.")
        if token[0].isdigit():
            self._position = match.start("token") + 1
            return [Numeral(token[0])]
        node = self._parse_atom()
        return list(node.nodes) if isinstance(node, MathRow) else [node]

    def _parse_atom(self) -> Math:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"The math is nested more than {MAX_DEPTH} deep.")
        node = self._parse_construct(self._read_token())
        self._depth -= 1
        return node

    def _parse_construct(self, token: str) -> Math:
        if token.startswith("{{"):
            return self._context.format_placeholder(token[2:-2].strip())
        if token == "{":
            nodes = self._parse_row()
            self._expect_token("}")
            return _to_node(nodes)
        if token in ("(", "[", r"\{"):
            nodes = self._parse_row(is_bracketed=True)
            if self._peek_token() in _CLOSERS:
                return Brackets(MathRow(nodes), token[-1], self._read_token()[-1])
            return MathRow([LayoutOperator(token[-1], is_prefix=True), *nodes])
        if token == r"\left":
            return self._parse_delimited()
        if token.startswith(r"\begin"):
            return self._parse_environment(_get_environment(token))
        if token in (r"\frac", r"\dfrac", r"\tfrac"):
            return MathFraction(*(_to_operand(self._parse_argument(token)) for _ in range(2)))
        if token == r"\sqrt":
            index = self._parse_atom() if self._peek_token() == "[" else None
            radicand = _to_operand(self._parse_argument(token))
            return Power(radicand, 1 / index.body) if isinstance(index, Brackets) else MathRoot(radicand)
        if token in _ACCENT_MARKS:
            return _add_accent(_to_node(self._parse_argument(token)), _ACCENT_MARKS[token])
        if token in (r"\mathbf", r"\boldsymbol", r"\bm", r"\pmb"):
            return _make_bold(_to_node(self._parse_argument(token)))
        if token in (r"\mathit", r"\mathcal", r"\mathbb", r"\mathscr", r"\mathop"):
            return _to_node(self._parse_argument(token))
        if token in (r"\overset", r"\stackrel"):
            note, sign = (_to_node(self._parse_argument(token)) for _ in range(2))
            base = Letter(sign.sign) if isinstance(sign, LayoutOperator) else sign
            return MathRow([THIN_SPACE, Power(base, note), THIN_SPACE])
        if token in (r"\label", r"\tag"):
            text = self._read_raw_argument(token)
            return MathRow([*[THIN_SPACE] * 10, UprightText(f"({text})")] if token == r"\tag" else [])
        if _TEXT.fullmatch(token):
            return self._parse_text(token)
        return convert_token(token)

    def _parse_text(self, command: str) -> Math:
        start = self._position
        text = self._read_raw_argument(command)
        if command.startswith((r"\math", r"\operator")) and not text.isalnum():
            self._position = start
            return _to_node(self._parse_argument(command))
        if unsupported := re.search(r"\\[A-Za-z]+|(?<!\\)\$|\{\{", text):
            raise InputError(
                f"{unsupported[0]} is not supported inside {command}. Close the brace before it."
            )
        return UprightText(re.sub(r"\\(.)", r"\1", re.sub(r"[\s~]+", " ", text)))

    def _parse_delimited(self) -> Math:
        left = self._read_token()
        nodes = self._parse_row()
        self._expect_token(r"\right")
        left, right = (SYMBOLS.get(token, token) for token in (left, self._read_token()))
        if len(nodes) == 1 and isinstance(nodes[0], MathMatrix) and left in ("(", "["):
            return nodes[0]
        if {left, right} <= set("()[]{}|‖"):
            return Brackets(MathRow(nodes), left, right)
        opener, closer = ([] if sign == "." else [convert_token(sign)] for sign in (left, right))
        return MathRow([*opener, *nodes, *closer])

    def _parse_environment(self, name: str) -> Math:
        if not (_MATRIX.fullmatch(name) or _ALIGNMENT.fullmatch(name) or name == "cases"):
            raise InputError(f"The environment {name!r} is not supported. Use align, cases or a matrix.")
        if name == "array":
            self._read_raw_argument(name)
        grid = self._parse_grid(rf"\end{{{name}}}")
        if not _MATRIX.fullmatch(name):
            return Brackets(_join_lines(grid), "{", "}") if name == "cases" else _join_lines(grid)
        if len(set(map(len, grid))) > 1:
            raise InputError(f"The rows of the {name} differ in length.")
        matrix = MathMatrix([[_to_node(_make_sign_unary(cell)) for cell in cells] for cells in grid])
        return MathRow([UprightText("det"), matrix]) if name == "vmatrix" else matrix


def _get_environment(token: str) -> str:
    return token.partition("{")[2].removesuffix("}").strip()


def _is_operator(node: Math | None, signs: frozenset[str]) -> bool:
    return isinstance(node, LayoutOperator) and node.sign in signs


def _is_operand(node: Math) -> bool:
    is_space = isinstance(node, MathRow) and all(child == THIN_SPACE for child in node.nodes)
    is_spaced_text = isinstance(node, UprightText) and node.text != node.text.strip()
    return not (isinstance(node, LayoutOperator) or is_space or is_spaced_text)


def _make_sign_unary(nodes: list[Math]) -> list[Math]:
    return [
        replace(node, is_prefix=True) if isinstance(node, LayoutOperator) else node for node in nodes[:1]
    ] + nodes[1:]


def _to_node(nodes: Sequence[Math]) -> Math:
    """Join `nodes`. An operator without operands, as in {,}, becomes an ordinary symbol."""
    if all(isinstance(node, LayoutOperator) for node in nodes):
        nodes = [replace(node, is_prefix=True) for node in nodes if isinstance(node, LayoutOperator)]
    return nodes[0] if len(nodes) == 1 else MathRow(nodes)


def _to_operand(nodes: Sequence[Math]) -> Math:
    """Give several `nodes` the precedence of a sum, so that they get brackets beside a slash or a root."""
    return _to_node(nodes) if len(nodes) == 1 else Sum((("+", MathRow(nodes)),))


def _join_lines(grid: Grid) -> MathRow:
    lines = [MathRow([*[*cell, THIN_SPACE] for cell in cells][:-1]) for cells in grid if any(cells)]
    items = insert_separators(lines)
    return MathRow([UprightText("; ") if isinstance(item, str) else item for item in items])


def _add_accent(node: Math, accent: str) -> Math:
    if isinstance(node, Subscript):
        return replace(node, base=_add_accent(node.base, accent))
    return (
        replace(node, accent=accent)
        if isinstance(node, Letter) and not node.accent
        else WideAccent(node, accent)
    )


def _make_bold(node: Math) -> Math:
    match node:
        case Letter():
            return replace(node, bold=True)
        case Numeral(text) if len(text) == 1:
            return Letter(text, bold=True)
        case MathRow(nodes):
            return MathRow(list(map(_make_bold, nodes)))
        case Subscript() | Power() | Transpose():
            return replace(node, base=_make_bold(node.base))
        case Brackets():
            return replace(node, body=_make_bold(node.body))
    return node
