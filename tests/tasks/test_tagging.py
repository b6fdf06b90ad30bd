from itertools import pairwise, product

import numpy as np
import pytest
from seqeval import metrics as seqeval
from sklearn.metrics import f1_score

from textsift.arrays import bounds_of
from textsift.tasks.tagging import Tagging, token_marks

BIO = ["B-A", "B-B", "I-A", "I-B", "O"]
BIOES = ["B-A", "B-B", "E-A", "E-B", "I-A", "I-B", "O", "S-A"]


def is_well_formed(tags, with_ends):
    for before, tag in pairwise(["O", *tags, "O"]):
        is_open, goes_on = before[0] in "BI", tag[0] in "IE"
        if (goes_on and not (is_open and before[1:] == tag[1:])) or (
            with_ends and is_open and not goes_on
        ):
            return False
    return True


@pytest.mark.parametrize("labels", [BIO, BIOES])
def test_decisions_are_the_best_well_formed_path(labels):
    random, lengths = np.random.default_rng(0), [1, 4, 0, 2, 3] * 8
    margins = random.normal(size=(sum(lengths), len(labels)))
    bounds = bounds_of(lengths)
    decided = Tagging(labels).decide(margins, token_marks(bounds, np.ones(len(margins), bool)))
    for start, end in pairwise(bounds):
        paths = product(range(len(labels)), repeat=end - start)
        sound = (
            path for path in paths if is_well_formed([labels[at] for at in path], labels is BIOES)
        )
        best = max(sound, key=lambda path: margins[range(start, end), path].sum() if path else 0)
        assert tuple(decided[start:end]) == best


@pytest.mark.parametrize("labels", [BIO, BIOES])
def test_metrics_agree_with_seqeval_and_scikit_learn_even_on_malformed_tags(labels):
    random, task = np.random.default_rng(0), Tagging(labels)
    bounds = bounds_of(random.integers(1, 9, size=400))
    answers = random.integers(len(labels), size=bounds[-1])
    decisions = np.where(random.random(len(answers)) < 0.7, answers, random.permutation(answers))
    seen = random.random(len(answers)) < 0.8
    values = task.condense(np.eye(len(labels))[decisions], token_marks(bounds, seen), answers)
    quality = task.measure(values, decisions, answers)
    true, predicted = (
        [[labels[at] for at in tags[start:end]] for start, end in pairwise(bounds)]
        for tags in (answers, decisions)
    )
    for name in ("precision", "recall", "f1"):
        expected = getattr(seqeval, f"{name}_score")(true, predicted)
        assert quality.metrics[f"entity_{name}"] == pytest.approx(expected)
    report = seqeval.classification_report(true, predicted, output_dict=True)
    for kind, figures in quality.per_entity.items():
        assert (figures["f1"], figures["support"]) == pytest.approx(
            (report[kind]["f1-score"], report[kind]["support"])
        )
    assert quality.metrics["macro_f1"] == pytest.approx(
        f1_score(answers, decisions, average="macro")
    )
    assert quality.metrics["accuracy_unseen"] == (answers == decisions)[~seen].mean()
    assert quality.rows == 400
