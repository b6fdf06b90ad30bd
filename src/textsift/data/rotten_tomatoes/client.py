"""The protocol's two requests, paced and retried."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx
import tenacity

from textsift.data.rotten_tomatoes.answers import NotFound, PassingFault, interpret
from textsift.data.rotten_tomatoes.key import VARIABLE, Key
from textsift.data.rotten_tomatoes.pace import LimitReached, Pace
from textsift.data.rotten_tomatoes.records import Film, Malformed, Page, parse_film, parse_page
from textsift.errors import TextsiftError, notify, quoted

_LIVE_ADDRESS = "https://api.rottentomatoes.com/api/public/v1.0"
# Fixed, so that saved pages line up whatever number of reviews a later run asks for.
_PAGE_SIZE = 20
_TRIES, _TIMEOUT = 6, 30
_BACK_OFF = tenacity.wait_exponential() + tenacity.wait_random(0, 0.25)


def checked_address(base_url: str | None, key: Key) -> str:
    address = _LIVE_ADDRESS if base_url is None else str(base_url).strip().rstrip("/")
    if re.search("[?#@]", address) or key.hidden_in_data(address) != address:
        # Not quoted, as it may hold a secret.
        raise TextsiftError(
            f"--base-url takes no query, password or key. Remove it; the key goes in {VARIABLE}."
        )
    try:
        url = httpx.URL(address)
        url.host.encode("idna")
    except (httpx.InvalidURL, ValueError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 65536:
        raise TextsiftError(
            f"--base-url is {quoted(address)}. Give an address such as https://host/api/v1.0."
        )
    if url.scheme == "http" and url.host not in ("localhost", "127.0.0.1", "::1"):
        notify(f"The key goes to {url.host} unencrypted. Use https:// if it is offered.")
    return address


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome and state.outcome.exception()
    return max(_BACK_OFF(state), fault.wait if isinstance(fault, PassingFault) else 0)


class Client:
    def __init__(self, http: httpx.Client, address: str, key: Key, pace: Pace) -> None:
        self._http, self._address, self._key, self._pace = http, address, key, pace
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingFault),
            stop=tenacity.stop_after_attempt(_TRIES),
            wait=_wait,
            reraise=True,
        )

    def _get(self, path: str, **query: str | int) -> dict[str, Any] | None:
        with self._pace.request():
            try:
                response = self._http.get(
                    self._address + path, params={**query, "apikey": self._key.value}
                )
            except (httpx.RequestError, httpx.InvalidURL) as error:
                cause = self._key.hidden_in(str(error) or type(error).__name__)
            else:
                return interpret(response, self._key)
        # Raised out here so that HTTPX's error, whose request holds the key, is not chained.
        raise PassingFault(cause.rstrip("."))

    @contextmanager
    def _asking_for(self, what: str) -> Iterator[None]:
        try:
            yield
        except PassingFault as fault:
            if fault.throttled:
                raise LimitReached(f"The service still limits requests ({fault}).") from None
            raise TextsiftError(
                f"Could not get {what} from {self._address} in {_TRIES} tries: {fault}. "
                "Check --base-url and the connection, or try later."
            ) from None
        except (Malformed, NotFound) as fault:
            raise TextsiftError(
                f"The answer for {what} {fault}. Check that --base-url, {self._address}, serves "
                "version 1.0 of the API; if it does, take that film off the list."
            ) from None

    def film(self, imdb: str) -> Film | None:
        with self._asking_for(f"the film {imdb}"):
            answer = self._retrying(self._get, "/movie_alias.json", type="imdb", id=imdb)
            return None if answer is None else parse_film(answer, self._key.hidden_in_data)

    def page(self, imdb: str, rtid: str, number: int) -> Page | None:
        path = f"/movies/{quote(rtid, safe='')}/reviews.json"
        with self._asking_for(f"page {number} of the reviews of {imdb}"):
            try:
                answer = self._retrying(
                    self._get, path, review_type="top_critic", page_limit=_PAGE_SIZE, page=number
                )
            except NotFound:  # The address is right, since it knew the film.
                return None
            return None if answer is None else parse_page(answer, self._key.hidden_in_data)


@contextmanager
def connect(address: str, key: Key, pace: Pace) -> Iterator[Client]:
    try:
        http = httpx.Client(timeout=_TIMEOUT, follow_redirects=False)
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise TextsiftError(
            f"Cannot set up a connection: {str(error).rstrip('.')}. "
            "Check the variables HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from None
    with key.out_of_logs(), http:
        yield Client(http, address, key, pace)
