"""textsift's models as scikit-learn estimators over raw texts."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from textsift.api.train import train
from textsift.arrays import Array, Floats
from textsift.data.frames import is_missing
from textsift.errors import TextsiftError, quoted
from textsift.model.model import Model


class InputError(TextsiftError, ValueError):
    """scikit-learn and its users expect a ValueError."""


def _texts(X: Any) -> Any:
    """One column of texts, or several as a frame. Those are read as one text, a line apart."""
    if sparse.issparse(X):
        raise InputError("Expected texts, but got a sparse matrix. Leave out the vectorizer.")
    if len(getattr(X, "shape", ())) != 2:
        return X
    rows = np.asarray(X, object).tolist()
    for cell in (cell for row in rows for cell in row):
        if not (isinstance(cell, str) or is_missing(cell)):
            raise InputError(
                f"Expected texts, but got {quoted(cell)}. Pass only columns of strings."
            )
    return ["\n".join(cell for cell in row if isinstance(cell, str)) for row in rows]


def _width(X: Any) -> int:
    return X.shape[1] if len(getattr(X, "shape", ())) == 2 else 1


class _TextEstimator(BaseEstimator):
    """`options__C` sets one of the model's `options`, so that a grid can search them."""

    model_: Model
    options: Mapping[str, object] | None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = self.options if deep and isinstance(self.options, Mapping) else {}
        return super().get_params(deep) | {f"options__{name}": value for name, value in own.items()}

    def set_params(self, **params: Any) -> Self:
        own = {name: params.pop(name) for name in list(params) if name.startswith("options__")}
        super().set_params(**params)
        if own:
            named = {name.removeprefix("options__"): value for name, value in own.items()}
            self.options = {**(self.options or {}), **named}
        return self

    def _fit(self, X: Any, labels: Any, task: str, sample_weight: Any) -> None:
        self._columns = _width(X)
        sample_weight = None if np.ndim(sample_weight) == 0 else sample_weight
        try:
            self.model_ = train(
                _texts(X), labels, task=task, weight=sample_weight, **self.get_params(deep=False)
            )
        except TextsiftError as error:
            raise InputError(error) from None

    def _answer(self, method: str, X: Any) -> Any:
        check_is_fitted(self)
        if _width(X) != self._columns:
            raise InputError(f"X has {_width(X)} columns, but had {self._columns} in fit.")
        try:
            return getattr(self.model_, method)(_texts(X), threads=self.threads)
        except TextsiftError as error:
            raise InputError(error) from None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _given(y: Any, estimator: object) -> Any:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    return y.toarray() if sparse.issparse(y) else y


class TextClassifier(ClassifierMixin, _TextEstimator):
    """Classes, or a matrix of 0 and 1 for several labels. The arguments are `textsift.train`'s."""

    def __init__(
        self,
        model: str = "auto",
        *,
        options: Mapping[str, object] | None = None,
        folds: int | None = None,
        balance: bool = False,
        calibrate: bool = True,
        metric: str | None = None,
        max_size: int | str | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.model, self.options, self.folds, self.balance = model, options, folds, balance
        self.calibrate, self.metric, self.max_size = calibrate, metric, max_size
        self.seed, self.threads = seed, threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = _given(y, self)
        check_classification_targets(y)
        if type_of_target(y) == "multilabel-indicator":
            self.classes_: Array = np.arange(np.shape(y)[1])
            flags = (np.asarray(y) == max(np.max(y), 1)).astype(np.int8)
            self._fit(X, flags, "multilabel", sample_weight)
        else:
            y = column_or_1d(y, warn=True)
            self.classes_ = np.unique(y)
            task = "binary" if len(self.classes_) == 2 else "multiclass"
            self._fit(X, y, task, sample_weight)
        return self

    def predict(self, X: Any) -> Array:
        answers = self._answer("predict", X)
        if self.model_.task != "multilabel":
            return np.array(answers, self.classes_.dtype)
        flags = np.zeros((len(answers), len(self.classes_)), np.int64)
        for row, labels in zip(flags, answers, strict=True):
            row[labels] = 1
        return flags

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`. One that no usable row had gets 0."""
        found = self._answer("predict_proba", X)
        shares = np.zeros((len(found), len(self.classes_)))
        labels = np.array(self.model_.labels, self.classes_.dtype)
        shares[:, np.searchsorted(self.classes_, labels)] = found
        return shares

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class TextRegressor(RegressorMixin, _TextEstimator):
    """A number for each text. The arguments are `textsift.train`'s."""

    def __init__(
        self,
        model: str = "auto",
        *,
        options: Mapping[str, object] | None = None,
        folds: int | None = None,
        calibrate: bool = True,
        metric: str | None = None,
        max_size: int | str | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.model, self.options, self.folds = model, options, folds
        self.calibrate, self.metric, self.max_size = calibrate, metric, max_size
        self.seed, self.threads = seed, threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        amounts = column_or_1d(_given(y, self), dtype=np.float64, warn=True)
        self._fit(X, amounts, "regression", sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        return np.array(self._answer("predict", X), np.float64)
