"""Parse general linear hypotheses, check their estimability, and test them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from flint import fmpq

from exactstat.arithmetic.value import Rational, Undefined, Value
from exactstat.errors import format_list, suggest_choices
from exactstat.linear.decomposition.design import SparseRow, combine_rows
from exactstat.linear.decomposition.elimination import to_flint_matrix, to_object_array
from exactstat.linear.decomposition.least_squares import Decomposition
from exactstat.linear.error_term import ErrorTerm
from exactstat.linear.fit import Fit, compute_f_test
from exactstat.linear.formula.syntax import (
    BinaryExpression,
    FormulaExpression,
    FormulaSpan,
    NumberExpression,
    build_expression,
    normalize_operator,
    parse_text,
)
from exactstat.linear.model import INTERCEPT_LABEL
from exactstat.relations.catalogue import inference

type Alternative = Literal["two-sided", "greater", "less"]

# A strict inequality can only be the alternative, and a weak one only the null hypothesis.
ALTERNATIVES: dict[str, Alternative] = {
    "=": "two-sided",
    "==": "two-sided",
    "!=": "two-sided",
    ">": "greater",
    "<=": "greater",
    "<": "less",
    ">=": "less",
}

# The key of the constant term in a linear form.
CONSTANT_KEY = -1

NO_SUM_OF_SQUARES = Undefined("a robust test has no sum of squares")


@dataclass(frozen=True)
class Restriction:
    """A linear equation: the combination with `weights` equals `target` under the null hypothesis."""

    weights: SparseRow
    target: fmpq


@dataclass(frozen=True)
class LinearHypothesis:
    span: FormulaSpan
    restrictions: Sequence[Restriction]
    alternative: Alternative
    names: Sequence[str]
    """The coefficient labels or factor levels that the keys of the weights index."""


@dataclass(frozen=True)
class HypothesisTest:
    """The F test of a hypothesis. If `df` is 1 it also has an estimate, and `p` is that of its t test."""

    hypothesis: str
    alternative: Alternative
    df: int
    ss: Value
    f: Value
    p: Value
    parsed_hypothesis: LinearHypothesis = field(repr=False)
    rows: Sequence[SparseRow] = field(repr=False)
    error: ErrorTerm = field(repr=False)
    estimate: Value | None = None
    null_value: Value | None = None
    std_error: Value | None = None
    t: Value | None = None
    lower: Value | None = None
    upper: Value | None = None
    variance_factor: Value | None = field(default=None, repr=False)


def parse_hypothesis(
    text: str, names: Sequence[str], resolve_name: Callable[[FormulaExpression], int], example: str
) -> LinearHypothesis:
    """Parse `text` as comma-separated or chained relations. A bare expression is equated to 0.

    `resolve_name` maps a name to its index in `names`.
    """
    tree: Any = parse_text(text, "hypotheses", example)
    span = FormulaSpan(text, 0, len(text))

    restrictions, alternatives = [], set()
    for relation in tree.children:
        sides = [
            _build_linear_form(build_expression(side, text), resolve_name) for side in relation.children[::2]
        ]
        alternatives |= {ALTERNATIVES[normalize_operator(sign)] for sign in relation.children[1::2]} or {
            "two-sided"
        }
        for left, right in pairwise(sides if len(sides) > 1 else [*sides, {}]):
            weights = combine_rows([(1, left), (-1, right)])
            target = -weights.pop(CONSTANT_KEY, fmpq(0))
            restrictions.append(Restriction(weights, target))

    if not all(restriction.weights for restriction in restrictions):
        raise span.create_error(
            f"An equation in this hypothesis has no nonzero weight. Write {example!r}, with decimal points."
        )
    if len(restrictions) > 1 and alternatives != {"two-sided"}:
        raise span.create_error(
            f"A one-sided test takes a single inequality, not {len(restrictions)} relations. "
            "Test each separately."
        )
    return LinearHypothesis(span, restrictions, alternatives.pop(), names)


def run_coefficient_test(fit: Fit, text: str) -> HypothesisTest:
    labels = fit.design.labels
    example = f"{labels[-1]} = 0" if labels else "x = 0"
    hypothesis = parse_hypothesis(text, labels, lambda name: _find_coefficient(labels, name), example)
    return run_hypothesis_test(
        fit, hypothesis, [restriction.weights for restriction in hypothesis.restrictions]
    )


def run_hypothesis_test(fit: Fit, hypothesis: LinearHypothesis, rows: Sequence[SparseRow]) -> HypothesisTest:
    """Test `hypothesis`. `rows` gives each of its restrictions as a linear function of the coefficients."""
    decomposition = fit.decomposition
    for row in rows:
        components = zip(decomposition.aliases, decomposition.project_on_null_space(row), strict=True)
        if aliased := [fit.design.labels[column] for column, component in components if component]:
            raise hypothesis.span.create_error(
                f"The hypothesis is not estimable: it depends on {format_list(aliased, max_count=4)}, "
                "which the data "
                "cannot separate from other columns. Test an estimable combination."
            )

    independent_indices = _find_independent_restrictions(hypothesis)
    rows = [rows[index] for index in independent_indices]
    if not all(rows):
        raise hypothesis.span.create_error(
            "The model makes this difference 0 whatever the data, so there is no test."
        )
    targets = [hypothesis.restrictions[index].target for index in independent_indices]
    error = fit.select_error(rows)
    f_test = compute_f_test(decomposition.compute_hypothesis_ss(rows, targets), len(rows), error)
    text = " ".join(hypothesis.span.text.split())
    if len(rows) > 1:
        return HypothesisTest(
            text, "two-sided", f_test.df, f_test.ss, f_test.f, f_test.p, hypothesis, rows, error
        )

    estimate, target = fit.estimate_row(text, rows[0]), Rational(targets[0])
    t = inference.compute_t_ratio(estimate.estimate - target, estimate.std_error)
    p = f_test.p
    if hypothesis.alternative != "two-sided":
        p = inference.compute_upper_p_value(t if hypothesis.alternative == "greater" else -t, error.df)
    return HypothesisTest(
        *(text, hypothesis.alternative, 1, f_test.ss, f_test.f, p, hypothesis, rows, error),
        *(
            estimate.estimate,
            target,
            estimate.std_error,
            t,
            estimate.lower,
            estimate.upper,
            estimate.variance_factor,
        ),
    )


def find_estimable_basis(decomposition: Decomposition, rows: Sequence[SparseRow]) -> Sequence[SparseRow]:
    """Return a basis for the estimable combinations of `rows`, which must be independent."""
    null_components = np.array([decomposition.project_on_null_space(row) for row in rows], object)
    if not any(null_components.ravel()):
        return rows
    identity = np.identity(len(rows), int).astype(object)
    echelon = to_object_array(to_flint_matrix(np.hstack([null_components, identity])).rref()[0])
    width = null_components.shape[1]
    return [
        combine_rows(zip(echelon_row[width:], rows, strict=True))
        for echelon_row in echelon
        if not any(echelon_row[:width])
    ]


def _find_independent_restrictions(hypothesis: LinearHypothesis) -> list[int]:
    """Return the indices of the restrictions of `hypothesis` that do not follow from preceding ones."""
    restrictions = hypothesis.restrictions
    keys = sorted({*restriction.weights for restriction in restrictions})
    weights = np.array(
        [[restriction.weights.get(key, 0) for restriction in restrictions] for key in keys], object
    )
    echelon, rank = to_flint_matrix(weights).rref()
    targets = np.array([[restriction.target for restriction in restrictions]], object)
    if to_flint_matrix(np.vstack([weights, targets])).rank() > rank:
        raise hypothesis.span.create_error("The equations of the hypothesis contradict each other.")
    return [
        next(index for index, entry in enumerate(echelon_row) if entry)
        for echelon_row in echelon.tolist()[:rank]
    ]


def _build_linear_form(
    expression: FormulaExpression, resolve_name: Callable[[FormulaExpression], int]
) -> SparseRow:
    if isinstance(expression, NumberExpression):
        return combine_rows([(expression.value, {CONSTANT_KEY: fmpq(1)})])
    if not isinstance(expression, BinaryExpression):
        return {resolve_name(expression): fmpq(1)}

    left, right = (_build_linear_form(operand, resolve_name) for operand in expression.operands)
    if expression.operator in ("+", "-"):
        return combine_rows([(1, left), (1 if expression.operator == "+" else -1, right)])
    if expression.operator == "*" and left.keys() <= {CONSTANT_KEY}:
        return combine_rows([(left.get(CONSTANT_KEY, 0), right)])
    if expression.operator == "*" and right.keys() <= {CONSTANT_KEY}:
        return combine_rows([(right.get(CONSTANT_KEY, 0), left)])
    if expression.operator == "/" and right.keys() == {CONSTANT_KEY}:
        return combine_rows([(1 / right[CONSTANT_KEY], left)])
    raise expression.span.create_error(
        f"{expression.label} is not linear. Names can be added, and multiplied or divided by nonzero numbers."
    )


def match_coefficients(labels: Sequence[str], name: str) -> list[int]:
    """Return the indices of the `labels` that `name` denotes, up to spacing and the order of a product."""

    def normalize_label(label: str) -> list[str]:
        return sorted("".join(label.replace("`", "").replace("**", "^").split()).split(":"))

    requested = INTERCEPT_LABEL if name.casefold() == "intercept" and name not in labels else name
    if labels.count(requested) == 1:
        return [labels.index(requested)]
    return [
        column for column, label in enumerate(labels) if normalize_label(label) == normalize_label(requested)
    ]


def _find_coefficient(labels: Sequence[str], name: FormulaExpression) -> int:
    requested = name.label
    matches = match_coefficients(labels, requested)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise name.span.create_error(f"More than one coefficient is called {requested}. Rename the column.")
    if requested.endswith("]") and any(
        label.startswith(requested.partition("[")[0] + "[") for label in labels
    ):
        hint = "A factor's reference level has none: the others are differences from it."
        raise name.span.create_error(
            f"There is no coefficient {requested!r}. {hint} {suggest_choices(requested, labels)}"
        )
    levels = [label for label in labels if label.startswith(f"{requested}[")]
    raise name.span.create_error(
        f"There is no coefficient {requested!r}. {suggest_choices(requested, levels or labels)}"
    )
