import numpy as np
import pytest
from synthetic import corpus

import textsift
from textsift import TextsiftError
from textsift.training import footprint
from textsift.training.folds import make_folds

ROWS = 700
KEYS = np.random.default_rng(0).integers(2**64, size=ROWS, dtype=np.uint64) | np.uint64(1)
STRATA = (np.arange(ROWS) % 10 == 0).astype(int)


def shares_with_training(folds, values):
    return any(
        np.intersect1d(values[rows], values[folds.fold_of == fold]).size
        for fold, rows in enumerate(folds.training)
    )


def test_folds_are_stratified_and_train_on_all_other_rows():
    folds = make_folds(7, STRATA, KEYS, None, None)
    assert np.bincount(folds.fold_of, STRATA).tolist() == [10] * 7
    assert [rows.sum() for rows in folds.training] == [600] * 7


def test_copies_of_a_text_stay_in_one_fold():
    keys = KEYS[np.arange(ROWS) % 100]
    folds = make_folds(5, STRATA, keys, None, None)
    assert not shares_with_training(folds, keys)
    assert np.bincount(folds.fold_of).tolist() == [140] * 5


def test_groups_stay_whole_and_blank_groups_are_not_one_group():
    groups = np.where(np.arange(ROWS) < 300, np.arange(ROWS) // 30, -1)
    keys = KEYS.copy()
    keys[::30] = KEYS[0]  # A text that every group has must not join them all into one.
    folds = make_folds(5, STRATA, keys, groups, None)
    assert not shares_with_training(folds, np.where(groups < 0, 100 + np.arange(ROWS), groups))
    assert not shares_with_training(folds, keys)
    assert set(folds.fold_of[groups < 0]) == set(range(5))
    assert np.bincount(folds.fold_of).min() > 100


def test_dates_validate_the_newest_rows_on_older_ones():
    dates = np.random.default_rng(0).integers(100, size=ROWS)
    folds = make_folds(3, STRATA, KEYS, None, dates)
    assert 0.25 < (folds.fold_of >= 0).mean() < 0.35
    assert (folds.fold_of[dates == dates.max()] == 2).all()
    for fold, rows in enumerate(folds.training):
        assert dates[rows].max() < dates[folds.fold_of == fold].min()


@pytest.mark.parametrize(
    ("groups", "dates", "message"), [(0, None, "too few can be held out"), (None, 5, "same date")]
)
def test_one_group_or_one_date_is_refused(groups, dates, message):
    columns = (None if value is None else np.full(ROWS, value) for value in (groups, dates))
    with pytest.raises(TextsiftError, match=message):
        make_folds(5, STRATA, KEYS, *columns)


@pytest.mark.parametrize(("most", "folds"), [(9000, 7), (8999, 3), (3000, 1)])
def test_fewer_folds_are_fitted_when_rows_times_labels_is_large(most, folds, monkeypatch):
    monkeypatch.setattr(footprint, "_MOST_HELD_OUT", most)
    data = corpus("multiclass", rows=3000)
    training = textsift.train(*data).training
    assert (training["folds"], training["recipes_compared"] > 1) == (folds, True)
    assert training["validated_rows"] == pytest.approx(3000 * min(folds, 5) / 7, rel=0.05)
    assert textsift.train(*data, folds=7).training["folds"] == 7
