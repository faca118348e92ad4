"""Unpacks a tar in one pass, within limits. A compressed tar has no index, and cannot be read backwards."""

import importlib
import io
import math
import tarfile
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, cast

from grader.errors import UsageError
from grader.intake.code_pages import decode_names
from grader.intake.packing import LINK, NOT_A_FILE, Member

_MB = 2**20
_HEAD_BYTES = 64_000  # what is kept of a file that is too large to be read
_MODULES = {"gzip": "gzip", "bzip2": "bz2", "xz": "lzma"}


class TarRefused(Exception):
    """Says of a tar why it is not read."""


@dataclass(frozen=True)
class Limits:
    file_bytes: float
    unpacked_bytes: float = math.inf
    entries: float = math.inf
    header_bytes: int = _MB  # tarfile reads a header whole, and can take quadratic time over it
    seconds: float = math.inf


class Scratch:
    """One nameless file for the contents of one or more tars, which share its limits."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._bytes, self._entries, self._seconds = 0, 0, 0.0

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.SpooledTemporaryFile(8 * _MB)  # noqa: SIM115 (it lives as long as any member)
        weakref.finalize(self, file.close)
        return file

    def spend(self, size: int = 0, entries: int = 0, seconds: float = 0) -> None:
        """Raises before the work is done that would pass a limit."""
        limits = self.limits
        if self._bytes + size > limits.unpacked_bytes:
            raise TarRefused(
                f"{{name}} is past the limit of {limits.unpacked_bytes // _MB:,} MB unpacked from tars."
            )
        self._bytes += size
        self._entries += entries
        self._seconds += seconds
        if self._entries > limits.entries:
            raise TarRefused(f"{{name}} is past the limit of {limits.entries:,} files and folders.")
        if self._seconds > limits.seconds:
            raise TarRefused(f"{{name}} is past the limit of {limits.seconds} seconds for unpacking.")

    def append(self, source: IO[bytes], count: int) -> int:
        """Returns where the bytes start."""
        start = self._file.seek(0, io.SEEK_END)
        for done in range(0, count, _MB):
            chunk = source.read(min(_MB, count - done))
            try:
                self._file.write(chunk)
                self._file.flush()
            except OSError as error:  # no student is to blame
                raise UsageError(
                    f"A tar cannot be unpacked in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from None
        return start

    def read(self, start: int, count: int) -> bytes:
        self._file.seek(start)
        return self._file.read(count)


class TarMember(Member):
    def __init__(self, archive: tarfile.TarFile, info: tarfile.TarInfo, scratch: Scratch) -> None:
        self._scratch, self._start, self._kept = scratch, 0, 0
        self.raw_path = info.name.encode(errors="surrogateescape") + (b"/" if info.isdir() else b"")
        self.size, self.refusal = 0, _refusal(info)
        if not self.refusal and (content := archive.extractfile(info)):
            self.size = info.size
            self._kept = info.size if info.size <= scratch.limits.file_bytes else _HEAD_BYTES
            self._start = scratch.append(content, self._kept)

    def open(self) -> IO[bytes]:
        return io.BytesIO(self._scratch.read(self._start, self._kept))


def unpack_tar(source: IO[bytes], kind: str, scratch: Scratch) -> list[TarMember]:
    """Raises TarRefused."""
    with _decompressed(source, kind) as plain:
        members = list(_members(_Meter(plain, scratch), scratch))
    names = decode_names([member.raw_path for member in members])
    for member in members:
        member.path, member.name_in_doubt = names[member.raw_path].text, names[member.raw_path].in_doubt
    return members


@contextmanager
def _decompressed(source: IO[bytes], kind: str) -> Iterator[IO[bytes]]:
    """Not left to tarfile, whose streams expand a block of input with no bound."""
    try:
        yield source if kind == "tar" else importlib.import_module(_MODULES[kind]).open(source)
    except ImportError:
        raise UsageError(f"This Python was built without {kind}, which a tar needs. Use another.") from None
    except (TarRefused, UsageError):
        raise
    except Exception:  # on damaged input, tarfile and the decompressors raise errors of a dozen kinds
        raise TarRefused("{name} cannot be read: the tar is damaged, or is no tar.") from None


def _members(stream: "_Meter", scratch: Scratch) -> Iterator[TarMember]:
    with tarfile.TarFile(fileobj=cast(IO[bytes], stream), encoding="utf-8") as archive:
        while info := archive.next():
            if info.size < 0:
                raise tarfile.ReadError
            scratch.spend(entries=1)
            stream.start_content(archive.offset)
            yield TarMember(archive, info, scratch)
            stream.start_header()
            # Or a header for the whole archive could grow with each member, and be copied to each.
            archive.pax_headers = {}
            info.pax_headers = {}
    stream.finish()


class _Meter:
    """The stream that tarfile reads: forwards only, and paid for in advance."""

    def __init__(self, source: IO[bytes], scratch: Scratch) -> None:
        self._source, self._scratch = source, scratch
        self._position = self._paid = 0
        self._last, self._clock = b"", time.thread_time()
        self._header_end = scratch.limits.header_bytes

    def start_content(self, end: int) -> None:
        self._pay(end)

    def start_header(self) -> None:
        self._header_end = self._paid + self._scratch.limits.header_bytes

    def read(self, count: int) -> bytes:
        end = self._position + count
        if count < 0 or end > max(self._paid, self._header_end):
            raise tarfile.ReadError
        self._pay(end)
        self._last = self._source.read(count)
        self._position += len(self._last)
        return self._last

    def seek(self, position: int) -> int:
        if position < self._position:
            raise tarfile.ReadError
        while self._position < position:
            if not self.read(min(_MB, position - self._position)):
                raise EOFError
        return position

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def finish(self) -> None:
        """tarfile takes a damaged or missing header for the end, which would drop everybody after it."""
        if self._last != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError
        while rest := self._source.read(_MB):  # the compression's checksum is checked at its end
            self._pay(self._paid + len(rest))
            if rest.strip(b"\0"):
                raise tarfile.ReadError

    def _pay(self, end: int) -> None:
        before, self._clock = self._clock, time.thread_time()
        self._scratch.spend(size=max(0, end - self._paid), seconds=self._clock - before)
        self._paid = max(self._paid, end)


def _refusal(info: tarfile.TarInfo) -> str:
    if info.issym() or info.islnk():
        return LINK
    if info.issparse():
        return "{name} is a sparse file; pack it again as a zip."
    if not info.isreg() and not info.isdir():
        return NOT_A_FILE
    return ""
