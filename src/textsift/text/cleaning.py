"""Rewrites texts before a learner sees them: clean, then drop stop words, then stem."""

import html
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textsift.arrays import Integers, Keys, Mask
from textsift.errors import counted
from textsift.runtime.scratch import Scratch
from textsift.text.index import distinct
from textsift.text.ngrams import Ngrams
from textsift.text.terms import Terms, collect_terms
from textsift.text.texts import Texts
from textsift.text.tokens import HASH_FACTOR

STEPS = ("html", "contractions", "digits", "special")
"""Lower-casing is no step, since the tokeniser always does it."""

_MARKUP = re.compile(
    r"<(?:(?:script|style)\b.*?(?:</(?:script|style)\s*>|\Z)|!--.*?(?:-->|\Z)|[/!?]?[a-z][^<>]*>)",
    re.IGNORECASE | re.DOTALL,
)
_CONTRACTION = re.compile(r"'(?:t|s|re|ve|ll|d|m)\b")
_WORD_BEFORE = re.compile(r"[^\W\d_]{0,8}\Z")
_ENDINGS = {"'re": " are", "'ve": " have", "'ll": " will", "'d": " would", "'m": " am"}
_IRREGULAR = {
    "won't": "will not",
    "can't": "can not",
    "shan't": "shall not",
    "ain't": "is not",
    **{f"{word}'s": f"{word} is" for word in ("he", "she", "it", "that", "there", "here")},
    **{f"{word}'s": f"{word} is" for word in ("what", "who", "where", "when", "why", "how")},
    "let's": "let us",
}


def _expanded(text: str) -> str:
    """The search is for apostrophes, which is many times faster than one for whole words."""
    text, parts, done = text.lower().replace("’", "'"), list[str](), 0
    for match in _CONTRACTION.finditer(text):
        before = _WORD_BEFORE.search(text, max(match.start() - 8, done), match.start())
        assert before is not None
        word, ending = before[0], match[0]
        if word.endswith("n") and ending == "'t":
            regular = f"{word[:-1]} not"
        else:
            regular = word + (_ENDINGS.get(ending, ending) if word else ending)
        parts += text[done : before.start()], _IRREGULAR.get(word + ending, regular)
        done = match.end()
    return "".join(parts) + text[done:]


def _tokens(texts: Texts) -> Terms:
    return collect_terms(texts, Ngrams(1, (), repeats=True), Scratch())


def _phrase_keys(tokens: Keys, length: int) -> Keys:
    """A key for the run of `length` tokens that starts at each."""
    keys = tokens[: max(len(tokens) - length + 1, 0)]
    for offset in range(1, length):
        keys = keys * HASH_FACTOR + tokens[offset : offset + len(keys)]
    return keys


@dataclass(frozen=True)
class Cleaning:
    steps: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    language: str | None = None

    def __post_init__(self) -> None:
        if not set(self.steps) <= set(STEPS):
            raise ValueError("it asks for cleaning that does not exist")

    def __bool__(self) -> bool:
        return bool(self.steps or self.stop_words or self.language)

    def describe(self) -> dict[str, object]:
        stops = self.stop_words and counted(len(self.stop_words), "word")
        chosen = {"clean": ",".join(self.steps), "stop_words": stops, "stem": self.language}
        return {name: value for name, value in chosen.items() if value}

    def apply(self, texts: Texts) -> Texts:
        if not (self and len(texts)):
            return texts
        texts = self._by_text(texts)
        by_token = self.stop_words or self.language or {"digits", "special"} & set(self.steps)
        return self._by_token(texts) if by_token else texts

    def without_markup(self, text: str) -> str:
        """With spaces where `apply` would remove HTML, so that all else keeps its place."""
        return (
            _MARKUP.sub(lambda match: " " * len(match[0]), text) if "html" in self.steps else text
        )

    def _by_text(self, texts: Texts) -> Texts:
        if {"html", "contractions"}.isdisjoint(self.steps):
            return texts
        strings = texts.strings()
        if "html" in self.steps:
            strings = [html.unescape(_MARKUP.sub(" ", string)) for string in strings]
        if "contractions" in self.steps:
            strings = list(map(_expanded, strings))
        return Texts.from_strings(strings)

    def _rewritten(self, words: list[str]) -> list[str]:
        if "special" in self.steps:
            words = [word if word[0].isalnum() else "" for word in words]
        if "digits" in self.steps:
            words = re.sub(r"\d+", " ", "\n".join(words)).split("\n")
        if self.language:
            import Stemmer

            stems = Stemmer.Stemmer(self.language, 0).stemWords(list(map(str.strip, words)))
            words = [stem or word for stem, word in zip(stems, words, strict=True)]
        return words

    @cached_property
    def _stop_phrases(self) -> dict[int, Keys]:
        """By length. "don't", or a Chinese word, is several tokens and goes only as a whole."""
        stops = _tokens(self._by_text(Texts.from_strings(self.stop_words)))
        lengths = np.diff(stops.bounds)
        return {
            length: np.sort(_phrase_keys(stops.keys, length)[stops.bounds[:-1][lengths == length]])
            for length in set(lengths.tolist()) - {0}
        }

    def _stopped(self, tokens: Keys, bounds: Integers) -> Mask:
        stopped = np.zeros(len(tokens), np.bool_)
        for length, phrases in self._stop_phrases.items() if self.stop_words else ():
            keys, numbers = distinct(_phrase_keys(tokens, length) | np.uint64(1))
            starts = np.flatnonzero(np.isin(keys, phrases | np.uint64(1))[numbers])
            if length > 1:
                starts = starts[starts + length <= bounds[np.searchsorted(bounds, starts, "right")]]
            for offset in range(length):
                stopped[starts + offset] = True
        return stopped

    def _by_token(self, texts: Texts) -> Texts:
        import pyarrow as pa
        import pyarrow.compute as pc

        tokens = _tokens(texts)
        kept = np.flatnonzero(~self._stopped(tokens.keys, tokens.bounds))
        words, index = tokens.words.distinct()
        strings = pa.array(self._rewritten(words.strings()), pa.large_string())
        spelled = strings.take(index.find(tokens.keys[kept]))
        rows = pa.LargeListArray.from_arrays(np.searchsorted(kept, tokens.bounds), spelled)
        return Texts.from_arrow(pc.binary_join(rows, pa.scalar(" ", pa.large_string())))
