"""The correlations of the differences between a control and each other level, for Dunnett's method."""

from collections.abc import Sequence
from itertools import combinations

from exactstat.arithmetic.value import Value, to_value
from exactstat.errors import InputError
from exactstat.linear.inference.means import MarginalMeans


def compute_squared_loadings(means: MarginalMeans, index_pairs: Sequence[tuple[int, int]]) -> list[Value]:
    """Return λ² for the difference of each of `index_pairs`, such that two have the correlation ±λᵢλⱼ.

    For independent means, λ² is the proportion of a difference's variance that comes from the control.
    """
    fit, rows = means.fit, [means.build_difference_row(*pair) for pair in index_pairs]
    if not all(row and fit.decomposition.is_estimable(row) for row in rows):
        raise InputError(
            f"Dunnett's method needs every difference between the means of {means.factor.label}, and the "
            "data do not determine them all. Check for an empty cell or an aliased term."
        )
    covariances = [list(map(to_value, row)) for row in fit.decomposition.compute_covariance_factors(rows)]
    if not _has_common_error(means) or (loadings := _factorize_covariances(covariances)) is None:
        raise InputError(
            f"The adjusted means of {means.factor.label} are correlated in a way that Dunnett's distribution "
            "does not describe. Use --pairs holm or --pairs bonferroni."
        )
    return loadings


def _has_common_error(means: MarginalMeans) -> bool:
    """Return whether all differences share an error term, so that random effects leave their correlations."""
    if means.fit.model.random_effects is None:
        return True
    index_pairs = combinations(range(len(means.level_rows)), 2)
    return len({means.basis.estimate_pair(*pair, -1)[2] for pair in index_pairs}) == 1


def _factorize_covariances(covariances: Sequence[Sequence[Value]]) -> list[Value] | None:
    """Return the squared loadings of one common factor that explains all `covariances`, if there is one."""
    count, first_row = len(covariances), covariances[0]
    if count == 2:
        return [abs(first_row[1]) / (first_row[0] * covariances[1][1]).sqrt()] * 2

    # The part of the first difference's variance that is due to the common factor.
    shared = first_row[1] * first_row[2] / covariances[1][2]
    if shared.compute_sign() != 1 or any(
        (covariances[i][j] * shared - first_row[i] * first_row[j]).compute_sign()
        for i, j in combinations(range(1, count), 2)
    ):
        return None
    loadings = [
        shared / first_row[0],
        *(first_row[i] ** 2 / (shared * covariances[i][i]) for i in range(1, count)),
    ]
    return loadings if all(loading < 1 for loading in loadings) else None
