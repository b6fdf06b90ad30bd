import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from synthetic import TASKS, frame, trained

import textsift

EXAMPLE = Path(__file__).parents[2] / "examples" / "reviews.csv"


def test_the_main_job_on_the_example(cli):
    training = cli("train", EXAMPLE)
    assert training.code == 0
    for shown in (
        "--separator comma",
        "--text text",
        "majority class",
        "95% interval",
        "model.sift",
    ):
        assert shown in training.out
    assert "true \\ predicted" in cli("evaluate", "model.sift", EXAMPLE).out
    assert "negative" in cli("predict", "model.sift", "--input", "A terrible waste of money").out


@pytest.mark.parametrize("task", TASKS)
def test_json_and_summaries_for_every_task(cli, task):
    frame(task).write_ndjson("train.jsonl")
    frame(task, seed=1).with_row_index("id").with_columns(shop="id").write_parquet("test.parquet")
    report = json.loads(cli("train", "train.jsonl", "--test", "test.parquet", "--json").out)
    assert (report["task"], report["rows"]) == (task, 600)
    assert list(report["labels"]) == trained(task).labels
    assert report["metrics"] == trained(task).metrics
    for name, (low, high) in report["intervals"].items():
        assert low <= report["metrics"][name] <= high
    evaluation = json.loads(cli("evaluate", "model.sift", "test.parquet", "--json").out)
    assert evaluation["metrics"] == report["test_metrics"]
    assert (
        "20 largest groups, of 600"
        in cli("evaluate", "model.sift", "test.parquet", "--by", "shop").out
    )
    assert "Test quality" in cli("train", "train.jsonl", "--test", "test.parquet", "-o", "b").out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train empty.csv", "no rows"),
        ("train header.csv", "no rows"),
        ("train one.csv", "one class"),
        ("train three.csv", "Only 3 rows"),
        ("train nan.csv", "'NaN' in row 2"),
        ("train good.csv --label stars", "no column 'stars'"),
        ("train good.csv -o nowhere/m.sift", "Cannot write"),
        ("train good.csv -o .", "it is a folder"),
        ("train good.csv --set C", "KEY=VALUE"),
        ("train good.csv --test nothing.csv", "no file"),
        ("train good.csv --threads 0", "--threads"),
        ("evaluate cut.sift good.csv", "damaged"),
        ("predict good.csv --input x", "not a textsift model"),
        ("predict nothing.sift --input x", "no model file"),
        ("predict m.sift good.csv --input x", "not both"),
        ("predict m.sift good.csv -o out.doc", "End it in"),
        ("predict m.sift ragged.csv -o out.csv", "line 603"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_nothing(cli, saved, tmp_path, command, message):
    good = frame("binary").write_csv()
    for name, content in {
        "good.csv": good,
        "ragged.csv": good + "fine,x\none,too,many\n",
        "empty.csv": "",
        "header.csv": "text,label\n",
        "one.csv": "text,label\n" + "some text,a\n" * 9,
        "three.csv": "text,label\ngood,a\nbad,b\nfine,a\n",
        "nan.csv": "text,score\na,1.5\nb,NaN\nc,2.5\nd,0.5\ne,1.0\n",
        "m.sift": trained("binary").to_bytes(),
        "cut.sift": trained("binary").to_bytes()[:-100],
    }.items():
        saved(name, content)
    before = set(tmp_path.iterdir())
    run = cli(*command.split())
    assert (run.code, run.out, run.err.count("Error: ")) == (2, "", 1)
    assert message in run.err.splitlines()[-1]
    assert set(tmp_path.iterdir()) == before


def test_input_pairs_fill_the_columns_of_one_row(cli):
    data = frame("binary").rename({"text": "body"}).with_columns(subject="body")
    textsift.train(data, text=["subject", "body"], output="m.sift")
    run = cli("predict", "m.sift", "--input", "subject=hi", "--input", "body=a=parcel", "--json")
    assert list(json.loads(run.out)["results"][0].values())[:3] == ["hi", "a=parcel", "delivery"]
    assert "--input 'subject=" in cli("predict", "m.sift", "--input", "parcel").err


def test_data_stays_text_in_the_terminal(cli, saved):
    label = "[red]:smile:\x1b[2J\x9b\u202e"
    saved("a.csv", frame("binary").write_csv().replace("billing", label))
    runs = [
        cli("train", "a.csv"),
        cli("evaluate", "model.sift", "a.csv"),
        cli("predict", "model.sift", "--input", "refund"),
        cli("train", "a.csv", "--drop-label", "x", "-o", "b"),
    ]
    for run in runs:
        assert r"[red]:smile:\x1b[2J\x9b\u202e" in run.out + run.err
    runs.append(cli("predict", "model.sift", "--input", "refund", "--json"))
    assert not set("\x1b\x9b\u202e") & set("".join(run.out + run.err for run in runs))


def test_standard_input_to_standard_output(spawn, tmp_path):
    trained("binary").save(tmp_path / "m.sift")
    out, _ = spawn("predict", "m.sift").communicate("refund, café\n=parcel\n".encode())
    rows = [line.rsplit(",", 1)[0] for line in out.decode().splitlines()]
    assert rows == ["text,prediction", '"refund, café",billing', "'=parcel,delivery"]


def test_a_closed_pipe_is_no_error(spawn, tmp_path):
    trained("binary").save(tmp_path / "m.sift")
    frame("binary", rows=5000).write_csv(tmp_path / "in.csv")
    with spawn("predict", "m.sift", "in.csv") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_terminal_gets_a_progress_bar_and_escaped_rows(spawn, tmp_path):
    pty = pytest.importorskip("pty")
    trained("binary").save(tmp_path / "m.sift")
    (tmp_path / "in.txt").write_text("refund \x1b]0;title\x07\nparcel\n")

    def on_screen(*arguments):
        ours, theirs = pty.openpty()
        environment = {**os.environ, "TERM": "xterm"}
        with (
            spawn(*arguments, stdout=theirs, stderr=theirs, env=environment),
            open(ours, "rb", 0) as screen,
        ):
            os.close(theirs)
            shown = b""
            try:
                while part := screen.read(4096):
                    shown += part
            except OSError:  # How Linux says that the other end has closed.
                pass
        return shown

    assert b"Saving" in on_screen("train", EXAMPLE)
    assert rb"refund \x1b]0;title\x07" in on_screen("predict", "m.sift", "in.txt")


def test_help_and_scoring_load_only_what_they_need(tmp_path):
    trained("binary").save(tmp_path / "m.sift")
    script = """
import sys, textsift.cli.app
assert "numpy" not in sys.modules
textsift.load("m.sift").predict(["refund"])
assert not {"polars", "pyarrow", "sklearn"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_wait_for_input_and_leaves_nothing(ending, spawn, tmp_path):
    trained("binary").save(tmp_path / "m.sift")
    (temporary := tmp_path / "temporary").mkdir()
    settings = os.environ | {"TMPDIR": str(temporary)}
    heed = partial(signal.signal, ending, signal.SIG_DFL)  # The tests may be run under nohup.
    with spawn("predict", "m.sift", env=settings, preexec_fn=heed) as process:
        process.stdin.write(b"refund\n" * 100_000)  # More than a pipe holds, so it is reading.
        time.sleep(0.1)
        process.stdin.write(b"parcel\n")  # The signal comes while it is busy with these bytes.
        process.stdin.flush()
        process.send_signal(ending)
        assert (process.wait(8), process.stderr.read()) == (128 + ending, b"")
    assert not list(temporary.iterdir())


def test_ctrl_c_ends_a_wait_for_a_slow_reader(spawn, saved, tmp_path):
    trained("binary").save(tmp_path / "m.sift")
    saved("in.txt", "refund\n" * 20_000)
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with spawn("predict", "m.sift", "in.txt", "--json", preexec_fn=heed) as process:
        process.stdout.read(1)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130


def test_a_signal_whose_exception_is_lost_still_ends_the_program():
    script = """
import signal, time
from textsift.cli.signals import ending_on_signals
class Swallows:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
with ending_on_signals():
    try:
        Swallows()
        while True:
            time.sleep(0.01)
    finally:
        time.sleep(0.6)
        print("tidied")
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (143, b"tidied\n", b"")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["train", EXAMPLE, "-o", "kept.csv"], "is the name of a table"),
        (["train", EXAMPLE, "-o", "-"], "Only predict writes to standard output"),
        (["train", EXAMPLE, "--model", "linear", "--set", "C=1", "--set", "C=2"], "two values"),
        (["predict", "kept.csv", "m.sift"], "The model comes before the data"),
        (["predict", "m.sift", "A terrible waste"], "give --input"),
        (["predict", "m.sift", "kept.csv", "--id", "key"], "--id"),
        (["explain", "m.sift", "refund", "--top", "3"], "Leave out either"),
    ],
)
def test_easy_slips_are_named(command, message, cli, saved):
    trained("binary").save("m.sift")
    kept = saved("kept.csv", "text\nrefund\n")
    run = cli(*command)
    assert (run.code, message in run.err, kept.read_text()) == (2, True, "text\nrefund\n")
