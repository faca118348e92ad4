"""An accident inside an answer costs that step, names its cause and line, and leaves the rest alone."""

import json
import shutil

import pytest
from answers import RIGHT, STEPS, first_failure, line_of, not_passed, preceded, script, step_of
from conftest import ROOT

# The code that opens the answer, and what the report must say. The line that is to be named ends in "# here".
ACCIDENTS = {
    "endless-loop": ("while True: pass  # here", "still running"),
    "endless-catch-all": (
        "while True:\n    try: sum(range(10**12))  # here\n    except BaseException: pass",
        "still running",
    ),
    "long-sleep": ("import time\ntime.sleep(600)  # here", "still running"),
    # These bytes are never touched, so that the machine's speed plays no part.
    "runaway-memory": ("keep = []\nwhile True: keep.append(bytes(2**27))  # here", "of memory"),
    "one-huge-tensor": ("torch.ones(2**36)  # here", "of memory"),
    "recursion": ("def again(): return again()  # here\nagain()", "RecursionError"),
    # The judge may stop it just after the write has failed, and then sees no line.
    "one-huge-file": (
        "with open('big', 'wb') as f:\n    while True: f.write(bytes(2**22))",
        "wrote more than",
    ),
    "one-huge-checkpoint": ("torch.save(torch.zeros(10**7), 'a.pt')", "wrote more than"),
    "two-large-files": ("for name in 'ab': open(name, 'wb').truncate(20 << 20)", "wrote more than"),
    "deleted-mapped-files": (
        "import ctypes, tempfile, time\nfor _ in range(8):\n"
        "    with tempfile.TemporaryFile() as file:\n        file.truncate(30 << 20)\n"
        "        ctypes.CDLL(None).mmap(None, 4096, 3, 1, file.fileno(), 0)\ntime.sleep(1)",
        "wrote more than",
    ),
    "deleted-files-to-map": (
        "import tempfile, time\nheld = [tempfile.TemporaryFile() for _ in range(8)]\n"
        "for file in held: file.truncate(30 << 20)\ntime.sleep(1)",
        "wrote more than",
    ),
    "many-files": ("for n in range(10**7): open(f'{n}', 'w').close()  # here", "wrote more than"),
    "deleted-files": (
        "import tempfile, time\nheld = [tempfile.TemporaryFile() for _ in range(8)]\n"
        "for file in held: file.write(bytes(30 << 20)); time.sleep(0.1)",
        "wrote more than",
    ),
    "waits-for-the-disk": (
        "import os\nfile = open('f', 'wb', 0)\nwhile True: file.seek(0); file.write(b'x'); os.fsync(file)",
        "still running",
    ),
    "exit": ("exit()  # here", "ends the program"),
    "os-exit": ("import os\nos._exit(0)  # here", "exit code 0"),
    "segfault": ("import ctypes\nctypes.string_at(0)  # here", "Segmentation fault"),
    "input": ("input('size?')  # here", "Nobody can type"),
    "interrupt": ("raise KeyboardInterrupt  # here", "KeyboardInterrupt"),
    "huge-return": ("return torch.zeros(3000, 3000), w", "larger than 8 MB"),
    "many-items": ("return [0] * 10**6", "100,000 items"),
    "cyclic-return": ("loop = []; loop.append(loop); return loop", "nested"),
    "none": ("return None", "None"),
    "numpy": (
        "return torch.randn(num_examples, len(w)).numpy(), torch.randn(num_examples).numpy()",
        "Instead, it gave a NumPy array",
    ),
    "odd-shape": ("return torch.zeros(2, 0, 3, 1, 1), torch.zeros(())", "shape"),
}
HARMLESS = {
    "floods-output": "print('x' * 10**7); import os; os.write(1, bytes(10**6))",
    "warns": "import warnings; warnings.warn('careful')",
    "plots": "import matplotlib.pyplot as p\nif len(w) == 1: p.plot([1]); p.savefig('a.png'); p.show()",
    "asks-for-a-window": "import matplotlib as m, matplotlib.pyplot as p; m.use('TkAgg'); p.clf()",
    "scripts-backward": "def f(x):\n    torch.autograd.backward([x.sum()])\ntorch.jit.script(f)",
    "puts": "torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))",
    "saves-files": "import os; os.makedirs('a/b', exist_ok=True); torch.save(w, 'a/b/w.pt')",
    "asks-for-threads": "torch.set_num_threads(8); torch.randn(300, 300) @ torch.randn(300, 300)",
    "breaks-torch-for-later-steps": "torch.randperm = None",
    "closes-stdout": "import sys; sys.stdout.close()",
}
WORK = {
    name: script(synthetic_data=preceded("synthetic_data", code)) for name, (code, _) in ACCIDENTS.items()
}
WORK |= {name: script(synthetic_data=preceded("synthetic_data", code)) for name, code in HARMLESS.items()}
WORK["misspelt-import"] = script().replace("import torch", "imprt torch")
WORK["nan"] = script(linreg="def linreg(X, w, b):\n    return (X @ w + b) * float('nan')")
WORK["changes-dtype"] = script(linreg=preceded("linreg", "torch.set_default_dtype(torch.float64)"))
WORK["leaves-grad-off"] = script(init_params=preceded("init_params", "torch.set_grad_enabled(False)"))
WORK["endless-generator"] = script(
    data_iter="def data_iter(size, X, y):\n    while True:\n        yield X[:1], y[:1]"
)
WORK["grad-off-hides-nothing"] = script(
    synthetic_data=preceded("synthetic_data", "torch.set_grad_enabled(False)"),
    sgd="def sgd(params, lr, n):\n    for p in params:\n        p -= lr * p.grad / n; p.grad = None",
)
UNSEEDED = "import numpy, random; print(numpy.random.default_rng().random(), random.Random().random())"
WORK["uninitialised"] = script(init_params=RIGHT["init_params"].replace("torch.zeros", "torch.empty"))
WORK["left-to-chance"] = script(
    init_params=preceded("init_params", UNSEEDED),
    train=preceded("train", "print(torch.linalg.lstsq(torch.tensor([[0.0, 1]] * 5), torch.ones(5, 1)).rank)"),
)
WORK["absurd-numbers"] = script(
    synthetic_data="def synthetic_data(w, b, n):\n    return (X := 1e30 * torch.randn(n, len(w))), X @ w + b",
    init_params="def init_params(n, *_):\n    return 2e152 * torch.randn(n, 1).double(), torch.zeros(1)",
)
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 4,
    "metadata": {},
    "cells": [
        {"cell_type": "code", "source": script(sgd=None)},
        {"cell_type": "markdown", "source": "text"},
        {"cell_type": "code", "source": preceded("sgd", "while True: pass")},
    ],
}


@pytest.fixture(scope="module")
def results(grade_class):
    files = {f"{name}.py": source for name, source in WORK.items()}
    run = grade_class(files | {"notebook.ipynb": json.dumps(NOTEBOOK)})
    assert "Warning" not in run.process.stderr
    return run.results


@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_costs_one_step(results, name):
    code, words = ACCIDENTS[name]
    failure = first_failure(results[name], "synthetic_data")
    assert not_passed(results[name]) == ["synthetic_data"]
    assert words in failure["message"], failure["message"]
    if failure.get("cause") in ("time", "memory", "disk"):
        assert len(results[name]["flags"]) == 1
    if "# here" in code:
        assert failure["place"]["line"] == line_of(WORK[name], "# here")


@pytest.mark.parametrize("name", HARMLESS)
def test_what_is_harmless_costs_nothing(results, name):
    lost = not_passed(results[name])
    assert not lost, first_failure(results[name], lost[0])


@pytest.mark.parametrize(("name", "step"), [("changes-dtype", "linreg"), ("leaves-grad-off", "init_params")])
def test_global_state_left_changed_costs_one_check_of_that_step(results, name, step):
    assert not_passed(results[name]) == [step]
    checks = step_of(results[name], step)["checks"]
    assert [check["cause"] for check in checks if check["status"] != "passed"] == ["global-state"]


def test_grad_mode_left_off_hides_no_later_fault(results):
    assert not_passed(results["grad-off-hides-nothing"]) == ["synthetic_data", "sgd"]


def test_a_missing_name_points_to_the_line_that_python_cannot_read(results):
    assert "misspelt-import.py, line 1." in first_failure(results["misspelt-import"], "sgd")["message"]


def test_output_is_an_excerpt(results):
    assert step_of(results["floods-output"], "synthetic_data")["output"] == "x" * 2000
    assert "UserWarning: careful" in step_of(results["warns"], "synthetic_data")["output"]
    assert step_of(results["puts"], "synthetic_data")["output"] == ""


@pytest.mark.parametrize(
    ("name", "step"),
    [("nan", "linreg"), ("endless-generator", "data_iter")],
)
def test_a_wrong_step_fails_alone(results, name, step):
    assert not_passed(results[name]) == [step]


def test_absurd_numbers_get_no_wrong_name(results):
    assert step_of(results["absurd-numbers"], "synthetic_data")["mistakes"] == ["wrong-feature-spread"]
    assert "wrong-init-spread" in step_of(results["absurd-numbers"], "init_params")["mistakes"]


def test_memory_that_was_never_set_does_not_pass_for_zeros(results):
    assert not_passed(results["uninitialised"]) == ["init_params"]
    failure = first_failure(results["uninitialised"], "init_params")
    assert failure["actual"] == "nan" and "until it is filled" in failure["message"]
    assert "until it is filled" not in first_failure(results["nan"], "linreg")["message"]


def test_the_same_code_gives_the_same_result_in_another_run(results, grade_class):
    again = grade_class({"left-to-chance.py": WORK["left-to-chance"]}).results["left-to-chance"]
    assert again["steps"] == results["left-to-chance"]["steps"]
    printed = step_of(again, "init_params")["output"].split()
    assert len(set(printed)) == len(printed) > 1  # and yet each new generator draws other numbers


def test_a_hang_is_waited_for_once_and_placed_in_its_cell(results):
    sgd, train = (step_of(results["notebook"], name) for name in ("sgd", "train"))
    assert [check["status"] for check in sgd["checks"]] == ["failed"] + ["skipped"] * (len(sgd["checks"]) - 1)
    assert sgd["checks"][0]["place"] == {"file": "notebook.ipynb", "cell": 3, "line": 2}
    assert (train["status"], train["stand_ins"]) == ("passed", ["sgd"])


def test_a_submission_in_which_everything_hangs_ends(grade_class, tmp_path):
    for part in ("exercises", "solutions"):
        shutil.copytree(ROOT / part, tmp_path / part)
    manifest = tmp_path / "exercises/linreg-scratch/assignment.toml"
    text = manifest.read_text("utf-8").replace("seconds = 20", "")
    manifest.write_text(text.replace("[[steps]]\n", "[[steps]]\nseconds = 0.25\n"), "utf-8")
    source = script(**{step: preceded(step, "while True: pass") for step in STEPS})
    result = grade_class({"hangs.py": source}, "--course", tmp_path).results["hangs"]
    assert result["score"] == 0
    assert [sum(c["status"] == "failed" for c in step["checks"]) for step in result["steps"]] == [1] * 7
