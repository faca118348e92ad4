"""Tells a student where an answer may be, when its step is missing or still blank."""

import ast
import re
from difflib import get_close_matches

from grader.intake.loading.definitions import Definition
from grader.intake.loading.slicing import Slicer
from grader.intake.loading.stubs import does_nothing, members
from grader.intake.loading.units import Unit
from grader.intake.outline import method_name, top_name
from grader.result import Place


def near_miss(step: str, slicer: Slicer, *, missing: bool) -> list[str]:
    """A note on the likeliest one, if there is any."""
    workspace, listing, home = slicer.workspace, slicer.workspace.listing, slicer.homes[step]
    defined = {
        name.lower(): (name, unit)
        for unit in workspace.units
        for name in (unit.names.definitions if unit.node else unit.names.binds)
        if unit.module == home and name not in slicer.homes and len(name) < 3 * len(step)
    }
    workspace.spend(20 * len(defined))
    similar = get_close_matches(step.lower(), defined, n=1, cutoff=0.8)
    if missing and not similar:
        similar = [key for key in defined if step.lower() in key]
    if similar:
        name, unit = defined[similar[0]]
        place = listing.place(unit.lines[0])
        return [f"There is a {name} at {place}. If that is your answer, rename it to {step}."]
    heading = re.compile(rf"\bdef[ \t]+{step}[ \t]*\(")
    for document in workspace.documents:
        for cell in document.cells:
            if not cell.is_code and (found := heading.search(cell.text)):
                where = Place(document.file, cell.text.count("\n", 0, found.start()) + 1, cell.number)
                return [
                    f"{step} is written in a text cell ({where}), which does not run. Make it a code cell."
                ]
    real = {
        binding.unit.offset + binding.unit.names.definitions[step].lineno
        for binding in slicer.history.named(step)
        if step in binding.unit.names.definitions
    }
    for number, line in enumerate(listing.lines, 1):
        if step in line and number not in real and heading.search(line) and "run_cell_magic" not in line:
            place = listing.place(number)
            if line.lstrip().startswith("#"):
                return [f"{step} is commented out at {place}. Remove the # signs to have it graded."]
            if missing or not line[0].isspace():
                return [
                    f"{step} at {place} is inside a string, a class, another function or a cell that is "
                    "not Python. Move it to the top level to have it graded."
                ]
    return []


def misplaced_method(step: str, owner: Definition, slicer: Slicer) -> list[str]:
    """Under another name, inside another method, or outside its class."""
    name, node, unit = method_name(step), owner.node, owner.source.unit
    if not isinstance(node, ast.ClassDef):
        return []
    listing, own = slicer.workspace.listing, members(node)
    known = {*slicer.outline.steps, *slicer.outline.blanks}
    others = [
        other for other in own if f"{top_name(step)}.{other}" not in known and len(other) < 3 * len(name)
    ]
    slicer.workspace.spend(20 * len(others) + unit.names.size)
    if similar := get_close_matches(name, others, n=1, cutoff=0.8):
        place = listing.place(unit.lines_of(own[similar[0]])[0])
        return [f"There is a {similar[0]} at {place}. If that is your answer, rename it to {name}."]
    strays: list[tuple[Unit, ast.AST | None]] = [
        (unit, part) for part in ast.walk(node) if part not in node.body
    ]
    strays += [(each.unit, each.unit.node) for each in slicer.history.bindings[unit.module, name]]
    # A `def` that has slipped to the margin takes the methods below it along.
    for later in slicer.workspace.units[unit.index + 1 : unit.index + 2]:
        if isinstance(later.node, ast.FunctionDef):
            strays += [(later, part) for part in later.node.body]
    for home, part in strays:
        if isinstance(part, ast.FunctionDef) and part.name == name and not does_nothing(part):
            place = listing.place(home.lines_of(part)[0])
            return [
                f"The {name} at {place} is not a method of {node.name}. Indent it as the other methods are."
            ]
    return []
