"""Timing, of a function in this process or of a whole command."""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median


def timed(work, *arguments, repeats=1, **options):
    """The median time, and the last result."""
    times = []
    for _ in range(repeats):
        result, started = None, time.perf_counter()
        result = work(*arguments, **options)
        times.append(time.perf_counter() - started)
    return median(times), result


@dataclass(frozen=True)
class Run:
    started: float
    seconds: float
    megabytes: float
    """At the peak."""
    output: str


# A process inherits its parent's peak, so a small one stands between.
_WATCH = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(code)
"""


def measured(folder: Path, *command) -> Run:
    with tempfile.NamedTemporaryFile("r") as peak:
        watched = [sys.executable, "-Sc", _WATCH, peak.name, *map(str, command)]
        started = time.time()
        ended = subprocess.run(watched, cwd=folder, capture_output=True, text=True)
        if ended.returncode:
            raise RuntimeError(f"{command} failed: {ended.stderr}")
        return Run(started, time.time() - started, int(peak.read()) * 1024 / 1e6, ended.stdout)


def textsift(folder: Path, *arguments) -> Run:
    return measured(folder, sys.executable, "-m", "textsift", *arguments)
