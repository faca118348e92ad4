"""Grades one submission: each step in turn, with follow-through where an earlier step failed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from grader.checks import Student
from grader.course import FORBIDDEN_SHORTCUT, Assignment, Step
from grader.errors import Unreadable, UsageError
from grader.files import digest
from grader.intake.loader import load
from grader.intake.program import Answer, Program
from grader.judge import signatures
from grader.judge.attempt import Attempt, attempt
from grader.judge.outcomes import make_result, unreadable
from grader.judge.suite import collect, describe_fault
from grader.result import CheckResult, Result, Status, StepResult
from grader.sandbox.client import Sandbox
from grader.sandbox.launch import Launcher
from grader.sandbox.wire import Load, StandIn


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
        grading = _Grading(self, program, salt, share)
        try:
            for step in only or self.assignment.steps:
                grading.grade(self.assignment.steps[step])
        finally:
            grading.discard_sandbox()
        steps = [grading.results[step] for step in self.assignment.steps if step in grading.results]
        result = make_result(self.assignment, student, steps, self.hidden)
        result.file, result.notes, result.flags = (
            program.file,
            [*program.notes],
            program.flags + grading.flags,
        )
        return result


@dataclass
class _Grading:
    judge: Judge
    program: Program
    salt: str
    share: float

    def __post_init__(self) -> None:
        self.results: dict[str, StepResult] = {}
        self.begun: set[str] = set()
        self.hanging: set[str] = set()
        self.flags: list[str] = []
        self.sandbox: Sandbox | None = None
        self.plans = {step: self.program.plan(step) for step in self.judge.assignment.steps}

    @cached_property
    def seeds(self) -> tuple[int, int]:
        """The judge's and the sandbox's. They cover all that can run, so no copied output survives a change."""
        seed = hashlib.sha256(msgspec.msgpack.encode((self.judge.secret, self.salt, self.plans))).digest()
        return int.from_bytes(seed[:7]), int.from_bytes(hashlib.sha256(seed).digest()[:7])

    def grade(self, step: Step) -> None:
        if step.id in self.begun:
            return
        self.begun.add(step.id)
        answer, steps = self.program.answers[step.id], self.judge.assignment.steps
        used = [other for other in steps if other in answer.uses and other != step.id]
        for other in used:
            self.grade(steps[other])
        failed = [other for other in used if other in self.results and self.results[other].status != "passed"]
        result = StepResult(id=step.id, title=step.title, status="todo", score=0.0, max_score=step.points)
        result.code, result.notes = answer.code, [*answer.notes]
        if obstacle := _obstacle(step, answer):
            result.status, result.checks = "failed", [obstacle]
            self._name_mistakes(result, [])
        elif answer.state == "written":
            self._run(step, result, failed)
        self.results[step.id] = result

    def _run(self, step: Step, result: StepResult, failed: list[str]) -> None:
        replaceable = [other for other in failed if self._may_stand_in(other, step.id)]
        # An answer that uses a step which never returns would only hang in its turn.
        hopeless = self.hanging.intersection(replaceable if self.judge.hidden else failed)
        own = None if hopeless else self._attempt(step, self.program)
        if own:
            result.checks, result.charts, result.output = own.checks, own.student.charts, own.student.output
            result.notes += own.student.notes
        if not own or own.timed_out:
            self.hanging.add(step.id)
        if own and (own.passed or not (replaceable if self.judge.hidden else failed)):
            offered = own.offered
        elif self.judge.hidden:
            offered = self._follow_through(step, result, replaceable)
        else:
            result.status, result.waits_for, result.checks = "blocked", failed, []
            return
        result.status, result.score = self._score(step, result.checks)
        theirs, wanted = (program.answers[step.id].signature for program in (self.program, self.judge.model))
        if result.status == "failed" and theirs and wanted and (why := signatures.mismatch(theirs, wanted)):
            # Arguments in the wrong places can look like any mistake, so none is named.
            quiet = [
                CheckResult(c.title, "skipped" if c.status == "failed" else c.status) for c in result.checks
            ]
            first = CheckResult("The function takes the exercise's arguments", "failed", why)
            first.expected, first.actual = wanted.text, theirs.text
            result.checks, offered = [first, *quiet], []
        self._name_mistakes(result, offered)

    def _follow_through(self, step: Step, result: StepResult, replaced: list[str]) -> list[str]:
        """Only verdicts and mistake ids leave this run: any text or number could carry the reference."""
        model = self.judge.model
        pairs = {s: (self.program.answers[s].signature, model.answers[s].signature) for s in replaced}
        runs = []
        for by_name in (False, True)[: 1 + any(signatures.is_reordered(*pair) for pair in pairs.values())]:
            stand_ins = {
                s: StandIn(model.plan(s), signatures.parameter_map(*pairs[s], by_name)) for s in pairs
            }
            runs.append(self._attempt(step, self.program, stand_ins))
            if runs[-1].passed or runs[-1].timed_out:
                break
        run = max(runs, key=lambda run: self._earned(step, run.checks))
        better = max(run.checks, result.checks or run.checks, key=lambda checks: self._earned(step, checks))
        names = ", ".join(f"`{name}`" for name in replaced)
        verb = "runs out of time" if run.timed_out else "fails"
        message = f"This {verb} even with a correct {names}. The details show once that passes too."
        result.stand_ins, result.checks = (
            replaced,
            [
                CheckResult(verdict.title, "failed", message, mistakes=check.mistakes)
                if verdict.status == "failed"
                else CheckResult(verdict.title, verdict.status)
                for verdict, check in zip(better, run.checks, strict=True)
            ],
        )
        return run.offered

    def _may_stand_in(self, other: str, step: str) -> bool:
        """Never a function that would bring the reference of `step`, or of a later step, in with it."""
        order = list(self.judge.assignment.steps)
        brought = self.judge.model.answers[other].uses - {other}
        return all(order.index(name) < order.index(step) for name in brought)

    def _attempt(self, step: Step, program: Program, stand_ins: dict[str, StandIn] | None = None) -> Attempt:
        """Steps share a sandbox while they pass, but only a timeout counts as a failure in a used one."""
        secret = bool(stand_ins) or program is not self.program
        if secret:
            self.discard_sandbox()
        fresh = self.sandbox is None
        sandbox = self.sandbox = self.sandbox or Sandbox(self.judge.launcher, self.judge.assignment.memory_mb)
        statements = program.plan(step.id, frozenset(stand_ins or ())) if secret else self.plans[step.id]
        signature = self.judge.model.answers[step.id].signature
        student = Student(sandbox, program, signature.positional if signature else ())
        request = Load(step.id, statements, stand_ins or {}, self.seeds[1])
        checks = self.judge.checks[step.id]
        outcome = attempt(
            sandbox, student, program, request, checks, step.seconds * self.share, self.seeds[0]
        )
        if secret or not outcome.passed:
            self.discard_sandbox()
        if not (outcome.passed or fresh or outcome.timed_out):
            return self._attempt(step, program)
        if outcome.suspects and self.judge.hidden and program is self.program:
            self._clear_or_blame_checks(step, outcome)
        return outcome

    def _clear_or_blame_checks(self, step: Step, outcome: Attempt) -> None:
        """A check that raised is at fault only if it does not pass the reference either."""
        control = self._attempt(step, self.judge.model)
        for index in outcome.suspects:
            if control.checks[index].status != "passed":
                check, error = self.judge.checks[step.id][index], control.suspects.get(index)
                outcome.checks[index] = CheckResult(check.title, "error", "This check is broken.")
                cause = describe_fault(error, self.judge.assignment.course) if error else check.where
                self.flags.append(f"A check of {step.id} is broken, and fails the reference too: {cause}")

    def discard_sandbox(self) -> None:
        sandbox, self.sandbox = self.sandbox, None
        if sandbox:
            sandbox.close()

    def _earned(self, step: Step, results: list[CheckResult]) -> float:
        checks = self.judge.checks[step.id]
        earned = sum(c.weight for c, result in zip(checks, results, strict=True) if result.status == "passed")
        return earned / sum(check.weight for check in checks)

    def _score(self, step: Step, results: list[CheckResult]) -> tuple[Status, float | None]:
        statuses = {result.status for result in results}
        if "error" in statuses:
            return "error", None
        return "passed" if statuses == {"passed"} else "failed", round(
            step.points * self._earned(step, results), 2
        )

    def _name_mistakes(self, result: StepResult, offered: list[str]) -> None:
        assignment = self.judge.assignment
        allowed, known = assignment.mistakes_of(result.id), {m.id for m in assignment.catalogue.values()}
        for name in sorted(
            {name for check in result.checks for name in check.mistakes}.union(offered) - known
        ):
            self.flags.append(f"A check of {result.id} names an unknown mistake, '{name}'.")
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
