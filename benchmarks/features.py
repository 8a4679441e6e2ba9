"""Time each method through the command and through Python, at a usual size and at ten times that, beside R.

    python -m benchmarks.features [TEXT]      # only the rows whose name contains TEXT

Times are processor time, to the text report. A command's includes its start-up, and R's is left out if
Rscript or a package is missing.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

import exactstat as es

# A child's peak memory starts at its parent's, so a small process starts each command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""

rng = np.random.default_rng(0)


@dataclass(frozen=True)
class Feature:
    """`generate_data` takes the multiple of the usual size. `r_code` reads the data frame `d`."""

    name: str
    generate_data: Callable[[int], dict[str, np.ndarray]]
    command: str
    formula: str
    keywords: dict[str, object] = field(default_factory=dict)
    r_code: str | None = None

    def build_command(self, path):
        options = []
        for name, value in self.keywords.items():
            options += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return [sys.executable, "-m", "exactstat", self.command, path, self.formula, *options]


def generate_regression(row_count, predictor_count):
    predictors = rng.normal(100, 10, (predictor_count, row_count)).round(2)
    response = (predictors[:5].sum(axis=0) + rng.normal(0, 10, row_count)).round(2)
    return {"y": response, **{f"x{index}": column for index, column in enumerate(predictors)}}


def generate_layout(rows, names):
    """Return factors with the integer levels in `rows`, written as text, and a response."""
    effects = sum(rng.normal(0, 2, column.max() + 1)[column] for column in rows.T)
    factors = {
        name: np.char.add(name, column.astype(str)) for name, column in zip(names, rows.T, strict=True)
    }
    return factors | {"y": (effects + rng.normal(50, 5, len(rows))).round(2)}


def generate_factorial(replicate_count, extra_row_count=0, **level_counts):
    """Return a balanced factorial, which `extra_row_count` rows in random cells unbalance."""
    cells = np.array(list(product(*map(range, level_counts.values()))))
    extra_rows = cells[rng.integers(len(cells), size=extra_row_count)]
    return generate_layout(np.vstack([*[cells] * replicate_count, extra_rows]), level_counts)


def generate_incomplete_blocks(repetition_count):
    """Return seven treatments in blocks of three, with each pair together `repetition_count` times."""
    rows = [((block + shift) % 7, block) for block in range(7 * repetition_count) for shift in (0, 1, 3)]
    return generate_layout(np.array(rows), "tb")


def generate_doses(scale):
    data = generate_factorial(6 * scale, g=5)
    return data | {"g": 10 * np.unique(data["g"], return_inverse=True)[1]}


def define_regression(name, keywords, r_code, predictor_count=5):
    def generate_data(scale):
        return generate_regression(100 * scale, predictor_count)

    return Feature(name, generate_data, "regress", "y ~ .", keywords, f"m <- lm(y ~ ., d); {r_code}")


def define_pairs(method, r_code, **keywords):
    def generate_data(scale):
        return generate_factorial(6, 3 * scale, g=5 * scale)

    return Feature(
        f"{method}, 5 groups", generate_data, "anova", "y ~ g", {"pairs": method, **keywords}, r_code
    )


FEATURES = [
    Feature(
        "two random factors, 10 × 3",
        lambda scale: generate_factorial(2, a=10 * scale, b=3),
        *("anova", "y ~ a*b", {"random": "a,b"}, "summary(aov(y ~ a*b, d))"),
    ),
    Feature(
        "the same, unbalanced",
        lambda scale: generate_factorial(2, 7 * scale, a=10 * scale, b=3),
        *("anova", "y ~ a*b", {"random": "a,b"}, "summary(aov(y ~ a*b, d))"),
    ),
    Feature(
        "split plot, 4 blocks",
        lambda scale: generate_factorial(1, r=4 * scale, a=3, b=4),
        *("anova", "y ~ a*b + Error(r/a)", {}, "summary(aov(y ~ a*b + Error(r/a), d))"),
    ),
    Feature(
        "effects of a 2⁵ design",
        lambda scale: generate_factorial(scale, **dict.fromkeys("abcde", 2)),
        *("anova", "y ~ a*b*c*d*e", {"effects": True}, "summary(lm(y ~ a*b*c*d*e, d))"),
    ),
    Feature(
        "7 incomplete blocks", generate_incomplete_blocks, "anova", "y ~ t + b", {}, "drop1(lm(y ~ t + b, d))"
    ),
    Feature(
        "nonadditivity, 6 blocks",
        lambda scale: generate_factorial(1, a=4, b=6 * scale),
        *("anova", "y ~ a + b", {"nonadditivity": True}),
        "m <- lm(y ~ a + b, d); anova(update(m, ~ . + I(fitted(m)^2)))",
    ),
    define_pairs(
        "dunnett", "summary(multcomp::glht(aov(y ~ g, d), multcomp::mcp(g = 'Dunnett')))", control="g0"
    ),
    define_pairs("benjamini-hochberg", "pairwise.t.test(d$y, d$g, 'BH')"),
    Feature(
        "trend, 30 rows", generate_doses, "anova", "y ~ g", {"trend": True}, "summary(lm(y ~ ordered(g), d))"
    ),
    Feature(
        "simple effects at 3 levels",
        lambda scale: generate_factorial(4, a=4, b=3 * scale),
        *("anova", "y ~ a*b", {"by": "b", "pairs": "tukey"}),
        "lapply(split(d, d$b), function(s) TukeyHSD(aov(y ~ a, s)))",
    ),
    Feature(
        "t test, 40 rows",
        lambda scale: generate_factorial(20 * scale, g=2),
        "ttest",
        "y ~ g",
        {},
        "t.test(y ~ g, d)",
    ),
    Feature(
        "estimability, 4 × 5",
        lambda scale: generate_factorial(1, a=4, b=5 * scale),
        *("estimable", "y ~ a + b", {"function": "a[a0] - a[a1]"}),
    ),
    define_regression("weights, 100 × 5", {"weights": "1/x0"}, "summary(update(m, weights = 1/x0))"),
    define_regression("robust errors, 100 × 5", {"robust": "hc3"}, "sandwich::vcovHC(m)"),
    define_regression("stepwise, 100 × 10", {"select": "stepwise"}, "step(m)", 10),
    define_regression("all subsets, 100 × 10", {"select": "all"}, "leaps::regsubsets(y ~ ., d)", 10),
    define_regression(
        "stepwise by PRESS, 100 × 10", {"select": "stepwise", "criterion": "press"}, "step(m)", 10
    ),
    define_regression("Box-Cox, 100 × 5", {"box_cox": True}, "MASS::boxcox(m, plotit = FALSE)"),
    define_regression("diagnostics, 100 × 5", {"diagnostics": True}, "influence.measures(m)"),
    define_regression(
        "confidence band, calibration, 100 × 1",
        {"predict": "x0=100", "family": "working-hotelling", "calibrate": 100},
        "predict(m, data.frame(x0 = 100), interval = 'confidence')",
        1,
    ),
]

# Commands without data, with the R code for the same result.
CALCULATIONS = {
    "power one-way means=11,12,15,18 sd=3 power=0.9": "power.anova.test(4, NULL, 10, 9, power = 0.9)",
    "power one-way means=11,12,15,18 sd=30 power=0.9": "power.anova.test(4, NULL, 10, 900, power = 0.9)",
    "power paired sd=5 n=20 power=0.8": "power.t.test(20, NULL, 5, power = 0.8, type = 'paired')",
    "critical t(12,ncp=1.5) 0.05": "qt(0.95, 12, 1.5)",
    "critical t(120,ncp=15) 0.05": "qt(0.95, 120, 15)",
    "derive Var(b) --use linear-model": None,
    "derive E[SSTR] --use one-way": None,
    "exercise factorial --count 20 --seed 1": None,
    "exercise factorial --count 200 --seed 1": None,
}


def measure_process(arguments):
    """Return the processor seconds and the peak megabytes of a command, or None if it fails."""
    launcher = subprocess.run([sys.executable, "-S", "-c", LAUNCHER, *arguments], capture_output=True)
    return None if launcher.returncode else tuple(map(float, launcher.stdout.split()))


def format_command_columns(arguments, r_code):
    usage = measure_process(arguments)
    if usage is None:
        raise SystemExit(f"This command failed: {' '.join(map(str, arguments))}")
    r_usage = measure_process(["Rscript", "-e", r_code]) if r_code and shutil.which("Rscript") else None
    return "".join(
        f"{'':17}" if entry is None else f"{entry[0]:7.2f} s{entry[1]:5.0f} MB" for entry in (usage, r_usage)
    )


def write_csv(data, path):
    np.savetxt(path, np.array(list(data.values()), str).T, "%s", ",", header=",".join(data), comments="")


def time_feature(feature, scale, path):
    write_csv(feature.generate_data(scale), path)
    r_code = feature.r_code and f"d <- read.csv('{path}', stringsAsFactors = TRUE); {feature.r_code}"
    return format_command_columns(feature.build_command(path), r_code)


def main():
    name_filter = sys.argv[1] if len(sys.argv) > 1 else ""
    features = [feature for feature in FEATURES if name_filter in feature.name]
    print(f"{'':50}{'command':>17}{'R':>17}{'Python':>10}")
    with TemporaryDirectory() as directory:
        path = Path(directory, "data.csv")
        for feature, scale in product(features, (1, 10)):
            columns, run_feature = time_feature(feature, scale, path), getattr(es, feature.command)
            # The first call loads the modules. The second has fresh data, so that no result is cached.
            if scale == 1:
                str(run_feature(path, feature.formula, **feature.keywords))
            data, start = feature.generate_data(scale), process_time()
            str(run_feature(data, feature.formula, **feature.keywords))
            name = feature.name if scale == 1 else f"    × {scale}"
            print(f"{name:50}{columns}{process_time() - start:8.3f} s", flush=True)
    for text, r_code in CALCULATIONS.items():
        if name_filter in text:
            columns = format_command_columns([sys.executable, "-m", "exactstat", *text.split()], r_code)
            print(f"{text:50}{columns}", flush=True)


if __name__ == "__main__":
    main()
