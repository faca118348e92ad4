"""A whole result as plain text, to be written into the student's own file."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

from grader.report.adjusted import as_adjusted
from grader.report.text import plain, step_feedback
from grader.report.verdict import score_text
from grader.result import Place, Result, StepResult, restate_places

WIDTH = 96


class Moves(NamedTuple):
    """Where each line and each cell of the graded file stands once the letter is in it."""

    line: Callable[[int], int] = int
    cell: Callable[[int], int] = int

    def moved(self, place: Place) -> Place:
        """A line in a cell counts from that cell's top."""
        if place.cell is None:
            return Place(place.file, self.line(place.line))
        return Place(place.file, place.line, self.cell(place.cell))


def letter(result: Result, moves: Moves) -> list[str]:
    """Its first line holds nobody's words but ours, so no tool can take it for a setting."""
    result = as_adjusted(result)
    parts = [f"Score: {score_text(result)}\n{result.title}", result.problem]
    if not result.problem:
        parts.append(_steps(result))
    parts.append(_sum(result))
    parts += [restate_places(plain(note), plain(result.file), moves.moved) for note in result.notes]
    if not result.problem:
        parts += [_details(step, result.file, moves) for step in result.steps]
    text = plain("\n\n".join(part for part in parts if part))
    return [piece for line in text.split("\n") for piece in _wrapped(line.expandtabs(4).rstrip())]


def _steps(result: Result) -> str:
    width = max((len(step.id) for step in result.steps), default=0)
    return "\n".join(f"{step.id:{width}}  {score_text(step):>17}  {step.title}" for step in result.steps)


def _sum(result: Result) -> str:
    lines = []
    if result.raw_score is not None and (result.adjustments or result.penalty):
        lines.append(f"Points from the checks: {result.raw_score:g}")
    for change in result.adjustments:
        if result.is_mark(change):
            lines.append(f"Your mark for {change.step}: {change.set_to:g}. {change.comment}".strip())
            continue
        heading = f"From your instructor, on {change.step}:" if change.step else "From your instructor:"
        points = f"{change.points:+g}." if change.points else ""
        if change.set_to is not None:
            points = f"The score is set to {change.set_to:g}."
        lines.append(" ".join(filter(None, [heading, points, change.comment])))
    if result.penalty:
        lines.append(f"Late penalty: -{result.penalty:g}. {result.lateness}")
    elif result.lateness:
        lines.append(result.lateness)
    return "\n".join(lines)


def _details(step: StepResult, file: str, moves: Moves) -> str:
    feedback = restate_places(step_feedback(step), plain(file), moves.moved)
    if not feedback:
        return ""
    name = f"{step.id} (in {step.place.file})" if step.place and step.place.file != file else step.id
    return f"{name}: {score_text(step)}\n{textwrap.indent(feedback, '  ')}"


def _wrapped(line: str) -> list[str]:
    if len(line) <= WIDTH:
        return [line]
    margin = " " * min(len(line) - len(line.lstrip(" ")) + 2, WIDTH // 2)
    return textwrap.wrap(line, WIDTH, subsequent_indent=margin, break_on_hyphens=False)
