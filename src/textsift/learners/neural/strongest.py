"""Filters and max pooling in one step. Only one window for each text and filter has a gradient."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


class Strongest(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, windows: Tensor, filters: Tensor, lengths: Tensor) -> Tensor:
        """[rows, steps, size] and [filters, size] to [rows, filters]"""
        count, steps = windows.shape[:2]
        found = windows @ filters.T
        beyond = torch.arange(steps, device=found.device) >= lengths[:, None]
        found.flatten(0, 1).index_fill_(0, beyond.flatten().nonzero()[:, 0], -torch.inf)
        peaks, places = functional.max_pool2d(
            found[:, :, None].permute(0, 3, 1, 2), (steps, 1), return_indices=True
        )
        places = places.flatten(1) + steps * torch.arange(count, device=found.device)[:, None]
        context.save_for_backward(windows, filters, places)
        return peaks.flatten(1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (slopes,), (windows, filters, places) = gradients, context.saved_tensors
        flat = windows.flatten(0, 1)
        of_filters = functional.embedding_bag(
            places.T.contiguous(), flat, mode="sum", per_sample_weights=slopes.T.contiguous()
        )
        order = places.argsort(dim=1)
        uses = torch.bincount(places.flatten(), minlength=len(flat))
        in_order = slopes.gather(1, order).flatten()
        of_windows = functional.embedding_bag(
            order.flatten(), filters, uses.cumsum(0) - uses, mode="sum", per_sample_weights=in_order
        )
        return of_windows.view_as(windows), of_filters, None
