"""Fills in the tables that Canvas and Moodle hand out, and packs Moodle's feedback zip."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader.errors import UsageError
from grader.files import write_atomically, zip_bytes
from grader.gradebook.adjustments_file import ADJUSTMENTS_FILE
from grader.gradebook.matching import Person, pair
from grader.gradebook.table import Table, fold, read_number, read_table, write_number, write_table
from grader.report.page import render_report
from grader.result import Result

_CANVAS_LOGINS = ("SIS User ID", "SIS Login ID", "Integration ID")
_CANVAS_ID = re.compile(r"\(\d+\)\s*$")  # ends the title of an assignment's column
_CANVAS_OWN = re.compile(
    r"^(student|lastname|firstname|section|root account)$|\bid$|(current|final) (score|points|grade)"
)
_MOODLE_LOGINS = ("Email address", "ID number", "Username")
_GROUPS_NEED_WORKSHEET = (
    "For a group assignment, export again with --worksheet: a group's number is no participant's."
)


def export_canvas(results: Sequence[Result], gradebook: Path, to: Path, column: str | None) -> list[str]:
    table = read_table(
        gradebook,
        lambda row: "id" in row and ("student" in row or "lastname" in row),
        "Student and ID, as a Canvas gradebook has",
    )
    target = _canvas_column(table, results, column)
    people, maximum = [], ""
    for number, row in table.rows:
        name = table.cell(row, "Student") or f"{table.cell(row, 'FirstName')} {table.cell(row, 'LastName')}"
        logins = [table.cell(row, title) for title in _CANVAS_LOGINS]
        if fold(name) == "points possible":
            maximum = row[target].strip()
        elif name.strip() or table.cell(row, "ID") or any(logins):
            people.append(Person(number, row, table.cell(row, "ID").removesuffix(".0"), name, logins))
    if not maximum:
        raise UsageError(
            f"{gradebook} has no Points Possible for '{table.header[target]}' to scale the grades to."
        )
    most = _maximum(maximum, f"{gradebook}: Points Possible")
    pairing = pair(results, people, "canvas")
    lines, filled, dropped = [], 0, set()
    for person, result in pairing.pairs.items():
        if result.score is None:
            lines.append(_fault(result))
            if not person.cells[target].strip():  # a blank would erase a grade given since the download
                dropped.add(person.number)
        elif fold(person.cells[target]) == "ex":
            lines.append(f"Not exported: {result.student} (excused in Canvas).")
        else:
            person.cells[target] = _written_like(result.score / result.max_score * most, maximum)
            filled += 1
    table.rows = [(number, row) for number, row in table.rows if number not in dropped]
    _write(to, _table_bytes(table), gradebook)
    summary = f"Wrote {to}: {filled} grades in '{table.header[target]}', out of {maximum}."
    return [summary, *lines, *pairing.unmatched]


def _canvas_column(table: Table, results: Sequence[Result], wanted: str | None) -> int:
    titles = [fold(title) for title in table.header]
    columns = [i for i, title in enumerate(titles) if _CANVAS_ID.search(title)]
    columns = columns or [i for i, title in enumerate(titles) if title and not _CANVAS_OWN.search(title)]
    names = {fold(wanted)} if wanted else {fold(n) for r in results[:1] for n in (r.title, r.assignment)}
    found = [i for i in columns if names & {titles[i], _CANVAS_ID.sub("", titles[i]).strip()}]
    if not found and not wanted:
        found = columns
    if len(found) != 1:
        choices = ", ".join(f"'{table.header[i]}'" for i in found or columns) or "none"
        raise UsageError(f"Choose the assignment's column with --column. {table.path} has: {choices}.")
    return found[0]


def export_moodle(results: Sequence[Result], worksheet: Path, to: Path) -> list[str]:
    table, people = _read_worksheet(worksheet)
    target = table.column("Grade")
    if target is None or table.column("Maximum Grade") is None:
        raise UsageError(
            f"{worksheet} needs the columns Grade and Maximum Grade: grade in points, not by a scale."
        )
    pairing = pair(results, people, "moodle")
    lines, filled = [], 0
    for person, result in pairing.pairs.items():
        if result.score is None:
            lines.append(_fault(result))
        elif fold(table.cell(person.cells, "Grade can be changed")) == "no":
            lines.append(f"Not exported: {result.student} (the grade is locked in Moodle).")
        else:
            maximum = table.cell(person.cells, "Maximum Grade")
            most = _maximum(maximum, f"{worksheet}, row {person.number}: Maximum Grade")
            if result.score > result.max_score:
                lines.append(f"Capped: {result.student} (Moodle skips a grade above the maximum).")
            person.cells[target] = _written_like(min(result.score / result.max_score, 1) * most, maximum)
            filled += 1
    _write(to, _table_bytes(table), worksheet)
    return [f"Wrote {to}: {filled} grades.", *lines, *pairing.unmatched]


def _read_worksheet(path: Path) -> tuple[Table, list[Person]]:
    table = read_table(
        path,
        lambda row: "identifier" in row and len(row) > 1,
        "Identifier and Grade. Download and upload the worksheet with Moodle's language set to English",
    )
    people = []
    for number, row in table.rows:
        participant = re.search(r"(?<!\d)\d+$", table.cell(row, "Identifier"))
        if participant:
            logins = [table.cell(row, title) for title in _MOODLE_LOGINS]
            name, group = table.cell(row, "Full name"), table.cell(row, "Group")
            people.append(Person(number, row, participant[0], name, logins, group))
    return table, people


def export_moodle_feedback(results: Sequence[Result], to: Path, worksheet: Path | None = None) -> list[str]:
    """Addresses each report by the download's participant number or, given a worksheet, by its rows."""
    if worksheet:
        pairing = pair(results, _read_worksheet(worksheet)[1], "moodle")
        addressed = [(person.name, person.lms_id, result) for person, result in pairing.pairs.items()]
        lines = pairing.unmatched
    else:
        addressed, lines = [], []
        for result in results:
            if (who := result.who) and who.lms == "moodle" and who.lms_id:
                addressed.append((who.name, who.lms_id, result))
            else:
                lines.append(f"Not exported: {result.student} (no participant number).")
        lines.append(_GROUPS_NEED_WORKSHEET)
    if not addressed:
        raise UsageError(
            "No result belongs to a Moodle participant. Grade Moodle's download, or add --worksheet."
        )
    pages = {}
    for name, number, result in addressed:
        # Moodle ends the name at the first "_", and skips one that starts with "." or "~".
        label = re.sub(r"[_/\\\x00-\x1f]", " ", name).lstrip(".~ ") or "Participant"
        page = render_report(result).encode(errors="replace")
        pages[f"{label}_{number}_assignsubmission_file/feedback.html"] = page
    _write(to, zip_bytes(pages), worksheet)
    return [f"Wrote {to}: {len(addressed)} reports.", *lines]


def _fault(result: Result) -> str:
    return f"Not exported: {result.student} (the grader failed; set a score in {ADJUSTMENTS_FILE})."


def _maximum(text: str, where: str) -> float:
    try:
        maximum = read_number(text)
    except ValueError as error:
        raise UsageError(f"{where}: {error}.") from None
    if maximum <= 0:
        raise UsageError(f"{where} is {text}, so every grade would be 0. Give the assignment points first.")
    return maximum


def _written_like(value: float, example: str) -> str:
    """An LMS reads numbers with the decimal mark that it wrote."""
    return write_number(value).replace(".", "," if re.search(r",\d*$", example) else ".")


def _table_bytes(table: Table) -> bytes:
    return write_table([table.header, *(row for _, row in table.rows)], table.separator, table.has_bom)


def _write(to: Path, content: bytes, source: Path | None) -> None:
    if to.name == ADJUSTMENTS_FILE or (source and to.exists() and to.samefile(source)):
        raise UsageError(f"--out would overwrite {to}, which is an input. Choose another name.")
    try:
        write_atomically(to, content)
    except (OSError, ValueError) as error:
        raise UsageError(f"{to} cannot be written: {error}.") from None
