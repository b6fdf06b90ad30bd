"""Seeded corpora in which a few words carry the label and the rest are noise."""

from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import tiny

TASKS = ["binary", "multiclass", "multilabel", "regression"]
CUES = {
    "billing": ["invoice", "refund", "charged", "receipt"],
    "delivery": ["parcel", "courier", "shipped", "tracking"],
    "login": ["password", "locked", "username", "captcha"],
}
NOISE = [a + b + c for a in ("ba", "do", "fi", "ku", "me", "so") for b in "lnrt" for c in "aeiou"]


def corpus(task, rows=600, seed=0, noise_words=8, mislabelled=0.1):
    random = np.random.default_rng(seed)
    topics = list(CUES)[: 2 if task == "binary" else 3]
    texts, labels = [], []
    for _ in range(rows):
        if task in ("binary", "multiclass"):
            present = [topics[random.integers(len(topics))]]
        else:
            present = [topic for topic in topics if random.random() < 0.4]
        cues = [CUES[topic][random.integers(4)] for topic in present]
        words = [NOISE[number] for number in random.integers(len(NOISE), size=noise_words)] + cues
        random.shuffle(words)
        texts.append(" ".join(words))
        if random.random() < mislabelled:
            present = [topics[random.integers(len(topics))]]
        if task == "regression":
            labels.append(100.0 + 10 * len(cues) + random.normal())
        else:
            labels.append(present if task == "multilabel" else present[0])
    return texts, labels


def frame(task, **options):
    texts, labels = corpus(task, **options)
    return pl.DataFrame({"text": texts, "label": labels})


@cache
def trained(task, model="auto"):
    return tiny.train(*corpus(task), model=model)


def scores(model, texts):
    """The finest output that the task has."""
    if model.task == "tagging":
        return np.concatenate(model.predict_proba(texts))
    return model.predict_proba(texts) if model.labels else np.array(model.predict(texts))


ENDINGS = {"ly": "ADV", "ness": "NOUN", "ize": "VERB"}
PLACES = [["Oslo"], ["Lima"], ["New", "York"], ["Rio", "de", "Janeiro"]]


def sentences(rows=600, seed=0, entities=False, mislabelled=0.02):
    """A word's ending gives its tag, but "can" is a noun after "the". Places follow "in"."""
    random = np.random.default_rng(seed)
    tokens, tags = [], []
    for _ in range(rows):
        pairs = []
        for kind in random.integers(7, size=random.integers(2, 9)):
            stem = "".join(random.choice(NOISE, 2))
            if kind < 3:
                ending, tag = list(ENDINGS.items())[kind]
                pairs.append((stem + ending, tag))
            elif kind < 5:
                pairs += [("the", "DET"), ("can", "NOUN")] if kind == 3 else [("can", "VERB")]
            else:
                name = PLACES[random.integers(4)] if kind == 5 else [stem.title()]
                pairs += [("in", "ADP"), *((word, "PROPN") for word in name)]
        words, own = map(list, zip(*pairs, strict=True))
        if entities:
            marks = {
                ("ADP", "PROPN"): "B-LOC",
                ("PROPN", "PROPN"): "I-LOC",
                ("DET", "NOUN"): "B-THING",
            }
            own = [marks.get(pair, "O") for pair in pairwise([None, *own])]
        else:
            own = ["ADV" if random.random() < mislabelled else tag for tag in own]
        tokens.append(words)
        tags.append(own)
    return tokens, tags


@cache
def tagger(entities=False, model="auto"):
    return tiny.train(*sentences(entities=entities), model=model)
