"""`grader hint`: one more hint at each call."""

import textwrap

from grader.course import Assignment
from grader.report.terminal import say_block
from grader.student.progress import recall, remember, require_step


def hint(assignment: Assignment, step: str | None) -> None:
    say_block(next_hint(assignment, step), indent=0)


def next_hint(assignment: Assignment, step: str | None) -> str:
    progress = recall(assignment)
    open_steps = (name for name in assignment.steps if not progress.passed.get(name))
    step = require_step(assignment, step) if step else next(open_steps, None)
    if step is None:
        return "Every step passed at your last check. For the hints of one step, name it after 'hint'."
    hints = assignment.all_steps[step].hints
    if not hints:
        return f"{step} has no hints. The lesson says what it has to do."
    seen = progress.hints_seen[step] = min(progress.hints_seen.get(step, 0) + 1, len(hints))
    remember(assignment, progress)
    title = assignment.all_steps[step].title
    lines = [f"{step}: {title}"]
    if step in assignment.steps:
        lines = [f"Step {list(assignment.steps).index(step) + 1} of {len(assignment.steps)}, {step}: {title}"]
    for number, text in enumerate(hints[:seen], 1):
        lines += ["", f"Hint {number} of {len(hints)}", textwrap.indent(text.strip(), "  ")]
    lines += [
        "",
        "Try that first; ask again for the next one." if seen < len(hints) else "That is the last one.",
    ]
    return "\n".join(lines)
