import io

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_checks
from synthetic import corpus, trained

from textsift.sklearn import TextClassifier, TextRegressor

ESTIMATORS = [(TextClassifier(), "multiclass"), (TextRegressor(), "regression")]


@pytest.mark.parametrize("estimator", [TextClassifier(), TextRegressor()])
@pytest.mark.parametrize(
    "check",
    [
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_estimators_unfitted",
        "check_get_params_invariance",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_requires_y_none",
        "check_set_params",
        "check_valid_tag_types",
    ],
)
def test_the_checks_that_need_no_numeric_input(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize(("estimator", "task"), ESTIMATORS)
def test_it_is_the_model_that_train_gives_and_survives_joblib(estimator, task):
    texts, labels = corpus(task)
    with pytest.raises(NotFittedError):
        estimator.predict(texts)
    joblib.dump(clone(estimator).fit(np.array(texts), pd.Series(labels)), file := io.BytesIO())
    file.seek(0)
    column = pd.DataFrame({"review": texts})
    assert joblib.load(file).predict(column).tolist() == trained(task).predict(texts)


@pytest.mark.parametrize(("estimator", "task"), ESTIMATORS)
def test_cross_validation_in_a_pipeline(estimator, task):
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), estimator)
    assert cross_val_score(pipeline, *corpus(task), cv=3).min() > 0.75


def test_a_grid_search_reaches_the_options_in_other_processes():
    grid = {"options__C": [1e-6, 10], "model": ["logistic"]}
    search = GridSearchCV(TextClassifier(folds=0), grid, scoring="neg_log_loss", cv=2, n_jobs=2)
    assert search.fit(*corpus("binary")).best_estimator_.options == {"C": 10}


def test_classes_keep_their_type_and_their_columns():
    texts, labels = corpus("multiclass", rows=200)
    classes = np.array([{"billing": 2.0, "delivery": 10.0, "login": -1.0}[name] for name in labels])
    fitted = TextClassifier().fit([*texts, ""], [*classes, 5.0])
    assert fitted.classes_.tolist() == [-1, 2, 5, 10]
    assert fitted.predict(["refund", "parcel"]).tolist() == [2, 10]
    assert fitted.predict_proba(["parcel"]).argmax() == 3
    assert fitted.model_.predict(["parcel"]) == [10]


@pytest.mark.parametrize("no", [0, -1])
def test_several_labels_as_a_matrix(no):
    texts, labels = corpus("multilabel")
    fitted = TextClassifier().fit(
        texts, np.where(MultiLabelBinarizer().fit_transform(labels), 1, no)
    )
    assert fitted.predict(["refund captcha bala"]).tolist() == [[1, 0, 1]]


def test_mistakes_are_value_errors():
    texts, amounts = corpus("regression", rows=30)
    with pytest.raises(ValueError, match="continuous"):
        TextClassifier().fit(texts, amounts)
    with pytest.raises(ValueError, match="Expected texts"):
        TextRegressor().fit(np.ones((30, 2)), amounts)
    with pytest.raises(ValueError, match="no option 'depth'"):
        TextRegressor("ridge", options={"depth": 2}).fit(texts, amounts)
