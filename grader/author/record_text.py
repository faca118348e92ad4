"""A recording as text, and whether two such texts mean the same."""

import ast
import json
from typing import Any

import msgspec
import numpy as np
import torch

from grader.checks.differences import differences
from grader.checks.subjects import Subject
from grader.checks.tolerance import Margins, Tolerance
from grader.judge.literals import from_literal
from grader.judge.recorded import Recording
from grader.sandbox.wire import BadData


def text_of(recording: Recording) -> str:
    """A line for each check, so that a diff shows which have changed."""
    checks = ",\n".join(
        json.dumps(msgspec.to_builtins(each), separators=(",", ":")) for each in recording.checks
    )
    labels = json.dumps(recording.labels)
    return f'{{"format": {recording.format}, "labels": {labels}, "checks": [\n{checks}\n]}}\n'


@np.errstate(all="ignore")
def is_equivalent(old: str, new: str) -> bool:
    """Numbers may differ as they do between machines, and probes as between versions of Python."""
    if old == new:
        return True
    kept: list[list[Any]] = []
    made: list[list[Any]] = []
    try:
        if _split_off_numbers(json.loads(old), kept) != _split_off_numbers(json.loads(new), made):
            return False
    except (BadData, ValueError, TypeError, LookupError, SyntaxError, RecursionError):
        return False
    entries = [entry for check in json.loads(new)["checks"] for entry in check["entries"]]
    for entry, rights, givens in zip(entries, made, kept, strict=True):
        margins = Margins(Tolerance(), rights, {"": max(entry.get("rounding", {}).values(), default=0)})
        for right, given in zip(rights, givens, strict=True):
            if next(differences(right, given, Subject(""), margins), None):
                return False
    return True


def _split_off_numbers(node: Any, numbers: list[list[Any]]) -> Any:
    """They go into a list for each entry, whose data sets their tolerance."""
    match node:
        case {"float": _} | {"data": _}:
            numbers[-1].append(value := from_literal(node))
            return value.requires_grad if isinstance(value, torch.Tensor) else None
        case {"source": source}:
            node = node | {"source": ast.dump(ast.parse(source))}
        case {"kind": _}:
            numbers.append([])
            node = {key: item for key, item in node.items() if key != "rounding"}  # each machine has its own
    if isinstance(node, dict):
        return {key: _split_off_numbers(item, numbers) for key, item in node.items()}
    return [_split_off_numbers(item, numbers) for item in node] if isinstance(node, list) else node
