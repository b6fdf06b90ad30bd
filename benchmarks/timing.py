"""Timing, for the benchmarks that run in one process."""

import time
from statistics import median


def timed(work, *arguments, repeats=1, **options):
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        result, started = None, time.perf_counter()
        result = work(*arguments, **options)
        times.append(time.perf_counter() - started)
    return median(times), result
