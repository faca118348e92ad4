"""An optimizer against the reference's, over several steps with the same gradients."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from grader.checks.library.calls import copied, like, overwrite, prepare, showing
from grader.checks.student import Student


def check_optimizer(
    student: Student, call: str, /, *, steps: int = 5, params: Sequence[Any] | None = None, **inputs: Any
) -> None:
    """`call` makes one step, as "Adam(params, lr=0.1).step()" or "sgd(params, grads, 0.1)" do."""
    sizes = [1.0] * len(params or ())
    if params is None:
        # Only beside a tiny gradient does it show where an epsilon is added.
        params, sizes = [torch.randn(3, 2), torch.randn(4), torch.randn(()), torch.zeros(3)], [1, 5, 1, 1e-7]
        params = [tensor.requires_grad_() for tensor in params]
    gradients = [
        [like(p, size * np.random.standard_normal(p.shape)) for p, size in zip(params, sizes, strict=True)]
        for _ in range(steps)
    ]
    shown = {f"gradients at step {number}": each for number, each in enumerate(gradients[:3], 1)}
    with showing(student, call, {"params": params} | inputs | shown):
        student.matches_reference(_descend, call, inputs, list(params), gradients)


def _descend(
    code: Any, call: str, inputs: dict[str, Any], start: list[Any], gradients: list[list[Any]]
) -> dict[str, Any]:
    """What it sees, under the keys that `subjects.py` has words for."""
    params = copied(start)
    tensors = {index: p for index, p in enumerate(params) if torch.is_tensor(p)}
    for index, tensor in tensors.items():
        tensor.requires_grad_(start[index].requires_grad)
    given = copy.deepcopy(inputs) | {"params": list(params), "grads": []}
    step, seen = prepare(code, call, given)[1], {}
    for number, grads in enumerate(gradients, 1):
        for index, tensor in tensors.items():
            if tensor.grad is None:
                tensor.grad = copied(grads[index])
            else:  # as backward() does, which shows state that shares the gradient's memory
                overwrite(tensor.grad, grads[index])
        before = copied(params)
        step(given | {"grads": copied(grads)})
        for index, p in enumerate(params):
            seen[f"@change:params[{index}]@step:{number}"] = copied(p) - before[index]
        for index, tensor in tensors.items():
            left = torch.zeros_like(tensor) if tensor.grad is None else copied(tensor.grad)
            seen[f"@after-step:params[{index}].grad@step:{number}"] = left
            seen[f"@after-step:params[{index}].requires_grad@step:{number}"] = tensor.requires_grad
    return seen
