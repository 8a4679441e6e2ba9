"""Compare every catalogue formula with a value that was calculated independently of it."""

from math import sqrt

import pytest
import sympy
from scipy import stats

from exactstat.arithmetic.value import Rational
from exactstat.relations.catalogue import (
    anova,
    comparisons,
    components,
    designs,
    diagnostics,
    inference,
    regression,
    textbook,
)
from exactstat.relations.formula import CATALOGUE
from exactstat.relations.solver.network import derive_forms

# The arguments of each formula and the expected result. Tail areas and quantiles come from SciPy.
CASES = {
    anova.compute_explained_ss: ("460 160", 300),
    anova.compute_extra_ss: ("300 180", 120),
    anova.compute_intercept_only_sse: ("460", 460),
    anova.compute_mean_square: ("300 4", 75),
    anova.compute_f_ratio: ("75 6", 12.5),
    anova.compute_f_p_value: ("3 7 4", stats.f(7, 4).sf(3)),
    anova.compute_r_squared: ("30 40", 0.75),
    anova.compute_adjusted_r_squared: ("2 90 9", 0.8),
    anova.compute_standard_deviation: ("49", 7),
    anova.compute_eta_squared: ("45 125", 0.36),
    anova.compute_partial_r_squared: ("60 300", 0.2),
    anova.compute_partial_eta_squared: ("30 90", 0.25),
    anova.compute_omega_squared: ("60 2 5 195", 0.25),
    anova.compute_f_from_omega_squared: ("1/4 2 30", 6),
    anova.compute_mean: ("45 6", 7.5),
    anova.compute_centred_sum: ("21040 140 1300 10", 2840),
    anova.compute_sample_variance: ("36 10", 4),
    anova.compute_partition_total: ("3 5 11", 19),
    anova.compute_centred_df: ("35", 34),
    anova.compute_error_df: ("35 5", 30),
    anova.compute_interaction_df: ("3 4", 12),
    anova.compute_balanced_count: ("5 7", 35),
    anova.compute_f_from_r_squared: ("3/5 2 20", 15),
    anova.compute_f_from_r_squared_change: ("3/5 1/2 2 20", 2.5),
    anova.compute_adjusted_r_squared_from_df: ("3/5 24 20", 0.52),
    anova.compute_adjusted_r_squared_from_counts: ("3/5 25 5", 0.52),
    anova.compute_f_critical_value: ("1/20 7 4", stats.f(7, 4).isf(0.05)),
    anova.compute_coefficient_of_variation: ("3 40", 7.5),
    anova.compute_grand_mean: ("10 4 5 6 10", 8),
    anova.compute_between_ss: ("8 4 5 6 10", 60),
    anova.compute_within_ss: ("4 5 6 10", 65),
    anova.compute_r_squared_from_error: ("10 40", 0.75),
    anova.compute_identity: ("7", 7),
    comparisons.compute_difference_standard_error: ("18 3 6", 3),
    comparisons.compute_bonferroni_p_value: ("1/100 6", 0.06),
    comparisons.compute_benjamini_hochberg_p_value: ("1/50 6 4", 0.03),
    designs.compute_factorial_effect: ("50 12", 25 / 3),
    designs.compute_factorial_ss: ("30 12", 75),
    designs.compute_effect_standard_error: ("36 16", 3),
    designs.compute_lenth_scale: ("7/4", 2.625),
    designs.compute_concurrence: ("6 3 5", 3),
    designs.compute_efficiency_factor: ("1 7 4 2", 0.875),
    designs.compute_adjusted_total: ("218 663 3", -3),
    designs.compute_intrablock_effect: ("-3 3 2 4", -1.125),
    designs.compute_adjusted_treatment_ss: ("182/3 3 2 4", 22.75),
    designs.compute_intrablock_standard_error: ("12 3 2 4", 3),
    designs.compute_ss_from_totals: ("180 3 20 10", 20),
    designs.compute_nonadditivity_coefficient: ("12 2 8", 0.75),
    designs.compute_nonadditivity_ss: ("12 2 8", 9),
    comparisons.compute_bonferroni_multiplier: ("1/20 5 12", stats.t(12).isf(0.005)),
    comparisons.compute_range_statistic: ("-3", sqrt(18)),
    comparisons.compute_tukey_p_value: ("4 3 12", stats.studentized_range(3, 12).sf(4)),
    comparisons.compute_tukey_multiplier: ("1/20 2 12", stats.t(12).isf(0.025)),
    comparisons.compute_scheffe_p_value: ("3 4 12", stats.f(3, 12).sf(3)),
    comparisons.compute_scheffe_multiplier: ("1/20 4 12", sqrt(3 * stats.f(3, 12).isf(0.05))),
    comparisons.compute_unpooled_standard_error: ("36 4 80 5", 5),
    comparisons.compute_satterthwaite_df: ("36 4 80 5", 625 / 91),
    comparisons.compute_welch_weight: ("6 4", 1.5),
    comparisons.compute_welch_lambda_term: ("2 10 5", 0.16),
    comparisons.compute_welch_f: ("36 4 3", 20 / 3),
    comparisons.compute_welch_df: ("4 1/2", 10),
    comparisons.compute_difference: ("62 66", -4),
    comparisons.compute_balanced_standard_error: ("40 5", 4),
    diagnostics.compute_residual: ("20 18", 2),
    diagnostics.compute_standardized_residual: ("6 25 9/25", 1.5),
    diagnostics.compute_deleted_residual: ("6 1/4", 8),
    diagnostics.compute_deleted_mean_square: ("100 9 6 1/4", 6.5),
    diagnostics.compute_cooks_distance: ("3 1/4 2", 1.5),
    diagnostics.compute_variance_inflation: ("1/20 70", 3.5),
    diagnostics.compute_durbin_watson: ("90 50", 1.8),
    inference.compute_standard_error: ("50 1/2", 5),
    inference.compute_t_ratio: ("-6 4", -1.5),
    inference.compute_absolute_t: ("-3", 3),
    inference.compute_two_sided_p_value: ("-3 7", 2 * stats.t(7).sf(3)),
    inference.compute_upper_p_value: ("-3 7", stats.t(7).cdf(3)),
    inference.compute_t_multiplier: ("1/20 7", stats.t(7).ppf(0.975)),
    inference.compute_margin_of_error: ("5/2 6", 15),
    inference.compute_lower_limit: ("10 3", 7),
    inference.compute_upper_limit: ("10 3", 13),
    inference.compute_single_df_ss: ("3 1/4", 36),
    inference.compute_variance_statistic: ("9 6 4", 13.5),
    inference.compute_variance_ratio: ("6 4", 1.5),
    inference.compute_variance_limit: ("7 3 1/40", 21 / stats.chi2(7).ppf(0.975)),
    inference.compute_variance_ratio_limit: ("3 1/40 7 4", 3 * stats.f(4, 7).ppf(0.025)),
    inference.compute_mean_standard_error: ("45 5", 3),
    inference.compute_f_from_t: ("-3", 9),
    inference.compute_one_sided_p_value: ("-3 7", stats.t(7).cdf(-3)),
    inference.compute_normal_p_value: ("-2", stats.chi2(1).sf(4)),
    inference.compute_normal_multiplier: ("1/20", stats.norm.ppf(0.975)),
    inference.compute_midpoint: ("7 13", 10),
    inference.compute_half_width: ("7 13", 3),
    inference.compute_single_df_p_value: ("9 7", stats.f(1, 7).sf(9)),
    regression.compute_slope: ("2840 568", 5),
    regression.compute_intercept: ("130 5 14", 60),
    regression.compute_correlation: ("-6 4 25", -0.6),
    regression.compute_covariance: ("18 10", 2),
    regression.compute_slope_from_covariance: ("6 4", 1.5),
    regression.compute_correlation_t: ("3/5 18", 3),
    regression.compute_correlation_from_t: ("-3 16", -0.6),
    regression.compute_prediction_standard_error: ("20 1/4", 5),
    regression.compute_parameter_count: ("4", 5),
    regression.compute_line_ss: ("5 2840", 14200),
    regression.compute_line_ss_from_sxx: ("5 568", 14200),
    regression.compute_squared_correlation: ("-7/10", 0.49),
    regression.compute_slope_from_correlation: ("-3/5 5 2", -1.5),
    regression.compute_slope_standard_error: ("18 8", 1.5),
    regression.compute_intercept_standard_error: ("30 10 3 45", 3),
    regression.compute_line_leverage: ("10 8 5 45", 0.3),
    regression.compute_fitted_value: ("10 2 4 3 5", 33),
    textbook.compute_corrected_ss: ("2528 140 10", 568),
    textbook.compute_remainder: ("20 3 5", 12),
    textbook.compute_balanced_between_ss: ("5 60 62 66 52", 520),
    textbook.compute_inner_product: ("2 4 3 5", 23),
    textbook.compute_error_from_normal_equations: ("30 2 4 3 5", 7),
    textbook.compute_origin_slope: ("30 12", 2.5),
    textbook.compute_t_from_null: ("10 4 3", 2),
    textbook.compute_lower_p_value: ("-3 7", stats.t(7).cdf(-3)),
    textbook.compute_one_sided_critical_value: ("1/20 7", stats.t(7).ppf(0.95)),
    components.compute_variance_component: ("30 2 4", 7),
    components.compute_effective_group_size: ("10 3 2 3 5", 3.1),
    components.compute_combination_df: ("10 6 3 4 2", 5),
    components.compute_component_df: ("12 4 6 9", 0.9),
    components.compute_lower_variance_limit: ("12 2 1/10", 24 / stats.chi2(12).ppf(0.95)),
    components.compute_upper_variance_limit: ("12 2 1/10", 24 / stats.chi2(12).ppf(0.05)),
    components.compute_variance_proportion: ("3 12", 0.25),
    components.compute_intraclass_correlation: ("6 2", 0.75),
    components.compute_intraclass_from_f: ("13 4", 0.75),
    components.compute_lower_intraclass_limit: (
        "13 4 1/10 3 12",
        1 / (1 + 4 / (13 / stats.f(3, 12).ppf(0.95) - 1)),
    ),
    components.compute_upper_intraclass_limit: (
        "13 4 1/10 3 12",
        1 / (1 + 4 / (13 * stats.f(12, 3).ppf(0.95) - 1)),
    ),
    textbook.compute_contrast_variance_factor: ("2 8 -3 6", 2),
    textbook.compute_pair_count: ("5", 10),
    textbook.compute_range_critical_value: ("1/20 2 12", sqrt(2) * stats.t(12).isf(0.025)),
    textbook.compute_chi_square_critical_value: ("1/20 7", stats.chi2(7).ppf(0.95)),
    textbook.compute_chi_square_upper_area: ("9 7", stats.chi2(7).sf(9)),
    textbook.compute_doubled_tail: ("3/100", 0.06),
    textbook.compute_vif_from_r_squared: ("4/5", 5),
}


def test_cases_cover_catalogue():
    assert set(CASES) == set(CATALOGUE)


@pytest.mark.parametrize("formula", CASES, ids=lambda formula: formula.__name__)
def test_formula_and_trace_return_expected_value(formula):
    argument_text, expected = CASES[formula]
    fractions = [sympy.Rational(text) for text in argument_text.split()]
    arguments = [Rational(fraction.p, fraction.q) for fraction in fractions]
    trace = derive_forms(formula, len(arguments))[0]
    assert float(formula(*arguments)) == pytest.approx(expected, rel=1e-9)
    assert float(trace.evaluate([None, *arguments])) == pytest.approx(expected, rel=1e-9)
    if not trace.has_tail:
        assert float(formula(*fractions)) == pytest.approx(expected, rel=1e-12)
        assert not formula(*sympy.symbols(f"x:{len(arguments)}")).atoms(sympy.Float)
