import hashlib
import logging
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]


def _kernel_cache():
    """Numba misses an edit to a kernel's callee in another file, so each source gets its own."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for path in sorted((ROOT / "src").rglob("*.py")):
        if b"numba" in (source := path.read_bytes()) or b"runtime.jit" in source:
            digest.update(source)
    return str(ROOT / ".numba_cache" / digest.hexdigest()[:12])


os.environ["NUMBA_CACHE_DIR"] = _kernel_cache()
os.environ["OMP_NUM_THREADS"] = "1"  # The tests share the cores, and the networks are tiny.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder."""
    from textsift.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("textsift"), "handlers", [])

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["textsift", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return Run(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts the command line as a process of its own."""

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "textsift", *map(str, arguments)]
        return subprocess.Popen(command, cwd=tmp_path, **{**pipes, **options})

    return start


@pytest.fixture
def saved(tmp_path):
    """Writes a file with exactly the given bytes, or text as UTF-8."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
