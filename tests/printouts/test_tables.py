"""Blame, open conventions and the linking of tables."""

import pytest

import exactstat as es
from tests.printouts.layouts import LAYOUTS

HEAD = "Source df SS MS F p\n"

RIGHT = {
    "symbols in the first cells of a nested model": "  Res.Df  RSS  Df  Sum of Sq     F  Pr(>F)\n"
    + "1     13 90.0\n2     12 60.0   1       30.0  6.00  0.0306\n3    dfE  SSE  dfR       SSR  2.45  0.1458",
    "adjusted sums in an unbalanced design": HEAD
    + "A 1 20.0 20.0 10.0\nB 2 30.0 15.0 7.5\nError 19 38.0 2.0\nTotal 22 95.0",
    "a mixed model": HEAD
    + "A 2 60.0 30.0 6.00 0.037\nB 3 45.0 15.0 3.00\nA*B 6 30.0 5.0 2.50\nError 12 24.0 2.0",
    "a split plot": HEAD
    + "Variety 2 1786.4 893.2 1.49\nError(a) 10 6013.3 601.3\n"
    + "Nitrogen 3 20020.5 6673.5 37.69\nError(b) 45 7968.8 177.1",
    "lack of fit": HEAD
    + "Regression 1 90.0 90.0 30.00\nError 10 30.0 3.0\n"
    + "Lack of fit 4 18.0 4.5 2.25\nPure error 6 12.0 2.0\nTotal 11 120.0",
    "a subtotal": HEAD
    + "Treatments 3 220.0 73.3 3.67\nA 1 80.0 80.0 4.00\nB 1 120.0 120.0 6.00\nAB 1 20.0 20.0 1.00\n"
    + "Error 16 320.0 20.0\nTotal 19 540.0",
    "a contrast among the rows": HEAD
    + "Dose 3 90.0 30.0 15.0\nLinear 1 80.0 80.0 40.0\nError 16 32.0 2.0\nTotal 19 122.0",
    "a covariate called Regression": HEAD
    + "Regression 1 40.0 40.0 20.0\nTreatments 2 12.0 6.0 3.0\nError 11 22.0 2.0\nTotal 14 74.0",
    "a row for the mean": HEAD
    + "Mean 1 54000 54000\nMethods 2 520 260 9.18\nError 12 340 28.33\nTotal 15 54860",
    "another language": "Quelle df SS MS F\nZwischen 2 520 260 9.18\nInnerhalb 12 340 28.33\nGesamt 14 860",
    "a verdict after the figures": HEAD
    + "A 2 520 260 9.18 highly significant\nError 12 340 28.33\nTotal 14 860",
    "one-sided p values": "Term Estimate SE df t p\nx 5.00 2.000 12 2.50 0.014",
    "adjusted comparisons": "contrast estimate SE df t.ratio p.value\nA - C 10 3.37 12 2.970 0.0292",
    "a bootstrap": "Bootstrap intervals\n\nTerm Estimate SE t Lower Upper\nx 2.00 0.80 2.50 0.71 3.90",
    "a negative adjusted R² shown as 0": HEAD
    + "Regression 2 1.00 0.50 0.05\nError 10 99.00 9.90\nTotal 12 100.00\n\nR-sq = 1.00%  R-sq(adj) = 0.00%",
    "one less R²": HEAD + "A 2 520 260 9.18\nError 12 340 28.33\nTotal 14 860\n\n1 − R² = 0.395",
    "a covariate called Regression, and no total": HEAD
    + "Regression 1 178.01 178.01 69.97\nMachine 2 13.28 6.64 2.61\nError 11 27.99 2.54",
    "a covariate with no row": "Analysis of covariance\n"
    + HEAD
    + "Machine 2 13.28 6.64 2.61\nError 11 27.99 2.54\nTotal 14 346.40",
    "sums of products beside adjusted sums": "Source  df  SSx  SPxy  SSy  Adj SS  Adj df  MS  F\n"
    + "Machines 2 66.13 96.00 140.40 13.28 2 6.64 2.61\nError 12 195.60 186.60 206.00 27.99 11 2.54",
    "Levene's test under an analysis of variance": "  Df Sum Sq Mean Sq F value Pr(>F)\n"
    + "method 2 520 260.00 9.176 0.00382 **\nResiduals 12 340 28.33\n"
    + "Levene's Test\n      Df F value Pr(>F)\ngroup  2  0.0292 0.9713\n      12",
    "the count of a SAS listing above another table": "Number of Observations Used    30\n\n"
    + HEAD
    + "A 2 520 260 9.18 0.004\nError 12 340 28.33\nTotal 14 860",
    "t without its sign, in LaTeX": "\\begin{tabular}{lrrr}\nTerm & Estimate & SE & $|t|$ \\\\\n"
    + "Intercept & $-0.8687$ & 0.9515 & 0.913 \\\\\n\\end{tabular}",
    "t without its sign, between tabs": "Term\tEstimate\tSE\t|t|\nIntercept\t-0.8687\t0.9515\t0.913",
    "R's false digits in a small mean square": "   Df Sum Sq Mean Sq F value Pr(>F)\n"
    + "wt 1 8.4773e-06 8.4773e-06 126.041 4.488e-12 ***\nResiduals 29 1.9505e-06 6.7300e-08",
    "a step backward in SPSS": "|Model|R Square|R Square Change|F Change|df1|df2|Sig. F Change|\n"
    + "|1|.904|.904|32.878|2|7|.000|\n|2|.664|-.240|17.441|1|7|.004|",
    "numbered errors": HEAD
    + "Blocks 3 60 20\nA 1 40 40 12\nError 1 3 10 3.33\nB 3 10 3.33 2\nA×B 3 60 20 12\n"
    + "Error 2 18 30 1.67\nTotal 31 210",
    "a numbered factor with no F": HEAD + "Factor 1 2 40 20\nFactor 2 3 60 20\nError 12 60 5\nTotal 17 160",
    "rows with letters for names": HEAD + "Between (B) 2 40 20 4\nWithin (W) 12 60 5\nTotal (T) 14 100",
    "a p value with its name": "Source df SS MS F p\nA 2 40 20 4.00 p < .05\nError 12 60 5 - -\nTotal 14 100",
    "thin spaces in thousands": HEAD
    + "A 2 1\u202f200 600 3.00\nError 12 2\u2009400 200\nTotal 14 3\u202f600",
    "robust errors": "Robust\nCoef. Std. Err. t P>|t|\nx 5.00 1.000 5.00 0.001\n"
    + "_cons 60.0 10.00 6.00 0.000\n\n"
    + "F-statistic: 25.00 on 1 and 8 DF\nR-squared: 0.9027",
}


@pytest.mark.parametrize("text", RIGHT.values(), ids=RIGHT)
def test_audit_accepts_known_conventions(text):
    audit = es.audit(text=text)
    assert ([finding.printed for finding in audit.findings], audit.status) == ([], 0)


def list_wrong_numbers(text):
    return [(finding.printed, finding.verdict) for finding in es.audit(text=text).findings]


CROSSED = "A 2 60.0 30.0 15.0\nB 3 45.0 15.0 7.5\n{}\nError 12 24.0 2.0\n"
EXCEL = (
    "Source\tSS\tdf\tMS\tF\tF crit\n{}\t20\t1\t20\t10\t7.7086\n{}\t30\t4\t7.5\t3.75\t6.3882\nError\t8\t4\t2\n"
)


@pytest.mark.parametrize(
    ("text", "printed", "expected"),
    [
        (EXCEL.format("Rows", "Columns") + "\nTotal\t85\t9", "85", 58),
        (EXCEL.format("Shift", "Day") + "\nTotal\t85\t9", "85", 58),
        (HEAD + "Total 14 680\nA 2 520 260 9.18\nError 12 340 28.33", "680", 860),
        (HEAD + "Total 19 292.2\nRoutes 3 72.8\nDrivers 4 119.7\nError 12 36.7", "292.2", 229.2),
        (HEAD + CROSSED.format("AB 7 35.0 5.0 2.5"), "7", 6),
        (HEAD + CROSSED.format("A x B 8 40.0"), "8", 6),
        (HEAD + CROSSED.format("Interaction 8 40.0"), "8", 6),
        ("|Effect|df|F|p|\n|Method|2, 12|9.1765|0.0083|", "0.0083", 0.003818),
        (
            "  F Value Num DF Den DF Pr > F\n" + "-" * 30 + "\nA 9.17650 2.0000 12.000 0.0083\n" + "=" * 30,
            "0.0083",
            0.003818,
        ),
        ("      Df F value Pr(>F)\ngroup  2  9.1765 0.0083\n      12", "0.0083", 0.003818),
    ],
)
def test_audit_reports_structural_error(text, printed, expected):
    (finding,) = es.audit(text=text).findings
    assert (finding.printed, float(finding.expected)) == (printed, pytest.approx(expected, rel=1e-3))


@pytest.mark.parametrize(
    ("rows", "remark"),
    [
        (CROSSED.format("A*B 5 30.0 6.0 3.0"), "only if some cells are empty"),
        (CROSSED.format("A*B 6 30.0 5.0 2.5") + "Total 23 195.0", "add up to 159, not 195.0"),
    ],
)
def test_audit_remarks_on_sums_that_require_an_unbalanced_design(rows, remark):
    audit = es.audit(text=HEAD + rows)
    assert audit.findings == []
    assert remark in " ".join(str(audit).split())


def test_expected_p_value_uses_estimate_instead_of_rounded_t():
    (finding,) = es.audit(text="Term Estimate SE df t p\nx 5.0000 2.3500 12 2.13 0.0845").findings
    assert float(finding.expected) == pytest.approx(0.054783, abs=1e-6)


def test_audit_lists_unparsed_cell():
    audit = es.audit(text="|Source|df|SS|MS|F|\n|A|2|520|260|9.l8|\n|Error|12|340|28.33||")
    assert [(item.line, item.text) for item in audit.unchecked] == [(2, "9.l8")]


def test_audit_reports_propagated_error_once():
    text = HEAD + "Methods 4 300.0 75.00 12.86 3.3e-6\nError 30 160.0 5.83\nTotal 34 460.0"
    (finding,) = es.audit(text=text).findings
    assert (finding.printed, finding.expected * 3) == ("5.83", 16)
    assert "carried into the F" in finding.reason


def test_audit_reports_two_independent_errors():
    text = (
        HEAD + "Route 3 72.80 42.27 7.93\nDriver 4 119.70 29.93 9.87\nError 12 36.70 3.058\nTotal 19 229.20"
    )
    assert list_wrong_numbers(text) == [("42.27", "wrong"), ("9.87", "wrong")]


def test_a_ratio_of_rounded_cells_is_a_carried_rounding():
    text = HEAD + "Methods 4 300.00 75.00 14.07\nError 30 160.00 5.33\nTotal 34 460.00"
    audit = es.audit(text=text)
    assert (list_wrong_numbers(text), audit.status) == ([("14.07", "carried rounding")], 0)
    assert audit.findings[0].expected * 16 == 225


def test_audit_lists_equally_likely_error_locations():
    (finding,) = es.audit(text="Term Estimate SE t\nx 8.00 2.00 3.00").findings
    assert sorted([finding.printed, *finding.rivals]) == ["2.00", "3.00", "8.00"]


def test_a_significance_code_is_checked():
    text = "  Df Sum Sq Mean Sq F value Pr(>F)\nmethod 2 520 260.00 9.176 0.00382 ***\nResiduals 12 340 28.33"
    assert list_wrong_numbers(text) == [("***", "wrong")]


SUMMARY = """lm(formula = sales ~ population)

Coefficients:
            Estimate Std. Error t value Pr(>|t|)
(Intercept)   60.000      9.226   6.503 0.000187
population     5.000       0.58   {t}
"""
ANOVA = """
The same fit gives this table.

Response: {response}
           Df Sum Sq Mean Sq F value
population  1  14200 14200.0  74.248
Residuals   8   1530   191.2
"""


def test_t_is_compared_with_f_only_for_the_same_model():
    summary = SUMMARY.format(t="8.671 <1e-04")
    assert ("8.671", "wrong") in list_wrong_numbers(summary + ANOVA.format(response="sales"))
    assert list_wrong_numbers(summary + ANOVA.format(response="profit")) == []


@pytest.mark.parametrize(
    "names",
    [("kable", "jamovi"), ("GenStat", "MATLAB"), ("R wrapped at the margin", "GenStat"), ("pingouin", "JMP")],
)
def test_audit_separates_adjacent_tables_of_two_models(names):
    assert list_wrong_numbers("\n".join(LAYOUTS[name].text for name in names)) == []


def test_audit_lists_unchecked_numbers():
    audit = es.audit(text=LAYOUTS["kable"].text + "\nx y\n1.5 2.5\n3.5 4.5\n")
    assert audit.checked == 9
    assert [item.line for item in audit.unchecked] == [3, 4, 5, 8]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("W = 0.9812, p-value = 0.7854", ["0.9812", "0.7854"]),
        ("chi2(2) =   5.4329    Prob>chi2 = 0.066", ["5.4329", "0.066"]),
        ("mean of x\n -39.34444", ["-39.34444"]),
        ("> sd(y)\n[1] 5.95", ["5.95"]),
        ("Null deviance: 1240.8  on 35  degrees of freedom", ["1240.8"]),
        (r"We found that $F \approx 14.06$.", ["14.06"]),
        (r"Use $\alpha = 0.05$, as in Section 3.2.", []),
        (r"\includegraphics[width=0.8\textwidth]{plot}", []),
        ("> confint(fit, level=0.9)", []),
    ],
)
def test_audit_lists_isolated_value(text, values):
    audit = es.audit(text=f"MSE = 160.0/30 = 5.33\n\n{text}")
    assert (audit.checked, {item.text for item in audit.unchecked}) == (1, set(values))


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        (
            "         ,   coef   , std err ,    t    ,P>|t|\n"
            "Intercept,   14.2854,    4.210,    3.393, 0.003\n"
            "x        ,    0.7647,    0.123,    9.235, 0.000",
            "9.235",
        ),
        ("Multiple R;0,7902\nR Square;0,6244\nAdjusted R Square;0,6886\nObservations;24", "0.6886"),
    ],
)
def test_separated_values_may_be_padded_or_come_in_pairs(text, printed):
    assert list_wrong_numbers(text) == [(printed, "wrong")]


def test_audit_is_undecided_without_checkable_numbers():
    assert es.audit(text="There were 35 students in 5 groups.").status == 3
