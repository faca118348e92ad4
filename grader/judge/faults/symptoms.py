"""What a failed attempt shows about the kind of fault, and about which part of the result it spoils."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from grader.checks.comparison import Comparison
from grader.checks.differences import differences
from grader.checks.structure import leaves, members
from grader.checks.subjects import Subject
from grader.checks.tolerance import Margins
from grader.edits.edit import Kind
from grader.intake.program import Program
from grader.judge.attempt import Attempt
from grader.judge.faults.trials import failed_checks
from grader.sandbox.wire import Problem

# How much likelier each kind of edit becomes.
_FOR_SHAPE: dict[Kind, float] = {"shape": 4, "axis": 3, "order": 1.5, "term": 0.3, "missing": 0.3}
_FOR_TYPE: dict[Kind, float] = {
    "call": 4,
    "return": 4,
    "argument": 2,
    "term": 0.3,
    "number": 0.3,
    "axis": 0.3,
}
_FOR_VALUES: dict[Kind, float] = {"term": 2, "operator": 1.5, "number": 1.5, "brackets": 2, "shape": 0.5}
_FOR_CALLEE: dict[Kind, float] = {"order": 5}
# torch has no class of error for these.
_ABOUT_SHAPES = re.compile(r"\b(shapes?|sizes?|dim|dims|dimensions?|broadcast|scalar)\b", re.IGNORECASE)
_ABOUT_ORIGINS = re.compile(r"NoneType|ndarray|same dtype|scalar type|grad_fn|second time|inplace operation")
# Python has no class of error for a call that no values could make right.
_MISWRITTEN = re.compile(
    r"positional argument|keyword argument|takes (exactly|no) |invalid combination of arguments"
    r"|unpack non-iterable"
    r"|'(Tensor|torch.Size|module)' object is not callable|(module '[\w.]+'|'Tensor' object) has no attribute"
)
_NOT_FINITE = re.compile(r"\b(nan|inf)\b")


class Symptoms:
    def __init__(self, attempt: Attempt, program: Program) -> None:
        self._attempt, self._program = attempt, program
        self._comparisons = [each for of_check in attempt.comparisons.values() for each in of_check]
        self.mismatches = [each for each in self._comparisons if each.has_failed]

    @cached_property
    def problem(self) -> Problem | None:
        """The first error that failed a check. A check may also expect one."""
        places = {check.place for check in self._attempt.checks if check.status == "failed"} - {None}
        return next(
            (each for each in self._attempt.problems if self._program.locate(each.line) in places), None
        )

    @property
    def is_about_inputs(self) -> bool:
        """The error is about a value that an earlier line may well have made wrongly."""
        problem = self.problem
        if not problem or problem.kind in ("UnboundLocalError", "IndexError"):
            return True
        return bool(_ABOUT_SHAPES.search(problem.text) or _ABOUT_ORIGINS.search(problem.text))

    @property
    def is_miswritten(self) -> bool:
        return bool(self.problem and _MISWRITTEN.search(self.problem.text))

    @property
    def has_nan(self) -> bool:
        checks = self._attempt.checks
        return any(
            _NOT_FINITE.search(each.actual) and not _NOT_FINITE.search(each.expected) for each in checks
        )

    @property
    def lacks_gradient(self) -> bool:
        return any(
            gradient is not None and each.outcome and each.outcome.gradients.get(spot) is None
            for each in self.mismatches
            for spot, gradient in each.right.gradients.items()
        )

    def kinds(self, in_callee: bool) -> dict[Kind, float]:
        if self.problem:
            likelier = _FOR_SHAPE if _ABOUT_SHAPES.search(self.problem.text) else _FOR_TYPE
            return likelier | _FOR_CALLEE if in_callee else likelier
        pairs = [(each.right.result, each.outcome.result) for each in self.mismatches if each.outcome]
        if any(_each(_type, right) != _each(_type, theirs) for right, theirs in pairs):
            return _FOR_TYPE
        if any(_each(_shape, right) != _each(_shape, theirs) for right, theirs in pairs):
            return _FOR_SHAPE
        if self.lacks_gradient:
            return _FOR_TYPE
        return _FOR_VALUES if pairs else {}

    @np.errstate(all="ignore")
    def parts(self) -> dict[str, bool]:
        """Whether each part of the result was always right, by its path. Empty unless that explains all."""
        found: dict[str, bool] = {}
        comparisons = self._attempt.comparisons
        compared = {index for index in comparisons if any(each.has_failed for each in comparisons[index])}
        if not compared.issuperset(failed_checks(self._attempt)):
            return {}
        for each in self._comparisons:
            verdicts = dict(_verdicts(each))
            if each.has_failed and all(verdicts.values()):
                return {}
            found |= {path: is_right and found.get(path, True) for path, is_right in verdicts.items()}
        return found


def _verdicts(comparison: Comparison) -> Iterator[tuple[str, bool]]:
    right, call = comparison.right.result, comparison.call
    wanted, given = members(right), comparison.outcome and members(comparison.outcome.result, right)
    has_parts = isinstance(right, dict) or not call.is_probe  # what a probe lists need not be the answer's
    if not (has_parts and wanted and given and wanted.keys() == given.keys()):
        return
    margins = Margins(call.tolerance, call.inputs, call.rounding)
    for path in wanted:
        subject = Subject(path, place=f"result{path}")
        yield path, next(iter(differences(wanted[path], given[path], subject, margins)), None) is None


def _each(fact: Any, value: object) -> list[object]:
    return [fact(part) for part in leaves(value)]


def _type(value: object) -> object:
    return type(value), getattr(value, "dtype", None)


def _shape(value: object) -> object:
    return getattr(value, "shape", None)
