"""Checks of a function that moves parameters against their gradients and clears those."""

import contextlib
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from grader.checks import Raised, close, fail, probe


@dataclass(frozen=True)
class Update:
    starts: list[Tensor]
    gradients: list[Tensor]
    ends: list[Tensor]  # where one update leaves each parameter
    settings: dict[str, float]  # the arguments after the list


@dataclass(frozen=True)
class State:
    """Each parameter after a call."""

    values: list[Tensor]
    cleared: list[bool]
    replaced: bool  # whether the list now holds other tensors


@probe
def backpropagate(params: list[Tensor], gradients: list[Tensor]) -> None:
    sum((p * gradient).sum() for p, gradient in zip(params, gradients, strict=True)).backward()


@probe
def state_of(params: list[Tensor], given: list[Tensor]) -> tuple[list[Tensor], list[bool], bool]:
    cleared = [p.grad is None or not p.grad.any() for p in params]
    replaced = any(now is not p for now, p in zip(given, params, strict=False))
    return [p.detach().clone() for p in params], cleared, replaced


def update_twice(code: Any, params: list[Tensor], gradients: list[Tensor], *settings: float) -> Any:
    """A probe: the state after each of two updates, or after one if that left the parameters untrainable."""
    given, states = [p.requires_grad_() for p in params], []
    for _ in range(2):
        backpropagate(params, gradients)
        code.answer(given, *settings)
        states.append(state_of(params, given))
        trainable = all(p.is_leaf and p.requires_grad for p in params) and len(given) == len(params)
        if states[-1][2] or not (trainable and torch.is_grad_enabled()):
            return states, False
    return states, True


def autopsy(
    code: Any, tracking: bool, params: list[Tensor], gradients: list[Tensor], *settings: float
) -> Any:
    """A probe: the state after one update even if it raises, and whether it computed new values out of place."""
    operations = set()

    class Recorder(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            operations.add(function.__name__)
            return function(*args, **(kwargs or {}))

    given = [p.requires_grad_() for p in params]
    backpropagate(params, gradients)
    with contextlib.suppress(Exception), torch.set_grad_enabled(tracking), Recorder():
        code.answer(given, *settings)
    return state_of(params, given), bool(operations & {"sub", "subtract", "add", "__rsub__", "_foreach_sub"})


def same(a: Tensor, b: Tensor) -> bool:
    """A product and a sum of values near 1 err by a few units in the last place: this allows about 100."""
    tolerance = 1e-5 if b.dtype == torch.float32 else 1e-13
    return a.dtype == b.dtype and close(a, b, tolerance, tolerance)


def strides(update: Update, state: State) -> list[float | None]:
    """For each parameter, which multiple of the right move it made, among those that have a known cause."""
    size = update.settings.get("batch_size", 1)
    return [
        next((k for k in (1, 0, -1, size, -size) if same(value, start + k * (end - start))), None)
        for value, start, end in zip(state.values, update.starts, update.ends, strict=True)
    ]


def recognise(update: Update, state: State) -> list[str]:
    first, *others = made = strides(update, state)
    found = {
        "rebinds-parameter": state.replaced,
        "only-first-parameter": bool(first and others) and all(k == 0 for k in others),
        "wrong-sign": any(k and k < 0 for k in made),
        "not-divided-by-batch": any(k and abs(k) > 1 for k in made),
        "grad-not-cleared": any(
            k != 0 and not cleared for k, cleared in zip(made, state.cleared, strict=True)
        ),
    }
    return [mistake for mistake, evident in found.items() if evident]


def explain(student: Any, update: Update, error: Raised) -> list[str]:
    tracked = "leaf Variable that requires grad" in error.text
    if not (tracked or "None" in error.text):
        return []
    # With autograd off, an update that was refused goes through and shows what else is wrong with it.
    reply, computed = student.run(
        autopsy, not tracked, update.starts, update.gradients, *update.settings.values()
    )
    state = State(*reply)
    if tracked:
        return ["update-tracked", *recognise(update, state)]
    if any(k != 0 for k in strides(update, state)):
        return []
    if state.replaced or computed:
        return ["rebinds-parameter"]
    return ["cleared-before-update"] * any(state.cleared)


def run_update(student: Any, update: Update) -> tuple[list[State], bool]:
    arguments = update.starts, update.gradients, *update.settings.values()
    student.given(parameters=update.starts, gradients=update.gradients, **update.settings)
    try:
        replies, trainable = student.run(update_twice, *arguments)
    except Raised as error:
        raise error.named(*explain(student, update, error)) from None
    states = [State(*reply) for reply in replies]
    if all(k == 0 for k in strides(update, states[0])):
        message, evidence = (
            "The parameters did not move.",
            {"expected": update.ends, "actual": states[0].values},
        )
        if any(states[0].cleared) and not states[0].replaced:
            fail(message, **evidence, offered=["rebinds-parameter", "cleared-before-update"])
        fail(message, **evidence, mistakes=["rebinds-parameter"] * student.run(autopsy, True, *arguments)[1])
    return states, trainable


def check_moves(student: Any, updates: list[Update]) -> None:
    for update in updates:
        states, trainable = run_update(student, update)
        if any(k != 1 for k in strides(update, states[0])):
            mistakes = [mistake for mistake in recognise(update, states[0]) if mistake != "grad-not-cleared"]
            message = "The parameters are not where one update should leave them."
            fail(message, expected=update.ends, actual=states[0].values, mistakes=mistakes)
        if not trainable:
            fail(
                "After the update, the list should hold the same leaves, requiring grad, and autograd should be on."
            )


def check_clearing(student: Any, update: Update) -> None:
    """A wrong step is paid for in another check. Here it only has to follow the gradient, twice alike."""
    states, _ = run_update(student, update)
    first, last = states[0], states[-1]
    if not all(first.cleared):
        left = [number for number, cleared in enumerate(first.cleared) if not cleared]
        message = f"Every gradient should end up zero or None, but those at the positions {left} in the list do not."
        fail(message, mistakes=recognise(update, first))
    for start, gradient, once, twice in zip(
        update.starts, update.gradients, first.values, last.values, strict=True
    ):
        move = once - start
        if not move.any() or not close(
            move, gradient * move.mul(gradient).sum() / gradient.square().sum(), 0, 1e-4
        ):
            fail(
                "A parameter did not move in line with its gradient.",
                expected=update.ends,
                actual=first.values,
            )
        if not close(twice, once + move, 1e-4, 1e-4):
            fail(
                "A second update with the same gradients should move as far again.",
                expected=once + move,
                actual=twice,
            )
