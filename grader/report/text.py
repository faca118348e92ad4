"""What every format says about a step, and how it says so in plain text."""

import re
import textwrap

from grader.result import CheckResult, Mistake, Place, Result, StepResult

# Control characters but tab and newline, bidi overrides, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
OWN_RUN = "This is what happened with only your own code. An earlier step may be the cause of it."


def plain(text: str) -> str:
    """Spells out each character that could act on a terminal or reorder a line, as Python would."""
    if text.isprintable():  # far quicker than the pattern, and true of most text
        return text
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def key_failures(step: StepResult) -> list[CheckResult]:
    """The failed checks to read first: one for each named mistake, or else two that fail differently.

    One bug usually fails several checks, and the rest would only repeat it. Partial credit is always shown.
    """
    failed = [check for check in step.checks if check.status in ("failed", "error")]
    named: dict[str, CheckResult] = {}
    unnamed: dict[object, CheckResult] = {}
    for check in failed:
        for mistake in check.mistakes:
            named.setdefault(mistake, check)
        unnamed.setdefault(check.place or mask_numbers(check.message), check)
    chosen = list(named.values()) or list(unnamed.values())[:2]
    return [check for check in failed if check.credit or any(check is other for other in chosen)]


def printed(step: StepResult) -> list[tuple[str, str]]:
    """What the code printed, in parts, each with the title of its check if it has one."""
    parts = [(check.title, check.output) for check in step.checks if check.output]
    in_loading = step.output.removesuffix("".join(text for _, text in parts))
    if in_loading == step.output:  # the checks do not hold its parts
        return [("", step.output)]
    return [("", in_loading), *parts] if in_loading else parts


def is_untouched(result: Result) -> bool:
    """A note on an unwritten step means that the student has begun, say under a misspelt name."""
    return not result.problem and all(
        step.is_lost or (step.status == "todo" and not step.notes) for step in result.steps
    )


def next_step(result: Result, asked: str | None = None) -> StepResult | None:
    """The step to work on: the one asked about, unless it waits, or else the first that is open."""
    own = [step for step in result.steps if step.id == asked and step.status != "blocked"]
    ready = [step for step in own or result.steps if step.status in ("todo", "failed", "error")]
    return min(ready, key=lambda step: step.status == "error", default=None)  # the student cannot fix those


def where_to_look(step: StepResult) -> Place | None:
    """The line to fix if it is known, or else the one that raised, or else the step's first."""
    places = (check.place for check in key_failures(step) if check.place)
    return step.fault or next(places, step.place)


def fault_text(step: StepResult) -> str:
    if not step.fault:
        return ""
    edit = step.fault_edit and f"Last hint: {step.fault_edit}"
    advice = "" if step.slip else step.fault_advice  # a slip knows better what to do there
    return "\n".join(filter(None, [f"The line to fix: {step.fault}", advice, edit]))


def mask_numbers(message: str) -> str:
    """Inputs are random, so two failures of one kind differ in their numbers."""
    return re.sub(r"(?<![\w.])-?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?", "#", message)


def standing(step: StepResult) -> str:
    """Why the step has its status, where its checks alone do not say."""
    if step.status == "error":
        return "The grader broke on this step, so it could not be judged. That is not your fault."
    if step.written:
        return _written_standing(step)
    if step.status == "marked":
        return "Your instructor has changed the score of this step."
    if step.status == "todo":
        return f"`{step.id}` is not written yet." if step.code else f"No `{step.id}` was found in your work."
    if step.status == "blocked":
        if not step.waits_for:
            return "This step waits for an earlier step."
        return f"This step waits for {_names(step.waits_for)}."
    if not step.stand_ins:
        return ""
    # A step that was replaced may itself have passed, and have only a note against it.
    helped = f"It was checked with the course's own {_names(step.stand_ins)} in place of yours."
    if step.status == "passed":
        return f"Your `{step.id}` is right. {helped} A problem there costs nothing here."
    return f"Your `{step.id}` has a problem of its own. {helped}"


def _written_standing(step: StepResult) -> str:
    if step.status == "todo":
        return f"`{step.id}` is not answered yet."
    if step.is_lost:
        return (
            f"The answer to `{step.id}` was not found, so a person will look for it. "
            "An answer is found by its question: keep the question as it is, and answer below it."
        )
    if step.status == "pending":
        return "A person will mark this answer."
    if step.score is None:
        return "Your instructor has set your total score, which covers this answer."
    return "Your instructor has marked this answer."


def credit_text(check: CheckResult) -> str:
    if not check.credit:
        return ""
    percent = min(max(round(100 * check.credit), 1), 99)  # a part never reads as none or all
    return f"This check still earns {percent}% of its points."


def step_feedback(step: StepResult) -> str:
    """The most useful part comes first, since a small screen shows only the start."""
    causes = [step.slip] if step.slip else step.advice
    parts = [standing(step), *map(_advice, causes[:1]), fault_text(step), *step.notes]
    parts += map(_advice, causes[1:])
    if step.slip:
        parts += [f"The checks also found: {mistake.what}" for mistake in step.advice]
    shown = key_failures(step)
    parts += [_evidence(check) for check in shown]
    if more := sum(check.status == "failed" and check not in shown for check in step.checks):
        parts.append("1 more check fails." if more == 1 else f"{more} more checks fail.")
    for index, cause in enumerate([] if step.slip else step.offered):
        parts.append(f"Or: {_advice(cause)}" if index else f"Possibly: {_advice(cause)}")
    return plain("\n\n".join(filter(None, parts)))


def _advice(mistake: Mistake) -> str:
    return f"{mistake.what}\nWhy: {mistake.why}\nNext: {mistake.next}"


def _names(steps: list[str]) -> str:
    return ", ".join(f"`{step}`" for step in steps)


def _evidence(check: CheckResult) -> str:
    heading = f"Check failed: {check.title}" if check.status == "failed" else f"Not judged: {check.title}"
    lines = [heading, _facts(check)]
    if check.own:
        lines += [f"  {OWN_RUN}", textwrap.indent(_facts(check.own), "  ")]
    return "\n".join(filter(None, lines))


def _facts(check: CheckResult) -> str:
    facts = {"At": check.place, "Expected": check.expected, "Got": check.actual, "Input": check.given}
    lines = list(filter(None, [check.message, credit_text(check)]))
    for label, fact in facts.items():
        if fact:
            lines.append(f"{label + ':':<10}" + str(fact).replace("\n", "\n" + " " * 10))
    return textwrap.indent("\n".join(lines), "  ")
