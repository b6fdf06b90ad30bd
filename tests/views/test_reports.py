import shutil

import numpy as np
import pytest
import tiny
from playwright.sync_api import sync_playwright
from synthetic import TASKS, corpus, frame, sentences, trained

import textsift
from textsift.analysis.diagnosis import reliability

HOSTILE = ["<script>document.title='x'</script>", "$x$ [red]\x1b[31m", "مرحبا 好吃 " + "long" * 30]


def hostile():
    texts, labels = corpus("multiclass", mislabelled=0.3)
    names = dict(zip(sorted(set(labels)), HOSTILE, strict=True))
    return [f"{text} <img src=//x.test/a> $y$" for text in texts], [
        names[label] for label in labels
    ]


def test_in_a_browser_data_is_text_nothing_is_fetched_and_a_phone_needs_no_scrolling(tmp_path):
    data = hostile()
    model = textsift.train(*data, report=tmp_path / "train.html")
    textsift.evaluate(model, *data, report=tmp_path / "evaluate.html")
    textsift.explain(model, data[0][0], report=tmp_path / "explain.html")
    textsift.explore(*data, report=tmp_path / "explore.html")
    textsift.audit(*data, report=tmp_path / "audit.html")
    textsift.compare(
        model, textsift.train(*data, model="nb"), *data, report=tmp_path / "compare.html"
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 360, "height": 700}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        for path in sorted(tmp_path.glob("*.html")):
            page.goto(path.as_uri())
            text = page.inner_text("body")
            assert "<img src=//x.test/a> $y$" in text
            assert path.stem == "explain" or (HOSTILE[0] in text and "$x$ [red]" in text)
            assert page.evaluate(
                "[document.scripts.length, document.documentElement.scrollWidth]"
            ) == [0, 360]
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert [url for url in requests if not url.startswith("data:")] == [
            path.as_uri() for path in sorted(tmp_path.glob("*.html"))
        ]


def test_the_terminal_and_a_notebook_show_data_as_text():
    result = textsift.audit(*hostile())
    assert "$x$ [red]\\x1b[31m" in str(result)
    assert "&lt;script&gt;" in result._repr_html_()
    assert "Telling words" in trained("binary")._repr_html_()


@pytest.mark.parametrize(
    ("task", "model", "sections"),
    [
        ("binary", "nb", ["ROC", "Before calibration", "Telling words", "Weights", "<mark"]),
        ("multiclass", "cnn", ["Training by epoch", "Layers", "Confusion", "<mark"]),
        ("multilabel", "auto", ["Each label", "Precision and recall", "on training rows"]),
        ("regression", "auto", ["Residuals", "too high", "Data fingerprint"]),
        ("tagging", "crf", ["Confusion", "Calibration", "Most confident mistakes"]),
    ],
)
def test_the_model_report_has_what_the_task_and_model_allow(task, model, sections, tmp_path):
    data = corpus(task) if task in TASKS else sentences()
    tiny.train(*data, model=model, report=tmp_path / "a.html")
    assert [name for name in sections if name not in (tmp_path / "a.html").read_text("utf-8")] == []


def test_tune_reports_its_candidates_and_one_input_its_curve(cli, saved, tmp_path):
    saved("a.csv", "hours,grade\n" + "".join(f"{at},{2 * at + at % 3}.5\n" for at in range(30)))
    run = cli(
        "tune",
        "a.csv",
        "--feature",
        "hours",
        "--model",
        "ridge",
        "--grid",
        "alpha=0,9",
        "--report",
        "a.html",
    )
    assert "Wrote a.html" in run.out
    assert all(
        name in (tmp_path / "a.html").read_text("utf-8") for name in ("Candidates", "The fit")
    )


def test_a_report_is_never_written_over_an_input_or_the_model(cli, tmp_path):
    frame("binary").write_csv("in.html")
    before = (tmp_path / "in.html").read_bytes()
    for command in (
        ["explore", "in.html", "--report", "in.html"],
        ["train", "in.html", "-o", "m.html", "--report", "m.html"],
        ["audit", "in.html", "--report", "a.csv"],
    ):
        assert cli(*command).code == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    ("sharpness", "verdict"), [(2, "over-confident"), (1, "calibrated"), (0.5, "under-confident")]
)
def test_the_calibration_verdict_and_error_bars(sharpness, verdict):
    random = np.random.default_rng(0)
    odds = random.normal(0, 2, 20_000)
    outcomes = random.random(len(odds)) < 1 / (1 + np.exp(-odds))
    found = reliability(1 / (1 + np.exp(-sharpness * odds)), outcomes, top_label=False)
    middle = found["bins"][10]
    assert (found["verdict"], sum(own["rows"] for own in found["bins"])) == (verdict, 20_000)
    assert middle["error"] == np.sqrt(middle["share"] * (1 - middle["share"]) / middle["rows"])
