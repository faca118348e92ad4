"""Runs the same judges on a Dask cluster. The checks travel with each task, so no disk is shared."""

import atexit
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from grader.classroom.pool import RESUME, Task, in_flight, perform
from grader.course import Assignment, engine_digest
from grader.errors import GraderFault, UsageError
from grader.files import write_atomically
from grader.judge.start import open_judges
from grader.result import Result
from grader.sandbox.policy import Policy
from grader.sandbox.scratch import run_folder

if TYPE_CHECKING:
    from grader.judge.grading import Judge


@dataclass(frozen=True)
class Parcel:
    """All that a worker needs to set up a judge."""

    assignment: Assignment
    files: dict[str, bytes]
    policy: Policy
    engine: str


def grade_on_cluster(
    assignment: Assignment, tasks: Iterable[Task], address: str, policy: Policy
) -> Iterator[tuple[Task, Result]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UsageError("--scheduler needs Dask: install the grader with its extra, [cluster].") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    job = partial(_perform_on_worker, Parcel(assignment, assignment.grading_files(), policy, engine_digest()))
    with client:
        if not (workers := len(client.nthreads())):
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        try:
            yield from in_flight(client.get_executor(pure=False), job, tasks, max(32, 3 * workers))
        except KilledWorker:
            raise GraderFault(f"Workers keep dying. {RESUME}") from None
        finally:
            with suppress(OSError):
                client.run(_leave_worker, on_error="ignore")


@dataclass
class _WorkerState:
    """A worker's one judge. It seeds the process's random generators, so threads take turns."""

    parcel: Parcel | None = None
    judge: "Judge | None" = None
    resources: ExitStack = field(default_factory=ExitStack)
    lock: threading.RLock = field(default_factory=threading.RLock)


_worker = _WorkerState()


def _perform_on_worker(parcel: Parcel, task: Task) -> Result:
    with _worker.lock:
        try:
            if _worker.judge is None or _worker.parcel != parcel:
                _leave_worker()
                _worker.parcel, _worker.judge = parcel, _unpack(parcel)
            return perform(_worker.judge, task)
        except (UsageError, GraderFault):
            _leave_worker()
            raise


def _unpack(parcel: Parcel) -> "Judge":
    if parcel.engine != engine_digest():
        raise UsageError("A worker has another version of the grader. Install this one on every worker.")
    course = _worker.resources.enter_context(run_folder()) / "course"
    course.mkdir(mode=0o700)
    for name, content in parcel.files.items():
        write_atomically(course / name, content)
    assignment = replace(parcel.assignment, course=course)
    return _worker.resources.enter_context(open_judges(assignment, [True], parcel.policy))[True]


@atexit.register
def _leave_worker() -> None:
    """Ends the template, and removes the hidden checks."""
    with _worker.lock:
        _worker.parcel = _worker.judge = None
        _worker.resources.close()
