"""Time from data to exact columns, beside pandas getting the same data to floats or codes.

Run with: python benchmarks/reading.py
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from exactstat.data.table import read_table

ROWS = 1_000_000


def measure_best_time(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def to_numbers(source: Any) -> None:
    table = read_table(source)
    for column in table.get_columns(table.names):
        column.to_numbers()


def to_factor(labels: Any) -> None:
    read_table({"g": labels}).get_column("g").to_factor()


def print_timing(work: str, function: Callable[[], object], peer: Callable[[], object] | None = None) -> None:
    beside = f"{1000 * measure_best_time(peer):10.1f}" if peer else ""
    print(f"{work:<52}{1000 * measure_best_time(function):10.1f}{beside}", flush=True)


def main() -> None:
    random = np.random.default_rng(1)
    full = {f"x{j}": random.normal(50, 10, ROWS) for j in range(11)}
    short = {name: values.round(2) for name, values in full.items()}
    many = pd.DataFrame(random.normal(50, 10, (20_000, 101)).round(2))
    groups = random.integers(0, 1000, ROWS)
    words = np.array([f"group {group}" for group in groups])

    print(f"{'Milliseconds':<52}{'exactstat':>10}{'pandas':>10}")
    print_timing("dict, 1,000,000 × 11, two decimals", partial(to_numbers, short))
    print_timing("pandas frame, the same", partial(to_numbers, pd.DataFrame(short)))
    print_timing("dict, 1,000,000 × 11, full precision", partial(to_numbers, full))
    print_timing("pandas frame, 20,000 × 101", partial(to_numbers, many))
    print_timing("dict of lists, 10 × 2", partial(to_numbers, {"x": list(range(10)), "y": [0.5] * 10}))
    for kind, labels in {"integers": groups, "numpy text": words, "pandas text": pd.Series(words)}.items():
        print_timing(f"1,000,000 labels, {kind}", partial(to_factor, labels), partial(pd.factorize, labels))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "data.csv")
        for kind, data in {"two decimals": short, "full precision": full}.items():
            pl.DataFrame(data).write_csv(path)
            print_timing(
                f"CSV, 1,000,000 × 11, {kind}", partial(to_numbers, path), partial(pd.read_csv, path)
            )


if __name__ == "__main__":
    main()
