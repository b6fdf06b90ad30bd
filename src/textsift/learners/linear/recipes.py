"""The settings of a linear model, and what they default to for a given corpus."""

from dataclasses import dataclass, replace
from typing import Any

from textsift.errors import TextsiftError
from textsift.learners.features import FeatureOptions, Limits
from textsift.learners.linear.weighting import POWERS
from textsift.learners.options import choice, number, option, whole
from textsift.learners.profile import Profile
from textsift.learners.textbook import recipes as textbook
from textsift.tasks.base import Targets
from textsift.text.ngrams import MOST_PAIRS, Ngrams

_COUNTED = ("counts", "tfidf")
_FEW_OUTPUTS = 4
_SHORT_TEXT, _LONG_TEXT = 300, 600
"""Mean lengths in bytes."""
_TINY_CORPUS, _BYTES_PER_MIN_DF = 50_000, 14_000_000
_SMALL_JOB = 20_000_000
"""In bytes of text times outputs."""


@dataclass(frozen=True)
class LinearOptions(FeatureOptions):
    """Each is chosen from the size and script of the corpus unless it is given."""

    C: float | None = option(None, "How closely to fit the training rows", number(1e-6, 1e6))
    weighting: str | None = option(None, "How features are weighted", choice(*POWERS, *_COUNTED))
    pairs: int | None = option(
        None, "How many later words each word is paired with", whole(0, MOST_PAIRS)
    )
    char_weight: float | None = option(
        None, "The weight of characters against words", number(0, 100)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.counted and (self.pairs or self.char_weight is not None):
            raise TextsiftError(
                f"weighting={self.weighting} has no pairs or char_weight. Leave those out."
            )
        if self.ngrams == 0 and not self.counted:
            raise TextsiftError(
                f"ngrams=0 cannot have weighting={self.weighting}. Set it to tfidf."
            )

    @property
    def counted(self) -> bool:
        """Whether this is the textbook's linear SVM, over a matrix of counts."""
        return self.weighting in _COUNTED or (self.ngrams == 0 and self.weighting is None)

    @property
    def reading(self) -> tuple[Any, ...]:
        return super().reading + (() if self.counted else ("presence", self.pairs))

    def recipe(self, targets: Targets) -> textbook.Recipe:
        """For the textbook learner, which also takes columns that come with no text."""
        loss, cost = textbook.HINGE if targets.classes else textbook.SQUARE, self.C or 1.0
        weighting = "counts" if self.weighting == "counts" else "tfidf"
        return textbook.Recipe(
            loss, 0.5 / cost, weighting, self.limits(1), self.explicit, ("C", cost), "standard"
        )


@dataclass(frozen=True)
class Recipe:
    """The settings that can differ between models over the same features."""

    weighting: str
    C: float
    char_weight: float
    limits: Limits
    explicit: bool = False


def _overridden(usual: dict[str, Any], options: LinearOptions) -> list[Any]:
    return [
        value if (given := getattr(options, name)) is None else given
        for name, value in usual.items()
    ]


def choose_features(corpus: Profile, options: LinearOptions) -> Ngrams:
    """The n-grams: as rich as pays for its time."""
    quick, short = corpus.size * corpus.outputs < _SMALL_JOB, corpus.mean_length < _SHORT_TEXT
    cheap = quick or (corpus.outputs == 1 and not corpus.vast)
    trigrams = corpus.unspaced or (cheap and not corpus.large_alphabet)
    spelling = (3, 4, 5) if quick else (2, 4) if short else (4,)
    usual = {
        "ngrams": 3 if trigrams else 2,
        # One Hangul syllable says as much as two or three Latin letters.
        "chars": (2, 3) if corpus.large_alphabet else () if corpus.vast else spelling,
        # Many classes of short texts differ by which words meet: card and lost, card and fee.
        "pairs": 6 if quick and short and corpus.exclusive and corpus.outputs > _FEW_OUTPUTS else 0,
    }
    words, characters, pairs = _overridden(usual, options)
    # A long text's opening words would get far too much say in a short one scored later.
    return Ngrams(
        words, characters, pairs, edges=short, punctuation=options.punctuation is not False
    )


def default_recipe(corpus: Profile, options: LinearOptions) -> Recipe:
    """What cross-validation tends to choose for such a corpus.

    Long texts have words to spare, so they do best on the telling ones, with little spelling.
    """
    char_weight = 0.5 if corpus.unspaced else 1.0
    if corpus.mean_length > _LONG_TEXT:
        plenty = corpus.outputs == 1 and corpus.size > _SMALL_JOB and not corpus.large_alphabet
        char_weight = 0.0 if plenty and not options.chars else 0.5
        usual = "nb", 0.6 if corpus.outputs > 1 else 1.2, char_weight
    elif corpus.exclusive:
        usual = "mixed", round(min(0.25 * corpus.outputs**0.5, 1.2), 2), 1.3 * char_weight
    else:
        usual = "mixed", 0.15 if corpus.outputs > 1 else 0.35, char_weight
    weighting, cost, char_weight = _overridden(
        dict(zip(("weighting", "C", "char_weight"), usual, strict=True)), options
    )
    min_df = 1 if corpus.size < _TINY_CORPUS else min(2 + corpus.size // _BYTES_PER_MIN_DF, 5)
    recipe = Recipe(weighting, cost, char_weight, options.limits(min_df), options.explicit)
    spelled = choose_features(corpus, options).characters
    return recipe if spelled else replace(recipe, char_weight=0.0)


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
    unspelled = [
        replace(default, weighting=name, C=cost, char_weight=0.0)
        for name in weightings
        for cost in (default.C, higher)
    ]
    if not default.char_weight:
        return list(dict.fromkeys([default, *unspelled, *spelled]))
    return spelled + unspelled if outputs <= _FEW_OUTPUTS else spelled
