"""One optimiser for a network's parameters and for the rows of its tables that are in use."""

from typing import Any

import torch
from torch import Tensor, nn

from textsift.learners.neural.layers import Table

_OPTIMIZERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "adam": (torch.optim.Adam, {"fused": True}),
    "adamw": (torch.optim.AdamW, {"fused": True}),
    "adagrad": (torch.optim.Adagrad, {"fused": True, "eps": 1e-6}),
    "rmsprop": (torch.optim.RMSprop, {}),
    "sgd": (torch.optim.SGD, {"fused": True}),
}


class Stepper:
    """For each step, a stand-in parameter takes a table's rows and their share of the state."""

    def __init__(
        self, network: nn.Module, optimizer: str, rate: float, device: torch.device
    ) -> None:
        self._rate = rate
        self._tables: list[tuple[Table, nn.Parameter, dict[str, Tensor]]] = [
            (table, nn.Parameter(table.weight[:0].clone()), {})
            for table in network.modules()
            if isinstance(table, Table)
        ]
        parameters = [*network.parameters(), *(stand_in for _, stand_in, _ in self._tables)]
        kind, settings = _OPTIMIZERS[optimizer]
        if optimizer == "adagrad" and device.type != "cpu":
            settings = settings | {"fused": None}
        self._optimizer = kind(parameters, lr=rate, **settings)

    def step(self, share_of_rate: float) -> None:
        for table, stand_in, whole in self._tables:
            assert table.used is not None
            numbers, rows = table.used
            stand_in.data, stand_in.grad = rows.detach(), rows.grad
            state = self._optimizer.state[stand_in]
            for name in [
                name for name, part in state.items() if part is not None and part.ndim == 2
            ]:
                state[name] = (
                    whole[name].index_select(0, numbers) if whole else torch.zeros_like(rows)
                )
        self._optimizer.param_groups[0]["lr"] = self._rate * share_of_rate
        self._optimizer.step()
        for table, stand_in, whole in self._tables:
            numbers, table.used = table.used[0], None  # type: ignore[index]
            table.weight.index_copy_(0, numbers, stand_in.data)
            for name, part in self._optimizer.state[stand_in].items():
                if part is not None and part.ndim == 2:
                    if name not in whole:
                        whole[name] = torch.zeros_like(table.weight)
                    whole[name].index_copy_(0, numbers, part)
        self._optimizer.zero_grad()
