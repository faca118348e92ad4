"""Checks from the reference, and mistakes from the samples."""

import json

import pytest
from courses import make_course, scores
from matched import lesson, make_matched_course, step_of

MORE_SAMPLES = {
    "affine": """
# %% wrong: it changes NumPy for whoever comes next
def affine(x, w):
    np.abs = lambda x: x
    return {}

# %% wrong: it crashes
def affine(x, w):
    import os
    os._exit(1)

# %% wrong wrong-sign: negated
def affine(x, w):
    return {'out': -x @ w, 'size': float(np.abs(x).sum())}

# %% wrong fixed-axis: transposed
def affine(x, w):
    return {'out': (x @ w).T, 'size': float(np.abs(x).sum())}

# %% wrong twin: the same, under another name
def affine(x, w):
    return {'out': w.T @ x.T, 'size': float(np.abs(x).sum())}
""",
    "jitter": """
# %% wrong: it hangs
def jitter(x):
    while True:
        pass

# %% wrong wrong-sign: subtracted
def jitter(x):
    return x - torch.randn_like(x)
""",
}
SIZE = "'size': np.abs(x).sum()"
BACKWARD = """class F(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.softmax(dim))
        backward = staticmethod(lambda ctx, g: g)
    return F.apply(x)"""
CLASS = {
    "right": lesson(
        softmax="return (x - x.logsumexp(dim, keepdim=True)).exp()",
        sgd="for p in params:\n        p.data.sub_(p.grad, alpha=lr)\n        p.grad.zero_()",
        affine=f"return {{{SIZE}, 'out': np.einsum('jk,ij', w, x)}}",
        jitter="return x + torch.randn(x.shape) + 0.005",
    ),
    "named": lesson(
        softmax="e = torch.e ** x\n    return e / e.sum(dim).unsqueeze(dim)",
        sgd="for p in params:\n        p.data = p.data - p.grad * lr",
        affine=f"return {{'out': 0 - x.dot(w), {SIZE}}}",
        jitter="return -torch.randn(6) + x",
    ),
    "later-input": lesson(softmax="return x.softmax(1)", affine=f"return {{'out': (x @ w).T, {SIZE}}}"),
    "respelt": lesson(
        softmax="return (x.exp() / x.exp().sum(dim, True)).nan_to_num(torch.inf)",
        entropy="p = logits.softmax(1).double()\n    return (p.log() * p).sum(1)",
    ),
    "half-alike": lesson(softmax="return x.detach().softmax(dim) if dim else x"),
    "detached": lesson(softmax="return torch.tensor(x.softmax(dim).tolist())", sgd="params = []"),
    "backward": lesson(softmax=BACKWARD, affine=f"x *= 1.5\n    return {{'out': x @ w / 1.5, {SIZE} / 1.5}}"),
    "nothing": lesson(softmax="y = x.softmax(dim)", affine="return x.missing"),
    "helped": lesson(softmax="return x * 0", entropy="p = softmax(logits)\n    return (p.log() * p).sum(1)"),
}


@pytest.fixture(scope="module")
def results(grade_class, tmp_path_factory):
    course = make_matched_course(tmp_path_factory.mktemp("course"), more_samples=MORE_SAMPLES)
    files = {f"{name}.py": text for name, text in CLASS.items()} | {"zed.py": CLASS["right"] + "\nz = 1\n"}
    return grade_class(files, "--course", course, "--jobs", 1, assignment="tiny").results


def messages(results, student, name):
    return [check.get("message", "") for check in step_of(results[student], name)["checks"]]


def test_other_spellings_get_full_points_whatever_ran_before(results):
    assert scores(results["right"]) == scores(results["zed"]) == [10] * 5


@pytest.mark.parametrize(
    ("student", "name", "mistakes"),
    [
        ("named", "softmax", ["unstable"]),
        ("named", "sgd", ["not-cleared"]),
        ("named", "affine", ["wrong-sign"]),  # after samples that crash, or that change a library
        ("named", "jitter", ["wrong-sign"]),  # after one that hangs, and on the same seed
        ("respelt", "softmax", ["unstable"]),  # infinity where the sample has NaN
        ("respelt", "entropy", ["wrong-sign"]),  # in float64
        ("later-input", "softmax", ["fixed-axis"]),
        ("detached", "softmax", ["detached"]),
        ("half-alike", "softmax", []),  # like a sample on the first input that fails, but not on the next
        ("nothing", "softmax", []),
        ("nothing", "affine", []),
        ("backward", "softmax", []),
        ("helped", "entropy", ["wrong-sign"]),
    ],
)
def test_a_mistake_is_a_wrong_sample(results, student, name, mistakes):
    step = step_of(results[student], name)
    assert (step["status"], step["mistakes"], step["offered"]) == ("failed", mistakes, [])


def test_samples_that_the_inputs_cannot_tell_apart_are_only_offered(results):
    step = step_of(results["later-input"], "affine")
    assert (step["mistakes"], [cause["id"] for cause in step["offered"]]) == ([], ["fixed-axis", "twin"])


def test_only_ids_leave_a_run_with_a_stand_in(results):
    step = step_of(results["helped"], "entropy")
    assert step["stand_ins"] == ["softmax"]
    assert not {"given", "expected", "actual"} & step["checks"][0].keys()
    assert step_of(results["named"], "entropy")["score"] == 10


@pytest.mark.parametrize(
    ("student", "name", "words"),
    [
        ("later-input", "affine", "`result['out']`. The value at [0, 1]"),
        ("later-input", "affine", "It is transposed"),
        ("detached", "softmax", "no gradient flows back to `x`"),
        ("detached", "sgd", "should change `params` in place"),
        ("detached", "sgd", "with the first parameter. The value at [0, 0]"),
        ("named", "sgd", "`params[0].grad` after the call"),
        ("backward", "softmax", "The result is right, but its gradient is wrong."),
        ("backward", "affine", "changes its argument `x`"),
        ("nothing", "softmax", "Instead, it gave None."),
        ("nothing", "affine", "Your code raised AttributeError"),
    ],
)
def test_a_failure_says_what_differs(results, student, name, words):
    assert words in "\n".join(messages(results, student, name))


def test_the_input_shown_is_that_of_the_first_failure(results):
    assert "shape (4, 4)" in step_of(results["half-alike"], "softmax")["checks"][0]["given"]
    assert "dim = 0" in step_of(results["later-input"], "softmax")["checks"][0]["given"]


REFERENCE = """import torch
calls = []
def count(x):
    calls.append(x)
    return len(calls)
def score(x):
    return count(x) * 0 + 1.0
def raises(x):
    return x.missing
def lazy(x):
    return iter(x)
best = 0.3125
"""
CHECKS = '''
@step("count")
def test_count(student):
    """It counts."""
    student.matches_reference(1)
    student.matches_reference(2)

@step("score")
def test_score(student):
    """It scores."""
    student.credit(part := student.call(0), f"It reached {part}.")

@step("raises")
def test_raises(student):
    """The reference raises."""
    student.matches_reference(1)

@step("lazy")
def test_lazy(student):
    """The reference gives no data."""
    student.matches_reference([1])

@step("best")
def test_best(student):
    """It is the best."""
    student.matches_reference()

@step("best")
def test_positive(student):
    """It is positive."""
    assert student.value() > 0
'''


@pytest.fixture(scope="module")
def others(grade_class, tmp_path_factory):
    steps = dict.fromkeys(["count", "score", "raises", "lazy", "best"], "")
    course = make_course(tmp_path_factory.mktemp("course"), REFERENCE, CHECKS, **steps)
    skeleton = course / "exercises/tiny/tiny.py"
    skeleton.write_text(f"{skeleton.read_text()}best = ...\n")
    part = REFERENCE.replace("1.0", "0.637").replace("0.3125", "0.5")
    files = {"a.py": REFERENCE, "part.py": part, "helped.py": part.replace("len(calls)", "None")}
    return grade_class(files, "--course", course, "--jobs", 1, assignment="tiny").results


def test_the_reference_starts_afresh_for_each_student(others):
    assert scores(others["a"])[0] == scores(others["part"])[0] == 10


def test_a_reference_that_gives_no_data_is_the_authors_error(others):
    assert scores(others["a"])[2:4] == [None, None]
    flags = "\n".join(others["a"]["flags"])
    assert "It raised AttributeError" in flags and "(tiny.py, line 9)" in flags
    assert "list_iterator, which cannot be compared" in flags and "test_hidden.py, line" in flags


def test_a_wrong_value_is_not_told_the_right_one(others):
    assert (scores(others["a"])[4], scores(others["part"])[4]) == (10, 5)
    assert "3125" not in json.dumps(others["part"])


def test_credit_gives_a_part_and_says_why(others):
    whole, part = (step_of(others[name], "score") for name in ("a", "part"))
    assert (whole["status"], whole["score"], whole["notes"]) == ("passed", 10, ["It reached 1.0."])
    assert (part["status"], part["score"], part["checks"][0]["message"]) == (
        "failed",
        6.37,
        "It reached 0.637.",
    )


def test_credit_from_a_run_with_a_stand_in_is_coarse_and_silent(others):
    step = step_of(others["helped"], "score")
    assert (step["stand_ins"], step["score"]) == (["count"], 6)
    assert "reached" not in json.dumps(step)
