"""Relations for one-way and block designs, with group summaries and pairwise comparisons."""

from collections.abc import Callable
from itertools import combinations

from exactstat.relations.catalogue import anova, comparisons, inference, textbook
from exactstat.relations.problems.identifiers import MAX_GROUP_COUNT
from exactstat.relations.problems.models.model import ProblemModel
from exactstat.relations.problems.models.table import add_interval, add_table, ensure_t_multiplier
from exactstat.relations.solver import patterns
from exactstat.relations.solver.network import Quantity
from exactstat.relations.solver.patterns import GroupQuantities
from exactstat.relations.statistics import EFFECT_SIZES, EffectOperands

# With more groups, only the pairs that occur in the givens are compared.
MAX_PAIRWISE_GROUP_COUNT = 8

_MEAN_KEYS = ("sum#", "mean#", "se_mean#", "margin#", "lower#", "upper#")
_PAIR_KEYS = ("difference_#_#", "se_#_#", "LSD_#_#", "t_#_#", "p_#_#", "lower_#_#", "upper_#_#")


def add_one_way(model: ProblemModel) -> None:
    treatments = model.add_source("SSTR", "df_treatment", "MSTR")
    model.add_relation("df_treatment", anova.compute_centred_df, "k")
    model.add_relation("df_error", anova.compute_error_df, "n", "k")
    add_table(model, [treatments])
    _add_effect_sizes(model)
    model.add_relation("F", anova.compute_f_from_omega_squared, "omega2", "df_treatment", "n")
    is_balanced = model.has_given("n_per_group", "LSD", "se_difference")
    if is_balanced:
        _add_least_significant_difference(model, "n_per_group")
        for number in model.list_numbers("n#"):
            model.quantities["n#", str(number)] = model("n_per_group")
    _add_raw_totals(model)
    _add_groups(model, lambda number: model("n_per_group") if is_balanced else model("n#", number))


def add_blocks(model: ProblemModel) -> None:
    treatments = model.add_source("SSTR", "df_treatment", "MSTR")
    blocks = model.add_source("SSBL", "df_blocks", "MSBL")
    model.add_relation("df_treatment", anova.compute_centred_df, "k")
    model.add_relation("df_blocks", anova.compute_centred_df, "b")
    model.add_relation("df_error", anova.compute_interaction_df, "df_treatment", "df_blocks")
    error, _ = add_table(model, [treatments, blocks])
    model.relations += patterns.relate_f_test(blocks, error, model("F_blocks"), model("p_blocks"))
    _add_least_significant_difference(model, "b")
    _add_effect_sizes(model)
    _add_raw_totals(model)
    _add_groups(model, lambda _: model("b"))

    for number in model.list_numbers("block_sum#"):
        model.add_relation(model("block_mean#", number), anova.compute_mean, model("block_sum#", number), "k")
    if given_numbers := model.list_numbers("block_mean#", "block_sum#"):
        implies_count = given_numbers[-1] > 1 and model.is_complete_list(
            given_numbers[-1], "block_mean#", "block_sum#"
        )
        count = model.resolve_count(
            "b", given_numbers[-1], "that is the last block named" if implies_count else ""
        )
        if count is not None and count <= MAX_GROUP_COUNT:
            means = [model("block_mean#", number) for number in range(1, count + 1)]
            sizes_and_means = [*(model("k"), mean) for mean in means]
            model.add_relation("grand_mean", anova.compute_grand_mean, "n", *sizes_and_means)
            model.add_relation("SSBL", anova.compute_between_ss, "grand_mean", *sizes_and_means)


def _add_effect_sizes(model: ProblemModel) -> None:
    operands = EffectOperands("SSTR", "df_treatment", "SSE", "MSE", "SST")
    for definition in EFFECT_SIZES:
        if definition.key in model.definitions:
            model.add_relation(definition.key, definition.formula, *definition.select_operands(operands))


def _add_least_significant_difference(model: ProblemModel, size_key: str) -> None:
    model.add_relation("n", anova.compute_balanced_count, "k", size_key)
    model.add_relation("se_difference", comparisons.compute_balanced_standard_error, "MSE", size_key)
    model.add_relation("LSD", inference.compute_margin_of_error, ensure_t_multiplier(model), "se_difference")


def _add_raw_totals(model: ProblemModel) -> None:
    if model.has_given("sum_y", "sum_yy"):
        model.add_relation("grand_mean", anova.compute_mean, "sum_y", "n")
        model.add_relation("SST", textbook.compute_corrected_ss, "sum_yy", "sum_y", "n")


def _add_groups(model: ProblemModel, get_size: Callable[[int], Quantity]) -> None:
    """Add the group summaries, an interval for each mean, and the pairwise comparisons."""
    given_numbers = model.list_numbers(*_MEAN_KEYS, *_PAIR_KEYS, "n#", "sd#", "var#")
    if not given_numbers:
        return
    # Only a complete list implies k. Two means without variances are usually a pair to compare.
    has_list = any(
        model.is_complete_list(given_numbers[-1], *keys)
        for keys in (("mean#", "sum#"), ("n#",), ("sd#", "var#"))
    )
    implies_count = has_list and (len(given_numbers) > 2 or model.is_complete_list(2, "sd#", "var#"))
    count = model.resolve_count(
        "k", given_numbers[-1], "that is the last group named" if implies_count else ""
    )
    if count is not None and 1 < count <= MAX_GROUP_COUNT and len(given_numbers) >= count - 1:
        given_numbers = list(range(1, count + 1))
        has_variances = model.has_given("sd#", "var#")
        groups = [
            GroupQuantities(
                get_size(number),
                model("mean#", number),
                model("var#", number) if has_variances else model("MSE"),
            )
            for number in given_numbers
        ]
        model.relations += patterns.relate_between_groups(
            groups, model("n"), model("grand_mean"), model("SSTR")
        )
        if has_variances:
            model.relations.append(patterns.relate_within_groups(groups, model("SSE")))

    for number in given_numbers:
        mean, std_error = model("mean#", number), model("se_mean#", number)
        if model.has_given("sum#"):
            model.add_relation(mean, anova.compute_mean, model("sum#", number), get_size(number))
        if model.has_given("sd#", "var#"):
            model.add_relation(model("sd#", number), anova.compute_standard_deviation, model("var#", number))
        model.add_relation(std_error, inference.compute_mean_standard_error, "MSE", get_size(number))
        add_interval(model, mean, std_error, *(model(key, number) for key in ("margin#", "lower#", "upper#")))

    for first, second in combinations(given_numbers, 2):
        pair = f"{first}_{second}"
        if len(given_numbers) > MAX_PAIRWISE_GROUP_COUNT and pair not in model.list_indices(*_PAIR_KEYS):
            continue
        if get_size(first) is get_size(second):
            model.quantities["se_#_#", pair], model.quantities["LSD_#_#", pair] = (
                model("se_difference"),
                model("LSD"),
            )
        difference, std_error, lsd, t, p, lower, upper = (model(key, pair) for key in _PAIR_KEYS)
        if get_size(first) is not get_size(second):
            model.add_relation(
                std_error,
                comparisons.compute_difference_standard_error,
                "MSE",
                get_size(first),
                get_size(second),
            )
            model.add_relation(lsd, inference.compute_margin_of_error, ensure_t_multiplier(model), std_error)
        model.add_relation(
            difference, comparisons.compute_difference, model("mean#", first), model("mean#", second)
        )
        model.add_relation(t, inference.compute_t_ratio, difference, std_error)
        model.add_relation(p, inference.compute_two_sided_p_value, t, "df_error")
        model.relations += patterns.relate_interval(difference, lsd, lower, upper)
        if count == 2:
            model.add_relation("F", inference.compute_f_from_t, t)
