"""What each way of failing is called in the report."""

import re

from grader.checks.failures import Failure, Raised, show
from grader.course import LOOPS, mistake_of_rule
from grader.intake.program import Program
from grader.result import Cause, CheckResult
from grader.sandbox.client import Stopped
from grader.sandbox.scratch import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES
from grader.sandbox.wire import Breach, Problem, clip

# `detail` is a limit with its unit, or else a whole sentence.
STOPS = {
    "time": (
        "It was still running after {detail}, and was stopped. Can every loop end? "
        "Does it wait for something?"
    ),
    "memory": "It asked for more than {detail} of memory, and was stopped. Does something grow without end?",
    "disk": f"It wrote more than {MAX_SCRATCH_BYTES >> 20} MB or {MAX_SCRATCH_FILES} files, and was stopped.",
    "threads": "It asked for more than {detail} threads at once, and was stopped. Does each thread end?",
    "reply": "The grader cannot read what your code gave back. {detail}",
    "forged": "The grader cannot read what your code gave back. {detail}",
    "crash": "It ended the whole Python process. {detail}",
}
ADVICE_BY_CAUSE: dict[Cause, str] = {
    "package": (
        "The grader does not have `{subject}`. Write this step without it, or ask your instructor to add it. "
        "If it is a file of your own, hand it in too."
    ),
    "file": (
        "The grader does not have this file or folder. Hand it in with your code, and use a relative path "
        "such as `model.pt`. Capital letters count: `Model.pt` is another file. "
        "Put `/` between folders, not a backslash. "
        "To save a file, make its folders first."
    ),
    "outside": (
        "While the checks run, your code can use only the files in its working folder. "
        "Use a relative path such as `model.pt`, or the `tempfile` module."
    ),
    "system": (
        "While the checks run, your code cannot use the network, start or signal a process, share memory "
        "with one, make a link, or change the system's settings. Write this step without that. "
        "Threads do work."
    ),
    "disk": (
        f"While the checks run, your files can hold {MAX_SCRATCH_BYTES >> 20} MB in all, and only about "
        "25 can be open at once. Save less, and close each file."
    ),
    "gpu": "The checks run without a GPU. Leave tensors on the device of your function's inputs.",
}
ADVICE_BY_KIND = {
    "EOFError": "Nobody can type an answer while the checks run, so `input()` cannot work here.",
    "RecursionError": "A function keeps calling itself.",
    "SystemExit": "It ends the program, where it should return.",
}
LEFT_OVER = "Write that part, or delete the `raise` if it is left over from the TODO."
CHANGED_STATE = (
    "Your function leaves PyTorch's grad mode or default dtype changed, for all code that runs after it. "
    "Use `with torch.no_grad():` or a `dtype=` argument instead."
)
REACH = "It looks into the grader or changes it. An answer may use only its arguments and your own code."
BREACHES: dict[Cause, str] = {
    "reach": REACH,
    "forbidden": "It calls something that this step is to be written without.",
}
UNUSABLE = "Your result is not of the kind that the docstring describes, so it could not be compared."
UNFILLED = "In the checks, a tensor from `torch.empty` or `torch.Tensor(size)` holds NaN until it is filled."
_NAN, _UNFILLED = re.compile(r"\bnan\b"), re.compile(r"(empty(_like)?|Tensor)\(")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # differs from run to run


def describe_stop(stop: Stopped) -> str:
    return STOPS[stop.cause].format(detail=stop.detail)


def describe_failure(
    title: str, error: BaseException, given: str, program: Program, code: str
) -> CheckResult:
    result = CheckResult(title, "failed", UNUSABLE, given=tidy(given))
    if isinstance(error, Stopped):
        result.message, result.cause = describe_stop(error), error.cause
    elif isinstance(error, Raised):
        result.message, result.cause = _describe_raised(error, program), error.problem.cause
    elif isinstance(error, AssertionError):
        result.message = str(error) or "This does not hold for your answer."
    if isinstance(error, Failure):
        result.expected, result.actual = tidy(show(error.expected)), tidy(show(error.actual))
        result.mistakes = error.mistakes
        if _NAN.search(result.actual) and not result.mistakes and _UNFILLED.search(code):
            result.message += f" {UNFILLED}"
    result.message = tidy(result.message)
    return result


def describe_breach(breach: Breach) -> CheckResult:
    result = CheckResult("It leaves the grader alone", "failed", REACH, cause=breach.cause)
    if breach.cause == "forbidden":
        result.title, result.message = _broken_rule(breach)
        result.mistakes = [mistake_of_rule(breach.rule).id]
    return result


def _broken_rule(breach: Breach) -> tuple[str, str]:
    """A title and a message."""
    if breach.rule != LOOPS:
        message = f"It calls `{breach.used}`, but this step is to be written without `{breach.rule}`."
        return "It is written from scratch", tidy(message)
    if breach.used:
        message = f"It repeats code by calling `{breach.used}`, but this step is to be written without loops."
    else:
        message = "It runs a loop or a comprehension, but this step is to be written without loops."
    return "It has no loop", tidy(message)


def describe_left_out(problem: Problem, program: Program) -> str:
    place = program.locate(problem.line)
    if problem.kind:
        return tidy(f"The code at {place} raised {clip(problem.kind, 80)}, so the checks went on without it.")
    return f"The code at {place} did not finish, so the checks went on without it."


def _describe_raised(error: Raised, program: Program) -> str:
    problem = error.problem
    if not problem.kind:
        return f"This step needs a line outside the function. {error.text}"
    if problem.needed:
        message = "This step needs a line outside the function, which raised {error}"
    elif error.line:
        message = "Your code raised {error}"
    else:
        message = "When the check called your function and used its result, Python raised {error}"
    advice = ADVICE_BY_KIND.get(error.kind, "")
    if error.kind == "NotImplementedError" and re.search(r"\braise\b", error.line):  # torch raises it too
        advice = LEFT_OVER
    if problem.cause in ADVICE_BY_CAUSE:
        advice = ADVICE_BY_CAUSE[problem.cause].format(subject=problem.subject)
    elif problem.cause == "name" and program.unparsed:
        advice = f"Python cannot read the code at {program.unparsed}. Was that meant to define this name?"
    # A package that is installed, but not the course's, has to read as it will in grading.
    text = (
        f"ModuleNotFoundError: No module named '{problem.subject}'" if problem.cause == "package" else error
    )
    return f"{message.format(error=text)}\n{advice}".strip()


def tidy(text: str) -> str:
    return _ADDRESS.sub("", clip(text))
