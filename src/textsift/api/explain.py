"""`textsift.explain`."""

from collections.abc import Mapping, Sequence
from typing import Any

from textsift.analysis.explanation import Explanation, explain_rows, explain_token
from textsift.analysis.overview import TOP, Overview, overview
from textsift.api.display import check_report, save_report
from textsift.api.load import opened
from textsift.data.destination import Location
from textsift.data.examples import Inputs, Label
from textsift.errors import TextsiftError, quoted
from textsift.model.model import Model
from textsift.text.texts import Texts


def _explained(
    model: Model, text: Any, label: Label | None, token: str | int | None, threads: int | None
) -> Explanation:
    if model.layout.splitting:
        if not isinstance(text, str) and not (
            isinstance(text, list | tuple) and all(isinstance(word, str) for word in text)
        ):
            raise TextsiftError(
                f"A tagger explains one text, or one list of tokens, not {quoted(text)}."
            )
        return explain_token(
            model, text if isinstance(text, str) else list(text), token, label, threads
        )
    if token is not None:
        raise TextsiftError("--token is for taggers. Leave it out.")
    if not isinstance(text, str | Mapping):
        raise TextsiftError(
            f"explain takes one text or one record, not {quoted(text)}. For many, give predict "
            "explain=True."
        )
    if isinstance(text, str) and not model.layout.features:
        return explain_rows(model, Inputs(Texts.from_strings([text])), label, threads)[0]
    from textsift.data.inputs import inputs_from_python

    return explain_rows(model, inputs_from_python([text], model.layout), label, threads)[0]


def explain(
    model: Model | Location,
    text: str | Sequence[str] | Mapping[str, Any] | None = None,
    *,
    label: Label | None = None,
    token: str | int | None = None,
    top: int | None = None,
    report: Location | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Explanation | Overview:
    """Why the model gives this text its answer, or scores `label` as it does. With no text, what
    the model learned: the `top` words for each label, 10 by default.

    A tagger explains one `token`, a word or its place from 1.
    """
    check_report(report, [model])
    if top is not None and text is not None:
        raise TextsiftError("--top is for what the model learned. Leave out either it or the text.")
    if top is not None and top < 1:
        raise TextsiftError(f"--top cannot be {quoted(top)}. Give 1 or more.")
    if text is None and (label is not None or token is not None):
        raise TextsiftError("--label and --token say what to explain in a text. Give the text too.")
    model = opened(model, device)
    result = (
        overview(model, top or TOP, threads)
        if text is None
        else _explained(model, text, label, token, threads)
    )
    save_report(result, report)
    return result
