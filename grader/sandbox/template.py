"""The process that sandboxes start from. It must never hold anything that a student may not see."""

import faulthandler
import gc
import importlib
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec

from grader.sandbox import scratch
from grader.sandbox.wire import Settings


def serve_forks() -> NoReturn:
    """Each judge that sends its line over the socket on standard input gets a keeper."""
    control = socket.socket(fileno=os.dup(0))
    settings = msgspec.json.decode(control.recv(2**17), type=Settings)
    _warm(settings)
    if settings.confine:
        importlib.import_module("grader.sandbox.confine")
    if len(os.listdir("/proc/self/task")) > 1:
        sys.exit("A module listed under `warm` started a thread, after which forking is not safe.")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while lines := socket.recv_fds(control, 16, 1)[1]:
        if os.fork() == 0:
            control.close()
            _run_child(_keep, settings, socket.socket(fileno=lines[0]))
        os.close(lines[0])
    os._exit(0)


def serve_once() -> NoReturn:
    """Without fork, this process is the sandbox, and reaches its judge over loopback."""
    settings, port, token = msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[Settings, int, str])
    channel, lifeline = (socket.create_connection(("127.0.0.1", port)) for _ in range(2))
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    channel.sendall(f"{token}{os.getpid():10}".encode())
    last_words, leave = os.dup(2), os._exit

    def end_when_cut() -> None:
        with suppress(OSError):
            lifeline.recv(1)
        faulthandler.dump_traceback(last_words)
        leave(1)

    threading.Thread(target=end_when_cut, daemon=True).start()
    _warm(settings)
    _serve(channel, last_words, Path.cwd(), lambda: None)


def _warm(settings: Settings) -> None:
    gc.disable()  # collecting during the imports finds nothing, and takes a tenth of their time
    fonts = _FontCache(Path(settings.folder).parent)
    import torch

    from grader.sandbox import values, worker

    for module in settings.warm:
        importlib.import_module(module)
    worker.adapt_libraries()
    # Torch sets much up on first use; done here, no sandbox pays for it.
    weights = torch.randn(3, 1, requires_grad=True)
    ((torch.normal(0.0, 1.0, (4, 3))[torch.randperm(4)] @ weights - 1) ** 2 / 2).mean().backward()
    values.unpack(values.pack(weights))
    fonts.install()
    gc.freeze()  # a collection in a fork would otherwise touch, and so copy, every page
    gc.enable()


def _run_child(job: Callable[..., None], *arguments: object) -> NoReturn:
    """A forked child must never return into its parent's loop."""
    try:
        job(*arguments)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _keep(settings: Settings, line: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with suppress(OSError):  # if the machine runs out of memory, a sandbox goes before its judge
        Path("/proc/self/oom_score_adj").write_text("500")
    folder = Path(tempfile.mkdtemp(dir=settings.folder))
    enter: Callable[[], None] = lambda: None  # noqa: E731
    if settings.confine:
        from grader.sandbox.confine import Walls

        enter = Walls(settings, folder).enter
    while descriptors := socket.recv_fds(line, 16, 2)[1]:
        channel, last_words = descriptors
        if (pid := os.fork()) == 0:
            line.close()
            faulthandler.register(signal.SIGUSR1, last_words, chain=True)
            os.dup2(last_words, 2)
            _run_child(_serve, socket.socket(fileno=channel), last_words, folder, enter)
        os.close(channel)
        os.close(last_words)
        try:
            line.send(msgspec.json.encode((pid, str(folder))))
            order = line.recv(16)  # or the judge's death
        finally:
            os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        scratch.empty(folder)
        if order == b"status":
            line.send(b"%d" % status)


def _serve(channel: socket.socket, last_words: int, folder: Path, enter: Callable[[], None]) -> NoReturn:
    from grader.sandbox import worker

    os.chdir(folder)
    os.environ["HOME"] = os.environ["TMPDIR"] = os.environ["MPLCONFIGDIR"] = tempfile.tempdir = str(folder)
    nowhere = os.open(os.devnull, os.O_RDWR)
    enter()
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    worker.serve(channel, last_words)


class _FontCache:
    """Matplotlib's list of fonts takes seconds, a thread and another program to build.

    So it is built once, outside any sandbox, and put in place when a sandbox first imports matplotlib.
    """

    def __init__(self, base: Path) -> None:
        spec = importlib.util.find_spec("matplotlib")
        origin = Path(spec.origin if spec and spec.origin else sys.executable)
        self.folder = base / f"fonts-{zlib.crc32(f'{origin!a} {origin.stat().st_mtime}'.encode())}"
        self.builder = None
        if not (self.folder / "ready").exists():
            command = [sys.executable, "-P", "-c", "import matplotlib.font_manager"]
            environment = os.environ | {"MPLCONFIGDIR": str(self.folder)}
            self.builder = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)

    def install(self) -> None:
        if self.builder and self.builder.wait() == 0:
            (self.folder / "ready").touch()
        self.files = {path.name: path.read_bytes() for path in self.folder.glob("fontlist*.json")}
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "matplotlib":
            for file, content in self.files.items():
                Path(os.environ["MPLCONFIGDIR"], file).write_bytes(content)
