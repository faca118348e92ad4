"""Folders and zips behind one interface. Nothing is extracted to disk, and no link is followed."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from grader.errors import Unreadable

MB = 2**20
MAX_FILE_BYTES = 128 * MB
MAX_ENTRIES = 50_000
MAX_DEPTH = 32

_LINK = "is a link, and links are not followed"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flag bits of a zip's member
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
    refusal: str  # why it must not be opened

    @abstractmethod
    def _list(self) -> list["Entry"]: ...

    @abstractmethod
    def _open(self) -> IO[bytes]: ...

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and self.name.lower().endswith(".zip")

    @property
    def has_children(self) -> bool:
        return self.is_folder or self.is_zip

    def children(self) -> list["Entry"]:
        """What this folder or zip holds, without clutter."""
        with self._guarded():
            found = self._unzip() if self.is_zip else self._list()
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

    def _unzip(self) -> list["Entry"]:
        content = self.read()
        # Counted first, since zipfile builds an object for each entry, whatever total the zip declares.
        if content.count(b"PK\x01\x02") > MAX_ENTRIES:
            raise Unreadable(f"{self.name} is past the limit of {MAX_ENTRIES:,} files and folders.")
        return ZipEntry.root(io.BytesIO(content), self.name, self.path)._list()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        if self.refusal:
            raise Unreadable(f"{self.name} {self.refusal}.")
        try:
            yield
        except OSError as error:
            raise Unreadable(f"{self.name} cannot be read: {error.strerror or 'it is damaged'}.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError):
            raise Unreadable(f"{self.name} cannot be read: the zip is damaged, or is no zip.") from None


class DiskEntry(Entry):
    def __init__(self, location: Path, skip: Collection[Path] = (), shown: Path | None = None) -> None:
        self._location, self._skip, self._shown = location, skip, shown or location
        self.name = decode_name(os.fsencode(location.name))
        self.path = "/".join(decode_name(part) for part in os.fsencode(self._shown.as_posix()).split(b"/"))
        status = location.lstat()
        self.is_folder, self.size, self.refusal = stat.S_ISDIR(status.st_mode), status.st_size, ""
        if stat.S_ISLNK(status.st_mode):
            self.refusal = _LINK
        elif not self.is_folder and not stat.S_ISREG(status.st_mode):
            self.refusal = "is a pipe, socket or device, not a file"

    def _list(self) -> list[Entry]:
        inside = (path for path in self._location.iterdir() if path not in self._skip)
        return [DiskEntry(path, self._skip, self._shown / path.name) for path in inside]

    def _open(self) -> IO[bytes]:
        return self._location.open("rb")

    def as_download(self) -> Entry:
        """The instructor's own zip: opened once and in place, with no limit on the whole."""
        with self._guarded():
            return ZipEntry.root(self._location, self.name, self.path)


Member = tuple[str, zipfile.ZipInfo]  # with the rest of its path


class ZipEntry(Entry):
    def __init__(
        self, archive: zipfile.ZipFile, name: str, path: str, content: zipfile.ZipInfo | list[Member]
    ):
        self._archive, self._content = archive, content
        self.name, self.path = name, path
        self.is_folder, self.size, self.refusal = isinstance(content, list), 0, ""
        if isinstance(content, zipfile.ZipInfo):
            self.size = content.file_size
            self.refusal = _refusal(content)

    @classmethod
    def root(cls, source: Path | IO[bytes], name: str, path: str) -> "ZipEntry":
        archive = zipfile.ZipFile(source)
        return cls(archive, name, path, [(_member_name(info), info) for info in archive.infolist()])

    def _list(self) -> list[Entry]:
        assert isinstance(self._content, list)
        found: list[Entry] = []
        folders: dict[str, list[Member]] = defaultdict(list)
        for rest, info in self._content:
            name, slash, below = rest.partition("/")
            if not rest.strip("/"):
                continue
            if name in ("", "..") or re.fullmatch("[A-Za-z]:", name):
                found.append(ZipEntry(self._archive, rest, f"{self.path}/{rest}", info))
                found[-1].refusal = "has a path that leads out of its folder"
            elif slash:
                folders[name].append((below, info))
            else:
                found.append(ZipEntry(self._archive, name, f"{self.path}/{name}", info))
        for name, members in folders.items():
            found.append(ZipEntry(self._archive, name, f"{self.path}/{name}", members))
        return found

    def _open(self) -> IO[bytes]:
        assert isinstance(self._content, zipfile.ZipInfo)
        return self._archive.open(self._content)


def decode_name(raw: bytes) -> str:
    """macOS writes UTF-8 without saying so; any other name is read as the zip format says, as CP437."""
    try:
        return unicodedata.normalize("NFC", raw.decode())
    except UnicodeDecodeError:
        return raw.decode("cp437")


def _member_name(info: zipfile.ZipInfo) -> str:
    raw = info.filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437", errors="replace")
    path = re.sub(rb"(?<![^/])\./|(?<=/)/", b"", raw.replace(b"\\", b"/"))
    return "/".join(decode_name(part) for part in path.split(b"/"))


def _refusal(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return _LINK
    if info.flag_bits & _ENCRYPTED:
        return "is encrypted; zip it again without a password"
    # zipfile cannot bound what the other methods expand to.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed by a method other than deflate; zip it again with the default settings"
    if info.compress_size > 2 * info.file_size + 1024:  # padding that only takes time to inflate
        return "is damaged"
    return ""
