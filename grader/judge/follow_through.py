"""One mistake costs once: a step runs again, with the reference in place of the faulty steps it uses."""

from collections.abc import Iterator

from grader.intake.program import Program
from grader.judge import signatures
from grader.judge.runner import Runner
from grader.result import CheckResult
from grader.sandbox.wire import StandIn


def may_stand_in(reference: Program, other: str, step: str) -> bool:
    """Never a function that would bring the reference of `step`, or of a later step, in with it."""
    order = list(reference.answers)
    return all(order.index(name) < order.index(step) for name in reference.answers[other].uses - {other})


def follow_through(
    runner: Runner, reference: Program, step: str, faulty: list[str], own: list[CheckResult]
) -> tuple[list[CheckResult], list[str]]:
    """The better verdicts, of this run or the student's `own`, and the causes that this run offers.

    Only verdicts and mistake ids leave the run: any text or number could carry the reference out.
    """
    runs = []
    for stand_ins in _fittings(runner.program, reference, faulty):
        runs.append(runner.attempt_with(step, stand_ins))
        if runs[-1].passed or runs[-1].timed_out:
            break
    run = max(runs, key=lambda run: runner.earned(step, run.checks))
    better = max(run.checks, own or run.checks, key=lambda checks: runner.earned(step, checks))
    names = ", ".join(f"`{name}`" for name in faulty)
    verb = "runs out of time" if run.timed_out else "fails"
    message = f"This {verb} even with a working {names}. Settle that first, and the details show here."
    verdicts = [
        CheckResult(verdict.title, "failed", message, mistakes=check.mistakes)
        if verdict.status == "failed"
        else CheckResult(verdict.title, verdict.status)
        for verdict, check in zip(better, run.checks, strict=True)
    ]
    return verdicts, run.offered


def is_right_with(runner: Runner, reference: Program, step: str, others: list[str]) -> bool:
    """Whether the step passes every check with the reference in place of these others."""
    return any(runner.passes_with(step, each) for each in _fittings(runner.program, reference, others))


def _fittings(program: Program, reference: Program, steps: list[str]) -> Iterator[dict[str, StandIn]]:
    """Where parameters are in another order, the caller may follow either theirs or the exercise's."""
    pairs = {name: (program.answers[name].signature, reference.answers[name].signature) for name in steps}
    reordered = any(signatures.is_reordered(*pair) for pair in pairs.values())
    for by_name in (False, True) if reordered else (False,):
        yield {
            name: StandIn(
                reference.plan(name),
                signatures.parameter_map(theirs, wanted, by_name),
                theirs.text if theirs else "",
            )
            for name, (theirs, wanted) in pairs.items()
        }
