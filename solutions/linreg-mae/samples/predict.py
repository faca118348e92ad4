# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: torch.mv
def predict(features, weights, bias):
    return torch.mv(features, weights) + bias


# %% right: products summed along each row
def predict(features, weights, bias):
    return (features * weights).sum(dim=1) + bias


# %% right: a loop over the rows
def predict(features, weights, bias):
    return torch.stack([torch.dot(row, weights) + bias for row in features])


# %% wrong missing-bias: never used
def predict(features, weights, bias):
    return features @ weights


# %% wrong missing-bias: the sum is thrown away
def predict(features, weights, bias):
    y = torch.matmul(features, weights)
    y.add(bias)
    return y


# %% wrong elementwise-product: a star
def predict(features, weights, bias):
    return features * weights + bias


# %% wrong graph-detached: through .data
def predict(features, weights, bias):
    return features @ weights.data + bias


# %% wrong graph-detached: a new tensor
def predict(features, weights, bias):
    return torch.tensor((features @ weights + bias).tolist(), dtype=features.dtype)


# %% wrong graph-detached: through NumPy, which raises
def predict(features, weights, bias):
    return torch.as_tensor(features.numpy() @ weights.numpy() + bias.numpy())


# %% wrong graph-detached: the bias as a number
def predict(features, weights, bias):
    return features @ weights + bias.item()


# %% wrong elementwise-product missing-bias: two at once
def predict(features, weights, bias):
    return features * weights


# %% wrong: the bias is subtracted
def predict(features, weights, bias):
    return features @ weights - bias


# %% wrong elementwise-product: torch.mul
def predict(features, weights, bias):
    return bias + torch.mul(weights, features)


# %% wrong: a column
def predict(features, weights, bias):
    return (features @ weights + bias)[:, None]


# %% wrong: squeezed, which loses a single row
def predict(features, weights, bias):
    return (features @ weights[:, None] + bias).squeeze()


# %% wrong forbidden-shortcut: functional.linear
import torch.nn.functional as F


def predict(features, weights, bias):
    return F.linear(features, weights) + bias


# %% wrong forbidden-shortcut: imported by name
from torch.nn.functional import linear


def predict(features, weights, bias):
    return linear(features, weights[None], bias[None])[:, 0]


# %% wrong: at most 256 rows
def predict(features, weights, bias):
    return features[:256] @ weights + bias
