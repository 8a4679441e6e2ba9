"""Sample notes for the tests of `check`."""

MODEL_GIVENS = r"""
Z : matrix(m, k), full column rank
\theta : vector(k)
\tau : real, positive
\epsilon : random vector(m), normal, mean 0, variance \tau^2 I
u := Z \theta + \epsilon
P := Z (Z'Z)^-1 Z'
b := (Z'Z)^-1 Z'u
r := u - P u
"""

# No given block. The middle of the chain on line 7 is wrong, and line 9 needs an intercept.
LECTURE_NOTES = r"""# Least squares

Consider the linear model $y = X\beta + \epsilon$ with $\epsilon \sim N(0, \sigma^2 I)$. Then
$$ \hat\beta = (X'X)^{-1} X'y $$
$$ X'(y - X\hat\beta) = 0 $$
and its variance is
$$ Var(\hat\beta) = \sigma^2 X'X = \sigma^2 (X'X)^{-1}. $$
The residuals cancel:
$$ \mathbf{1}'(y - X\hat\beta) = 0 $$
"""


def build_notes(givens, *displays):
    return f"```given\n{givens.strip()}\n```\n" + "".join(f"$$ {display} $$\n" for display in displays)
