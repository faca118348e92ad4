"""Collects an assignment's checks with pytest, once, and has pytest run each as often as it is asked."""

import copy
import inspect
import logging
import os
import sys
import traceback
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from typing import cast

import pytest
from _pytest.config import _prepareconfig
from _pytest.skipping import evaluate_skip_marks

from grader.checks import Student, step
from grader.checks.comparison import ReferenceFault
from grader.checks.failures import Failure
from grader.course import Assignment
from grader.errors import GraderFault, UsageError
from grader.judge.recorded import Replay
from grader.judge.script import derive_seed
from grader.judge.shared_state import COURSE_PACKAGES, SharedState
from grader.judge.uncollected import refuse_uncollected
from grader.manifest import mention
from grader.result import Cause
from grader.sandbox.client import Stopped
from grader.sandbox.libraries import seed_everything
from grader.sandbox.run_folder import run_folder

# They report, or keep files between runs.
UNUSED_PLUGINS = """cacheprovider doctest faulthandler junitxml pastebin stepwise terminal
    threadexception unraisableexception"""


@dataclass(frozen=True)
class Check:
    title: str
    weight: float
    item: pytest.Function
    is_first: bool  # of its step
    # pytest ends the fixtures that this does not share, so a class ends with its last check.
    then: pytest.Item | pytest.Collector | None

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def is_public(self) -> bool:
        return all(all(mark.args[2:]) for mark in self.item.iter_markers("step"))

    @property
    def where(self) -> str:
        return _where(self.item)


@dataclass
class Verdict:
    error: BaseException | None = None
    skipped: str | None = None  # the reason; a failure that `xfail` expects counts as a skip


class Suite:
    """A pytest session that stays open, so that a fixture lasts as long as its scope says."""

    def __init__(self, assignment: Assignment, hidden: bool, secret: str) -> None:
        folder, self._course = assignment.private if hidden else assignment.public, assignment.course
        self._plugin, self._shared = _Plugin(), SharedState(secret)
        self.failed_teardowns: set[str] = set()  # in this process, outside any check
        files = sorted(map(str, folder.glob("test_*.py")))
        _make_importable(assignment.course)
        seed_everything(derive_seed(secret))  # for what a file of checks draws as it is imported
        try:
            self._session = _start_session(assignment.course, files, [self._plugin, self._shared])
        except Exception as error:
            self._plugin.error = self._plugin.error or error
        if self._plugin.error:
            raise UsageError(
                f"The checks could not be loaded: {describe_fault(self._plugin.error, assignment.course)}"
            )
        items = _functions(self._session.items)
        refuse_uncollected(folder, items)
        self.replay = Replay(assignment) if assignment.records_checks and not hidden else None
        if self.replay:
            items = list(_replayed(self.replay, self._session))
        self.checks = _by_step(assignment, folder, items)
        _capture_logs_only_if_read(self._session, assignment)
        self._shared.remember(self._session)
        self._resources = ExitStack()
        self._temporary = self._resources.enter_context(run_folder())

    def run(self, check: Check, student: Student, seed: int, load_error: BaseException | None) -> Verdict:
        """A `load_error` fails the check as it starts, unless it is skipped."""
        if check.is_first:
            self._start_afresh(check)
        item, plugin = _unused_copy(check.item), self._plugin
        plugin.student, plugin.load_error, plugin.verdict = student, load_error, Verdict()
        seed_everything(seed)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=check.then)
        if isinstance(plugin.verdict.error, GraderFault | UsageError):
            raise plugin.verdict.error
        return Verdict(plugin.verdict.error) if plugin.verdict.error else plugin.verdict

    def skip_cause(self, check: Check) -> Cause:
        """For a check that is not run, since its step has been stopped."""
        return "skip" if _is_skipped_by_unittest(check.item) or evaluate_skip_marks(check.item) else ""

    def finish(self) -> None:
        """Ends the session in this process. Each forked judge has fixtures of its own."""
        config = self._session.config
        with self._reporting_teardown():
            self._session._setupstate.teardown_exact(None)
        with self._reporting_teardown():
            config.hook.pytest_sessionfinish(session=self._session, exitstatus=0)
        with self._reporting_teardown():
            config._ensure_unconfigure()

    def close(self) -> None:
        """For the process that made the suite, after those that it forked."""
        with self._resources:
            self.finish()

    def _start_afresh(self, check: Check) -> None:
        """A step's checks see nothing of what any did before, for this student or another."""
        # Forked judges would remove each other's tmp_path, if they shared pytest's folder for it.
        factory = vars(self._session.config)["_tmp_path_factory"]
        factory._given_basetemp = self._temporary / str(os.getpid())
        with self._reporting_teardown():
            # A step that was stopped has left its class open.
            self._session._setupstate.teardown_exact(cast(pytest.Item, check.item.getparent(pytest.Module)))
        for fixture, request in self._shared.spent_fixtures():
            with self._reporting_teardown():
                fixture.finish(request)
        self._shared.restore()

    @contextmanager
    def _reporting_teardown(self) -> Iterator[None]:
        """Outside a check, the verdicts are in, and no student is to blame."""
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # as pytest.fail raises
            cause = describe_fault(error, self._course)
            self.failed_teardowns.add(cause)
            print(
                f"grader: A teardown of the checks failed, which changes no score: {cause}", file=sys.stderr
            )


class _Plugin:
    student: Student
    verdict: Verdict

    def __init__(self) -> None:
        self.error: BaseException | None = None  # of collecting
        self.load_error: BaseException | None = None

    @pytest.fixture(name="student")
    def give_student(self) -> Student:
        return self.student

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[object]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            self.error = self.error or call.excinfo.value

    @pytest.hookimpl(specname="pytest_runtest_call", wrapper=True)
    def pytest_raise_mismatch(self) -> Generator[None, None, None]:
        """What a check does after a comparison has failed may fail for the same reason."""
        findings = self.student.findings
        try:
            yield
        except (ReferenceFault, GraderFault, UsageError):
            raise
        except (Exception, pytest.fail.Exception, pytest.skip.Exception):
            if not findings.mismatch:
                raise
        if findings.mismatch:
            raise findings.mismatch

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> None:
        if self.load_error and not _is_skipped_by_unittest(item):
            raise self.load_error

    # Not tryfirst: the plugin for unittest has to put a TestCase's failure into `call` before this.
    @pytest.hookimpl(specname="pytest_runtest_makereport")
    def pytest_report_without_traceback(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport:
        """pytest's own report reads and formats the source of each frame, which nobody would see."""
        assert call.when != "collect"
        report = pytest.TestReport(item.nodeid, item.location, {}, "passed", None, call.when)
        if call.excinfo:
            report.outcome = "skipped" if call.excinfo.errisinstance(pytest.skip.Exception) else "failed"
        return report

    @pytest.hookimpl(specname="pytest_runtest_makereport", wrapper=True, tryfirst=True)
    def pytest_keep_verdict(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield  # marks such as xfail have had their say by now
        error = call.excinfo.value if call.excinfo else None
        if isinstance(error, pytest.fail.Exception) and report.failed:
            error = Failure(error.msg or "")
        if report.skipped and not isinstance(error, Stopped | GraderFault | UsageError):
            self.verdict.skipped = getattr(report, "wasxfail", None) or getattr(error, "msg", None) or ""
        elif not report.passed:
            self.verdict.error = self.verdict.error or error or Failure(str(report.longrepr))
        elif call.when == "call":  # the check went on after a subtest that was skipped
            self.verdict.skipped = None
        return report


def _is_skipped_by_unittest(item: pytest.Function) -> bool:
    return any(getattr(part, "__unittest_skip__", False) for part in (item.cls, item.obj))


def _unused_copy(item: pytest.Function) -> pytest.Function:
    """pytest means an item to run once: it keeps `self`, and the marks that a run has added."""
    fresh = copy.copy(item)
    fresh.own_markers, fresh.user_properties = [*item.own_markers], [*item.user_properties]
    fresh.stash, fresh._report_sections = pytest.Stash(), []
    fresh.stash._storage.update(item.stash._storage)
    if item.instance is not None:
        fresh._instance = fresh._getinstance()  # type: ignore[no-untyped-call]
        fresh.obj = getattr(fresh.instance, item.originalname)
    fresh._initrequest()
    return fresh


def _start_session(course: Path, files: list[str], plugins: list[object]) -> pytest.Session:
    """As pytest.main does, up to the point where it would run the checks."""
    arguments = [f"-pno:{name}" for name in UNUSED_PLUGINS.split()]
    arguments += ["--capture=no", "--assert=plain", "--import-mode=importlib", "--disable-plugin-autoload"]
    arguments += [
        "-c",
        str(Path(__file__).with_name("pytest.ini")),
        f"--rootdir={course}",
        f"--confcutdir={course}",
    ]
    with _without_pytest_variables():
        config = _prepareconfig(arguments + files, plugins)
    session = pytest.Session.from_config(config)
    config._do_configure()
    config.hook.pytest_sessionstart(session=session)
    if files:
        config.hook.pytest_collection(session=session)
    return session


def _capture_logs_only_if_read(session: pytest.Session, assignment: Assignment) -> None:
    """Six times a check, pytest visits each of torch's loggers. Only `caplog` ever reads what it gathers."""
    folders = [assignment.public, assignment.private]
    folders += [folder.with_name("_shared") for folder in folders]
    files = [file for folder in folders for file in folder.rglob("*.py")]
    files += [Path(module.__file__ or "") for module in session.config.pluginmanager._conftest_plugins]
    is_asked_for = any("caplog" in item.fixturenames for item in _functions(session.items))
    if not is_asked_for and not any(b"caplog" in file.read_bytes() for file in files):
        session.config.pluginmanager.unregister(name="logging-plugin")
        logging.getLogger().addHandler(logging.NullHandler())


def _functions(items: list[pytest.Item]) -> list[pytest.Function]:
    for item in items:
        if not isinstance(item, pytest.Function):
            raise UsageError(
                f"{_where(item)}: '{item.name}' cannot be run, since a check has to be a function."
            )
    return cast(list[pytest.Function], items)


def _replayed(replay: Replay, session: pytest.Session) -> Iterator[pytest.Function]:
    for number, (check, function) in enumerate(replay.checks()):
        function.__doc__ = check.title
        item = pytest.Function.from_parent(session, name=f"recorded {number}", callobj=function)
        item.add_marker(step(check.step, check.weight))
        yield item


def _by_step(assignment: Assignment, folder: Path, items: list[pytest.Function]) -> dict[str, list[Check]]:
    """Each step's checks, in the order in which they are written."""
    checks: dict[str, list[Check]] = {name: [] for name in assignment.steps}
    for item in items:
        mark, title = item.get_closest_marker("step"), (inspect.getdoc(item.obj) or "").partition("\n")[0]
        if not mark or not title or not mark.args[1] > 0:
            raise UsageError(
                f"{_where(item)}: a check needs @step, a weight above 0, and a docstring as its title."
            )
        if mark.args[0] not in checks:
            raise UsageError(f"{_where(item)}: assignment.toml has no step '{mark.args[0]}'.")
        _ = item.location  # pytest keeps it, so no copy of the item reads the source again
        title += f" ({item.callspec.id})" if hasattr(item, "callspec") else ""
        earlier = checks[mark.args[0]]
        if earlier:
            earlier[-1] = replace(earlier[-1], then=item)
        earlier.append(Check(title, mark.args[1], item, not earlier, item.getparent(pytest.Module)))
    for name, found in checks.items():
        if not found:
            raise UsageError(
                f"{mention(assignment.manifest, name)}: the step '{name}' has no checks in {folder}."
            )
    return checks


def describe_fault(error: BaseException, course: Path) -> str:
    """For the author: what a check raised, and at which of the course's lines."""
    while inner := error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__:
        error = inner
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    places += [(error.filename or "", error.lineno or 0)] if isinstance(error, SyntaxError) else []
    folders = tuple(str(course / part) for part in COURSE_PACKAGES)
    own = [f"{file}, line {line}: " for file, line in places if file.startswith(folders)]
    return f"{''.join(own[-1:])}{type(error).__name__}: {error}"


def _where(item: pytest.Item) -> str:
    return f"{item.path}, line {(item.reportinfo()[1] or 0) + 1}"


def _make_importable(course: Path) -> None:
    """Checks import exercises._shared and solutions._shared. The course itself stays off sys.path."""
    for package in COURSE_PACKAGES:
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
