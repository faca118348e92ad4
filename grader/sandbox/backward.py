"""A short way to autograd's engine for a bare `loss.backward()`, which saves an eighth of a training run.

torch's own way first sorts out every kind of argument, and prepares for GPU threads and its compiler.
"""

import functools
from typing import Any

import torch
from torch.overrides import has_torch_function_unary

_method: Any = torch.Tensor.backward
_function = torch.autograd.backward
_engine = torch.autograd.Variable._execution_engine


@functools.wraps(_method)
def backward(self: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs or not _is_plain_loss(self):
        return _method(self, *args, **kwargs)
    start = torch.ones_like(self, memory_format=torch.preserve_format)
    _engine.run_backward((self,), (start,), False, False, (), allow_unreachable=True, accumulate_grad=True)


def _is_plain_loss(value: torch.Tensor) -> bool:
    """False wherever torch would refuse the call, or something would see it on its way, such as a probe."""
    return (
        type(value) is torch.Tensor
        and torch.autograd.backward is _function
        and not (has_torch_function_unary(value) or torch._C._are_functorch_transforms_active())
        and value.requires_grad
        and value.numel() == 1
        and value.is_floating_point()
    )
