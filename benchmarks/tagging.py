"""Measure the tagger beside python-crfsuite, and print Markdown.

python benchmarks/tagging.py DATA_FOLDER
"""

import argparse
import logging
import tempfile
from pathlib import Path

import pycrfsuite
from corpora import TAGGED, load_tagged
from seqeval.metrics import f1_score
from timing import timed

import textsift

VECTORS = {"fi_tdt": "fi.64d.bin.gz", "wnut17": "glove.6B.50d.top50k.txt.gz"}
SHAPES = {
    point: "X" if chr(point).isupper() else "x" if chr(point).isalpha() else "d"
    for point in range(0x500)
    if chr(point).isalnum()
}
TRAINERS = {
    "ap": {"max_iterations": 10},
    "lbfgs": {"c1": 0.1, "c2": 0.1, "max_iterations": 100},
}


def usual_features(words: list[str]) -> list[list[str]]:
    """Words, shapes and endings in a window of two, affixes to six letters, and word pairs."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["", "", *(word.translate(SHAPES)[:5] for word in words), "", ""]
    return [
        [
            "bias",
            *(f"word{near}={lower[at + near]}" for near in (-2, -1, 0, 1, 2)),
            *(f"shape{near}={shapes[at + near]}" for near in (-1, 0, 1)),
            *(f"ending{near}={lower[at + near][-3:]}" for near in (-1, 1)),
            *(f"pair{near}={lower[at + near]}|{lower[at]}" for near in (-1, 1)),
            *(f"suffix{length}={lower[at][-length:]}" for length in range(1, 7)),
            *(f"prefix{length}={lower[at][:length]}" for length in range(1, 7)),
        ]
        for at in range(2, len(lower) - 2)
    ]


def fit_peer(sentences, tags, algorithm: str, path: Path) -> pycrfsuite.Tagger:
    trainer = pycrfsuite.Trainer(algorithm, TRAINERS[algorithm], verbose=False)
    for words, own in zip(sentences, tags, strict=True):
        trainer.append(usual_features(words), own)
    trainer.train(str(path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def tag_with_peer(tagger: pycrfsuite.Tagger, sentences) -> list[list[str]]:
    return [tagger.tag(usual_features(words)) for words in sentences]


def score(predicted, tags) -> str:
    if any("O" in own for own in tags):
        return f"{100 * f1_score(tags, predicted):.1f}"
    pairs = [
        a == b for both in zip(predicted, tags, strict=True) for a, b in zip(*both, strict=True)
    ]
    return f"{100 * sum(pairs) / len(pairs):.1f}"


def compare(folder: Path, corpus: str, scratch: Path) -> str:
    train, (sentences, tags) = (load_tagged(folder, corpus, split) for split in ("train", "test"))
    seconds, model = timed(textsift.train, *train, repeats=3)
    tagging, predicted = timed(model.predict, sentences, repeats=9)
    scores, ratios = [score(predicted, tags), ""], []
    if corpus in VECTORS:
        helped = textsift.train(*train, options={"vectors": folder / "vectors" / VECTORS[corpus]})
        scores[1] = score(helped.predict(sentences), tags)
    for algorithm in TRAINERS:
        slow, peer = timed(fit_peer, *train, algorithm, scratch / f"{corpus}.{algorithm}")
        peer_tagging, predicted = timed(tag_with_peer, peer, sentences, repeats=3)
        scores.append(score(predicted, tags))
        ratios.append(f"{slow / seconds:.1f}")
    speed = f"{sum(map(len, sentences)) / tagging / 1e6:.1f}"
    cells = [corpus, *scores, f"{seconds:.2f}", *ratios, speed, f"{peer_tagging / tagging:.1f}"]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=TAGGED, default=list(TAGGED))
    arguments = parser.parse_args()
    logging.getLogger("textsift").setLevel(logging.ERROR)
    print(
        "| Corpus | Score | With vectors | Perceptron's | L-BFGS's | Fit, s | Against perceptron "
        f"| Against L-BFGS | Million tokens a second | Against CRFsuite |\n|---|{'--:|' * 9}"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in arguments.corpora:
            print(compare(arguments.folder, corpus, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
