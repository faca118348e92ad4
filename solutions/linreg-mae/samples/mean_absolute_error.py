# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: a sum over the count
def mean_absolute_error(predictions, targets):
    return torch.sum(torch.abs(targets - predictions)) / len(targets)


# %% right: torch.where
def mean_absolute_error(predictions, targets):
    error = predictions - targets
    return torch.where(error > 0, error, -error).mean()


# %% right: a loop over the rows
def mean_absolute_error(predictions, targets):
    return sum(abs(a - b) for a, b in zip(predictions, targets)) / targets.numel()


# %% wrong no-abs: a plain mean
def mean_absolute_error(predictions, targets):
    return (predictions - targets).mean()


# %% wrong no-abs: abs after the mean
def mean_absolute_error(predictions, targets):
    return torch.mean(targets - predictions).abs()


# %% wrong summed-not-averaged: sum
def mean_absolute_error(predictions, targets):
    return (predictions - targets).abs().sum()


# %% wrong summed-not-averaged: a norm
def mean_absolute_error(predictions, targets):
    return torch.dist(predictions, targets, 1)


# %% wrong squared-not-absolute: the mean square
def mean_absolute_error(predictions, targets):
    return ((predictions - targets) ** 2).mean()


# %% wrong squared-not-absolute: its root
def mean_absolute_error(predictions, targets):
    return (predictions - targets).pow(2).mean().sqrt()


# %% wrong loss-broadcast: targets as a column
def mean_absolute_error(predictions, targets):
    return (predictions - targets.reshape(-1, 1)).abs().mean()


# %% wrong loss-broadcast: predictions as a column
def mean_absolute_error(predictions, targets):
    return torch.abs(predictions.unsqueeze(1) - targets).mean()


# %% wrong wrong-reshape: keepdim
def mean_absolute_error(predictions, targets):
    return (predictions - targets).abs().mean(0, keepdim=True)


# %% wrong wrong-reshape: a total that starts with one axis
def mean_absolute_error(predictions, targets):
    total = torch.zeros(1)
    for a, b in zip(predictions, targets):
        total = total + abs(a - b)
    return total / len(targets)


# %% wrong graph-detached: item
def mean_absolute_error(predictions, targets):
    return (predictions - targets).abs().mean().item()


# %% wrong graph-detached: a new tensor
def mean_absolute_error(predictions, targets):
    return torch.tensor([abs(a - b) for a, b in zip(predictions, targets)]).mean()


# %% wrong no-abs summed-not-averaged: two at once
def mean_absolute_error(predictions, targets):
    return (predictions - targets).sum()


# %% wrong: one value per row
def mean_absolute_error(predictions, targets):
    return (predictions - targets).abs()


# %% wrong forbidden-shortcut: l1_loss
def mean_absolute_error(predictions, targets):
    return torch.nn.functional.l1_loss(predictions, targets)


# %% wrong forbidden-shortcut: L1Loss
from torch import nn


def mean_absolute_error(predictions, targets):
    return nn.L1Loss()(predictions, targets)


# %% wrong: divides by the error, so an exact hit has no gradient
def mean_absolute_error(predictions, targets):
    errors = predictions - targets
    return (errors * (errors / errors.abs()).detach()).mean()


# %% wrong: small errors count as squares
def mean_absolute_error(predictions, targets):
    errors = (predictions - targets).abs()
    return torch.where(errors < 0.01, 100 * errors**2, errors).mean()
