"""The library's checks pass right answers in other styles, and say what is wrong with wrong ones."""

import pytest
from courses import make_course, scores, solved
from library_course import CHECKS, LINES, REFERENCE, STEPS

LOG_SOFTMAX = "return x - x.logsumexp(-1, keepdim=True)"
FIRST = "self.first = nn.Linear(width, width)"
SECOND = "self.second = nn.Linear(width, width)"
WEIGHT = "np.random.randn(inputs, outputs) * 0.1"
BIAS = "np.random.uniform(-1, 1, outputs)"
GRAD_WEIGHT = "self.x.T @ grad"
UPDATE = "p.data -= self.lr * (m / (1 - 0.9**self.t)) / ((v / (1 - 0.999**self.t)).sqrt() + 1e-8)"
ORDER = "torch.randperm(len(X))"
MASK = "(torch.rand_like(x) >= p)"

OTHER_STYLES = [
    (LOG_SOFTMAX, "z = x - x.max(-1, True)[0]\n    return z - z.exp().sum(-1, True).log()"),
    (
        f"{FIRST}\n        {SECOND}",
        f"{SECOND}\n        {FIRST}\n        self.register_buffer('one', torch.ones(1))",
    ),
    (
        "self.average = 0.9 * self.average + 0.1 * x.detach().mean((0, 1))",
        "self.average.lerp_(x.data.mean((0, 1)), 0.1)",
    ),
    (WEIGHT, "np.random.default_rng().normal(0, 0.1, (outputs, inputs)).T"),
    (BIAS, "torch.rand(outputs).double().numpy() * 2 - 1"),
    (GRAD_WEIGHT, "np.einsum('ni,no->io', self.x, grad)\n        self.last = grad"),
    (
        UPDATE,
        "p.data.addcdiv_(m, v.sqrt() / (1 - 0.999**self.t) ** 0.5 + 1e-8, value=self.lr / (0.9**self.t - 1))",
    ),
    (MASK, "torch.tensor(np.random.binomial(1, 1 - p, x.shape))"),
    (ORDER, "torch.tensor(np.random.default_rng().permutation(len(X)))"),
]
# Each answer has one fault in several steps. By the check: the change, and a part of the message.
WRONG = {
    "a": {
        "stable": (LOG_SOFTMAX, "return x - x.exp().sum(-1, True).log()", "NaN or infinity"),
        "causal": (
            ".cumsum(1)",
            ".flip(1).cumsum(1).flip(1)",
            "position 0 changes when the input changes from position 1",
        ),
        "normal": (WEIGHT, WEIGHT + "2", "standard deviation should be 0.1"),
        "uniform": (BIAS, BIAS + " * 0.98", "should fill the range from -1 to 1"),
        "optimizer": (").sqrt() + 1e-8)", " + 1e-8).sqrt())", "the change of `params[3]`. The value at"),
        "dropout": (" / (1 - p)", "", "should be multiplied by 1.429"),
    },
    "b": {
        "autograd": ("x.logsumexp", "x.detach().logsumexp", "A small change of `x` at [0, 0] shows"),
        "module": (
            "0.9 * self.average",
            "self.average",
            "This is in call 2, in training mode.",
        ),
        "by_hand": (
            GRAD_WEIGHT,
            GRAD_WEIGHT + " / len(grad)",
            "each of your values is 0.2 times the right one",
        ),
        "optimizer": ("self.t += 1", "self.t = 1", "This is in step 2 of the optimizer."),
        "dropout": (MASK, "(torch.rand(x.shape[1]) >= p)", "Each row should drop its own entries"),
    },
    "c": {
        "stable": (LOG_SOFTMAX, "return x.softmax(-1).log()", "NaN or infinity"),
        "module": (" - self.average", "", "This is in call 3, in eval mode."),
        "normal": (WEIGHT, "np.random.uniform(-1, 1, (inputs, outputs)) * 0.03**0.5", "is not normal"),
        "uniform": (BIAS, f"np.sin({BIAS} * np.pi / 2)", "more often than others"),
        "dropout": (">= p", "< p", "About 30% of the entries should become zero"),
    },
    "d": {
        "module": (
            SECOND,
            SECOND.replace("width)", "width, bias=False)"),
            "no parameter with the name `second.bias`",
        ),
        "layer": ("return grad @ self.weight.T", "return grad", "the result of the backward pass"),
        "dropout": (
            "return x * ",
            "torch.manual_seed(0)\n    return x * ",
            "Each call should drop different entries",
        ),
    },
    "e": {
        "shuffled": (ORDER, "torch.arange(len(X))", "The rows are not shuffled."),
        "parameters": ("self.first(x)", "self.first(x).detach()", "no gradient for `x`"),
        "normal": (
            WEIGHT,
            "np.random.RandomState(0).randn(inputs, outputs) * 0.1",
            "Two calls gave the same",
        ),
    },
    "f": {"layer": ("grad @ self.weight.T", "np.add(grad, grad, grad) @ self.weight.T / 2", "`grad` after")},
}


@pytest.fixture(scope="module")
def course(grader, tmp_path_factory):
    """Its public checks are recorded."""
    folder = make_course(tmp_path_factory.mktemp("course"), REFERENCE, CHECKS, **STEPS)
    for name in ("test_public.py", "tiny.py"):
        (folder / "exercises/tiny" / name).unlink()
    built = grader("build", "--course", folder)
    assert built.returncode == 0 and "not recorded" not in built.stdout, built.stdout + built.stderr
    return folder


@pytest.fixture(scope="module")
def checks(course, grade_class):
    files = {"same.py": solved(REFERENCE), "styled.py": solved(REFERENCE, *OTHER_STYLES)}
    for name, faults in WRONG.items():
        files[f"{name}.py"] = solved(REFERENCE, *(fault[:2] for fault in faults.values()))
    results = grade_class(files, "--course", course, "--jobs", 1, assignment="tiny").results
    return {
        name: {check["title"]: check for step in result["steps"] for check in step["checks"]}
        for name, result in results.items()
    }


@pytest.mark.parametrize("student", ["same", "styled"])
def test_right_answers_pass(checks, student):
    assert checks[student].keys() == LINES.keys()
    assert [check for check in checks[student].values() if check["status"] != "passed"] == []


@pytest.mark.parametrize(("student", "title"), [(name, title) for name in WRONG for title in WRONG[name]])
def test_a_failure_says_what_differs(checks, student, title):
    assert WRONG[student][title][2] in checks[student][title].get("message", "")


def test_students_get_the_same_checks(grader, course, tmp_path):
    faults = WRONG["b"].values()
    (tmp_path / "tiny.py").write_text(solved(REFERENCE, *(fault[:2] for fault in faults)))

    grader("check", "tiny.py", "--course", course, "--junit", "result.xml", cwd=tmp_path)

    result = (tmp_path / "result.xml").read_text()
    assert [message for _, _, message in faults if message not in result] == []


def test_a_backward_pass_must_keep_grad_only_if_the_reference_does(tmp_path, grade_class):
    layer = "class {}:\n    def forward(self, x):\n        return 2 * x\n"
    layer += "    def backward(self, grad):\n        return {}\n"
    keeps, changes = "grad * 2", "grad.mul_(2)"
    check = '@step("{0}")\ndef test_{0}(student):\n    "It works."\n'
    check += '    check_module(student, "{0}().forward(x)", x=torch.randn(3))\n'
    checks = "from grader.checks.library import check_module\n" + check.format("A") + check.format("B")
    course = make_course(tmp_path, layer.format("A", keeps) + layer.format("B", changes), checks, A="", B="")
    work = {"swapped.py": layer.format("A", changes) + layer.format("B", keeps)}
    assert scores(grade_class(work, "--course", course, assignment="tiny").results["swapped"]) == [0, 10]
