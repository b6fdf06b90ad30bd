"""All that differs between predicting a class, several labels, a number and tags."""

from textsift.tasks.base import Task
from textsift.tasks.classes import Binary, Multiclass
from textsift.tasks.multilabel import Multilabel
from textsift.tasks.regression import Regression
from textsift.tasks.tagging import Tagging

TASKS: dict[str, type[Task]] = {
    "binary": Binary,
    "multiclass": Multiclass,
    "multilabel": Multilabel,
    "regression": Regression,
    "tagging": Tagging,
}
