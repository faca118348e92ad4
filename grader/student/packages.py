"""Gives the checking process the packages that a notebook's Python lacks, and leaves that Python as it is.

They go into a virtual environment that also sees the notebook's packages. So pip fetches only what is
missing or too old, and it never removes a package that lies outside the environment.
"""

import hashlib
import importlib
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from grader.errors import UsageError
from grader.files import read_leniently
from grader.prerequisites import IS_HANDOUT, ROOT, USE_VENV, has_unused_venv, lacks

# These would send the packages to another place, such as the notebook's Python.
PIP_PLACES = ("PIP_PREFIX", "PIP_PYTHON", "PIP_ROOT", "PIP_TARGET")


def python_for_checks(exercise: Path, may_install: bool) -> Path:
    """`exercise` is the folder with assignment.toml."""
    importlib.invalidate_caches()  # the student may have just installed something
    requirements = _needed()
    lacking = [f"{each.name}{each.specifier}" for each in requirements if not _is_met(each)]
    if not lacking:
        return Path(sys.executable)
    extra = _ExtraPackages(requirements)
    if not extra.are_installed():
        if not (may_install or _is_colab()):
            raise UsageError(_how_to_get(lacking))
        print("Installing what the checks need. This happens only once.", flush=True)
        extra.install()
    _offer_course_packages(exercise / "assignment.toml", extra.site_packages)
    return extra.python


def _offer_course_packages(manifest: Path, site_packages: Path) -> None:
    """The student's cells import these too. They come last on the path, so they replace nothing."""
    packages = tomllib.loads(manifest.read_text(encoding="utf-8-sig")).get("packages", [])
    wanted = [Requirement(line) for line in packages]
    if not all(map(_is_met, wanted)):
        sys.path.append(str(site_packages))
    for each in wanted:
        if not _is_met(each):
            print(f"The checks use {each}. Your own cells keep this Python's version of {each.name}.")


def _is_colab() -> bool:
    """Its machine is lent for a few hours, so nobody needs to be asked before a download."""
    return "google.colab" in sys.modules or "COLAB_RELEASE_TAG" in os.environ


def _how_to_get(lacking: list[str]) -> str:
    if has_unused_venv():
        return f"{lacks(lacking)} {USE_VENV} You can also run step_checker.install()."
    return (
        f"{lacks(lacking)} Run step_checker.install() in a new cell. "
        "It downloads them into a folder of its own, and changes none of your packages."
    )


def _needed() -> list[Requirement]:
    """Only a handout has a list. Elsewhere the grader was installed, and its packages with it."""
    listing = ROOT / "requirements.txt"
    if not (IS_HANDOUT and listing.is_file()):
        return []
    requirements = []
    for line in read_leniently(listing).splitlines():
        try:
            requirement = Requirement(line)
        except InvalidRequirement:  # a comment, or an empty line
            continue
        if requirement.name != "notebook":  # the notebook is open already
            requirements.append(requirement)
    return requirements


def _is_met(requirement: Requirement) -> bool:
    if requirement.marker and not requirement.marker.evaluate():
        return True
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


class _ExtraPackages:
    """One environment for each Python and list of requirements."""

    def __init__(self, requirements: list[Requirement]) -> None:
        self._requirements = [str(requirement) for requirement in requirements]
        key = hashlib.sha256(ascii((sys.prefix, sys.version, self._requirements)).encode()).hexdigest()
        # Not in the handout, which may lie on Google Drive, where no program can run.
        self.folder = Path.home() / ".cache" / "stepgrader" / key[:12]
        places = sysconfig.get_paths("venv", {"base": str(self.folder), "platbase": str(self.folder)})
        self.site_packages = Path(places["purelib"])
        self.python = Path(places["scripts"], "python.exe" if os.name == "nt" else "python")
        self._finished = self.folder / "finished"

    def are_installed(self) -> bool:
        return self._finished.is_file()

    def install(self) -> None:
        try:
            self._create_environment()
            self._run_pip()
            self._finished.touch()
        except OSError as error:
            raise UsageError(f"The packages could not be put in {self.folder}: {error.strerror}.") from None

    def _create_environment(self) -> None:
        # It borrows the notebook's pip too: Colab's Python cannot make a new one.
        venv.create(self.folder, clear=True, symlinks=os.name != "nt", with_pip=False)
        borrowed = [
            path
            for path in sys.path
            if Path(path).name in ("site-packages", "dist-packages") and Path(path) != self.site_packages
        ]
        lines = [f"import site; site.addsitedir({path!a})\n" for path in borrowed]
        (self.site_packages / "notebook.pth").write_text("".join(lines), encoding="ascii")

    def _run_pip(self) -> None:
        options = ["--no-user", "--no-input", "--disable-pip-version-check", "--retries=1", "--timeout=20"]
        pip = subprocess.run(
            [self.python, "-P", "-m", "pip", "install", *options, *self._requirements],
            env={name: value for name, value in os.environ.items() if name not in PIP_PLACES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if pip.returncode != 0:
            lines = pip.stderr.decode(errors="replace").strip().splitlines() or ["nothing"]
            errors = [line for line in lines if line.startswith("ERROR")] or lines
            raise UsageError(
                "The packages could not be installed: check the internet connection, and run this cell "
                f"again. If that does not help, show your instructor what pip said:\n  {errors[-1]}"
            )
