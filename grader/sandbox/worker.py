"""Inside the sandbox: answers the judge's requests. Student code can change anything here."""

import builtins
import faulthandler
import functools
import io
import marshal
import os
import pkgutil
import socket
import sys
import types
import warnings
from contextlib import suppress
from typing import Any, NoReturn

import torch

from grader.sandbox.arguments import unpack_arguments
from grader.sandbox.backslashes import note_statements
from grader.sandbox.examining import examine
from grader.sandbox.libraries import adapt_imported_libraries, hide_packages, seed_everything
from grader.sandbox.namespace import Namespace, StudentCode
from grader.sandbox.problems import explain
from grader.sandbox.values import pack
from grader.sandbox.watcher import Watcher
from grader.sandbox.wire import (
    HEADER,
    MAX_TEXT,
    BadData,
    Execute,
    Load,
    Order,
    Preload,
    Probe,
    Problem,
    Reply,
    Request,
    Run,
    decode_request,
    frame,
)

MAX_FAILED = 20
_exit = os._exit
_load_code = functools.cache(marshal.loads)
_resolve = functools.cache(pkgutil.resolve_name)


class PrintedStart(io.RawIOBase):
    """Keeps the start of what is printed, and drops the rest as it comes."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.kept, self.room = b"", MAX_TEXT

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self.room > 0:
            self.kept += bytes(data[: self.room])
            self.room -= len(data)
        return len(data)

    def fileno(self) -> int:
        return 1

    def take(self) -> str:
        kept, self.kept = self.kept, b""
        return kept.decode(errors="replace")


class Worker:
    def __init__(self) -> None:
        self.output = PrintedStart()
        self.watcher = Watcher()
        self.namespace: Namespace | None = None
        self.has_warned = False
        warnings.showwarning = self._show_warning

    def answer(self, request: Request) -> Reply:
        # Left over from an earlier call, either could make a wrong answer look right, or the reverse.
        if _has_changed_state():
            torch.set_default_dtype(torch.float32)
            torch.set_grad_enabled(True)
        reply = Reply(request.token)
        try:
            reply.value = pack(self._perform(request.order))
        except BadData as error:
            reply.problem = Problem("BadData", str(error))
        except BaseException as error:
            reply.problem = explain(error, self.namespace.failed if self.namespace else [])
            if isinstance(request.order, Run) and not reply.problem.facts:
                reply.problem.facts = examine(error)
        reply.changed_state, reply.breach = _has_changed_state(), self.watcher.breach
        reply.has_warned = self.has_warned
        if self.namespace:
            reply.ran = list(self.namespace.ran)
        if isinstance(request.order, Run):
            reply.output = self.output.take()
        elif self.namespace:
            reply.failed = [problem for _, problem in self.namespace.failed[:MAX_FAILED]]
        return reply

    def _show_warning(self, message: object, category: type[Warning], *where: object, **more: object) -> None:
        self.has_warned = True
        print(f"{category.__name__}: {message}")

    def _perform(self, order: Order) -> object:
        if isinstance(order, Preload):
            _preload(order)
        elif isinstance(order, Load):
            self.output = PrintedStart()
            sys.stdout = sys.stderr = io.TextIOWrapper(self.output, "utf-8", "replace", write_through=True)
            self.watcher.begin(order)
            note_statements(order.statements)
            self.namespace = Namespace(order, self.watcher.compile)
            seed_everything(order.seed)
        elif isinstance(order, Execute):
            return self._execute(order.until)
        else:
            return self._run(order)
        return None

    def _execute(self, until: int) -> bool:
        """Whether the step is ready to be called."""
        assert self.namespace
        if not self.namespace.execute(until):
            return False
        self.output.clear()  # what the file prints as it loads is not the answer's
        answer = self.namespace.find("answer")
        self.watcher.start_judging(answer)
        return callable(answer) or not self.namespace.expects_function

    def _run(self, order: Run) -> object:
        assert self.namespace
        self.namespace.begin_call()
        if order.seed is not None:
            seed_everything(order.seed)
        arguments, keywords = unpack_arguments(order.arguments)
        if order.probe is None:
            return self.namespace.find("answer")(*arguments, **keywords)
        return _rebuild(order.probe)(StudentCode(self.namespace), *arguments, **keywords)


def serve(channel: socket.socket, crash_log: int) -> NoReturn:
    """`crash_log` is a file that gets the traceback if this process ends in the middle of a request."""

    def exit_with_traceback(status: int) -> NoReturn:
        faulthandler.dump_traceback(crash_log)
        _exit(status)

    faulthandler.enable(crash_log)
    os._exit = exit_with_traceback
    worker, requests = Worker(), channel.makefile("rb")
    worker.watcher.guard_the_grader()
    channel.sendall(frame(Reply()))  # ready
    while header := requests.read(HEADER.size):
        request = decode_request(requests.read(*HEADER.unpack(header)))
        channel.sendall(frame(worker.answer(request)))
    _exit(0)


def _preload(order: Preload) -> None:
    hide_packages(order.absent, order.imports)
    for path in order.imports:
        with suppress(BaseException):  # the statement itself reports it, if it matters
            __import__(path)
    adapt_imported_libraries()


def _has_changed_state() -> bool:
    return torch.get_default_dtype() != torch.float32 or not torch.is_grad_enabled()


def _rebuild(probe: Probe) -> types.FunctionType:
    scope: dict[str, object] = {"__builtins__": builtins, "__name__": "probe"}
    scope |= {name: _resolve(address) for name, address in probe.modules.items()}
    scope |= {name: _rebuild(other) for name, other in probe.probes.items()}
    defaults, keyword_defaults = unpack_arguments(probe.defaults) if probe.defaults else (None, None)
    function = types.FunctionType(_load_code(probe.code), scope, argdefs=defaults)
    function.__kwdefaults__ = keyword_defaults
    scope.setdefault(function.__name__, function)
    return function
