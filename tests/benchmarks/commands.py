"""Times the instructor's and the author's commands, whole, on small and large inputs. Run it when idle."""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from grader.author.demo import make_class
from grader.author.skeleton import as_notebook
from grader.course import BUNDLED, load_assignment
from grader.files import write_atomically, zip_bytes

GRADER = Path(sys.executable).with_name("grader")
NAME = "linreg-scratch"
DEMO, LARGE, COLUMNS = 30, 5000, 200


def run(*args):
    return subprocess.run([GRADER, *args], check=True, capture_output=True, text=True).stdout


def timed(what, *args):
    start = time.perf_counter()
    printed = run(*args)
    print(f"  {what:58} {time.perf_counter() - start:6.2f} s", flush=True)
    return printed


def authoring():
    timed("demo", "demo")
    timed("release", "release", NAME, "--out", "handout")
    timed("export gradescope", "export", "gradescope", NAME, "--out", "autograder.zip")
    timed("new", "new", "mine", "--course", "course")
    timed("build", "build", "--course", "course")
    timed("verify, the new assignment", "verify", "--course", "course")
    timed(f"verify, {NAME}", "verify", NAME)


def one_notebook():
    assignment = load_assignment(BUNDLED, NAME)
    bare, lesson = (as_notebook(*make_class(assignment, [], 1, 0, lesson)) for lesson in (False, True))
    heavy = json.loads(lesson)
    picture = {"image/png": base64.b64encode(os.urandom(75_000)).decode()}
    heavy["cells"].append({"cell_type": "code", "source": "", "outputs": [{"data": picture}] * 500})
    kinds = {"answers alone": bare, "whole lesson": lesson, "with 50 MB of plots": json.dumps(heavy)}
    for kind, text in kinds.items():
        write_atomically(Path(kind, "work.ipynb"), text)
        timed(f"grade one notebook, {kind}", "grade", NAME, f"{kind}/work.ipynb", "--out", f"{kind} out")
    timed("check that notebook", "check", f"{kind}/work.ipynb", "--assignment", NAME)


def write_graded_download(size):
    """A Moodle download of the demo's class, repeated. Its results are copied too, to save grading them."""
    works = sorted(Path("grader-demo/submissions").iterdir())
    files = {}
    for number in range(size):
        work = works[number % DEMO]
        files[f"Student {number}_{number}_assignsubmission_file/{work.name}"] = work.read_bytes()
        result = json.loads(Path("graded/students", work.stem, "result.json").read_bytes())
        result |= {"student": f"Student-{number}-{number}", "who": None}
        write_atomically(Path(f"out-{size}/students", result["student"], "result.json"), json.dumps(result))
    Path("download.zip").write_bytes(zip_bytes(files))


def write_csv(path, header, rows):
    Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]), "utf-8")


def gradebook(size):
    write_graded_download(size)
    out, people = f"out-{size}", [(f"Student {number}", number) for number in range(size)]
    grade = ("grade", NAME, "download.zip", "--out", out)
    run(*grade)
    assert "Graded 0 of" in timed(f"{size}: unchanged rerun, with JUnit", *grade, "--junit", "junit.xml")
    write_csv(f"{out}/adjustments.csv", ["student", "add points"], [(name, -1) for name, _ in people])
    timed(f"{size}: rerun with an adjustment for everybody", *grade)
    titles = [f"Lab {n} ({n})" for n in range(COLUMNS - 1)] + [f"{NAME} (999)"]
    rows = [(*person, *[7] * COLUMNS) for person in people]
    write_csv("canvas.csv", ["Student", "ID", *titles], [("Points Possible", "", *[10] * COLUMNS), *rows])
    rows = [(f"Participant {number}", name, "", 100) for name, number in people]
    write_csv("moodle.csv", ["Identifier", "Full name", "Grade", "Maximum Grade"], rows)
    for target, *sheet in ("canvas", "canvas.csv"), ("moodle", "moodle.csv"), ("moodle-feedback",):
        assert f": {size} " in timed(f"{size}: export {target}", "export", target, out, *sheet, "--out", "to")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print("\nOther commands")
        authoring()
        one_notebook()
        run("grade", NAME, "grader-demo/submissions", "--out", "graded")
        gradebook(DEMO)
        gradebook(LARGE)
