"""Lists the library functions that a step's own code uses, for the rule on forbidden modules.

A false accusation is worse than a miss, so whatever the step only may use is left out.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from types import ModuleType

from grader.intake.loading.modules import PLAIN, Module
from grader.intake.loading.names import ARGUMENT, ITEM, Dotted, Use
from grader.intake.loading.slicing import Needs, Slicer
from grader.intake.loading.units import Unit
from grader.result import Place


def imported_by(step: str, slicer: Slicer) -> dict[str, Place]:
    definition = slicer.definitions[step][-1]
    start = definition.event.unit
    found: dict[str, Place] = {}
    seen: set[Unit] = set()
    words = {"", step}  # a method or a dictionary's entry counts once its name has come up
    unnamed: defaultdict[str, list[tuple[Unit, Use]]] = defaultdict(list)
    line = start.node.lineno if start.node else 1
    waiting = [(start, Use("read", origin, line, False, "")) for origin in start.names.binds[step]]

    def name(new: set[str]) -> None:
        for word in sorted(new - words):
            words.add(word)
            waiting.extend(unnamed.pop(word, ()))

    def enter(unit: Unit) -> None:
        seen.add(unit)
        name(unit.names.attributes)
        for use in reversed(unit.names.uses):
            if use.kind not in ("mention", "bind") and use.path[0] != ARGUMENT:
                reached = use.part in words or use.part.startswith("__")
                (waiting if reached else unnamed[use.part]).append((unit, use))

    enter(start)
    followed = set()
    while waiting:
        unit, use = waiting.pop()
        if (unit, use.path) in followed:
            continue
        followed.add((unit, use.path))
        name({use.path[0]})
        slicer.follow(unit, use.path, use.later, needs := Needs())
        for path in needs.libraries + [path for star in needs.starred for path in _from_star(*star)]:
            dotted = ".".join(takewhile(lambda part: part != ITEM, path))
            found.setdefault(dotted, slicer.workspace.listing.place(unit.piece.offset + use.line))
        for source in needs.certain:
            mixed = isinstance(source.node, ast.For | ast.While | ast.Try)
            if source not in seen and source.weight == PLAIN and not mixed:
                enter(source)
    return found


def _from_star(module: Module, path: Dotted) -> Iterator[Dotted]:
    """Only a library that is loaded already can say which names it has."""
    for _, origin in reversed(module.stars):
        names = vars(sys.modules.get(".".join(origin[1:]), ModuleType("")))
        if path[0] in names and path[0] in names.get("__all__", names):
            value, package = names[path[0]], sys.modules.get(origin[1])
            # A star also brings what the library itself imported.
            if isinstance(value, ModuleType):
                yield (*value.__name__.split("."), *path[1:])
            elif package and vars(package).get(path[0]) is value:
                yield (origin[1], *path)
            elif str(getattr(value, "__module__", "")).startswith(origin[1]):
                yield (*origin[1:], *path)
            return
