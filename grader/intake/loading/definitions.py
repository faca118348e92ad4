"""Decides which statement defines a step, and what kind of answer it is."""

import ast
import re
from dataclasses import dataclass

from grader.intake.loading.modules import CODE, EMPTY, IMPORT, LITERAL, NONE, SCALAR, Event, wraps
from grader.intake.loading.names import Definition as Node
from grader.intake.loading.names import Dotted
from grader.intake.loading.units import Unit
from grader.intake.loading.workspace import Workspace


@dataclass(frozen=True)
class Definition:
    event: Event  # what binds the step's name in the graded file
    source: Unit  # where its code stands, behind any alias, wrapper or import from a helper
    name: str  # what it is called there
    wrapper: bool = False

    @property
    def node(self) -> Node | None:
        return self.source.names.definitions.get(self.name) if self.source.node else None

    @property
    def is_stub(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.ClassDef) and _does_nothing(self.node)


def find_definitions(step: str, workspace: Workspace) -> list[Definition]:
    """In order, so the last one counts. Stubs are left out, unless there is nothing else."""
    written: list[Definition] = []
    stubs: list[Definition] = []
    previous = None
    for event in workspace.main.history[step]:
        unit = event.unit
        if event.role == "changes" or step not in unit.names.binds:
            continue
        found = Definition(event, *_follow(unit, step, workspace))
        if unit.node is None:
            # A broken import, like a sound one, does not take the place of an answer above it.
            heading = rf"\s*(async +)?(def|class)\s+{step}\b|{step} *= *lambda{'' if written else '|from '}"
            counts = any(re.match(heading, line) for line in unit.piece.lines)
        elif event.kind == CODE or found.source.module:
            counts = True
        elif wraps(unit, step):
            counts = bool(written) and written[-1].event is previous and not unit.fed
            found = Definition(event, written[-1].source, written[-1].name, wrapper=True) if counts else found
        else:
            # A library's function, or one that a call makes. After an answer, it is the name being reused.
            counts = not written and (event.kind == IMPORT or _may_make_function(event))
        if counts:
            (stubs if found.is_stub else written).append(found)
        previous = event
    return written or stubs[-1:]


def _follow(unit: Unit, name: str, workspace: Workspace) -> tuple[Unit, str]:
    for _ in range(8):  # helpers may import each other in a circle
        origin: Dotted = next(iter(unit.names.binds.get(name, [])), ())
        if not origin or name in unit.names.definitions:
            break
        module = workspace.modules[unit.module]
        events = module.at(origin[0], unit.index)
        if origin[0] and len(origin) > 1:  # an attribute of an imported module
            imports = [path for event in events[-1:] for path in event.unit.names.binds.get(origin[0], [])]
            origin = next(iter(imports), ("?",)) + origin[1:]
        if not origin[0]:
            helper, origin = workspace.split(origin)
            events = helper.eventually(origin[0], None)[0] if helper and origin else []
        binders = [event.unit for event in events if event.role != "changes"]
        if len(origin) != 1 or not binders:
            break
        unit, name = binders[-1], origin[0]
    return unit, name


def _may_make_function(event: Event) -> bool:
    match event.unit.node:
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()):
            is_literal = event.kind == LITERAL and not event.unit.reaches
            return not (is_literal or event.kind in (NONE, SCALAR, EMPTY) or event.unit.fed)
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(body=body) | ast.ClassDef(body=body):
            inherits_all = getattr(statement, "bases", None) and ast.FunctionDef not in map(type, body)
            return not inherits_all and all(map(_does_nothing, body))
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], [])):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False
