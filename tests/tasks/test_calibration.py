import numpy as np
import pytest
from scipy.optimize import minimize

from textsift.tasks import calibration
from textsift.tasks.calibration import fit_sigmoids, fit_softmax, sigmoid, softmax
from textsift.tasks.curve import Curve


def crowded(values):
    """Squeezes low values, as a hinge loss does."""
    return np.where(values < -1, (values + 1) / 3 - 1, values).astype(np.float32) * 2


def test_a_sigmoid_curve_undoes_a_bent_score_despite_an_outlier():
    random = np.random.default_rng(0)
    odds = random.normal(-3, 2.5, 30_000)
    logits, positive = crowded(odds), random.random(len(odds)) < sigmoid(odds)
    logits[positive.argmax()] = 500
    curve, _ = fit_sigmoids([(logits, positive, np.ones(len(odds)))])
    assert np.abs(sigmoid(curve(logits[:, None])[:, 0]) - sigmoid(odds)).mean() < 0.01


def test_a_softmax_curve_undoes_a_bent_score():
    random = np.random.default_rng(0)
    values = random.normal(-1, 2.5, (20_000, 5))
    classes = (values + random.gumbel(size=values.shape)).argmax(axis=1)
    curve, _ = fit_softmax(crowded(values), classes, np.ones(len(classes)), np.log([0.2] * 5))
    assert np.abs(softmax(curve(crowded(values))) - softmax(values)).mean() < 0.02


@pytest.mark.parametrize("rows", [0, 1, 6, 5000])
def test_a_curve_rises_even_when_scores_run_against_the_labels(rows):
    logits = np.linspace(-3, 3, rows, dtype=np.float32)
    curve, _ = fit_sigmoids([(logits, logits < 0, np.ones(rows))])
    assert (np.diff(curve(np.linspace(-9, 9, 50, dtype=np.float32)[:, None])[:, 0]) > 0).all()


@pytest.mark.parametrize("seed", range(30))
def test_the_fit_reaches_the_optimum_from_far_too_confident_scores(seed, monkeypatch):
    random = np.random.default_rng(seed)
    rows, outputs = random.choice([30, 3000]), random.choice([2, 3, 20])
    values = (
        random.normal(size=(rows, outputs))
        + 3 * np.eye(outputs)[random.integers(outputs, size=rows)]
    )
    classes = (values * random.random() + random.gumbel(size=values.shape)).argmax(axis=1)
    logits = (values * random.choice([0.3, 2, 8]) - 4).astype(np.float32)
    objective, seen = calibration._objective, []
    monkeypatch.setattr(
        calibration, "_objective", lambda *given: seen.append(given) or objective(*given)
    )
    _, loss = fit_softmax(logits, classes, np.ones(rows), np.log(random.dirichlet([3] * outputs)))

    def peer(parameters):
        return [part[0] for part in objective(parameters[None], *seen[0][1:])[:2]]

    bounds = [(min(1.5 / np.sqrt(rows + 1), 0.5), None)] * 4 + [(None, None)]
    assert loss < minimize(peer, [0.5, 0.5, 0.5, 0.5, 0], jac=True, bounds=bounds).fun + 0.5


def test_two_curves_compose_into_one():
    random = np.random.default_rng(0)

    def curve():
        slopes = random.uniform(0.1, 3, (4, 5))
        knots = np.sort(random.normal(0, 2, (3, 5)), axis=0)
        return Curve(random.normal(size=5), slopes[0], knots, np.diff(slopes, axis=0))

    first = curve()
    second = curve()
    logits = random.normal(0, 5, (200, 5)).astype(np.float32)
    in_turn = second(first(logits).astype(np.float32))
    assert first.then(second)(logits) == pytest.approx(in_turn, abs=1e-4)
