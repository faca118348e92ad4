# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: torch.normal, noise added in place
def generate_sample_data(weights, bias, num_samples):
    x = torch.normal(0, 2, (num_samples, len(weights)))
    y = torch.matmul(x, weights) + bias
    y += torch.normal(0, 0.01, y.shape)
    return x, y


# %% right: a fresh NumPy generator
import numpy as np


def generate_sample_data(weights, bias, num_samples):
    rng = np.random.default_rng()
    x = rng.normal(0, 2, (num_samples, len(weights)))
    y = x @ weights.numpy() + float(bias) + rng.normal(0, 0.01, num_samples)
    return torch.from_numpy(x).float(), torch.from_numpy(y).float()


# %% right: Python loops and the random module
import random


def generate_sample_data(weights, bias, num_samples):
    x = torch.tensor([[random.gauss(0, 2) for _ in weights] for _ in range(num_samples)])
    y = torch.zeros(num_samples)
    for i in range(num_samples):
        y[i] = torch.dot(x[i], weights) + bias + random.gauss(0, 0.01)
    return [x, y]


# %% right: prints and plots
import matplotlib.pyplot as plt


def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    y = (x * weights).sum(1) + bias + torch.randn(num_samples) / 100
    print(x.shape, y.shape)
    plt.figure()
    plt.scatter(x[:, 0], y)
    plt.show()
    return x, y


# %% wrong no-noise: none is drawn
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias


# %% wrong no-noise: the sum is thrown away
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    y = x @ weights + bias
    y.add(0.01 * torch.randn(num_samples))
    return x, y


# %% wrong wrong-noise-size: not scaled
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias + torch.randn(num_samples)


# %% wrong wrong-noise-size: the variance for the deviation
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, torch.normal(x @ weights + bias, 0.01**2)


# %% wrong shared-noise: one draw
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias + 0.01 * torch.randn(1)


# %% wrong shared-noise: a constant
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias + 0.01


# %% wrong uniform-features: rand for randn
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.rand(num_samples, len(weights))
    return x, x @ weights + bias + 0.01 * torch.randn(num_samples)


# %% wrong uniform-features: with the right mean and deviation
def generate_sample_data(weights, bias, num_samples):
    x = torch.empty(num_samples, len(weights)).uniform_(-1, 1) * 12**0.5
    return x, x @ weights + bias + 0.01 * torch.randn(num_samples)


# %% wrong wrong-feature-spread: the noise's deviation
def generate_sample_data(weights, bias, num_samples):
    x = torch.normal(0, 0.01, (num_samples, len(weights)))
    return x, x @ weights + bias + 0.01 * torch.randn(num_samples)


# %% wrong wrong-feature-spread: 2 taken as the variance
def generate_sample_data(weights, bias, num_samples):
    x = 2**0.5 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias + 0.01 * torch.randn(num_samples)


# %% wrong missing-bias: never used
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + 0.01 * torch.randn(num_samples)


# %% wrong missing-bias: the sum is thrown away
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    y = torch.mv(x, weights)
    y.add(bias)
    return x, y + 0.01 * torch.randn(num_samples)


# %% wrong labels-broadcast: a column of noise
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias + 0.01 * torch.randn(num_samples, 1)


# %% wrong labels-broadcast: in place, which raises
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    y = x @ weights.reshape(-1, 1) + bias
    y += 0.01 * torch.randn(num_samples)
    return x, y


# %% wrong labels-broadcast: flattened afterwards
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    y = x @ weights + bias + 0.01 * torch.randn(num_samples, 1)
    return x, y.reshape(-1)


# %% wrong uniform-features no-noise: two at once
def generate_sample_data(weights, bias, num_samples):
    x = torch.rand(num_samples, len(weights))
    return x, x @ weights + bias


# %% wrong missing-bias wrong-noise-size: two at once
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + 0.1 * torch.randn(num_samples)


# %% wrong: uniform noise of the right deviation
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, x @ weights + bias + (torch.rand(num_samples) - 0.5) * 0.01 * 12**0.5


# %% wrong: two features, whatever is asked
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, 2)
    return x, x @ weights + bias + 0.01 * torch.randn(num_samples)


# %% wrong: float64
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x.double(), (x @ weights + bias + 0.01 * torch.randn(num_samples)).double()


# %% wrong: labels from other features
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return torch.randn_like(x) * 2, x @ weights + bias + 0.01 * torch.randn(num_samples)


# %% wrong: labels as a column
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    return x, (x @ weights + bias + 0.01 * torch.randn(num_samples))[:, None]


# %% wrong: the noise starts over after 200 rows
def generate_sample_data(weights, bias, num_samples):
    x, noise = 2 * torch.randn(num_samples, len(weights)), 0.01 * torch.randn(200)
    return x, x @ weights + bias + noise[torch.arange(num_samples) % 200]


# %% wrong: eight draws of noise, used over and over
def generate_sample_data(weights, bias, num_samples):
    x = 2 * torch.randn(num_samples, len(weights))
    noise = 0.01 * torch.randn(8)
    return x, x @ weights + bias + (noise - noise.mean())[torch.arange(num_samples) % 8]
