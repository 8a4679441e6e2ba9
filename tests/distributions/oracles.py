"""Reference tail areas, computed in Arb from their definitions by methods that the package does not use."""

from functools import cache

from flint import acb, arb, ctx, fmpq


def refine_to_accuracy(compute, bits):
    """Double Arb's precision until both results of `compute` are accurate to `bits` bits."""
    for doubling in range(1, 9):
        with ctx.workprec(bits << doubling):
            pair = compute()
        if all(ball.is_finite() and ball.rel_accuracy_bits() > bits for ball in pair):
            return pair
    raise ArithmeticError("the oracle did not converge")


def compute_f_tails(x, df1, df2, bits):
    """Return the lower and upper tail areas of F(`df1`, `df2`) at `x`."""
    beta_argument, a, b = df1 * x / (df1 * x + df2), df1 / 2, df2 / 2
    return refine_to_accuracy(
        lambda: (
            arb(beta_argument).beta_lower(a, b, regularized=True),
            arb(1 - beta_argument).beta_lower(b, a, regularized=True),
        ),
        bits,
    )


def compute_chi_square_tails(x, df, bits):
    return refine_to_accuracy(
        lambda: (
            arb(x / 2).gamma_lower(df / 2, regularized=1),
            arb(x / 2).gamma_upper(df / 2, regularized=1),
        ),
        bits,
    )


def integrate_f_density(low, high, df1, df2):
    """Integrate from `low` to `high` by quadrature, for df too large for Arb's hypergeometric series."""
    with ctx.workprec(256):
        a, b, scale = arb(df1) / 2, arb(df2) / 2, arb(df1) / df2
        log_beta = a.lgamma() + b.lgamma() - (a + b).lgamma()
        area = arb(0)
        width = arb(high - low) / 40
        for panel in range(40):
            for k in range(24):
                node, weight = arb.legendre_p_root(24, k, weight=True)
                x = low + width * (panel + (node + 1) / 2)
                log_density = a * (scale * x).log() - (a + b) * (scale * x).log1p() - log_beta
                area += log_density.exp() / x * weight * width / 2
        return area


def compute_three_group_tails(q, df):
    """Return both tails at `q`. Three means are within `q` when a planar point is in a regular hexagon."""

    def evaluate_integrand(angle, analytic):
        if df is None:  # infinite
            return (-arb(q * q / 4) / angle.cos() ** 2).exp()
        return (-arb(df) / 2 * (1 + arb(q * q / (2 * df)) / angle.cos() ** 2).log(analytic=analytic)).exp()

    with ctx.workprec(200):
        peak = evaluate_integrand(acb(0), False).real
        scaled = acb.integral(
            lambda *point: evaluate_integrand(*point) / peak, 0, arb.pi() / 6, rel_tol=2.0**-120
        )
        upper = scaled.real * peak * 6 / arb.pi()
        return 1 - upper, upper


def compute_studentized_range_tails(q, group_count, df, nodes_per_unit=64):
    """Evaluate the textbook double integral on a grid in log w. `nodes_per_unit` must resolve both
    densities.
    """
    with ctx.workprec(128):
        half_df = arb(df) / 2
        constant = 2 * half_df**half_df / half_df.gamma() / nodes_per_unit
        lower = upper = arb(0)
        index = round(float(arb(q).log() + (1 + 40 * (group_count / half_df).sqrt()).log()) * nodes_per_unit)
        is_lower_negligible = False
        while True:
            s = (arb(index) / nodes_per_unit).exp() / q
            weight = constant * s ** (2 * half_df) * (-half_df * s * s).exp()
            lower_area, upper_area = (
                (0, 1)
                if is_lower_negligible
                else _compute_normal_range_tails(index, group_count, nodes_per_unit)
            )
            lower, upper = lower + weight * lower_area, upper + weight * upper_area
            is_lower_negligible = s < 1 and lower_area < 1e-20 and weight * lower_area < lower * 1e-20
            if is_lower_negligible and weight < upper * 1e-22:
                return lower, upper
            index -= 1


@cache
def _compute_normal_range_tails(index, group_count, nodes_per_unit):
    """Return P(W <= w) and P(W > w) for the range of normal variables, integrating over the maximum."""
    w = (arb(index) / nodes_per_unit).exp()
    if w > 40:
        return arb(1), group_count * (group_count - 1) * _compute_normal_cdf(-w / arb(2).sqrt())
    step = fmpq(1, 6 + int(2 * group_count**0.5))
    lower_area = upper_area = arb(0)
    for node in range(int(-9 / step), int((10 + float(w) / 2) / float(step))):
        maximum, density, maximum_cdf = _evaluate_normal_node(node * step)
        log_probability = (group_count - 1) * (-_compute_normal_cdf(maximum - w) / maximum_cdf).log1p()
        maximum_density = density * maximum_cdf ** (group_count - 1)
        lower_area, upper_area = (
            lower_area + maximum_density * log_probability.exp(),
            upper_area - maximum_density * log_probability.expm1(),
        )
    return lower_area * group_count * step, upper_area * group_count * step


@cache
def _evaluate_normal_node(point):
    z = arb(point)
    return z, (-z * z / 2).exp() / (2 * arb.pi()).sqrt(), _compute_normal_cdf(z)


def _compute_normal_cdf(z):
    return (-z / arb(2).sqrt()).erfc() / 2
