"""Tells what kind of archive a file is, and says what each kind must tell about a file in it."""

import re
from abc import ABC, abstractmethod
from typing import IO

LINK = "{name} is a link, and links are not followed."
NOT_A_FILE = "{name} is a pipe, socket or device, not a file."
SIGNATURE_BYTES = 262

# A browser or an LMS may number a second hw.tar.gz as "hw.tar (1).gz" or "hw.tar-1.gz".
_TAR = r"tar(?:[ (_-][^.]{0,40}(?=\.))?"
_ENDINGS = {
    "zip": r"zipx?",
    "tar": rf"tar|tgz|txz|tbz2?|{_TAR}\.(?:gz|xz|bz2|lzma)",
    "7z": r"7z|7z\.001",
    "rar": r"rar",
    "zstd": rf"tzst|{_TAR}\.zst",
    "lzip": rf"{_TAR}\.lz",
    "lz4": rf"{_TAR}\.lz4",
    "compress": rf"{_TAR}\.z",
}
_ENDING = re.compile(
    r"\.(?:" + "|".join(f"(?P<_{kind}>{ending})" for kind, ending in _ENDINGS.items()) + r")\Z", re.IGNORECASE
)
_SIGNATURES = {
    b"PK\x03\x04": "zip",
    b"\x1f\x8b": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ\x00": "xz",
    b"\x5d\x00\x00": "xz",  # its forerunner, .lzma
    b"7z\xbc\xaf\x27\x1c": "7z",
    b"Rar!\x1a\x07": "rar",
    b"\x28\xb5\x2f\xfd": "zstd",
}
TARS = ("tar", "gzip", "bzip2", "xz")
READABLE = ("zip", *TARS)


class Member(ABC):
    """A file or folder in an archive."""

    path: str  # a folder's ends in a slash
    size: int
    refusal: str  # why it must not be opened: a sentence with the blank {name}
    name_in_doubt: bool

    @abstractmethod
    def open(self) -> IO[bytes]: ...


def kind_by_name(name: str) -> str:
    """Empty for a file that is no archive."""
    found = _ENDING.search(name)
    return str(found.lastgroup).removeprefix("_") if found else ""


def kind_by_content(head: bytes) -> str:
    """People rename archives, `tar -czf hw.zip` writes no zip, and Safari takes the gzip off a .tar.gz."""
    if head[257:262] == b"ustar" and not head.startswith(b"PK\x03\x04"):
        return "tar"
    return next((kind for signature, kind in _SIGNATURES.items() if head.startswith(signature)), "")


def tidy_path(path: str, has_slashes: bool) -> str:
    """With plain slashes, and without `./`. `has_slashes` is whether any path in the archive has one."""
    # Some Windows programs divide folders by backslashes. Where slashes do that, a backslash after a letter
    # outside ASCII is half of a misread character, and to divide there would put two people in one folder.
    backslash = r"(?<![^\x00-\x7f])\\" if has_slashes else r"\\"
    return re.sub(r"(?<![^/])\./|(?<=/)/", "", re.sub(backslash, "/", path))
