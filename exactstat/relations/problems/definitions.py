"""The statistics of each model that `solve` accepts, with the aliases that textbooks use."""

from dataclasses import replace

from exactstat.relations.problems import design_definitions, random_definitions
from exactstat.relations.solver.network import QuantityKind
from exactstat.relations.statistics import ETA_SQUARED, ONE_WAY_EFFECT_SIZES, StatisticDefinition, Topic

REAL, NONNEGATIVE, PROPORTION, COUNT = (
    QuantityKind.REAL,
    QuantityKind.NONNEGATIVE,
    QuantityKind.PROPORTION,
    QuantityKind.COUNT,
)


def _assign_topic(topic: Topic, *definitions: StatisticDefinition) -> tuple[StatisticDefinition, ...]:
    return tuple(replace(definition, topic=topic) for definition in definitions)


def _build_aliases(prefix: str, suffixes: str) -> str:
    """Join `prefix` (SS, MS or df) to each of the space-separated `suffixes`."""
    return " ".join(prefix + suffix for suffix in suffixes.split())


_ERROR_SUFFIXES = "E W error err res resid residual residuals within"
_TOTAL_SUFFIXES = "TO tot total"
_TREATMENT_SUFFIXES = "TR G A trt treat treatment treatments between group groups factor"
_BLOCK_SUFFIXES = "BL B block blocks"
_MODEL_SUFFIXES = "R M reg regression model explained"

_F_TEST_STATISTICS = (
    StatisticDefinition(
        "MSE", NONNEGATIVE, "error mean square", _build_aliases("MS", _ERROR_SUFFIXES) + " pooled_variance"
    ),
    StatisticDefinition("F", NONNEGATIVE, "F statistic", "F_value F_stat F_ratio F_obs"),
    StatisticDefinition("F_critical", NONNEGATIVE, "critical value of F", "F_crit", symbol="F_crit"),
    StatisticDefinition("p_value", PROPORTION, "p value of F", "pval", symbol="p"),
    StatisticDefinition(
        "s",
        NONNEGATIVE,
        "residual standard deviation",
        "RMSE root_MSE sigma_hat residual_sd s_e s_p",
        Topic.FIT,
    ),
    StatisticDefinition("n", COUNT, "number of observations", "nT n_total"),
    StatisticDefinition(
        "df_total", COUNT, "total degrees of freedom", _build_aliases("df", _TOTAL_SUFFIXES) + " dfT"
    ),
    StatisticDefinition(
        "df_error",
        COUNT,
        "error degrees of freedom",
        _build_aliases("df", _ERROR_SUFFIXES) + " df2 df_full df_F",
    ),
    StatisticDefinition(
        "SST",
        NONNEGATIVE,
        "total sum of squares",
        _build_aliases("SS", _TOTAL_SUFFIXES) + " TSS Syy SSyy SSy",
    ),
    StatisticDefinition("alpha", PROPORTION, "significance level", symbol="α"),
)

_TABLE_STATISTICS = (
    StatisticDefinition(
        "SSE", NONNEGATIVE, "error sum of squares", _build_aliases("SS", _ERROR_SUFFIXES) + " RSS deviance"
    ),
    *_F_TEST_STATISTICS,
    StatisticDefinition(
        "R2", PROPORTION, "share of the total that is explained", "R_squared R_square Rsq", Topic.FIT
    ),
    StatisticDefinition(
        "adjusted_R2", QuantityKind.AT_MOST_ONE, "adjusted R²", "adj_R2 R2_adj adjusted_R_squared", Topic.FIT
    ),
    *_assign_topic(
        Topic.SUMMARIES,
        StatisticDefinition(
            "t_critical", NONNEGATIVE, "two-sided critical value of t", "t_crit", symbol="t_crit"
        ),
        StatisticDefinition("var_y", NONNEGATIVE, "variance of the response", "s_y2", symbol="s_y²"),
        StatisticDefinition("sd_y", NONNEGATIVE, "standard deviation of the response", "s_y", symbol="s_y"),
        StatisticDefinition("sum_y", REAL, "sum of y", "grand_total"),
        StatisticDefinition("sum_yy", NONNEGATIVE, "sum of y²", "sum_y2"),
    ),
)

_TREATMENT_STATISTICS = (
    StatisticDefinition(
        "SSTR", NONNEGATIVE, "treatment sum of squares", _build_aliases("SS", _TREATMENT_SUFFIXES)
    ),
    StatisticDefinition(
        "df_treatment",
        COUNT,
        "treatment degrees of freedom",
        _build_aliases("df", _TREATMENT_SUFFIXES) + " df1",
    ),
    StatisticDefinition(
        "MSTR", NONNEGATIVE, "treatment mean square", _build_aliases("MS", _TREATMENT_SUFFIXES) + " MST"
    ),
    StatisticDefinition("k", COUNT, "number of treatments", "groups treatments levels a"),
    *_TABLE_STATISTICS,
    *_assign_topic(
        Topic.GROUPS,
        StatisticDefinition("grand_mean", REAL, "mean of all observations", "mean_y y_bar x_bar", symbol="ȳ"),
        StatisticDefinition("sum#", REAL, "total of group #", "total#", symbol="T_#"),
        StatisticDefinition("mean#", REAL, "mean of group #", "x_bar# y_bar# M#", symbol="ȳ_#"),
        StatisticDefinition(
            "se_mean#", NONNEGATIVE, "standard error of mean #, from the pooled variance", symbol="SE_#"
        ),
        StatisticDefinition("margin#", NONNEGATIVE, "margin of error of mean #", symbol="margin_#"),
        StatisticDefinition("lower#", REAL, "lower limit for mean #", symbol="lower_#"),
        StatisticDefinition("upper#", REAL, "upper limit for mean #", symbol="upper_#"),
    ),
    *_assign_topic(
        Topic.PAIRS,
        StatisticDefinition(
            "se_difference", NONNEGATIVE, "standard error of a difference of two means", symbol="SE_diff"
        ),
        StatisticDefinition("LSD", NONNEGATIVE, "least significant difference"),
        StatisticDefinition("difference_#_#", REAL, "difference of means #", "diff_#_#", symbol="d_#"),
        StatisticDefinition(
            "se_#_#", NONNEGATIVE, "standard error of the difference of means #", symbol="SE_#"
        ),
        StatisticDefinition("LSD_#_#", NONNEGATIVE, "least significant difference of means #"),
        StatisticDefinition("t_#_#", REAL, "t statistic for means #"),
        StatisticDefinition("p_#_#", PROPORTION, "two-sided p value for means #"),
        StatisticDefinition("lower_#_#", REAL, "lower limit for the difference of means #", symbol="lower_#"),
        StatisticDefinition("upper_#_#", REAL, "upper limit for the difference of means #", symbol="upper_#"),
    ),
)

_ONE_WAY_STATISTICS = (
    *_TREATMENT_STATISTICS,
    StatisticDefinition(
        "R2",
        PROPORTION,
        "share of the total that is explained (η²)",
        "R_squared Rsq eta2 eta_squared",
        Topic.FIT,
    ),
    *(size for size in ONE_WAY_EFFECT_SIZES if size is not ETA_SQUARED),  # η² is an alias of R2
    *_assign_topic(
        Topic.GROUPS,
        StatisticDefinition(
            "n_per_group", COUNT, "size of every group", "replicates group_size n_each", symbol="m"
        ),
        StatisticDefinition("n#", COUNT, "size of group #", symbol="n_#"),
        StatisticDefinition("sd#", NONNEGATIVE, "standard deviation of group #", "s#", symbol="s_#"),
        StatisticDefinition("var#", NONNEGATIVE, "variance of group #", "variance#", symbol="s_#²"),
    ),
)

_BLOCK_STATISTICS = (
    *_TREATMENT_STATISTICS,
    StatisticDefinition("SSBL", NONNEGATIVE, "block sum of squares", _build_aliases("SS", _BLOCK_SUFFIXES)),
    StatisticDefinition(
        "df_blocks", COUNT, "block degrees of freedom", _build_aliases("df", _BLOCK_SUFFIXES)
    ),
    StatisticDefinition("MSBL", NONNEGATIVE, "block mean square", _build_aliases("MS", _BLOCK_SUFFIXES)),
    StatisticDefinition("F_blocks", NONNEGATIVE, "F statistic for blocks", "F_block"),
    StatisticDefinition("p_blocks", PROPORTION, "p value for blocks", "p_block"),
    StatisticDefinition("b", COUNT, "number of blocks", "blocks"),
    ETA_SQUARED,
    StatisticDefinition(
        "block_sum#", REAL, "total of block #", "block_total#", Topic.SUMMARIES, symbol="B_#"
    ),
    StatisticDefinition("block_mean#", REAL, "mean of block #", topic=Topic.SUMMARIES, symbol="B̄_#"),
)

_TERM_STATISTICS = (
    StatisticDefinition(
        "predictors", COUNT, "number of predictors", "df_reg df_regression df_model predictors_full"
    ),
    StatisticDefinition("parameters", COUNT, "number of coefficients, with the intercept", "parameters_full"),
    *_assign_topic(
        Topic.SEQUENTIAL,
        StatisticDefinition("SS_x#", NONNEGATIVE, "sequential sum of squares of predictor #"),
        StatisticDefinition("F_x#", NONNEGATIVE, "sequential F of predictor #"),
        StatisticDefinition("p_x#", PROPORTION, "p value of the sequential F of predictor #"),
    ),
)

_REGRESSION_STATISTICS = (
    StatisticDefinition(
        "SSR", NONNEGATIVE, "regression sum of squares", _build_aliases("SS", _MODEL_SUFFIXES) + " SSG"
    ),
    StatisticDefinition("MSR", NONNEGATIVE, "regression mean square", _build_aliases("MS", _MODEL_SUFFIXES)),
    *_TABLE_STATISTICS,
    *_TERM_STATISTICS,
    StatisticDefinition("r", QuantityKind.CORRELATION, "correlation", "r_xy correlation", Topic.FIT),
    *_assign_topic(
        Topic.EQUATION,
        StatisticDefinition("mean_x", REAL, "mean of x", "x_bar", symbol="x̄"),
        StatisticDefinition("mean_y", REAL, "mean of y", "y_bar", symbol="ȳ"),
        StatisticDefinition("Sxx", NONNEGATIVE, "sum of squared deviations of x", "SSxx SSx"),
        StatisticDefinition("Sxy", REAL, "sum of products of deviations", "SSxy SPxy SP"),
        StatisticDefinition("b#", REAL, "slope #", "beta# beta_hat# beta#_hat"),
    ),
    *_assign_topic(
        Topic.COEFFICIENTS,
        StatisticDefinition("t", REAL, "t statistic of the slope", "t_value t_stat"),
        StatisticDefinition("se_b#", NONNEGATIVE, "standard error of slope #", "se# s_b# se_beta#"),
        StatisticDefinition("t_b#", REAL, "t statistic of slope #", "t#", symbol="t_#"),
        StatisticDefinition("p_b#", PROPORTION, "two-sided p value of slope #", symbol="p_#"),
        StatisticDefinition("margin_b#", NONNEGATIVE, "margin of error of slope #", symbol="margin_#"),
        StatisticDefinition("lower_b#", REAL, "lower limit of slope #", symbol="lower_#"),
        StatisticDefinition("upper_b#", REAL, "upper limit of slope #", symbol="upper_#"),
    ),
    *_assign_topic(
        Topic.PREDICTION,
        StatisticDefinition("x#", REAL, "value of predictor # at which to predict", symbol="x_#"),
        StatisticDefinition("fit", REAL, "fitted value", "y_hat", symbol="ŷ"),
        StatisticDefinition("y", REAL, "observed value"),
        StatisticDefinition("residual", REAL, "observed value less the fitted one", symbol="e"),
        StatisticDefinition("leverage", NONNEGATIVE, "leverage of the point", symbol="h"),
        StatisticDefinition("se_fit", NONNEGATIVE, "standard error of the fitted mean", symbol="SE_fit"),
        StatisticDefinition(
            "mean_margin", NONNEGATIVE, "margin of error of the fitted mean", symbol="margin_fit"
        ),
        StatisticDefinition("mean_lower", REAL, "lower limit for the mean response", symbol="lower_fit"),
        StatisticDefinition("mean_upper", REAL, "upper limit for the mean response", symbol="upper_fit"),
        StatisticDefinition(
            "se_prediction", NONNEGATIVE, "standard error of a new value", "se_pred", symbol="SE_new"
        ),
        StatisticDefinition("margin", NONNEGATIVE, "margin of error of a new value", symbol="margin_new"),
        StatisticDefinition("lower", REAL, "lower limit for a new value", symbol="lower_new"),
        StatisticDefinition("upper", REAL, "upper limit for a new value", symbol="upper_new"),
    ),
    *_assign_topic(
        Topic.FIT,
        StatisticDefinition("MSE_full", NONNEGATIVE, "error mean square of the model with every predictor"),
        StatisticDefinition("Cp", REAL, "Mallows's Cp", "C_p mallows_cp", symbol="C_p"),
        StatisticDefinition("variance_lower", NONNEGATIVE, "lower limit for σ²", symbol="lower_σ²"),
        StatisticDefinition("variance_upper", NONNEGATIVE, "upper limit for σ²", symbol="upper_σ²"),
    ),
    *_assign_topic(
        Topic.PREDICTION,
        StatisticDefinition("intervals", COUNT, "number of simultaneous intervals", symbol="g"),
        StatisticDefinition("bonferroni", NONNEGATIVE, "Bonferroni multiplier", symbol="B"),
        StatisticDefinition(
            "confidence_each", PROPORTION, "confidence level of each Bonferroni interval", symbol="level"
        ),
        StatisticDefinition(
            "bonferroni_margin", NONNEGATIVE, "Bonferroni margin for the mean", symbol="margin_B"
        ),
        StatisticDefinition(
            "bonferroni_lower", REAL, "lower Bonferroni limit for the mean", symbol="lower_B"
        ),
        StatisticDefinition(
            "bonferroni_upper", REAL, "upper Bonferroni limit for the mean", symbol="upper_B"
        ),
        StatisticDefinition("working_hotelling", NONNEGATIVE, "Working-Hotelling multiplier", symbol="W"),
        StatisticDefinition("scheffe", NONNEGATIVE, "Scheffé multiplier for new values", symbol="S"),
    ),
    *_assign_topic(
        Topic.SUMMARIES,
        StatisticDefinition("var_x", NONNEGATIVE, "variance of x", "s_x2", symbol="s_x²"),
        StatisticDefinition("sd_x", NONNEGATIVE, "standard deviation of x", "s_x", symbol="s_x"),
        StatisticDefinition("covariance", REAL, "covariance of x and y", "cov cov_xy", symbol="s_xy"),
        StatisticDefinition("sum_x", REAL, "sum of x"),
        StatisticDefinition("sum_xx", NONNEGATIVE, "sum of x²", "sum_x2"),
        StatisticDefinition("sum_xy", REAL, "sum of xy"),
    ),
)

_NESTED_STATISTICS = (
    StatisticDefinition(
        "SSE_reduced",
        NONNEGATIVE,
        "error sum of squares of the reduced model",
        "SSE_R RSS_reduced SSres_reduced",
    ),
    StatisticDefinition(
        "SSE_full",
        NONNEGATIVE,
        "error sum of squares of the full model",
        "SSE SSE_F RSS SSres RSS_full SSres_full",
    ),
    StatisticDefinition("SS_extra", NONNEGATIVE, "extra sum of squares"),
    StatisticDefinition("dropped", COUNT, "number of coefficients dropped", "added df_extra df1"),
    StatisticDefinition("MS_extra", NONNEGATIVE, "extra mean square"),
    StatisticDefinition("df_reduced", COUNT, "error degrees of freedom of the reduced model", "df_R"),
    *_F_TEST_STATISTICS,
    *_TERM_STATISTICS,
    StatisticDefinition("t", REAL, "t statistic of the one coefficient dropped", topic=Topic.COEFFICIENTS),
    *_assign_topic(
        Topic.FIT,
        StatisticDefinition(
            "partial_R2", PROPORTION, "share of the reduced model's error that the dropped terms explain"
        ),
        StatisticDefinition(
            "SSR_full", NONNEGATIVE, "regression sum of squares of the full model", "SSR SSR_F SSreg SSM"
        ),
        StatisticDefinition(
            "SSR_reduced", NONNEGATIVE, "regression sum of squares of the reduced model", "SSR_R"
        ),
        StatisticDefinition("R2_full", PROPORTION, "R² of the full model", "R2 R2_F"),
        StatisticDefinition("R2_reduced", PROPORTION, "R² of the reduced model", "R2_R"),
    ),
    *_assign_topic(
        Topic.SUMMARIES,
        StatisticDefinition("parameters_reduced", COUNT, "number of coefficients in the reduced model"),
        StatisticDefinition("predictors_reduced", NONNEGATIVE, "number of predictors in the reduced model"),
    ),
)

_ERROR_AND_TOTAL_KEYS = ("SSE", "df_error", "MSE", "SST", "df_total", "n", "alpha")
_ONE_FACTOR_KEYS = ("SSTR", "df_treatment", "MSTR", "k", "F", "F_critical", "p_value", "s")


def _select_treatment_statistics(*keys: str) -> list[StatisticDefinition]:
    return [
        definition
        for definition in _TREATMENT_STATISTICS
        if definition.key in (*keys, *_ERROR_AND_TOTAL_KEYS)
    ]


_TWO_LEVEL_STATISTICS = (
    *design_definitions.TWO_LEVEL_STATISTICS,
    *(
        definition
        for definition in _TABLE_STATISTICS
        if definition.key in ("n", "SSE", "df_error", "MSE", "s", "F", "p_value", "t_critical", "alpha")
    ),
)

_INCOMPLETE_BLOCK_STATISTICS = (
    *design_definitions.INCOMPLETE_BLOCK_STATISTICS,
    *(
        definition
        for definition in _BLOCK_STATISTICS
        if definition.key
        in ("SSTR", "df_treatment", "MSTR", "SSBL", "df_blocks", "MSBL", "se_difference", "LSD")
    ),
    *(definition for definition in _TABLE_STATISTICS if not definition.key.startswith("sum_")),
)

DEFINITIONS_BY_MODEL = {
    model: {name.key: name for name in names}
    for model, names in (
        ("one-way", _ONE_WAY_STATISTICS),
        ("blocks", _BLOCK_STATISTICS),
        ("incomplete-blocks", _INCOMPLETE_BLOCK_STATISTICS),
        ("two-level", _TWO_LEVEL_STATISTICS),
        ("regression", _REGRESSION_STATISTICS),
        ("nested", _NESTED_STATISTICS),
        (
            "random",
            (*_select_treatment_statistics(*_ONE_FACTOR_KEYS), *random_definitions.ONE_FACTOR_STATISTICS),
        ),
        ("random-crossed", (*random_definitions.CROSSED_STATISTICS, *_select_treatment_statistics())),
        ("random-nested", (*random_definitions.HIERARCHICAL_STATISTICS, *_select_treatment_statistics())),
    )
}
