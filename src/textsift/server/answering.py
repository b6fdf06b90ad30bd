"""What each route does, apart from HTTP."""

import re
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from textsift.analysis.answers import Wanted, answer_columns
from textsift.analysis.explanation import explain_rows
from textsift.api.explain import explain
from textsift.api.predict import predict
from textsift.data.examples import Inputs
from textsift.data.inputs import inputs_from_python
from textsift.errors import TextsiftError, listed
from textsift.model.model import Model
from textsift.server.schemas import ExplainRequest, PredictRequest, Rows
from textsift.text.texts import Texts
from textsift.version import __version__

_KEPT_FORMATS = (".tsv", ".xlsx", ".parquet", ".jsonl", ".json", ".conllu", ".conll")


def _records(model: Model, request: Rows) -> list[dict[str, Any]]:
    """With just the model's columns, each a string or a list of tokens."""
    layout = model.layout
    names = [*layout.text, *layout.features]
    if request.rows is None and layout.features:
        raise TextsiftError(f'This model reads the columns {listed(names)}. Send "rows".')
    rows: list[dict[str, Any]] = request.rows or [{"text": text} for text in request.given]
    if request.rows is None or (
        len(names) == 1 and layout.text and all("text" in row for row in rows)
    ):
        names = ["text"]
    for number, row in enumerate(rows, 1):
        if missing := [name for name in names if name not in row]:
            raise TextsiftError(f"Row {number} lacks {listed(missing)}. Send null for a blank.")
    cells = [
        {
            name: row[name] if isinstance(row[name], list | None) else str(row[name])
            for name in names
        }
        for row in rows
    ]
    kinds = {type(cell) for row in cells for cell in row.values()} - {type(None)}
    if list in kinds and (str in kinds or not layout.splitting):
        raise TextsiftError("Only a tagger takes lists of tokens, and then for every text.")
    return [
        {
            name: ([] if list in kinds else "") if cell is None else cell
            for name, cell in row.items()
        }
        for row in cells
    ]


def _inputs(model: Model, request: Rows) -> Inputs:
    texts: list[Any] | None = request.texts
    if texts and isinstance(texts[0], str) and not model.layout.features:
        return Inputs(Texts.from_strings(texts))
    return inputs_from_python(_records(model, request), model.layout)


def predictions(model: Model, request: PredictRequest, threads: int | None) -> list[dict[str, Any]]:
    if not request.given:
        return []
    model = model.with_thresholds(request.threshold) if request.threshold else model  # type: ignore[arg-type]
    if model.layout.splitting:
        records = _records(model, request)
        frame = predict(
            model, records, probabilities=request.probabilities, top=request.top, threads=threads
        )
        assert frame is not None
        return frame.drop(list(records[0])).to_dicts()
    wanted, results = Wanted(request.probabilities, request.top), []
    for columns in model.in_pieces(
        lambda scores, _: answer_columns(model, scores, wanted), _inputs(model, request), threads
    ):
        rows: list[dict[str, Any]] = [{} for _ in columns["prediction"]]
        for name, cells in columns.items():
            for row, cell in zip(
                rows, cells if isinstance(cells, list) else cells.tolist(), strict=True
            ):
                row[name] = cell
        results += rows
    return results


def explanations(
    model: Model, request: ExplainRequest, threads: int | None
) -> list[dict[str, Any]]:
    if not request.given:
        return []
    if model.layout.splitting or request.token is not None:
        texts = [row.popitem()[1] for row in _records(model, request)]
        return [
            explain(
                model, text, label=request.label, token=request.token, threads=threads
            ).to_dict()
            for text in texts
        ]
    return [
        one.to_dict()
        for one in explain_rows(model, _inputs(model, request), request.label, threads)
    ]


def labelled_file(
    model: Model, content: bytes, name: str, threads: int | None
) -> tuple[bytes, str]:
    """The file with its answers, and its extension. The name says only what format it is."""
    suffixes = [
        part
        for part in PurePosixPath(name.lower()).suffixes[-2:]
        if re.fullmatch(r"\.[a-z0-9]{1,8}", part)
    ]
    usual = ".jsonl" if model.layout.splitting else ".csv"
    kept = next((part for part in suffixes if part in _KEPT_FORMATS), usual)
    with tempfile.TemporaryDirectory(prefix="textsift-") as folder:
        source = Path(folder, "upload" + "".join(suffixes))
        output = Path(folder, f"labelled{kept}")
        source.write_bytes(content)
        try:
            predict(model, source, output=output, threads=threads)
        except TextsiftError as error:
            raise TextsiftError(
                str(error).replace(str(source), "The file").replace(folder, "")
            ) from None
        return output.read_bytes(), kept


def description(model: Model) -> dict[str, Any]:
    layout, record = model.layout, model.training
    inputs = {"text": layout.text, "numbers": layout.numbers, "categories": layout.categories}
    saved = {name: record.get(name) for name in ("model", "rows", "metrics", "intervals")}
    promise = record.get("promise") and {
        name: record["promise"][name]
        for name in ("precision", "recall", "positive", "met", "coverage")
    }
    return {
        "task": model.task,
        "labels": model.labels,
        "inputs": inputs,
        **saved,
        "promise": promise,
        "version": __version__,
    }
