"""Which of a submission's files are data for its answers, and how much of it they may be given."""

import re
from collections import Counter
from collections.abc import Mapping
from posixpath import dirname

from grader.intake.archives import MB
from grader.result import Result

MAX_DATA_BYTES = 64 * MB
MAX_DATA_FILES = 500
_COMPILED = re.compile(r"\.(pyc|pyo|pyw|pyd|so)$", re.IGNORECASE)
# These take the place of a file's content. A student who writes one gets only what they would have anyway.
PAST_THE_LIMIT = b"\0past the limit on data"
_COPY = b"\0unchanged copy of the supplied file "
_SHOWN = 3


def marker_for(original: str) -> bytes:
    return _COPY + original.encode(errors="replace")


def original_of(content: bytes) -> str:
    """The supplied file that a marker stands for. Empty for any other content."""
    return content.removeprefix(_COPY).decode(errors="replace") if content.startswith(_COPY) else ""


def is_compiled(name: str) -> bool:
    """Python could import it, and the loader cannot read it."""
    return bool(_COMPILED.search(name))


def within_limits(sizes: Mapping[str, int]) -> list[str]:
    """The nearest first, then those with the fewest beside them, then the smallest: a data set goes last."""
    crowds = Counter(map(dirname, sizes))
    chosen: list[str] = []
    room = MAX_DATA_BYTES
    for name in sorted(sizes, key=lambda name: (name.count("/"), crowds[dirname(name)], sizes[name], name)):
        if sizes[name] <= room and len(chosen) < MAX_DATA_FILES:
            chosen.append(name)
            room -= sizes[name]
    return chosen


def explain_lack(result: Result, files: Mapping[str, bytes]) -> None:
    """A stray file that was left out is nobody's concern, unless a step has failed for want of a file."""
    left_out = [name for name, content in files.items() if content == PAST_THE_LIMIT]
    if left_out and any(check.cause == "file" for step in result.steps for check in step.checks):
        names = ", ".join(left_out[:_SHOWN])
        note = (
            f"An answer can read at most {MAX_DATA_BYTES // MB} MB or {MAX_DATA_FILES} files "
            f"of its own data, so it did not get {names}."
        )
        result.notes, result.flags = [*result.notes, note], [*result.flags, note]
