"""A notebook whose Python lacks packages, as Colab's does. pip runs for real, on wheels made here."""

import shutil
from importlib import metadata

import pytest
from conftest import write_files
from handouts import NAME, new_handout, students_python
from test_notebook import CODE, opened

from grader.files import zip_bytes

VERSIONS = "import rich, importlib.metadata as m; print(m.version('rich'), rich.__file__)"


def write_wheel(folder, name, version, files):
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        f"{info}/RECORD": b"",
    }
    write_files(folder, {f"{name}-{version}-py3-none-any.whl": zip_bytes(files)})


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    for name in ("msgspec", "rich"):
        own = [path for path in metadata.files(name) if path.parts[0] == name and path.suffix != ".pyc"]
        write_wheel(folder, name, metadata.version(name), {str(path): path.read_binary() for path in own})
    write_wheel(folder, "course_tools", "1.0", {"course_tools.py": b"def affine(X, w, b): return X @ w + b"})
    return folder


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """It has pip and an old rich, but no msgspec."""
    python = students_python(tmp_path_factory, posix=False)
    (site,) = python.parents[1].glob("lib/*/site-packages")
    for path in [site / "no_posix.pth", *site.glob("msgspec*"), *site.glob("rich-*")]:
        path.unlink()
    old_rich = "Metadata-Version: 2.1\nName: rich\nVersion: 13.9.4\n"
    write_files(site, {"rich-13.9.4.dist-info/METADATA": old_rich})
    (site / "pip").symlink_to(metadata.distribution("pip").locate_file("pip"))
    return python


@pytest.fixture
def index(tmp_path, monkeypatch):
    """All that pip can reach. It is empty at first, as without a network."""
    (tmp_path / "index").mkdir()
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path / "index", "PIP_CONFIG_FILE": "/dev/null"}
    for name, value in (settings | {"HOME": tmp_path / "home", "PIP_COMPILE": "0"}).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.delenv("COLAB_RELEASE_TAG", raising=False)
    return tmp_path / "index"


def installed(python):
    return sorted(path.name for path in python.parents[1].glob("lib/*/site-packages/*-info"))


def test_on_colab_the_first_cell_is_enough_and_replaces_nothing(
    python, wheels, index, tmp_path_factory, tmp_path, monkeypatch
):
    handout, content = new_handout(tmp_path_factory), tmp_path / "content"
    manifest = handout / "exercises" / NAME / "assignment.toml"
    manifest.write_bytes(b'packages = ["course-tools"]\n' + manifest.read_bytes())
    with (handout / "requirements.txt").open("a") as requirements:
        requirements.write("course-tools\n")
    shutil.make_archive(content / NAME, "zip", handout.parent)
    monkeypatch.setenv("COLAB_RELEASE_TAG", "release")
    monkeypatch.setenv("PIP_PREFIX", str(python.parents[1]))
    packages = installed(python)

    with opened(content, python) as notebook:
        versions = notebook.run(VERSIONS)
        assert "check the internet connection" in notebook.run(CODE[0])
        shutil.copytree(wheels, index, dirs_exist_ok=True)
        assert notebook.run(CODE[0]) == "Installing what the checks need. This happens only once.\n"
        assert notebook.run("from course_tools import affine") == ""
        notebook.write("linreg", "    return affine(X, w, b)")
        assert notebook.check("linreg").startswith("PASSED")
        assert notebook.run(VERSIONS) == versions and versions.startswith("13.9.4")
        as_after_a_restart = "import grader.student.kernel as k; k._checker.cache_clear()\n"
        assert notebook.run(as_after_a_restart + CODE[0]) == ""
    assert installed(python) == packages


def test_elsewhere_nothing_is_installed_unasked(python, wheels, index, tmp_path_factory, tmp_path):
    shutil.copytree(wheels, index, dirs_exist_ok=True)
    handout, packages = new_handout(tmp_path_factory), installed(python)
    with opened(handout, python) as notebook:
        advice = notebook.run(CODE[0])
        assert advice.startswith("This Python lacks msgspec") and "step_checker.install()" in advice
        assert notebook.check("sgd") == advice and not (tmp_path / "home/.cache/stepgrader").exists()
        write_files(handout, {".venv/pyvenv.cfg": ""})
        assert "Choose your .venv as the kernel" in notebook.check("sgd")

        assert notebook.run("step_checker.install()").endswith("The checks are ready.\n")

        on_an_old_python = "import sys; sys.version_info = (3, 10, 12)\n"
        assert "cannot run the checks. Choose your .venv" in notebook.run(on_an_old_python + CODE[0])
    assert installed(python) == packages
