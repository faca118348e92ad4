"""Gradebooks are built here from each service's published format, not fetched from one."""

import csv
import io
import zipfile

import pytest

from grader.errors import UsageError
from grader.gradebook.export import export_canvas, export_moodle, export_moodle_feedback
from grader.gradebook.grades import grades_csv
from grader.report.page import render_report
from grader.result import Result, StepResult, Student


def result(student, score, **who):
    step = StepResult(id="sgd", title="SGD", status="failed", score=score, max_score=100)
    return Result(
        assignment="lab",
        title="Lab 2",
        student=student,
        score=score,
        raw_score=score,
        max_score=100,
        steps=[step],
        who=Student(student, **who),
    )


def rows_of(content, separator=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator))


@pytest.fixture
def export(tmp_path):
    def run(exporter, table, results, *more):
        (tmp_path / "in.csv").write_bytes(table.encode())
        lines = exporter(results, tmp_path / "in.csv", tmp_path / "out.csv", *more)
        assert (tmp_path / "in.csv").read_bytes() == table.encode()
        return (tmp_path / "out.csv").read_bytes().decode().replace("\r\n", "\n"), "\n".join(lines)

    return run


CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (55101),Lab 2 (55102),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,20.00,(read only)
"Okafor, Zoë",40117,0123,zokafor,A,9.00,{},90
"Okafor, Zoë",40118,0124,zokafor2,A,8.50,{},85
"Li, Bo",40119,0125,bo@example.edu,B,,{},
"""


def test_canvas_changes_only_the_grades(export):
    results = [result("z", 87.5, lms="canvas", lms_id="40118"), result("gone", 50, lms="canvas", lms_id="9")]
    table, lines = export(export_canvas, CANVAS.format("", "", "3"), results, None)
    assert table == CANVAS.format("", "17.5", "3")
    assert "Not exported: gone" in lines and "row 4: Okafor, Zoë" in lines and "row 6: Li, Bo" in lines


@pytest.mark.parametrize(
    ("results", "grades"),
    [
        ([result("ZOKAFOR", 50), result("40118", 100), result("bo_li", 0)], ("10", "20", "0")),
        ([result("z", 50, lms="gradescope", lms_id="0124", name="Zoë Okafor")], ("", "10", "")),
        ([result("b", 50, email="Bo@example.edu")], ("", "", "10")),
        ([result("Zoë Okafor", 50)], ("", "", "")),
        ([result("b1", 50, name="Bo Li"), result("b2", 60, name="Bo Li")], ("", "", "")),
        ([result("b", 50, name="Bo Li", email="other@example.edu")], ("", "", "")),
        ([result("b", 50, name="Bo Li", lms="canvas", lms_id="5")], ("", "", "")),
        ([result("m", 50, lms="moodle", lms_id="40117")], ("", "", "")),
        ([result("zokafor", 50), result("40117", 60)], ("", "", "")),
    ],
)
def test_a_grade_never_goes_to_a_namesake(export, results, grades):
    table, lines = export(export_canvas, CANVAS.format("", "", ""), results, None)
    assert table == CANVAS.format(*grades)
    assert lines.count("Not exported") == (0 if any(grades) else len(results))


def test_canvas_faults_and_excused_students_keep_their_grades(export):
    results = [result("40117", None), result("40118", 50), result("40119", None)]
    table, lines = export(export_canvas, CANVAS.format("12", "EX", ""), results, None)
    assert table.splitlines() == CANVAS.format("12", "EX", "").splitlines()[:-1]
    assert lines.count("the grader failed") == 2 and "excused" in lines


def test_canvas_column(export):
    table = CANVAS.format("", "", "").replace("Lab 2", "Quiz")
    with pytest.raises(UsageError, match=r"--column.*'Lab 1 \(55101\)', 'Quiz \(55102\)'"):
        export(export_canvas, table, [result("40119", 50)], None)
    assert export(export_canvas, table, [result("40119", 50)], "lab 1")[0].endswith("B,5,,\n")


@pytest.mark.parametrize("maximum", ["", "0.00"])
def test_canvas_needs_a_maximum_to_scale_to(export, maximum):
    with pytest.raises(UsageError, match="Points Possible"):
        export(export_canvas, CANVAS.replace("20.00", maximum), [result("40119", 50)], None)


def test_canvas_with_semicolons_and_split_names(export):
    table = "\ufeffLastName;FirstName;ID;Section;Quiz (1)\nPoints Possible;;;;1.000,00\nLi;Bo;7;A;{}\n"
    assert export(export_canvas, table.format(""), [result("Bo Li", 12.25)], None)[0] == table.format("122,5")


MOODLE = """\
Identifier,Full name,Group,Grade,Maximum Grade,Grade can be changed,Last modified (grade),Feedback comments
Participant 1,Zoë Okafor,Team 7,{},10.00,Yes,-,"Good,
really"
Participant 2,Zoë Okafor,Team 7,{},10.00,Yes,"Saturday, 3 October 2026, 9:26 PM",
Participant 3,Bo Li,Team 8,{},10.00,Yes,-,
Participant 4,Cy Wu,Team 8,4.00,10.00,No,-,
"""


def participant(number, name, score):
    return result(f"p{number}", score, lms="moodle", lms_id=str(number), name=name)


def test_moodle(export):
    scores = [(1, "Zoë Okafor", 87.5), (2, "Zoë Okafor", 105), (3, "Bo Li", None), (4, "Cy Wu", 0)]
    table, lines = export(export_moodle, MOODLE.format("", "", "6.00"), [participant(*s) for s in scores])
    assert table == MOODLE.format("8.75", "10", "6.00")
    assert "Capped: p2" in lines and "p3 (the grader failed" in lines and "p4 (the grade is locked" in lines


def test_a_moodle_group_number_is_not_taken_for_a_participant(export, tmp_path):
    results = [participant(3, "Team 7", 50), participant(1, "Team 9", 90)]
    table, lines = export(export_moodle, MOODLE.format("", "", ""), results)
    assert table == MOODLE.format("5", "5", "") and "Not exported: p1" in lines
    export_moodle_feedback(results, tmp_path / "feedback.zip", tmp_path / "in.csv")
    assert [name.split("_")[1] for name in zipfile.ZipFile(tmp_path / "feedback.zip").namelist()] == [
        "1",
        "2",
    ]


def test_moodle_feedback(tmp_path):
    results = [participant(1, "../Zoë_O", 50), result("by-mail", 10)]
    lines = export_moodle_feedback(results, tmp_path / "feedback.zip")
    with zipfile.ZipFile(tmp_path / "feedback.zip") as archive:
        assert archive.namelist() == ["Zoë O_1_assignsubmission_file/feedback.html"]
        assert archive.read(archive.namelist()[0]).decode() == render_report(results[0])
    assert "Not exported: by-mail" in lines[1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [(CANVAS, "no header row"), (MOODLE.replace("Maximum Grade", "Scale"), "not by a scale")],
)
def test_unusable_worksheets(export, table, cause):
    with pytest.raises(UsageError, match=cause):
        export(export_moodle, table, [participant(1, "Zoë Okafor", 50)])


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "book.csv").write_bytes(CANVAS.encode())
    (tmp_path / "alias").symlink_to(tmp_path)
    with pytest.raises(UsageError, match="overwrite"):
        export_canvas([result("40117", 50)], tmp_path / "book.csv", tmp_path / "alias/book.csv", None)
    assert (tmp_path / "book.csv").read_bytes() == CANVAS.encode()


def test_grades_csv():
    content = grades_csv([result("李明", 92.5), result("=1+1", None, name="\t@SUM(A1);-2", email="+x")])
    assert content.startswith(b"\xef\xbb\xbf")
    header, *rows = rows_of(content)
    fault, li = (dict(zip(header, row, strict=True)) for row in rows)
    assert (li["student"], li["score"], li["sgd"]) == ("李明", "92.5", "92.5")
    assert (fault["student"], fault["score"], fault["sgd"]) == ("'=1+1", "", "")
    for separator in ",;":
        cells = [cell.strip() for row in rows_of(content, separator) for cell in row]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
