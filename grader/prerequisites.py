"""Whether this Python can run the grader, and if not, what to do.

Python 3.6 must be able to read this file. Every command runs it, so it looks for packages but imports none.
"""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

OLDEST_PYTHON = (3, 11)
OLDEST_TORCH = (2, 6)
# What a handout's requirements.txt brings, by the names under which it is imported.
MODULES = """filelock ipywidgets jinja2 markdown_it matplotlib msgspec numpy packaging psutil pygments pytest
    rich torch tqdm typing_extensions"""

ROOT = Path(__file__).resolve().parents[1]  # a handout, a clone or site-packages
IS_HANDOUT = not (ROOT / "grader" / "author").is_dir()
ACTIVATE = r".venv\Scripts\activate" if os.name == "nt" else "source .venv/bin/activate"
USE_VENV = f"Choose your .venv as the kernel, or run `{ACTIVATE}` before you start Jupyter."


def advice() -> str:
    """For a terminal. Empty if all is well."""
    problem = unfit_python() or _missing_packages()
    if problem and has_unused_venv():
        return f"Your .venv is not active: run `{ACTIVATE}` in {ROOT}, then try again."
    return problem


def advice_for_notebook() -> str:
    problem = unfit_python()
    if not problem and not IS_HANDOUT:  # a handout's checker sees to missing packages itself
        problem = _missing_packages()
    if problem and has_unused_venv():
        return f"This Python cannot run the checks. {USE_VENV}"
    return problem


def has_unused_venv() -> bool:
    venv = ROOT / ".venv"
    return (venv / "pyvenv.cfg").is_file() and Path(sys.prefix).resolve() != venv.resolve()


def unfit_python() -> str:
    """What pip cannot put right."""
    # With a new torch from elsewhere, such as conda-forge, an Intel Mac will do.
    if sys.platform == "darwin" and os.uname().machine == "x86_64" and not _has_torch():
        instead = "Use Colab, as README.md shows." if IS_HANDOUT else "Use Docker, as docs/ci.md shows."
        return (
            f"pip has no PyTorch {_dotted(OLDEST_TORCH)} or newer for an Intel Mac. {instead} "
            "(If your Mac has an Apple chip, this Python is for Intel: install the one from python.org.)"
        )
    if sys.version_info < OLDEST_PYTHON:
        problem = (
            f"This is Python {_dotted(sys.version_info[:2])}, but the grader needs {_dotted(OLDEST_PYTHON)} "
            "or newer: install that (python.org has it) and make a new .venv with it."
        )
        return f"{problem} Or use Colab." if IS_HANDOUT else problem
    return ""


def _missing_packages() -> str:
    missing = [name for name in MODULES.split() if not find_spec(name)]
    if "torch" not in missing and not _has_torch():
        missing.append(f"torch>={_dotted(OLDEST_TORCH)}")
    if not missing:
        return ""
    is_in_venv = sys.prefix != sys.base_prefix
    if IS_HANDOUT and is_in_venv:
        cure = f"Run `python -m pip install -r requirements.txt` in {ROOT}."
    elif IS_HANDOUT:
        cure = 'Activate your .venv, or make one as "Set up once" in README.md shows.'
    else:
        cure = "Activate the grader's .venv, or install the grader as docs/install.md shows."
    return f"{lacks(missing)} {cure}"


def lacks(names: "list[str]") -> str:
    if len(names) > 3:
        return f"This Python lacks {', '.join(names[:2])} and {len(names) - 2} more packages."
    return f"This Python lacks {', '.join(names)}."


def _has_torch() -> bool:
    """One that is new enough. Importing it to ask would take seconds."""
    spec = find_spec("torch")
    if not spec or not spec.origin:
        return False
    try:
        text = Path(spec.origin).with_name("version.py").read_text(encoding="utf-8")
    except OSError:
        return False
    found = re.search(r"__version__\b.*= *['\"](\d+)\.(\d+)", text)
    # A later torch may write its version in another way.
    return not found or (int(found[1]), int(found[2])) >= OLDEST_TORCH


def _dotted(version: "tuple[int, int]") -> str:
    return f"{version[0]}.{version[1]}"


if __name__ == "__main__":  # the Makefile asks before it installs anything
    sys.exit(unfit_python() or None)
