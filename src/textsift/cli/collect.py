"""`textsift collect`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import textsift
from textsift.cli.feedback import progress_bar, show, show_json
from textsift.cli.options import COMMON, Json, One, general, passing_on, writing
from textsift.errors import counted, listed

if TYPE_CHECKING:
    from textsift.api.collect import Collection


def _summary(result: "Collection") -> Iterator[str]:
    yield (
        f"Collected {result.found:,} of {counted(result.films, 'film')}, "
        f"with {counted(result.requests, 'request')} in this run."
    )
    if result.unknown:
        yield f"Skipped {counted(result.unknown, 'unknown film')}: {listed(result.unknown_ids, 5)}."
    if result.remaining:
        yield f"{counted(result.remaining, 'film')} still to fetch."
    yield f"Wrote {counted(result.reviews, 'review')} to {result.output}."


@passing_on({name: COMMON[name] for name in ("encoding", "separator", "sheet")})
def collect(
    source: Annotated[str, Argument(metavar="SOURCE", help="rotten-tomatoes")],
    movies: Annotated[
        str, Argument(metavar="MOVIES", help="A table with the column imdbID, or one id a line.")
    ],
    output: Annotated[
        str, writing("--output FILE", "Write here instead of critics.csv.", "-o")
    ] = "critics.csv",
    limit: Annotated[int | None, general("--limit N", "Take only the first N films.")] = None,
    reviews: Annotated[int, general("--reviews N", "Take up to N for a film instead of 20.")] = 20,
    base_url: Annotated[One, general("--base-url URL", "Where the API is served.")] = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Fetch critics' reviews of a list of films. Run it again to resume.

    The key is read from the variable ROTTEN_TOMATOES_API_KEY.
    """
    with progress_bar("Reading the films") as progress:
        result = textsift.collect(
            source,
            movies,
            output=output,
            limit=limit,
            reviews=reviews,
            base_url=base_url,
            progress=progress,
            **arguments,
        )
    if as_json:
        show_json(result.to_dict())
    else:
        show(_summary(result))
