# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: a list of batch losses
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% right: NumPy's start, keywords, detached results
import numpy as np


def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.tensor(
        np.random.normal(0, 0.02, features.shape[1]), dtype=torch.float32, requires_grad=True
    )
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(targets=y, predictions=predict(bias=bias, weights=weights, features=X))
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights.detach(), bias.detach(), losses


# %% right: a tensor as the total, and prints
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.empty(features.size(1)).normal_(std=0.02).requires_grad_()
    bias = torch.zeros([]).requires_grad_()
    losses = []
    for epoch in range(epochs):
        total = torch.zeros(())
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            total += loss.detach()
        losses.append(total.item())
        print(epoch, losses[-1])
    return weights, bias, losses


# %% wrong averaged-twice: the loss is divided
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            (loss / len(X)).backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong averaged-twice: the rate is divided
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate / batch_size)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong exhausted-iterator: made once
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    batches = iter(data_loader(features, labels, batch_size))
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in batches:
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong same-order-every-pass: a list made once
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    batches = list(data_loader(features, labels, batch_size))
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in batches:
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong same-order-every-pass: seeded in each epoch
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        torch.manual_seed(0)
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong exhausted-iterator: stacks no losses, which raises
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    batches = data_loader(features, labels, batch_size)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in batches:
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.detach())
        losses.append(torch.stack(seen).sum().item())
    return weights, bias, losses


# %% wrong no-backward: left out
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong no-backward: not called
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong last-batch-loss: from the loop
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
        losses.append(loss.item())
    return weights, bias, losses


# %% wrong last-batch-loss: = for +=
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        total = 0.0
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            total = loss.item()
        losses.append(total)
    return weights, bias, losses


# %% wrong running-average-loss: over batches
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(sum(seen) / len(seen))
    return weights, bias, losses


# %% wrong running-average-loss: over rows
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item() * len(X))
        losses.append(sum(seen) / len(features))
    return weights, bias, losses


# %% wrong ignores-learning-rate: a fixed number
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], 0.005)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong ignores-learning-rate: overwritten
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    learning_rate = 0.01
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong not-gradient-descent: lstsq
def train(features, labels, learning_rate, epochs, batch_size):
    design = torch.cat([features, torch.ones_like(features[:, :1])], 1)
    solution = torch.linalg.lstsq(design, labels.reshape(-1, 1)).solution
    weights, bias = solution[:-1, 0], solution[-1, 0]
    return weights, bias, [mean_absolute_error(predict(features, weights, bias), labels).item()] * epochs


# %% wrong not-gradient-descent: the pseudo-inverse
def train(features, labels, learning_rate, epochs, batch_size):
    design = torch.cat([features, torch.ones_like(features[:, :1])], 1)
    solution = (torch.linalg.pinv(design.double()) @ labels.reshape(-1, 1).double()).to(features.dtype)
    weights, bias = solution[:-1, 0], solution[-1, 0]
    return weights, bias, [mean_absolute_error(predict(features, weights, bias), labels).item()] * epochs


# %% wrong no-grad-tracking: neither
def train(features, labels, learning_rate, epochs, batch_size):
    weights = 0.02 * torch.randn(features.shape[1])
    bias = torch.tensor(0.0)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong no-grad-tracking: not the bias
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.zeros(())
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong not-a-leaf: scaled after tracking starts
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.randn(features.shape[1], requires_grad=True) * 0.02
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong not-a-leaf: squeezed after tracking starts
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.zeros(1, requires_grad=True).squeeze()
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong wrong-init-spread: not scaled
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.randn(features.shape[1], requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong wrong-init-spread: 0.01
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.01, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong wrong-init-spread last-batch-loss: two at once
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.zeros(features.shape[1], requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(seen[-1])
    return weights, bias, losses


# %% wrong: the bias starts at 1
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(1.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong: the total is never reset
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    seen = []
    losses = []
    for epoch in range(epochs):
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong: tensors in losses
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            seen.append(loss.detach())
        losses.append(sum(seen))
    return weights, bias, losses


# %% wrong: the recovery's answer, hard-coded
def train(features, labels, learning_rate, epochs, batch_size):
    return torch.tensor([7.8, 1.5, 3.2, 4.5]), torch.tensor(0.8), [0.15] * epochs


# %% wrong forbidden-shortcut: torch.optim.SGD
def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    optimizer = torch.optim.SGD([weights, bias], learning_rate)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses


# %% wrong forbidden-shortcut: under an alias
from torch import optim


def train(features, labels, learning_rate, epochs, batch_size):
    weights = torch.normal(0, 0.02, (features.shape[1],), requires_grad=True)
    bias = torch.tensor(0.0, requires_grad=True)
    losses = []
    for epoch in range(epochs):
        seen = []
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            optim.SGD([weights, bias], learning_rate).step()
            weights.grad = bias.grad = None
            seen.append(loss.item())
        losses.append(float(sum(seen)))
    return weights, bias, losses
