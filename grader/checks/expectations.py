"""Comparisons that look at type, shape and dtype before values, and can name a mistake."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NoReturn

import numpy as np
import torch

from grader.checks.failures import describe, fail

Mistakes = Mapping[Any, Any]  # an id, or a tuple of ids, to what that mistake would produce
NONE: Mistakes = MappingProxyType({})


def close(a: object, b: object, rtol: float = 1e-4, atol: float = 1e-5) -> bool:
    """Whether two tensors or numbers have one shape and nearly equal values."""
    first, second = _numeric(a), _numeric(b)
    if first is None or second is None or first.shape != second.shape:
        return False
    # What torch.allclose does, in a quarter of its time.
    near = (abs(first - second) <= atol + rtol * abs(second)) & np.isfinite(second)
    return bool((near | (first == second)).all())


def as_array(values: torch.Tensor) -> np.ndarray:
    """A copy in float64. On inputs as small as a check's, NumPy is quicker than torch."""
    return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True).real.astype(float)


def expect(value: object, name: str = "the result") -> "Expectation":
    return Expectation(value, name)


class Expectation:
    def __init__(self, value: object, name: str) -> None:
        self.value, self.name = value, name

    @property
    def subject(self) -> str:
        """A phrase opens a sentence with a capital, but a variable such as "w" keeps its spelling."""
        return (
            self.name[0].upper() + self.name[1:]
            if self.name.startswith(("the ", "a ", "each "))
            else self.name
        )

    def tensor(
        self, shape: Sequence[int] | None = None, dtype: torch.dtype | None = None, mistakes: Mistakes = NONE
    ) -> torch.Tensor:
        """`mistakes` maps ids to the wrong shapes that prove them."""
        value = self.value
        if not isinstance(value, torch.Tensor):
            self._wrong_type("a tensor")
        if shape is not None and value.shape != tuple(shape):
            fail(
                self._shape_message(value.shape, shape),
                expected=f"a tensor of shape {tuple(shape)}",
                actual=value,
                mistakes=_ids([key for key, wrong in mistakes.items() if value.shape == tuple(wrong)]),
            )
        if dtype is not None and value.dtype != dtype:
            fail(f"The dtype of {self.name} is {value.dtype}, not {dtype}.", expected=dtype, actual=value)
        return value

    def sequence(self, length: int | None = None) -> Sequence[Any]:
        if not isinstance(self.value, list | tuple) or length not in (None, len(self.value)):
            self._wrong_type("a list or tuple" if length is None else f"a list or tuple of {length}")
        return self.value

    def number(self) -> float:
        if not isinstance(self.value, int | float) or isinstance(self.value, bool):
            self._wrong_type("a Python number")
        return float(self.value)

    def close_to(
        self,
        expected: torch.Tensor | float,
        rtol: float = 1e-4,
        atol: float = 1e-5,
        mistakes: Mistakes = NONE,
    ) -> None:
        """`mistakes` maps ids to the wrong values that prove them; the first that fits is named."""
        value: torch.Tensor | float
        if not isinstance(expected, torch.Tensor):
            value = self.number()
            message = f"{self.subject} should be {expected:.6g}, but your code gave {value:.6g}."
        elif (value := self.tensor()).shape != expected.shape:
            message = self._shape_message(value.shape, expected.shape)
        else:
            self.tensor(dtype=expected.dtype)
            message = ""
        if not close(value, expected, rtol, atol):
            fail(
                message or f"{self.subject} should be {_largest_difference(value, expected)}.",
                expected=expected,
                actual=value,
                mistakes=_ids([key for key, wrong in mistakes.items() if close(value, wrong, rtol, atol)]),
            )

    def _shape_message(self, shape: Sequence[int], wanted: Sequence[int]) -> str:
        return f"The shape of {self.name} is {tuple(shape)}, not {tuple(wanted)}."

    def _wrong_type(self, wanted: str) -> NoReturn:
        advice = " Is a `return` missing?" if self.value is None else ""
        message = f"{self.subject} should be {wanted}, not {describe(self.value)}.{advice}"
        fail(message, expected=wanted, actual=self.value)


def _ids(fitting: list[Any]) -> Sequence[str]:
    return () if not fitting else (fitting[0],) if isinstance(fitting[0], str) else fitting[0]


def _numeric(value: object) -> np.ndarray | None:
    if isinstance(value, torch.Tensor) and not value.is_complex():
        return as_array(value)
    return np.array(value, float) if isinstance(value, int | float) else None


def _largest_difference(value: Any, expected: Any) -> str:
    value, expected = value.detach().double(), expected.detach().double()
    flat = (value - expected).abs().nan_to_num(float("inf")).argmax()
    index = [int(i) for i in torch.unravel_index(flat, value.shape)]
    where = f" at {index}" if index else ""
    return f"{expected.flatten()[flat]:.6g}{where}, but your code gave {value.flatten()[flat]:.6g}"
