"""Relations between a model's variables: shared source columns, interactions and nesting."""

from collections.abc import Iterable

from exactstat.linear.fit import Fit
from exactstat.linear.inference.margins import MarginalGrid
from exactstat.linear.model import Covariate, Factor, ModelTerm, Variable, collect_variables


def list_source_columns(variables: Iterable[Variable]) -> list[str]:
    """Return the distinct data columns from which `variables` are computed."""
    names: list[str] = []
    for variable in variables:
        names += (
            [variable.label]
            if variable.expression is None
            else [name.name for name in variable.expression.iterate_names()]
        )
    return list(dict.fromkeys(names))


def is_indicator(fit: Fit, variable: Variable) -> bool:
    """Return whether `variable` takes only the values 0 and 1: for integers, whether Σx² = Σx."""
    if not isinstance(variable, Covariate):
        return False
    term, numbers = ModelTerm.from_variables(variable), variable.numbers
    return (
        fit.model.has_raw_data
        and not numbers.error
        and numbers.unit == 1
        and bool(fit.cross_products.sum_product(term, term) == fit.cross_products.sum_product(term))
    )


def has_shared_source_column(fit: Fit, covariate: Covariate) -> bool:
    """Return whether another predictor shares a source column with `covariate`, as x² does with x."""
    source_columns = set(list_source_columns([covariate]))
    dependent_variables = [
        variable
        for variable in fit.model.variables
        if variable is not covariate and source_columns & set(list_source_columns([variable]))
    ]
    # Indicators of one column are interpreted as the levels of a factor.
    return bool(dependent_variables) and not all(
        is_indicator(fit, variable) for variable in (covariate, *dependent_variables)
    )


def list_interacting_variables(fit: Fit, term: ModelTerm) -> list[Variable]:
    """Return the other variables of the fixed terms that contain `term`."""
    containing_terms = (other for other in fit.model.fixed_terms if other.contains_term(term))
    return [variable for variable in collect_variables(containing_terms) if variable not in term.variable_set]


def list_nesting_variables(fit: Fit, term: ModelTerm) -> list[Variable]:
    """Return the variables of `term` whose removal leaves a term that the model lacks: a in a + a:b."""
    if len(term.variable_set) < 2:
        return []
    member_sets = {other.variable_set for other in fit.model.terms}
    return [variable for variable in term.variables if term.variable_set - {variable} not in member_sets]


def is_interaction(fit: Fit, term: ModelTerm) -> bool:
    """Return whether `term` is crossed, not nested: all its lower-order terms are in the model."""
    return len(term.variable_set) > 1 and not list_nesting_variables(fit, term)


def find_nested_factors(fit: Fit) -> dict[Factor, list[Factor]]:
    """Map each nested factor to the factors that it is nested in."""
    return {factor: nests for factor, nests in MarginalGrid(fit).parent_factors.items() if nests}
