"""Express the sums over the raw data as functions of the means and coefficients that a student reports.

Such a sum is quadratic in them, so its right value determines it, without another pass over the data.
"""

from collections.abc import Iterator, Sequence
from itertools import batched, chain, product
from typing import NamedTuple

from exactstat.arithmetic.value import Rational, Value
from exactstat.exercises.marking.formulas import Equation, Reference
from exactstat.exercises.templates.quantities import CommandOutput, ResultCell
from exactstat.exercises.templates.records import RecordNode
from exactstat.linear.inference.groups import GroupStatistics
from exactstat.relations.catalogue import anova
from exactstat.relations.formula import Operand


class _ProductTerm(NamedTuple):
    """Two estimates, each with its right value, and the weight of their product in a sum."""

    weight: Value
    first: Reference
    right_first: Value
    second: Reference
    right_second: Value


def _compute_sum_of_deviations(right_sum: Operand, *terms: Operand) -> Operand:
    """Return a sum such as Σ(x − mean_x)(y − mean_y). `terms` are the fields of each `_ProductTerm`."""
    for weight, first, right_first, second, right_second in batched(terms, 5, strict=True):
        right_sum += weight * (first - right_first) * (second - right_second)
    return right_sum


def _compute_corrected_sum(right_sum: Operand, *terms: Operand) -> Operand:
    """Return the same sum in its computational form, such as Σxy − n·mean_x·mean_y."""
    for weight, first, right_first, second, right_second in batched(terms, 5, strict=True):
        right_sum -= weight * (first * second - right_first * right_second)
    return right_sum


def _iterate_forms(result: Reference, right_sum: Value, terms: Sequence[_ProductTerm]) -> Iterator[Equation]:
    operands: list[Reference] = [right_sum, *chain.from_iterable(terms)]
    yield result, _compute_sum_of_deviations, *operands
    yield result, _compute_corrected_sum, *operands


def _build_mean_term(row: RecordNode, divisor: int = 1) -> _ProductTerm:
    mean = row.children["mean"]
    return _ProductTerm(Rational(row.item.n) / divisor, mean, mean.item, mean, mean.item)


def iterate_data_sums(output: CommandOutput, asked_cells: Sequence[ResultCell]) -> Iterator[Equation]:
    """Yield the sums that depend on `asked_cells`. As with `EquationIndex`, some may not hold."""
    rows = [
        row
        for cell in asked_cells
        if cell.node and cell.node.label == "mean" and (row := cell.node.parent)
        if isinstance(row.item, GroupStatistics)
    ]
    for row in rows:
        if row.item.n > 1:
            term = _build_mean_term(row, row.item.n - 1)
            yield from _iterate_forms(row.children["variance"], row.item.variance, [term])
    if output.analysis is None or (model := output.analysis.fit.model).weights:
        return
    asked_names = {cell.name for cell in asked_cells}
    yield from _iterate_centred_sums(output, asked_names)
    yield from _iterate_error_sums(output, rows)
    yield from _iterate_residual_sums(output, asked_cells)
    if model.factors and not output.analysis.groups and (rows or "grand_mean" in asked_names):
        yield from _iterate_main_effect_sums(output)


def _iterate_centred_sums(output: CommandOutput, asked_names: set[str]) -> Iterator[Equation]:
    names = output.list_names()
    mean_y = "mean_y" if "mean_y" in names else "grand_mean"
    for name, first, second in (
        ("SST", mean_y, mean_y),
        ("Sxx", "mean_x", "mean_x"),
        ("Sxy", "mean_x", mean_y),
    ):
        if name in names and asked_names & {first, second}:
            right_sum, n, right_first, right_second = map(output.get_value, (name, "n", first, second))
            yield from _iterate_forms(
                name, right_sum, [_ProductTerm(n, first, right_first, second, right_second)]
            )


def _iterate_error_sums(output: CommandOutput, rows: Sequence[RecordNode]) -> Iterator[Equation]:
    """Yield the sum of squares within each list of groups that has some of `rows`. It may be SSE."""
    for groups in dict.fromkeys(row.parent for row in rows if row.parent):
        within_ss = sum((group.ss for group in groups.item), Rational(0))
        yield from _iterate_forms(
            "SSE", within_ss, [_build_mean_term(row) for row in rows if row.parent is groups]
        )


def _iterate_residual_sums(output: CommandOutput, asked_cells: Sequence[ResultCell]) -> Iterator[Equation]:
    """Yield SSE as the sum of the squared residuals from the student's own coefficients."""
    nodes = [
        node
        for cell in asked_cells
        if (node := cell.node) and node.labels[::2] == ["coefficients", "estimate"]
    ]
    if not nodes or output.analysis is None or output.analysis.fit.rank < output.analysis.fit.design.width:
        return
    labels, xtx = list(output.root.children["coefficients"].children), output.root.children["XtX"].item
    estimates = {labels.index(node.labels[1]): node for node in nodes}
    terms = [
        _ProductTerm(xtx[row][column], first, first.item, second, second.item)
        for (row, first), (column, second) in product(estimates.items(), repeat=2)
    ]
    yield from _iterate_forms("SSE", output.get_value("SSE"), terms)


def _iterate_main_effect_sums(output: CommandOutput) -> Iterator[Equation]:
    for label, levels in output.root.children["factors"].children.items():
        if effect := output.root.children["table"].children.get(label):
            operands: list[Reference] = ["grand_mean"]
            operands += [row.children[name] for row in levels.children.values() for name in ("n", "mean")]
            yield effect.children["ss"], anova.compute_between_ss, *operands
