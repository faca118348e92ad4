"""The notebook's side of a check: it notes the cells that run, and asks the checking process about them.

It shares the student's kernel, so it imports neither torch nor the engine, and draws no random number.
"""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

# It runs this same engine, whose folder then leaves the path: a student's random.py may lie there.
LAUNCH = (
    "import sys; sys.path.insert(0, sys.argv[1]); import grader; del sys.path[0];"
    "from grader.student.server import serve; serve(*sys.argv[2:])"
)


class StepChecker:
    def __init__(self, course: Path, name: str) -> None:
        self._course, self._name = course, name
        shell: Any = get_ipython()
        self._history: list[str] = shell.history_manager.input_hist_raw
        self._cell_ids: dict[int, str] = {}  # by run number, where the editor sends them
        shell.events.register("post_run_cell", self._note_cell)
        self._start()

    def check(self, step: str) -> None:
        """Show the public checks' verdict on this step, as you last ran its cell."""
        self._ask({"action": "check", "step": str(step), "runs": self._runs()})

    def hint(self, step: str) -> None:
        """Show one more hint for this step."""
        self._ask({"action": "hint", "step": str(step)})

    def _note_cell(self, ran: Any) -> None:
        if ran and ran.info.store_history and ran.info.cell_id:
            self._cell_ids[len(self._history) - 1] = ran.info.cell_id

    def _runs(self) -> list[tuple[int, str, str]]:
        return [
            (n, self._cell_ids.get(n, source), source) for n, source in enumerate(self._history) if source
        ]

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", LAUNCH, Path(__file__).parents[2], self._course, self._name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            # An interrupt goes to the kernel's whole process group. The process ends when its input closes.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def _restart(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._log.close()
        self._start()

    def _exchange(self, request: dict[str, Any]) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
            reply: bytes = self._process.stdout.readline()
        except OSError:
            return b""
        return reply if reply.endswith(b"\n") else b""

    def _ask(self, request: dict[str, Any]) -> None:
        try:
            if not (reply := self._exchange(request)):
                self._restart()
                reply = self._exchange(request)
        except KeyboardInterrupt:
            self._restart()  # or the next check would wait for this one, and get its reply
            print("The check was interrupted. Run this cell again when you are ready.")
            return
        if reply:
            display(json.loads(reply), raw=True)
            return
        self._log.seek(0)
        cause = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        print(
            f"The checker could not run, so your code was not judged.\n  {cause}\n"
            "If a package is missing or too old, run this in a new cell, then check again:\n"
            f'  %pip install -r "{self._course / "requirements.txt"}"'
        )


@cache
def attach(course: Path, name: str) -> StepChecker:
    """Start the checker now, so that it warms up while the student reads."""
    return StepChecker(course, name)
