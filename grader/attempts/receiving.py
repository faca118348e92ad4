"""Enters what a run was given in the ledger, and keeps the files of each attempt that is new."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from grader.attempts.bundles import Bundle, bundle_path, code_digest, take_files, write_bundle
from grader.attempts.ledger import Delivery, HandIn, Ledger, make_key
from grader.errors import Unreadable
from grader.files import digest
from grader.intake.collect import Found
from grader.intake.supplied import Supplied
from grader.intake.walk import Walk

_SHOWN_LEFT_OUT = 3


def receive(out: Path, ledger: Ledger, given: list[Found], supplied: Supplied) -> set[str]:
    """Returns the keys of all that was given. A run that only repeats an earlier one leaves no record."""
    by_folder: dict[str, set[str]] = defaultdict(set)
    for found in given:
        by_folder[found.folder].add(_keep(out, ledger, found, Walk(found.work, supplied)))
    if not _is_repeat(ledger, by_folder):
        ledger.runs += 1
        now = datetime.now(UTC).replace(microsecond=0)
        for folder, keys in sorted(by_folder.items()):
            ledger.deliveries.append(Delivery(ledger.runs, now, folder, sorted(keys)))
    return set().union(*by_folder.values())


def _keep(out: Path, ledger: Ledger, found: Found, walk: Walk) -> str:
    bundle = take_files(walk)
    content = digest(bundle.files)
    key = make_key(found.who, found.order, content, bundle.left_out, found.flags, found.unplaced)
    if key not in ledger.attempts or not bundle_path(out, key).exists():
        write_bundle(out, key, bundle.files)
        ledger.attempts[key] = _describe(found, walk, bundle, content)
    return key


def _describe(found: Found, walk: Walk, bundle: Bundle, content: str) -> HandIn:
    flags = list(found.flags)  # reading the code adds to them
    try:
        files, problem = found.code_in(walk), ""
    except Unreadable as error:
        files, problem = {}, str(error)
    flags = [flag for flag in flags if flag not in problem]
    flags += [f"Left out: {why}" for why in bundle.left_out[:_SHOWN_LEFT_OUT] if why not in problem]
    is_several = len(found.work) > 1 and bool(found.who.lms)
    return HandIn(
        who=found.who,
        content=content,
        code=code_digest(files),
        order=found.order,
        entries={name: entry.name for name, entry in reversed(found.work)} if is_several else {},
        is_one_archive=bundle.is_one_archive and len(found.work) == 1,
        flags=tuple(flags),
        problem=problem,
        is_complete=not bundle.left_out,
        unplaced=found.unplaced,
    )


def _is_repeat(ledger: Ledger, given: dict[str, set[str]]) -> bool:
    """Of the last run in these folders. Work given with --student is meant to count again after any run."""
    by_hand = any(ledger.attempts[min(keys)].who.by_hand for keys in given.values())
    deliveries = [delivery for delivery in ledger.deliveries if not delivery.withdrawn]
    last = max((delivery.run for delivery in deliveries if by_hand or delivery.folder in given), default=0)
    return given == {delivery.folder: set(delivery.keys) for delivery in deliveries if delivery.run == last}
