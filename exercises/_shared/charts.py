"""Pictures of the student's own run."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor

from grader.checks import Chart, series

POINTS = 100


def generated(features: Tensor, labels: Tensor) -> Chart:
    rows = series("your rows", features[:POINTS, 0], labels.flatten()[:POINTS])
    return Chart("Your data", "feature", "label", [rows], "The points should lie along one straight line.")


def batch_map(rows: np.ndarray, sizes: list[int], total: int) -> Chart:
    batches = [number for number, size in enumerate(sizes, 1) for _ in range(size)]
    used = list(zip(rows.tolist(), batches, strict=True))[:POINTS]
    visits = Counter(rows.tolist())
    groups = {
        "used once": [(row, batch) for row, batch in used if visits[row] == 1],
        "repeated": [(row, batch) for row, batch in used if visits[row] > 1],
        "never used": [(row, 0) for row in range(total) if not visits[row]],
    }
    drawn = [series(name, *map(list, zip(*dots, strict=True))) for name, dots in groups.items() if dots]
    caption = "Each row should have one mark, scattered at random. A row that is in no batch is drawn at 0."
    return Chart("Which rows went into which batch", "row", "batch", drawn, caption)


def loss_curve(losses: list[float]) -> Chart:
    curve = series("your loss", list(range(1, len(losses) + 1)), losses, style="line")
    caption = "The loss should fall from epoch to epoch, until only noise is left."
    return Chart("Loss per epoch", "epoch", "loss", [curve], caption, log_y=min(losses) > 0)


def parameters(learned: Tensor, true: Tensor) -> Chart:
    names = [f"weight {number}" for number in range(1, len(true))] + ["bias"]
    places = list(range(len(true)))
    bars = [series("true", places, true, style="bars"), series("learned", places, learned, style="bars")]
    return Chart("Learned and true parameters", "parameter", "value", bars, categories=names)


def fitted_line(features: Tensor, labels: Tensor, learned: Tensor) -> Chart:
    first = features[:POINTS, 0]
    ends = torch.stack(first.aminmax())
    line = series("your fit", ends, learned[0] * ends + learned[-1], style="line")
    caption = "The other features are not shown, which is why the points scatter around the line."
    return Chart("The fit", "first feature", "label", [series("data", first, labels[:POINTS]), line], caption)


def predicted_against_real(predictions: Tensor, labels: Tensor) -> Chart:
    ends = torch.stack(labels[:POINTS].aminmax())
    drawn = [
        series("your model", labels[:POINTS], predictions[:POINTS]),
        series("perfect", ends, ends, style="line"),
    ]
    return Chart("Predicted against real", "real label", "prediction", drawn)
