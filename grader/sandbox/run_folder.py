"""The temporary folder of a run: made, checked for room, and removed, also after a run that was killed.

No sandbox imports this: filelock would add its hooks to every fork.
"""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from grader.errors import UsageError
from grader.sandbox.scratch import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES, POSIX, remove

ROOM_BYTES, ROOM_FILES = 2 * MAX_SCRATCH_BYTES, 2 * MAX_SCRATCH_FILES  # for an answer, and the one before it


@contextmanager
def run_folder() -> Iterator[Path]:
    """A folder that is in use for as long as its lock is held, which a killed run cannot do."""
    base = Path(tempfile.gettempdir(), f"stepgrader-{os.getuid() if POSIX else 'runs'}").resolve()
    _make_passable(base)
    if POSIX and base.stat().st_uid != os.getuid():
        raise UsageError(f"{base} belongs to another user. Set TMPDIR to a folder of your own.")
    for leftover in base.glob("run-*/"):
        with suppress(Timeout), _claimed(leftover):
            pass
    require_room(base)
    with _claimed(base / f"run-{secrets.token_hex(8)}") as folder:
        _make_passable(folder)
        yield folder


def require_room(folder: Path | str) -> None:
    """On a full disk a right answer could not write its files, and would lose points."""
    free = shutil.disk_usage(folder).free
    if free < ROOM_BYTES:
        lack = f"It has {free >> 20} MB free, and the checks need {ROOM_BYTES >> 20} MB."
    elif _lacks_inodes(folder):
        lack = "Its disk holds too many files."
    else:
        return
    raise UsageError(
        f"The temporary folder {tempfile.gettempdir()} is nearly full. {lack} "
        "Make room there, or set TMPDIR to another folder, and try again. No points were lost."
    )


def _lacks_inodes(folder: Path | str) -> bool:
    if not POSIX:
        return False
    disk = os.statvfs(folder)
    return disk.f_files > 0 and disk.f_favail < ROOM_FILES  # a disk without such a limit reports 0


@contextmanager
def _claimed(folder: Path) -> Iterator[Path]:
    lock = FileLock(folder.with_suffix(".lock"), timeout=0, thread_local=False)
    lock.acquire()
    try:
        yield folder
    finally:
        remove(folder)
        lock.release()
        with suppress(OSError):
            os.unlink(lock.lock_file)


def _make_passable(folder: Path) -> None:
    """Others may pass through but not list: a sandbox may run as another user."""
    with suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o711)
