"""Where PyTorch runs, on how many threads, and what its failures mean to a user."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from textsift.errors import TextsiftError, quoted
from textsift.runtime.workers import Workers


def choose_device(name: str | None) -> torch.device:
    present = torch.accelerator.current_accelerator(check_available=True)
    if name in (None, "auto"):
        return present or torch.device("cpu")
    try:
        device = torch.device(str(name))
    except RuntimeError:
        raise TextsiftError(
            f"--device cannot be {quoted(name)}. Give cpu, cuda, cuda:1 or mps."
        ) from None
    known = (
        present
        and present.type == device.type
        and (device.index or 0) < torch.accelerator.device_count()
    )
    if device.type != "cpu" and not known:
        raise TextsiftError(f"PyTorch finds no device {quoted(name)} here. Give --device cpu.")
    return device


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def out_of_memory() -> TextsiftError:
    return TextsiftError(
        "There is not enough memory for this network. Lower batch_size, max_length or its sizes "
        "with --set."
    )


@contextmanager
def running(workers: Workers) -> Iterator[Workers]:
    """PyTorch gets the threads, so the caller gets workers with one."""
    before = torch.get_num_threads()
    torch.set_num_threads(workers.limit or before)
    try:
        yield workers.at_most(1)
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or any(
            sign in str(error) for sign in ("allocate memory", "out of memory")
        ):
            raise out_of_memory() from None
        raise
    finally:
        torch.set_num_threads(before)
