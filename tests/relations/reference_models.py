"""Reference values for every quantity of a random model, computed with Fraction and SciPy from its free
parameters.
"""

from fractions import Fraction
from itertools import combinations
from math import copysign, sqrt

from scipy import stats


class ExactRoot(float):
    """A square root as a float, with its exact input form in `text`."""

    def __new__(cls, square, sign=1):
        root = super().__new__(cls, copysign(sqrt(square), sign))
        root.text = f"{'-' if sign < 0 else ''}sqrt({square})"
        return root


def compute_two_sided_p(t, df):
    return 2 * stats.t.sf(abs(t), float(df))


def compute_f_test(ms, df, mse, df_error):
    dfs = float(df), float(df_error)
    return {
        "MSE": mse,
        "s": ExactRoot(mse),
        "df_error": df_error,
        "F": ms / mse,
        "p_value": stats.f.sf(float(ms / mse), *dfs),
        "F_critical": stats.f.isf(0.05, *dfs),
    }


def compute_table(ss, df, sse, df_error, sst, n):
    return compute_f_test(ss / df, df, sse / df_error, df_error) | {
        "n": n,
        "df_total": n - 1,
        "SSE": sse,
        "SST": sst,
        "R2": 1 - sse / sst,
        "adjusted_R2": 1 - sse / df_error / (sst / (n - 1)),
        "var_y": sst / (n - 1),
        "sd_y": ExactRoot(sst / (n - 1)),
    }


def compute_interval(names, estimate, variance, df):
    margin = stats.t.isf(0.025, float(df)) * sqrt(variance)
    return dict(zip(names, (ExactRoot(variance), margin, estimate - margin, estimate + margin), strict=True))


def compute_one_way(k, df_error, sstr, sse):
    mse, sst = sse / df_error, sstr + sse
    model_values = {"k": k, "df_treatment": k - 1, "SSTR": sstr, "MSTR": sstr / (k - 1)}
    omega2 = (sstr - (k - 1) * mse) / (sst + mse)
    return model_values | compute_table(sstr, k - 1, sse, df_error, sst, k + df_error) | {"omega2": omega2}


def compute_groups(n1, n2, n3, m1, m2, m3, v1, v2, v3):
    rows = list(enumerate([(n1, m1, v1), (n2, m2, v2), (n3, m3, v3)], 1))
    n = n1 + n2 + n3
    grand_mean = (n1 * m1 + n2 * m2 + n3 * m3) / n
    sstr = n1 * m1**2 + n2 * m2**2 + n3 * m3**2 - n * grand_mean**2
    sse = (n1 - 1) * v1 + (n2 - 1) * v2 + (n3 - 1) * v3
    expected, mse = compute_one_way(Fraction(3), n - 3, sstr, sse) | {"grand_mean": grand_mean}, sse / (n - 3)
    for i, (size, mean, variance) in rows:
        expected |= {f"n{i}": size, f"mean{i}": mean, f"sum{i}": size * mean}
        expected |= {f"var{i}": variance, f"sd{i}": ExactRoot(variance)}
        expected |= compute_interval(
            [f"se_mean{i}", f"margin{i}", f"lower{i}", f"upper{i}"], mean, mse / size, n - 3
        )
    for (i, first), (j, second) in combinations(rows, 2):
        difference, variance = first[1] - second[1], mse / first[0] + mse / second[0]
        t = ExactRoot(difference**2 / variance, difference)
        expected |= {
            f"difference_{i}_{j}": difference,
            f"t_{i}_{j}": t,
            f"p_{i}_{j}": compute_two_sided_p(t, n - 3),
        }
        expected |= compute_interval(
            [f"{name}_{i}_{j}" for name in ("se", "LSD", "lower", "upper")], difference, variance, n - 3
        )
    return expected


def compute_blocks(k, b, sstr, ssbl, sse):
    df_error = (k - 1) * (b - 1)
    mse, msbl = sse / df_error, ssbl / (b - 1)
    return compute_table(sstr, k - 1, sse, df_error, sstr + ssbl + sse, k * b) | {
        "k": k,
        "df_treatment": k - 1,
        "SSTR": sstr,
        "MSTR": sstr / (k - 1),
        "b": b,
        "df_blocks": b - 1,
        "SSBL": ssbl,
        "MSBL": msbl,
        "F_blocks": msbl / mse,
        "p_blocks": stats.f.sf(float(msbl / mse), float(b - 1), float(df_error)),
        "se_difference": ExactRoot(2 * mse / b),
        "LSD": stats.t.isf(0.025, float(df_error)) * sqrt(2 * mse / b),
    }


def compute_regression(predictors, df_error, ssr, sse):
    model_values = {
        "predictors": predictors,
        "parameters": predictors + 1,
        "SSR": ssr,
        "MSR": ssr / predictors,
    }
    return model_values | compute_table(ssr, predictors, sse, df_error, ssr + sse, df_error + predictors + 1)


def compute_line(n, mean_x, mean_y, slope, x, sxx, sse):
    ssr, mse, intercept = slope**2 * sxx, sse / (n - 2), mean_y - slope * mean_x
    expected = compute_regression(Fraction(1), n - 2, ssr, sse)
    leverage, fit = 1 / n + (x - mean_x) ** 2 / sxx, intercept + slope * x
    variance = mse * (1 / n + mean_x**2 / sxx)
    t_b0 = ExactRoot(intercept**2 / variance, intercept)
    return expected | {
        "mean_x": mean_x,
        "mean_y": mean_y,
        "Sxx": sxx,
        "Sxy": slope * sxx,
        "b0": intercept,
        "b1": slope,
        "var_x": sxx / (n - 1),
        "sd_x": ExactRoot(sxx / (n - 1)),
        "covariance": slope * sxx / (n - 1),
        "r": ExactRoot(expected["R2"], slope),
        "t": ExactRoot(expected["F"], slope),
        "t_b0": t_b0,
        "p_b0": compute_two_sided_p(t_b0, n - 2),
        "x1": x,
        "fit": fit,
        "leverage": leverage,
        "sum_x": n * mean_x,
        "sum_y": n * mean_y,
        "sum_xy": slope * sxx + n * mean_x * mean_y,
        "sum_xx": sxx + n * mean_x**2,
        "sum_yy": ssr + sse + n * mean_y**2,
        **compute_interval(["se_b0", "margin_b0", "lower_b0", "upper_b0"], intercept, variance, n - 2),
        **compute_interval(["se_b1", "margin_b1", "lower_b1", "upper_b1"], slope, mse / sxx, n - 2),
        **compute_interval(["se_fit", "mean_margin", "mean_lower", "mean_upper"], fit, mse * leverage, n - 2),
        **compute_interval(["se_prediction", "margin", "lower", "upper"], fit, mse * (1 + leverage), n - 2),
    }


def compute_nested(reduced_count, dropped, df_error, ssr_reduced, extra, sse):
    parameters, sst = reduced_count + dropped, ssr_reduced + extra + sse
    return compute_f_test(extra / dropped, dropped, sse / df_error, df_error) | {
        "parameters": parameters,
        "parameters_reduced": reduced_count,
        "predictors": parameters - 1,
        "dropped": dropped,
        "df_reduced": df_error + dropped,
        "n": df_error + parameters,
        "df_total": df_error + parameters - 1,
        "SSE_full": sse,
        "SSE_reduced": sse + extra,
        "SS_extra": extra,
        "MS_extra": extra / dropped,
        "SST": sst,
        "SSR_full": sst - sse,
        "SSR_reduced": ssr_reduced,
        "partial_R2": extra / (sse + extra),
        "R2_full": 1 - sse / sst,
        "R2_reduced": ssr_reduced / sst,
    }


# The model's name in `solve`, and its parameters: c small count, C large count, s positive, x real.
FAMILIES = {
    compute_one_way: ("one-way", "cCss"),
    compute_groups: ("one-way", "CCCxxxsss"),
    compute_blocks: ("blocks", "ccsss"),
    compute_regression: ("regression", "cCss"),
    compute_line: ("regression", "Cxxxxss"),
    compute_nested: ("nested", "ccCsss"),
}


def draw_parameters(family, rng, coarse=False):
    """Draw the free parameters of `family`. `coarse` makes zeros and ties likely, to exercise divisions and
    roots.
    """
    samplers = {
        "c": lambda: Fraction(rng.randint(2, 6)),
        "C": lambda: Fraction(rng.randint(5, 40)),
        "s": lambda: Fraction(rng.randint(1000, 900_000), 1000),
        "x": lambda: Fraction(rng.choice([-1, 1, 1]) * rng.randint(1, 30_000), 1000),
    }
    if coarse:
        samplers |= {
            "s": lambda: Fraction(rng.randint(1, 4) * 10),
            "x": lambda: Fraction(rng.randint(-1, 1) * 2),
        }
    return [samplers[kind]() for kind in FAMILIES[family][1]]


def is_count(name):
    count_names = ("n", "n1", "n2", "n3", "k", "b", "dropped")
    return name in count_names or name.startswith(("df_", "predictors", "parameters"))


def format_exact(value):
    """Return the exact input form of `value`, or None if it has none, as for a tail area."""
    return str(value) if isinstance(value, Fraction) else getattr(value, "text", None)


def format_rounded(name, value, digits):
    return str(value) if is_count(name) else f"{float(value):#.{digits}g}"
