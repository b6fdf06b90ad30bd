"""textsift and its peers behind one interface. Only `fit` and `predict` are timed."""

import random
import re
from pathlib import Path

THREADS = 2

# The most accurate settings found for each corpus.
FASTTEXT_SETTINGS = {
    "imdb": {"dim": 10, "epoch": 10, "lr": 0.5},
    "newsgroups20": {"dim": 50, "epoch": 50, "lr": 1.0},
    "banking77": {"dim": 50, "epoch": 50, "lr": 1.0},
    "ko_nsmc": {"dim": 10, "epoch": 5, "lr": 0.5, "minn": 2, "maxn": 5},
}


class Auto:
    fits = 3

    def __init__(self, corpus: str, texts: list[str], labels: list[str], scratch: Path) -> None:
        self.texts, self.labels = texts, labels
        self.train(texts[::10], labels[::10]).predict(texts[:1000])

    def train(self, texts: list[str], labels: list[str], **options):
        import textsift

        return textsift.train(texts, labels, threads=THREADS, **options)

    def prepare(self, texts: list[str]) -> list[str]:
        return texts

    def fit(self) -> None:
        self.model = None
        self.model = self.train(self.texts, self.labels)

    def predict(self, texts: list[str]) -> list[str]:
        return self.model.predict(texts, threads=THREADS)


class Linear(Auto):
    def train(self, texts: list[str], labels: list[str], **options):
        return super().train(texts, labels, model="linear", folds=0)


class FastText:
    """Gets its rows shuffled, lower-cased, split and written to a file before the clock starts."""

    fits = 1  # It can abort when it trains twice in one process.

    def __init__(self, corpus: str, texts: list[str], labels: list[str], scratch: Path) -> None:
        import fasttext

        pairs = zip(labels, self.prepare(texts), strict=True)
        lines = [f"__label__{label} {text}\n" for label, text in pairs]
        random.Random(0).shuffle(lines)
        self.file = scratch / "train.txt"
        self.file.write_text("".join(lines), encoding="utf-8")
        self.train, self.settings = fasttext.train_supervised, FASTTEXT_SETTINGS[corpus]

    def prepare(self, texts: list[str]) -> list[str]:
        return [" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text in texts]

    def fit(self) -> None:
        self.model = self.train(
            str(self.file), wordNgrams=2, thread=THREADS, verbose=0, **self.settings
        )

    def predict(self, texts: list[str]) -> list[str]:
        return [best[len("__label__") :] for (best,) in self.model.predict(texts)[0]]


class ScikitLearn:
    """TF-IDF of word 1-2-grams and character 2-5-grams into a linear SVM."""

    fits = 1

    def __init__(self, corpus: str, texts: list[str], labels: list[str], scratch: Path) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline, make_union
        from sklearn.svm import LinearSVC

        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        self.model = make_pipeline(make_union(words, characters), LinearSVC())
        self.texts, self.labels = texts, labels

    def prepare(self, texts: list[str]) -> list[str]:
        return texts

    def fit(self) -> None:
        self.model.fit(self.texts, self.labels)

    def predict(self, texts: list[str]) -> list[str]:
        return self.model.predict(texts).tolist()


CONTENDERS = {"auto": Auto, "linear": Linear, "fastText": FastText, "scikit-learn": ScikitLearn}
