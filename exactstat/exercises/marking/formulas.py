"""List the catalogue formulas that may give a cell of a result: those of `solve`, and those of its row.

The list errs on the side of too many. `QuantityGraph` keeps only those that the exact values satisfy.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from exactstat.arithmetic.value import Rational, Value
from exactstat.errors import InputError
from exactstat.exercises.templates.quantities import CommandOutput, ResultCell
from exactstat.exercises.templates.records import RecordNode
from exactstat.relations.catalogue import anova, comparisons, designs, inference, regression, textbook
from exactstat.relations.problems.givens import GivenValue
from exactstat.relations.problems.identifiers import resolve_identifier
from exactstat.relations.problems.models import build_model
from exactstat.relations.solver.network import FormulaFunction
from exactstat.relations.statistics import EFFECT_SIZES, EffectOperands

type Reference = str | RecordNode | Value | None
"""A name of `solve`, a node of the record, a constant, or None for a field that the row lacks."""

type Equation = tuple[Reference, FormulaFunction, *tuple[Reference, ...]]
"""A result, its formula and the operands."""

# Any term of these follows from the others as naturally as the result does.
SYMMETRIC_FORMULAS = (anova.compute_partition_total, anova.compute_explained_ss, anova.compute_identity)

_COUNT_NAMES = ("k", "b", "predictors", "dropped", "parameters_reduced")
_PAIR_NAME = re.compile(r".*_[0-9]+_[0-9]+")


class _ErrorRow(NamedTuple):
    ss: Reference = None
    df: Reference = None
    ms: Reference = None


class EquationIndex:
    """The equations of `output`, by the cell that they give."""

    def __init__(self, output: CommandOutput) -> None:
        self._output = output
        all_names = output.list_names()
        counts = {
            name: int(count.fraction)
            for name in _COUNT_NAMES
            if name in all_names and isinstance(count := output.get_value(name), Rational)
        }
        # The models of `solve` accept `r` only with one predictor, and add the pairs by themselves.
        names = tuple(
            name
            for name in all_names
            if not _PAIR_NAME.fullmatch(name) and (name != "r" or counts.get("predictors") == 1)
        )
        self._model_equations = [
            _index_model_equations(model, names, tuple(counts.items())) for model in output.models
        ]
        self._row_equations: dict[str, dict[str, list[Equation]]] = {}

    def iterate_equations(self, cell: ResultCell) -> Iterator[Equation]:
        for equations in self._model_equations:
            yield from equations.get(cell.name, ())
        if (node := cell.node) is not None and node.parent is not None:
            yield from self._index_row(node.parent).get(node.path, ())

    def _index_row(self, row: RecordNode) -> Mapping[str, list[Equation]]:
        if row.path not in self._row_equations:
            equations_by_path = self._row_equations[row.path] = {}
            for equation in _iterate_row_equations(self._output, row):
                for output in _list_outputs(equation):
                    if isinstance(output, RecordNode):
                        equations_by_path.setdefault(output.path, []).append(equation)
        return self._row_equations[row.path]


def _list_outputs(equation: Equation) -> list[Reference]:
    result, formula, *operands = equation
    return [result, *operands] if formula in SYMMETRIC_FORMULAS else [result]


@lru_cache(maxsize=64)
def _index_model_equations(
    kind: str, names: tuple[str, ...], counts: tuple[tuple[str, int], ...]
) -> Mapping[Reference, list[Equation]]:
    """Return the relations that `solve` would use if all of `names` were given, by the name of the result."""
    givens = []
    for name in names:
        with suppress(InputError):
            definition, index = resolve_identifier(name, kind)
            if definition.get_quantity(index).name == name:
                givens.append(GivenValue(name, "", definition, index, Rational(0), fmpq(0)))
    try:
        model = build_model(kind, givens, dict(counts))
    except InputError:  # as with aliased coefficients, which `solve` cannot number
        return {}

    equations: list[Equation] = [
        (relation.result.name, relation.formula, *(quantity.name for quantity in relation.quantities[1:]))
        for relation in model.relations
    ]
    for (key, index), quantity in model.quantities.items():
        if (name := model.definitions[key].get_quantity(index).name) != quantity.name:
            equations.append((name, anova.compute_identity, quantity.name))
    equations_by_name: dict[Reference, list[Equation]] = {}
    for equation in equations:
        for output in _list_outputs(equation):
            equations_by_name.setdefault(output, []).append(equation)
    return equations_by_name


def _get_field(row: RecordNode, name: str) -> RecordNode | None:
    """Return the field `name` of `row`, which may be an internal one, or None if it has none."""
    return row.get_descendant(name) if name in row.children or hasattr(row.item, name) else None


def _get_number(node: RecordNode | None) -> Value | None:
    return node.item if node is not None and isinstance(node.item, Value) else None


def _find_error_row(table: list[RecordNode], row: RecordNode) -> _ErrorRow:
    """Return the row of `table` against which `row` is tested."""
    label = getattr(getattr(row.item, "error", None), "label", None)
    matches = [candidate for candidate in table if candidate.label == label] or table[-2:-1]
    return _ErrorRow(*(_get_field(match, name) for match in matches[:1] for name in _ErrorRow._fields))


def _iterate_row_equations(output: CommandOutput, row: RecordNode) -> Iterator[Equation]:
    table = list(output.root.children["table"].children.values()) if output.analysis else []
    error = _find_error_row(table, row)
    ss, df, ms, f, p = (_get_field(row, name) for name in ("ss", "df", "ms", "f", "p"))
    yield ms, anova.compute_mean_square, ss, df
    if ms is None and ss is not None:
        ms = RecordNode(lambda: ss.item / df.item if df else None, "ms", row)
        yield ms, anova.compute_mean_square, ss, df
    yield f, anova.compute_f_ratio, ms, error.ms
    yield p, anova.compute_f_p_value, f, df, error.df
    yield p, anova.compute_f_p_value, f, _get_field(row, "df1"), _get_field(row, "df2")
    yield _get_field(row, "sd"), anova.compute_standard_deviation, _get_field(row, "variance")
    if row.labels[:1] == ["effects"] and (contrast := _get_field(row, "contrast")):
        yield row.children["estimate"], designs.compute_factorial_effect, contrast, row.children["n"]
        yield ss, designs.compute_factorial_ss, contrast, row.children["n"]
    if row in table:
        if (effects := output.root.children.get("effects")) and (effect := effects.find_child(row.label)):
            yield ss, anova.compute_identity, effect.children["ss"]
        yield RecordNode(None, "f_critical", row), anova.compute_f_critical_value, "alpha", df, error.df
        yield from _iterate_table_equations(table, row)
    elif row.labels[:1] == ["effect_sizes"] and (
        effect := output.root.children["table"].find_child(row.label)
    ):
        operands = EffectOperands[Reference](
            effect.children["ss"], effect.children["df"], error.ss, error.ms, table[-1].children["ss"]
        )
        for size in EFFECT_SIZES:
            yield _get_field(row, size.field_name), size.formula, *size.select_operands(operands)
    elif row is output.root and table:
        total_ss, total_df = (table[-1].children[name] for name in ("ss", "df"))
        yield row.children["residual_sd"], anova.compute_standard_deviation, error.ms
        yield row.children["r_squared"], anova.compute_r_squared_from_error, error.ss, total_ss
        yield (
            row.children["adjusted_r_squared"],
            anova.compute_adjusted_r_squared,
            error.ms,
            total_ss,
            total_df,
        )
    elif row.labels[:1] == ["predictions"]:
        yield from _iterate_prediction_equations(output, row, error)
    elif "statistic" in row.children:
        yield from _iterate_variance_equations(output, row)
    elif "std_error" in row.children:
        yield from _iterate_estimate_equations(output, row, error)


def _iterate_table_equations(table: list[RecordNode], row: RecordNode) -> Iterator[Equation]:
    for name in ("ss", "df"):
        *parts, total = (source.children[name] for source in table)
        yield total, anova.compute_partition_total, *parts
    first, _, last = row.label.rpartition(":")
    dfs = {source.label: source.children["df"] for source in table}
    yield dfs[row.label], anova.compute_interaction_df, dfs.get(first), dfs.get(last)


def _iterate_interval_equations(
    row: RecordNode, prefix: str, estimate: Reference, std_error: Reference, *multipliers: Reference
) -> Iterator[Equation]:
    lower, upper = _get_field(row, f"{prefix}lower"), _get_field(row, f"{prefix}upper")
    if (low := _get_number(lower)) is not None and (high := _get_number(upper)) is not None:
        margin = RecordNode(lambda: inference.compute_half_width(low, high), f"{prefix}margin", row)
        for multiplier in ("t_critical", *multipliers):
            yield margin, inference.compute_margin_of_error, multiplier, std_error
        yield lower, inference.compute_lower_limit, estimate, margin
        yield upper, inference.compute_upper_limit, estimate, margin
        yield margin, inference.compute_half_width, lower, upper


_ADJUSTED_P_FORMULAS: Mapping[str, FormulaFunction] = {
    "tukey": textbook.compute_tukey_p_from_t,
    "bonferroni": textbook.compute_bonferroni_p_from_t,
    "scheffe": comparisons.compute_scheffe_p_value,
}


def _iterate_estimate_equations(
    output: CommandOutput, row: RecordNode, error: _ErrorRow
) -> Iterator[Equation]:
    """Yield the t test and the interval of a coefficient, a contrast, a mean or a difference of means."""
    estimate = _get_field(row, "estimate") or _get_field(row, "difference") or _get_field(row, "mean")
    std_error, t, p = (_get_field(row, name) for name in ("std_error", "t", "p"))
    if isinstance(error.ms, RecordNode) and (value := _get_number(std_error)) is not None:
        yield std_error, inference.compute_standard_error, error.ms, value**2 / error.ms.item
    yield t, inference.compute_t_ratio, estimate, std_error
    null_value = _get_number(_get_field(row, "null_value") or _get_field(row, "null"))
    yield t, textbook.compute_t_from_null, estimate, null_value, std_error
    yield _get_field(row, "f"), inference.compute_f_from_t, t
    df = error.df or _get_field(row, "df")
    for formula in (
        inference.compute_two_sided_p_value,
        inference.compute_upper_p_value,
        textbook.compute_lower_p_value,
    ):
        yield p, formula, t, df

    multiplier = _get_field(row, "multiplier")
    if row.labels[:1] == ["pairs"] and output.analysis and (pairs := output.analysis.pairs):
        factor = output.root.get_descendant("factors").children[pairs.factor]
        for levels in (output.root.children.get("groups"), output.root.children["means"], factor):
            means = (levels and levels.find_child(name) for name in (row.item.first, row.item.second))
            yield (
                estimate,
                comparisons.compute_difference,
                *(mean and mean.children["mean"] for mean in means),
            )
        if adjusted_formula := _ADJUSTED_P_FORMULAS.get(pairs.method):
            yield p, adjusted_formula, t, Rational(len(pairs.means)), _get_number(_get_field(row, "df"))
    elif row is output.root and "groups" in row.children:
        yield from _iterate_sample_equations(row)
        if (upper := _get_number(_get_field(row, "upper"))) is not None and estimate and std_error:
            multiplier = RecordNode((upper - estimate.item) / std_error.item, "t_multiplier", row)
            yield multiplier, inference.compute_t_multiplier, output.alpha, df
    yield from _iterate_interval_equations(row, "", estimate, std_error, multiplier)


def _iterate_sample_equations(test: RecordNode) -> Iterator[Equation]:
    """Yield the estimate and the standard error of a t test from the summaries of its samples."""
    estimate, std_error = test.children["estimate"], test.children["std_error"]
    samples = list(test.children["groups"].children.values())
    means = [_get_field(sample, "mean") for sample in samples]
    variances_and_sizes = [_get_field(sample, name) for sample in samples for name in ("variance", "n")]
    if len(samples) == 1:
        yield estimate, anova.compute_identity, *means
        yield std_error, inference.compute_mean_standard_error, *variances_and_sizes
    elif len(samples) == 2:
        yield estimate, comparisons.compute_difference, *means
        yield std_error, comparisons.compute_unpooled_standard_error, *variances_and_sizes


def _iterate_prediction_equations(
    output: CommandOutput, row: RecordNode, error: _ErrorRow
) -> Iterator[Equation]:
    fit, leverage, std_error, new_std_error = (
        _get_field(row, name) for name in ("fit", "leverage", "std_error", "new_std_error")
    )
    coefficients = list(output.root.children["coefficients"].children.values())
    point = {index: Rational(entry) for index, entry in row.item.row.items()}
    factors = [*(coefficients[index].children["estimate"], entry) for index, entry in point.items()]
    if factors:
        yield fit, textbook.compute_inner_product, *factors
    yield leverage, regression.compute_line_leverage, "n", point.get(1, Rational(0)), "mean_x", "Sxx"
    yield std_error, inference.compute_standard_error, error.ms, leverage
    yield new_std_error, regression.compute_prediction_standard_error, error.ms, leverage
    yield from _iterate_interval_equations(row, "mean_", fit, std_error)
    yield from _iterate_interval_equations(row, "", fit, new_std_error)


def _iterate_variance_equations(output: CommandOutput, row: RecordNode) -> Iterator[Equation]:
    estimate, statistic, null = (_get_field(row, name) for name in ("estimate", "statistic", "null"))
    dfs = list(row.children["df"].children.values())
    limit_areas = (
        (_get_field(row, "lower"), output.alpha / 2),
        (_get_field(row, "upper"), 1 - output.alpha / 2),
    )
    if len(dfs) == 1:
        yield statistic, inference.compute_variance_statistic, dfs[0], estimate, null
        for limit, area in limit_areas:
            yield limit, inference.compute_variance_limit, dfs[0], estimate, area
    else:
        variances = (group.children["variance"] for group in row.children["groups"].children.values())
        yield estimate, inference.compute_variance_ratio, *variances
        yield statistic, inference.compute_variance_ratio, estimate, null
        for limit, area in limit_areas:
            yield limit, inference.compute_variance_ratio_limit, estimate, area, dfs[0], dfs[1]
