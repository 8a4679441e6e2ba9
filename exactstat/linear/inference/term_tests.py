"""The F test of each term, by Type I, II or III sums of squares.

`_test_term` defines them, by fits of submodels. With many terms, the same sums are read off the full model.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import Literal

from flint import arb, fmpq

from exactstat.arithmetic.rounding import MAX_FRACTION_DIGITS, get_exact_form
from exactstat.arithmetic.value import Deferred, Enclosure, Rational, Value
from exactstat.errors import InputError
from exactstat.linear.decomposition.design import (
    MAX_DENSE_WIDTH,
    Design,
    DesignBlock,
    SparseRow,
    combine_rows,
)
from exactstat.linear.fit import Fit, FTest
from exactstat.linear.model import ModelTerm
from exactstat.relations.catalogue import inference
lazy from exactstat.linear.decomposition.downdating import Downdater
lazy from exactstat.linear.inference.hypotheses import find_estimable_basis
lazy from exactstat.linear.inference.margins import LevelAssignment, MarginalGrid
lazy from exactstat.linear.inference.sequential_sums import SequentialSums

SSType = Literal[1, 2, 3]

# With more terms, a sum whose fraction is too long to display is computed exactly only on request.
MAX_EAGER_TERM_COUNT = 20

# With fewer terms, or more columns, two fits for each term cost less than the exact inverse.
MIN_DOWNDATED_TERM_COUNT = 12
MAX_CHEAP_INVERSE_WIDTH = 100


def select_adjustment_terms(
    terms: Sequence[ModelTerm], term: ModelTerm, ss_type: SSType | None
) -> list[ModelTerm]:
    """Return the `terms` that `term` is adjusted for.

    Type I uses the preceding terms, Type II those that do not contain `term`, and Type III all others.
    """
    if ss_type == 1:
        return list(terms[: terms.index(term)])
    return [other for other in terms if other != term and (ss_type == 3 or not other.contains_term(term))]


def run_term_tests(fit: Fit, ss_type: SSType, types_agree: bool) -> Iterable[FTest]:
    """Test each term of `fit`. `types_agree` says that the design is orthogonal."""
    terms = fit.model.terms
    if len(terms) > MAX_EAGER_TERM_COUNT:
        if ss_type == 1 and not types_agree:
            if _has_dense_normal_equations(fit):
                return _test_sequentially(fit)
        elif _can_downdate(fit):
            # Where the types agree, Type III has the smallest restrictions.
            is_exact = _has_short_sse(fit) or (types_agree and not fit.cross_products.is_approximate)
            return _test_by_downdating(fit, 3 if types_agree else ss_type, is_exact)
    elif ss_type != 1 and not types_agree and _has_cheap_exact_inverse(fit):
        return _test_by_downdating(fit, ss_type, is_exact=True)
    return (_test_term(fit, term, ss_type, types_agree) for term in terms)


def _has_cheap_exact_inverse(fit: Fit) -> bool:
    return (
        len(fit.model.terms) >= MIN_DOWNDATED_TERM_COUNT
        and fit.design.width <= MAX_CHEAP_INVERSE_WIDTH
        and _can_downdate(fit)
        and _has_short_sse(fit)
    )


def _has_short_sse(fit: Fit) -> bool:
    """Return whether the SSE is a short fraction, as it is in a designed experiment."""
    return not fit.cross_products.is_approximate and _is_short(fit.ss_error)


def _is_short(value: Value) -> bool:
    return get_exact_form(value, MAX_FRACTION_DIGITS) is not None


def _has_dense_normal_equations(fit: Fit) -> bool:
    """Return whether X'X can be stored densely, the response is numeric and every alias is exact."""
    if fit.model.response.is_symbolic:
        return False
    full = fit.decompose_submodel(fit.model.terms)
    return full.design.width <= MAX_DENSE_WIDTH and not any(alias.is_near for alias in full.aliases.values())


def _can_downdate(fit: Fit) -> bool:
    """Return whether each submodel is the full design less some columns."""
    model = fit.model
    return (
        model.intercept
        and bool(model.factors)
        and all(len(block.contrast_coded) == len(block.term.factors) for block in fit.design.blocks)
        and _has_dense_normal_equations(fit)
    )


def _defer_test(
    fit: Fit, term: ModelTerm, ss_type: SSType, enclose_ss: Callable[[int], arb], df: int
) -> FTest:
    if fit.cross_products.is_approximate:
        return fit.test_sum_of_squares(Enclosure(enclose_ss, is_approximate=True), df)
    return fit.test_sum_of_squares(Deferred(enclose_ss, lambda: _test_term(fit, term, ss_type, False).ss), df)


def _test_sequentially(fit: Fit) -> list[FTest]:
    """Run the Type I tests. Fractions lengthen towards the middle of the table, where they are deferred."""
    terms, tests = fit.model.terms, dict[ModelTerm, FTest]()
    scans = [((term, _test_term(fit, term, 1, False)) for term in terms)]
    if _can_downdate(fit) and _has_short_sse(fit):
        scans.append(_test_last_terms(fit))
    for scan in scans:
        for term, test in scan if len(tests) < len(terms) else ():
            if tests.setdefault(term, test) is not test or not _is_short(test.ss):
                break
    sums = SequentialSums(fit.decompose_submodel(terms))
    return [
        tests.get(term) or _defer_test(fit, term, 1, partial(sums.compute_ball, term), sums.get_df(term))
        for term in terms
    ]


def _test_last_terms(fit: Fit) -> Generator[tuple[ModelTerm, FTest]]:
    """Yield each term with its Type I test, from the last to the first."""
    downdater = Downdater(fit.decomposition)
    for term in reversed(fit.model.terms):
        columns = fit.design.get_column_range(term)
        restriction = downdater.restrict_columns(columns, range(columns.stop, fit.design.width))
        yield term, fit.test_sum_of_squares(Rational(downdater.compute_ss(restriction)), restriction.df)


def _test_by_downdating(fit: Fit, ss_type: SSType, is_exact: bool) -> Iterator[FTest]:
    """Run the Type II or III tests, from the exact inverse if `is_exact` and otherwise from intervals."""
    full, margins = fit.decomposition, MarginalGrid(fit)
    downdater = Downdater(full)
    term_columns = {term: full.design.get_column_range(term) for term in fit.model.terms}

    if not is_exact and downdater.interval_inverse is None:
        yield from (_test_term(fit, term, ss_type, False) for term in term_columns)
        return
    for term, own_columns in term_columns.items():
        if ss_type == 3:
            rows = find_estimable_basis(full, _build_sum_coded_rows(margins, full.design, term))
            restriction = downdater.restrict_rows(rows)
        else:
            higher_columns = [
                *columns for other, columns in term_columns.items() if other.variable_set > term.variable_set
            ]
            restriction = downdater.restrict_columns(own_columns, higher_columns)
        if is_exact:
            yield fit.test_sum_of_squares(Rational(downdater.compute_ss(restriction)), restriction.df)
        else:
            yield _defer_test(fit, term, ss_type, partial(downdater.enclose_ss, restriction), restriction.df)


def _test_term(fit: Fit, term: ModelTerm, ss_type: SSType, types_agree: bool) -> FTest:
    adjustment_terms = select_adjustment_terms(fit.model.terms, term, ss_type)
    if types_agree:
        # Only marginal terms overlap `term`, and they form a much smaller model.
        return _test_adjusted_term(
            fit, term, [other for other in adjustment_terms if term.contains_term(other)]
        )
    if ss_type == 3 and any(other.spans_term(term) for other in adjustment_terms):
        return _test_sum_coded_term(fit, term)
    return _test_adjusted_term(fit, term, adjustment_terms)


def _test_sum_coded_term(fit: Fit, term: ModelTerm) -> FTest:
    """Run the Type III test of a `term` that is marginal to an interaction, with sum-to-zero coding."""
    full, rows = fit.decompose_submodel(fit.model.terms), build_type_3_rows(fit, term)
    return fit.test_sum_of_squares(
        full.compute_hypothesis_ss(rows, [fmpq(0)] * len(rows)) if rows else Rational(0), len(rows)
    )


def build_type_3_rows(fit: Fit, term: ModelTerm) -> Sequence[SparseRow]:
    """Return a basis for the Type III hypothesis of a `term` that is marginal to an interaction."""
    full = fit.decompose_submodel(fit.model.terms)
    if any(full.design.overlaps_preceding_block(block) for block in full.design.blocks):
        raise InputError(
            f"Type III cannot isolate {term.label}, because the formula has an interaction without its "
            "lower-order terms. Cross the factors with *, nest them with /, or use --ss 2."
        )
    return find_estimable_basis(full, _build_sum_coded_rows(MarginalGrid(fit), full.design, term))


def _test_adjusted_term(fit: Fit, term: ModelTerm, adjustment_terms: Sequence[ModelTerm]) -> FTest:
    included_terms = {term, *adjustment_terms}
    full = fit.decompose_submodel(other for other in fit.model.terms if other in included_terms)
    is_last_column = len(adjustment_terms) + 1 == len(fit.model.terms) and not full.aliases
    if is_last_column and not term.factors and not any(other.spans_term(term) for other in adjustment_terms):
        # The sum of squares of one column of the full model needs no reduced fit.
        (column,) = full.design.get_column_range(term)
        variance_factor = full.compute_coefficient_variance_factor(column)
        return fit.test_sum_of_squares(
            inference.compute_single_df_ss(full.get_coefficient(column), variance_factor), 1
        )
    return fit.test_extra_ss(fit.decompose_submodel(adjustment_terms), full)


def _build_sum_coded_rows(margins: MarginalGrid, design: Design, term: ModelTerm) -> list[SparseRow]:
    """Return rows whose estimates are all 0 exactly when the sum-to-zero coefficients of `term` are.

    They take differences of the fitted surface along the term's contrast-coded factors, and average over the
    other factors.
    """
    contrast_coded = next(block.contrast_coded for block in design.blocks if block.term == term)
    # The differences cancel in a block that lacks one of those factors.
    blocks = [
        (block, start)
        for block, start in design.enumerate_blocks()
        if block.term.covariates == term.covariates and contrast_coded <= block.term.variable_set
    ]

    def iterate_signed_corners(
        block: DesignBlock, cell: LevelAssignment
    ) -> Iterator[tuple[int, LevelAssignment]]:
        """Yield the corners of the difference at `cell` at which `block` has a column."""
        endpoints = [
            [
                (sign, level)
                for sign, level in ((1, cell[factor]), (-1, margins.get_levels(factor, cell)[0]))
                if level != factor.reference or factor not in block.contrast_coded
            ]
            for factor in contrast_coded
        ]
        for corner in product(*endpoints):
            levels = {factor: level for factor, (_, level) in zip(contrast_coded, corner, strict=True)}
            yield prod(sign for sign, _ in corner), cell | levels

    def compute_difference_row(cell: LevelAssignment) -> SparseRow:
        # A cell at a first level is differenced with itself.
        if any(cell[factor] == margins.get_levels(factor, cell)[0] for factor in contrast_coded):
            return {}
        return combine_rows(
            (sign, margins.build_average_row(block, start, corner))
            for block, start in blocks
            for sign, corner in iterate_signed_corners(block, cell)
        )

    return [
        row for cell, _ in margins.iterate_cells(term.factors, {}) if (row := compute_difference_row(cell))
    ]
