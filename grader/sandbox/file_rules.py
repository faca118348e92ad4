"""Where a sandbox has no walls, Python itself refuses the files that they would, and with their errors."""

import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from grader.sandbox.os_errors import deny, os_error
from grader.sandbox.spelling import Spelling
from grader.sandbox.wire import Settings


class FileRules:
    """As with Landlock, a path that is not there gives the error that it always gives."""

    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._own = prefixes([os.path.realpath(scratch), os.devnull])
        self._readable, self._hidden = self._own + prefixes(settings.readable), prefixes(settings.hide)
        self._spelling = Spelling(os.path.realpath(scratch))

    def enforce(self) -> None:
        guards: dict[str, Callable[..., None]] = {
            "open": self._open,
            "os.chdir": self._spelling.require,
            "glob.glob": lambda pattern, recursive: self._spelling.require_slashes(pattern),
            "pathlib.Path.glob": lambda folder, pattern: self._spelling.require_slashes(pattern),
            "os.listdir": self._read,
            "os.scandir": self._read,
            "os.mkdir": self._create,
            "os.remove": self._change,
            "os.rmdir": self._change,
            "os.rename": self._rename,
            "os.truncate": self._change,
            "os.link": _refuse_link,
            "os.symlink": _refuse_link,
            "sqlite3.connect": self._connect,
        }

        def hook(event: str, arguments: tuple[object, ...]) -> None:
            if event in guards and not isinstance(arguments[0], int):  # which is open already
                guards[event](*arguments)

        sys.addaudithook(hook)
        self._spelling.hold_look_ups()

    def _open(self, path: Any, mode: object, flags: int) -> None:
        if not flags & (os.O_WRONLY | os.O_RDWR):
            self._read(path)
        elif flags & os.O_CREAT and not os.path.exists(path):
            self._create(path)
        else:
            self._change(path)

    def _connect(self, path: Any) -> None:
        try:
            self._open(path, None, os.O_WRONLY | os.O_CREAT)
        except OSError:
            raise sys.modules["_sqlite3"].OperationalError("unable to open database file") from None

    def _read(self, path: Any) -> None:
        path = os.curdir if path is None else path
        self._spelling.require(path)
        if (not _lies_in(path, self._readable) or _lies_in(path, self._hidden)) and os.path.exists(path):
            deny(path)

    def _create(self, path: Any, *details: object) -> None:
        if _lies_in(path, self._own):
            self._spelling.make_way(path)
        elif not os.path.exists(path) and os.path.isdir(os.path.dirname(os.path.abspath(path))):
            deny(path)

    def _change(self, path: Any, *details: object) -> None:
        self._spelling.require(path)
        if not _lies_in(path, self._own) and os.path.exists(path):
            deny(path)

    def _rename(self, source: Any, target: Any, *details: object) -> None:
        try:
            self._change(source)
            if os.path.exists(target):
                self._change(target)
            elif os.fsdecode(target).casefold() != os.fsdecode(source).casefold():
                self._create(target)
        except OSError as error:
            error.filename, error.filename2 = source, target
            raise


def prefixes(paths: list[str]) -> tuple[str, ...]:
    return tuple(os.path.join(os.path.normcase(os.path.abspath(path)), "") for path in paths)


def _lies_in(path: Any, folders: tuple[str, ...]) -> bool:
    """By its name or by its real place, since some installers link to a library's files."""
    name = os.fsdecode(path)
    return any(prefixes([form(name)])[0].startswith(folders) for form in (str, os.path.realpath))


def _refuse_link(source: Any, target: Any, *details: object) -> NoReturn:
    raise os_error(errno.EPERM, source, None, target)
