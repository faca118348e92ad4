"""On Windows, a backslash divides folders. Grading runs on Linux, where it is a letter like any other.

`os.path.join` makes the right divider on each system, so only one that the student typed is a mistake.
"""

import ast
import functools

from grader.intake.program import Statement

_loaded: list[Statement] = []


def note_statements(statements: list[Statement]) -> None:
    _loaded[:] = statements


def has_typed_backslash(path: str) -> bool:
    """Whether a string in the code is a part of the path, with a backslash and one of its names in full.

    Without a whole name it may be anything: the pattern `\\d` is a part of `data\\digits.csv` too.
    """
    names = {name for name in path.split("\\") if len(name) > 1}
    texts = (text for each in _loaded for text in _texts_with_a_backslash(each.source))
    return "\\" in path and any(text in path and names.intersection(text.split("\\")) for text in texts)


@functools.cache
def _texts_with_a_backslash(source: str) -> list[str]:
    try:
        values = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    except (SyntaxError, ValueError):
        return []
    texts = [value.removeprefix(".\\") for value in values if isinstance(value, str)]
    return [text for text in texts if "\\" in text]
