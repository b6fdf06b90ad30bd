"""`textsift.collect`."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any

from textsift.data.destination import Location
from textsift.data.rotten_tomatoes.client import checked_address, connect
from textsift.data.rotten_tomatoes.films import read_films
from textsift.data.rotten_tomatoes.harvest import Harvest, fetch, gather
from textsift.data.rotten_tomatoes.journal import Journal, open_journal
from textsift.data.rotten_tomatoes.key import Key
from textsift.data.rotten_tomatoes.output import Output
from textsift.data.rotten_tomatoes.pace import LimitReached, Pace
from textsift.data.table import FileOptions
from textsift.errors import TextsiftError, counted, notify, quoted
from textsift.runtime.workers import Progress

_RESUME = "Run the same command again to resume."


@dataclass(frozen=True)
class Collection:
    """The counts include earlier runs, but for `requests`."""

    output: str
    reviews: int
    films: int
    found: int
    unknown: int
    remaining: int
    unknown_ids: list[str]
    requests: int
    stopped: str | None
    """The limit that ended the run early, if one did."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _check_count(value: object, option: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise TextsiftError(f"{option} is {quoted(value)}. Give a whole number from 1 up.")


def _save(harvest: Harvest, file: Output, journal: Journal) -> None:
    file.write(harvest.table, journal)
    if harvest.unlisted:
        notify(
            f"Left out {counted(harvest.unlisted, 'film')} of earlier runs that this one does not "
            f"list. {file.journal_path.name} keeps their reviews."
        )


def collect(
    source: str,
    movies: Any,
    *,
    output: Location = "critics.csv",
    limit: int | None = None,
    reviews: int = 20,
    base_url: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    progress: Progress | None = None,
) -> Collection:
    """Write critics' reviews of `movies`, a table or a list of IMDb ids, to `output`.

    `source` is "rotten-tomatoes", whose key is read from ROTTEN_TOMATOES_API_KEY. However a run
    ends, the same call resumes it. At the daily limit it returns, with `stopped` set.
    """
    if not isinstance(source, str) or source != "rotten-tomatoes":
        raise TextsiftError(f"Cannot collect from {quoted(source)}. Name rotten-tomatoes.")
    _check_count(reviews, "--reviews")
    if limit is not None:
        _check_count(limit, "--limit")
    key = Key()
    address = checked_address(base_url, key)
    # The name of the id column shows whether there is a header, so that need not be guessed.
    options = FileOptions(encoding, separator, header=False, sheet=sheet, tagging=False)
    ids, inputs = read_films(movies, options)
    ids, file, stopped = ids[:limit], Output(output, inputs), None
    with open_journal(file.journal_path) as journal:
        file.check_ours(journal)
        journal.use_address(address)
        pace = Pace(journal)
        try:
            with connect(address, key, pace) as client:
                fetch(ids, reviews, client, journal, progress)
        except LimitReached as reason:
            stopped = str(reason)
        except (TextsiftError, KeyboardInterrupt, SystemExit):
            harvest = gather(ids, reviews, journal)
            if kept := len(harvest.table):
                _save(harvest, file, journal)
                notify(f"Stopped with {counted(kept, 'review')} in {file.path}. {_RESUME}")
            elif harvest.found or harvest.unknown:
                notify(f"Stopped before the first review. {_RESUME}")
            raise
        harvest = gather(ids, reviews, journal)
        _save(harvest, file, journal)
    if stopped:
        notify(f"{stopped} Run the same command again later to resume.")
    return Collection(
        output=str(file.path),
        reviews=len(harvest.table),
        films=len(ids),
        found=harvest.found,
        unknown=len(harvest.unknown),
        remaining=len(ids) - harvest.found - len(harvest.unknown),
        unknown_ids=harvest.unknown,
        requests=pace.requests,
        stopped=stopped,
    )
