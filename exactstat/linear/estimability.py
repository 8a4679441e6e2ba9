"""Estimable functions and a generalized inverse, for the model that has a parameter for every level."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from flint import fmpq, fmpq_mat

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError, suggest_choices
from exactstat.linear.decomposition.cross_products import create_cross_products
from exactstat.linear.decomposition.design import Design, DesignBlock
from exactstat.linear.fit import Fit
from exactstat.linear.formula.syntax import FormulaExpression
from exactstat.linear.inference.hypotheses import match_coefficients, parse_hypothesis
from exactstat.linear.matrices import MatrixEntries
from exactstat.linear.model import CONSTANT_TERM, INTERCEPT_LABEL, Model

MAX_PARAMETER_COUNT = 100
MAX_ENTRY_COUNT = 200_000

_INTERCEPT_ALIASES = ("mu", "μ")

type Combination = dict[str, Value]
"""The nonzero weights of a linear combination, by the label of each parameter or observation."""


@dataclass(frozen=True)
class FunctionVerdict:
    """Whether c'β is estimable, with a certificate either way.

    If it is, `observations` combines observations into an unbiased estimator. If not, adding `null_vector` to
    β changes c'β and no mean. `estimate` and the fields after it need a response.
    """

    function: str
    weights: Combination
    estimable: bool
    projection: Sequence[Value] = field(repr=False)
    """c'GX'X, which equals c' exactly when the function is estimable."""
    observations: Combination | None = None
    null_vector: Combination | None = None
    change: Value = field(default=Rational(0), repr=False)
    """The change in the function when `null_vector` is added to β."""
    variance_factor: Value | None = None
    estimate: Value | None = None
    std_error: Value | None = None
    lower: Value | None = None
    upper: Value | None = None


@dataclass(frozen=True)
class Estimability:
    """`generalized_inverse` inverts the rows and columns `pivots` of `xtx`, and is 0 elsewhere."""

    parameters: Sequence[str]
    rank: int
    xtx: MatrixEntries
    generalized_inverse: MatrixEntries
    null_space: Sequence[Combination]
    basis: Sequence[Combination]
    solution: Combination | None
    functions: Sequence[FunctionVerdict]
    fit: Fit = field(repr=False)
    pivots: Sequence[int] = field(repr=False)
    projector: MatrixEntries = field(repr=False)
    """GX'X."""
    design_matrix: MatrixEntries = field(repr=False)
    xty: MatrixEntries = field(repr=False)


def analyse_estimability(
    model: Model, has_response: bool, functions: Sequence[str], alpha: Value
) -> Estimability:
    """Reduce the design of `model`, and decide for each of the `functions` whether it is estimable."""
    design = Design(tuple(map(DesignBlock, (*[CONSTANT_TERM] * model.intercept, *model.terms))))
    response = model.response.require_numbers("estimable")
    _check_design(model, design.width, len(response))
    labels = design.labels
    parsed_functions = [*_parse_functions(text, labels) for text in functions]

    x = _build_design_matrix(model, design, len(response))
    xtx, xty = x.transpose() * x, x.transpose() * fmpq_mat([[response[row]] for row in range(len(response))])
    echelon_rows, pivots = _reduce_rows(xtx)
    fit = Fit(model, create_cross_products(model), alpha)
    if fit.rank != len(pivots):
        raise InputError(
            "A column is a combination of others only to within its last digits, so the rank is ambiguous. "
            "Write that column in the formula, as in I(a + b)."
        )
    selector = fmpq_mat(
        len(pivots), len(labels), [int(column == pivot) for pivot in pivots for column in range(len(labels))]
    )
    inverse = selector.transpose() * (selector * xtx * selector.transpose()).inv() * selector
    projector, solution = inverse * xtx, inverse * xty
    # Column j of I − GX'X is 0 for a pivot, and otherwise a null vector whose entry j is 1.
    null_vectors = [
        [int(row == column) - projector[row, column] for row in range(len(labels))]
        for column in range(len(labels))
        if column not in pivots
    ]

    def judge_function(text: str, weights: list[fmpq]) -> FunctionVerdict:
        row = fmpq_mat([weights])
        changes = [(row * fmpq_mat([vector]).transpose())[0, 0] for vector in null_vectors]
        verdict = FunctionVerdict(
            text,
            _label_weights(labels, weights),
            not any(changes),
            projection=_to_entries(row * projector)[0],
        )
        for vector, change in zip(null_vectors, changes, strict=True):
            if change:
                return replace(verdict, null_vector=_label_weights(labels, vector), change=Rational(change))
        variance_factor = Rational((row * inverse * row.transpose())[0, 0])
        verdict = replace(
            verdict, observations=_combine_observations(model, x, weights), variance_factor=variance_factor
        )
        if not has_response:
            return verdict
        blue = fit.build_estimate(text, Rational((row * solution)[0, 0]), variance_factor)
        return replace(
            verdict, estimate=blue.estimate, std_error=blue.std_error, lower=blue.lower, upper=blue.upper
        )

    return Estimability(
        parameters=labels,
        rank=len(pivots),
        xtx=_to_entries(xtx),
        generalized_inverse=_to_entries(inverse),
        null_space=[_label_weights(labels, vector) for vector in null_vectors],
        basis=[_label_weights(labels, row) for row in echelon_rows],
        solution=dict(zip(labels, map(Rational, solution.entries()), strict=True)) if has_response else None,
        functions=[judge_function(*function) for function in parsed_functions],
        fit=fit,
        pivots=pivots,
        projector=_to_entries(projector),
        design_matrix=_to_entries(x),
        xty=_to_entries(xty),
    )


def _check_design(model: Model, parameter_count: int, row_count: int) -> None:
    if model.is_approximate:
        raise InputError("estimable needs exact columns. Remove log, exp and sqrt from the formula.")
    if not 1 <= parameter_count <= MAX_PARAMETER_COUNT:
        raise InputError(
            f"The model has {parameter_count:,} parameters, and estimable takes 1 to {MAX_PARAMETER_COUNT}."
        )
    if row_count * parameter_count > MAX_ENTRY_COUNT:
        raise InputError(
            f"X would be {row_count:,} by {parameter_count}, and the limit is {MAX_ENTRY_COUNT:,} entries. "
            "Repeated rows do not affect estimability, so give each once."
        )


def _parse_functions(text: str, labels: Sequence[str]) -> list[tuple[str, list[fmpq]]]:
    """Return the label and the weights of each function in `text`. `a = b = c` gives a − b and b − c."""
    hypothesis = parse_hypothesis(
        text, labels, lambda name: _find_parameter(labels, name), " - ".join(labels[-2:])
    )
    restrictions = hypothesis.restrictions
    if hypothesis.alternative != "two-sided" or any(restriction.target for restriction in restrictions):
        raise hypothesis.span.create_error(
            "A function is a weighted sum of parameters, with no constant or inequality."
        )
    label = " ".join(text.split())
    return [
        (
            label if len(restrictions) == 1 else f"{label} ({number})",
            [restriction.weights.get(column, fmpq(0)) for column in range(len(labels))],
        )
        for number, restriction in enumerate(restrictions, 1)
    ]


def _find_parameter(labels: Sequence[str], name: FormulaExpression) -> int:
    matches = match_coefficients(labels, name.label)
    if not matches and name.label in _INTERCEPT_ALIASES:
        matches = match_coefficients(labels, INTERCEPT_LABEL)
    if len(matches) != 1:
        raise name.span.create_error(
            f"There is {'more than one' if matches else 'no'} parameter {name.label!r}. "
            + suggest_choices(name.label, labels)
        )
    return matches[0]


def _build_design_matrix(model: Model, design: Design, row_count: int) -> fmpq_mat:
    x, factors, covariates = fmpq_mat(row_count, design.width), model.factors, model.covariates
    for row in range(row_count):
        levels = {factor: int(factor.codes[row]) for factor in factors}
        values = {covariate: covariate.numbers[row] for covariate in covariates}
        for column, entry in design.build_row(levels, values).items():
            x[row, column] = entry
    return x


def _reduce_rows(matrix: fmpq_mat) -> tuple[list[list[fmpq]], list[int]]:
    """Return the nonzero rows of the reduced echelon form of `matrix`, and the pivot column of each."""
    echelon, rank = matrix.rref()
    rows = echelon.tolist()[:rank]
    return rows, [next(column for column, entry in enumerate(row) if entry) for row in rows]


def _combine_observations(model: Model, x: fmpq_mat, weights: Sequence[fmpq]) -> Combination:
    """Return a solution of a'X = `weights` that uses only the earliest independent rows of `x`."""
    rows, pivots = _reduce_rows(fmpq_mat([*x.tolist(), list(weights)]).transpose())
    labels = [str(model.sample.get_observation_number(pivot)) for pivot in pivots]
    return _label_weights(labels, [row[-1] for row in rows])


def _label_weights(labels: Sequence[str], weights: Sequence[fmpq]) -> Combination:
    return {label: Rational(weight) for label, weight in zip(labels, weights, strict=True) if weight}


def _to_entries(matrix: fmpq_mat) -> MatrixEntries:
    return [list(map(Rational, row)) for row in matrix.tolist()]
