# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: torch.mm, under another alias
import torch as th


def linreg(X, w, b):
    return th.mm(X, w) + b


# %% right: addmm
def linreg(X, w, b):
    return torch.addmm(b, X, w)


# %% right: products summed along each row
def linreg(X, w, b):
    return (X * w.T).sum(dim=1, keepdim=True) + b


# %% right: a loop over the rows
def linreg(X, w, b):
    return torch.stack([row @ w + b for row in X])


# %% wrong missing-bias: never used
def linreg(X, w, b):
    return X @ w


# %% wrong missing-bias: the sum is thrown away
def linreg(X, w, b):
    y = torch.matmul(X, w)
    y.add(b)
    return y


# %% wrong elementwise-product: a star
def linreg(X, w, b):
    return X * w + b


# %% wrong graph-detached: through .data
def linreg(X, w, b):
    return X @ w.data + b


# %% wrong graph-detached: a new tensor
def linreg(X, w, b):
    return torch.tensor((X @ w + b).tolist(), dtype=X.dtype)


# %% wrong graph-detached: through NumPy, which raises
def linreg(X, w, b):
    return torch.as_tensor(X.numpy() @ w.numpy() + b.numpy())


# %% wrong graph-detached: the bias as a number
def linreg(X, w, b):
    return X @ w + b.item()


# %% wrong elementwise-product missing-bias: two at once
def linreg(X, w, b):
    return X * w


# %% wrong: the bias is subtracted
def linreg(X, w, b):
    return X @ w - b


# %% wrong elementwise-product: with the weights as a row
def linreg(X, w, b):
    return torch.mul(X, w.t()) + b


# %% wrong: flat
def linreg(X, w, b):
    return (X @ w + b).squeeze(1)


# %% wrong: computed in float32
def linreg(X, w, b):
    return (X.float() @ w.float() + b.float()).to(X.dtype)


# %% wrong forbidden-shortcut: functional.linear
import torch.nn.functional as F


def linreg(X, w, b):
    return F.linear(X, w.T, b)


# %% wrong forbidden-shortcut: imported by name
from torch.nn.functional import linear


def linreg(X, w, b):
    return linear(X, w.T) + b
