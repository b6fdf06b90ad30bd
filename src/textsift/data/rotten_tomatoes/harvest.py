"""Fetches what the journal lacks, and turns the journal into a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from textsift.data.rotten_tomatoes.client import Client
from textsift.data.rotten_tomatoes.journal import Journal
from textsift.data.rotten_tomatoes.records import Film, Page, Review
from textsift.runtime.workers import Progress

COLUMNS = ("critic", "fresh", "imdb", "publication", "quote", "review_date", "rtid", "title")


@dataclass(frozen=True)
class Harvest:
    table: pl.DataFrame
    found: int
    """Films that have all the reviews that they will get."""
    unknown: list[str]
    unlisted: int
    """Films that the journal holds and the list does not."""


def _merged(pages: Sequence[Page], wanted: int) -> tuple[list[Review], bool]:
    """A film's reviews so far, and whether that is all that there is to fetch."""
    reviews: list[Review] = []
    received = 0
    for page in pages:
        # A review published between two requests pushes an old one on to the next page.
        seen = set(reviews)
        new = [review for review in page.reviews if review not in seen]
        reviews += new
        received += len(page.reviews)
        if not new or len(reviews) >= wanted or received >= page.total:
            return reviews[:wanted], True
    return reviews, False


def _fetch_reviews(imdb: str, film: Film, wanted: int, client: Client, journal: Journal) -> None:
    pages = journal.pages(film.rtid)
    while not _merged(pages, wanted)[1]:
        page = client.page(imdb, film.rtid, len(pages) + 1)
        if page is None and not pages:
            journal.add_film(imdb, None)
            return
        pages.append(page or Page(0, []))
        journal.add_page(film.rtid, len(pages), pages[-1])


def fetch(
    ids: Sequence[str], wanted: int, client: Client, journal: Journal, progress: Progress | None
) -> None:
    films = journal.films()
    for done, imdb in enumerate(ids):
        if progress:
            progress(f"Film {done + 1:,} of {len(ids):,}", done / len(ids))
        if imdb not in films:
            films[imdb] = client.film(imdb)
            journal.add_film(imdb, films[imdb])
        if film := films[imdb]:
            _fetch_reviews(imdb, film, wanted, client, journal)


def tabulated(rows: Sequence[tuple[str, ...]]) -> pl.DataFrame:
    schema = dict.fromkeys((*Review._fields, "imdb", *Film._fields), pl.String)
    return pl.DataFrame(rows, schema, orient="row").select(COLUMNS)


def gather(ids: Sequence[str], wanted: int, journal: Journal) -> Harvest:
    films, found, unknown = journal.films(), 0, []
    rows: list[tuple[str, ...]] = []
    for imdb in filter(films.__contains__, ids):
        if film := films.pop(imdb):
            reviews, complete = _merged(journal.pages(film.rtid), wanted)
            rows += [(*review, imdb, *film) for review in reviews]
            found += complete
        else:
            unknown.append(imdb)
    return Harvest(tabulated(rows), found, unknown, sum(map(bool, films.values())))
