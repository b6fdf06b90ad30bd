"""scikit-learn's vectorisers, with a fast path for their built-in analysers.

They are subclasses, so whatever has no fast path is still done, by scikit-learn itself.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from textsift.arrays import Array, Floats, Mask
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.sklearn import matrices
from textsift.sklearn.symbols import ANALYSERS, Sequences
from textsift.sklearn.trie import Trie
from textsift.text.counts import Counts
from textsift.text.texts import cut

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 4, 1 << 17, 1 << 23
_KEPT_SCRATCH = Scratch()
"""For a few documents, where making new working space would take most of the time."""
_USUAL_PATTERN = text.CountVectorizer().token_pattern
_ANALYSIS = (
    "build_analyzer",
    "build_tokenizer",
    "_word_ngrams",
    "_char_ngrams",
    "_char_wb_ngrams",
    "_count_vocab",
    "_limit_features",
    "_sort_features",
)
_DTYPES = (np.int32, np.int64, np.float32, np.float64)

# Programs match the start of scikit-learn's messages.
_ONE_STRING = "Iterable over raw text documents expected, but got one string. Put it in a list."
_CROSSED = "max_df corresponds to < documents than min_df. Raise max_df or lower min_df."
_ALL_PRUNED = "After pruning, no terms remain. Lower min_df or raise max_df."
_EMPTY = "empty vocabulary; perhaps every word is a stop word or a single letter."


@dataclass(frozen=True)
class _Analysis:
    analyzer: str
    shortest: int
    longest: int
    stop_words: frozenset[str]

    def sequences(self, documents: list[str], scratch: Scratch) -> Sequences:
        return ANALYSERS[self.analyzer](documents, self.stop_words, scratch)


@dataclass
class _Fitted:
    analysis: _Analysis
    trie: Trie
    listed: dict[str, int] | None = None
    """The dictionary that was handed out as `vocabulary_`."""

    def names(self) -> Array:
        return self.trie.names(" " if self.analysis.analyzer == "word" else "")


class CountVectorizer(text.CountVectorizer):
    """`sklearn.feature_extraction.text.CountVectorizer`, with the same arguments and results."""

    _fast_path: _Fitted | None = None

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """Made when first asked for, since that can take longer than fitting does."""
        if self._fast_path is None:
            raise AttributeError("vocabulary_")
        self._fast_path.listed = dict(zip(self._fast_path.names().tolist(), count()))
        return self._fast_path.listed

    def _analysis(self) -> _Analysis | None:
        """What the fast path would have to do, if it can."""
        usual = all(
            getattr(getattr(self, name), "__func__", None) is getattr(text.CountVectorizer, name)
            for name in _ANALYSIS
        )
        if self.analyzer == "word":
            usual &= self.tokenizer is None and self.token_pattern == _USUAL_PATTERN
        lengths = self.ngram_range
        if not (
            usual
            and self.analyzer in list(ANALYSERS)
            and self.vocabulary is None
            and self.dtype is not None
            and self.dtype in (*_DTYPES, *map(np.dtype, _DTYPES), int, float)
            and len(lengths) == 2
            and all(isinstance(length, Integral) for length in lengths)
            and 1 <= lengths[0] <= lengths[1]
        ):
            return None
        stop_words = self.get_stop_words() if self.analyzer == "word" else None
        return _Analysis(self.analyzer, int(lengths[0]), int(lengths[1]), stop_words or frozenset())

    def _unchanged(self) -> _Fitted | None:
        """The fast path's vocabulary, unless the user has since changed it or the analysis."""
        fitted = self._fast_path
        if fitted is None or fitted.analysis != self._analysis():
            return None
        listed = vars(self).get("vocabulary_", fitted.listed)
        same = listed is fitted.listed and (listed is None or len(listed) == fitted.trie.width)
        return fitted if same else None

    def _pieces(self, raw_documents: Iterable[Any]) -> list[list[str]]:
        if isinstance(raw_documents, str):
            raise ValueError(_ONE_STRING)
        documents = list(map(self.build_preprocessor(), map(self.decode, raw_documents)))
        if len(documents) <= 1:
            return [documents] if documents else []
        lengths = np.fromiter(map(len, documents), np.int64, len(documents))
        return [documents[rows] for rows in cut(lengths, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE)]

    def _frequent(self, parts: list[Counts], width: int) -> Mask:
        """The columns that `min_df`, `max_df` and `max_features` leave."""
        rows = sum(len(part.bounds) - 1 for part in parts)
        least, most = (
            limit * (1 if isinstance(limit, Integral) else rows)
            for limit in (self.min_df, self.max_df)
        )
        if most < least:
            raise ValueError(_CROSSED)
        if least <= 1 and most >= rows and self.max_features is None:
            return np.ones(width, np.bool_)
        totals = matrices.rows_with([part.columns for part in parts], width)
        kept = np.flatnonzero((least <= totals) & (totals <= most))
        if self.max_features is not None and len(kept) > self.max_features:
            if not self.binary:
                totals = sum(np.bincount(part.columns, part.counts, width) for part in parts)  # type: ignore[assignment]
            # Ties fall as in scikit-learn only with its unstable sort, on the type of its sums.
            kind = np.zeros(0, self.dtype).sum().dtype
            kept = kept[np.argsort(-totals[kept].astype(kind))[: self.max_features]]
        if not len(kept):
            raise ValueError(_ALL_PRUNED)
        return np.bincount(kept, minlength=width) > 0

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None) -> Any:
        self._validate_params()
        if (analysis := self._analysis()) is None:
            matrix = text.CountVectorizer.fit_transform(self, raw_documents)
            self._fast_path = None
            return matrix
        self._warn_for_unused_params()
        self.build_analyzer()  # For its warning of stop words that can never match.
        workers, scratch = Workers(), Scratch()
        parts = workers.map(
            lambda piece: analysis.sequences(piece, scratch), self._pieces(raw_documents)
        )
        if any(len(part.symbols) for part in parts):
            trie, walks = Trie.grow(parts, analysis.shortest, analysis.longest, workers)
        if not any(len(part.symbols) for part in parts) or not trie.width:
            raise ValueError(_EMPTY)
        counts = workers.map(lambda n: trie.count(parts[n], walks[n], scratch), range(len(parts)))
        del parts[:], walks[:]
        if not (kept := self._frequent(counts, trie.width)).all():
            trie, places = trie.only(kept), np.cumsum(kept, dtype=np.int32) - 1
            counts = workers.map(lambda part: matrices.keep_columns(part, kept, places), counts)
        self.__dict__.pop("vocabulary_", None)
        self._fast_path, self.fixed_vocabulary_ = _Fitted(analysis, trie), False
        return matrices.stack(counts, trie.width, self.binary, self.dtype, workers)

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        if (fitted := self._unchanged()) is None:
            return text.CountVectorizer.transform(self, raw_documents)
        trie, workers, pieces = fitted.trie, Workers(), self._pieces(raw_documents)
        few = len(pieces) == 1 and sum(map(len, pieces[0])) < _SMALLEST_PIECE
        scratch = _KEPT_SCRATCH if few else Scratch()

        def count_piece(piece: list[str]) -> Counts:
            part = fitted.analysis.sequences(piece, scratch)
            return trie.count(part, trie.walk(part, scratch), scratch)

        counts = workers.map(count_piece, pieces)
        return matrices.stack(counts, trie.width, self.binary, self.dtype, workers)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        fitted = self._unchanged()
        return fitted.names() if fitted else super().get_feature_names_out(input_features)


class TfidfVectorizer(CountVectorizer, text.TfidfVectorizer):
    """`sklearn.feature_extraction.text.TfidfVectorizer`, with the same arguments and results."""

    _idf: Floats | None = None
    """Empty if it was fitted without `use_idf`."""
    _weighting: tuple[bool, str | None]
    """`sublinear_tf` and `norm`, as they were then."""

    @property
    def idf_(self) -> Floats:
        if self._idf is None or not len(self._idf):
            raise NotFittedError("There is no idf_ until the vectorizer is fitted with use_idf.")
        return self._idf

    @idf_.setter
    def idf_(self, value: Floats) -> None:
        if not self.use_idf:
            raise ValueError("idf_ cannot be set while use_idf is False.")
        self._validate_vocabulary()
        if len(value) != len(getattr(self, "vocabulary_", value)):
            raise ValueError(f"idf_ has {len(value)} values, but needs {len(self.vocabulary_)}.")
        self._idf = np.ascontiguousarray(value)
        self._weighting = (bool(self.sublinear_tf), self.norm)

    def _as_floats(self, counts: Any) -> Any:
        return counts if counts.dtype in (np.float32, np.float64) else counts.astype(np.float64)

    def _learn(self, raw_documents: Iterable[Any]) -> Any:
        self._check_params()
        counts = self._as_floats(super().fit_transform(raw_documents))
        self._idf = np.empty(0, counts.dtype)
        self._weighting = (bool(self.sublinear_tf), self.norm)
        if self.use_idf:
            rows = matrices.rows_with([counts.indices], counts.shape[1]).astype(counts.dtype)
            smoothing = int(self.smooth_idf)
            self._idf = np.log((counts.shape[0] + smoothing) / (rows + smoothing)) + 1
        return counts

    def _weighed(self, counts: Any) -> Any:
        assert self._idf is not None
        if len(self._idf) not in (0, counts.shape[1]):
            raise ValueError(f"idf_ has {len(self._idf)} values, but needs {counts.shape[1]}.")
        matrices.weigh(counts, self._idf, *self._weighting)
        return counts

    def fit(self, raw_documents: Iterable[Any], y: Any = None) -> Self:
        self._learn(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None) -> Any:
        return self._weighed(self._learn(raw_documents))

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        if self._idf is None:
            raise NotFittedError("The TF-IDF vectorizer is not fitted. Call fit first.")
        return self._weighed(self._as_floats(super().transform(raw_documents)))
