"""Raw text to a tagger's tokens, with their places in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from textsift.arrays import Array
from textsift.text.tokens import SINGLE, character_table, kinds_of, shape_table

_LETTER = r"[^\W\d_]"
_RARE_INSIDE = 1e-4
"""Some marks are mostly punctuation, so this share of tokens with one inside is enough."""
_WORD = r"[A-Za-z0-9][A-Za-z0-9\0\x02]*"
_WHOLE = (
    r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?')\]]",
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    r"\d+(?:[.,:]\d+)+",
)


@cache
def _stand_ins() -> Array:
    """An ASCII character for each code point: a letter, a space, NUL for a mark, or SOH."""
    shapes, table = shape_table(), np.full(len(shape_table()), 1, np.uint8)
    table[np.isin(shapes, list(b"XxN")) | (shapes >= 128)] = ord("a")
    table[kinds_of(character_table()[: len(table)]) == SINGLE] = 1
    table[(shapes > 128) & (shapes < 132)] = 1  # Chinese and Japanese.
    for shape, stand_in in ((0, "\0"), (ord("d"), "0"), (ord("Z"), " "), (ord("'"), "'")):
        table[shapes == shape] = ord(stand_in)
    table[:128] = np.arange(128)
    table[[*range(9), 0x85, 0x200B, 0xFEFF]] = ord(" ")
    table[0x200D], table[0x1F1E6:0x1F200], table[0x1F3FB:0x1F400] = 2, 3, 0  # Parts of emoji.
    return table


@dataclass(frozen=True)
class Splitting:
    """Punctuation is split off words, but for the marks named here."""

    inside: str = ""
    leading: str = ""
    trailing: str = ""

    @classmethod
    def like(cls, counts: Mapping[str, int], total: int) -> "Splitting":
        """As a corpus of `total` tokens is split. `counts` has those with punctuation."""
        tokens = [(token.replace("’", "'"), count) for token, count in counts.items()]
        inside = leading = trailing = ""
        for mark in "-'_&:./#@":
            own = [pair for pair in tokens if mark in pair[0] and "://" not in pair[0]]
            escaped = re.escape(mark)
            patterns = (
                f"^{escaped}$",
                rf"\w{escaped}{_LETTER}",
                f"^{escaped}{_LETTER}",
                f"{_LETTER}{escaped}$",
            )
            alone, within, before, after = (
                sum(count for token, count in own if re.search(pattern, token))
                for pattern in patterns
            )
            if mark in "#@":
                leading += mark * (before > alone)
            elif mark == "'" and max(before, after) > within:
                leading, trailing = leading + mark * (before >= after), mark * (after > before)
            elif within > (max(_RARE_INSIDE * total, 2) if mark in "':./" else alone):
                inside += mark
        return cls(inside, leading, trailing)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        word = _WORD + (f"(?:[{re.escape(self.inside)}]{_WORD})*" if self.inside else "")
        forms = list(_WHOLE)
        if "'" in self.leading:
            forms += [r"[A-Za-z]{1,12}(?=[nN]'[tT]\b)", r"[nN]'[tT]\b", r"(?<=\w)'[A-Za-z]{1,2}\b"]
        if marks := self.leading.replace("'", ""):
            forms.append(rf"(?<!\w)[{re.escape(marks)}]\w[\w\0]*")
        forms += [
            word + (r"(?:'(?=\w))?" if self.trailing else ""),
            r"\x01\0*(?:\x02\x01\0*)*|\x03\x03?",
            r"([^\s\0])\1*\0*",
        ]
        return re.compile("|".join(forms))

    def spans(self, text: str) -> list[tuple[int, int]]:
        if not (text.isascii() and text.isprintable()):
            points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
            text = _stand_ins()[points].tobytes().decode("ascii")
        return [match.span() for match in self._pattern.finditer(text)]

    def tokens(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans(text)]
