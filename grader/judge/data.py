"""The data that a program's answers can read: what was handed in with it, and the supplied files."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.course import Assignment
from grader.errors import UsageError
from grader.files import digest, list_tree
from grader.intake.data import (
    MAX_DATA_BYTES,
    MAX_DATA_FILES,
    PAST_THE_LIMIT,
    is_compiled,
    original_of,
    within_limits,
)
from grader.intake.submission import is_work
from grader.intake.supplied import supplied_data
from grader.intake.tree import unnumbered
from grader.sandbox import given, scratch


@dataclass(frozen=True)
class Data:
    files: Mapping[str, Path]  # read-only copies, by their path from the handout's top
    digest: str  # of those that were handed in, or empty if none were


class DataStore:
    """Lies in a run's folder, and goes with it. The supplied files are copied there once."""

    def __init__(self, assignment: Assignment, run_folder: str) -> None:
        self._folder = tempfile.mkdtemp(dir=run_folder)
        self._supplied = given.stock(self._new_shelf(), supplied_data(assignment))
        # These come along when a whole handout or checkout is handed in.
        self._course_folders = tuple(
            f"{top}/{name}/" for top in ("exercises", "solutions") for name in (assignment.name, "_shared")
        )

    @contextmanager
    def holding(self, files: Mapping[str, bytes], root: str) -> Iterator[Data]:
        """`root` is the folder among a submission's files that stands for the handout's top."""
        own = self._own(files, root)
        if not own:
            yield Data(self._supplied, "")
            return
        shelf = self._new_shelf()
        try:
            yield self._stock(shelf, own)
        finally:
            scratch.remove(shelf)

    def keep(self, files: Mapping[str, bytes]) -> Data:
        """For the whole run."""
        return self._stock(self._new_shelf(), self._own(files, ""))

    def _own(self, files: Mapping[str, bytes], root: str) -> dict[str, bytes]:
        prefix = f"{root}/" if root else ""
        below = {name.removeprefix(prefix): files[name] for name in sorted(files) if name.startswith(prefix)}
        return {
            name: content
            for name, content in below.items()
            if not (is_work(name, content) or is_compiled(name) or name.startswith(self._course_folders))
            and content != PAST_THE_LIMIT
            and original_of(content) != name
        }

    def _stock(self, shelf: Path, own: dict[str, bytes]) -> Data:
        files = given.stock(
            shelf, {name: content for name, content in own.items() if not original_of(content)}
        )
        for name, content in own.items():
            if moved := self._supplied.get(original_of(content)):
                files[name] = moved
        gaps = {name: copy for name, copy in self._supplied.items() if name not in files}
        # Of the files that an LMS has numbered, the last upload also answers to its plain name.
        plain = {unnumbered(name): files[name] for name in sorted(files, key=len) if "/" not in name}
        files |= gaps
        files |= {name: copy for name, copy in plain.items() if name not in files}
        return Data(files, digest(own) if own else "")

    def _new_shelf(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))


def reference_files(assignment: Assignment) -> dict[str, bytes]:
    """The reference as a student would hand it in: the lesson, with what lies in handed-in/."""
    lesson = {name: path.read_bytes() for name, path in assignment.reference_paths().items()}
    return handed_in_files(assignment) | lesson


def handed_in_files(assignment: Assignment) -> dict[str, bytes]:
    handed_in = list_tree(assignment.handed_in, assignment.handed_in)
    sizes = {name: path.stat().st_size for name, path in handed_in.items()}
    if len(within_limits(sizes)) < len(sizes):
        raise UsageError(
            f"{assignment.handed_in} holds more than a student can hand in: "
            f"{MAX_DATA_BYTES >> 20} MB or {MAX_DATA_FILES} files."
        )
    return {name: path.read_bytes() for name, path in handed_in.items()}
