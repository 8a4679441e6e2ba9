"""Seeded random fits, printed by statsmodels and by exactstat, then blanked out or given an error.

The true values come from statsmodels' arrays, and are matched to a printed number by rounding alone.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import exactstat as es
from exactstat.printouts.diagnosis.handouts import parse_handout
from exactstat.printouts.table_parser.lines import parse_lines

# statsmodels' own doubles are this far from the truth at worst, in these well-conditioned fits.
PEER_RELATIVE_ERROR = 1e-9


@dataclass
class SimulatedPrintout:
    text: str
    true_values: list


def generate_fit(rng):
    """Data and a formula: a regression, or a one-way or two-way design that may be unbalanced."""
    kind = rng.choice(["regression", "regression", "one-way", "two-way"])
    n = rng.choice([12, 15, 24, 40, 90, 300])
    scale, signal = 10 ** rng.randint(-2, 3), rng.choice([0, 0.3, 1, 4])
    data, mean = {}, np.zeros(n)
    if kind == "regression":
        for name in ["x1", "x2", "x3", "x4"][: rng.randint(1, 4)]:
            data[name] = [round(rng.gauss(5, 2), 2) for _ in range(n)]
            mean += rng.gauss(0, signal) * np.array(data[name])
        formula = "y ~ " + " + ".join(data) + rng.choice([""] * 7 + [" - 1"])
    else:
        cells = [(a, b) for a in "abc"[: rng.randint(2, 3)] for b in "uv"]
        rows = cells * 2 + rng.choices(cells, k=n - 2 * len(cells))
        data = {"g": [a for a, _ in rows], "h": [b for _, b in rows]}
        effects = {cell: rng.gauss(0, signal) for cell in cells}
        mean += [effects[cell] for cell in rows]
        formula = "y ~ g" if kind == "one-way" else rng.choice(["y ~ g + h", "y ~ g * h"])
    data["y"] = [float(f"{scale * (10 + centre + rng.gauss(0, 1)):.5g}") for centre in mean]
    return kind, data, formula


def generate_printouts(seed):
    """One fit as statsmodels prints it, and as exactstat does."""
    rng = random.Random(seed)
    kind, data, formula = generate_fit(rng)
    frame = pd.DataFrame(data)
    fit, ss_type = smf.ols(formula, frame).fit(), rng.choice([1, 2])
    table = anova_lm(fit, typ=ss_type)
    total = fit.ess + fit.ssr
    sums, dfs = table["sum_sq"], table["df"]
    groups = frame.groupby("g")["y"].agg(["count", "mean", "var", "std"]).values if "g" in data else []
    true_values = [
        *(fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int().values, table.values, groups),
        *(sums / dfs, sums / total, sums / (sums + fit.ssr), (sums - dfs * fit.scale) / (total + fit.scale)),
        [fit.rsquared, fit.rsquared_adj, fit.fvalue, fit.f_pvalue, fit.nobs, fit.df_model, fit.df_resid],
        [fit.ess, fit.mse_model, total, fit.df_model + fit.df_resid, fit.scale**0.5],
    ]
    true_values = [float(value) for part in true_values for value in np.ravel(part) if np.isfinite(value)]

    if kind == "regression":
        result = es.regress(data, formula, **rng.choice([{}, {"ss": ss_type}]))
    else:
        result = es.anova(data, formula, ss=ss_type)
    report = result.report(rng.choice([3, 4, 6])).render(rng.choice(["text", "markdown", "latex"]))
    return SimulatedPrintout(f"{fit.summary()}\n\n{table.to_string()}\n", true_values), SimulatedPrintout(
        report, true_values
    )


def locate_printed_numbers(text):
    """Yield the location of each table number in `text` that is unique on its line."""
    lines = text.split("\n")
    for table in parse_handout(parse_lines(text))[0].contents.tables:
        for printed_number in table.printed_numbers:
            digits = re.escape(printed_number.text).replace("\\-", "[-−]")
            pattern = rf"(?<![\w./{{−-])(?<![^\\]\()(?<!times ){digits}(?![\w./)])"
            matches = list(re.finditer(pattern, lines[printed_number.line - 1]))
            if printed_number.is_stated and len(matches) == 1 and "/" not in printed_number.text:
                yield printed_number.line, matches[0].span(), printed_number.text


def replace_spans(text, changes):
    lines = text.split("\n")
    for line, (start, end), new in sorted(changes, reverse=True):
        lines[line - 1] = lines[line - 1][:start] + new.rjust(end - start) + lines[line - 1][end:]
    return "\n".join(lines)


def insert_typo(number, rng):
    """Change, drop or swap digits of `number`, moving it by more than five units of its last digit."""
    mantissa, e, exponent = number.partition("e")
    digit_indices = [index for index, character in enumerate(mantissa) if character.isdigit()]
    for _ in range(20):
        digits, index = list(mantissa), rng.choice(digit_indices)
        kind = rng.choice(["change", "drop", "swap"])
        if kind == "swap" and index + 1 in digit_indices:
            digits[index : index + 2] = digits[index + 1], digits[index]
        else:
            digits[index] = "" if kind == "drop" and len(digit_indices) > 2 else str(rng.randrange(1, 10))
        new = "".join(digits) + e + exponent
        step = max(Decimal(item).as_tuple().exponent for item in (new, number))
        if abs(Decimal(new) - Decimal(number)) > Decimal(5).scaleb(step):
            return new
    return None


def contains_true_value(blank, printed, true_values):
    number = Decimal(printed)
    half = float(Decimal(5).scaleb(number.as_tuple().exponent - 1))
    low = -np.inf if blank["low"] is None else float(blank["low"]["decimal"])
    high = np.inf if blank["high"] is None else float(blank["high"]["decimal"])
    near = [
        true_value
        for true_value in true_values
        if abs(true_value - float(number)) <= half + PEER_RELATIVE_ERROR * abs(true_value)
    ]
    return not near or any(
        low - PEER_RELATIVE_ERROR * abs(true_value)
        <= true_value
        <= high + PEER_RELATIVE_ERROR * abs(true_value)
        for true_value in near
    )


def run_printout_trial(printed, seed):
    """Count the outcomes of checking `printed` unchanged, with blanks, and with one typo."""
    rng, counts = random.Random(seed), Counter(printouts=1)
    clean = es.audit(text=printed.text)
    counts["false alarms"] = int(clean.status != 0 or bool(clean.findings))
    unchecked = {(item.line, item.text) for item in clean.unchecked}
    locations = list(locate_printed_numbers(printed.text))
    counts["figures"] = len(locations)
    locations = [index for index in locations if (index[0], index[2]) not in unchecked]
    counts["checkable"] = len(locations)
    if not locations:
        return counts

    gaps = sorted(rng.sample(locations, min(len(locations), rng.randint(1, 6))))
    completed = es.complete(text=replace_spans(printed.text, [(line, span, "?") for line, span, _ in gaps]))
    blanks = completed.to_dict()["blanks"]
    counts["blanks"] = len(gaps)
    counts["blanks lost"] = abs(len(gaps) - len(blanks))
    counts["false contradictions"] = int(completed.status == 1)
    for blank, (_, _, number) in zip(blanks, gaps, strict=False) if len(gaps) == len(blanks) else ():
        counts["blanks filled"] += blank["value"] is not None
        counts["ranges that miss"] += not contains_true_value(blank, number, printed.true_values)

    line, span, number = rng.choice(locations)
    if (wrong := insert_typo(number, rng)) is not None:
        findings = es.audit(text=replace_spans(printed.text, [(line, span, wrong)])).findings
        erroneous = [(item.line, item.printed) for item in findings if item.verdict == "wrong"]
        counts["slips"] = 1
        counts["slips caught"] = int(bool(erroneous))
        counts["slips rightly blamed"] = int(erroneous == [(line, wrong)])
    return counts
