"""Copies of the lesson that lie beside the skeletons, where students would get them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from grader.author.lesson import TODO
from grader.course import Assignment
from grader.errors import Unreadable
from grader.files import read_tree
from grader.intake.loader import load
from grader.intake.submission import is_code


@dataclass(frozen=True)
class Stray:
    """A renamed file leaves a blank one behind, and an author who tries the exercise a worked one."""

    path: Path
    answered: list[str]  # steps
    is_lesson: bool  # if not, only a TODO mark hints at it, as after the steps were renamed

    @property
    def leak(self) -> str:
        return f"holds an answer to {self.answered[0]}, and students would get it. Move it out of exercises/."


def find_strays(assignment: Assignment) -> Iterator[Stray]:
    own = (assignment.skeleton, assignment.skeleton.with_suffix(".ipynb"))
    for name, content in read_tree(assignment.public, assignment.public).items():
        path = assignment.public / name
        if path in own or name.startswith("test_") or not is_code(name):
            continue
        with suppress(Unreadable):
            answers = load({path.name: content}, list(assignment.steps)).answers
            answered = [step for step, answer in answers.items() if answer.state in ("written", "broken")]
            is_lesson = any(answer.state != "missing" for answer in answers.values())
            if is_lesson or ("/" not in name and TODO[0].encode() in content):
                yield Stray(path, answered, is_lesson)
