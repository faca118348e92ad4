"""On Windows, a backslash divides folders. Grading runs on Linux, where it is a letter like any other.

`os.path.join` makes the right divider on each system, so only one that the student typed is a mistake.
"""

import ast
import functools
from collections.abc import Iterator

from grader.intake.program import Statement

_loaded: list[Statement] = []


def note_statements(statements: list[Statement]) -> None:
    _loaded[:] = statements


def has_typed_backslash(path: str) -> bool:
    return "\\" in path and any(text in path for each in _loaded for text in _typed_in(each.source))


@functools.cache
def _typed_in(source: str) -> list[str]:
    try:
        texts = list(_texts(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []
    return [text.removeprefix(".\\") or text for text in texts if "\\" in text]


def _texts(tree: ast.AST) -> Iterator[str]:
    """A backslash alone counts only where it joins two things: `split` and `replace` are given one too."""
    for node in ast.walk(tree):
        is_joining = isinstance(node, ast.BinOp | ast.JoinedStr | ast.Attribute)
        for child in ast.iter_child_nodes(node):
            text = child.value if isinstance(child, ast.Constant) else None
            if isinstance(text, str) and (is_joining or text != "\\"):
                yield text
