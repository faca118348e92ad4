"""What a comparison with the reference lets pass, and how it words the rest."""

import dataclasses
import json
import random
from collections import OrderedDict, namedtuple

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from grader.checks.differences import differences
from grader.checks.failures import show
from grader.checks.observing import read_value
from grader.checks.subjects import Subject, as_subject
from grader.checks.tolerance import Margins, Tolerance
from grader.judge.literals import from_literal, to_literal

X = torch.randn(4, 4, generator=torch.Generator().manual_seed(0))
Y = X[:3].clone()
Pair = namedtuple("Pair", "w b")
Box = dataclasses.make_dataclass("Box", ["size"])


def message(expected, actual, *inputs, **tolerance):
    margins = Margins(Tolerance(**tolerance), inputs, {})
    with np.errstate(all="ignore"):
        return str(next(differences(expected, actual, Subject("r"), margins), ""))


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        (X, X.T, "transposed"),
        (Y, Y.T, "transposed"),
        (Y.numpy(), Y.numpy() * 2, "2 times the right one"),
        (Y, Y - 0.5, "plus -0.5"),
        (Y, -Y, "sign"),
        (Y, Y.roll(1, 1), "off by one position along axis 1"),
        (Y, Y.flip(0), "reversed along axis 0"),
        (Y, Y.index_fill(0, torch.tensor(2), 0), "Only index 2 of axis 0"),
        (Y, Y * torch.tensor([[1.0], [2], [3]]), "Along axis 1, your values are the right ones times"),
        (Y, Y.log(), "NaN"),
        (Y > 0, Y <= 0, "True and False are swapped"),
        (Y.sum(1, keepdim=True), Y.sum(1), "axis of length 1 is missing"),
        (Y, Y[:, :2], "Only the length of axis 1"),
        (Y, Y.flatten(), "right values, in another shape"),
        (Y, Y.double(), "dtype"),
        (Y, Y.numpy(), "should give a tensor"),
        (Y.mean(), Y.sum(), "12 times"),
        (1.5, torch.tensor(1.5), "should give a value of type `float`"),
        (2, 2.0, "should give a value of type `int`"),
        (1, True, "should give a value of type `int`"),
        (1.0, 10**400, "should give a value of type `float`"),
        (2**53, 2**53 + 1, "9007199254740993"),
        (Pair(Y, 1), (Y, 2), "`r.b`. The value should be 1"),
        ([Box(1)], [Box(2)], "`r[0].size`"),
        ({"a": 1}, {"b": 1}, "`r['a']`. It is missing"),
        ({1, 2}, {1}, "should be {1, 2}"),
        (torch.tensor([1 + 1j]), torch.tensor([1 - 1j]), "1-1j"),
    ],
)
def test_the_kind_of_difference_is_named(expected, actual, words):
    assert words in message(expected, actual)


@pytest.mark.parametrize(
    ("key", "part", "words"),
    [
        ("@output", "[1]", "Something is wrong with the output. Look at its item `[1]`. Detail."),
        ("@after-call:x@eval:3", "[0]", "`x[0]` after the call. Detail. This is in call 3, in eval mode."),
        ("@own", "", "Something is wrong with `@own`. Detail."),
    ],
)
def test_a_key_of_the_library_is_put_into_words(key, part, words):
    assert Subject(key).at(part).says("Detail.").endswith(words)


@pytest.mark.parametrize(
    ("key", "expected", "actual", "sentence"),
    [
        ("@registered:w", True, False, "`w` is a tensor, but it should be a registered `nn.Parameter`."),
        ("@shape:w", "(5,)", "(1,)", "The shape of `w` should be (5,), but it is (1,)."),
        ("@further", "[]", "['extra']", "Your code has parameters that should not be there: ['extra']."),
    ],
)
def test_how_a_module_is_built_takes_one_sentence_and_no_values(key, expected, actual, sentence):
    margins = Margins(Tolerance(), [], {})
    (failure,) = differences(expected, actual, Subject(key), margins)
    assert (str(failure), show(failure.expected), show(failure.actual)) == (sentence, "", "")
    assert not list(differences(expected, expected, Subject(key), margins))


@pytest.mark.parametrize("name", ["the {two} results", "@output", 0])
def test_an_author_s_name_stays_as_it_is(name):
    assert as_subject(name).at("[1]").says() == f"Something is wrong with {name}. Look at its item `[1]`."


def test_unrelated_numbers_show_no_pattern():
    torch.manual_seed(0)
    for shape in [(2,), (3,), (2, 2), (3, 4), (2, 3, 4)] * 40:
        assert message(torch.randn(shape), torch.randn(shape)).count(". ") == 1


def test_values_of_a_like_kind_agree():
    expected = [(1.0, np.float64(2), 0.0), {"a": 1, "b": float("nan")}, torch.tensor([-torch.inf])]
    assert not message(expected, ([1.0, 2.0, 0], {"b": float("nan"), "a": np.int64(1)}, expected[2].clone()))


SAME_ARITHMETIC = [
    (lambda x: x @ x.T, lambda x: (x[:, None] * x).sum(-1)),
    (lambda x: x.log_softmax(1), lambda x: x - x.logsumexp(1, keepdim=True)),
    (lambda x: x.sum(), lambda x: x.flip(0).sum(1).sum()),
    (lambda x: F.layer_norm(x, x.shape[1:]), lambda x: F.batch_norm(x.T, None, None, training=True).T),
]


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("scale", [1e-2, 1, 30])
def test_another_order_of_arithmetic_passes(dtype, scale):
    torch.manual_seed(0)
    for _ in range(10):
        x = (scale * torch.randn(6, 20)).to(dtype)
        assert not [found for one, other in SAME_ARITHMETIC if (found := message(one(x), other(x), x))]


def test_a_factor_is_named_only_where_it_says_something():
    assert "scaled" not in message(2, 4)
    assert "1.0003 times" in message(Y, Y * 1.0003)


def test_a_small_entry_is_not_shown_as_zero():
    assert "2.2888e-05" in show(torch.tensor([2.28882e-05, 0, 0.006]))


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1, 1e3, 1e9])
def test_a_small_error_is_found_at_any_scale(scale):
    assert message(scale * X, scale * X * 1.002, scale * X)
    assert not message(scale * X, scale * X * 1.002, scale * X, rtol=0.01)


def test_a_mask_of_huge_numbers_hides_no_error():
    mask = torch.full((4, 4), -1e9).triu(1)
    assert message(X + mask, X + 0.002 + mask, X, mask)


def test_a_probe_of_the_library_is_recorded_by_its_name():
    assert from_literal(to_literal(read_value)) is read_value


def random_value(chance, depth=0):
    simple = [None, True, -3, 2**70, 0.1, float("inf"), "é\n", b"\0", 1j, slice(1, None), torch.float16]
    simple += [Y.T, Y.bfloat16(), Y.numpy(), np.float32(2), Y.shape, {"a", "b", 3}, range(3)]
    if depth == 3 or chance.random() < 0.4:
        return chance.choice(simple)
    first, second = (random_value(chance, depth + 1) for _ in range(2))
    containers = [[first, second], (first,), {"float": first, 2: second}, OrderedDict(a=first)]
    return chance.choice([*containers, Pair(first, second), Box(first)])


def test_a_recorded_value_comes_back_as_it_was():
    chance = random.Random(0)
    for _ in range(200):
        value = random_value(chance)
        copy = from_literal(json.loads(json.dumps(to_literal(value))))
        assert not message(value, copy, rtol=0, atol=0) and to_literal(copy) == to_literal(value)
