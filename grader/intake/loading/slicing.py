"""Works out which units a step needs, and the order to run them in."""

import builtins
from collections.abc import Iterator
from itertools import chain, groupby

from msgspec import Struct

from grader.intake.loading.definitions import find_definitions
from grader.intake.loading.modules import CODE, PLAIN, Event, Module
from grader.intake.loading.names import MAX_PATH, Dotted
from grader.intake.loading.units import Unit, assemble
from grader.intake.loading.workspace import Workspace
from grader.intake.program import Statement

# The builtins that `from numpy import *` and the like replace.
_OFTEN_REPLACED = {"abs", "all", "any", "bool", "float", "int", "max", "min", "pow", "round", "sum"}
_LAZY_ANNOTATIONS = "from __future__ import annotations"


class Needs(Struct):
    """What a name, or all the names in a unit, lead to."""

    now: list[Unit] = []  # these must have run before
    later: list[tuple[Unit, str]] = []  # for its functions, with the name they give
    reuses: list[tuple[Unit, str]] = []  # these would take such a name away
    steps: set[str] = set()  # referred to, but missing
    helpers: list[str] = []
    certain: list[Unit] = []  # those that are beyond doubt the source of a value
    libraries: list[Dotted] = []
    starred: list[tuple[Module, Dotted]] = []  # these can only come from a star import


class Slicer:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.definitions = {step: find_definitions(step, workspace) for step in sorted(workspace.steps)}
        self.steps_at: dict[Unit, list[str]] = {}  # where a stand-in or spy goes
        self._needs: dict[Unit, Needs] = {}
        self._successor: dict[Unit, Unit] = {}
        for step, found in self.definitions.items():
            for last in found[-1:]:
                # In a helper, so that the helper's other functions see a stand-in too.
                imported = last.source.module and last.name == step and not last.wrapper
                self.steps_at.setdefault(last.source if imported else last.event.unit, []).append(step)
        self._starts = {step: Needs() for step in self.definitions}
        for step, found in self.definitions.items():
            self._follow_step(step, self._starts[step])
            if found and (unit := found[-1].event.unit).names.stars:  # it does not mention the step itself
                for origin in unit.names.binds[step]:
                    self.follow(unit, origin, True, self._starts[step])
        for step, found in self.definitions.items():
            self._supersede(step, [definition.event.unit for definition in found])

    def _supersede(self, step: str, units: list[Unit]) -> None:
        """The last definition counts for an alias made before it too, unless it builds on an earlier one."""
        touching = [event.unit for event in self.workspace.main.history[step]]
        others = [unit for unit in touching if step in unit.names.definitions or unit in units]
        if units and others != units[-1:]:
            own = self.gather(step, frozenset(self.definitions) - {step})
            self._successor |= {
                unit: units[-1] for unit in others if unit not in own and len(unit.names.binds) == 1
            }

    def _follow_step(self, step: str, needs: Needs) -> None:
        """The last definition, and those before it if it is conditional."""
        for definition in reversed(self.definitions[step]):
            needs.later.append((definition.event.unit, step))
            if definition.event.role == "binds":
                break

    def gather(self, step: str, replaced: frozenset[str]) -> dict[Unit, Needs]:
        found: dict[Unit, Needs] = {}
        waiting = [unit for unit, _ in self._starts[step].later]
        while waiting:
            unit = waiting.pop()
            if (unit := self._successor.get(unit, unit)) not in found:
                found[unit] = needs = Needs() if self._is_replaced(unit, replaced) else self._needs_of(unit)
                waiting += [*needs.now, *(target for target, _ in needs.later)]
        return found

    def uses(self, step: str) -> frozenset[str]:
        found = self.gather(step, frozenset())
        reached = ([*self.steps_at.get(unit, ()), *needs.steps] for unit, needs in found.items())
        return frozenset(chain.from_iterable(reached)) - {step}

    def plan(self, step: str, replaced: frozenset[str]) -> list[Statement]:
        found = self.gather(step, replaced)
        missing = {name for needs in found.values() for name in needs.steps}
        missing |= set() if self.definitions[step] else {step}
        plan = [Statement(1, "", (name,), name) for name in sorted(missing & replaced)]
        helpers = {name for needs in found.values() for name in needs.helpers}
        for name in sorted(helpers):  # each must exist, even if nothing in it is needed
            package = ".".join(self.workspace.modules[name].package)
            plan.append(Statement(1, f"__package__ = {package!r}", module=name))
        for name in sorted({unit.module for unit in found}):
            plan += self._module_plan(self.workspace.modules[name], found, replaced)
        return plan

    def _module_plan(
        self, module: Module, found: dict[Unit, Needs], replaced: frozenset[str]
    ) -> Iterator[Statement]:
        for future in [unit for unit in module.units if unit.text == _LAZY_ANNOTATIONS][:1]:
            yield Statement(*assemble([future]), module=module.name)
        wanted = {link for needs in found.values() for link in needs.later}
        taken: dict[Unit, set[str]] = {}
        for unit, name in {link for needs in found.values() for link in needs.reuses} - wanted:
            taken.setdefault(unit, set()).add(name)
        kept: dict[str, int] = {}
        # What stands in one block runs as one statement, but for a step.
        ordered = self._order(module, found)
        for _, group in groupby(ordered, lambda unit: (unit.outermost, self.steps_at.get(unit))):
            units = list(group)
            line, source = assemble(units)
            for name in sorted({name for unit in units for name in taken.get(unit, ())} - kept.keys()):
                kept[name] = line
                yield Statement(line, f"_kept_{name} = {name}", module=module.name)
            binds = tuple(name for unit in units for name in _bound_by(unit))
            steps = self.steps_at.get(units[0], [])
            if len(steps) == 1 == len(binds) and not units[0].names.stars:
                yield Statement(line, "" if steps[0] in replaced else source, binds, steps[0], module.name)
                continue
            yield Statement(line, source, binds, module=module.name)
            for step in steps:
                marker = "" if step in replaced else f"{step} = {step}"
                yield Statement(line, marker, (step,), step, module.name)
        for name, line in kept.items():
            yield Statement(line, f"{name} = _kept_{name}", module=module.name)

    def _order(self, module: Module, found: dict[Unit, Needs]) -> Iterator[Unit]:
        """As in the file, except that what a unit reads from further down comes just before it."""
        left = {unit for unit in found if unit.module == module.name}
        for unit in sorted(left, key=lambda unit: unit.index):
            if unit not in left:
                continue
            left.remove(unit)
            early = [unit]
            for reader in early:
                for needed in found[reader].now:
                    if (needed := self._successor.get(needed, needed)) in left:
                        left.remove(needed)
                        early.append(needed)
            yield from [*sorted(early[1:], key=lambda unit: unit.index), unit]

    def _is_replaced(self, unit: Unit, replaced: frozenset[str]) -> bool:
        return len(unit.names.binds) == 1 and any(step in replaced for step in self.steps_at.get(unit, ()))

    def _needs_of(self, unit: Unit) -> Needs:
        if unit not in self._needs:
            needs = self._needs[unit] = Needs(now=[unit.parent] if unit.parent else [])
            paths = [use.path for use in unit.names.uses if not use.later]
            paths += [path for code in unit.runs if code.module == unit.module for path in code.later_paths]
            for path in dict.fromkeys(paths) if unit.node else ():
                self.follow(unit, path, False, needs)
            for path in unit.later_paths if unit.node else ():
                self.follow(unit, path, True, needs)
        return self._needs[unit]

    def follow(self, reader: Unit, path: Dotted, later: bool, needs: Needs) -> None:
        """Adds what `path` leads to, through aliases and into helper modules, but not past a step."""
        waiting: list[tuple[Module, Unit | None, Dotted, bool, bool]]
        waiting = [(self.workspace.modules[reader.module], reader, path, later, True)]
        seen = set()
        while waiting:
            module, unit, path, later, certain = entry = waiting.pop()
            self.workspace.spend(5)  # this is the dearest kind
            if entry in seen:
                continue
            seen.add(entry)
            if not path[0]:
                helper, rest = self.workspace.split(path)
                if helper is None:
                    needs.libraries += [path[1:]] if certain else []
                    needs.now += self.workspace.submodule_imports(path)
                    continue
                needs.helpers.append(helper.name)
                needs.later += [(other, "") for other in helper.configured_by]
                needs.now += filter(None, [module.submodules.get(("", *helper.name.split(".")))])
                self.workspace.spend(len(helper.configured_by))
                waiting += [(helper, None, rest, True, certain)] if rest else []
                continue
            name, events = path[0], self._events(module, unit, path, later, needs)
            if unit is reader and not later:  # behind an alias, the alias's own unit asks for them
                needs.now += [event.unit for event in events]
            binders = [event.unit for event in events if event.role != "changes"]
            origins = {tuple(binder.names.binds.get(name, ())) for binder in binders}
            certain = certain and len(origins) == 1 and (len(binders) == 1 or all(origins))
            for binder in binders:
                if name not in self.steps_at.get(binder, ()):
                    needs.certain += [binder] if certain else []
                    for origin in binder.names.binds.get(name, ()):
                        waiting.append((module, binder, (origin + path[1:])[:MAX_PATH], False, certain))

    def _events(
        self, module: Module, reader: Unit | None, path: Dotted, later: bool, needs: Needs
    ) -> list[Event]:
        name, is_step = path[0], not module.name and path[0] in self.definitions
        if reader and not later:
            events = module.at(name, reader.index)
        else:
            events, reuses = module.eventually(name, reader)
            if is_step:
                own = [definition.event for definition in self.definitions[name]]
                binders = [event for event in module.history[name] if event.role != "changes"]
                reuses = [event for event in binders if own and event.unit.index > own[-1].unit.index]
                changes = [event for event in events if event.role == "changes" and event.kind == CODE]
                events = [event for event in changes if event.unit.weight == PLAIN] + own[-1:]
                self._follow_step(name, needs)
            needs.later += [(event.unit, name) for event in events]
            needs.reuses += [(event.unit, name) for event in reuses]
        if not events:
            needs.steps |= {name} if is_step and not self.definitions[name] else set()
            if name in _OFTEN_REPLACED or not hasattr(builtins, name):
                self.workspace.spend(len(module.stars))
                needs.later += [(unit, "*") for unit, _ in module.stars]
                needs.starred.append((module, path))
        return events


def _bound_by(unit: Unit) -> list[str]:
    return ["*"] if unit.names.stars else list(unit.names.binds)
