"""The columns that a tagger adds to each row."""

from collections.abc import Callable

import numpy as np
import polars as pl

from textsift.arrays import Floats, Integers
from textsift.data.examples import Inputs
from textsift.data.frames import joined_text
from textsift.data.inputs import InputReader
from textsift.data.sentences import flattened, regrouped, token_inputs
from textsift.data.tags import Scheme
from textsift.tasks.tagging import Tagging

BESIDE_TAGS = ("tokens", "offsets", "entities")


def _entities(
    scheme: Scheme,
    tags: Integers,
    confidence: Floats,
    bounds: Integers,
    source: pl.Series,
    offsets: Integers | None,
) -> pl.Series:
    """`source` holds raw texts, with each token's `offsets` in them, or else lists of tokens."""
    first = np.zeros(len(tags) + 1, np.bool_)
    first[bounds] = True
    found = scheme.entities(tags, first[:-1])
    rows = np.searchsorted(bounds, found.starts, side="right") - 1
    spans = np.stack([found.starts, found.ends], axis=1).ravel()
    fields = {"label": pl.Series(scheme.names, dtype=pl.String).gather(found.kinds)}
    if offsets is None:
        words = flattened(source).cast(pl.String).fill_null("").to_list()
        texts = [" ".join(words[start:end]) for start, end in spans.reshape(-1, 2).tolist()]
    else:
        strings = source.to_list()
        starts = offsets[found.starts, 0]
        ends = offsets[found.ends - 1, 1]
        texts = [
            strings[row][start:end] for row, start, end in zip(rows, starts, ends, strict=True)
        ]
        fields |= {"start": pl.Series(starts), "end": pl.Series(ends)}
    least_sure = confidence[:0]
    if len(spans):
        least_sure = np.minimum.reduceat(np.append(confidence, 1), spans)[::2]
    entities = pl.DataFrame(
        {
            "text": pl.Series(texts, dtype=pl.String),
            **fields,
            "first_token": found.starts - bounds[rows],
            "last_token": found.ends - 1 - bounds[rows],
            "confidence": least_sure,
        }
    )
    return regrouped(entities.to_struct("entities"), np.searchsorted(found.starts, bounds))


def sentence_columns(
    rules: Tagging,
    reader: InputReader,
    frame: pl.DataFrame,
    first_row: int,
    answer: Callable[[Inputs], pl.DataFrame],
) -> pl.DataFrame:
    """`answer` gives a row for each token. Raw texts also get their tokens and offsets."""
    split = reader.split(frame)
    tokens = split.tokens if split else reader.tokens(frame, first_row)
    inputs = token_inputs(tokens)
    answers, bounds = answer(inputs), inputs.bounds
    assert bounds is not None
    columns = [regrouped(column, bounds) for column in answers]
    if split:
        pairs = pl.Series("offsets", split.offsets, pl.Array(pl.Int64, 2)).arr.to_list()
        columns = [tokens, regrouped(pairs, bounds), *columns]
    if rules.scheme:
        tags = answers["prediction"].cast(pl.Enum(map(str, rules.labels))).to_physical().to_numpy()
        source, offsets = (
            (joined_text(frame, reader.text), split.offsets) if split else (tokens, None)
        )
        columns.append(
            _entities(rules.scheme, tags, answers["confidence"].to_numpy(), bounds, source, offsets)
        )
    return pl.DataFrame(columns)
