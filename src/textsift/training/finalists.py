"""The best of each part of a search, refitted, and the best of those."""

from dataclasses import dataclass, replace

from textsift.errors import TextsiftError, holding_notices, notify
from textsift.training.fit import Fitted, Validation, final_trial
from textsift.training.folds import Folds
from textsift.training.heads import Answered
from textsift.training.rows import Rows
from textsift.training.tune import Contest, Leader, Standing


def _refitted(contest: Contest, best: Leader) -> Fitted:
    rows, candidate = contest.rows, contest.candidates[best.tried.number]
    trial = final_trial(rows, candidate, best.choice)
    (final,) = best.learner.fit(rows.targets, [trial], contest.scorer_bytes)
    recipes = list(map(best.learner.describe, best.choice.recipes))
    validation = Validation(judged=best.judged)
    return Fitted.of(rows, candidate, recipes, best.choice, final, best.head, validation)


@dataclass(frozen=True)
class Finalist:
    standing: Standing
    fitted: Fitted | TextsiftError
    """It has no quality yet, since that must allow for all the other candidates."""
    notices: list[str]
    """These, and a failure to refit, matter only if it wins."""
    folds: Folds
    unbiased: dict[int, tuple[Standing, Answered]]
    """As in a `Contest`."""

    @classmethod
    def of(cls, contest: Contest) -> "Finalist | None":
        if contest.leader is None or contest.folds is None:
            return None
        contest.workers.begin("Fitting the best")
        fitted: Fitted | TextsiftError
        with holding_notices() as notices:
            try:
                fitted = _refitted(contest, contest.leader)
            except TextsiftError as error:
                fitted = error.with_traceback(None)
        standing = contest.leader.tried.standing(contest.metric)
        return cls(standing, fitted, notices, contest.folds, contest.unbiased)

    def against(self, other: "Finalist") -> "Finalist":
        unbiased = {
            fold: max(own, other.unbiased[fold], key=lambda pair: pair[0])
            for fold, own in self.unbiased.items()
        }
        return replace(self if self.standing > other.standing else other, unbiased=unbiased)

    def validated(self, rows: Rows) -> Fitted:
        for message in self.notices:
            notify(message)
        if isinstance(self.fitted, TextsiftError):
            raise self.fitted
        answered = Answered.joined([part for _, part in self.unbiased.values()])
        validation = Validation.of(rows, self.folds, answered)
        return replace(
            self.fitted, validation=replace(validation, judged=self.fitted.validation.judged)
        )
