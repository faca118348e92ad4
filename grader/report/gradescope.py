"""Gradescope's results.json: a test per step."""

import json

from grader.report.text import plain, step_feedback
from grader.report.verdict import overview, score_text
from grader.result import Result


def render_results(result: Result) -> bytes:
    # After a fault of the grader no number appears at all: Gradescope would add up the tests' scores.
    graded = result.score is not None
    tests = [
        {
            "number": str(number),
            "name": plain(f"{step.id}: {step.title}"),
            "status": "passed" if step.status == "passed" else "failed",
            "output": "" if result.problem else step_feedback(step),
            **({"score": step.score, "max_score": step.max_score} if graded else {}),
        }
        for number, step in enumerate(result.steps, 1)
    ]
    document = {
        **({"score": result.score} if graded else {}),
        "output": f"{score_text(result)}\n{overview(result)}" if graded else overview(result),
        "output_format": "text",  # the default is HTML
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False).encode()
