"""How much code the loader takes from one file and its helpers."""

from collections import defaultdict

from grader.errors import Unreadable
from grader.intake.loading.documents import MAX_CODE_CHARACTERS

Limit = tuple[int, str]

CHARACTERS = (
    MAX_CODE_CHARACTERS,
    "{file} has more than {most:,} characters of code with its helpers, the limit.",
)
STATEMENTS = 10_000, "{file} has more than {most:,} top-level statements, the limit."
USES = 50_000, "{file} has more than {most:,} uses of names, the limit."
HELPERS = 100, "{file} has more than {most:,} helper modules, the limit."
# Python 3.11 parses a long f-string in quadratic time.
BRACES = 10_000, "{file} has more than {most:,} curly braces, the limit."
# A real notebook has a few thousand.
LINKS = 1_000_000, "{file} has more than {most:,} links between statements, the limit."
MAX_NESTING = 100


class Budget:
    """Counts what one candidate file asks of the loader, and refuses it past a limit."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._used: defaultdict[Limit, int] = defaultdict(int)

    def spend(self, amount: int, limit: Limit = LINKS) -> None:
        self._used[limit] += amount
        if self._used[limit] > limit[0]:
            raise Unreadable(limit[1].format(file=self._file, most=limit[0]))

    @property
    def share(self) -> float:
        """Of the limit that it has come closest to."""
        return max((used / most for (most, _), used in self._used.items()), default=0)
