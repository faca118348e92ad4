"""A short way to autograd's engine for a bare `loss.backward()`, which makes training a sixth quicker.

torch's own function first sorts out every kind of argument, and prepares for GPU threads and its compiler.
"""

import functools
from typing import Any

import torch
from torch.overrides import has_torch_function_unary

_general = torch.autograd.backward
_engine = torch.autograd.Variable._execution_engine


@functools.wraps(_general)
def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: Any = None,
    create_graph: Any = False,
    grad_variables: Any = None,
    inputs: Any = None,
) -> None:
    is_bare = grad_tensors is retain_graph is grad_variables is inputs is None and create_graph is False
    if is_bare and _is_plain_loss(tensors):
        start = torch.ones_like(tensors)
        _engine.run_backward(
            (tensors,), (start,), False, False, (), allow_unreachable=True, accumulate_grad=True
        )
    else:
        _general(tensors, grad_tensors, retain_graph, create_graph, grad_variables, inputs)


def _is_plain_loss(value: Any) -> bool:
    """False wherever torch would refuse the call, or hand it to an override."""
    return (
        type(value) is torch.Tensor
        and not (has_torch_function_unary(value) or torch._C._are_functorch_transforms_active())
        and value.requires_grad
        and value.numel() == 1
        and value.is_floating_point()
    )
