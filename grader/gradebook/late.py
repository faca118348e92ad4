"""The late policy, kept in the output folder so that a rerun without its options keeps the penalties."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from grader.errors import UsageError
from grader.files import write_atomically
from grader.gradebook.dates import read_deadline
from grader.gradebook.numbers import write_number
from grader.result import Submitter

POLICY_FILE = "late-policy.json"
DAY = timedelta(days=1)
Extension = datetime | timedelta  # a new deadline, or time added to the class's
# Each for no day, for one, and for any other number.
BY_TIME = (
    "On time: handed in {handed_in}, due {due}.",
    "1 day late: handed in {handed_in}, due {due}.",
    "{days} days late: handed in {handed_in}, due {due}.",
)
WITH_EXTENSION = (
    "On time: handed in {handed_in}, due {due} with the extension.",
    "1 day late: handed in {handed_in}, due {due} with the extension.",
    "{days} days late: handed in {handed_in}, due {due} with the extension.",
)
BY_INSTRUCTOR = (
    "On time: as set by the instructor.",
    "1 day late: as set by the instructor.",
    "{days} days late: as set by the instructor.",
)


@dataclass(frozen=True)
class LateOptions:
    """As typed on the command line. None keeps what the folder has; "none" as `due` clears the policy."""

    due: str | None = None
    percent_per_day: float | None = None
    timezone: str | None = None


@dataclass(frozen=True)
class Lateness:
    days: float = 0
    text: str = ""  # for the student
    doubt: str = ""  # for the instructor


@dataclass(frozen=True)
class LatePolicy:
    due: datetime | None = None
    percent_per_day: float = 0
    timezone: str | None = None

    def save(self, out: Path) -> None:
        if self == LatePolicy():
            (out / POLICY_FILE).unlink(missing_ok=True)
        else:
            write_atomically(out / POLICY_FILE, msgspec.json.encode(self))

    def lateness(self, who: Submitter, extension: Extension | None) -> Lateness:
        if self.due is None and not self.percent_per_day:
            if who.marked_late:
                return Lateness(text="Marked late in the download; no late policy is set.")
            return Lateness()
        due = extension if isinstance(extension, datetime) else self.due
        if due and isinstance(extension, timedelta):
            due += extension
        if who.submitted and due:
            # A deadline covers its whole minute, as clocks and some downloads show no seconds.
            late_by = self._instant(who.submitted, due) - self._instant(due, who.submitted).replace(second=0)
            days = max(0, (late_by - timedelta(minutes=1)) // DAY + 1)
            if not days and extension is None:
                return Lateness()
            forms = BY_TIME if extension is None else WITH_EXTENSION
            return self.charge(days, forms, handed_in=self._shown(who.submitted), due=self._shown(due))
        if who.marked_late and extension is not None:
            doubt = "marked late, and the download has no time to hold against the extension; no penalty."
            return Lateness(0, "Marked late, with an extension: no penalty.", doubt)
        if who.marked_late:
            text = self._with_rule("1 day late: marked late in the download, which gives no time.")
            doubt = "marked late with no time, so counted as one day." if self.percent_per_day else ""
            return Lateness(1, text, doubt)
        if who.by_hand:
            return Lateness(doubt="cannot be told, since the work did not come in the download; no penalty.")
        if who.lms == "canvas":  # which marks all late work
            return Lateness()
        missing = "no --due was given" if who.submitted else "the download has no time or late marker"
        return Lateness(doubt=f"cannot be told, since {missing}; no penalty.")

    def charge(self, days: float, forms: tuple[str, str, str], **blanks: str) -> Lateness:
        on_time, one_day, other = (form.format(days=write_number(days), **blanks) for form in forms)
        if not days:
            return Lateness(0, on_time)
        return Lateness(days, self._with_rule(one_day if days == 1 else other))

    def _with_rule(self, text: str) -> str:
        percent = self.percent_per_day
        return f"{text} Each day costs {write_number(percent)}% of the maximum." if percent else text

    def _instant(self, time: datetime, other: datetime) -> datetime:
        if time.tzinfo is None and self.timezone:
            time = time.replace(tzinfo=ZoneInfo(self.timezone))
        elif time.tzinfo is None and other.tzinfo:
            raise UsageError(
                f"{time:%Y-%m-%d %H:%M} has no time zone to compare it with {other:%Y-%m-%d %H:%M %z}. "
                "Add --timezone, such as --timezone Europe/Paris."
            )
        return time.astimezone(UTC) if time.tzinfo else time

    def _shown(self, time: datetime) -> str:
        local = time.astimezone(ZoneInfo(self.timezone)) if time.tzinfo and self.timezone else time
        return f"{local:%Y-%m-%d %H:%M %z}".strip()


def load_policy(out: Path, options: LateOptions) -> LatePolicy:
    """The folder's policy, with each option that was given in place of the kept one."""
    cleared = (options.due or "").lower() == "none"
    kept = LatePolicy() if cleared else _kept_policy(out / POLICY_FILE)
    try:
        due = kept.due if options.due is None or cleared else read_deadline(options.due)
    except ValueError as error:
        raise UsageError(f"--due: {error}.") from None
    percent = kept.percent_per_day if options.percent_per_day is None else options.percent_per_day
    if not 0 <= percent <= 100:
        raise UsageError(f"--late-penalty is a percentage from 0 to 100, not {percent:g}.")
    zone = options.timezone or kept.timezone
    if zone is not None:
        known = {name.lower(): name for name in available_timezones()}
        if zone.lower() not in known:
            raise UsageError(f"--timezone: '{zone}' is unknown. Give a name such as Europe/Paris or UTC.")
        zone = known[zone.lower()]
    return LatePolicy(due, percent, zone)


def _kept_policy(path: Path) -> LatePolicy:
    try:
        return msgspec.json.decode(path.read_bytes(), type=LatePolicy) if path.exists() else LatePolicy()
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is damaged ({error}). Clear it with --due none, and set it anew.") from None
