"""Pairs results with the rows of an LMS's table. In doubt it pairs nothing, and says why."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.gradebook.table import fold
from grader.result import Result, Student


@dataclass(eq=False)
class Person:
    """A row of the LMS's table."""

    number: int
    cells: list[str]
    lms_id: str
    name: str
    logins: list[str]  # e-mail, login, student number
    group: str = ""


@dataclass
class Pairing:
    pairs: dict[Person, Result] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)  # lines to print, about either side


def pair(results: Sequence[Result], people: Sequence[Person], lms: str) -> Pairing:
    index = _Index(people, results, lms)
    found = [(result, *index.find(result.submitter)) for result in results]
    wanted = Counter(person for _, rows, _ in found for person in rows)
    pairing = Pairing()
    for result, rows, why in found:
        if any(wanted[person] > 1 for person in rows):
            rows, why = [], f"another submission also fits row {rows[0].number}"
        pairing.pairs |= dict.fromkeys(rows, result)
        if not rows:
            pairing.unmatched.append(f"Not exported: {result.student} ({why}).")
    pairing.unmatched += [
        f"No result for row {person.number}: {person.name or person.lms_id}."
        for person in people
        if person not in pairing.pairs
    ]
    return pairing


class _Index:
    def __init__(self, people: Sequence[Person], results: Sequence[Result], lms: str) -> None:
        self.lms = lms
        self.rows: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in people:
            keys = {("id", person.lms_id), ("name", _name(person.name)), ("group", _name(person.group))}
            for key in keys | {("login", login.casefold()) for login in person.logins}:
                if key[1]:
                    self.rows[key].append(person)
        self.names = Counter(_name(result.submitter.name or result.submitter.id) for result in results)

    def find(self, who: Student) -> tuple[list[Person], str]:
        """The rows that get this student's grade, or else why none does."""
        name = _name(who.name or who.id)
        if who.lms == self.lms:
            if self.rows["group", name] and self.names[name] == 1:
                return self.rows["group", name], ""
            rows = [person for person in self.rows["id", who.lms_id] if self._may_be(who, person)]
        else:
            # Another LMS's own numbers mean nothing here, but Gradescope's is the student number.
            logins = [who.email, who.id, who.lms_id if who.lms == "gradescope" else ""]
            keys = [("login", login.casefold()) for login in logins]
            keys += [("id", who.id)] * (self.lms == "canvas" and not who.lms)
            rows = list(dict.fromkeys(person for key in keys for person in self.rows[key]))
            if not rows:
                rows = self.rows["name", name]
                if len(rows) == 1 and (self.names[name] > 1 or _has_other_email(rows[0], who)):
                    return [], f"row {rows[0].number} has this name, but may be a namesake's"
        if len(rows) > 1:
            return [], f"it fits rows {' and '.join(str(person.number) for person in rows[:5])}"
        return rows, "no row fits"

    def _may_be(self, who: Student, person: Person) -> bool:
        """A Moodle group's folder has the group's number, which may also be some participant's."""
        name = _name(who.name)
        return self.lms != "moodle" or _name(person.name) in name or name == "participant"


def _name(text: str) -> str:
    """The same for "Okafor, Zoë" and "zoë-okafor"."""
    last, _, first = text.partition(",")
    return re.sub(r"""[\s.,'"&`-]""", "", fold(f"{first} {last}"))


def _has_other_email(person: Person, who: Student) -> bool:
    return bool(who.email) and any("@" in login for login in person.logins)
