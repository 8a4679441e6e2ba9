"""Correct digits on NIST's Statistical Reference Datasets, beside statsmodels.

    python benchmarks/accuracy.py DIRECTORY

DIRECTORY holds each set as NAME.csv, and certified.json. The score is the fewest correct digits among a set's
certified values, out of the 15 that NIST certifies.
"""

import json
import sys
import warnings
from decimal import Decimal
from pathlib import Path

import pandas as pd
import statsmodels.formula.api as smf

import exactstat as es

CERTIFIED_DIGITS = 15


def count_correct_digits(actual, certified):
    """Count the digits to which `actual` matches `certified`; decimal places if that is 0."""
    actual, certified = Decimal(actual), Decimal(certified)
    if not actual.is_finite():
        return 0
    leading = certified.adjusted() if certified else -1
    agreeing = (
        d for d in range(CERTIFIED_DIGITS, 0, -1) if abs(actual - certified) <= Decimal(5).scaleb(leading - d)
    )
    return next(agreeing, 0)


def fit_with_exactstat(path, formula):
    fit = es.regress(path, formula).to_dict(40)
    model, error, _ = fit["table"]
    rows = fit["coefficients"]
    numbers = {
        "coefficients": [row["estimate"] for row in rows],
        "standard_errors": [row["std_error"] for row in rows],
        "residual_sd": [fit["residual_sd"]],
        "r_squared": [fit["r_squared"]],
        "ss_model": [model["ss"]],
        "ss_error": [error["ss"]],
        "f": [model["f"]],
    }
    return {
        name: [number["decimal"] if number else "nan" for number in values]
        for name, values in numbers.items()
    }


def fit_with_statsmodels(path, formula):
    fit = smf.ols(formula.replace("^", "**"), pd.read_csv(path).astype(float)).fit()
    return {
        "coefficients": fit.params,
        "standard_errors": fit.bse,
        "residual_sd": [fit.mse_resid**0.5],
        "r_squared": [fit.rsquared],
        "ss_model": [fit.ess],
        "ss_error": [fit.ssr],
        "f": [fit.fvalue],
    }


def compute_score(actual, certified):
    scores = []
    for name, values in actual.items():
        expected = certified[name] if isinstance(certified[name], list) else [certified[name]]
        scores += [
            count_correct_digits(*pair)
            for pair in zip(values, expected, strict=False)
            if pair[1] != "Infinity"
        ]
    return min(scores)


def main():
    warnings.simplefilter("ignore")  # statsmodels takes Filip to be singular, as its score shows
    directory = Path(sys.argv[1])
    print(f"{'':10}{'exactstat':>10}{'statsmodels':>13}")
    for name, certified in json.loads((directory / "certified.json").read_text()).items():
        scores = [
            compute_score(fit(directory / f"{name}.csv", certified["formula"]), certified)
            for fit in (fit_with_exactstat, fit_with_statsmodels)
        ]
        print(f"{name:10}{scores[0]:10}{scores[1]:13}")


if __name__ == "__main__":
    main()
