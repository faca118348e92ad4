"""Checks of a function that creates a weight column and a bias."""

from typing import Any

import torch
from torch import Tensor

from exercises._shared import stats
from grader.checks import expect, fail

MANY_INPUTS = 2500  # enough to measure a deviation to within 10%


def tracking_mistakes(flags: list[tuple[bool, bool]]) -> list[str]:
    """From each parameter's requires_grad and is_leaf."""
    untracked = not all(tracked for tracked, _ in flags)
    return ["no-grad-tracking"] * untracked + ["not-a-leaf"] * (not all(leaf for _, leaf in flags))


def create(student: Any, inputs: int, *dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    student.given(num_inputs=inputs, **{"dtype": chosen for chosen in dtype})
    w, b = expect(student.call(inputs, *dtype), "the result").sequence(2)
    return expect(w, "w").tensor((inputs, 1)), expect(b, "b").tensor((1,))


def check_values(student: Any, inputs: int, *dtype: torch.dtype) -> None:
    w, b = create(student, inputs, *dtype)
    if not w.isfinite().all():
        fail("w contains NaN or infinity.", actual=w)
    stats.expect_normal(w.detach(), 0.01, "the weights", "wrong-init-spread")
    if b.item() != 0:
        fail("The bias should start at exactly zero.", expected=0.0, actual=b.item())


def check_trainable(student: Any, inputs: int, *dtype: torch.dtype) -> None:
    w, b = create(student, inputs, *dtype)
    wanted = dtype[0] if dtype else torch.float32
    mistakes = tracking_mistakes([(p.requires_grad, p.is_leaf) for p in (w, b)])
    if mistakes or not w.dtype == b.dtype == wanted:
        states = [f"{p.dtype}, requires_grad={p.requires_grad}, is_leaf={p.is_leaf}" for p in (w, b)]
        fail(
            "Both parameters should be leaves of the requested dtype that require grad.",
            expected=f"{wanted}, requires_grad=True, is_leaf=True",
            actual="w: {}\nb: {}".format(*states),
            mistakes=mistakes + ["ignores-dtype"] * (not w.dtype == b.dtype == wanted),
        )
