"""Builds submissions for the tests: the reference, with some of its steps changed."""

import ast
import textwrap

from conftest import ROOT

REFERENCE = (ROOT / "solutions/linreg-scratch/reference.py").read_text(encoding="utf-8")
RIGHT = {
    node.name: ast.unparse(ast.FunctionDef(**vars(node) | {"body": node.body[1:]})) + "\n"
    for node in ast.parse(REFERENCE).body
    if isinstance(node, ast.FunctionDef)
}
STEPS = list(RIGHT)


def script(top="", **changed):
    """A step that is given as None is left out."""
    parts = ["import torch", top, *(source for source in (RIGHT | changed).values() if source)]
    return "\n".join(textwrap.dedent(part).strip("\n") + "\n" for part in parts)


def preceded(step, code):
    """The right answer, with `code` as its first lines."""
    header, body = RIGHT[step].split("\n", 1)
    return f"{header}\n{textwrap.indent(textwrap.dedent(code).strip(), '    ')}\n{body}"


def step_of(result, name):
    return next(step for step in result["steps"] if step["id"] == name)


def not_passed(result):
    return [step["id"] for step in result["steps"] if step["status"] != "passed"]


def first_failure(result, name):
    return next(check for check in step_of(result, name)["checks"] if check["status"] != "passed")


def line_of(source, text):
    return next(number for number, line in enumerate(source.split("\n"), 1) if text in line)
