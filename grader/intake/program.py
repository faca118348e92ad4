"""What the loader makes of a submission.

All cells and helper files share one run of line numbers, which `Program.locate` turns back into places.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal, Protocol

from msgspec import Struct

from grader.result import Code, Place

ROOT = "_handed_in"  # the package that holds every file, so that relative imports work in any folder

# A definition takes no time. A needed statement makes something, and an unsure one may only change it.
Role = Literal["definition", "needed", "unsure"]


class Statement(Struct, frozen=True):
    """A top-level statement that compiles alone."""

    line: int
    source: str
    binds: tuple[str, ...] = ()  # "*" for a star import
    step: str = ""  # the step that it defines: a stand-in or spy goes here
    module: str = ""  # the helper module that it belongs to
    role: Role = "definition"
    reuses: tuple[str, ...] = ()  # functions whose names it may take for data
    given: tuple[str, ...] = ()  # its methods that are as the lesson gave them
    is_value: bool = False  # whether `step` is
    is_shared: bool = False  # in a stand-in: it defines a class, of which the student's copy is to be used


@dataclass(frozen=True)
class Extent:
    """What to load beyond the rule, after a step has missed something."""

    names: frozenset[str] = frozenset()
    whole_file: bool = False


@dataclass(frozen=True)
class Plan:
    """What to execute, in order, to get one step."""

    statements: list[Statement]
    packages: dict[str, str]  # the graded file ("") and its helper modules, each with its __package__
    imports: list[str]  # the libraries that the statements import, inside functions too
    notes: list[str]  # what could explain a failure
    skips_training: bool = False  # that may change something which the answer needs


@dataclass(frozen=True)
class Loan:
    """The code that a step of the reference needs, to stand in while another is judged."""

    statements: list[Statement]
    packages: dict[str, str]
    module: str  # in which the step is then found
    holds: frozenset[str]  # the other steps whose code comes with it


class Planner(Protocol):
    def plan(self, step: str, replaced: frozenset[str], extent: Extent) -> Plan: ...

    def lend(self, step: str, judged: str) -> Loan: ...

    def forms(self) -> dict[str, str]: ...


@dataclass(frozen=True)
class Signature:
    text: str  # as in "sgd(params, lr, batch_size)"
    positional: tuple[str, ...]
    required: int
    variadic: bool
    keyword_only: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    state: Literal["written", "missing", "stub", "broken"]
    code: Code | None = None
    signature: Signature | None = None
    syntax_error: str = ""  # when broken: the message, then the line and a caret
    error_place: Place | None = None
    notes: list[str] = field(default_factory=list)
    uses: frozenset[str] = frozenset()  # other steps that its code mentions, directly or not
    is_value: bool = False
    helpers: list[Code] = field(default_factory=list)

    @property
    def is_attempted(self) -> bool:
        return self.state in ("written", "broken")


class Listing:
    """The student's lines as written, numbered from 1 across cells and files."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._starts: list[int] = []
        self._origins: list[tuple[Place, bool]] = []  # each part's first line, and whether lines advance

    def add(self, file: str, cell: int | None, lines: list[str]) -> int:
        """Append a cell or a script, and return the number of its first line."""
        return self._append(Place(file, 1, cell), True, lines)

    def add_within(self, line: int, lines: list[str]) -> int:
        """Append code that stands in a string on that line."""
        return self._append(self.place(line), False, lines)

    def _append(self, origin: Place, advances: bool, lines: list[str]) -> int:
        self._starts.append(len(self.lines) + 1)
        self._origins.append((origin, advances))
        self.lines += lines
        return self._starts[-1]

    def place(self, line: int) -> Place:
        part = bisect_right(self._starts, line) - 1
        origin, advances = self._origins[part]
        return Place(origin.file, line - self._starts[part] + 1, origin.cell) if advances else origin

    def code(self, first: int, last: int) -> Code:
        return Code(self.place(first), "\n".join(self.lines[first - 1 : last]).rstrip())

    def around(self, line: int, reach: int) -> Code:
        part = bisect_right(self._starts, line)
        end = self._starts[part] - 1 if part < len(self._starts) else len(self.lines)
        return self.code(max(line - reach, self._starts[part - 1]), min(line + reach, end))


@dataclass(frozen=True, eq=False)
class Program:
    file: str  # the graded one
    answers: dict[str, Answer]
    listing: Listing
    planner: Planner
    notes: list[str] = field(default_factory=list)  # for the student
    flags: list[str] = field(default_factory=list)  # for the instructor
    unparsed: Place | None = None  # the first code that is not Python and that no plan can hold
    root: str = ""  # the folder in the submission that stands for the handout's top

    def plan(self, step: str, replaced: frozenset[str] = frozenset(), extent: Extent | None = None) -> Plan:
        """A step in `replaced` has empty source where its definition stands, or first if it is missing."""
        return self.planner.plan(step, replaced, extent or Extent())

    # Line numbers come back from the sandbox, so they can be anything.

    def locate(self, line: int) -> Place | None:
        return self.listing.place(line) if self._has(line) else None

    def excerpt(self, line: int) -> Code | None:
        return self.listing.around(line, 3) if self._has(line) else None

    def text(self, line: int) -> str:
        return self.listing.lines[line - 1] if self._has(line) else ""

    def _has(self, line: int) -> bool:
        return 1 <= line <= len(self.listing.lines)
