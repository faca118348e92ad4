"""Inside the sandbox: notices an answer that calls what its step forbids, or that reaches for the grader."""

import functools
import inspect
import os
import sys
import traceback
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NoReturn

import torch

from grader.course import LOOPS
from grader.intake.program import Statement
from grader.sandbox.forbidden import LoopRule, Rule, full_name, scripted_calls
from grader.sandbox.instrument import INSIDES, MAY_LOOK_INSIDE, compile_watched
from grader.sandbox.wire import PROBE_FILE, STUDENT_FILE, Breach, Load, clip

_EVALUATED = "<string>"
_STUDENTS = (STUDENT_FILE, _EVALUATED)
_GRADERS = (PROBE_FILE, os.path.dirname(__file__))
_SEE_EVERYTHING = {
    "gc.get_objects",
    "gc.get_referrers",
    "sys.settrace",
    "sys.setprofile",
    "sys._current_frames",
}
_ROUTINES = frozenset((FunctionType, BuiltinFunctionType, MethodDescriptorType))


class Watcher:
    def __init__(self) -> None:
        self.breach: Breach | None = None
        self.begin(Load("", [], {}, 0))

    def begin(self, load: Load) -> None:
        self._rules = [LoopRule() if text == LOOPS else Rule(text) for text in load.forbid]
        self._forbids_loops = LOOPS in load.forbid
        self._forbids_matmul = any(rule.name == "matmul" for rule in self._rules)
        self._is_judging = False
        self._harmless: dict[object, None] = {}
        self._built: set[type] = set()  # the classes that the student's code has called
        self._statements, self._earlier_steps = load.statements, load.earlier_steps
        self._step = load.step
        self._not_its_own = {*load.earlier_steps, *(name for each in load.statements for name in each.given)}
        earlier = [statement for statement in load.statements if statement.step in load.earlier_steps]
        self._earlier_lines = {each.line + n for each in earlier for n in range(each.source.count("\n") + 1)}

    def compile(self, statement: Statement, flags: int) -> CodeType:
        source = "\n" * (statement.line - 1) + statement.source
        calls = bool(self._rules) and statement.line not in self._earlier_lines
        if calls or MAY_LOOK_INSIDE.search(source):
            return compile_watched(source, STUDENT_FILE, "exec", flags, self, calls=calls)
        return _compile_as_it_is(source, flags)

    def start_judging(self, answer: object) -> None:
        """What the file calls as it loads is not the step's doing. But the answer may itself be forbidden."""
        self._is_judging = True
        self.calls(answer)

    def guard_the_grader(self) -> None:
        """Once, since it cannot be undone."""
        reach = self._reach

        class Guarded(ModuleType):
            def __getattribute__(self, name: str) -> Any:
                is_inside = name == "__dict__" or not name.startswith("__")
                if is_inside and sys._getframe(1).f_code.co_filename in _STUDENTS:
                    reach()
                return super().__getattribute__(name)

            def __setattr__(self, name: str, value: object) -> None:
                if not isinstance(value, ModuleType):  # an import adds the module to its package
                    reach()
                super().__setattr__(name, value)

        def audit(event: str, arguments: object) -> None:
            if event in _SEE_EVERYTHING and sys._getframe(1).f_code.co_filename in _STUDENTS:
                reach()

        package = sys.modules["grader.sandbox"]
        for module in [package, *vars(package).values()]:
            if type(module) is ModuleType:
                module.__class__ = Guarded
        sys.addaudithook(audit)

    # Instrumented code calls the methods below. Each gives back what it is shown.

    def calls(self, callee: Any) -> Any:
        kind = type(callee)
        if self._forbids_loops and kind in (FunctionType, MethodType) and _is_running(callee):
            self._note_loop(full_name(callee))
        if kind is BuiltinFunctionType:  # a method is a new object each time
            self._judge(callee, callee.__qualname__ if callee.__module__ is None else callee)
        elif kind is MethodType:
            self._judge(callee.__func__, callee.__func__, type(callee.__self__))
        elif kind is functools.partial:
            self.calls(callee.func)
        elif isinstance(callee, type):
            self._built.add(callee)
            self._judge(callee, callee)
        elif kind in _ROUTINES:
            self._judge(callee, callee)
        elif kind.__module__ == "torch._ops":
            self._judge(callee, id(callee))
        elif kind is torch.jit.ScriptFunction and callee.name not in self._earlier_steps:
            for operation in scripted_calls(callee):
                self.calls(operation)
        elif kind not in self._harmless and inspect.getattr_static(callee, "__name__", None):
            self._judge(callee, id(callee))  # a function of another kind, such as NumPy's
        else:
            self._judge(kind, kind, kind)
        return callee

    def passes(self, argument: Any) -> Any:
        return self.calls(argument) if type(argument) in _ROUTINES else argument

    def multiplies(self, operand: Any) -> Any:
        if self._forbids_matmul and isinstance(operand, torch.Tensor):
            self.calls(torch.matmul)
        return operand

    def loops(self, subject: Any) -> Any:
        if self._forbids_loops:
            self._note_loop("")
        return subject

    def looks_into(self, thing: Any) -> Any:
        if isinstance(thing, FunctionType) and thing.__code__.co_filename.startswith(_GRADERS):
            thing = inspect.unwrap(thing)  # the wrapper around a step stands for the student's function
        code = thing.f_code if isinstance(thing, FrameType) else getattr(thing, "__code__", None)
        if isinstance(code, CodeType) and code.co_filename.startswith(_GRADERS):
            self._reach()
        return thing

    def careful(self, function: Any) -> Any:
        return self._getattr if function is getattr else function

    def eval_source(self, source: Any, mode: str = "eval") -> Any:
        if not isinstance(source, str):
            return source
        text = source.lstrip(" \t") if mode == "eval" else source
        return compile_watched(text, _EVALUATED, mode, 0, self, calls=bool(self._rules))

    def exec_source(self, source: Any) -> Any:
        return self.eval_source(source, "exec")

    def _getattr(self, thing: Any, name: str, *default: Any) -> Any:
        if name in INSIDES:
            thing = self.looks_into(thing)
        elif (
            isinstance(thing, ModuleType) and thing.__name__.startswith("grader.sandbox") and name[:2] != "__"
        ):
            self._reach()
        return getattr(thing, name, *default)

    def _judge(self, thing: Any, key: object, owner: type | None = None) -> None:
        """`owner` is the class of the object that is called, or whose method is."""
        if key in self._harmless:
            return
        is_students = isinstance(thing, FunctionType) and thing.__code__.co_filename in _STUDENTS
        rule = None if is_students else next((rule for rule in self._rules if rule.covers(thing)), None)
        if rule is None:
            self._harmless[key] = None
            return
        frames = _frames()
        if not self._is_given(thing, owner, frames):
            self._note(rule.text, full_name(thing), frames)

    def _note_loop(self, used: str) -> None:
        if self._is_judging and not self.breach:
            self._note(LOOPS, used, _frames())

    def _note(self, rule: str, used: str, frames: list[tuple[CodeType, int]]) -> None:
        """The first breach counts, if it is this step's own doing."""
        lines = [line for code, line in frames if code.co_filename == STUDENT_FILE]
        if self._earlier_lines.intersection(lines) or self._is_in_another_method(frames):
            return
        if self._is_judging and not self.breach:
            self.breach = Breach("forbidden", (lines or [0])[0], clip(used, 100), rule)

    def _is_in_another_method(self, frames: list[tuple[CodeType, int]]) -> bool:
        """An earlier step, or one that the lesson gave. Either may in turn call the judged step."""
        for code, _ in frames:
            name = code.co_qualname.partition(".<locals>")[0]
            if code.co_filename != STUDENT_FILE:
                continue
            if name in self._not_its_own and "." in name:
                return True
            if self._step in (name, name.partition(".")[0]):
                return False
        return False

    def _is_given(self, thing: Any, owner: type | None, frames: list[tuple[CodeType, int]]) -> bool:
        """A check may hand the answer a layer or a function to call."""
        if owner:
            return owner not in self._built and not issubclass(owner, torch.Tensor)
        name = full_name(thing)
        is_in_probe = any(code.co_filename == PROBE_FILE and name in code.co_names for code, _ in frames)
        return is_in_probe and not any(name in statement.source for statement in self._statements)

    def _reach(self) -> NoReturn:
        frames = traceback.walk_stack(sys._getframe())
        line = next((line for frame, line in frames if frame.f_code.co_filename == STUDENT_FILE), 0)
        self.breach = Breach("reach", line)
        raise PermissionError("This belongs to the grader.")


@functools.lru_cache(maxsize=256)  # each step loads those that it uses again
def _compile_as_it_is(source: str, flags: int) -> CodeType:
    code: CodeType = compile(source, STUDENT_FILE, "exec", flags, dont_inherit=True)
    return code


def _frames() -> list[tuple[CodeType, int]]:
    return [(frame.f_code, line) for frame, line in traceback.walk_stack(sys._getframe())]


def _is_running(function: Any) -> bool:
    """A call to a function of the student's that has not yet returned is recursion."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if not isinstance(code, CodeType) or code.co_filename not in _STUDENTS:
        return False
    return any(running is code for running, _ in _frames())
