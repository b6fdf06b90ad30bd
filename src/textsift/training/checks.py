"""Refuses data that cannot give a model, before any long work."""

from textsift import limits
from textsift.data.dataset import Dataset
from textsift.data.labels import check_size
from textsift.errors import TextsiftError, counted, listed, notify, quoted

_MOST_LONE_ROWS = 0.9


def check_trainable(dataset: Dataset) -> None:
    rows, counts, answers = len(dataset), dataset.labels, dataset.examples.answers
    if rows < limits.FEWEST_ROWS:
        raise TextsiftError(
            f"Only {counted(rows, 'row')} can be used, and training takes at least "
            f"{limits.FEWEST_ROWS}. Label more texts: some dozens for each label is a start."
        )
    if (answers == answers[0]).all() or not (counts or answers.std()):
        single = answers.ndim == 1
        same = (
            quoted(next(iter(counts), answers[0].item()))
            if single
            else listed(label for label in counts if counts[label])
        )
        raise TextsiftError(
            f"Every row has the same label ({same or 'none'}): with only one class or value there "
            "is nothing to learn. Add rows with another, or check --label."
        )
    if dataset.task == "binary" and len(counts) > 2:
        raise TextsiftError(
            f"--task binary takes two classes, but there are {len(counts):,}: {listed(counts)}. "
            "Choose two with --keep-label, or leave out --task."
        )
    if answers.ndim == 1 and list(counts.values()).count(1) > _MOST_LONE_ROWS * len(answers):
        raise TextsiftError(
            f"Nearly every row has a label of its own ({listed(counts, most=3)}), so there are "
            "no classes to learn. Check --label."
        )
    check_size(rows, len(counts))
    item = "token" if dataset.task == "tagging" else "row"
    for count, how_many in enumerate(("No", "Only one")):
        if rare := [label for label in counts if counts[label] == count]:
            notify(f"{how_many} {item} has the label {listed(rare, most=5)}: too few to learn it.")
