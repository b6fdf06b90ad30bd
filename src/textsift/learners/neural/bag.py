"""`mlp`: a text's counts of words and phrases, which stay sparse, into a hidden layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor, nn

from textsift.arrays import Array, Floats, Integers, bounds_of, runs
from textsift.data.examples import Inputs
from textsift.learners.features import Limits
from textsift.learners.neural.layers import Table
from textsift.learners.neural.options import MlpOptions
from textsift.learners.neural.reading import Encoded, Ids, Kit
from textsift.runtime.scratch import Scratch
from textsift.text.counts import count_rows
from textsift.text.index import distinct
from textsift.text.sequences import Sequences


class BagNetwork(nn.Module):
    def __init__(self, features: int, options: MlpOptions, outputs: int) -> None:
        super().__init__()
        self.table = Table(features, options.hidden or outputs, 0.01)
        self.bias = nn.Parameter(self.table.weight.new_zeros(options.hidden or outputs))
        self.top = nn.Sequential()
        if options.hidden:
            self.top.extend(
                [nn.ReLU(), nn.Dropout(options.dropout), nn.Linear(options.hidden, outputs)]
            )

    def forward(self, features: Tensor, starts: Tensor, values: Tensor) -> Tensor:
        table, places = self.table.rows(features)
        sums = nn.functional.embedding_bag(
            places, table, starts, mode="sum", per_sample_weights=values
        )
        return self.top(sums + self.bias)


@dataclass(frozen=True)
class BagReader:
    options: MlpOptions
    ids: Ids
    idf: Floats

    @classmethod
    def learn(cls, kit: Kit, inputs: Inputs) -> Self:
        options: MlpOptions = kit.options
        terms = Sequences.of(inputs.texts, options.ngrams)
        keys, numbers = distinct(terms.keys)
        rows_with = np.bincount(count_rows(terms.bounds, numbers, len(keys), Scratch()).columns)
        limits = Limits(options.min_df, 1.0, options.max_features)
        kept = limits.keep(rows_with, rows_with, len(inputs))
        if not kept.any():
            raise limits.leave_nothing(len(inputs))
        idf = np.log((1 + len(inputs)) / (1 + rows_with[kept])) + 1
        return cls(options, Ids(keys[kept]), idf.astype(np.float32))

    def encode(self, inputs: Inputs) -> Encoded:
        terms = Sequences.of(inputs.texts, self.options.ngrams)
        numbers = (self.ids.of(terms.keys) - 2).astype(np.int32)
        counts = count_rows(terms.bounds, numbers, len(self.idf), Scratch())
        sizes, values = np.diff(counts.bounds), counts.counts.astype(np.float32)
        if self.options.weighting == "binary":
            values[:] = 1
        elif self.options.weighting == "tfidf":
            values = (1 + np.log(values)) * self.idf[counts.columns]
            row_of = np.repeat(np.arange(len(sizes)), sizes)
            values /= np.sqrt(np.bincount(row_of, np.square(values)))[row_of]

        def batch(rows: Integers) -> tuple[Array, ...]:
            cells = runs(counts.bounds[rows], sizes[rows])
            return (
                counts.columns[cells].astype(np.int64),
                bounds_of(sizes[rows])[:-1],
                values[cells],
            )

        # Nothing is padded, so rows of any length can share a batch.
        return Encoded(np.full(len(sizes), 8), sizes > 0, batch)

    def network(self, outputs: int) -> nn.Module:
        return BagNetwork(len(self.idf), self.options, outputs)

    def to_arrays(self) -> dict[str, Array]:
        return {"keys": self.ids.keys, "idf": self.idf}

    @classmethod
    def from_arrays(cls, kit: Kit, arrays: Mapping[str, Array]) -> Self:
        if arrays["idf"].shape != arrays["keys"].shape or arrays["idf"].dtype != np.float32:
            raise ValueError("its weights do not match its features")
        return cls(kit.options, Ids(arrays["keys"]), arrays["idf"])
