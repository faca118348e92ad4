"""Gives each failed step its line to fix, and the kind of thing to look at there."""

from contextlib import closing

from grader.edits.edit import Kind
from grader.intake.loading.parsing import holds_code
from grader.intake.program import Program
from grader.judge import signatures
from grader.judge.faults.evidence import FaultEvidence, Finding
from grader.judge.faults.origins import Symptom
from grader.judge.models import Bench
from grader.judge.own_lines import holds
from grader.judge.runner import Runner
from grader.judge.slips.explaining import locate_slip
from grader.judge.slips.messages import sent_to_fault
from grader.result import Fault, Place, StepResult
from grader.sandbox.client import Stopped

ADVICE: dict[Kind | Symptom, str] = {
    "operator": "Look at the operators and the signs in this line.",
    "brackets": "Look at what is computed first in this line. Are the brackets in the right place?",
    "term": "Compare this line with the formula. A part is missing, or one is too many.",
    "number": "Look at the numbers in this line.",
    "bound": "Look at where the range or the slice in this line starts and ends, and at its step.",
    "axis": "Look at which axis this line works on.",
    "shape": "Look at the shapes of the tensors in this line.",
    "order": "Look at the order of the values in this line.",
    "argument": "Look at the arguments of the calls in this line.",
    "call": "Look at the calls in this line. One is missing, or one is too many.",
    "function": "Look at which function this line calls.",
    "name": "Look at which variables this line uses.",
    "return": "Look at what the function gives back, and when.",
    "assignment": "Look at where the result of this line is kept.",
    "position": "Look at when this line runs: its indentation, and its place among the other lines.",
    "extra": "Think about whether this line is needed.",
    "missing": "Something is missing next to this line.",
    "broadcast": "This line combines the shapes (n, 1) and (n,), which gives (n, n).",
    "nan": "This is the first line that gives NaN or infinity.",
    "gradient": "No gradient can flow back through this line.",
}
_SLIPS_WITHOUT_LINE = ("parameter-unused",)  # they are about a whole function


def mark_faults(runner: Runner, model: Program, steps: list[StepResult]) -> list[str]:
    """`model` has the exercise's signatures. Returns flags, since no trouble here may cost a score."""
    flags = []
    with closing(Bench(runner.launcher, runner.assignment.memory_mb, runner.data, is_lenient=True)) as bench:
        for step in steps:
            try:
                _mark(runner, model, bench, step)
            except (Exception, Stopped) as error:
                flags.append(f"The search for the line to fix in `{step.id}` broke: {type(error).__name__}.")
            if step.stand_ins:
                bench.close()
    return flags


def _mark(runner: Runner, model: Program, bench: Bench, step: StepResult) -> None:
    program, answer = runner.program, runner.program.answers[step.id]
    failed = runner.failures.get((step.id, bool(step.stand_ins)))
    if answer.error_place:
        place = _place_of_syntax_error(program, answer.error_place, answer.syntax_error)
        step.fault = Fault(place.file, place.line, place.cell)
    elif failed:
        evidence = FaultEvidence(runner, bench, step.id, failed)
        if signatures.mismatch(answer.signature, model.answers[step.id].signature):
            found = Finding(evidence.definition())
        else:
            slip = step.slip and locate_slip(program, model, step.id, failed)
            shown_at = slip.line if slip and slip.id not in _SLIPS_WITHOUT_LINE else 0
            found = evidence.find(shown_at)
            if step.slip and shown_at and found.line not in (0, shown_at):
                step.slip = sent_to_fault(step.slip)
        if step.stand_ins:  # only a line number leaves a run that holds the reference
            found = Finding(found.line)
        edit = found.edit if runner.assignment.steps[step.id].show_edit else ""
        point_to(step, program, found.line, ADVICE[found.kind] if found.kind else "", edit)


def point_to(step: StepResult, program: Program, line: int, advice: str, edit: str) -> None:
    if place := program.locate(line):
        step.fault, step.fault_advice, step.fault_edit = (
            Fault(place.file, place.line, place.cell),
            advice,
            edit,
        )
        step.fault_code = None if holds(step.code, place) else program.excerpt(line)


def _place_of_syntax_error(program: Program, place: Place, error: str) -> Place:
    """A block that is not indented is reported at its header, which is right as it is."""
    lines = range(1, len(program.listing.lines) + 1)
    line = next((each for each in lines if program.locate(each) == place), 0)
    if "expected an indented block" in error and program.text(line).partition("#")[0].rstrip().endswith(":"):
        below = next((each for each in lines[line:] if holds_code(program.text(each))), 0)
        return program.locate(below) or place
    return place
