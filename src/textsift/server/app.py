"""The routes."""

import json
import logging
import os
from collections.abc import Callable
from importlib.resources import files
from typing import Any, TypeVar

import orjson
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from textsift.api.load import opened
from textsift.errors import TextsiftError
from textsift.model.model import Model
from textsift.server import answering
from textsift.server.guard import Guard, Metrics
from textsift.server.schemas import Answers, ExplainRequest, PredictRequest, Problem, Rows
from textsift.server.settings import SETTINGS_VARIABLE, TOKEN_VARIABLE, Limits
from textsift.text.texts import Texts
from textsift.version import __version__

Asked = TypeVar("Asked", bound=Rows)

_LARGE_BATCH = 1000
_QUICK_BYTES = 1 << 18
"""A linear model scores so much sooner than a thread could take it over."""
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    code: {"model": Problem} for code in (400, 401, 403, 413, 422)
}
_PAGE = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _Direct(APIRoute):
    """For an endpoint that takes only the request. Finding that out each time is slow."""

    def get_route_handler(self) -> Any:
        return self.endpoint


def _json(content: Any) -> Response:
    return Response(
        orjson.dumps(content, option=orjson.OPT_NON_STR_KEYS), media_type="application/json"
    )


async def _body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"The body is over the limit of {limit:,} bytes.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    parts, size = [], 0
    async for part in request.stream():
        parts.append(part)
        size += len(part)
        if size > limit:
            raise too_large
    return b"".join(parts)


def _parsed(kind: type[Asked], body: bytes, limit: int) -> Asked:
    try:
        asked = kind.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        where = ".".join(
            str(part)[:60] for part in first["loc"] if isinstance(part, int) or "[" not in part
        )
        status = 400 if first["type"] == "json_invalid" else 422
        raise HTTPException(status, f"{where or 'The body'}: {first['msg']}.") from None
    if len(asked.given) > limit:
        raise HTTPException(
            413,
            f"{len(asked.given):,} texts are over the limit of {limit:,}. Send fewer at a time.",
        )
    return asked


def _taking(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The routes read their own bodies, to refuse them early, so FastAPI must be told of them."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


def _warm(model: Model, threads: int | None) -> None:
    layout = model.layout
    row: dict[str, Any] = dict.fromkeys(layout.text, "warm up") | dict.fromkeys(layout.features)
    answering.predictions(model, PredictRequest(rows=[row] * 2), threads)
    Texts.from_strings([""] * _LARGE_BATCH)  # Which loads more libraries than a small one.
    answering.explanations(model, ExplainRequest(rows=[row]), threads)


def _add_page(app: FastAPI) -> None:
    def route(name: str, media_type: str) -> Callable[[], Response]:
        content = files("textsift.server").joinpath(name).read_bytes()
        return lambda: Response(content, media_type=media_type, headers=_PAGE_HEADERS)

    for path, served in _PAGE.items():
        app.get(path, include_in_schema=False)(route(*served))


def create_app(model: Model, limits: Limits, token: str | None, threads: int | None) -> FastAPI:
    """It is warm by the time that it is returned."""
    _warm(model, threads)
    app = FastAPI(title="textsift", version=__version__, docs_url=None, redoc_url=None)
    metrics = Metrics()
    app.add_middleware(Guard, token=token, metrics=metrics)
    app.add_exception_handler(
        TextsiftError, lambda _, error: JSONResponse({"detail": str(error)}, 422)
    )
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    quick = model.scorer.kind == "additive"
    about = answering.description(model) | {"limits": vars(limits)}
    answers: dict[int | str, dict[str, Any]] = {200: {"model": Answers}, **_PROBLEMS}

    async def predict(request: Request) -> Response:
        """For each text, the fields that the predict command adds."""
        body = await _body(request, limits.body)
        asked = _parsed(PredictRequest, body, limits.batch)
        if quick and len(body) < _QUICK_BYTES:
            results = answering.predictions(model, asked, 1)
        else:
            results = await run_in_threadpool(answering.predictions, model, asked, threads)
        metrics.texts.inc(len(results))
        if model.promise is not None:
            metrics.reviews.inc(sum(result["needs_review"] for result in results))
        return _json({"results": results})

    app.router.add_api_route(
        "/predict",
        predict,
        methods=["POST"],
        responses=answers,
        openapi_extra=_taking("application/json", PredictRequest.model_json_schema()),
        route_class_override=_Direct,
    )

    @app.post(
        "/explain",
        responses=answers,
        openapi_extra=_taking("application/json", ExplainRequest.model_json_schema()),
    )
    async def explain(request: Request) -> Response:
        """For each text, what the explain command gives."""
        asked = _parsed(ExplainRequest, await _body(request, limits.body), limits.batch)
        return _json(
            {"results": await run_in_threadpool(answering.explanations, model, asked, threads)}
        )

    a_file = {"type": "string", "format": "binary"}

    @app.post(
        "/label",
        response_class=Response,
        responses={200: {"content": {"application/octet-stream": {}}}}
        | {
            code: {"content": {"application/json": {"schema": Problem.model_json_schema()}}}
            for code in _PROBLEMS
        },
        openapi_extra=_taking("application/octet-stream", a_file),
    )
    async def label(request: Request, name: str = "") -> Response:
        """A whole file, with the answers added. The extension of its `name` helps to read it."""
        content, suffix = await run_in_threadpool(
            answering.labelled_file, model, await _body(request, limits.body), name, threads
        )
        return Response(
            content,
            media_type="application/octet-stream",
            headers={"Content-Disposition": f'attachment; filename="labelled{suffix}"'},
        )

    @app.get("/model", responses=_PROBLEMS)
    async def describe() -> Response:
        """The task, labels, inputs and quality."""
        return _json(about)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """The port opens only once the model is warm."""
        return {"status": "ready"}

    @app.get("/metrics", include_in_schema=False)
    def report_metrics() -> Response:
        return Response(metrics.report(), media_type=CONTENT_TYPE_LATEST)

    _add_page(app)
    return app


def worker_app() -> FastAPI:
    """For each of several processes."""
    logging.getLogger("textsift").disabled = True
    settings = json.loads(os.environ[SETTINGS_VARIABLE])
    model = opened(settings["model"], settings["device"])
    return create_app(
        model, Limits(**settings["limits"]), os.environ.get(TOKEN_VARIABLE), settings["threads"]
    )
