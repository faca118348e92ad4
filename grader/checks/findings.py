"""What a check has come to, as the judge reads it afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice

from grader.checks.comparison import Comparison
from grader.checks.failures import Failure, show
from grader.result import Chart
from grader.sandbox.arguments import unpack_arguments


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
    last_call: tuple[Sequence[str], bytes] | None = None
    given: bytes | None = None
    input_of_mismatch: str = ""
    given_by_chart: dict[str, bytes | None] = field(default_factory=dict)  # by the chart's title

    def charts_of_input(self) -> list[Chart]:
        """Without those that were drawn for another input than the one that the report shows."""
        return [chart for chart in self.charts if self.given_by_chart[chart.title] in (None, self.given)]

    def inputs(self) -> dict[str, object]:
        """What the check says that it gave, or else the arguments of its last call."""
        if self.given is not None:
            return dict(unpack_arguments(self.given))
        if not self.last_call:
            return {}
        arguments, keywords = unpack_arguments(self.last_call[1])
        names = argument_names(self.last_call[0], len(arguments))
        return {**dict(zip(names, arguments, strict=True)), **keywords}

    def shown_input(self) -> str:
        lines = (
            f"{name} = {show(value)}".replace("\n", "\n   " + " " * len(name))
            for name, value in self.inputs().items()
        )
        return "\n".join(lines)


def argument_names(parameters: Sequence[str], number: int) -> list[str]:
    return list(islice(chain(parameters, (f"args[{n}]" for n in count(len(parameters)))), number))
