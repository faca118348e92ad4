"""Finds the files in one student's folders and archives, within limits."""

from collections import Counter, deque
from dataclasses import dataclass
from typing import Protocol

from grader.errors import Unreadable
from grader.intake.archives import MAX_DEPTH, MAX_ENTRIES, MAX_FILE_BYTES, MB, STUDENT_TARS, Entry
from grader.intake.tars import Scratch

MAX_TOTAL_BYTES = 256 * MB
MAX_NESTING = 3
_MAX_LISTED = 4 * MAX_ENTRIES  # with the folders that were left out

# Each entry under the student's own name for it; "" for the folder that holds it all.
Work = list[tuple[str, Entry]]


class Originals(Protocol):
    """The course's supplied files."""

    @property
    def size(self) -> int: ...

    def has_namesake(self, name: str) -> bool: ...

    def find_original(self, name: str, entry: Entry) -> str: ...

    def stand_in_for(self, original: str) -> bytes: ...


@dataclass(eq=False)
class File:
    name: str
    entry: Entry
    archives: tuple["File", ...]  # that it lies in
    original: str = ""  # the supplied file of which it is an unchanged copy
    _content: bytes | None = None

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        if self._content is None:
            self._content = self.entry.read(limit)
        return self._content


class ReadAllowance:
    """A limit on the bytes that are read."""

    def __init__(self, extra: int = 0) -> None:
        self._extra, self._left = extra, MAX_TOTAL_BYTES + extra

    def read(self, file: File, shown: str) -> bytes:
        file.entry.check_size(MAX_FILE_BYTES + self._extra)
        if file.entry.size > self._left:
            raise Unreadable(f"{shown} takes the work past the limit of {MAX_TOTAL_BYTES // MB} MB in all.")
        self._left -= file.entry.size
        return file.read(MAX_FILE_BYTES + self._extra)


def by_name(files: list[tuple[str, bytes]]) -> dict[str, bytes]:
    """Of two files with one name, the second gets a folder of its own."""
    named: dict[str, bytes] = {}
    uses: Counter[str] = Counter()
    for name, content in files:
        uses[name] += 1
        named[f"copy {uses[name]}/{name}" if name in named else name] = content
    return named


class Walk:
    """Breadth first, so that a huge data set is left out before the work that lies above it."""

    def __init__(self, work: Work, originals: Originals | None = None, opens_archives: bool = True) -> None:
        self.files: list[File] = []  # an archive is one too, and comes before what it holds
        self.problems: list[tuple[str, tuple[File, ...]]] = []  # each with the archives that it arose in
        self.originals, self._opens_archives = originals, opens_archives
        # A handout holds each supplied file twice, and a student may pack all of it.
        spare = 2 * originals.size if originals else 0
        self._room, self._comparable = ReadAllowance(spare), MAX_TOTAL_BYTES + spare
        self._listed = 0
        self._taken: Counter[bool] = Counter()  # loose files and packed ones
        self._scratch = Scratch(STUDENT_TARS)
        self._queue = deque(File(name, entry, ()) for name, entry in work)
        while self._queue:
            self._visit(self._queue.popleft())

    def _visit(self, file: File) -> None:
        entry, archives = file.entry, file.archives
        if entry.refusal:
            self.problems.append((entry.refusal.format(name=file.name or entry.name), archives))
            return
        if not entry.is_folder:
            file.original = self._find_original(file)
            self.files.append(file)
        if entry.is_folder or (entry.is_archive and self._opens_archives and not file.original):
            if entry.is_archive:
                archives += (file,)
            try:
                self._enter(file, archives)
            except Unreadable as problem:
                self.problems.append((str(problem), archives))

    def _find_original(self, file: File) -> str:
        if not (self.originals and self.originals.has_namesake(file.name)):
            return ""
        self._comparable -= min(file.entry.size, MAX_FILE_BYTES)
        return self.originals.find_original(file.name, file.entry) if self._comparable >= 0 else ""

    def _enter(self, file: File, archives: tuple[File, ...]) -> None:
        entry, is_packed = file.entry, bool(archives)
        if len(archives) > MAX_NESTING:
            raise Unreadable(
                f"{entry.name} is past the limit of {MAX_NESTING} zips or tars inside each other."
            )
        if file.name.count("/") >= MAX_DEPTH:
            raise Unreadable(f"{entry.name} is past the limit of {MAX_DEPTH} folders inside each other.")
        content = self._room.read(file, entry.name) if entry.is_archive else None
        inside = entry.children(self._scratch, content) if self._listed <= _MAX_LISTED else []
        self._listed += len(inside)
        if self._listed > _MAX_LISTED or self._taken[is_packed] + len(inside) > MAX_ENTRIES:
            raise Unreadable(
                f"{entry.name} takes the work past the limit of {MAX_ENTRIES:,} files and folders."
            )
        self._taken[is_packed] += len(inside)
        prefix = f"{file.name}/" if file.name else ""
        self._queue += (File(prefix + child.name, child, archives) for child in inside)
