"""Format a syntax tree as LaTeX that parses to the same tree, apart from locations and fonts."""

import re
from collections.abc import Iterable

from exactstat.mathtext import tree
from exactstat.mathtext.commands import ACCENTS, GREEK, RELATIONS, SYMBOLS
from exactstat.mathtext.parser import CLOSERS

_COMMANDS = (
    {text: command for command, text in reversed((SYMBOLS | RELATIONS).items())}
    | {name: f"\\{name}" for name in (*GREEK, *ACCENTS.values(), "min", "argmin")}
    | {"*": "\\times", "at": "|", "!=": "\\ne", "<=": "\\le", ">=": "\\ge"}
)


def format_node(node: tree.Node) -> str:
    match node:
        case tree.Number(text=text, bold=bold):
            return f"\\mathbf{{{text}}}" if bold else text
        case tree.Name(text=text, is_single_name=whole):
            return format_name(text) if whole else text
        case tree.Operator(name=name):
            return _COMMANDS[name]
        case tree.Accented(accent=accent, body=body):
            return f"\\{accent}{{{format_node(body)}}}"
        case tree.Scripted(base=base, subscript=subscript, superscripts=superscripts):
            scripts = [_format_script("^", script) for script in superscripts]
            if subscript:
                index = sum(script.location < subscript.location for script in superscripts)
                scripts.insert(index, _format_script("_", subscript))
            return format_node(base) + "".join(scripts)
        case tree.Percent(body=body):
            return f"{format_node(body)}\\%"
        case tree.Quotient(numerator=numerator, denominator=denominator):
            return f"\\frac{{{format_node(numerator)}}}{{{format_node(denominator)}}}"
        case tree.Radical(body=body):
            return f"\\sqrt{{{format_node(body)}}}"
        case tree.Bracketed(bracket="|" | "‖" as bar, items=items):
            return f"\\left{_COMMANDS[bar]} {_format_items(items)} \\right{_COMMANDS[bar]}"
        case tree.Bracketed(bracket=bracket, items=items):
            return f"{bracket}{_format_items(items)}{CLOSERS[bracket]}"
        case tree.Conditional(items=items, given=conditions):
            return f"{_format_items(items)} \\mid {_format_items(conditions)}"
        case tree.Grid(rows=rows):
            cells = " \\\\ ".join(" & ".join(map(format_node, row)) for row in rows)
            return f"\\begin{{matrix}} {cells} \\end{{matrix}}"
        case tree.Product(factors=factors, gaps=gaps):
            separators = {"": " \\, " if node.is_thinly_spaced else " ", "*": " \\cdot ", "/": " / "}
            return "".join(
                separators[sign] * bool(index) + "\\; " * (index in gaps) + format_node(factor)
                for index, (sign, factor) in enumerate(factors)
            ).lstrip()
        case tree.Terms(terms=terms):
            signs = {"-": "\\; -" if node.has_gap else "- ", "+": "+ ", "±": "\\pm "}
            text = " ".join(signs[sign] + format_node(term) for sign, term in terms)
            return text.removeprefix("+ ").removeprefix("\\; ")
        case tree.Chain(sides=(first, *others), relations=relations):
            links = zip(relations, others, strict=True)
            return format_node(first) + "".join(
                f" {format_relation(relation)} {format_node(side)}" for relation, side in links
            )
    raise TypeError(node)


def format_name(text: str) -> str:
    return _COMMANDS[text] if text in GREEK else f"\\text{{{text}}}" if text[1:] else text


def format_relation(relation: str) -> str:
    sign, _, annotation = relation.partition(" with ")
    command = _COMMANDS.get(sign, sign)
    return f"\\overset{{{annotation}}}{{{command}}}" if annotation else command


def format_signs(signs: Iterable[str]) -> str:
    """Format the signs of a script."""
    return "".join(f"{_COMMANDS[sign]} " if _COMMANDS.get(sign, "")[1:] else sign for sign in signs).strip()


def _format_items(items: Iterable[tree.Node]) -> str:
    return ", ".join(map(format_node, items))


def _format_script(mark: str, script: tree.Script) -> str:
    if mark == "^" and script.text == "'":
        return "'"
    is_plain = bool(re.fullmatch(r"\(-?\w\)|\w", script.text)) and not getattr(script.formula, "bold", False)
    is_structured = not isinstance(script.formula, tree.Name | tree.Number | tree.Bracketed) or (
        mark == "^" and not is_plain
    )
    text = format_node(script.formula) if script.formula and is_structured else format_signs(script.signs)
    return f"{mark}{text}" if len(text) == 1 else f"{mark}{{{text}}}"
