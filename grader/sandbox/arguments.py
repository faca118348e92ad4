"""A check's arguments, on their way to the sandbox. They are pickled, which is safe in this direction only.

Tensors and arrays keep their layout and share what memory they shared. Only the elements that they show are
sent: the rest of their memory may hold the expected answer.
"""

import dataclasses
import functools
import io
import pickle
from collections import Counter, OrderedDict, deque, namedtuple
from typing import Any

import numpy as np
import torch
from numpy.lib.array_utils import byte_bounds

from grader.errors import UsageError
from grader.sandbox import records
from grader.sandbox.packed import Opaque
from grader.sandbox.tensors import bytes_of, is_dense, is_sparse, make_sparse, sparse_parts, with_autograd
from grader.sandbox.values import RETURN_TYPES, type_name

Layout = tuple[int, tuple[int, ...], tuple[int, ...]]  # the offset, the shape and the strides
# Besides None, numbers, text, bytes, lists, tuples, sets and dicts, about which pickle never asks.
PLAIN = (complex, range, slice, type(...), OrderedDict, Counter, deque, torch.Size, torch.dtype, torch.device)
_RETURNED = (torch.Tensor, np.ndarray, np.generic, dict, list, tuple, set, str, int, float)
_ONLY_FOR_MAKING = ("__post_init__", "__class_getitem__", "__getstate__", "__setstate__")


def pack_arguments(value: object) -> bytes:
    packed = io.BytesIO()
    _ArgumentPickler(packed).dump(value)
    return packed.getvalue()


def unpack_arguments(packed: bytes) -> Any:
    """Never for anything that came from a sandbox."""
    return pickle.loads(packed)


class _Memory:
    """Arrives as a block of the same size, for tensors and arrays to fill."""

    def __init__(self, size: int, owner: object) -> None:
        self.size = size
        self.owner = owner  # kept alive, so that no other block gets its address


class _ArgumentPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.blocks: dict[tuple[int, int], _Memory] = {}

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind in PLAIN or id(value) in _MAKER_IDS:
            return NotImplemented  # pickle's own way
        if kind is _Memory:
            return torch.UntypedStorage, (value.size,)
        if kind in (torch.Tensor, torch.nn.Parameter) and _is_sendable(value):
            return self._reduce_tensor(value)
        if kind is np.ndarray and value.dtype == object:
            return _objects, (value.shape, list(value.flat))
        if kind is np.ndarray and _is_simple(value.dtype):
            return self._reduce_array(value)
        if isinstance(value, np.generic) and _is_simple(value.dtype):
            return _scalar, (np.asarray(value),)
        if isinstance(value, np.dtype) and _is_simple(value):
            return np.dtype, (value.str,)
        return _reduce_other(value)

    def _reduce_tensor(self, tensor: torch.Tensor) -> Any:
        if tensor._backward_hooks or tensor._post_accumulate_grad_hooks:
            raise _refusal("a tensor with a hook")
        data = tensor.detach().resolve_conj().resolve_neg()
        parts: tuple[Any, ...]
        if is_sparse(data):
            is_coalesced = data.is_sparse and data.is_coalesced()
            parts = str(data.layout), list(data.shape), sparse_parts(data), is_coalesced
            make: Any = make_sparse
        else:
            layout = data.storage_offset(), tuple(data.shape), data.stride()
            parts = self._memory_of(data), layout, data.dtype, bytes_of(_without_repeats(data))
            make = _dense
        autograd = tensor.requires_grad, tensor.is_leaf, type(tensor) is torch.nn.Parameter
        grad = tensor.grad if tensor.is_leaf or tensor.retains_grad else None  # torch warns of any other
        if grad is None and not (tensor.retains_grad or vars(tensor)):
            return _tensor, (make, parts, *autograd)
        # As state, which pickle sets afterwards, since an attribute may lead back to the tensor.
        state = grad, tensor.retains_grad, vars(tensor)
        return _tensor, (make, parts, *autograd), state, None, None, _attach

    def _reduce_array(self, array: np.ndarray) -> Any:
        owner: Any = array
        while isinstance(owner, np.ndarray) and isinstance(owner.base, np.ndarray | torch.Tensor):
            owner = owner.base
        layout = array.ctypes.data - _extent(owner)[0], array.shape, array.strides
        return _array, (self._memory_of(owner), layout, array.dtype, array.tobytes(), array.flags.writeable)

    def _memory_of(self, owner: torch.Tensor | np.ndarray) -> _Memory:
        start, end = _extent(owner)
        memory = _Memory(end - start, owner)
        return self.blocks.setdefault((start, end), memory) if memory.size else memory


def _reduce_other(value: Any) -> Any:
    kind = type(value)
    if kind is _Twin:
        return _make_class, dataclasses.astuple(value)
    if kind is Opaque:
        return records.recall, (value.type, value.text, value.handle)
    if kind is records.OwnDict:
        return records.remake, ("dict", value._origin, dict(value))
    if kind is records.OwnList:
        return records.remake, ("list", value._origin, list(value))
    if kind in RETURN_TYPES.values():
        return _return_type, (type_name(value), tuple(value))
    if records.is_named_tuple(value) or records.is_record(value):
        form, fields = "named tuple" if isinstance(value, tuple) else "dataclass", records.fields_of(value)
        origin = value._origin if isinstance(value, records.Foreign) else _Twin.of(value)
        return records.remake, (form, origin, fields)
    # As `result.values` or `result.data` gives if an answer returns the wrong type. A UsageError would let
    # that answer stop the whole run.
    if kind is memoryview or isinstance(getattr(value, "__self__", None), _RETURNED):
        raise TypeError(f"The check got a {type_name(value)} where it needs data to pass on.")
    raise _refusal(f"a value of type {type_name(value)}")


@dataclasses.dataclass
class _Twin:
    """Arrives as a class with the name and fields of one of the checks' own, whose code must stay here."""

    name: str
    fields: tuple[str, ...]
    is_tuple: bool
    is_frozen: bool

    @classmethod
    def of(cls, value: Any) -> "_Twin":
        kind = type(value)
        if isinstance(value, tuple):
            twin = cls(kind.__name__, kind._fields, True, True)
        else:
            fields = tuple(field.name for field in dataclasses.fields(value))
            twin = cls(kind.__name__, fields, False, kind.__dataclass_params__.frozen)
        shared = {*dir(_make_class(*dataclasses.astuple(twin))), *twin.fields, *_ONLY_FOR_MAKING}
        for name in sorted(set(dir(kind)) - shared):
            if not name.startswith("_") or callable(getattr(kind, name, None)):
                raise _refusal(f"a {twin.name} whose class has `{name}`")
        return twin


@functools.cache
def _make_class(name: str, fields: tuple[str, ...], is_tuple: bool, is_frozen: bool) -> type:
    """Only from names that a check's author wrote."""
    if is_tuple:
        return namedtuple(name, fields, rename=True)
    return dataclasses.make_dataclass(name, fields, frozen=is_frozen)


def _refusal(what: str) -> UsageError:
    return UsageError(
        f"A check passes {what}, which cannot reach the answer as it is. "
        "Build it in a probe, and call that with student.run."
    )


def _is_sendable(tensor: torch.Tensor) -> bool:
    return is_dense(tensor) or is_sparse(tensor)


def _is_simple(dtype: np.dtype) -> bool:
    """Numbers, text and times, but not objects or records."""
    return dtype.kind in "biufcSUmM"


def _extent(owner: torch.Tensor | np.ndarray) -> tuple[int, int]:
    if isinstance(owner, np.ndarray):
        return byte_bounds(owner)
    storage = owner.untyped_storage()
    return storage.data_ptr(), storage.data_ptr() + storage.nbytes()


def _without_repeats(tensor: torch.Tensor) -> torch.Tensor:
    """An expanded tensor as it was before, since torch refuses to write to one."""
    strides = tensor.stride()
    if 0 not in strides:
        return tensor
    shape = [size if stride else min(size, 1) for size, stride in zip(tensor.shape, strides, strict=True)]
    return tensor.as_strided(shape, strides)


def _dense(memory: torch.UntypedStorage, layout: Layout, dtype: torch.dtype, content: bytes) -> torch.Tensor:
    tensor = torch.empty(0, dtype=dtype).set_(memory, *layout)
    if content:
        shown = _without_repeats(tensor)
        shown.copy_(torch.frombuffer(bytearray(content), dtype=dtype).view(shown.shape))
    return tensor


def _tensor(make: Any, parts: tuple[Any, ...], requires_grad: bool, is_leaf: bool, is_parameter: bool) -> Any:
    if is_parameter:
        return torch.nn.Parameter(make(*parts), requires_grad)
    return with_autograd(make(*parts), requires_grad, is_leaf)


def _attach(tensor: torch.Tensor, state: tuple[torch.Tensor | None, bool, dict[str, object]]) -> None:
    tensor.grad, retains_grad, attributes = state
    if retains_grad:
        tensor.retain_grad()
    vars(tensor).update(attributes)


def _array(
    memory: torch.UntypedStorage, layout: Layout, dtype: np.dtype, content: bytes, writeable: bool
) -> np.ndarray:
    offset, shape, strides = layout
    block = torch.empty(0, dtype=torch.uint8).set_(memory).numpy()
    array = np.ndarray(shape, dtype, block, offset if content else 0, strides)
    array[...] = np.frombuffer(content, dtype).reshape(shape)
    array.flags.writeable = writeable
    return array


def _scalar(array: np.ndarray) -> Any:
    return array[()]


def _objects(shape: tuple[int, ...], items: list[object]) -> np.ndarray:
    return np.fromiter(items, object, len(items)).reshape(shape)


def _return_type(name: str, items: tuple[object, ...]) -> Any:
    return RETURN_TYPES[name](items)


# Pickle asks about the functions and classes that it is to call, too.
_MAKERS = (
    *(*PLAIN, torch.UntypedStorage, np.dtype),
    *(_tensor, _dense, make_sparse, _attach, _array, _scalar, _objects),
    *(_return_type, _make_class, records.recall, records.remake),
)
_MAKER_IDS = frozenset(map(id, _MAKERS))
