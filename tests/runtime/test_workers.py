import os
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import pytest

from textsift.runtime.workers import Workers


def test_results_keep_their_order_and_progress_reaches_the_end():
    seen = []
    workers = Workers(3, lambda stage, share: seen.append((stage, share)))
    workers.begin("Squaring")
    assert workers.map(lambda number: number**2, range(4)) == [0, 1, 4, 9]
    assert seen == [("Squaring", share) for share in (None, 0.25, 0.5, 0.75, 1)]


def test_a_failure_stops_work_that_is_under_way():
    workers, started, stopped = Workers(2), threading.Event(), []

    def work(number):
        if number == 0:
            started.wait()
            raise ValueError("first")
        started.set()
        try:
            while True:
                workers.check()
        except CancelledError:
            stopped.append(number)

    with pytest.raises(ValueError, match="first"):
        workers.map(work, range(2))
    assert stopped == [1]


def test_compiling_is_announced_once(tmp_path):
    command = [sys.executable, "-c", "from textsift.text.tokens import tokenize; tokenize('a')"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.run(command, env=environment, capture_output=True, check=True) for _ in range(2)
    ]
    assert [run.stderr.count(b"Compiling") for run in runs] == [1, 0]
