"""Runs the author's own answers, the reference and the wrong samples, in sandboxes that no student gets."""

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property, lru_cache
from typing import Any

import psutil

from grader.checks.comparison import ReferenceFault
from grader.checks.failures import Failure, Raised
from grader.checks.rounding import is_nudged
from grader.course import Assignment
from grader.errors import Unreadable, UsageError
from grader.intake.loader import load
from grader.intake.outline import Outline
from grader.intake.program import Extent, Program
from grader.judge.conversation import Conversation
from grader.judge.data import Data
from grader.judge.extents import widened
from grader.judge.loading import Loading
from grader.judge.naming import Label, Outcomes, replay
from grader.judge.script import Script, derive_seed
from grader.judge.traces import may_leave_traces, plots
from grader.judge.wording import describe_stop
from grader.lessons.samples import Sample, load_samples, with_sample
from grader.sandbox.client import Sandbox, Stopped
from grader.sandbox.launch import Launcher
from grader.sandbox.wire import Load, Preload, Run

# `verify` holds the reference to a quarter of a step's time, so this limit only ends one that hangs.
REFERENCE_PATIENCE = 4
MEMORY_LEFT = 0.9  # of the limit, for a sandbox to be used again


class Bench:
    """A sandbox that is kept from one load to the next, as long as it is as good as new."""

    def __init__(self, launcher: Launcher, memory_mb: int, data: Data, is_lenient: bool = False) -> None:
        """If it `is_lenient`, what a script may have done to a library is no matter for that same script."""
        self._launcher, self._memory_mb, self._data = launcher, memory_mb, data
        self._sandbox: Sandbox | None = None
        self._has_traces, self._is_lenient = False, is_lenient
        self._script: Script | None = None
        self.is_reused = False

    def take(self, script: Script) -> Sandbox:
        is_harmless = self._is_lenient and script is self._script
        self.is_reused = (is_harmless or not (self._has_traces or plots(script))) and self._is_as_new()
        if not (self._sandbox and self.is_reused):
            self.close()
            self._sandbox = Sandbox(self._launcher, self._memory_mb, True, plots(script), self._data.files)
        self._script, self._has_traces = script, may_leave_traces(script)
        return self._sandbox

    def _is_as_new(self) -> bool:
        kept = self._sandbox
        if not (kept and kept.alive) or kept.has_changed_files:
            return False
        try:  # what earlier loads have left in memory counts against the limit
            room: float = kept.ceiling - kept.watched.memory_info().rss
        except psutil.Error:
            return False
        return room > MEMORY_LEFT * (self._memory_mb << 20)

    def close(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.close()


class Model:
    """One of the author's answers to a step, for one attempt. Its first request loads it."""

    def __init__(
        self, bench: Bench, program: Program, step: str, seed: int, seconds: float, names: set[str]
    ) -> None:
        """`names` are those that probes have asked for so far. It adds to them, which saves later loads."""
        self._bench, self._program, self._step = bench, program, step
        self._seed, self._seconds = seed, seconds
        self._names, self._extent = names, Extent(frozenset(names))
        self._conversation: Conversation | None = None
        self._asked: list[Run] = []

    def run(self, order: Run) -> Any:
        """As for a student, it is tried again with more of its file if it has missed something."""
        while True:
            try:
                reply = (self._conversation or self._start()).run(order)
                self._asked.append(order)
                return reply
            except Stopped as stop:
                self._conversation = None
                if stop.cause == "time" or not self._bench.is_reused:  # or else it gets a new sandbox
                    raise
            except Raised:
                if not self._widen():
                    raise

    def _start(self) -> Conversation:
        script = _script_of(self._program, self._step, self._extent)

        def converse() -> Conversation:
            self._conversation = Conversation(self._bench.take(script), self._program, script)
            return self._conversation

        preload = Preload([path for path in script.plan.imports if path != "torch"], [])
        load = Load(self._step, script.statements, script.plan.packages, derive_seed(self._seed))
        Loading(preload, load, self._seed, self._seconds, {}, is_patient=True).start(converse)
        assert self._conversation
        self._conversation.sandbox.allow(self._seconds)
        for order in self._asked:
            self._conversation.run(order)
        return self._conversation

    def _widen(self) -> bool:
        assert self._conversation
        script, problems = self._conversation.script, self._conversation.failed + self._conversation.problems
        self._extent = widened(self._extent, problems, script)
        if self._program.plan(self._step, extent=self._extent).statements == script.plan.statements:
            return False
        self._names |= self._extent.names
        self._conversation = None
        return True


@lru_cache(maxsize=256)  # it is the same for every student
def _script_of(program: Program, step: str, extent: Extent) -> Script:
    return Script(program.plan(step, extent=extent))


class Models:
    """Starts nothing until a check asks for it. Samples get a sandbox apart from the reference's."""

    def __init__(
        self, assignment: Assignment, launcher: Launcher, outline: Outline, reference: Program, data: Data
    ) -> None:
        self._assignment, self._outline, self._reference = assignment, outline, reference
        self._for_reference = Bench(launcher, assignment.memory_mb, data)
        self._for_nudges = Bench(launcher, assignment.memory_mb, data)
        self._for_samples = Bench(launcher, assignment.memory_mb, data)
        self._names: dict[str, set[str]] = {step: set() for step in assignment.steps}  # for the reference
        self._programs: dict[Sample, Program] = {}

    def reference(self, step: str, seed: int) -> "Reference":
        seconds = REFERENCE_PATIENCE * self._assignment.steps[step].seconds
        model = Model(self._for_reference, self._reference, step, seed, seconds, self._names[step])
        nudged = Model(self._for_nudges, self._reference, step, seed, seconds, self._names[step])
        return Reference(model, nudged, self._reference)

    def wrong_samples(self, step: str, seed: int, requests: list[Run]) -> Iterator[tuple[Label, Outcomes]]:
        """Each sample's outcomes are made as they are asked for, until the next sample is."""
        seconds = self._assignment.steps[step].seconds
        for sample in self._samples:
            if sample.step == step and not sample.right:
                model = Model(self._for_samples, self._program(sample), step, seed, seconds, set())
                yield sample.mistakes, replay(model.run, requests)

    def close(self) -> None:
        with closing(self._for_samples), closing(self._for_nudges):
            self._for_reference.close()

    @cached_property
    def _samples(self) -> list[Sample]:
        return load_samples(self._assignment)

    def _program(self, sample: Sample) -> Program:
        if sample not in self._programs:
            try:
                self._programs[sample] = load(with_sample(self._assignment, sample), self._outline)
            except Unreadable as error:
                raise UsageError(f"{sample.where}: this sample cannot be read: {error}") from None
        return self._programs[sample]


class Reference:
    """Whatever goes wrong in it is the author's fault, and must not look like a student's."""

    def __init__(self, model: Model, nudged: Model, program: Program) -> None:
        """Rounding is measured on a copy, so that the reference keeps its time and its state."""
        self._model, self._nudged, self._program = model, nudged, program

    def run(self, order: Run) -> Any:
        try:
            return (self._nudged if is_nudged(order) else self._model).run(order)
        except Raised as error:
            place = self._program.locate(error.problem.line)
            what = f"It raised {error}" + (f" ({place})" if place else "")
        except Failure as error:
            what = str(error)
        except Stopped as stop:
            what = describe_stop(stop)
        raise ReferenceFault(f"The reference fails on this check's input. {what}")
