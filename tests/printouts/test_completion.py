import pytest
from sympy import Rational

import exactstat as es
from tests.printouts.layouts import LAYOUTS

FIVE_METHODS = """| Source  | SS  | df | MS | F |
|---------|-----|----|----|---|
| Methods | 300 | 4  | ?  | ? |
| Error   | ?   | ?  | ?  |   |
| Total   | 460 | 34 |    |   |
"""


def get_blank_values(text):
    return [blank.value for blank in es.complete(text=text).blanks]


def test_values_are_exact_and_ranges_are_what_rounding_allows():
    blanks = es.complete(text=FIVE_METHODS).blanks
    assert [blank.value for blank in blanks] == [75, Rational(225, 16), 160, 30, Rational(16, 3)]
    assert (blanks[2].low, blanks[2].high) == (159, 161)
    assert (blanks[3].low, blanks[3].high) == (30, 30)


@pytest.mark.parametrize(
    "marker",
    ["?", "??", "___", "(a)", "{3?}", "[b]", "XXX", r"\underline{\hspace{1cm}}", "C", "?e", "?1", "(?)"],
)
def test_blank_markers_are_recognized(marker):
    assert get_blank_values(FIVE_METHODS.replace("?", marker))[2] == 160


@pytest.mark.parametrize(
    ("rows", "answers"),
    [
        ("Between ? ? 75.00 ?\nWithin ? ? 5.000\nTotal 34 450.00", [4, 300, 15, 30, 150]),
        ("Between 4 ? ? 15.00\nWithin 30 ? ?\nTotal 34 450.0", [300, 75, 150, 5]),
        (
            "A 3 ? ? 4.000\nBlocks 4 100.0 ? ?\nError ? ? ?\nTotal ? 400.0",
            [150, 50, 25, 2, 12, 150, 12.5, 19],
        ),
        ("A 2 ? 30.0 ?\nB 3 60.0 20.0 5.0\nA*B ? 48.0 ? 2.0\nError 24 96.0 4.0", [60, 7.5, 6, 8]),
        (
            "Between treatments 3 50 ? ?\nWithin treatments 16 32\nBetween subjects 4 24\n"
            "Error ? ? ?\nTotal 19 82",
            [50 / 3, 25, 12, 8, 2 / 3],
        ),
        ("Between 2 A 260.00 9.18\nWithin 12 B 28.33\nTotal 14 860.00", [520, 340]),
    ],
)
def test_exam_questions(rows, answers):
    assert list(map(float, get_blank_values("Source df SS MS F\n" + rows))) == pytest.approx(answers)


STRATA = {
    "a split plot with no row called Error(a)": (
        "Blocks 5 50.0 10.0\nVariety 2 24.0 12.0 ?\nBlocks x Variety 10 40.0 4.0\n"
        "Nitrogen 3 60.0 20.0 ?\nV x N 6 18.0 3.0 ?\nError 45 90.0 2.0",
        [3, 10, 1.5],
    ),
    "two repeated measures": (
        "Subjects 9 90.0 10.0\nA 1 20.0 20.0 ?\nA x S 9 36.0 4.0\nB 2 40.0 20.0 ?\nB x S 18 18.0 1.0\n"
        "A x B 2 8.0 4.0 ?\nA x B x S 18 36.0 2.0",
        [5, 20, 2],
    ),
    "their errors at the foot": (
        "A 1 20.0 20.0 ?\nB 2 40.0 20.0 ?\nA x B 2 8.0 4.0 ?\n"
        "A x S 9 36.0 4.0\nB x S 18 18.0 1.0\nA x B x S 18 36.0 2.0",
        [5, 20, 2],
    ),
    "between and within subjects": (
        "Between subjects 11 60.0\nGroup 1 20.0 20.0 ?\nError (between) ? ? ?\nWithin subjects 24 68.0\n"
        "Time 2 40.0 20.0 ?\nGroup x Time 2 8.0 4.0 ?\nError (within) ? ? ?\nTotal 35 128.0",
        [5, 10, 40, 4, 20, 4, 20, 20, 1],
    ),
    "subjects with no rows under them": (
        "Between subjects 4 24.0\nWithin subjects 15 54.0\nTreatment 3 48.0 ? ?\nError ? ? ?\nTotal 19 78.0",
        [16, 32, 12, 6, 0.5],
    ),
    "people and items": (
        "Between people 4 24.0 6.0\nWithin people 15 54.0 3.6\nBetween items 3 48.0 16.0\n"
        "Residual 12 6.0 0.5\nTotal ? ?",
        [19, 78],
    ),
    "a total that holds the mean": ("Mean 1 54000\nMethods 2 520\nError ? ?\nTotal 15 54860", [12, 340]),
    "a subtotal under its parts": (
        "Drug 1 80.0\nSex 1 120.0\nDrug x Sex 1 20.0\nAll four 3 220.0\nError ? ?\nTotal 19 540.0",
        [16, 320],
    ),
    "a subtotal over indented parts": (
        "Diets 3 220.0\n  Protein 1 80.0\n  Fat 1 120.0\n  Protein x Fat ? ?\nError 16 320.0\nTotal ? ?",
        [1, 20, 19, 540],
    ),
    "a Latin square whose sums add up by chance": (
        "Rows 4 40\nColumns 4 60\nTreatments ? 100\nError ? ?\nTotal 24 260",
        [None, None, 60],
    ),
    "an interaction that equals its factors by chance": (
        "A 2 40\nB 3 60\nA x B ? 100\nError ? ?\nTotal 23 260",
        [6, 12, 60],
    ),
    "replications as blocks": (
        "Replications 3 12.0\nVarieties 5 40.0\nError ? 30.0\nTotal ? ?",
        [15, 23, 82],
    ),
    "letters in brackets that are names": (
        "Blocks (B) 3 60 20\nVariety (V) 1 40 40 ?\nError (a) 3 12 ?\n"
        "N 3 18 6 ?\nV x N 3 60 20 10\nError (b) 18 36 2\nTotal 31 ?",
        [10, 4, 3, 226],
    ),
    "letters in brackets that are blanks": ("Dose (a) 90 30 (b)\nError (c) 32 2\nTotal 19 122", [3, 15, 16]),
    "numbered errors": (
        "A 1 40 40 10\nError 1 3 12 ?\nB 3 18 6 3\nA x B 3 60 20 10\nError 2 18 36 ?",
        [4, 2],
    ),
    "blocks that equal two factors by chance": (
        "Blocks 3 40\nA 2 20\nB 1 20\nA x B 2 30\nError ? ?\nTotal 23 270",
        [15, 160],
    ),
    "one indented contrast": ("Dose 3 90.0\n  Low or high 1 80.0\nError ? ?\nTotal 19 122.0", [16, 32]),
}


@pytest.mark.parametrize(("rows", "answers"), STRATA.values(), ids=STRATA)
def test_each_row_finds_its_own_error_term_and_is_counted_once(rows, answers):
    assert [value and float(value) for value in get_blank_values("Source df SS MS F\n" + rows)] == answers


def test_adjusted_sums_are_not_summed_under_collapsed_headings():
    rows = "Regression 2 600.0 300.0\nx1 1 400.0 400.0\nx2 1 ? ?\nError 20 200.0 ?\nTotal 22 800.0"
    assert get_blank_values("Source DF Adj SS Adj MS\n" + rows) == [None, None, 10]


@pytest.mark.parametrize(
    ("title", "rows"),
    [
        ("", "A 2 60.0 30.0 ?\nB 3 45.0 15.0 3.00\nA*B 6 30.0 5.0 2.50\nError 12 24.0 2.0"),
        ("B is random.", "A 2 60.0 30.0 ?\nB 3 45.0 15.0\nA*B 6 30.0 5.0 2.50\nError 12 24.0 2.0"),
        ("", "Supplier 2 15.0 7.5 ?\nBatch(Supplier) 9 72.0 8.0 4.00\nError 24 48.0 2.0"),
        ("", "Group 1 20.0 20.0 ?\nTime 2 40.0 20.0 20.0\nError I 10 40.0 4.0\nError II 20 20.0 1.0"),
        ("", "Pretest 1 113.34\nTreatment 2 80.47\nError 17 60.99\nTotal 20 ?"),
        ("", "Covariate 1 178.0\nMachine 2 13.3\nError 11 ?\nTotal 14 346.4"),
    ],
)
def test_ambiguous_blank_stays_unfilled(title, rows):
    (blank,) = es.complete(text=f"{title}\nSource df SS MS F\n{rows}").blanks
    assert blank.value is None
    assert blank.reason.startswith("it depends on whether")


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("\tSS\tdf\tMS\tF\tSig.\nBetween\t520,000\t2\t?\nWithin\t340,000\t12", [260]),
        ("Source SS df MS F\nBetween ? 2 260,000 9,176\nWithin 340,000 12", [520]),
        ("Source SS df MS\nBetween 1,520 2 ?\nWithin 840 12", [760]),
        ("Use α = 0.05 in the test.\n\nSource SS df MS\nBetween 1,520 2 ?\nWithin 2,400 12", [760]),
        ("Source SS df MS F\nBetween 1,520 2 760 ?\nWithin 2,400 12", [Rational(19, 5)]),
        ("Source SS df MS\nBetween 14.200 2 ?\nWithin 3.125 12", [Rational(71, 10)]),
        ("Source SS df MS\nBetween 1.214.200 2 ?\nWithin 3.125 12", [607100]),
    ],
)
def test_decimal_comma_is_inferred_from_evidence(text, answers):
    assert get_blank_values(text) == answers


@pytest.mark.parametrize(
    "stray",
    [
        "Then ω² = ___.",
        "Durbin-Watson = ?",
        "Foo  Bar\n?    1.5",
        "|Foo|Bar|\n|x|?|",
        r"$LSD = 2.101\sqrt{?} = 7.34$",
        "So 460 - ? = 160.",
        "So ? + 300 = 460.",
        "> qt(0.975, 29)\n[1] ?",
        "Residual deviance: ? on 34 degrees of freedom",
    ],
)
def test_a_blank_outside_a_known_table_is_still_listed(stray):
    result = es.complete(text=f"Name: ______\n\n{FIVE_METHODS}\n(a) Is it significant?\n\n{stray}")
    assert [blank.value is None for blank in result.blanks] == [False] * 5 + [True]
    assert result.status == 3


def test_blank_uses_derivation_path_with_highest_precision():
    # 260/28 would be 9.29.
    assert get_blank_values("Source df SS MS F\nA 2 520.00 260 ?\nError 12 340.00 28") == [Rational(156, 17)]


def test_unsigned_t_leaves_estimate_sign_undetermined():
    assert get_blank_values("Term Estimate SE |t|\nx ? 2.00 3.00\nz -8.00 2.00 ?") == [None, 4]


@pytest.mark.parametrize("marker", ["A    ", "***  ", ".....", "……   "])
def test_a_mark_under_a_heading_is_a_blank(marker):
    assert get_blank_values(
        f"Source    DF   SS      MS\nMethods   2    {marker}   260\nError     12   360     {marker}"
    ) == [520, 30]


def test_blank_keeps_percent_unit():
    text = "Source df SS\nA 2 520.0\nError 12 340.0\nTotal 14 860.0\n\nS = 5.323   R-Sq = ?%"
    assert get_blank_values(text) == [Rational(2600, 43)]


def test_a_significance_code_has_only_text():
    text = "  Df Sum Sq Mean Sq F value Pr(>F)\nmethod 2 520 260.00 9.176 {1?} {2?}\nResiduals 12 340 28.33"
    p, code = es.complete(text=text).blanks
    assert float(p.value) == pytest.approx(0.003818, rel=1e-3)
    assert (code.text, code.value) == ("**", None)


def test_undetermined_blank_has_a_reason():
    result = es.complete(text="Source df SS MS F\nA 2 520 ? ?\nError 12 ? ?")
    assert [blank.value for blank in result.blanks] == [260, None, None, None]
    assert result.status == 3
    assert "does not determine" in str(result)


def test_empty_row_is_included_in_total():
    text = "|Source|df|SS|\n|-|-|-|\n|A|3|72.8|\n|Blocks| | |\n|Error|?|?|\n|Total|19|229.2|"
    assert get_blank_values(text) == [None, None]


def test_contradiction_prevents_completion():
    result = es.complete(text=FIVE_METHODS.replace("| ?   | ?  |", "| 100 | ?  |"))
    assert result.status == 1
    assert {blank.value for blank in result.blanks} == {None}
    assert [finding.verdict for finding in result.findings] == ["wrong"]


def test_json_rounds_a_range_outward():
    blank = es.complete(text=FIVE_METHODS).to_dict(digits=2)["blanks"][4]
    assert (blank["low"]["decimal"], blank["high"]["decimal"]) == ("5.3", "5.4")


def test_steps_are_in_dependency_order():
    working = str(es.complete(text=FIVE_METHODS).steps(notation="sstr"))
    assert working.index("SSE = SST − ") < working.index("MSE = SSE/") < working.index("= 225/16")


@pytest.mark.parametrize("name", ["JMP", "APA table", "Excel on one line", "groups and their table"])
def test_steps_pass_audit(name):
    layout = LAYOUTS[name]
    steps = es.complete(text=layout.text.replace(layout.figure, "?")).steps()
    assert es.audit(text=steps.render("markdown")).status == 0


@pytest.mark.parametrize(
    ("sum_of_squares", "error", "point_total", "comma_total"),
    [("14.200", "950", Rational(4821, 5), 15150), ("14,200", "1,530", 15730, Rational(1573, 100))],
)
def test_ambiguous_decimal_mark_is_refused_until_it_is_named(sum_of_squares, error, point_total, comma_total):
    text = f"Source SS df\nRegression {sum_of_squares} 1\nError {error} 8\nTotal ? 9"
    with pytest.raises(es.InputError, match=f"{sum_of_squares}.*--decimal"):
        es.complete(text=text)
    totals = [es.complete(text=text, decimal=mark).blanks[0].value for mark in ".,"]
    assert totals == [point_total, comma_total]


@pytest.mark.parametrize(
    "labels", [("Oven (fixed)", "Batch (random)", "Oven × Batch"), ("Ovens", "Lots", "Joint effect")]
)
def test_mixed_model_uses_the_denominator_that_the_other_rows_show(labels):
    template = "{} 3 ? ? 6.00\n{} 4 200.00 50.00 2.50\n{} 12 240.00 20.00 5.00\nError 20 80.00 4.00\n"
    text = "Source df SS MS F\n" + template.format(*labels)
    assert get_blank_values(text + "Total 39 880.00") == [360, 120]
    assert get_blank_values(text) == [None, None]


def test_p_value_is_inverted_only_if_no_other_number_gives_the_blank():
    header = "Source df SS MS F p\n"
    assert get_blank_values(header + "A 2 520 260 ? 0.00381841\nError 12 340 28.3") == [Rational(156, 17)]
    (value,) = get_blank_values(header + "A 2 520 260 ? 0.00381841\nError 12 ? ?")[:1]
    assert float(value) == pytest.approx(156 / 17, rel=1e-3)
