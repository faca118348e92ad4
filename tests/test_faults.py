"""`fault`, the line to fix: from each kind of evidence, and on each surface."""

import json
import re

import pytest
from courses import build_course, solved

REFERENCE = """\
import torch


def scale(x, factor):
    # BEGIN SOLUTION
    size = x.abs().sum(dim=1, keepdim=True)
    scaled = x / size
    return scaled * factor
    # END SOLUTION


def score(x, y):
    # BEGIN SOLUTION
    rows = scale(x, 2.0)
    first = rows[:, :1]
    gaps = first - y.reshape(-1, 1)
    return (gaps * gaps).mean()
    # END SOLUTION


def halves(x):
    # BEGIN SOLUTION
    top = x.amax()
    low = torch.log1p(torch.exp(x - top))
    high = x + 1
    return low, high
    # END SOLUTION


def centre(x):
    # BEGIN SOLUTION
    middle = x.mean()
    width = x.std()
    return middle, width
    # END SOLUTION
"""
CHECKS = '''
@step("scale")
def test_scale(student):
    """Scales"""
    student.matches_reference(torch.randn(3, 3).requires_grad_(), 3.0)

@step("score")
def test_score(student):
    """Scores"""
    student.matches_reference(torch.randn(4, 3), torch.randn(4))

@step("halves")
def test_halves(student):
    """Halves"""
    student.matches_reference(torch.randn(5) + 200)

@step("centre")
def test_centre(student):
    """Finds the centre"""
    x = torch.randn(5)
    middle, _ = student.call(x)
    assert torch.allclose(middle, x.mean()), f"The middle is {float(middle)}."
'''
LONG = "".join(f"    copy{number} = size + {number}\n" for number in range(400))
AXIS, SIGN = ("dim=1", "dim=0"), ("first - y", "first + y")
# Each answer's changes to the reference, its failing step, and a part of the line to fix.
ANSWERS = {
    "edit": ([AXIS], "scale", "dim=0"),
    "above_the_error": ([("dim=1, keepdim=True)", "dim=1, keepdim=True).item()")], "scale", ".item()"),
    "slip_below": ([("x.amax()", "x.max(0)")], "halves", "x.max(0)"),
    "call": ([("scale(x, 2.0)", "scale(2.0, x)")], "score", "scale(2.0, x)"),
    "syntax": ([("x / size", "x / / size")], "scale", "/ /"),
    "name": ([("x / size", "x / torch.abs(sise) / 3")], "scale", "sise"),
    "signature": ([("scale(x, factor)", "scale(factor, x)")], "scale", "def scale"),
    "broadcast": ([("first - y.reshape(-1, 1)", "7 * (first - y)")], "score", "first - y"),
    "nan": ([("x - top", "x * 3")], "halves", "exp"),
    "gradient": ([("x / size", "(x / size).detach().clone().detach()")], "scale", "detach"),
    "part": ([("x + 1", "x.cos() * 7")], "halves", "cos"),
    "helper": (
        [
            ("x / size", "divide(x, size)"),
            ("def score", "def divide(a, b):\n    return a * b\n\n\ndef score"),
        ],
        "scale",
        "a * b",
    ),
    "slip": (
        [("    return scaled * factor", "    scaled.mul(factor)\n    return scaled.sin()")],
        "scale",
        ".mul",
    ),
    "wrong_value": ([("x.mean()", "x.cos().sum()")], "centre", "cos"),
    "too_long": ([AXIS, ("    scaled = ", LONG + "    scaled = ")], "scale", None),
    "weak": ([("x / size", "x.cos() / size.sin()")], "scale", None),
    "followed": ([AXIS, SIGN], "score", "first + y"),
}


@pytest.fixture(scope="module")
def course(grader, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    shown = "show_edit = true"
    build_course(grader, folder, REFERENCE, CHECKS, scale=shown, score=shown, halves="", centre="")
    (folder / "exercises/tiny/test_public.py").unlink()
    assert grader("build", "--course", folder).returncode == 0
    return folder


@pytest.fixture(scope="module")
def graded(grade_class, course):
    files = {f"{name}.py": solved(REFERENCE, *changes) for name, (changes, _, _) in ANSWERS.items()}
    files["hidden_edit.py"] = solved(REFERENCE, ("x + 1", "x - 1"))
    cells = [{"cell_type": "code", "source": text} for text in files["edit.py"].split("\n\n\n")]
    files["notebook.ipynb"] = json.dumps({"cells": cells, "nbformat": 4})
    return grade_class(files, "--course", course, assignment="tiny")


def step_of(graded, student, step):
    return next(each for each in graded.results[student]["steps"] if each["id"] == step)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_line_to_fix(graded, name):
    changes, step, part = ANSWERS[name]
    result, lines = step_of(graded, name, step), solved(REFERENCE, *changes).split("\n")
    wanted = part and {
        "file": f"{name}.py",
        "line": 1 + [part in line for line in lines].index(True),
        "cell": None,
    }
    assert result["status"] == "failed" and result["fault"] == wanted
    assert not graded.results[name]["flags"]


def test_a_slip_sends_the_student_to_the_line_to_fix_only_if_that_is_another(graded):
    assert step_of(graded, "slip_below", "halves")["slip"]["next"].startswith("Start at the line to fix")
    assert "line to fix" not in step_of(graded, "name", "scale")["slip"]["next"]


def test_a_step_that_passes_has_no_fault(graded):
    assert [step["fault"] for step in graded.results["edit"]["steps"][1:]] == [None] * 3


def test_a_notebook_gets_a_cell(graded):
    assert step_of(graded, "notebook", "scale")["fault"] == {"file": "notebook.ipynb", "line": 2, "cell": 2}


def test_the_edit_is_shown_only_where_the_author_allows_it(graded):
    allowed, hidden = step_of(graded, "edit", "scale"), step_of(graded, "hidden_edit", "halves")
    assert allowed["fault_edit"] == "Write `1` in place of `0`." and "axis" in allowed["fault_advice"]
    assert hidden["fault_edit"] == "" and "operators" in hidden["fault_advice"]


def test_only_a_line_leaves_a_run_with_a_stand_in(graded):
    step = step_of(graded, "followed", "score")
    assert step["stand_ins"] == ["scale"] and step["fault_advice"] == step["fault_edit"] == ""


def test_the_report_marks_that_line_alone(graded):
    page = (graded.out / "students/call/report.html").read_text(encoding="utf-8")
    line = step_of(graded, "call", "score")["fault"]["line"]
    assert re.findall(r'<mark class="row" data-line="(\d+)"', page) == [str(line)]


def test_the_terminal_and_github_show_it(grader, course, tmp_path):
    (tmp_path / "tiny.py").write_text(solved(REFERENCE, AXIS))
    process = grader("check", "tiny.py", "--course", course, cwd=tmp_path, env={"GITHUB_ACTIONS": "true"})
    assert (
        "The line to fix: tiny.py, line 5" in process.stdout and "size = x.abs().sum(dim=0" in process.stdout
    )
    assert re.search(r"::error .*file=tiny.py,line=5::", process.stdout), process.stdout
