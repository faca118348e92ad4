"""Ships a probe's code, and nothing else, to the sandbox, where student code can read it."""

import builtins
import dis
import marshal
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

from msgspec.structs import replace

from grader.errors import UsageError
from grader.sandbox.arguments import pack_arguments
from grader.sandbox.wire import PROBE_FILE, Probe

F = TypeVar("F", bound=Callable[..., Any])
COURSE_PACKAGES = ("exercises", "solutions", "grader")
_shipped: dict[tuple[str, CodeType], Probe] = {}


def probe(function: F) -> F:
    """Marks a function as public, so that other probes may call it."""
    vars(function)["is_probe"] = True
    return function


def ship(function: Callable[..., Any], callers: tuple[CodeType, ...] = ()) -> Probe:
    if not isinstance(function, FunctionType):
        raise UsageError(f"A probe must be a plain function, not {function!r}.")
    code = function.__code__
    key = (code.co_filename, code)
    if key not in _shipped:
        _shipped[key] = _inspect(function, (*callers, code))
    if function.__defaults__ or function.__kwdefaults__:  # which belong to the function, and not to its code
        return replace(
            _shipped[key], defaults=pack_arguments((function.__defaults__, function.__kwdefaults__))
        )
    return _shipped[key]


def _inspect(function: FunctionType, callers: tuple[CodeType, ...]) -> Probe:
    code, modules, probes = function.__code__, {}, {}

    def refusal(line: int | None, what: str) -> UsageError:
        return UsageError(
            f"{code.co_filename}, line {line}: the probe '{code.co_name}' {what}. Student code can read a "
            "probe, so it may use only its arguments, builtins, installed modules and @probe functions."
        )

    if code.co_freevars:
        raise refusal(code.co_firstlineno, f"uses '{code.co_freevars[0]}' from the function around it")
    for instruction in _instructions(code):
        name, line = instruction.argval, instruction.positions and instruction.positions.lineno
        operation = instruction.opname
        if "ASSERTION" in operation or (operation, instruction.argrepr) == _ASSERT_FROM_3_14:
            raise refusal(line, "holds an assert, but only the check may judge")
        if operation == "IMPORT_NAME" and name.partition(".")[0] in COURSE_PACKAGES:
            raise refusal(line, f"imports '{name}'")
        if operation not in ("LOAD_GLOBAL", "LOAD_NAME") or name not in function.__globals__:
            if operation == "LOAD_GLOBAL" and not hasattr(builtins, name):
                raise refusal(line, f"uses '{name}', which is not defined")
            continue
        value = function.__globals__[name]
        if address := _installed_as(value):
            modules[name] = address
        elif value is function or name == "__name__":
            continue
        elif not getattr(value, "is_probe", False):
            raise refusal(line, f"uses the global '{name}'")
        elif value.__code__ in callers:
            raise refusal(line, f"and '{name}' call each other")
        else:
            probes[name] = ship(value, callers)
    return Probe(marshal.dumps(_anonymous(code)), modules, probes)


_ASSERT_FROM_3_14 = ("LOAD_COMMON_CONSTANT", "AssertionError")


def _installed_as(value: object) -> str:
    """Where the sandbox can import this from, if it is an installed module or a name defined in one."""
    if isinstance(value, ModuleType):
        module, name = value.__name__, ""
    else:
        module, name = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
        if getattr(sys.modules.get(module), name, _installed_as) is not value:
            return ""
    return "" if module.partition(".")[0] in COURSE_PACKAGES else f"{module}:{name}"


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _anonymous(code: CodeType) -> CodeType:
    """Without the names of the hidden file and of the check around it."""
    constants = tuple(_anonymous(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=PROBE_FILE, co_qualname=code.co_name, co_consts=constants)
