"""No position of the output may depend on a later position of the input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from grader.checks.expectations import expect
from grader.checks.failures import fail
from grader.checks.library.calls import copied, fresh_inputs, is_float, like, prepare, reseed, showing
from grader.checks.recordable import recordable
from grader.checks.student import Student
from grader.checks.subjects import OUTPUT, Subject
from grader.checks.tolerance import as_numbers
from grader.errors import UsageError


@recordable
def check_causal(
    student: Student, call: str, /, *, dim: int = 1, mistakes: Sequence[str] = (), **inputs: Any
) -> None:
    """Positions run along `dim`, in the output and in each input that is as long there as the first one."""
    arrays = {name: x for name, x in inputs.items() if isinstance(x, torch.Tensor | np.ndarray)}
    lengths = {name: x.shape[dim] for name, x in arrays.items() if -x.ndim <= dim < x.ndim}
    length = next(iter(lengths.values()), 0)
    if length < 2:
        raise UsageError(f"check_causal needs an input with at least 2 positions along axis {dim}.")
    moving = [name for name in lengths if lengths[name] == length and "bool" not in str(arrays[name].dtype)]
    variants = [
        inputs | {name: _changed_from(start, arrays[name], dim) for name in moving} for start in range(length)
    ]
    with showing(student, call, inputs):
        outputs = student.run(_outputs, call, [inputs, *variants], int(np.random.randint(2**31)))
        plain, *others = (_by_position(output, dim, length) for output in outputs)
        allowed = 1e-5 * np.abs(plain).max(initial=0)
        for start, other in enumerate(others):
            if other.shape != plain.shape:
                fail("The shape of the output changes with the values of the input.")
            has_moved = (np.abs(other - plain) > allowed).any(axis=1)
            if has_moved[:start].any():
                fail(
                    f"The output at position {has_moved.argmax()} changes when the input changes "
                    f"from position {start} on. A position must not see later ones.",
                    mistakes=mistakes,
                )
            if start == 0 and not has_moved.any():
                fail("The output does not depend on the input.")


def _changed_from(start: int, x: Any, dim: int) -> Any:
    """Whole numbers, such as tokens, stay in the range that they had."""
    numbers = as_numbers(x).copy()
    later = np.moveaxis(numbers, dim, 0)[start:]
    if is_float(x):
        later += (numbers.std() or 1) * np.random.standard_normal(later.shape)
    else:
        low, count = numbers.min(), numbers.max() - numbers.min() + 1
        later[...] = low + (later - low + np.random.randint(1, max(count, 2), later.shape)) % count
    return like(x, numbers)


def _by_position(output: Any, dim: int, length: int) -> np.ndarray:
    if not isinstance(output, np.ndarray):
        expect(output, Subject("output", whole=OUTPUT)).tensor()
    numbers = as_numbers(output)
    if not (-numbers.ndim <= dim < numbers.ndim and numbers.shape[dim] == length):
        fail(f"The output should have {length} positions along axis {dim}, but its shape is {numbers.shape}.")
    if not np.isfinite(numbers).all():
        fail("The output has NaN or infinity. Is every entry of some row masked?", actual=output)
    return np.moveaxis(numbers, dim, 0).reshape(length, -1).astype(float)


def _outputs(code: Any, call: str, variants: list[dict[str, Any]], seed: int) -> list[Any]:
    holder, forward = prepare(code, call, variants[0])
    if isinstance(holder, torch.nn.Module):  # a layer that starts at zero would hide what comes before it
        for weight in filter(is_float, holder.parameters()):
            weight.detach().normal_(std=weight.shape[1:].numel() ** -0.5)
    outputs = []
    for inputs in variants:
        reseed(seed)
        outputs.append(copied(forward(fresh_inputs(inputs, False))))
    return outputs
