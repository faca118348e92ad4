"""What a check has come to, as the judge reads it afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, count, islice

from grader.checks.comparison import Comparison
from grader.checks.failures import Failure, show
from grader.result import Chart
from grader.sandbox.arguments import unpack_arguments

PackedCall = tuple[tuple[str, ...], bytes]  # the names of the arguments, and their values


@dataclass
class Findings:
    """What one check has come to so far."""

    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    credit: tuple[float, str] | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    # The first comparison that failed. It is raised when the check ends, so that the later ones still run.
    mismatch: Failure | None = None
    # Packed, so that the report shows what was sent, whatever the check does to it afterwards.
    last_call: PackedCall | None = None
    given: bytes | None = None
    input_of_mismatch: str = ""
    given_by_chart: dict[str, bytes | None] = field(default_factory=dict)  # by the chart's title

    def charts_of_input(self) -> list[Chart]:
        """Without those that were drawn for another input than the one that the report shows."""
        return [chart for chart in self.charts if self.given_by_chart[chart.title] in (None, self.given)]

    def inputs(self) -> dict[str, object]:
        """What the check says that it gave, or else the arguments of its last call."""
        return _unpacked(self.given, self.last_call)

    def shown_input(self) -> str:
        return _shown(self.given, self.last_call if self.given is None else None)


def _unpacked(given: bytes | None, call: PackedCall | None) -> dict[str, object]:
    if given is not None:
        return dict(unpack_arguments(given))
    if not call:
        return {}
    arguments, keywords = unpack_arguments(call[1])
    return {**dict(zip(argument_names(call[0], len(arguments)), arguments, strict=True)), **keywords}


@lru_cache(maxsize=1)  # the search for a faulty line fails on one input again and again
def _shown(given: bytes | None, call: PackedCall | None) -> str:
    lines = (
        f"{name} = {show(value)}".replace("\n", "\n   " + " " * len(name))
        for name, value in _unpacked(given, call).items()
    )
    return "\n".join(lines)


def argument_names(parameters: Sequence[str], number: int) -> list[str]:
    return list(islice(chain(parameters, (f"args[{n}]" for n in count(len(parameters)))), number))
