"""The record of one graded submission. It is stored as result.json, and every output is rendered from it.

All text in it may have come from a student, so each renderer escapes it.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct

FORMAT = 2
NO_ANSWERS = "No step is written. It may be the wrong file."  # a flag
# A written step is "todo", "pending" until a person has given it a score, and then "marked".
Status = Literal["passed", "failed", "todo", "blocked", "error", "pending", "marked"]
# What an answer needed, and did not find or was refused.
Lack = Literal["name", "package", "file", "gpu", "outside", "system"]
Stop = Literal["time", "memory", "disk", "threads", "reply", "forged", "crash"]  # why a sandbox was ended
# "skip" is pytest's: such a check counts neither way. "unchecked": the step has no public check.
Cause = Literal["", Lack, Stop, "forbidden", "reach", "global-state", "skip", "unchecked"]
MediaType = Literal["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"]
IN_SCRIPT = "{file}, line {line}"
IN_CELL = "{file}, cell {cell}, line {line}"


class Place(Struct, frozen=True, omit_defaults=True):
    """A line of the student's work. In a notebook, `cell` counts all cells from 1 and `line` is within it."""

    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        form = IN_SCRIPT if self.cell is None else IN_CELL
        return form.format(file=self.file, cell=self.cell, line=self.line)


def restate_places(text: str, file: str, restate: Callable[[Place], object]) -> str:
    """Puts `restate(place)` for each place of this file in a text.

    The patterns are made from the forms that print a place, so they know none of its words.
    """

    def restated(found: re.Match[str]) -> str:
        cell = found.groupdict().get("cell")
        return str(restate(Place(file, int(found["line"]), int(cell) if cell else None)))

    blanks = {name: rf"(?P<{name}>\d{{1,7}})" for name in ("cell", "line")}
    blanks["file"] = rf"(?<![\w/.-]){re.escape(file)}"
    for form in (IN_CELL, IN_SCRIPT):
        pattern = re.escape(form).replace(r"\{", "{").replace(r"\}", "}").format_map(blanks)
        text = re.sub(pattern, restated, text)
    return text


class Fault(Place, frozen=True, omit_defaults=False):
    """The line to fix."""


class Code(Struct, frozen=True):
    """Consecutive lines of the student's work."""

    start: Place
    text: str


class Mistake(Struct, frozen=True):
    id: str
    what: str
    why: str
    next: str


class Series(Struct, frozen=True):
    name: str
    style: Literal["points", "line", "bars"]
    x: list[float]
    y: list[float]


class Chart(Struct, omit_defaults=True):
    """A picture as data. With `categories`, x holds indices into them."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    caption: str = ""
    categories: list[str] = []
    log_y: bool = False


class CheckResult(Struct, omit_defaults=True):
    """Without a cause, `skipped` earns nothing: the step hung or crashed in an earlier check."""

    title: str
    status: Literal["passed", "failed", "skipped", "error"]
    message: str = ""
    given: str = ""
    expected: str = ""
    actual: str = ""
    place: Place | None = None  # the line that raised, hung or crashed
    code: Code | None = None  # the lines around `place`, if it lies outside the step's own code
    mistakes: list[str] = []
    cause: Cause = ""
    credit: float = 0  # the part of its points that a failed check still earned, from 0 to 1
    output: str = ""  # its part of the step's `output`
    own: "CheckResult | None" = None  # under follow-through, how it failed with no stand-in


class Figure(Struct, frozen=True):
    """A picture as the student saved it."""

    media_type: MediaType
    data: bytes


class WrittenAnswer(Struct, omit_defaults=True):
    question: str  # Markdown
    place: Place | None = None  # None if the answer was not found
    text: str = ""  # Markdown, in which "[Figure 1]" stands for the first of `figures`
    figures: list[Figure] = []
    elsewhere: Place | None = None  # a second answer, or what may be a misplaced one. A note names it


class StepResult(Struct, kw_only=True):
    id: str
    title: str
    status: Status
    score: float | None  # None after a fault of the grader, and while it is pending
    max_score: float
    mistakes: list[str] = []
    advice: list[Mistake] = []  # the message of each id in `mistakes`
    offered: list[Mistake] = []  # causes that the evidence cannot tell apart
    slip: Mistake | None = None  # an error of Python or PyTorch that could happen in any assignment
    fault: Fault | None = None  # None where the evidence is weak
    fault_code: Code | None = None  # the lines around it, if it lies outside `code`
    fault_advice: str = ""  # the kind of thing to look at there
    fault_edit: str = ""  # an edit that makes every check pass, if the author lets students see it
    checks: list[CheckResult] = []
    code: Code | None = None  # the student's definition
    helpers: list[Code] = []  # the functions and classes that they wrote for it
    notes: list[str] = []
    stand_ins: list[str] = []  # failed steps that the reference replaced; the checks then carry no evidence
    waits_for: list[str] = []
    output: str = ""  # an excerpt of what the answer printed
    charts: list[Chart] = []
    written: WrittenAnswer | None = None  # every written step has one, and no other step

    @property
    def place(self) -> Place | None:
        if self.written:
            return self.written.place
        return self.code.start if self.code else None

    @property
    def is_lost(self) -> bool:
        """A person has to look for this written answer."""
        return self.status == "pending" and self.place is None

    @property
    def is_unchecked(self) -> bool:
        """Its code loads, and only hidden checks can tell more."""
        return any(check.cause == "unchecked" for check in self.checks)

    @property
    def is_done(self) -> bool:
        """The student has nothing left to do for it."""
        return self.status in ("passed", "pending", "marked") and not self.is_lost


class Adjustment(Struct, frozen=True):
    """A change made by the instructor, to one step or (with an empty `step`) to the total."""

    step: str
    points: float  # what it adds to the score
    comment: str
    set_to: float | None = None  # the score that the instructor gave in place of the grader's


class Submitter(Struct, frozen=True, omit_defaults=True):
    """Who handed the work in, and when, as far as the download says."""

    id: str  # unique in the class, and safe as a folder name
    name: str = ""
    lms: str = ""
    lms_id: str = ""
    email: str = ""
    entry: str = ""  # the folder or file in the download
    submitted: datetime | None = None
    marked_late: bool = False
    by_hand: bool = False  # this work came another way than the download, as with --student
    later_entry: str = ""  # a later upload in the download, which does not count

    @property
    def is_anonymous(self) -> bool:
        """In Canvas, whose anonymous ids are in no gradebook."""
        return self.lms == "canvas" and self.lms_id.startswith("anon-")


class Result(Struct, kw_only=True):
    format: int = FORMAT
    assignment: str
    title: str
    student: str
    # Final: raw_score, plus adjustments, less penalty. None while pending, or after a fault.
    score: float | None
    max_score: float
    raw_score: float | None  # from the checks alone. None after a fault of the grader
    so_far: float | None = None  # in place of `score`, while that waits only for marks
    penalty: float = 0.0
    lateness: str = ""  # how late, and under which rule or extension
    adjustments: list[Adjustment] = []
    steps: list[StepResult]
    hidden: bool = True  # False for the public checks, which do not decide the grade
    who: Submitter | None = None
    file: str = ""  # the graded file
    sha256: str = ""  # of that file
    problem: str = ""  # why nothing could be graded
    held: str = ""  # why no export takes this score until a person decides
    notes: list[str] = []  # for the student
    flags: list[str] = []  # for the instructor
    attempt: str = ""  # the id of the attempt that counts
    fingerprint: str = ""  # of all that it follows from: the attempts, the checks and the adjustments
    limits: str = ""  # the memory limit and the sandbox that it was graded with

    @property
    def is_pending(self) -> bool:
        return self.so_far is not None

    @property
    def has_fault(self) -> bool:
        return self.score is None and not self.is_pending

    def is_mark(self, change: Adjustment) -> bool:
        """The score of a written step overrules no check."""
        return change.set_to is not None and any(
            step.written and step.id == change.step for step in self.steps
        )

    @property
    def to_mark(self) -> list[StepResult]:
        return [step for step in self.steps if step.status == "pending"]

    @property
    def points_to_mark(self) -> float:
        return round(sum(step.max_score for step in self.to_mark), 2)

    @property
    def best_score(self) -> float | None:
        """The score if every pending step gets its full points."""
        if self.so_far is None:
            return self.score
        checked = sum(step.score or 0 for step in self.steps if not step.written)
        earned = checked + sum(change.points for change in self.adjustments)
        return max(0.0, round(earned + self.points_to_mark - self.penalty, 2))

    @property
    def files(self) -> list[str]:
        """The graded file, and then any other that holds a step."""
        holders = [step.place.file for step in self.steps if step.place]
        return list(dict.fromkeys(filter(None, [self.file, *holders])))

    @property
    def submitter(self) -> Submitter:
        """`who`, or the bare id for work that came from no class run."""
        return self.who or Submitter(self.student)
