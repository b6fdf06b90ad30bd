"""The compiler's options, set once for every kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

from textsift.errors import notify

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so reference counting (`_nrt`) would only slow their inner calls.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_NOT_KEPT = "Compiling for this processor. To keep the result, set NUMBA_CACHE_DIR to a folder."

signed = cast(Callable[[Any], int], np.int64)
"""In a kernel `int` leaves an unsigned value unsigned, and mixing the two gives a float."""


class _Cache(caching.FunctionCache):
    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run some seconds, and no more.
            super().save_overload(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _CompileNotice.message = _NOT_KEPT
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A subkernel that does little with many arrays. A call would copy seven words for each."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    )


class _CompileNotice(event.Listener):
    """Explains the pause of a first run. Loading from the cache raises no compile event."""

    given = False
    message = "Compiling for this processor: a few seconds, once for each kind of job."

    def on_start(self, happening: Any) -> None:
        ours = happening.data["dispatcher"].py_func.__module__.startswith("textsift.")
        if ours and not self.given:
            self.given = True
            notify(self.message)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
