"""The judge's side of the `student` fixture: it asks the answer and the reference, and compares them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from grader.checks.comparison import Call, Comparison, first_difference, is_blank, read_outcome, refuse_opaque
from grader.checks.failures import Raised
from grader.checks.findings import Findings, argument_names
from grader.checks.observing import Outcome, observer
from grader.checks.rounding import measure_rounding
from grader.checks.tolerance import Tolerance
from grader.errors import UsageError
from grader.sandbox.arguments import pack_arguments
from grader.sandbox.wire import Run

Send = Callable[[Run], Any]
NO_REFERENCE = (
    "A public check cannot use the reference, which students do not have. "
    "Write the comparison as a hidden check, and remove test_public.py: `grader build` then records it."
)


class Asker:
    """Each check gets its own. `seeds` gives one for each comparison, by its number."""

    def __init__(
        self,
        send: Send,
        parameters: Sequence[str],
        to_reference: Send | None = None,
        seeds: Callable[[int], int] = int,
        is_value: bool = False,
    ) -> None:
        self._send, self._parameters, self._to_reference = send, parameters, to_reference
        self._seeds, self._is_value, self._tolerance = seeds, is_value, Tolerance()
        self.findings = Findings()

    def delegate(
        self, function: Callable[..., None], arguments: Sequence[Any], keywords: dict[str, Any]
    ) -> None:
        """Makes a call that `build` would record."""
        function(self, *arguments, **keywords)

    def make_call(
        self, probe: Callable[..., Any] | None, arguments: Sequence[object], keywords: dict[str, object]
    ) -> Call:
        names = argument_names(parameters_of(probe) if probe else self._parameters, len(arguments))
        packed, seed = pack_arguments((arguments, keywords)), self._seeds(len(self.findings.comparisons))
        return Call(
            observer(probe), packed, seed, self._tolerance, [*names, *keywords], bool(probe), self._is_value
        )

    def compare(self, call: Call, right: Outcome) -> None:
        findings, outcome = self.findings, None
        findings.last_call = tuple(call.names), call.arguments
        # It stays like this if the reply cannot be read.
        findings.comparisons.append(Comparison(call, right, None, has_failed=True))
        try:
            outcome = read_outcome(self._send(call.request(right)))
            failure = first_difference(call, right, outcome)
            if failure and self._to_reference and not is_blank(outcome):
                call = replace(call, rounding=measure_rounding(call, right, self._to_reference))
                failure = first_difference(call, right, outcome)
        except Raised as error:
            failure = error
        findings.comparisons[-1] = Comparison(call, right, outcome, has_failed=failure is not None)
        if failure and not findings.mismatch:
            findings.mismatch, findings.input_of_mismatch = failure, findings.shown_input()

    def _match(
        self, probe: Callable[..., Any] | None, arguments: Sequence[object], keywords: dict[str, object]
    ) -> None:
        call = self.make_call(probe, arguments, keywords)
        right = read_outcome(self._ask_reference(call.request(None)))
        refuse_opaque(right)
        self.compare(call, right)

    @property
    def _ask_reference(self) -> Send:
        if self._to_reference is None:
            raise UsageError(NO_REFERENCE)
        return self._to_reference


def parameters_of(probe: Callable[..., object]) -> tuple[str, ...]:
    return probe.__code__.co_varnames[1 : probe.__code__.co_argcount]
