"""The checks that `grader check` runs. The hidden ones ask the same of other inputs."""

from dataclasses import replace

import torch
from torch import tensor

from exercises._shared import batching, data, epochs, examples, formulas, training, update
from exercises._shared.examples import doubles
from exercises._shared.formulas import Case
from exercises._shared.trainers import MAE, Job
from grader.checks import step

LINE = data.Line(weights=tensor([2.0, -3.5, 1.0]), bias=tensor(4.25), column_allowed=False)
PREDICTION = Case(
    {"features": tensor([[1.0, 2.0], [3.0, 5.0]]), "weights": tensor([10.0, -1.0]), "bias": tensor(0.5)},
    result=tensor([8.5, 25.5]),
    gradients=lambda: {
        "features": tensor([[10.0, -1.0], [10.0, -1.0]]),
        "weights": tensor([4.0, 7.0]),
        "bias": tensor(2.0),
    },
)
LOSS = Case(
    {"predictions": tensor([3.0, 1.0, 9.0, 8.0]), "targets": tensor([2.0, 4.0, 3.0, 7.0])},
    result=tensor(2.75),
    gradients=lambda: {"predictions": tensor([0.25, -0.25, 0.25, 0.25])},
)
UPDATE = update.Update(
    examples.STARTS,
    examples.GRADIENTS,
    ends=[tensor([[-3.0], [4.0]]), tensor([2.0]), tensor([[3.0, 3.0, 7.0], [4.0, 12.0, 8.0]])],
    settings={"learning_rate": 0.5},
)


@step("generate_sample_data")
def test_data_shapes(student):
    """There is one row of features and one label per example"""
    for rows, inputs in (100, 1), (5, 3), (3, 3), (1, 2):
        data.check_shapes(student, replace(LINE, weights=LINE.weights[:inputs]), rows)


@step("generate_sample_data", weight=2)
def test_features(student):
    """The features are normal, with mean 0 and standard deviation 2"""
    data.check_features(student, LINE, deviation=2)


@step("generate_sample_data", weight=2)
def test_labels(student):
    """The labels follow the weights and the bias, with a little noise"""
    data.check_labels(student, LINE)


@step("data_loader", weight=3)
def test_every_row_once(student):
    """Every row comes out once, with its own label"""
    batching.check_rows(student, "size last", [examples.TABLE], draw=True)


@step("data_loader", weight=4)
def test_shuffle(student):
    """Each pass has a new random order"""
    batching.check_order(student, "size last")


@step("data_loader")
def test_edge_sizes(student):
    """Any batch size works, from 1 to more than all rows"""
    batching.check_rows(student, "size last", batching.EDGE_CASES)


@step("data_loader", weight=2)
def test_data_kept(student):
    """Batches keep the data's dtypes and shapes, and the inputs stay as they were"""
    batching.check_data_kept(student, "size last")


@step("predict", weight=2)
def test_predictions(student):
    """Each row's prediction is Xw + b"""
    one_row = Case(
        {"features": tensor([[2.0, 1.0, 4.0]]), "weights": tensor([1.0, 3.0, -1.0]), "bias": tensor(2.0)},
        tensor([3.0]),
    )
    one_feature = Case(
        {"features": tensor([[1.0], [2.0], [3.0]]), "weights": tensor([2.0]), "bias": tensor(1.0)},
        tensor([3.0, 5.0, 7.0]),
    )
    extremes = [formulas.PREDICTION.huge(PREDICTION), formulas.PREDICTION.small(PREDICTION)]
    formulas.check_values(student, formulas.PREDICTION, [PREDICTION, one_row, one_feature, *extremes])


@step("predict")
def test_prediction_gradients(student):
    """Gradients flow back through the predictions"""
    formulas.check_gradients(student, formulas.PREDICTION, PREDICTION)


@step("mean_absolute_error", weight=2)
def test_loss(student):
    """The loss is the mean size of the errors"""
    one_row = Case({"predictions": tensor([1.0]), "targets": tensor([3.5])}, tensor(2.5))
    loss = formulas.ABSOLUTE_ERROR
    formulas.check_values(student, loss, [LOSS, one_row, loss.huge(LOSS), loss.small(LOSS)])


@step("mean_absolute_error")
def test_loss_gradients(student):
    """Gradients flow back through the loss"""
    formulas.check_gradients(student, formulas.ABSOLUTE_ERROR, LOSS, hits=True)


@step("stochastic_gradient_descent")
def test_moves(student):
    """Each parameter moves in place, against its gradient"""
    alone = update.Update([tensor(1.0)], [tensor(3.0)], [tensor(0.7)], {"learning_rate": 0.1})
    update.check_moves(student, [UPDATE, alone, UPDATE.awkward()])


@step("stochastic_gradient_descent")
def test_clearing(student):
    """Each gradient is cleared once it has been used"""
    update.check_clearing(student, UPDATE)


@step("train", weight=3)
def test_recovery(student):
    """Training finds the true weights and bias"""
    true = torch.tensor([1.5, -1.0, 0.5])  # the weights, then the bias
    features, labels = training.noisy_line(true, rows=128, spread=2, noise=0.01)
    job = Job(features, labels, lr=0.05, epochs=15, batch_size=32)
    # The weights arrive after some 25 of the 60 updates, then hop around the truth with deviation 0.03.
    training.check_recovery(student, MAE, job, true, tolerance=0.25)


@step("train", weight=2)
def test_one_update(student):
    """An update is one step of gradient descent"""
    job = Job(1e6 * examples.FEATURES, 1e9 * examples.LABELS, lr=0.5, epochs=1, batch_size=5)
    training.check_update(student, MAE, job, move=doubles([0.9e6, 0.1e6, 0.3]))


@step("train", weight=2)
def test_passes(student):
    """Each epoch uses every row once, in a new order"""
    epochs.check_passes(student, MAE, lr=1e8)


@step("train", weight=2)
def test_losses(student):
    """losses holds the sum of each epoch's batch losses"""
    job = Job(examples.FEATURES, examples.SCATTERED_LABELS, lr=1e-9, epochs=1, batch_size=1)
    epochs.check_losses(student, MAE, 0.5, job)


@step("train")
def test_start(student):
    """Training starts from small weights and a zero bias, and runs every epoch alike"""
    training.check_start(student, MAE, lr=0.25, deviation=0.02)
    job = Job(tensor([[2e6]]), tensor([1e9]), lr=0.5, epochs=1, batch_size=4)
    training.check_path(student, MAE, job, [doubles([1e6, 0.5])])
    epochs.check_long_run(student, MAE, label=5e-5, lr=5e-7)
