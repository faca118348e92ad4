"""A Python that cannot run the grader is told so in one line, with the way forward."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
import venv

import pytest
from conftest import ROOT, require_program, write_files
from handouts import NAME, new_handout, released, requirements, run
from packaging.requirements import Requirement
from packaging.version import Version

from grader import prerequisites
from grader.student.notebook import SETUP

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OLD_PYTHON = "import sys; sys.version_info = (3, 10, 12)"
INTEL_MAC = (
    "import os, sys, types; sys.platform = 'darwin';"
    "os.uname = lambda mac=types.SimpleNamespace(machine='x86_64'): mac"
)


def bare_python(home, pretend="", torch=None):
    """With `torch`, it seems to have all packages, and that version of torch."""
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    write_files(site, {"pretend.pth": pretend})
    if torch:
        write_files(site, {f"{name}/__init__.py": "" for name in prerequisites.MODULES.split()})
        write_files(site, {"torch/version.py": f"__version__ = '{torch}'\n"})
    return home / "bin/python"


def only_line(process):
    (line,) = process.stderr.splitlines()
    assert process.returncode == 2
    return line


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    return new_handout(tmp_path_factory)


@pytest.mark.parametrize(
    ("pretend", "torch", "words"),
    [
        (OLD_PYTHON, None, "This is Python 3.10, but the grader needs 3.11 or newer: install"),
        ("", None, "more packages. Run `python -m pip install -r requirements.txt`"),
        ("import sys; sys.base_prefix = sys.prefix", None, "Activate your .venv, or make one"),
        ("", "2.5.1+cpu", "lacks torch>=2.6"),
        (INTEL_MAC, None, "for an Intel Mac. Use Colab"),
        (INTEL_MAC, "2.2.2", "for an Intel Mac. Use Colab"),
        (f"{INTEL_MAC}; {OLD_PYTHON}", None, "for an Intel Mac. Use Colab"),
    ],
)
def test_a_handout_says_what_to_do(handout, tmp_path, pretend, torch, words):
    assert words in only_line(run(bare_python(tmp_path, pretend, torch), "check", cwd=handout))


def test_an_intel_mac_with_a_new_torch_from_elsewhere_will_do(handout, tmp_path):
    asking = "from grader.prerequisites import advice; print(advice())"
    python = bare_python(tmp_path, INTEL_MAC, "2.10.0")
    assert subprocess.check_output([python, "-c", asking], cwd=handout, text=True) == "\n"


@pytest.mark.parametrize("pretend", ["", OLD_PYTHON])
def test_a_venv_that_is_not_active_comes_first(tmp_path_factory, tmp_path, pretend):
    handout = new_handout(tmp_path_factory)
    own = bare_python(handout / ".venv", pretend)
    assert "source .venv/bin/activate" in only_line(run(bare_python(tmp_path, pretend), "hint", cwd=handout))
    assert "not active" not in only_line(run(own, "hint", cwd=handout))


@pytest.mark.parametrize(("pretend", "words"), [(OLD_PYTHON, "needs 3.11"), (INTEL_MAC, "Use Docker")])
def test_make_stops_before_it_installs(tmp_path, pretend, words):
    clone = write_files(tmp_path / "clone", {"pyproject.toml": "", "constraints.txt": ""})
    shutil.copy(ROOT / "Makefile", clone)
    (clone / "grader").symlink_to(ROOT / "grader")
    command = [require_program("make"), "demo", f"PYTHON={bare_python(tmp_path / 'python', pretend)}"]
    made = subprocess.run(command, cwd=clone, env={"PATH": os.defpath}, capture_output=True, text=True)
    assert made.returncode != 0 and words in made.stderr and "Traceback" not in made.stderr
    assert not (clone / ".venv").exists()


def test_old_pythons_can_read_what_speaks_to_them():
    files = [ROOT / f"grader/{name}.py" for name in ("__init__", "__main__", "start", "prerequisites")]
    for source in [SETUP, *(path.read_text() for path in files)]:
        ast.parse(source, feature_version=(3, 6))


def test_pip_is_not_asked_for_what_it_cannot_find(tmp_path_factory):
    def wanted(listed, **machine):
        return {each.name for each in listed if not each.marker or each.marker.evaluate(machine)}

    for_students = requirements(released(tmp_path_factory) / NAME)
    assert wanted(for_students, python_version="3.9") == set()
    for listed in (for_students, [Requirement(line) for line in PROJECT["dependencies"]]):
        assert "torch" not in wanted(listed, sys_platform="darwin", platform_machine="x86_64")
        assert "torch" in wanted(listed, sys_platform="darwin", platform_machine="arm64")
        assert "torch" in wanted(listed, sys_platform="linux", platform_machine="x86_64")


def test_the_prerequisites_are_the_requirements(tmp_path_factory):
    listed = {each.name: each for each in requirements(released(tmp_path_factory) / NAME)}
    modules = {name.removesuffix("-py").replace("-", "_") for name in listed} - {"notebook"}
    assert modules == set(prerequisites.MODULES.split())
    (oldest,) = [each.version for each in listed["torch"].specifier if each.operator == ">="]
    assert Version(oldest).release == prerequisites.OLDEST_TORCH
    assert Version(PROJECT["requires-python"].removeprefix(">=")).release == prerequisites.OLDEST_PYTHON
    assert PROJECT["scripts"]["grader"] == "grader.start:main"
    assert run(sys.executable, "--help", cwd=ROOT).returncode == 0
