"""Data crosses as people use it, and whatever an answer returns can be handed back to it."""

import collections
import dataclasses

import numpy as np
import pytest
import torch
from courses import make_course, scores

from grader.checks import close, expect
from grader.checks.failures import Failure, show
from grader.errors import UsageError
from grader.sandbox.arguments import pack_arguments
from grader.sandbox.values import pack, unpack

LAYER = """
import collections, dataclasses, types, typing
import numpy as np
import torch

class Pair(typing.NamedTuple):
    x: object
    count: object
    def both(self):
        return self.x, self.count

@dataclasses.dataclass(frozen=True, slots=True)
class Saved:
    x: object
    w: object
    def both(self):
        return self.x, self.w

class Notes(dict):
    def both(self):
        return self["x"], self["w"]

def affine(x, w=None, cache=None):
    if cache is None:
        return x @ w, {}
    saved, w = {}
    return x @ w.T, saved.T @ x

def trained(config, batch):
    net = torch.nn.BatchNorm1d(dataclasses.replace(config, momentum=0).width, momentum=config.momentum)
    net(batch._replace(y=None).x)
    return net.state_dict()

def best(x):
    return x.max(0) if x.ndim == 2 else x + 1
"""
CHECKS = """
import collections, dataclasses
import numpy as np

Config = dataclasses.make_dataclass("Config", ["width", "momentum"], frozen=True)
Batch = collections.namedtuple("Batch", "x y")

@step("affine")
def test_affine(student):
    "Forward and backward"
    x, w, dout = np.random.randn(4, 3), np.random.randn(3, 2), np.random.randn(4, 2)
    out, cache = student.call(x, w)
    expect(out).close_to(x @ w)
    expect(student.call(dout, cache=cache)).close_to((dout @ w.T, x.T @ dout))

@step("trained")
def test_trained(student):
    "The state can be loaded"
    x, net = torch.randn(5, 3), torch.nn.BatchNorm1d(3, momentum=0.5)
    net(x)
    state = student.call(Config(3, 0.5), Batch(x, 1))
    expect(state).close_to(net.state_dict())
    assert state._metadata == net.state_dict()._metadata
    net.load_state_dict(state)
    assert student.run(lambda code, state: state._metadata[""]["version"], state) == 2

@step("best")
def test_best(student):
    "A field goes back"
    x = torch.randn(3, 2)
    expect(student.call(student.call(x).values)).close_to(x.amax(0) + 1)
"""
CACHES = {
    "tuple": ("(x, w)", "cache"),
    "named": ("Pair(x, w)", "cache.both()"),
    "record": ("[Saved(x, w)]", "cache[0].both()"),
    "subclass": ("Notes(x=x, w=w)", "cache.both()"),
    "default": ("collections.defaultdict(lambda: w, x=x)", "cache['x'], cache['w']"),
    "closure": ("lambda: (x, w)", "cache()"),
    "namespace": ("{'all': types.SimpleNamespace(x=x, w=w)}", "vars(cache['all']).values()"),
    "objects": ("np.array([x, w, None], dtype=object)", "cache[:2]"),
}


@pytest.fixture(scope="module")
def results(grade_class, tmp_path_factory):
    work = {f"{name}.py": LAYER.format(*cache) for name, cache in CACHES.items()}
    course = tmp_path_factory.mktemp("course")
    make_course(course, work["tuple.py"], CHECKS, affine="", trained="", best="")
    work["wrong.py"] = (
        work["named.py"].replace("saved.T @ x", "-saved.T @ x").replace("x.max(0)", "x.amax(0)")
    )
    return grade_class(work, "--course", course, assignment="tiny").results


@pytest.mark.parametrize("name", CACHES)
def test_a_cache_may_be_anything(results, name):
    assert scores(results[name]) == [10, 10, 10], results[name]["steps"]


def test_wrong_answers_get_a_score_and_see_their_own_cache(results):
    assert scores(results["wrong"]) == [0, 10, 0]
    report = str(results["wrong"]["steps"][0]["checks"])
    assert "`result[1]`" in report and "cache = Pair(x=array(" in report


Point = collections.namedtuple("Point", "x index")
Fit = dataclasses.make_dataclass("Fit", ["name", "w"])


def test_fields_are_read_by_name():
    point, fit = unpack(pack([Point(1, 2), Fit("a", 0.5)]))
    assert (point.index, point._asdict(), point) == (2, {"x": 1, "index": 2}, (1, 2))
    assert (fit.w, vars(fit), fit) == (0.5, {"name": "a", "w": 0.5}, Fit("a", 0.5))
    assert show([point, fit]) == "[Point(x=1, index=2), Fit(name='a', w=0.5)]"


@pytest.mark.parametrize(
    ("actual", "expected", "message"),
    [
        (
            np.array([1.0, 3]),
            np.array([1.0, 2]),
            "The value at [1] should be 2, but your code gave 3.",
        ),
        (np.ones((2, 1)), np.ones(2), "The shape should be (2,), but it is (2, 1)."),
        (
            torch.ones(2),
            np.zeros(2),
            "Your code should give a NumPy array. Instead, it gave a tensor of shape (2,).",
        ),
        (np.zeros(2, "f4"), np.ones(2), "The dtype should be float64, but it is float32."),
        (2.0, np.float32(1), "The value should be 1, but your code gave 2."),
        ({"a": 1}, {"a": 1, "b": True}, "The key 'b' is missing."),
        ({"a": 1, "b": 2}, {"a": 1}, "The key 'b' should not be there."),
        ({1}, {1, 2}, "The value should be {1, 2}, but your code gave {1}."),
        (
            Point(1, 3),
            Point(1, 2),
            "`result.index`. The value should be 2, but your code gave 3.",
        ),
        (
            Fit("b", 1),
            Fit("a", 1),
            "`result.name`. The value should be 'a', but your code gave 'b'.",
        ),
    ],
)
def test_a_difference_is_named_in_place(actual, expected, message):
    expect(unpack(pack(expected))).close_to(expected)
    assert close(unpack(pack(expected)), expected) and not close(actual, expected)
    with pytest.raises(Failure) as failure:
        expect(unpack(pack(actual))).close_to(expected)
    assert str(failure.value).endswith(message)


def test_a_class_of_the_checks_does_not_lose_its_methods_unnoticed():
    shape = dataclasses.make_dataclass("Shape", ["side"], namespace={"area": property(lambda self: 1)})
    with pytest.raises(UsageError, match="area"):
        pack_arguments(shape(2))
