"""Fitting the curves that turn logits into probabilities.

A hinge loss crowds scores against its margins, so one slope (Platt scaling) leaves rare labels
badly calibrated. The curve has four slopes, with knots between the typical scores of wrong and
right answers. It is fitted by Newton's method on the log loss plus a prior that keeps it near
the identity on a handful of rows.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from textsift.arrays import Floats, Integers, Mask
from textsift.tasks.curve import Curve

_KNOT_PLACES = np.array([0.2, 0.5, 0.9])
_SLOPES = len(_KNOT_PLACES) + 1
_BINS = 96
_MOST_CELLS, _FEWEST_ROWS = 300_000, 2000
_MOST_STEPS = 60
_SMALL_GAIN = 0.1

# The parameters are the slopes and then one free term.
_PRIOR_MEAN = np.array([1.0] * _SLOPES + [0.0])
_NEIGHBOURS = np.diff(np.eye(_SLOPES + 1)[:_SLOPES], axis=0)
_PRIOR_PRECISION = 4 * _NEIGHBOURS.T @ _NEIGHBOURS + np.diag([0.4] * _SLOPES + [0.25])


def sigmoid(values: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-values, 700)))


def softmax(values: Floats) -> Floats:
    powers: Floats = np.exp(values - values.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def logit(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-9, 1 - 1e-9)
    return np.log(clipped / (1 - clipped))


def _knots(wrong: Floats, right: Floats) -> Floats:
    """[knots, fits], from the mean logits of wrong and right answers."""
    return wrong + np.maximum(right - wrong, 1) * _KNOT_PLACES[:, None]


def _segments(logits: Floats, knots: Floats) -> list[Floats]:
    """The part of each logit that lies between each pair of knots. The parts add up to it."""
    inner = [np.clip(logits, low, high) - low for low, high in pairwise(knots)]
    return [np.minimum(logits, knots[0]), *inner, np.maximum(logits - knots[-1], 0)]


def _curve(offset: Floats, slopes: Floats, knots: Floats) -> Curve:
    """slopes: [slopes, outputs]; knots: [knots, outputs]."""
    parts = offset, slopes[0], knots, np.diff(slopes, axis=0)
    return Curve(*(np.ascontiguousarray(part, np.float64) for part in parts))


def _objective(parameters: Floats, features: Floats, weights: Floats) -> list[Floats]:
    """Each fit's loss, gradient and Hessian."""
    values = np.einsum("fp,fpor->for", parameters.astype(np.float32), features)
    peak = values.max(axis=1, keepdims=True)
    shares = np.exp(np.maximum(values - peak, -40))
    total = shares.sum(axis=1, keepdims=True)
    shares /= total
    means = np.einsum("fpor,for->fpr", features, shares)
    spread = (features - means[:, :, None]) * np.sqrt(shares * weights[:, None])[:, None]
    pull = np.einsum("pq,fq->fp", _PRIOR_PRECISION, parameters - _PRIOR_MEAN)
    loss = (weights * (np.log(total) + peak)[:, 0]).sum(axis=1, dtype=np.float64)
    return [
        loss + (pull * (parameters - _PRIOR_MEAN)).sum(axis=1) / 2,
        np.einsum("fpr,fr->fp", means, weights, dtype=np.float64) + pull,
        np.einsum("fpor,fqor->fpq", spread, spread) + _PRIOR_PRECISION,
    ]


def _fit_choices(features: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fit softmax(parameters . features) over the options of each row, for several data sets.

    features: [fits, parameters, options, rows], each less that of the row's right option;
    weights: [fits, rows]. Returns the parameters, [fits, parameters], and each fit's loss.
    """
    fits, size = features.shape[:2]
    # When labels are noise, out-of-fold scores run slightly against them. A negative slope would
    # turn that artefact into apparent skill, so slopes stay above about their standard error.
    floor = np.full((fits, size), -np.inf)
    floor[:, :_SLOPES] = np.minimum(1.5 / np.sqrt(weights.sum(axis=1, keepdims=True) + 1), 0.5)
    parameters = np.tile(_PRIOR_MEAN, (fits, 1))
    weights = weights.astype(np.float32)
    loss, gradient, hessian = _objective(parameters, features, weights)
    damping, identity = np.full(fits, 0.01), np.eye(size)
    for _ in range(_MOST_STEPS):
        free = (parameters > floor) | (gradient < 0)
        bend = np.where(free[:, :, None] & free[:, None], hessian, hessian * identity)
        pull = (gradient * free)[..., None]
        going = np.flatnonzero((pull * np.linalg.solve(bend, pull)).sum(axis=(1, 2)) > _SMALL_GAIN)
        if not len(going):
            break
        # Cut off at the floor, a Newton step can point uphill. Damping turns it downhill.
        steps = np.linalg.solve(bend * (1 + damping[:, None, None] * identity), pull)[..., 0]
        tried = np.maximum(parameters - steps, floor)[going]
        found = _objective(tried, features[going], weights[going])
        better = found[0] < loss[going] + _SMALL_GAIN
        for kept, new in zip((parameters, loss, gradient, hessian), (tried, *found), strict=True):
            kept[going[better]] = new[better]
        damping[going] = np.where(better, damping[going] / 8, damping[going] * 8 + 0.2)
    return parameters, loss


def _histogram(logits: Floats, positive: Mask, weights: Floats) -> Floats:
    """[2, 2, bins]: the weight, then the weighted sum of logits, of negative and positive rows."""
    centre, spread = (logits.mean(), max(logits.std(), 1e-6)) if len(logits) else (0, 1)
    # Bins widen away from the centre, so that a far outlier cannot coarsen them all.
    places = np.arcsinh((logits - centre) / spread) * (_BINS / 7) + _BINS / 2
    cells = np.clip(places, 0, _BINS - 1).astype(np.intp)
    cells += _BINS * positive
    sums = [np.bincount(cells, part, 2 * _BINS) for part in (weights, weights * logits)]
    return np.reshape(sums, (2, 2, _BINS))


def fit_sigmoids(columns: Iterable[tuple[Floats, Mask, Floats]]) -> tuple[Curve, Floats]:
    """A curve to log odds for each (logits, positive, weights), and the loss that each reaches."""
    weights, sums = np.stack([_histogram(*column) for column in columns], axis=1)
    knots = _knots(*(sums.sum(axis=2) / (weights.sum(axis=2) + 1e-12)).T)
    logits = sums / (weights + 1e-12)
    of_yes = np.stack([*_segments(logits, knots[..., None, None]), np.ones_like(logits)], axis=1)
    wrong_less_right = (of_yes * np.array([[1], [-1]])).reshape(*of_yes.shape[:2], -1)
    features = np.stack([np.zeros_like(wrong_less_right), wrong_less_right], axis=2)
    fitted, losses = _fit_choices(features.astype(np.float32), weights.reshape(len(weights), -1))
    return _curve(fitted[:, -1], fitted[:, :-1].T, knots), losses


def sigmoid_losses(candidates: Sequence[Floats], goals: Floats, weights: Floats) -> Floats:
    """`Task.losses`, for outputs that are each a yes or a no."""
    given = [np.flatnonzero(column) for column in goals.T]
    columns = (
        (logits[rows, output], goals[rows, output] > 0, weights[rows])
        for logits in candidates
        for output, rows in enumerate(given)
    )
    return fit_sigmoids(columns)[1].reshape(len(candidates), -1).sum(axis=1)


def fit_softmax(
    logits: Floats, classes: Integers, weights: Floats, log_priors: Floats
) -> tuple[Curve, float]:
    """One curve for all classes plus a multiple of their log priors, and the loss reached.

    Five parameters need few rows, so of many only the first are used.
    """
    outputs = logits.shape[1]
    rows = np.arange(min(len(classes), max(_MOST_CELLS // outputs, _FEWEST_ROWS)))
    logits, classes = np.ascontiguousarray(logits[rows].T), classes[rows]
    knots = _knots(logits.mean(), logits[classes, rows].mean())
    priors = np.broadcast_to(log_priors.astype(np.float32)[:, None], logits.shape)
    features = np.stack([*_segments(logits, knots.astype(np.float32)), priors])
    features -= features[:, classes, rows][:, None]
    (fitted,), (loss,) = _fit_choices(features[None], weights[None, rows])
    slopes, knots = (np.repeat(part, outputs, axis=1) for part in (fitted[:-1, None], knots))
    return _curve(fitted[-1] * log_priors, slopes, knots), loss


def fit_line(logits: Floats, amounts: Floats, weights: Floats) -> tuple[float, float, float]:
    """Least squares for standardised amounts: the offset, the slope and the loss they reach.

    One imagined row pulls the slope towards 1, which matters only on a handful of rows.
    """
    logits, total = logits.astype(np.float64), float(weights.sum()) + 1e-12
    centre = (weights * logits).sum() / total
    level = (weights * amounts).sum() / total
    spread = weights * (logits - centre)
    slope = ((spread * (amounts - level)).sum() + 1) / ((spread * logits).sum() + 1)
    slope = max(slope, min(1 / np.sqrt(total), 0.5))
    offset = level - slope * centre
    variance = (weights * (amounts - slope * logits - offset) ** 2).sum() / total
    return offset, slope, total * np.log(variance + 1e-12) / 2
