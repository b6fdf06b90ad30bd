"""All that differs between predicting a class, several labels and a number."""

from textsift.tasks.base import Task
from textsift.tasks.classes import Binary, Multiclass
from textsift.tasks.multilabel import Multilabel
from textsift.tasks.regression import Regression

TASKS: dict[str, type[Task]] = {
    "binary": Binary,
    "multiclass": Multiclass,
    "multilabel": Multilabel,
    "regression": Regression,
}
