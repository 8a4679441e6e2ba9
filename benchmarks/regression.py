"""Time selection, robust errors, weights and Box-Cox, from arrays to the report, in processor time.

Run with: python benchmarks/regression.py
"""

from time import process_time

import numpy as np

import exactstat as es

# The rows, the predictors and the keywords of each run.
RUNS = [
    (1000, 15, {"select": "all"}),
    (1000, 20, {"select": "all"}),
    (1000, 40, {"select": "backward"}),
    (10_000, 10, {"robust": "hc3"}),
    (1000, 5, {"weights": "1/x0^2"}),
    (1_000_000, 10, {"weights": "x0"}),
    (1000, 5, {"box_cox": True}),
]


def generate_data(row_count: int, predictor_count: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    predictors = rng.normal(100, 10, (predictor_count, row_count)).round(2)
    response = (predictors[:5].sum(axis=0) + rng.normal(0, 10, row_count)).round(2)
    return {"y": response, **{f"x{index}": column for index, column in enumerate(predictors)}}


def main() -> None:
    str(es.regress(generate_data(10, 2), "y ~ .", select="all"))
    for row_count, predictor_count, keywords in RUNS:
        data, start = generate_data(row_count, predictor_count), process_time()
        str(es.regress(data, "y ~ .", **keywords))
        print(f"{row_count:>10,} × {predictor_count:<4}{keywords!s:<26}{process_time() - start:6.2f} s")


if __name__ == "__main__":
    main()
