"""The loading rule, through `grader grade`. Each case is graded as a script and as a notebook.

HANG stands for code that no answer needs: if it were run, it would have to be stopped.
"""

import json
import re
from textwrap import dedent

import pytest
from answers import line_of, step_of
from conftest import ROOT

ANSWERS = {
    "synthetic_data": """def synthetic_data(w, b, num_examples):
    X = torch.randn(num_examples, len(w))
    return X, X @ w + b + 0.01 * torch.randn(num_examples)""",
    "data_iter": """def data_iter(batch_size, features, labels):
    for rows in torch.randperm(len(features)).split(batch_size):
        yield features[rows], labels[rows]""",
    "init_params": """def init_params(num_inputs, dtype=torch.float32):
    w = 0.01 * torch.randn(num_inputs, 1, dtype=dtype)
    return w.requires_grad_(), torch.zeros(1, dtype=dtype, requires_grad=True)""",
    "linreg": """def linreg(X, w, b):
    return X @ w + b""",
    "squared_loss": """def squared_loss(y_hat, y):
    return (y_hat - y.reshape(y_hat.shape)) ** 2 / 2""",
    "sgd": """def sgd(params, lr, batch_size):
    with torch.no_grad():
        for param in params:
            param -= lr * param.grad / batch_size
            param.grad = None""",
    "train": """def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for _ in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            squared_loss(linreg(X, w, b), y).sum().backward()
            sgd([w, b], lr, len(X))
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses""",
}
CELL = "\n# %%\n"
CLEAN = CELL.join(["import torch", *ANSWERS.values()]) + "\n"
WRONG_LINREG = "def linreg(X, w, b):\n    return X @ w - b - 1"
ALIASED_TRAIN = ANSWERS["train"].replace("squared_loss(", "loss(").replace("linreg(", "net(")
SKELETON = {
    f"linreg{end}": (ROOT / f"exercises/linreg-scratch/linreg{end}").read_bytes() for end in (".py", ".ipynb")
}
HALF_CLASS = "class Half:\n    def __init__(self):\n        self.whole = 1\n    def get(self):\n        "
TRAINING = """
features, labels = synthetic_data(torch.tensor([2.0, -3.4]), 4.2, 100)
w, b = init_params(2)
lr, batch_size, losses = 0.03, 10, []
for epoch in range(10**9):
    for X, y in data_iter(batch_size, features, labels):
        rows = param = squared_loss(linreg(X, w, b), y)
        rows.sum().backward()
        sgd([w, b], lr, batch_size)
    losses.append(rows)
"""


def work(*cells, without=()):
    """The clean answers, less those that the cells define, followed by the cells."""
    text = CELL.join(dedent(cell).strip("\n") for cell in cells).replace("HANG", "sum(iter(int, 1))")
    others = [code for step, code in ANSWERS.items() if step not in without and f"def {step}(" not in text]
    return CELL.join(["import torch", *others, text]) + "\n"


def halving(half, name="squared_loss"):
    """An answer that is right only if the expression `half` is 0.5."""
    return f"def {name}(y_hat, y):\n    return (y_hat - y.reshape(y_hat.shape)) ** 2 * {half}"


def indented(text):
    return "".join(f"    {line}\n" for line in text.replace(CELL, "\n").split("\n"))


def notebook(text, **extra):
    cells = [
        {
            "cell_type": "markdown" if cell.startswith("TEXT") else "code",
            "source": cell.splitlines(True),
            **extra,
        }
        for cell in text.split(CELL)
    ]
    return json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 5}, indent=1)


RIGHT = {
    "unneeded": work(
        "import seaborn_x, torch, torch.nowhere\nfrom d2l_x import torch as d2l",
        "import matplotlib.pyplot as plt",
        "torch.manual_seed(HANG)\nplt.plot([1, 2])\nplt.show()",
        TRAINING,
        *("1 / 0", "exit()", "import os; os._exit(0)", "input()", "while True: pass", "print 'old'"),
    ),
    "training-first": CLEAN.replace("def train(", f"{TRAINING}\ndef train("),
    "built-in-steps": work(
        """
        parts = {"a": 0}
        parts["a"] += 0.125; parts.update(b=0.125)
        for key in "cd":
            parts[key] = 0.0625
        class Box:
            extra = 0
        def fill(table):
            table["e"] = 0.0625
        """,
        halving("(sum(parts.values()) + Box.extra + late)"),
        """
        same = parts
        same["f"] = 0.03125
        fill(parts)
        Box.extra = 0.015625
        def set_up():
            global late
            late = 0.015625
        set_up()
        print(parts, HANG)
        """,
    ),
    "decorators": work(
        """
        import functools
        registry = {}
        def register(function):
            registry[function.__name__] = function
            return function
        def traced(function):
            return functools.wraps(function)(lambda *args: function(*args))
        @register
        def half():
            return 0.5
        """,
        "@traced\n" + halving("registry['half']()"),
        "linreg = traced(linreg)",
    ),
    "imports": "from __future__ import annotations\n"
    + work(
        """
        from math import *
        import xml.dom.minidom
        import xml
        try:
            from fast_x import ONE
        except ImportError:
            ONE = 1
        """,
        halving("sqrt(0.25) * ONE * xml.dom.minidom.Node.ELEMENT_NODE").replace("y):", "y: Unknown):"),
    ),
    "blocks": work(
        """
        if torch.cuda.is_available():
            half = 7
        elif torch:
            half = 0.5; HANG
            import seaborn_x, math
        else:
            half = 9
        with torch.no_grad():
            one = torch.ones(())
            HANG
        """,
        "try:\n"
        + indented(halving("half * one * math.cos(0)") + TRAINING)
        + "except KeyboardInterrupt:\n    pass",
    ),
    "main-guard": 'if __name__ == "__main__":\n' + indented("import seaborn_x\n" + CLEAN + TRAINING),
    "passed-to-training": work(
        "import random\nrng, sizes, device = random.Random(0), [0.5], torch.device('cpu')\ncalls = []",
        halving("sizes[0] * (rng.random() < 2) * (device.type == 'cpu') * (calls.append(1) or 1)"),
        TRAINING + "    rng.shuffle(losses)\n    print(sizes, w.to(device))",
        "train(features.to(device), labels, sizes[0], 10**9, 1)",
        "for _ in range(10**12):\n    rng.shuffle([1, 2])",
        "while True:\n    calls.clear()",
    ),
    "own-trainers": work(
        "import random\nrng, options = random.Random(0), {'half': 0.5}",
        halving("options['half'] * (rng.random() < 2)"),
        """
        def update(gradient, weights):
            weights[0] -= gradient
        def fit(weights, options):
            update(options["half"] * HANG, weights)
        fit([0], options)
        def descend(weight, rows):
            while True:
                rng.shuffle(rows)
                weight -= 0.1 * weight
        descend(1, [])
        """,
    ),
    "set-up-through-arguments": work(
        halving("sum(parts.values())"),
        """
        parts = {"a": 0.625}
        def fill(key, table=None):
            table[key] = 0.0625
        def hand_on(*tables):
            for table in tables:
                fill("b", table=table)
        class Filler:
            def fill(self, table):
                fill("c", table)
        hand_on({}, parts)
        Filler().fill(parts)
        for _ in range(2):
            parts["a"] -= 1 / 8
        """,
    ),
    "later-experiments": work(
        "import math",
        halving("math.sqrt(0.25)"),
        "from mxnet_x import math",
        "from d2l_x import sgd linreg",
    ),
    "reused-names": work(
        "net = linreg\nloss = squared_loss",
        halving("0.5 * len([1])"),
        ALIASED_TRAIN,
        TRAINING + "    loss = loss(net(X, w, b), y)\n    len = rows / 2",
        "net = torch.zeros(3)\ndata_iter = torch.utils.data.DataLoader(features)",
        "sgd = torch.optim.SGD([w])",
        "train, test = features[:80], features[80:]\ndel linreg",
    ),
    "set-again-below": work("half = torch.ones(1)", halving("half"), "half = torch.tensor(0.5)"),
    "set-up-of-modules": work(
        """
        a, b, net = torch.nn.Dropout(), torch.nn.Dropout(), torch.nn.Linear(1, 1, bias=False)
        for p in net.parameters():
            p.requires_grad = False
        for m in (a, b):
            m.eval()
        _ = net.load_state_dict({"weight": torch.tensor([[0.5]])})
        """,
        halving("net.weight.item() * (not (a.training or b.training or net.weight.requires_grad))"),
    ),
    "patched-classes": work(
        """
        class Box:
            pass
        def add_to(kind):
            return lambda method: setattr(kind, method.__name__, method)
        def quarter(self):
            return 0.25
        """,
        halving("Box().quarter() * Box().two() * y.unit()"),
        """
        Box.quarter = quarter
        @add_to(Box)
        def two(self):
            return 2
        @add_to(torch.Tensor)
        def unit(self):
            return 1
        """,
    ),
    "rebound-to-a-right-function": work(
        halving(7),
        "def make(half):\n" + indented(halving("half", "inner")) + "    return inner",
        "squared_loss = make(0.5)",
    ),
    "loaded-if-it-exists": work(
        "import os\ntorch.save(0.5, 'half.pt')",
        "half = 1\nif os.path.exists('half.pt'):\n    half = torch.load('half.pt')",
        halving("half"),
    ),
    "picked-in-a-search": work(
        "found = []\nfor guess in (0.5, 2):\n    found.append(guess * len(init_params(1)[1]))",
        "half = min(found)",
        halving("half"),
    ),
    "filled-in-by-main": work(
        "settings = {}",
        halving("settings['half']"),
        "def main():\n    settings['half'] = 0.5\n    init_params(1)\nmain()",
    ),
    "saved-and-loaded": work(
        "torch.save(torch.tensor(0.5), 'half.pt')", "half = torch.load('half.pt')", halving("half.item()")
    ),
    "reached-by-name": work(
        "def quarter():\n    return 0.25\ntwo = 2\nexec('one = 1')",
        halving("eval('quarter()') * globals()['t' + 'wo'] * one"),
        TRAINING,
    ),
    "reached-through-the-module": work(
        "import sys\nhalf = 0.5", halving("getattr(sys.modules[__name__], 'half')"), TRAINING
    ),
    "slow-set-up": work(
        "import time\nparts = []", halving("sum(parts)"), "parts.append(time.sleep(0.6) or 0.5)"
    ),
    "fails-when-set-again": work("half = 0.5\nhalf = 1 / 0", halving("half")),
    "crashes-beside-a-needed-value": work(
        "import os\nparts = [0.5]", halving("parts[0]"), "os._exit(len(parts))"
    ),
    "annotated": work(
        "from jaxtyping_x import Float",
        "def linreg(X: Float[torch.Tensor, 'n d'], w, b) -> Float:\n    return X @ w + b",
    ),
    "blank-class-below": work(
        HALF_CLASS + "return self.whole / 2",
        halving("Half().get()"),
        HALF_CLASS + "raise NotImplementedError",
    ),
    "reused-in-a-needed-statement": work(
        "def half():\n    return 0.5", halving("half() * one"), "half, one = half(), 1"
    ),
    "reads-generated-data": work(
        halving("batch_size / len(features)"),
        TRAINING.replace("0.03, 10,", "0.03, 50,"),
    ),
    "other-ways-to-define": work(
        "linreg = lambda X, w, b: X @ w + b",
        halving("half", "scaled").replace("y):", "y, half):"),
        "from functools import partial\nsquared_loss = partial(scaled, half=0.5)",
        ANSWERS["sgd"].replace("sgd", "update") + "\nsgd = update",
        """
        class data_iter:
            def __init__(self, size, X, y):
                self.batches = [(X[rows], y[rows]) for rows in torch.randperm(len(X)).split(size)]
            def __iter__(self):
                return iter(self.batches)
        """,
        without=("linreg", "squared_loss", "sgd", "data_iter"),
    ),
    "any-order": CELL.join([*reversed(ANSWERS.values()), "import torch"]),
    "twice": work(WRONG_LINREG, "net, loss = linreg, squared_loss", ALIASED_TRAIN, ANSWERS["linreg"]),
    "leftover-stubs": work(
        ANSWERS["linreg"] + "\n    raise NotImplementedError",
        'def linreg(X, w, b):\n    """Predict."""\n    # TODO\n    raise NotImplementedError',
        *("def linreg(X, w, b): pass", "def linreg(X, w, b): ...", 'def linreg(X, w, b): "Predict."'),
    ),
    "magics": work(
        "%matplotlib inline\n!pip install \\\n  'd2l\nfiles = !ls\ntorch.randn?",
        "%time half = 0.5\npip install x",
        "%%time\n" + halving("half").replace(":\n", ":\n    !echo it's\n"),
        "get_ipython().system('exit 1')\nget_ipython().run_cell_magic('time', '', "
        + repr(ANSWERS["sgd"])
        + ")",
        "def linreg(X, w, b):\n    one = (7\n% 6)\n    return X @ w + b * one",
        "%%bash\nhalf=3\necho (",
        "%%writefile old.py\n" + WRONG_LINREG,
    ),
    "unneeded-mentions-of-forbidden": work(
        """
        import torch.nn as nn
        from torch.nn.functional import *
        from torch import optim
        half, mse = 0.5, nn.MSELoss()
        options = {"one": 1, "layer": nn.Linear}
        class Tools:
            def one(self): return options["one"]
            def layer(self): return nn.Linear(2, 1)
        """,
        halving("half * Tools().one() * isinstance(y, Tensor)  # not nn.MSELoss"),
        'def linreg(nn, w: nn.Parameter, b):\n    "Like torch.nn.Linear."\n'
        "    import torch.nn\n    return nn.matmul(w) + b",
    ),
}

# The step that fails, what its report says, and the work.
ONE_FAILURE = {
    "missing-package": ("squared_loss", "scipy_x", work("import torch, scipy_x", halving("scipy_x.half"))),
    "failed-statement": ("squared_loss", "ZeroDivisionError", work("half = 1 / 0", halving("half"))),
    "set-again-wrongly": ("squared_loss", "", work("half = 0.5", halving("half"), "half = 1.0")),
    "rebound-by-a-call": (
        "squared_loss",
        "",
        work(halving(0.5), "make = lambda: lambda a, b: a", "squared_loss = make()"),
    ),
    "rebound-to-apply": (
        "squared_loss",
        "",
        work(
            halving(0.5),
            "class Loss(torch.autograd.Function):\n    forward = lambda *a: a[1]",
            "squared_loss = Loss.apply",
        ),
    ),
    "rebound-to-a-library": ("squared_loss", "", work(halving(0.5), "from torch import sub as squared_loss")),
    "deleted": ("squared_loss", "NameError", work("half = 0.5", halving("half"), "del half")),
    "alias-set-again": (
        "train",
        "",
        work("net, loss = linreg, squared_loss", ALIASED_TRAIN, "loss = lambda a, b: (a - b).abs()"),
    ),
    "set-up-in-training": (
        "squared_loss",
        "",
        work("parts = [0]", halving("sum(parts)"), "parts.append(0.5 * len(init_params(1)[1]))"),
    ),
    "broken-helper": ("squared_loss", "SyntaxError", work("def half(:\n    return 0.5", halving("half()"))),
    "broken-constant": ("squared_loss", "SyntaxError", work("half = (0.5", halving("half"))),
    "open-bracket": (
        "linreg",
        r"never closed\nreturn \(X @ w \+ b\n {7}\^",
        CLEAN.replace("n X @ w + b\n", "n (X @ w + b\n"),
    ),
    "open-string": (
        "linreg",
        "unterminated",
        CLEAN.replace("(X, w, b):\n", '(X, w, b):\n    """Predict\n').replace(
            "lr, batch_size):\n", 'lr, batch_size):\n    """Do it."""\n'
        ),
    ),
    "indented-def": (
        "squared_loss",
        "IndentationError",
        CLEAN.replace(CELL + "def squared_loss", "\n def squared_loss"),
    ),
    "return-at-margin": (
        "init_params",
        "outside function",
        CLEAN.replace("    return w.req", "return w.req"),
    ),
    "compile-only": (
        "linreg",
        "duplicate argument",
        CLEAN.replace("def linreg(X, w, b)", "def linreg(X, w, w)"),
    ),
    "compile-only-in-finally": (
        "linreg",
        r"outside loop\nbreak\n\^",
        work("def linreg(X, w, b):\n    try:\n        return X @ w + b\n    finally:\n        break"),
    ),
    "nul": ("linreg", "invalid character", CLEAN.replace("n X @ w + b\n", "n X @ w + b\0\n")),
    "argument-count": (
        "linreg",
        r"(?s)(?=.*linreg\(X, w\))(?=.*linreg\(X, w, b\))",
        work("def linreg(X, w):\n    return X @ w"),
    ),
    "wrong-behind-alias": (
        "linreg",
        "",
        work(WRONG_LINREG, "net, loss = linreg, squared_loss", ALIASED_TRAIN),
    ),
}

FORBIDDEN = {
    "module-alias": ("import torch as t", "t.nn.functional.linear"),
    "from-import": ("from torch import nn", "nn.functional.linear"),
    "assigned": ("F = torch.nn.functional\nlayer = F.linear", "layer"),
    "star": ("from torch.nn.functional import *", "linear"),
    "getattr": ("", "getattr(torch, 'nn').functional.linear"),
    "import-module": ("import importlib", "importlib.import_module('torch.nn.functional').linear"),
    "dunder-import": ("", "__import__('torch.nn').nn.functional.linear"),
    "local-import": (
        "def layer(*args):\n    from torch.nn.functional import linear as f\n    return f(*args)",
        "layer",
    ),
    "vars": ("", "vars(torch)['nn'].functional.linear"),
    "eval": ("", "(lambda *args: eval('torch.nn.functional.linear(*args)'))"),
    "object": ("same = torch.nn.Identity()", "same(lambda X, w, b: X @ w.T + b)"),
}

NEAR_MISSES = {
    "misspelt": ("lin_reg at", work(ANSWERS["linreg"].replace("linreg", "lin_reg"), without=["linreg"])),
    "commented": ("commented out at", work("# def linreg(X, w, b):\n#     return X @ w + b")),
    "stub-and-comment": ("commented out at", work("def linreg(X, w, b): pass", "# def linreg(X, w, b):")),
    "in-a-string": ("inside a string", work(f'"""\n{ANSWERS["linreg"]}\n"""')),
}

COLAB = work(
    f'"""![plot](data:image/png;base64,{"A" * 10**6})"""',
    '"""## It\'s a *text* cell\n\ndef sgd is next\n"""\n!pip install d2l',
    "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n"
    + "".join(f"# {line}\n" for line in ANSWERS["linreg"].split("\n")),
).replace(CELL, "\n\n")
FORMAT_3 = {"worksheets": [{"cells": [{"cell_type": "code", "input": cell} for cell in CLEAN.split(CELL)]}]}
OUTPUTS = [{"data": {"image/png": "A" * 2**20, "application/json": [float("nan")]}}]
HELPER = f"import torch\nimport seaborn_x\nHALF = 0.5\n{ANSWERS['linreg']}\nsum(iter(int, 1))\n"
ENGINE = {f"grader/{name}": CLEAN + WRONG_LINREG for name in ("course.py", "result.py", "intake/loader.py")}
ENGINE["exercises/_shared/trainers.py"] = "def train(code):\n    return code.answer()"

# One student's files, and the one that must be graded, with full points.
FOLDERS = {
    "crlf-bom-tabs": (
        {"a.py": "\ufeff# 线性回归\r\n" + CLEAN.replace("\n", "\r\n").replace("    ", "\t")},
        "a.py",
    ),
    "coding-line": (
        {"a.py": ("# coding: gbk\n" + work("一半 = 0.5", halving("一半"))).encode("gbk")},
        "a.py",
    ),
    "colab-export": ({"a.py": COLAB}, "a.py"),
    "format-3": ({"a.ipynb": json.dumps(FORMAT_3)}, "a.ipynb"),
    "outputs-and-ids": ({"a.ipynb": notebook(CLEAN + "# \ud800", id="same", outputs=OUTPUTS)}, "a.ipynb"),
    "renamed": ({"deeper/作业 (1).IPYNB.txt": notebook(CLEAN)}, "deeper/作业 (1).IPYNB.txt"),
    "handout": (
        {
            **SKELETON,
            **ENGINE,
            "z/mine.py": CLEAN,
            ".ipynb_checkpoints/a.ipynb": notebook(CLEAN),
            "__MACOSX/._a.py": "\0",
        },
        "z/mine.py",
    ),
    "with-export": ({"a.py": CLEAN, "b.ipynb": notebook(CLEAN)}, "b.ipynb"),
    "helpers": (
        {
            "a.py": work(
                "import types, lib.numbers\nfrom tools import linreg",
                halving("types.SimpleNamespace(x=lib.numbers.half()).x"),
                without=["linreg"],
            ),
            "tools.py": HELPER,
            "lib/numbers.py": "from .values import *\ndef half():\n    return HALF",
            "lib/values.py": "HALF = 0.5\nexit()",
            "torch.py": "exit()",
            "types.py": "exit()",
        },
        "a.py",
    ),
    "split-in-two": (
        {
            "a.py": "import model\nfrom model import data_iter, init_params, squared_loss, sgd\n"
            + ANSWERS["train"].replace("linreg(", "model.linreg("),
            "model.py": work("", without=["train"]),
        },
        "a.py",
    ),
    "package": (
        {
            "my work/pkg/__init__.py": "",
            "my work/pkg/a.py": work(
                "from .masks import HALF\nfrom ..units import one", halving("HALF * one()")
            ),
            "my work/pkg/masks.py": HELPER,
            "my work/units.py": "def one():\n    from .pkg import masks\n    return 2 * masks.HALF",
        },
        "my work/pkg/a.py",
    ),
    "run-helper": (
        {"a.ipynb": notebook(work("%run helpers.py", halving("HALF"))), "helpers.py": "HALF = 0.5\nexit()"},
        "a.ipynb",
    ),
    "written-data": (
        {"a.ipynb": notebook(work("%%writefile half.txt\n0.5", halving("float(open('half.txt').read())")))},
        "a.ipynb",
    ),
    "written-helper": (
        {
            "a.ipynb": notebook(
                work("%%writefile tools.py\nHALF = 0.5", "import tools", halving("tools.HALF"))
            )
        },
        "a.ipynb",
    ),
}

OTHERS = {
    "two-copies/a.py": work("def sgd(params, lr, batch_size): pass", WRONG_LINREG),
    "two-copies/b.py": CLEAN,
    "text-cell/a.ipynb": notebook(work("TEXT\n" + ANSWERS["linreg"])),
    "wrong-in-helper/a.py": "from tools import *",
    "wrong-in-helper/tools.py": work(WRONG_LINREG),
    "no-markers/a.py": ONE_FAILURE["open-bracket"][2].replace(CELL, "\n"),
    "error-under-guard/a.py": 'if __name__ == "__main__":\n' + indented(ONE_FAILURE["open-bracket"][2]),
}

UNREADABLE = {
    "empty": ({"a.py": ""}, "empty"),
    "truncated": ({"a.ipynb": notebook(CLEAN)[:-200]}, "cut short"),
    "truncated-beside-skeleton": ({"a.ipynb": notebook(CLEAN)[:-200], **SKELETON}, "cut short"),
    "undecodable": ({"a.py": CLEAN.encode("utf-16")}, "UTF-8"),
    "pdf": ({"a.pdf": "%PDF-1.7"}, "PDF"),
    "html": ({"a.ipynb": "<!DOCTYPE html>\n" + CLEAN}, "HTML"),
    "conflict": (
        {"a.ipynb": notebook(CLEAN).replace('"code",', '"code",\n<<<<<<< HEAD\n=======\n>>>>>>> b', 1)},
        "merge-conflict",
    ),
    "long": ({"a.py": CLEAN + "x = 1\n" * 100_000}, "500,000 characters"),
    "deep": ({"a.py": CLEAN + "x = " + "-" * 50_000 + "1"}, "100 levels"),
}


@pytest.fixture(scope="module")
def results(grade_class):
    texts = RIGHT | {name: case[-1] for name, case in (ONE_FAILURE | NEAR_MISSES).items()}
    files = dict(OTHERS)
    for name, text in texts.items():
        files |= {f"{name}-script/a.py": text, f"{name}-notebook/a.ipynb": notebook(text)}
    for name, (before, layer) in FORBIDDEN.items():
        files[f"{name}/a.py"] = work(before, f"def linreg(X, w, b):\n    return {layer}(X, w.T, b)")
    for name, (folder, _) in (FOLDERS | UNREADABLE).items():
        files |= {f"{name}/{path}": content for path, content in folder.items()}
    return grade_class(files, env={"LC_ALL": "C"}).results


both_forms = pytest.mark.parametrize("form", ["script", "notebook"])


def lost(result):
    assert not result["problem"]
    return {step["id"]: step["status"] for step in result["steps"] if step["status"] != "passed"}


def first_failure(result, name):
    return next(check for check in step_of(result, name)["checks"] if check["status"] == "failed")


@both_forms
@pytest.mark.parametrize("name", RIGHT)
def test_right_answers_get_full_points(results, name, form):
    assert lost(results[f"{name}-{form}"]) == {}


@both_forms
@pytest.mark.parametrize("name", ONE_FAILURE)
def test_a_fault_costs_one_step_and_is_named(results, name, form):
    step, cause, _ = ONE_FAILURE[name]
    result = results[f"{name}-{form}"]
    assert lost(result) == {step: "failed"}
    check = first_failure(result, step)
    assert re.search(cause, "\n".join(check.get(key, "") for key in ("message", "expected", "actual")))


@pytest.mark.parametrize("name", ["wrong-in-helper", "no-markers", "error-under-guard"])
def test_a_fault_costs_one_step_wherever_it_stands(results, name):
    assert lost(results[name]) == {"linreg": "failed"}


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("failed-statement", "half = 1 / 0"),
        ("broken-helper", "def half(:"),
        ("open-bracket", "    return (X @ w + b"),
    ],
)
def test_a_failure_points_at_the_students_own_line(results, name, line):
    step, _, text = ONE_FAILURE[name]
    in_script = first_failure(results[f"{name}-script"], step)["place"]
    in_notebook = first_failure(results[f"{name}-notebook"], step)["place"]
    assert text.split("\n")[in_script["line"] - 1] == line
    assert text.split(CELL)[in_notebook["cell"] - 1].split("\n")[in_notebook["line"] - 1] == line


@pytest.mark.parametrize("name", FORBIDDEN)
def test_a_forbidden_module_is_seen_under_any_name(results, name):
    assert lost(results[name]) == {"linreg": "failed"}
    assert step_of(results[name], "linreg")["mistakes"] == ["forbidden-shortcut"]


@pytest.mark.parametrize(
    ("name", "line"), [("set-again-wrongly", "half = 1.0"), ("set-up-in-training", "parts.append(")]
)
def test_a_note_names_the_line_that_could_explain_a_failure(results, name, line):
    step, _, text = ONE_FAILURE[name]
    (note,) = step_of(results[f"{name}-script"], step)["notes"]
    assert f"a.py, line {line_of(text, line)}" in note


def test_a_note_names_both_definitions(results):
    (note,) = step_of(results["twice-notebook"], "linreg")["notes"]
    assert re.search("cell 10, line 1.*cell 7, line 1", note)


@both_forms
@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_pointed_out(results, name, form):
    result = results[f"{name}-{form}"]
    assert lost(result) == {"linreg": "todo"}
    assert NEAR_MISSES[name][0] in step_of(result, "linreg")["notes"][0]


def test_an_answer_in_a_text_cell_is_pointed_out(results):
    assert "text cell (a.ipynb, cell 8, line " in step_of(results["text-cell"], "linreg")["notes"][0]


@pytest.mark.parametrize("name", FOLDERS)
def test_the_worked_copy_is_graded_however_it_was_saved(results, name):
    assert (lost(results[name]), results[name]["file"], results[name]["flags"]) == ({}, FOLDERS[name][1], [])


def test_two_worked_copies_are_flagged(results):
    assert (results["two-copies"]["file"], results["two-copies"]["score"]) == ("b.py", 100)
    assert "b.py was graded, and not a.py" in results["two-copies"]["flags"][0]


@pytest.mark.parametrize("name", UNREADABLE)
def test_unreadable_work_is_refused_with_the_cause(results, name):
    assert UNREADABLE[name][1] in results[name]["problem"]
