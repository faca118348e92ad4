"""Ordinary calls that the kernel cannot allow for the scratch folder alone are made in another way.

A sandbox is one process with a folder of its own, so these need no right that it lacks.
"""

import ctypes
import errno
import mimetypes
import os
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from multiprocessing import heap, synchronize
from pathlib import Path
from typing import Any

from grader.sandbox.listings import list_folders_alike
from grader.sandbox.os_errors import deny, os_error
from grader.sandbox.scratch import is_in_scratch

SEMAPHORE_BYTES = 64  # more than any sem_t
LOCK_RETRY_SECONDS = 0.001


def substitute_everywhere(scratch: Path) -> None:
    """These differ a little from the real thing, so `check` has them too."""
    _keep_modes_and_times(os.path.realpath(scratch))
    list_folders_alike()
    vars(mimetypes)["knownfiles"] = []  # Python's own table, and not the machine's
    os.environ["JOBLIB_MULTIPROCESSING"] = "0"  # scikit-learn's `n_jobs` then starts no process
    if sys.platform == "linux":
        heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    if pwd := sys.modules.get("pwd"):
        account = pwd.struct_passwd(("student", "x", os.getuid(), os.getgid(), "", str(scratch), "/bin/sh"))
        vars(pwd)["getpwuid"] = lambda uid: account


def substitute_behind_walls() -> None:
    """Without walls, the real thing does the same."""
    vars(os).update(rename=_or_copy(os.rename), replace=_or_copy(os.replace), truncate=_truncate)
    vars(sys.modules["fcntl"])["flock"] = _FileLocks().flock
    _make_semaphores_in_memory()


def _keep_modes_and_times(scratch: str) -> None:
    """Landlock does not guard them, so none can change. But `shutil.copy` and its kin must not fail."""

    def leave_as_it_is(path: Any, *args: object, dir_fd: int | None = None, **kwargs: object) -> None:
        os.stat(path, dir_fd=dir_fd)
        if not isinstance(path, int) and not is_in_scratch(path, scratch):
            deny(path)

    for name in vars(os).keys() & {"chmod", "fchmod", "chown", "fchown", "utime"}:
        vars(os)[name] = leave_as_it_is


def _or_copy(rename: Callable[..., None]) -> Callable[..., None]:
    """Before Linux 5.19, Landlock lets nothing move to another folder."""

    def move(src: Any, dst: Any, **folders: int | None) -> None:
        try:
            return rename(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV or any(folders.values()):
                raise
        if os.path.isdir(src):
            if os.path.isdir(dst):
                os.rmdir(dst)
            shutil.copytree(src, dst)
            shutil.rmtree(src)
        else:
            shutil.copyfile(src, dst)
            os.unlink(src)

    return move


def _truncate(path: Any, length: int) -> None:
    """Through an open file, since Landlock checks the opening."""
    if isinstance(path, int):
        return os.ftruncate(path, length)
    with open(path, "r+b") as file:
        file.truncate(length)


class _FileLocks:
    """With the real `flock`, a sandbox could lock a library's files against other processes."""

    SHARED, NO_WAIT, UNLOCK = 1, 4, 8

    def __init__(self) -> None:
        self.guard = threading.Lock()
        self.holders: defaultdict[int, dict[int, bool]] = defaultdict(dict)  # by inode: who, and if shared

    def flock(self, file: Any, operation: int) -> None:
        descriptor = file if isinstance(file, int) else file.fileno()
        while not self._try(descriptor, operation):
            if operation & self.NO_WAIT:
                raise os_error(errno.EWOULDBLOCK)
            time.sleep(LOCK_RETRY_SECONDS)

    def _try(self, descriptor: int, operation: int) -> bool:
        inode, is_shared = os.fstat(descriptor).st_ino, bool(operation & self.SHARED)
        with self.guard:
            holders = self.holders[inode]
            holders.pop(descriptor, None)
            if operation & self.UNLOCK:
                return True
            if any(
                _is_open(other, inode) and not (is_shared and shares) for other, shares in holders.items()
            ):
                return False
            holders[descriptor] = is_shared
            return True


def _is_open(descriptor: int, inode: int) -> bool:
    return os.path.exists(descriptor) and os.fstat(descriptor).st_ino == inode


def _make_semaphores_in_memory() -> None:
    """Even a ThreadPool has the locks of multiprocessing, which are files in the machine's /dev/shm."""
    native = vars(synchronize)["_multiprocessing"]
    semaphore_at, kept = native.SemLock._rebuild, []

    def semaphore(kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        kept.append(memory := ctypes.create_string_buffer(SEMAPHORE_BYTES))
        if ctypes.pythonapi.sem_init(memory, 0, value):
            raise os_error(errno.EINVAL)
        return semaphore_at(ctypes.addressof(memory), kind, maxvalue, None)

    native.SemLock = semaphore
