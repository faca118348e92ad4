# %% [markdown]
# # Linear regression with absolute error
#
# Here you fit a linear model by minibatch gradient descent, from plain tensors, and measure its misses by
# their size instead of their square. If you have done `linreg-scratch`, watch for three differences: the
# weights are a flat vector, the loss is the absolute error, and the averaging has moved from the update
# into the loss.
#
# There are six steps. In each, replace the TODO with your code and keep the function's name and the order
# of its parameters. The docstring is the whole contract: the checks ask for nothing more.
#
# Throughout, `n` is the number of rows (examples) and `d` the number of features. These and `batch_size`
# can be anything from 1 up, and `batch_size` can be larger than `n`. All the data is float32.

# %%
import matplotlib.pyplot as plt
import torch

# %% [markdown]
# ## 1. Make data whose answer you know
#
# Choose the true weights `w` and bias `b` yourself, and you can tell later whether training found them.
# Draw random features `X`, and compute the labels:
#
# $$ y = X w + b + noise $$
#
# `X w` is a matrix product: each row of `X` gives one number, its features weighted by `w` and added up.
# The noise plays the part of measurement error, so every row gets its own.


# %%
def generate_sample_data(weights, bias, num_samples):
    """Return (x, y): random features and their noisy labels, both float32.

    weights is a float32 tensor of shape (d,), bias is a 0-d tensor (shape ()), and num_samples is n.
    x has shape (n, d) and is normal with mean 0 and standard deviation 2.
    y has shape (n,). It is the matrix product of x and weights, plus bias, plus normal noise of mean 0 and
    standard deviation 0.01, drawn separately for each row.
    """
    # BEGIN SOLUTION
    x = 2 * torch.randn(num_samples, len(weights))
    noise = 0.01 * torch.randn(num_samples)
    return x, x @ weights + bias + noise
    # END SOLUTION


# %% [markdown]
# Each panel plots the labels against one feature. The larger its weight, the clearer the slope.

# %%
true_weights, true_bias = torch.tensor([7.8, 1.5, 3.2, 4.5]), torch.tensor(0.8)
data_x, data_y = generate_sample_data(true_weights, true_bias, 500)

_, panels = plt.subplots(1, 4, figsize=(11, 3), sharey=True, layout="constrained")
for column, panel in enumerate(panels):
    panel.scatter(data_x[:, column], data_y, s=4)
    panel.set(title=f"weight {true_weights[column]:.1f}", xlabel=f"feature {column}")
panels[0].set(ylabel="label")
plt.show()

# %% [markdown]
# ## 2. Serve it in minibatches
#
# Each update looks at a few rows, a *minibatch*. One pass through all the rows is an *epoch*:
#
# $$ n = q · B + r $$
#
# With batch size `B`, that is `q` full batches and, unless `r` is 0, a last one of `r` rows. Shuffle anew
# for each pass, so that every batch is a fair sample of the data even if the rows came sorted.


# %%
def data_loader(features, labels, batch_size):
    """Return or yield one shuffled pass over the data: any iterable of (X, y) batches.

    features has shape (n, d), and labels has n rows too.
    Every row appears exactly once, together with its own label.
    Every order of the rows is equally likely, and each call draws a new one.
    Batches have batch_size rows; if rows remain, a shorter batch comes last.
    X and y are tensors that keep the dtype, and the shape after the first axis, of features and labels.
    features and labels are left unchanged.
    Do not use torch.utils.data.
    """
    # BEGIN SOLUTION
    for rows in torch.randperm(len(features)).split(batch_size):
        yield features[rows], labels[rows]
    # END SOLUTION


# %% [markdown]
# Here are seven rows, labelled 0 to 6, in batches of three. Each pass should show every label once.

# %%
for attempt in (1, 2):
    one_pass = data_loader(torch.zeros(7, 2), torch.arange(7.0), 3)
    print(f"pass {attempt}:", [batch_labels.tolist() for _, batch_labels in one_pass])

# %% [markdown]
# ## 3. Predict
#
# The model has the same form as the data, less the noise. Its prediction is written ŷ, "y hat":
#
# $$ ŷ = X w + b $$
#
# Follow the shapes: a matrix `(n, d)` times a flat vector `(d,)` gives a flat vector `(n,)`, the same shape
# as the labels.


# %%
def predict(features, weights, bias):
    """Return the predictions Xw + b, with shape (n,).

    features has shape (n, d), weights has shape (d,) and bias is 0-d. All are float32, as is the result.
    The result is differentiable: gradients flow back through it to the inputs.
    Do not use torch.nn.
    """
    # BEGIN SOLUTION
    return features @ weights + bias
    # END SOLUTION


# %% [markdown]
# ## 4. Measure the error
#
# The *mean absolute error* (MAE) is the average distance between prediction and label:
#
# $$ L = (|ŷ_1 - y_1| + … + |ŷ_n - y_n|) / n $$
#
# A miss twice as large costs twice as much, where squared error would charge four times. So a few wild
# labels pull the fit around less. The loss is in the labels' own units, too.


# %%
def mean_absolute_error(predictions, targets):
    """Return the mean of |prediction - target| over the rows, as a 0-d tensor (shape ()).

    predictions and targets both have shape (n,). They are float32, as is the result.
    The result is differentiable: gradients flow back through it to predictions.
    Do not use torch.nn.
    """
    # BEGIN SOLUTION
    return (predictions - targets).abs().mean()
    # END SOLUTION


# %% [markdown]
# The loss of a single row is a V. Its slope is -1 or +1 however large the miss, so the gradient says which
# way to go but not how far. That is why this model needs many small updates.

# %%
misses = torch.linspace(-3, 3, 61)
costs = [mean_absolute_error(miss, torch.zeros(1)).item() for miss in misses.unsqueeze(1)]

_, panel = plt.subplots(figsize=(5, 3), layout="constrained")
panel.plot(misses, costs)
panel.set(xlabel="prediction - label", ylabel="loss")
plt.show()

# %% [markdown]
# ## 5. Step downhill
#
# A parameter's gradient `g` points the way in which the loss grows fastest, so move a little the other way.
# The *learning rate* η sets the size of the move. The loss is already a mean, so there is nothing to divide.
#
# $$ p ← p - η · g $$
#
# PyTorch's *autograd* records what is computed from a tensor that *requires grad*, and `backward()` follows
# that record to fill in `.grad`. The update is no part of the model, so it must not be recorded. And
# `backward()` *adds* to whatever is already in `.grad`.


# %%
def stochastic_gradient_descent(parameters, learning_rate):
    """Move every parameter by -learning_rate * grad, in place, and clear its gradient.

    parameters is a list of float32 tensors of any shape, 0-d included, each with a gradient in .grad.
    Afterwards each is still the same leaf tensor and still requires grad, and its .grad is zero or None.
    Nothing needs to be returned.
    Do not use torch.optim.
    """
    # BEGIN SOLUTION
    with torch.no_grad():
        for parameter in parameters:
            parameter -= learning_rate * parameter.grad
            parameter.grad.zero_()
    # END SOLUTION


# %% [markdown]
# ## 6. Train
#
# Start from a guess of small random weights and no bias. Only a *leaf* gets a `.grad`: a tensor where
# autograd's record starts, and not itself the outcome of a recorded operation.
#
# $$ w ∼ N(0, 0.02^2), b = 0 $$
#
# Then, for each batch: predict, measure the loss, let autograd find the gradients, and update. To follow
# the progress, add up the losses of the epoch's `k` batches as you go:
#
# $$ E = L_1 + L_2 + … + L_k $$


# %%
def train(features, labels, learning_rate, epochs, batch_size):
    """Fit the model by minibatch SGD and return (weights, bias, losses).

    features has shape (n, d) and labels (n,). Both are float32.
    weights has shape (d,) and starts normal with mean 0 and standard deviation 0.02; bias starts as a 0-d
    zero. Both are float32 leaf tensors that require grad, though they may be returned detached.
    Use your data_loader, predict, mean_absolute_error and stochastic_gradient_descent.
    Each epoch is a new pass of data_loader with one update per batch: -learning_rate times the gradient of
    that batch's mean absolute error.
    losses is a list of Python floats, one per epoch: the sum of its batches' losses, each taken before
    that batch's update.
    Do not use torch.optim.
    """
    # BEGIN SOLUTION
    weights = (0.02 * torch.randn(features.shape[1])).requires_grad_()
    bias = torch.zeros((), requires_grad=True)
    losses = []
    for _ in range(epochs):
        total = 0.0
        for X, y in data_loader(features, labels, batch_size):
            loss = mean_absolute_error(predict(X, weights, bias), y)
            loss.backward()
            stochastic_gradient_descent([weights, bias], learning_rate)
            total += loss.item()
        losses.append(total)
    return weights, bias, losses
    # END SOLUTION


# %% [markdown]
# ## Did it find the truth?
#
# `train` sees only the features and the labels. The numbers that it learns should still match the ones
# that made the data, to about two decimals.

# %%
learned_weights, learned_bias, history = train(data_x, data_y, 0.005, 100, 32)

print("        true  learned")
names = ["w[0]", "w[1]", "w[2]", "w[3]", "b"]
true_values = [*true_weights.tolist(), true_bias.item()]
learned_values = [*learned_weights.tolist(), learned_bias.item()]
for name, true, learned in zip(names, true_values, learned_values, strict=True):
    print(f"{name:4} {true:7.3f} {learned:8.3f}")

# %% [markdown]
# The loss falls at a steady pace, as the V promised, until the parameters arrive. On the right is the
# fitted line along feature 0, with the other features held at zero. They explain the scatter around it.

# %%
line_ends = torch.zeros(2, 4)
line_ends[0, 0], line_ends[1, 0] = data_x[:, 0].min(), data_x[:, 0].max()
fitted = predict(line_ends, learned_weights, learned_bias).detach()

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
left.plot(range(1, len(history) + 1), history)
left.set(title="Loss per epoch", xlabel="epoch", ylabel="sum of the batch losses")
right.scatter(data_x[:, 0], data_y, s=4)
right.plot(line_ends[:, 0], fitted, color="tab:orange")
right.set(title="The fit", xlabel="feature 0", ylabel="label")
plt.show()

# %% [markdown]
# ## Things to try
#
# - Add 1000 to five of the labels and train again. How far do the learned parameters move?
# - Train with a learning rate of 0.5. The loss falls sooner, but where does it level off, and why?
