"""A layer against the reference's: with the same weights, forward and backward, in training and in eval."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch

from grader.checks.library.calls import (
    arrays_of,
    backward_text,
    copied,
    fresh_inputs,
    is_float,
    like,
    overwrite,
    prepare,
    run_text,
    showing,
    weighted_sum,
)
from grader.checks.probes import probe
from grader.checks.student import Student
from grader.errors import UsageError


def check_module(
    student: Student,
    call: str,
    /,
    *,
    backward: bool | str = True,
    modes: Sequence[str] = ("train", "train", "eval"),
    **inputs: Any,
) -> None:
    """`call` is as "Linear(4, 3)(x)". It is made once in each of `modes`, on one object."""
    if not modes or not set(modes) <= {"train", "eval"}:
        raise UsageError(f'`modes` is a list of "train" and "eval", not {modes!r}.')
    with showing(student, call, inputs):
        plan = student.reference.run(_survey, call, inputs, backward, list(modes))
        shapes = plan.pop("shapes")
        plan["weights"] = {name: _random_weight(shape) for name, shape in shapes.items()}
        plan["seed"] = int(np.random.randint(2**31))
        student.matches_reference(_exercise, call, inputs, list(modes), plan)


def _random_weight(shape: Sequence[int]) -> np.ndarray:
    """Of a size that keeps each layer's output near 1, where no mistake is lost in a flat curve."""
    return np.random.standard_normal(shape) / math.sqrt(math.prod(shape[1:]))


def _survey(
    code: Any, call: str, inputs: dict[str, Any], backward: bool | str, modes: list[str]
) -> dict[str, Any]:
    """Runs beside the reference, and sorts what its object holds by what the calls do to it."""
    holder, forward = prepare(code, call, inputs)
    text = backward_text(holder, backward)
    at_start = {name: copied(value) for name, value in arrays_of(holder).items()}
    for value in filter(is_float, arrays_of(holder).values()):  # zeros could hide a change
        overwrite(value, np.random.uniform(0.5, 1, tuple(value.shape)))
    by_backward: set[str] = set()
    keeps_grad = True
    before = _snapshot(holder)
    with suppress(Exception):  # running statistics are no weights, also where the check is all in eval mode
        forward(fresh_inputs(inputs, False))
    by_forward = {name for name, value in _snapshot(holder).items() if value != before.get(name)}
    for mode in modes:
        _set_mode(holder, mode)
        given, before = fresh_inputs(inputs, False), _snapshot(holder)
        output = forward(given)
        between = _snapshot(holder)
        by_forward |= {name for name in between if between[name] != before.get(name)}
        if written := text or backward_text(holder, True):
            with suppress(Exception):  # the comparison reports it, if the check asks for this pass
                _, sent, left = _run_backward(code, written, holder, given, output, np.random.RandomState(0))
                keeps_grad &= not is_float(sent) or sent.tolist() == left.tolist()
        by_backward |= {name for name, value in _snapshot(holder).items() if value != between.get(name)}
    if isinstance(holder, torch.nn.Module):
        weights = [name for name, _ in holder.named_parameters(remove_duplicate=False)]
    else:
        weights = [name for name in at_start.keys() - by_forward - by_backward if is_float(at_start[name])]
    return {
        "shapes": {name: tuple(at_start[name].shape) for name in sorted(weights)},
        "state": sorted(by_forward & at_start.keys() - by_backward),
        "gradients": sorted(by_backward) if text else [],
        "backward": text,
        "keeps_grad": keeps_grad,
        "autograd": bool(backward) and not text,
    }


@probe
def _snapshot(holder: Any) -> dict[str, str]:
    return {name: repr(value.tolist()) for name, value in arrays_of(holder).items()}


def _exercise(
    code: Any, call: str, inputs: dict[str, Any], modes: list[str], plan: dict[str, Any]
) -> dict[str, Any]:
    """What it sees, under the keys that `subjects.py` has words for. Each key is there for every answer."""
    holder, forward = prepare(code, call, inputs)
    held, weights = arrays_of(holder), plan["weights"]
    is_module = isinstance(holder, torch.nn.Module)
    registered = dict(holder.named_parameters(remove_duplicate=False)) if is_module else held
    seen: dict[str, Any] = {}
    for name in [*weights, *plan["state"]]:
        seen[f"@parameter:{name}" if name in weights else f"@buffer:{name}"] = name in held
        if name in weights:
            seen[f"@registered:{name}"] = name in registered
        seen[f"@shape:{name}"] = str(tuple(held[name].shape)) if name in held else ""
    seen["@further"] = str(sorted(registered.keys() - weights.keys()) if is_module else [])
    fits = all(name in held and held[name].shape == values.shape for name, values in weights.items())
    if fits:
        for name, values in weights.items():
            overwrite(held[name], values)
    draw = np.random.RandomState(plan["seed"])
    for number, mode in enumerate(modes, 1):
        when = f"@{mode}:{number}" if modes[1:] else ""
        found: dict[str, Any] = {}
        if fits:
            _set_mode(holder, mode)
            found = _one_call(code, holder, forward, inputs, plan, draw)
        seen |= {name + when: found.get(name) for name in _subjects(inputs, plan)}
    return seen


@probe
def _subjects(inputs: dict[str, Any], plan: dict[str, Any]) -> list[str]:
    subjects = ["@output", *(f"@after-call:{name}" for name in [*plan["state"], *inputs])]
    if plan["backward"]:
        subjects += ["@backward"]
        subjects += [f"@after-backward:{name}" for name in plan["gradients"]]
    if plan["backward"] and plan["keeps_grad"]:  # where the reference changes it, an answer need not
        subjects += ["@argument:grad"]
    if plan["backward"] or plan["autograd"]:
        subjects += [f"@gradient:{name}" for name in [*inputs, *plan["weights"]]]
    return subjects


@probe
def _one_call(
    code: Any, holder: Any, forward: Any, inputs: dict[str, Any], plan: dict[str, Any], draw: Any
) -> dict[str, Any]:
    given = fresh_inputs(inputs, plan["autograd"])
    output = forward(given)
    held = arrays_of(holder)
    found = {"@output": copied(output)}
    found |= {f"@after-call:{name}": copied(held.get(name)) for name in plan["state"]}
    found |= {f"@after-call:{name}": copied(value) for name, value in given.items()}
    sources = given | {name: held.get(name) for name in plan["weights"]}
    tensors = {name: value for name, value in sources.items() if torch.is_tensor(value) and is_float(value)}
    if plan["backward"]:
        result, _, grad = _run_backward(code, plan["backward"], holder, given, output, draw)
        found["@argument:grad"] = copied(grad)
        found["@backward"], held = copied(result), arrays_of(holder)
        found |= {f"@after-backward:{name}": copied(held.get(name)) for name in plan["gradients"]}
    elif plan["autograd"]:
        for tensor in tensors.values():
            tensor.grad = None
        parts = [part for part in _outputs(output) if torch.is_tensor(part) and part.requires_grad]
        if parts:
            sums = [weighted_sum(part, like(part, draw.standard_normal(part.shape))) for part in parts]
            torch.autograd.backward(sums)
    for name, tensor in tensors.items():
        gradient = tensor.grad if tensor.is_leaf else None
        found[f"@gradient:{name}"] = torch.zeros_like(tensor) if gradient is None else copied(gradient)
    return found


@probe
def _outputs(output: Any) -> list[Any]:
    return list(output) if isinstance(output, list | tuple) else [output]


@probe
def _run_backward(code: Any, text: str, holder: Any, given: dict[str, Any], output: Any, draw: Any) -> Any:
    """Its result, and `grad` before and after it."""
    first = _outputs(output)[0]
    if not is_float(first) and not isinstance(first, float):
        return None, None, None  # the output is wrong, which is reported first
    grad = like(first, draw.standard_normal(first.shape)) if is_float(first) else draw.standard_normal()
    before = copied(grad)
    return run_text(code, text, given | {"self": holder, "output": output, "grad": grad}), before, grad


@probe
def _set_mode(holder: Any, mode: str) -> None:
    if hasattr(holder, "train") and hasattr(holder, "eval"):
        getattr(holder, mode)()
    elif hasattr(holder, "training"):
        holder.training = mode == "train"
