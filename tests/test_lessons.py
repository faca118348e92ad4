"""The bundled lessons: their skeletons match the reference, and the reference works as a notebook."""

import ast
import json
import shutil

import nbformat
import pytest
from nbconvert.preprocessors import ExecutePreprocessor

from grader.author.skeleton import lesson_notebook, skeletons
from grader.course import BUNDLED, assignment_names, load_assignment
from grader.student.notebook import check_cell, setup_cell


@pytest.fixture(params=assignment_names(BUNDLED))
def assignment(request):
    return load_assignment(BUNDLED, request.param)


def test_skeletons_have_not_drifted(assignment):
    for path, text in skeletons(assignment).items():
        assert path.read_text(encoding="utf-8") == text, f"run: grader build {assignment.name}"


def test_each_step_is_a_documented_stub_followed_by_its_check(assignment):
    notebook = json.loads(assignment.skeleton.with_suffix(".ipynb").read_bytes())
    sources = ["".join(cell["source"]) for cell in notebook["cells"]]
    assert sources[0] == setup_cell(assignment)
    for step in assignment.steps:
        (function,) = ast.parse(sources[sources.index(check_cell(step)) - 1]).body
        assert function.name == step
        assert ast.get_docstring(function)
        assert [ast.unparse(statement) for statement in function.body[1:]] == ["raise NotImplementedError"]


def test_reference_notebook_runs_in_a_real_kernel(assignment, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    shutil.copytree(BUNDLED / "exercises", tmp_path / "exercises")
    notebook = nbformat.reads(lesson_notebook(assignment, solved=True), as_version=4)
    ExecutePreprocessor(timeout=300).preprocess(notebook, {"metadata": {"path": tmp_path}})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    shown = [
        output.data["text/plain"].split()[:2] for output in outputs if "text/html" in output.get("data", {})
    ]
    assert shown == [["PASSED", f"{step}:"] for step in assignment.steps]
    printed = "".join(output.get("text", "") for output in outputs)
    rows = [line.split() for line in printed.splitlines() if line.startswith(("w[", "b "))]
    assert len(rows) >= 3
    for _, true, learned in rows:
        assert float(learned) == pytest.approx(float(true), abs=0.05)
