"""The few words on a score that JUnit, GitHub and Gradescope share."""

from grader.report.text import plain
from grader.result import Result, StepResult

NOT_GRADED = (
    "NOT GRADED. The grader broke, so this work has no score yet. This is not a zero. "
    "Please tell your instructor."
)


def score_text(scored: Result | StepResult) -> str:
    return "not graded" if scored.score is None else f"{scored.score:g} of {scored.max_score:g} points"


def overview(result: Result) -> str:
    """What concerns the whole submission. The flags are left out, since they are for the instructor."""
    lines = [
        NOT_GRADED if result.score is None else "",
        result.problem,
        result.file and f"Checked file: {result.file}",
        "" if result.hidden else "These are the public checks. The hidden checks decide the grade.",
        result.lateness,
        *result.notes,
    ]
    return plain("\n".join(filter(None, lines)))
