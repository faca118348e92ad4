"""A sandbox's own folder: entered, measured and emptied."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_SCRATCH_BYTES = 32 * 2**20
MAX_SCRATCH_FILES = 500
MAX_WRITTEN_BYTES = 4 * MAX_SCRATCH_BYTES  # in all, since files may be written over
UNTOUCHED = 0  # the time of an empty folder, until anything is put in it. No sandbox can set a time
POSIX = os.name == "posix"

Contents = frozenset[tuple[str, int, bool]]  # each path, its inode, and whether it is a folder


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
    with suppress(OSError):
        if os.stat(folder).st_mtime == UNTOUCHED:
            return
    waiting = [str(folder)]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir():
                    waiting.append(entry.path)
