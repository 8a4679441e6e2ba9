"""Each option of `regress` gives a correct worked solution, or an error that names the cause."""

import numpy as np
import pytest

import exactstat as es
from exactstat.render.document import Figure
from exactstat.render.figures import Polyline
from tests.linear.regression.designs import assert_close, generate_frame
from tests.solutions.worked.calculator import check_document

FRAME = generate_frame(0, 14)
WIDE_DATA = {f"x{index}": np.random.default_rng(index).integers(1, 99, 50) for index in range(102)}


def list_panels(document):
    return [*block.panels() for block in document.blocks if isinstance(block, Figure)]


@pytest.mark.parametrize(
    ("formula", "options", "section"),
    [
        ("y ~ a * g", {"weights": "1/a", "predict": "a=3,g=u", "diagnostics": True, "ss": 3}, "prediction"),
        ("y ~ a + b", {"weights": "w", "predict": "a=3,b=2", "family": "scheffe", "aic": True}, "family"),
        ("y ~ a + b", {"robust": "hc1", "weights": "w", "test": ["a = 1", "a = b = 1"]}, "robust"),
        ("y ~ a", {"predict": ["a=2", "a=7"], "family": "working-hotelling", "matrices": True}, "family"),
        ("y ~ a", {"calibrate": 9, "intervals": True}, "calibration"),
        ("y ~ a + b", {"box_cox": True}, "box-cox"),
        ("log10(y) ~ a + g", {"predict": "a=3,g=v", "family": "bonferroni"}, "back-transformation"),
        *(
            ("y ~ a + b + g", {"select": "all", "criterion": name}, "selection")
            for name in ("bic", "cp", "press")
        ),
        *(
            ("y ~ a * b", {"select": "stepwise", "criterion": name}, "selection")
            for name in ("adjusted-r2", "f")
        ),
    ],
)
def test_worked_solution_has_correct_arithmetic(formula, options, section):
    fit = es.regress(FRAME, formula, **options)
    solution = fit.steps()
    assert section in solution.keys and list_panels(solution)
    assert check_document(solution, 6) >= 5
    assert fit.report().render("latex") and fit.to_dict()["n"] == 14


@pytest.mark.parametrize(
    ("function", "formula"), [(es.regress, "y ~ a + I(a^2) + g"), (es.anova, "y ~ g + I(a) + I(a^2)")]
)
def test_fitted_curves_follow_the_fitted_equation(function, formula):
    data = FRAME.assign(y=lambda frame: (frame.a**2 + 10 * (frame.g == "v")).round(2))
    (panel,) = (panel for panel in list_panels(function(data, formula).steps()) if panel.x_label == "a")
    curves = [layer for layer in panel.layers if isinstance(layer, Polyline)]
    assert [curve.label for curve in curves] == ["g = u", "g = v", "g = x"]
    assert_close(curves[1].y, np.square(curves[1].x) + 10)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ a", {"weights": "w - w"}, "must be positive, and w - w is not at row 1"),
        ("y ~ a", {"weights": "v"}, "no column 'v'"),
        ("y ~ a", {"weights": "2"}, "must use a column"),
        ("y ~ a", {"weights": "1/"}, "1/x"),
        ("y ~ a", {"weights": "a", "predict": "a=-1"}, "must be positive there"),
        ("y ~ a", {"weights": "w", "calibrate": 3}, "--calibrate assumes equal variances"),
        ("y ~ a", {"robust": "hc4"}, "no method 'hc4'"),
        ("y ~ a", {"robust": "hc0", "predict": "a=1"}, "--robust cannot be combined with --predict"),
        (f"y ~ a + I(y == {FRAME.y[2]})", {"robust": "hc3"}, "row 3 has leverage 1"),
        ("y ~ a", {"criterion": "aic"}, "without --select"),
        ("y ~ a", {"select": "best"}, "no choice 'best'"),
        ("y ~ a", {"select": "all", "criterion": "f"}, "compares nested models"),
        ("y ~ a", {"select": "forward", "criterion": "f", "remove": 0.1}, "--remove has no effect"),
        ("y ~ a", {"select": "stepwise", "criterion": "f", "enter": 0.2, "remove": 0.1}, "must not exceed"),
        ("y ~ a", {"select": "all", "predict": "a=1"}, "Select first"),
        ("y ~ a + I(2*a)", {"select": "all"}, "aliased I"),
        ("y ~ 0 + g + a", {"select": "all"}, "needs the intercept"),
        ("y ~ 1", {"select": "all"}, "terms to choose from"),
        ("y ~ a + b", {"family": "scheffe", "test": "a = b = 0"}, "one equation in each"),
        ("y ~ a", {"family": "tukey"}, "no method 'tukey'"),
        ("y ~ a + b", {"calibrate": 3}, "one numeric predictor"),
        ("y ~ a", {"calibrate": "y=3"}, "takes one value of y"),
        ("I(y - 9) ~ a", {"box_cox": True}, "positive response"),
        ("y ~ 0 + a", {"box_cox": True}, "needs an intercept"),
        ("I(a^3) ~ a", {"box_cox": True}, "λ ≈ 0.333333, the fit is perfect"),
        ("I(y + 10000) ~ a", {"box_cox": True}, "no maximum"),
    ],
)
def test_invalid_request_is_refused(formula, options, message):
    with pytest.raises(es.InputError, match=message):
        es.regress(FRAME, formula, **options)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("x0 ~ .", {"select": "forward"}, "at most 100 predictor columns, and the model has 101"),
        ("x0 ~ . - x1", {"select": "all"}, "at most 20 predictor columns"),
        ("x0 ~ (x1 + x2 + x3 + x4)^3", {"select": "all", "criterion": "press"}, "at most 1,024 models"),
    ],
)
def test_selection_beyond_its_limit_is_refused(formula, options, message):
    with pytest.raises(es.InputError, match=message):
        es.regress(WIDE_DATA, formula, **options)


def test_methods_of_a_result_keep_its_weights_and_robust_option():
    with pytest.raises(es.InputError, match="--weights cannot be combined with a comparison of means"):
        es.regress(FRAME, "y ~ g", weights="w").pairs("tukey")
    with pytest.raises(es.InputError, match="--robust cannot be combined with --compare"):
        es.regress(FRAME, "y ~ a", robust="hc1").compare("y ~ 1")


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ([1, 2, 3, 10**31], "up to 1e30 times its smallest"),
        (np.arange(1, 200_002), "200,000 different values"),
    ],
)
def test_box_cox_beyond_its_limit_is_refused(response, message):
    with pytest.raises(es.InputError, match=message):
        es.regress({"y": response}, "y ~ 1", box_cox=True)
