"""Runs the same judges on a Dask cluster. Each worker is sent the course, so no disk is shared."""

import atexit
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from grader.classroom.pool import Task, in_flight, perform
from grader.classroom.scheduler import Scheduler
from grader.course import Assignment, engine_digest
from grader.errors import GraderFault, UsageError
from grader.files import write_atomically
from grader.judge.start import open_judges
from grader.result import Result
from grader.sandbox.policy import Policy
from grader.sandbox.run_folder import run_folder

if TYPE_CHECKING:
    from grader.judge.grading import Judge


@dataclass(frozen=True)
class WorkerSetup:
    """All that a worker needs to set up a judge."""

    assignment: Assignment
    files: dict[str, bytes]
    policy: Policy
    engine: str


def grade_on_cluster(
    assignment: Assignment, tasks: Iterable[Task], address: str, policy: Policy
) -> Iterator[tuple[Task, Result]]:
    setup = WorkerSetup(assignment, assignment.grading_files(), policy, engine_digest())
    with closing(Scheduler(address)) as scheduler:
        try:
            window = max(32, 3 * scheduler.count_workers())
            submit = partial(scheduler.submit, _perform_on_worker, scheduler.share(setup))
            yield from in_flight(submit, tasks, window)
        finally:
            scheduler.run_on_workers(_leave_worker)


@dataclass
class _WorkerState:
    """A worker's one judge. It seeds the process's random generators, so threads take turns."""

    setup: WorkerSetup | None = None
    judge: "Judge | None" = None
    resources: ExitStack = field(default_factory=ExitStack)
    lock: threading.RLock = field(default_factory=threading.RLock)


_worker = _WorkerState()


def _perform_on_worker(setup: WorkerSetup, task: Task) -> Result:
    with _worker.lock:
        try:
            if _worker.judge is None or _worker.setup != setup:
                _leave_worker()
                _worker.setup, _worker.judge = setup, _unpack(setup)
            return perform(_worker.judge, task)
        except (UsageError, GraderFault) as error:
            _leave_worker()
            raise type(error)(f"On the worker {socket.gethostname()}: {error}") from None


def _unpack(setup: WorkerSetup) -> "Judge":
    if setup.engine != engine_digest():
        raise UsageError("It has another version of the grader. Install this one on every worker.")
    course = _worker.resources.enter_context(run_folder()) / "course"
    course.mkdir(mode=0o700)
    for name, content in setup.files.items():
        write_atomically(course / name, content)
    assignment = replace(setup.assignment, course=course)
    return _worker.resources.enter_context(open_judges(assignment, [True], setup.policy))[True]


@atexit.register
def _leave_worker() -> None:
    """Ends the template, and removes the hidden checks."""
    with _worker.lock:
        _worker.setup = _worker.judge = None
        _worker.resources.close()
