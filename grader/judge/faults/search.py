"""Repeats a failure on edited copies of the answer, until an edit makes every check pass."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grader.checks.comparison import Comparison, first_difference, read_outcome
from grader.checks.failures import Failure, show
from grader.judge.attempt import Attempt
from grader.judge.faults.origins import Symptom, find_origins
from grader.judge.faults.symptoms import Symptoms
from grader.judge.faults.trials import Candidate, Trials, failed_checks
from grader.judge.models import Bench
from grader.judge.runner import Failed, Runner
from grader.judge.wording import tidy
from grader.sandbox.client import Stopped
from grader.sandbox.wire import Run

# What a candidate counts for in the budget, by what it needs.
ONE_CALL, ONE_CHECK, ALL_CHECKS, NEW_SANDBOX = 1, 2, 4, 8
MOST_CANDIDATES = 600  # the likeliest, among which the search chooses as it learns
MOST_RIVALS = 4
PUBLIC_FACTOR = 2  # a student waits for one answer, and not for a class
TIME_SHARE = 0.25  # of the step's limit, so that a candidate which hangs costs little
# What is left of a line's chance after an edit there changes nothing, and of a kind's after one raises.
AFTER_NO_EFFECT, AFTER_ERROR = 0.7, 0.8
_WORD = re.compile(r"\b(?!nan|inf)[^\W\d_]{2,}")


@dataclass(frozen=True)
class Complaint:
    """What a check says against one copy of the answer. Two are compared, and neither is read or shown."""

    question: tuple[str, ...]  # the input, and what was expected
    message: str
    actual: str = ""
    is_error: bool = False

    def is_like(self, other: "Complaint") -> bool:
        """Only the answer's own numbers differ."""
        is_alike = _WORD.findall(self.message + self.actual) == _WORD.findall(other.message + other.actual)
        return is_alike and self.question == other.question and not (self.is_error or other.is_error)


class FaultSearch:
    def __init__(self, runner: Runner, bench: Bench, failed: Failed, symptoms: Symptoms) -> None:
        self._runner, self._bench, self._failed, self._symptoms = runner, bench, failed, symptoms
        self.mending: set[int] = set()  # the lines at which an edit ended this failure, and began no other
        self.moving = Counter[int]()  # by line: the edits that changed the wrong value, and nothing else
        self._original: Complaint | None = None  # against the answer as it is
        self._left = 0  # of the budget
        self._tried: set[str] = set()
        self._line_chance = defaultdict[int, float](lambda: 1)
        self._row_chance = defaultdict[object, float](lambda: 1)

    def first_passing(self, chances: dict[Candidate, float], budget: int) -> Candidate | None:
        waiting = sorted(chances, key=lambda each: -chances[each])[:MOST_CANDIDATES]
        self._left, found = budget if self._runner.reference else budget * PUBLIC_FACTOR, None

        def chance(each: Candidate) -> float:
            return chances[each] * self._line_chance[each.line] * self._row_chance[each.row]

        with suppress(Stopped):  # one hang is all that a search may cost
            self._original = self._complaint(None)
            cost = self._cost()
            while waiting and self._left > 0:
                candidate = max(waiting, key=chance)
                waiting.remove(candidate)
                if self._passes(candidate, cost):
                    found = candidate
                    # It may only make up for a fault in another line, where its like was likelier at first.
                    likelier = (each for each in waiting if chances[each] > chances[candidate])
                    waiting = [each for each in likelier if each.is_rival_of(candidate)][:MOST_RIVALS]
        return found

    def origins(self) -> dict[Symptom, list[int]]:
        mismatch = self._mismatch
        calls = [mismatch.call.request(mismatch.right)] if mismatch else self._smallest_check[1]
        try:
            return find_origins(self._trials.load(None), calls)
        except (Stopped, Failure):
            return {}

    def _passes(self, candidate: Candidate, cost: int) -> bool:
        code = candidate.edit.apply(self._failed.script.statements[candidate.index].source)
        if code in self._tried:
            return False
        self._tried.add(code)
        self._left -= cost
        try:
            if complaint := self._complaint(candidate):
                self._learn(candidate, complaint)
                return False
            self._left -= ALL_CHECKS
            attempt = _unless_stopped(self._trials.attempt(candidate))
            # Without an original, the answer fails only after other calls.
            if self._original and set(failed_checks(attempt)) <= set(failed_checks(self._failed.attempt)):
                self.mending.add(candidate.line)
            return attempt.passed
        except Stopped as stop:
            if stop.cause == "time":
                raise
            self._left -= NEW_SANDBOX
            return False

    def _learn(self, candidate: Candidate, complaint: Complaint) -> None:
        if complaint == self._original:
            self._line_chance[candidate.line] *= AFTER_NO_EFFECT
        elif complaint.is_error:
            self._row_chance[candidate.row] *= AFTER_ERROR
        elif self._original and complaint.is_like(self._original):
            self.moving[candidate.line] += 1
            self._line_chance[candidate.line] = 1

    @np.errstate(all="ignore")
    def _complaint(self, candidate: Candidate | None) -> Complaint | None:
        """From as little as shows the failure: one call if that is enough, or else one check."""
        try:
            if mismatch := self._mismatch:
                reply = self._trials.load(candidate).run(mismatch.call.request(mismatch.right))
                failure = first_difference(mismatch.call, mismatch.right, read_outcome(reply))
                if failure is None:
                    return None
                return Complaint((show(failure.expected),), tidy(str(failure)), tidy(show(failure.actual)))
            index, calls = self._smallest_check
            if self._symptoms.problem and calls:
                self._trials.load(candidate).run(calls[-1])
        except Exception as error:  # an edit's outcome can be anything
            return Complaint((), tidy(str(error)), is_error=True)
        attempt = _unless_stopped(self._trials.attempt(candidate, index))
        if attempt.passed:
            return None
        check = attempt.checks[0]
        return Complaint((check.given, check.expected), check.message, check.actual, bool(attempt.raised))

    def _cost(self) -> int:
        """Of a candidate, as the run that has just been made shows it."""
        runs_top_level = any(statement.role != "definition" for statement in self._failed.script.statements)
        if runs_top_level or self._trials.conversation.sandbox.has_changed_files:
            return NEW_SANDBOX
        return ONE_CALL if self._mismatch or self._symptoms.problem else ONE_CHECK

    @cached_property
    def _mismatch(self) -> Comparison | None:
        return min(self._symptoms.mismatches, key=lambda each: len(each.call.arguments), default=None)

    @cached_property
    def _smallest_check(self) -> tuple[int, list[Run]]:
        """Of those that raised, or else of those that failed. With its calls, up to the last that raised."""
        attempt, calls = self._failed.attempt, {}
        for index in list(attempt.lines) or failed_checks(attempt):
            self._trials.attempt(None, index)
            log = self._trials.conversation
            calls[index] = log.calls[: log.until_error]
        return min(calls.items(), key=lambda each: sum(len(call.arguments) for call in each[1]))

    @cached_property
    def _trials(self) -> Trials:
        runner, failed = self._runner, self._failed
        loading = replace(failed.loading, seconds=failed.loading.seconds * TIME_SHARE)
        to_reference = runner.models.reference(loading.load.step, loading.seed).run if runner.models else None
        return Trials(runner.suite, self._bench, runner.program, failed.script, loading, to_reference)


def _unless_stopped(attempt: Attempt) -> Attempt:
    if attempt.stopped:
        raise attempt.stopped
    return attempt
