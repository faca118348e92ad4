"""Finds a course and reads its assignments."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from grader.errors import UsageError
from grader.files import digest, read_tree
from grader.result import Mistake

T = TypeVar("T")
Positive = Annotated[float, Meta(gt=0, le=1_000_000)]
Identifier = Annotated[str, Meta(pattern=r"^[^\W\d]\w*$")]
ModuleName = Annotated[str, Meta(pattern=r"^\w+(\.\w+)*$")]

ENGINE = Path(__file__).resolve().parent
# A wheel carries the course inside the package; a checkout has it beside the package.
BUNDLED = ENGINE / "bundled" if (ENGINE / "bundled").is_dir() else ENGINE.parent

FORBIDDEN_SHORTCUT = Mistake(
    "forbidden-shortcut",
    what="This step hands its work to a ready-made part that the exercise rules out.",
    why="The step exists to show what that part does inside, and calling it skips exactly that.",
    next="Write the same operation with plain tensor operations; the docstring says what it has to do.",
)


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    id: Identifier
    title: str
    points: Positive
    needs: tuple[str, ...] = ()
    forbid: tuple[ModuleName, ...] = ()
    seconds: Positive = 2
    mistakes: tuple[str, ...] = ()  # an id, or "id/variant" to choose among an id's wordings
    hints: tuple[str, ...] = ()


class Wording(Struct, frozen=True, forbid_unknown_fields=True):
    what: str
    why: str
    next: str


class Catalogue(Struct, forbid_unknown_fields=True, kw_only=True):
    mistakes: dict[str, Wording] = {}


class Manifest(Catalogue, forbid_unknown_fields=True, kw_only=True):
    title: str
    file: Annotated[str, Meta(pattern=r"^[\w-]+$")]  # the stem of both skeletons
    steps: Annotated[list[Step], Meta(min_length=1)]
    warm: list[ModuleName] = []
    memory_mb: Annotated[int, Meta(ge=64)] = 1024


@dataclass(frozen=True)
class Assignment:
    course: Path
    name: str
    title: str
    file: str
    steps: dict[str, Step]
    warm: tuple[str, ...]
    memory_mb: int
    catalogue: dict[str, Mistake]

    @property
    def public(self) -> Path:
        return self.course / "exercises" / self.name

    @property
    def private(self) -> Path:
        return self.course / "solutions" / self.name

    @property
    def manifest(self) -> Path:
        return self.public / "assignment.toml"

    @property
    def reference(self) -> Path:
        return self.private / "reference.py"

    @property
    def skeleton(self) -> Path:
        return self.public / f"{self.file}.py"

    @property
    def max_score(self) -> float:
        return round(sum(step.points for step in self.steps.values()), 2)

    def mistakes_of(self, step: str) -> dict[str, Mistake]:
        """The mistakes that this step can name, by id."""
        listed = [self.catalogue[key] for key in self.steps[step].mistakes]
        return {m.id: m for m in listed + [FORBIDDEN_SHORTCUT] * bool(self.steps[step].forbid)}

    def public_files(self) -> dict[str, bytes]:
        """All that a student may see, by path from the course."""
        return read_tree(self.course, self.public, self.public.with_name("_shared"))

    def grading_files(self) -> dict[str, bytes]:
        """All that hidden grading reads, by path from the course."""
        private = read_tree(self.course, self.private, self.private.with_name("_shared"))
        samples = f"solutions/{self.name}/samples/"
        return self.public_files() | {k: v for k, v in private.items() if not k.startswith(samples)}


def engine_digest() -> str:
    sources = (path for path in ENGINE.rglob("*.py") if not path.is_relative_to(ENGINE / "bundled"))
    return digest({path.relative_to(ENGINE).as_posix(): path.read_bytes() for path in sources})


def assignment_names(course: Path) -> list[str]:
    return sorted(path.parent.name for path in course.glob("exercises/*/assignment.toml"))


def find_course(chosen: Path | None) -> Path:
    if chosen is None:
        return Path.cwd().resolve() if assignment_names(Path.cwd()) else BUNDLED
    if not assignment_names(chosen):
        raise UsageError(f"{chosen} is not a course: it has no exercises/<assignment>/assignment.toml.")
    return chosen.resolve()


def load_assignment(course: Path, name: str) -> Assignment:
    names = assignment_names(course)
    if name not in names:
        raise UsageError(f"There is no assignment '{name}' in {course}. It has: {', '.join(names)}.")
    path = course / "exercises" / name / "assignment.toml"
    shared = course / "exercises" / "_shared" / "mistakes.toml"
    manifest = _read(path, Manifest)
    wordings = (_read(shared, Catalogue).mistakes if shared.exists() else {}) | manifest.mistakes
    catalogue = {key: Mistake(key.partition("/")[0], w.what, w.why, w.next) for key, w in wordings.items()}
    catalogue.setdefault(FORBIDDEN_SHORTCUT.id, FORBIDDEN_SHORTCUT)
    steps: dict[str, Step] = {}
    for step in manifest.steps:
        if step.id in steps:
            raise UsageError(f"{mention(path, step.id)}: the step '{step.id}' is listed twice.")
        for need in step.needs:
            if need not in steps:
                raise UsageError(
                    f"{mention(path, need)}: '{step.id}' needs '{need}', which is no earlier step."
                )
        for key in step.mistakes:
            if key not in catalogue:
                raise UsageError(f"{mention(path, key)}: unknown mistake id '{key}'. Add [mistakes.{key}].")
        steps[step.id] = step
    return Assignment(
        course,
        name,
        manifest.title,
        manifest.file,
        steps,
        tuple(manifest.warm),
        manifest.memory_mb,
        catalogue,
    )


def mention(path: Path, value: str) -> str:
    """The file and line where a TOML file first quotes this value; tomllib keeps no positions."""
    text = path.read_text(encoding="utf-8-sig")
    found = re.search(f"[\"']{re.escape(value)}[\"']", text)
    line = text.count("\n", 0, found.start()) + 1 if found else 1
    return f"{path}, line {line}"


def _read(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), shape)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {error}") from None
