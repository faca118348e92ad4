"""Turns the paths on the command line into attempts: who handed in which files, and where they lie."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from msgspec.structs import replace

from grader.errors import UsageError
from grader.intake.archives import DiskEntry, Entry
from grader.intake.downloads import Claim
from grader.intake.layouts import Finder
from grader.intake.submission import Submission, Work, is_code, whole
from grader.result import Submitter

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # on Windows
_UNSAFE = re.compile(r'[<>:"/\\|?*]')
_MAX_ID_BYTES = 100


@dataclass(kw_only=True)
class Found(Submission):
    """One attempt, or a file that is no student's."""

    folder: str  # that holds it among its class
    order: tuple[float, int] | None = None  # when it was handed in, and in how many files
    unplaced: str = ""  # why it is no student's


def collect(
    paths: Sequence[Path], student: str | None, skip: Sequence[Path] = (), skeleton: str = ""
) -> list[Found]:
    """`skeleton`, the stem of the assignment's file, tells a lone student's folder from a wrapping one."""
    skipped = {path.resolve() for path in skip}
    given = list({path.absolute(): _given(path, skipped) for path in paths}.values())
    if student is not None:
        name = student.encode(errors="replace").decode()
        work: Work = whole(given[0]) if len(given) == 1 else [(entry.name, entry) for entry in given]
        who = Submitter(typed_id(name), name, by_hand=True)
        return [Found(who, work, folder=_absolute(given[0].path))]
    finder = Finder(given, skeleton)
    if not finder.claims:
        others = "".join(f"\n  {entry.path}: {why}" for entry, why in finder.unplaced[:5])
        raise UsageError(f"There is no submission in {', '.join(entry.path for entry in given)}.{others}")
    attempts: dict[object, list[Claim]] = defaultdict(list)
    folders: dict[object, str] = {}
    for number, (download, claim) in enumerate(finder.claims):
        key = (download, claim.person, claim.attempt) if claim.who.lms else number
        attempts[key].append(claim)
        folders[key] = download if claim.who.lms else _class_folder(claim)
    absolute = {folder: _absolute(folder) for folder in set(folders.values())}
    found = [_attempt(claims, absolute[folders[key]]) for key, claims in attempts.items()]
    return found + [_stray(entry, why) for entry, why in finder.unplaced]


def read_work(path: Path) -> dict[str, bytes]:
    """One person's file, folder or zip."""
    return Submission(Submitter(""), whole(_given(path.resolve() if path.exists() else path))).read()


def _given(path: Path, skip: Collection[Path] = ()) -> DiskEntry:
    # A link to a script is not followed even here: a shell pattern may have picked it out of a submission.
    try:
        location = path.parent.resolve() / path.name if is_code(path.name) else path.resolve()
        return DiskEntry(location, skip, path)
    except (OSError, RuntimeError) as error:
        message = "{} does not exist." if isinstance(error, FileNotFoundError) else "{} cannot be read."
        raise UsageError(message.format(str(path).encode(errors="replace").decode())) from None


def _attempt(claims: list[Claim], folder: str) -> Found:
    claims.sort(key=lambda claim: -(claim.order or 0))  # of two files with one name, the newer keeps it
    newest, work = claims[0], [item for claim in claims for item in claim.work]
    who = replace(newest.who, id=safe_id(newest.who.id))
    order = None if newest.order is None else (float(newest.order), len(work))
    return Found(who, work, list(newest.flags), folder=folder, order=order)


def _stray(entry: Entry, why: str) -> Found:
    who = Submitter(safe_id(PurePath(entry.name).stem), entry=entry.name)
    folder = _absolute(entry.path.removesuffix(entry.name))
    return Found(who, whole(entry), folder=folder, unplaced=why)


def _class_folder(claim: Claim) -> str:
    """Work such as ada/src/hw.py lies in the same class as ada/ does."""
    entry = claim.work[0][1]
    folder = entry.path.removesuffix(entry.name)
    above, name, _ = f"/{folder}".rpartition(f"/{claim.who.id}/")
    return above[1:] if name and not entry.name.startswith(claim.who.id) else folder


def _absolute(path: str) -> str:
    return os.path.abspath(path).encode(errors="replace").decode()


def typed_id(name: str) -> str:
    """An id from grades.csv stays as it is."""
    label = re.sub(r"~[0-9a-f]{8}(~\d+)?\Z", "", name)
    return safe_id(label) + name.removeprefix(label)


def safe_id(wish: str) -> str:
    """A folder name on any system. One that had to change stays unique by a hash of the original."""
    wish = unicodedata.normalize("NFC", wish)
    safe = _UNSAFE.sub("_", wish.replace("~", "_"))
    if not safe.isprintable():
        safe = "".join(c if c.isprintable() else "_" for c in safe)
    safe = safe.encode()[:_MAX_ID_BYTES].decode(errors="ignore").strip(". ")
    if _RESERVED.match(safe):
        safe = f"_{safe}"
    if safe and safe == wish:
        return safe
    return f"{safe or 'student'}-{hashlib.sha256(wish.encode()).hexdigest()[:8]}"
