"""The handout is all that a student needs, and nothing that a student must not have."""

import shutil
import subprocess
import tomllib
import zipfile

import pytest
from handouts import (
    ASSIGNMENT,
    NAME,
    NOTEBOOK,
    RIGHT,
    SCRIPT,
    new_handout,
    released,
    requirements,
    run,
    students_python,
    worked,
)
from packaging.requirements import Requirement

from grader.author import release as release_module
from grader.author.release import release
from grader.course import BUNDLED, ENGINE, load_assignment
from grader.errors import UsageError


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def files(tmp_path_factory):
    return contents(released(tmp_path_factory) / NAME)


@pytest.fixture
def course(tmp_path):
    for side in ("exercises", "solutions"):
        shutil.copytree(BUNDLED / side, tmp_path / "course" / side)
    return load_assignment(tmp_path / "course", NAME)


def test_the_folder_and_the_zip_hold_the_same_complete_handout(files, tmp_path_factory):
    with zipfile.ZipFile(released(tmp_path_factory) / f"{NAME}.zip") as archive:
        assert {name.removeprefix(f"{NAME}/"): archive.read(name) for name in archive.namelist()} == files
    top = {"README.md", "requirements.txt", SCRIPT, NOTEBOOK, ".gitignore", ".github", "exercises", "grader"}
    assert {name.split("/")[0] for name in files} == top
    assert {name.split("/")[1] for name in files if name.startswith("exercises/")} == {NAME, "_shared"}
    assert b"python -m grader check" in files[".github/workflows/check.yml"]
    readme = files["README.md"].decode()
    assert len(readme.splitlines()) <= 32 and SCRIPT in readme and "whl/cpu" in readme


def test_it_holds_no_reference_hidden_check_or_sample(files):
    private = [path for path in (BUNDLED / "solutions").rglob("*.py") if path.name != "__init__.py"]
    assert {"reference.py", "test_hidden.py", "sgd.py"} <= {path.name for path in private}
    for path in private:
        assert path.read_bytes() not in files.values()
    for name in files:
        assert not {"solutions", "samples", "bundled", "author"} & set(name.split("/"))
    everything = b"\n".join(files.values()).decode()
    assert "BEGIN SOLUTION" not in everything
    lesson = ASSIGNMENT.skeleton.read_text("utf-8")
    answers = [line.strip() for body in RIGHT.values() for line in body.splitlines()]
    telling = [line for line in answers if len(line) > 35 and line not in lesson]
    assert len(telling) > 7
    assert [line for line in telling if line in everything] == []


def test_an_installed_engine_keeps_its_bundled_course_to_itself(tmp_path, monkeypatch, files):
    engine = shutil.copytree(ENGINE, tmp_path / "site-packages" / "grader")
    shutil.copytree(BUNDLED / "solutions", engine / "bundled" / "solutions", dirs_exist_ok=True)
    monkeypatch.setattr(release_module, "ENGINE", engine)
    release(ASSIGNMENT, tmp_path / "out")
    assert contents(tmp_path / "out" / NAME).keys() == files.keys()


def test_check_runs_on_the_requirements_alone_with_the_handouts_engine(tmp_path_factory, tmp_path):
    python, handout = students_python(tmp_path_factory), new_handout(tmp_path_factory)
    for absent in ("grader", "nbformat", "IPython"):
        elsewhere = subprocess.run([python, "-c", f"import {absent}"], cwd=tmp_path, capture_output=True)
        assert b"ModuleNotFoundError" in elsewhere.stderr
    (handout / SCRIPT).write_text(worked(**RIGHT), "utf-8")
    done = run(python, "check", "--junit", "checks.xml", cwd=handout)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "7 of 7 steps pass" in done.stdout and f"Hand in {SCRIPT}" in done.stdout
    refused = run(python, "verify", cwd=handout)
    assert refused.returncode == 2 and "Traceback" not in refused.stderr


def test_the_requirements_have_the_projects_ranges(tmp_path_factory):
    project = tomllib.loads((ENGINE.parent / "pyproject.toml").read_text())["project"]
    needed = set(requirements(released(tmp_path_factory) / NAME))
    assert needed - set(map(Requirement, project["dependencies"])) == {Requirement("notebook")}


def test_work_is_never_overwritten(tmp_path):
    release(ASSIGNMENT, tmp_path)
    release(ASSIGNMENT, tmp_path)  # the same again is no conflict
    (tmp_path / NAME / SCRIPT).write_text("# an evening's work")
    (tmp_path / NAME / "README.md").unlink()
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=f"{SCRIPT} exists and differs"):
        release(ASSIGNMENT, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "message"), [(SCRIPT, "grader build"), ("my try.py", "my try.py holds an answer to sgd")]
)
def test_a_worked_file_among_the_exercises_is_refused(course, tmp_path, name, message):
    (course.public / name).write_text(worked(sgd=RIGHT["sgd"]), "utf-8")
    with pytest.raises(UsageError, match=message):
        release(course, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_blank_lesson_under_an_old_name_is_left_out(course, tmp_path, files):
    for suffix in (".py", ".ipynb"):
        shutil.copy(course.skeleton.with_suffix(suffix), course.public / f"old{suffix}")
    (course.public / "plots.py").write_text("def show(): pass\n")
    assert f"Left out exercises/{NAME}/old.py" in "".join(release(course, tmp_path / "out"))
    assert contents(tmp_path / "out" / NAME).keys() == {*files, f"exercises/{NAME}/plots.py"}


def test_a_skeleton_older_than_its_lesson_is_refused(course, tmp_path):
    course.reference.write_text(course.reference.read_text("utf-8") + "# - One more thing.\n", "utf-8")
    with pytest.raises(UsageError, match="grader build"):
        release(course, tmp_path / "out")


def test_the_course_itself_is_no_place_for_a_handout(course):
    with pytest.raises(UsageError, match="lies inside"):
        release(course, course.public.parent)
