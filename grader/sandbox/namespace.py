"""Inside the sandbox: runs a step's statements, and holds the `code` object that probes receive."""

import ast
import functools
import importlib.abc
import importlib.util
import inspect
import linecache
import sys
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from typing import Any

from grader.intake.program import Statement
from grader.sandbox.wire import STUDENT_FILE, Load, Problem, StandIn, clip

Function = Callable[..., Any]


class Inert:
    """Takes the place of IPython: whatever is asked of it does nothing."""

    def __getattr__(self, name: str) -> "Inert":
        return self

    def __call__(self, *args: object, **kwargs: object) -> "Inert":
        return self


class StudentCode:
    """One step's answer, and the steps that it uses, in a namespace of their own."""

    def __init__(self, request: Load) -> None:
        self._request = request
        self._failed: list[tuple[Statement, Problem]] = []
        self._spies: dict[str, Function] = {}
        self._steps: dict[str, Function] = {}
        self._module = sys.modules["submission"] = types.ModuleType("submission")

    def __getattr__(self, name: str) -> Any:
        name = self._request.step if name == "answer" else name
        for namespace in (self._steps, vars(self._module)):
            if name in namespace:
                return namespace[name]
        raise NameError(f"name '{name}' is not defined", name=name)

    def spy(self, step: str, wrapper: Function) -> None:
        """Until the probe returns, each call of `step` goes to wrapper(original, *args, **kwargs)."""
        self._spies[step] = wrapper

    def forget_spies(self) -> None:
        self._spies.clear()

    def load(self) -> None:
        _remember_source(self._request.statements)
        _helpers.serve({s.module for s in self._request.statements if s.module}, self._fill)
        self._fill(self._module, "")

    def explain(self, error: BaseException) -> Problem:
        """A name may be missing because a top-level statement failed: then that is the cause."""
        if isinstance(error, NameError | ImportError | AttributeError):
            missing = getattr(error, "name_from", None) or error.name
            wanted = [missing, "*"] if isinstance(error, NameError) else [missing]
            for name in wanted:
                for statement, problem in self._failed:
                    if name in statement.binds and (statement.module or isinstance(error, NameError)):
                        return problem
        lines = [n for f, n in traceback.walk_tb(error.__traceback__) if f.f_code.co_filename == STUDENT_FILE]
        try:
            text = clip(error.msg if isinstance(error, SyntaxError) else str(error))
        except Exception:
            text = ""
        if isinstance(error, SyntaxError) and error.filename == STUDENT_FILE:
            lines.append(error.lineno or 0)
        return Problem(clip(type(error).__name__), text, (lines or [0])[-1] or 0)

    def _fill(self, module: types.ModuleType, helper: str) -> None:
        namespace = vars(module)
        namespace.update(get_ipython=Inert(), display=print, __file__=f"{module.__name__}.py")
        flags = 0
        for statement in self._request.statements:
            if statement.module != helper:
                continue
            step = statement.step
            try:
                if step in self._request.stand_ins:
                    namespace[step] = _stand_in(step, self._request.stand_ins[step], namespace)
                else:
                    code = _compile(statement.line, statement.source, flags)
                    flags |= code.co_flags & _LAZY_ANNOTATIONS
                    exec(code, namespace)
            except BaseException as error:
                problem = self.explain(error)
                problem.needed, problem.line = True, problem.line or statement.line
                self._failed.append((statement, problem))
            if step in namespace:
                if step != self._request.step and isinstance(namespace[step], types.FunctionType):
                    namespace[step] = self._watchable(step, namespace[step])
                self._steps[step] = namespace[step]

    def _watchable(self, step: str, function: Function) -> Function:
        """Wrapped where it is defined, so that a spy also sees calls through aliases and defaults."""
        spies = self._spies

        @functools.wraps(function)
        def watched(*args: object, **kwargs: object) -> object:
            if step in spies:
                return spies[step](function, *args, **kwargs)
            return function(*args, **kwargs)

        return watched


class _HelperModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the student's own modules. It is asked last, so that they shadow nothing."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def serve(self, names: set[str], fill: Callable[[types.ModuleType, str], None]) -> None:
        for name in self.names:
            if getattr(sys.modules.get(name), "__loader__", None) is self:
                del sys.modules[name]
        self.names = {name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1)}
        self.fill = fill
        if self not in sys.meta_path:
            sys.meta_path.append(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(name, self, is_package=True) if name in self.names else None

    def exec_module(self, module: types.ModuleType) -> None:
        self.fill(module, module.__name__)


_helpers = _HelperModules()
_LAZY_ANNOTATIONS = importlib.import_module("__future__").annotations.compiler_flag


def preload(statements: list[Statement]) -> None:
    """Imports the installed modules that the statements import, inside functions too."""
    _helpers.serve(set(), lambda module, name: None)
    for statement in statements:
        _import_what_is_imported(statement.source)


def _import_what_is_imported(source: str) -> None:
    with suppress(SyntaxError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            with suppress(BaseException):  # the statement itself reports it, if it matters
                if isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    __import__(node.module, fromlist=[alias.name for alias in node.names])
                for alias in node.names if isinstance(node, ast.Import) else ():
                    __import__(alias.name)


@functools.cache
def _compile(line: int, source: str, flags: int) -> types.CodeType:
    code: types.CodeType = compile("\n" * (line - 1) + source, STUDENT_FILE, "exec", flags, dont_inherit=True)
    return code


def _remember_source(statements: list[Statement]) -> None:
    """For decorators that read a function's source, such as torch.jit.script."""
    lines: list[str] = []
    for statement in sorted(statements, key=lambda statement: statement.line):
        lines += ["\n"] * (statement.line - 1 - len(lines))
        lines += [f"{line}\n" for line in statement.source.split("\n")][len(lines) - statement.line + 1 :]
    linecache.cache[STUDENT_FILE] = (0, None, lines, STUDENT_FILE)


def _stand_in(step: str, stand_in: StandIn, students: dict[str, Any]) -> Function:
    namespace: dict[str, Any] = {}
    for statement in stand_in.statements:
        exec(statement.source, namespace)
    reference: Function = namespace[step]
    names, defaults = stand_in.parameters, {}
    with suppress(Exception):
        scope: dict[str, Any] = {}
        exec(_compile(1, f"def {stand_in.signature}: pass", _LAZY_ANNOTATIONS), students, scope)
        parameters = inspect.signature(scope[step]).parameters.values()
        defaults = {
            p.name: p.default for p in parameters if p.default is not p.empty and p.default is not None
        }

    def call(*args: object, **kwargs: object) -> object:
        given = defaults | dict(zip(names, args, strict=False)) | kwargs
        wanted = {names.get(name, name): value for name, value in given.items()}
        return reference(**{name: value for name, value in wanted.items() if name and name in names.values()})

    return call if names else reference
