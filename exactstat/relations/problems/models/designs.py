"""Relations for one effect of a two-level design, and for balanced incomplete blocks."""

from exactstat.relations.catalogue import anova, designs, inference
from exactstat.relations.problems.models.model import ProblemModel
from exactstat.relations.problems.models.table import add_interval, add_table, ensure_t_multiplier


def add_two_level_effect(model: ProblemModel) -> None:
    model.add_source("SSE", "df_error", "MSE")
    model.add_relation("s", anova.compute_standard_deviation, "MSE")
    model.add_relation("effect", designs.compute_factorial_effect, "contrast", "n")
    model.add_relation("SS_effect", designs.compute_factorial_ss, "contrast", "n")
    model.add_relation("se_effect", designs.compute_effect_standard_error, "MSE", "n")
    model.add_relation("t", inference.compute_t_ratio, "effect", "se_effect")
    model.add_relation("F", anova.compute_f_ratio, "SS_effect", "MSE")
    model.add_relation("F", inference.compute_f_from_t, "t")
    model.add_relation("p_value", inference.compute_single_df_p_value, "F", "df_error")
    add_interval(model, *map(model, ("effect", "se_effect", "margin_effect", "lower_effect", "upper_effect")))


def add_incomplete_blocks(model: ProblemModel) -> None:
    """Relate the table in which the treatments are adjusted for the blocks."""
    add_table(
        model,
        [model.add_source("SSTR", "df_treatment", "MSTR"), model.add_source("SSBL", "df_blocks", "MSBL")],
    )
    model.add_relation("df_treatment", anova.compute_centred_df, "a")
    model.add_relation("df_blocks", anova.compute_centred_df, "b")
    model.add_relation("n", anova.compute_balanced_count, "a", "replication")
    model.add_relation("n", anova.compute_balanced_count, "b", "block_size")
    model.add_relation("concurrence", designs.compute_concurrence, "replication", "block_size", "a")
    model.add_relation(
        "efficiency", designs.compute_efficiency_factor, "concurrence", "a", "replication", "block_size"
    )
    model.add_relation(
        "efficiency_blocks", designs.compute_equal_blocks_efficiency, "concurrence", "a", "b", "block_size"
    )
    parameters = "block_size", "concurrence", "a"
    model.add_relation("SSTR", designs.compute_adjusted_treatment_ss, "sum_Q2", *parameters)
    model.add_relation("se_difference", designs.compute_intrablock_standard_error, "MSE", *parameters)
    model.add_relation("LSD", inference.compute_margin_of_error, ensure_t_multiplier(model), "se_difference")
