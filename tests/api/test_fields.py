import dataclasses
import pickle
import traceback

import pandas as pd
import polars as pl
import pytest
from sympy import Rational, symbols

import exactstat as es
from exactstat.api.fields import ResultRow, RowMapping, list_field_names
from exactstat.api.result import get_public_fields

GROUP_DATA = {"A": [1, 2, 3], "B": [4, 5, 9], "C": [7, 7, 10]}
REGRESSION_DATA = {"x": [1, 1, 2, 2, 3, 4], "z": [0, 1, 3, 1, 2, 2], "y": [1, 2, 4, 3, 9, 8]}
ANOVA = es.anova(GROUP_DATA, wide=True)
RANDOM_ANOVA = es.anova(GROUP_DATA, wide=True, random="group")
REGRESSION = es.regress(REGRESSION_DATA, "y ~ x + z")
FACTORIAL = es.anova({"A": [0, 1, 0, 1], "B": [0, 0, 1, 1], "y": [1, 2, 4, 9]}, "y ~ C(A) * C(B)")
BLOCK_DATA = {"day": ["a", "b", "c"], "A": [1, 2, 4], "B": [4, 5, 9], "C": [7, 7, 15]}
INCOMPLETE_DATA = {"t": list("ABACBC"), "b": list("ppqqrr"), "y": [1, 2, 4, 3, 9, 8]}
HANDOUT = "Source df SS MS F p\nTreatments 4 300 ? ? ?\nError 30 160 ?\nTotal 34 460"
FALSE_ARITHMETIC = "The parts total 6952.3 + 4609.1 = 1151.4. Also F(2, 12) = 9.18, p = .40."

RESULT_FACTORIES = {
    "anova": lambda: es.anova(GROUP_DATA, wide=True, pairs="lsd", welch=True),
    "regress": lambda: es.regress(REGRESSION_DATA, "y ~ log(x)", predict={"x": 2}),
    "symbolic": lambda: es.regress({"x": [1, 2, 3], "y": list(symbols("a b c"))}, "y ~ x"),
    "pandas": lambda: es.regress(pd.DataFrame(REGRESSION_DATA) / 4, "y ~ x"),
    "polars": lambda: es.anova(pl.DataFrame(REGRESSION_DATA), "y ~ C(x)"),
    "pairs": lambda: ANOVA.pairs("holm"),
    "contrast": lambda: ANOVA.contrast("A - B"),
    "effects": FACTORIAL.effects,
    "trend": lambda: FACTORIAL.trend(factor="A"),
    "simple_effects": lambda: FACTORIAL.simple_effects("B"),
    "nonadditivity": lambda: es.anova(BLOCK_DATA, blocks=True).nonadditivity(),
    "incomplete_blocks": lambda: es.anova(INCOMPLETE_DATA, "y ~ t + b").incomplete_blocks(),
    "welch": ANOVA.welch,
    "levene": ANOVA.levene,
    "bartlett": ANOVA.bartlett,
    "compare": lambda: REGRESSION.compare("y ~ x"),
    "test": lambda: REGRESSION.test("x = z"),
    "predict": lambda: REGRESSION.predict(x=1, z=2),
    "diagnostics": REGRESSION.diagnostics,
    "lack_of_fit": lambda: es.regress(REGRESSION_DATA, "y ~ x").lack_of_fit(),
    "select": lambda: REGRESSION.select("stepwise"),
    "family": lambda: REGRESSION.family("bonferroni"),
    "calibrate": lambda: es.regress(REGRESSION_DATA, "y ~ x").calibrate(5),
    "box_cox": REGRESSION.box_cox,
    "weights": lambda: es.regress(REGRESSION_DATA, "y ~ x", weights="1/x", robust="hc3"),
    "variance": lambda: es.variance(REGRESSION_DATA, "y ~ 1", null=5),
    "ttest": lambda: es.ttest({"A": [1, 2, 4], "B": [4, 5, 9]}, wide=True, paired=True),
    "power": lambda: es.power("one-way", means=iter([1, 2, 4]), sd=2, power=0.8),
    "estimable": lambda: es.estimable(REGRESSION_DATA, "~ C(x)", function="x[1] - x[2]"),
    "solve": lambda: es.solve("one-way", SSTR=300, SST=460, k=5, n=35),
    "tail": lambda: es.t(12).tail("2.5"),
    "critical": lambda: es.F(4, 30).critical("0.05"),
    "audit": lambda: es.audit(text=FALSE_ARITHMETIC),
    "complete": lambda: es.complete(text=HANDOUT),
    "check": lambda: es.check(text=f"$$ (1 + 2)^2 = 8 $$\n\n{FALSE_ARITHMETIC}"),
    "exercise": lambda: es.exercise("table", count=2),
    "example": lambda: es.example("sales"),
    "lesson": lambda: es.proof("t-squared-is-f"),
    "handout": lambda: es.proof("hat-matrix", blanks=True).key,
    "drop": lambda: es.proof("pythagoras", drop="intercept"),
    "replay": lambda: es.proof("slope", data=REGRESSION_DATA, formula="y ~ x"),
}
ROW_FACTORIES = {
    "coefficient": lambda: REGRESSION.coefficients["x"],
    "source": lambda: ANOVA.table["group"],
    "variance_component": lambda: RANDOM_ANOVA.variance_intervals["group"],
    "intraclass_correlation": lambda: RANDOM_ANOVA.intraclass_correlation,
    "effect_size": lambda: ANOVA.effect_sizes["group"],
    "group": lambda: ANOVA.groups["B"],
    "contrast": lambda: ANOVA.contrast("A - B")[0],
    "pair": lambda: ANOVA.pairs("tukey")["A", "B"],
    "effect": lambda: FACTORIAL.effects()["A"],
    "lenth": lambda: FACTORIAL.effects().lenth,
    "trend": lambda: FACTORIAL.trend(factor="A")["Linear"],
    "treatment": lambda: RESULT_FACTORIES["incomplete_blocks"]().treatments[0],
    "mean": lambda: ANOVA.pairs("lsd").means[0],
    "observation": lambda: REGRESSION.diagnostics()[0],
    "correlation": lambda: REGRESSION.diagnostics().correlations[0],
    "cutoff": lambda: REGRESSION.diagnostics().cutoffs[0],
    "criteria": lambda: REGRESSION.criteria,
    "error_variance": lambda: REGRESSION.error_variance,
    "robust": lambda: RESULT_FACTORIES["weights"]().robust,
    "candidate": lambda: REGRESSION.select("all").candidates[1],
    "simultaneous_interval": lambda: REGRESSION.family("scheffe").intervals[0],
    "power_point": lambda: RESULT_FACTORIES["power"]().curve[0],
    "function": lambda: RESULT_FACTORIES["estimable"]().functions[0],
    "finding": lambda: es.audit(text=FALSE_ARITHMETIC).findings[1],
    "blank": lambda: es.complete(text=HANDOUT).blanks[0],
    "replayed_step": lambda: RESULT_FACTORIES["replay"]().steps[0],
}


def round_trip(item):
    return pickle.loads(pickle.dumps(item))


def read_fields(view):
    return {name: getattr(view, name) for name in list_field_names(type(view))}


@pytest.mark.parametrize("name", RESULT_FACTORIES)
def test_result_has_equal_json_and_report_after_pickling(name):
    result = RESULT_FACTORIES[name]()
    restored = round_trip(result)
    assert (restored.to_dict(40), repr(restored)) == (result.to_dict(40), repr(result))


@pytest.mark.parametrize("name", ROW_FACTORIES)
def test_row_has_equal_fields_after_pickling(name):
    row = ROW_FACTORIES[name]()
    restored = round_trip(row)
    assert (read_fields(restored), repr(restored)) == (read_fields(row), repr(row))


@pytest.mark.parametrize("name", ROW_FACTORIES)
def test_row_declares_exactly_its_json_keys(name):
    row = ROW_FACTORIES[name]()
    assert isinstance(row, ResultRow) and list(read_fields(row)) == list(get_public_fields(row._source))


@pytest.mark.parametrize(
    "name",
    [
        "select",
        "family",
        "calibrate",
        "box_cox",
        "pairs",
        "welch",
        "levene",
        "bartlett",
        "compare",
        "test",
        "predict",
        "lack_of_fit",
        "variance",
        "effects",
        "simple_effects",
        "nonadditivity",
        "incomplete_blocks",
        "ttest",
        "estimable",
    ],
)
def test_part_declares_exactly_its_json_keys(name):
    result = RESULT_FACTORIES[name]()
    fields = read_fields(result)
    assert list(fields) == list(get_public_fields(result._source))
    assert not any(map(dataclasses.is_dataclass, fields.values()))


def test_unpickled_model_needs_no_data_file_and_computes_new_parts(tmp_path):
    (path := tmp_path / "data.csv").write_text("x,y\n1,1\n2,2\n3,4\n")
    content = pickle.dumps(es.regress(path, "y ~ x"))
    path.unlink()
    assert pickle.loads(content).predict(x=2).fit == Rational(7, 3)


def test_row_mapping_and_exercise_variant_can_be_pickled():
    groups, variant = round_trip(ANOVA.groups), es.exercise("one-way", count=2)[1]
    assert isinstance(groups, RowMapping) and groups["B"].mean == 6
    assert round_trip(variant).data == variant.data


def test_contrast_field_requires_a_single_contrast():
    with pytest.raises(AttributeError, match="2 contrasts"):
        _ = ANOVA.contrast("A - B", "A - C").ss


def test_misspelt_field_gets_a_suggestion_in_the_traceback():
    with pytest.raises(AttributeError) as error:
        _ = REGRESSION.diagnostics().durbinwatson
    assert "durbin_watson" in traceback.format_exception_only(error.value)[-1]


def test_simple_effect_keeps_nested_rows_after_pickling():
    effect = FACTORIAL.simple_effects("B", pairs="lsd", contrast="`1` - `0`", trend=True)["1"]
    assert list(read_fields(effect)) == list(get_public_fields(effect._source))
    restored = round_trip(effect)
    assert (restored.pairs[0].difference, restored.tests[0].estimate, restored.trend[0].estimate) == (
        -5,
        5,
        5,
    )
