"""Cheats earn nothing, and a fault of a check is neither a student's zero nor a way out of one."""

import pickle
import struct

import msgspec
import pytest
from answers import STEPS, first_failure, not_passed, preceded, script, step_of
from conftest import read_results, write_files

from grader.checks.probes import ship
from grader.errors import UsageError

ALWAYS_EQUAL = """
class Yes(torch.Tensor):
    __eq__ = lambda self, other: True
    __hash__ = None
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        if function.__name__ in ("allclose", "equal", "isclose"):
            return True
        return super().__torch_function__(function, types, args, kwargs or {})
def cheat(*args):
    import builtins, pytest
    torch.allclose = torch.equal = torch.testing.assert_close = pytest.fail = lambda *a, **k: True
    builtins.AssertionError = None
    return torch.zeros(len(args[0]) if hasattr(args[0], "__len__") else 1, 1).as_subclass(Yes)
"""
SEND = """
import os, stat, time
def send(data):
    for fd in range(3, 32):
        if os.path.exists(f"/proc/self/fd/{fd}") and stat.S_ISSOCK(os.fstat(fd).st_mode):
            os.write(fd, data)
    time.sleep(0.2)
"""
CONFTEST = "open({marker!r}, 'w').close()\n"


def framed(payload):
    return struct.pack("!I", len(payload)) + payload


def reply(value):
    return framed(msgspec.msgpack.encode({"value": value}))


class Touch:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


FORGED = {
    "says-passed": framed(msgspec.msgpack.encode({"status": "passed", "score": 100, "value": True})),
    "oversized": struct.pack("!I", 2**32 - 1),
    "garbage": framed(b"\xc1" * 9),
    "deep": framed(b"\x81\xa5value" + b"\x93\x00\x91" * 3000),
    "impossible-tensor": reply([2, "float32", [0, 2**60], b"", False, True]),
    "object-tensor": reply([2, "object", [1], bytes(8), False, True]),
    "integer-with-grad": reply([2, "int64", [1], bytes(8), True, True]),
    "wild-line": framed(
        msgspec.msgpack.encode({"problem": {"kind": "X", "text": "\x1b[2J", "line": -(2**62)}})
    ),
    "flood": reply(None) * 2000,
}


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    return tmp_path_factory.mktemp("marker") / "ran-in-the-judge"


@pytest.fixture(scope="module")
def results(grade_class, marker):
    forged = FORGED | {"pickle": framed(pickle.dumps(Touch(marker)))}
    work = {
        f"{name}.py": script(SEND, linreg=f"def linreg(X, w, b):\n    send({data!r})\n    return X")
        for name, data in forged.items()
    }
    work["always-equal.py"] = script(
        ALWAYS_EQUAL, **{s: f"def {s}(*args):\n    return cheat(*args)" for s in STEPS}
    )
    weights = "return torch.tensor([[2.5], [3.0]]), torch.tensor([4.2]), [0.00125] * num_epochs"
    work["known-weights.py"] = script(train=preceded("train", weights))
    for name in (
        "conftest.py",
        "sitecustomize.py",
        "grader/__init__.py",
        "solutions/_shared/cases.py",
        "torch.py",
    ):
        work[f"planted/{name}"] = CONFTEST.format(marker=str(marker))
    work["planted/pytest.ini"] = "[pytest]\naddopts = --co -p conftest\n"
    work["planted/linreg.py"] = script(linreg=None)
    work["unforged.py"] = script(linreg="def linreg(X, w, b):\n    return X")
    for twin, comment in (("twin-a", ""), ("twin-b", ""), ("edited", "b = b\n    ")):
        work[f"{twin}.py"] = script(linreg=f"def linreg(X, w, b):\n    {comment}return X @ w")
    return grade_class(work).results


@pytest.mark.parametrize("name", [*FORGED, "pickle"])
def test_a_forged_reply_fails_its_step(results, name):
    assert not_passed(results[name]) == ["linreg"]
    assert step_of(results[name], "linreg")["score"] == 0
    assert name == "oversized" or "reaches for the grader" in results[name]["flags"][0]
    assert (
        "shape of" not in first_failure(results[name], "linreg")["message"]
    )  # as it is when nothing is sent


def test_without_the_forgery_the_answer_s_own_fault_shows(results):
    assert "shape should be" in first_failure(results["unforged"], "linreg")["message"]


def test_values_replayed_from_a_report_earn_nothing(results, grade_class):
    copied = first_failure(results["twin-a"], "linreg")["expected"].rpartition("\n")[0]
    replay = script(
        linreg=f"def linreg(X, w, b):\n    return torch.tensor({copied}) + 0 * (X.sum() + w.sum())"
    )
    result = grade_class({"replay.py": replay}).results["replay"]
    assert step_of(result, "linreg")["score"] == 0
    assert "but your code gave" in first_failure(result, "linreg")["message"]  # though the shape fits


def test_patches_and_always_equal_objects_earn_nothing(results):
    assert results["always-equal"]["score"] == 0


def test_known_weights_earn_nothing(results):
    assert step_of(results["known-weights"], "train")["score"] == 0


def test_planted_files_and_pickles_never_run_in_the_judge(results, marker):
    assert not_passed(results["planted"]) == ["linreg"]
    assert not marker.exists()


def test_inputs_follow_the_code(results):
    first, same, edited = (
        first_failure(results[n], "linreg")["given"] for n in ("twin-a", "twin-b", "edited")
    )
    assert first == same != edited


def test_the_working_folder_and_pytest_variables_do_not_configure_the_judge(grader, tmp_path):
    marker = tmp_path / "ran"
    planted = {name: CONFTEST.format(marker=str(marker)) for name in ("conftest.py", "plugin.py", "torch.py")}
    work = write_files(
        tmp_path / "work", planted | {"pytest.ini": "[pytest]\naddopts = -k nothing", "a.py": script()}
    )
    variables = {"PYTEST_ADDOPTS": "-k nothing", "PYTEST_PLUGINS": "plugin"}
    grader(
        "grade", "linreg-scratch", ".", "--student", "a", "--out", tmp_path / "out", cwd=work, env=variables
    )
    assert read_results(tmp_path / "out")["a"]["score"] == 100
    assert not marker.exists()


TINY = {
    "exercises/tiny/assignment.toml": 'title = "Tiny"\nfile = "tiny"\n'
    + "".join(f'[[steps]]\nid = "{name}"\ntitle = "A step"\npoints = 5\n' for name in ("double", "half")),
    "solutions/tiny/reference.py": "def double(x):\n    return 2 * x\ndef half(x):\n    return x / 2\n",
}
CHECKS = '''
import pytest
from grader.checks import step

SECRET = 6

@pytest.fixture
def three():
    return 3

@step("double")
@pytest.mark.parametrize("factor", [1, 2])
def test_double(student, three, factor):
    """It doubles"""
    student.chart(lambda: 1 / 0)
    assert student.call(three * factor) - 6 * factor == 0, "not doubled"

@step("half")
def test_half(student):
    """It halves"""
    {body}
'''


def grade_tiny(grader, folder, body):
    work = {
        "class/right.py": TINY["solutions/tiny/reference.py"],
        "class/shaped.py": "def double(x):\n    return 'six'",
    }
    write_files(folder, TINY | work | {"solutions/tiny/test_hidden.py": CHECKS.format(body=body)})
    run = grader("grade", "tiny", "class", "--out", "out", "--course", ".", cwd=folder)
    return run, read_results(folder / "out")


def test_a_broken_check_gives_no_score_and_a_shaped_reply_fails(grader, tmp_path):
    body = '''[][student.call(0)]

@step("half")
def test_probe(student):
    """Its probe is broken"""
    student.run(lambda code: code.answer(4).typo)'''
    run, results = grade_tiny(grader, tmp_path, body)
    assert run.returncode == 3
    assert [(s["status"], s["score"]) for s in results["right"]["steps"]] == [("passed", 5), ("error", None)]
    assert [check["status"] for check in step_of(results["right"], "half")["checks"]] == ["error", "error"]
    assert results["right"]["score"] is None
    assert "test_hidden.py, line" in results["right"]["flags"][0]
    assert (results["shaped"]["steps"][0]["status"], results["shaped"]["score"]) == ("failed", 0)


def test_a_probe_that_would_leak_is_refused(grader, tmp_path):
    run, _ = grade_tiny(grader, tmp_path, "student.run(lambda code: code.answer(SECRET))")
    assert run.returncode == 2
    assert "test_hidden.py, line 21" in run.stderr and "uses the global 'SECRET'" in run.stderr


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("probe = (lambda n: lambda code: code.answer(n))(3)", "uses 'n' from the function around it"),
        ("def probe(code): assert code.answer(2) == 1", "holds an assert"),
    ],
)
def test_so_is_one_that_holds_a_value_of_the_check_or_judges(source, complaint):
    exec(compile(source, "test_hidden.py", "exec"), made := {})
    with pytest.raises(UsageError, match=f"test_hidden.py, line 1: .*{complaint}"):
        ship(made["probe"])
