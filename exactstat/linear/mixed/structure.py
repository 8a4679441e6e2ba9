"""Mark the random terms of a model, and find the nesting and the balance of its design in the data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

from exactstat.errors import InputError, format_list
from exactstat.linear.decomposition.sums import CellPartition
from exactstat.linear.error_term import ERROR_LABEL
from exactstat.linear.fit import Fit
from exactstat.linear.inference.anova_table import TOTAL_LABEL
from exactstat.linear.model import Factor, Model, ModelTerm, RandomEffects, Variable, collect_variables


def declare_random_effects(
    model: Model, factor_names: Sequence[str], strata: Sequence[Sequence[str]], *, is_restricted: bool
) -> Model:
    """Return `model` with its random terms: those with one of `factor_names`, and the `strata`.

    Each stratum is the column names in one term of Error().
    """
    _validate_model(model)
    named_factors = {model.get_factor(name, "--random") for name in factor_names}
    stratum_terms = [
        ModelTerm.from_variables(*(model.get_factor(name, "Error()") for name in names)) for names in strata
    ]
    # A stratum's label keeps the order of its factors in Error().
    declared_terms = list(
        dict.fromkeys([*stratum_terms, *(term for term in model.terms if named_factors & term.variable_set)])
    )
    fixed_terms = [term for term in model.terms if term not in declared_terms]
    fixed_factors = [factor for factor in model.factors if factor in collect_variables(fixed_terms)]
    stratum_factors = {factor for factor in model.factors if strata and factor not in fixed_factors}

    closed_terms = {term: _add_parent_factors(model, term) for term in declared_terms}
    residual_terms = [term for term in declared_terms if _is_unreplicated(model, term)]
    random_terms = [closed_terms[term] for term in declared_terms if term not in residual_terms]
    _validate_terms(random_terms, residual_terms, fixed_terms)

    effects = RandomEffects(
        frozenset(random_terms),
        frozenset(named_factors | stratum_factors),
        is_restricted,
        tuple(residual_terms),
        {
            term.label: parents
            for term in declared_terms
            if term not in residual_terms
            and (parents := [factor for factor in closed_terms[term].factors if factor not in term.factors])
        },
    )
    if is_restricted:
        _validate_restriction(model, effects)

    terms = [closed_terms.get(term, term) for term in model.terms if term not in residual_terms]
    terms.sort(key=lambda term: len(term.variables))
    return replace(
        model,
        terms=tuple(_order_by_stratum(terms, effects) if strata else terms),
        treatment=fixed_factors[0] if len(fixed_factors) == 1 else model.treatment,
        random_effects=effects,
    )


def is_orthogonal(fit: Fit) -> bool:
    """Return whether each term has cells of one size, and each two are fully crossed within their margin."""
    terms = [frozenset(term.factors) for term in fit.model.terms]

    def count_cells(factors: frozenset[Factor]) -> int:
        return fit.cross_products.get_cells(factors).count if factors else 1

    return not fit.model.covariates and all(
        (first & second in terms or not first & second)
        and len(set(fit.cross_products.get_cell_sums(first | second))) == 1
        and count_cells(first | second) * count_cells(first & second)
        == count_cells(first) * count_cells(second)
        for first, second in combinations_with_replacement(terms, 2)
    )


def list_restricted_factors(model: Model, effects: RandomEffects, term: ModelTerm) -> list[Factor]:
    """Return the fixed factors over which the effects of `term` add up to 0 in the restricted model."""
    variable_sets = {other.variable_set for other in model.terms}
    return [
        factor
        for factor in term.factors
        if factor not in effects.factors and term.variable_set - {factor} in variable_sets
    ]


def _add_parent_factors(model: Model, term: ModelTerm) -> ModelTerm:
    """Extend `term` by the factors that are constant in each of its cells, as a subject's group is."""
    if term.covariates:
        raise InputError(
            f"{term.label} has a covariate and a random factor, and random slopes are not supported. "
            "Remove that term."
        )
    cell_count = CellPartition.from_factors(term.factors).count
    parents: list[Variable] = [
        factor
        for factor in model.factors
        if factor not in term.factors
        and CellPartition.from_factors([*term.factors, factor]).count == cell_count
    ]
    name = f"`{term.label}`" if term.label in (ERROR_LABEL, TOTAL_LABEL) else term.label
    return replace(ModelTerm.from_variables(*parents, *term.variables), name=name)


def _is_unreplicated(model: Model, term: ModelTerm) -> bool:
    cells = CellPartition.from_factors(term.factors)
    return model.summaries is None and cells.count == len(cells.codes)


def _order_by_stratum(terms: Sequence[ModelTerm], effects: RandomEffects) -> list[ModelTerm]:
    """Put each fixed term before the first stratum that contains it."""
    strata = [term for term in terms if term in effects.terms]

    def find_stratum_index(term: ModelTerm) -> int:
        return next((index for index, other in enumerate(strata) if other.contains_term(term)), len(strata))

    return sorted(terms, key=find_stratum_index)


def _validate_model(model: Model) -> None:
    model.response.require_numbers("A model with random effects")
    if not model.intercept:
        raise InputError(
            "A model with random effects needs its intercept. Remove - 1 or 0 + from the formula."
        )
    if inexact_labels := [covariate.label for covariate in model.covariates if covariate.numbers.error]:
        raise InputError(
            f"Expected mean squares need exact covariates, and {format_list(inexact_labels)} is irrational. "
            "Save it, rounded, as a column of the data."
        )


def _validate_terms(
    random_terms: Sequence[ModelTerm], residual_terms: Sequence[ModelTerm], fixed_terms: Sequence[ModelTerm]
) -> None:
    if not random_terms:
        raise InputError(
            f"Each level of {format_list(term.label for term in residual_terms)} has one observation, so its "
            "variance cannot be separated from the error's. Name a factor whose levels are replicated."
        )
    for first, second in combinations(random_terms, 2):
        if first == second:
            raise InputError(
                f"{first.label} and {second.label} divide the rows into the same groups, so one of them has "
                "no degrees of freedom. Remove one."
            )
    for random_term in random_terms:
        for fixed_term in fixed_terms:
            if fixed_term.contains_term(random_term):
                raise InputError(
                    f"The stratum {random_term.label} has no degrees of freedom, because the fixed term "
                    f"{fixed_term.label} contains it. Remove one of them."
                )


def _validate_restriction(model: Model, effects: RandomEffects) -> None:
    for term in effects.residual_terms:
        if list_restricted_factors(model, effects, term):
            raise InputError(
                f"--restricted must separate {term.label} from the error, and each of its cells has one "
                f"observation. Remove {term.label} from the formula, or drop --restricted."
            )
