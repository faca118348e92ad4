"""A supervisor forks, offers and ends one judge's sandboxes, one at a time.

The next sandbox is forked and confined while this one is at work, and the last one is torn down then too.
It is offered only when this one has stopped and the scratch folder is empty, so the two never meet.
"""

import faulthandler
import gc
import os
import secrets
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NoReturn

import msgspec

from grader.sandbox import scratch
from grader.sandbox.fonts import FontCache
from grader.sandbox.imitation import imitate_walls
from grader.sandbox.overwriting import allow_overwriting
from grader.sandbox.threads import TOO_MANY_THREADS, ThreadGate
from grader.sandbox.wire import Settings


@dataclass
class _Forked:
    pid: int
    channel: socket.socket  # the judge's end
    crash_log: IO[bytes]


class Supervisor:
    def __init__(
        self, settings: Settings, fonts: FontCache, line: socket.socket, plots: bool, holds_reference: bool
    ) -> None:
        self.settings, self.fonts, self.line, self.holds_reference = settings, fonts, line, holds_reference
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        with suppress(OSError):  # if the machine runs out of memory, a sandbox goes before its judge
            Path("/proc/self/oom_score_adj").write_text("500")
        # Not by tempfile, whose generator is seeded here: other sandboxes could guess the name.
        self.folder = Path(settings.folder, secrets.token_hex(8))
        self.folder.mkdir(0o700)
        scratch.make_home(self.folder)
        if plots:
            self._warm_pyplot()
        require_one_thread()
        self.walls = self.gate = None
        if settings.confine:
            from grader.sandbox.confine import Walls

            self.walls, self.gate = Walls(settings, self.folder, holds_reference), ThreadGate()

    def serve(self) -> None:
        """Until the judge has gone."""
        current, previous = self._fork(), None
        while True:
            try:
                self._offer(current)
                upcoming = self._fork()
                if previous:
                    os.waitpid(previous.pid, 0)
                within_cap = self.gate is None or self.gate.watch(current.pid, self.line.fileno())
                order = self.line.recv(16)
            finally:
                status = _end(current.pid)
            # In a fork, or the files' names would stay in memory for later sandboxes.
            if self.folder.stat().st_mtime != scratch.UNTOUCHED:
                os.waitpid(fork(partial(scratch.empty, self.folder)), 0)
            if not order:
                return
            if order == b"status":
                self.line.send(b"%d" % (status if within_cap else TOO_MANY_THREADS))
            current, previous = upcoming, current

    def _warm_pyplot(self) -> None:
        """Only for answers that plot: importing it takes half a second, and holding it slows every fork."""
        from grader.sandbox import rehearsal

        with suppress(ImportError):  # the answer's own import then reports it
            rehearsal.rehearse_plotting()
        scratch.empty(self.folder)
        gc.freeze()

    def _offer(self, sandbox: _Forked) -> None:
        os.utime(self.folder, (scratch.UNTOUCHED, scratch.UNTOUCHED))
        if self.holds_reference:  # it may not be able to write them
            self.fonts.put_in(self.folder)
        with sandbox.channel, sandbox.crash_log:
            facts = msgspec.json.encode((sandbox.pid, str(self.folder)))
            socket.send_fds(self.line, [facts], [sandbox.channel.fileno(), sandbox.crash_log.fileno()])

    def _fork(self) -> _Forked:
        judges_end, own_end = socket.socketpair()
        crash_log = tempfile.TemporaryFile(dir=self.settings.folder)  # noqa: SIM115

        def be_sandbox() -> NoReturn:
            self.line.close()
            judges_end.close()
            faulthandler.register(signal.SIGUSR1, crash_log.fileno(), chain=True)
            os.dup2(crash_log.fileno(), 2)
            serve_judge(own_end, crash_log.fileno(), partial(self._enter, crash_log.fileno()))

        with own_end:
            return _Forked(fork(be_sandbox), judges_end, crash_log)

    def _enter(self, crash_log: int) -> None:
        allow_overwriting(self.folder)
        if self.walls and self.gate:
            from grader.sandbox import mappings, substitutes  # not at the top: they need Linux and torch

            substitutes.substitute_everywhere(self.folder)
            substitutes.substitute_behind_walls()
            if not self.walls.is_fenced:
                mappings.map_files_privately()
            self.gate.close()
            self.walls.enter()
        elif self.settings.imitate:
            imitate_walls(self.settings, self.folder, crash_log)


def _end(pid: int) -> int:
    """Returns its exit status as soon as all its threads stand still. Dying takes far longer than that."""
    os.kill(pid, signal.SIGSTOP)
    change = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    os.kill(pid, signal.SIGKILL)
    assert change
    if change.si_code == os.CLD_STOPPED:
        return -signal.SIGKILL
    return change.si_status if change.si_code == os.CLD_EXITED else -change.si_status


def require_one_thread() -> None:
    if len(os.listdir("/proc/self/task")) > 1:
        sys.exit("A module that is imported ahead started a thread, after which forking is not safe.")


def fork(job: Callable[[], None]) -> int:
    """The child does the job, and never returns into its parent's loop."""
    if pid := os.fork():
        return pid
    try:
        job()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def serve_judge(channel: socket.socket, crash_log: int, enter: Callable[[], None]) -> NoReturn:
    from grader.sandbox import worker

    nowhere = os.open(os.devnull, os.O_RDWR)
    enter()
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    worker.serve(channel, crash_log)
