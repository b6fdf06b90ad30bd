"""Layers that several networks use. None of them lets padding change a result."""

import torch
from torch import Tensor, nn

from textsift.learners.neural import gated


class Table(nn.Module):
    """Embeddings, of which a step of training touches only the rows in use."""

    weight: Tensor

    def __init__(self, rows: int, size: int, spread: float) -> None:
        super().__init__()
        self.register_buffer("weight", torch.empty(rows, size).normal_(std=spread))
        self.used: tuple[Tensor, Tensor] | None = None
        """The numbers of the last batch's rows, and the copies that gather their gradients."""

    def rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """A table that has these rows, and their places in it."""
        if not self.training:
            return self.weight, ids
        numbers, places = ids.unique(return_inverse=True)
        self.used = numbers, self.weight.index_select(0, numbers).requires_grad_()
        return self.used[1], places

    def forward(self, ids: Tensor) -> Tensor:
        table, places = self.rows(ids)
        return table.index_select(0, places.flatten()).unflatten(0, places.shape)


class BothWays(nn.Module):
    """A bidirectional recurrent layer. Padding comes last in each direction, which is as exact as
    a packed sequence and much faster.
    """

    def __init__(self, kind: type[nn.GRU | nn.LSTM], size: int, units: int) -> None:
        super().__init__()
        self.ahead, self.back = (kind(size, units, batch_first=True) for _ in range(2))

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """[rows, steps, size] to [rows, steps, 2 * units]"""
        if gated.suits(self.ahead, states):
            return gated.both_ways(self.ahead, self.back, states, lengths)
        count, width = states.shape[:2]
        steps = torch.arange(width, device=states.device)
        row_starts = width * torch.arange(count, device=states.device)[:, None]
        mirror = (lengths[:, None] - 1 - steps) % width + row_starts

        def turned(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror.flatten()).unflatten(0, mirror.shape)

        return torch.cat([self.ahead(states)[0], turned(self.back(turned(states))[0])], dim=2)


class Highway(nn.Module):
    """Srivastava et al. 2015: a gate mixes a layer's output with its input."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.both = nn.Linear(size, 2 * size)

    def forward(self, values: Tensor) -> Tensor:
        changed, gate = self.both(values).chunk(2, dim=-1)
        return torch.lerp(values, changed.relu(), (gate - 1).sigmoid())


class Pooling(nn.Module):
    def __init__(self, kind: str, size: int, top_k: int, both_ways: bool) -> None:
        super().__init__()
        self.kind, self.top_k, self.both_ways = kind, top_k, both_ways
        self.size = size * top_k if kind == "topk" else size
        if kind == "attention":
            self.attend = nn.Sequential(nn.Linear(size, 64), nn.Tanh(), nn.Linear(64, 1))

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """[rows, steps, size] to [rows, self.size]"""
        steps = torch.arange(states.shape[1], device=states.device)
        beyond = (steps >= lengths[:, None])[..., None]
        if self.kind == "last":
            last = states[torch.arange(len(states), device=states.device), lengths - 1]
            half = states.shape[2] // 2
            return torch.cat([last[:, :half], states[:, 0, half:]], 1) if self.both_ways else last
        if self.kind == "mean":
            return states.masked_fill(beyond, 0).sum(dim=1) / lengths[:, None]
        if self.kind == "attention":
            attention = self.attend(states).masked_fill(beyond, -torch.inf).softmax(dim=1)
            return (attention * states).sum(dim=1)
        states = states + torch.where(beyond, -torch.inf, 0)
        if self.kind == "max":
            channels = states.transpose(1, 2)[..., None]
            return nn.functional.max_pool2d(channels, (states.shape[1], 1)).flatten(1)
        states = nn.functional.pad(states, (0, 0, 0, self.top_k), value=-torch.inf)
        top = states.topk(self.top_k, dim=1).values
        return top.masked_fill(top.isneginf(), 0).flatten(1)
