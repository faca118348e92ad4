"""Collects an assignment's checks with pytest, once, and runs them one at a time."""

import inspect
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

import pytest

from grader.checks import Student
from grader.course import Assignment, mention
from grader.errors import UsageError

UNUSED_PLUGINS = """cacheprovider capture debugging doctest faulthandler junitxml logging pastebin stepwise
    terminal threadexception unittest unraisableexception warnings"""
_STUDENT = pytest.StashKey[Student]()


@dataclass(frozen=True)
class Check:
    title: str
    weight: float
    item: pytest.Function

    @property
    def where(self) -> str:
        return _where(self.item)

    def run(self, student: Student) -> None:
        item = self.item
        if item._fixtureinfo.argnames == ("student",) and {*item.fixturenames} <= {"student", "request"}:
            item.obj(student)  # pytest's set-up would take as long as the check, only to pass this on
            return
        item.config.stash[_STUDENT] = student
        item._initrequest()
        try:
            item.ihook.pytest_runtest_setup(item=item)
            item.runtest()
        finally:
            item.ihook.pytest_runtest_teardown(item=item, nextitem=None)


class _Plugin:
    def __init__(self) -> None:
        self.items: list[pytest.Function] = []
        self.error: BaseException | None = None

    @pytest.fixture
    def student(self, request: pytest.FixtureRequest) -> Student:
        return request.config.stash[_STUDENT]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = [item for item in session.items if isinstance(item, pytest.Function)]

    def pytest_exception_interact(self, call: pytest.CallInfo[object]) -> None:
        self.error = self.error or (call.excinfo.value if call.excinfo else None)


def collect(assignment: Assignment, hidden: bool) -> dict[str, list[Check]]:
    """Each step's checks, in the order in which they are written."""
    folder, plugin = assignment.private if hidden else assignment.public, _Plugin()
    arguments = [f"-pno:{name}" for name in UNUSED_PLUGINS.split()]
    arguments += ["--collect-only", "--assert=plain", "--import-mode=importlib", "--disable-plugin-autoload"]
    arguments += ["-c", str(Path(__file__).with_name("pytest.ini")), f"--rootdir={assignment.course}"]
    arguments += [f"--confcutdir={assignment.course}"]
    if files := sorted(map(str, folder.glob("test_*.py"))):
        _make_importable(assignment.course)
        with _without_pytest_variables():
            status = pytest.main(arguments + files, plugins=[plugin])
        if status == pytest.ExitCode.INTERRUPTED and not plugin.error:
            raise KeyboardInterrupt
        if plugin.error or status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            cause = describe_fault(plugin.error, assignment.course) if plugin.error else folder
            raise UsageError(f"The checks could not be loaded: {cause}")
    checks: dict[str, list[Check]] = {step: [] for step in assignment.steps}
    for item in plugin.items:
        mark, title = item.get_closest_marker("step"), (inspect.getdoc(item.obj) or "").partition("\n")[0]
        if not mark or not title or not mark.args[1] > 0:
            raise UsageError(
                f"{_where(item)}: a check needs @step, a weight above 0, and a docstring as its title."
            )
        if mark.args[0] not in checks:
            raise UsageError(f"{_where(item)}: assignment.toml has no step '{mark.args[0]}'.")
        title += f" ({item.callspec.id})" if hasattr(item, "callspec") else ""
        checks[mark.args[0]].append(Check(title, mark.args[1], item))
    for step in (step for step, found in checks.items() if not found):
        raise UsageError(
            f"{mention(assignment.manifest, step)}: the step '{step}' has no checks in {folder}."
        )
    return checks


def describe_fault(error: BaseException, course: Path) -> str:
    """For the author: what a check raised, and at which of the course's lines."""
    while error.__cause__:
        error = error.__cause__
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    places += [(error.filename or "", error.lineno or 0)] if isinstance(error, SyntaxError) else []
    folders = tuple(str(course / part) for part in ("exercises", "solutions"))
    own = [f"{file}, line {line}: " for file, line in places if file.startswith(folders)]
    return f"{''.join(own[-1:])}{type(error).__name__}: {error}"


def _where(item: pytest.Function) -> str:
    return f"{item.path}, line {(item.reportinfo()[1] or 0) + 1}"


def _make_importable(course: Path) -> None:
    """Checks import exercises._shared and solutions._shared. The course itself stays off sys.path."""
    for package in ("exercises", "solutions"):
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
        spec = ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(course / package)]
        sys.modules[package] = module_from_spec(spec)


@contextmanager
def _without_pytest_variables() -> Iterator[None]:
    removed = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PYTEST_")}
    try:
        yield
    finally:
        os.environ.update(removed)
