"""The settings of a linear model, and what they default to for a given corpus."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from textsift.learners.linear.weighting import POWERS
from textsift.learners.options import option
from textsift.tasks.base import Targets
from textsift.text.ngrams import LONGEST_CHARACTER_NGRAM, LONGEST_WORD_NGRAM, MOST_PAIRS, Ngrams
from textsift.text.texts import Texts
from textsift.text.tokens import tokenize

_SAMPLE_ROWS, _SAMPLE_BYTES_PER_ROW = 100, 200
_FEW_OUTPUTS = 4
_SHORT_TEXT, _LONG_TEXT = 300, 600
"""Mean lengths in bytes."""
_TINY_CORPUS, _BYTES_PER_MIN_DF = 50_000, 14_000_000
_SMALL_JOB = 20_000_000
"""In bytes of text times outputs."""


@dataclass(frozen=True)
class LinearOptions:
    """Each is chosen from the size and script of the corpus unless it is given."""

    C: float | None = field(
        default=None, metadata=option("How closely to fit the training rows", 1e-6, 1e6)
    )
    weighting: str | None = field(
        default=None, metadata=option("How features are weighted", choices=tuple(POWERS))
    )
    ngrams: int | None = field(
        default=None, metadata=option("The longest word n-gram", 1, LONGEST_WORD_NGRAM)
    )
    chars: tuple[int, ...] | None = field(
        default=None,
        metadata=option("Character n-gram lengths: 3-5, 2,4 or none", 1, LONGEST_CHARACTER_NGRAM),
    )
    pairs: int | None = field(
        default=None,
        metadata=option("How many later words each word is paired with", 0, MOST_PAIRS),
    )
    char_weight: float | None = field(
        default=None, metadata=option("The weight of characters against words", 0, 100)
    )
    min_df: int | None = field(
        default=None, metadata=option("The fewest rows that a feature must occur in", 1, 1 << 31)
    )


@dataclass(frozen=True)
class Recipe:
    """The settings that can differ between models over the same features."""

    weighting: str
    C: float
    char_weight: float


@dataclass(frozen=True)
class Profile:
    """All that the defaults depend on. No label is consulted."""

    size: int
    mean_length: float
    outputs: int
    exclusive: bool
    unspaced: bool
    large_alphabet: bool

    @classmethod
    def of(cls, texts: Texts, targets: Targets) -> "Profile":
        sample, size = texts[:_SAMPLE_ROWS], int(texts.lengths.sum())
        ends = np.minimum(sample.ends, sample.starts + _SAMPLE_BYTES_PER_ROW)
        parts = (
            bytes(texts.data[start:end]) for start, end in zip(sample.starts, ends, strict=True)
        )
        tokens = tokenize(b" ".join(parts).decode(errors="ignore"))
        words = [token for token in tokens if token[0].isalpha()]
        letters = np.array([*Counter("".join(words)).values(), 1])
        shares = letters / letters.sum()
        return cls(
            size=size,
            mean_length=size / len(texts),
            outputs=targets.outputs,
            exclusive=targets.exclusive,
            unspaced=letters.sum() < 1.8 * len(words),
            large_alphabet=-(shares * np.log2(shares)).sum() > 6.5,
        )


def _overridden(usual: dict[str, Any], options: LinearOptions) -> list[Any]:
    return [
        value if (given := getattr(options, name)) is None else given
        for name, value in usual.items()
    ]


def choose_features(corpus: Profile, options: LinearOptions) -> tuple[Ngrams, int]:
    """The n-grams and their `min_df`: as rich as pays for its time."""
    quick, short = corpus.size * corpus.outputs < _SMALL_JOB, corpus.mean_length < _SHORT_TEXT
    trigrams = corpus.unspaced or (not corpus.large_alphabet and (quick or corpus.outputs == 1))
    spelling = (3, 4, 5) if quick else (2, 4) if short else (4,)
    usual = {
        "ngrams": 3 if trigrams else 2,
        # One Hangul syllable says as much as two or three Latin letters.
        "chars": (2, 3) if corpus.large_alphabet else spelling,
        # Many classes of short texts differ by which words meet: card and lost, card and fee.
        "pairs": 6 if quick and short and corpus.exclusive and corpus.outputs > _FEW_OUTPUTS else 0,
        "min_df": 1 if corpus.size < _TINY_CORPUS else min(2 + corpus.size // _BYTES_PER_MIN_DF, 5),
    }
    words, characters, pairs, min_df = _overridden(usual, options)
    # A long text's opening words would get far too much say in a short one scored later.
    return Ngrams(words, characters, pairs, edges=short), min_df


def default_recipe(corpus: Profile, options: LinearOptions) -> Recipe:
    """What cross-validation tends to choose for such a corpus.

    Long texts have words to spare, so they do best on the telling ones, with little spelling.
    """
    char_weight = 0.5 if corpus.unspaced else 1.0
    if corpus.mean_length > _LONG_TEXT:
        plenty = corpus.outputs == 1 and corpus.size > _SMALL_JOB and not corpus.large_alphabet
        char_weight = 0.0 if plenty and not options.chars else 0.5
        usual = Recipe("nb", 0.6 if corpus.outputs > 1 else 1.2, char_weight)
    elif corpus.exclusive:
        usual = Recipe("mixed", round(min(0.25 * corpus.outputs**0.5, 1.2), 2), 1.3 * char_weight)
    else:
        usual = Recipe("mixed", 0.15 if corpus.outputs > 1 else 0.35, char_weight)
    recipe = Recipe(*_overridden(asdict(usual), options))
    return replace(recipe, char_weight=0.0) if options.chars == () else recipe


def neighbours(default: Recipe, outputs: int) -> list[Recipe]:
    """Blocks of eight, with characters and without; the default and its own block come first."""
    lower, higher = round(default.C / 2.5, 2), round(default.C * 2.5, 2)
    weightings = ("idf", "mild", "mixed", "nb")
    base = replace(default, char_weight=default.char_weight or 0.25)
    spelled = [
        base,
        *(replace(base, C=cost) for cost in (lower, higher)),
        *(replace(base, weighting=name) for name in weightings if name != base.weighting),
        *(replace(base, char_weight=round(base.char_weight * factor, 2)) for factor in (0.5, 1.5)),
    ]
    unspelled = [Recipe(name, cost, 0.0) for name in weightings for cost in (default.C, higher)]
    if not default.char_weight:
        return list(dict.fromkeys([default, *unspelled, *spelled]))
    return spelled + unspelled if outputs <= _FEW_OUTPUTS else spelled
