"""A gradient against finite differences of the student's own forward pass. It needs no reference."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from grader.checks.expectations import NONE, expect
from grader.checks.failures import fail, gave, wrong_shape
from grader.checks.library.calls import (
    arrays_of,
    backward_text,
    copied,
    fresh_inputs,
    is_float,
    like,
    prepare,
    reseed,
    run_text,
    showing,
    weighted_sum,
)
from grader.checks.patterns import value_pattern
from grader.checks.probes import probe
from grader.checks.recordable import recordable
from grader.checks.student import Student
from grader.checks.subjects import GRADIENT, Subject
from grader.checks.tolerance import as_numbers
from grader.errors import UsageError

STEP = 1e-6
MOST_ENTRIES = 2000  # of the inputs. Each costs two calls


@recordable
def check_gradient(
    student: Student,
    call: str,
    /,
    *,
    backward: bool | str = True,
    wrt: Sequence[str] | None = None,
    weights: Mapping[str, str] = NONE,
    mistakes: Sequence[str] = (),
    **inputs: Any,
) -> None:
    """In float64. `weights` says where a hand-written backward pass leaves the gradient of each weight."""
    inputs = {name: _doubled(value) if is_float(value) else value for name, value in inputs.items()}
    names = [name for name in inputs if is_float(inputs[name])] if wrt is None else list(wrt)
    if not all(is_float(inputs.get(name)) for name in names):
        raise UsageError("Each name in `wrt` must be an input that holds floats.")
    if sum(as_numbers(inputs[name]).size for name in names) > MOST_ENTRIES:
        raise UsageError(f"check_gradient takes inputs of at most {MOST_ENTRIES} numbers.")
    with showing(student, call, inputs):
        seed = int(np.random.randint(2**31))
        output, found = student.run(_measure, call, inputs, names, backward, dict(weights), seed, STEP)
        if not (isinstance(output, float) or is_float(output) and "float64" in str(output.dtype)):
            fail(_not_double(output))
        if not np.isfinite(as_numbers(output)).all():
            fail("The output has NaN or infinity.", actual=output)
        for name in [*names, *weights]:
            if name not in found:
                fail(f"Your code has no tensor or array with the name `{name}`.")
        if not any(np.any(slopes) for _, slopes in found.values()):
            fail("The output does not depend on the input.", actual=output)
        rounding = 1e-14 / STEP * np.abs(as_numbers(output)).sum()
        for name, (gradient, slopes) in found.items():
            _compare(name, gradient, slopes, rounding, mistakes)


def _not_double(output: Any) -> str:
    if isinstance(output, torch.Tensor | np.ndarray):
        return f"For inputs in float64, the output should be in float64 too. It is in {output.dtype}."
    return f"For inputs in float64, your code should give an output in float64 too. {gave(output)}"


def _compare(name: str, gradient: Any, slopes: np.ndarray, rounding: float, mistakes: Sequence[str]) -> None:
    """At a kink, as ReLU has, anything between the slopes on its two sides is right."""
    subject, middle = Subject(name, GRADIENT), slopes.mean(axis=0)
    if gradient is None and np.abs(middle).max(initial=0) <= rounding:
        return
    if gradient is None:
        fail(f"Your code gives no gradient for `{name}`, but the output depends on it.", mistakes=mistakes)
    if not isinstance(gradient, np.ndarray | np.floating | float):
        expect(gradient, subject).tensor()
    given = as_numbers(gradient)
    if given.shape != middle.shape:
        fail(subject.says(wrong_shape(middle.shape, given.shape)), actual=gradient)
    allowed = np.abs(slopes[0] - middle) + 1e-5 * np.abs(middle).max(initial=0) + rounding
    fits = np.abs(given - middle) <= allowed
    if not fits.all():
        index = tuple(map(int, np.unravel_index(np.argmin(fits), fits.shape)))
        wanted, got = f"{middle[index]:.6g}", f"{given[index]:.6g}"
        if index:
            message = (
                f"A small change of `{name}` at {list(index)} shows that its gradient is {wanted}, "
                f"but your code gave {got}. {value_pattern(middle, given, allowed)}"
            )
        else:
            message = (
                f"A small change of `{name}` shows that its gradient is {wanted}, but your code gave {got}."
            )
        fail(message.strip(), expected=middle, actual=gradient, mistakes=mistakes)


@probe
def _doubled(value: Any) -> Any:
    return value.detach().double() if isinstance(value, torch.Tensor) else np.array(value, dtype=float)


@probe
def _make_double(holder: Any) -> None:
    for name, value in arrays_of(holder).items():
        if isinstance(value, torch.Tensor) and is_float(value):
            value.data = value.data.double()
        elif is_float(value) and "." not in name:
            setattr(holder, name, _doubled(value))


def _measure(
    code: Any,
    call: str,
    inputs: dict[str, Any],
    names: list[str],
    backward: bool | str,
    weights: dict[str, str],
    seed: int,
    step: float,
) -> tuple[Any, dict[str, tuple[Any, np.ndarray]]]:
    """The output, and by name the gradient of a randomly weighted sum of it, with that sum's two slopes."""
    holder, forward = prepare(code, call, inputs)
    _make_double(holder)
    text, held = backward_text(holder, backward), arrays_of(holder)
    given = fresh_inputs(inputs, not text)
    reseed(seed)
    output = forward(given)
    first = copied(output)
    if not (is_float(output) or isinstance(output, float)):
        return first, {}
    mix = np.random.RandomState(seed).standard_normal(np.shape(first))
    if text and "grad" not in compile(text, "", "eval").co_names:  # a loss, where the backward pass starts
        mix = np.ones_like(mix)
    grad = like(output, mix) if is_float(output) else float(mix)
    varied = fresh_inputs(inputs, False)
    if text:
        result = run_text(code, text, given | {"self": holder, "output": output, "grad": grad})
        results = list(result) if isinstance(result, list | tuple) else [result]
        gradients = dict(zip(names, results + [None] * len(names), strict=False))
        for name in filter(held.__contains__, weights):
            gradients[name] = run_text(code, f"self.{weights[name]}", {"self": holder})
    else:
        if getattr(output, "requires_grad", False):
            weighted_sum(output, torch.as_tensor(grad)).backward()
        gradients = {name: getattr(given[name], "grad", None) for name in names}
        gradients |= {name: value.grad for name, value in held.items() if _is_trained(value)}
    gradients = {name: copied(gradient) for name, gradient in gradients.items()}

    def total() -> float:
        reseed(seed)
        value = forward(fresh_inputs(varied, False))
        return float((mix * np.array(value.tolist() if is_float(value) else value)).sum())

    sources = held | varied
    return first, {name: (each, _slopes(total, sources[name], step)) for name, each in gradients.items()}


@probe
def _is_trained(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_leaf and value.requires_grad


@probe
def _slopes(total: Any, source: Any, step: float) -> np.ndarray:
    entries = source.detach().numpy() if isinstance(source, torch.Tensor) else source
    slopes, middle = np.zeros((2, *entries.shape)), total()
    for index in np.ndindex(entries.shape):
        kept = entries[index].copy()
        for side, change in enumerate((-step, step)):
            entries[index] = kept + change
            slopes[(side, *index)] = (total() - middle) / change
        entries[index] = kept
    return slopes
