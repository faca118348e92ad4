"""On macOS and Windows, `Data.csv` opens data.csv. Grading runs on Linux, so here it must not either."""

import errno
import functools
import genericpath
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from grader.sandbox.backslashes import has_typed_backslash
from grader.sandbox.os_errors import os_error

_lstat = os.lstat


class Spelling:
    """Inside the scratch folder, a name counts only if it is written as its folder lists it."""

    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self._listed: set[str] = set()  # so that a large folder is not listed again for each of its files
        self._made: set[str] = set()  # on Linux too, a name with a backslash finds what it has made

    def require(self, path: Any) -> None:
        way = list(self._way_to(path))
        if any(map(self._is_misspelt, way)):
            raise _not_found(path)
        if way and way[-1] not in self._made:
            self.require_slashes(path)

    def require_slashes(self, path: Any) -> None:
        if has_typed_backslash(os.fsdecode(path).removeprefix(self._scratch)):
            raise _not_found(path)

    def make_way(self, path: Any) -> None:
        """For a new file. Linux would keep its namesake beside it, but this disk has room for one only."""
        way = list(self._way_to(path))
        if any(map(self._is_misspelt, way[:-1])):
            raise _not_found(path)
        self._made.update(way[-1:])
        if way and self._is_misspelt(way[-1]):
            folder, name = os.path.split(way[-1])
            for other in os.listdir(folder):
                if other != name and other.casefold() == name.casefold():
                    os.remove(os.path.join(folder, other))
                    self._listed.discard(os.path.join(folder, other))

    def hold_look_ups(self) -> None:
        """`os.stat` and its kin have no audit event."""

        def strict(look_up: Callable[..., Any]) -> Callable[..., Any]:
            @functools.wraps(look_up)
            def look_up_exactly(path: Any, **options: Any) -> Any:
                if not isinstance(path, int) and options.get("dir_fd") is None:
                    self.require(path)
                return look_up(path, **options)

            return look_up_exactly

        vars(os).update(stat=strict(os.stat), lstat=strict(os.lstat))
        # Windows has quicker ones, which go round `os.stat`.
        vars(os.path).update(exists=genericpath.exists, isfile=genericpath.isfile, isdir=genericpath.isdir)

    def _way_to(self, path: Any) -> Iterator[str]:
        """Each folder below the scratch folder that leads to the path, and then the path itself."""
        whole, place = os.path.abspath(os.fsdecode(path)), self._scratch
        if whole.startswith(place + os.sep):
            for name in whole.removeprefix(place + os.sep).split(os.sep):
                place = os.path.join(place, name)
                yield place

    def _is_misspelt(self, path: str) -> bool:
        if path in self._listed:
            return False
        with suppress(OSError, ValueError):  # it is not there under any spelling
            _lstat(path)
            folder = os.path.dirname(path)
            names = os.listdir(folder.replace(os.sep, "/"))  # or it could look like a typed backslash
            self._listed.update(os.path.join(folder, name) for name in names)
            return path not in self._listed
        return False


def _not_found(path: Any) -> OSError:
    return os_error(errno.ENOENT, os.fspath(path))
