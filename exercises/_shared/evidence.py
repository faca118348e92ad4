"""Small tools for reading a reply or an error, used by several topics."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from grader.checks import Raised, probe

# A step is checked on the kinds of numbers that `train` later feeds it, so that `train` never pays for it.
# Scaling by a power of two is exact, and leaves a right answer's rounding as it was.
HUGE, SMALL = 2.0**40, 2.0**-10
COPIES = 131  # of each row, to make several hundred that no round chunk size divides


def as_tensor(values: np.ndarray, dtype: torch.dtype) -> torch.Tensor:
    """What torch.tensor does, in a third of its time."""
    return torch.from_numpy(np.array(values, str(dtype).removeprefix("torch.")))


def evident(findings: dict[str, object]) -> list[str]:
    return [mistake for mistake, seen in findings.items() if seen]


@contextmanager
def naming_all_pairs(rows: int, mistake: str) -> Iterator[None]:
    """Names the mistake if PyTorch complains of a table of rows by rows, which only broadcasting makes."""
    try:
        yield
    except Raised as error:
        signs = (f"broadcast shape [{rows}, {rows}]", f"invalid for input of size {rows * rows}")
        if rows > 1 and error.text.rstrip().endswith(signs):
            raise error.named(mistake) from None
        raise


@probe
def share_memory(first: Any, second: Any) -> bool:
    return bool({p.data_ptr() for p in first if p.numel()} & {p.data_ptr() for p in second})


@probe
def count_backward(action: Any) -> tuple[Any, int]:
    """What the action returns or raises, and how often it asked autograd for gradients."""
    calls = []
    originals = torch.autograd.backward, torch.autograd.grad

    def counted(original: Any) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            calls.append(original)
            return original(*args, **kwargs)

        return call

    torch.autograd.backward, torch.autograd.grad = map(counted, originals)
    try:
        return action(), len(calls)
    except Exception as error:
        return error, len(calls)
    finally:
        torch.autograd.backward, torch.autograd.grad = originals
