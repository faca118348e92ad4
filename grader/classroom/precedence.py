"""Which work counts, where a run and the results folder each have some by the same student."""

from msgspec.structs import replace

from grader.files import digest
from grader.result import Replaced, Result, Student


def work_digest(files: dict[str, bytes], problem: str) -> str:
    parts = sorted([*files.values(), problem.encode()])
    return digest({str(number): part for number, part in enumerate(parts)})


def given_by_hand(who: Student, earlier: Result | None) -> Student:
    """With --student, somebody who is in the class stays that person, so that the exports find their row."""
    if earlier and earlier.submitter.entry:
        return replace(earlier.submitter, submitted=None, marked_late=False, by_hand=True)
    return who


def replaced_by(result: Result, earlier: Result | None) -> Replaced | None:
    if not (earlier and result.submitter.by_hand):
        return None
    replaced = _replaced(earlier) or Replaced(earlier.work, earlier.submitter.submitted)
    return None if replaced.work == result.work else replaced


def why_earlier_stays(earlier: Result, who: Student, work: str) -> str:
    """Empty if this work takes the place of the earlier result."""
    replaced = _replaced(earlier)
    then = replaced.submitted if replaced else earlier.submitter.submitted
    if who.submitted and then and who.submitted.timestamp() < then.timestamp():
        return "a later attempt was graded before, and its result stays."
    is_same_attempt = who.entry == earlier.submitter.entry and not who.by_hand
    if replaced and is_same_attempt and replaced.work in (work, ""):  # a result need not have a digest
        return (
            f"the work given with --student stays. To go back, delete students/{who.id} and run this again."
        )
    return ""


def _replaced(result: Result) -> Replaced | None:
    """None once the class itself has brought the work that was given by hand."""
    return result.replaces if result.submitter.by_hand else None
