"""The output file, which is replaced only while it is as an earlier run left it."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from textsift.data.destination import Location, check_destination, replacing
from textsift.data.output import Results, writer_for
from textsift.data.reader import explained
from textsift.data.rotten_tomatoes.harvest import tabulated
from textsift.data.rotten_tomatoes.journal import Journal
from textsift.errors import TextsiftError


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Output:
    def __init__(self, location: Location, inputs: Sequence[Path]) -> None:
        writer_for(location)
        check_destination(location, inputs)
        self.path = Path(os.path.expanduser(location))
        self.journal_path = self.path.with_name(f"{self.path.name}.progress")
        if self.path.exists() and not self.path.is_file():
            raise TextsiftError(f"Cannot resume a run that writes to {self.path}. Give -o a file.")
        check_destination(self.journal_path, inputs)
        self._encoded(tabulated([]))  # Some formats refuse a table only as they write it.
        if not self.journal_path.exists():
            self.check_ours(None)

    def _encoded(self, table: pl.DataFrame) -> bytes:
        with tempfile.TemporaryDirectory(prefix="textsift-") as scratch:
            draft = Path(scratch, self.path.name)
            writer_for(draft)(Results([table]))
            return draft.read_bytes()

    def check_ours(self, journal: Journal | None) -> None:
        with explained(str(self.path)):
            content = self.path.read_bytes() if self.path.exists() else b""
        if content and not (journal and journal.wrote(_digest(content))):
            raise TextsiftError(
                f"{self.path} would be lost: it has been edited, or {self.journal_path.name} has "
                "no record of it. Move it away, or choose another -o."
            )

    def write(self, table: pl.DataFrame, journal: Journal) -> None:
        content = self._encoded(table)
        self.check_ours(journal)
        # Recorded first, so that the file is recognised wherever a kill falls.
        journal.add_output(_digest(content))
        with replacing(self.path) as file:
            file.write(content)
