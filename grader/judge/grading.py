"""Grades one submission: each step after those that it uses."""

import hashlib
from collections.abc import Mapping, Sequence

from grader.course import FORBIDDEN_SHORTCUT, Assignment, Step
from grader.errors import Unreadable, UsageError
from grader.files import digest
from grader.intake.loader import load
from grader.intake.program import Answer, Program
from grader.judge import signatures
from grader.judge.follow_through import follow_through, is_right_with, may_stand_in
from grader.judge.outcomes import make_result, unreadable
from grader.judge.runner import Runner
from grader.judge.suite import collect
from grader.result import CheckResult, Result, StepResult
from grader.sandbox.launch import Launcher

MEDDLING = (
    "It leaves PyTorch's grad mode or default dtype changed, which affects all code that runs after it."
)


class Judge:
    """Holds what all submissions of an assignment share."""

    def __init__(self, assignment: Assignment, launcher: Launcher, hidden: bool) -> None:
        self.assignment, self.launcher, self.hidden = assignment, launcher, hidden
        self.checks = collect(assignment, hidden)
        # The skeleton shows the same signatures as the reference, and is all that a handout has.
        path = assignment.reference if hidden else assignment.skeleton
        try:
            self.model = load({path.name: path.read_bytes()}, list(assignment.steps))
        except (OSError, Unreadable) as error:
            raise UsageError(f"{path} cannot be read: {error}") from None
        self.reference = self.model if hidden else None
        self.secret = digest(assignment.grading_files()) if hidden else ""

    def grade(
        self,
        files: Mapping[str, bytes],
        student: str,
        only: Sequence[str] = (),
        salt: str = "",
        share: float = 1,
    ) -> Result:
        try:
            program = load(files, list(self.assignment.steps))
        except Unreadable as error:
            return unreadable(self.assignment, student, str(error), self.hidden)
        result = self.grade_program(program, student, only, salt, share)
        result.sha256 = hashlib.sha256(files.get(program.file, b"")).hexdigest()
        return result

    def grade_program(
        self, program: Program, student: str, only: Sequence[str] = (), salt: str = "", share: float = 1
    ) -> Result:
        """`salt` varies the random inputs, and `share` scales the time limits."""
        runner = Runner(
            self.assignment, self.launcher, self.checks, self.reference, program, self.secret + salt, share
        )
        grading = _Grading(runner, self.model)
        try:
            for step in only or self.assignment.steps:
                grading.grade(step)
        finally:
            runner.discard_sandbox()
        steps = [grading.results[step] for step in self.assignment.steps if step in grading.results]
        result = make_result(self.assignment, student, steps, self.hidden)
        result.file, result.notes = program.file, [*program.notes]
        result.flags = program.flags + runner.flags
        return result


class _Grading:
    def __init__(self, runner: Runner, model: Program) -> None:
        self.runner, self.model = runner, model
        self.assignment, self.answers = runner.assignment, runner.program.answers
        self.results: dict[str, StepResult] = {}
        self.begun: set[str] = set()
        self.hanging: set[str] = set()
        self.meddling: set[str] = set()  # they may pass, and still break a step that uses them

    def grade(self, name: str) -> None:
        if name in self.begun:
            return
        self.begun.add(name)
        step, answer = self.assignment.steps[name], self.answers[name]
        used = [other for other in self.assignment.steps if other in answer.uses]
        for other in used:
            self.grade(other)
        result = StepResult(id=name, title=step.title, status="todo", score=0.0, max_score=step.points)
        result.code, result.notes = answer.code, [*answer.notes]
        if obstacle := _obstacle(step, answer):
            result.status, result.checks = "failed", [obstacle]
            self._name_mistakes(result, [])
        elif answer.state == "written":
            self._run(result, [other for other in used if other in self.results])
        self.results[name] = result

    def _run(self, result: StepResult, used: list[str]) -> None:
        name, reference = result.id, self.runner.reference
        faulty = [other for other in used if self.results[other].status != "passed"]
        if reference:
            suspect = [other for other in used if other in faulty or other in self.meddling]
            faulty = [other for other in suspect if may_stand_in(reference, other, name)]
        if faulty:  # it will probably fail, which counts only in a fresh sandbox
            self.runner.discard_sandbox()
        # An answer that uses a step which never returns would only hang in its turn.
        own = None if self.hanging.intersection(faulty) else self.runner.attempt(name)
        if own:
            result.checks, result.charts, result.output = own.checks, own.student.charts, own.output
            result.notes += own.student.notes
            if own.student.meddled and not self.meddling.intersection(used):
                self.meddling.add(name)
                result.notes.append(MEDDLING)
        if not own or own.timed_out:
            self.hanging.add(name)
        if own and (own.passed or not faulty):
            offered = own.offered
        elif reference:
            result.checks, offered = follow_through(self.runner, reference, name, faulty, result.checks)
            result.stand_ins = faulty
        else:
            result.status, result.waits_for, result.checks = "blocked", faulty, []
            return
        self._score(result)
        if reference and result.status == "failed" and own and not own.stopped:
            self._acquit_if_right_with_reference(result, reference, used)
        if result.status != "failed" or not self._blame_signature(result):
            self._name_mistakes(result, [] if result.status == "passed" else offered)

    def _acquit_if_right_with_reference(
        self, result: StepResult, reference: Program, used: list[str]
    ) -> None:
        """Steps that each pass their checks can still fail together, which is no fault of their caller."""
        every = [other for other in used if may_stand_in(reference, other, result.id)]
        if every != result.stand_ins and is_right_with(self.runner, reference, result.id, every):
            result.checks = [CheckResult(check.title, "passed") for check in result.checks]
            result.stand_ins = every
            self._score(result)

    def _score(self, result: StepResult) -> None:
        statuses = {check.status for check in result.checks}
        result.status = "error" if "error" in statuses else "passed" if statuses == {"passed"} else "failed"
        earned = round(result.max_score * self.runner.earned(result.id, result.checks), 2)
        result.score = None if result.status == "error" else earned

    def _blame_signature(self, result: StepResult) -> bool:
        """Arguments in the wrong places can look like any mistake, so then none is named."""
        theirs, wanted = self.answers[result.id].signature, self.model.answers[result.id].signature
        if not (theirs and wanted and (why := signatures.mismatch(theirs, wanted))):
            return False
        title = "The function takes the exercise's arguments"
        result.checks = [
            CheckResult(title, "failed", why, expected=wanted.text, actual=theirs.text),
            *(CheckResult(c.title, "passed" if c.status == "passed" else "skipped") for c in result.checks),
        ]
        return True

    def _name_mistakes(self, result: StepResult, offered: list[str]) -> None:
        assignment = self.assignment
        allowed, known = assignment.mistakes_of(result.id), {m.id for m in assignment.catalogue.values()}
        for name in sorted(
            {name for check in result.checks for name in check.mistakes}.union(offered) - known
        ):
            self.runner.flags.append(f"A check of {result.id} names an unknown mistake, '{name}'.")
        for check in result.checks:
            check.mistakes = [name for name in dict.fromkeys(check.mistakes) if name in allowed]
        result.mistakes = list(dict.fromkeys(name for check in result.checks for name in check.mistakes))
        result.advice = [allowed[name] for name in result.mistakes]
        if not set(offered) & set(result.mistakes):  # otherwise another check has told them apart
            result.offered = [allowed[name] for name in dict.fromkeys(offered) if name in allowed]


def _obstacle(step: Step, answer: Answer) -> CheckResult | None:
    """What fails a step without running it."""
    if answer.state == "broken":
        message = f"Python cannot read this function: {answer.syntax_error}"
        return CheckResult("The code is valid Python", "failed", message, place=answer.error_place)
    for name, place in answer.imported.items() if answer.state == "written" else ():
        for module in (module for module in step.forbid if f"{name}.".startswith(f"{module}.")):
            message = f"It uses `{name}`, but this step is to be written without `{module}`."
            ids = [FORBIDDEN_SHORTCUT.id]
            return CheckResult("It is written from scratch", "failed", message, place=place, mistakes=ids)
    return None
