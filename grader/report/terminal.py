"""The student's screen: the progress, and one next move.

All text goes through `say`, which keeps it from acting as markup or as a terminal's escape.
"""

from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from grader.report.text import plain, step_feedback
from grader.result import Result, StepResult

LABELS = {
    "passed": ("PASS", "green"),
    "failed": ("FAIL", "red"),
    "todo": ("TODO", "none"),
    "blocked": ("WAIT", "yellow"),
    "error": ("ERROR", "magenta"),
}


def say(*parts: str | tuple[str, str], indent: int = 0) -> None:
    """Prints one paragraph. A part is text, or text and its style."""
    console = Console()
    text = Text()
    for words, style in ((part, "") if isinstance(part, str) else part for part in parts):
        text.append(plain(words).encode(console.encoding, "backslashreplace").decode(console.encoding), style)
    if not indent:
        console.print(text, soft_wrap=True)  # left to the terminal, which keeps a path clickable
    else:
        console.print(Padding(text, (0, 0, 0, indent), expand=False))


def start_screen() -> None:
    Console().clear()
    say()


def show_busy() -> None:
    say(("Checking...", "dim"))


def show_result(result: Result, order: Sequence[str], asked: str | None, hint_command: str) -> None:
    """`order` lists all the assignment's steps, and `asked` is the one that was checked, if only one."""
    say((result.title, "bold"), f"  {result.file}" if result.file else "")
    say()
    if result.problem:
        say(("Nothing could be checked. ", "bold red"), result.problem)
    else:
        _show_progress(result, order)
        _show_next_move(result, order, asked, hint_command)
    for note in result.notes:
        say(("Note: ", "bold"), note)
    say()
    say("These are the public checks. Hidden checks, on other inputs, decide the grade.")


def next_step(result: Result, asked: str | None) -> StepResult | None:
    ready = [step for step in result.steps if step.status not in ("passed", "blocked")]
    own = [step for step in result.steps if step.id == asked and step.status != "blocked"]
    return next((step for step in own or ready if step.status != "passed"), None)


def _show_progress(result: Result, order: Sequence[str]) -> None:
    width = max(len(step.id) for step in result.steps)
    for step in result.steps:
        label, colour = LABELS[step.status]
        waiting = f" (waits for {', '.join(step.waits_for)})" if step.waits_for else ""
        number = order.index(step.id) + 1
        say("  ", (f"{label:5}", colour), f" {number:2}  {step.id:{width}}  {step.title}", (waiting, colour))
    if len(result.steps) == len(order):
        done = sum(step.status == "passed" for step in result.steps)
        bar = ("###" * done, "green"), "-" * 3 * (len(order) - done)
        say("\n  [", *bar, f"] {done} of {len(order)} steps pass")
    say()


def _show_next_move(result: Result, order: Sequence[str], asked: str | None, hint_command: str) -> None:
    step = next_step(result, asked)
    if step is None:
        if asked:
            say((f"{asked} passes.", "bold green"), " Check without --step to see what comes next.")
        else:
            say(("Every step passes. Well done!", "bold green"), f" Hand in {result.file}.")
        return
    if not asked and all(other.status == "todo" and not other.notes for other in result.steps):
        say(("Welcome! ", "bold green"), "Nothing is written yet, so nothing is wrong yet.\n")
    places = [check.place for check in step.checks if check.place and not check.code]
    place = places[0] if places else step.code.start if step.code else result.file
    verb = {"todo": "write", "failed": "fix"}.get(step.status, "ask your instructor about")
    say((f"Next: {verb} {step.id}", "bold"), f" (step {order.index(step.id) + 1}) in {place}")
    say()
    if step.status != "todo" or step.notes:
        say(step_feedback(step), indent=2)
    elif step.code:
        say(
            "Read the lesson above it and its docstring, replace the TODO with your code, and save.", indent=2
        )
    else:
        say(f"There is no function named {step.id} in the file. Copy it from the skeleton.", indent=2)
    if step.output:
        say("\nYour code printed:", indent=2)
        say("\n".join(step.output.splitlines()[:8]), indent=4)
    if step.status != "error":
        say(f"\nStuck? {hint_command} {step.id}")
