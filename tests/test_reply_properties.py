"""Whatever a sandbox sends is either decoded or refused."""

import msgspec
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.checks.failures import describe, show
from grader.sandbox import wire
from grader.sandbox.values import DTYPES, pack, unpack

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
scalars = (
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()
)
plain = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)
dtypes = st.sampled_from([*DTYPES, "object", ""])
shapes = st.lists(st.sampled_from([-1, 0, 1, 2, 2**31, 2**62]), max_size=10)
arrays = st.tuples(st.just(2), dtypes, shapes, st.binary(max_size=16), st.booleans(), st.booleans())
hostile = st.recursive(
    scalars | arrays | st.tuples(st.just(3), dtypes),
    lambda inner: st.tuples(st.integers(0, 5), st.lists(inner), st.lists(inner) | st.booleans()),
    max_leaves=6,
)


def carried(value):
    return unpack(wire.decode_reply(wire.frame(wire.Reply(pack(value)))[wire.HEADER.size :]).value)


def decodes_or_is_refused(payload):
    try:
        value = unpack(wire.decode_reply(payload).value)
    except wire.BadData as refusal:
        return bool(str(refusal))
    return isinstance(show(value) + describe(value), str)


@quick
@given(plain)
def test_plain_data_arrives_unchanged(value):
    assert carried(value) == value


@quick
@given(st.sampled_from(list(DTYPES.values())), st.lists(st.integers(0, 3), max_size=4), st.integers(0, 2))
def test_tensors_keep_values_shape_dtype_and_autograd_flags(dtype, shape, history):
    tensor = torch.randint(0, 9, shape).to(dtype).permute(tuple(reversed(range(len(shape)))))
    if history and dtype.is_floating_point:
        tensor = tensor.requires_grad_() if history == 1 else tensor.requires_grad_() * 2
    copy = carried(tensor)
    assert torch.equal(copy, tensor)
    assert (copy.dtype, copy.requires_grad, copy.is_leaf) == (dtype, tensor.requires_grad, tensor.is_leaf)


@quick
@given(hostile)
def test_malformed_values_are_refused(value):
    assert decodes_or_is_refused(msgspec.msgpack.encode({"value": value}))


@quick
@given(st.integers(0), st.binary(min_size=1, max_size=4))
def test_damaged_bytes_are_refused(position, noise):
    payload = wire.frame(wire.Reply(pack([torch.ones(2), {"a": (1.5, None)}, torch.int8, object()])))[4:]
    position %= len(payload)
    assert decodes_or_is_refused(payload[:position] + noise + payload[position + len(noise) :])
