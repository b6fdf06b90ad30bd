import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from synthetic import scores, trained

import textsift
from textsift.model import container

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_models_saved_in_every_format_still_open_and_score_the_same(name):
    model, expected = textsift.load(FIXTURES / name), EXPECTED["models"][name]
    inputs = expected.get("inputs", EXPECTED["texts"])
    assert scores(model, inputs) == pytest.approx(
        np.array(expected["scores"]), rel=1e-4 if model.scorer.layers() else 1e-6
    )
    if model.labels:
        assert model.predict(inputs) == expected["predictions"]
    if "needs_review" in expected:
        assert textsift.predict(model, inputs)["needs_review"].to_list() == expected["needs_review"]


def test_loading_and_saving_changes_no_byte(saved):
    content = trained("multilabel").to_bytes()
    model = textsift.load(saved("m.sift", content))
    assert model.to_bytes() == content
    assert model.metrics == trained("multilabel").metrics


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content, arrays: arrays.update({"scorer.weights": arrays["scorer.weights"][:5]}),
        lambda content, arrays: arrays.update({"head.knots": arrays["head.knots"][:1]}),
        lambda content, arrays: arrays.pop("head.prior"),
        lambda content, arrays: content["scorer"].update(words=10**6),
        lambda content, arrays: content["scorer"].update(characters=[64]),
        lambda content, arrays: content["scorer"].update(kind="os.system"),
        lambda content, arrays: content["labels"].pop(),
    ],
)
def test_parts_that_do_not_fit_never_reach_a_kernel_even_with_a_right_checksum(saved, spoil):
    content, arrays = container.unpack(str(saved("m.sift", trained("multiclass").to_bytes())))
    spoil(content, arrays)
    with pytest.raises(textsift.TextsiftError, match="damaged"):
        textsift.load(saved("bad.sift", container.pack(content, arrays)))


def test_no_changed_header_byte_goes_unnoticed(saved):
    content = trained("binary").to_bytes()
    header = len(content[: 8 + int.from_bytes(content[:8], "little")].rstrip())
    for at in range(0, header, 7):
        path = saved("m.sift", content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        with suppress(textsift.TextsiftError):
            assert textsift.load(path).to_bytes() == content  # A float's last digit may not matter.
