"""Follows a file from top to bottom, and records for each global name what binds or changes it."""

import ast
import builtins
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.intake.loading.names import ANY_SLOT, ARGUMENT, CHANGES, ITEM, Dotted, Use
from grader.intake.loading.units import Unit

if TYPE_CHECKING:
    from grader.intake.loading.workspace import Workspace

# A unit's weight. DATA comes from calling a step, TRAINING from updating parameters or an endless loop.
PLAIN, DATA, TRAINING = range(3)
# The kind of a bound value is one of these, or the name of the function that made it.
CODE, IMPORT, OTHER = "<code>", "<import>", "<other>"
NONE, SCALAR, EMPTY, LITERAL = "<none>", "<scalar>", "<empty>", "<literal>"


class Event(Struct, frozen=True):
    unit: Unit
    role: Literal["binds", "may bind", "changes"]
    kind: str


class Module:
    """The graded file (its name is ""), or a helper module beside it."""

    def __init__(self, name: str, package: Dotted, workspace: "Workspace") -> None:
        self.name, self.package = name, package
        self.units: list[Unit] = []
        self.history: defaultdict[str, list[Event]] = defaultdict(list)
        self.stars: list[tuple[Unit, Dotted]] = []  # of libraries, whose names are not known
        self.submodules: dict[Dotted, Unit] = {}
        self.configured_by: list[Unit] = []  # units of other modules that change its globals
        self._workspace = workspace
        self._binders: defaultdict[str, list[Unit]] = defaultdict(list)  # the latest few that may hold
        self._holders: defaultdict[str, list[tuple[str, Unit]]] = defaultdict(list)  # after a = [b], b's is a

    def add(self, unit: Unit) -> None:
        unit.index = len(self.units)
        self.units.append(unit)
        for path in unit.names.stars:
            if helper := self._workspace.helper(path[1:]):
                unit.names.binds.update({name: [(*path, name)] for name in helper.public_names()})
                self._workspace.spend(len(unit.names.binds))
            else:
                self.stars.append((unit, path))
        for path in unit.names.submodules:
            self.submodules.setdefault(path, unit)
        uses = [use for use in unit.names.uses if not use.later]
        outside_steps = self._weigh(unit, uses)
        for use in uses:
            if use.kind in CHANGES or (unit.weight == PLAIN and self._may_set_up(unit, use)):
                self._change(unit, use)
        self._side_effects(unit, outside_steps)
        certain = not unit.parent and unit.node is not None and not isinstance(unit.node, ast.Try | ast.Match)
        sharers = {name: self._sharers(unit, name) for name in unit.names.binds}
        for name, kind in [(name, self._kind(unit, name)) for name in unit.names.binds]:
            self.history[name].append(Event(unit, "binds" if certain else "may bind", kind))
            self._binders[name] = [unit] if certain else [*self._binders[name][-3:], unit]
            if certain:
                self._holders.pop(name, None)
        for name, others in sharers.items():
            self._holders[name] += others
            for other, binder in others:
                self._holders[other] += [(name, unit)] if binder.names.binds[other] else []
        if isinstance(unit.node, ast.Assign) and not unit.names.first_call:
            self._workspace.spend(len(unit.reads) * len(unit.names.binds))
            for held in unit.reads.keys() - unit.names.binds.keys() - {""}:
                self._holders[held] += [(name, unit) for name in unit.names.binds]

    def _sharers(self, unit: Unit, name: str) -> list[tuple[str, Unit]]:
        """After c = a and b = a, a change through b reaches c, whatever becomes of the name a."""
        found = [holder for origin in unit.names.binds[name] for holder in self._holders[origin[0]]]
        self._workspace.spend(len(found))
        return list(dict.fromkeys(found))

    def public_names(self) -> list[str]:
        return [name for name, events in self.history.items() if events and not name.startswith("_")]

    def at(self, name: str, index: int) -> list[Event]:
        """What gives `name` its value for the unit at `index`."""
        events = self.history[name]
        before = bisect_left(events, index, key=lambda event: event.unit.index)
        if not before and not hasattr(builtins, name):  # cells were run out of order
            return [event for event in events[:1] if event.unit.weight == PLAIN]
        found: list[Event] = []
        for position in reversed(range(before)):
            event = events[position]
            self._workspace.spend(1)
            if not (found and found[-1].role == "may bind" and event.unit.weight > found[-1].unit.weight):
                found.append(event)
            # A unit that reads the name asks in turn for what came before it.
            if event.role == "binds" or (event.role == "changes" and name in event.unit.reads):
                break
        return found[::-1]

    def eventually(self, name: str, reader: Unit | None) -> tuple[list[Event], list[Event]]:
        """What gives `name` its value inside the functions of `reader`, and what merely reuses the name."""
        found: list[Event] = []
        reuses: list[Event] = []
        base, reused = None, False
        settled = len(self.units) if reader is None else reader.first_run or reader.index
        self._workspace.spend(len(self.history[name]))
        for event in self.history[name]:
            unit = event.unit
            late = unit.index >= settled
            if event.role == "changes":
                fills_in = unit.weight == DATA and isinstance(unit.node, ast.Assign)
                if not reused and (unit.weight == PLAIN or not late or fills_in):
                    found.append(event)
                continue
            if base:
                unproven = reader and reader.first_run is None and base.unit.index > reader.index
                seen = late and not (unproven and unit.weight == PLAIN)
                # As in trying `loss = huber` further down, when the answer was written for squared_loss.
                swapped = seen and self._names_step(base.unit, name) and not self._names_step(unit, name)
                reused = (swapped and not wraps(unit, name)) or _is_reuse(name, base, event, seen)
            else:
                reused = hasattr(builtins, name) and _is_reuse(name, Event(unit, "binds", CODE), event, late)
            if reused:
                reuses.append(event)
                continue
            # If a second import of the name fails, the first still holds.
            replaces = event.role == "binds" and not (base and base.kind == event.kind == IMPORT)
            if replaces or (base and base.unit.weight > unit.weight):
                found = []
            found.append(base := event)
        return found, reuses

    def _names_step(self, unit: Unit, name: str) -> bool:
        return any(path[0] in self._workspace.steps for path in unit.names.binds.get(name, ()))

    def _may_set_up(self, unit: Unit, use: Use) -> bool:
        if use.kind == "pass":
            return self._changes_argument(use, unit)
        # A loop that calls a library's object, as in rng.shuffle(rows), is only using it.
        loops = isinstance(unit.node, ast.For | ast.While)
        return use.kind == "method" and (not loops or any(self._code(use.path)))

    def _changes_argument(self, passed: Use, statement: Unit, hops: int = 4) -> bool:
        """Whether the student's function changes this very argument, or hands it to one that does."""
        if passed.kind != "pass" or not hops:
            return False
        if len(passed.callee) == 1 or (passed.callee and self.history[passed.callee[0]]):
            callees = list(self._code(passed.callee))
        else:  # a method of an object that has no global name
            callees = [code for code in statement.runs if isinstance(code.node, ast.ClassDef)]
            self._workspace.spend(len(statement.runs))
        for code in callees:
            home = self._workspace.modules[code.module]
            self._workspace.spend(len(code.names.uses))
            for use in code.names.uses:
                slots = use.path[1:3] if use.path[0] == ARGUMENT else ()
                receives = slots and (passed.slot in slots or ANY_SLOT in (passed.slot, slots[0]))
                if receives and (use.kind in CHANGES or home._changes_argument(use, statement, hops - 1)):
                    return True
        return False

    def _weigh(self, unit: Unit, uses: list[Use]) -> list[Unit]:
        """Finds what the unit runs, and returns the part of it that is not run through a step."""
        steps = self._workspace.steps
        for root in unit.reads:
            for event in self.history[root][-1:]:
                unit.weight = max(unit.weight, event.unit.weight)
                unit.reaches |= event.unit.reaches
                self._workspace.spend(len(event.unit.reaches))
        called = list(dict.fromkeys(use.path for use in uses if use.kind == "call"))
        unit.fed = unit.weight > PLAIN or any(len(path) == 1 and path[0] in steps for path in called)
        defines = isinstance(unit.node, ast.FunctionDef | ast.ClassDef)
        if unit.names.first_call and not defines:
            called += unit.later_paths  # as in timeit(lambda: train(...))
        outside_steps = self._run_from(called, stop=steps)
        unit.runs = self._run_from(called, stop=frozenset())
        if unit.fed or len(unit.runs) > len(outside_steps):
            unit.weight = max(unit.weight, DATA)
        if _is_endless(unit.node) or any(code.names.trains for code in [unit, *unit.runs]):
            unit.weight = TRAINING
        if defines:
            unit.weight = PLAIN
        if unit.names.definitions or unit.later_paths:
            unit.reaches.add(unit)
        for code in unit.runs:
            if code.first_run is None and code.module == self.name:
                code.first_run = unit.index
        return outside_steps

    def _run_from(self, paths: list[Dotted], stop: frozenset[str]) -> list[Unit]:
        found: dict[Unit, None] = {}
        waiting = [(self, paths)]
        while waiting:
            module, paths = waiting.pop()
            self._workspace.spend(len(paths))
            for code in [code for path in paths for code in module._code(path)]:
                if code not in found and stop.isdisjoint(code.names.definitions):
                    found[code] = None
                    waiting.append((self._workspace.modules[code.module], code.later_paths))
        return list(found)

    def _code(self, path: Dotted, hops: int = 4) -> Iterator[Unit]:
        """The student's own functions and classes that calling `path` could run."""
        if not path[0]:
            helper, rest = self._workspace.split(path)
            if helper and rest and hops:
                yield from helper._code(rest, hops - 1)
            return
        for event in self.history[path[0]][-1:]:
            self._workspace.spend(len(event.unit.reaches))
            yield from sorted(event.unit.reaches, key=lambda unit: unit.index)
            for origin in self._origins(path[0]):
                if not origin[0]:
                    yield from self._code(origin + path[1:], hops)

    def _side_effects(self, unit: Unit, called: list[Unit]) -> None:
        """What a set-up function does to globals."""
        for code in called:
            module = self._workspace.modules[code.module]
            self._workspace.spend(len(code.names.uses))
            for use in code.names.uses:
                if not use.later or use.kind not in ("bind", "method", *CHANGES) or use.path[0] == ARGUMENT:
                    continue
                if use.kind == "bind" and module is self:
                    if unit.weight < TRAINING or not self.history[use.path[0]]:
                        self.history[use.path[0]].append(Event(unit, "may bind", LITERAL))
                elif unit.weight == PLAIN:
                    module._change(unit, use)

    def _change(self, unit: Unit, use: Use, hops: int = 4) -> None:
        self._workspace.spend(1)
        if not use.path[0]:
            helper, rest = self._workspace.split(use.path)
            if helper and rest and hops:
                helper._change(unit, replace(use, path=rest), hops - 1)
            return
        events = self.history[use.path[0]]
        if not events or events[-1].unit is unit:
            return
        last = events[-1]
        if unit.module != self.name:
            if unit.weight == PLAIN and (use.kind in ("assign", "bind") or last.kind not in (CODE, IMPORT)):
                self.configured_by.append(unit)
            return
        # Calling a function of a module, such as plt.show(), changes nothing that an answer needs.
        if use.kind == "assign" or last.kind not in (IMPORT, SCALAR):
            events.append(Event(unit, "changes", last.kind))
            holders = self._holders[use.path[0]] if unit.weight == PLAIN and last.kind != IMPORT else []
            self._workspace.spend(len(holders))
            for name, binder in holders:
                if binder in self._binders[name] and self.history[name][-1].unit is not unit:
                    self.history[name].append(Event(unit, "changes", self.history[name][-1].kind))
        for origin in self._origins(use.path[0]) if hops else ():
            self._change(unit, use.through(origin), hops - 1)

    def _origins(self, name: str) -> list[Dotted]:
        """What the name is an alias of, so far."""
        return list(dict.fromkeys(path for unit in self._binders[name] for path in unit.names.binds[name]))

    def _kind(self, unit: Unit, name: str) -> str:
        if name in unit.names.definitions or unit.node is None:
            return CODE
        for origin in unit.names.binds[name][:1]:
            if not origin[0]:
                return IMPORT
            if ITEM not in origin and self.history[origin[0]]:
                return self.history[origin[0]][-1].kind
        if isinstance(unit.node, ast.For | ast.While | ast.With):
            return OTHER
        match getattr(unit.node, "value", None):
            case ast.Constant(None):
                return NONE
            case ast.Constant():
                return SCALAR
            case ast.List([]) | ast.Dict([]) | ast.Tuple([]):
                return EMPTY
        return CODE if unit.names.first_call == "partial" else unit.names.first_call or LITERAL


def _is_reuse(name: str, base: Event, event: Event, late: bool) -> bool:
    """Whether `event` takes the name for something else. It is `late` once the reader has seen `base`."""
    unit = event.unit
    if base.kind in (CODE, IMPORT):
        if event.kind in (CODE, IMPORT):
            return False
        return unit.weight > PLAIN or (late and not wraps(unit, name))
    if not late or base.kind == NONE:
        return False
    if unit.weight > PLAIN:
        return True
    sets_up = name not in unit.names.binds
    alike = event.kind in (base.kind, SCALAR, LITERAL, EMPTY)
    return not (alike or sets_up or base.kind == EMPTY or name in unit.reads)


def _is_endless(node: ast.stmt | None) -> bool:
    if not (isinstance(node, ast.While) and isinstance(node.test, ast.Constant)):
        return False
    return ast.Break not in map(type, ast.walk(node))


def wraps(unit: Unit, name: str) -> bool:
    """As in f = cache(f)."""
    return unit.reads.get(name) == {"pass"} and isinstance(unit.node, ast.Assign)
