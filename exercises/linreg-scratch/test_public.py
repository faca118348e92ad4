"""The checks that `grader check` runs. The hidden ones ask the same of other inputs."""

from dataclasses import replace

import torch
from torch import tensor

from exercises._shared import batching, data, epochs, examples, formulas, parameters, training, update
from exercises._shared.examples import doubles
from exercises._shared.formulas import Case
from exercises._shared.trainers import SCRATCH, Job
from grader.checks import step

LINE = data.Line(weights=tensor([2.0, -3.5, 1.0]), bias=4.25)
PREDICTION = Case(
    {"X": tensor([[1.0, 2.0], [3.0, 5.0]]), "w": tensor([[10.0], [-1.0]]), "b": tensor([0.5])},
    result=tensor([[8.5], [25.5]]),
    gradients=lambda: {
        "X": tensor([[10.0, -1.0], [10.0, -1.0]]),
        "w": tensor([[4.0], [7.0]]),
        "b": tensor([2.0]),
    },
)
LOSS = Case(
    {"y_hat": tensor([[3.0], [1.0], [7.0]]), "y": tensor([[2.0], [4.0], [3.0]])},
    result=tensor([[0.5], [4.5], [8.0]]),
    gradients=lambda: {"y_hat": tensor([[1.0], [-3.0], [4.0]])},
)
UPDATE = update.Update(
    examples.STARTS,
    examples.GRADIENTS,
    ends=[tensor([[0.0], [2.5]]), tensor([2.75]), tensor([[3.75, 4.5, 6.25], [6.25, 9.0, 8.75]])],
    settings={"lr": 0.5, "batch_size": 4},
)


@step("synthetic_data")
def test_data_shapes(student):
    """There is one row of features and one label per example"""
    for rows, inputs in (100, 1), (5, 3), (3, 3), (1, 2):
        data.check_shapes(student, replace(LINE, weights=LINE.weights[:inputs]), rows)


@step("synthetic_data", weight=2)
def test_features(student):
    """The features are normal, with mean 0 and standard deviation 1"""
    data.check_features(student, LINE, deviation=1)


@step("synthetic_data", weight=2)
def test_labels(student):
    """The labels follow the weights and the bias, with a little noise"""
    data.check_labels(student, LINE)


@step("data_iter", weight=3)
def test_every_row_once(student):
    """Every row comes out once, with its own label"""
    batching.check_rows(student, "size first", [examples.TABLE], draw=True)


@step("data_iter", weight=4)
def test_shuffle(student):
    """Each pass has a new random order"""
    batching.check_order(student, "size first")


@step("data_iter")
def test_edge_sizes(student):
    """Any batch size works, from 1 to more than all rows"""
    batching.check_rows(student, "size first", batching.EDGE_CASES)


@step("data_iter", weight=2)
def test_data_kept(student):
    """Batches keep the data's dtypes and shapes, and the inputs stay as they were"""
    batching.check_data_kept(student, "size first")


@step("init_params")
def test_start_values(student):
    """w starts small and random, and b at zero"""
    parameters.check_values(student, parameters.MANY_INPUTS)
    parameters.check_values(student, parameters.MANY_INPUTS, torch.float64)


@step("init_params")
def test_trainable(student):
    """Both are leaves of the requested dtype that require grad"""
    parameters.check_trainable(student, 3)
    parameters.check_trainable(student, 1, torch.float64)


@step("linreg", weight=2)
def test_predictions(student):
    """Each row's prediction is Xw + b"""
    one_row = Case(
        {"X": tensor([[2.0, 1.0, 4.0]]), "w": tensor([[1.0], [3.0], [-1.0]]), "b": tensor([2.0])},
        tensor([[3.0]]),
    )
    one_feature = Case(
        {"X": tensor([[1.0], [2.0], [3.0]]), "w": tensor([[2.0]]), "b": tensor([1.0])},
        tensor([[3.0], [5.0], [7.0]]),
    )
    precise = Case(
        {"X": doubles([[0.1, 0.2]]), "w": doubles([[0.3], [0.7]]), "b": doubles([0.01])}, doubles([[0.18]])
    )
    extremes = [formulas.PREDICTION.huge(PREDICTION), formulas.PREDICTION.small(PREDICTION)]
    formulas.check_values(
        student, formulas.PREDICTION, [PREDICTION, one_row, one_feature, precise, *extremes]
    )


@step("linreg")
def test_prediction_gradients(student):
    """Gradients flow back through the predictions"""
    formulas.check_gradients(student, formulas.PREDICTION, PREDICTION)


@step("squared_loss", weight=2)
def test_column_labels(student):
    """Each row's loss is half its squared error"""
    precise = Case({"y_hat": doubles([[0.3]]), "y": doubles([[0.1]])}, doubles([[0.02]]))
    loss = formulas.ROW_LOSSES
    formulas.check_values(student, loss, [LOSS, precise, loss.huge(LOSS), loss.small(LOSS)])


@step("squared_loss", weight=2)
def test_flat_labels(student):
    """Labels of shape (n,) give the same losses"""
    flat = replace(LOSS, inputs=LOSS.inputs | {"y": LOSS.inputs["y"].flatten()})
    one_row = Case({"y_hat": doubles([[0.3]]), "y": doubles([0.1])}, doubles([[0.02]]))
    formulas.check_values(student, formulas.ROW_LOSSES, [flat, one_row])


@step("squared_loss")
def test_loss_gradients(student):
    """Gradients flow back through the loss"""
    for y in LOSS.inputs["y"], LOSS.inputs["y"].flatten():
        case = replace(LOSS, inputs=LOSS.inputs | {"y": y})
        formulas.check_gradients(student, formulas.ROW_LOSSES, case, hits=y.ndim == 2)


@step("sgd")
def test_moves(student):
    """Each parameter moves in place, against its gradient"""
    alone = update.Update([doubles([1.0])], [doubles([0.3])], [doubles([0.97])], {"lr": 0.1, "batch_size": 1})
    update.check_moves(student, [UPDATE, alone, UPDATE.awkward()])


@step("sgd")
def test_clearing(student):
    """Each gradient is cleared once it has been used"""
    update.check_clearing(student, UPDATE)


@step("train", weight=3)
def test_recovery(student):
    """Training finds the true weights and bias"""
    true = torch.tensor([2.5, 3.0, 4.2])  # the weights, then the bias
    features, labels = training.noisy_line(true, rows=200, spread=1, noise=0.05)
    job = Job(features, labels[:, None], lr=0.3, epochs=3, batch_size=10)
    # SGD settles with variance lr·noise² / (batch·(2 - lr·(1 + (d + 2)/batch))) = 0.0069².
    # The tolerance is 8.7 deviations: averaged over random batches, the normal tail beyond it is 1e-12.
    training.check_recovery(student, SCRATCH, job, true, tolerance=0.06)


@step("train", weight=2)
def test_one_update(student):
    """An update is one step of gradient descent"""
    job = Job(examples.FEATURES, 1e12 * examples.LABELS, lr=0.1, epochs=1, batch_size=5)
    training.check_update(student, SCRATCH, job, move=doubles([0.82e12, -0.08e12, 0.24e12]))


@step("train", weight=2)
def test_passes(student):
    """Each epoch uses every row once, in a new order"""
    epochs.check_passes(student, SCRATCH, lr=0.1)


@step("train", weight=2)
def test_losses(student):
    """losses holds the loss on all rows after each epoch"""
    job = Job(examples.FEATURES, examples.SCATTERED_LABELS, lr=0.01, epochs=1, batch_size=4)
    epochs.check_losses(student, SCRATCH, 0.1, job)


@step("train")
def test_start(student):
    """Training starts from init_params, in the features' dtype, and runs every epoch alike"""
    job = Job(doubles([[2.0]]), doubles([1e12 / 3]), lr=0.3, epochs=1, batch_size=4)
    end = doubles([2e11, 1e11])
    training.check_path(student, SCRATCH, job, [end, end / 4])
    training.check_start(student, SCRATCH, lr=0.1, deviation=0.01)
    epochs.check_long_run(student, SCRATCH, label=5e-5, lr=0.04)
