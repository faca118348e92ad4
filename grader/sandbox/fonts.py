"""Matplotlib's list of fonts takes seconds, a thread and another program to build.

So it is built once, outside any sandbox, and put in place when a sandbox first imports matplotlib.
"""

import importlib.util
import os
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path


class FontCache:
    def prepare(self, base: Path) -> None:
        """Starts building in the background, unless an earlier run has."""
        spec = importlib.util.find_spec("matplotlib")
        origin = Path(spec.origin if spec and spec.origin else sys.executable)
        self.folder = base / f"fonts-{zlib.crc32(f'{origin!a} {origin.stat().st_mtime}'.encode())}"
        self.builder = None
        if not (self.folder / "ready").exists():
            command = [sys.executable, "-P", "-c", "import matplotlib.font_manager"]
            environment = os.environ | {"MPLCONFIGDIR": str(self.folder)}
            self.builder = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL)

    def install(self) -> None:
        if self.builder and self.builder.wait() == 0:
            (self.folder / "ready").touch()
        self.files = {path.name: path.read_bytes() for path in self.folder.glob("fontlist*.json")}
        sys.meta_path.insert(0, self)

    def put_in(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).write_bytes(content)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "matplotlib":
            with suppress(PermissionError):  # a sandbox that cannot write was given them at its start
                self.put_in(Path(os.environ["MPLCONFIGDIR"]))
