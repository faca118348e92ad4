"""The temporary folders of a run: made, measured and removed, also after a run that was killed."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from grader.errors import UsageError

MAX_SCRATCH_BYTES = 32 * 2**20
MAX_SCRATCH_FILES = 500
MAX_WRITTEN_BYTES = 4 * MAX_SCRATCH_BYTES  # in all, since files may be written over
ROOM_BYTES, ROOM_FILES = 2 * MAX_SCRATCH_BYTES, 2 * MAX_SCRATCH_FILES  # for an answer, and the one before it
POSIX = os.name == "posix"

Contents = frozenset[tuple[str, int, bool]]  # each path, its inode, and whether it is a folder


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


def make_home(folder: Path) -> None:
    os.chdir(folder)
    os.environ["HOME"] = os.environ["TMPDIR"] = os.environ["MPLCONFIGDIR"] = tempfile.tempdir = str(folder)


def is_in_scratch(path: str | bytes | os.PathLike[str], scratch: str) -> bool:
    """By its real place. `scratch` must be a real path too."""
    return Path(os.path.realpath(os.fsdecode(path))).is_relative_to(scratch)


def remove(path: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if POSIX and path.exists():  # nested past Python's reach, or made unreadable
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, path], stderr=subprocess.DEVNULL, check=False)


def empty(folder: Path) -> None:
    for child in folder.iterdir():
        if child.is_dir():
            remove(child)
        else:
            child.unlink()


def contents(folder: Path) -> Contents:
    return frozenset(map(_identify, _walk(folder)))


def is_overfull(folder: Path, given: Contents) -> bool:
    """What the answer was given does not count, also once it has another name."""
    size, count = 0, 0
    try:
        for entry in _walk(folder):
            if _identify(entry) in given:
                continue
            with suppress(FileNotFoundError, NotADirectoryError):  # removed while we looked
                # A sandbox cannot make a link, so a file that has two is one from the store.
                if not (entry.is_file() and entry.stat().st_nlink > 1):
                    size, count = size + entry.stat().st_size, count + 1
            if size > MAX_SCRATCH_BYTES or count > MAX_SCRATCH_FILES:
                return True
    except OSError:
        return True  # what cannot be measured could hold anything
    return False


def _identify(entry: os.DirEntry[str]) -> tuple[str, int, bool]:
    return entry.path, entry.inode(), entry.is_dir()


def _walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    waiting = [str(folder)]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir():
                    waiting.append(entry.path)
