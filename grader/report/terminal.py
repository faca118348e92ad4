"""The student's screen: the progress, and one next move.

All text goes through `say`, which keeps it from acting as markup or as a terminal's escape.
"""

import sys
import textwrap
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from grader.report.text import key_failures, plain, step_feedback
from grader.result import Code, Place, Result, StepResult

LABELS = {
    "passed": ("PASS", "green"),
    "failed": ("FAIL", "red"),
    "todo": ("TODO", "none"),
    "blocked": ("WAIT", "yellow"),
    "error": ("ERROR", "magenta"),
}


def say(*parts: str | tuple[str, str]) -> None:
    """Prints one line. A part is text, or text and its style."""
    console = Console()
    text = Text()
    for words, style in ((part, "") if isinstance(part, str) else part for part in parts):
        text.append(plain(words).encode(console.encoding, "backslashreplace").decode(console.encoding), style)
    console.print(text, soft_wrap=True)  # wrapping is left to the terminal, which keeps a path clickable


def say_block(text: str, indent: int = 2) -> None:
    """On a screen, long lines wrap at words and keep their indentation."""
    console = Console()
    width = min(console.width, 100) if console.is_terminal else sys.maxsize
    lines = []
    for line in textwrap.indent(plain(text), " " * indent).split("\n"):
        margin = line.removesuffix(line.lstrip(" "))[: width // 2]
        lines.append(textwrap.fill(line, width, subsequent_indent=margin, break_on_hyphens=False))
    say("\n".join(lines))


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
    if set(result.notes) & set(result.flags):  # the loader passed a file over
        say("To check another file, put its name after `check`.")
    say()
    say("These are the public checks. Hidden checks, on other inputs, decide the grade.")


def is_untouched(result: Result) -> bool:
    return not result.problem and all(step.status == "todo" and not step.notes for step in result.steps)


def _next_step(result: Result, asked: str | None) -> StepResult | None:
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
    step = _next_step(result, asked)
    if step is None:
        if asked:
            say((f"{asked} passes.", "bold green"), " Check without --step to see what comes next.")
        else:
            say(("Every step passes. Well done!", "bold green"), f" Hand in {result.file}.")
        return
    if not asked and is_untouched(result):
        say(("Welcome! ", "bold green"), "Nothing is written yet, so nothing is wrong yet.\n")
    failure = next((check for check in key_failures(step) if check.place), None)
    place = failure.place if failure else step.code.start if step.code else result.file
    verb = {"todo": "write", "failed": "fix"}.get(step.status, "ask your instructor about")
    say((f"Next: {verb} {step.id}", "bold"), f" (step {order.index(step.id) + 1}) in {place}\n")
    feedback = step_feedback(step)
    if failure and (line := plain(_line_at(failure.place, failure.code or step.code))) not in feedback:
        say("    ", (line[:200], "cyan"), "\n")
    if step.output:
        say_block(
            "Your code printed:\n" + textwrap.indent("\n".join(step.output.splitlines()[:5]), "  ") + "\n"
        )
    if step.status != "todo" or step.notes:
        say_block(feedback)
    elif step.code:
        say_block("Read the lesson above it and its docstring, replace the TODO with your code, and save.")
    else:
        say_block(f"There is no function named {step.id} in the file. Copy it from the skeleton.")
    if step.status != "error":
        say(f"\nStuck? {hint_command} {step.id}")


def _line_at(place: Place | None, code: Code | None) -> str:
    if not (place and code and (place.file, place.cell) == (code.start.file, code.start.cell)):
        return ""
    return dict(enumerate(code.text.split("\n"), code.start.line)).get(place.line, "").strip()
