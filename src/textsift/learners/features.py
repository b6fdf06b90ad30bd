"""The options that decide what becomes a feature, which several learners share."""

import os
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from textsift.arrays import Array, Mask
from textsift.errors import TextsiftError, quoted
from textsift.learners import options as kinds
from textsift.learners.options import Kind, is_off, option
from textsift.text.cleaning import STEPS, Cleaning
from textsift.text.ngrams import LONGEST_CHARACTER_NGRAM, LONGEST_WORD_NGRAM

_LEAST_TRAINING = 0.25
"""No fold trains on a smaller share of the rows."""


def _steps(value: Any) -> tuple[str, ...]:
    if is_off(value):
        return ()
    if str(value).casefold() in ("true", "yes", "on", "all", "1"):
        return STEPS
    names = re.split(r"[,+]", value) if isinstance(value, str) else value
    chosen = {kinds.choice("lower", *STEPS).parse(str(name).strip()) for name in names}
    return tuple(step for step in STEPS if step in chosen)


@cache
def _english() -> tuple[str, ...]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return tuple(sorted(ENGLISH_STOP_WORDS))


def _stop_words(value: Any) -> tuple[str, ...]:
    from textsift.data.word_list import read_word_list

    if not isinstance(value, str | os.PathLike | bool):
        return tuple(sorted(set(map(str.strip, value))))
    if is_off(value):
        return ()
    if str(value).casefold() == "english":
        return _english()
    if value is True or not os.path.exists(os.path.expanduser(value)):  # type: ignore[arg-type]
        raise ValueError(value)
    return tuple(sorted(set(read_word_list(os.fspath(value)))))  # type: ignore[arg-type]


def _language(value: Any) -> str | None:
    import Stemmer

    if is_off(value):
        return None
    if (language := str(value).casefold()) not in Stemmer.algorithms():
        raise TextsiftError(
            f"The option stem cannot be {quoted(value)}. "
            f"Give one of {', '.join(Stemmer.algorithms())}."
        )
    return language


def _longest_ngram(value: Any) -> int:
    """Also takes a range from 1, as scikit-learn's users would write it."""
    found = kinds.lengths(LONGEST_WORD_NGRAM).parse(value)
    if len(found) > 1 and found != tuple(range(1, len(found) + 1)):
        raise ValueError(value)
    if len(found) == 1 and found != (1,) and (isinstance(value, tuple) or "-" in str(value)):
        raise ValueError(value)
    return max(found, default=0)


@dataclass(frozen=True)
class CleaningOptions:
    clean: tuple[str, ...] = option(
        (), "What to clean", Kind(f"true, or some of {','.join(STEPS)}", _steps)
    )
    stop_words: tuple[str, ...] = option(
        (), "The words to leave out", Kind("english, or a file with one a line", _stop_words)
    )
    stem: str | None = option(None, "The language to stem", Kind("such as english", _language))

    @property
    def cleaning(self) -> Cleaning:
        return Cleaning(self.clean, self.stop_words, self.stem)


@dataclass(frozen=True)
class Limits:
    """Which features a fit keeps, judged from its own training rows."""

    min_df: int | float
    max_df: int | float
    max_features: int | None

    def surely_needs(self, rows: int) -> int:
        """A feature in fewer of all the rows than this is kept by no fit."""
        share = isinstance(self.min_df, float)
        return max(int(self.min_df * rows * _LEAST_TRAINING if share else self.min_df), 1)

    def rows_allowed(self, rows: int) -> tuple[float, float]:
        least, most = (
            limit * rows if isinstance(limit, float) else limit
            for limit in (self.min_df, self.max_df)
        )
        return max(least, 1), most

    @property
    def bounded(self) -> bool:
        """Whether it leaves out any features but those in fewer than some number of rows."""
        return self.max_df != 1 or self.max_features is not None or isinstance(self.min_df, float)

    def keep(self, frequencies: Array, totals: Array, rows: int) -> Mask:
        """`frequencies` count the rows that have each feature, and `totals` rank the features."""
        least, most = self.rows_allowed(rows)
        kept = (np.ceil(least) <= frequencies) & (frequencies <= np.floor(most))
        if self.max_features is not None:
            places = np.flatnonzero(kept)
            kept[places[np.argsort(-totals[places], kind="stable")[self.max_features :]]] = False
        return kept

    def describe(self) -> dict[str, Any]:
        usual = {"max_df": 1.0, "max_features": None}
        return {key: value for key, value in vars(self).items() if usual.get(key, "") != value}

    def leave_nothing(self, rows: int) -> TextsiftError:
        least, most = self.rows_allowed(rows)
        if most < rows:
            return TextsiftError(
                f"min_df={self.min_df} and max_df={self.max_df} leave no words of these {rows:,} "
                "texts. Lower min_df or raise max_df."
            )
        if least <= 1:
            return TextsiftError(
                "The texts have no words left. Check --text, clean and stop_words."
            )
        return TextsiftError(
            f"With min_df={self.min_df} there are no words to learn from: none occurs in "
            f"{np.ceil(least):,.0f} or more of the {rows:,} texts. Check --text, or lower it: "
            "every model but auto takes --set min_df=1."
        )


@dataclass(frozen=True)
class FeatureOptions(CleaningOptions):
    ngrams: int | None = option(
        None,
        "Word n-grams run from 1 up to this length",
        Kind(f"0 to {LONGEST_WORD_NGRAM}", _longest_ngram),
    )
    chars: tuple[int, ...] | None = option(
        None, "The lengths of character n-grams", kinds.lengths(LONGEST_CHARACTER_NGRAM)
    )
    punctuation: bool | None = option(None, "Whether punctuation marks are tokens", kinds.BOOLEAN)
    min_df: int | float | None = option(
        None, "The fewest rows that a feature must occur in", kinds.FREQUENCY
    )
    max_df: int | float | None = option(
        None, "The most rows that a feature may occur in", kinds.FREQUENCY
    )
    max_features: int | None = option(
        None, "How many of the commonest features to keep", kinds.optional(kinds.whole(1))
    )

    def __post_init__(self) -> None:
        if self.ngrams == 0 and not self.chars:
            raise TextsiftError("ngrams=0 leaves out words, so it needs chars, such as chars=2-5.")

    @property
    def explicit(self) -> bool:
        """Whether the user is choosing the vocabulary, and so wants to be able to read it all."""
        limits = self.min_df, self.max_df, self.max_features
        return bool(self.stop_words) or any(limit is not None for limit in limits)

    @property
    def reading(self) -> tuple[Any, ...]:
        """Equal for options that can share one pass over the texts."""
        return self.cleaning, self.ngrams, self.chars, self.punctuation

    def limits(self, usual_min_df: int) -> Limits:
        # Nobody who writes max_df=1 means one row.
        max_df = 1.0 if self.max_df in (None, 1) else self.max_df
        min_df = usual_min_df if self.min_df is None else self.min_df
        return Limits(min_df, max_df, self.max_features)
