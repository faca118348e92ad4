# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: torch.normal
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs, 1), dtype=dtype, requires_grad=True)
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% right: from NumPy
import numpy as np


def init_params(num_inputs, dtype=torch.float32):
    w = torch.tensor(np.random.normal(0, 0.01, (num_inputs, 1)), dtype=dtype, requires_grad=True)
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% right: Parameters, and other names
def init_params(d, kind=torch.float32, sigma=0.01):
    w = torch.empty(d, 1).normal_(std=sigma).to(kind)
    return [torch.nn.Parameter(w), torch.nn.Parameter(w.new_zeros(1))]


# %% wrong no-grad-tracking: neither
def init_params(num_inputs, dtype=torch.float32):
    return 0.01 * torch.randn(num_inputs, 1, dtype=dtype), torch.zeros(1, dtype=dtype)


# %% wrong no-grad-tracking: not the bias
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs, 1), dtype=dtype, requires_grad=True)
    b = torch.zeros(1, dtype=dtype)
    return w, b


# %% wrong not-a-leaf: scaled after tracking starts
def init_params(num_inputs, dtype=torch.float32):
    w = torch.randn(num_inputs, 1, dtype=dtype, requires_grad=True) * 0.01
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% wrong not-a-leaf: converted after tracking starts
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs, 1), dtype=dtype, requires_grad=True)
    b = torch.zeros(1, requires_grad=True).to(dtype)
    return w, b


# %% wrong wrong-init-spread: not scaled
def init_params(num_inputs, dtype=torch.float32):
    w = torch.randn(num_inputs, 1, dtype=dtype, requires_grad=True)
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% wrong wrong-init-spread: zeros
def init_params(num_inputs, dtype=torch.float32):
    w = torch.zeros(num_inputs, 1, dtype=dtype, requires_grad=True)
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% wrong ignores-dtype: for both
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs, 1), requires_grad=True)
    b = torch.zeros(1, requires_grad=True)
    return w, b


# %% wrong ignores-dtype: for the bias
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs, 1), dtype=dtype, requires_grad=True)
    b = torch.tensor([0.0], requires_grad=True)
    return w, b


# %% wrong no-grad-tracking wrong-init-spread: two at once
def init_params(num_inputs, dtype=torch.float32):
    w = torch.randn(num_inputs, 1, dtype=dtype)
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% wrong: a random bias
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs, 1), dtype=dtype, requires_grad=True)
    b = torch.normal(0, 0.01, (1,), dtype=dtype, requires_grad=True)
    return w, b


# %% wrong: flat weights
def init_params(num_inputs, dtype=torch.float32):
    w = torch.normal(0, 0.01, (num_inputs,), dtype=dtype, requires_grad=True)
    b = torch.zeros(1, dtype=dtype, requires_grad=True)
    return w, b


# %% wrong: every call shares one bias
def init_params(num_inputs, dtype=torch.float32, biases={}):
    b = biases.setdefault(dtype, torch.zeros(1, dtype=dtype, requires_grad=True))
    return (0.01 * torch.randn(num_inputs, 1, dtype=dtype)).requires_grad_(), b


# %% wrong: divided by the sample's deviation, which one weight does not have
def init_params(num_inputs, dtype=torch.float32):
    w = torch.randn(num_inputs, 1, dtype=dtype)
    return (0.01 * w / w.std()).requires_grad_(), torch.zeros(1, dtype=dtype, requires_grad=True)
