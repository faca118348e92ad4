"""The process that checks a live notebook. Each line in is a request, and each line out what to display.

A check that fails gets two replies: the verdict at once, and then the same with the line to fix.
"""

import html
import json
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.course import Assignment
from grader.errors import Unreadable, UsageError
from grader.intake.loader import load_cells
from grader.judge.start import open_judge
from grader.manifest import load_assignment
from grader.report.page import render_step
from grader.report.text import plain, step_feedback
from grader.result import Place, Result, StepResult, restate_places
from grader.student.data import data_in_folder
from grader.student.hint import next_hint
from grader.student.progress import recall, record, require_checked_step, require_step
from grader.student.work import files_of_notebook, top_of_notebook

if TYPE_CHECKING:
    from grader.judge.grading import Judge

NOTEBOOK = "this notebook"
# The number that Jupyter shows beside the cell, the cell's identity, and its source.
CellRun = tuple[int, str, str]
Shown = dict[str, str]  # by media type


def serve(course: str, name: str) -> None:
    # Private copies, so that nothing that a check prints or reads can get into the conversation.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    assignment = load_assignment(Path(course), name)

    def reply(shown: Shown, is_final: bool = False) -> None:
        print(json.dumps({"shown": shown, "is_final": is_final}), file=replies, flush=True)

    with ExitStack() as resources:
        judge = None
        with suppress(UsageError):  # the first check tries again, and shows the reason
            judge = resources.enter_context(open_judge(assignment))
        for line in requests:
            request = json.loads(line)
            try:
                if request["action"] == "hint":
                    shown = _as_text(next_hint(assignment, require_step(assignment, request["step"])))
                else:
                    step = require_checked_step(assignment, request["step"])
                    judge = judge or resources.enter_context(open_judge(assignment))
                    shown = _check(judge, assignment, step, request["runs"], reply)
            except (UsageError, Unreadable) as problem:
                shown = _as_text(str(problem))
            reply(shown, is_final=True)


def current_cells(runs: Sequence[CellRun]) -> list[tuple[int, str]]:
    """Each cell's latest source, with the number now beside it.

    A cell that ran again stands where it first ran, for the cells that built on it, and where it last
    ran, for what it has come to need since.
    """
    latest = {cell: (number, source) for number, cell, source in runs}
    first = {cell: number for number, cell, _ in reversed(runs)}
    return [latest[cell] for number, cell, _ in runs if number in (first[cell], latest[cell][0])]


def _check(
    judge: "Judge",
    assignment: Assignment,
    step_id: str,
    runs: Sequence[CellRun],
    show_early: Callable[[Shown], None],
) -> Shown:
    cells = current_cells(runs)
    sources = [source for _, source in cells]
    helpers = files_of_notebook(assignment, "\n".join(sources).encode(errors="replace"))
    program = load_cells(sources, judge.outline, NOTEBOOK, helpers)
    data = data_in_folder(assignment, top_of_notebook(assignment))
    show = partial(_shown, assignment, step_id, cells)
    return show(
        judge.grade_program(
            program, "you", [step_id], files=data, on_verdict=lambda verdict: show_early(show(verdict))
        )
    )


def _shown(assignment: Assignment, step_id: str, cells: list[tuple[int, str]], result: Result) -> Shown:
    if result.problem:
        return _as_text(result.problem)
    record(assignment, result)
    step = next(step for step in result.steps if step.id == step_id)
    move = _next_move(assignment, step)
    page = render_step(replace(result, notes=[]), step_id) + f"<p>{html.escape(move)}</p>"
    verdict = "DONE" if step.is_unchecked else step.status.upper()
    text = "\n\n".join(filter(None, [f"{verdict}  {step.id}: {step.title}", step_feedback(step), move]))
    numbers = {index: number for index, (number, _) in enumerate(cells, 1)}

    def as_jupyter_shows(place: Place) -> object:
        return f"cell [{numbers[place.cell]}], line {place.line}" if place.cell in numbers else place

    return {
        kind: restate_places(shown, NOTEBOOK, as_jupyter_shows)
        for kind, shown in {"text/html": page, "text/plain": plain(text)}.items()
    }


def _next_move(assignment: Assignment, step: StepResult) -> str:
    file = step.code.start.file if step.code else NOTEBOOK
    if step.status == "blocked":
        if not assignment.file:
            return f"Go back to {step.waits_for[0]}: finish it, save its file or run its cell, and check it."
        return f"Go back to {step.waits_for[0]}: finish it, run its cell, and then its check."
    if step.status == "error":
        return "Please show this to your instructor."
    if step.status != "passed" and file != NOTEBOOK:
        return f'Edit {file}, save it, then run this cell again. Stuck? Run step_checker.hint("{step.id}")'
    if step.code is None or any(check.cause == "name" for check in step.checks):
        return (
            "Check the name's spelling. If it is right: the check sees only the cells that have run "
            "since the kernel started. Did you skip one?"
        )
    if step.status != "passed":
        return f'Edit your answer, run its cell, then this one. Stuck? Run step_checker.hint("{step.id}")'
    return f"{_onward(assignment, step.id)} These are the public checks; hidden ones decide the grade."


def _onward(assignment: Assignment, step_id: str) -> str:
    """The step that is finished last need not be the lesson's last."""
    passed = recall(assignment).passed
    if still_open := [step for step in assignment.steps if not passed.get(step)]:
        if step_id != list(assignment.steps)[-1]:
            return "Read on."
        return f"Before you hand in, finish and check these steps: {', '.join(still_open)}."
    if assignment.file:
        hand_in = "Restart, run all cells once more, save, and hand in this notebook."
    else:
        hand_in = "Restart, run all cells once more, save, and hand in every file that you changed."
    if assignment.written:
        return f"Make sure that you have answered these questions: {', '.join(assignment.written)}. {hand_in}"
    return f"Every step is done. Well done! {hand_in}"


def _as_text(text: str) -> Shown:
    text = plain(text)
    # The classes keep a notebook from typesetting text between dollar signs.
    box = '<pre class="tex2jax_ignore mathjax_ignore" style="white-space: pre-wrap">'
    return {"text/plain": text, "text/html": f"{box}{html.escape(text)}</pre>"}
