"""One call that is compared: what is sent, and how two outcomes of it differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import torch

from grader.checks.differences import differences
from grader.checks.failures import NOTHING, Failure
from grader.checks.observing import Outcome, Spot
from grader.checks.structure import leaves, members
from grader.checks.subjects import AFTER_CALL, CODE, GRADIENT, NAMED, THE_RESULT, Subject
from grader.checks.tolerance import Margins, Tolerance, as_numbers, rtol_of
from grader.sandbox.arguments import pack_arguments, unpack_arguments
from grader.sandbox.packed import Opaque
from grader.sandbox.wire import Probe, Run

BACKWARD_ONLY = (
    "The result is right, but its gradient is wrong. "
    "To test it, the check gives each entry of the result a random weight."
)
NO_GRADIENT = (
    "The result is right, but no gradient flows back to `{name}`. "
    "Look for `detach()`, `item()`, `no_grad`, NumPy, or a new tensor that is made from numbers."
)
WRONG_VALUE = "This is not the right value."


class ReferenceFault(Exception):
    """The author's error. As after any error in a check, the step then has no score."""


@dataclass(frozen=True)
class Call:
    observer: Probe
    arguments: bytes  # the positional ones and the keywords, as they were when the call was made
    seed: int
    tolerance: Tolerance
    names: Sequence[str]  # of all the arguments
    is_probe: bool
    is_value: bool  # so the right result is the whole answer
    rounding: Mapping[str, float] = field(default_factory=dict)  # by place, once it has been measured

    def request(self, right: Outcome | None) -> Run:
        """For the reference, or else for code that is compared with the reference's outcome."""
        wanted = right.differentiated if right else None
        return Run(self.observer, pack_arguments(((self.arguments, self.seed, wanted), {})), self.seed)

    @cached_property
    def inputs(self) -> list[Any]:
        arguments, keywords = unpack_arguments(self.arguments)
        return [*arguments, *keywords.values()]


@dataclass(frozen=True)
class Comparison:
    call: Call
    right: Outcome
    outcome: Outcome | None  # the answer's, unless it raised
    has_failed: bool


def read_outcome(reply: object) -> Outcome:
    return msgspec.convert(reply, Outcome)


def refuse_opaque(right: Outcome) -> None:
    for part in leaves((right.result, right.changed)):
        if isinstance(part, Opaque):
            raise ReferenceFault(
                f"The reference gives a value of type {part.type}, which cannot be compared. "
                "Use a probe that turns it into plain data."
            )


def is_blank(outcome: Outcome | None) -> bool:
    """It raised, or gave nothing but None, NaN and infinity. Countless mistakes do that."""
    if outcome is None:
        return True
    return not outcome.changed and all(part is None or _is_lost(part) for part in leaves(outcome.result))


def tells_mistake(outcome: Outcome | None, is_right_elsewhere: bool) -> bool:
    """Whether a wrong outcome says which mistake it is. An overflow does, beside inputs that go well."""
    if not is_blank(outcome):
        return True
    return is_right_elsewhere and outcome is not None and any(map(_is_lost, leaves(outcome.result)))


def _is_lost(part: object) -> bool:
    if not rtol_of(part):
        return False
    numbers = as_numbers(part)
    return numbers.size > 0 and not np.isfinite(numbers).any()


def places(outcome: Outcome) -> Iterator[tuple[str, Any]]:
    """All that is compared, each by the `place` of its Subject."""
    yield from _places_in(outcome.result, "result")
    for number, value in outcome.changed.items():
        yield from _places_in(value, f"argument{number}")
    for spot, (_, grad) in outcome.left.items():
        yield _place("grad", spot), grad
    for spot, gradient in outcome.gradients.items():
        yield _place("gradient", spot), gradient


def _places_in(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    inner = members(value)
    if inner is None:
        yield place, value
        return
    for step, item in inner.items():
        yield from _places_in(item, place + step)


def _place(kind: str, spot: Spot) -> str:
    return f"{kind}{spot[0]}{spot[1]}"


def first_difference(call: Call, expected: Outcome, actual: Outcome, loosely: bool = False) -> Failure | None:
    margins = Margins(call.tolerance, call.inputs, call.rounding, loosely)
    failure = next(_differences(call, expected, actual, margins), None)
    if failure and call.is_value:
        return Failure(WRONG_VALUE, NOTHING, actual.result)
    return failure


def are_alike(calls: Sequence[Call], first: Sequence[Outcome], second: Sequence[Outcome]) -> bool:
    """Whether two runs of the reference have had the same outcomes."""
    return len(first) == len(second) and all(
        one.left.keys() == other.left.keys() and not first_difference(call, one, other)
        for call, one, other in zip(calls, first, second, strict=True)
    )


def _differences(call: Call, expected: Outcome, actual: Outcome, margins: Margins) -> Iterator[Failure]:
    yield from _in_result(call, expected.result, actual.result, margins)
    yield from _in_arguments(call, expected, actual, margins)
    for spot, (requires_grad, grad) in expected.left.items():
        name, (still_requires, their_grad) = _name(call, spot), actual.left[spot]
        if requires_grad != still_requires:
            yield Failure(f"After the call, `{name}.requires_grad` should be {requires_grad}.")
        subject = Subject(f"{name}.grad", AFTER_CALL, place=_place("grad", spot))
        yield from differences(*_with_zeros(grad, their_grad), subject, margins)
    for spot, gradient in expected.gradients.items():
        name, theirs = _name(call, spot), actual.gradients.get(spot)
        subject = Subject(name, GRADIENT, place=_place("gradient", spot))
        for failure in differences(*_with_zeros(gradient, theirs), subject, margins):
            if theirs is None:
                yield Failure(NO_GRADIENT.format(name=name))
            else:
                yield Failure(f"{BACKWARD_ONLY} {failure}", failure.expected, failure.actual)


def _in_result(call: Call, expected: Any, actual: Any, margins: Margins) -> Iterator[Failure]:
    """A probe can name what it returns, by the keys of a dict."""
    is_named = call.is_probe and isinstance(expected, dict) and all(isinstance(key, str) for key in expected)
    if is_named and isinstance(actual, dict) and expected.keys() == actual.keys():
        for key in expected:
            subject = Subject(key, NAMED if " " in key else CODE, place=f"result[{key!r}]")
            yield from differences(expected[key], actual[key], subject, margins)
    else:
        yield from differences(expected, actual, THE_RESULT, margins)


def _in_arguments(call: Call, expected: Outcome, actual: Outcome, margins: Margins) -> Iterator[Failure]:
    for number, name in enumerate(call.names):
        if number not in expected.changed and number not in actual.changed:
            continue
        before = call.inputs[number]
        wanted, given = expected.changed.get(number, before), actual.changed.get(number, before)
        subject = Subject(name, AFTER_CALL, place=f"argument{number}")
        for failure in differences(wanted, given, subject, margins):
            if number not in expected.changed:
                message = f"Your code changes its argument `{name}`, which should stay as it is."
            elif number not in actual.changed:
                message = f"Your code should change `{name}` in place, but it is the same after the call."
            else:
                message = str(failure)
            yield Failure(message, failure.expected, failure.actual)


def _name(call: Call, spot: Spot) -> str:
    return call.names[spot[0]] + spot[1]


def _with_zeros(first: Any, second: Any) -> tuple[Any, Any]:
    """No gradient at all is as good as one of zeros."""
    if first is None and isinstance(second, torch.Tensor):
        return torch.zeros_like(second), second
    if second is None and isinstance(first, torch.Tensor):
        return first, torch.zeros_like(first)
    return first, second
