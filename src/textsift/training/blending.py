"""`embed` and `best`: several models on the same folds, mixed by their out-of-fold scores."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from textsift.arrays import Floats, Mask, inverse
from textsift.errors import TextsiftError, listed, notify
from textsift.learners.blend import BlendScorer
from textsift.learners.options import option_names
from textsift.learners.protocol import Outcome
from textsift.runtime.extras import is_installed
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores
from textsift.training.fit import Fitted, Learned, calibrated, learn
from textsift.training.heads import OutOfFold
from textsift.training.models import FAMILIES, Candidate, model_for
from textsift.training.rows import Rows
from textsift.training.search import Choice

_USUAL_MEMBERS = ("auto", "affix", "mlp", "embed", "hybrid", "cnn", "finetune")
"""In the order that they are tried: those that add most for their time come first."""
_USUAL_SECONDS, _SHARE_FOR_MEMBERS = 900.0, 0.95
_FINETUNED_BYTES_A_SECOND = 1500
"""Generous for a processor, so that nothing is downloaded only to be given up."""
_STEPS = (0.1, 0.2, 0.35, 0.5, 0.7, 1.0)
_LEAST_SHARE, _LUCKY_NATS = 0.03, 1.0
_MOST_CELLS = 1 << 21


def members_of(candidate: Candidate, rows: Rows) -> list[Candidate]:
    options, task = candidate.options, rows.task.name
    if candidate.model == "embed":
        return [Candidate.of("auto", None)] * options.sparse + [candidate]
    shared = {**asdict(options), "sparse": False, "context": "lstm"}
    members = []
    for name in dict.fromkeys(model_for(name, task) for name in options.members or _USUAL_MEMBERS):
        family = FAMILIES[name]
        if not (options.members or task in family.tasks):
            continue
        if not options.members and family.extra and not is_installed(family.extra):
            notify(f"Going on without {name}, which needs the extra [{family.extra}].")
        else:
            given = {key: shared[key] for key in option_names(family.options) if key in shared}
            member = Candidate.of(name, given)
            member.check(task, with_columns=False, shrunk=False)
            members.append(member)
    taken = {name for member in members for name in option_names(member.family.options)}
    if unused := [name for name in ("vectors", "encoder") if shared[name] and name not in taken]:
        raise TextsiftError(
            f"No member of this blend takes {listed(unused)}. Leave it out, or install or name "
            "one that does."
        )
    if rows.inputs.columns is not None and all(member.family.extra for member in members):
        raise TextsiftError("Those members read only text. For --feature, add auto to them.")
    return members


def _mixture(rows: Rows, parts: Sequence[OutOfFold], chosen: Mask, even: bool) -> Floats:
    """From the best member alone, or from `even` shares, it moves towards whichever helps most."""
    items = np.flatnonzero(chosen)[: _MOST_CELLS // rows.task.outputs]
    answers = parts[0].answers[items]
    logits = np.stack([part.scores.logits[items] for part in parts])
    targets = rows.task.targets(answers, rows.plain)
    corners = np.eye(len(parts), dtype=np.float32)
    if not len(items):
        return corners.mean(axis=0)
    goals = np.stack([targets.column(output) for output in range(targets.outputs)], axis=1)

    def losses(mixtures: Sequence[Floats]) -> Floats:
        return np.array(
            [
                rows.task.losses([np.tensordot(shares, logits, 1)], goals, answers.weights)[0]
                for shares in mixtures
            ]
        )

    shares = corners.mean(axis=0) if even else corners[losses(list(corners)).argmin()]
    for _ in range(2 * len(parts)):
        moves = [
            shares + np.float32(step) * (corner - shares) for corner in corners for step in _STEPS
        ]
        now, *found = losses([shares, *moves])
        if min(found) > now - _LUCKY_NATS:
            break
        shares = moves[int(np.argmin(found))]
    shares = shares * (shares >= _LEAST_SHARE)
    return shares / shares.sum()


def _cross_fitted(rows: Rows, parts: Sequence[OutOfFold], even: bool) -> OutOfFold:
    """Each half of the rows, mixed in the shares that the other half chose."""
    odd = parts[0].odd
    halves = [np.flatnonzero(half) for half in (odd, ~odd)]
    mixed = [
        Scores.mean(
            [part.scores[own] for part in parts], _mixture(rows, parts, others, even).tolist()
        )
        for own, others in zip(halves, (~odd, odd), strict=True)
    ]
    return replace(parts[0], scores=Scores.joined(mixed)[inverse(np.concatenate(halves))])


def _too_slow_to_finetune(rows: Rows, folds: int, workers: Workers) -> bool:
    """On a processor, in the time that is left."""
    size = folds * rows.inputs.texts.lengths.sum()
    return bool(size > _FINETUNED_BYTES_A_SECOND * workers.seconds_left)


def _learn_members(
    rows: Rows, candidate: Candidate, deadline: float, workers: Workers
) -> tuple[dict[str, Learned], list[dict[str, Any]], dict[str, float]]:
    """The first always finishes. Only `best` goes on without a member that fails."""
    members = members_of(candidate, rows)
    learned: dict[str, Learned] = {}
    told, took = [], {}
    folds = rows.folds(rows.common_fingerprints(members, workers), [candidate])
    for member in members:
        workers.stop_at(deadline if learned else math.inf)
        started, entry = time.monotonic(), dict[str, Any](model=member.model)
        try:
            devices = (one.final.record.get("device") for one in learned.values())
            if (
                member.model == "finetune"
                and "cpu" in devices
                and _too_slow_to_finetune(rows, len(folds), workers)
            ):
                raise TimeoutError
            workers.check()
            learned[member.model] = own = learn(rows, member, folds, None, workers)
            workers.stop_at(math.inf)
            entry["metrics"] = calibrated(rows, member, own, workers).validation.quality.metrics
        except TimeoutError:
            entry["left_out"] = "no time"
        except TextsiftError as error:
            if candidate.model != "best" or not learned:
                raise
            notify(f"Going on without {member.model}. {error}")
            entry["left_out"] = "failed"
        told.append(entry)
        took[member.model] = round(time.monotonic() - started, 1)
    workers.stop_at(math.inf)
    return learned, told, took


def blend(rows: Rows, candidate: Candidate, time_limit: float | None, workers: Workers) -> Fitted:
    even = candidate.model == "embed"
    seconds = math.inf if even else (_USUAL_SECONDS if time_limit is None else time_limit)
    learned, told, took = _learn_members(
        rows, candidate, time.monotonic() + _SHARE_FOR_MEMBERS * seconds, workers
    )
    workers.begin("Blending")
    parts = [one.held_out for one in learned.values() if one.held_out]
    every_item = np.ones(len(parts[0].rows), np.bool_)
    mixture = _mixture(rows, parts, every_item, even)
    shares = dict(zip(learned, mixture.tolist(), strict=True))
    kept = {name: one for name, one in learned.items() if shares[name]}
    finals = [one.final for one in kept.values()]
    weights = [shares[name] for name in kept]
    scorers = [final.scorer for final in finals if final.scorer]
    record: dict[str, Any] = {
        key: final.record[key]
        for final in finals
        for key in ("device", "cut_share", "vectors")
        if key in final.record
    }
    record["members"] = [
        entry | {"weight": round(shares.get(entry["model"], 0.0), 3)} for entry in told
    ]
    record["member_seconds"] = took
    scorer = BlendScorer(scorers, weights) if len(kept) > 1 else scorers[0]
    chose = np.logical_or.reduce([one.choice.chose for one in learned.values()])
    whole = Learned(
        next(iter(learned.values())).folds,
        _cross_fitted(rows, parts, even),
        Outcome(finals[0].scores[:0], scorer, record),
        Choice((), chose, compared=1),
        [{"model": name, **recipe} for name, one in kept.items() for recipe in one.recipes],
    )
    return calibrated(rows, candidate, whole, workers)
