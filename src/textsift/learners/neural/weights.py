"""A module's weights to arrays and back. They are kept at half precision."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from textsift.arrays import Array


@torch.no_grad()
def round_weights(module: nn.Module) -> bool:
    """So that it scores the same before and after saving. Returns whether all are finite."""
    floats = [part for part in module.state_dict().values() if part.is_floating_point()]
    return all(part.copy_(part.half()).isfinite().all() for part in floats)


def weights_of(module: nn.Module) -> dict[str, Array]:
    state = module.state_dict().items()
    return {
        name: (part.half() if part.is_floating_point() else part).numpy(force=True)
        for name, part in state
    }


def load_weights(module: nn.Module, arrays: Mapping[str, Array]) -> None:
    state = {name: torch.from_numpy(array) for name, array in arrays.items()}
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("its weights are not all numbers")
    try:
        module.load_state_dict(state)
    except RuntimeError:
        raise ValueError("its weights do not match its network") from None


def layer(name: str, shapes: Sequence[Sequence[int]], frozen: bool) -> dict[str, Any]:
    count = sum(map(math.prod, shapes))
    return {
        "name": name,
        "shape": list(max(shapes, key=math.prod)),
        "trainable": count * (not frozen),
        "frozen": count * frozen,
    }


def layers_of(module: nn.Module, frozen: bool) -> list[dict[str, Any]]:
    """A numbered block, such as a transformer's, counts as one layer."""
    groups: dict[tuple[str, bool], list[Sequence[int]]] = {}
    for name, part in module.state_dict(keep_vars=True).items():
        block = re.match(r".*?\.\d+\b", name)
        fixed = frozen or (isinstance(part, nn.Parameter) and not part.requires_grad)
        owner = block[0] if block else name.rpartition(".")[0] or name
        groups.setdefault((owner, fixed), []).append(part.shape)
    return [
        layer(name.replace("table", "embeddings"), shapes, fixed)
        for (name, fixed), shapes in groups.items()
    ]
