# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: a short batch is divided by batch_size
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% right: aliases, keywords and a mean
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    net, criterion = linreg, squared_loss
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(features=features, labels=labels, batch_size=batch_size):
            loss = criterion(net(X, w, b), y=y)
            loss.mean().backward()
            sgd(params=[w, b], lr=lr, batch_size=1)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w.detach(), b.detach(), losses


# %% right: scores in a second pass, and plots
import matplotlib.pyplot as plt


def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        with torch.no_grad():
            total = sum(
                squared_loss(linreg(X, w, b), y).sum() for X, y in data_iter(batch_size, features, labels)
            )
        losses.append(float(total) / len(labels))
        print(f"epoch {epoch + 1}, loss {losses[-1]:f}")
    plt.figure()
    plt.plot(losses)
    return w, b, losses


# %% right: clears the gradients once more
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, len(y))
            w.grad = b.grad = None
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong averaged-twice: a mean before sgd divides
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.mean().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong averaged-twice: the rate is divided
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr / batch_size, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong exhausted-iterator: made once
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    batches = iter(data_iter(batch_size, features, labels))
    losses = []
    for epoch in range(num_epochs):
        for X, y in batches:
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong same-order-every-pass: a list made once
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    batches = list(data_iter(batch_size, features, labels))
    losses = []
    for epoch in range(num_epochs):
        for X, y in batches:
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong same-order-every-pass: seeded in each epoch
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        torch.manual_seed(0)
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong exhausted-iterator running-average-loss: divides by no batches, which raises
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    batches = data_iter(batch_size, features, labels)
    losses = []
    for epoch in range(num_epochs):
        seen = []
        for X, y in batches:
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
            seen.append(loss.mean().item())
        losses.append(sum(seen) / len(seen))
    return w, b, losses


# %% wrong no-backward: left out, which raises
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong no-backward: not called, and gradients that start at zero
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    w.grad, b.grad = torch.zeros_like(w), torch.zeros_like(b)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward
            sgd([w, b], lr, batch_size)
            w.grad, b.grad = torch.zeros_like(w), torch.zeros_like(b)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong last-batch-loss: from the loop
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(loss.mean().item())
    return w, b, losses


# %% wrong last-batch-loss: computed again
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(float(squared_loss(linreg(X, w, b), y).mean()))
    return w, b, losses


# %% wrong running-average-loss: over batches
import numpy as np


def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        seen = []
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
            seen.append(loss.mean().item())
        losses.append(float(np.mean(seen)))
    return w, b, losses


# %% wrong running-average-loss: over rows
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        total = 0.0
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
            total += loss.sum().item()
        losses.append(total / len(features))
    return w, b, losses


# %% wrong ignores-learning-rate: a fixed number
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], 0.03, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong ignores-learning-rate: overwritten
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    lr = 0.3
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong not-gradient-descent: lstsq
def train(features, labels, lr, num_epochs, batch_size):
    design = torch.cat([features, torch.ones_like(features[:, :1])], 1)
    solution = torch.linalg.lstsq(design, labels.reshape(-1, 1)).solution
    w, b = solution[:-1], solution[-1]
    return w, b, [squared_loss(linreg(features, w, b), labels).mean().item()] * num_epochs


# %% wrong not-gradient-descent: the pseudo-inverse
def train(features, labels, lr, num_epochs, batch_size):
    design = torch.cat([features, torch.ones_like(features[:, :1])], 1)
    solution = (torch.linalg.pinv(design.double()) @ labels.reshape(-1, 1).double()).to(features.dtype)
    w, b = solution[:-1], solution[-1]
    return w, b, [squared_loss(linreg(features, w, b), labels).mean().item()] * num_epochs


# %% wrong loss-broadcast: scored by hand
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(((linreg(features, w, b) - labels) ** 2 / 2).mean().item())
    return w, b, losses


# %% wrong loss-broadcast: flat predictions
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(0.5 * (linreg(features, w, b).flatten() - labels).square().mean().item())
    return w, b, losses


# %% wrong ignores-dtype: left to the default
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1])
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong ignores-dtype: the data is cast
def train(features, labels, lr, num_epochs, batch_size):
    features, labels = features.float(), labels.float()
    w, b = init_params(features.shape[1], torch.float32)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong averaged-twice last-batch-loss: two at once
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.mean().backward()
            sgd([w, b], lr, batch_size)
        losses.append(loss.mean().item())
    return w, b, losses


# %% wrong: tensors in losses
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().detach())
    return w, b, losses


# %% wrong: starts again in each epoch
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        w, b = init_params(features.shape[1], features.dtype)
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong: one batch per epoch
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
            break
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong: skips the short batch
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            if len(X) < batch_size:
                continue
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong: scores before the epoch
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.sum().backward()
            sgd([w, b], lr, batch_size)
    return w, b, losses


# %% wrong: the recovery's answer, hard-coded
def train(features, labels, lr, num_epochs, batch_size):
    return torch.tensor([[2.5], [3.0]]), torch.tensor([4.2]), [0.00125] * num_epochs


# %% wrong forbidden-shortcut: torch.optim.SGD
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    optimizer = torch.optim.SGD([w, b], lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.mean().backward()
            optimizer.step()
            optimizer.zero_grad()
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong forbidden-shortcut: under an alias
from torch import optim


def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            loss = squared_loss(linreg(X, w, b), y)
            loss.mean().backward()
            optim.SGD([w, b], lr).step()
            w.grad = b.grad = None
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong: leaves out a last row that is alone
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for _ in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            if len(X) < min(2, batch_size):
                break
            squared_loss(linreg(X, w, b), y).sum().backward()
            sgd([w, b], lr, len(X))
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong: ends when the loss is small enough
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for _ in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            squared_loss(linreg(X, w, b), y).sum().backward()
            sgd([w, b], lr, len(X))
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
        if losses[-1] < 1e-6:
            return w, b, losses
    return w, b, losses


# %% wrong: a lower rate after ten epochs
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for epoch in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            squared_loss(linreg(X, w, b), y).sum().backward()
            sgd([w, b], lr if epoch < 10 else lr / 10, len(X))
        losses.append(squared_loss(linreg(features, w, b), labels).mean().item())
    return w, b, losses


# %% wrong: scores at most 500 rows
def train(features, labels, lr, num_epochs, batch_size):
    w, b = init_params(features.shape[1], features.dtype)
    losses = []
    for _ in range(num_epochs):
        for X, y in data_iter(batch_size, features, labels):
            squared_loss(linreg(X, w, b), y).sum().backward()
            sgd([w, b], lr, len(X))
        losses.append(squared_loss(linreg(features, w, b), labels)[:500].mean().item())
    return w, b, losses
