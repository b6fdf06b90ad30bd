"""Both directions of a GRU on the processor, where PyTorch takes some twenty calls for each step.

With a = W x + b for the token, and c = U h + d for the state before it, each in three parts,

    r = sigmoid(a1 + c1)    z = sigmoid(a2 + c2)    n = tanh(a3 + r c3)    h' = n + z (h - n)

A step is one matrix product and one kernel. The arrays of a pass are:

    gates    [places, rows, 2, 3 units]       W x, then r, z and n, then the slopes of a
    carried  [steps, 2, rows, 3 units]        U h, then c3, then the slopes of c
    biases   [2, 4 units]                     b1 + d1, b2 + d2, b3, d3
    states   [steps + 1, 2, rows, units]
    outputs  [places, rows, 2, units]         0 at padding
"""

from typing import Any

import torch
from torch import Tensor, nn

from textsift.arrays import Array, Floats, Integers
from textsift.runtime.jit import kernel, subkernel
from textsift.runtime.lanes import LANES, exp, load, splat, store


@subkernel
def _sigmoid(value: Floats) -> Floats:
    return splat(1) / (splat(1) + exp(splat(0) - value))


@subkernel
def _locate(step: int, way: int, row: int, lengths: Integers, places: int) -> tuple[int, int, bool]:
    """The row's token, its state, and whether it has a token there. Way 1 starts from the end."""
    place, rows = places - 1 - step if way else step, len(lengths)
    return (place * rows + row) * 2 + way, (step * 2 + way) * rows + row, place < lengths[row]


@kernel
def _advance(
    step: int,
    lengths: Integers,
    biases: Floats,
    gates: Floats,
    carried: Floats,
    states: Floats,
    outputs: Floats,
) -> None:
    places, rows, _, units = outputs.shape
    for way in range(2):
        for row in range(rows):
            token, state, present = _locate(step, way, row, lengths, places)
            own, its, bias = 3 * units * token, 3 * units * state, 4 * units * way
            for at in range(0, 2 * units, LANES):
                total = load(gates, own + at) + load(carried, its + at) + load(biases, bias + at)
                store(gates, own + at, _sigmoid(total))
            for lane in range(0, units, LANES):
                third = 2 * units + lane
                memory = load(carried, its + third) + load(biases, bias + units + third)
                total = load(gates, own + third) + load(biases, bias + third)
                total += load(gates, own + lane) * memory
                new = splat(2) * _sigmoid(total + total) - splat(1)
                kept = load(gates, own + units + lane) * (load(states, state * units + lane) - new)
                after = (new + kept) * splat(present)
                store(carried, its + third, memory)
                store(gates, own + third, new)
                store(states, (state + 2 * rows) * units + lane, after)
                store(outputs, token * units + lane, after)


@subkernel
def _store_parts(
    array: Floats, at: int, units: int, one: Floats, two: Floats, three: Floats
) -> None:
    store(array, at, one)
    store(array, at + units, two)
    store(array, at + 2 * units, three)


@subkernel
def _add(array: Floats, at: int, value: Floats) -> None:
    store(array, at, load(array, at) + value)


@kernel
def _retreat(
    step: int,
    lengths: Integers,
    gates: Floats,
    carried: Floats,
    states: Floats,
    of_outputs: Floats,
    of_state: Floats,
    of_biases: Floats,
) -> None:
    """of_state, [2, rows, units], goes from the slopes of h' to those of h, but for c's share."""
    places, rows, _, units = of_outputs.shape
    one = splat(1)
    for way in range(2):
        for row in range(rows):
            token, state, present = _locate(step, way, row, lengths, places)
            for lane in range(0, units, LANES):
                own, its = 3 * units * token + lane, 3 * units * state + lane
                reset, keep = load(gates, own), load(gates, own + units)
                new, at = load(gates, own + 2 * units), (way * rows + row) * units + lane
                slope = load(of_state, at) + load(of_outputs, token * units + lane)
                slope = slope * splat(present)
                of_new = slope * (one - keep) * (one - new * new)
                of_keep = slope * (load(states, state * units + lane) - new) * keep * (one - keep)
                of_reset = of_new * load(carried, its + 2 * units) * reset * (one - reset)
                of_memory, bias = of_new * reset, 4 * units * way + lane
                _store_parts(gates, own, units, of_reset, of_keep, of_new)
                _store_parts(carried, its, units, of_reset, of_keep, of_memory)
                _add(of_biases, bias, of_reset)
                _add(of_biases, bias + units, of_keep)
                _add(of_biases, bias + 2 * units, of_new)
                _add(of_biases, bias + 3 * units, of_memory)
                store(of_state, at, slope * keep)


def _arrays(*tensors: Tensor) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


class _Recurrence(torch.autograd.Function):
    """It writes over `gates`, which nothing else reads."""

    @staticmethod
    def forward(
        context: Any, gates: Tensor, weights: Tensor, biases: Tensor, lengths: Tensor
    ) -> Tensor:
        (places, rows), units = gates.shape[:2], weights.shape[2]
        carried = gates.new_empty(places, 2, rows, 3 * units)
        states = gates.new_empty(places + 1, 2, rows, units)
        outputs = gates.new_empty(places, rows, 2, units)
        states[0] = 0
        arrays = _arrays(lengths, biases, gates, carried, states, outputs)
        turned = weights.mT.contiguous()
        for step, (state, product) in enumerate(zip(states, carried, strict=False)):
            torch.bmm(state, turned, out=product)
            _advance(step, *arrays)
        context.save_for_backward(weights, lengths, gates, carried, states)
        return outputs

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        weights, lengths, gates, carried, states = context.saved_tensors
        of_outputs, of_state = gradients[0].contiguous(), torch.zeros_like(states[0])
        of_biases = weights.new_zeros(2, 4 * weights.shape[2])
        arrays = _arrays(lengths, gates, carried, states, of_outputs, of_state, of_biases)
        for step, slopes in reversed([*enumerate(carried)]):
            _retreat(step, *arrays)
            of_state.baddbmm_(slopes, weights)
        return gates, (carried.mT @ states[:-1]).sum(dim=0), of_biases, None


def suits(layer: nn.Module, inputs: Tensor) -> bool:
    whole_lanes = isinstance(layer, nn.GRU) and layer.hidden_size % LANES == 0
    single = inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return whole_lanes and inputs.is_cpu and single


def both_ways(ahead: nn.Module, back: nn.Module, inputs: Tensor, lengths: Tensor) -> Tensor:
    """[rows, places, size] to [rows, places, 2 * units], with the weights of two `nn.GRU`s."""
    for_inputs, for_states, own, carried = (
        torch.stack(pair) for pair in zip(ahead.parameters(), back.parameters(), strict=True)
    )
    third = 2 * for_states.shape[2]
    biases = torch.cat([(own + carried)[:, :third], own[:, third:], carried[:, third:]], dim=1)
    gates = inputs.transpose(0, 1).contiguous() @ for_inputs.flatten(0, 1).T
    outputs = _Recurrence.apply(gates, for_states, biases, lengths)  # type: ignore[no-untyped-call]
    return outputs.flatten(2).transpose(0, 1)
