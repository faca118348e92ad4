# %% [markdown]
# # Linear regression from scratch
#
# Training a neural network takes four things: data, a model, a loss that says how wrong the model is, and
# an update that makes it less wrong. Here you build all four from plain tensors, for the simplest model
# there is: a weighted sum of the inputs.
#
# There are seven steps. In each, replace the TODO with your code and keep the function's name and the
# order of its parameters. The docstring is the whole contract: the checks ask for nothing more.
#
# Throughout, `n` is the number of rows (examples) and `d` the number of features. These and `batch_size`
# can be anything from 1 up, and `batch_size` can be larger than `n`.

# %%
import matplotlib.pyplot as plt
import torch

# %% [markdown]
# ## 1. Make data whose answer you know
#
# With real data you never learn whether training found the truth. So invent the truth: choose weights `w`
# and a bias `b`, draw random features `X`, and compute the labels from them.
#
# $$ y = X w + b + noise $$
#
# `X w` is a matrix product: each row of `X` gives one number, its features weighted by `w` and added up.
# The noise plays the part of measurement error, so every row gets its own.


# %%
def synthetic_data(w, b, num_examples):
    """Return (X, y): random features and their noisy labels, both float32.

    w is a float32 tensor of shape (d,), b is a float, and num_examples is n.
    X has shape (n, d) and is standard normal: mean 0, standard deviation 1.
    y has shape (n,) or (n, 1). It is Xw + b plus normal noise of mean 0 and standard deviation 0.01,
    drawn separately for each row.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# Plotted against one feature, the labels form a sloping cloud. Its slope is that feature's weight. Its
# thickness is mostly the effect of the other feature, since the noise is tiny.

# %%
true_w, true_b = torch.tensor([2.5, 3.0]), 4.2
data_X, data_y = synthetic_data(true_w, true_b, 1000)

_, panels = plt.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
for column, panel in enumerate(panels):
    panel.scatter(data_X[:, column], data_y.flatten(), s=4)
    panel.set(xlabel=f"feature {column}", ylabel="label")
plt.show()

# %% [markdown]
# ## 2. Serve it in minibatches
#
# Reading every row before each update is slow, and reading just one is erratic. A *minibatch* of a few
# rows is the compromise. One pass through all the rows is an *epoch*:
#
# $$ n = q · B + r $$
#
# With batch size `B`, that is `q` full batches and, unless `r` is 0, a last one of `r` rows. Shuffle anew
# for each pass, so that every batch is a fair sample of the data even if the rows came sorted.


# %%
def data_iter(batch_size, features, labels):
    """Return or yield one shuffled pass over the data: any iterable of (X, y) batches.

    features has shape (n, d), and labels has n rows too.
    Every row appears exactly once, together with its own label.
    Every order of the rows is equally likely, and each call draws a new one.
    Batches have batch_size rows; if rows remain, a shorter batch comes last.
    X and y are tensors that keep the dtype, and the shape after the first axis, of features and labels.
    features and labels are left unchanged.
    Do not use torch.utils.data.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# Here are seven rows, labelled 0 to 6, in batches of three. Each pass should show every label once.

# %%
for attempt in (1, 2):
    one_pass = data_iter(3, torch.zeros(7, 2), torch.arange(7))
    print(f"pass {attempt}:", [batch_labels.tolist() for _, batch_labels in one_pass])

# %% [markdown]
# ## 3. Start with a guess
#
# The model has its own `w` and `b`, the *parameters*, and knows nothing of the true ones. The usual first
# guess is small random weights and no bias:
#
# $$ w ∼ N(0, 0.01^2), b = 0 $$
#
# PyTorch's *autograd* records what is computed from a tensor that *requires grad*. Calling `backward()` on
# a result then stores the gradient in that tensor's `.grad`, but only if it is a *leaf*: a tensor where the
# record starts, and not itself the outcome of a recorded operation.


# %%
def init_params(num_inputs, dtype=torch.float32):
    """Return (w, b), the parameters before training.

    w has shape (num_inputs, 1) and is normal with mean 0 and standard deviation 0.01.
    b has shape (1,) and is zero.
    Both have the given dtype, are leaf tensors and require grad.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## 4. Predict
#
# The model has the same form as the data, less the noise. Its prediction is written ŷ, "y hat":
#
# $$ ŷ = X w + b $$
#
# Follow the shapes: `(n, d)` times `(d, 1)` gives `(n, 1)`. The single bias is added to every row, because
# PyTorch stretches an axis of size 1 to fit. That stretching is called *broadcasting*.


# %%
def linreg(X, w, b):
    """Return the predictions Xw + b, with shape (n, 1).

    X has shape (n, d), w has shape (d, 1) and b has shape (1,).
    All three are float32, or all float64, and the result keeps that dtype.
    The result is differentiable: gradients flow back through it to the inputs.
    Do not use torch.nn.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## 5. Measure the error
#
# The *loss* turns a miss into a cost. Squaring makes too high and too low count alike, and large misses
# count most. The half is there to cancel the 2 in the derivative, which is then simply `ŷ - y`.
#
# $$ l_i = (ŷ_i - y_i)^2 / 2 $$
#
# Broadcasting has a trap here: combining shapes `(n, 1)` and `(n,)` raises no error, but gives `(n, n)`.


# %%
def squared_loss(y_hat, y):
    """Return each row's loss, (y_hat - y)² / 2, with y_hat's shape. Do not sum or average the rows.

    y_hat has shape (n, 1). y has shape (n,) or (n, 1), and both must work.
    The result keeps the inputs' dtype, float32 or float64.
    It is differentiable: gradients flow back through it to y_hat.
    Do not use torch.nn.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## 6. Step downhill
#
# A parameter's gradient `g` points the way in which the loss grows fastest, so move a little the other way.
# This is *stochastic gradient descent* (SGD); "stochastic" because `g` comes from a random batch.
#
# $$ p ← p - η · g / B $$
#
# The *learning rate* η (`lr`) sets the size of the move. `g` is the gradient of the batch's *summed* loss, so
# dividing by the batch size `B` makes it a mean.
#
# Two facts about autograd matter. The update is no part of the model, so it must not be recorded. And
# `backward()` *adds* to whatever is already in `.grad`.


# %%
def sgd(params, lr, batch_size):
    """Move every parameter by -lr * grad / batch_size, in place, and clear its gradient.

    params is a list of tensors of any shape, each with a gradient in .grad.
    Afterwards each is still the same leaf tensor and still requires grad, and its .grad is zero or None.
    Nothing needs to be returned.
    Do not use torch.optim.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## 7. Train
#
# Now put the parts together. For each batch: predict, measure the loss, let autograd find the gradients,
# and update. Each update should move the parameters by `-lr` times the batch's *mean* gradient, so think
# about which of your functions already takes the mean.
#
# To follow the progress, score the model on all the data after each epoch:
#
# $$ L = (l_1 + l_2 + … + l_n) / n $$


# %%
def train(features, labels, lr, num_epochs, batch_size):
    """Fit the model by minibatch SGD and return (w, b, losses).

    features has shape (n, d) and labels (n,) or (n, 1). Both are float32, or both float64.
    Use your init_params (in the features' dtype), data_iter, linreg, squared_loss and sgd.
    Each epoch is a new pass of data_iter with one update per batch; further passes for scoring are fine.
    Each update is -lr times the batch's mean gradient. A short last batch may be divided by its true size
    or by batch_size.
    w has shape (d, 1) and b has shape (1,), in the features' dtype; they may be detached.
    losses is a list of Python floats, one per epoch: the mean of squared_loss over all rows, measured
    after that epoch's last update.
    Do not use torch.optim.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## Did it find the truth?
#
# `train` sees only the features and the labels. The numbers that it learns should still match the ones
# that made the data, to about two decimals.

# %%
learned_w, learned_b, history = train(data_X, data_y, 0.02, 8, 10)

print("        true  learned")
true_values = [*true_w.tolist(), true_b]
learned_values = [*learned_w.flatten().tolist(), learned_b.item()]
for name, true, learned in zip(["w[0]", "w[1]", "b"], true_values, learned_values, strict=True):
    print(f"{name:4} {true:7.3f} {learned:8.3f}")

# %% [markdown]
# On a log scale the loss falls in a straight line, and then levels off near 0.00005. That floor is the
# noise, 0.01² / 2, which no model can predict. On the right, a perfect fit lies on the diagonal.

# %%
fitted = linreg(data_X, learned_w, learned_b).detach()

_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
left.plot(range(1, len(history) + 1), history, marker="o")
left.set(title="Loss per epoch", xlabel="epoch", ylabel="mean loss", yscale="log")
right.scatter(data_y.flatten(), fitted.flatten(), s=4)
right.axline((0, 0), slope=1, color="gray", linewidth=1)
right.set(title="The fit", xlabel="label", ylabel="prediction")
plt.show()

# %% [markdown]
# ## Things to try
#
# - Train with a learning rate of 0.001, then 2.5. What does the loss do in each case, and why?
# - Make the batch as large as the data. Why does the same number of epochs now get less far?
# - Keep only 5 rows. How close do the learned parameters come, however long you train?
