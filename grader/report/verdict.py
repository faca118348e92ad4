"""The few words on a score that JUnit, GitHub and Gradescope share."""

from grader.report.text import plain
from grader.result import Result, StepResult

NOT_GRADED = (
    "NOT GRADED. The grader broke, so this work has no score yet. This is not a zero. "
    "Please tell your instructor."
)


def score_text(scored: Result | StepResult) -> str:
    if scored.score is not None:
        return f"{scored.score:g} of {scored.max_score:g} points"
    if isinstance(scored, StepResult):
        return {"pending": "pending", "marked": "in the total"}.get(scored.status, "not graded")
    if scored.is_pending:
        return (
            f"pending, with {scored.so_far:g} of {scored.max_score:g} points so far "
            f"and {scored.points_to_mark:g} still to be marked"
        )
    return "not graded"


def overview(result: Result) -> str:
    """What concerns the whole submission. The flags are left out, since they are for the instructor."""
    checked = "Checked files: {}" if len(result.files) > 1 else "Checked file: {}"
    lines = [
        NOT_GRADED if result.has_fault else "",
        result.problem,
        result.file and checked.format(", ".join(result.files)),
        "" if result.hidden else "These are the public checks. The hidden checks decide the grade.",
        result.lateness,
        *result.notes,
    ]
    return plain("\n".join(filter(None, lines)))
