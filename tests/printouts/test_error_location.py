"""Which number of a calculation is reported, and when none is."""

from collections import Counter
from fractions import Fraction

import pytest
from sympy import sqrt

import exactstat as es
from tests.printouts.worked_examples import run_trial

TABLE = """Source df SS MS F
Treatments 2 520 260.00 9.18
Error 12 340 28.33
Total 14 860

"""
COEFFICIENTS = """            Estimate Std. Error t value Pr(>|t|)
(Intercept)  16.8500     0.5806  29.022 1.75e-12 ***
dose         -5.9000     0.8211  -7.185 1.11e-05 ***

"""


def list_errors(text):
    findings = es.audit(text=text).findings
    return [(item.printed, item.expected) for item in findings if item.verdict == "wrong"]


@pytest.mark.parametrize(
    ("text", "printed", "expected"),
    [
        (TABLE + "MSE = 430/12 = 28.33", "430", 340),
        (TABLE + "MSE = 340/21 = 28.33", "21", 12),
        (TABLE + "MSE = 340/12 = 23.83", "23.83", Fraction(85, 3)),
        (TABLE + "MSE = 912/12 = 28.33", "912", 340),
        (TABLE + "F = 260/23.83 = 9.18", "23.83", Fraction("28.33")),
        ("The deviation is 0.19, so the total is 6 × 0.16 = 1.14.", "0.16", Fraction("0.19")),
        ("The ratio is 0.0751417/0.000975 = 77.35.", "0.0751417", Fraction("0.0754117")),
        ("So t = 3.172.\n\n$P(|t_{9}| > 3.712) = 2P(t_{9} > 3.172)$", "3.712", Fraction("3.172")),
        (r"$12.9 \pm 4.1 = (-17.0, -8.8)$", "12.9", Fraction("-12.9")),
        (r"$12.6 \pm 1.74 \quad \to \quad (10.86, 15.34)$", "15.34", Fraction("14.34")),
        (COEFFICIENTS + "The second mean is 16.85 − 5.90 = 10.96.", "10.96", Fraction("10.95")),
        ("$SSE = 340.5$ and $df = 12$.\n\n$MSE = SSE/df = 430.5/12 = 35.875$", "430.5", Fraction("340.5")),
        ("$A = 260$ and $B = 28.33$.\n\n$F = A/B = 9.718$", "9.718", Fraction(26000, 2833)),
        ("With 0 and 100 as limits,\n\nSE = 17.92/10 = 7.67", "7.67", Fraction("1.792")),
        ("SE = 17.92/16 = 4.48\n\nt = 11/4.48 = 2.46", "16", 4),
        ("SE = 15.0/√130 = 1.0022", "1.0022", sqrt(130) * 3 / 26),
        (TABLE.replace("340", "430"), "430", 340),
        (
            "Model 6952.3\nError 4609.1\nTotal 11561.4"
            + "\n" * 9
            + "We split 6952.3 and 4609.1 off 11651.4.",
            "11651.4",
            Fraction("11561.4"),
        ),
    ],
)
def test_audit_reports_the_mistyped_number(text, printed, expected):
    assert list_errors(text) == [(printed, expected)]


def test_operand_is_an_alternative_if_its_typo_explains_the_result():
    (finding,) = es.audit(text="The total is 6952.3 + 4609.1 = 11461.4.").findings
    assert (finding.printed, list(finding.rivals)) == ("11461.4", ["6952.3", "4609.1"])


def test_result_is_checked_against_the_printout_of_its_operands():
    text = """      Estimate Std. Error t value Pr(>|t|)
(Intercept) 10.0 5.0 2.000 0.0523 .
x 4589.7 309.0 ? <2e-16 ***

Residual standard error: 9948 on 40 degrees of freedom
          Df     Sum Sq    Mean Sq F value    Pr(>F)
x          1 2.1836e+10 2.1836e+10 220.644 < 2.2e-16 ***
Residuals 40 3.9586e+09 9.8965e+07

So t = 4589.7/309.0 = {}.
"""
    ((printed, expected),) = list_errors(text.format("14.852"))
    assert (printed, float(expected)) == ("14.852", pytest.approx(220.644**0.5, rel=1e-5))
    assert list_errors(text.format("14.853")) == list_errors(text.format("14.854")) == []


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("With 4 and 30 degrees of freedom, the area to the right of 7.84 is about 0.01.", ["7.84"]),
        ("With 4 and 30 degrees of freedom, the area to the right of 4.02 is about 0.01.", []),
        ("In the t table with 12 degrees of freedom, the area beyond 2.719 is 0.025.", ["2.719"]),
        ("With 12 degrees of freedom, the area beyond 2.719 is 0.025.", []),
    ],
)
def test_critical_value_in_words_is_checked(sentence, expected):
    assert [printed for printed, _ in list_errors(sentence)] == expected


def format_matrix(rows):
    return r"\begin{pmatrix}" + rows.replace(";", r"\\").replace(",", "&") + r"\end{pmatrix}"


@pytest.mark.parametrize(
    ("template", "matrices", "expected"),
    [
        ("{}{} = {}", ["1,2;3,4", "5;6", "17;39"], []),
        ("{}{} = {}", ["1,2;3,4", "5;6", "17;93"], ["93"]),
        ("{}{} = {}", ["1,2;3,4", "5;6", "8.5;19.5"], ["the matrix expression"]),
        ("{}^{{-1}} = {}", ["2,1;1,5", "0.556,-0.111;-0.111,0.222"], []),
        ("{}^{{-1}} = {}", ["2,1;1,5", "0.556,-0.111;-0.111,0.322"], ["0.322"]),
        (r"{}^{{-1}} = \frac12 {}", ["6,2,2;2,2,0;2,0,2", "1,-1,-1;-1,2,1;-1,1,2"], []),
        ("{}^T - 2{} = {}", ["1,2", "3;4", "-5;-6"], []),
    ],
)
def test_matrix_arithmetic_is_checked(template, matrices, expected):
    audit = es.audit(text=f"$${template.format(*map(format_matrix, matrices))}$$")
    assert [finding.printed for finding in audit.findings] == expected
    assert audit.checked > 1


@pytest.mark.parametrize(
    "text",
    [
        "Difference: 1 − 2 = −3.3",
        "Mean 2020/21 = 45.2",
        "3 × 20 = 1 hour",
        "$1500 + 2500 = 4$ km",
        "$1 - 0.95^3 = 14.3$ percent",
        r"$-0.35 \times 12 = -4.2\%$",
        "so range = 48.\n75 - 41.20 = 7.55.",
        "The share in phase 2 = 6/214.",
        "Observations (10) - Number of predictors (1) - 1 = 8.",
        "$-3.84^2 = 14.75$",
        r"$Z_{0.63} = \frac{0.63 - 0.6052}{0.0131}$",
        "Hence (13.16) = (13.19), and (2.3) + (2.4) = (2.5).",
        r"$99/999999 \approx 1/10000$",
        r"$0.34 \pm 2 \times 0.11 = (0.56, 0.12)$",
        r"$1.2 \pm 0.3 \to (2.46, 4.48)$",
        "${1}{2(3)}(9.5 - 3.5) = 1.0$",
        r'<p><span class="math">\(t\)</span> (4) = 0.72.</p>',
        "<p>df = (10-1)<em>(3-1) = 9</em>2 = 18.</p>",
        "The mean is 12 + 15 + 18 = 45/3 = 15.",
        "The slope of Subject335 = 21.69 - 25.90 = -4.21",
        "Let Z be uniform. Then $P(Z < 0.75) = 0.75$.",
        "205/(205 + 101) = 0.670 / 67.0%",
        "1,500 × 2,000 = 3,000",
        "1.200 + 950 = 2.150",
        "460 × 500.0 = 2.3 × 105",
        "0.5 × 0.0046 = 2.3 × 10-3",
        "χ²(3) = 96.4, p = 9.23 x 10-21.",
        "X-squared = 3.375, df = 1, p-value = 0.0331",
        "We use Holm's method.\n\nThe first contrast has z = 3.53, p = .003.",
        "It is wrong to write 160/30 = 6.33.",
        "<!-- mistake -->\n$$160/30 = 6.33$$",
        "\\section{A}\n$$200/500 = 0.4 % a comment\n$$",
        "51+ & 17/376 = 5\\% & 66/401 = 16\\% \\\\",
        "$SSE = 340$ and $df = 12$.\n\nFor the second data set, $MSE = SSE/df = 71.3$.",
    ],
)
def test_other_interpretation_is_not_reported(text):
    assert list_errors(text) == []


def test_single_error_in_worked_example_is_located():
    counts = sum(map(run_trial, range(40)), Counter())
    assert counts["false alarms"] == 0
    assert counts["only the mistyped number reported"] >= 38
