"""Write the tokeniser's character table, src/textsift/text/characters.npz.

The table is shipped, not built at run time, so that a model scores alike on every Python.
It is part of the model format: a changed table needs a new format version.
Its layout is described in src/textsift/text/tokens.py.

    python3.13 scripts/build_character_table.py
"""

import sys
import unicodedata
from pathlib import Path

import numpy as np

UNICODE_VERSION = "15.1.0"
TABLE = Path(__file__).parents[1] / "src/textsift/text/characters.npz"

SPACE, LETTER, SINGLE, MARK, SEQUENCE = range(5)
UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
SHAPES = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "Sc": "$"}
LOOKALIKES = {
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT SINGLE QUOTATION MARK}": "'",
    "\N{ACUTE ACCENT}": "'",
    "\N{LEFT DOUBLE QUOTATION MARK}": '"',
    "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
    "\N{ZERO WIDTH SPACE}": " ",
    "\N{ARABIC TATWEEL}": "",
}


def kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "Z" or category == "Cc":
        return SPACE
    if category[0] == "M":
        return MARK
    unspaced = unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)
    return LETTER if category[0] in "LN" and not unspaced else SINGLE


def fold_part(character: str) -> str:
    """Fold a character that has no canonical decomposition."""
    name = unicodedata.name(character, "")
    category = unicodedata.category(character)
    if character in LOOKALIKES:
        return LOOKALIKES[character]
    if category == "Cf" or "VARIATION SELECTOR" in name:
        return ""
    # Folding would turn a mark into a letter, or fuse loose jamo such as ㅋㅠ into a syllable.
    if unicodedata.combining(character) or "HANGUL" in name:
        return character
    plain = unicodedata.normalize("NFKD", character)
    # ™ would become two letters stuck to the word before it.
    if len(plain) > 1 and (" " in plain or category[0] == "S"):
        plain = character
    return unicodedata.normalize("NFD", plain.casefold())


def fold(character: str) -> str:
    if unicodedata.name(character, "").startswith("HANGUL SYLLABLE"):
        return character
    return "".join(fold_part(part) for part in unicodedata.normalize("NFD", character))


def entry(character: str) -> int:
    return kind_of(character) << 29 | unicodedata.combining(character) << 21 | ord(character)


def shape(character: str) -> int:
    """What a tagger sees of a character: its case or script, or 0 if it only modifies another."""
    first = unicodedata.normalize("NFD", LOOKALIKES.get(character) or character)[0]
    name, category = unicodedata.name(first, ""), unicodedata.category(first)
    if category[0] == "M" or category == "Cf":
        return 0
    if category in SHAPES:
        return ord(SHAPES[category])
    if category[0] == "L":
        return 128 + next(
            (at for at, script in enumerate(SCRIPTS, 1) if name.startswith(script)), 0
        )
    return ord(first) if first.isascii() and first.isprintable() else ord(category[0])


def main() -> None:
    if unicodedata.unidata_version != UNICODE_VERSION:
        sys.exit(f"This needs a Python with Unicode {UNICODE_VERSION}, such as 3.13.")
    entries: list[int] = []
    sequences: list[int] = []
    for point in range(sys.maxunicode + 1):
        folded = fold(chr(point))
        # The kernels' buffers allow two code points for each byte of text.
        assert len(folded) <= 2 * len(chr(point).encode(errors="surrogatepass"))
        if len(folded) == 1 and kind_of(folded) != MARK:
            entries.append(entry(folded))
        else:
            entries.append(SEQUENCE << 29 | len(folded) << 21 | len(sequences))
            sequences.extend(map(entry, folded))
    table = np.array(entries + sequences, dtype=np.uint32)
    shapes = np.array([shape(chr(point)) for point in range(sys.maxunicode + 1)], dtype=np.uint8)
    np.savez_compressed(TABLE, steps=np.diff(table, prepend=np.uint32(0)), shapes=shapes)


if __name__ == "__main__":
    main()
