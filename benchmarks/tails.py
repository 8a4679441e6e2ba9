"""Time tail areas and critical values, beside SciPy's floating-point ones. Each run starts uncached.

Run with: python benchmarks/tails.py
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from time import perf_counter

import numpy as np
from scipy import stats

from exactstat.arithmetic.rounding import round_value
from exactstat.arithmetic.value import Rational
from exactstat.distributions import StudentizedRange, T, bounds, distribution, gamma_beta, range_integrals

GROUP_SIZE = 20


def measure_best_time(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        for module in (bounds, distribution, gamma_beta, range_integrals):
            for function in vars(module).values():
                if hasattr(function, "cache_clear"):
                    function.cache_clear()
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def compute_t_tails(ratios: np.ndarray, df: int) -> None:
    for ratio in ratios:
        round_value(T(df).sf(Rational(int(ratio**2 * 10**9), 10**9).sqrt()), 15)
    round_value(T(df).isf(Rational(1, 40)), 15)


def compute_scipy_t_tails(ratios: np.ndarray, df: int) -> None:
    stats.t.sf(ratios, df), stats.t.isf(0.025, df)


def compute_tukey_tails(groups: np.ndarray, digits: int) -> None:
    studentized = StudentizedRange(len(groups), groups.size - len(groups))
    error = np.sqrt(groups.var(axis=1, ddof=1).mean() / GROUP_SIZE)
    for first, second in combinations(groups.mean(axis=1), 2):
        round_value(studentized.sf(Rational(int(abs(first - second) / error * 10**9), 10**9)), digits)
    round_value(studentized.isf(Rational(1, 20)), digits)


def run_scipy_tukey(groups: np.ndarray) -> None:
    stats.tukey_hsd(*groups).confidence_interval()


def main() -> None:
    random = np.random.default_rng(1)
    print(f"{'Work':<48}{'exactstat':>12}{'SciPy':>12}")

    def print_timing(
        name: str, function: Callable[[], object], peer_function: Callable[[], object] | None
    ) -> None:
        peer = f"{measure_best_time(peer_function, 2) * 1000:.1f} ms" if peer_function else ""
        print(f"{name:<48}{measure_best_time(function) * 1000:>9.1f} ms{peer:>12}")

    for count, df in ((101, 19_899), (11, 989), (11, 999_989)):
        ratios = np.exp(random.uniform(-2, 5, count))
        name = f"{count} t tails and a critical value, {df:,} df"
        print_timing(name, partial(compute_t_tails, ratios, df), partial(compute_scipy_t_tails, ratios, df))
    for count, digits in ((10, 6), (10, 12), (100, 6)):
        groups = random.normal(size=(count, GROUP_SIZE)) + random.normal(size=(count, 1)) / 2
        peer = partial(run_scipy_tukey, groups) if count == 10 else None
        print_timing(
            f"Tukey, {count} groups, {digits} digits", partial(compute_tukey_tails, groups, digits), peer
        )


if __name__ == "__main__":
    main()
