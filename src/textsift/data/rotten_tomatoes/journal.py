"""Every answer so far, in a file beside the output, so that nothing is asked for twice.

It is an SQLite database, whose commits survive a kill and whose lock keeps a second run out.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from textsift.data.rotten_tomatoes.records import Film, Page, Review
from textsift.errors import TextsiftError, notify

_FORMAT = int.from_bytes(b"tsc1")
_TABLES = (
    "addresses (address TEXT)",
    "requests (sent REAL)",
    "films (imdb TEXT PRIMARY KEY, rtid TEXT, title TEXT)",
    "pages (rtid TEXT, number INTEGER, total INTEGER, reviews TEXT, PRIMARY KEY (rtid, number))",
    "outputs (digest TEXT)",
)


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    def use_address(self, address: str) -> None:
        last = self._run("SELECT address FROM addresses ORDER BY rowid DESC").fetchone()
        if last == (address,):
            return
        if not any(self.films().values()):
            # A wrong address may have called every film unknown.
            self._run("DELETE FROM films")
        else:
            notify(f"Adding to the reviews from {last[0]}. To keep them apart, choose another -o.")
        self._run("INSERT INTO addresses VALUES (?)", (address,))

    def requests_since(self, start: float) -> list[float]:
        rows = self._run("SELECT sent FROM requests WHERE sent > ? ORDER BY sent", (start,))
        return [sent for (sent,) in rows]

    def add_request(self, sent: float) -> None:
        self._run("INSERT INTO requests VALUES (?)", (sent,))

    def films(self) -> dict[str, Film | None]:
        """By IMDb id. None is a film that the service does not know."""
        rows = self._run("SELECT imdb, rtid, title FROM films")
        return {imdb: None if rtid is None else Film(rtid, title) for imdb, rtid, title in rows}

    def add_film(self, imdb: str, film: Film | None) -> None:
        self._run("REPLACE INTO films VALUES (?, ?, ?)", (imdb, *(film or (None, None))))

    def pages(self, rtid: str) -> list[Page]:
        rows = self._run("SELECT total, reviews FROM pages WHERE rtid = ? ORDER BY number", (rtid,))
        return [Page(total, [Review(*cells) for cells in json.loads(text)]) for total, text in rows]

    def add_page(self, rtid: str, number: int, page: Page) -> None:
        row = rtid, number, page.total, json.dumps(page.reviews)
        self._run("INSERT INTO pages VALUES (?, ?, ?, ?)", row)

    def wrote(self, digest: str) -> bool:
        return bool(self._run("SELECT 1 FROM outputs WHERE digest = ?", (digest,)).fetchone())

    def add_output(self, digest: str) -> None:
        self._run("INSERT INTO outputs VALUES (?)", (digest,))


def _unusable(path: Path, cause: object) -> TextsiftError:
    return TextsiftError(
        f"Cannot keep progress in {path}: {cause}. Mend or move it, or choose another -o."
    )


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.execute(f"PRAGMA application_id = {_FORMAT}")
                for table in _TABLES:
                    database.execute(f"CREATE TABLE {table}")
            elif database.execute("PRAGMA application_id").fetchone() != (_FORMAT,):
                raise _unusable(path, "this version of collect did not write it")
            database.execute("COMMIT")
            yield Journal(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise TextsiftError(
                f"Another run is using {path}. Wait for it to end, or choose another -o."
            ) from None
        raise _unusable(path, error) from None
