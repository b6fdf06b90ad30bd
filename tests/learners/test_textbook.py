import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, OneHotEncoder
from sklearn.svm import LinearSVC
from synthetic import corpus, scores

import textsift

EXACT = {"tol": 1e-10, "max_iter": 10_000}
WEIGHTINGS = {
    "counts": lambda **options: CountVectorizer(**options),
    "binary": lambda **options: CountVectorizer(binary=True, **options),
    "tfidf": lambda **options: TfidfVectorizer(**options),
}


def both(task, model, peer, vectorizer, weight=None, **options):
    """Our scores and scikit-learn's, for new texts."""
    (texts, labels) = corpus(task, 300, noise_words=14)
    new = corpus(task, 50, seed=1)[0]
    ours = textsift.train(
        texts, labels, model=model, options=options, calibrate=False, weight=weight
    )
    if task == "multilabel":
        peer = OneVsRestClassifier(peer)
        labels = MultiLabelBinarizer().fit_transform(labels)
    extra = {} if weight is None else {"sample_weight": weight / weight.mean()}
    peer.fit(vectorizer.fit_transform(texts), labels, **extra)
    assert ours.vocabulary == vectorizer.get_feature_names_out().tolist()
    predict = getattr(peer, "predict_proba", None) or getattr(
        peer, "decision_function", peer.predict
    )
    return scores(ours, new), predict(vectorizer.transform(new))


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(
    ("model", "peer", "options"),
    [
        ("nb", MultinomialNB(alpha=0.3), {"alpha": 0.3}),
        ("nb", MultinomialNB(alpha=1e-10), {"alpha": 0}),
        ("logistic", LogisticRegression(C=1, **EXACT), {}),
        ("logistic", LogisticRegression(C=30, **EXACT), {"C": 30}),
    ],
)
def test_probabilities_match_scikit_learn(task, weighting, model, peer, options):
    vectorizer = WEIGHTINGS[weighting](ngram_range=(1, 2))
    ours, theirs = both(task, model, peer, vectorizer, weighting=weighting, ngrams=2, **options)
    assert ours == pytest.approx(theirs, abs=2e-4)


@pytest.mark.parametrize("ngrams", [1, 2])
@pytest.mark.parametrize("alpha", [0, 0.1, 5])
def test_ridge_matches_scikit_learn_also_with_more_features_than_rows(alpha, ngrams):
    peer = Ridge(alpha, tol=1e-12) if alpha else LinearRegression(tol=1e-12)
    vectorizer = TfidfVectorizer(ngram_range=(1, ngrams))
    ours, theirs = both("regression", "ridge", peer, vectorizer, alpha=alpha, ngrams=ngrams)
    assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize(
    ("model", "peer"),
    [("ridge", RidgeClassifier(tol=1e-12)), ("linear", LinearSVC(intercept_scaling=30, **EXACT))],
)
def test_margins_match_scikit_learn(model, peer):
    ours, theirs = both("binary", model, peer, TfidfVectorizer(), weighting="TF-IDF")
    assert np.log(ours[:, 1] / ours[:, 0]) / 4 == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(
    "limits", [{"min_df": 25}, {"min_df": 0.1, "max_df": 0.13}, {"max_df": 30}]
)
def test_limits_and_row_weights_match_scikit_learn(limits):
    weight = np.random.default_rng(0).uniform(0.1, 3, 300)
    peer, vectorizer = LogisticRegression(**EXACT), TfidfVectorizer(**limits)
    ours, theirs = both("multiclass", "logistic", peer, vectorizer, weight, **limits)
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_character_ngrams_match_scikit_learn():
    texts, labels = corpus("binary", 300)
    options = {"ngrams": 0, "chars": "2-4"}
    ours = textsift.train(texts, labels, model="logistic", options=options, calibrate=False)
    peer = make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)), LogisticRegression(**EXACT)
    )
    peer.fit(texts, labels)
    assert set(ours.vocabulary) == {f"[{name}]" for name in peer[0].vocabulary_}
    new = ["refunded refunded parcels", *corpus("binary", 20, seed=1)[0]]
    assert ours.predict_proba(new) == pytest.approx(peer.predict_proba(new), abs=1e-4)


def test_naive_bayes_weighting_scales_presence_by_the_log_count_ratio():
    texts, labels = corpus("binary", 300)
    ours = textsift.train(
        texts, labels, model="logistic", options={"weighting": "nb"}, calibrate=False
    )
    present = CountVectorizer(binary=True).fit_transform(texts)
    (ratio,) = np.diff(MultinomialNB().fit(present, labels).feature_log_prob_, axis=0)
    peer = LogisticRegression(**EXACT).fit(scaled := present.multiply(ratio), labels)
    assert ours.predict_proba(texts) == pytest.approx(peer.predict_proba(scaled), abs=1e-4)


@pytest.mark.parametrize(
    ("model", "peer"), [("nb", MultinomialNB()), ("logistic", LogisticRegression(**EXACT))]
)
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_each_fold_takes_its_vocabulary_and_idf_from_its_own_rows(model, peer, task):
    texts, labels = corpus(task, 400, noise_words=20)
    options = {"weighting": "tfidf", "ngrams": 2, "min_df": 2}
    found = textsift.tune(texts, labels, model=model, options=options, calibrate=False)
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), peer)
    theirs = cross_val_score(
        pipeline, texts, labels, cv=PredefinedSplit(found.folds), scoring="neg_log_loss"
    )
    assert found.best["folds"] == pytest.approx(-theirs, abs=1e-3)


def table(rows=400):
    random = np.random.default_rng(0)
    texts, topics = corpus("binary", rows)
    year = random.integers(1990, 2020, rows)
    city = random.choice(["Oslo", "Lima", "Pune"], rows)
    tiny = random.normal(0, 1e-3, rows)
    amount = 0.5 * year + 2000 * tiny + 4 * (city == "Oslo") + 9 * (np.array(topics) == "billing")
    amount += random.normal(size=rows)
    columns = {"text": texts, "year": year, "square": year**2, "tiny": tiny, "city": city}
    return pl.DataFrame({**columns, "amount": amount, "high": amount > np.median(amount)})


def test_least_squares_is_exact_in_any_units():
    data, names = table(), ["year", "square", "tiny"]
    ours = textsift.train(
        data, feature=names, text="none", label="amount", model="ridge", options={"alpha": 0}
    )
    inputs = np.c_[data[names].to_numpy(), np.ones(len(data))]
    scale = np.abs(inputs).max(axis=0)
    solved = np.linalg.lstsq(inputs / scale, data["amount"].to_numpy())[0] / scale
    found = [*ours.training["coefficients"].values(), ours.training["intercept"]]
    assert found == pytest.approx(solved, rel=1e-4)
    assert ours.predict(data) == pytest.approx(inputs @ solved, abs=1e-4)


@pytest.mark.parametrize("text", ["none", "text"])
def test_logistic_regression_on_columns_matches_scikit_learn(text):
    data = table()
    ours = textsift.train(
        data,
        feature=["year", "tiny", "city"],
        text=text,
        label="high",
        model="logistic",
        calibrate=False,
    )
    parts = [data["year", "tiny"].to_numpy(), OneHotEncoder().fit_transform(data[["city"]])]
    parts += [TfidfVectorizer().fit_transform(data["text"])] * (text == "text")
    inputs = sparse.hstack(parts).toarray()
    peer = LogisticRegression(solver="newton-cholesky", **EXACT).fit(inputs, data["high"])
    assert ours.predict_proba(data) == pytest.approx(peer.predict_proba(inputs), abs=1e-4)
    names = ["year", "tiny", "city=Lima", "city=Oslo", "city=Pune"]
    assert ours.training["coefficients"] == pytest.approx(
        dict(zip(names, peer.coef_[0, :5], strict=True)), abs=1e-4
    )
    assert ours.training["intercept"] == pytest.approx(peer.intercept_[0], rel=1e-4)


def test_naive_bayes_counts_numbers_and_refuses_negative_ones():
    data = table().with_columns(pl.col("year") - 1990)
    options = {"text": "none", "label": "high", "model": "nb", "calibrate": False}
    ours = textsift.train(data, feature=["year", "city"], **options)
    inputs = sparse.hstack(
        [data[["year"]].to_numpy(), OneHotEncoder().fit_transform(data[["city"]])]
    )
    theirs = MultinomialNB().fit(inputs, data["high"]).predict_proba(inputs)
    assert ours.predict_proba(data) == pytest.approx(theirs, abs=1e-5)
    with pytest.raises(textsift.TextsiftError, match=r"'tiny' holds -.*--model logistic"):
        textsift.train(data, feature=["tiny", "year"], **options)


@pytest.mark.parametrize("model", ["auto", "linear", "ridge"])
@pytest.mark.parametrize("max_size", [None, "20KB"])
def test_text_and_columns_together_beat_either_alone(model, max_size, tmp_path):
    data = table(1500)
    options = {"label": "amount", "model": model, "max_size": max_size}
    features = ["year", "tiny", "city"]
    together = textsift.train(data, feature=features, output=tmp_path / "m", **options)
    alone = [
        textsift.train(data, feature=features, text="none", **options),
        textsift.train(data, text="text", **options),
    ]
    assert together.metrics["r2"] > max(one.metrics["r2"] for one in alone) + 0.15
    assert together.training["coefficients"]["year"] == pytest.approx(0.5, abs=0.06)
    loaded = textsift.load(tmp_path / "m")
    assert loaded.predict(data[:3].to_dicts()) == together.predict(data)[:3]
    assert loaded.training["coefficients"] == together.training["coefficients"]
    assert textsift.evaluate(loaded, data).metrics["r2"] > together.metrics["r2"]
