"""Worked examples that the public checks of several assignments use."""

import torch

from exercises._shared.passes import Table

TABLE = Table(rows=22, batch_size=5)

# Five rows whose labels lie on a line.
FEATURES = torch.tensor([[1.0, 2.0], [3.0, 1.0], [2.0, -1.0], [-1.0, 3.0], [2.0, 2.0]])
LABELS = torch.tensor([1.0, 6.0, 6.0, -4.0, 3.0])
SCATTERED_LABELS = torch.tensor([21.0, -36.0, 48.0, -17.0, 30.0])

# Three parameters before an update, and their gradients.
STARTS = [torch.tensor([[1.0], [2.0]]), torch.tensor([3.0]), torch.tensor([[4.0, 5.0, 6.0], [7.0, 8.0, 9.0]])]
GRADIENTS = [
    torch.tensor([[8.0], [-4.0]]),
    torch.tensor([2.0]),
    torch.tensor([[2.0, 4.0, -2.0], [6.0, -8.0, 2.0]]),
]


def doubles(values: object) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float64)
