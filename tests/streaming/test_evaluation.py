import polars as pl
import pytest
from synthetic import TASKS, frame, sentences, tagger, trained

import textsift
from textsift.streaming import evaluation


def in_chunks(monkeypatch):
    monkeypatch.setattr(evaluation, "_WHOLE_BYTES", 1000)
    monkeypatch.setattr(evaluation, "_CHUNK_CELLS", 1500)


@pytest.mark.parametrize("task", [*TASKS, "tagging"])
def test_streamed_figures_are_those_of_all_the_rows_even_if_sorted(task, monkeypatch):
    if task == "tagging":
        model = tagger(entities=True)
        (tokens, tags) = sentences(2000, seed=1, entities=True)
        rows = pl.DataFrame({"text": tokens, "label": tags})
    else:
        model, rows = trained(task), frame(task, rows=9000, seed=1).sort("label")
    rows = rows.with_columns(third=pl.row_index() % 3)
    whole = textsift.evaluate(model, rows, by="third")
    in_chunks(monkeypatch)
    streamed = textsift.evaluate(model, rows, by="third")
    assert streamed.to_dict()["sample_rows"] < len(rows) / 2
    exact = {name: value for name, value in whole.metrics.items() if "seen" not in name}
    assert {name: streamed.metrics[name] for name in exact} == pytest.approx(exact, abs=1e-3)
    assert (streamed.rows, streamed.confusion) == (whole.rows, whole.confusion)
    name = "rmse" if task == "regression" else "log_loss"
    (low, high), (its_low, its_high) = streamed.intervals[name], whole.intervals[name]
    assert high - low == pytest.approx(its_high - its_low, rel=0.3)
    assert streamed.groups["1"].metrics[name] == pytest.approx(whole.groups["1"].metrics[name])


def test_unlabelled_stretches_and_unseen_labels_are_counted(monkeypatch):
    labels = [None] * 4000 + ["new"] * 5 + ["billing"] * 995
    rows = frame("binary", rows=5000).with_columns(label=pl.Series(labels, dtype=pl.String))
    in_chunks(monkeypatch)
    found = textsift.evaluate(trained("binary"), rows)
    assert (found.rows, found.unseen_labels) == (1000, {"new": 5})
    assert found.to_dict()["skipped"] == {"no label": 4000}


def test_a_stretch_of_rows_to_which_no_label_applies_is_scored(monkeypatch):
    rows = frame("multilabel", rows=9000).with_columns(pl.col("label").list.join(";")).sort("label")
    whole = textsift.evaluate(trained("multilabel"), rows, blank_rows="none")
    in_chunks(monkeypatch)
    streamed = textsift.evaluate(trained("multilabel"), rows, blank_rows="none")
    assert streamed.metrics == pytest.approx(whole.metrics, abs=1e-3)
