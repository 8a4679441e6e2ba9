"""Relations for regression (coefficients, the fitted line, prediction) and for nested models."""

from itertools import chain

from exactstat.errors import InputError
from exactstat.relations.catalogue import (
    anova,
    comparisons,
    diagnostics,
    inference,
    regression,
    regression_methods,
    textbook,
)
from exactstat.relations.problems.identifiers import MAX_GROUP_COUNT
from exactstat.relations.problems.models.model import ProblemModel
from exactstat.relations.problems.models.table import add_f_test, add_interval, add_table
from exactstat.relations.solver.network import Quantity

_DEVIATION_KEYS = ("Sxx", "Sxy", "var_x", "sd_x", "covariance", "mean_x")
_RAW_SUM_KEYS = ("sum_x", "sum_y", "sum_xx", "sum_xy", "sum_yy")
_COEFFICIENT_KEYS = ("b#", "se_b#", "t_b#", "p_b#", "margin_b#", "lower_b#", "upper_b#")
_PREDICTION_KEYS = (
    *("x#", "y", "residual", "fit", "leverage", "se_fit", "se_prediction"),
    *("mean_margin", "mean_lower", "mean_upper", "margin", "lower", "upper"),
)
_SEQUENTIAL_KEYS = ("SS_x#", "F_x#", "p_x#")


def add_regression(model: ProblemModel) -> None:
    _add_coefficient_counts(model)
    add_table(model, [model.add_source("SSR", "predictors", "MSR")])
    model.add_relation("adjusted_R2", anova.compute_adjusted_r_squared_from_counts, "R2", "n", "parameters")
    if sequential := _add_sequential_sums(model):
        model.add_relation("SSR", anova.compute_partition_total, *sequential)

    terms = model.list_numbers(*_COEFFICIENT_KEYS, "x#")
    count = _resolve_predictor_count(model, last_term=max(terms, default=0))
    if count == 1 or (count is None and terms[-1:] == [1]):
        model.quantities["t_b#", "1"] = model("t")
    if count == 1:
        _add_correlation(model)
        terms = [0, 1] if terms or model.has_given("mean_y", *_DEVIATION_KEYS, *_RAW_SUM_KEYS) else []
    elif count is not None and count <= MAX_GROUP_COUNT and model.has_given("x#"):
        terms = list(range(count + 1))

    for term in terms:
        _add_coefficient(model, term)
    if count == 1 and terms:
        _add_simple_regression(model)
    elif sequential and (last_number := len(sequential)) in terms:
        model.add_relation(model("F_x#", last_number), inference.compute_f_from_t, model("t_b#", last_number))
    if model.has_given(*_PREDICTION_KEYS):
        _add_prediction(model, count)
    if model.has_given("MSE_full", "Cp"):
        model.add_relation("Cp", regression_methods.compute_mallows_cp, "SSE", "MSE_full", "n", "parameters")
    if model.has_given("intervals", "variance_lower", "variance_upper"):
        model.add_relation(
            "variance_lower", regression_methods.compute_error_variance_lower, "SSE", "alpha", "df_error"
        )
        model.add_relation(
            "variance_upper", regression_methods.compute_error_variance_upper, "SSE", "alpha", "df_error"
        )
    if model.has_given("intervals", "bonferroni", "working_hotelling", "scheffe"):
        _add_family_multipliers(model)


def add_nested_comparison(model: ProblemModel) -> None:
    extra = model.add_source("SS_extra", "dropped", "MS_extra")
    error = model.add_source("SSE_full", "df_error", "MSE")
    model.add_relation("SS_extra", anova.compute_extra_ss, "SSE_reduced", "SSE_full")
    model.add_relation("df_reduced", anova.compute_partition_total, "df_error", "dropped")
    _add_coefficient_counts(model)
    model.add_relation("parameters", anova.compute_partition_total, "parameters_reduced", "dropped")
    if model.has_given("predictors_reduced"):
        model.add_relation("parameters_reduced", regression.compute_parameter_count, "predictors_reduced")
    add_f_test(model, extra, error)
    if model.has_given("t"):
        if (dropped := model.resolve_count("dropped", 1, "t tests one coefficient")) not in (None, 1):
            raise InputError(f"t tests one coefficient, but dropped is {dropped}. Remove t, or give F.")
        model.add_relation("F", inference.compute_f_from_t, "t")
    model.add_relation("partial_R2", anova.compute_partial_r_squared, "SS_extra", "SSE_reduced")
    model.add_relation("F", anova.compute_f_from_r_squared, "partial_R2", "dropped", "df_error")
    model.add_relation("df_total", anova.compute_centred_df, "n")

    sequential = _add_sequential_sums(model)
    if sequential or model.has_given("SST", "SSR_full", "SSR_reduced", "R2_full", "R2_reduced"):
        for suffix in ("full", "reduced"):
            model.add_relation(f"SSR_{suffix}", anova.compute_explained_ss, "SST", f"SSE_{suffix}")
            model.add_relation(f"R2_{suffix}", anova.compute_r_squared, f"SSR_{suffix}", "SST")
            model.add_relation(f"R2_{suffix}", anova.compute_r_squared_from_error, f"SSE_{suffix}", "SST")
        model.add_relation("SSR_full", anova.compute_partition_total, "SSR_reduced", "SS_extra")
        model.add_relation(
            "F", anova.compute_f_from_r_squared_change, "R2_full", "R2_reduced", "dropped", "df_error"
        )
        if model.resolve_count("parameters_reduced") == 1:
            model.add_relation("SSE_reduced", anova.compute_intercept_only_sse, "SST")
    if sequential:
        model.add_relation("SSR_full", anova.compute_partition_total, *sequential)
        dropped = model.resolve_count("dropped")
        if dropped is not None and dropped <= len(sequential):
            model.add_relation("SS_extra", anova.compute_partition_total, *sequential[-dropped:])


def _add_family_multipliers(model: ProblemModel) -> None:
    for key, formula, count_key in (
        ("bonferroni", comparisons.compute_bonferroni_multiplier, "intervals"),
        ("working_hotelling", regression_methods.compute_projection_multiplier, "parameters"),
        ("scheffe", regression_methods.compute_projection_multiplier, "intervals"),
    ):
        model.add_relation(key, formula, "alpha", count_key, "df_error")
    model.add_relation(
        "confidence_each", regression_methods.compute_individual_confidence, "alpha", "intervals"
    )
    if model.has_given("fit", "se_fit", "x#"):
        model.add_relation("bonferroni_margin", inference.compute_margin_of_error, "bonferroni", "se_fit")
        model.add_relation("bonferroni_lower", inference.compute_lower_limit, "fit", "bonferroni_margin")
        model.add_relation("bonferroni_upper", inference.compute_upper_limit, "fit", "bonferroni_margin")


def _add_coefficient_counts(model: ProblemModel) -> None:
    model.add_relation("parameters", regression.compute_parameter_count, "predictors")
    model.add_relation("df_error", anova.compute_error_df, "n", "parameters")


def _resolve_predictor_count(model: ProblemModel, last_term: int) -> int | None:
    """Return the number of predictors, which the given keys may imply."""
    line_keys = [key for key in ("r", "t", *_DEVIATION_KEYS, *_RAW_SUM_KEYS) if model.has_given(key)]
    has_all_coefficients = last_term > 0 and model.list_numbers("b#") == list(range(last_term + 1))
    reason = ""
    if line_keys or model.has_identifier("slope"):
        reason = f"{line_keys[0] if line_keys else 'one slope'} belongs to a straight line"
    elif has_all_coefficients or (last_term > 0 and model.is_complete_list(last_term, "x#")):
        reason = "that is the last predictor named"

    count = model.resolve_count("predictors", max(last_term, 1), reason)
    if line_keys and count not in (None, 1):
        raise InputError(
            f"{line_keys[0]} belongs to a regression with one predictor, but this one has {count}. "
            "Leave it out, or number the coefficient, as in t_b1."
        )
    return count


def _add_sequential_sums(model: ProblemModel) -> list[Quantity]:
    """Add the sequential F tests. Return each predictor's sum of squares in order, or [] if their number is
    unknown.
    """
    if not (given_numbers := model.list_numbers(*_SEQUENTIAL_KEYS)):
        return []
    last_number = model.list_numbers(*_SEQUENTIAL_KEYS, *_COEFFICIENT_KEYS, "x#")[-1]
    implies_count = last_number > 1 and model.is_complete_list(given_numbers[-1], *_SEQUENTIAL_KEYS)
    count = model.resolve_count(
        "predictors", last_number, "that is the last predictor named" if implies_count else ""
    )
    all_numbers = range(1, count + 1) if count is not None and count <= MAX_GROUP_COUNT else ()
    for number in all_numbers or given_numbers:
        ss, f, p = (model(key, number) for key in _SEQUENTIAL_KEYS)
        model.add_relation(f, anova.compute_f_ratio, ss, "MSE")
        model.add_relation(p, inference.compute_single_df_p_value, f, "df_error")
    return [model("SS_x#", number) for number in all_numbers]


def _add_correlation(model: ProblemModel) -> None:
    """Relate r, t and F. With one predictor, the tests of the model, the slope and r are equivalent."""
    model.quantities["p_b#", "1"] = model("p_value")
    model.add_relation("R2", regression.compute_squared_correlation, "r")
    model.add_relation("t", regression.compute_correlation_t, "r", "n")
    model.add_relation("r", regression.compute_correlation_from_t, "t", "df_error")
    model.add_relation("F", inference.compute_f_from_t, "t")


def _add_coefficient(model: ProblemModel, term: int) -> None:
    estimate, std_error, t, p, margin, lower, upper = (model(key, term) for key in _COEFFICIENT_KEYS)
    model.add_relation(t, inference.compute_t_ratio, estimate, std_error)
    if p is not model("p_value"):
        model.add_relation(p, inference.compute_two_sided_p_value, t, "df_error")
    add_interval(model, estimate, std_error, margin, lower, upper)


def _add_simple_regression(model: ProblemModel) -> None:
    b0, b1 = model("b#", 0), model("b#", 1)
    model.add_relation(b1, regression.compute_slope, "Sxy", "Sxx")
    model.add_relation(b0, regression.compute_intercept, "mean_y", b1, "mean_x")
    model.add_relation("SSR", regression.compute_line_ss, b1, "Sxy")
    model.add_relation("SSR", regression.compute_line_ss_from_sxx, b1, "Sxx")
    model.add_relation("r", regression.compute_correlation, "Sxy", "Sxx", "SST")
    model.add_relation(model("se_b#", 1), regression.compute_slope_standard_error, "MSE", "Sxx")
    model.add_relation(
        model("se_b#", 0), regression.compute_intercept_standard_error, "MSE", "n", "mean_x", "Sxx"
    )
    model.add_relation("var_x", anova.compute_sample_variance, "Sxx", "n")
    model.add_relation("sd_x", anova.compute_standard_deviation, "var_x")
    model.add_relation("covariance", regression.compute_covariance, "Sxy", "n")
    if model.has_given("var_x", "sd_x", "covariance", "var_y", "sd_y"):
        model.add_relation(b1, regression.compute_slope_from_correlation, "r", "sd_y", "sd_x")
        model.add_relation(b1, regression.compute_slope_from_covariance, "covariance", "var_x")
    if model.has_given(*_RAW_SUM_KEYS):
        model.add_relation("mean_x", anova.compute_mean, "sum_x", "n")
        model.add_relation("mean_y", anova.compute_mean, "sum_y", "n")
        model.add_relation("Sxx", textbook.compute_corrected_ss, "sum_xx", "sum_x", "n")
        model.add_relation("Sxy", anova.compute_centred_sum, "sum_xy", "sum_x", "sum_y", "n")
        model.add_relation("SST", textbook.compute_corrected_ss, "sum_yy", "sum_y", "n")


def _add_prediction(model: ProblemModel, predictors: int | None) -> None:
    # With one predictor, the equation also gives x from the fit.
    has_equation = model.has_given("x#") or (predictors == 1 and ("b#", "1") in model.quantities)
    if predictors is not None and predictors <= MAX_GROUP_COUNT and has_equation:
        terms = ((model("b#", term), model("x#", term)) for term in range(1, predictors + 1))
        model.add_relation(
            "fit", regression.compute_fitted_value, model("b#", 0), *chain.from_iterable(terms)
        )
        if predictors == 1:
            model.add_relation(
                "leverage", regression.compute_line_leverage, "n", model("x#", 1), "mean_x", "Sxx"
            )
    if model.has_given("y", "residual"):
        model.add_relation("residual", diagnostics.compute_residual, "y", "fit")
    model.add_relation("se_fit", inference.compute_standard_error, "MSE", "leverage")
    model.add_relation("se_prediction", regression.compute_prediction_standard_error, "MSE", "leverage")
    add_interval(
        model, model("fit"), model("se_fit"), *map(model, ("mean_margin", "mean_lower", "mean_upper"))
    )
    add_interval(model, model("fit"), model("se_prediction"), *map(model, ("margin", "lower", "upper")))
