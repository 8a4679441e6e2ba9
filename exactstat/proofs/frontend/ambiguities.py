"""Notation with more than one interpretation. The manual's table is generated from `Ambiguity`."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from exactstat.documents.model import SourceLocation
from exactstat.mathtext.tokens import MathError

MAX_INTERPRETATION_COUNT = 16


class AlternativeKind(Enum):
    """What the other interpretations of a notation mean for a step."""

    CONVENTION = auto()
    """Each is as common as the first. A step that holds under one is proved."""
    UNUSUAL = auto()
    """A step that holds only under one of them is unread."""
    UNSUPPORTED = auto()
    """They cannot be checked, so the step is never refuted."""
    UNSUPPORTED_SHAPE = auto()
    """They cannot be checked, and differ only in shape, so a shape error does not refute the step."""


CONVENTION, UNUSUAL, UNSUPPORTED, UNSUPPORTED_SHAPE = AlternativeKind


@dataclass(frozen=True)
class AmbiguityRule:
    """`options` describe the interpretations of `example`, the usual one first."""

    kind: AlternativeKind
    example: str
    options: tuple[str, ...]
    hint: str = ""


class Ambiguity(AmbiguityRule, Enum):
    MATRIX_SLICE = CONVENTION, "X_i", ("a row, as a column", "a row", "a column")
    IMPLICIT_INDEX = CONVENTION, r"\hat y = b_0 + b_1 x", ("whole vectors", "one entry of each vector")
    BROADCAST = CONVENTION, "a + x", ("a scalar and a vector do not add", "the scalar is added to each entry")
    GRADIENT_LAYOUT = CONVENTION, r"\nabla_b Q", ("a column", "a row")
    ONES = CONVENTION, "J_n", ("a square matrix of ones", "a column of ones")
    STANDARD_ERROR = CONVENTION, "SE(b_1)", ("with the estimated variance", "with the true variance")
    SAMPLE_MOMENT = CONVENTION, "Cov(x, y)", ("the sample moment, over n − 1", "the sample moment, over n")
    NONCENTRALITY = (
        CONVENTION,
        r"\chi^2_d(\lambda)",
        ("the sum of the squared means", "half that sum", "the root of that sum"),
    )

    FUNCTION_EXTENT = (
        UNUSUAL,
        r"E(y - \mu)^2",
        ("the function extends past a bracketed sum, and stops after a bracketed name", "the reverse"),
        "Put brackets round all that the function applies to.",
    )
    DERIVATIVE_EXTENT = (
        UNUSUAL,
        r"\frac{\partial}{\partial b}(u) v",
        ("the derivative of the whole product", "the derivative of its first factor"),
        "Put brackets round the derivative, or round its operand.",
    )
    DERIVATIVE_AT_POINT = (
        UNUSUAL,
        r"\frac{\partial S(c)}{\partial b}",
        ("the derivative of S, at c", "the derivative of the constant S(c)"),
        "Write the point with a bar, as in |_{b = c}.",
    )
    DIFFERENTIAL = (
        UNUSUAL,
        r"\frac{d Q}{d b}",
        ("a fraction, where d is declared", "a derivative"),
        r"Write \partial for a derivative.",
    )
    FIXED_DATA = (
        UNUSUAL,
        r"\frac{\partial y'y}{\partial \beta}",
        ("data defined from the parameter stay fixed", "they vary with it"),
        "Differentiate by a new name, such as b.",
    )
    INVERSE_ENTRY = (
        UNUSUAL,
        "A_{ii}^{-1}",
        ("the inverse of an entry, but after brackets an entry of the inverse", "the reverse"),
        "Use brackets, or 1 / A_{ii}.",
    )
    EXCLUDED_INDEX = (
        UNUSUAL,
        r"\sum_{i \ne j}",
        ("a sum over j if i is in use, and otherwise a double sum", "a sum over another index"),
        r"Write \sum_j \sum_{i \ne j}, or j \ne i.",
    )
    VARIANCE_OPERATOR = (
        UNUSUAL,
        r"\sigma^2\{b\}",
        ("the variance of a random b", "a product"),
        r"Write Var, or \cdot.",
    )
    TRAILING_SCALE = (
        UNUSUAL,
        r"\chi^2_d (c)",
        ("a noncentrality", "a factor"),
        "Write a factor before the distribution.",
    )
    PERPENDICULAR = UNUSUAL, r"u \perp v", ("independence", "orthogonality"), "For the second, write u'v = 0."
    GAP = UNUSUAL, r"(A \; B)", ("a product", "two blocks"), r"Write \cdot, or a comma."

    THIN_GAP = UNSUPPORTED, r"[A \, u]", ("a product", "two blocks"), r"Write \cdot, or a comma."
    PAIR = UNSUPPORTED, "(u, v)", ("a matrix", "an inner product"), "Write [u, v], or u'v."
    REPEATED_DIVISION = UNSUPPORTED, "a / b / c", ("(a / b) / c", "a / (b / c)"), r"Use brackets, or \frac."
    SUM_EXTENT = (
        UNSUPPORTED,
        r"\sum_i x_i - y_i",
        ("the sum stops at + or −", "it takes both terms"),
        "Put brackets round the sum, or round its terms.",
    )
    PRODUCT_EXTENT = (
        UNSUPPORTED,
        r"\prod_i x_i c",
        ("the product takes every factor", "it stops before a last factor without its index"),
        "Put brackets round the product, or round its factors.",
    )
    SUM_WITHOUT_INDEX = (
        UNSUPPORTED,
        r"\sum_i \mathbf{x}",
        ("a sum of copies", "the sum of the entries"),
        r"Write the index, as in \sum_i x_i.",
    )
    FUNCTION_VALUE = (
        UNSUPPORTED,
        "Q(b + h)",
        ("a product, where Q was defined without arguments", "a value at a point"),
        r"Define Q(b) as a function, or write \cdot.",
    )
    SINGLE_ENTRY = (
        UNSUPPORTED,
        "y_1",
        ("any entry", "that entry alone"),
        "State it for a general index.",
    )
    MATRIX_ORDER = (
        UNSUPPORTED,
        r"A \ge B",
        ("the semidefinite order", "a comparison of entries"),
        r"Write \succeq.",
    )
    IDENTITY_SIZE = (
        UNSUPPORTED,
        "tr(I)",
        ("of the size of the sample, where nothing fixes it", "of another size"),
        "Write it as I_n.",
    )
    JACOBIAN = (
        UNSUPPORTED,
        r"\frac{\partial A b}{\partial b}",
        ("a row for each entry of the operand", "the transpose of that"),
        "Differentiate by the transpose.",
    )
    OPTIMIZATION = (
        UNSUPPORTED,
        r"\min_b f = \min_b g",
        ("f and g are equal", "only their minima are"),
    )
    RANDOM_DATA = (
        UNSUPPORTED,
        "E[x_i]",
        ("data that the notes give no distribution are fixed", "they are random"),
        "Declare the symbol in a given block.",
    )
    CONSTANT_DERIVATIVE = (
        UNSUPPORTED,
        r"\frac{\partial L}{\partial b}",
        ("0, where the inferred L does not depend on b", "L is a function of b"),
        "Define L(b) in a given block.",
    )
    CHOSEN_INVERSE = (
        UNSUPPORTED,
        "A^- = G",
        ("every generalized inverse", "one particular choice"),
        "For one choice, write A G A = A.",
    )
    LOGARITHM_DIVISOR = (
        UNSUPPORTED,
        r"\log a / b",
        ("the logarithm stops at the slash", "it takes the quotient"),
        "Put brackets round its operand.",
    )
    INFERRED_LOGARITHM = (
        UNSUPPORTED,
        r"\log y",
        (
            "an identity in natural logarithms",
            "where nothing is declared, a model, another base or an omitted constant",
        ),
        "Declare the symbols in a given block.",
    )

    BLOCKS = UNSUPPORTED_SHAPE, "[A B]", ("a product", "two blocks"), "Separate blocks with commas."
    BRACKETED_ROW = UNSUPPORTED_SHAPE, "(a, b)", ("a row", "a column, or a list"), "Write a matrix."
    ZERO_BLOCK = UNSUPPORTED_SHAPE, "(a, 0)", ("0 is one entry", "0 is a block"), "For a block, write 0_p."
    BINOMIAL = (
        UNSUPPORTED_SHAPE,
        r"\begin{pmatrix} n \\ 2 \end{pmatrix}",
        ("a column", "a binomial coefficient"),
    )
    DECLARED_FUNCTION_NAME = (
        UNSUPPORTED_SHAPE,
        "V(y)",
        ("a product, where V is declared", "a function"),
        r"Use another letter, or write \cdot.",
    )
    DECLARED_IDENTITY = (
        UNSUPPORTED_SHAPE,
        "I",
        ("a number, where it is declared as one", "the identity"),
        "Write the identity as I_n.",
    )
    PRIME = (
        UNSUPPORTED_SHAPE,
        "x'",
        ("a transpose, also where x is declared entry by entry", "a second value"),
        "Use another name.",
    )
    TIED_SIZES = (
        UNSUPPORTED_SHAPE,
        "assume n = p + 1",
        ("sizes with different names differ", "they are equal"),
        "Use one name for both.",
    )


@dataclass(frozen=True)
class Decision:
    """The `option` taken for one occurrence of `ambiguity`. Occurrences with equal keys share it."""

    ambiguity: Ambiguity
    key: Hashable
    location: SourceLocation = field(compare=False)
    option: int = 0

    def describe_options(self) -> str:
        usual, *others = self.ambiguity.options
        meanings = f"is read as: {usual}. It may mean: {', or '.join(others)}."
        return f"Notation like {self.ambiguity.example} {meanings} {self.ambiguity.hint}".strip()


type Selection = Mapping[tuple[Ambiguity, Hashable], int]

# All the noncentrality parameters of a page share one decision.
NONCENTRALITY_KEY = (Ambiguity.NONCENTRALITY, None)


class Choices:
    """The decisions of one type check. An occurrence that is not in `selection` takes its default option."""

    def __init__(self, selection: Selection | None = None) -> None:
        self._selection = selection or {}
        self.decisions: dict[tuple[Ambiguity, Hashable], Decision] = {}

    def select_option(
        self, ambiguity: Ambiguity, key: Hashable, location: SourceLocation, default: int = 0
    ) -> int:
        option = self._selection.get((ambiguity, key), default)
        return self.decisions.setdefault((ambiguity, key), Decision(ambiguity, key, location, option)).option

    def is_usual(self, ambiguity: Ambiguity, key: Hashable, location: SourceLocation) -> bool:
        return self.select_option(ambiguity, key, location) == 0

    def record_ambiguity(self, ambiguity: Ambiguity, location: SourceLocation) -> None:
        """Record an occurrence whose alternatives cannot be checked."""
        self.select_option(ambiguity, location, location)


@dataclass(frozen=True)
class TypeCheckResult[T]:
    """The `value` or the `error` under `decisions`, of which `deviations` differ from the default."""

    value: T | None
    error: MathError | None
    decisions: tuple[Decision, ...]
    deviations: tuple[Decision, ...]

    def find_decision(self, *kinds: AlternativeKind) -> Decision | None:
        return next((decision for decision in self.decisions if decision.ambiguity.kind in kinds), None)


def enumerate_choices[T](
    check: Callable[[Choices], T], preferences: Selection | None = None
) -> Iterator[TypeCheckResult[T]]:
    """Run `check` under each combination of options, in order of distance from `preferences`."""
    queue: list[tuple[Decision, ...]] = [()]
    visited: set[frozenset[Decision]] = set()
    for deviations in queue:
        if len(visited) >= MAX_INTERPRETATION_COUNT and len(deviations) > 1:
            location = deviations[0].location
            unusual = tuple(item for item in deviations if item.ambiguity.kind is UNUSUAL)
            if unusual:
                yield TypeCheckResult(
                    None, MathError("It has too many interpretations.", location), (), unusual
                )
                return
            continue
        selection = {(decision.ambiguity, decision.key): decision.option for decision in deviations}
        choices = Choices({**(preferences or {}), **selection})
        try:
            value, error = check(choices), None
        except MathError as caught:
            # The result may be kept, and a traceback would keep every frame of the check with it.
            value, error = None, caught.with_traceback(None)
        yield TypeCheckResult(value, error, tuple(choices.decisions.values()), deviations)
        for key, decision in choices.decisions.items():
            if key in selection or decision.ambiguity.kind not in (CONVENTION, UNUSUAL):
                continue
            for option in range(len(decision.ambiguity.options)):
                extended = (*deviations, Decision(*key, decision.location, option))
                if option != decision.option and frozenset(extended) not in visited:
                    visited.add(frozenset(extended))
                    queue.append(extended)
