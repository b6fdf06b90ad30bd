import pytest

from textsift.streaming import spill
from textsift.training.footprint import Budget


@pytest.fixture
def cramped(monkeypatch):
    """Leaves room for about 100 KB of rows, so that small files are really streamed."""
    monkeypatch.setattr(Budget, "share_that_fits", lambda self, size, *_: 1e5 / size)
    monkeypatch.setattr(Budget, "sample_share", lambda self, size, *_: 1e5 / size)
    monkeypatch.setattr(Budget, "bucket", 100_000)
    monkeypatch.setattr(spill, "_FILES_IN_A_BUCKET", 5)
