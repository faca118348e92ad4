"""Walks two values side by side, and words the first place at which they differ."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from grader.checks.failures import Failure, gave, should_give, show, wrong_dtype, wrong_shape, wrong_value
from grader.checks.patterns import shape_pattern, value_pattern
from grader.checks.structure import lasting_text, members
from grader.checks.subjects import Subject
from grader.checks.tolerance import Margins, agree, as_numbers
from grader.sandbox.packed import Opaque
from grader.sandbox.records import is_record

_MANY_KEYS = 100
# Each kind may stand for the others of its line. A bool is an int to Python, so it comes first.
_KINDS: tuple[Any, ...] = (
    torch.Tensor,
    np.ndarray,
    bool | np.bool_,
    int | np.integer,
    float | np.floating,
    complex | np.complexfloating,
    list | tuple,
    dict,
    set | frozenset,
)


def differences(expected: Any, actual: Any, subject: Subject, margins: Margins) -> Iterator[Failure]:
    def failure(*details: str, about: Subject = subject) -> Failure:
        return Failure(about.says(*details), _quoted(expected), _quoted(actual))

    if fact := subject.fact(expected, actual):
        if not _is_equal(expected, actual):
            yield Failure(fact)
    elif not _is_of_kind(expected, actual):
        yield failure(should_give(expected), gave(actual))
    elif _has_other_length(expected, actual):
        yield failure(f"The length should be {len(expected)}, but it is {len(actual)}.")
    elif (ours := members(expected)) is not None:
        theirs = members(actual, like=expected) or {}
        if missing := [name for name in ours if name not in theirs]:
            yield failure("It is missing.", about=subject.at(missing[0]))
        if extra := [name for name in theirs if name not in ours]:
            yield failure("It should not be there.", about=subject.at(extra[0][:80]))
        for name in filter(theirs.__contains__, ours):
            yield from differences(ours[name], theirs[name], subject.at(name), margins)
    elif _is_numeric(expected):
        if message := _numeric_difference(expected, actual, subject, margins):
            yield failure(message)
    elif not _is_equal(expected, actual):
        yield failure(wrong_value(show(expected, 1)[:200], show(actual, 1)[:200]))


def _has_other_length(expected: Any, actual: Any) -> bool:
    """Of a dict, a key that is missing or extra says more, unless there are very many."""
    if isinstance(expected, dict):
        return len(actual) > len(expected) + _MANY_KEYS
    return isinstance(expected, list | tuple | deque) and len(actual) != len(expected)


def _is_of_kind(expected: object, actual: Any) -> bool:
    wanted, given = _kind(expected), _kind(actual)
    if wanted == float | np.floating and given == int | np.integer:  # as sum([]) gives 0
        return abs(int(actual)) < 2**63
    return bool(wanted == given)


def _kind(value: object) -> Any:
    if is_record(value):  # each side has a class of its own
        return dataclass
    return next((kind for kind in _KINDS if isinstance(value, kind)), type(value))


def _is_numeric(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biufc"
    return isinstance(value, torch.Tensor | float | complex) or type(value) is int and abs(value) < 2**63


def _is_equal(expected: Any, actual: Any) -> bool:
    if isinstance(expected, Opaque):  # a sample's
        return lasting_text(expected) == lasting_text(actual)
    if isinstance(expected, np.ndarray):
        return np.array_equal(expected, actual)
    return bool(expected == actual)


def _numeric_difference(expected: Any, actual: Any, subject: Subject, margins: Margins) -> str:
    right, given = as_numbers(expected), as_numbers(actual)
    if given.dtype.kind not in "biufc":
        return "Your code gave something that cannot be compared as numbers."
    if right.shape != given.shape:
        pattern = shape_pattern(right, given, margins.allowed(expected, subject.place))
        return f"{wrong_shape(right.shape, given.shape)} {pattern}".strip()
    if margins.is_loose and right.dtype.kind == given.dtype.kind == "f":
        right, given = (np.where(np.isinf(each), np.nan, each) for each in (right, given))
    elif isinstance(expected, torch.Tensor | np.ndarray) and expected.dtype != actual.dtype:
        return wrong_dtype(expected.dtype, actual.dtype)
    if np.array_equal(right, given):
        return ""
    allowed = margins.allowed(expected, subject.place)
    fits = agree(right, given, allowed)
    if fits.all():
        return ""
    index = tuple(map(int, np.unravel_index(np.argmin(fits), fits.shape)))
    wanted, got = _told_apart(right[index], given[index])
    pattern = value_pattern(right, given, allowed) if index else _ratio(right, given)
    return f"{wrong_value(wanted, got, index)} {pattern}".strip()


def _ratio(right: np.ndarray, given: np.ndarray) -> str:
    """One number shows a factor only if that is a round one. Small counts have such factors by chance."""
    if right.dtype.kind not in "fc":
        return ""
    ratio = (given / right).real
    if abs(ratio + 1) < 1e-5:
        return "The sign is the opposite of the right one."
    for factor in (ratio, 1 / ratio):
        if 1.5 < factor < 1000 and abs(factor - round(float(factor))) < 1e-4:
            return f"It is scaled: your value is {ratio:.4g} times the right one."
    return ""


def _told_apart(first: np.generic, second: np.generic) -> tuple[str, str]:
    if first.dtype.kind in "fc" and f"{first:.6g}" != f"{second:.6g}":
        return f"{first:.6g}", f"{second:.6g}"
    return str(first), str(second)


def _quoted(value: object) -> object:
    """A failure would take a bare string for a description."""
    return repr(value[:200]) if isinstance(value, str) else value
