"""One candidate file, with the helper modules that it imports from beside it."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import PurePosixPath

from grader.errors import Unreadable
from grader.intake.loading import magics
from grader.intake.loading.documents import MAX_CODE_CHARACTERS, Cell, Document, read_document
from grader.intake.loading.modules import Module
from grader.intake.loading.names import MAX_PATH, MAX_USES, Dotted
from grader.intake.loading.units import MAX_STATEMENTS, Unit, read_units
from grader.intake.program import Listing

CHARACTERS = MAX_CODE_CHARACTERS, "characters of code with its helpers"
STATEMENTS = MAX_STATEMENTS, "top-level statements"
USES = MAX_USES, "uses of names"
HELPERS = 30, "helper modules"
BRACES = 10_000, "curly braces"  # Python 3.11 parses a long f-string in quadratic time
LINKS = 1_000_000, "links between statements"  # and the names they use; a real notebook has a few thousand


class Budget:
    """Counts what one candidate file asks of the loader, and refuses it past a limit."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._used: defaultdict[tuple[int, str], int] = defaultdict(int)

    def spend(self, amount: int, limit: tuple[int, str] = LINKS) -> None:
        self._used[limit] += amount
        if self._used[limit] > limit[0]:
            raise Unreadable(f"{self._file} has more than {limit[0]:,} {limit[1]}, the limit.")

    @property
    def share(self) -> float:
        """Of the limit that it has come closest to."""
        return max((used / most for (most, _), used in self._used.items()), default=0)


class Workspace:
    def __init__(
        self, document: Document, files: Mapping[str, bytes], steps: Sequence[str], budget: Budget
    ) -> None:
        self.spend = budget.spend
        self.document, self.steps = document, frozenset(steps)
        self.listing = Listing()
        self.modules: dict[str, Module] = {}
        self.notes: list[str] = []
        self._files = files
        self._written: dict[Dotted, Document] = {}
        self._paths: dict[Dotted, str] = {}
        self._packages: set[Dotted] = set()
        self._find_helpers()
        self.main = self._read("", (), document)
        self._adopt([step for step in steps if not self.main.history[step]])

    def helper(self, parts: Dotted) -> Module | None:
        """Read when it is first needed."""
        if parts not in self._packages or not all(map(str.isidentifier, parts)) or _is_installed(parts[0]):
            return None
        name = ".".join(parts)
        if name not in self.modules:
            self.spend(1, HELPERS)
            document, path = self._written.get(parts, Document(name, [])), self._paths.get(parts)
            if path and parts not in self._written and self._files[path].strip():
                try:
                    document = read_document(path, self._files[path])
                except Unreadable as error:
                    self.notes.append(str(error))
            is_package = not path or path.endswith("__init__.py")
            self._read(name, parts if is_package else parts[:-1], document)
        return self.modules[name]

    def split(self, path: Dotted) -> tuple[Module | None, Dotted]:
        """An import's path, as the helper module that it leads into and the names within that."""
        if path[1:2] in self._packages:
            for length in range(len(path), 1, -1):
                if helper := self.helper(path[1:length]):
                    return helper, path[length:]
        return None, ()

    def submodule_imports(self, path: Dotted) -> list[Unit]:
        """The `import a.b` statements, in any module, without which `a.b.c` may not exist."""
        imports = [module.submodules for module in self.modules.values() if module.submodules]
        return [known[path[:n]] for known in imports for n in range(3, len(path) + 1) if path[:n] in known]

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
            if cell.number and cell.is_code and (name := magics.written_file(cell.text)).endswith(".py"):
                names = tuple(name.removesuffix(".py").split("/"))
                self._written[names] = Document(self.document.file, [cell])
        for names in [*self._paths, *self._written]:
            self._packages.update(names[:length] for length in range(1, min(len(names), MAX_PATH) + 1))

    def _read(self, name: str, package: Dotted, document: Document) -> Module:
        self.spend(len(document.code), CHARACTERS)
        self.spend(document.code.count("{"), BRACES)
        module = self.modules[name] = Module(name, package, self)
        for cell in document.cells:
            for unit in read_units(cell, document.file, self.listing, name, package) if cell.is_code else ():
                self.spend(1, STATEMENTS)
                self.spend(unit.names.size, USES)
                module.add(unit)
        return module


@lru_cache
def _is_installed(name: str) -> bool:
    """Not all of sys.path: under `python -m`, the student's own folder is on it."""
    if name in sys.stdlib_module_names or name in ("grader", "submission"):
        return True
    spec = PathFinder.find_spec(name, [folder for folder in sys.path if folder.endswith("-packages")])
    return bool(spec and spec.origin)
