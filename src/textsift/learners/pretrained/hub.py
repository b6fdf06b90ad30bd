"""Finds a pretrained encoder: in a folder, in the hub's cache, or on the hub."""

import json
import os
from contextlib import suppress
from pathlib import Path

import transformers
from huggingface_hub import constants, errors, snapshot_download

from textsift.errors import TextsiftError, notify, quoted
from textsift.learners.pretrained.encoder import Encoder, plain_settings, quietly

_FILES = [
    *("config.json", "1_Pooling/config.json", "model.safetensors*", "model-*.safetensors"),
    *("tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "s*piece*.model"),
]
"""Only data: no code and no pickles."""


def _has_weights(folder: str) -> bool:
    return any(Path(folder).glob("model*.safetensors"))


def _download(name: str) -> str:
    with quietly():
        files = snapshot_download(name, allow_patterns=_FILES, dry_run=True)
    size = sum(file.file_size or 0 for file in files if file.will_download)
    notify(
        f"Downloading the weights and tokeniser of {name} ({size / 1e6:,.0f} MB) from "
        f"{constants.ENDPOINT} to {constants.HF_HUB_CACHE}."
    )
    return snapshot_download(name, allow_patterns=_FILES)


def _folder(name: str) -> str:
    if os.path.isdir(path := os.path.expanduser(name)):
        return path
    try:
        with suppress(errors.LocalEntryNotFoundError):
            cached = snapshot_download(name, allow_patterns=_FILES, local_files_only=True)
            if _has_weights(cached):
                return cached
        return _download(name)
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise TextsiftError(
            f"{quoted(name)} is neither a folder nor a model that the hub will give. Check encoder."
        ) from None
    except Exception as error:  # The hub's client lets those of its HTTP library through.
        cause = type(error.__cause__ or error).__name__
        raise TextsiftError(
            f"Cannot fetch {quoted(name)} from the hub at {constants.ENDPOINT} ({cause}). "
            "Check the name and the connection, or download it elsewhere and give "
            "--set encoder=FOLDER."
        ) from None


def fetch_encoder(name: str) -> Encoder:
    folder = Path(_folder(name))
    if not (_has_weights(str(folder)) and (folder / "config.json").is_file()):
        raise TextsiftError(
            f"{quoted(name)} has no config.json and model.safetensors. Other kinds of weights can "
            "run code, so choose another encoder, or save this one as safetensors."
        )
    try:
        config = plain_settings(json.loads((folder / "config.json").read_bytes()))
        if config.get("model_type") not in transformers.CONFIG_MAPPING:
            raise ValueError("it needs code of its own, which textsift never runs")
        pooling = folder / "1_Pooling" / "config.json"
        modes = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
        with quietly():
            known = transformers.AutoConfig.for_model(**config)
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, config=known, trust_remote_code=False
            )
        first_token = bool(
            modes.get("pooling_mode_cls_token") or modes.get("pooling_mode") == "cls"
        )
        return Encoder(config, tokenizer.backend_tokenizer.to_str(), first_token, str(folder))
    except (OSError, ValueError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise TextsiftError(f"Cannot use the encoder {quoted(name)}: {cause}") from None
