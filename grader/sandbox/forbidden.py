"""Inside the sandbox: whether a function or class is one that a rule of `forbid` names."""

import builtins
import re
import sys
from functools import cache
from types import BuiltinFunctionType, ModuleType
from typing import Any

import torch

from grader.course import LOOPS

# The names of softmax's kin: special_softmax, aten's softmax.int, _softmax, and softmax_ for work in place.
_DECORATION = re.compile(r"^_*(special_|linalg_|fft_)?|_*(\..*)?$")
_INITIALISERS = "torch.nn.init"  # its zeros_ and normal_ are not torch.zeros and torch.normal
# Each calls a Python function once for each item, so it is a loop under another name.
_LOOPS_IN_DISGUISE = (
    "map",
    "filter",
    "itertools.starmap",
    "itertools.accumulate",
    "_functools.reduce",
    "numpy.vectorize",
    "numpy.apply_along_axis",
)
_FOR_EACH_ENTRY = ("apply_", "map_", "map2_")


class Rule:
    """A module, with all that is defined in it, or one function or class, however it is reached."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._path = text.split(".")
        if len(self._path) == 1 and hasattr(builtins, text):
            self._path.insert(0, "builtins")

    @property
    def name(self) -> str:
        return _DECORATION.sub("", self._path[-1])

    def covers(self, thing: Any) -> bool:
        if isinstance(thing, type) and any(map(self._is_named, thing.__mro__[1:-1])):
            return True
        return self._is_named(thing)

    def _is_named(self, thing: Any) -> bool:
        home = _home(thing)
        if not home.startswith(self._path[0]):
            return False
        if isinstance(self._target, ModuleType):
            inside = f"{home}.".startswith(f"{self.text}.")
            return inside or (isinstance(thing, BuiltinFunctionType) and id(thing) in _offered(self._target))
        if (home == _INITIALISERS) != self.text.startswith(_INITIALISERS):
            return False
        return thing is self._target or _DECORATION.sub("", str(getattr(thing, "__name__", ""))) == self.name

    @property
    def _target(self) -> object:
        """Nothing is imported for this: what has not been imported cannot have been called."""
        found: object = sys.modules.get(self._path[0])
        for name in self._path[1:]:
            found = getattr(found, "__dict__", {}).get(name)
        return found


class LoopRule(Rule):
    """Covers the functions that loop for their caller. The watcher sees the loops that are written out."""

    def __init__(self) -> None:
        super().__init__(LOOPS)
        self._rules = [Rule(text) for text in _LOOPS_IN_DISGUISE]

    def covers(self, thing: Any) -> bool:
        is_of_a_tensor = (
            _home(thing).startswith("torch") and getattr(thing, "__name__", "") in _FOR_EACH_ENTRY
        )
        return is_of_a_tensor or any(rule.covers(thing) for rule in self._rules)


@cache
def _offered(module: ModuleType) -> set[int]:
    """Compiled functions do not know their module: F.linear says that it is torch._C._nn's."""
    members = [each for each in (module, *vars(module).values()) if type(each) is ModuleType]
    inside = [each for each in members if f"{each.__name__}.".startswith(f"{module.__name__}.")]
    return {id(vars(each).get(name)) for each in inside for name in vars(each).get("__all__", vars(each))}


@cache
def scripted_calls(function: Any) -> list[Any]:
    """TorchScript runs no Python, so its graph has to say what it calls."""
    names = re.findall(r"aten::(\w+)", str(function.inlined_graph))
    found = (getattr(torch, name, None) or getattr(torch.nn.functional, name, None) for name in names)
    return list(filter(callable, found))


def full_name(thing: Any) -> str:
    if getattr(thing, "__name__", "") == "__init__":
        return str(thing.__qualname__).partition(".")[0]
    name = _DECORATION.sub("", str(getattr(thing, "__name__", "")))
    return name or type(thing).__name__


def _home(thing: Any) -> str:
    """The module that defines it. A compiled method has only its class to say so."""
    if isinstance(module := getattr(thing, "__module__", None), str):
        return module
    owner = getattr(thing, "__objclass__", None) or type(getattr(thing, "__self__", None))
    name = getattr(thing, "__name__", "")
    return next((kind.__module__ for kind in owner.__mro__ if name in vars(kind)), type(thing).__module__)
