"""What a response means. Errors come as JSON or HTML, and 403 has three causes."""

import html
import re
from typing import Any

import httpx

from textsift.data.rotten_tomatoes.key import VARIABLE, Key
from textsift.data.rotten_tomatoes.pace import LimitReached
from textsift.data.rotten_tomatoes.records import Malformed
from textsift.errors import TextsiftError, quoted

_PER_SECOND = re.compile(r"per[ -]second|\bqps\b|(\d|requests|queries|calls) ?(a |/)sec", re.I)
# The service's gateway calls its daily limit "Over Rate", and the other "Over Qps".
_PER_DAY = re.compile(r"\bover rate\b|\bdaily\b|(per[ -]|\ba |/)day\b|\bquota\b", re.I)
_SOME_LIMIT = re.compile(r"\brate[ -]?limit|too many requests", re.I)
_BAD_KEY = re.compile(r"inactive|not authori[sz]ed|unauthori[sz]ed|invalid (api ?)?key", re.I)
_LONGEST_WAIT = 120


class PassingFault(Exception):
    """Worth another try, after at least `wait` seconds."""

    def __init__(self, cause: str, wait: float = 0, throttled: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.throttled = wait, throttled


class NotFound(Exception):
    """A 404 that does not come from the protocol."""


def _object(response: httpx.Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def _words(text: str, key: Key) -> str:
    text = re.sub(r"(?is)<(script|style)\b.*?</\1>|<[^<>]*>", " ", key.hidden_in_data(text)[:9999])
    return " ".join(html.unescape(text).replace("_", " ").split())


def _retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else 0


def interpret(response: httpx.Response, key: Key) -> dict[str, Any] | None:
    """The answer, or None for a film that the service does not know."""
    status, body = response.status_code, _object(response)
    error = body and body.get("error")
    if status == 200 and body is not None and not error:
        return body
    text = str(error or response.text)
    words, wait = _words(text, key), _retry_after(response)
    said = f"{status} {quoted(_words(key.hidden_in(text), key), 120)}"
    if response.is_redirect:
        target = key.hidden_in(response.headers.get("location", "")).partition("?")[0]
        raise TextsiftError(
            f"The service redirects to {quoted(target, 120)}, and the key is sent only where you "
            "say. If you trust that address, give its base as --base-url."
        )
    if status >= 500 or status == 408:
        raise PassingFault(f"the answer was {said}", min(wait, _LONGEST_WAIT))
    if status in (401, 403, 429) or error:
        per_second, bad_key = _PER_SECOND.search(words), _BAD_KEY.search(words)
        if _PER_DAY.search(words) and not (per_second or bad_key):
            raise LimitReached(f"The service's daily limit is reached ({said}) until tomorrow.")
        if not bad_key and (per_second or status == 429 or _SOME_LIMIT.search(words)):
            if wait > _LONGEST_WAIT:
                raise LimitReached(f"The service asks for a pause of {wait / 60:,.0f} minutes.")
            raise PassingFault(said, wait, throttled=True)
        if bad_key or status in (401, 403):
            raise TextsiftError(
                f"The service refused the key ({said}). Put an active one in {VARIABLE}."
            )
    if error and status in (200, 404):
        return None
    if status == 404:
        raise NotFound(f"is {said}")
    raise Malformed(f"is {said}, where a JSON object belongs")
