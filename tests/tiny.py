"""Settings that make each network small and quick, and a tiny encoder with random weights."""

import atexit
import shutil
import tempfile
from functools import cache

import textsift
from textsift.training.models import FAMILIES

CORE = [name for name, family in FAMILIES.items() if not (family.extra or family.blends)]

_ROWS_LEARNED = 10_000
_LOOP = {"epochs": 5, "batch_size": 32, "learning_rate": 0.02}
_SEQUENCE = {**_LOOP, "embedding": 12, "dropout": 0.05}
_OPTIONS = {
    "mlp": {**_LOOP, "hidden": 16, "ngrams": 1, "learning_rate": 0.2, "dropout": 0.05},
    "cnn": {**_SEQUENCE, "filters": 24, "dense": 0},
    "gru": {**_SEQUENCE, "units": 8, "layers": 1, "dense": 0, "pooling": "max"},
    "hybrid": {**_SEQUENCE, "units": 8, "filters": 24},
    "affix": {**_SEQUENCE, "hidden": 16, "context": "lstm", "units": 8},
    "best": {"members": "auto"},
    "finetune": {**_LOOP, "learning_rate": 0.006},
}


@cache
def encoder():
    import torch
    import transformers
    from synthetic import TASKS, corpus, sentences
    from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=520,
        special_tokens=["<pad>", "<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(
        [*corpus(TASKS[1])[0], *map(" ".join, sentences(200)[0])], trainer
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    folder = tempfile.mkdtemp(prefix="encoder-")
    atexit.register(shutil.rmtree, folder)
    sizes = {"hidden_size": 24, "intermediate_size": 24, "max_position_embeddings": 66}
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=520,
        num_hidden_layers=1,
        num_attention_heads=2,
        attention_probs_dropout_prob=0,
        **sizes,
    )
    transformers.BertModel(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>"
    ).save_pretrained(folder)
    return folder


def options(model):
    found = _OPTIONS.get(model, {})
    return found | ({"encoder": encoder()} if model in ("embed", "finetune") else {})


def flags(model, **more):
    pairs = (options(model) | more).items()
    return ["--model", model, *(f"--set={name}={value}" for name, value in pairs)]


def train(*data, model, **arguments):
    given = options(model)
    if "epochs" in given and len(data) == 2:
        given["epochs"] = max(_ROWS_LEARNED // len(data[0]), 2)
    if "epochs" in given and len(data[0] if len(data) == 2 else "") < 300:
        arguments.setdefault("folds", 2)
    given |= arguments.pop("options", {})
    return textsift.train(*data, model=model, options=given, **arguments)


def briefly(model):
    """Options for a test that does not care how well the model learns."""
    return {"epochs": 1} if "epochs" in options(model) else {}


def rounding(model):
    """How far a score may move with the batch that it is in."""
    return 0 if model in CORE else 1e-4
