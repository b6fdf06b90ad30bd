"""`textsift serve`."""

from typing import Annotated, Any

import textsift
from textsift.cli.options import COMMON, Device, ModelFile, general, passing_on


@passing_on({"device": Device, "threads": COMMON["threads"]})
def serve(
    model: ModelFile,
    host: Annotated[
        str, general("--host ADDRESS", "127.0.0.1 by default. Any other needs TEXTSIFT_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, general("--port N", "8000 by default; 0 for any free one.")] = 8000,
    workers: Annotated[int, general("--workers N", "Processes to answer with.")] = 1,
    max_body: Annotated[
        str, general("--max-body SIZE", "The largest request: 10MB by default.")
    ] = "10MB",
    max_batch: Annotated[
        int, general("--max-batch N", "The most texts in one: 1000 by default.")
    ] = 1000,
    **arguments: Any,
) -> None:
    """Serve a model over HTTP, with a page to try it on."""
    textsift.serve(
        model,
        host=host,
        port=port,
        workers=workers,
        max_body=max_body,
        max_batch=max_batch,
        **arguments,
    )
