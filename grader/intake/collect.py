"""Turns the paths on the command line into a class: who there is, and which files are whose."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from grader.errors import Unreadable, UsageError
from grader.intake.archives import MAX_DEPTH, DiskEntry, Entry
from grader.intake.downloads import GRADESCOPE_INDEX, Claim, recognise
from grader.intake.submission import Submission, Work, is_code, may_hold_code, whole
from grader.result import Student

_HANDED_IN_INSTEAD = re.compile(
    r"\.(pdf|html?|docx?|odt|rtf|pages|rar|7z|tar|tgz|gz|png|jpe?g)$", re.IGNORECASE
)
_ENDING = re.compile(r"(?<=.)((\.py|\.ipynb|\.tar)?\.\w+)$", re.IGNORECASE)
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # on Windows
_LMS_INDEXES = {("brightspace", "index.html"), ("gradescope", GRADESCOPE_INDEX)}
_MAX_ID_BYTES = 100


@dataclass
class Roster:
    submissions: list[Submission] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)  # path, and why


def collect(
    paths: Sequence[Path], student: str | None, skip: Sequence[Path] = (), skeleton: str = ""
) -> Roster:
    """`skeleton`, the stem of the assignment's file, tells a lone student's folder from a wrapping one."""
    skipped = {path.resolve() for path in skip}
    given = list({path.absolute(): _given(path, skipped) for path in paths}.values())
    if student is not None:
        name = student.encode(errors="replace").decode()
        work: Work = whole(given[0]) if len(given) == 1 else [(entry.name, entry) for entry in given]
        return Roster([Submission(Student(_safe_id(name), name), work)])
    finder = _Finder(given, skeleton)
    if not finder.claims:
        others = "".join(f"\n  {path}: {why}" for path, why in finder.unplaced[:5])
        raise UsageError(f"There is no submission in {', '.join(entry.path for entry in given)}.{others}")
    people: dict[object, list[tuple[str, Claim]]] = defaultdict(list)
    for number, (download, claim) in enumerate(finder.claims):
        people[(claim.who.lms, claim.person) if claim.who.lms else number].append((download, claim))
    submissions = [(claims[0][1].person, _latest(claims)) for claims in people.values()]
    return Roster(_named(submissions), finder.unplaced)


def read_work(path: Path) -> dict[str, bytes]:
    """One person's file, folder or zip."""
    return Submission(Student(""), whole(_given(path.resolve() if path.exists() else path))).read()


def superseded(earlier: Collection[str], now: Collection[str]) -> list[str]:
    """Ids of earlier runs that a namesake's coming or going has changed. Their grades are out of date."""

    def plain(label: str) -> str:
        return re.sub(r"-[0-9a-f]{8}$", "", label).casefold()

    plain_now, clashing_now = {label.casefold() for label in now}, set(map(plain, now))
    gone = (label for label in earlier if label not in now)
    return [label for label in gone if plain(label) in plain_now or label.casefold() in clashing_now]


def _given(path: Path, skip: Collection[Path] = ()) -> DiskEntry:
    # A link to a script is not followed even here: a shell pattern may have picked it out of a submission.
    try:
        location = path.parent.resolve() / path.name if is_code(path.name) else path.resolve()
        return DiskEntry(location, skip, path)
    except (OSError, RuntimeError) as error:
        why = "does not exist" if isinstance(error, FileNotFoundError) else "cannot be read"
        raise UsageError(f"{str(path).encode(errors='replace').decode()} {why}.") from None


class _Finder:
    def __init__(self, given: list[DiskEntry], skeleton: str) -> None:
        self.claims: list[tuple[str, Claim]] = []  # each with the path of its download
        self.unplaced: list[tuple[str, str]] = []
        self._skeleton, self._several_paths = skeleton, len(given) > 1
        for entry in given:
            if entry.refusal or not entry.has_children:
                self._add_student(entry)
                continue
            try:
                self._add_class(entry.as_download() if entry.is_zip else entry)
            except Unreadable as problem:
                raise UsageError(str(problem)) from None

    def _add_class(self, folder: Entry) -> None:
        for depth in range(MAX_DEPTH):
            entries = folder.children()
            if claims := recognise(entries):
                return self._add_download(folder, entries, claims)
            if _is_handout(entries) or ((depth or self._several_paths) and self._is_one_answer(entries)):
                return self._add_student(folder)
            students = self._students_among(entries)
            if len(students) != 1 or not students[0].is_folder or not _inside(students[0]):
                break
            folder = students[0]
        downloads = _as_downloads([entry for entry in students if entry.has_children])
        for entry in students:
            if claims := recognise(downloads.get(entry, [])):
                self._add_download(entry, downloads[entry], claims)
            else:
                self._add_student(entry)

    def _add_download(self, folder: Entry, entries: list[Entry], claims: list[Claim]) -> None:
        self.claims += [(folder.path, claim) for claim in claims]
        lms, placed = claims[0].who.lms, {entry for claim in claims for _, entry in claim.work}
        why = f"Not named as in a {lms.title()} download. To grade it, give it as a path of its own."
        self.unplaced += [
            (e.path, why) for e in entries if e not in placed and (lms, e.name) not in _LMS_INDEXES
        ]

    def _students_among(self, entries: list[Entry]) -> list[Entry]:
        """The entries that are somebody's work. The others are listed as unplaced."""
        gradable = {entry for entry in entries if may_hold_code(entry)}
        stems = {_stem(entry) for entry in gradable}
        students = []
        for entry in entries:
            if "/" in entry.name:  # an absolute path, or one with ..
                self.unplaced.append((entry.path, f"It {entry.refusal}."))
            elif entry in gradable or entry.refusal:
                students.append(entry)
            elif _stem(entry) in stems:
                self.unplaced.append(
                    (entry.path, "Not a script or notebook; the work of that name is graded.")
                )
            elif _HANDED_IN_INSTEAD.search(entry.name):
                students.append(entry)
            else:
                self.unplaced.append((entry.path, "Not a script, notebook, zip or folder."))
        return students

    def _is_one_answer(self, entries: list[Entry]) -> bool:
        """Whether the only code here is a file named as the handout names it."""
        stems = {_stem(entry) for entry in entries if is_code(entry.name) or entry.is_zip}
        below = (child for entry in entries if entry.is_folder for child in _inside(entry))
        return stems == {self._skeleton} and not any(map(may_hold_code, below))

    def _add_student(self, entry: Entry) -> None:
        person = entry.path if self._several_paths else entry.name
        self.claims.append(("", Claim(Student(_stem(entry), entry=entry.name), whole(entry), person)))


def _as_downloads(folders: list[Entry]) -> dict[Entry, list[Entry]]:
    """What downloads side by side hold, one per section say. All or none, or a student could add people."""
    found = {}
    for folder in folders:
        entries = _inside(folder)
        if len(entries) == 1 and entries[0].is_folder:
            entries = _inside(entries[0])
        has_index = any(entry.name == GRADESCOPE_INDEX for entry in entries)
        if not has_index and len({claim.person for claim in recognise(entries)}) < 2:
            return {}
        found[folder] = entries
    return found


def _inside(entry: Entry) -> list[Entry]:
    """For a look ahead. What cannot be listed is reported when it is read as a student's work."""
    try:
        return entry.children() if entry.has_children else []
    except Unreadable:
        return []


def _is_handout(entries: list[Entry]) -> bool:
    assignments = (a for entry in entries if entry.name == "exercises" for a in _inside(entry))
    return any(file.name == "assignment.toml" for assignment in assignments for file in _inside(assignment))


def _stem(entry: Entry) -> str:
    is_plain_folder = entry.is_folder and not entry.name.lower().endswith(".zip")
    return entry.name if is_plain_folder else _ENDING.sub("", entry.name)


def _latest(claims: list[tuple[str, Claim]]) -> Submission:
    """One person's last attempt: by the download's times, else the one listed last."""
    attempts: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for download, claim in claims:
        attempts[download, claim.attempt].append(claim)
    ordered = list(attempts.values())
    flags = []
    if all(attempt[0].who.submitted for attempt in ordered):
        ordered.sort(
            key=lambda attempt: attempt[0].who.submitted.timestamp() if attempt[0].who.submitted else 0
        )
    elif len(ordered) > 1:
        flags.append(
            f"No times tell which of {len(ordered)} attempts is the latest. "
            f"The one in {claims[-1][0]} named {claims[-1][1].who.entry} is graded."
        )
    latest = ordered[-1]
    if any(map(_holds_code, ordered[:-1])) and not _holds_code(latest):
        flags.append("The latest attempt holds no script or notebook, but an earlier one does.")
    return Submission(
        latest[0].who, [item for claim in latest for item in claim.work], latest[0].flags + flags
    )


def _holds_code(attempt: list[Claim]) -> bool:
    entries = [e for claim in attempt for _, e in claim.work for e in (_inside(e) if e.is_folder else [e])]
    return any(map(may_hold_code, entries))


def _named(submissions: list[tuple[str, Submission]]) -> list[Submission]:
    """Gives out the ids. In a clash nobody gets the plain id, which an earlier run may have given away."""
    wishes = Counter(_safe_id(submission.who.id).casefold() for _, submission in submissions)
    taken: Counter[str] = Counter()
    for person, submission in submissions:
        label = _safe_id(submission.who.id)
        if wishes[label.casefold()] > 1:
            submission.flags.append(
                f"{wishes[label.casefold()]} submissions go by the name {label}. "
                f"Each is graded apart; this one is {submission.who.entry}."
            )
            label = f"{label}-{_short_hash(person)}"
        taken[label.casefold()] += 1
        if taken[label.casefold()] > 1:  # a zip can hold one name twice
            label = f"{label}~{taken[label.casefold()]}"
        submission.who = replace(submission.who, id=label)
    return sorted((submission for _, submission in submissions), key=lambda s: s.who.id)


def _safe_id(wish: str) -> str:
    """A folder name on any system. One that had to change stays unique by a hash of the original."""
    wish = unicodedata.normalize("NFC", wish)
    safe = "".join(c if c.isprintable() and c not in '<>:"/\\|?*~' else "_" for c in wish)
    safe = safe.encode()[:_MAX_ID_BYTES].decode(errors="ignore").strip(". ")
    if _RESERVED.match(safe):
        safe = f"_{safe}"
    return safe if safe and safe == wish else f"{safe or 'student'}-{_short_hash(wish)}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
