"""The common mistakes, each as a wrong value of one quantity that the search then carries forward."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from exactstat.arithmetic.ranges import Range
from exactstat.exercises.marking.workings import CandidateValue, StudentWorkings
from exactstat.exercises.templates.quantities import ResultCell
from exactstat.relations.catalogue import anova, designs, inference, regression, textbook
from exactstat.relations.functions import sqrt
from exactstat.relations.solver.expression import TracedOperation
from exactstat.relations.solver.network import FormulaFunction, Quantity, QuantityKind, SolverRule

WRONG_DF = "wrong degrees of freedom"
CONTRADICTED_P_VALUE = "decision contradicts the p value"
CONTRADICTED_CRITICAL_VALUE = "decision contradicts the critical value"


@dataclass(frozen=True)
class MistakeDescription:
    name: str
    explanation: str


@dataclass(frozen=True)
class MistakenValue:
    description: MistakeDescription
    candidate: CandidateValue


type WrongFormula = tuple[MistakeDescription, Callable[..., Range]]

_VARIANCE_FOR_SD = MistakeDescription(
    "variance for standard deviation", "A variance was used in place of its square root."
)
_SD_FOR_VARIANCE = MistakeDescription(
    "standard deviation for variance", "This is the standard deviation. The variance is its square."
)
_SWAPPED_DF = MistakeDescription(
    "degrees of freedom swapped", "The numerator and denominator degrees of freedom were swapped."
)
_INVERTED_RATIO = MistakeDescription("ratio inverted", "The numerator and the denominator were swapped.")
_POPULATION_VARIANCE = MistakeDescription(
    "n for n − 1", "The sum of squares was divided by n in place of n − 1."
)
_WRONG_SIGN = MistakeDescription("wrong sign", "The sign is wrong.")

_WRONG_FORMULAS: Mapping[FormulaFunction, Sequence[WrongFormula]] = {
    inference.compute_t_multiplier: [
        (
            MistakeDescription(
                "one-sided critical value",
                "The critical value has α in one tail. It should have α/2 in each.",
            ),
            textbook.compute_one_sided_critical_value,
        ),
        (
            MistakeDescription(
                "z for t", "The critical value is that of z. With an estimated variance, use t."
            ),
            lambda alpha, _: inference.compute_normal_multiplier(alpha),
        ),
    ],
    anova.compute_f_critical_value: [
        (_SWAPPED_DF, lambda alpha, df1, df2: anova.compute_f_critical_value(alpha, df2, df1)),
        (
            MistakeDescription(
                "two-sided critical value",
                "The critical value is for α/2. The F test has all of α in one tail.",
            ),
            lambda alpha, df1, df2: anova.compute_f_critical_value(alpha / 2, df1, df2),
        ),
    ],
    anova.compute_f_p_value: [(_SWAPPED_DF, lambda f, df1, df2: anova.compute_f_p_value(f, df2, df1))],
    inference.compute_two_sided_p_value: [
        (
            MistakeDescription("one-sided p value", "The p value is the area of one tail. Double it."),
            inference.compute_one_sided_p_value,
        )
    ],
    anova.compute_f_ratio: [(_INVERTED_RATIO, lambda effect, error: anova.compute_f_ratio(error, effect))],
    regression.compute_slope: [(_INVERTED_RATIO, lambda sxy, sxx: regression.compute_slope(sxx, sxy))],
    anova.compute_sample_variance: [(_POPULATION_VARIANCE, anova.compute_mean)],
    designs.compute_factorial_effect: [
        (
            MistakeDescription(
                "coefficient for effect",
                "The contrast was divided by n in place of n/2, which halves the effect.",
            ),
            anova.compute_mean,
        )
    ],
    regression.compute_prediction_standard_error: [
        (
            MistakeDescription(
                "mean interval for prediction interval",
                "The standard error is that of the mean response. A new value adds its own variance.",
            ),
            inference.compute_standard_error,
        )
    ],
}


def is_df(cell: ResultCell) -> bool:
    return cell.name.startswith("df_") or (cell.node is not None and cell.node.label == "df")


def iterate_mistakes(
    workings: StudentWorkings, target: Quantity, is_rounded: bool
) -> Iterator[MistakenValue]:
    """Yield the mistakes in `target` itself, and then those in the unstated quantities that lead to it."""
    graph = workings.graph
    if target.kind is QuantityKind.COUNT:
        return
    quantities = [
        item for item in graph.find_ancestors(target) if item is target or item not in workings.stated
    ]
    for quantity in quantities:
        for rule in graph.list_forward_rules(quantity):
            for description, formula in _list_wrong_formulas(rule):
                operands = (workings.get_operand(item, is_rounded) for item in rule.relation.quantities[1:])
                if (value := formula(*(operand.value for operand in operands))).is_finite:
                    yield MistakenValue(description, CandidateValue(quantity, value))
        if quantity is target:
            yield from _iterate_confusions(
                graph.cells[target], workings.get_operand(target, is_rounded=False)
            )
    for quantity in quantities:
        if quantity is not target and quantity.kind is QuantityKind.COUNT and is_df(graph.cells[quantity]):
            yield from _iterate_wrong_dfs(workings, quantity)


def _list_wrong_formulas(rule: SolverRule) -> list[WrongFormula]:
    formula, expression = rule.relation.formula, rule.form.expression
    wrong_formulas = list(_WRONG_FORMULAS.get(formula, ()))
    if isinstance(expression, TracedOperation) and expression.function is sqrt:
        # The first operand of each standard error is the variance.
        wrong_formulas += [
            (_VARIANCE_FOR_SD, lambda *operands: formula(*operands) ** 2),
            (_VARIANCE_FOR_SD, lambda variance, *operands: formula(variance**2, *operands)),
        ]
    return wrong_formulas


def _iterate_confusions(cell: ResultCell, right: CandidateValue) -> Iterator[MistakenValue]:
    if cell.name.startswith(("var", "MSE")) or cell.name.endswith(".variance"):
        yield MistakenValue(_SD_FOR_VARIANCE, CandidateValue(right.quantity, right.value.sqrt()))
    node = cell.node
    if (
        node
        and node.parent
        and node.label in ("variance", "sd")
        and (size := getattr(node.parent.item, "n", 0))
    ):
        factor = Range.from_point(size - 1) / size
        value = right.value * (factor.sqrt() if node.label == "sd" else factor)
        yield MistakenValue(_POPULATION_VARIANCE, CandidateValue(right.quantity, value))
    if right.quantity.kind in (QuantityKind.REAL, QuantityKind.CORRELATION):
        yield MistakenValue(_WRONG_SIGN, CandidateValue(right.quantity, -right.value))


def _iterate_wrong_dfs(workings: StudentWorkings, df: Quantity) -> Iterator[MistakenValue]:
    """Yield the counts that `df` is defined by, such as n and n − 1, and then its two neighbours."""
    values = workings.graph.values
    right_count = int(values[df].low)
    related_counts = (
        int(values[quantity].low)
        for rule in workings.graph.rules_by_target.get(df, ())
        for quantity in rule.inputs
        if all(item.kind is QuantityKind.COUNT for item in rule.inputs)
    )
    for count in dict.fromkeys((*related_counts, right_count + 1, right_count - 1)):
        if count > 0 and count != right_count:
            explanation = (
                f"This results from {count} degrees of freedom in place of {right_count} for {df.name}."
            )
            yield MistakenValue(
                MistakeDescription(WRONG_DF, explanation), CandidateValue(df, Range.from_point(count))
            )
