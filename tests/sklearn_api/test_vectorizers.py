import copy
import io
import pickle
import warnings

import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as theirs
from synthetic import corpus

import textsift.sklearn as ours

PIECES = [
    *"abcAB_1 \t\n.'-İıΣςßé好😀\0\x1c\x85\xa0\u0307\u0301\u1100\u1161\ud800²",
    "  ",
    "the",
    "ab ",
]
DOCUMENTS = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(max_size=15), max_size=8
)
ARGUMENTS = st.fixed_dictionaries(
    {
        "analyzer": st.sampled_from(["word", "char", "char_wb"]),
        "ngram_range": st.lists(st.integers(1, 5), min_size=2, max_size=2).map(sorted).map(tuple)
        | st.just((1, 2)),
    },
    optional={
        "lowercase": st.booleans(),
        "strip_accents": st.sampled_from(["ascii", "unicode"]),
        "stop_words": st.sampled_from(["english", ["ab", "ba"]]),
        "min_df": st.sampled_from([2, 0.3]),
        "max_df": st.sampled_from([3, 0.7]),
        "max_features": st.integers(1, 30),
        "binary": st.booleans(),
        "dtype": st.sampled_from([np.float32, np.float64, np.int32, np.uint8]),
    },
)
WEIGHTS = st.fixed_dictionaries(
    {name: st.booleans() for name in ("use_idf", "smooth_idf", "sublinear_tf")}
    | {"norm": st.sampled_from(["l1", "l2", None])}
)
both_kinds = pytest.mark.parametrize("kind", ["CountVectorizer", "TfidfVectorizer"])


def assert_same(one, other):
    assert (type(one), one.shape, one.dtype) == (type(other), other.shape, other.dtype)
    assert one.nnz == other.nnz
    assert abs(one.astype(float) - other).sum() <= 1e-6 * abs(other).sum()


def compare(kind, arguments, fitted_on, others):
    one, other = (getattr(home, kind)(**arguments) for home in (ours, theirs))
    with warnings.catch_warnings(action="ignore"):
        try:
            expected = other.fit_transform(fitted_on)
        except ValueError:
            with pytest.raises(ValueError):  # noqa: PT011
                one.fit_transform(fitted_on)
            return None
        assert_same(one.fit_transform(iter(fitted_on)), expected)
        assert_same(one.transform(others), other.transform(others))
    assert one.get_feature_names_out().tolist() == other.get_feature_names_out().tolist()
    assert one.vocabulary_ == other.vocabulary_
    return one, other


@settings(max_examples=500)
@given(ARGUMENTS, DOCUMENTS, DOCUMENTS)
def test_counts_are_those_of_scikit_learn(arguments, fitted_on, others):
    compare("CountVectorizer", arguments, fitted_on, others + fitted_on[:2])


@settings(max_examples=200)
@given(ARGUMENTS, WEIGHTS, DOCUMENTS, DOCUMENTS)
def test_tfidf_is_that_of_scikit_learn(arguments, weights, fitted_on, others):
    compare("TfidfVectorizer", arguments | weights, fitted_on, [*others, "ab abc"])


@both_kinds
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
@pytest.mark.parametrize("limits", [{}, {"min_df": 2, "max_features": 700}])
def test_a_corpus_in_several_pieces_with_many_ties(kind, analyzer, limits):
    texts = corpus("binary", rows=1500, noise_words=40)[0]
    one, _ = compare(
        kind, {"analyzer": analyzer, "ngram_range": (1, 3), **limits}, texts, texts[:99]
    )
    assert one._unchanged()


@both_kinds
@pytest.mark.parametrize(
    "arguments",
    [
        {"tokenizer": str.split, "token_pattern": None},
        {"analyzer": list},
        {"token_pattern": r"[aeiou]\w"},
        {"preprocessor": str.upper},
        {"vocabulary": ["refund", "absent", "bala"]},
    ],
)
def test_arguments_with_no_fast_path_still_work(kind, arguments):
    texts = corpus("binary", rows=40)[0]
    assert compare(kind, arguments, texts, texts[:5])


@both_kinds
def test_later_changes_count_as_they_do_in_scikit_learn(kind):
    texts = corpus("binary", rows=40)[0]
    pair = compare(kind, {"ngram_range": (1, 2)}, texts, texts)
    for change in (
        lambda one: one.set_params(ngram_range=(1, 1)),
        lambda one: setattr(one, "vocabulary_", {k.upper(): v for k, v in one.vocabulary_.items()}),
        lambda one: one.fit(texts[:9]),
    ):
        changed = copy.deepcopy(pair)
        for one in changed:
            change(one)
        assert_same(*(one.transform(texts) for one in changed))


def test_a_subclass_keeps_its_own_analyser():
    class Initials(ours.CountVectorizer):
        def build_analyzer(self):
            return lambda text: [word[0] for word in text.split()]

    assert Initials().fit(["one two three"]).vocabulary_ == {"o": 0, "t": 1}


@both_kinds
def test_a_pickle_works_and_has_no_pruned_word(kind):
    texts = [*corpus("binary", rows=60)[0], "refund zanzibar"]
    one = getattr(ours, kind)(min_df=2, ngram_range=(1, 2)).fit(texts)
    saved = pickle.dumps(one)
    assert b"zanzibar" not in saved
    assert_same(pickle.loads(saved).transform(texts), one.transform(texts))
    with pytest.raises(NotFittedError):
        clone(one).transform(texts)


def test_files_bytes_and_sparse_arrays():
    with sklearn.config_context(sparse_interface="sparray"):
        one, other = (
            home.TfidfVectorizer(input="file", encoding="cp1252").fit_transform(
                [io.BytesIO(b"caf\xe9 au lait")]
            )
            for home in (ours, theirs)
        )
    assert_same(one, other)


@pytest.mark.parametrize("documents", ["one string", [np.nan], ["a"], []])
def test_bad_documents_raise_as_in_scikit_learn(documents):
    with pytest.raises(ValueError, match=r"string|invalid document|empty vocabulary"):
        ours.CountVectorizer().fit(documents)
