from itertools import pairwise, product

import numpy as np
import pytest
from synthetic import NOISE, sentences, tagger

import textsift
from textsift.learners.crf import extraction
from textsift.learners.crf.descent import Lesson, Parameters, sweep
from textsift.learners.crf.lattice import BEAM, Features, Lattice, marginals, padded
from textsift.model import container


def tiny_lattice(tags, length, seed=0):
    """Token t has the one feature t. Returns the features, their weights and the transitions."""
    random = np.random.default_rng(seed)
    words = np.pad(np.arange(length, dtype=np.int32), 2, constant_values=length)
    rows = np.append(np.arange(length) * tags, -1).astype(np.int32)[:, None]
    none = np.empty((length, 0), np.int32), np.empty((length + 1, 0), np.float32)
    features = Features(words, np.arange(length) + 2, np.zeros(1, np.int64), rows, *none)
    weights = random.normal(size=length * tags + padded(tags)).astype(np.float32)
    return features, weights, random.normal(size=tags * padded(tags)).astype(np.float32)


def by_every_path(weights, dense, tags, length, allowed=None):
    """The expected count of each token's tags, and of each transition."""
    own = weights[: length * tags].reshape(length, tags)
    links = dense.reshape(tags, -1)
    singles, pairs = np.zeros((length, tags)), np.zeros(links.shape)
    for path in product(*(allowed or [range(tags)] * length)):
        mass = np.exp(own[range(length), path].sum() + sum(links[step] for step in pairwise(path)))
        singles[range(length), path] += mass
        for step in pairwise(path):
            pairs[step] += mass
    return singles / singles[0].sum(), pairs / singles[0].sum()


@pytest.mark.parametrize(("tags", "length"), [(2, 1), (3, 5), (8, 3), (11, 3)])
def test_marginals_are_those_of_every_path(tags, length):
    features, weights, dense = tiny_lattice(tags, length)
    found = np.exp(marginals(features, np.array([0, length]), weights, 1.0, dense, tags))
    assert found == pytest.approx(by_every_path(weights, dense, tags, length)[0], rel=0.01)


def test_with_many_tags_marginals_are_those_of_every_path_through_the_best():
    features, weights, dense = tiny_lattice(70, 3)
    best = [np.argsort(-row)[:BEAM].tolist() for row in weights[:210].reshape(3, 70)]
    found = np.exp(marginals(features, np.array([0, 3]), weights, 1.0, dense, 70))
    assert found == pytest.approx(by_every_path(weights, dense, 70, 3, best)[0], rel=0.01, abs=1e-9)


def test_a_step_follows_the_gradient_of_the_likelihood():
    tags, gold = 5, np.array([1, 4, 0, 0], np.int32)
    features, weights, dense = tiny_lattice(tags, 4)
    singles, pairs = by_every_path(weights, dense, tags, 4)
    singles[range(4), gold] -= 1
    np.subtract.at(pairs, (gold[:-1], gold[1:]), 1)
    # Against so large a first square, AdaGrad's step is the gradient itself.
    rate = np.array([1e3, 1e6], np.float32)
    lesson = Lesson(
        gold, np.ones(4, np.float32), np.zeros(4, np.uint8), tags, 0, 0.0, rate, np.uint64(0)
    )
    sparse, links = (Parameters(part.copy(), np.zeros_like(part)) for part in (weights, dense))
    sweep(
        features,
        np.array([0]),
        np.array([4]),
        lesson,
        sparse,
        links,
        Lattice.sized(4, tags),
        np.empty(64, np.float32),
    )
    assert (weights - sparse.weights)[:20] == pytest.approx(singles.ravel(), abs=1e-4)
    assert np.array_equal(weights[20:], sparse.weights[20:])
    assert dense - links.weights == pytest.approx(pairs.ravel(), abs=1e-4)


def test_unknown_words_are_tagged_by_ending_shape_and_context():
    words = ["ooobviously", "can", "zorpize", "the", "can", "in", "Ölüdeniz"]
    assert tagger().predict([words]) == [["ADV", "VERB", "VERB", "DET", "NOUN", "ADP", "PROPN"]]


def test_it_stops_early_on_held_out_sentences_or_on_dev():
    assert 8 <= tagger().training["epochs"] == len(tagger().training["history"]) < 30
    tokens, tags = sentences(100, seed=1)
    wrong = [["DET"] * len(own) for own in tags]
    history = textsift.train(*sentences(), dev=(tokens, wrong)).training["history"]
    assert history[-1]["accuracy"] < 0.2
    assert textsift.train(*sentences(), options={"epochs": 3}).training["epochs"] == 3


def test_dev_is_refused_by_a_model_without_epochs():
    data = ["a b", "c d", "a e", "c f"], [0, 1, 0, 1]
    with pytest.raises(textsift.TextsiftError, match="--test"):
        textsift.train(*data, dev=data)


@pytest.mark.parametrize("budget", [1 << 25, 1 << 18])
def test_many_tags_are_learned_also_when_their_rows_must_overlap(budget, monkeypatch, saved):
    monkeypatch.setattr(extraction, "_MOST_WEIGHTS_WITH_BEAM", budget)
    numbers = np.random.default_rng(0).integers(len(NOISE), size=(900, 6))
    tokens = [[NOISE[at] for at in row] for row in numbers]
    model = textsift.load(
        saved("m", textsift.train(tokens[:800], numbers[:800].tolist()).to_bytes())
    )
    shape = model.scorer.extractor.shape
    assert (shape.stride < shape.tags) == (budget < 1 << 25)
    assert (np.array(model.predict(tokens[800:])) == numbers[800:]).mean() > 0.98


def test_max_size_holds_or_is_refused():
    model = textsift.train(*sentences(), max_size="20KB")
    assert len(model.to_bytes()) <= 20_000 < len(tagger().to_bytes())
    assert model.metrics["accuracy"] > 0.95
    with pytest.raises(textsift.TextsiftError, match="--max-size"):
        textsift.train(*sentences(), max_size="7KB")


def test_vectors_tag_words_that_training_never_saw_and_stay_in_the_file(saved, tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(NOISE, 3)) for _ in range(2000)]
    kinds = random.integers(2, size=2000)
    values = random.normal(size=(2000, 7)) + 6 * np.eye(7)[kinds]
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, values, strict=True))
    path = saved("v.txt", "".join(lines))
    tokens = np.reshape(words, (-1, 4)).tolist()
    tags = kinds.reshape(-1, 4).tolist()
    tokens[0][0] = "lacking"
    model = textsift.train(
        tokens[:400], tags[:400], options={"vectors": path}, output=tmp_path / "m"
    )
    path.unlink()
    assert model.training["vectors"]["token_coverage"] == 1599 / 1600
    capitals = [[word.title() for word in own] for own in tokens[400:]]
    assert (np.array(textsift.load(tmp_path / "m").predict(capitals)) == tags[400:]).mean() > 0.95
    assert str(tmp_path).encode() not in model.to_bytes()


def test_tune_ranks_taggers_on_several_folds():
    result = textsift.tune(
        *sentences(), grid={"epochs": [1, 8]}, options={"learning_rate": 0.002}, metric="accuracy"
    )
    assert (result.best["options"], len(result.best["folds"])) == ({"epochs": 8}, 3)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda scorer, arrays: arrays.update({"scorer.codes": arrays["scorer.codes"][:-1]}),
        lambda scorer, arrays: arrays["scorer.dense"].fill(np.nan),
        lambda scorer, arrays: arrays.update({"scorer.lexicon.classes": np.zeros(1, np.int32)}),
        lambda scorer, arrays: scorer["shape"].update(stride=-5),
        lambda scorer, arrays: scorer["shape"].update(dimensions=2),
        lambda scorer, arrays: scorer.update(templates="word+9"),
    ],
)
def test_parts_that_do_not_fit_never_reach_a_kernel(saved, spoil):
    content, arrays = container.unpack(str(saved("m.sift", tagger().to_bytes())))
    spoil(content["scorer"], arrays)
    with pytest.raises(textsift.TextsiftError, match="damaged"):
        textsift.load(saved("bad.sift", container.pack(content, arrays)))
