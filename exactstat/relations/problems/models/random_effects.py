"""Relations for random effects: one factor, two crossed factors, and one factor nested in another."""

from functools import partial

from exactstat.errors import InputError
from exactstat.relations.catalogue import anova, components, inference
from exactstat.relations.problems.identifiers import MAX_GROUP_COUNT
from exactstat.relations.problems.models.model import ProblemModel
from exactstat.relations.problems.models.table import add_f_test
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import Quantity
from exactstat.relations.solver.patterns import SourceQuantities


def add_random_one_way(model: ProblemModel) -> None:
    treatments = model.add_source("SSTR", "df_treatment", "MSTR")
    model.add_relation("df_treatment", anova.compute_centred_df, "k")
    model.add_relation("df_error", anova.compute_error_df, "n", "k")
    error = _add_error_and_total(model, [treatments])
    add_f_test(model, treatments, error)

    size = _add_group_size(model)
    _add_component(model, "treatment", treatments, error, size)
    model.add_relation("icc", components.compute_intraclass_correlation, "sigma2_treatment", "MSE")
    model.add_relation("icc", components.compute_intraclass_from_f, "F", size)
    arguments = ("F", size, "alpha", "df_treatment", "df_error")
    model.add_relation("lower_icc", components.compute_lower_intraclass_limit, *arguments)
    model.add_relation("upper_icc", components.compute_upper_intraclass_limit, *arguments)

    if model.has_given("grand_mean") and size.name == "n_per_group":
        model.add_relation("se_mean", inference.compute_mean_standard_error, "MSTR", "n")
        model.add_relation("t_mean", inference.compute_t_multiplier, "alpha", "df_treatment")
        model.add_relation("margin_mean", inference.compute_margin_of_error, "t_mean", "se_mean")
        keys = ("grand_mean", "margin_mean", "lower_mean", "upper_mean")
        model.relations += patterns.relate_interval(*map(model, keys))


def add_random_crossed(model: ProblemModel) -> None:
    first, second, interaction = (
        model.add_source(f"SS{name}", f"df_{name}", f"MS{name}") for name in ("A", "B", "AB")
    )
    _add_cell_counts(model)
    model.add_relation("df_B", anova.compute_centred_df, "b")
    model.add_relation("df_AB", anova.compute_interaction_df, "df_A", "df_B")
    model.add_relation("n_per_B", anova.compute_balanced_count, "a", "n_per_cell")
    error = _add_error_and_total(model, [first, second, interaction])
    _add_tested_component(model, "A", first, interaction, "n_per_A")
    _add_tested_component(model, "B", second, interaction, "n_per_B")
    _add_tested_component(model, "AB", interaction, error, "n_per_cell")


def add_random_nested(model: ProblemModel) -> None:
    outer, inner = (model.add_source(f"SS{name}", f"df_{name}", f"MS{name}") for name in ("A", "B"))
    _add_cell_counts(model)
    model.add_relation("df_B", anova.compute_error_df, "cells", "a")
    error = _add_error_and_total(model, [outer, inner])
    _add_tested_component(model, "A", outer, inner, "n_per_A")
    _add_tested_component(model, "B", inner, error, "n_per_cell")


def _add_error_and_total(model: ProblemModel, effects: list[SourceQuantities]) -> SourceQuantities:
    error = model.add_source("SSE", "df_error", "MSE")
    model.add_relation("df_total", anova.compute_centred_df, "n")
    model.add_relation("SST", anova.compute_partition_total, *(source.ss for source in (*effects, error)))
    model.add_relation(
        "df_total", anova.compute_partition_total, *(source.df for source in (*effects, error))
    )
    _add_limits(model, "error", error.df, error.ms)
    return error


def _add_group_size(model: ProblemModel) -> Quantity:
    """Return the common size of the groups or, if they differ, their effective size."""
    numbers = model.list_numbers("n#")
    if not numbers and not model.has_given("n0") and _can_be_balanced(model):
        model.add_relation("n", anova.compute_balanced_count, "k", "n_per_group")
        return model("n_per_group")
    if model.has_given("n_per_group"):
        raise InputError("n_per_group says that the groups are of one size. Give it, or else sizes or n0.")
    if numbers:
        is_complete = numbers[-1] > 1 and model.is_complete_list(numbers[-1], "n#")
        count = model.resolve_count("k", numbers[-1], "that is the last group named" if is_complete else "")
        if count is not None and count <= MAX_GROUP_COUNT:
            sizes = [model("n#", number) for number in range(1, count + 1)]
            model.add_relation("n", anova.compute_partition_total, *sizes)
            model.add_relation("n0", components.compute_effective_group_size, "n", "k", *sizes)
    return model("n0")


def _can_be_balanced(model: ProblemModel) -> bool:
    """Return whether the groups may be of one size. Unless that is given, it waits for the counts."""
    if model.has_given("n_per_group"):
        return True
    n, k = model.resolve_count("n"), model.resolve_count("k")
    return model.has_counts and (n is None or k is None or n % k == 0)


def _add_cell_counts(model: ProblemModel) -> None:
    model.add_relation("df_A", anova.compute_centred_df, "a")
    model.add_relation("cells", anova.compute_balanced_count, "a", "b")
    model.add_relation("n", anova.compute_balanced_count, "cells", "n_per_cell")
    model.add_relation("n_per_A", anova.compute_balanced_count, "b", "n_per_cell")
    model.add_relation("df_error", anova.compute_error_df, "n", "cells")


def _add_tested_component(
    model: ProblemModel, name: str, effect: SourceQuantities, denominator: SourceQuantities, size_key: str
) -> None:
    model.relations += patterns.relate_f_test(effect, denominator, model(f"F_{name}"), model(f"p_{name}"))
    _add_component(model, name, effect, denominator, model(size_key))


def _add_component(
    model: ProblemModel, name: str, effect: SourceQuantities, denominator: SourceQuantities, size: Quantity
) -> None:
    variance = model(f"sigma2_{name}")
    model.add_relation(variance, components.compute_variance_component, effect.ms, denominator.ms, size)

    def add_df() -> None:
        df = model(f"satterthwaite_df_{name}")
        model.add_relation(
            df, components.compute_component_df, effect.ms, effect.df, denominator.ms, denominator.df
        )
        model.conditional_topics.append(
            (lambda values: df in values and values[df] >= 1, partial(_add_limits, model, name, df, variance))
        )

    # Satterthwaite's interval needs a positive estimate, on at least 1 degree of freedom.
    model.conditional_topics.append((lambda values: variance in values and values[variance] > 0, add_df))


def _add_limits(model: ProblemModel, name: str, df: Quantity, variance: Quantity) -> None:
    model.add_relation(f"lower_{name}", components.compute_lower_variance_limit, df, variance, "alpha")
    model.add_relation(f"upper_{name}", components.compute_upper_variance_limit, df, variance, "alpha")
