"""Work budgets. They count operations instead of seconds, so verdicts are machine-independent."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class BudgetExceededError(Exception):
    pass


class UnsupportedExpressionError(Exception):
    """An expression is outside the supported fragment. The message gives the reason."""


_remaining_units: ContextVar[list[int] | None] = ContextVar("remaining_units", default=None)


def charge_budget(units: int) -> None:
    """Deduct `units` from the current budget. A unit is about one multiplication of two terms."""
    remaining = _remaining_units.get()
    if remaining is not None:
        remaining[0] -= units
        if remaining[0] < 0:
            raise BudgetExceededError


@contextmanager
def limit_work(units: int) -> Iterator[None]:
    """Limit the enclosed work to `units`. It is also charged to, and capped by, any enclosing budget."""
    outer_remaining = _remaining_units.get()
    limit = units if outer_remaining is None else min(units, outer_remaining[0])
    remaining = [limit]
    token = _remaining_units.set(remaining)
    try:
        yield
    finally:
        _remaining_units.reset(token)
        if outer_remaining is not None:
            outer_remaining[0] -= limit - remaining[0]
