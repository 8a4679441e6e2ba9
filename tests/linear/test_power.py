"""Power, sample size and detectable effect against SciPy and statsmodels."""

import random

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

import exactstat as es
from exactstat.render.document import Figure
from tests.solutions.worked.calculator import check_document

MODELS = ["one-way", "range", "blocks", "factorial", "random", "regression", "slope", "paired", "two-sample"]
STATSMODELS_SIDES = {"two-sided": "two-sided", "greater": "larger", "less": "smaller"}


def compute_f_power(df1, df2, ncp, alpha=0.05):
    return stats.ncf.sf(stats.f.isf(alpha, df1, df2), df1, df2, ncp)


def compute_interaction_ss(cell_means, replicates):
    """Return the residual sum of squares of the additive model, fitted to the true means."""
    rows, columns = np.indices(cell_means.shape).reshape(2, -1)
    x = np.hstack([np.eye(cell_means.shape[0])[rows], np.eye(cell_means.shape[1])[columns]])
    residuals = cell_means.ravel() - x @ np.linalg.lstsq(x, cell_means.ravel())[0]
    return replicates * residuals @ residuals


def draw_problem(kind, seed):
    """Return a model, its size's name, its other keywords, and an oracle for the power at a size."""
    rng = random.Random(f"{kind}{seed}")
    alpha, k, sd = rng.choice([0.01, 0.05, 0.1]), rng.randint(2, 5), rng.choice([2.5, 4, 7])
    means, effect = rng.sample(range(12), k), rng.randint(10, 40) / 10
    side = rng.choice(list(STATSMODELS_SIDES))
    signed_effect, ss = -effect if side == "less" else effect, k * np.var(means)
    t_keywords = {"difference": signed_effect, "sd": sd, "alternative": side}
    cells = np.array(rng.sample(range(20), 3 * k)).reshape(3, k)

    def compute_f(df1, df2, ss):
        return compute_f_power(df1, df2, ss / sd**2, alpha)

    model, size_name, keywords, oracle = {
        "one-way": (
            "one-way",
            "n_per_group",
            {"means": means, "sd": sd},
            lambda n: compute_f(k - 1, k * (n - 1), n * ss),
        ),
        "range": (
            "one-way",
            "n_per_group",
            {"k": k, "max_difference": effect, "MSE": sd**2},
            lambda n: compute_f(k - 1, k * (n - 1), n * k * np.var([0, effect, *[effect / 2] * (k - 2)])),
        ),
        "blocks": (
            "blocks",
            "b",
            {"means": means, "sd": sd},
            lambda b: compute_f(k - 1, (k - 1) * (b - 1), b * ss),
        ),
        "factorial": (
            "factorial",
            "n_per_cell",
            {"levels": [3, 2, k], "term": "A:C", "means": cells.ravel(), "sd": sd},
            lambda n: compute_f(2 * (k - 1), 6 * k * (n - 1), compute_interaction_ss(cells, 2 * n)),
        ),
        "random": (
            "random",
            "n_per_group",
            {"k": k + 2, "sd_between": effect, "sd": sd},
            lambda n: stats.f.sf(
                stats.f.isf(alpha, k + 1, (k + 2) * (n - 1)),
                k + 1,
                (k + 2) * (n - 1),
                scale=1 + n * effect**2 / sd**2,
            ),
        ),
        "regression": (
            "regression",
            "n",
            {"predictors": k + 1, "dropped": k, "R2_full": 0.6, "R2_reduced": f"{effect}/10"},
            lambda n: compute_f_power(k, n - k - 2, n * (0.6 - effect / 10) / 0.4, alpha),
        ),
        "slope": (
            "slope",
            "n",
            {"b1": effect, "sd": sd, "sd_x": 1.5},
            lambda n: compute_f(1, n - 2, effect**2 * 2.25 * (n - 1)),
        ),
        "paired": (
            "paired",
            "n",
            t_keywords,
            lambda n: TTestPower().power(signed_effect / sd, n, alpha, alternative=STATSMODELS_SIDES[side]),
        ),
        "two-sample": (
            "two-sample",
            "n_per_group",
            t_keywords,
            lambda n: TTestIndPower().power(
                signed_effect / sd, n, alpha, alternative=STATSMODELS_SIDES[side]
            ),
        ),
    }[kind]
    return model, size_name, keywords | {"alpha": alpha}, oracle


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", MODELS)
def test_power_and_sample_size_match_oracle(kind, seed):
    model, size_name, keywords, oracle = draw_problem(kind, seed)
    assert float(es.power(model, **keywords, **{size_name: 9})["power"]) == pytest.approx(oracle(9), rel=1e-8)
    result = es.power(model, **keywords, power=0.85)
    size = int(result[size_name])
    assert oracle(size) >= 0.85 and not oracle(size - 1) >= 0.85
    point = result.curve[0]
    assert float(point.power) == pytest.approx(oracle(point.size), rel=1e-8)


@pytest.mark.parametrize("kind", MODELS)
def test_worked_solution_has_correct_arithmetic(kind):
    model, _, keywords, _ = draw_problem(kind, 0)
    result = es.power(model, **keywords, power=0.8)
    assert check_document(result.steps()) >= 5
    assert "Power by sample size" in str(result)


@pytest.mark.parametrize("kind", ["range", "random", "two-sample"])
def test_plots_show_the_computed_power(kind):
    model, size_name, keywords, oracle = draw_problem(kind, 1)
    steps = es.power(model, **keywords, **{size_name: 12}).steps()
    (densities,), (by_size, by_effect) = (
        block.panels() for block in steps.blocks if isinstance(block, Figure)
    )
    sizes, effects = by_size.layers[1], by_effect.layers[1]
    assert sizes.y[-1] == pytest.approx(oracle(24))
    assert [effects.y[0], effects.y[15]] == pytest.approx([keywords["alpha"], oracle(12)])
    shaded_area = sum(np.trapezoid(band.high, band.x) for band in densities.layers[2::2])
    assert shaded_area == pytest.approx(oracle(12), abs=0.02)


def test_detectable_effect_has_the_required_power():
    difference = float(es.power("one-way", k=4, sd=3000, n_per_group=5, power=0.9)["max_difference"])
    assert compute_f_power(3, 16, 5 * difference**2 / 2 / 3000**2) == pytest.approx(0.9, rel=1e-10)
    effect = float(es.power("two-sample", sizes=[8, 20], power=0.8, alternative="less")["effect_size"])
    assert TTestIndPower().power(effect, 8, 0.05, ratio=2.5, alternative="smaller") == pytest.approx(0.8)
    ratio = float(es.power("random", k=5, n_per_group=6, power=0.7)["variance_ratio"])
    assert ratio == pytest.approx((stats.f.isf(0.05, 4, 25) / stats.f.isf(0.7, 4, 25) - 1) / 6)


def test_detectable_effect_is_found_for_a_large_noncentrality():
    f_squared = float(es.power("regression", predictors=1, n=3, power=0.9, alpha=0.01)["f2"])
    assert compute_f_power(1, 1, 3 * f_squared, 0.01) == pytest.approx(0.9)


def test_notation_renames_symbols(tmp_path):
    (path := tmp_path / "notation.txt").write_text("k = a\nblocks = r\n")
    text = str(es.power("blocks", k=3, effect_size=1, power=0.8).steps(notation=path))
    assert "N = ar = " in text and "takes r = " in text


def test_unequal_sizes_weight_the_grand_mean():
    values = np.repeat([1, 2, 4], [3, 4, 9])
    result = es.power("one-way", means="1,2,4", sizes="3,4,9", MSE=2)
    assert float(result["power"]) == pytest.approx(compute_f_power(2, 13, 16 * values.var() / 2))


def test_given_error_df_replaces_that_of_the_model():
    result = es.power("blocks", k=4, b=4, effect_size=0.9, df_error=6)
    assert float(result["power"]) == pytest.approx(compute_f_power(3, 6, 16 * 0.81)) and not result.curve


@pytest.mark.parametrize(
    ("model", "keywords", "expected_message"),
    [
        ("oneway", {}, "Did you mean 'one-way'"),
        ("one-way", {"means": "1,2", "sd": 1}, "lacks the sample size"),
        ("one-way", {"means": "1,2", "power": 0.8}, "lacks a given"),
        ("one-way", {"means": "1,1", "sd": 1, "power": 0.8}, "effect is 0"),
        ("one-way", {"means": "1,2", "k": 3, "sd": 1, "power": 0.8}, "but k is 3"),
        ("one-way", {"means": "1,2", "sd": 1, "max_difference": 1, "power": 0.8}, "max_difference unused"),
        ("one-way", {"means": "1,2", "sd": 1, "n_per_group": 3, "power": 0.8}, "all given"),
        ("one-way", {"means": "1,2", "sd": 1, "n": 8}, "no quantity 'n'"),
        ("one-way", {"means": "1,2", "sd": 1, "power": 0.8, "alternative": "less"}, "uses an F test"),
        ("one-way", {"means": "1,2", "sd": 1, "sizes": "1,1"}, "no degrees of freedom"),
        ("blocks", {"k": 3, "effect_size": -1, "b": 3}, "cannot be negative"),
        ("blocks", {"means": "1,2", "sd": 0, "b": 3}, "sd must be above 0"),
        ("blocks", {"means": "1,2", "sd": 1, "b": 2.5}, "b must be an integer"),
        ("factorial", {"levels": "2,3", "term": "C"}, "factors are A and B"),
        ("factorial", {"levels": "2,3", "term": "B", "means": "1,2"}, "needs 3 means"),
        ("regression", {"predictors": 3, "R2": 0.2, "n": 4}, "at least 5"),
        ("regression", {"predictors": 3, "dropped": 1, "R2": 0.2, "n": 9}, "R2_full"),
        ("slope", {"b1": 1, "sd": 1, "Sxx": 9, "power": 0.8}, "give sd_x"),
        ("paired", {"effect_size": 1, "power": 0.8, "alternative": "less"}, "always below alpha"),
        ("paired", {"effect_size": 1, "power": 0.05}, "above alpha"),
        ("paired", {"effect_size": 1, "power": 80}, "below 1"),
        ("paired", {"effect_size": 1e-6, "power": 0.8}, "1,000,000,000"),
    ],
)
def test_invalid_problem_is_rejected(model, keywords, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.power(model, **keywords)
