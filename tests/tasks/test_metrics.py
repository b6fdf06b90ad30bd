import numpy as np
import pytest
from sklearn import metrics as peer

from textsift.tasks import TASKS
from textsift.tasks.calibration import sigmoid


def sample(task, rows, random):
    """Calibrated values, and answers drawn from them."""
    rules = TASKS[task]([] if task == "regression" else range(2 if task == "binary" else 4))
    values = random.normal(-0.5, 2, (rows, rules.outputs)).round(1)
    if task == "regression":
        return rules, values, values[:, 0] + random.normal(size=rows)
    if task == "multilabel":
        return rules, values, (random.random(values.shape) < sigmoid(values)).astype(np.int8)
    return (
        rules,
        values,
        (rules.probabilities(values).cumsum(axis=1) < random.random((rows, 1))).sum(axis=1),
    )


def measured(task, rows=500, seed=0):
    rules, values, answers = sample(task, rows, np.random.default_rng(seed))
    return rules.measure(values, rules.decide(values), answers), rules, values, answers


def slow_ece(confidence, right):
    bins = [(confidence > low / 15) & (confidence <= (low + 1) / 15) for low in range(15)]
    return sum(
        rows.mean() * abs(confidence[rows].mean() - right[rows].mean())
        for rows in bins
        if rows.any()
    )


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_class_metrics_agree_with_scikit_learn(task):
    quality, rules, values, truth = measured(task)
    shares, decided = rules.probabilities(values), rules.decide(values)
    ranked = shares[:, 1] if task == "binary" else shares
    found = quality.metrics
    assert found.pop("log_likelihood") == -found["log_loss"]
    assert found == pytest.approx(
        {
            "accuracy": peer.accuracy_score(truth, decided),
            "macro_f1": peer.f1_score(truth, decided, average="macro"),
            "micro_f1": peer.f1_score(truth, decided, average="micro"),
            "roc_auc": peer.roc_auc_score(truth, ranked, multi_class="ovr"),
            "log_loss": peer.log_loss(truth, shares),
            "brier": peer.brier_score_loss(truth, ranked),
            "ece": slow_ece(shares.max(axis=1), shares.argmax(axis=1) == truth),
        }
    )
    assert quality.confusion.counts == peer.confusion_matrix(truth, decided).tolist()
    ours = [
        [row[name] for row in quality.per_label.values()]
        for name in ("precision", "recall", "f1", "support")
    ]
    assert np.allclose(ours, peer.precision_recall_fscore_support(truth, decided))


def test_multilabel_metrics_agree_with_scikit_learn():
    quality, _, values, truth = measured("multilabel")
    columns = list(zip(truth.T, sigmoid(values).T, strict=True))
    found = quality.metrics
    assert found.pop("log_likelihood") == -found["log_loss"]
    assert found == pytest.approx(
        {
            "accuracy": peer.accuracy_score(truth, values > 0),
            "macro_f1": peer.f1_score(truth, values > 0, average="macro"),
            "micro_f1": peer.f1_score(truth, values > 0, average="micro"),
            "roc_auc": peer.roc_auc_score(truth, values),
            "log_loss": np.mean([peer.log_loss(*column) for column in columns]),
            "brier": np.mean([peer.brier_score_loss(*column) for column in columns]),
            "ece": np.mean([slow_ece(np.maximum(p, 1 - p), (p > 0.5) == y) for y, p in columns]),
        }
    )


def test_an_unknown_answer_is_left_out_for_its_label_only():
    whole, rules, values, truth = measured("multilabel")
    half = rules.measure(values[250:], values[250:] > 0, truth[250:])
    truth[:250, 0] = -1
    mixed = rules.measure(values, values > 0, truth).per_label
    assert (mixed[0], mixed[1]) == (half.per_label[0], whole.per_label[1])


def test_regression_metrics_agree_with_scikit_learn():
    quality, _, values, truth = measured("regression")
    expected = {"r2": peer.r2_score(truth, values), "mae": peer.mean_absolute_error(truth, values)}
    expected["rmse"] = peer.root_mean_squared_error(truth, values)
    assert quality.metrics == pytest.approx(expected)


@pytest.mark.parametrize("task", TASKS)
def test_intervals_cover_the_true_value_about_95_times_in_100(task):
    true = measured(task, rows=200_000, seed=999)[0].metrics
    samples = [measured(task, seed=seed)[0].intervals for seed in range(300)]
    for name in true.keys() - {"ece"}:  # On few rows ECE is biased upwards.
        covered = np.mean(
            [low <= true[name] <= high for low, high in (row[name] for row in samples)]
        )
        assert 0.9 < covered < 0.99, name
