"""Seeded corpora in which a few words carry the label and the rest are noise."""

from functools import cache

import numpy as np
import polars as pl

import textsift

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
    return textsift.train(*corpus(task), model=model)


def scores(model, texts):
    """The finest output that the task has."""
    return model.predict_proba(texts) if model.labels else np.array(model.predict(texts))
