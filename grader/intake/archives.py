"""Folders and archives behind one interface. No name in an archive reaches the disk; no link is followed."""

import copy
import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from grader.errors import Unreadable
from grader.intake import packing
from grader.intake.code_pages import Name, decode_names
from grader.intake.packing import Member
from grader.intake.tars import Limits, Scratch, TarRefused, unpack_tar
from grader.intake.zips import list_zip

MB = 2**20
MAX_FILE_BYTES = 128 * MB
MAX_INDEX_BYTES = 512 * MB  # an LMS's list of a whole class
MAX_ENTRIES = 50_000
MAX_DEPTH = 32
# A zip's data set is never unpacked. To list a tar, all of it must be.
STUDENT_TARS = Limits(
    MAX_FILE_BYTES, unpacked_bytes=1024 * MB, entries=MAX_ENTRIES, header_bytes=16_384, seconds=60
)
_CLASS_TAR = Limits(MAX_INDEX_BYTES)

_CLUTTER = re.compile(
    r"\._.*|\.[\w.-]*(?<!\.py)(?<!\.ipynb)|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini"
    r"|venv|site-packages|node_modules"
)
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = _ENVIRONMENT_MARKS | {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


class Entry(ABC):
    """A file or folder. `name` and `path` always encode as UTF-8."""

    name: str
    path: str  # for messages
    is_folder: bool
    size: int  # the bytes that reading it takes
    refusal: str  # why it must not be opened: a sentence with the blank {name}
    name_in_doubt = False  # its code page had to be guessed, and the guess was close

    @abstractmethod
    def _list(self) -> list["Entry"]: ...

    @abstractmethod
    def _open(self) -> IO[bytes]: ...

    @property
    def is_archive(self) -> bool:
        """Of any kind, also one that cannot be read."""
        return not self.is_folder and bool(packing.kind_by_name(self.name))

    @property
    def has_children(self) -> bool:
        return self.is_folder or self.is_archive

    def children(self, scratch: Scratch | None = None, content: bytes | None = None) -> list["Entry"]:
        """What this folder or archive holds, without clutter. Tars that share `scratch` share its limits.

        `content` is the archive's, if that has been read already.
        """
        with self._guarded():
            if self.is_archive:
                found = self._unpack(scratch or Scratch(STUDENT_TARS), content)._list()
            else:
                found = self._list()
        names = {entry.name for entry in found}
        if self.name == "grader" and {"course.py", "result.py"} <= names:  # the handout's engine
            return []
        if names & _ENVIRONMENT_MARKS:  # `python -m venv .` leaves the work among these
            found = [entry for entry in found if entry.name.lower() not in _ENVIRONMENT]
        return sorted((e for e in found if not _CLUTTER.fullmatch(e.name)), key=lambda e: e.name)

    def check_size(self, limit: int = MAX_FILE_BYTES) -> None:
        if self.size > limit:
            raise Unreadable(f"{self.name} is past the limit of {limit // MB} MB for a file.")

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        self.check_size(limit)
        return self.head(self.size)

    def head(self, count: int) -> bytes:
        with self._guarded(), self._open() as stream:
            return stream.read(count)

    def _unpack(self, scratch: Scratch, content: bytes | None) -> "Entry":
        kind, content = self._kind(), content or self.read()
        if kind in packing.TARS:
            return self._holding(unpack_tar(io.BytesIO(content), kind, scratch))
        # Counted first, since zipfile builds an object for each entry, whatever total the zip declares.
        if content.count(b"PK\x01\x02") > MAX_ENTRIES:
            raise Unreadable(f"{self.name} is past the limit of {MAX_ENTRIES:,} files and folders.")
        return self._unzip(io.BytesIO(content))

    def _kind(self) -> str:
        kind = packing.kind_by_content(self.head(packing.SIGNATURE_BYTES)) or packing.kind_by_name(self.name)
        if kind not in packing.READABLE:
            raise Unreadable(
                f"{self.name} is packed as {kind}, which cannot be read; pack it again as a zip."
            )
        return kind

    def _unzip(self, source: Path | IO[bytes]) -> "Entry":
        members = list_zip(source)
        # Small files are stored plainly whatever the method, so a few readable ones prove nothing.
        work = [m for m in members if m.path.endswith((".py", ".ipynb")) or packing.kind_by_name(m.path)]
        settings = [member.bad_setting for member in work if member.bad_setting]
        if 2 * len(settings) > len(work):
            raise Unreadable(settings[0].format(name=self.name))
        return self._holding(members)

    def _holding(self, members: Sequence[Member]) -> "Entry":
        has_slashes = any("/" in member.path for member in members)
        inside = [(packing.tidy_path(member.path, has_slashes), member) for member in members]
        return PackedEntry(self.name, self.path, inside)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        if self.refusal:
            raise Unreadable(self.refusal.format(name=self.name))
        try:
            yield
        except TarRefused as why:
            raise Unreadable(str(why).format(name=self.name)) from None
        except OSError as error:
            if not error.strerror:
                raise Unreadable(f"{self.name} cannot be read: it is damaged.") from None
            raise Unreadable(f"{self.name} cannot be read: {error.strerror}.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError):
            raise Unreadable(f"{self.name} cannot be read: the zip is damaged, or is no zip.") from None


class DiskEntry(Entry):
    def __init__(self, location: Path, skip: Collection[Path] = (), shown: Path | None = None) -> None:
        self._location, self._skip = location, skip
        own, parts = os.fsencode(location.name), os.fsencode((shown or location).as_posix()).split(b"/")
        names = decode_names([own, *parts])
        self._describe(names[own], "/".join(_composed(names[part].text) for part in parts))

    def _describe(self, name: Name, path: str) -> None:
        self.name, self.name_in_doubt, self.path = _composed(name.text), name.in_doubt, path
        status = self._location.lstat()
        self.is_folder, self.size, self.refusal = stat.S_ISDIR(status.st_mode), status.st_size, ""
        if stat.S_ISLNK(status.st_mode):
            self.refusal = packing.LINK
        elif not self.is_folder and not stat.S_ISREG(status.st_mode):
            self.refusal = packing.NOT_A_FILE

    def _list(self) -> list[Entry]:
        inside = {os.fsencode(path.name): path for path in self._location.iterdir() if path not in self._skip}
        names = decode_names(inside)  # together, since one name says little about its code page
        return [self._child(location, names[raw]) for raw, location in inside.items()]

    def _child(self, location: Path, name: Name) -> "DiskEntry":
        child = copy.copy(self)
        child._location = location
        child._describe(name, str(PurePosixPath(self.path, _composed(name.text))))
        return child

    def _open(self) -> IO[bytes]:
        return self._location.open("rb")

    def parent(self) -> "DiskEntry":
        shown = Path(self.path)
        above = shown.parent if shown.name == self.name else shown / ".."
        return DiskEntry(self._location.parent, self._skip, above)

    def as_download(self) -> Entry:
        """The instructor's own archive, as a folder: opened once, with no limit on the whole."""
        with self._guarded():
            kind = self._kind()
            if kind == "zip":
                return self._unzip(self._location)
            with self._open() as source:
                return self._holding(unpack_tar(source, kind, Scratch(_CLASS_TAR)))


Below = list[tuple[str, Member]]  # what a folder holds at any depth, each with the rest of its path


class PackedEntry(Entry):
    """A file or folder in an archive."""

    def __init__(self, name: str, path: str, content: Member | Below) -> None:
        self.name, self.path, self._content = name, path, content
        self.is_folder, self.size, self.refusal = isinstance(content, list), 0, ""
        if not isinstance(content, list):
            self.size, self.refusal = content.size, content.refusal
            self.name_in_doubt = content.name_in_doubt and not name.isascii()
        elif not name.isascii():
            self.name_in_doubt = any(member.name_in_doubt for _, member in content)

    def _list(self) -> list[Entry]:
        assert isinstance(self._content, list)
        found: list[Entry] = []
        # By the name as it is written: two that are equal only once composed may be two people.
        folders: dict[str, Below] = defaultdict(list)
        for rest, member in self._content:
            name, slash, below = rest.partition("/")
            if not rest.strip("/"):
                continue
            if name in ("", "..") or re.fullmatch("[A-Za-z]:", name):
                found.append(self._child(rest, member))
                found[-1].refusal = "{name} has a path that leads out of its folder."
            elif slash:
                folders[name].append((below, member))
            else:
                found.append(self._child(name, member))
        return found + [self._child(name, members) for name, members in folders.items()]

    def _child(self, name: str, content: Member | Below) -> Entry:
        name = _composed(name)
        return PackedEntry(name, f"{self.path}/{name}", content)

    def _open(self) -> IO[bytes]:
        assert not isinstance(self._content, list)
        return self._content.open()

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        content = super().read(limit)
        if len(content) != self.size:
            raise Unreadable(f"{self.name} cannot be read whole: it is damaged, or too large for a tar.")
        return content


def _composed(name: str) -> str:
    """macOS writes a letter and its accent apart."""
    return unicodedata.normalize("NFC", name)
