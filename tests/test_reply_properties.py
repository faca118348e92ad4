"""Whatever a sandbox sends is either decoded or refused."""

import collections
import dataclasses
import functools
import sys

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.checks import close
from grader.checks.failures import gave, show
from grader.sandbox import wire
from grader.sandbox.arguments import pack_arguments, unpack_arguments
from grader.sandbox.packed import Array, DType, LongInt, Map, NumPy, Opaque, Own, Seq, Sparse
from grader.sandbox.tensors import DTYPES, LAYOUTS
from grader.sandbox.values import SEQUENCES, pack, type_name, unpack

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**200), 2**200)
    | st.floats(allow_nan=False)
    | st.complex_numbers(allow_nan=False)
    | st.text()
    | st.binary()
)
keys = scalars | st.tuples(scalars, scalars) | st.frozensets(scalars)
plain = st.recursive(
    scalars | st.sets(keys),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=12,
)
dtypes = st.sampled_from([*DTYPES, "object", "", "U1", "S2", "M8[D]", "m8[ns]"])
shapes = st.lists(st.sampled_from([-1, 0, 1, 2, 2**31, 2**62]), max_size=10)
contents = st.binary(max_size=16)
steps = st.sampled_from([-(2**62), -3, -1, 0, 1, 2, 5, 2**20, 2**39, 2**62])
names = st.sampled_from(["x", "count", "_fields", "_origin", "__class__", "a b", ""])
ORIGIN = Opaque("os.system", "", 1)


@st.composite
def strided(draw):
    """Well formed but for its strides and its bits, so that most get past the first checks."""
    shape = draw(st.lists(st.integers(0, 3), max_size=3))
    strides = draw(st.lists(steps, min_size=len(shape), max_size=len(shape)))
    name = draw(st.sampled_from([*DTYPES, "U1", "S2", "M8[D]", "m8[ns]"]))
    size = int(np.prod(shape)) * (DTYPES.get(name) or np.dtype(name)).itemsize
    data = draw(st.binary(min_size=size, max_size=size))
    if draw(st.booleans()):
        return NumPy(name, shape, data, draw(st.booleans()), strides)
    return Array(name, shape, data, draw(st.booleans()), draw(st.booleans()), strides, draw(st.booleans()))


hostile = st.recursive(
    st.integers(-9, 9)
    | names
    | strided()
    | st.builds(Array, dtypes, shapes, contents, st.booleans(), st.booleans(), st.none() | shapes)
    | st.builds(NumPy, dtypes, shapes, contents, st.booleans())
    | st.builds(DType, dtypes, st.booleans()),
    lambda inner: (
        st.builds(Seq, st.lists(inner, max_size=3), st.sampled_from([*list(SEQUENCES)[:12], "eval"]))
        | st.builds(Map, st.lists(inner), st.lists(inner), st.sampled_from(["OrderedDict", "Counter"]), inner)
        | st.builds(
            Own,
            st.sampled_from(["named tuple", "dataclass", "dict", "list"]),
            st.just(ORIGIN),
            st.dictionaries(names, inner).map(lambda fields: Map([*fields], [*fields.values()])),
        )
    ),
    max_leaves=6,
)


def sparse(layout, shape, *parts, is_coalesced=False):
    packed = [pack(torch.tensor(part)) for part in parts]
    return Sparse(f"torch.sparse_{layout}", shape, packed, is_coalesced, False, True)


def in_layout(dense, layout):
    return dense.to_sparse(layout=LAYOUTS[layout], blocksize=(2, 2) if "_bs" in layout else None)


MALFORMED = {
    "expanded": Array("float32", [2**20], bytes(4), False, True),
    "endless stride": Array("float32", [2], bytes(8), False, True, [2**62]),
    "negative stride": Array("float32", [2], bytes(8), False, True, [-1]),
    "too few strides": NumPy("float32", [2, 1], bytes(8), False, [1]),
    "no such letter": NumPy("U1", [1], b"\xff" * 4, False),
    "array of records": NumPy("i4,O", [1], bytes(12), False),
    "sparse index outside": sparse("coo", [2], [[2]], [1.0]),
    "sparse index negative": sparse("coo", [2], [[-1]], [1.0]),
    "sparse and endless": sparse("coo", [2**20, 2**20], [[0], [0]], [1.0]),
    "sparse and large together": Seq([sparse("coo", [2**20], [[0]], [1.0])] * 3, "list"),
    "not coalesced": sparse("coo", [2], [[1, 1]], [1.0, 1.0], is_coalesced=True),
    "row past the end": sparse("csr", [2, 900], [0, 900, 1], [0], [1.0]),
    "empty block": sparse("bsr", [2, 2], [0, 1], [0], [[[]]]),
    "long range": Seq([2**62], "range"),
    "special field": Own("dataclass", ORIGIN, Map(["__class__"], [0])),
    "code as a field": Own("named tuple", ORIGIN, Map(["x): pass"], [0])),
    "deep metadata": functools.reduce(lambda inner, _: Map([], [], "OrderedDict", inner), range(40), 0),
    "empty but endless": Array("float32", [0, 2**60], b"", False, True),
    "negative size": Array("uint8", [-1], bytes(4), False, True),
    "many dimensions": Array("uint8", [1] * 9, bytes(1), False, True),
    "integers with a gradient": Array("int64", [1], bytes(8), True, True),
    "array of pointers": NumPy("object", [1], bytes(8), False),
    "unknown dtype": DType("load"),
    "unknown collection": Seq([], "eval"),
    "unknown tag": [99, b""],
    "list as a key": Map([Seq([], "list")], [0]),
    "key without a value": Map([1, 2], [0]),
    "keys of one hash": Seq([pack(n * sys.hash_info.modulus) for n in range(1000)], "set"),
    "long number": LongInt(b"\x01" * 2000),
    "many items": Seq([0] * 100_001, "list"),
    "deep": functools.reduce(lambda inner, _: Seq([inner], "list"), range(40), 0),
}


def encoded(packed):
    return msgspec.msgpack.encode(wire.Reply(value=packed))


def received(payload):
    return unpack(wire.decode_reply(payload).value)


def carried(value):
    return received(encoded(pack(value)))


def assert_refused_or_plain(payload):
    """Any other exception fails the test too."""
    try:
        value = received(payload)
    except wire.BadData:
        return
    assert len(show(value) + gave(value)) < 10_000
    close(value, value)
    assert type_name(unpack_arguments(pack_arguments(value))) == type_name(value)


@quick
@given(plain)
def test_plain_data_arrives_unchanged(value):
    assert carried(value) == value and type(carried(value)) is type(value)


@quick
@given(st.sampled_from(list(DTYPES.values())), st.lists(st.integers(0, 3), max_size=4), st.integers(0, 2))
def test_tensors_keep_values_shape_dtype_and_autograd_flags(dtype, shape, history):
    tensor = torch.randint(0, 9, shape).to(dtype).permute(tuple(reversed(range(len(shape)))))
    if history and dtype.is_floating_point:
        tensor = tensor.requires_grad_() if history == 1 else tensor.requires_grad_().clone()
    copy = carried(tensor)
    assert copy.tolist() == tensor.tolist()
    assert copy.stride() == tensor.stride() or tensor.is_contiguous()
    assert (copy.dtype, copy.requires_grad, copy.is_leaf) == (dtype, tensor.requires_grad, tensor.is_leaf)


@pytest.mark.parametrize("value", [np.eye(2, 3).T, np.arange(3, dtype=">i2"), np.float32(1.5), np.True_])
def test_numpy_values_keep_their_type(value):
    copy = carried(value)
    assert np.array_equal(copy, value) and (type(copy), copy.dtype.name) == (type(value), value.dtype.name)


def test_strides_come_back():
    x = torch.arange(24.0).reshape(4, 6)
    for tensor in (x[1:, ::2], x[0].expand(3, 6), x.flatten().unfold(0, 3, 1), (x * 1j).conj().T):
        assert torch.equal(carried(tensor), tensor) and carried(tensor).stride() == tensor.stride()
    for array in (x.numpy()[::-1, ::-2], np.broadcast_to(np.ones(2), (3, 2)), np.array([["a", "bc"]] * 2).T):
        assert np.array_equal(carried(array), array) and carried(array).strides == array.strides


def test_gaps_between_elements_take_no_more_than_a_reply_may():
    column = torch.zeros(3, 2**19)[:, 0]
    assert [each.stride() for each in carried([column] * 3)] == [(2**19,), (2**19,), (1,)]


@pytest.mark.parametrize(
    "value",
    [
        *(torch.Size([2, 3]), torch.device("cpu"), torch.ones(2).max(0), np.dtype("int8"), bytearray(b"x")),
        *(slice(1, None), range(1, 9, 2), ..., collections.deque([1], 2), collections.Counter("aab")),
        *(torch.nn.Parameter(torch.ones(1)), np.datetime64("2020-01-02"), collections.OrderedDict(a=1)),
    ],
    ids=type_name,
)
def test_library_values_keep_their_class(value):
    assert (type(carried(value)), repr(carried(value))) == (type(value), repr(value))
    assert close(carried(value), value)


@pytest.mark.filterwarnings("ignore")  # torch calls some layouts beta
@quick
@given(st.sampled_from(list(LAYOUTS)), st.integers(0, 2), st.integers(0, 99), steps | st.integers(0, 4))
def test_sparse_tensors_come_back_and_a_wrong_index_does_no_harm(layout, part, position, index):
    tensor = in_layout(torch.arange(16.0).reshape(4, 4).triu(), layout)
    torch.testing.assert_close(carried(tensor), tensor)
    packed = pack(tensor)
    indices = packed.parts[part % (len(packed.parts) - 1)]
    changed = np.frombuffer(indices.data, np.int64).copy()
    changed[position % len(changed)] = index
    indices.data = changed.tobytes()
    assert_refused_or_plain(encoded(packed))


def test_what_is_past_a_limit_only_when_spelled_out_stays_in_the_sandbox():
    node = dataclasses.make_dataclass("Node", ["parent"])(None)
    node.parent = node
    for value in (node, range(10**9), range(2**70, 2**70), torch.zeros(2**22).to_sparse()):
        assert isinstance(carried([1, value])[1], Opaque)


def test_keys_that_look_alike_stay_apart():
    assert list(carried({torch.nn.ReLU(): 1, torch.nn.ReLU(): 2}).values()) == [1, 2]


def test_an_expanded_tensor_counts_at_its_full_size():
    with pytest.raises(wire.BadData):
        pack(torch.zeros(1).expand(2**22))


@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_values_are_refused(name):
    with pytest.raises(wire.BadData):
        received(encoded(MALFORMED[name]))


@quick
@given(hostile)
def test_made_up_values_raise_nothing_but_a_refusal(value):
    assert_refused_or_plain(encoded(value))


PLAIN = [torch.ones(2, 2).T, {"a": (1.5, None)}, {1j}, np.ones(1), torch.int8, torch.eye(2).to_sparse()]
WHOLE = encoded(Seq([*map(pack, PLAIN), Own("named tuple", ORIGIN, Map(["x"], [0])), ORIGIN], "list"))


def test_a_reply_that_is_cut_short_is_refused():
    assert len(received(WHOLE)) == 8
    for length in range(len(WHOLE)):
        with pytest.raises(wire.BadData):
            received(WHOLE[:length])


@quick
@given(st.integers(0, len(WHOLE) - 1), st.binary(min_size=1, max_size=4))
def test_damaged_bytes_raise_nothing_but_a_refusal(position, noise):
    assert_refused_or_plain(WHOLE[:position] + noise + WHOLE[position + len(noise) :])
