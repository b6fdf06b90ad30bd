"""The settings of a linear model, and what they default to for a given corpus."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from textsift.learners.linear.weighting import POWERS
from textsift.learners.options import option
from textsift.tasks.base import Targets
from textsift.text.ngrams import LONGEST_CHARACTER_NGRAM, LONGEST_WORD_NGRAM, Ngrams
from textsift.text.texts import Texts
from textsift.text.tokens import tokenize

_SAMPLE_ROWS, _SAMPLE_BYTES_PER_ROW = 100, 200
_LONG_TEXT = 300
_FEW_OUTPUTS = 4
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


def _script(texts: Texts) -> tuple[bool, bool]:
    """Whether the texts are written without spaces, and whether with a large alphabet."""
    sample = texts[:_SAMPLE_ROWS]
    ends = np.minimum(sample.ends, sample.starts + _SAMPLE_BYTES_PER_ROW)
    joined = b" ".join(map(bytes, map(texts.data.__getitem__, map(slice, sample.starts, ends))))
    words = [token for token in tokenize(joined.decode(errors="ignore")) if token[0].isalpha()]
    letters = np.array([*Counter("".join(words)).values(), 1])
    shares = letters / letters.sum()
    return letters.sum() < 1.8 * len(words), -(shares * np.log2(shares)).sum() > 6.5


def choose_features(texts: Texts, outputs: int, options: LinearOptions) -> tuple[Ngrams, int]:
    """The n-grams and their `min_df`: as rich as pays for its time. No label is consulted."""
    size = int(texts.lengths.sum())
    unspaced, large_alphabet = _script(texts)
    characters: tuple[int, ...]
    if options.chars is not None:
        characters = options.chars
    elif large_alphabet:  # One Hangul syllable says as much as two or three Latin letters.
        characters = (2, 3)
    elif size * outputs < _SMALL_JOB:
        characters = (3, 4, 5)
    else:
        characters = (4,) if size > _LONG_TEXT * len(texts) else (2, 4)
    trigrams = unspaced or (not large_alphabet and (outputs == 1 or size * outputs < _SMALL_JOB))
    words = options.ngrams or (3 if trigrams else 2)
    min_df = options.min_df or (1 if size < _TINY_CORPUS else min(2 + size // _BYTES_PER_MIN_DF, 5))
    return Ngrams(words, characters), min_df


def default_recipe(texts: Texts, targets: Targets, options: LinearOptions) -> Recipe:
    """What cross-validation tends to choose for texts of this length and number of classes.

    Long texts have words to spare, so they do best on the telling ones, with little spelling.
    """
    if texts.lengths.mean() > 2 * _LONG_TEXT:
        plenty = targets.outputs == 1 and texts.lengths.sum() > _SMALL_JOB and not _script(texts)[1]
        usual = Recipe(
            "nb", 0.6 if targets.outputs > 1 else 1.2, 0.0 if plenty and not options.chars else 0.5
        )
    elif targets.exclusive:
        usual = Recipe("mixed", round(min(0.25 * targets.outputs**0.5, 1.2), 2), 1.3)
    else:
        usual = Recipe("mixed", 0.15 if targets.outputs > 1 else 0.35, 1.0)
    given = {name: getattr(options, name) for name in asdict(usual)}
    return replace(usual, **{name: value for name, value in given.items() if value is not None})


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
