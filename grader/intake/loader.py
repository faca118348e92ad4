"""Turns one student's files into a Program. So far: clean files, with imports and definitions only."""

import ast
import json
from collections.abc import Mapping, Sequence

from grader.errors import Unreadable
from grader.intake.program import Answer, Listing, Program, Signature, Statement


def load(files: Mapping[str, bytes], steps: Sequence[str]) -> Program:
    for file, data in files.items():
        if file.endswith(".py"):
            return _load([(None, data.decode())], steps, file)
        if file.endswith(".ipynb"):
            cells = enumerate(json.loads(data)["cells"], 1)
            return _load([(n, "".join(c["source"])) for n, c in cells if c["cell_type"] == "code"], steps, file)
    raise Unreadable("There is no script or notebook.")


def load_cells(cells: Sequence[str], steps: Sequence[str], file: str) -> Program:
    return _load(list(enumerate(cells, 1)), steps, file)


def _load(cells: Sequence[tuple[int | None, str]], steps: Sequence[str], file: str) -> Program:
    listing, kept, found = Listing(), [], {}
    for number, text in cells:
        offset = listing.add(file, number, text.split("\n")) - 1
        for node in ast.increment_lineno(ast.parse(text), offset).body:
            code = listing.code(node.lineno, node.end_lineno or 0)
            if isinstance(node, ast.FunctionDef) and node.name in steps:
                found[node.name] = node, code
            elif isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom) and "matplotlib" not in code.text:
                kept.append(Statement(node.lineno, code.text))
    answers = dict.fromkeys(steps, Answer("missing"))
    for step, (node, code) in found.items():
        names = tuple(arg.arg for arg in node.args.args)
        signature = Signature(f"{step}({ast.unparse(node.args)})", names, len(names) - len(node.args.defaults), False)
        uses = frozenset(n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n.id in steps) - {step}
        answers[step] = Answer("stub" if isinstance(node.body[-1], ast.Raise) else "written", code, signature, uses=uses)

    def plan(step: str, replaced: frozenset[str]) -> list[Statement]:
        wanted = answers[step].uses | {step}
        missing = [Statement(1, "", (s,), s) for s in wanted & replaced if s not in found]
        return missing + kept + [
            Statement(node.lineno, "" if s in replaced else code.text, (s,), s)
            for s, (node, code) in found.items() if s in wanted
        ]

    return Program(file, answers, listing, plan)
