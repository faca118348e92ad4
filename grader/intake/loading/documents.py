"""Reads the bytes of a script or notebook as cells of text."""

import re
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

import msgspec

from grader.errors import Unreadable
from grader.intake.loading import marimo, markdown
from grader.intake.loading.memo import Memo
from grader.intake.submission import is_markdown, is_work

MAX_FILE_MB = 128
MAX_CELLS = 10_000
MAX_CODE_CHARACTERS = 500_000

_JSON = re.compile(rb'\s*\{\s*(?:"|<{7}|\Z)')
_HEADING = re.compile(r"(?:def|class)[ \t]++(\w+)")
_TARGET = re.compile(r"[\n,][ \t(]*+(\w++)[ \t)]*+(?=[=:,])")
# Python's json module writes these two, and msgspec refuses them. The line break cannot be inside a string.
_NOT_A_NUMBER = re.compile(rb" (?:NaN|-?Infinity)(?=,?\r?\n)")
_HALF_A_PAIR = re.compile(rb"(\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_PICTURE = re.compile(r"\(data:image/\w+;base64,[\w+/=]+\)")  # in the text cells of Colab's export
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_WEB_PAGE = "{file} is a web page (HTML), which cannot be run."
_EXPORTS = {b"%pdf": "{file} is a PDF, which cannot be run.", b"<!doctype": _WEB_PAGE, b"<html": _WEB_PAGE}
HAND_IN = "Hand in the notebook (.ipynb) or script (.py) itself."


@dataclass(frozen=True)
class CodeCell:
    number: int | None  # None for a script
    text: str
    is_code: bool = True


@dataclass(frozen=True)
class Document:
    file: str
    cells: list[CodeCell]

    def __post_init__(self) -> None:
        if len(self.code) > MAX_CODE_CHARACTERS:
            raise Unreadable(
                f"{self.file} has more than {MAX_CODE_CHARACTERS:,} characters of code, the limit."
            )
        if all(marker in f"\n{self.code}" for marker in ("\n<<<<<<< ", "\n>>>>>>> ")):
            raise _conflict(self.file)

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.text for cell in self.cells if cell.is_code)

    @cached_property
    def names(self) -> set[str]:
        """Those that it seems to define, judged from its text."""
        return {name for cell in self.cells for name in _names_in(cell.text, cell.is_code)}


@Memo
def _names_in(text: str, is_code: bool) -> set[str]:
    names = {found[1] for found in _HEADING.finditer(text)}
    if is_code:  # the size of a text cell has no limit of its own
        names.update(_TARGET.findall(f"\n{text}"))
    return names


class _JsonCell(msgspec.Struct):
    """Fields that are not named here, such as outputs, are skipped without being built."""

    cell_type: str
    source: str | list[str] | None = None
    input: str | list[str] | None = None  # the code in format 3


class _Worksheet(msgspec.Struct):
    cells: list[_JsonCell]


class _Notebook(msgspec.Struct):
    cells: list[_JsonCell] | None = None
    worksheets: list[_Worksheet] = []  # format 3


def clean(text: str) -> str:
    """With one kind of line end, and nothing that the compiler or UTF-8 refuses outright."""
    return _NOT_TEXT.sub("\ufffd", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def read_document(path: str, data: bytes) -> Document:
    """The content says which kind it is, since files get renamed."""
    file, data = clean(path), data.removeprefix(b"\xef\xbb\xbf")
    if len(data) > MAX_FILE_MB * 2**20:
        raise Unreadable(f"{file} is larger than {MAX_FILE_MB} MB, the limit.")
    if not data or data.isspace():
        raise Unreadable(f"{file} is empty.")
    refuse_export(file, data)
    named_notebook = file.lower().endswith(".ipynb")
    if is_markdown(file) and not is_work(file, data) and b"\0" not in data:  # UTF-16 is named below
        raise Unreadable(f"{file} is a Markdown file, not a Python notebook. {HAND_IN}")
    if _JSON.match(data) or (named_notebook and (b"cell_type" in data or b"def " not in data)):
        return Document(file, _notebook_cells(file, data))
    try:
        text = decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        text = ""
    if text.count("\0") * 10 >= len(text):
        raise Unreadable(f"{file} cannot be decoded as text. Save it as UTF-8.")
    return Document(file, _text_cells(file, clean(_PICTURE.sub("", text))))


def refuse_export(file: str, data: bytes) -> None:
    start = data[:256].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    for magic, message in _EXPORTS.items():
        if start.startswith(magic):
            raise Unreadable(f"{message.format(file=file)} {HAND_IN}")


def _text_cells(file: str, text: str) -> list[CodeCell]:
    if is_markdown(file):
        return [CodeCell(None, markdown.as_script(file, text))]
    if len(text) <= MAX_CODE_CHARACTERS and marimo.is_marimo(text):
        return [CodeCell(number, code) for number, code in marimo.cells(file, text)]
    return [CodeCell(None, text)]


def _notebook_cells(file: str, data: bytes) -> list[CodeCell]:
    if data.count(b'"cell_type"') > MAX_CELLS:
        raise Unreadable(f"{file} has more than {MAX_CELLS:,} cells, the limit.")
    try:
        try:
            notebook = msgspec.json.decode(data, type=_Notebook)
        except msgspec.DecodeError:
            data = _HALF_A_PAIR.sub(lambda found: found[1] or rb"\ufffd", _NOT_A_NUMBER.sub(b" 0", data))
            notebook = msgspec.json.decode(data, type=_Notebook)
        cells = notebook.cells or [cell for sheet in notebook.worksheets for cell in sheet.cells]
        if not cells:
            raise Unreadable(f"{file} is empty: it has no cells.")
        return [
            CodeCell(number, clean("".join(cell.input or cell.source or "")), cell.cell_type == "code")
            for number, cell in enumerate(cells, 1)
        ]
    except RecursionError:
        raise Unreadable(f"{file} is nested deeper than the limit of the JSON reader.") from None
    except UnicodeError:
        raise Unreadable(f"{file} cannot be decoded as text. Save it as UTF-8.") from None
    except msgspec.DecodeError as error:
        if b"\n=======" in data and b"<<<<<<< " in data:
            raise _conflict(file) from None
        raise Unreadable(f"{file} is damaged or cut short, and is not a valid notebook ({error}).") from None


def _conflict(file: str) -> Unreadable:
    return Unreadable(
        f"{file} holds merge-conflict markers (<<<<<<<). Resolve the conflict and save it again."
    )
