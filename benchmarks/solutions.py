"""Time worked solutions, from the data to the text, after import. The mark is 100 ms at textbook size."""

import time
from collections.abc import Callable
from statistics import median

import numpy as np

import exactstat as es
from exactstat.api.examples import example
from exactstat.examples import DATA_SETS

RUNS = 5
LARGE = 1_000_000


def measure_milliseconds(work: Callable[[], object]) -> tuple[float, float]:
    """Time `work`: its first run, which fills the caches, and the median of the later runs."""
    times = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return times[0], median(times[1:])


def main() -> None:
    random = np.random.default_rng(0)
    x = random.integers(0, 10_000, LARGE)
    large = {"x": x, "y": 3 * x + random.integers(0, 9_000, LARGE)}
    chemtech = example("chemtech").path

    # Load the code, on a problem that shares no critical value with those that are timed.
    es.regress({"x": [1, 2, 4, 5], "y": [1, 3, 2, 6]}, "y ~ x").steps().render("html")
    es.anova(chemtech, "units ~ method", alpha="0.2").steps().render()

    cases = {f"example {name}": lambda name=name: example(name).steps().render() for name in DATA_SETS}
    cases["chemtech, Tukey"] = lambda: es.anova(chemtech, "units ~ method", pairs="tukey").steps().render()
    cases["sales, HTML with plots"] = lambda: example("sales").steps().render("html")
    cases[f"{LARGE:,} rows"] = lambda: es.regress(large, "y ~ x").steps().render()
    cases[f"{LARGE:,} rows, HTML with plots"] = lambda: es.regress(large, "y ~ x").steps().render("html")

    print(f"{'Solution':<34}{'First (ms)':>12}{'Later (ms)':>12}")
    for name, work in cases.items():
        first, later = measure_milliseconds(work)
        print(f"{name:<34}{first:>12.0f}{later:>12.0f}")


if __name__ == "__main__":
    main()
