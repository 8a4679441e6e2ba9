"""Formulas for random effects: variance components, synthesized mean squares and intraclass correlation."""

from exactstat.relations.catalogue.anova import compute_partition_total
from exactstat.relations.catalogue.inference import compute_variance_limit, compute_variance_ratio_limit
from exactstat.relations.formula import Operand, iterate_pairs, register_formula

_SATTERTHWAITE_CONDITIONS = "The mean squares are independent multiples of χ² variables. It is approximate."
_LIMIT_CONDITIONS = "The effects and errors are normal. It is exact for a single mean square."
_INTRACLASS_CONDITIONS = "The effects and errors are normal. It is exact for groups of one size."


@register_formula(
    "A variance component is a mean square's excess over its denominator, per observation.",
    lesson="variance-components",
)
def compute_variance_component(ms_effect: Operand, ms_error: Operand, size: Operand) -> Operand:
    return (ms_effect - ms_error) / size


@register_formula("Unequal groups count as groups of one size, a little below their mean size.")
def compute_effective_group_size(n: Operand, groups: Operand, *sizes: Operand) -> Operand:
    return (n - compute_partition_total(*(size**2 for size in sizes)) / n) / (groups - 1)


@register_formula(
    "Satterthwaite's degrees of freedom give a sum of mean squares the variance of a χ² variable.",
    conditions=_SATTERTHWAITE_CONDITIONS,
)
def compute_combination_df(total: Operand, *parts_and_dfs: Operand) -> Operand:
    return total**2 / compute_partition_total(*(part**2 / df for part, df in iterate_pairs(parts_and_dfs)))


@register_formula(
    "A variance component has the Satterthwaite degrees of freedom of its difference of mean squares.",
    conditions=_SATTERTHWAITE_CONDITIONS,
)
def compute_component_df(
    ms_effect: Operand, df_effect: Operand, ms_error: Operand, df_error: Operand
) -> Operand:
    return compute_combination_df(ms_effect - ms_error, ms_effect, df_effect, ms_error, df_error)


@register_formula(
    "The lower limit for a variance divides by the upper χ² point.", conditions=_LIMIT_CONDITIONS
)
def compute_lower_variance_limit(df: Operand, variance: Operand, alpha: Operand) -> Operand:
    return compute_variance_limit(df, variance, alpha / 2)


@register_formula(
    "The upper limit for a variance divides by the lower χ² point.", conditions=_LIMIT_CONDITIONS
)
def compute_upper_variance_limit(df: Operand, variance: Operand, alpha: Operand) -> Operand:
    return compute_variance_limit(df, variance, 1 - alpha / 2)


@register_formula("A component's share is its variance over the variance of one observation.")
def compute_variance_proportion(component: Operand, total_variance: Operand) -> Operand:
    return component / total_variance


@register_formula(
    "The intraclass correlation is the groups' share of the variance of one observation.",
    lesson="variance-components",
)
def compute_intraclass_correlation(component: Operand, error_variance: Operand) -> Operand:
    return component / (component + error_variance)


@register_formula(
    "F and the group size determine the intraclass correlation.",
    is_shortcut=True,
    lesson="variance-components",
)
def compute_intraclass_from_f(f: Operand, size: Operand) -> Operand:
    return (f - 1) / (f - 1 + size)


@register_formula(
    "The lower limit for the intraclass correlation divides F by its upper point.",
    conditions=_INTRACLASS_CONDITIONS,
)
def compute_lower_intraclass_limit(
    f: Operand, size: Operand, alpha: Operand, df_effect: Operand, df_error: Operand
) -> Operand:
    return _convert_f_limit(compute_variance_ratio_limit(f, alpha / 2, df_effect, df_error), size)


@register_formula(
    "The upper limit for the intraclass correlation divides F by its lower point.",
    conditions=_INTRACLASS_CONDITIONS,
)
def compute_upper_intraclass_limit(
    f: Operand, size: Operand, alpha: Operand, df_effect: Operand, df_error: Operand
) -> Operand:
    return _convert_f_limit(compute_variance_ratio_limit(f, 1 - alpha / 2, df_effect, df_error), size)


def _convert_f_limit(f: Operand, size: Operand) -> Operand:
    """Return `compute_intraclass_from_f`, in a form that has `f` once, so that it can be inverted."""
    return 1 - size / (f - 1 + size)
