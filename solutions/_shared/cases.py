"""Random cases for the single steps."""

import random
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from exercises._shared.data import NOISE, Line, draw
from exercises._shared.evidence import as_tensor
from exercises._shared.formulas import Case
from exercises._shared.modules import LOSS_SCALE, Steps
from exercises._shared.passes import Table
from exercises._shared.stats import SIGMAS
from exercises._shared.update import Update
from grader.checks import Student, expect


def sizeable_array(*shape: int) -> np.ndarray:
    """Values from 0.5 to 2 of either sign: none so small that a mistake in it could hide."""
    draws = 3 * np.random.random(shape) - 1.5
    return draws + np.copysign(0.5, draws)


def sizeable(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return as_tensor(sizeable_array(*shape), dtype)


def line(inputs: int, flat: bool = False) -> Line:
    bias = 4 * sizeable()
    return Line(sizeable(inputs), bias if flat else bias.item(), column_allowed=not flat)


def check_few_labels(student: Student, asked: Line, rows: int) -> None:
    """For too few rows to fit a line to."""
    features, labels, _ = draw(student, asked, rows)
    expect(labels.flatten(), "the tensor of labels").close_to(
        features @ asked.weights + asked.bias, 0, SIGMAS * NOISE
    )


def uneven_table() -> Table:
    size = random.randint(4, 7)
    return Table(4 * size + random.randint(2, size - 1), size)


def case(formula: Callable[..., Tensor], tracked: list[str], **inputs: Tensor) -> Case:
    def gradients() -> dict[str, Tensor]:
        leaves = {name: inputs[name].clone().requires_grad_() for name in tracked}
        formula(*(inputs | leaves).values()).sum().backward()
        return {name: torch.as_tensor(leaf.grad) for name, leaf in leaves.items()}

    return Case(inputs, formula(*inputs.values()), gradients)


def prediction(rows: int, inputs: int, dtype: torch.dtype = torch.float32, flat: bool = False) -> Case:
    X, w, b = sizeable(rows, inputs, dtype=dtype), sizeable(inputs, 1, dtype=dtype), sizeable(1, dtype=dtype)
    values = {"features": X, "weights": w[:, 0], "bias": b[0]} if flat else {"X": X, "w": w, "b": b}
    return case(lambda X, w, b: X @ w + b, list(values), **values)


def pair(rows: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Predictions and labels whose errors take both signs, and stay clear of the kink at 0."""
    labels, errors = sizeable_array(rows), 1.5 * abs(sizeable_array(rows))
    errors[::2] *= -1
    return as_tensor(labels + errors, dtype), as_tensor(labels, dtype)


def row_losses(rows: int, label_shape: tuple[int, ...], dtype: torch.dtype = torch.float32) -> Case:
    y_hat, y = pair(rows, dtype)
    inputs = {"y_hat": y_hat[:, None], "y": y.reshape(label_shape)}
    return case(lambda y_hat, y: (y_hat - y.reshape(-1, 1)) ** 2 / 2, ["y_hat"], **inputs)


def mean_error(formula: Callable[..., Tensor], *shape: int, dtype: torch.dtype = torch.float32) -> Case:
    predictions, targets = pair(shape[0], dtype)
    return case(
        formula, ["predictions"], predictions=predictions.reshape(shape), targets=targets.reshape(shape)
    )


def update(
    shapes: list[tuple[int, ...]], size: int | None = None, dtype: torch.dtype = torch.float32
) -> Update:
    """Without a batch size, nothing is divided."""
    lr = round(random.uniform(0.11, 0.9), 3)
    starts, gradients = ([sizeable(*shape, dtype=dtype) for shape in shapes] for _ in range(2))
    ends = [start - lr * gradient / (size or 1) for start, gradient in zip(starts, gradients, strict=True)]
    return Update(starts, gradients, ends, {"lr": lr, "batch_size": size} if size else {"learning_rate": lr})


def steps(calls: int, rows: int, inputs: int, label_shape: tuple[int, ...]) -> Steps:
    lr = round(random.uniform(0.05, 0.2), 3)
    batches = [(sizeable(rows, inputs), sizeable(*label_shape)) for _ in range(calls)]
    path, losses = [sizeable(inputs + 1)], []
    for X, y in batches:
        design = torch.cat([X, torch.ones(rows, 1)], dim=1)
        errors = design @ path[-1] - y.flatten()
        losses.append(LOSS_SCALE * errors.square().mean().item())
        path.append(path[-1] - lr * LOSS_SCALE * 2 * design.T @ errors / rows)
    return Steps(path[0], lr, batches, path[1:], losses)
