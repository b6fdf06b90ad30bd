"""Films and reviews, and the checks that an answer passes to become one."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from textsift.errors import quoted

_REVIEW_FIELDS = ("critic", "freshness", "publication", "quote", "date")

Clean = Callable[[str], str]


class Malformed(Exception):
    """An answer that breaks the protocol. The message says what it has."""


class Film(NamedTuple):
    rtid: str
    title: str


class Review(NamedTuple):
    critic: str
    fresh: str
    publication: str
    quote: str
    review_date: str


class Page(NamedTuple):
    total: int
    """Of all the film's pages."""
    reviews: list[Review]


def _text(record: Mapping[str, Any], name: str, clean: Clean) -> str:
    value = record.get(name)
    if isinstance(value, list | dict | bool):
        raise Malformed(f"has no text in {quoted(name)}")
    # JSON can hold half of a character, which no file can.
    return "" if value is None else clean(str(value).encode(errors="replace").decode())


def parse_film(answer: Mapping[str, Any], clean: Clean) -> Film:
    rtid = _text(answer, "id", clean)
    if not rtid.strip(". ") or "title" not in answer:
        raise Malformed("lacks the film's 'id' or 'title'")
    return Film(rtid, _text(answer, "title", clean))


def parse_page(answer: Mapping[str, Any], clean: Clean) -> Page:
    total, reviews = str(answer.get("total")), answer.get("reviews")
    if not isinstance(reviews, list) or not all(
        isinstance(review, dict) and review.keys() & _REVIEW_FIELDS for review in reviews
    ):
        raise Malformed("has no list of 'reviews'")
    if not (total.isdecimal() and len(total) < 10):
        raise Malformed("has no count in 'total'")
    return Page(
        int(total),
        [Review(*(_text(review, name, clean) for name in _REVIEW_FIELDS)) for review in reviews],
    )
