import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient
from synthetic import TASKS, corpus, frame, tagger, trained

import textsift
from textsift.server.app import create_app
from textsift.server.settings import Limits

TEXTS = ["bala refund", "", "the can\nin Oslo 😀"]


@contextmanager
def served(model, folder, *options, **environment):
    model.save(folder / "m.sift")
    command = [
        sys.executable,
        "-m",
        "textsift",
        "serve",
        folder / "m.sift",
        "--port",
        "0",
        *options,
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            url = next(
                found[0] for line in process.stderr if (found := re.search(r"http://\S+", line))
            )
            transport = httpx.HTTPTransport(retries=9)
            with httpx.Client(
                base_url=url, transport=transport, timeout=60, trust_env=False
            ) as client:
                assert client.get("/health").json() == {"status": "ready"}
                yield client, process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with served(
        trained("multiclass"),
        tmp_path_factory.mktemp("served"),
        "--max-batch",
        "50",
        "--max-body",
        "20KB",
    ) as (client, _):
        yield client


def in_process(model):
    return TestClient(create_app(model, Limits(), None, None), base_url="http://localhost")


@pytest.mark.parametrize(
    ("task", "family"),
    [
        *((task, "auto") for task in TASKS),
        ("binary", "gru"),
        ("binary", "embed"),
        ("tagging", "crf"),
    ],
)
def test_every_task_answers_with_the_fields_of_predict(task, family):
    model = tagger(entities=True) if task == "tagging" else trained(task, family)
    app = in_process(model)
    options = {"probabilities": True, "top": 2} if model.labels else {}
    expected = textsift.predict(model, TEXTS, **options).drop("text").to_dicts()
    assert app.post("/predict", json={"texts": TEXTS, **options}).json() == {"results": expected}
    (why,) = app.post("/explain", json={"texts": TEXTS[:1]}).json()["results"]
    assert why == textsift.explain(model, TEXTS[0]).to_dict()


def test_rows_carry_several_inputs_and_a_promise_adds_its_field():
    data = frame("binary").with_columns(size=pl.int_range(600) % 7, note=pl.lit("bala"))
    model = textsift.train(
        data, text=["text", "note"], label="label", feature="size", precision=0.8
    )
    app, rows = in_process(model), [{"text": "refund", "note": None, "size": 3}]
    (result,) = app.post("/predict", json={"rows": rows}).json()["results"]
    assert (result["prediction"], result["needs_review"]) == ("billing", False)
    for body, cause in (
        ({"texts": ["a"]}, '"rows"'),
        ({"rows": [{"text": "a"}]}, "lacks 'note'"),
        ({"rows": [{**rows[0], "size": "big"}]}, "'big'"),
    ):
        refused = app.post("/predict", json=body)
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "Invalid JSON"),
        (b'{"texts": ["\\ud800"]}', 400, "Invalid JSON"),
        (b"\xff", 400, "Invalid JSON"),
        (b"{}", 422, "either"),
        (b'{"texts": "a"}', 422, "texts"),
        (b'{"texts": ["a", 1]}', 422, "texts.1"),
        (b'{"text": ["a"]}', 422, "text"),
        (b'{"texts": [["a"]]}', 422, "Only a tagger"),
        (b'{"texts": ["a"], "threshold": {"x": 0.5}}', 422, "no label 'x'"),
        (json.dumps({"texts": ["a"] * 51}).encode(), 413, "limit of 50"),
        ([b" " * 15_000] * 2, 413, "20,000 bytes"),
    ],
)
def test_bad_requests_get_their_cause(client, body, status, cause):
    response = client.post("/predict", content=body if isinstance(body, bytes) else iter(body))
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_it_describes_itself_and_counts_its_work(client):
    client.post("/predict", json={"texts": TEXTS})
    assert client.get("/model").json()["labels"] == trained("multiclass").labels
    assert {"/predict", "/explain"} <= client.get("/openapi.json").json()["paths"].keys()
    assert 'textsift_requests_total{path="/predict",status="200"}' in client.get("/metrics").text
    assert client.get("/model", headers={"Host": "elsewhere.test"}).status_code == 403


def test_another_address_needs_a_token_and_a_busy_port_is_named(cli, monkeypatch):
    monkeypatch.delenv("TEXTSIFT_TOKEN", raising=False)
    trained("binary").save("m.sift")
    assert "TEXTSIFT_TOKEN" in cli("serve", "m.sift", "--host", "0.0.0.0").err
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "--port" in cli("serve", "m.sift", "--port", busy.getsockname()[1]).err


def test_several_workers_want_the_token_and_count_together(tmp_path):
    with served(trained("binary"), tmp_path, "--workers", "2", TEXTSIFT_TOKEN="secret") as (
        client,
        _,
    ):
        for token, status in (("secre", 401), *[("secret", 200)] * 8):
            headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
            assert (
                client.post("/predict", json={"texts": ["a"]}, headers=headers).status_code
                == status
            )
        assert "textsift_texts_total 8.0" in client.get("/metrics", headers=headers).text


def test_sigterm_finishes_a_request_in_flight_and_no_text_is_logged(tmp_path):
    with served(trained("binary"), tmp_path) as (client, process):
        body = b'{"texts": ["zanzibar refund"]}'
        head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
        with socket.create_connection((client.base_url.host, client.base_url.port), 60) as link:
            link.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in link.recv(100)  # So the request is in flight.
            process.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            link.sendall(body)
            with link.makefile("rb") as answer:
                assert b'"prediction":"billing"' in answer.read()
        assert process.communicate(timeout=20)[1] == ""


def test_the_page_answers_as_you_type_and_labels_a_file(client, tmp_path):
    pl.DataFrame({"text": corpus("multiclass", rows=20)[0]}).write_csv(tmp_path / "new.csv")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(str(client.base_url))
        page.get_by_label("Type a text").fill("😀 <b>bala</b> refund")
        expect(page.locator("h2")).to_have_text("billing")
        expect(page.locator("blockquote")).to_have_text("😀 <b>bala</b> refund")
        expect(page.locator("mark").last).to_have_text("refund")
        with page.expect_download() as download:
            page.set_input_files("#file", tmp_path / "new.csv")
        assert download.value.suggested_filename == "new-labelled.csv"
        assert pl.read_csv(download.value.path())["prediction"].to_list() == trained(
            "multiclass"
        ).predict(corpus("multiclass", rows=20)[0])
    assert all(url.startswith(str(client.base_url)) for url in requests)
