"""Convert a math tree to a printed number, or to plain text."""

from exactstat.mathtext import tree
from exactstat.mathtext.tree import Node
from exactstat.printouts.printed_numbers import PrintedNumber, parse_printed_number


def parse_number_node(node: Node) -> PrintedNumber | None:
    """Parse `node` as one number, such as 5.33, −4, 31% or 9.3 × 10⁻⁷."""
    text = _get_number_text(node)
    return None if text is None else parse_printed_number(text, *node.location)


def _get_number_text(node: Node) -> str | None:
    match node:
        case tree.Number(text=text):
            return text.replace("{,}", ",").replace("\\,", ",")
        case tree.Bracketed(bracket="{", items=(body,)):
            return _get_number_text(body)
        case tree.Terms(terms=(("-", body),)) if size := _get_number_text(body):
            return f"-{size}"
        case tree.Percent(body=tree.Number() as body):
            return f"{_get_number_text(body)}%"
        case tree.Product(
            factors=(
                (_, tree.Number() as digits),
                ("*", tree.Scripted(base=tree.Number(text="10"), subscript=None, superscripts=(power,))),
            )
        ):
            return f"{_get_number_text(digits)}e{power.text.strip('()')}"
    return None


def format_node(node: Node) -> str:
    """Format `node` as one line of plain text."""

    def format_grouped(part: Node) -> str:
        is_compound = isinstance(part, tree.Terms | tree.Product | tree.Quotient) and not _get_number_text(
            part
        )
        return f"({format_node(part)})" if is_compound else format_node(part)

    if (number := _get_number_text(node)) is not None:
        return number
    match node:
        case tree.Name(text=text):
            return text
        case tree.Terms(terms=terms):
            return " ".join(f"{sign} {format_node(term)}" for sign, term in terms).removeprefix("+ ")
        case tree.Product(factors=factors):
            return "".join({"*": " × "}.get(sign, sign) + format_grouped(factor) for sign, factor in factors)
        case tree.Quotient(numerator=numerator, denominator=denominator):
            return f"{format_grouped(numerator)}/{format_grouped(denominator)}"
        case tree.Radical(body=body):
            return f"√{format_grouped(body)}"
        case tree.Percent(body=body):
            return f"{format_grouped(body)}%"
        case tree.Bracketed(bracket=bracket, items=items):
            enclosed = ", ".join(map(format_node, items))
            return f"|{enclosed}|" if bracket == "|" else f"({enclosed})"
        case tree.Scripted(base=base, subscript=index, superscripts=powers):
            base_expression = "".join("²" if power.text == "2" else f"^{power.text}" for power in powers)
            return (
                format_grouped(base)
                + base_expression
                + (f"({index.text.strip('()').replace(',', ', ')})" if index else "")
            )
        case tree.Chain(sides=sides, relations=relations):
            return format_node(sides[0]) + "".join(
                f" {sign} {format_node(side)}" for sign, side in zip(relations, sides[1:], strict=True)
            )
        case tree.Accented(accent=accent, body=body):
            return f"{accent}({format_node(body)})"
    return "…"
