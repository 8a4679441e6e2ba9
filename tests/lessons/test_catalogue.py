"""Each catalogue formula that cites a lesson agrees with the result that the lesson proves."""

import re
from dataclasses import replace

import pytest
from scipy import stats

from exactstat.api.proof import proof
from exactstat.arithmetic.value import Rational
from exactstat.proofs.counterexample import convert_number
from exactstat.proofs.frontend.derivation import parse_derivation
from exactstat.proofs.refuter.generator import InstanceGenerator
from exactstat.relations.formula import CATALOGUE
from tests.lessons.support import FACTORIAL_DATA, LESSONS, THREE_GROUP_DATA

CITING_FORMULAS = {function.__name__: function for function, entry in CATALOGUE.items() if entry.lesson}

GROUP_MEAN, GRAND_MEAN = r"\bar y_{i\cdot}", r"\bar y_{\cdot\cdot}"
SIGMA2 = r"\sigma^2"

# For each formula: a substring of a display, then the result and the arguments in the lesson's notation.
# A list of arguments is repeated for each i.
RESULT_CASES = {
    "compute_explained_ss": ("= SSR + SSE", "SSR", "SST", "SSE"),
    "compute_extra_ss": (r"= \|\hat y - \hat y_0\|^2", r"\|\hat y - \hat y_0\|^2", "SSE_0", "SSE"),
    "compute_centred_sum": ("S_{xy} =", "S_{xy}", r"\sum_i x_i y_i", r"\sum_i x_i", r"\sum_i y_i", "n"),
    "compute_corrected_ss": ("S_{xx} =", "S_{xx}", r"\sum_i x_i^2", r"\sum_i x_i", "n"),
    "compute_sample_variance": ("E[s^2] =", "s^2", r"\sum_i (y_i - \bar y)^2", "n"),
    "compute_mean_standard_error": (r"Var(\bar y)", r"\sqrt{Var(\bar y)}", SIGMA2, "n"),
    "compute_error_df": ("rank(I - H) =", "rank(I - H)", "n", "p"),
    "compute_interaction_df": ("= (k - 1)(b - 1)", "(k b - 1) - (k - 1) - (b - 1)", "k - 1", "b - 1"),
    "compute_f_from_r_squared": ("F = \\frac{R^2 SST", "F", "R^2", "p - 1", "n - p"),
    "compute_f_from_r_squared_change": (r"F = \frac{(R^2 - R_0^2)", "F", "R^2", "R_0^2", "p - q", "n - p"),
    "compute_adjusted_r_squared_from_df": ("R_{adj}^2 =", "R_{adj}^2", "R^2", "n - 1", "n - p"),
    "compute_r_squared_from_error": ("= R^2", "R^2", "SSE", "SST"),
    "compute_grand_mean": (GRAND_MEAN + " =", GRAND_MEAN, "n", ["n_i", GROUP_MEAN]),
    "compute_between_ss": ("= SSTR + SSE", "SST - SSE", GRAND_MEAN, ["n_i", GROUP_MEAN]),
    "compute_within_ss": ("SSE =", "SSE", ["n_i", "v_i"]),
    "compute_balanced_between_ss": ("= SSTR + SSBL + SSE", "SST - SSBL - SSE", "b", GRAND_MEAN, [GROUP_MEAN]),
    "compute_contrast_variance_factor": ("Var(L) =", r"Var(L) / \sigma^2", ["c_i", "n_i"]),
    "compute_standardized_residual": ("Var(e_i) =", r"e_i / \sqrt{Var(e_i)}", "e_i", SIGMA2, "H_{ii}"),
    "compute_deleted_residual": (r"d = \frac", "d", "e_0", "h"),
    "compute_deleted_mean_square": ("SSE = SSE_r", "SSE_r / m", "SSE", "m + 1", "e_0", "h"),
    # The mean square cancels from Cook's formula, so 7 is an arbitrary value for it.
    "compute_cooks_distance": (
        "(b - b_r)'G (b - b_r) =",
        "(b - b_r)'G (b - b_r) / (7 p)",
        r"e_0 / \sqrt{7 (1 - h)}",
        "h",
        "p",
    ),
    "compute_variance_inflation": ("Var(g) =", "VIF", r"Var(g) / \sigma^2", "S_{zz}"),
    "compute_vif_from_r_squared": ("VIF =", "VIF", "R_z^2"),
    "compute_standard_error": ("Var(a'b) =", r"\sqrt{Var(a'b)}", SIGMA2, "a'(X'X)^{-1} a"),
    "compute_single_df_ss": ("e_0'e_0 - e'e =", "e_0'e_0 - e'e", "g", r"1 / (\tilde z'\tilde z)"),
    "compute_variance_statistic": (
        r"\chi^2_{n - 1}",
        r"\frac{(n - 1) s^2}{\sigma^2}",
        "n - 1",
        "s^2",
        SIGMA2,
    ),
    "compute_f_from_t": ("t^2 =", "F", "t"),
    "compute_correlation_t": ("t = r", "t", "r", "n"),
    "compute_slope": (r"b_1 = \frac{S_{xy}}{S_{xx}}", "b_1", "S_{xy}", "S_{xx}"),
    "compute_intercept": (r"b_0 + b_1 \bar x =", "b_0", r"\bar y", "b_1", r"\bar x"),
    "compute_slope_from_correlation": (r"r \frac{s_y}{s_x} =", "b_1", "r", "s_y", "s_x"),
    "compute_origin_slope": (r"\sum_i x_i e_i =", "b", r"\sum_i x_i y_i", r"\sum_i x_i^2"),
    "compute_line_ss": ("= b_1 S_{xy}", "SSR", "b_1", "S_{xy}"),
    "compute_line_ss_from_sxx": ("= b_1^2 S_{xx}", "SSR", "b_1", "S_{xx}"),
    "compute_squared_correlation": ("= r^2", "R^2", "r"),
    "compute_slope_standard_error": ("Var(b_1) =", r"\sqrt{Var(b_1)}", SIGMA2, "S_{xx}"),
    "compute_intercept_standard_error": ("Var(b_0) =", r"\sqrt{Var(b_0)}", SIGMA2, "n", r"\bar x", "S_{xx}"),
    "compute_line_leverage": (
        r"Var(\hat\mu_0) =",
        r"Var(\hat\mu_0) / \sigma^2",
        "n",
        "x_0",
        r"\bar x",
        "S_{xx}",
    ),
    "compute_prediction_standard_error": (
        r"Var(y_0 - \hat y_0) =",
        r"\sqrt{Var(y_0 - \hat y_0)}",
        SIGMA2,
        "h",
    ),
    "compute_error_from_normal_equations": ("SSE = y'y", "SSE", "y'y", ["b_i", "(X'y)_i"]),
    "compute_pooled_variance": (
        "= t^2",
        "MSE",
        "m",
        r"\frac{\sum_i (u_i - \bar u)^2}{m - 1}",
        "n",
        r"\frac{\sum_j (v_j - \bar v)^2}{n - 1}",
    ),
    "compute_true_slope_error": ("Var(b_1) =", r"\sqrt{Var(b_1)}", r"\sigma", "S_{xx}"),
    "compute_variance_component": ("E[v] =", r"\sigma_a^2", "E[MSTR]", "E[MSE]", "m"),
    "compute_intraclass_correlation": (r"= \rho", "Cov(y_{ij}, a_i) / Var(y_{ij})", r"\sigma_a^2", SIGMA2),
    "compute_intraclass_from_f": (r"= \rho", r"\rho", "E[MSTR] / E[MSE]", "m"),
    "compute_mean_square_ratio": ("E[MSTR] =", "E[MSTR] / E[MSE]", "m", r"\sigma_a^2 / \sigma^2"),
    "compute_factorial_effect": ("E[A] =", "A", "C", "n"),
    "compute_factorial_ss": (r"= \frac{C^2}{n}", "n A^2 / 4", "C", "n"),
    "compute_effect_standard_error": ("Var(A) =", r"\sqrt{Var(A)}", SIGMA2, "n"),
    "compute_intrablock_effect": ("t'Q =", "t_i", "Q_i", "m", r"\lambda", "k"),
    "compute_adjusted_treatment_ss": ("t'Q =", "t'Q", "Q'Q", "m", r"\lambda", "k"),
    "compute_nonadditivity_coefficient": ("= T D", "g", r"\sum_i \sum_j t_i d_j e_{ij}", "T", "D"),
    "compute_nonadditivity_ss": (
        "- 2 g P",
        r"\sum_i \sum_j (e_{ij}^2 - (e_{ij} - g t_i d_j)^2)",
        "P",
        "T",
        "D",
    ),
    "compute_noncentrality": (r"\chi^2(k - 1", r"\lambda", r"E[SSTR] - (k - 1) \sigma^2", SIGMA2),
    "compute_noncentrality_from_f": ("= n f^2", r"\lambda", "n", r"\sqrt{f^2}"),
    "compute_mallows_cp": ("(F - 1)", "q + (p - q)(F - 1)", "SSE_0", "MSE", "n", "q"),
    "compute_calibration_estimate": (r"(\hat x - x_0)", "x_0 + D / b_1", "y_0", "b_0", "b_1"),
    "compute_range_statistic": (r"\sqrt{2}", r"\sqrt{m d_i^2 / MSE}", r"d_i / \sqrt{2 MSE / m}"),
    "compute_unpooled_standard_error": (
        "E[W] =",
        r"\sqrt{Var(\bar u - \bar v)}",
        r"\sigma_u^2",
        "m",
        r"\sigma_v^2",
        "n",
    ),
    "compute_satterthwaite_df": (r"= \nu", "2 (E[W])^2 / Var(W)", r"\sigma_u^2", "m", r"\sigma_v^2", "n"),
}

# For each formula with a tail: the distribution in its lesson, and the formula at 7 and 4 df, by SciPy.
TAIL_CASES = {
    "compute_error_variance_lower": ("chi-square", (3, Rational(1, 20), 7), 3 / stats.chi2(7).isf(0.025)),
    "compute_error_variance_upper": ("chi-square", (3, Rational(1, 20), 7), 3 / stats.chi2(7).ppf(0.025)),
    "compute_error_variance_bound": ("chi-square", (3, Rational(1, 20), 7), 3 / stats.chi2(7).ppf(0.05)),
    "compute_f_power": ("noncentral F", (3, 7, 4, 5), stats.ncf(7, 4, 5).sf(3)),
    "compute_random_power": ("F", (3, 2, 7, 4), stats.f(7, 4).sf(3 / 2)),
    "compute_upper_t_power": ("noncentral t", (3, 7, 2), stats.nct(7, 2).sf(3)),
    "compute_lower_t_power": ("noncentral t", (3, 7, -2), stats.nct(7, -2).cdf(-3)),
    "compute_projection_multiplier": ("F", (Rational(1, 20), 2, 7), (2 * stats.f(2, 7).isf(0.05)) ** 0.5),
    "compute_f_p_value": ("F", (3, 7, 4), stats.f(7, 4).sf(3)),
    "compute_two_sided_p_value": ("t", (-3, 7), 2 * stats.t(7).sf(3)),
    "compute_one_sided_p_value": ("t", (-3, 7), stats.t(7).sf(3)),
    "compute_upper_p_value": ("t", (-3, 7), stats.t(7).sf(-3)),
    "compute_lower_p_value": ("t", (-3, 7), stats.t(7).cdf(-3)),
    "compute_t_multiplier": ("t", (Rational(1, 20), 7), stats.t(7).isf(0.025)),
    "compute_variance_limit": ("chi-square", (7, 3, Rational(1, 40)), 7 * 3 / stats.chi2(7).isf(0.025)),
    "compute_variance_ratio_limit": ("F", (3, Rational(1, 40), 7, 4), 3 / stats.f(7, 4).isf(0.025)),
}

# The data, their MSE, and the arguments that follow it, for the contrast of the first two groups.
DIFFERENCE_CASES = {
    "compute_difference_standard_error": (THREE_GROUP_DATA, "y ~ g", Rational(33, 12), 3, 4),
    "compute_balanced_standard_error": (FACTORIAL_DATA, "y ~ t", Rational(247, 18), 4),
}


def get_cited_lesson(name):
    return LESSONS[CATALOGUE[CITING_FORMULAS[name]].lesson]


def test_every_citing_formula_has_a_case():
    assert set(CITING_FORMULAS) == {*RESULT_CASES, *TAIL_CASES, *DIFFERENCE_CASES}


def parse_after_claim(lesson, claim, formulas):
    """Parse `formulas` after the display of `lesson` that contains `claim`. Return givens and terms."""
    text = re.sub(r"\\text\{(\w+)\}|&", r"\1", lesson.text)
    display = next(match for match in re.finditer(r"(?s)```math\n.*?```", text) if claim in match[0])
    rows = r" \\ ".join(f"{formula} = 0" for formula in formulas)
    blocks = parse_derivation(f"{text[: display.end()]}\n\n$$ {rows} $$", "").blocks
    return blocks[-1].givens, [step.statement.sides[0] for step in blocks[-1].steps]


@pytest.mark.parametrize("name", RESULT_CASES)
def test_formula_matches_lesson_result(name):
    claim, *sources = RESULT_CASES[name]
    indexed_sources = sources.pop() if isinstance(sources[-1], list) else []
    lesson = get_cited_lesson(name)
    if name == "compute_slope":
        # This lesson solves for the slope, so its result holds where the derivatives are 0.
        normal_equations = r"assume \sum_i (y_i - b_0 - b_1 x_i) = 0, \sum_i x_i (y_i - b_0 - b_1 x_i) = 0"
        lesson = replace(lesson, text=lesson.text.replace("assume", f"{normal_equations}\nassume"))
    givens, terms = parse_after_claim(lesson, claim, sources + indexed_sources)
    scalar_terms, indexed_terms = terms[: len(sources)], terms[len(sources) :]
    instances = InstanceGenerator(givens).typical
    assert instances
    for instance in instances:
        first_bindings = next(
            instance.iterate_bindings(frozenset().union(*(term.free_indices for term in scalar_terms)))
        )
        all_bindings = instance.iterate_bindings(indexed_terms[0].free_indices) if indexed_terms else []
        numbers = [instance.evaluate_scalar(term, first_bindings) for term in scalar_terms]
        numbers += [
            instance.evaluate_scalar(term, bindings) for bindings in all_bindings for term in indexed_terms
        ]
        result, *arguments = map(convert_number, numbers)
        assert repr(CITING_FORMULAS[name](*arguments)) == repr(result)


@pytest.mark.parametrize("name", TAIL_CASES)
def test_tail_formula_uses_lesson_distribution(name):
    distribution, arguments, expected = TAIL_CASES[name]
    assert distribution in {
        step.statement.relation for step in parse_derivation(get_cited_lesson(name).text, name).steps
    }
    assert float(CITING_FORMULAS[name](*(Rational(0) + argument for argument in arguments))) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("name", DIFFERENCE_CASES)
def test_difference_standard_error_matches_contrast_variance(name):
    data, formula, *arguments = DIFFERENCE_CASES[name]
    steps = proof(get_cited_lesson(name).name, data=data, formula=formula).steps
    variance = next(step.left for step in steps if step.statement.startswith("Var(L)"))
    assert CITING_FORMULAS[name](*(Rational(0) + argument for argument in arguments)) ** 2 == Rational(
        variance.p, variance.q
    )
