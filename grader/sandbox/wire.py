"""The messages between a judge and its sandbox. A reply is hostile input until it has been decoded here."""

import struct
from typing import Literal

import msgspec
from msgspec import Struct

from grader.intake.program import Statement
from grader.result import Cause
from grader.sandbox.facts import Facts
from grader.sandbox.packed import Packed

HEADER = struct.Struct("!I")  # the length of the message that follows
MAX_REPLY_BYTES = 8 * 2**20
MAX_TEXT = 2000
MAX_CALLERS = 20
STUDENT_FILE = "<submission>"  # the file name in the student's frames
PROBE_FILE = "<probe>"


class Settings(Struct, frozen=True):
    """All that a template is told."""

    folder: str  # holds the scratch folders
    warm: tuple[str, ...]
    memory_mb: int
    confine: bool
    imitate: bool  # without walls, refuse all the same what they would
    user: str | None
    readable: list[str]
    hide: list[str]  # what lies inside `readable`, and yet must not be read


class Problem(Struct):
    kind: str
    text: str
    line: int = 0  # the student's innermost line, if the traceback has one
    needed: bool = False  # a top-level statement failed, and the answer then missed what it defines
    cause: Cause = ""
    subject: str = ""  # the package or file that the cause is about
    missing: str = ""  # the global name that was not found
    callers: list[int] = []  # the student's other lines in the traceback, the outermost first
    facts: Facts | None = None


class StandIn(Struct):
    statements: list[Statement]
    packages: dict[str, str]
    module: str  # the one that holds the step
    parameters: dict[str, str]  # the student's names, in order, to the reference's ("" for none)
    signature: str  # the student's, for its defaults


class Preload(Struct, tag=True):
    """Import these libraries, which is not the answer's own time."""

    imports: list[str]
    absent: list[str]  # packages to treat as not installed


class Load(Struct, tag=True):
    step: str
    statements: list[Statement]
    packages: dict[str, str]
    seed: int
    stand_ins: dict[str, StandIn] = {}
    stopped: dict[int, Problem] = {}  # by index, statements that are not to be tried again
    forbid: tuple[str, ...] = ()
    earlier_steps: list[str] = []  # what these call is not this step's doing


class Execute(Struct, tag=True):
    """Run the loaded statements before this index. Each that may take time gets a request of its own."""

    until: int


class Probe(Struct, frozen=True):
    code: bytes  # marshalled
    modules: dict[str, str]  # its global names, each with a "module:attribute" to import
    probes: dict[str, "Probe"]
    defaults: bytes = b""  # from pack_arguments, if it has any


class Run(Struct, tag=True):
    probe: Probe | None  # None calls the step itself
    arguments: bytes  # the positional ones and the keywords, from pack_arguments
    seed: int | None = None  # at the start of each check


Order = Preload | Load | Execute | Run


class Request(Struct):
    order: Order
    token: int = 0  # random, and repeated in the reply: bytes that an answer writes itself lack it


class Breach(Struct):
    """The answer broke a rule, which costs the whole step."""

    cause: Literal["forbidden", "reach"]
    line: int
    used: str = ""
    rule: str = ""


class Reply(Struct):
    token: int = 0
    value: Packed = None
    problem: Problem | None = None
    output: str = ""
    changed_state: bool = False  # whether grad mode or the default dtype was left changed
    has_warned: bool = False
    ran: list[str] = []  # the other steps that have run so far
    failed: list[Problem] = []  # of top-level statements
    breach: Breach | None = None


class BadData(Exception):
    """A value that is past a limit, or not well formed."""


def frame(message: Struct) -> bytes:
    payload = msgspec.msgpack.encode(message)
    return HEADER.pack(len(payload)) + payload


_requests = msgspec.msgpack.Decoder(Request)
_replies = msgspec.msgpack.Decoder(Reply)


def decode_request(payload: bytes) -> Request:
    request: Request = _requests.decode(payload)
    return request


def decode_reply(payload: bytes | bytearray) -> Reply:
    try:
        return _replies.decode(payload)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise BadData("It is not in the form that the grader reads.") from None


def clip(text: str, limit: int = MAX_TEXT) -> str:
    """Short, and free of the lone surrogates that no encoder takes."""
    return str.encode(text[:limit], errors="replace").decode()
