"""One candidate file, with the helper modules that it imports from beside it."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import PurePosixPath

from grader.errors import Unreadable
from grader.intake import magics
from grader.intake.documents import MAX_CODE_CHARACTERS, Cell, Document, read_document
from grader.intake.modules import Module
from grader.intake.names import MAX_PATH, Path
from grader.intake.program import Listing
from grader.intake.units import MAX_STATEMENTS, read_units

MAX_HELPERS = 30
MAX_BRACES = 10_000  # Python 3.11 parses a long f-string in quadratic time
MAX_LINKS = 1_000_000  # between statements and the names that they use; a real notebook has a few thousand


class Workspace:
    def __init__(self, document: Document, files: Mapping[str, bytes], steps: Sequence[str]) -> None:
        self.document, self.steps = document, frozenset(steps)
        self.listing = Listing()
        self.modules: dict[str, Module] = {}
        self.notes: list[str] = []
        self._files = files
        self._counts: Counter[str] = Counter()
        self._written: dict[Path, Document] = {}
        self._paths: dict[Path, str] = {}
        self._packages: set[Path] = set()
        self._find_helpers()
        self.main = self._read("", (), document)
        self._adopt([step for step in steps if not self.main.history[step]])

    def spend(self, links: int) -> None:
        self._count("links between statements", links, MAX_LINKS)

    def _count(self, what: str, more: int, limit: int) -> None:
        self._counts[what] += more
        if self._counts[what] > limit:
            raise Unreadable(f"{self.document.file} has more than {limit:,} {what}, the limit.")

    def helper(self, parts: Path) -> Module | None:
        """Read when it is first needed."""
        if parts not in self._packages or not all(map(str.isidentifier, parts)) or _is_installed(parts[0]):
            return None
        name = ".".join(parts)
        if name not in self.modules:
            self._count("helper modules", 1, MAX_HELPERS)
            document, path = self._written.get(parts, Document(name, [])), self._paths.get(parts)
            if path and parts not in self._written and self._files[path].strip():
                try:
                    document = read_document(path, self._files[path])
                except Unreadable as error:
                    self.notes.append(str(error))
            is_package = not path or path.endswith("__init__.py")
            self._read(name, parts if is_package else parts[:-1], document)
        return self.modules[name]

    def split(self, path: Path) -> tuple[Module | None, Path]:
        """An import's path, as the helper module that it leads into and the names within that."""
        if path[1:2] in self._packages:
            for length in range(len(path), 1, -1):
                if helper := self.helper(path[1:length]):
                    return helper, path[length:]
        return None, ()

    def _adopt(self, missing: list[str]) -> None:
        """A step that stands in an imported helper counts, also if the file does not import it by name."""
        imports = (use.path for unit in self.main.units if unit.text for use in unit.names.uses)
        for helper in dict.fromkeys(self.split(path)[0] for path in imports) if missing else ():
            for step in missing:
                if helper and helper.history[step] and not self.main.history[step]:
                    line = Cell(None, f"from {helper.name} import {step}")
                    self.main.add(*read_units(line, self.document.file, self.listing, "", ()))

    def _find_helpers(self) -> None:
        home = PurePosixPath(self.document.file).parent.parts
        found = sorted((PurePosixPath(path).parts, path) for path in self._files if path.endswith(".py"))
        # Python looks beside the file. Elsewhere, the student may have added to sys.path.
        for beside in (True, False):
            for parts, path in found:
                names = (*parts[:-1], parts[-1].removesuffix(".py"))
                names = names[:-1] if names[-1] == "__init__" else names
                if beside and parts[: len(home)] == home:
                    self._paths[names[len(home) :]] = path
                for length in () if beside else (1, 2):
                    self._paths.setdefault(names[-length:], path)
        for cell in self.document.cells:
            if (name := magics.written_file(cell.text)).endswith(".py") and cell.number and cell.is_code:
                self._written[tuple(name.removesuffix(".py").split("/"))] = Document(
                    self.document.file, [cell]
                )
        for names in [*self._paths, *self._written]:
            self._packages.update(names[:length] for length in range(1, min(len(names), MAX_PATH) + 1))

    def _read(self, name: str, package: Path, document: Document) -> Module:
        self._count("characters of code with its helpers", len(document.code), MAX_CODE_CHARACTERS)
        self._count("curly braces", document.code.count("{"), MAX_BRACES)
        module = self.modules[name] = Module(name, package, self)
        for cell in document.cells:
            for unit in read_units(cell, document.file, self.listing, name, package) if cell.is_code else ():
                self._count("top-level statements", 1, MAX_STATEMENTS)
                module.add(unit)
        return module


@lru_cache
def _is_installed(name: str) -> bool:
    """Not all of sys.path: under `python -m`, the student's own folder is on it."""
    if name in sys.stdlib_module_names or name in ("grader", "submission"):
        return True
    spec = PathFinder.find_spec(name, [folder for folder in sys.path if folder.endswith("-packages")])
    return bool(spec and spec.origin)
