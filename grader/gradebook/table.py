"""Reads a CSV file as spreadsheets save it, and the numbers and dates in it."""

import codecs
import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from dateutil import parser

from grader.errors import UsageError

MAX_TABLE_MB = 50


@dataclass
class Table:
    path: Path
    separator: str
    has_bom: bool
    header: list[str]
    rows: list[tuple[int, list[str]]]  # the rows that hold anything, each with its number in a spreadsheet

    def __post_init__(self) -> None:
        self._columns = defaultdict(list)
        for index, title in enumerate(self.header):
            self._columns[fold(title)].append(index)

    def column(self, title: str) -> int | None:
        found = self._columns[fold(title)]
        if len(found) > 1:
            raise UsageError(f"{self.path} has {len(found)} columns named '{title}'. Keep one.")
        return found[0] if found else None

    def cell(self, row: list[str], title: str) -> str:
        index = self.column(title)
        return "" if index is None else row[index].strip()


def fold(text: str) -> str:
    """For comparing titles and names: letter case, spacing and underscores make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def read_table(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    """`is_header` gets a row's folded cells. Rows above the header are a title."""
    try:
        if path.stat().st_size > MAX_TABLE_MB * 2**20:
            raise UsageError(f"{path} is past the limit of {MAX_TABLE_MB} MB for a table.")
        content = path.read_bytes()
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    csv.field_size_limit(MAX_TABLE_MB * 2**20)  # a Moodle worksheet holds whole online texts
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        table = None
        try:
            for number, row in enumerate(reader, 1):
                if table is None and is_header([fold(cell) for cell in row]):
                    table = Table(path, separator, content.startswith(codecs.BOM_UTF8), row, [])
                elif table and "".join(row).strip():
                    if "".join(row[len(table.header) :]).strip():
                        raise UsageError(
                            f"{path}, row {number} has more cells than the header. "
                            f"Put quotes around a value that holds '{separator}'."
                        )
                    table.rows.append((number, (row + [""] * len(table.header))[: len(table.header)]))
        except csv.Error as error:
            if table:
                raise UsageError(f"{path}, row {number + 1} is not valid CSV: {error}.") from None
        if table:
            return table
    raise UsageError(f"{path} has no header row with {expected}.")


def write_table(rows: list[list[str]], separator: str = ",", bom: bool = True) -> bytes:
    """Without a byte order mark, Excel garbles every name that is not ASCII."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8", errors="replace")


def read_number(text: str) -> float:
    """Either decimal mark. Raises ValueError with the reason."""
    plain = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"\d{1,3}(,\d{3}\.|\.\d{3},)\d+", plain):  # as an LMS writes 1,000.00
        plain = re.sub("[.,]", "", plain, count=1)
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", plain):
        raise ValueError(f"'{text}' could be a decimal or thousands. Write it with at most two decimals")
    if not re.fullmatch(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)([eE][+-]?0*\d)?", plain):
        raise ValueError(f"'{text}' is not a number")
    return float(plain.replace(",", "."))


def write_number(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def read_deadline(text: str) -> datetime:
    """A date in any spelling that has one meaning; a day alone lasts until its end. Raises ValueError."""
    example = "Write it like 2026-10-03 23:59"
    if zone := re.search(r"\b(?!UTC\b|GMT\b|SAT\b|OCT\b|SEPT\b|AT\b)[A-Z]{1,3}T\b|(UTC|GMT) ?[+-]\d+", text):
        raise ValueError(
            f"the zone '{zone[0]}' is ambiguous. Give an offset such as +02:00, or use --timezone"
        )
    if not re.search(r"\d{4}", text):
        raise ValueError(f"'{text}' is not a date with a four-digit year. {example}")
    year_first = re.match(r"\s*\d{4}", text) is not None
    try:
        # What the text leaves open shows as a difference between two readings.
        one = parser.parse(text, default=datetime(2000, 1, 1, 0))
        other = parser.parse(text, default=datetime(2004, 3, 2, 23), dayfirst=not year_first)
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a date. {example}") from None
    if one.date() != other.date():
        raise ValueError(f"'{text}' could be more than one day. {example}")
    return one if one == other else one.replace(hour=23, minute=59, second=59)
