# %% [markdown]
# # Linear regression with PyTorch's own parts
#
# Batching, layers, losses and updates are the same in nearly every project, so PyTorch has them ready-made
# in `torch.utils.data`, `torch.nn` and `torch.optim`. Here you fit a linear model with those parts. The
# training loop that you end up with would train a deep network too.
#
# There are five steps. In each, replace the TODO with your code and keep the function's name and the order
# of its parameters. The docstring is the whole contract: the checks ask for nothing more.
#
# Throughout, `n` is the number of rows (examples) and `d` the number of features. These and `batch_size`
# can be anything from 1 up, and `batch_size` can be larger than `n`. All the data is float32.

# %%
import matplotlib.pyplot as plt
import torch

# %% [markdown]
# ## The data
#
# This time the data is given. It is made up, so that you can tell whether training finds the truth:
#
# $$ y = 2.5 x_0 + 3 x_1 + 4.2 + noise $$

# %%
true_values = {"w[0]": 2.5, "w[1]": 3.0, "b": 4.2}
data_X = torch.randn(1000, 2)
data_y = torch.normal(2.5 * data_X[:, 0] + 3.0 * data_X[:, 1] + 4.2, 0.05)

_, panels = plt.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
for column, panel in enumerate(panels):
    panel.scatter(data_X[:, column], data_y, s=4)
    panel.set(xlabel=f"feature {column}", ylabel="label")
plt.show()

# %% [markdown]
# ## 1. Serve it in minibatches
#
# `torch.utils.data` splits this job in two. A *dataset* knows how to fetch one row with its label. A
# `DataLoader` chooses the order and stacks rows into batches. One pass through all the rows is an *epoch*:
#
# $$ n = q · B + r $$
#
# With batch size `B`, that is `q` full batches and, unless `r` is 0, a last one of `r` rows. Unlike a
# generator, a loader can be looped over many times. Read its defaults: not all of them suit training.


# %%
def make_loader(features, labels, batch_size):
    """Return a torch.utils.data.DataLoader that gives (X, y) batches.

    features has shape (n, d), and labels has n rows too.
    In each pass over the loader, every row appears exactly once, together with its own label.
    Every order of the rows is equally likely, and each pass draws a new one.
    Batches have batch_size rows; if rows remain, a shorter batch comes last.
    X and y keep the dtype, and the shape after the first axis, of features and labels.
    features and labels are left unchanged. Any num_workers is fine.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# Here are seven rows, labelled 0 to 6, in batches of three. Each pass should show every label once.

# %%
small_loader = make_loader(torch.zeros(7, 2), torch.arange(7.0), 3)
for attempt in (1, 2):
    print(f"pass {attempt}:", [batch_labels.tolist() for _, batch_labels in small_loader])

# %% [markdown]
# ## 2. Build the model
#
# A `torch.nn.Module` is a function that owns its *parameters*: it creates them, gives them starting values
# and lists them for whoever updates them. You need one whose prediction ŷ, "y hat", is
#
# $$ ŷ = X w + b $$
#
# A weighted sum plus a bias is called an *affine* map. `torch.nn` has a layer for it.


# %%
def make_model(num_inputs):
    """Return a torch.nn.Module that maps features of shape (n, d) to predictions of shape (n, 1).

    d is num_inputs. The map is affine, Xw + b, in float32.
    The module has exactly d trainable weights and one trainable bias, initialised in any way.
    It may be a bare layer, or a layer wrapped in a container or in a class of your own.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# Five rows should give five predictions. With two features, there should be three numbers to learn.

# %%
untrained = make_model(2)
print("predictions:", untrained(data_X[:5]).shape)
for name, parameter in untrained.named_parameters():
    print(name, parameter.tolist())

# %% [markdown]
# ## 3. Choose the loss
#
# The *mean squared error* turns all of a batch's misses into one number:
#
# $$ L = ((ŷ_1 - y_1)^2 + … + (ŷ_n - y_n)^2) / n $$
#
# It is not halved, and it is already a mean, so the update will have nothing to divide. This step returns
# the measuring tool, not a measurement: something that can be called later, on each batch.


# %%
def make_loss():
    """Return a callable loss_fn(predictions, targets) that computes the mean squared error.

    predictions and targets both have shape (n, 1).
    loss_fn returns a 0-d tensor of their dtype: the mean of the squared differences, not halved.
    It is differentiable: gradients flow back through it to predictions.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## 4. Learn from one batch
#
# An *optimizer* holds the model's parameters and knows how to update them. Plain stochastic gradient descent
# (SGD) moves each parameter `p` against its gradient `g`, scaled by the *learning rate* η:
#
# $$ p ← p - η · g $$
#
# The optimizer does not compute gradients: it uses what it finds in each `.grad`. That is filled in by
# `backward()`, which *adds* to whatever is already there.
#
# Mind the shapes too. Combining `(n, 1)` and `(n,)` raises no error, but *broadcasts* to `(n, n)`.


# %%
def train_step(model, loss_fn, optimizer, X, y):
    """Update the model once, and return the batch's loss from before the update, as a Python float.

    X has shape (n, d). y has shape (n,) or (n, 1), and both must work.
    loss_fn wants two tensors of shape (n, 1): the predictions, then the targets.
    optimizer holds the model's parameters, and makes the update from this batch's gradient alone.
    On entry the gradients are whatever the previous call left; clear them before or after, as you prefer.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## 5. Train
#
# Now put the parts together, with `torch.optim.SGD` as the optimizer. Its further options, such as
# momentum, change the update rule above, so leave them off.
#
# A batch's loss describes a few rows, and a model that has since moved on. To follow the progress, compute
# `L` on all `n` rows after each epoch.


# %%
def train(features, labels, lr, num_epochs, batch_size):
    """Fit a new model by minibatch SGD and return (model, losses).

    features has shape (n, d) and labels (n,) or (n, 1). Both are float32.
    Use your make_loader, make_model, make_loss and train_step, with plain torch.optim.SGD at the rate lr:
    no momentum and no weight decay.
    Each epoch is a new, newly shuffled pass over the data, with one update per batch.
    losses is a list of Python floats, one per epoch: the mean squared error over all rows, measured after
    that epoch's last update.
    """
    # TODO: replace the next line with your code.
    raise NotImplementedError


# %% [markdown]
# ## Did it find the truth?
#
# You can read an affine model's parameters from its behaviour, however it is built. At the origin it
# predicts the bias, and moving one unit along a feature adds that feature's weight.

# %%
trained, history = train(data_X, data_y, 0.01, 8, 10)

at_origin = trained(torch.zeros(1, 2)).item()
learned_values = [*(trained(torch.eye(2)) - at_origin).flatten().tolist(), at_origin]
print("        true  learned")
for (name, true), learned in zip(true_values.items(), learned_values, strict=True):
    print(f"{name:4} {true:7.3f} {learned:8.3f}")

# %% [markdown]
# The loss falls and then levels off near 0.0025. That floor is the noise, 0.05², which no model can
# predict. On the right, a perfect fit lies on the diagonal.

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
left.plot(range(1, len(history) + 1), history, marker="o")
left.set(title="Loss per epoch", xlabel="epoch", ylabel="mean squared error", yscale="log")
right.scatter(data_y, trained(data_X).detach().flatten(), s=4)
right.axline((0, 0), slope=1, color="gray", linewidth=1)
right.set(title="The fit", xlabel="real value", ylabel="predicted value")
plt.show()

# %% [markdown]
# ## Things to try
#
# - Train at the rate 0.3 with batches of 10, then with batches of 1. Why does only one of them settle?
# - Square the labels and train again. What does the plot of the fit say about the model now?
