"""A file of words or phrases, such as stop words."""

import re

from textsift.data.formats.decoding import TextFile
from textsift.data.sources import decompressed, resolve
from textsift.errors import TextsiftError


def read_word_list(path: str) -> list[str]:
    """One a line, or parted by commas. A comment starts with "# ", or with | as in Snowball's."""
    try:
        file = TextFile.open(decompressed(resolve(path)[0]), None)
        lines = [line.decode() for batch in file.lines() for line in batch]
    except OSError as error:
        raise TextsiftError(f"Cannot read {path}: {error.strerror}.") from None
    cells = (re.split(r"[,;\t]", re.sub(r"(^#(\s|$)|\|).*", "", line)) for line in lines)
    words = [word for row in cells for cell in row if (word := cell.strip().strip('"'))]
    if not words:
        raise TextsiftError(f"{path} holds no words. Write one on each line.")
    return words
