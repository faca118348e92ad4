"""Decides which sandbox each attempt at a step runs in, and with which random inputs."""

import hashlib
from dataclasses import dataclass, field

import msgspec

from grader.checks import Student
from grader.course import Assignment
from grader.intake.program import Program
from grader.judge.attempt import Attempt, attempt
from grader.judge.suite import Check, describe_fault
from grader.result import CheckResult
from grader.sandbox.client import Sandbox
from grader.sandbox.launch import Launcher
from grader.sandbox.wire import Load, StandIn


@dataclass
class Runner:
    """Serves one submission."""

    assignment: Assignment
    launcher: Launcher
    checks: dict[str, list[Check]]
    reference: Program | None  # only where the checks are hidden
    program: Program
    secret: str
    limit_share: float
    flags: list[str] = field(default_factory=list)
    sandbox: Sandbox | None = None

    def __post_init__(self) -> None:
        self.plans = {step: self.program.plan(step) for step in self.assignment.steps}
        self.plots = any("matplotlib" in part.source for plan in self.plans.values() for part in plan)
        # The seed covers all that can run, so no output copied from a report survives a change of the code.
        seed = hashlib.sha256(msgspec.msgpack.encode((self.secret, self.plans))).digest()
        self.seed = int.from_bytes(seed[:7])
        self.sandbox_seed = int.from_bytes(hashlib.sha256(seed).digest()[:7])

    def attempt(self, step: str) -> Attempt:
        """Steps share a sandbox while they pass, but only a timeout counts as a failure in a used one."""
        used = self.sandbox is not None
        outcome = self._run(step, self.program, {}, until_failure=used)
        if used and not (outcome.passed or outcome.timed_out):
            return self.attempt(step)
        return self._with_broken_checks_marked(step, outcome)

    def attempt_with(self, step: str, stand_ins: dict[str, StandIn]) -> Attempt:
        return self._with_broken_checks_marked(step, self._run(step, self.program, stand_ins))

    def passes_with(self, step: str, stand_ins: dict[str, StandIn]) -> bool:
        return self._run(step, self.program, stand_ins, until_failure=True).passed

    def earned(self, step: str, results: list[CheckResult]) -> float:
        """The share of the step's points."""
        weights = [check.weight for check in self.checks[step]]
        passed = (w for w, check in zip(weights, results, strict=True) if check.status == "passed")
        return sum(passed) / sum(weights)

    def discard_sandbox(self) -> None:
        sandbox, self.sandbox = self.sandbox, None
        if sandbox:
            sandbox.close()

    def _run(
        self, step: str, program: Program, stand_ins: dict[str, StandIn], until_failure: bool = False
    ) -> Attempt:
        # A sealed run holds code of the reference, so its sandbox serves nothing else.
        sealed = bool(stand_ins) or program is not self.program
        plan = program.plan(step, frozenset(stand_ins)) if sealed else self.plans[step]
        if sealed:
            self.discard_sandbox()
        self.sandbox = self.sandbox or Sandbox(self.launcher, self.assignment.memory_mb, sealed, self.plots)
        signature = program.answers[step].signature
        student = Student(self.sandbox, program, signature.positional if signature else ())
        load = Load(step, plan, stand_ins, self.sandbox_seed)
        checks, seconds = self.checks[step], self.assignment.steps[step].seconds * self.limit_share
        outcome = attempt(self.sandbox, student, program, load, checks, seconds, self.seed, until_failure)
        if sealed or not outcome.passed:
            self.discard_sandbox()
        return outcome

    def _with_broken_checks_marked(self, step: str, outcome: Attempt) -> Attempt:
        """A check that raised is at fault only if it does not pass the reference either."""
        if not (outcome.suspects and self.reference):
            return outcome
        control = self._run(step, self.reference, {})
        for index in outcome.suspects:
            if control.checks[index].status != "passed":
                check, error = self.checks[step][index], control.suspects.get(index)
                outcome.checks[index] = CheckResult(check.title, "error", "This check is broken.")
                cause = describe_fault(error, self.assignment.course) if error else check.where
                self.flags.append(f"A check of {step} is broken, and fails the reference too: {cause}")
        return outcome
