"""Folders are listed and searched in the same way on every machine.

Python promises no order. Windows sorts by name and Linux does not, so code could pass at home by luck.
"""

import fnmatch
import functools
import os
import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any, Self

_listdir, _scandir = os.listdir, os.scandir


def list_folders_alike() -> None:
    if _scandir in os.supports_fd:
        os.supports_fd.update((_sorted_names, _SortedEntries))
    vars(os).update(listdir=_sorted_names, scandir=_SortedEntries)
    vars(fnmatch)["os"] = SimpleNamespace(path=posixpath)  # on Windows, `*.CSV` would find rows.csv
    for name in ("glob", "rglob"):
        setattr(Path, name, _sorted_and_exact(getattr(Path, name)))


def _sorted_names(path: Any = None) -> list[str]:
    return sorted(_listdir(path))


class _SortedEntries:
    """Like what `os.scandir` gives."""

    def __init__(self, path: Any = None) -> None:
        with _scandir(path) as entries:
            self._entries = iter(sorted(entries, key=lambda entry: entry.name))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def _sorted_and_exact(search: Callable[..., Iterator[Path]]) -> Callable[..., Iterator[Path]]:
    """pathlib has its own rule on letter case, and from Python 3.13 its own way to list."""

    @functools.wraps(search)
    def find(self: Path, pattern: Any, **options: Any) -> Iterator[Path]:
        for path in sorted(search(self, pattern, **options), key=lambda path: path.parts):
            if options.get("case_sensitive") is False or _has_each_part(path, PurePath(pattern)):
                yield path

    return find


def _has_each_part(path: Path, pattern: PurePath) -> bool:
    return all(part == "**" or fnmatch.filter(path.parts, part) for part in pattern.parts)
