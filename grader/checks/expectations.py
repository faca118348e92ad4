"""Comparisons that look at type, shape and dtype before values, and can name a mistake."""

import sys
from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import EllipsisType, MappingProxyType
from typing import Any, NoReturn

import numpy as np
import torch

from grader.checks.failures import Failure, fail, gave, ordinary, show, wrong_dtype, wrong_shape, wrong_value
from grader.checks.subjects import THE_RESULT, Subject, as_subject
from grader.sandbox.records import fields_of, is_named_tuple, is_record
from grader.sandbox.tensors import NUMPY_DTYPES

Mistakes = Mapping[Any, Any]  # an id, or a tuple of ids, to what that mistake would produce
GivenTolerance = tuple[float | None, float | None, bool]  # rtol, atol and equal_nan
NONE: Mistakes = MappingProxyType({})
RTOL, ATOL = 1e-4, 1e-5
COARSE_RTOL = {torch.float16: 1e-3, torch.bfloat16: 1.6e-2}  # torch's own, where RTOL is finer than the dtype
_EXACT = (str, set, frozenset, slice, EllipsisType, torch.dtype, torch.device, np.dtype)
# What stands under "Expected", and the sentence.
_WANTED = {
    "tensor": ("a tensor", "Your code should give a tensor."),
    "array": ("a NumPy array", "Your code should give a NumPy array."),
    "sequence": ("a list or tuple", "Your code should give a list or tuple."),
    "sized": (
        "a list or tuple of length {length}",
        "Your code should give a list or tuple of length {length}.",
    ),
    "number": ("a number", "Your code should give a number."),
    "real": ("a Python number", "Your code should give a Python number."),
    "dataclass": ("a dataclass", "Your code should give a dataclass."),
    "dict": ("a dictionary", "Your code should give a dictionary."),
}


def close(
    a: object, b: object, rtol: float | None = None, atol: float | None = None, equal_nan: bool = False
) -> bool:
    """Whether torch.testing.assert_close(a, b, check_dtype=False) holds, with our default tolerances.

    Of what torch does not compare, dataclasses go field by field, and the rest has to be equal.
    """
    if a is None or b is None:
        return a is b
    if _is_exact(a) or _is_exact(b):
        return _equal(a, b)
    if is_record(a) and is_record(b):
        a, b = fields_of(a), fields_of(b)
    if isinstance(a, Sequence) and isinstance(b, Sequence):
        return len(a) == len(b) and all(close(x, y, rtol, atol, equal_nan) for x, y in zip(a, b, strict=True))
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(close(a[key], b[key], rtol, atol, equal_nan) for key in a)
    if isinstance(a, int) and isinstance(b, int):  # which may be too long for a tensor
        return a == b or abs(a - b) <= Fraction(atol or 0) + Fraction(rtol or 0) * abs(b)
    first, second = _as_tensor(a), _as_tensor(b)
    if first is None or second is None or first.shape != second.shape:
        return False
    if _is_dense(first) and _is_dense(second):
        return bool(_close_entries(first, second, rtol, atol, equal_nan).all())
    # Here torch also compares how the values are stored.
    rtol, atol = _tolerances(first, second, rtol, atol)
    try:
        torch.testing.assert_close(
            first, second, rtol=rtol, atol=atol, equal_nan=equal_nan, check_dtype=False
        )
    except AssertionError:
        return False
    return True


def as_array(values: torch.Tensor) -> np.ndarray:
    """A copy in float64. On inputs as small as a check's, NumPy is quicker than torch."""
    return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True).real.astype(float)


def expect(value: object, name: str | Subject = THE_RESULT) -> "Expectation":
    return Expectation(value, as_subject(name))


class Expectation:
    def __init__(self, value: object, subject: Subject) -> None:
        self.value, self.subject = value, subject

    def tensor(
        self, shape: Sequence[int] | None = None, dtype: torch.dtype | None = None, mistakes: Mistakes = NONE
    ) -> torch.Tensor:
        """`mistakes` maps ids to the wrong shapes that prove them."""
        value = self.value
        if not isinstance(value, torch.Tensor):
            self._wrong_type("tensor", torch.Tensor)
        if shape is not None and value.shape != tuple(shape):
            fail(
                self.subject.says(wrong_shape(shape, value.shape)),
                expected=f"a tensor of shape {tuple(shape)}",
                actual=value,
                mistakes=_ids([key for key, wrong in mistakes.items() if value.shape == tuple(wrong)]),
            )
        if dtype is not None and value.dtype != dtype:
            fail(self.subject.says(wrong_dtype(dtype, value.dtype)), expected=dtype, actual=value)
        return value

    def array(self, shape: Sequence[int] | None = None, dtype: Any = None) -> np.ndarray:
        value = self.value
        if not isinstance(value, np.ndarray):
            self._wrong_type("array")
        if shape is not None and value.shape != tuple(shape):
            wanted = f"a NumPy array of shape {tuple(shape)}"
            fail(self.subject.says(wrong_shape(shape, value.shape)), expected=wanted, actual=value)
        if dtype is not None and value.dtype != dtype:
            dtype = np.dtype(dtype)
            fail(self.subject.says(wrong_dtype(dtype, value.dtype)), expected=dtype, actual=value)
        return value

    def sequence(self, length: int | None = None) -> Sequence[Any]:
        if not isinstance(self.value, list | tuple) or length not in (None, len(self.value)):
            self._wrong_type("sequence" if length is None else "sized", tuple, length)
        return self.value

    def number(self) -> float:
        return float(self._real())

    def close_to(
        self,
        expected: object,
        rtol: float | None = None,
        atol: float | None = None,
        mistakes: Mistakes = NONE,
        equal_nan: bool = False,
    ) -> None:
        """`mistakes` maps ids to the wrong values that prove them; the first that fits is named."""
        tolerance = rtol, atol, equal_nan
        self._require_kind_of(expected)
        try:
            self._compare(expected, tolerance)
        except Failure as failure:
            fitting = [key for key, wrong in mistakes.items() if close(self.value, wrong, *tolerance)]
            raise failure.named(*_ids(fitting)) from None

    def _require_kind_of(self, expected: object) -> None:
        value = self.value
        if isinstance(expected, torch.Tensor):
            if self.tensor().shape == expected.shape:
                self.tensor(dtype=expected.dtype)
        elif isinstance(expected, np.ndarray):
            if self.array().shape == expected.shape and not _is_exact(expected):
                self.array(dtype=expected.dtype)
        elif isinstance(expected, np.number | np.bool_):
            if not isinstance(value, np.number | np.bool_ | int | float | complex):
                self._wrong_type("number")
        elif isinstance(expected, int | float | complex):
            is_alike = isinstance(expected, bool | complex) and isinstance(value, type(expected))
            if not is_alike:
                self._real()

    def _compare(self, expected: Any, tolerance: GivenTolerance) -> None:
        value: Any = self.value
        if (parts := self._parts(expected)) is not None:
            for part, wanted in parts:
                part._require_kind_of(wanted)
                part._compare(wanted, tolerance)
        elif not close(value, expected, *tolerance):
            fail(self.subject.says(self._difference(expected, tolerance)), expected=expected, actual=value)

    def _parts(self, expected: Any) -> list[tuple["Expectation", object]] | None:
        """Each part of the value with what it should be, or None if `expected` has no parts."""
        value: Any = self.value
        has_fields = is_named_tuple(expected) or is_record(expected)
        if isinstance(expected, list | tuple):
            self.sequence(len(expected))
            labels = list(fields_of(expected)) if is_named_tuple(expected) else range(len(expected))
            value, expected = (dict(zip(labels, each, strict=True)) for each in (value, expected))
        elif is_record(expected):
            if not is_record(value):
                self._wrong_type("dataclass")
            value, expected = fields_of(value), fields_of(expected)
        elif not isinstance(expected, Mapping):
            return None
        elif not isinstance(value, Mapping):
            self._wrong_type("dict")
        for key in expected:
            if key not in value:
                message = self.subject.says(f"The key {show(key, 1)} is missing.")
                fail(message, expected=list(expected), actual=list(value))
        for key in value:
            if key not in expected:
                message = self.subject.says(f"The key {show(key, 1):.80} should not be there.")
                fail(message, expected=list(expected), actual=list(value))
        return [
            (
                Expectation(value[key], self.subject.at(f".{key}" if has_fields else f"[{show(key, 1)}]")),
                wanted,
            )
            for key, wanted in expected.items()
        ]

    def _difference(self, expected: Any, tolerance: GivenTolerance) -> str:
        value: Any = self.value
        if not isinstance(expected, torch.Tensor | np.ndarray) or _is_exact(expected):
            return wrong_value(_digits(expected), _digits(value))
        if value.shape != expected.shape:
            return wrong_shape(expected.shape, value.shape)
        given, wanted = _as_tensor(value), _as_tensor(expected)
        if given is None or wanted is None:
            raise TypeError(f"Arrays of {expected.dtype} cannot be compared.")
        if (right := _close_entries(given, wanted, *tolerance)).all():
            return "The values are right, but they are stored in the wrong way."
        return _largest_difference(ordinary(given), ordinary(wanted), right)

    def _real(self) -> float:
        if not isinstance(self.value, int | float) or isinstance(self.value, bool):
            self._wrong_type("real", float)
        return self.value

    def _wrong_type(self, wanted: str, kind: type = object, length: int | None = None) -> NoReturn:
        label, sentence = (text.format(length=length) for text in _WANTED[wanted])
        failure = Failure(self.subject.says(sentence, gave(self.value)), label, self.value)
        failure.wanted_type = kind
        raise failure


def _ids(fitting: list[Any]) -> Sequence[str]:
    return () if not fitting else (fitting[0],) if isinstance(fitting[0], str) else fitting[0]


def _is_exact(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "SUmM"
    return isinstance(value, _EXACT)


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.dtype.kind == b.dtype.kind and np.array_equal(a, b)
    if isinstance(a, slice) and isinstance(b, slice):
        return close((a.start, a.stop, a.step), (b.start, b.stop, b.step))
    kinds = (set | frozenset, bytes, np.datetime64, np.timedelta64, *_EXACT)
    return any(isinstance(a, kind) and isinstance(b, kind) for kind in kinds) and bool(a == b)


def _as_tensor(value: object) -> torch.Tensor | None:
    if isinstance(value, torch.Tensor):
        return value.detach()
    if isinstance(value, int) and value.bit_length() >= 64:
        value = float(value) if abs(value) <= sys.float_info.max else None
    if isinstance(value, int | float | complex | np.ndarray | np.generic):
        array = np.array(value)  # which keeps a Python float's 64 bits
        return torch.from_numpy(array) if array.dtype.name in NUMPY_DTYPES else None
    return None


def _close_entries(
    a: torch.Tensor, b: torch.Tensor, rtol: float | None, atol: float | None, equal_nan: bool
) -> torch.Tensor:
    rtol, atol = _tolerances(a, b, rtol, atol)
    a, b = ordinary(a), ordinary(b)
    if a.dtype != b.dtype:  # torch does not promote its wider unsigned integers
        a, b = (t.long() if t.dtype in (torch.uint16, torch.uint32, torch.uint64) else t for t in (a, b))
    dtype = torch.promote_types(a.dtype, b.dtype)
    return torch.isclose(a.to(dtype), b.to(dtype), rtol, atol, equal_nan)


def _tolerances(
    a: torch.Tensor, b: torch.Tensor, rtol: float | None, atol: float | None
) -> tuple[float, float]:
    inexact = any(t.is_floating_point() or t.is_complex() or t.is_quantized for t in (a, b))
    if rtol is None:
        rtol = max(COARSE_RTOL.get(t.dtype, RTOL) for t in (a, b)) if inexact else 0
    if atol is None:
        atol = ATOL if inexact else 0
    return rtol, atol


def _is_dense(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_meta)


def _largest_difference(value: torch.Tensor, expected: torch.Tensor, right: torch.Tensor) -> str:
    differences = value.detach().to(torch.complex128) - expected.detach().to(torch.complex128)
    distances = differences.abs().nan_to_num(float("inf"))
    flat = distances.masked_fill(right, -1).argmax()
    index = [int(i) for i in torch.unravel_index(flat, value.shape)]
    wanted, given = (_digits(tensor.flatten()[flat].item()) for tensor in (expected, value))
    return wrong_value(wanted, given, index)


def _digits(value: object) -> str:
    if isinstance(value, int | np.integer | np.bool_):
        return str(value)
    return f"{value:.6g}" if isinstance(value, float | complex | np.inexact) else f"{show(value, 1):.200}"
