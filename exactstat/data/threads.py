"""Work on long columns on every core. numpy and polars release the GIL while they compute."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
lazy from concurrent.futures import ThreadPoolExecutor

lazy from threadpoolctl import ThreadpoolController

MIN_THREADED_ROW_COUNT = 100_000
THREAD_COUNT = min(os.process_cpu_count() or 1, 8)


def map_in_threads[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `function` of each of `items`, in order, or raise the exception of the first that fails."""
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        return list(pool.map(function, items))


def map_columns[T, R](function: Callable[[T], R], columns: Sequence[T], row_count: int) -> list[R]:
    """Return `function` of each of `columns`, in threads if `row_count` is large."""
    if row_count < MIN_THREADED_ROW_COUNT:
        return list(map(function, columns))
    return map_in_threads(function, columns)


def disable_blas_threads() -> AbstractContextManager[object]:
    """BLAS's own threads slow a small product: on a busy machine, a hundredfold."""
    limiter: AbstractContextManager[object] = _get_pool_controller().limit(limits=1, user_api="blas")
    return limiter


@cache
def _get_pool_controller() -> ThreadpoolController:
    return ThreadpoolController()
