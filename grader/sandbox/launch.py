"""The judge's side of starting and ending sandbox processes. Light to import, so that it can go first."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from grader.errors import GraderFault
from grader.sandbox import scratch
from grader.sandbox.policy import CAN_FORK, Policy, file_rights, will_confine
from grader.sandbox.run_folder import require_room, run_folder
from grader.sandbox.wire import Settings

# More threads, or a visible GPU, would break every later fork.
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")} | {
    "CUDA_VISIBLE_DEVICES": "-1"  # Windows drops a variable that is empty
}
ENVIRONMENT = ONE_THREAD | {
    # A heap in huge pages is quicker to fork, and a heap for each thread would use up the address space.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1",
    "MPLBACKEND": "Agg",
    "PATH": os.defpath,
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "student",
}
# What the interpreter itself may need in order to start; none holds a secret.
INHERITED = ["SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE"]
if os.name == "nt":
    INHERITED.append("PATH")
# Without fork: one for a step that fails, and one for the search. The answer keeps a core to itself.
SPARES = 2 if (os.cpu_count() or 1) > 2 else 1


@dataclass
class Process:
    pid: int
    channel: socket.socket
    scratch: Path
    crash_log: IO[bytes]
    interrupt: Callable[[], None]  # makes it write its traceback
    kill: Callable[[bool], int]  # returns its exit status, if asked to wait for that


class Forker:
    """A running template. Judges that are forked from its owner all share it."""

    def __init__(self, settings: Settings) -> None:
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.log = tempfile.TemporaryFile(dir=settings.folder)  # noqa: SIM115
        with theirs:
            self.template = _interpreter("serve_forks", settings.folder, theirs.fileno(), self.log)
        self.control.send(msgspec.json.encode(settings))
        self.user, self.folder = settings.user, settings.folder
        self.lines: list[socket.socket] = []  # each to a supervisor, which has one sandbox at a time
        # By the judge's process, and by the kind of sandbox.
        self.idle: defaultdict[tuple[int, tuple[bool, bool]], list[socket.socket]] = defaultdict(list)

    def start(self, holds_reference: bool, plots: bool) -> Process:
        require_room(self.folder)
        kind = (
            plots,
            holds_reference and self.user is not None,
        )  # with Landlock, one that holds the reference has the usual walls
        idle = self.idle[os.getpid(), kind]
        try:
            line = idle.pop() if idle else self._call_supervisor(kind)
            facts, (channel, crash_log), _, _ = socket.recv_fds(line, 4096, 2)
            pid, folder = msgspec.json.decode(facts)
        except (OSError, ValueError):
            require_room(self.folder)
            raise GraderFault(f"The sandbox could not start. {last_line(self.log)}") from None

        def kill(wait: bool) -> int:
            try:
                line.send(b"status" if wait else b"stop")
                status = int(line.recv(16)) if wait else 0
            except (OSError, ValueError):
                raise GraderFault("The process that starts sandboxes has died.") from None
            idle.append(line)
            return status

        interrupt = partial(os.kill, pid, signal.SIGUSR1)
        process = Process(
            pid, socket.socket(fileno=channel), Path(folder), os.fdopen(crash_log, "rb"), interrupt, kill
        )
        return _checking_room(process, self.folder)

    def _call_supervisor(self, kind: tuple[bool, bool]) -> socket.socket:
        line, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            socket.send_fds(self.control, [msgspec.json.encode(kind)], [theirs.fileno()])
        self.lines.append(line)
        return line

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.template.pid, signal.SIGKILL)
        self.template.wait()
        self.control.close()
        self.log.close()
        for line in self.lines:
            line.close()


class Spawner:
    """Starts a new interpreter for each sandbox. That takes seconds, so some are started ahead."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.folder = settings, settings.folder
        self.spares = deque([_Spare(settings)])

    def start(self, holds_reference: bool, plots: bool) -> Process:
        require_room(self.folder)
        try:
            return _checking_room(self.spares.popleft().connect(), self.folder)
        finally:
            while len(self.spares) < SPARES:
                self.spares.append(_Spare(self.settings))

    def close(self) -> None:
        for spare in self.spares:
            spare.kill(False)


class _Spare:
    """An interpreter that imports its libraries while nobody waits for it."""

    def __init__(self, settings: Settings) -> None:
        self._folder, self._token = tempfile.mkdtemp(dir=settings.folder), secrets.token_hex(16)
        self._crash_log = tempfile.TemporaryFile()  # noqa: SIM115
        self._server = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._server]  # it ends by itself when they are closed
        # Not a pipe, which on Windows is too small to be written before it is read.
        with tempfile.TemporaryFile() as order:
            order.write(msgspec.json.encode((settings, self._server.getsockname()[1], self._token)))
            order.seek(0)
            self._child = _interpreter("serve_once", self._folder, order.fileno(), self._crash_log)

    def connect(self) -> Process:
        with self._server as server:
            try:
                server.settimeout(120)
                channel, lifeline = server.accept()[0], server.accept()[0]
                hello = channel.recv(len(self._token) + 10, socket.MSG_WAITALL).decode(errors="replace")
            except OSError:
                hello = ""
        if not hello.startswith(self._token):
            self.kill(False)
            raise GraderFault(f"The sandbox could not start. {last_line(self._crash_log)}")
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._sockets.append(lifeline)
        pid = int(hello[len(self._token) :])  # on Windows the child may be only a launcher
        return Process(pid, channel, Path(self._folder), self._crash_log, lifeline.close, self.kill)

    def kill(self, wait: bool) -> int:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(1 if wait else 0)  # it may be on its way out, with a status of its own
        for each in self._sockets:
            each.close()
        self._child.kill()
        status = self._child.wait()
        scratch.remove(Path(self._folder))
        return status


Launcher = Forker | Spawner


@contextmanager
def open_launcher(warm: tuple[str, ...], memory_mb: int, policy: Policy) -> Iterator[Launcher]:
    confine = will_confine(policy)
    imitate = not confine and policy.confine != "off"
    readable, hide = file_rights(policy)
    with run_folder() as folder:
        settings = Settings(str(folder), warm, memory_mb, confine, imitate, policy.user, readable, hide)
        launcher = Forker(settings) if CAN_FORK else Spawner(settings)
        with closing(launcher):
            yield launcher


def _checking_room(process: Process, folder: str) -> Process:
    """If the disk has filled up while the answer ran, its result must not count."""

    def kill(wait: bool) -> int:
        try:
            require_room(folder)  # first, since the end of a sandbox frees its files
        finally:
            status = process.kill(wait)
        return status

    return replace(process, kill=kill)


def last_line(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read(2**16).decode(errors="replace").strip().rpartition("\n")[2]


def _interpreter(entry: str, folder: str, stdin: int, stderr: IO[bytes]) -> "subprocess.Popen[bytes]":
    # The engine is imported by its place: the folder around it may be a course, or a student's handout.
    engine = Path(__file__).resolve().parents[1]
    libraries = [path for path in sys.path if os.path.basename(path) in ("site-packages", "dist-packages")]
    script = (
        "import gc; gc.disable();"  # during the imports it finds nothing, and takes a tenth of their time
        "import sys, types; grader = sys.modules['grader'] = types.ModuleType('grader');"
        f"grader.__path__ = [{str(engine)!a}]; sys.path += [p for p in {libraries!a} if p not in sys.path];"
        f"from grader.sandbox.template import {entry}; {entry}()"
    )
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", script],
        cwd=folder,
        env=ENVIRONMENT | inherited | {"HOME": folder, "USERPROFILE": folder, "MPLCONFIGDIR": folder},
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
