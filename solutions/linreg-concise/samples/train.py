# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: a new loader in each epoch
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% right: keywords, modes and prints
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        model.train()
        for X, y in make_loader(features, labels, batch_size):
            train_step(X=X, y=y, model=model, loss_fn=loss_fn, optimizer=optimizer)
        model.eval()
        with torch.inference_mode():
            losses.append(float((model(features).flatten() - labels.flatten()).square().mean()))
        print(epoch, losses[-1])
    return model, losses


# %% right: scores in a second pass
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    loader = make_loader(features, labels, batch_size)
    losses = []
    for epoch in range(num_epochs):
        for X, y in loader:
            loss = train_step(model, loss_fn, optimizer, X, y)
        total = sum(loss_fn(model(X), y.view(-1, 1)).item() * len(X) for X, y in loader)
        losses.append(total / len(features))
    return model, losses


# %% wrong averaged-twice: the rate is divided
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr / batch_size)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong averaged-twice: the loss is divided
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            train_step(model, lambda p, t: loss_fn(p, t) / len(p), optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong exhausted-iterator: made once
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    batches = iter(make_loader(features, labels, batch_size))
    losses = []
    for epoch in range(num_epochs):
        for X, y in batches:
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong same-order-every-pass: a list made once
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    batches = list(make_loader(features, labels, batch_size))
    losses = []
    for epoch in range(num_epochs):
        for X, y in batches:
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong same-order-every-pass: seeded in each epoch
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        torch.manual_seed(0)
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong exhausted-iterator: a generator expression
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    batches = (batch for batch in make_loader(features, labels, batch_size))
    losses = []
    for epoch in range(num_epochs):
        for X, y in batches:
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong no-backward: a step of its own
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            optimizer.zero_grad()
            loss = loss_fn(model(X), y.reshape(-1, 1))
            optimizer.step()
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong no-backward: not called
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            optimizer.zero_grad()
            loss = loss_fn(model(X), y.reshape(-1, 1))
            loss.backward
            optimizer.step()
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong last-batch-loss: from the loop
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss)
    return model, losses


# %% wrong last-batch-loss: computed again
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(X), y.reshape(-1, 1)).item())
    return model, losses


# %% wrong running-average-loss: over batches
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        seen = []
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
            seen.append(loss)
        losses.append(sum(seen) / len(seen))
    return model, losses


# %% wrong running-average-loss: over rows
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        total = 0.0
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
            total += loss * len(X)
        losses.append(total / len(features))
    return model, losses


# %% wrong ignores-learning-rate: a fixed number
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), 0.03)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong ignores-learning-rate: the default
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters())
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong not-gradient-descent: lstsq
def train(features, labels, lr, num_epochs, batch_size):
    design = torch.cat([features, torch.ones_like(features[:, :1])], 1)
    solution = torch.linalg.lstsq(design, labels.reshape(-1, 1)).solution
    model, loss_fn = make_model(features.shape[1]), make_loss()
    weight, bias = model.parameters()
    weight.data, bias.data = solution[:-1].T, solution[-1]
    return model, [loss_fn(model(features), labels.reshape(-1, 1)).item()] * num_epochs


# %% wrong not-gradient-descent: the pseudo-inverse
def train(features, labels, lr, num_epochs, batch_size):
    design = torch.cat([features, torch.ones_like(features[:, :1])], 1)
    solution = (torch.linalg.pinv(design.double()) @ labels.reshape(-1, 1).double()).to(features.dtype)
    model, loss_fn = make_model(features.shape[1]), make_loss()
    weight, bias = model.parameters()
    weight.data, bias.data = solution[:-1].T, solution[-1]
    return model, [loss_fn(model(features), labels.reshape(-1, 1)).item()] * num_epochs


# %% wrong loss-broadcast: scored without a reshape
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels).item())
    return model, losses


# %% wrong loss-broadcast: flat predictions
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(((model(features).squeeze(1) - labels) ** 2).mean().item())
    return model, losses


# %% wrong ignores-learning-rate last-batch-loss: two at once
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss)
    return model, losses


# %% wrong: momentum
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr, momentum=0.1)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong: weight decay
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr, weight_decay=0.001)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong: Adam
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.Adam(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).item())
    return model, losses


# %% wrong: tensors in losses
def train(features, labels, lr, num_epochs, batch_size):
    model, loss_fn = make_model(features.shape[1]), make_loss()
    optimizer = torch.optim.SGD(model.parameters(), lr)
    losses = []
    for epoch in range(num_epochs):
        for X, y in make_loader(features, labels, batch_size):
            loss = train_step(model, loss_fn, optimizer, X, y)
        losses.append(loss_fn(model(features), labels.reshape(-1, 1)).detach())
    return model, losses
