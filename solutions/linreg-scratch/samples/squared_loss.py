# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: view and a factor
def squared_loss(y_hat, y):
    return 0.5 * (y_hat - y.view(y_hat.size())).pow(2)


# %% right: a product, with a warning
import warnings


def squared_loss(y_hat, y):
    if y.dim() == 1:
        warnings.warn("flat labels")
        y = y.unsqueeze(1)
    error = y - y_hat
    return error * error / 2


# %% right: a loop over the rows
def squared_loss(y_hat, y):
    return torch.stack([(p - t) ** 2 / 2 for p, t in zip(y_hat, y)])


# %% wrong loss-broadcast: no reshape
def squared_loss(y_hat, y):
    return (y_hat - y) ** 2 / 2


# %% wrong loss-broadcast: reshaped too late, which raises
def squared_loss(y_hat, y):
    return ((y_hat - y) ** 2 / 2).reshape(y_hat.shape)


# %% wrong not-halved: no factor
def squared_loss(y_hat, y):
    return (y_hat - y.reshape(y_hat.shape)) ** 2


# %% wrong not-halved: torch.square
def squared_loss(y_hat, y):
    return torch.square(y.view(-1, 1) - y_hat)


# %% wrong misplaced-square: inside the brackets
def squared_loss(y_hat, y):
    return (y_hat - y.reshape(y_hat.shape) ** 2) / 2


# %% wrong misplaced-square: no brackets
def squared_loss(y_hat, y):
    return y_hat - y.view(-1, 1) ** 2 / 2


# %% wrong reduced-too-early: a mean
def squared_loss(y_hat, y):
    return ((y_hat - y.reshape(y_hat.shape)) ** 2 / 2).mean()


# %% wrong reduced-too-early: a dot product
def squared_loss(y_hat, y):
    error = y_hat - y.reshape(y_hat.shape)
    return error.T @ error / 2


# %% wrong wrong-reshape: to the labels' shape
def squared_loss(y_hat, y):
    return (y_hat.reshape(y.shape) - y) ** 2 / 2


# %% wrong wrong-reshape: both flattened
def squared_loss(y_hat, y):
    return (y_hat.flatten() - y.flatten()) ** 2 / 2


# %% wrong graph-detached: detach
def squared_loss(y_hat, y):
    return (y_hat.detach() - y.reshape(-1, 1)) ** 2 / 2


# %% wrong graph-detached: a new tensor that requires grad
def squared_loss(y_hat, y):
    return torch.tensor(
        ((y_hat - y.reshape(y_hat.shape)) ** 2 / 2).tolist(), dtype=y.dtype, requires_grad=True
    )


# %% wrong loss-broadcast not-halved: two at once
def squared_loss(y_hat, y):
    return (y_hat - y) ** 2


# %% wrong reduced-too-early not-halved: two at once
def squared_loss(y_hat, y):
    return ((y_hat - y.reshape(y_hat.shape)) ** 2).mean()


# %% wrong: casts to float32
def squared_loss(y_hat, y):
    return (y_hat - y.reshape(y_hat.shape)).float() ** 2 / 2


# %% wrong forbidden-shortcut: mse_loss
def squared_loss(y_hat, y):
    return torch.nn.functional.mse_loss(y_hat, y.reshape(-1, 1), reduction="none") / 2


# %% wrong forbidden-shortcut: MSELoss
from torch import nn


def squared_loss(y_hat, y):
    return nn.MSELoss(reduction="none")(y_hat, y.reshape(-1, 1)) / 2


# %% wrong loss-broadcast: all pairs, summed back to a column
def squared_loss(y_hat, y):
    return (0.5 * (y_hat - y).square()).sum(dim=1, keepdim=True)
