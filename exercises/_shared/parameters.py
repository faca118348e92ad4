"""Checks of a function that creates a weight column and a bias."""

import torch
from torch import Tensor

from exercises._shared import stats
from exercises._shared.evidence import evident
from grader.checks import Student, expect, fail

MANY_INPUTS = 2500  # enough to measure a deviation to within 10%


def tracking_mistakes(params: list[Tensor]) -> list[str]:
    found = {
        "no-grad-tracking": not all(p.requires_grad for p in params),
        "not-a-leaf": not all(p.is_leaf for p in params),
    }
    return evident(found)


def create(student: Student, inputs: int, *dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    w, b = expect(student.call(inputs, *dtype), "the result").sequence(2)
    return expect(w, "w").tensor((inputs, 1)), expect(b, "b").tensor((1,))


def check_values(student: Student, inputs: int, *dtype: torch.dtype) -> None:
    w, b = create(student, inputs, *dtype)
    if not w.isfinite().all():
        fail("w contains NaN or infinity.", actual=w)
    stats.expect_normal(w.detach(), 0.01, "the weights", "wrong-init-spread")
    if b.item() != 0:
        fail("The bias should start at exactly zero.", expected=0.0, actual=b.item())


def check_trainable(student: Student, inputs: int, *dtype: torch.dtype) -> None:
    w, b = create(student, inputs, *dtype)
    wanted = dtype[0] if dtype else torch.float32
    mistakes = tracking_mistakes([w, b]) + ["ignores-dtype"] * (not w.dtype == b.dtype == wanted)
    if mistakes:
        states = [f"{p.dtype}, requires_grad={p.requires_grad}, is_leaf={p.is_leaf}" for p in (w, b)]
        fail(
            "Both parameters should be leaves of the requested dtype that require grad.",
            expected=f"{wanted}, requires_grad=True, is_leaf=True",
            actual="w: {}\nb: {}".format(*states),
            mistakes=mistakes,
        )
