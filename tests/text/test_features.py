import hashlib
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.text.index import KeyIndex, count_keys
from textsift.text.matrix import NumberedTerms, build_matrix
from textsift.text.ngrams import Ngrams
from textsift.text.terms import collect_terms
from textsift.text.texts import Texts
from textsift.text.tokens import character_table, tokenize
from textsift.text.vocabulary import build_vocabulary

NGRAMS = Ngrams(3, (2, 4), pairs=2, edges=True)


def featurised(strings, min_df=1):
    terms = collect_terms(Texts.from_strings(strings), NGRAMS, Scratch())
    vocabulary = build_vocabulary([terms], NGRAMS, min_df, 10**6, Workers(1))
    matrix = build_matrix(NumberedTerms.of(terms, vocabulary), vocabulary, True, Scratch())
    shape = (len(strings), len(vocabulary.keys))
    return vocabulary, sparse.csr_array(
        (matrix.values.astype(int), matrix.features, matrix.bounds), shape
    )


def slow_features(text):
    words = tokenize(text)
    edged = ["<edge>", *words, "<edge>"] if words else []
    terms = {(word,) for word in words}
    terms |= {tuple(edged[at : at + n]) for n in (2, 3) for at in range(len(edged) - n + 1)}
    distinct = list(dict.fromkeys(words))
    terms |= {
        frozenset(pair) for gap in (1, 2) for pair in zip(distinct, distinct[gap:], strict=False)
    }
    padded = [f" {word} " for word in set(words)]
    pieces = [
        word[at : at + n] for word in padded for n in (2, 4) for at in range(len(word) - n + 1)
    ]
    return Counter(terms) + Counter(pieces)


@given(
    st.lists(
        st.lists(st.text("abC好!½", max_size=6), max_size=12).map(" ".join), min_size=1, max_size=6
    )
)
def test_rows_have_the_same_inner_products_as_slowly_built_features(strings):
    matrix = featurised(strings)[1]
    slow = [slow_features(text) for text in strings]
    expected = [
        [sum(count * other[key] for key, count in one.items()) for other in slow] for one in slow
    ]
    assert (matrix @ matrix.T).toarray().tolist() == expected


def test_a_repeating_word_does_not_grow_in_weight():
    matrix = featurised(["ha" * 50, "ha" * 5000])[1]
    assert matrix.max() == 1


def test_min_df_counts_rows_not_repeats():
    vocabulary, _ = featurised(["x a a a", "b c d", "e c f"], min_df=2)
    assert vocabulary.term_count == 1


def test_the_keys_and_the_character_table_are_pinned_by_the_model_format():
    keys = np.sort(featurised(["Not bad, हिन्दी 好吃 😀 " + "abcdefg" * 9])[0].keys)
    digests = [
        hashlib.sha256(array.tobytes()).hexdigest()[:16] for array in (keys, character_table())
    ]
    assert digests == ["58000dff9d54d91b", "9c785672f0ee1889"]


def test_counting_in_parts_agrees_with_numpy():
    random = np.random.default_rng(0)
    pool = random.integers(2**64, size=100_000, dtype=np.uint64) | np.uint64(1)
    batches = [random.choice(pool, 90_000) for _ in range(3)]
    keys, counts = count_keys(batches, 4, Workers(2))
    expected = {
        key: count
        for key, count in zip(*np.unique(batches, return_counts=True), strict=True)
        if count >= 4
    }
    assert dict(zip(keys, counts, strict=True)) == expected


def test_an_index_keeps_its_numbers_as_it_grows():
    keys = np.random.default_rng(0).integers(2**64, size=5001, dtype=np.uint64) | np.uint64(1)
    index = KeyIndex(0)
    assert index.add(np.tile(keys[:-1], 2)).tolist() == [*range(5000)] * 2
    assert index.find(keys).tolist() == [*range(5000), -1]
