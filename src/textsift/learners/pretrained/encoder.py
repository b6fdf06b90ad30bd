"""A transformer's description and tokeniser, which a model file holds beside its weights."""

import json
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from textsift.arrays import Array, Integers, bounds_of

_NOT_OF_THE_NETWORK = (
    "auto_map",
    "quantization_config",
    "transformers_weights",
    "dtype",
    "torch_dtype",
)
_MOST_CHARACTERS_PER_PIECE = 20


@contextmanager
def quietly() -> Iterator[None]:
    """Without the library's reports and bars, such as that a model's unused head was left out."""
    logs = transformers.logging
    level, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(level)
        if bars:
            logs.enable_progress_bar()


def plain_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Sizes and the like. Other settings can name code to fetch and run."""
    return {
        name: value
        for name, value in config.items()
        if not (name.startswith("_") or "implementation" in name or name in _NOT_OF_THE_NETWORK)
        and (
            isinstance(value, int | float | str | None)
            or (
                isinstance(value, list)
                and all(isinstance(item, int | float | str) for item in value)
            )
            or name == "rope_parameters"
        )
    }


@dataclass(frozen=True)
class Encoder:
    config: dict[str, Any]
    tokenizer: str
    """As JSON."""
    first_token: bool
    """Whether a text's vector is that of its first token, and not the mean of all."""
    folder: str | None = None
    """Where its pretrained weights are."""

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        try:
            tokenizer = Tokenizer.from_str(self.tokenizer)
        except Exception:  # The library raises nothing narrower.
            raise ValueError("its tokeniser cannot be read") from None
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The special ids before and after a text."""
        framed = self._tokenizer.encode("a")
        own = [at for at, sequence in enumerate(framed.sequence_ids) if sequence is not None]
        return framed.ids[: own[0]], framed.ids[own[-1] + 1 :]

    @property
    def padding(self) -> int:
        return self.config.get("pad_token_id") or 0

    @cached_property
    def unknown(self) -> int | None:
        token = getattr(self._tokenizer.model, "unk_token", None) or "<unk>"
        return self._tokenizer.token_to_id(token)

    def room(self, max_length: int) -> int:
        """For a text's own pieces. RoBERTa numbers its places from 2."""
        places = (self.config.get("max_position_embeddings") or max_length + 2) - 2
        return max(min(max_length, places) - sum(map(len, self.frame)), 1)

    def tokenize(self, text: str) -> list[str]:
        return self._tokenizer.encode(text, add_special_tokens=False).tokens

    def pieces(self, strings: list[str], most: int) -> tuple[Integers, Integers, int]:
        """The ids of each string's first pieces, their bounds, and how many strings had more."""
        longest = _MOST_CHARACTERS_PER_PIECE * most
        ids: list[int] = []
        lengths, cut = [], 0
        for start in range(0, len(strings), 1000):
            some = [
                unicodedata.normalize("NFC", text)[:longest]
                for text in strings[start : start + 1000]
            ]
            for text, found in zip(
                some, self._tokenizer.encode_batch_fast(some, add_special_tokens=False), strict=True
            ):
                ids += found.ids[:most]
                lengths.append(min(len(found), most))
                cut += len(found) > most or len(text) == longest
        return np.array(ids, np.int64), bounds_of(np.array(lengths, np.int64)), cut

    def network(self) -> nn.Module:
        """With its pretrained weights, if they are at hand."""
        with quietly():
            config = transformers.AutoConfig.for_model(**plain_settings(self.config))
            given: dict[str, Any] = {"dtype": torch.float32, "trust_remote_code": False}
            if self.folder is None:
                model = transformers.AutoModel.from_config(config, **given)
            else:
                model = transformers.AutoModel.from_pretrained(
                    self.folder, config=config, use_safetensors=True, **given
                )
        for part in model.parameters():  # They are mapped from a file, which may change or go.
            part.data = part.data.clone()
        return model.get_encoder() if config.is_encoder_decoder else model

    def pooled(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.first_token:
            return states[:, 0]
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def to_arrays(self) -> dict[str, Array]:
        parts = json.dumps([self.config, self.tokenizer, self.first_token])
        return {"json": np.frombuffer(parts.encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        config, tokenizer, first_token = json.loads(arrays["json"].tobytes())
        encoder = cls(plain_settings(config), tokenizer, bool(first_token))
        if encoder._tokenizer.get_vocab_size() > encoder.config["vocab_size"]:
            raise ValueError("its tokeniser does not match its network")
        return encoder
