"""What the loader makes of a submission.

All cells and helper files share one run of line numbers, which `Program.locate` turns back into places.
"""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from grader.result import Code, Place


class Statement(Struct, frozen=True):
    """A top-level statement that compiles alone."""

    line: int
    source: str
    binds: tuple[str, ...] = ()  # "*" for a star import
    step: str = ""  # the step that it defines: a stand-in or spy goes here
    module: str = ""  # the helper module that it belongs to


@dataclass(frozen=True)
class Signature:
    text: str  # as in "sgd(params, lr, batch_size)"
    positional: tuple[str, ...]
    required: int
    variadic: bool


@dataclass(frozen=True)
class Answer:
    state: Literal["written", "missing", "stub", "broken"]
    code: Code | None = None
    signature: Signature | None = None
    syntax_error: str = ""  # when broken: the message, then the line and a caret
    error_place: Place | None = None
    notes: list[str] = field(default_factory=list)
    uses: frozenset[str] = frozenset()  # other steps that it reaches, directly or not
    # The dotted name of each imported thing that its code reaches without passing through another step.
    imported: dict[str, Place] = field(default_factory=dict)
