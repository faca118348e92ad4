"""How a check fails, and how values are shown to the student."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NoReturn, Self

import numpy as np
import torch

from grader.sandbox.packed import Opaque
from grader.sandbox.records import class_name, fields_of, is_named_tuple, is_record
from grader.sandbox.tensors import DTYPE_NAMES
from grader.sandbox.values import type_name
from grader.sandbox.wire import Problem, clip

NOTHING = object()
SHOWN_ITEMS = 12
SORTED_ITEMS = 200


class Failure(AssertionError):
    def __init__(self, message: str, expected: object = NOTHING, actual: object = NOTHING) -> None:
        super().__init__(message)
        self.expected, self.actual = expected, actual
        self.wanted_type: type = type(expected)  # also where `expected` only describes the value
        self.mistakes: list[str] = []
        self.offered: list[str] = []

    def named(self, *mistakes: str) -> Self:
        self.mistakes += mistakes
        return self


class Raised(Failure):
    """The code in the sandbox raised. `line` is the source of the student's line, if there is one."""

    def __init__(self, problem: Problem, line: str) -> None:
        self.kind, self.text, self.line = clip(problem.kind, 80), clip(problem.text, 600), line
        self.problem = problem
        super().__init__(f"{self.kind}: {self.text}" if self.text else self.kind)


def fail(
    message: str,
    *,
    expected: object = NOTHING,
    actual: object = NOTHING,
    mistakes: Iterable[str] = (),
    offered: Iterable[str] = (),
) -> NoReturn:
    """`mistakes` are proved by the evidence; `offered` are causes that it cannot tell apart."""
    failure = Failure(message, expected, actual).named(*mistakes)
    failure.offered += offered
    raise failure


def show(value: object, depth: int = 0, items: int = SHOWN_ITEMS) -> str:
    """A short text for any value. A string on its own is a description, and is shown as it is."""
    if value is NOTHING:
        return ""
    if isinstance(value, torch.Tensor):
        return _show_tensor(value, nested=depth > 0)
    if isinstance(value, Opaque):
        return value.text
    if isinstance(value, str):
        return repr(value[:200]) if depth else value
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, np.ndarray):
        return _show_array(value)
    if isinstance(value, bytes | bytearray):
        return repr(value[:200])
    if isinstance(value, slice):
        return f"slice{show((value.start, value.stop, value.step), depth, items)}"
    if is_named_tuple(value) or is_record(value):
        return _show_fields(value, depth, items) if depth <= 2 else "..."
    if isinstance(value, list | tuple | dict | set | frozenset | deque):
        return _show_collection(value, depth, items) if depth <= 2 else "..."
    return repr(value)


def _show_array(array: np.ndarray) -> str:
    if array.ndim > 3:
        return f"array(shape {array.shape})"
    if array.dtype.kind in "SU" and array.itemsize > 200:
        array = array.astype(f"{array.dtype.kind}50")
    return f"array({_show_numbers(array)})"


def _show_fields(value: object, depth: int, items: int) -> str:
    fields = fields_of(value)
    inner = max(2, items // max(1, len(fields)))
    shown = [f"{name:.80}={show(item, depth + 1, inner)}" for name, item in islice(fields.items(), items)]
    if len(fields) > items:
        shown.append(f"... ({len(fields)} in all)")
    return f"{class_name(value)}({', '.join(shown)})"


def _show_collection(value: Collection[object], depth: int, items: int) -> str:
    inner = max(2, items // max(1, len(value)))  # so that nesting does not multiply the work
    if isinstance(value, dict):
        pairs = islice(value.items(), items)
        shown = [f"{show(key, depth + 1, inner):.80}: {show(item, depth + 1, inner)}" for key, item in pairs]
    elif isinstance(value, set | frozenset):  # whose own order differs from run to run
        shown = sorted(show(item, depth + 1, inner) for item in islice(value, SORTED_ITEMS))[:items]
    else:
        shown = [show(item, depth + 1, inner) for item in islice(value, items)]
    if len(value) > items:
        shown.append(f"... ({len(value)} in all)")
    text = ", ".join(shown)
    if isinstance(value, list | deque):
        return f"[{text}]"
    if isinstance(value, tuple):
        return f"({text},)" if len(value) == 1 else f"({text})"
    return f"{{{text}}}" if value or isinstance(value, dict) else "set()"


def should_give(value: object) -> str:
    """The kind of thing that is right. `gave` follows it."""
    if value is None:
        return "Your code should give None."
    if isinstance(value, torch.Tensor):
        return f"Your code should give a tensor of shape {tuple(value.shape)}."
    if isinstance(value, np.ndarray):
        return f"Your code should give a NumPy array of shape {value.shape}."
    if isinstance(value, list | tuple):
        return f"Your code should give a list or tuple of length {len(value)}."
    return f"Your code should give a value of type `{_shown_type(value)}`."


def gave(value: object) -> str:
    if value is None:
        return "Instead, it gave None."
    if isinstance(value, torch.Tensor):
        return f"Instead, it gave a tensor of shape {tuple(value.shape)}."
    if isinstance(value, np.ndarray):
        return f"Instead, it gave a NumPy array of shape {value.shape}."
    if isinstance(value, list | tuple):
        name = "list" if isinstance(value, list) else "tuple"
        return f"Instead, it gave a `{name}` of length {len(value)}."
    return f"Instead, it gave a value of type `{_shown_type(value)}`."


def _shown_type(value: object) -> str:
    if isinstance(value, Opaque):
        return value.type
    return class_name(value) if is_record(value) else type_name(value)


def wrong_shape(wanted: Sequence[int], given: Sequence[int]) -> str:
    return f"The shape should be {tuple(wanted)}, but it is {tuple(given)}."


def wrong_dtype(wanted: object, given: object) -> str:
    return f"The dtype should be {wanted}, but it is {given}."


def wrong_value(wanted: str, given: str, index: Sequence[int] = ()) -> str:
    if index:
        return f"The value at {list(index)} should be {wanted}, but your code gave {given}."
    return f"The value should be {wanted}, but your code gave {given}."


def ordinary(tensor: torch.Tensor) -> torch.Tensor:
    """The same values in a form that torch can compute with: not sparse, quantized or in 8-bit floats."""
    tensor = tensor.dequantize() if tensor.is_quantized else _dense(tensor)
    return tensor.float() if tensor.is_floating_point() and tensor.itemsize == 1 else tensor


def _dense(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor.layout == torch.strided else tensor.detach().to_dense()


def _show_tensor(tensor: torch.Tensor, nested: bool) -> str:
    facts = f"shape {tuple(tensor.shape)}, {DTYPE_NAMES.get(tensor.dtype, tensor.dtype)}"
    if tensor.dim() > 3 - nested:
        return f"tensor({facts})"
    values = ordinary(tensor)
    array = (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    text = _show_numbers(array)
    if nested or tensor.shape[-1:] == (1,):  # a column would take a line per number
        text = " ".join(text.split())
    if tensor.is_leaf and tensor.grad is not None:
        text += f", grad={_show_tensor(tensor.grad, nested=True)}"
    return f"tensor({text})" if nested else f"{text}\n{facts}"


def _show_numbers(array: np.ndarray) -> str:
    # With four decimals, small numbers would read as zeros.
    is_small = array.dtype.kind == "f" and bool(
        (abs(array) < 1e-3).all() or ((abs(array) < 5e-5) & (array != 0)).any()
    )
    return np.array2string(array, 60, precision=4, separator=", ", threshold=30, suppress_small=not is_small)
