"""Describes each step's answer: its state, its code and signature, and notes for the student."""

import ast
import re
from copy import copy
from dataclasses import replace

from grader.intake.loading import parsing
from grader.intake.loading.assembly import assemble
from grader.intake.loading.documents import clean
from grader.intake.loading.helpers import find_helpers
from grader.intake.loading.mending import is_mended, method_error
from grader.intake.loading.methods import may_get_methods_elsewhere
from grader.intake.loading.near_misses import misplaced_method, near_miss
from grader.intake.loading.slicing import Slicer
from grader.intake.loading.stubs import is_blank
from grader.intake.loading.units import Unit
from grader.intake.loading.workspace import Workspace
from grader.intake.outline import method_name, top_name
from grader.intake.program import Answer, Signature
from grader.result import Code

_SHOWN_PLACES = 5
_SHOWN_COLUMNS = 200


def describe(step: str, slicer: Slicer, *, live: bool) -> Answer:
    answer = _describe(step, slicer, live=live)
    if answer.state == "written" and answer.code:
        return replace(answer, helpers=find_helpers(step, answer.code, slicer))
    return answer


def _describe(step: str, slicer: Slicer, *, live: bool) -> Answer:
    name = top_name(step)
    found = slicer.definitions[name]
    if not found:
        return Answer("missing", notes=near_miss(name, slicer, missing=True))
    last = found[-1]
    unit = last.source.unit
    code = slicer.workspace.listing.code(*unit.lines)
    if last.is_stub and not method_name(step):
        signature = _signature(step, last.node, last.wrapper)
        return Answer(
            "stub", code, signature, notes=near_miss(step, slicer, missing=False), is_value=last.is_value
        )
    notes = [] if last.is_value else _on_other_definitions(name, slicer, live=live)
    first, source = assemble([unit])
    if error := unit.chunk.error or parsing.compile_error(source):
        return _broken(error, first, source.split("\n"), code, notes, slicer.workspace)
    if method_name(step):
        return _describe_method(step, slicer, notes)
    if isinstance(last.node, ast.ClassDef):
        for member in last.node.body:
            if broken := _as_broken_method(unit, member, code, notes, slicer.workspace):
                return broken
    signature = None if last.is_value else _signature(step, last.node, last.wrapper)
    return Answer("written", code, signature, notes=notes, uses=slicer.uses(step), is_value=last.is_value)


def _describe_method(step: str, slicer: Slicer, notes: list[str]) -> Answer:
    owner, method, name = slicer.definitions[top_name(step)][-1], slicer.methods[step], method_name(step)
    listing = slicer.workspace.listing
    if method is None:
        code = listing.code(*owner.source.unit.lines)
        hints = misplaced_method(step, owner, slicer)
        if hints or not may_get_methods_elsewhere(owner.node):
            return Answer("missing", code, notes=hints)
        return Answer("written", code, notes=notes, uses=slicer.uses(step))
    code = listing.code(*method.unit.lines_of(method.node))
    if broken := _as_broken_method(method.unit, method.node, code, notes, slicer.workspace):
        return broken
    signature = _signature(name, method.node, is_wrapped=False)
    if is_blank(method.node, slicer.outline.blanks.get(step)):
        return Answer("stub", code, signature, notes=misplaced_method(step, owner, slicer))
    return Answer("written", code, signature, notes=notes, uses=slicer.uses(step))


def _on_other_definitions(name: str, slicer: Slicer, *, live: bool) -> list[str]:
    *earlier, last = slicer.definitions[name]
    unit, listing, notes = last.source.unit, slicer.workspace.listing, []
    earlier = [one for one in earlier if one.source.unit is not unit][-_SHOWN_PLACES:]
    if earlier and not live and not unit.parent:  # in a kernel, running a cell again is the normal way
        places = "; ".join(str(listing.place(one.source.unit.lines[0])) for one in earlier)
        notes.append(
            f"{name} is defined more than once. "
            f"The last definition counts ({listing.place(unit.lines[0])}), not the earlier ({places})."
        )
    last_value = slicer.history.bindings[slicer.homes[name], name][-1]
    is_data = last_value.unit.node and name not in last_value.unit.names.definitions
    if last_value is not last.binding and is_data:
        place = listing.place(last_value.unit.lines[0])
        notes.append(f"The name {name} is used again at {place}. Your function is graded, not that value.")
    return notes


def _as_broken_method(
    unit: Unit, member: ast.stmt, code: Code, notes: list[str], workspace: Workspace
) -> Answer | None:
    if not is_mended(member):
        return None
    first, last = unit.lines_of(member)
    lines = workspace.listing.lines[first - 1 : last]
    error = method_error(lines, " " * member.col_offset) or SyntaxError("invalid syntax")
    return _broken(error, first, lines, code, notes, workspace)


def _broken(
    error: SyntaxError, first: int, lines: list[str], code: Code, notes: list[str], workspace: Workspace
) -> Answer:
    index = min(max(error.lineno or 1, 1), len(lines)) - 1
    message = _explain(error, lines[index], workspace, first - 1)
    return Answer("broken", code, None, message, workspace.listing.place(first + index), notes)


def _explain(error: SyntaxError, line: str, workspace: Workspace, offset: int) -> str:
    """The message, the line and a caret. A second line that Python names becomes a place like any other."""
    message = re.sub(
        r"\b(?:on|at) line (\d{1,7})",
        lambda found: f"at {workspace.listing.place(offset + max(int(found[1]), 1))}",
        error.msg[:_SHOWN_COLUMNS],
    )
    column = min(max((error.offset or 1) - 1, 0), len(line))
    start = max(len(line[:column]) - len(line[:column].lstrip()), column - _SHOWN_COLUMNS // 2)
    shown = line[start : start + _SHOWN_COLUMNS].replace("\t", " ").rstrip()
    return clean(f"{type(error).__name__}: {message}\n{shown}\n{' ' * (column - start)}^")


def _signature(step: str, node: ast.AST | None, is_wrapped: bool) -> Signature | None:
    if is_wrapped or not isinstance(node, ast.FunctionDef | ast.Lambda):
        return None
    args = copy(node.args)  # without annotations, which say nothing about how it is called
    for field in ("posonlyargs", "args", "kwonlyargs"):
        setattr(args, field, [ast.arg(parameter.arg) for parameter in getattr(args, field)])
    args.vararg, args.kwarg = (rest and ast.arg(rest.arg) for rest in (args.vararg, args.kwarg))
    positional = tuple(parameter.arg for parameter in args.posonlyargs + args.args)
    try:
        text = ast.unparse(args)
    except ValueError:  # a default that Python cannot print, such as a huge number
        text = ", ".join(positional)
    required, keywords = len(positional) - len(args.defaults), tuple(each.arg for each in args.kwonlyargs)
    return Signature(f"{step}({text})", positional, required, bool(args.vararg), keywords)
