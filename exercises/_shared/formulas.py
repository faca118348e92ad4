"""Checks of a differentiable formula, a prediction or a loss, against values that the caller supplies."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from exercises._shared.evidence import naming_all_pairs
from grader.checks import Raised, close, expect, fail

# Sums of a few values near 1, in any order, err by a few units in the last place: these allow hundreds.
TOLERANCE = {torch.float32: 1e-4, torch.float64: 1e-11}
Lookalikes = Iterator[tuple[list[str], Tensor]]  # mistakes, and the result that they would give


@dataclass(frozen=True)
class Case:
    inputs: dict[str, Tensor]
    result: Tensor
    gradients: dict[str, Tensor] = field(
        default_factory=dict
    )  # of the result's sum, for the inputs that must get one


@dataclass(frozen=True)
class Formula:
    what: str
    lookalikes: Callable[..., Lookalikes]  # from the right result and the inputs
    built: bool = False  # whether the step returns the function rather than being it


def wrong_predictions(right: Tensor, X: Tensor, w: Tensor, b: Tensor) -> Lookalikes:
    yield ["missing-bias"], right - b
    products = [X * w.flatten()]
    if len(X) == len(w):
        products += [X * w.reshape(-1, 1), (X * w.reshape(-1, 1)).sum(dim=1)]
    for product in products:
        yield ["elementwise-product"], product + b
        yield ["elementwise-product", "missing-bias"], product


def combined(*choices: list[tuple[list[str], Any]]) -> Lookalikes:
    """Every way to take one table of errors and pass it through one operation from each further list."""
    for (mistakes, value), *operations in itertools.product(*choices):
        for more, operation in operations:
            mistakes, value = mistakes + more, operation(value)
        yield mistakes, value


def pairings(predictions: Tensor, labels: Tensor) -> list[tuple[list[str], tuple[Tensor, Tensor]]]:
    p, y = predictions.flatten(), labels.flatten()
    return [([], (p, y)), (["loss-broadcast"], (p[:, None], y)), (["loss-broadcast"], (p, y[:, None]))]


def wrong_row_losses(_: Tensor, y_hat: Tensor, y: Tensor) -> Lookalikes:
    errors = [
        ([], lambda pair: torch.sub(*pair).square().mul(0.5)),
        (["not-halved"], lambda pair: torch.sub(*pair).square()),
        (["misplaced-square"], lambda pair: pair[0] - pair[1] ** 2 / 2),
        (["misplaced-square"], lambda pair: (pair[0] - pair[1] ** 2) / 2),
        (["misplaced-square"], lambda pair: pair[0] / 2 - pair[1] ** 2),
        (["misplaced-square", "not-halved"], lambda pair: pair[0] - pair[1] ** 2),
    ]
    totals = [([], torch.clone), (["reduced-too-early"], torch.sum), (["reduced-too-early"], torch.mean)]
    return combined(pairings(y_hat, y), errors, totals)


TOTALS = [([], torch.mean), (["summed-not-averaged"], torch.sum), ([], torch.clone)]


def wrong_absolute_errors(_: Tensor, predictions: Tensor, targets: Tensor) -> Lookalikes:
    errors = [
        ([], lambda pair: torch.hypot(torch.sub(*pair), torch.zeros(()))),
        (["no-abs"], lambda pair: pair[0] - pair[1]),
        (["no-abs"], lambda pair: pair[1] - pair[0]),
        (["squared-not-absolute"], lambda pair: torch.sub(*pair).square()),
        (["squared-not-absolute"], lambda pair: torch.sub(*pair).square() / 2),
    ]
    yield from combined(pairings(predictions, targets), errors, TOTALS)
    yield ["squared-not-absolute"], (predictions - targets).square().mean().sqrt()


def wrong_squared_errors(_: Tensor, predictions: Tensor, targets: Tensor) -> Lookalikes:
    errors = [
        ([], lambda pair: torch.sub(*pair).square()),
        (["misplaced-square"], lambda pair: pair[0] - pair[1] ** 2),
    ]
    return combined(pairings(predictions, targets), errors, TOTALS)


PREDICTION = Formula("the predictions", wrong_predictions)
ROW_LOSSES = Formula("the loss", wrong_row_losses)
ABSOLUTE_ERROR = Formula("the loss", wrong_absolute_errors)
SQUARED_ERROR = Formula("the loss", wrong_squared_errors, built=True)


def evaluate(code: Any, built: bool, inputs: dict[str, Tensor], tracked: list[str]) -> tuple[str, Any, Any]:
    """A probe: what kind of thing the function is, its result, and the tracked inputs' gradients."""
    function = code.answer() if built else code.answer
    if isinstance(function, type) or not callable(function):
        return "class" if isinstance(function, type) else "not callable", function, {}
    for name in tracked:
        inputs[name].requires_grad_()
    result = function(*inputs.values())
    if tracked and isinstance(result, float | np.ndarray | np.floating):
        result = torch.as_tensor(result)  # so that its numbers can show that only the graph was lost
    if torch.is_tensor(result) and result.requires_grad:
        result.sum().backward()
    return "function", result, {name: inputs[name].grad for name in tracked}


def apply(student: Any, formula: Formula, case: Case, tracked: list[str]) -> tuple[Any, dict[str, Any]]:
    student.given(**case.inputs)
    try:
        with naming_all_pairs(len(next(iter(case.inputs.values()))), "loss-broadcast"):
            kind, result, gradients = student.run(evaluate, formula.built, case.inputs, tracked)
    except Raised as error:
        if "Can't call numpy() on Tensor that requires grad" in error.text:
            raise error.named("graph-detached") from None
        if "Boolean value of Tensor" in error.text and "MSELoss(" in error.line:
            raise error.named("loss-class-not-called") from None
        raise
    if kind != "function":
        message = "The result should be something to call with predictions and targets."
        fail(message, actual=result, mistakes=["loss-class-not-called"] * (kind == "class"))
    return result, gradients


def recognise(formula: Formula, case: Case, result: Tensor) -> list[str]:
    values, tolerance = result.detach().flatten().double(), TOLERANCE[torch.float32]
    if close(values, case.result.flatten().double(), tolerance, tolerance):
        return ["wrong-reshape"] * (result.shape != case.result.shape)
    for mistakes, wrong in formula.lookalikes(case.result, *case.inputs.values()):
        if close(values, wrong.flatten().double(), tolerance, tolerance):
            return mistakes
    return []


def expect_result(formula: Formula, case: Case, result: Any) -> None:
    result, tolerance = expect(result, formula.what).tensor(), TOLERANCE[case.result.dtype]
    if result.dtype != case.result.dtype or not close(result, case.result, tolerance, tolerance):
        mistakes = recognise(formula, case, result)
        expect(result, formula.what).close_to(case.result, tolerance, tolerance, {tuple(mistakes): result})


def check_values(student: Any, formula: Formula, cases: list[Case]) -> None:
    """Start with a case of several rows and columns: in a smaller one, mistakes look alike."""
    for case in cases:
        expect_result(formula, case, apply(student, formula, case, [])[0])


def check_gradients(student: Any, formula: Formula, case: Case) -> None:
    """A recognised slip in the values has been paid for in another check, so here it only has to be differentiable."""
    result, gradients = apply(student, formula, case, list(case.gradients))
    result = expect(result, formula.what).tensor()
    right = close(result.double(), case.result.double(), 1e-4, 1e-4)
    mistakes = [] if right else recognise(formula, case, result)
    if not (right or mistakes):
        expect_result(formula, case, result)
    for name, expected in case.gradients.items():
        if gradients[name] is None:
            unused = expected.ndim < 2 and expected.numel() == 1 and "missing-bias" in mistakes
            fail(
                f"After backward(), {name} has no gradient.",
                mistakes=mistakes + ["graph-detached"] * (not unused),
            )
        if right and not close(gradients[name], expected, 1e-4, 1e-4):
            message = f"The values are right, but the gradient of their sum with respect to {name} is not."
            cut = bool(gradients[name].isfinite().all())
            fail(message, expected=expected, actual=gradients[name], mistakes=["graph-detached"] * cut)
