"""Translate the properties in a given line, such as `symmetric`, to statements."""

from dataclasses import replace

from exactstat.proofs.core.language.derived_forms import build_squared_norm
from exactstat.proofs.core.language.statements import Givens, Statement
from exactstat.proofs.core.language.terms import (
    ONE,
    ConstantMatrix,
    EntryAccess,
    Index,
    Multiplication,
    Size,
    Symbol,
    SymbolName,
    SymbolReference,
    Term,
    Transposition,
    UnitVector,
    build_integer,
)

# The coefficient vector c with X c = 1. The parser cannot produce this name.
INTERCEPT = SymbolName("c", subscript=("(intercept)",))

PROPERTY_ALIASES = {
    "nonsingular": "invertible",
    "non-singular": "invertible",
    "non-zero": "nonzero",
    "non-negative": "nonnegative",
    "positive semi-definite": "positive semidefinite",
    "intercept": "with intercept",
    "an intercept": "with intercept",
    "with an intercept": "with intercept",
}
SQUARE_MATRIX_PROPERTIES = (
    "symmetric",
    "idempotent",
    "invertible",
    "orthogonal",
    "positive definite",
    "positive semidefinite",
)
VECTOR_PROPERTIES = ("positive", "nonnegative")
PROPERTIES = (
    *SQUARE_MATRIX_PROPERTIES,
    *VECTOR_PROPERTIES,
    "full column rank",
    "full row rank",
    "nonzero",
    "with intercept",
    "indicator",
)


def is_property_applicable(name: str, subject: Term) -> bool:
    rows, columns = subject.shape
    if name in SQUARE_MATRIX_PROPERTIES:
        return rows == columns
    return (
        columns == ONE
        if name in VECTOR_PROPERTIES
        else rows != ONE or name not in ("with intercept", "indicator")
    )


def expand_property(givens: Givens, name: str, subject: Term) -> tuple[Givens, list[Statement]]:
    """Return `givens` with any auxiliary symbol added, and the statements that `subject` has property
    `name`.
    """
    if name != "with intercept":
        return givens, _build_statements(name, subject)
    rows, columns = subject.shape
    coefficients = Symbol(INTERCEPT, len(givens.symbols), (columns, ONE))
    statement = Statement(
        "=", (Multiplication(subject, SymbolReference(coefficients)), ConstantMatrix("ones", (rows, ONE)))
    )
    return replace(givens, symbols=(*givens.symbols, coefficients)), [statement]


def _build_statements(name: str, subject: Term) -> list[Statement]:
    rows, columns = subject.shape
    match name:
        case "symmetric":
            return [Statement("=", (Transposition(subject), subject))]
        case "idempotent":
            return [Statement("=", (Multiplication(subject, subject), subject))]
        case "orthogonal":
            return [
                Statement(
                    "=",
                    (
                        Multiplication(Transposition(subject), subject),
                        ConstantMatrix("identity", subject.shape),
                    ),
                )
            ]
        case "positive definite":
            return [Statement("definite", (subject,))]
        case "positive semidefinite":
            return [Statement("semidefinite", (subject,))]
        case "positive" | "nonnegative":
            entry = (
                subject if subject.is_scalar else EntryAccess(subject, _create_fresh_indices(subject, rows))
            )
            return [Statement(">" if name == "positive" else ">=", (entry, build_integer(0)))]
        case "nonzero" if columns != ONE:
            return [Statement("injective", (build_squared_norm(subject),))]
        case "full row rank":
            return [Statement("injective", (Transposition(subject),))]
        case "indicator":
            return _build_indicator_statements(subject)
    return [Statement("injective", (subject,))]


def _build_indicator_statements(design: Term) -> list[Statement]:
    """State that each row of `design` is a unit vector and that no column is zero.

    The last statement follows from the first two.
    """
    rows, columns = design.shape
    column, row = _create_fresh_indices(design, columns, rows)
    entry = EntryAccess(design, (row, column))
    counts = Multiplication(Transposition(design), ConstantMatrix("ones", (rows, ONE)))
    count = EntryAccess(counts, (column,))
    gram = Multiplication(Transposition(design), design)
    return [
        Statement("=", (Multiplication(entry, entry), entry)),
        Statement(
            "=",
            (
                Multiplication(design, ConstantMatrix("ones", (columns, ONE))),
                ConstantMatrix("ones", (rows, ONE)),
            ),
        ),
        Statement(">=", (count, build_integer(1))),
        Statement("=", (Multiplication(gram, UnitVector(column)), Multiplication(count, UnitVector(column)))),
    ]


def _create_fresh_indices(subject: Term, *sizes: Size) -> tuple[Index, ...]:
    """Return one index for each of `sizes`, with a name that is not free in `subject`."""
    index_names = (
        index_name
        for index_name in "iljkhmrstuvw"
        if all(index_name != index.name for index in subject.free_indices)
    )
    return tuple(map(Index, index_names, sizes, strict=False))
