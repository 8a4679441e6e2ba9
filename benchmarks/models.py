"""Fits and tables beside their floating-point peers, in one run.

    python benchmarks/models.py [TEXT] [--cpu]

TEXT selects the rows whose name contains it. --cpu measures processor time, for a busy machine.
The rows against R need Rscript with data.table, and are skipped without Rscript.

exactstat is timed to its JSON at 15 digits, so every p value and interval is worked out and rounded.
The peer is timed to the same quantities. Each figure is the best of several runs, each on fresh data.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
import sympy
from scipy import stats

import exactstat as es

RUNS = 50
# No further run of a case starts after it has taken this long.
CASE_SECONDS = 3

SCRIPT = """
import sys, pandas, statsmodels.api as sm
data = pandas.read_csv(sys.argv[1])
print(sm.OLS(data.pop("y"), sm.add_constant(data)).fit().summary())
"""

R_SCRIPT = "print(summary(lm(y ~ ., {reader}(commandArgs(TRUE)))))"

rng = np.random.default_rng()


def generate_regression_data(rows, columns, decimal_places=2):
    x = rng.normal(50, 10, (columns, rows))
    y = rng.normal(size=columns) @ x + rng.normal(0, 30, rows)
    frame = pd.DataFrame({"y": y} | {f"x{i}": column for i, column in enumerate(x)})
    return frame if decimal_places is None else frame.round(decimal_places)


def add_response(frame):
    effects = sum(rng.normal(0, 0.5, frame[name].max() + 1)[frame[name]] for name in frame)
    return frame.assign(y=(rng.normal(50, 10, len(frame)) + effects).round(2))


def generate_factor_data(rows, **levels):
    return add_response(
        pd.DataFrame({name: rng.integers(count, size=rows) for name, count in levels.items()})
    )


def generate_block_data(blocks, treatments):
    return add_response(
        pd.DataFrame({"t": np.tile(range(treatments), blocks), "b": np.repeat(range(blocks), treatments)})
    )


def run_regression(frame):
    return es.regress(frame, "y ~ .").to_dict()


def fit_statsmodels(frame):
    return sm.OLS(frame["y"], sm.add_constant(frame.drop(columns="y"), has_constant="add")).fit()


def summarize_fit(fit):
    return fit.params, fit.bse, fit.pvalues, fit.conf_int(), fit.rsquared_adj, fit.f_pvalue


def run_peer_regression(frame):
    return summarize_fit(fit_statsmodels(frame))


def run_peer_sequential(frame):
    fit = smf.ols("y ~ " + " + ".join(frame.columns[1:]), frame).fit()
    return sm.stats.anova_lm(fit, typ=1), summarize_fit(fit)


def solve_normal_equations(frame):
    rows = [[sympy.Rational(round(cell * 100), 100) for cell in row] for row in frame.to_numpy().tolist()]
    y, x = sympy.Matrix([row[0] for row in rows]), sympy.Matrix([[1, *row[1:]] for row in rows])
    inverse, xty = (x.T * x).inv(), x.T * y
    return inverse, y.dot(y) - xty.dot(inverse * xty)


def run_peer_one_way(frame):
    groups = frame.groupby("g")["y"]
    return groups.agg(["size", "mean", "var"]), stats.f_oneway(*(group.to_numpy() for _, group in groups))


def run_peer_tukey(frame):
    return stats.tukey_hsd(*(group for _, group in frame.groupby("g")["y"])).confidence_interval()


def run_peer_diagnostics(frame):
    fit = fit_statsmodels(frame)
    influence = fit.get_influence()
    inner = influence.resid_studentized_internal
    studentized = inner * np.sqrt((fit.df_resid - 1) / (fit.df_resid - inner**2))
    cook = inner**2 * influence.hat_matrix_diag / (1 - influence.hat_matrix_diag) / len(fit.params)
    return studentized, cook


def build_anova_runners(formula):
    return (
        lambda frame: es.anova(frame, formula).to_dict(),
        lambda frame: sm.stats.anova_lm(smf.ols(formula, frame).fit(), typ=2),
    )


def write_csv(frame):
    path = Path(TEMPORARY_DIRECTORY.name, "data.csv")
    frame.to_csv(path, index=False)
    return path


def run_process(*arguments):
    subprocess.run(list(map(str, arguments)), stdout=subprocess.DEVNULL, check=True)


def run_command(path):
    run_process(sys.executable, "-m", "exactstat", "regress", path, "y ~ .", "--digits", 15)


def build_r_case(rows, columns, reader):
    return (
        lambda: write_csv(generate_regression_data(rows, columns)),
        run_command,
        lambda path: run_process("Rscript", "-e", R_SCRIPT.format(reader=reader), path),
    )


TEMPORARY_DIRECTORY = tempfile.TemporaryDirectory()
REGRESSIONS = (run_regression, run_peer_regression)
COMMANDS = (run_command, lambda path: run_process(sys.executable, "-c", SCRIPT, path))

CASES = {
    "1,000,000 × 10": (lambda: generate_regression_data(10**6, 10), *REGRESSIONS),
    "10,000,000 × 10": (lambda: generate_regression_data(10**7, 10), *REGRESSIONS),
    "20,000 × 100": (lambda: generate_regression_data(20_000, 100), *REGRESSIONS),
    "20,000 × 200": (lambda: generate_regression_data(20_000, 200), *REGRESSIONS),
    "30 × 2": (lambda: generate_regression_data(30, 2), *REGRESSIONS),
    "30 × 2, against a formula": (
        lambda: generate_regression_data(30, 2),
        run_regression,
        lambda frame: summarize_fit(smf.ols("y ~ x0 + x1", frame).fit()),
    ),
    "1,000,000 × 10, full-precision floats": (
        lambda: generate_regression_data(10**6, 10, None),
        *REGRESSIONS,
    ),
    "1,000 × 10, against sympy": (
        lambda: generate_regression_data(1000, 10),
        run_regression,
        solve_normal_equations,
    ),
    "one-way, 1,000,000 rows in 1,000 groups": (
        lambda: generate_factor_data(10**6, g=1000),
        lambda frame: es.anova(frame, "y ~ g").to_dict(),
        run_peer_one_way,
    ),
    "2,000 blocks × 5 treatments": (
        lambda: generate_block_data(2000, 5),
        *build_anova_runners("y ~ C(t) + C(b)"),
    ),
    "4 × 5 × 6 factorial, 100,000 rows": (
        lambda: generate_factor_data(10**5, a=4, b=5, c=6),
        *build_anova_runners("y ~ C(a)*C(b)*C(c)"),
    ),
    "unbalanced 2⁶ factorial, 1,000 rows": (
        lambda: generate_factor_data(1000, **dict.fromkeys("abcdef", 2)),
        *build_anova_runners("y ~ C(a)*C(b)*C(c)*C(d)*C(e)*C(f)"),
    ),
    "Type I, 2,000 × 100": (
        lambda: generate_regression_data(2000, 100),
        lambda frame: es.regress(frame, "y ~ .", ss=1).to_dict(),
        run_peer_sequential,
    ),
    "one-way, 15 rows": (lambda: generate_block_data(5, 3), *build_anova_runners("y ~ C(t)")),
    "Tukey, 10 groups": (
        lambda: generate_factor_data(200, g=10),
        lambda frame: es.anova(frame, "y ~ g").pairs("tukey").to_dict(6),
        run_peer_tukey,
    ),
    "diagnostics, 100,000 × 10": (
        lambda: generate_regression_data(10**5, 10),
        lambda frame: es.regress(frame, "y ~ .").diagnostics().decimals(),
        run_peer_diagnostics,
    ),
    "command, CSV of 1,000,000 × 11": (lambda: write_csv(generate_regression_data(10**6, 10)), *COMMANDS),
    "command, 10 rows": (lambda: write_csv(generate_regression_data(10, 1)), *COMMANDS),
}
if shutil.which("Rscript"):
    CASES["command, CSV of 1,000,000 × 11, against R"] = build_r_case(10**6, 10, "data.table::fread")
    CASES["command, 25 rows, against R"] = build_r_case(25, 1, "read.csv")


def read_processor_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure_seconds(work, data):
    read_clock = read_processor_seconds if "--cpu" in sys.argv else time.perf_counter
    start = read_clock()
    work(data)
    return read_clock() - start


def main():
    name_filter = next((argument for argument in sys.argv[1:] if argument != "--cpu"), "")
    print(f"{os.cpu_count()} cores\n{'':42}{'exactstat':>12}{'peer':>12}{'speed-up':>10}")
    # A slow case runs only once, so the modules are loaded first.
    for work in build_anova_runners("y ~ C(t) + C(b)"):
        work(generate_block_data(5, 3))
    for name, (generate_data, *runners) in CASES.items():
        if name_filter not in name:
            continue
        times = []
        while len(times) < RUNS and np.sum(times) < CASE_SECONDS:
            data = generate_data()
            times.append([measure_seconds(work, data) for work in runners])
        seconds, peer_seconds = np.min(times, axis=0)
        print(
            f"{name:42}{seconds * 1000:9,.1f} ms{peer_seconds * 1000:9,.1f} ms{peer_seconds / seconds:9.1f}×",
            flush=True,
        )


if __name__ == "__main__":
    main()
