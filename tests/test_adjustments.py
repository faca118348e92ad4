from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.attempts.ledger import Delivery, HandIn, Ledger, StepInfo
from grader.classroom.book import Book
from grader.errors import UsageError
from grader.gradebook.dates import read_deadline
from grader.gradebook.late import LateOptions
from grader.result import Result, StepResult, Submitter

STEPS = {"sgd": StepInfo("Take a step", 15), "train": StepInfo("Train", 85)}
HEADER = "student,step,add points,set score,extension,days late,comment\n"
ADA = Submitter(
    "ada-7", "Ada King", "blackboard", "007", "ada@example.edu", submitted=datetime(2026, 10, 5, 9)
)
NAMESAKES = [Submitter("bo-1", "Bo Li"), Submitter("bo-2", "Bo Li")]
POLICY = LateOptions("2026-10-03 23:59", 10)
NO_OPTIONS = LateOptions()


def adjusted(out, rows="", late=NO_OPTIONS, who=ADA, sgd=5.0, header=HEADER):
    """Of a result with 70 points for the other steps."""
    (out / "adjustments.csv").write_bytes((header + rows).encode())
    steps = [
        StepResult(id="sgd", title="", status="error" if sgd is None else "failed", score=sgd, max_score=15),
        StepResult(id="train", title="", status="failed", score=70, max_score=85),
    ]
    raw = None if sgd is None else 70 + sgd
    result = Result(
        assignment="a",
        title="",
        student=who.id,
        score=raw,
        raw_score=raw,
        max_score=100,
        steps=steps,
        who=who,
    )
    attempts = {each.id: HandIn(each, "", "") for each in [who, *NAMESAKES]}
    run = Delivery(1, datetime(2026, 10, 6), "class", list(attempts))
    book = Book(out, Ledger(assignment="a", steps=STEPS, attempts=attempts, deliveries=[run]), late)
    once = book.adjuster.apply(result)
    book.adjuster.policy.save(out)
    assert (once.raw_score, once.steps) == (raw, steps)
    return once


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        ("", 75),
        ("ada-7,,2.5\n", 77.5),
        ("ADA KING,,-5\nAda@example.edu,SGD,+1\n7,,1\n", 72),
        ("ada-7,sgd,,12\n", 82),
        ("ada-7,sgd,1\nada-7,sgd,,12\n", 83),
        ("ada-7,,,50\nada-7,sgd,,12\n", 50),
        ("ada-7,,,0\n", 0),
        ("ada-7,,-200\n", 0),
        ("bo-1,,9\n", 75),
    ],
)
def test_points(tmp_path, rows, score):
    assert adjusted(tmp_path, rows).score == score


@pytest.mark.parametrize(
    ("rows", "score"), [("", None), ("ada-7,sgd,5\n", None), ("ada-7,sgd,,5\n", 75), ("ada-7,,,90\n", 90)]
)
def test_only_a_set_score_settles_a_fault(tmp_path, rows, score):
    assert adjusted(tmp_path, rows, sgd=None).score == score


@pytest.mark.parametrize(("add", "on_step", "on_total", "score"), [(-50, -5, 0, 70), (20, 10, 10, 95)])
def test_a_step_stays_within_its_points_and_a_bonus_goes_on_the_total(
    tmp_path, add, on_step, on_total, score
):
    result = adjusted(tmp_path, f"ada-7,sgd,{add}")
    points = {change.step: change.points for change in result.adjustments}
    assert (points["sgd"], points.get("", 0), result.score, len(result.flags)) == (
        on_step,
        on_total,
        score,
        1,
    )


def test_a_file_as_a_spreadsheet_saves_it(tmp_path):
    header = "\ufeffWeek 3;;\r\n;;\r\n Comment ;STUDENT;Add_Points;\r\n"
    result = adjusted(tmp_path, ';;\r\n"Très bien; merci";ada-7; 2,5 \r\n\r\n', header=header)
    assert (result.score, result.adjustments[0].comment) == (77.5, "Très bien; merci")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("eve,,1", "no student 'eve'"),
        (",,1", "names no student"),
        ("Bo Li,,1", "bo-1 or bo-2"),
        ("ada-7,sdg,1", "no step 'sdg'"),
        ("ada-7,,1,2", "not both"),
        ("ada-7,,nan", "not a number"),
        ('ada-7,,"1,500"', "decimal or thousands"),
        ("ada-7,,,850", "from 0 to 100"),
        ("bo-1,,,2", "earlier row"),
        ("ada-7,,,,3", "no unit"),
        ("ada-7,,,,10/11/2026", "more than one day"),
        ("ada-7,,,,2025-10-05", "before the deadline"),
        ("ada-7,sgd,,,2 days", "no step"),
        ("ada-7,,1,,,,well, done", "more cells"),
        ('ada-7,,1,,,,"open\nbo-2,,1', "not valid CSV"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_changed(tmp_path, row, cause):
    with pytest.raises(UsageError, match=f"row 4.*{cause}"):
        adjusted(tmp_path, f"bo-1,,,1\n\n{row}\n", POLICY)
    assert row in (tmp_path / "adjustments.csv").read_text()
    assert not (tmp_path / "late-policy.json").exists()


def test_a_column_of_unclear_meaning_is_refused(tmp_path):
    with pytest.raises(UsageError, match="row 2.*'points'.*add points, set score"):
        adjusted(tmp_path, "ada-7,5\n", header="student,points\n")
    with pytest.raises(UsageError, match="row 2.*'Bonus'"):
        adjusted(tmp_path, "5,ada-7\n", header="Bonus," + HEADER)
    assert adjusted(tmp_path, "by mail,ada-7,,5\n", header="My notes," + HEADER).score == 80


@pytest.mark.parametrize(
    ("facts", "rows", "penalty", "flagged"),
    [
        ({"submitted": datetime(2026, 10, 3, 23, 59, 59)}, "", 0, False),
        ({"submitted": datetime(2026, 10, 4)}, "", 10, False),
        ({"submitted": datetime(2026, 10, 4, 23, 59, 59)}, "", 10, False),
        ({"submitted": datetime(2026, 12, 1)}, "", 75, False),
        ({"submitted": datetime(2026, 10, 5)}, "ada,,,,1 day", 10, False),
        ({"submitted": datetime(2026, 10, 5)}, "ada,,,,25 hours", 0, False),
        ({"submitted": datetime(2026, 10, 5, 22)}, "ada,,,,5 Oct 2026", 0, False),
        ({"submitted": datetime(2026, 10, 5)}, "ada,,,,,0", 0, False),
        ({"lms": "canvas"}, "", 0, False),
        ({"lms": "canvas", "marked_late": True}, "", 10, True),
        ({"lms": "canvas", "marked_late": True}, "ada,,,,2 days", 0, True),
        ({"lms": "moodle"}, "", 0, True),
        ({"lms": "moodle"}, "ada,,,,,3", 30, False),
    ],
)
def test_late_policy(tmp_path, facts, rows, penalty, flagged):
    result = adjusted(tmp_path, rows, POLICY, Submitter("ada", **facts))
    assert (result.penalty, result.score, len(result.flags)) == (penalty, 75 - penalty, flagged)
    assert ("late:" in result.lateness) == bool(penalty)


def test_time_zones(tmp_path):
    who = Submitter("ada", submitted=datetime(2026, 10, 4, 2, tzinfo=UTC))
    with pytest.raises(UsageError, match="--timezone"):
        adjusted(tmp_path, late=POLICY, who=who)
    assert adjusted(tmp_path, late=LateOptions("2026-10-03", 10, "America/New_York"), who=who).penalty == 0
    assert adjusted(tmp_path, late=LateOptions(timezone="europe/paris"), who=who).penalty == 10


def test_the_policy_stays_until_it_is_cleared(tmp_path):
    options = [POLICY, LateOptions(), LateOptions(percent_per_day=5), LateOptions("none"), LateOptions()]
    assert [adjusted(tmp_path, late=late).penalty for late in options] == [20, 20, 10, 0, 0]


@pytest.mark.parametrize(
    "late",
    [
        LateOptions("friday"),
        LateOptions("October 2026"),
        LateOptions("2026-10-03 23:59 CST"),
        LateOptions(percent_per_day=float("nan")),
        LateOptions(timezone="../Mars"),
    ],
)
def test_unusable_options(tmp_path, late):
    with pytest.raises(UsageError, match="^--"):
        adjusted(tmp_path, late=late)


@settings(derandomize=True, deadline=None)
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)).map(
        lambda t: t.replace(second=0, microsecond=0)
    ),
    st.sampled_from(["%Y-%m-%dT%H:%M", "%Y/%m/%d %H:%M", "%b %d, %Y %I:%M %p", "%A, %d %B %Y, %H:%M"])
    | st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M"]),
)
def test_a_date_is_read_rightly_unless_day_and_month_could_swap(time, spelling):
    if spelling[:3] in ("%d/", "%m/") and time.month != time.day <= 12:
        with pytest.raises(ValueError, match="more than one day"):
            read_deadline(time.strftime(spelling))
    else:
        assert read_deadline(time.strftime(spelling)) == time
