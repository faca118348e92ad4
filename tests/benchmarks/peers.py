"""Times nbgrader or Otter on a folder of linreg-scratch notebooks, and prints one line of JSON.

Runs on Linux, in the environment of peers.txt. Setting up the course is not timed. The tool is imported once
and forked for each student, and gets one test per step: the fewest cells that can score steps.
"""

import argparse
import inspect
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from importlib.metadata import version
from pathlib import Path

import peer_checks

STEPS = [name.removeprefix("test_") for name in vars(peer_checks) if name.startswith("test_")]
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def cell(source, cell_type="code", **metadata):
    unrun = {"outputs": [], "execution_count": None} if cell_type == "code" else {}
    return {"cell_type": cell_type, "metadata": metadata, "source": source} | unrun


def save(path, cells, metadata=KERNEL):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    cells = [item | {"id": f"cell-{number}"} for number, item in enumerate(cells)]
    Path(path).write_text(
        json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
    )


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def student_cells(path):
    """The notebook's cells, less those that call our own checker."""
    cells = [cell("".join(item["source"]), item["cell_type"]) for item in read(path)["cells"]]
    return [item for item in cells if "step_checker" not in item["source"]]


def stub(step):
    return f"def {step}():\n    # BEGIN SOLUTION\n    ...\n    # END SOLUTION"


def check(step):
    return inspect.getsource(getattr(peer_checks, f"test_{step}")) + f"test_{step}({step})"


def in_forks(work, items, jobs):
    """Calls work(item) in a fork each. A failure ends the benchmark, whose time would mean nothing."""

    def wait():
        if os.wait()[1]:
            raise RuntimeError("The tool failed on a notebook.")

    for number, item in enumerate(items):
        if number >= jobs:
            wait()
        if os.fork() == 0:
            try:
                work(item)
                os._exit(0)  # a normal exit would wait for Otter's log listener
            except BaseException:
                traceback.print_exc()
                os._exit(1)
    for _ in items[:jobs]:
        wait()


def prepare_nbgrader(notebooks):
    role = {"schema_version": 3, "task": False, "grade": False, "locked": False, "solution": False}
    graded = role | {"grade": True, "locked": True, "points": 1}
    answers = [cell(stub(step), nbgrader=role | {"solution": True, "grade_id": step}) for step in STEPS]
    tests = [
        cell(
            f"### BEGIN HIDDEN TESTS\n{check(s)}\n### END HIDDEN TESTS",
            nbgrader=graded | {"grade_id": f"test_{s}"},
        )
        for s in STEPS
    ]
    save("source/linreg/linreg.ipynb", answers + tests)
    subprocess.check_call(["nbgrader", "generate_assignment", "linreg"])
    released = read("release/linreg/linreg.ipynb")["cells"]
    for student, cells in notebooks.items():
        for step, answer in zip(STEPS, released, strict=False):
            own = next(c for c in cells if c["cell_type"] == "code" and f"def {step}(" in c["source"])
            own["metadata"] = answer["metadata"]
        save(f"submitted/{student}/linreg/linreg.ipynb", cells + released[len(STEPS) :])


def grade_nbgrader(students, jobs):
    from nbgrader.api import Gradebook
    from nbgrader.converters import Autograde, GenerateFeedback
    from nbgrader.coursedir import CourseDirectory

    def autograde(student):
        Autograde(CourseDirectory(assignment_id="linreg", student_id=student)).start()

    def write_pages(share):  # many pages to a process, which then compiles its templates once
        others = ",".join(set(students) - set(share))
        GenerateFeedback(CourseDirectory(assignment_id="linreg", student_id_exclude=others)).start()

    in_forks(autograde, students, jobs)
    in_forks(write_pages, [students[first::jobs] for first in range(min(jobs, len(students)))], jobs)
    if len(list(Path("feedback").glob("*/linreg/linreg.html"))) != len(students):
        raise RuntimeError("nbgrader did not write every feedback page.")
    with Gradebook("sqlite:///gradebook.db") as gradebook:
        return {student: gradebook.find_submission("linreg", student).score for student in students}


def prepare_otter(notebooks):
    def block(name, *cells, settings=""):
        return [cell(f"# BEGIN {name}\n{settings}", "raw"), *cells, cell(f"# END {name}", "raw")]

    settings = {"generate": True, "export_cell": False, "tests": {"files": True, "ok_format": False}}
    cells = [cell(f"# ASSIGNMENT CONFIG\n{json.dumps(settings)}", "raw")]
    for step in STEPS:
        parts = block("SOLUTION", cell(stub(step))) + block("TESTS", cell(f"# HIDDEN\n{check(step)}"))
        cells += block("QUESTION", *parts, settings=f"name: {step}\npoints: 1")
    save("linreg.ipynb", cells)
    subprocess.check_call(["otter", "assign", "linreg.ipynb", "dist", "--no-run-tests"])
    released = read("dist/student/linreg.ipynb")
    for student, cells in notebooks.items():  # Otter needs its own first cell
        save(f"submitted/{student}/linreg.ipynb", [released["cells"][0], *cells], released["metadata"])


def grade_otter(students, jobs):
    import nbconvert.preprocessors  # noqa: F401  (or every fork would import it)
    import otter.run

    (autograder,) = Path.cwd().glob("dist/autograder/*.zip")
    folders = {student: Path.cwd() / "submitted" / student for student in students}

    def run(folder):
        otter.run.main(str(folder / "linreg.ipynb"), autograder=str(autograder), output_dir=str(folder))

    in_forks(run, list(folders.values()), jobs)
    tests = {student: read(folder / "results.json")["tests"] for student, folder in folders.items()}
    return {student: sum(test.get("score", 0) for test in tests[student]) for student in students}


TOOLS = {
    "nbgrader": ("nbgrader", prepare_nbgrader, grade_nbgrader),
    "otter": ("otter-grader", prepare_otter, grade_otter),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", choices=TOOLS, required=True)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("notebooks", type=Path, metavar="NOTEBOOKS_DIR")
    args = parser.parse_args()
    notebooks = {path.stem: student_cells(path) for path in sorted(args.notebooks.glob("*.ipynb"))}
    if not notebooks or args.jobs < 1:
        parser.error("It takes a folder with notebooks in it, and at least one job.")
    distribution, prepare, grade = TOOLS[args.tool]
    with (
        tempfile.TemporaryDirectory() as course,
        open(os.dup(1), "w") as answer,
        open(os.dup(2), "w") as errors,
    ):
        os.chdir(course)
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ.update(
            OMP_NUM_THREADS="1", IPYTHONDIR=f"{course}/ipython", JUPYTER_DATA_DIR=f"{course}/jupyter"
        )
        with open("log", "a") as log:  # both tools talk a lot
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        try:
            prepare(notebooks)
            start = time.perf_counter()
            scores = grade(list(notebooks), args.jobs)
            seconds = round(time.perf_counter() - start, 2)
        except Exception:
            print(Path("log").read_text()[-4000:], traceback.format_exc(), file=errors)
            sys.exit(1)
        facts = {
            "tool": args.tool,
            "version": version(distribution),
            "submissions": len(scores),
            "jobs": args.jobs,
        }
        print(
            json.dumps(facts | {"seconds": seconds, "max_score": len(STEPS), "scores": scores}), file=answer
        )


if __name__ == "__main__":
    main()
