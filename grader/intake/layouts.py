"""Finds the students in a class's folders and archives, however they are wrapped or split into sections."""

import os
import re
from contextlib import suppress
from itertools import combinations
from pathlib import PurePosixPath

from grader.errors import Unreadable, UsageError
from grader.intake.archives import MAX_DEPTH, DiskEntry, Entry
from grader.intake.code_pages import CHOICE
from grader.intake.downloads import Claim, recognise
from grader.intake.gradescope_index import GRADESCOPE_INDEX
from grader.intake.packing import READABLE, SIGNATURE_BYTES, kind_by_content, kind_by_name
from grader.intake.picked import Picked
from grader.intake.submission import Submission, is_work, look_inside, may_hold_code, whole
from grader.result import Submitter

_HANDED_IN_INSTEAD = re.compile(r"\.(pdf|html?|docx?|odt|rtf|pages|gz|png|jpe?g)$", re.IGNORECASE)
_ENDING = re.compile(r"(?<=.)((\.py|\.ipynb|\.tar)?\.\w+)$", re.IGNORECASE)
_NAMES_NOBODY = re.compile(
    r"\.*|src|code|class|(notebook|solution|submission|download)s?|(hw|homework|lab|assignment)[ _-]?\d*",
    re.IGNORECASE,
)
_DEFINITION = re.compile(rb'(?m)(?:^|"|\\n)(?:def|class) (?!main\b)(\w+)')  # in a script or a notebook's JSON
_LMS_INDEXES = {("brightspace", "index.html"), ("gradescope", GRADESCOPE_INDEX)}
_HOLDS_A_DOWNLOAD = "This looks like a whole LMS download. If it is, give it as a path of its own."
_NAME_IN_DOUBT = (
    "This name may be misread, since nothing says which code page it is in. If so, set "
    f"{CHOICE} to that of the computer that packed it, such as gbk, and grade again."
)
_MAX_SECTIONS, _COMPARED = 50, 8  # so that looking ahead reads little of a large class


class Finder:
    """`skeleton` is the stem of the assignment's file."""

    def __init__(self, given: list[DiskEntry], skeleton: str) -> None:
        self.claims: list[tuple[str, Claim]] = []  # each with the path of its download
        self.unplaced: list[tuple[Entry, str]] = []  # each with the reason
        self._skeleton, self._one_class = skeleton, len(given) == 1
        picked = Picked(self._is_class)
        for entry in given:
            if claims := picked.claims(entry):
                self.claims += claims
            elif entry.refusal or not (entry.has_children or _is_unnamed_archive(entry)):
                self._add_student(entry, above=PurePosixPath(entry.path).parent.name)
            else:
                try:
                    self._add_class(entry if entry.is_folder else entry.as_download())
                except Unreadable as problem:
                    raise _stop(problem, entry) from None
        self._refuse_if_all_closed()

    def _is_class(self, given: DiskEntry) -> bool:
        try:
            entries = _unwrapped(given if given.is_folder else given.as_download())
        except Unreadable:
            return False
        work = {_stem(entry): entry for entry in entries if may_hold_code(entry)}
        return _people_in(entries) > 1 or self._are_answers_of_several(work)

    def _refuse_if_all_closed(self) -> None:
        """Where nothing can be graded, a closed archive that no LMS named may be the class."""
        if any(claim.who.lms for _, claim in self.claims):
            return
        stops = []
        for entry in (entry for _, claim in self.claims for _, entry in claim.work):
            if problem := _why_closed(entry):
                stops.append(_stop(problem, entry))
            elif may_hold_code(entry):
                return
        if stops:
            raise stops[0]

    def _add_class(self, folder: Entry, is_section: bool = False) -> None:
        above = ""  # the nearest wrapping folder that may be named after a person
        for depth in range(MAX_DEPTH):
            entries = folder.children()
            if claims := recognise(entries):
                return self._add_download(folder, entries, claims)
            # At the top of a class, a PDF or an empty folder is another student's.
            at_top = self._one_class and not depth
            has_others = at_top and any(map(_lacks_code, entries))
            if _handed_out(entries) or (not has_others and self._is_one_answer(entries)):
                self._add_student(folder, above)
                return
            students = self._students_among(entries)
            above = above if self._names_nobody(folder) else _stem(folder)
            if len(students) != 1 or not students[0].is_folder or not look_inside(students[0]):
                break
            folder = students[0]
        in_sections = not is_section and self._are_sections(students)
        self._one_class &= not in_sections
        for entry in students:
            if in_sections and look_inside(entry):
                self._add_class(entry, is_section=True)
            elif in_sections and (problem := _why_closed(entry)):
                raise _stop(problem, entry)
            else:
                claim = self._add_student(entry, above if len(students) == 1 else "")
                if len(students) <= _MAX_SECTIONS and _people_in(_unwrapped(entry)) > 1:
                    claim.flags.append(_HOLDS_A_DOWNLOAD)

    def _add_download(self, folder: Entry, entries: list[Entry], claims: list[Claim]) -> None:
        self.claims += [(folder.path, claim) for claim in claims]
        lms, placed = claims[0].who.lms, {entry for claim in claims for _, entry in claim.work}
        why = f"Not named as in a {lms.title()} download. To grade it, give it as a path of its own."
        strays = (entry for entry in entries if entry not in placed and (lms, entry.name) not in _LMS_INDEXES)
        self.unplaced += [(entry, why) for entry in strays]

    def _add_student(self, entry: Entry, above: str = "") -> Claim:
        """Work with a name that anybody's might have takes the name of the folder `above` it."""
        borrows = not _NAMES_NOBODY.fullmatch(above) and self._names_nobody(entry)
        who = Submitter(above if borrows else _stem(entry), entry=entry.name)
        person = entry.name if self._one_class else os.path.abspath(entry.path)
        claim = Claim(who, whole(entry), person, flags=[_NAME_IN_DOUBT] if entry.name_in_doubt else [])
        self.claims.append(("", claim))
        return claim

    def _names_nobody(self, entry: Entry) -> bool:
        handout = _handed_out(look_inside(entry)) if entry.is_folder else []
        return _stem(entry) in (self._skeleton, *handout) or bool(_NAMES_NOBODY.fullmatch(_stem(entry)))

    def _students_among(self, entries: list[Entry]) -> list[Entry]:
        """The entries that are somebody's work. The others are listed as unplaced."""
        gradable = {entry for entry in entries if may_hold_code(entry)}
        stems = {_stem(entry) for entry in gradable}
        students = []
        for entry in entries:
            if "/" in entry.name:  # an absolute path, or one with ..
                self.unplaced.append((entry, "It has a path that leads out of its folder."))
            elif entry in gradable or entry.refusal:
                students.append(entry)
            elif _stem(entry) in stems:
                why = "Not a script or notebook; the work of that name is graded."
                self.unplaced.append((entry, why))
            elif _is_instead_of_code(entry):
                students.append(entry)
            else:
                self.unplaced.append((entry, "Not a script, notebook, archive or folder."))
        return students

    def _is_one_answer(self, entries: list[Entry]) -> bool:
        """Whether a file is named as the handout names it, and any other code only helps it."""
        code = [entry for entry in entries if may_hold_code(entry) and not _lacks_code(entry)]
        named = [entry for entry in code if _stem(entry) == self._skeleton and not entry.is_folder]
        helpers = [entry for entry in code if entry not in named]
        if not named or not 0 < len(helpers) < _COMPARED:
            return bool(named) and not helpers
        definitions = [_defined(entry) for entry in (named[0], *helpers)]
        return all(definitions) and not _overlap(definitions)

    def _are_sections(self, students: list[Entry]) -> bool:
        """Half or more must hold several people's work, or one student could add people to the class."""
        folders = [entry for entry in students if entry.has_children and may_hold_code(entry)]
        if len(folders) > _MAX_SECTIONS:
            return False
        insides = [_unwrapped(folder) for folder in folders]
        people = [_people_in(entries) for entries in insides]
        # One student's files may by chance be named as an LMS names them.
        if 2 * sum(count > 0 for count in people) >= len(folders) and max(people, default=0) > 1:
            return True
        works = [{_stem(e): e for e in entries if may_hold_code(e)} for entries in insides]
        # People's names differ from folder to folder; those of an assignment's parts do not.
        if 2 * len({stem for work in works for stem in work}) <= sum(map(len, works)):
            return False
        plain = [work for work, entries in zip(works, insides, strict=True) if not _handed_out(entries)]
        return 2 * sum(map(self._are_answers_of_several, plain)) > len(students)

    def _are_answers_of_several(self, work: dict[str, Entry]) -> bool:
        named = [entry for entry in work.values() if not self._names_nobody(entry)][:_COMPARED]
        return len(named) > 1 and _overlap([_defined(entry) for entry in named])


def _defined(entry: Entry) -> set[bytes]:
    with suppress(Unreadable):
        files = Submission(Submitter(""), whole(entry)).read()
        work = (content for path, content in files.items() if is_work(path, content))
        return {name for content in work for name in _DEFINITION.findall(content)}
    return set()


def _overlap(definitions: list[set[bytes]]) -> bool:
    """Answers to one assignment define the same names; an answer and its helpers do not."""
    return any(one & other for one, other in combinations(definitions, 2))


def _lacks_code(entry: Entry) -> bool:
    if entry.is_folder:
        return not any(map(may_hold_code, look_inside(entry)))
    return _is_instead_of_code(entry)


def _is_instead_of_code(file: Entry) -> bool:
    if file.is_archive:
        return kind_by_name(file.name) not in READABLE
    return bool(_HANDED_IN_INSTEAD.search(file.name))


def _is_unnamed_archive(file: Entry) -> bool:
    """As in `download` or `class.gz`. Other endings are believed, since a .docx is a zip too."""
    if PurePosixPath(file.name).suffix.lower() in ("", ".gz", ".xz", ".bz2", ".zst"):
        with suppress(Unreadable):
            return bool(kind_by_content(file.head(SIGNATURE_BYTES)))
    return False


def _why_closed(entry: Entry) -> Unreadable | None:
    if entry.is_archive and not entry.refusal:
        try:
            entry.children()
        except Unreadable as problem:
            return problem
    return None


def _stop(problem: Unreadable, entry: Entry) -> UsageError:
    if entry.is_folder:
        return UsageError(str(problem))
    return UsageError(
        f"{problem} Nothing was graded. If {entry.path} holds several students, unpack it and give the "
        "folder. If it is one student's work, give it alone, with --student NAME."
    )


def _unwrapped(folder: Entry) -> list[Entry]:
    entries = look_inside(folder)
    return look_inside(entries[0]) if len(entries) == 1 and entries[0].is_folder else entries


def _people_in(download: list[Entry]) -> int:
    if any(entry.name == GRADESCOPE_INDEX for entry in download):  # not parsed yet: it may be a student's
        return len(download)
    return len({claim.person for claim in recognise(download)})


def _handed_out(entries: list[Entry]) -> list[str]:
    """The assignments that these entries are the handout of."""
    folders = (folder for entry in entries if entry.name == "exercises" for folder in look_inside(entry))
    return [f.name for f in folders if any(file.name == "assignment.toml" for file in look_inside(f))]


def _stem(entry: Entry) -> str:
    is_plain_folder = entry.is_folder and not kind_by_name(entry.name)
    return entry.name if is_plain_folder else _ENDING.sub("", entry.name)
