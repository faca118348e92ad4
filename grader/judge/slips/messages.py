"""Puts a slip into words, from `messages.toml`."""

import tomllib
from functools import cache
from pathlib import Path

from grader.judge.slips.scene import FoundSlip
from grader.judge.wording import tidy
from grader.result import Mistake, Place


@cache
def catalogue() -> dict[str, dict[str, str]]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: entries.get(key.partition("/")[0], {}) | entry for key, entry in entries.items()}


def worded(found: FoundSlip) -> Mistake:
    entry = catalogue()[found.key]
    advice = entry["next"].format_map(found.blanks)
    if found.inside:
        advice = catalogue()["in-another-step"]["next"].format_map(found.inside)
    return Mistake(found.id, tidy(entry["what"].format_map(found.blanks)), entry["why"], tidy(advice))


def sent_to_fault(slip: Mistake) -> Mistake:
    """What happened is still true, but the advice is for another line."""
    first = catalogue()["in-another-line"]["next"]
    return Mistake(slip.id, slip.what, slip.why, f"{first} {slip.next}")


def without_details(found: FoundSlip, place: Place | None) -> Mistake:
    entry, why = catalogue()["without-details"], catalogue()[found.key]["why"]
    return Mistake(found.id, entry["what"].format(place=place), why, entry["next"])
