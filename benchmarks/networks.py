"""Time an epoch of each network beside a plain PyTorch loop, or measure accuracy. Prints Markdown.

python benchmarks/networks.py DATA_FOLDER [--jobs epochs accuracy pretrained best]
"""

import argparse
import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from corpora import load, load_tagged
from sklearn.feature_extraction.text import TfidfVectorizer
from timing import timed
from torch import nn

import textsift
from textsift.data.vectors import read_vectors

GLOVE, FINNISH = "vectors/glove.6B.50d.top50k.txt.gz", "vectors/fi.64d.bin.gz"
PLAIN_STEPS = 100


class PlainSequence(nn.Module):
    def __init__(self, kind: str, words: int, outputs: int) -> None:
        super().__init__()
        layers, widths, filters, sizes = {
            "cnn": (0, (2, 3, 4), 120, (360, 72)),
            "gru": (2, (), 0, (96, 32)),
            "hybrid": (1, (2,), 64, (64,)),
        }[kind]
        self.embedding = nn.Embedding(words, 50, padding_idx=0)
        self.gru = nn.GRU(50, 48, layers, batch_first=True, bidirectional=True) if layers else None
        self.filters = nn.ModuleList(nn.Conv1d(96 if layers else 50, filters, at) for at in widths)
        dense = [nn.Linear(*sizes), nn.ReLU()] if len(sizes) > 1 else []
        self.top = nn.Sequential(nn.Dropout(0.3), *dense, nn.Linear(sizes[-1], outputs))

    def forward(self, ids):
        states = self.embedding(ids)
        if self.gru:
            states, last = self.gru(states)
        pooled = [layer(states.transpose(1, 2)).relu().amax(dim=2) for layer in self.filters]
        return self.top(torch.cat(pooled or [last[-2], last[-1]], dim=1))


class PlainAffix(nn.Module):
    def __init__(self, affixes: int, outputs: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(affixes, 100)
        self.top = nn.Sequential(nn.Linear(664, 100), nn.Tanh(), nn.Linear(100, outputs))

    def forward(self, vectors, ids):
        return self.top(torch.cat([vectors, self.embedding(ids).flatten(1)], dim=1))


def plain_epoch(network, optimizer, batch, loss, rows: int, batch_size: int) -> float:
    """Every step costs the same, so some are timed and the rest are counted."""

    def steps(count):
        for _ in range(count):
            *inputs, goals = batch(np.random.randint(rows, size=batch_size))
            optimizer.zero_grad()
            loss(network(*inputs), goals).backward()
            optimizer.step()

    steps(3)
    return timed(steps, PLAIN_STEPS)[0] / PLAIN_STEPS * rows / batch_size


def our_epoch(data, model: str, **options) -> tuple[float, int]:
    """What a second epoch adds to training, and the batch size."""
    (short, _), (long, trained) = (
        timed(
            textsift.train,
            *data,
            model=model,
            folds=0,
            options={"epochs": count, "patience": 0, **options},
        )
        for count in (1, 2)
    )
    return long - short, trained.training["recipes"][0]["batch_size"]


def sequence_epochs(folder: Path, kind: str) -> tuple[float, float]:
    texts, labels = load(folder, "jigsaw", "train")
    ours, batch_size = our_epoch((texts, labels), kind)
    tokens = [re.findall(r"\w+|\S", text.lower()) for text in texts]
    common = Counter(word for own in tokens for word in own).most_common(99_998)
    numbers = {word: number for number, (word, _) in enumerate(common, 2)}
    ids = torch.tensor(
        [([numbers.get(word, 1) for word in own] + [0] * 100)[:100] for own in tokens]
    )
    names = sorted({name for own in labels for name in own})
    goals = torch.tensor([[float(name in own) for name in names] for own in labels])
    network = PlainSequence(kind, len(numbers) + 2, len(names))
    adam, loss = torch.optim.Adam(network.parameters()), nn.BCEWithLogitsLoss()
    return ours, plain_epoch(
        network, adam, lambda rows: (ids[rows], goals[rows]), loss, len(ids), batch_size
    )


def mlp_epochs(folder: Path, kind: str) -> tuple[float, float]:
    texts, labels = load(folder, "imdb", "train")
    ours, batch_size = our_epoch((texts, labels), kind)
    matrix = TfidfVectorizer(
        ngram_range=(1, 2), max_features=100_000, dtype=np.float32
    ).fit_transform(texts)
    goals = torch.tensor([[float(label == labels[0])] for label in labels])
    network = nn.Sequential(
        nn.Linear(matrix.shape[1], 100), nn.ReLU(), nn.Dropout(), nn.Linear(100, 1)
    )

    def batch(rows):
        return torch.from_numpy(matrix[rows].toarray()), goals[rows]

    adagrad = torch.optim.Adagrad(network.parameters())
    return ours, plain_epoch(
        network, adagrad, batch, nn.BCEWithLogitsLoss(), len(texts), batch_size
    )


def affix_epochs(folder: Path, kind: str) -> tuple[float, float]:
    sentences, tags = load_tagged(folder, "fi_tdt", "train")
    ours, batch_size = our_epoch((sentences, tags), kind, vectors=folder / FINNISH)
    words = [word for own in sentences for word in own]
    found = read_vectors(str(folder / FINNISH), 10**6)
    places = {word: at for at, word in enumerate(found.words)}
    numbers = {}
    names = {}
    vectors = torch.from_numpy(found.values[[places.get(word, 0) for word in words]])
    affixes = (
        [part for size in (2, 3, 4) for part in (f"^{word}$"[:size], f"^{word}$"[-size:])]
        for word in words
    )
    ids = torch.tensor(
        [[numbers.setdefault(part, len(numbers)) for part in own] for own in affixes]
    )
    goals = torch.tensor([names.setdefault(tag, len(names)) for own in tags for tag in own])
    network = PlainAffix(len(numbers), len(names))

    def batch(rows):
        return vectors[rows], ids[rows], goals[rows]

    adam = torch.optim.Adam(network.parameters())
    tokens = batch_size * len(words) // len(sentences)
    return ours, plain_epoch(network, adam, batch, nn.CrossEntropyLoss(), len(words), tokens)


def epochs(folder: Path) -> None:
    textsift.train(["a b", "a c"] * 9, [0, 1] * 9, model="cnn", folds=0)
    print("| Model | An epoch, s | Plain PyTorch, s | Times faster |\n|---|--:|--:|--:|")
    for kind in ("mlp", "affix", "cnn", "gru", "hybrid"):
        ours, plain = {"mlp": mlp_epochs, "affix": affix_epochs}.get(kind, sequence_epochs)(
            folder, kind
        )
        print(f"| `{kind}` | {ours:.2f} | {plain:.1f} | {plain / ours:.1f} |", flush=True)


def measure(corpus: str, train, test, model: str, **arguments) -> None:
    trained = textsift.train(*train, model=model, **arguments)
    metrics = textsift.evaluate(trained, *test).metrics
    given = {**arguments.pop("options", {}), **arguments}
    shown = " ".join(
        [model, *(f"{name}={getattr(value, 'name', value)}" for name, value in given.items())]
    )
    names = ("roc_auc", "log_loss") if corpus == "jigsaw" else ("accuracy",)
    figures = ", ".join(f"`{name}` {metrics[name]:.4f}" for name in names)
    print(f"| `{shown}` | {corpus} | {figures} |", flush=True)
    for member in trained.training.get("members", ()):
        print(f"<!-- {member} -->")


def splits(folder: Path, corpus: str):
    return [load(folder, corpus, split) for split in ("train", "test")]


def accuracy(folder: Path) -> None:
    texts, labels = load(folder, "imdb", "train")
    halves = np.random.default_rng(1).permutation(len(texts)).reshape(2, -1)
    measure(
        "imdb, halves",
        *(([texts[at] for at in half], [labels[at] for at in half]) for half in halves),
        "mlp",
    )
    finnish = [load_tagged(folder, "fi_tdt", split) for split in ("train", "dev")]
    for context in ({}, {"context": "lstm"}):
        measure("fi_tdt dev", *finnish, "affix", options={"vectors": folder / FINNISH, **context})
    jigsaw = splits(folder, "jigsaw")
    for model in ("cnn", "gru", "hybrid"):
        measure("jigsaw", *jigsaw, model, folds=2)
        measure("jigsaw", *jigsaw, model, folds=2, options={"vectors": folder / GLOVE})
    # Of the three, hybrid does best on the rows that are held out in training.
    for more in ({}, {"max_length": 200}):
        measure("jigsaw", *jigsaw, "hybrid", folds=5, options={"vectors": folder / GLOVE, **more})


def pretrained(folder: Path) -> None:
    (texts, labels), test = splits(folder, "banking77")
    measure("banking77", (texts, labels), test, "embed")
    seen, few = Counter(), []
    for row in np.random.default_rng(0).permutation(len(texts)):
        seen[labels[row]] += 1
        few += [(texts[row], labels[row])] * (seen[labels[row]] <= 10)
    measure("banking77, 10 a class", list(zip(*few, strict=True)), test, "embed")
    measure("sst2", *splits(folder, "sst2"), "finetune")


def best(folder: Path) -> None:
    measure("jigsaw", *splits(folder, "jigsaw"), "best", time_limit=900)


def main() -> None:
    jobs = {job.__name__: job for job in (epochs, accuracy, pretrained, best)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()
    logging.getLogger("textsift").setLevel(logging.ERROR)
    for job in arguments.jobs:
        jobs[job](arguments.folder)


if __name__ == "__main__":
    main()
