"""`textsift.serve`."""

import json
import logging
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textsift.api.load import opened
from textsift.data.destination import Location
from textsift.errors import TextsiftError, notify, quoted
from textsift.model.model import Model
from textsift.runtime.extras import require
from textsift.runtime.workers import available_cores
from textsift.server.settings import SETTINGS_VARIABLE, TOKEN_VARIABLE, Limits
from textsift.training.settings import bytes_in

_GRACE_SECONDS = 30


def _free_port(host: str, port: int) -> int:
    try:
        with socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError, TypeError) as error:
        cause = (
            os.strerror(error.errno)
            if isinstance(error, OSError) and error.errno and error.errno > 0
            else error
        )
        raise TextsiftError(
            f"Cannot listen on {quoted(host)}, port {port}: {cause}. Give another --host or --port."
        ) from None


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextmanager
def _without_notices() -> Iterator[None]:
    """They may quote what was sent."""
    logger = logging.getLogger("textsift")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


def serve(
    model: Model | Location,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    max_body: int | str = Limits.body,
    max_batch: int = Limits.batch,
    device: str | None = None,
    threads: int | None = None,
) -> None:
    """Answer HTTP requests until stopped. Any address but loopback needs TEXTSIFT_TOKEN set."""
    require("serve", "The server")
    import uvicorn

    from textsift.server.app import create_app
    from textsift.server.guard import is_loopback

    token = os.environ.get(TOKEN_VARIABLE)
    limits = Limits(bytes_in(max_body, "--max-body"), max_batch)
    if not (token or is_loopback(host)):
        raise TextsiftError(
            f"Others could reach {quoted(host)}. Set {TOKEN_VARIABLE} to a long secret, which they "
            "must send as a bearer token."
        )
    if min(workers, limits.batch, limits.body) < 1:
        raise TextsiftError("--workers, --max-batch and --max-body must each be 1 or more.")
    loaded, port = opened(model, device), _free_port(host, port)
    if workers > 1 and loaded.head.thresholds:
        raise TextsiftError("Thresholds do not reach other workers. Send them with each request.")
    app = create_app(loaded, limits, token, threads)
    options: dict[str, Any] = {
        "host": host,
        "port": port,
        "log_level": "warning",
        "access_log": False,
        "server_header": False,
        "timeout_graceful_shutdown": _GRACE_SECONDS,
    }
    address = f"[{host}]" if ":" in host else host
    notify(f"Serving at http://{address}:{port}/ until Ctrl-C.")
    if workers == 1:
        with _without_notices():
            return uvicorn.run(app, **options)
    with tempfile.TemporaryDirectory(prefix="textsift-") as folder:
        # A worker that is restarted must get this model, whatever has become of its file.
        path = Path(folder, "model.sift")
        loaded.save(path)
        del app, loaded
        shared = {
            "model": str(path),
            "device": device,
            "limits": vars(limits),
            "threads": threads or max(available_cores() // workers, 1),
        }
        with _environment(
            **{SETTINGS_VARIABLE: json.dumps(shared), "PROMETHEUS_MULTIPROC_DIR": folder}
        ):
            return uvicorn.run(
                "textsift.server.app:worker_app",
                factory=True,
                workers=workers,
                timeout_worker_healthcheck=120,
                **options,
            )
