"""The template engine behind the report and the dashboard. Every value is escaped on its way in."""

import re
from datetime import datetime
from functools import lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from grader.report.text import plain
from grader.report.verdict import score_text
from grader.result import StepResult


def _harmless(value: object) -> object:
    return plain(value) if type(value) is str else value


@lru_cache(maxsize=1024)  # a class shares the titles of its checks, and the advice
def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(plain(text)))))


@lru_cache(maxsize=1024)
def _points(value: float | None, sign: str = "") -> str:
    """A score that the grader could not give is a question mark, never a zero."""
    return "?" if value is None else f"{round(value, 2) + 0:{sign}.10g}".replace("-", "−")


def _earned(step: StepResult) -> str:
    if step.score is None and step.status in ("pending", "marked"):
        return score_text(step)
    return _points(step.score)


def _moment(time: datetime | None) -> str:
    """On this machine's clock, unless the time names no zone."""
    if time is None:
        return ""
    return (time.astimezone() if time.tzinfo else time).isoformat(" ", "minutes")[:16]


def _count(number: int, noun: str) -> str:
    """For the instructor's pages. What students read has a whole sentence for one, and another for many."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _tally(step: StepResult) -> str:
    passed = sum(check.status == "passed" for check in step.checks)
    counting = sum(check.cause != "skip" for check in step.checks)
    return f"{passed} of 1 check passed" if counting == 1 else f"{passed} of {counting} checks passed"


TEMPLATES = Environment(
    loader=PackageLoader("grader.report"),
    autoescape=True,
    auto_reload=False,
    finalize=_harmless,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    prose=_prose, points=_points, earned=_earned, counted=_count, moment=_moment, tally=_tally
)
