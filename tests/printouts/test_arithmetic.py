import re

import pytest

import exactstat as es

CORRECT_CALCULATIONS = [
    r"$\frac{(249264 - 193700)/2}{193700/(51-5)} = 6.598$",
    r"$$s = \sqrt{\frac{1530}{8}} = \sqrt{191.25} \approx 13.83$$",
    r"$LSD = 2.179\sqrt{28.33\left(\frac15 + \frac15\right)} = 7.34$",
    r"$SSTR = 5(62-60)^2 + 5(66-60)^2 + 5(52-60)^2 = 20 + 180 + 320 = 520$",
    r"$5 \pm 2.306(0.5803) = 5 \pm 1.338 = (3.66, 6.34)$",
    r"\[ R^2 = 1 - \frac{1{,}530}{15{,}730} = 90.3\% \]",
    r"$100 \times 182/573 = 31.8\%$",
    r"$1 - 0.95^{10} = 0.401$",
    r"$MSE = 160/30 = 5.33 \text{ minutes}^2$ and $75/5.33 = 14.1$",
    "\\begin{align*}\nSST &= 300 \\\\\n&\\quad + 160 \\\\\n&= 460 & F &= 75/5.33 = 14.1\n\\end{align*}",
    "$$4((1.5 - 2.5)^2 \\\\ &\\qquad {}+ (3.5 - 2.5)^2) = 8.0$$",
    "$$\\begin{aligned} S &= 2.5 \\\\ &\\qquad {}- 1.5 × 1.0 \\\\ &= 2.5 - 1.5 \\end{aligned}$$",
    "−158.6 ± 16.54 ≈ (−175, −142)",
    "P(-1 < Z < 1) = 0.6826 and P(|Z| > 2) = 0.0456",
    "SSE = 460 − 300 = 160, so MSE = 160 ÷ 30 ≈ 5.33.",
    "The total is 2.3393e10 + 3.9586e9 = 2.7351e10.",
    "F = 17,987,570/15,659 = 1,148.68",
    "F = 260/28 = 9.18",
    "F = 75/5 = 14.06",
    "s = sqrt(1530/8) = 13.8 (about 14 = 7 x 2 units)",
    "R² = 14200/15730\n   = 1420/1573\n   ≈ 0.9027",
    "8.62² ≈ 74.3 and √74.25 = 8.617",
    "- 12.5 + 7.5 = 20.0\n- 3.5 + 4.5 = 8.0",
    "1. 2.5 * 4.2 = **10.5**",
    "n = (1.96 × 4.0/1.0)² = 61.47 ≈ 62, and df = 4.00/0.5006 = 7.99 ≈ 7",
    "34567 × 2 ≈ 69000",
    "1.96 × 3.1 ≈ 2 × 3",
    "182/573 = 31.8 per cent",
    "1/2(4.0) = 0.125 or, read the other way, 1/2(4.0) = 2.0",
    "t(0.025, 12) = 2.179; t(0.05, 12) = 2.179; t(0.975, 12) = 2.179; t(0.025, 12) = -2.179",
    "F(0.95; 4, 30) = 2.69 and F(0.05, 2, 120) = 3.07",
    r"$F_{0.01}(4, 30) = 4.02$, $F_{2,120;0.05} = 3.07$, $t_{12}(0.025) = 2.179$, $t_{0.05/2, 15-3} = 2.179$",
    r"$\chi^2_{0.05, 5} = 11.07$, $\chi^2_{5, 0.975} = 0.831$, $z_{0.025} = 1.96$, $q_{0.05,3,12} = 3.77$",
    r"$t_{0.0083, 12} = 2.779$",
    r"$t_{0.025,12}(3.366) = 7.33$",
    r"$p = 2P(t_{8} > 8.617) = 2.5 \times 10^{-5}$, $\Pr(|T_{12}| > 2.97) = 0.012$",
    r"$P(-1.96 < Z < 1.96) = 0.95$, $P(F(2,27) \ge 20.4) < 0.001$, $P(\chi^2_5 \le 11.07) = 0.95$",
    r"$z_{0.005} = 2.575$, $z_{0.05} = 1.65$, $t_{0.025, 47} \approx 2.021$",
    "t0.025,12 = 2.179 and F.05(2,12) = 3.89",
    "qf(0.95, 4, 30) = 2.69 and 1 - pf(6.598, 2, 46) = 0.003",
    "pf(6.598, df1 = 2, df2 = 46, lower.tail = FALSE) = 0.003",
]

# Nothing here is a calculation that can be judged, though each looks like a wrong one.
NOT_CALCULATIONS = [
    "Solve 2x + 3 + 4 = 11 and n - 1 + 3 = 10.",
    "Then x - 2 + 1 = 5, or 3 + 4 = 14 x.",
    "Code 0 = no, 1 = yes, and 1 hour = 60 minutes.",
    "The square root of 9 + 16 = 5, and 20% of 50 + 10 = 20.",
    "Contrast 1 - 3 = 10.0, and step 1 - 25 + 5 = 30",
    "The exam on 12/03 = 40% of the grade.",
    "F = 300/4 ÷ 160/30 = 14.06",
    "7 + 8 = 3 (mod 12), and 80 + 25% = 100",
    "F = 14.06 > F(4, 30) = 2.69, p < .001",
    "5 times 2 + 1 = 11",
    "The index has 1982-84 = 100.",
    "2 1/2 + 1/2 = 3.0",
    "1 234 + 5.0 = 1239.0",
    "1,25 + 3,5 = 4,75",
    "33274000/1.0 = 33.3 million",
    r"$\text{SS for blocks} + 5.0 + 3.0 = 20.0$",
    r"$a + b$ + 2.0 + 1.0 = 7.0",
    r"$\log(2.0 + 8.0) = 1$ and $\sum_{i=1}^{3} 2.0 + 1.0 = 7.0$",
    r"$F_{0.05} = 3.20$ and $P(F > 6.598) = 0.0048$",
    r"$P(X = 2) = 0.3$ and $f(1 + 2) = 9$ and $x_{1+1} = 5$",
    r"$2\frac{1}{2} = 2.5$",
    "<!-- 1.0 + 1.0 = 3.0 -->",
    "\\documentclass{article}\n% $1.0 + 1.0 = 3.0$",
    "stopifnot(!(1.0 + 1.0 == 3.0))",
]

WRONG_CALCULATIONS = [
    (r"$F = \frac{(696.18 - 463.68)/(22 - 21)}{463.68/21} = 40.53$", "40.53", 10.5299),
    ("n = (1.96 × 7.50)² = 261.09 → 262", "261.09", 216.09),
    (r"$\frac{300}{4} = 57$", "57", 75),
    (r"$MSE = \frac{160}{30} = 5.43$", "5.43", 16 / 3),
    ("df = 35 - 5 = 31", "31", 30),
    ("The share is 72.8/229.2 = 31%.", "31%", 31.7627),
    (r"$\sqrt{11.332} = 3.636$", "3.636", 3.36630),
    (r"$520/2 = 250 = 260$", "250", 260),
    (r"$(51 - 1)(7913.88) = 403608$", "403608", 395694),
    (r"$5.00 \pm 1.338 = (3.66, 6.43)$", "6.43", 6.338),
    (r"$5 \pm 1.338 = (3.66, 6.43)$", "6.43", 6.338),
    (r"$5 \pm 1.338 = (3.56, 6.34)$", "3.56", 3.662),
    (r"$5 \pm 2.306(0.5803) = 5 \pm 1.383$", "1.383", 1.33817),
    (r"$2.0(3.1 + 4.2) = 6.2 + 4.2$", "6.2 + 4.2", 14.6),
    ("So 1,530.0 + 14,200.0 = 15,370.0 in all.", "15,370.0", 15730),
    ("(note that 2.5 × 4.0 = 11.0)", "11.0", 10),
    (r"$t_{0.025, 12} = 2.197$", "2.197", 2.17881),
    (r"$t_{12, 0.975} = 2.197$", "2.197", 2.17881),
    (r"$F_{0.05, 30, 4} = 2.69$", "2.69", 5.74588),
    (r"$P(t_{12} > 2.970) = 0.0117$", "0.0117", 0.0058506),
    (r"$P(F_{4,46} > 11.99) = 9.33 \times 10^{-6}$", "9.33e-6", 9.35205e-7),
    (r"$P(F_{2,46} > 6.598) < 0.001$", "0.001", 0.00302486),
    ("F(2, 12) = 9.18, p = .04", ".04", 0.0038131),
    ("*F*(1, 46) = 4.34, *MSE* = 4210.9,\n*p* < .01", "<.01", 0.0428122),
    (r"$F_{2,12} = 9.18$, $p > 0.05$", ">0.05", 0.0038131),
    ("t(12) = −2.97, p = .12", ".12", 0.011701),
    ("χ²(5, N = 90) = 11.07, p = .005", ".005", 0.05001),
    ("r(8) = .50, p = .02", ".02", 0.141113),
    ("t = 2.97, df = 12, p-value = 0.117", "0.117", 0.011701),
    ("F(2, 27) = 20.4, ns", "ns", 3.9977e-6),
    (r"$t_{0.025, 47} = 2.021$", "2.021", 2.01174),
    ("F = 9.18 on 2 and 12 degrees of freedom (p = 0.04)", "0.04", 0.0038131),
    ("(F = 9.18; df = 2, 12; P = 0.04)", "0.04", 0.0038131),
    ("($t_{12} = 2.97$, $P = 0.12$)", "0.12", 0.011701),
    ("> qf(0.95, 4, 30)\n[1] 2.869628", "2.869628", 2.689628),
    ("F.INV.RT(0.05, 4, 30) = 2.96", "2.96", 2.689628),
    ("T.INV.2T(0.05, 12) = 1.782", "1.782", 2.17881),
    (r"$t_{\infty, 0.025} = 1.69$", "1.69", 1.959964),
    ("5.00 +/- 1.338 = 3.66 to 6.43", "6.43", 6.338),
    ("z = 1.96, p = .01", ".01", 0.0499958),
    ("F(2, 12) = 9.18, p = .004, ηp² = .50", ".50", 0.604743),
]


@pytest.mark.parametrize("text", CORRECT_CALCULATIONS)
def test_audit_accepts_rounded_calculation(text):
    audit = es.audit(text=text)
    assert [finding.printed for finding in audit.findings if finding.verdict == "wrong"] == []
    assert audit.status == 0
    assert [item.text for item in audit.unchecked] == []


@pytest.mark.parametrize("text", NOT_CALCULATIONS)
def test_audit_ignores_text_that_is_no_calculation(text):
    audit = es.audit(text=text)
    assert ([finding.printed for finding in audit.findings], audit.status) == ([], 3)


@pytest.mark.parametrize(("text", "printed", "expected"), WRONG_CALCULATIONS)
def test_audit_reports_error_with_expected_value(text, printed, expected):
    (finding,) = es.audit(text=f"# Notes\n\n{text}\n").findings
    assert (finding.line, finding.printed, finding.verdict) == (3 + text.count("\n"), printed, "wrong")
    assert float(finding.expected) == pytest.approx(expected, rel=1e-4)
    assert not re.search(r"(?:^|\. )[a-z]", finding.reason)


@pytest.mark.parametrize(
    "text",
    [
        "t(12) = 2.97, p = .006",
        "F(2, 12) = 9.18, p = 0.4%",
        "F(2, 27) < 1, p = .62",
        "F(2, 7.99) = 8.20, p = .012",
        "F(2, 29,529) = 1148.68, p < .001",
        "F(2, 27) = 20.4, p = .000",
    ],
)
def test_a_reported_result_may_be_one_sided_bounded_or_on_fractional_df(text):
    assert es.audit(text=text).status == 0


def test_adjusted_p_value_is_unchecked():
    audit = es.audit(text="With Bonferroni's method, t(12) = 2.97, p = .035.")
    assert audit.findings == []
    assert [item.text for item in audit.unchecked] == [".035", "2.97"]


def test_p_value_without_statistic_is_unchecked():
    audit = es.audit(text="F(2, 12) = 9.18, which is large and so has p = .004.")
    assert [item.text for item in audit.unchecked] == [".004", "9.18"]


def test_carried_rounding_is_tracked_across_lines():
    audit = es.audit(text="MSE = 340/12 = 28.33\n\nV = 28.33 × 2/5 = 11.332\n\nSE = √11.332 = 3.366\n")
    assert [(finding.line, finding.verdict) for finding in audit.findings] == [
        (3, "carried rounding"),
        (5, "carried rounding"),
    ]
    assert audit.findings[1].expected ** 2 * 3 == 34
    assert audit.status == 0


def test_results_with_equal_digits_stay_distinct():
    text = "MSE = 104.60/100.00 = 1.05\n\nV = 210.80/200.00 = 1.05\n\nSE = √1.05 = 1.023\n"
    assert es.audit(text=text).findings == []


def test_result_computed_from_wrong_number_is_reported_with_its_cause():
    audit = es.audit(text="MSE = 160/30 = 5.83\n\nF = 75/5.83 = 12.86\n")
    assert [(finding.line, finding.expected * 48) for finding in audit.findings] == [(1, 256), (3, 675)]
    assert "5.83 (line 1)" in audit.findings[1].reason
