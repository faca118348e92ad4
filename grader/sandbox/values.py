"""What an answer returns, to plain data and back. `unpack` runs in the judge, and trusts nothing."""

import math
import reprlib
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import torch

from grader.sandbox import records
from grader.sandbox.packed import (
    Array,
    Bytes,
    Complex,
    DType,
    LongInt,
    Map,
    NumPy,
    Opaque,
    Own,
    Packed,
    Seq,
    Sparse,
)
from grader.sandbox.tensors import (
    DTYPE_NAMES,
    SPARSE_DTYPES,
    ReplyAllowance,
    is_dense,
    is_sparse,
    numpy_dtype,
    numpy_name,
    pack_array,
    pack_sparse,
    pack_tensor,
    torch_dtype,
    unpack_array,
    unpack_sparse,
    unpack_tensor,
)
from grader.sandbox.wire import BadData, clip

MAX_ITEMS = 100_000
MAX_DEPTH = 32
ITEMS_PER_SPARSE = 10  # checking its indices takes that much longer
MAX_INT_BYTES = 1024  # Python refuses to print a much longer number
RETURN_TYPES: dict[str, Any] = {
    f"torch.return_types.{kind.__name__}": kind for kind in torch.return_types.all_return_types
}
# All that the judge will call on a reply's items. A reply only picks from these tables.
SEQUENCES: dict[str, Callable[[list[Any]], Any]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "torch.Size": lambda items: torch.Size(_whole_numbers(items)),
    "torch.device": lambda items: torch.device(", ".join(items)),
    "slice": lambda items: slice(*items),
    "range": lambda items: range(*_whole_numbers(items)),
    "ellipsis": lambda items: ...,
    "collections.deque": lambda items: deque(items[1:], items[0]),
    **RETURN_TYPES,
}
MAPPINGS: dict[Any, Any] = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
_short = reprlib.Repr()
_short.maxother = 300


class _Budget(ReplyAllowance):
    def __init__(self) -> None:
        super().__init__()
        self.items = MAX_ITEMS

    def spend(self, items: int, depth: int = 0) -> None:
        self.items -= items
        if self.items < 0:
            raise BadData(f"It holds more than {MAX_ITEMS:,} items.")
        if depth > MAX_DEPTH:
            raise BadData(f"It is nested more than {MAX_DEPTH} deep.")


def pack(value: object) -> Packed:
    try:
        return _ValuePacker(sparing=False).pack(value, 0)
    except BadData:  # perhaps only for a dataclass that is the node of a graph, or the like
        return _ValuePacker(sparing=True).pack(value, 0)


def unpack(packed: Packed, keep_strides: bool = True) -> Any:
    budget = _Budget()
    if not keep_strides:
        budget.gaps = -1  # without room for strides, a tensor is laid out row by row
    return _unpack(packed, budget, 0)


def type_name(value: object) -> str:
    if isinstance(value, records.Foreign):
        return value._origin.type
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")


class _ValuePacker:
    """If `sparing`, dataclasses, ranges, deques and sparse tensors stay in the sandbox."""

    def __init__(self, sparing: bool) -> None:
        self.sparing, self.budget = sparing, _Budget()

    def pack(self, value: Any, depth: int) -> Packed:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, np.ndarray | np.generic) and numpy_name(value.dtype):
            return pack_array(value, self.budget)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int) and value.bit_length() < 64:
            return int(value)
        if isinstance(value, int) and value.bit_length() < 8 * MAX_INT_BYTES:
            return LongInt(value.to_bytes(value.bit_length() // 8 + 1, signed=True))
        if isinstance(value, float):
            return float(value)
        if isinstance(value, complex):
            return Complex(value.real, value.imag)
        if isinstance(value, str):
            self.budget.take(len(value))
            return clip(value, len(value))
        if isinstance(value, bytes | bytearray):
            self.budget.take(len(value))
            return Bytes(bytes(value), isinstance(value, bytearray))
        if isinstance(value, torch.dtype) and value in DTYPE_NAMES:
            return DType(DTYPE_NAMES[value])
        if isinstance(value, np.dtype) and numpy_name(value):
            return DType(numpy_name(value), of_numpy=True)
        return self._compound(value, depth)

    def _tensor(self, tensor: torch.Tensor) -> Packed:
        if is_dense(tensor) and tensor.dtype in DTYPE_NAMES:
            return pack_tensor(tensor, self.budget)
        if is_sparse(tensor) and tensor.dtype in SPARSE_DTYPES and not self.sparing:
            self.budget.spend(ITEMS_PER_SPARSE)
            return pack_sparse(tensor, self.budget)
        return _opaque(tensor)

    def _compound(self, value: Any, depth: int) -> Packed:
        kind, name = type(value), type_name(value)
        if kind in MAPPINGS.values():
            return self._map(value, depth, kind.__name__)
        if kind in (range, deque) and (self.sparing or _is_far_out(value)):
            return _opaque(value)
        if name in SEQUENCES:
            self.budget.spend(_hidden_items(value))
            return Seq(self._items(_parts(value), depth), name)
        if records.is_named_tuple(value):
            return Own("named tuple", _origin(value, kind), self._map(records.fields_of(value), depth))
        if isinstance(value, dict):
            return Own("dict", _origin(value, value), self._map(value, depth))
        if isinstance(value, list):
            return Own("list", _origin(value, value), Seq(self._items(value, depth), "list"))
        for base in (tuple, set, frozenset):
            if isinstance(value, base):
                return Seq(self._items(value, depth), base.__name__)
        if records.is_record(value) and not (self.sparing or isinstance(value, torch.nn.Module)):
            return Own("dataclass", _origin(value, kind), self._map(records.fields_of(value), depth))
        return _opaque(value)

    def _items(self, items: Collection[Any], depth: int) -> list[Packed]:
        self.budget.spend(len(items), depth)
        if isinstance(items, set | frozenset | dict):
            return self._keys(items, depth)
        return [self.pack(item, depth + 1) for item in items]

    def _keys(self, keys: Collection[Any], depth: int) -> list[Packed]:
        """In the judge they must have a hash, and still differ from each other."""
        sparing, self.sparing = self.sparing, True
        packed = [self.pack(key, depth + 1) for key in keys]
        self.sparing = sparing
        seen: Counter[str] = Counter()
        for key in packed:
            if isinstance(key, Opaque):
                seen[key.text] += 1
                if seen[key.text] > 1:
                    key.text += f" ({seen[key.text]})"
        return packed

    def _map(self, value: dict[Any, Any], depth: int, kind: Any = "dict") -> Map:
        keys = self._items(value, depth)
        metadata = getattr(value, "_metadata", None) if kind == "OrderedDict" else None
        if metadata is not None:
            self.budget.spend(1)
        values = [self.pack(item, depth + 1) for item in value.values()]
        return Map(keys, values, kind, self.pack(metadata, depth + 1))


def _parts(value: Any) -> Any:
    """The items from which SEQUENCES makes it again."""
    if isinstance(value, slice | range):
        return value.start, value.stop, value.step
    if isinstance(value, deque):
        return value.maxlen, *value
    if isinstance(value, torch.device):
        return (str(value),)
    return () if value is ... else value


def _is_far_out(value: object) -> bool:
    return isinstance(value, range) and any(part.bit_length() >= 64 for part in _parts(value))


def _hidden_items(value: object) -> int:
    """A range is short to send, but a check may well loop over it."""
    return len(value[: MAX_ITEMS + 1]) if isinstance(value, range) else 0


def _opaque(value: object) -> Opaque:
    return Opaque(clip(type_name(value)), clip(_short.repr(value)), records.keep(value))


def _origin(value: object, kept: object) -> Opaque:
    return Opaque(clip(type_name(value)), "", records.keep(kept))


def _unpack(packed: Packed, budget: _Budget, depth: int) -> Any:
    if isinstance(packed, Array):
        return unpack_tensor(packed, budget)
    if isinstance(packed, Seq | Map | Own):
        try:
            return _collection(packed, budget, depth)
        except (TypeError, ValueError, RuntimeError, LookupError, OverflowError):  # parts that do not fit
            raise BadData("It holds a malformed collection.") from None
    if isinstance(packed, NumPy):
        return unpack_array(packed, budget)
    if isinstance(packed, Sparse):
        budget.spend(ITEMS_PER_SPARSE)
        return unpack_sparse(packed, budget)
    if isinstance(packed, Bytes):
        return bytearray(packed.data) if packed.is_mutable else packed.data
    if isinstance(packed, LongInt):
        if len(packed.data) > MAX_INT_BYTES:
            raise BadData("It holds a number that is too long.")
        return int.from_bytes(packed.data, signed=True)
    if isinstance(packed, Complex):
        return complex(packed.real, packed.imag)
    if isinstance(packed, DType):
        return numpy_dtype(packed.name) if packed.of_numpy else torch_dtype(packed.name)
    if isinstance(packed, Opaque):
        return Opaque(clip(packed.type, 100), clip(packed.text), packed.handle)
    return packed


def _collection(packed: Seq | Map | Own, budget: _Budget, depth: int) -> Any:
    if isinstance(packed, Own):
        if packed.content.kind != ("list" if packed.kind == "list" else "dict"):
            raise ValueError(packed.kind)
        origin = _unpack(packed.origin, budget, depth)
        return records.stand_in(packed.kind, origin, _collection(packed.content, budget, depth))
    members = packed.items if isinstance(packed, Seq) else packed.keys
    budget.spend(len(members), depth)
    items = [_unpack(member, budget, depth + 1) for member in members]
    if isinstance(packed, Map) or packed.kind in ("set", "frozenset"):
        # Keys of one hash are all compared with each other, so each pair of them counts as an item.
        budget.spend(sum(math.comb(count, 2) for count in Counter(map(hash, items)).values()))
    if isinstance(packed, Seq):
        sequence = SEQUENCES[packed.kind](items)
        budget.spend(_hidden_items(sequence))
        return sequence
    pairs = zip(items, packed.values, strict=True)
    mapping = MAPPINGS[packed.kind]({key: _unpack(value, budget, depth + 1) for key, value in pairs})
    if packed.kind == "OrderedDict" and packed.metadata is not None:
        budget.spend(1)
        mapping._metadata = _unpack(packed.metadata, budget, depth + 1)
    return mapping


def _whole_numbers(items: list[Any]) -> list[int]:
    if not all(type(item) is int and item.bit_length() < 64 for item in items):
        raise ValueError("These are not whole numbers of 64 bits.")
    return items
