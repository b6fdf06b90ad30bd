"""The ten guarantees of docs/guarantees.md, for every model and task.

A new model joins by being listed in FAMILIES. Taggers, whose rows are sentences, have theirs in
test_contract_of_taggers.py.
"""

import csv
import json
import pickle
import signal
import socket
import time
import unicodedata
from functools import partial

import numpy as np
import polars as pl
import pytest
import tiny
from safetensors import safe_open
from synthetic import CUES, NOISE, TASKS, corpus, frame, scores, trained

import textsift
from textsift.training.models import FAMILIES

PAIRS = [
    (name, task) for name, family in FAMILIES.items() for task in TASKS if task in family.tasks
]
every_task = pytest.mark.parametrize(("family", "task"), PAIRS)
class_tasks = pytest.mark.parametrize(
    ("family", "task"), [p for p in PAIRS if p[1] != "regression"]
)
every_model = pytest.mark.parametrize("family", dict(PAIRS))
core_tasks = pytest.mark.parametrize(("family", "task"), [p for p in PAIRS if p[0] in tiny.CORE])

AWKWARD = ["", "  ", "two\nlines\r\nof refund", 'a "quoted", parcel', "\0", "😀", "x" * 5000]


@every_task
def test_1_each_input_row_gives_one_output_row_unchanged(family, task, cli, tmp_path):
    trained(task, family).save(tmp_path / "m.sift")
    ids = ["0114709", "1e5", "007", "NA", " x ", "1.10", "-3"]
    rows = [[key, text, f"note {key}"] for key, text in zip(ids, AWKWARD, strict=True)]
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "text", "note"], *rows])
    assert cli("predict", "m.sift", "in.csv", "-o", "out.csv").code == 0
    with open("out.csv", newline="", encoding="utf-8") as file:
        assert [row[:3] for row in csv.reader(file)] == [["id", "text", "note"], *rows]


@every_task
def test_2_a_text_scores_alike_alone_in_a_batch_saved_and_on_the_command_line(family, task, cli):
    model = trained(task, family)
    texts = corpus(task, rows=3000, seed=1)[0] + AWKWARD
    batch = scores(model, texts)
    close = partial(pytest.approx, abs=tiny.rounding(family), rel=0)
    for row in (0, 1500, *range(3000, len(texts))):
        assert scores(model, [texts[row]])[0] == close(batch[row])
    model.save("m.sift")
    assert np.array_equal(scores(textsift.load("m.sift"), texts), batch)
    extra = ["--probabilities"] if model.labels else []
    (printed,) = json.loads(cli("predict", "m.sift", "--input", texts[0], "--json", *extra).out)[
        "results"
    ]
    names = [f"p_{label}" for label in model.labels] or ["prediction"]
    assert [printed[name] for name in names] == close(np.ravel(batch[0]).tolist())


@core_tasks
def test_3_any_thread_count_gives_the_same_file(family, task):
    data = corpus(task, rows=3000, noise_words=20)
    files = {tiny.train(*data, model=family, threads=count).to_bytes() for count in (1, 2, 5)}
    assert len(files) == 1
    assert tiny.train(*data, model=family, seed=1).to_bytes() not in files


@every_model
def test_3_the_same_seed_gives_the_same_scores(family):
    texts, labels = corpus("binary")
    again, other = (tiny.train(texts, labels, model=family, seed=seed) for seed in (0, 1))
    assert np.array_equal(scores(again, texts), scores(trained("binary", family), texts))
    assert not np.array_equal(scores(again, texts), scores(other, texts))


@every_task
def test_3_a_sorted_file_trains_as_well_as_a_shuffled_one(family, task):
    data = corpus(task, rows=2000)
    in_order = zip(*sorted(zip(*data, strict=True), key=lambda row: row[1]), strict=True)
    test = corpus(task, rows=2000, seed=1)
    metric = "r2" if task == "regression" else "accuracy"
    ordered, shuffled = (
        textsift.evaluate(model, *test).metrics[metric]
        for model in (tiny.train(*own, model=family) for own in (in_order, data))
    )
    assert ordered > 0.75
    assert ordered == pytest.approx(shuffled, abs=0.03 if family in tiny.CORE else 0.1)


@pytest.mark.parametrize(
    "names", [["007", "NA", "B-地名"], [3, 10, -1], ["Billing issue", "billing issue", "x"]]
)
@every_model
def test_4_labels_come_back_as_given(family, names, tmp_path):
    texts, labels = corpus("multiclass", rows=200)
    renamed = dict(zip(CUES, names, strict=True))
    tiny.train(texts, [renamed[label] for label in labels], model=family).save(tmp_path / "m")
    model = textsift.load(tmp_path / "m")
    predicted = model.predict(["refund", "parcel", "password"])
    assert (model.labels, predicted) == (sorted(names), names)
    assert {type(label) for label in predicted} == {type(names[0])}


@every_model
def test_4_spellings_in_a_file_merge_into_the_commonest(family, saved, caplog):
    spellings = ["007", "NA", "Good", "Good", " good", "GOOD "]
    rows = "".join(f"some text {row},{spellings[row % 6]}\n" for row in range(60))
    model = tiny.train(saved("a.csv", "text,label\n" + rows), model=family)
    assert model.training["labels"] == {"007": 10, "Good": 40, "NA": 10}
    assert "'GOOD ' as 'Good'" in caplog.text


@class_tasks
def test_5_probabilities_are_calibrated_and_balance_moves_only_decisions(family, task):
    def skewed(seed):
        rows = zip(*corpus(task, rows=6000, seed=seed, mislabelled=0.5), strict=True)
        kept = [row for at, row in enumerate(rows) if "billing" not in row[1] or at % 5 == 0]
        return list(zip(*kept, strict=True))

    plain, balanced = (tiny.train(*skewed(0), model=family, balance=on) for on in (False, True))
    test = skewed(1)
    assert np.isfinite(plain.predict_proba([*test[0], *AWKWARD])).all()
    assert np.array_equal(plain.predict_proba(test[0]), balanced.predict_proba(test[0]))
    results = [textsift.evaluate(model, *test) for model in (plain, balanced)]
    assert results[0].metrics["ece"] < (0.045 if family in tiny.CORE else 0.08)
    if (
        task != "multilabel"
    ):  # Its plain thresholds are tuned for F1, so they favour rare labels too.
        recalls = [result.per_label["billing"]["recall"] for result in results]
        assert recalls[1] > recalls[0] + 0.1


@every_task
def test_5_a_text_with_no_known_feature_gets_the_priors(family, task):
    model, labels = trained(task, family), corpus(task)[1]
    expected = [np.mean([name in label for label in labels]) for name in model.labels]
    for row in scores(
        model, ["", "ᚠᚢᚦ ᚨᚱ"][: 1 if family == "finetune" else 2]
    ):  # It reads any byte.
        assert row == pytest.approx(expected or np.mean(labels), rel=1e-5)


@class_tasks
def test_5_a_class_with_one_example_breaks_nothing(family, task):
    texts, labels = corpus(task, rows=200 if family in tiny.CORE else 600)
    model = tiny.train(
        [*texts, "a lone example"],
        [*labels, ["rare"] if task == "multilabel" else "rare"],
        model=family,
    )
    assert "rare" in model.labels
    assert np.isfinite(model.predict_proba(texts)).all()
    assert model.metrics["micro_f1"] > 0.7


@pytest.mark.parametrize(
    ("family", "task", "max_size"),
    [(*pair, size) for pair in PAIRS for size in (None, "8KB") if not size or pair[0] in tiny.CORE],
)
def test_6_shuffled_labels_show_chance_even_with_duplicates(family, task, max_size):
    texts, labels = corpus(task, rows=1500)
    labels = [labels[row] for row in np.random.default_rng(1).permutation(len(labels))]
    copies = [text.upper() for text in texts]
    folds = None if family in tiny.CORE else 2
    model = tiny.train(texts + copies, labels * 2, model=family, max_size=max_size, folds=folds)
    if task == "regression":
        assert model.metrics["r2"] < 0.01
    else:
        assert model.metrics["roc_auc"] == pytest.approx(0.5, abs=0.05)


@every_task
def test_6_reported_quality_holds_on_new_rows(family, task):
    """A network holds out only a tenth, and its exact figures depend on the processor."""
    exact = family in tiny.CORE
    model = trained(task, family) if exact else tiny.train(*corpus(task, rows=3000), model=family)
    metric = "mae" if task == "regression" else "log_loss"
    low, high = model.training["intervals"][metric]
    fresh = textsift.evaluate(model, *corpus(task, rows=4000, seed=1)).metrics[metric]
    margin = (high - low) / 2
    assert low - margin < fresh < high + margin * (not exact)


@pytest.mark.parametrize(
    ("one", "other", "joiner"),
    [
        ("हिन्दी", "हिन्दू", " "),
        ("好吃", "吃好", ""),
        ("おいしい", "まずい", ""),
        ("อร่อย", "แย่มาก", ""),
        ("😀", "😡", ""),
        ("café", "cafe", " "),
        ("좋아요", "싫어요", " "),
        ("ممتاز", "سيء", " "),
    ],
)
@every_model
def test_7_every_script_works_in_nfc_and_nfd(family, one, other, joiner):
    filler = NOISE if joiner else list("的一是在有了人这中大")
    random = np.random.default_rng(0)
    texts = [
        joiner.join([*random.choice(filler, 3), (one, other)[row % 2], *random.choice(filler, 3)])
        for row in range(200)
    ]
    model = tiny.train(
        texts[:160],
        [row % 2 for row in range(160)],
        model=family,
        folds=2,
        options=tiny.briefly(family),
    )
    if family in tiny.CORE:
        assert model.predict(texts[160:]) == [0, 1] * 20
    assert np.ptp(model.predict_proba(texts[160:])[:, 0]) > 0
    assert model.tokenize(one) != model.tokenize(other)
    forms = ([unicodedata.normalize(form, text) for text in texts] for form in ("NFC", "NFD"))
    assert np.array_equal(*map(model.predict_proba, forms))


@core_tasks
def test_7_the_end_of_a_long_text_counts(family, task):
    start = "bala " + "xy zz " * 200_000
    with_cue, without = scores(trained(task, family), [start + "refund", start])
    assert np.ravel(with_cue)[0] > np.ravel(without)[0] + 0.1


@every_task
def test_8_the_file_is_arrays_and_json_with_no_training_text(family, task, tmp_path, monkeypatch):
    texts, labels = corpus(task)
    texts[:4] = [f"{text} zanzibarsecret" for text in texts[:4]]
    path = tmp_path / "m.sift"
    tiny.train(texts, labels, model=family, output=path, options=tiny.briefly(family))
    for encoding in ("utf-8", "utf-32-le"):
        assert "zanzibar".encode(encoding) not in path.read_bytes()
    with safe_open(path, framework="np") as file:
        assert json.loads(file.metadata()["textsift"])["format"] == 1
    for module, name in ((pickle, "loads"), (pickle, "load"), (socket, "socket")):
        monkeypatch.setattr(module, name, None)
    assert textsift.load(path).task == task


@every_model
def test_8_damaged_and_too_new_files_get_different_messages(family, saved):
    content = trained("binary", family).to_bytes()
    flipped = content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
    for broken in (
        content[: len(content) // 2],
        flipped,
        content.replace(b"billing", b"willing"),
        b"",
    ):
        with pytest.raises(textsift.TextsiftError, match="damaged"):
            textsift.load(saved("m.sift", broken))
    with pytest.raises(textsift.TextsiftError, match=r"newer textsift.*Upgrade"):
        textsift.load(saved("m.sift", content.replace(b'format\\":1', b'format\\":9')))


@every_model
def test_9_no_input_is_written_over(family, cli, tmp_path):
    frame("binary").write_csv("in.csv")
    (tmp_path / "link.csv").symlink_to("in.csv")
    assert cli("train", "in.csv", *tiny.flags(family)).code == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command in (
        ["train", "in.csv", "--model", family],
        ["train", "in.csv", "--model", family, "-o", "link.csv"],
        ["train", "in*.csv", "--model", family, "-o", "in.csv"],
        ["predict", "model.sift", "in.csv", "-o", "./in.csv"],
        ["predict", "model.sift", "in.csv", "-o", "model.sift"],
    ):
        assert cli(*command).code == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("family", [*(name for name in dict(PAIRS) if name in tiny.CORE), "gru"])
def test_9_ctrl_c_stops_training_and_leaves_the_old_model(family, spawn, tmp_path):
    trained("binary", family).save(tmp_path / "m.sift")
    before = (tmp_path / "m.sift").read_bytes()
    texts = corpus("binary", rows=30_000, noise_words=40)[0]
    # Random labels keep every row in play, so this would take minutes. The blank one is announced.
    labels = [None, *(f"class {row % 500}" for row in range(1, len(texts)))]
    pl.DataFrame({"text": texts, "label": labels}).write_parquet(tmp_path / "big.parquet")
    process = spawn("train", "big.parquet", *tiny.flags(family), "-o", "m.sift", "--threads", 2)
    assert b"skipped" in process.stderr.readline()
    time.sleep(2 if family in tiny.CORE else 4)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=15)
    assert process.returncode in (130, -signal.SIGINT)  # A shell shows either as 130.
    assert b"Traceback" not in errors
    assert (tmp_path / "m.sift").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["big.parquet", "m.sift"]


@every_task
def test_10_skipped_rows_are_counted_with_their_reason(family, task, caplog):
    texts, labels = corpus(task, rows=100)
    texts[:3] = ["", " \n", None]
    if task != "multilabel":
        labels[3:5] = [None, None]
    training = tiny.train(texts, labels, model=family, options=tiny.briefly(family)).training
    assert training["skipped"] == {
        "no text": 3,
        **({} if task == "multilabel" else {"no label": 2}),
    }
    assert training["rows"] == 100 - sum(training["skipped"].values())
    assert "3 rows with no text" in caplog.text


@every_model
def test_10_an_ambiguity_names_the_option_that_settles_it(family):
    data = frame("binary", rows=100).rename({"label": "topic"})
    data = data.with_columns(sentiment=pl.Series(["good", "bad"] * 50))
    with pytest.raises(textsift.TextsiftError, match=r"'topic'.*'sentiment'.*--label"):
        tiny.train(data, model=family)
    assert tiny.train(data, model=family, label="topic").labels == ["billing", "delivery"]
