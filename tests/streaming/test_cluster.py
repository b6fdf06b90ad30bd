"""Against a real `dask scheduler` and two `dask worker` processes."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pytest
import tiny
from distributed import Client
from synthetic import corpus, frame, trained

import textsift
from textsift import TextsiftError
from textsift.streaming import cluster as dask_executor
from textsift.streaming import training

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, stack, folder):
        self._stack, card = stack, folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", card)
        self.client = stack.enter_context(Client(scheduler_file=str(card), set_as_default=False))
        self.address, self.workers = self.client.scheduler.address, []
        self.fill()

    def _start(self, *arguments, **options):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        process = self._stack.enter_context(
            subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
        )
        self._stack.callback(process.kill)
        return process

    def add_worker(self, **options):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **options)

    def fill(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        self.workers += [self.add_worker() for _ in range(2 - len(self.workers))]
        self.settle(2)

    def settle(self, count):
        until(lambda: len(self.client.nthreads()) == count)


def until(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with ExitStack() as stack:
        yield Dask(stack, tmp_path_factory.mktemp("dask"))


@pytest.fixture
def shards(tmp_path):
    """Writes some files of numbered rows, and a model."""

    def write(count, copies=1):
        rows = pl.concat([frame("binary", rows=500)] * copies * count).with_row_index("id")
        for number, part in enumerate(rows.iter_slices(500 * copies)):
            part.write_parquet(tmp_path / f"in-{number:02}.parquet")
        trained("binary").save(tmp_path / "m.sift")
        return rows

    return write


def test_parts_hold_what_one_machine_predicts_and_a_rerun_redoes_only_what_changed(
    dask, cli, shards
):
    rows = shards(4)

    def run(*more):
        done = cli(
            "predict",
            "m.sift",
            "in-*",
            "-o",
            "out.parquet",
            "--cluster",
            dask.address,
            "--json",
            *more,
        )
        return [json.loads(done.out)[key] for key in ("rows", "parts", "kept")]

    assert run() == [2000, 4, 0]
    assert pl.read_parquet("out.parquet/part-*").equals(textsift.predict("m.sift", rows))
    assert textsift.read("out.parquet").labels == textsift.read(rows).labels
    assert run() == [2000, 4, 4]
    rows.head(7).write_parquet("in-01.parquet")
    os.remove("out.parquet/part-00002.parquet")
    os.remove("in-03.parquet")
    assert run() == [1007, 3, 1]
    assert len(pl.read_parquet("out.parquet/part-*")) == 1007
    assert run("--probabilities") == [1007, 3, 0]
    trained("binary", "nb").save("m.sift")
    assert run("--probabilities") == [1007, 3, 0]


def test_a_killed_worker_costs_no_row_and_repeats_none(dask, shards, spawn, tmp_path):
    rows = shards(24, copies=60)
    process = spawn("predict", "m.sift", "in-*", "-o", "out", "--cluster", dask.address)
    until(lambda: len(list(tmp_path.glob("out/part-*"))) >= 2)
    dask.workers[0].kill()
    assert not (tmp_path / "out/_SUCCESS").exists()
    assert process.wait() == 0
    assert pl.read_csv(tmp_path / "out/part-*")["id"].to_list() == rows["id"].to_list()
    assert len(os.listdir(tmp_path / "out")) == 24 + len(["_SUCCESS", ".textsift"])
    dask.fill()


def test_copies_on_two_workers_merge_into_as_good_a_model_though_one_is_killed(
    dask, tmp_path, monkeypatch
):
    monkeypatch.setattr(training, "_LEAST_FOR_A_COPY", 1)
    rows = frame("multiclass", rows=70_000, noise_words=30).sort("label")
    for number, part in enumerate(rows.iter_slices(20_000)):
        part.write_csv(tmp_path / f"part-{number}.csv")

    rounds = set()

    def kill_one(stage, share):
        rounds.update([stage] * stage.startswith("Fitting, up to"))
        if len(rounds) == 2 and dask.workers[0].poll() is None:
            dask.workers[0].kill()

    alone = textsift.train(tmp_path, memory="800MB")
    spread = textsift.train(tmp_path, memory="800MB", cluster=dask.client, progress=kill_one)
    assert dask.workers[0].poll() is not None
    assert spread.training["labels"] == alone.training["labels"]
    assert spread.training["sample_rows"] < 35_000
    test = corpus("multiclass", rows=5000, seed=1, noise_words=30)
    own, its = (textsift.evaluate(model, *test).metrics["accuracy"] for model in (spread, alone))
    assert own > its - 0.003
    assert len(os.listdir(tmp_path)) == 4
    dask.fill()


def test_tune_finds_what_one_machine_does(dask, tmp_path):
    frame("binary", mislabelled=0.4).write_csv(path := tmp_path / "a.csv")
    given = {"model": ["nb", "logistic"], "grid": {"alpha": [3, 4, 5], "ngrams": [1, 2]}}
    spread = textsift.tune(path, cluster=dask.client, **given)
    alone = textsift.tune(path, **given)
    for found in (spread, alone):
        for result in found.results:
            del result["seconds"]
    assert spread.results == alone.results
    assert spread.model.to_bytes() == alone.model.to_bytes()


def test_tune_copes_with_an_idle_worker_a_network_and_failures(dask, tmp_path):
    frame("binary").write_csv(path := tmp_path / "a.csv")
    given = {"cluster": dask.client, "folds": 2}
    lone = textsift.tune(path, model="gru", options=tiny.options("gru"), **given)
    assert lone.model.metrics["accuracy"] > 0.7
    some = textsift.tune(path, model="nb", grid={"min_df": [10**6, 1]}, **given)
    assert ["error" in result for result in some.results] == [False, True]
    with pytest.raises(TextsiftError, match="cannot be 'r2'"):
        textsift.tune(path, metric="r2", **given)


def test_faults_get_clear_errors(dask, cli, shards, monkeypatch):
    shards(2)
    predict = "predict", "m.sift", "in-*", "-o", "out", "--cluster"
    Path("theirs").mkdir()
    Path("theirs/part-00000.csv").write_text("precious")
    assert "holds other files" in cli(*predict, dask.address, "-o", "theirs").err
    Path("in-01.parquet").write_bytes(b"PAR1 and no more")
    assert "in-01.parquet is not a whole Parquet file" in cli(*predict, dask.address).err
    with pytest.raises(TextsiftError, match="path that they share"):
        textsift.train(frame("binary"), cluster=dask.client)
    monkeypatch.setattr(dask_executor, "_SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        run = cli(*predict, f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
    assert (run.code, "No Dask scheduler answers" in run.err) == (2, True)


def test_a_worker_with_another_version_is_named(dask, tmp_path):
    shutil.copytree(Path(textsift.__file__).parent, tmp_path / "textsift")
    (tmp_path / "textsift/version.py").write_text('__version__ = "0.0.1"')
    odd = dask.add_worker(env=os.environ | {"PYTHONPATH": str(tmp_path)})
    dask.settle(3)
    with pytest.raises(TextsiftError, match=r"has textsift 0\.0\.1, but this is"):
        textsift.train(tmp_path / "a.csv", cluster=dask.client)
    odd.kill()
    dask.settle(2)


def test_a_local_cluster_starts_and_stops_quietly(shards, spawn):
    shards(2)
    out, err = spawn(
        "predict", "m.sift", "in-*", "-o", "out", "--cluster", "local", "--threads", 1
    ).communicate()
    assert (out, err) == (b"Wrote 1,000 rows to 2 parts in out.\n", b"")


def test_shards_are_read_with_the_same_columns_and_empty_ones_are_passed_over(dask, cli, shards):
    rows = shards(1)
    rows.write_csv("a1.csv")
    Path("a2.csv").touch()
    rows.select(rows.columns[::-1]).write_csv("a3.csv")
    predict = "predict", "m.sift", "a?.csv", "-o", "out", "--cluster", dask.address
    assert cli(*predict).code == 0
    assert Path("out/part-00000.csv").read_text() == Path("out/part-00001.csv").read_text()
    rows.rename({"text": "body"}).write_csv("a3.csv")
    assert "need the same columns" in cli(*predict).err
