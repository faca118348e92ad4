"""The checks that `grader check` runs. The hidden ones ask the same of other inputs."""

from dataclasses import replace

import torch
from torch import tensor

from exercises._shared import batching, epochs, examples, formulas, modules, training
from exercises._shared.evidence import COPIES, HUGE, SMALL
from exercises._shared.examples import doubles
from exercises._shared.formulas import Case
from exercises._shared.trainers import CONCISE, Job
from grader.checks import step

LOSS = Case(
    {"predictions": tensor([[3.0], [1.0], [9.0], [8.0]]), "targets": tensor([[2.0], [4.0], [3.0], [7.0]])},
    result=tensor(11.75),
    gradients=lambda: {"predictions": tensor([[0.5], [-1.5], [3.0], [0.5]])},
)
X, Y = tensor([[1.0], [2.0]]), tensor([[0.0], [4.0]])
STEP = modules.Steps(
    start=tensor([1.0, 0.0]), lr=0.5, batches=[(X, Y)], ends=[tensor([1.375, 0.125])], losses=[0.625]
)


@step("make_loader", weight=3)
def test_every_row_once(student):
    """Every row comes out once, with its own label"""
    batching.check_rows(student, "loader", [examples.TABLE], draw=True)


@step("make_loader", weight=4)
def test_shuffle(student):
    """Each pass has a new random order"""
    batching.check_order(student, "loader")


@step("make_loader")
def test_edge_sizes(student):
    """Any batch size works, from 1 to more than all rows"""
    batching.check_rows(student, "loader", batching.EDGE_CASES)


@step("make_loader", weight=2)
def test_data_kept(student):
    """Batches keep the data's dtypes and shapes, and the inputs stay as they were"""
    batching.check_data_kept(student, "loader")


@step("make_model")
def test_model(student):
    """The model is linear, with a trainable weight per input and a trainable bias"""
    for inputs in 3, 7, 1:
        modules.check_model(student, inputs)


@step("make_loss", weight=2)
def test_loss(student):
    """The loss is the mean of the squared errors"""
    precise = Case({"predictions": doubles([[0.3]]), "targets": doubles([[0.1]])}, doubles(0.04))
    loss = formulas.SQUARED_ERROR
    formulas.check_values(student, loss, [LOSS, precise, loss.huge(LOSS), loss.small(LOSS)])


@step("make_loss")
def test_loss_gradients(student):
    """Gradients flow back through the loss"""
    formulas.check_gradients(student, formulas.SQUARED_ERROR, LOSS, hits=True)


@step("train_step", weight=2)
def test_one_step(student):
    """One call makes one update and returns the loss from before it"""
    for steps in STEP, STEP.scaled(HUGE, COPIES), STEP.scaled(SMALL):
        modules.check_steps(student, steps)


@step("train_step")
def test_flat_labels(student):
    """Labels of shape (n,) give the same update"""
    one_row = modules.Steps(
        tensor([1.0, 0.0]), 0.5, [(tensor([[2.0]]), tensor([4.0]))], [tensor([2.0, 0.5])], [1.0]
    )
    for steps in replace(STEP, batches=[(X, Y.flatten())]), one_row:
        modules.check_steps(student, steps)


@step("train_step", weight=2)
def test_later_steps(student):
    """Each update uses only its own batch's gradient"""
    ends, losses = [*STEP.ends, tensor([1.46875, 0.078125])], [*STEP.losses, 0.439453125]
    modules.check_steps(student, replace(STEP, batches=[(X, Y), (X, Y)], ends=ends, losses=losses))


@step("train", weight=3)
def test_recovery(student):
    """Training finds the true weights and bias"""
    true = torch.tensor([2.5, 3.0, 4.2])  # the weights, then the bias
    features, labels = training.noisy_line(true, rows=200, spread=1, noise=0.05)
    job = Job(features, labels[:, None], lr=0.3, epochs=3, batch_size=10)
    # Without the half, the rate is in effect r = 0.6. SGD settles with variance
    # r·noise² / (batch·(2 - r·(1 + (d + 2)/batch))) = 0.0114². The tolerance is 8.8 deviations:
    # averaged over random batches, the normal tail beyond it is 3e-8.
    training.check_recovery(student, CONCISE, job, true, tolerance=0.1)


@step("train", weight=2)
def test_one_update(student):
    """An update is one step of gradient descent"""
    job = Job(examples.FEATURES, 1e12 * examples.LABELS, lr=0.1, epochs=1, batch_size=5)
    training.check_update(student, CONCISE, job, move=doubles([1.64e12, -0.16e12, 0.48e12]))


@step("train", weight=2)
def test_passes(student):
    """Each epoch uses every row once, in a new order"""
    epochs.check_passes(student, CONCISE, lr=0.1)


@step("train", weight=2)
def test_losses(student):
    """losses holds the loss on all rows after each epoch"""
    job = Job(examples.FEATURES, examples.SCATTERED_LABELS, lr=0.01, epochs=1, batch_size=4)
    epochs.check_losses(student, CONCISE, 0.1, job)


@step("train")
def test_train_sizes(student):
    """Any batch size and any number of epochs work"""
    job = Job(tensor([[2.0]]), tensor([1e12]), lr=0.05, epochs=1, batch_size=4)
    training.check_path(student, CONCISE, job, [doubles([2e11, 1e11])])
    epochs.check_long_run(student, CONCISE, label=HUGE, lr=0.02)
    epochs.check_long_run(student, CONCISE, label=1.0, lr=0.49)  # each update leaves 2% of the error
