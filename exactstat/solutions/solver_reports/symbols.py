"""The display symbol of each quantity in `solve`."""

from exactstat.relations.problems.definitions import DEFINITIONS_BY_MODEL
from exactstat.relations.solver.network import Quantity
from exactstat.render.math import Math, UprightText, make_call, make_symbol
from exactstat.solutions.notation import Notation

_SYMBOLS = {
    key: definition.symbol
    for definitions in DEFINITIONS_BY_MODEL.values()
    for key, definition in definitions.items()
}
_NOTATION_KEYS = {"adjusted_R2": ("R2", "adj"), "partial_R2": ("R2", "partial"), "b": ("blocks", "")}


def build_quantity_symbol(quantity: Quantity, notation: Notation) -> Math:
    key, index = quantity.symbol, quantity.index.replace("_", ",")
    if template := _SYMBOLS.get(key):
        base, _, subscript = template.removesuffix("²").partition("_")
        return make_symbol(base, subscript.replace("#", index) or None, 2 if template.endswith("²") else None)
    if key == "b#":
        return notation.format_coefficient(index)
    if key == "se_b#":
        return make_call(make_symbol("SE"), notation.format_coefficient(index))

    prefix, _, suffix = key.partition("_")
    if prefix == "sum":
        return make_symbol("Σ") @ (
            make_symbol(suffix[0]) ** 2 if suffix in ("xx", "yy") else _build_symbol_product(suffix)
        )
    if suffix == "x#":
        return make_call(make_symbol(prefix), make_symbol("x", index))
    prefix, suffix = _NOTATION_KEYS.get(key, (prefix, index or suffix))
    if prefix in notation:
        return notation.format_symbol(prefix, suffix or None)
    return make_symbol(prefix, suffix or None) if len(prefix) < 4 else UprightText(key)


def _build_symbol_product(text: str) -> Math:
    return make_symbol(text[0]) @ make_symbol(text[1]) if len(text) == 2 else make_symbol(text)
