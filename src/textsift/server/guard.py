"""What every request passes first: who may ask, and the count of what was answered."""

import hmac
import ipaddress
import os
import time

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textsift.server.settings import TOKEN_VARIABLE

_OPEN_PATHS = frozenset(("/", "/page.js", "/page.css", "/health", "/openapi.json"))
_COUNTED_PATHS = frozenset(("/predict", "/explain", "/label", "/model"))
_BUCKETS = (0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self.requests = Counter(
            "textsift_requests", "Requests answered", ("path", "status"), registry=own
        )
        self.seconds = Histogram(
            "textsift_request_seconds", "Time to answer", ("path",), buckets=_BUCKETS, registry=own
        )
        self.texts = Counter("textsift_texts", "Texts scored", registry=own)
        self.reviews = Counter("textsift_needs_review", "Texts that need review", registry=own)

    def report(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(together := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(together)


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, metrics: Metrics) -> None:
        self._app = app
        self._token = token and token.encode()
        self._metrics = metrics

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        if scope["path"] in _OPEN_PATHS:
            return None
        headers = dict(scope["headers"])
        if self._token:
            kind, _, given = headers.get(b"authorization", b"").partition(b" ")
            if kind.lower() == b"bearer" and hmac.compare_digest(given.strip(), self._token):
                return None
            return JSONResponse(
                {"detail": "Send the token as 'Authorization: Bearer TOKEN'."},
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        # A web page elsewhere could point its own name at this machine, and read the answers.
        host = headers.get(b"host", b"localhost").decode("latin-1")
        if is_loopback(host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]):
            return None
        return JSONResponse(
            {"detail": f"To answer under another host name, the server needs {TOKEN_VARIABLE}."},
            403,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        path = scope["path"] if scope["path"] in _COUNTED_PATHS else "other"

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(path, message["status"]).inc()
                self._metrics.seconds.labels(path).observe(time.perf_counter() - started)
            await send(message)

        return await (self._refusal(scope) or self._app)(scope, receive, counting)
