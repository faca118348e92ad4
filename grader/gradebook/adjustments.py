"""Turns raw scores into final ones, by the instructor's adjustments and the late policy."""

from dataclasses import dataclass

from msgspec.structs import replace

from grader.gradebook.adjustments_file import ADJUSTMENTS_FILE
from grader.gradebook.changes import Changes
from grader.gradebook.late import BY_INSTRUCTOR, Lateness, LatePolicy
from grader.result import NO_ANSWERS, Adjustment, Result, StepResult, Submitter

UNREAD = f"the work could not be read; set a score in {ADJUSTMENTS_FILE}"
_LOST = "The answer to `{step}` was not found. Look for it in the work, and mark it in `grader review`."


@dataclass(frozen=True)
class Adjuster:
    policy: LatePolicy
    changes: dict[str, Changes]

    def lateness(self, student: str, who: Submitter) -> Lateness:
        changes = self.changes.get(student, Changes())
        if changes.days_late is None:
            return self.policy.lateness(who, changes.extension)
        return self.policy.charge(changes.days_late, BY_INSTRUCTOR)

    def apply(self, raw: Result) -> Result:
        wanted = self.changes.get(raw.student, Changes()).scores
        result = replace(raw, flags=[*raw.flags], adjustments=[])
        earned = _adjust(result, wanted)
        late = self.lateness(raw.student, raw.submitter)
        lost = late.days * self.policy.percent_per_day / 100 * raw.max_score
        # The penalty never takes more than there is, and marks that are still to come may add to that.
        at_most = 0 if earned is None else max(0, earned + result.points_to_mark)
        result.penalty, result.lateness = float(round(min(at_most, lost), 2)), late.text
        total = None if earned is None else max(0.0, round(earned - result.penalty, 2))
        result.score, result.so_far = (None, total) if result.to_mark else (total, None)
        result.flags += [_LOST.format(step=step.id) for step in result.steps if step.is_lost]
        if late.doubt:
            result.flags.append(f"Lateness: {late.doubt}")
        if raw.steps and not raw.problem and all(step.status == "todo" or step.is_lost for step in raw.steps):
            result.flags.append(NO_ANSWERS)
        if raw.problem and raw.raw_score is not None and all(change.set_to is None for change in wanted):
            result.held = raw.held or UNREAD
        return result


def _adjust(result: Result, wanted: list[Adjustment]) -> float | None:
    """Lists what each adjustment adds. Returns the points before any penalty: None while there is a fault."""
    # In each step, and then in the total, the score is set before points are added.
    ordered = sorted(wanted, key=lambda change: change.set_to is None)
    total = sum(step.score or 0 for step in result.steps) if result.raw_score is None else result.raw_score
    scores = {}
    for step in result.steps:
        if changes := [change for change in ordered if change.step == step.id]:
            before = step.score or 0
            score = _enter(result, changes, before)
            if step.status != "pending" or changes[0].set_to is not None:
                score = _keep_within(result, step.id, score, step.max_score)
            total += score - before
            scores[step.id] = min(score, step.max_score)
    total = _enter(result, [change for change in ordered if not change.step], total)
    settled = {change.step for change in wanted if change.set_to is not None}
    faults = {step.id for step in result.steps if step.score is None and step.status != "pending"}
    known = result.raw_score is not None or "" in settled or (faults and faults <= settled)
    result.steps = [_with_mark(step, settled, scores) for step in result.steps]
    return round(total, 2) if known else None


def _with_mark(step: StepResult, settled: set[str], scores: dict[str, float]) -> StepResult:
    """A total that is set covers the pending steps, and gives none of them a score of its own."""
    if step.written and step.id in settled:
        return replace(step, status="marked", score=scores[step.id])
    if step.status == "pending" and "" in settled:
        return replace(step, status="marked")
    return step


def _enter(result: Result, changes: list[Adjustment], score: float) -> float:
    for change in changes:
        points = change.points if change.set_to is None else round(change.set_to - score, 2)
        result.adjustments.append(replace(change, points=float(points)))
        score = round(score + points, 2)
    return score


def _keep_within(result: Result, step: str, score: float, most: float) -> float:
    """Cuts the step's last adjustment to fit. Returns what the step then gives to the total."""
    beyond = round(score - min(max(score, 0), most), 2)
    if not beyond:
        return score
    last = result.adjustments[-1]
    result.adjustments[-1] = replace(last, points=round(last.points - beyond, 2))
    if beyond < 0:
        result.flags.append(f"`add points` would take `{step}` below 0, so the step stops at 0.")
        return 0
    result.adjustments.append(Adjustment("", beyond, "A bonus"))
    result.flags.append(
        f"`add points` would take `{step}` above its points, so the rest is a bonus on the total."
    )
    return score
