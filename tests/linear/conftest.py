import pytest

from exactstat.linear.decomposition import interval_inverse, inverse


@pytest.fixture
def deferred_inverse(monkeypatch):
    """Make a small model take the paths of one that is too wide for an exact inverse."""
    monkeypatch.setattr(interval_inverse, "MAX_CHEAP_INVERSE_SIZE", 0)
    monkeypatch.setattr(inverse, "MAX_EXACT_INVERSE_BITS", 0)
    monkeypatch.setattr(inverse, "MAX_SHORT_SSE_BITS", 0)
