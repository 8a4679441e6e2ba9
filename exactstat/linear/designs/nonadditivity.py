"""Tukey's one-degree-of-freedom test for nonadditivity in a two-way table without replication."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from exactstat.arithmetic.value import Rational, Value, sum_values
from exactstat.errors import InputError
from exactstat.linear import descriptives
from exactstat.linear.error_term import ERROR_LABEL, ErrorTerm
from exactstat.linear.fit import Fit, compute_f_test
from exactstat.linear.inference.anova_table import AnovaRow
from exactstat.linear.inference.groups import compute_group_statistics
from exactstat.linear.model import Factor
from exactstat.relations.catalogue import designs

OPERATION_NAME = "Tukey's test for nonadditivity"
NONADDITIVITY_LABEL, REMAINDER_LABEL = "Nonadditivity", "Remainder"


@dataclass(frozen=True)
class NonadditivityTest:
    """The test that `coefficient` is 0, where the interaction is it times the row and column effects."""

    coefficient: Value
    nonadditivity: AnovaRow
    remainder: AnovaRow
    error: AnovaRow
    row_effects: Sequence[Value] = field(repr=False)
    column_effects: Sequence[Value] = field(repr=False)
    weighted_row_sums: Sequence[Value] = field(repr=False)
    """For each row, the sum of its observations times their column effects."""
    product_sum: Value = field(repr=False)
    row_squares: Value = field(repr=False)
    column_squares: Value = field(repr=False)


def run_nonadditivity_test(fit: Fit) -> NonadditivityTest:
    """Test the additive model `fit`. Its first factor gives the rows, and its second the columns."""
    _validate_design(fit)
    rows, columns = fit.model.factors
    row_effects, row_squares = _compute_level_effects(fit, rows)
    column_effects, column_squares = _compute_level_effects(fit, columns)
    observations = zip(descriptives.list_observed_values(fit), columns.codes.tolist(), strict=True)
    products = [observed * column_effects[column] for observed, column in observations]
    row_sums = list(map(sum_values, descriptives.split_by_level(rows, products)))
    product_sum = sum_values(effect * row_sum for effect, row_sum in zip(row_effects, row_sums, strict=True))

    sums = product_sum, row_squares, column_squares
    ss = designs.compute_nonadditivity_ss(*sums)
    remainder_df = fit.df_error - 1
    remainder_ss = (fit.ss_error - ss).attach_zero_reason("no error remains to measure nonadditivity against")
    remainder = ErrorTerm(remainder_ss, Rational(remainder_df), REMAINDER_LABEL)
    return NonadditivityTest(
        designs.compute_nonadditivity_coefficient(*sums),
        AnovaRow.from_test(NONADDITIVITY_LABEL, compute_f_test(ss, 1, remainder)),
        AnovaRow(REMAINDER_LABEL, remainder_df, remainder_ss, remainder.mean_square),
        AnovaRow(ERROR_LABEL, fit.df_error, fit.ss_error, fit.ms_error),
        row_effects,
        column_effects,
        row_sums,
        *sums,
    )


def _compute_level_effects(fit: Fit, factor: Factor) -> tuple[list[Value], Value]:
    """Return each mean of `factor` minus the grand mean, and the sum of their squares."""
    grand_mean = descriptives.summarize_sample(fit).mean
    effects = [group.mean - grand_mean for group in compute_group_statistics(fit, factor)]
    square_sum = sum_values(effect**2 for effect in effects)
    if square_sum.compute_sign() == 0:
        raise InputError(
            f"{OPERATION_NAME} multiplies the effects of the two factors, and those of {factor.label} are "
            "all 0."
        )
    return effects, square_sum


def _validate_design(fit: Fit) -> None:
    model = fit.model
    if not model.is_additive_in_factors(2):
        raise InputError(
            f"{OPERATION_NAME} is for two factors without interaction, as in 'y ~ a + b', not "
            f"{model.formula!r}."
        )
    rows, columns = model.factors
    cell_count, observed_count = (
        len(rows.levels) * len(columns.levels),
        fit.cross_products.get_cells(model.factors).count,
    )
    if observed_count < cell_count:
        raise InputError(
            f"{OPERATION_NAME} needs every cell, and only {observed_count:,} of the {cell_count:,} cells of "
            f"{rows.label} and {columns.label} have data."
        )
    if fit.n > cell_count:
        raise InputError(
            f"{OPERATION_NAME} needs one observation in each cell, and there are {fit.n:,} in {cell_count:,} "
            f"cells. With replicates, test the interaction itself: cross {rows.label} and {columns.label} "
            "with *."
        )
    if fit.df_error < 2:
        raise InputError(f"{OPERATION_NAME} needs 2 degrees of freedom for error, and a 2 by 2 table has 1.")
