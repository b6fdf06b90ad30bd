"""Keeps requests within the limits for a second and for a day."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep

from textsift.data.rotten_tomatoes.journal import Journal

PER_SECOND, PER_DAY = 5, 10_000
_DAY = 24 * 60 * 60


class LimitReached(Exception):
    """No more can be asked for now. The message says why, and until when."""


class Pace:
    def __init__(self, journal: Journal) -> None:
        self.requests = 0
        self._journal = journal
        # Any 24 hours count as a day, since the hour at which the service resets is unknown.
        self._today = deque(journal.requests_since(time.time() - _DAY))
        self._answered: deque[float] = deque(maxlen=PER_SECOND)
        # The run before this one may have just used up its second.
        rest = min(1, self._today[-1] + 2 - time.time()) if self._today else 0
        self._next = time.monotonic() + rest

    def _check_day(self) -> None:
        while self._today and self._today[0] <= time.time() - _DAY:
            self._today.popleft()
        if len(self._today) >= PER_DAY:
            free = time.strftime("%Y-%m-%d %H:%M", time.localtime(self._today[-1] + _DAY + 60))
            raise LimitReached(
                f"The daily limit of {PER_DAY:,} requests is reached, and is renewed by {free}."
            )

    @contextmanager
    def request(self) -> Iterator[None]:
        """Waits for a turn. A request counts before it is sent, in case the run is killed."""
        self._check_day()
        if len(self._answered) == PER_SECOND:
            # Timed from the answer, as delays on the way can bunch evenly sent requests.
            self._next = max(self._next, self._answered[0] + 1)
        sleep(max(0, self._next - time.monotonic()))
        self._next = time.monotonic() + 1 / PER_SECOND
        self._today.append(time.time())
        self._journal.add_request(self._today[-1])
        self.requests += 1
        try:
            yield
        finally:
            self._answered.append(time.monotonic())
