"""Ends the program on a signal: as an exception, which removes half-written files on its way."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [own for own in signal.Signals if own.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_TIDY, _REMINDERS = 10, 40


def _insist(number: int) -> None:
    """An exception in a finaliser or in the compiler is lost, and may leave a lock held."""
    for _ in range(_REMINDERS):
        time.sleep(_SECONDS_TO_TIDY / _REMINDERS)
        signal.raise_signal(number)
    os._exit(128 + number)


def _on_its_way_out() -> bool:
    error = sys.exception()
    while error is not None and not isinstance(error, SystemExit):
        error = error.__context__
    return error is not None


@contextmanager
def ending_on_signals() -> Iterator[None]:
    received: list[int] = []
    finished = False

    def end(number: int, _: object) -> None:
        if not received:
            received.append(number)
            sys.unraisablehook = lambda _: None
            threading.Thread(target=_insist, args=[number], daemon=True).start()
        if not (finished or _on_its_way_out()):
            sys.exit(128 + number)

    heeded = [own for own in _SIGNALS if signal.getsignal(own) != signal.SIG_IGN]  # As with nohup.
    before = {own: signal.signal(own, end) for own in heeded}
    try:
        yield
    finally:
        finished = True
        if received:  # Any other error on the way was its doing.
            sys.exit(128 + received[0])
        for own, handler in before.items():
            signal.signal(own, handler)
