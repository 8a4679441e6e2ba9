"""Time the command on the slowest inputs within the limits, in processor time.

python -m benchmarks.limits [TEXT]      # only the rows whose name contains TEXT
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.features import (
    Feature,
    generate_factorial,
    generate_layout,
    generate_regression,
    rng,
    time_feature,
)

NINE_FACTORS = dict.fromkeys("abcdefghi", 2)
TEN_FACTORS = dict.fromkeys("abcdefghij", 2)


def generate_incomplete_replicates(treatment_count, block_size, replicate_count):
    """Return replicates of all the treatments, each split at random into blocks of `block_size`."""
    treatments = np.concatenate([rng.permutation(treatment_count) for _ in range(replicate_count)])
    return generate_layout(np.column_stack([treatments, np.arange(len(treatments)) // block_size]), "tb")


FEATURES = [
    *(
        Feature(
            f"unbalanced 2⁹ factorial, --ss {ss}",
            lambda _: generate_factorial(2, 200, **NINE_FACTORS),
            *("anova", "y ~ " + "*".join(NINE_FACTORS), {"ss": ss}),
        )
        for ss in (1, 2, 3)
    ),
    Feature(
        "Games-Howell, 100 groups",
        lambda _: generate_factorial(5, 1000, g=100),
        *("anova", "y ~ g", {"pairs": "games-howell"}),
    ),
    Feature(
        "Tukey, 200 groups",
        lambda _: generate_factorial(5, 1000, g=200),
        "anova",
        "y ~ g",
        {"pairs": "tukey"},
    ),
    Feature(
        "diagnostics, two 900-level factors",
        lambda _: generate_layout(rng.integers(900, size=(9000, 2)), "ab"),
        *("anova", "y ~ a + b", {"diagnostics": True}),
    ),
    Feature("regression, 3,000 × 999", lambda _: generate_regression(3000, 999), "regress", "y ~ ."),
    Feature(
        "diagnostics in JSON, 20,000 × 5",
        lambda _: generate_regression(20_000, 5),
        *("regress", "y ~ .", {"diagnostics": True, "format": "json"}),
    ),
    *(
        Feature(name, lambda _, shape=shape: generate_regression(*shape), "regress", "y ~ .", keywords)
        for name, shape, keywords in (
            ("diagnostics, 1,000 × 300", (1000, 300), {"diagnostics": True}),
            ("HC3, 100,000 × 10", (100_000, 10), {"robust": "hc3"}),
            ("estimated weights, 100,000 × 5", (100_000, 5), {"estimate_weights": True}),
            ("Box-Cox, 100,000 × 5", (100_000, 5), {"box_cox": True}),
            ("backward elimination, 1,000 × 100", (1000, 100), {"select": "backward"}),
        )
    ),
    Feature(
        "unbalanced random effects, 500 × 100",
        lambda _: generate_layout(rng.integers((500, 100), size=(30_000, 2)), "ab"),
        *("anova", "y ~ a*b", {"random": "a,b"}),
    ),
    Feature(
        "nested random effects, 200 × 5 × 3",
        lambda _: generate_factorial(1, 2000, a=200, b=5, c=3),
        *("anova", "y ~ a/b/c", {"random": "a,b,c"}),
    ),
    Feature(
        "repeated measures, 500 subjects",
        lambda _: generate_factorial(1, s=500, a=3, b=4),
        *("anova", "y ~ a*b + Error(s/(a*b))"),
    ),
    Feature(
        "Tukey, 200 treatments in random blocks",
        lambda _: generate_incomplete_replicates(200, 10, 3),
        *("anova", "y ~ t + b", {"random": "b", "pairs": "tukey"}),
    ),
    Feature(
        "Duncan, 100 groups", lambda _: generate_factorial(5, g=100), "anova", "y ~ g", {"pairs": "duncan"}
    ),
    Feature(
        "effects of a 2¹⁰ design",
        lambda _: generate_factorial(1, **TEN_FACTORS),
        *("anova", "y ~ " + "*".join(TEN_FACTORS), {"effects": True}),
    ),
]


def main():
    name_filter = sys.argv[1] if len(sys.argv) > 1 else ""
    with TemporaryDirectory() as directory:
        for feature in FEATURES:
            if name_filter in feature.name:
                print(f"{feature.name:40}{time_feature(feature, 1, Path(directory, 'data.csv'))}", flush=True)


if __name__ == "__main__":
    main()
