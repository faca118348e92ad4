"""Parses arguments and calls in. Each command imports its own code, so that the light ones start at once."""

import argparse
import dataclasses
import io
import math
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from grader.course import BUNDLED, ENGINE, Assignment, assignment_names, find_course, load_assignment
from grader.errors import GraderFault, UsageError
from grader.files import write_atomically
from grader.report.github import inert_log, publish
from grader.report.text import plain
from grader.result import Result

Arguments = argparse.Namespace
AddArgument = Callable[..., object]
DONE, FOUND_SOMETHING, WRONG_CALL, FAULT, INTERRUPTED, BROKEN_PIPE = 0, 1, 2, 3, 130, 141


def demo(args: Arguments) -> int:
    from grader.author.demo import write_class

    assignment = load_assignment(BUNDLED, args.assignment)
    write_class(assignment, args.out / "submissions")
    submissions, results = (args.out / "submissions").resolve(), args.out / "results"
    call = ["grade", assignment.name, str(submissions), f"--out={results}", f"--course={BUNDLED}"]
    return grade(_parser().parse_args(call), trusted=True)


def check(args: Arguments) -> int:
    from grader.student import check as student
    from grader.student.work import choose_assignment, work_folder

    assignment = choose_assignment(find_course(args.course), args.assignment, args.path, args.step)
    if args.watch:
        student.watch(assignment, args.path, args.step)
        return DONE
    with inert_log():
        result = student.check(assignment, args.path, args.step)
    status = _hand_to_ci([result], args, work_folder(args.path))
    unfinished = args.fail_under is None and any(step.status != "passed" for step in result.steps)
    return status or (FOUND_SOMETHING if unfinished else DONE)


def hint(args: Arguments) -> int:
    from grader.student.hint import hint
    from grader.student.work import choose_assignment

    hint(choose_assignment(find_course(args.course), args.assignment, None, args.step), args.step)
    return DONE


def grade(args: Arguments, trusted: bool = False) -> int:
    from grader.classroom.run import Options, grade_class, refuse_doubtful_course
    from grader.classroom.summary import summarise
    from grader.gradebook.late import LateOptions
    from grader.report.gradescope import render_results
    from grader.sandbox.launch import Policy

    assignment = _assignment(args)
    assignment = dataclasses.replace(assignment, memory_mb=args.memory_mb or assignment.memory_mb)
    if args.course is None and assignment.course != BUNDLED:
        refuse_doubtful_course(assignment.course, args.paths, args.student)
    policy = Policy("off" if args.no_sandbox else "preferred" if trusted else "required", args.sandbox_user)
    late = LateOptions(args.due, args.late_penalty, args.timezone)
    options = Options(args.jobs, policy, args.student, args.scheduler, late)
    outcome = grade_class(assignment, args.paths, args.out, options)
    _say(summarise(outcome, args.out))
    if args.gradescope_results:
        if len(outcome.results) != 1:
            raise UsageError("--gradescope-results takes one student's work; add --student NAME.")
        write_atomically(args.gradescope_results, render_results(outcome.results[0]))
    first = args.paths[0]
    return _hand_to_ci(outcome.results, args, first if first.is_dir() else first.parent)


def export(args: Arguments) -> int:
    from grader.author.autograder import build_autograder
    from grader.classroom.store import read_results
    from grader.gradebook import export
    from grader.gradebook.adjustments import refuse_unapplied

    if args.target == "gradescope":
        return _say(build_autograder(_assignment(args), args.out))
    results = read_results(args.results)
    refuse_unapplied(args.results, results)
    if args.target == "canvas":
        return _say(export.export_canvas(results, args.sheet, args.out, args.column))
    if args.target == "moodle":
        return _say(export.export_moodle(results, args.sheet, args.out))
    return _say(export.export_moodle_feedback(results, args.out, args.worksheet))


def release(args: Arguments) -> int:
    from grader.author.release import release

    return _say(release(_assignment(args), args.out))


def build(args: Arguments) -> int:
    from grader.author.skeleton import build

    return _say(f"Wrote {path}" for assignment in _assignments(args) for path in build(assignment))


def verify(args: Arguments) -> int:
    from grader.author.verify import verify

    sound = verify(_assignments(args), args.seeds, args.jobs, args.reference_only)
    return DONE if sound else FOUND_SOMETHING


def new(args: Arguments) -> int:
    from grader.author.new import new

    return _say(new(args.course or Path.cwd(), args.name))


def _assignment(args: Arguments) -> Assignment:
    return load_assignment(find_course(args.course), args.assignment)


def _assignments(args: Arguments) -> list[Assignment]:
    course = find_course(args.course)
    names = [args.assignment] if args.assignment else assignment_names(course)
    return [load_assignment(course, name) for name in names]


def _say(lines: Iterable[str], error: bool = False) -> int:
    with inert_log():
        for line in lines:
            print(plain(line), file=sys.stderr if error else sys.stdout)
    return DONE


def _hand_to_ci(results: Sequence[Result], args: Arguments, folder: Path) -> int:
    if args.junit:
        from grader.report.junit import render_junit

        write_atomically(args.junit, render_junit(results))
    publish(results, folder)
    scores = [result.score for result in results if result.score is not None]
    if len(scores) < len(results):
        return FAULT
    too_low = args.fail_under is not None and any(score < args.fail_under for score in scores)
    return FOUND_SOMETHING if too_low else DONE


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def number(text: str) -> float:
    """argparse shows this function's name: "invalid number value"."""
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m grader" if sys.argv[0].endswith("__main__.py") else "grader",
        description="A step-by-step autograder for PyTorch exercises.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND", title="commands")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    course, jobs, ci = (argparse.ArgumentParser(add_help=False) for _ in range(3))
    add: AddArgument = course.add_argument
    add("--course", type=Path, metavar="DIR", help="default: this folder, else the bundled course")
    add = jobs.add_argument
    add("--jobs", type=_count, default=cores, metavar="N", help="judges at once (default: all cores)")
    add = ci.add_argument
    add("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    add("--fail-under", type=number, metavar="SCORE", help="exit with 1 only if a score is below this")

    def command(run: Callable[..., int], text: str, *shared: argparse.ArgumentParser) -> AddArgument:
        subparser = commands.add_parser(run.__name__, help=text, description=text, parents=list(shared))
        subparser.set_defaults(run=run)
        return subparser.add_argument

    add = command(demo, "grade a generated sample class")
    add("--out", type=Path, default=Path("grader-demo"), metavar="DIR", help="default: grader-demo")
    add("--assignment", default="linreg-scratch", help="one of the bundled course (default: %(default)s)")

    add = command(check, "students: run the public checks, and see the next move", course, ci)
    add("path", nargs="?", type=Path, metavar="PATH", help="your script or notebook (default: found here)")
    add("--step", help="check only this step")
    add("--watch", action="store_true", help="check again at each save")
    add("--assignment", help="needed only if it cannot be told from your file")

    add = command(hint, "students: show the next hint", course)
    add("step", nargs="?", metavar="STEP", help="default: the first open step")
    add("--assignment", help="needed only if it cannot be told from your file")

    add = command(grade, "instructors: grade submissions with the hidden checks", course, jobs, ci)
    add("assignment", metavar="ASSIGNMENT")
    add("paths", nargs="+", type=Path, metavar="PATH", help="a file is a student; a folder or zip, a class")
    add("--out", type=Path, required=True, metavar="DIR", help="where the results go; a rerun resumes")
    add("--student", metavar="NAME", help="all PATHs are this one student's work")
    add("--due", metavar="WHEN", help="the deadline, such as '2027-03-01 23:59'; DIR keeps it until 'none'")
    add("--late-penalty", type=number, metavar="PERCENT", help="taken off for each day late")
    add("--timezone", metavar="ZONE", help="of times that name none, such as Europe/Paris")
    add("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    add("--memory-mb", type=_count, metavar="N", help="replaces the assignment's memory limit")
    add("--gradescope-results", type=Path, metavar="FILE", help="also write Gradescope's results.json")
    add("--sandbox-user", metavar="USER", help="as root without Landlock: run student code as this user")
    add("--no-sandbox", action="store_true", help="run student code unconfined, with all your rights")

    text = "instructors: write files for an LMS, or a Gradescope autograder"
    exporter = commands.add_parser("export", help=text, description=text)
    exporter.set_defaults(run=export)
    targets = exporter.add_subparsers(dest="target", required=True)
    for target, text in {
        "canvas": "fill in a downloaded Canvas gradebook",
        "moodle": "fill in a downloaded Moodle grading worksheet",
        "moodle-feedback": "zip the reports for Moodle's feedback upload",
        "gradescope": "build an autograder zip",
    }.items():
        add = targets.add_parser(target, help=text, description=text, parents=[course]).add_argument
        if target == "gradescope":
            add("assignment", metavar="ASSIGNMENT")
        else:
            add("results", type=Path, metavar="DIR", help="the --out folder of `grader grade`")
        if target in ("canvas", "moodle"):
            add("sheet", type=Path, metavar="CSV", help="as downloaded")
        if target == "moodle-feedback":
            add("--worksheet", type=Path, metavar="CSV", help="needed for group assignments")
        if target == "canvas":
            add("--column", metavar="TITLE", help="the assignment's column, if there are several")
        add("--out", type=Path, required=True, metavar="FILE")

    add = command(release, "instructors: write the students' handout", course)
    add("assignment", metavar="ASSIGNMENT")
    add("--out", type=Path, required=True, metavar="DIR")

    add = command(new, "authors: write a small working assignment to edit", course)
    add("name", metavar="NAME")

    add = command(build, "authors: generate the skeletons from the reference", course)
    add("assignment", nargs="?", metavar="ASSIGNMENT", help="default: all")

    add = command(verify, "authors: test the checks against the sample answers", course, jobs)
    add("assignment", nargs="?", metavar="ASSIGNMENT", help="default: all")
    add("--seeds", type=_count, default=1, metavar="N", help="repeat with N sets of random inputs")
    add("--reference-only", action="store_true", help="leave out the sample answers")
    return parser


def _run(args: Arguments) -> int:
    try:
        if args.run not in (check, hint) and not (ENGINE / "author").is_dir():
            raise UsageError("That command is for instructors. A handout has `check` and `hint`.")
        status: int = args.run(args)
        return status
    except UsageError as error:
        status, message = WRONG_CALL, str(error)
    except GraderFault as error:
        status, message = FAULT, str(error)
    except BrokenPipeError:  # as after `| head`: nobody is reading any more
        os._exit(BROKEN_PIPE)
    except OSError as error:
        cause = (f"{error.filename}: " if error.filename else "") + str(error.strerror or error)
        status, message = WRONG_CALL, f"{cause}. Put that right, and run the command again."
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "Stopped. The same command goes on from here."
    except Exception:
        status, message = FAULT, f"The grader broke; no work is to blame. Details:\n{traceback.format_exc()}"
    _say([f"grader: {message}"], error=True)
    return status


def main() -> NoReturn:
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="replace", line_buffering=True)
    status = _run(_parser().parse_args())
    for stream in streams:
        stream.flush()
    os._exit(status)  # all is written and closed; unloading torch would take another 0.4 s
