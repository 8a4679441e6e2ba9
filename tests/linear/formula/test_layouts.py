import io

import pytest
from sympy import Rational

import exactstat as es

LONG = {"g": list("AAABBCCC"), "y": [4, 6, 5, 10, 12, 7, 9, 8]}
BLOCKS = {"plot": list("pqrs"), "A": [4, 6, 5, 9], "B": [10, 12, 9, 13], "C": [7, 8, 8, 13]}
SUMMARY = {"g": list("ABC"), "N": [3, 2, 3], "Mean": [5, 11, 8]}


def get_df_and_ss(fit):
    return [(row.df, row.ss) for row in fit.table.values()]


@pytest.mark.parametrize(
    "fit_model",
    [
        lambda: es.anova(LONG, "y ~ g"),
        lambda: es.anova({"A": [4, 6, 5], "B": [10, 12], "C": [7, None, 9, 8]}, wide=True),
        lambda: es.anova(SUMMARY | {"variance": [1, 2, 1]}, summary=True),
    ],
)
def test_one_way_layouts_give_equal_results(fit_model):
    assert get_df_and_ss(fit_model()) == [(2, Rational(351, 8)), (5, 6), (7, Rational(399, 8))]
    assert [(g.n, g.mean, g.variance) for g in fit_model().groups.values()] == [
        (3, 5, 1),
        (2, 11, 2),
        (3, 8, 1),
    ]
    assert [pair.difference for pair in fit_model().pairs("tukey")] == [-6, -3, 3]
    assert fit_model().welch().df1 == 2


def test_summary_accepts_standard_deviations_and_singleton_groups():
    fit = es.anova({"n": [3, 1], "mean": [5, 9], "Std. Dev.": [2, None]}, summary=True)
    assert get_df_and_ss(fit)[:2] == [(1, 12), (2, 8)]


def test_blocks_list_treatments_first_and_allow_missing_cell():
    fit = es.anova(BLOCKS, blocks=True)
    assert [(name, row.f) for name, row in fit.table.items()][:2] == [
        ("treatment", Rational(57, 2)),
        ("plot", Rational(61, 4)),
    ]
    assert fit.compare("response ~ treatment").f == Rational(61, 4)
    assert [pair.first + pair.second for pair in fit.pairs("lsd")] == ["AB", "AC", "BC"]

    long_data = {
        "plot": list("qrspqrspqrs"),
        "t": list("AAABBBBCCCC"),
        "y": [6, 5, 9, 10, 12, 9, 13, 7, 8, 8, 13],
    }
    assert get_df_and_ss(es.anova(BLOCKS | {"A": [None, 6, 5, 9]}, blocks=True)) == get_df_and_ss(
        es.anova(long_data, "y ~ t + plot")
    )


def test_levels_are_sorted_by_value_and_missing_rows_are_reported():
    fit = es.anova({"g": [10, 10, 9, 9, None, 9], "y": [1, 2, 3, 5, 6, "NA"]}, "y ~ g")
    assert (list(fit.groups), fit.n, fit.omitted) == (["9", "10"], 4, [5, 6])
    assert "Rows 5 and 6 have missing values" in str(fit)


@pytest.mark.parametrize(
    ("data", "arguments", "expected_message"),
    [
        (LONG, {}, "--wide"),
        (LONG, {"formula": "y ~ g", "wide": True}, "either"),
        (LONG, {"wide": True}, "'A'"),
        ({"A": [1, 2]}, {"wide": True}, "at least two"),
        (BLOCKS | {"Total": [21, 26, 22, 35]}, {"blocks": True}, "'Total'"),
        (BLOCKS | {"plot": ["p", None, "r", "s"]}, {"blocks": True}, "row 2"),
        (SUMMARY, {"summary": True}, "sd or variance"),
        (SUMMARY | {"sd": [1, -1, 1]}, {"summary": True}, "negative"),
        (SUMMARY | {"sd": [1, 1, 1], "N": [3, 2.5, 3]}, {"summary": True}, "positive integer"),
        (SUMMARY | {"sd": [1, 1, 1]}, {"summary": True, "levene": True}, "summaries"),
        ({"x": [1, 1, 2], "y": [1, 2, 3]}, {"formula": "y ~ x"}, r"C\(x\) for a factor, or I\(x\)"),
        ({"g": list("aa"), "y": [1, 2]}, {"formula": "y ~ g"}, "one level"),
        ({"g": list("ab"), "y": [None, None]}, {"formula": "y ~ g"}, "none is left"),
        (LONG, {"formula": "y ~ g", "alpha": 5}, "between 0 and 1"),
    ],
)
def test_anova_rejects_invalid_layout(data, arguments, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.anova(data, **arguments)


@pytest.mark.parametrize(
    ("text", "arguments", "expected_message"),
    [
        ("Block,A,B / 1,15,18 / 2,14,14 / Treatment mean,14.5,16", {"blocks": True}, "line 4"),
        ("Block,A,B / 1,15,18 / 2,14,14 / All,14.5,16", {"blocks": True}, "'All'"),
        ("Block,A,B,Block total / 1,15,18,33 / 2,14,14,28", {"blocks": True}, "'Block total'"),
        (",A,B / 1,3,2 / 2,6,5 / Sample mean,4.5,3.5 / Sample variance,4.5,4.5", {"wide": True}, "line 4"),
        (",A,B / 1,3,2 / 2,6,5 / x̄,4.5,3.5", {"wide": True}, "line 4"),
        ("x,y,note / 1,2, / 2,4, / 3,7, / 6,13,Total", {"formula": "y ~ I(x)"}, "line 5"),
        ("id,x,y / a,1,2 / b,2,4 / c,3,7 / ,6,13", {"formula": "y ~ I(x)"}, "line 5"),
        ("3,4,5 / 2,4,6 / 3,5,4 / 4,3,5", {"wide": True}, "--names"),
        ("12,15,30 / 14,19,17 / 13,22,15 / 18,16,14", {"wide": True}, "--names"),
        ("A,B,C / <0.5,<0.1,<0.2 / 1,2,3 / 4,5,7", {"wide": True}, "'<0.5'"),
    ],
)
def test_anova_rejects_ambiguous_summary_or_header_row(text, arguments, expected_message):
    with pytest.raises(es.InputError, match=expected_message):
        es.anova(io.StringIO(text.replace(" / ", "\n")), **arguments)


@pytest.mark.parametrize("labels", [["10", "20", "None"], ["1.1", "1.10", "A"], ["0/1", "0/2", "0/0"]])
def test_factor_preserves_numeric_looking_labels(labels):
    assert list(es.anova({"g": labels * 2, "y": [1, 2, 3, 5, 7, 4]}, "y ~ C(g)").groups) == labels


def test_wide_accepts_group_named_average():
    assert es.anova({"Poor": [1, 2], "Average": [3, 5], "Good": [7, 8]}, wide=True).n == 6


@pytest.mark.parametrize(
    ("header", "expected_message"),
    [
        ("A,B,Mean,SD", "'Mean'.* is a summary"),
        ("A,Total,B,C", "'Total'"),
        ("A,B,C,", "'column 4' has no name"),
    ],
)
def test_wide_rejects_summary_or_unnamed_column(header, expected_message, tmp_path):
    (path := tmp_path / "sheet.csv").write_text(f"{header}\n1,3,8,12\n2,7,4,13\n9,1,1,11\n")
    with pytest.raises(es.InputError, match=expected_message):
        es.anova(path, wide=True)


CHEMTECH = {"A": [58, 64, 55, 66, 67], "B": [58, 69, 71, 64, 68], "C": [48, 57, 59, 47, 49]}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Observation", [1, 2, 3, 4, 5]),
        ("Versuch", [0, 1, 2, 3, 4]),
        ("Subject ID", [101, 104, 105, 110, 112]),
        ("Rep", [1, 2, 1, 2, 1]),
        ("Yhteensä", [164, 190, 185, 177, 184]),
        ("Keskiarvo", [54.7, 63.3, 61.7, 59, 61.3]),
    ],
)
def test_column_that_is_not_a_group_requires_columns_option(name, values):
    data = CHEMTECH | {name: values}
    with pytest.raises(es.InputError, match=f"'{name}'.*--columns 'A,B,C'"):
        es.anova(data, wide=True)
    assert es.anova(data, wide=True, columns="A,B,C").table["group"].f == Rational(156, 17)
    assert es.anova(data, wide=True, columns=list(data)).n == 20


@pytest.mark.parametrize(
    "data",
    [
        {"A": [1, 2, 3, 4, 5], "B": [4, 5, 7, 2, 9]},
        {"control": [1, 2, 3], "treated": [4, 6, 8]},
        {"Sample": [7, 3, 5], "Control": [4, 6, 8]},
    ],
)
def test_small_integers_are_not_an_index(data):
    assert list(es.anova(data, wide=True).groups) == list(data)


@pytest.mark.parametrize("label", ["Combined", "Kaikki"])
def test_combined_group_in_summary_is_rejected(label):
    data = {"g": ["A", "B", "C", label], "n": [5, 5, 5, 15], "mean": [62, 66, 52, 60], "sd": [5, 5, 6, 8]}
    with pytest.raises(es.InputError, match=f"row 4 .'{label}'.*--rows"):
        es.anova(data, summary=True)
    assert es.anova(data, summary=True, rows="1..3").n == 15
    assert es.anova(data, summary=True, rows="all").n == 30
