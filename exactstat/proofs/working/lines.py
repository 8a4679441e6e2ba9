"""Lines of working, and the reasons beside them."""

from collections.abc import Iterable
from typing import NamedTuple

from exactstat.proofs.working.expression import Expression


class Identity(NamedTuple):
    left: Expression
    right: Expression


class Reason(NamedTuple):
    """Why a line follows. Each `{}` in `template` takes one of `arguments`.

    `reverse_template` replaces it when the line is read backwards. `lemmas` need working of their own, and
    `lesson` names the lesson that explains the rule.
    """

    template: str
    arguments: tuple[Expression | Identity, ...] = ()
    lesson: str = ""
    reverse_template: str = ""
    lemmas: tuple[Identity, ...] = ()

    def reverse(self) -> Reason:
        return self._replace(template=self.reverse_template or self.template, reverse_template=self.template)


class Line(NamedTuple):
    expression: Expression
    reason: Reason


type Move = tuple[Line, ...]


class Chain(NamedTuple):
    """`start` equals the expression of each of `lines`."""

    start: Expression
    lines: tuple[Line, ...] = ()

    @property
    def end(self) -> Expression:
        return self.lines[-1].expression if self.lines else self.start

    def extend(self, lines: Iterable[Line]) -> Chain:
        """Append `lines`. One that returns to an earlier expression removes the lines since."""
        kept = list(self.lines)
        for line in lines:
            expressions = [self.start, *(item.expression for item in kept)]
            if line.expression in expressions:
                del kept[expressions.index(line.expression) :]
            else:
                kept.append(line)
        return Chain(self.start, tuple(kept))

    def reverse(self) -> Chain:
        expressions = [self.start, *(line.expression for line in self.lines)]
        pairs = zip(expressions, self.lines, strict=False)
        return Chain(self.end, tuple(Line(before, line.reason.reverse()) for before, line in pairs)[::-1])


def cite_identities(identities: Iterable[Identity], lesson: str = "", *, are_lemmas: bool = False) -> Reason:
    cited = tuple(dict.fromkeys(identities))
    return Reason(", ".join("{}" for _ in cited), cited, lesson, lemmas=cited if are_lemmas else ())


def join_reasons(first: Reason, second: Reason) -> Reason:
    return Reason(
        f"{first.template}; {second.template}",
        first.arguments + second.arguments,
        first.lesson or second.lesson,
        lemmas=first.lemmas + second.lemmas,
    )


def list_lemmas(lines: Iterable[Line]) -> list[Identity]:
    return [*line.reason.lemmas for line in lines]
