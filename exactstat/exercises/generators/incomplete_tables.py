"""Choose the given cells of an incomplete ANOVA table, and verify that they determine the others."""

from collections.abc import Callable, Sequence

from exactstat.arithmetic.value import Rational, Value
from exactstat.exercises.generators.portable_random import PortableRandom
from exactstat.exercises.generators.table_derivations import derive_answers

# The names, as in `solve`, of each row's df, sum of squares, mean square and F.
_TREATMENT_ROW = ("df_treatment", "SSTR", "MSTR", "F")
_ERROR_AND_TOTAL_ROWS = (("df_error", "SSE", "MSE"), ("df_total", "SST"))
_TABLE_CELL_NAMES: dict[str, Sequence[Sequence[str]]] = {
    "one-way": (_TREATMENT_ROW, *_ERROR_AND_TOTAL_ROWS),
    "blocks": (_TREATMENT_ROW, ("df_blocks", "SSBL", "MSBL", "F_blocks"), *_ERROR_AND_TOTAL_ROWS),
    "regression": (("predictors", "SSR", "MSR", "F"), *_ERROR_AND_TOTAL_ROWS),
}

# In each row, d is the degrees of freedom, s the sum of squares and m the mean square. Each pattern shows
# a minimal set of cells, and never F, which would have to be rounded.
_ONE_EFFECT_PATTERNS = (
    ("ds", "", "ds"),
    ("m", "d", "ds"),
    ("d", "m", "ds"),
    ("sm", "", "ds"),
    ("d", "sm", "s"),
    ("m", "sm", "d"),
    ("sm", "m", "s"),
)
_BLOCK_PATTERNS = (
    ("ds", "ds", "", "s"),
    ("dm", "", "s", "ds"),
    ("", "dm", "dm", "s"),
    ("sm", "d", "m", "s"),
    ("d", "sm", "s", "s"),
)


def choose_givens(rng: PortableRandom, model: str) -> tuple[str, ...]:
    pattern: Sequence[str] = (
        rng.choose_item(_BLOCK_PATTERNS) if model == "blocks" else rng.choose_item(_ONE_EFFECT_PATTERNS)
    )
    return tuple(
        name
        for row, given_codes in zip(_TABLE_CELL_NAMES[model], pattern, strict=True)
        for code, name in zip("dsm", row, strict=False)
        if code in given_codes
    )


def verify_givens(model: str, givens: Sequence[str], get_answer: Callable[[str], Value]) -> None:
    """Solve the table from `givens` alone. Raise `ArithmeticError` unless every cell equals its answer."""
    answers = {name: get_answer(name) for row in _TABLE_CELL_NAMES[model] for name in row}
    paths = derive_answers(model, {name: answers[name] for name in givens}, answers, Rational(1, 20))
    if [path.value for path in paths or ()] != list(answers.values()):
        raise ArithmeticError(f"The table does not follow from {', '.join(givens)}")
