"""Merge the routine lines of a chain, as a textbook does."""

from exactstat.proofs.working import reasons
from exactstat.proofs.working.expression import Expression
from exactstat.proofs.working.knowledge import describe_definition
from exactstat.proofs.working.lines import Chain, Line, Reason, join_reasons

MIN_LINE_COUNT = 3

_ARITHMETIC = {"multiply out", "factorize", "collect terms", "rearrange", "use a common denominator"}
_ARITHMETIC |= {"separate the fractions", "simplify"}


def compress_chain(chain: Chain, target_length: int) -> Chain:
    """Merge lines that repeat one idea, and then routine lines until `target_length` are left."""
    if len(chain.lines) <= MIN_LINE_COUNT:
        return chain
    lines: list[Line] = []
    for line in chain.lines:
        reason = _merge_repeated_idea(lines[-1], line) if lines else None
        lines[len(lines) - bool(reason) :] = [Line(line.expression, reason or line.reason)]
    index = 1
    while index < len(lines) and len(lines) > target_length:
        before, after = lines[index - 1].reason, lines[index].reason
        if _is_routine(after) and not _is_routine(before):
            lines[index - 1 : index + 1] = [Line(lines[index].expression, join_reasons(before, after))]
        index += 1
    return Chain(chain.start, tuple(lines))


def _is_definition(reason: Reason) -> bool:
    return reason.template.startswith(("definition of {}", "definitions of {}"))


def _is_routine(reason: Reason) -> bool:
    return reason.template.startswith(
        ("constants come out", "a constant comes out", "expectation is", "factorize", "transpose each")
    )


def _merge_repeated_idea(first: Line, second: Line) -> Reason | None:
    before, after = first.reason, second.reason
    is_repeated = before._replace(reverse_template="") == after._replace(reverse_template="")
    if is_repeated or (after.template.startswith("transpose each") and _is_definition(before)):
        return before
    if before.template in _ARITHMETIC and after.template in _ARITHMETIC and second.expression.is_scalar:
        return None if first.expression.find_nodes("word") else reasons.SIMPLIFICATION
    names = dict.fromkeys(
        item for item in (*before.arguments, *after.arguments) if isinstance(item, Expression)
    )
    is_one_direction = all(name not in second.expression.nodes for name in names) or all(
        name in second.expression.nodes for name in names
    )
    if _is_definition(before) and _is_definition(after) and is_one_direction and len(names) < 3:
        return describe_definition(*names)
    return None
