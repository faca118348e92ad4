"""Random values, where no one output is right. A right answer fails a check less than once in 10^8 runs."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import Any

import numpy as np
import torch

from grader.checks.expectations import expect
from grader.checks.failures import fail
from grader.checks.library.calls import copied, fresh_inputs, is_float, prepare, run_text, showing
from grader.checks.library.statistics import SIGMAS, count_distinct, counts_fit, spread, spread_fits
from grader.checks.recordable import recordable
from grader.checks.student import Student
from grader.checks.subjects import Subject, as_subject
from grader.checks.tolerance import as_numbers
from grader.errors import UsageError

DRAWS = 20_000  # with these, a standard deviation may be 3.5% off
MOST_CALLS = 200
BELL_EDGES = (-2, -1, -0.5, 0, 0.5, 1, 2)
BELL_CHANCES = np.diff([0, *map(NormalDist().cdf, BELL_EDGES), 1]).tolist()
UNIFORM_BINS = 8
_VALUES = Subject("values", whole="Something is wrong with the random values.")


@recordable
def check_normal(
    student: Student,
    call: str,
    /,
    *,
    mean: float = 0,
    std: float,
    mistakes: Sequence[str] = (),
    **inputs: Any,
) -> None:
    """`call` is as "Linear(200, 100).weight". `mistakes` are named if the standard deviation is wrong."""
    with showing(student, call, inputs):
        expect_normal(_draw(student, call, inputs), _VALUES, mean=mean, std=std, mistakes=mistakes)


@recordable
def check_uniform(
    student: Student, call: str, /, *, low: float, high: float, mistakes: Sequence[str] = (), **inputs: Any
) -> None:
    """`mistakes` are named if the range is wrong."""
    with showing(student, call, inputs):
        values = _draw(student, call, inputs)
        _refuse_repeats(values, _VALUES)
        places = (values - low) / (high - low)
        # All n draws miss a strip of width w with chance (1 - w)^n, which is below exp(-nw).
        strip, rounding = SIGMAS**2 / 2 / len(values), 1e-6 * max(abs(low), abs(high)) / (high - low)
        if not all(-rounding <= gap <= strip + rounding for gap in (places.min(), 1 - places.max())):
            message = f"The values should fill the range from {low:.4g} to {high:.4g}."
            fail(message, actual=f"from {values.min():.4g} to {values.max():.4g}", mistakes=mistakes)
        counts = np.histogram(places.clip(0, 1), UNIFORM_BINS, (0, 1))[0].tolist()
        if not counts_fit(counts, [1 / UNIFORM_BINS] * UNIFORM_BINS):
            fail("The values have the right range, but some parts of it come up more often than others.")


def expect_normal(
    values: np.ndarray, what: str | Subject, *, mean: float = 0, std: float, mistakes: Sequence[str] = ()
) -> None:
    """Fails unless the values could be separate normal draws. `what` names them, as "the noise"."""
    values, subject = values.ravel(), as_subject(what)
    found = values.sum() / len(values)

    def evidence() -> dict[str, Any]:
        actual = f"mean {found:.2g}, standard deviation {spread(values):.3g}"
        return {"expected": f"mean {mean:.4g}, standard deviation {std:.4g}", "actual": actual}

    _refuse_repeats(values, subject)  # a few repeated draws can have any spread, so this goes first
    if not spread_fits(values, std):
        fail(subject.says(f"The standard deviation should be {std:.4g}."), **evidence(), mistakes=mistakes)
    if abs(found - mean) > SIGMAS * std / math.sqrt(len(values)):
        fail(subject.says(f"The mean should be {mean:.4g}."), **evidence())
    below = [0, *(int(np.count_nonzero(values <= mean + edge * std)) for edge in BELL_EDGES), len(values)]
    if not counts_fit([high - low for low, high in pairwise(below)], BELL_CHANCES):
        fail(
            subject.says("The mean and the standard deviation are right, but the distribution is not normal.")
        )


@recordable
def check_dropout(
    student: Student,
    call: str,
    /,
    *,
    p: float,
    wrong_rate: Sequence[str] = (),
    wrong_scale: Sequence[str] = (),
    same_mask: Sequence[str] = (),
    **inputs: Any,
) -> None:
    """`call` is as "Dropout(p)(x)". The check supplies `x`, and `p`, the chance that an entry is dropped."""
    if not 0 < p < 1:
        raise UsageError("check_dropout needs a `p` between 0 and 1. Compare the ends with the reference.")
    inputs = {"x": torch.randn(100, 100), "p": p} | inputs
    x = as_numbers(inputs["x"])
    if x.ndim < 2 or min(x.shape[0], x.shape[-1]) < 2:
        raise UsageError("check_dropout needs an `x` with several rows and columns.")
    with showing(student, call, inputs):
        outputs = [_numbers(each, x.shape) for each in student.run(_twice, call, inputs)]
        first, second = (output == 0 for output in outputs)
        counted = x != 0
        pairs = {
            "Each call should drop different entries.": (first, second, counted),
            "Each row should drop its own entries.": _halves(first, counted, 0),
            "Each column should drop its own entries.": _halves(first, counted, -1),
        }
        for message, (one, other, valid) in pairs.items():
            if 0 < first[counted].mean() < 1 and (one == other)[valid].all() and _surely_differ(valid, p):
                fail(message, mistakes=same_mask)
        if not _has_rate(np.concatenate([first[counted], second[counted]]), p):
            message = f"About {p:.0%} of the entries should become zero, but {first[counted].mean():.0%} did."
            fail(
                message, mistakes=wrong_rate if first[counted].any() else ()
            )  # a shift leaves no zero either
        for message, (one, other, valid) in pairs.items():
            if not _has_rate((one & other)[valid], p * p):
                fail(message, mistakes=same_mask)
        for output in outputs:
            kept = counted & (output != 0)
            factors = output[kept] / x[kept]
            if not np.allclose(factors, 1 / (1 - p), rtol=1e-4):
                message = f"An entry that is kept should be multiplied by {1 / (1 - p):.4g}."
                is_one_factor = np.allclose(factors, factors[0], rtol=1e-4)
                actual = (
                    f"it is multiplied by {factors[0]:.4g}"
                    if is_one_factor
                    else "the factor is not always the same"
                )
                fail(message, actual=actual, mistakes=wrong_scale if is_one_factor else ())


def _halves(dropped: np.ndarray, counted: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Neighbours along the axis, in pairs that share no entry, and which of the pairs count."""
    even = np.arange(0, dropped.shape[axis] - 1, 2)
    valid = counted.take(even, axis) & counted.take(even + 1, axis)
    return dropped.take(even, axis), dropped.take(even + 1, axis), valid


def _surely_differ(valid: np.ndarray, p: float) -> bool:
    """Whether so many independent pairs are next to never all alike."""
    return bool(-valid.sum() * math.log(1 - 2 * p * (1 - p)) > SIGMAS**2 / 2)


def _has_rate(events: np.ndarray, chance: float) -> bool:
    return counts_fit([int(events.sum()), int((~events).sum())], [chance, 1 - chance])


def _refuse_repeats(values: np.ndarray, subject: Subject) -> None:
    """Even in float32, fewer than 1 in 1,000 of a few thousand draws repeat by chance."""
    if 1 < count_distinct(values[:1000]) < 0.9 * len(values[:1000]) - 10:
        fail(
            subject.says("The same numbers come up again and again. Each value needs its own random number.")
        )


def _numbers(value: Any, shape: Sequence[int] | None = None) -> np.ndarray:
    if isinstance(value, np.ndarray):
        expect(value).array(shape)
    elif not isinstance(value, float):
        expect(value).tensor(shape)
    numbers = as_numbers(value)
    if numbers.dtype.kind != "f" or not numbers.size or not np.isfinite(numbers).all():
        fail("The result should hold floats, and none of them may be NaN or infinity.", actual=value)
    return numbers


def _draw(student: Student, call: str, inputs: dict[str, Any]) -> np.ndarray:
    results = [_numbers(each).ravel() for each in student.run(_repeat, call, inputs, DRAWS, MOST_CALLS)]
    if results[0].size > 3 and count_distinct(results[0]) > 1 and np.array_equal(results[0], results[1]):
        fail("Two calls gave the same values. Each call needs new random numbers.")
    return np.concatenate(results)


def _repeat(code: Any, call: str, inputs: dict[str, Any], draws: int, most: int) -> list[Any]:
    results: list[Any] = []
    while len(results) < 2 or draws > 0 and len(results) < most:
        results.append(copied(run_text(code, call, fresh_inputs(inputs, False))))
        draws -= int(np.prod(results[-1].shape)) if is_float(results[-1]) else 1
    return results


def _twice(code: Any, call: str, inputs: dict[str, Any]) -> list[Any]:
    forward = prepare(code, call, inputs)[1]
    return [copied(forward(fresh_inputs(inputs, False))) for _ in range(2)]
