"""Working space that a thread reuses, since the first touch of fresh memory is slow."""

import threading

import numpy as np
from numpy.typing import DTypeLike

from textsift.arrays import Array


class Scratch(threading.local):
    def __init__(self) -> None:
        self._buffers: dict[str, Array] = {}

    def take(self, name: str, size: int, dtype: DTypeLike) -> Array:
        """Uninitialised, and valid until this thread next takes the same name."""
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = np.empty(size + size // 4, dtype)
        return self._buffers[name][:size]

    def zeros(self, name: str, size: int, dtype: DTypeLike) -> Array:
        """Zeros, provided that each user leaves them so."""
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = np.zeros(size, dtype)
        return self._buffers[name][:size]
