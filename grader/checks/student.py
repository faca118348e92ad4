"""The `student` fixture: a check's only way to the code in the sandbox."""

import copy
import math
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, Self

import msgspec

from grader.checks.asking import Asker, parameters_of
from grader.checks.asking import Send as Send
from grader.checks.failures import show
from grader.checks.findings import argument_names
from grader.checks.observing import read_value
from grader.checks.probes import ship
from grader.checks.tolerance import Tolerance
from grader.errors import UsageError
from grader.result import Chart
from grader.sandbox.arguments import pack_arguments
from grader.sandbox.wire import Run, clip

MAX_CHARTS = 6


class Student(Asker):
    """What the author of a check may call."""

    def call(self, /, *arguments: object, **keywords: object) -> Any:
        """Calls the step's function on copies of the arguments."""
        request = Run(None, pack_arguments((arguments, keywords)))
        self.findings.last_call = (tuple(self._parameters), request.arguments)
        return self._send(request)

    def run(self, probe: Callable[..., object], /, *arguments: object, **keywords: object) -> Any:
        """Runs probe(code, *arguments) beside the student's code."""
        request = Run(ship(probe), pack_arguments((arguments, keywords)))
        self.findings.last_call = (parameters_of(probe), request.arguments)
        return self._send(request)

    def value(self) -> Any:
        """The value that the step assigns."""
        return self.run(read_value)

    def matches_reference(self, /, *arguments: object, **keywords: object) -> None:
        """Fails the check unless this call does what the reference's does. It may start with a probe."""
        probe = read_value if self._is_value and not arguments else None
        if arguments and isinstance(arguments[0], FunctionType):
            probe, arguments = arguments[0], arguments[1:]
        self._match(probe, arguments, keywords)

    def within(self, *, rtol: float | None = None, atol: float | None = None) -> Self:
        """The same student, whose comparisons with the reference have these tolerances."""
        if not all(each is None or 0 <= each < math.inf for each in (rtol, atol)):
            raise ValueError("A tolerance is a number from 0 up.")
        loosened = copy.copy(self)
        loosened._tolerance = Tolerance(rtol, atol)
        return loosened

    @property
    def reference(self) -> "Student":
        """The reference, with `call`, `run` and `value`."""
        return Student(self._ask_reference, self._parameters)

    def credit(self, fraction: float, why: str) -> None:
        """The check earns this part of its points, unless it fails. Of several parts, the lowest counts."""
        part = 0.0 if math.isnan(fraction) else min(max(float(fraction), 0.0), 1.0)
        if self.findings.credit is None or part < self.findings.credit[0]:
            self.findings.credit = part, clip(why)

    def given(self, /, **values: object) -> None:
        """What the report shows as the input, in place of the last call's arguments."""
        try:
            self.findings.given = pack_arguments(values)
        except UsageError:  # anything can be shown, also what cannot be sent
            self.findings.given = pack_arguments({name: show(value) for name, value in values.items()})

    def named(self, /, *arguments: object) -> dict[str, object]:
        """The arguments of a call, by the names that the answer gives its parameters."""
        return dict(zip(argument_names(self._parameters, len(arguments)), arguments, strict=True))

    def chart(self, build: Callable[..., Chart], *arguments: object) -> None:
        """Attaches build(*arguments) to the step. If that raises, there is just no chart."""
        with suppress(Exception):
            chart = msgspec.json.decode(msgspec.json.encode(build(*arguments)), type=Chart)
            others = [each for each in self.findings.charts if each.title != chart.title]
            self.findings.charts = [*others, chart][:MAX_CHARTS]
            self.findings.given_by_chart[chart.title] = self.findings.given

    def note(self, text: str) -> None:
        if clip(text) not in self.findings.notes:
            self.findings.notes.append(clip(text))
