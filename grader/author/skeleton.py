"""`grader build`: makes the script and the notebook that students start from out of the reference."""

import ast
import hashlib
from collections import Counter
from pathlib import Path

from grader.author.lesson import Cell, read_lesson, uncommented
from grader.course import Assignment
from grader.errors import UsageError
from grader.files import write_atomically
from grader.student.notebook import check_cell, setup_cell

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def build(assignment: Assignment) -> list[Path]:
    files = skeletons(assignment)
    for path, text in files.items():
        write_atomically(path, text)
    return list(files)


def skeletons(assignment: Assignment) -> dict[Path, str]:
    cells = read_lesson(assignment)
    lines = [line for cell in cells for line in (cell.header, *cell.blank)]
    script = "\n".join(lines).strip("\n") + "\n"
    try:
        ast.parse(script)
    except SyntaxError as error:
        raise UsageError(
            f"{assignment.reference}: without its marked regions it is not valid Python ({error.msg}, near "
            f"{(error.text or '').strip()!r}). Put the markers around whole statements."
        ) from None
    notebook = _notebook(assignment, cells, solved=False)
    return {assignment.skeleton: script, assignment.skeleton.with_suffix(".ipynb"): notebook}


def reference_notebook(assignment: Assignment) -> str:
    return _notebook(assignment, read_lesson(assignment), solved=True)


def _notebook(assignment: Assignment, cells: list[Cell], solved: bool) -> str:
    # These take seconds to import, and only an author needs them.
    from nbconvert import NotebookExporter
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    made = [new_code_cell(setup_cell(assignment))]
    for cell in cells:
        source = "\n".join(cell.solved if solved else cell.blank).strip("\n")
        if cell.markdown:
            made.append(new_markdown_cell(uncommented(source)))
        elif source:
            made.append(new_code_cell(source))
        made += [new_code_cell(check_cell(step)) for step in cell.steps]
    # nbformat draws ids at random. These follow the content, so a rebuild changes only the edited cells.
    seen = Counter[str]()
    for node in made:
        seen[node.source] += 1
        node.id = hashlib.sha256(f"{seen[node.source]} {node.source}".encode()).hexdigest()[:12]
    text, _ = NotebookExporter().from_notebook_node(new_notebook(cells=made, metadata=METADATA))
    return str(text)
