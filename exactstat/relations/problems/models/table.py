"""Relations common to all models: the ANOVA table, the F test and t intervals."""

from exactstat.relations.catalogue import anova, inference
from exactstat.relations.problems.models.model import ProblemModel
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import Quantity
from exactstat.relations.solver.patterns import SourceQuantities


def add_f_test(model: ProblemModel, effect: SourceQuantities, error: SourceQuantities) -> None:
    model.relations += patterns.relate_f_test(effect, error, model("F"), model("p_value"))
    model.add_relation("F_critical", anova.compute_f_critical_value, "alpha", effect.df, error.df)
    model.add_relation("s", anova.compute_standard_deviation, "MSE")


def add_table(
    model: ProblemModel, effects: list[SourceQuantities]
) -> tuple[SourceQuantities, SourceQuantities]:
    """Add the ANOVA table and the F test of `effects[0]`. Return the error and total rows."""
    error = model.add_source("SSE", "df_error", "MSE")
    total = SourceQuantities(model("SST"), model("df_total"), model("var_y"))
    model.add_relation("df_total", anova.compute_centred_df, "n")
    model.relations += patterns.relate_partition(total, [*effects, error])
    add_f_test(model, effects[0], error)
    if len(effects) == 1:
        model.relations += patterns.relate_r_squared(effects[0], error, total, model("R2"))
        model.add_relation("F", anova.compute_f_from_r_squared, "R2", effects[0].df, "df_error")
    else:
        model.add_relation("R2", anova.compute_r_squared_from_error, "SSE", "SST")
    model.relations += patterns.relate_adjusted_r_squared(error, total, model("R2"), model("adjusted_R2"))
    model.add_relation("var_y", anova.compute_sample_variance, "SST", "n")
    model.add_relation("sd_y", anova.compute_standard_deviation, "var_y")
    if model.has_given("t_critical"):
        ensure_t_multiplier(model)
    return error, total


def ensure_t_multiplier(model: ProblemModel) -> Quantity:
    if ("t_critical", "") not in model.quantities:
        model.add_relation("t_critical", inference.compute_t_multiplier, "alpha", "df_error")
    return model("t_critical")


def add_interval(
    model: ProblemModel, estimate: Quantity, std_error: Quantity, *margin_and_limits: Quantity
) -> None:
    model.add_relation(
        margin_and_limits[0], inference.compute_margin_of_error, ensure_t_multiplier(model), std_error
    )
    model.relations += patterns.relate_interval(estimate, *margin_and_limits)
