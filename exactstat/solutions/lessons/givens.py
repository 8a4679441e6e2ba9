"""Describe a given block in prose."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from exactstat.errors import insert_separators
from exactstat.proofs.lessons.book import load_book
from exactstat.render.document import (
    Block,
    ChainStep,
    Code,
    Emphasis,
    EquationChain,
    ItemList,
    Note,
    Strong,
    Text,
)
from exactstat.render.math import Letter, make_list, make_product, make_relation, make_symbol
from exactstat.solutions.lessons.formulas import typeset_formula

# A fraction with a slash or a sum inside it.
_TALL_FRACTION_PATTERN = re.compile(r":= (?:1 - )?\\frac\{(?!1\}).*(?:/|\\sum)")


def build_given_note(text: str, is_in_book: bool, dropped_labels: Sequence[str]) -> Note:
    """Return the given lines in `text` as a list, with tall definitions as separate displays."""
    blocks: list[Block] = []
    for is_chain, group in groupby(
        _describe_lines(text, is_in_book, dropped_labels), lambda line: isinstance(line, EquationChain)
    ):
        lines: list[Any] = list(group)
        blocks += lines if is_chain else [ItemList(lines)]
    return Note("Given", blocks)


def _describe_lines(
    text: str, is_in_book: bool, dropped_labels: Sequence[str]
) -> Iterator[Text | EquationChain]:
    """Describe each line of `text`. A `use` line is a cross-reference if `is_in_book`, and is otherwise
    expanded.
    """
    for line in text.split("\n"):
        if _TALL_FRACTION_PATTERN.search(line):
            name, body = line.split(" := ")
            yield EquationChain(typeset_formula(name), [ChainStep("=", typeset_formula(body))])
        elif not line.startswith("use "):
            declaration, _, label = line.partition(", called ")
            matching_labels = [
                name for name in dropped_labels if name in line.replace(r"\perp", "independent")
            ]
            annotations: list[Text] = [Strong(f"  [{name}: dropped]", "bad") for name in matching_labels]
            yield [_describe_line(declaration), annotations or ([" (", Code(label), ")"] if label else [])]
        elif is_in_book:
            context = load_book().lessons[line.removeprefix("use ")]
            yield ["all that is given in ", Emphasis(context.title), f" ({context.number})"]
        else:
            for part in load_book().lessons[line.removeprefix("use ")].parts:
                yield from (
                    _describe_lines(part.text, is_in_book, dropped_labels) if part.kind == "given" else ()
                )


def _describe_line(line: str) -> Text:
    if line.startswith("assume "):
        subject, *predicates = re.split(r"( (?:is|has) .*)", line.removeprefix("assume "))
        predicate = "".join(predicates).replace("has intercept", "has an intercept")
        return [insert_separators(map(typeset_formula, _split_items(subject))), predicate]
    if " := " in line:
        name, body = line.split(" := ")
        return make_relation(typeset_formula(name), "=", typeset_formula(body))
    names, kind, *ranges = re.split(" : | for ", line)
    descriptions = [
        *map(_describe_attribute, _split_items(kind)),
        *(
            ["for ", insert_separators(map(_describe_range, _split_items(range_list)))]
            for range_list in ranges
        ),
    ]
    return [make_list(*map(typeset_formula, _split_items(names))), ": ", insert_separators(descriptions)]


def _describe_attribute(attribute: str) -> Text:
    if match := re.fullmatch(r"(.*vector)\((.*)\)", attribute):
        return [f"{match[1]} of length ", typeset_formula(match[2])]
    if match := re.fullmatch(r"matrix\((.*), (.*)\)", attribute):
        return [make_product(typeset_formula(match[1]), typeset_formula(match[2])), " matrix"]
    if moment := re.fullmatch(r"(mean |variance )(.*)", attribute):
        return [moment[1], typeset_formula(moment[2])]
    return attribute


def _describe_range(text: str) -> Text:
    index, limit = text.split(" = 1..")
    return make_relation(make_symbol(index), "=", make_list(1, Letter("…"), typeset_formula(limit)))


def _split_items(text: str) -> list[str]:
    """Split `text` at commas, except the comma in `matrix(n, p)`."""
    return re.split(r", (?!\w+\))", text)
