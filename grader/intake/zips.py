"""Lists a zip's members under their right names. Each is unpacked only when it is read."""

import stat
import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO

from grader.intake.code_pages import Name, decode_names
from grader.intake.packing import LINK, Member

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flag bits of a member
_UNICODE_PATH = 0x7075  # Info-ZIP's extra field, which zipfile reads only from Python 3.12 on
_METHODS = {9: "deflate64", 12: "bzip2", 14: "LZMA", 93: "zstd", 95: "xz", 98: "PPMd"}


class ZipMember(Member):
    def __init__(self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: Name) -> None:
        self._archive, self._info = archive, info
        self.path, self.name_in_doubt = name.text, name.in_doubt
        self.size = info.file_size
        self.bad_setting = _bad_setting(info)
        self.refusal = self.bad_setting
        if stat.S_ISLNK(info.external_attr >> 16):
            self.refusal = LINK
        elif not self.refusal and info.compress_size > 2 * info.file_size + 1024:
            self.refusal = "{name} is damaged."  # padding that only takes time to inflate

    def open(self) -> IO[bytes]:
        return self._archive.open(self._info)


def list_zip(source: Path | IO[bytes]) -> list[ZipMember]:
    archive = zipfile.ZipFile(source)
    written = [(info, _written_name(info)) for info in archive.infolist()]
    decoded = decode_names([name for _, name in written if isinstance(name, bytes)])
    return [
        ZipMember(archive, info, decoded[name] if isinstance(name, bytes) else Name(name))
        for info, name in written
    ]


def _written_name(info: zipfile.ZipInfo) -> str | bytes:
    """Text if the zip says how the name is encoded."""
    name = info.orig_filename.partition("\0")[0]  # on Windows, `filename` has lost its backslashes
    if info.flag_bits & _UTF8_NAME:
        return name
    raw, extra = name.encode("cp437"), info.extra
    # The field holds a checksum of the name, since a program that renames the file may not know of it.
    mark = struct.pack("<BL", 1, zlib.crc32(raw))
    start = extra.find(mark, 4)
    if start != -1:
        tag, length = struct.unpack_from("<HH", extra, start - 4)
        if tag == _UNICODE_PATH and length > len(mark):
            unicode = extra[start + len(mark) : start + length].decode(errors="replace")
            if "\ufffd" not in unicode and "\0" not in unicode:
                return unicode
    return raw


def _bad_setting(info: zipfile.ZipInfo) -> str:
    """A choice of whoever made the zip that keeps this member from being read."""
    if info.flag_bits & _ENCRYPTED:
        return "{name} is encrypted; zip it again without a password."
    # zipfile lacks the other methods, or cannot bound what they expand to.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = _METHODS.get(info.compress_type, info.compress_type)
        return (
            f"{{name}} is packed by a method other than deflate ({method}); "
            "zip it again with the default settings."
        )
    return ""
