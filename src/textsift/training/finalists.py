"""The best of each part of a search, refitted, and the best of those."""

from dataclasses import dataclass, replace

from textsift.training.fit import Fitted, Validation, final_trial
from textsift.training.folds import Folds
from textsift.training.heads import Answered
from textsift.training.rows import Rows
from textsift.training.tune import Contest, Standing


@dataclass(frozen=True)
class Finalist:
    standing: Standing
    fitted: Fitted
    """It has no quality yet, since that must allow for all the other candidates."""
    folds: Folds
    unbiased: dict[int, tuple[Standing, Answered]]
    """As in a `Contest`."""

    @classmethod
    def of(cls, contest: Contest) -> "Finalist | None":
        rows, best, folds = contest.rows, contest.leader, contest.folds
        if best is None or folds is None:
            return None
        contest.workers.begin("Fitting the best")
        candidate = contest.candidates[best.tried.number]
        trial = final_trial(rows, candidate, best.choice)
        (final,) = best.learner.fit(rows.targets, [trial], contest.scorer_bytes)
        recipes = list(map(best.learner.describe, best.choice.recipes))
        validation = Validation(judged=best.judged)
        fitted = Fitted.of(rows, candidate, recipes, best.choice, final, best.head, validation)
        return cls(best.tried.standing(contest.metric), fitted, folds, contest.unbiased)

    def against(self, other: "Finalist") -> "Finalist":
        unbiased = {
            fold: max(own, other.unbiased[fold], key=lambda pair: pair[0])
            for fold, own in self.unbiased.items()
        }
        return replace(self if self.standing > other.standing else other, unbiased=unbiased)

    def validated(self, rows: Rows) -> Fitted:
        answered = Answered.joined([part for _, part in self.unbiased.values()])
        validation = Validation.of(rows, self.folds, answered)
        return replace(
            self.fitted, validation=replace(validation, judged=self.fitted.validation.judged)
        )
