"""Textbook pivotal quantities, each with a false variant."""

import pytest

from tests.proofs.support import list_verdicts

GROUP_DIFFERENCE = r"\bar y_{i.} - \bar y_{l.} - (\mu_i - \mu_l)"
CORRELATION = r"use simple-regression; assume \beta_1 = 0; r := \frac{S_{xy}}{\sqrt{S_{xx} S_{yy}}}"
COEFFICIENT = "use linear-model; s^2 := MSE; C := (X'X)^{-1}"


@pytest.mark.parametrize(
    ("givens", "template", "true_text", "false_text"),
    [
        (
            "use one-way",
            rf"\frac{{{GROUP_DIFFERENCE}}}{{\sqrt{{MSE (?)}}}} \sim t_{{n-k}}, \quad i \ne l",
            "1/n_i + 1/n_l",
            "1/n_i",
        ),
        (
            "use one-way",
            GROUP_DIFFERENCE + r" \sim N(0, \sigma^2/n_i + \sigma^2/n_l) ?",
            r", \quad i \ne l",
            "",
        ),
        (r"use one-way; assume \mu_i = \mu_l", r"MSTR/MSE \sim F_{?, n-k}", "k-1", "k"),
        (COEFFICIENT, r"\frac{b_j - \beta_j}{\sqrt{? C_{jj}}} \sim t_{n-p}", "s^2", "s"),
        (COEFFICIENT, r"(n - p) ? / \sigma^2 \sim \chi^2_{n-p}", "s^2", "s"),
        (COEFFICIENT, r"E[?] = \sigma^2", "s^2", "s"),
        (CORRELATION, r"\frac{r \sqrt{?}}{\sqrt{1 - r^2}} \sim t_{n-2}", "n-2", "n-1"),
        (CORRELATION + "; s^2 := MSE", r"SSR / ? \sim F_{1, n-2}", "s^2", "s"),
    ],
)
def test_pivot_is_proved_and_its_variant_refuted(givens, template, true_text, false_text):
    steps = (template.replace("?", text) for text in (true_text, false_text))
    assert list_verdicts(givens, *steps) == ["proved", "refuted"]
