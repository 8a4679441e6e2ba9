"""What the tables of one model claim: numbers tied to quantities, and the relations that must or may hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import fmpq

from exactstat.arithmetic.ranges import ONE, Range
from exactstat.printouts.printed_numbers import NumberForm, PrintedNumber
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import FormulaFunction, Quantity, QuantityKind, Relation
from exactstat.relations.solver.patterns import SourceQuantities


@dataclass(frozen=True, eq=False, slots=True)
class Binding:
    """A number, read as a quantity."""

    printed_number: PrintedNumber
    quantity: Quantity
    range: Range
    value: fmpq
    scale: fmpq
    """What the quantity is multiplied by in print: 100 for a percentage."""


@dataclass(frozen=True, slots=True)
class Convention:
    """One way to read a table. `remark` is what a reader should be told if it is the one adopted."""

    relations: Sequence[Relation]
    remark: str = ""
    settings: Sequence[tuple[Quantity, Range]] = ()
    is_likely: bool = False
    """It is about as likely as the usual one, so a blank is filled only if both give it one value."""


@dataclass(frozen=True, eq=False, slots=True)
class Choice:
    """Conventions that a printout leaves open, the usual one first. Wrong means wrong under them all."""

    line: int
    conventions: Sequence[Convention]
    question: str = ""
    """What is open, in words that can follow "it depends on"."""


@dataclass
class ConstraintSet:
    bindings: list[Binding] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    constants: dict[Quantity, fmpq] = field(default_factory=dict)
    codes: list[tuple[PrintedNumber, Quantity]] = field(default_factory=list)
    """Significance codes, each with its p value."""

    def bind_number(self, number: PrintedNumber | None, quantity: Quantity, scale: fmpq = ONE) -> Quantity:
        """Bind `number`, unless it is None, to `quantity`. `scale` is an implicit unit or sign."""
        if number is not None and number.form is not NumberForm.ABSENT:
            is_exact = (
                quantity.kind is QuantityKind.COUNT
                and number.form is NumberForm.NUMBER
                and number.step <= ONE
            )
            within = (number.to_exact() if is_exact else number).range * Range.from_point(1 / scale)
            self.bindings.append(Binding(number, quantity, within, number.value / scale, scale / number.unit))
        return quantity

    def add_quantity(
        self, symbol: str, label: str, kind: QuantityKind, number: PrintedNumber | None = None
    ) -> Quantity:
        return self.bind_number(number, create_quantity(symbol, label, kind))

    def add_constant(self, symbol: str, value: fmpq | int, kind: QuantityKind) -> Quantity:
        constant = create_quantity(symbol, "", kind)
        self.constants[constant] = fmpq(value)
        return constant

    def require_relation(self, result: Quantity, formula: FormulaFunction, *arguments: Quantity) -> None:
        self.relations.append(Relation(result, formula, *arguments))

    def add_choice(self, line: int, *conventions: Convention, question: str = "") -> None:
        if len(conventions) == 1 and not conventions[0].settings and not conventions[0].remark:
            self.relations += conventions[0].relations
        else:
            self.choices.append(Choice(line, conventions, question))

    def assume_relations(
        self, line: int, relations: Sequence[Relation], if_so: str = "", if_not: str = ""
    ) -> None:
        """Add `relations` that usually hold: they fill blanks, but a violation is no error."""
        if relations:
            self.add_choice(line, Convention(relations, if_so), Convention((), if_not))

    def require_or_assume(
        self, is_certain: bool, line: int, relations: Sequence[Relation], if_not: str = ""
    ) -> None:
        if is_certain:
            self.relations += relations
        else:
            self.assume_relations(line, relations, if_not=if_not)

    def add_source(self, label: str, df_kind: QuantityKind = QuantityKind.COUNT) -> SourceQuantities:
        source = SourceQuantities(
            create_quantity("SS", label, QuantityKind.NONNEGATIVE),
            create_quantity("df", label, df_kind),
            create_quantity("MS", label, QuantityKind.NONNEGATIVE),
        )
        self.relations.append(patterns.relate_mean_square(source))
        return source


_IN_WORDS = {"b": "estimate", "p": "p value", "s": "residual SD", "R": "multiple R", "n": "count"}


def create_quantity(symbol: str, label: str, kind: QuantityKind) -> Quantity:
    word = _IN_WORDS.get(symbol, symbol)
    return Quantity(f"{word} of {label}" if label else word, kind, symbol, label.removeprefix("the "))


def get_df_kind(*numbers: PrintedNumber | None) -> QuantityKind:
    """Degrees of freedom are exact integers, unless some are fractional, as Welch's are."""
    is_fractional = any(
        number and number.form is NumberForm.NUMBER and not number.is_integer for number in numbers
    )
    return QuantityKind.NONNEGATIVE if is_fractional else QuantityKind.COUNT


class FitQuantities:
    """The quantities that all the tables of one model share."""

    def __init__(self, constraints: ConstraintSet, model_label: str, error_label: str) -> None:
        self.model = constraints.add_source(model_label)
        self.error = constraints.add_source(error_label)
        self.total = constraints.add_source("Total")
        self.f = create_quantity("F", model_label, QuantityKind.NONNEGATIVE)
        self.p = create_quantity("p", model_label, QuantityKind.PROPORTION)
        self.n = create_quantity("n", "", QuantityKind.COUNT)
        self.s = create_quantity("s", "", QuantityKind.NONNEGATIVE)
        self.single_df_tests: list[tuple[str, Quantity, bool]] = []
        """Rows whose F may be a coefficient's t²: the label, the F, and whether that is sure."""
