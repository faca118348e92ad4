"""The progress bar of a long run."""

import sys

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress_bar(*, transient: bool = False) -> Progress:
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        auto_refresh=False,  # no refresh thread, because judges are forked from this process
        transient=transient,
        disable=not sys.stderr.isatty(),
    )
