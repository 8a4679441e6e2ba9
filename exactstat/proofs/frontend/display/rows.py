"""Split the tokens of a display into rows, and measure bracket depth."""

from collections.abc import Iterator, Mapping, Sequence

from exactstat.mathtext.parser import CLOSERS, GRIDS
from exactstat.mathtext.tokens import Token

MAX_LOOKAHEAD = 200


def split_rows(tokens: Sequence[Token], *, splits_lines: bool) -> Iterator[list[Token]]:
    """Yield each row, without the environments and brackets that only lay out the display."""
    row: list[Token] = []
    environments: list[bool] = []  # for each open environment, whether it is part of a formula
    substack_depth = 0
    tokens = _remove_system_brackets(_remove_outer_braces(tokens))
    for index, token in enumerate(tokens):
        if token.kind == "begin":
            environments.append(
                token.text in (*GRIDS, "cases", "Vmatrix") and not _starts_system(tokens, index)
            )
            if not environments[-1]:
                continue
        elif token.kind == "end" and environments and not environments.pop():
            continue
        opens = token.is_symbol("{") and (
            substack_depth > 0 or (index > 0 and tokens[index - 1].text == "\\substack")
        )
        substack_depth = max(0, substack_depth + opens - token.is_symbol("}"))
        if not any(environments) and not substack_depth and token.kind != "end":
            starts_line = splits_lines and bool(row) and token.location.line > row[-1].location.line
            if token.is_symbol("\\\\", "intertext") or starts_line:
                yield row
                row = []
            if token.is_symbol("intertext"):
                yield [token]
            if token.is_symbol("\\\\", "intertext"):
                continue
        row.append(token)
    yield row


def _starts_system(tokens: Sequence[Token], index: int) -> bool:
    """Whether the environment at `index` holds relations, and is no operand of one."""
    is_operand = index > 0 and any(token.kind == "relation" for token in tokens[max(0, index - 2) : index])
    if is_operand and tokens[index].text != "array":
        return False
    depth = 0
    for token in tokens[index : index + MAX_LOOKAHEAD]:
        depth += token.is_symbol("{") - token.is_symbol("}")
        if token.kind == "end" or (token.kind == "relation" and not depth):
            return token.kind == "relation" and not is_operand
    return False


def _remove_outer_braces(tokens: Sequence[Token]) -> list[Token]:
    """Remove braces that hold a relation and are no argument, such as those of a font or a colour."""
    removed: set[int] = set()
    groups: list[tuple[int, bool]] = []  # for each open brace: its index, and whether it is an argument
    for index, token in enumerate(tokens):
        if token.is_symbol("{"):
            previous = tokens[index - 1] if index else token
            is_argument = index > 0 and (
                previous.kind == "unknown"
                or previous.is_symbol("_", "^", "}", "annotated", "underbrace", "frac")
            )
            groups.append((index, is_argument or any(flag for _, flag in groups)))
        elif token.kind == "relation" and groups and not groups[-1][1]:
            removed.update(start for start, _ in groups)
        elif token.is_symbol("}") and groups and groups.pop()[0] in removed:
            removed.add(index)
    return [token for index, token in enumerate(tokens) if index not in removed]


def _remove_system_brackets(tokens: Sequence[Token]) -> list[Token]:
    """Remove the lone brace before or after a system of equations."""
    is_unpaired = sum(token.is_symbol("\\{") for token in tokens) != sum(
        token.is_symbol("\\}") for token in tokens
    )

    def is_system_brace(index: int) -> bool:
        if tokens[index].is_symbol("\\{") and index + 1 < len(tokens):
            is_operand = index > 0 and tokens[index - 1].kind == "relation"
            return tokens[index + 1].kind == "begin" and not is_operand
        return tokens[index].is_symbol("\\}") and index > 0 and tokens[index - 1].kind == "end"

    return [token for index, token in enumerate(tokens) if not (is_unpaired and is_system_brace(index))]


def is_balanced(tokens: Sequence[Token]) -> bool:
    return sum(_measure_depth_change(token, CLOSERS) for token in tokens) == 0


def measure_depths(row: Sequence[Token]) -> Iterator[int]:
    """Yield the bracket depth after each token. In an unbalanced row only braces count."""
    brackets = CLOSERS if is_balanced(row) else {"{": "}"}
    depth = 0
    for token in row:
        depth = max(0, depth + _measure_depth_change(token, brackets))
        yield depth


def _measure_depth_change(token: Token, brackets: Mapping[str, str]) -> int:
    opens = token.is_symbol(*brackets) or token.kind == "begin"
    return opens - (token.is_symbol(*brackets.values()) or token.kind == "end")
