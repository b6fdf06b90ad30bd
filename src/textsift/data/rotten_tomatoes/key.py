"""The API key: where it comes from, and how it is kept out of sight."""

import html
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus

from textsift.errors import TextsiftError

VARIABLE = "ROTTEN_TOMATOES_API_KEY"
# HTTPX logs each address, and its transport logs headers, where a server may repeat one.
_LOGGERS = ("httpx", "httpcore.http11", "httpcore.http2", "httpcore.proxy")
_LONGER_THAN_CHANCE = 8


class Key:
    def __init__(self) -> None:
        self.value = os.environ.get(VARIABLE, "").strip()
        if not self.value:
            raise TextsiftError(f"There is no API key. Put it in the variable {VARIABLE}.")
        if not (self.value.isascii() and self.value.isprintable()):
            raise TextsiftError(f"{VARIABLE} has a character that no key has. Copy the key again.")
        key = self.value
        forms = {key, quote(key), quote_plus(key), html.escape(key), json.dumps(key)[1:-1]}
        self._forms = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))

    def hidden_in(self, text: str) -> str:
        return self._forms.sub("[key]", text)

    def hidden_in_data(self, text: str) -> str:
        """A key such as "test" would match ordinary words, and hiding it would spoil reviews."""
        return self.hidden_in(text) if len(self.value) >= _LONGER_THAN_CHANCE else text

    @contextmanager
    def out_of_logs(self) -> Iterator[None]:
        def hide(record: logging.LogRecord) -> bool:
            record.msg, record.args = self.hidden_in(record.getMessage()), ()
            return True

        for name in _LOGGERS:
            logging.getLogger(name).addFilter(hide)
        try:
            yield
        finally:
            for name in _LOGGERS:
                logging.getLogger(name).removeFilter(hide)
