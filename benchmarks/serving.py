"""Load `serve` and a plain FastAPI app around scikit-learn with wrk, and print Markdown.

python benchmarks/serving.py DATA_FOLDER
"""

import argparse
import json
import pickle
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from corpora import load
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textsift

PORT, SECONDS = 8765, 6
URL = f"http://127.0.0.1:{PORT}"
SCRIPT = """
local bodies, at = {}, 0
for line in io.lines("bodies.jsonl") do bodies[#bodies + 1] = line end
request = function()
  at = at % #bodies + 1
  return wrk.format("POST", "/predict", {["Content-Type"] = "application/json"}, bodies[at])
end
"""


class Texts(BaseModel):
    texts: list[str]


def peer_app() -> FastAPI:
    app, pipeline = FastAPI(), pickle.loads(Path("peer.pickle").read_bytes())

    @app.post("/predict")
    def predict(request: Texts) -> dict:
        shares = pipeline.predict_proba(request.texts)
        rows = zip(
            pipeline.classes_[shares.argmax(1)].tolist(), shares.max(1).tolist(), strict=True
        )
        return {"results": [{"prediction": label, "confidence": share} for label, share in rows]}

    return app


@contextmanager
def running(scratch: str, *command: str):
    with subprocess.Popen(
        [sys.executable, "-m", *command, "--port", str(PORT)], cwd=scratch
    ) as process:
        try:
            with httpx.Client(transport=httpx.HTTPTransport(retries=9)) as client:
                client.post(f"{URL}/predict", json={"texts": ["warm"]}).raise_for_status()
            yield process
        finally:
            process.terminate()


def loading(
    scratch: str, texts: list[str], batch: int, connections: int, seconds: int
) -> subprocess.Popen:
    bodies = (json.dumps({"texts": texts[at : at + batch]}) for at in range(0, 3000, batch))
    Path(scratch, "bodies.jsonl").write_text("\n".join(bodies))
    Path(scratch, "post.lua").write_text(SCRIPT)
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "--latency",
        "-s",
        "post.lua",
        URL,
    ]
    return subprocess.Popen(command, cwd=scratch, stdout=subprocess.PIPE, text=True)


def finished(wrk: subprocess.Popen) -> tuple[float, str]:
    """Requests a second, and the 99th percentile of latency."""
    report = wrk.communicate()[0]
    assert not re.search("Non-2xx|Socket errors", report), report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1]), re.search(
        r"\n\s+99%\s+(\S+)", report
    )[1]


def hold(scratch: str, texts: list[str], server: subprocess.Popen) -> str:
    wrk, sizes = loading(scratch, texts, 1, 64, 60), []
    for _ in range(11):
        time.sleep(5)
        sizes.append(
            int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
            / 1e3
        )
    rate, slowest = finished(wrk)
    memory = f"{min(sizes):.0f} to {max(sizes):.0f} MB"
    return f"64 connections for a minute: no error, {rate:,.0f} a second, p99 {slowest}, {memory}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["sst2", "imdb"])
    arguments = parser.parse_args()
    peer = [
        "uvicorn",
        "--app-dir",
        str(Path(__file__).parent.resolve()),
        "--factory",
        "serving:peer_app",
        "--log-level",
        "warning",
    ]
    print(
        "| Corpus | Texts a request | Texts a second | p99 | The peer's | Its p99 | Times faster |"
    )
    print(f"|---|{'--:|' * 6}")
    for corpus in arguments.corpora:
        train = load(arguments.folder, corpus, "train")
        texts = load(arguments.folder, corpus, "test")[0] * 2
        with tempfile.TemporaryDirectory() as scratch:
            textsift.train(*train, output=Path(scratch, "model.sift"))
            pipeline = make_pipeline(
                TfidfVectorizer(ngram_range=(1, 2), min_df=2), LogisticRegression()
            ).fit(*train)
            Path(scratch, "peer.pickle").write_bytes(pickle.dumps(pipeline))
            found = []
            for command in (peer, ["textsift", "serve", "model.sift"]):
                with running(scratch, *command) as server:
                    found.append(
                        [finished(loading(scratch, texts, batch, 8, SECONDS)) for batch in (1, 100)]
                    )
                    held = (
                        hold(scratch, texts, server)
                        if command is not peer and corpus == arguments.corpora[-1]
                        else ""
                    )
        for batch, (slow, its), (fast, own) in zip((1, 100), *found, strict=True):
            print(
                f"| {corpus} | {batch} | {fast * batch:,.0f} | {own} | {slow * batch:,.0f} | {its} "
                f"| {fast / slow:.1f} |",
                flush=True,
            )
    print(f"\n{held}")


if __name__ == "__main__":
    main()
