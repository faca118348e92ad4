# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: the function
def make_loss():
    return torch.nn.functional.mse_loss


# %% right: a lambda
def make_loss():
    return lambda predictions, targets: ((predictions - targets) ** 2).mean()


# %% right: a module of its own
def make_loss():
    class Loss(torch.nn.Module):
        def forward(self, predictions, targets):
            return (targets - predictions).square().sum() / len(predictions)

    return Loss()


# %% wrong summed-not-averaged: the option
def make_loss():
    return torch.nn.MSELoss(reduction="sum")


# %% wrong summed-not-averaged: by hand
def make_loss():
    return lambda predictions, targets: torch.sum((predictions - targets) ** 2)


# %% wrong loss-class-not-called: the class
def make_loss():
    return torch.nn.MSELoss


# %% wrong loss-class-not-called: built from the tensors
def make_loss():
    return lambda predictions, targets: torch.nn.MSELoss(predictions, targets)


# %% wrong loss-broadcast: flat predictions
def make_loss():
    return lambda predictions, targets: torch.nn.functional.mse_loss(predictions.flatten(), targets)


# %% wrong loss-broadcast: transposed targets
def make_loss():
    return lambda predictions, targets: ((predictions - targets.T) ** 2).mean()


# %% wrong misplaced-square: a power
def make_loss():
    return lambda predictions, targets: (predictions - targets**2).mean()


# %% wrong misplaced-square: a method
def make_loss():
    return lambda predictions, targets: torch.mean(predictions - targets.square())


# %% wrong wrong-reshape: a mean over one axis
def make_loss():
    return lambda predictions, targets: ((predictions - targets) ** 2).mean(dim=0)


# %% wrong wrong-reshape: a matrix product
def make_loss():
    return lambda predictions, targets: (predictions - targets).T @ (predictions - targets) / len(predictions)


# %% wrong graph-detached: item
def make_loss():
    return lambda predictions, targets: ((predictions - targets) ** 2).mean().item()


# %% wrong graph-detached: detach
def make_loss():
    return lambda predictions, targets: torch.nn.MSELoss()(predictions.detach(), targets)


# %% wrong summed-not-averaged graph-detached: two at once
def make_loss():
    return lambda predictions, targets: ((predictions.data - targets) ** 2).sum()


# %% wrong: halved
def make_loss():
    return lambda predictions, targets: ((predictions - targets) ** 2).mean() / 2


# %% wrong: absolute error
def make_loss():
    return torch.nn.L1Loss()


# %% right: a class that makes the loss in place of an object
def make_loss():
    return type("Loss", (), {"__new__": lambda cls, p, t: torch.nn.functional.mse_loss(p, t)})


# %% wrong loss-class-not-called: a function that would build it
def make_loss():
    return lambda: torch.nn.MSELoss()


# %% wrong: large squares are capped
def make_loss():
    return lambda predictions, targets: (predictions - targets).square().clamp(max=1e6).mean()
