# Model-written sample answers, which `grader verify` grades to test the checks.


# %% right: random.shuffle and index_select
import random


def data_loader(features, labels, batch_size):
    order = list(range(len(features)))
    random.shuffle(order)
    for i in range(0, len(order), batch_size):
        rows = torch.LongTensor(order[i : min(i + batch_size, len(order))])
        yield features.index_select(0, rows), labels.index_select(0, rows)


# %% right: a list of shuffled copies, from a fresh NumPy generator
import numpy as np


def data_loader(features, labels, batch_size):
    order = np.random.default_rng().permutation(len(features))
    return list(zip(features[order].split(batch_size), labels[order].split(batch_size)))


# %% right: a generator kept between calls, and rows stacked one by one
SHUFFLER = torch.Generator().manual_seed(7)


def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features), generator=SHUFFLER).tolist()
    while order:
        rows, order = order[:batch_size], order[batch_size:]
        yield [torch.stack([features[i] for i in rows]), torch.stack([labels[i] for i in rows])]


# %% right: draws a figure at each call
import matplotlib.pyplot as plt


def data_loader(features, labels, batch_size):
    order = torch.rand(len(features)).argsort()
    plt.figure()
    plt.plot(order)
    plt.close()
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong no-shuffle: plain slices
def data_loader(features, labels, batch_size):
    for i in range(0, len(features), batch_size):
        yield features[i : i + batch_size], labels[i : i + batch_size]


# %% wrong no-shuffle: a copy is shuffled
import random


def data_loader(features, labels, batch_size):
    order = list(range(len(features)))
    random.shuffle(order[:])
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong shuffle-returns-none: sliced, which raises
import random


def data_loader(features, labels, batch_size):
    order = random.shuffle(list(range(len(features))))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong shuffle-returns-none: as an index, which adds an axis
import numpy as np


def data_loader(features, labels, batch_size):
    order = np.random.default_rng().shuffle(np.arange(len(features)))
    X, y = features[order], labels[order]
    for i in range(0, len(features), batch_size):
        yield X[i : i + batch_size], y[i : i + batch_size]


# %% wrong same-order-every-pass: seeded at each call
def data_loader(features, labels, batch_size):
    torch.manual_seed(0)
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong same-order-every-pass: a generator with a fixed seed
import random


def data_loader(features, labels, batch_size):
    order = random.Random(42).sample(range(len(features)), len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong pairs-broken: two shuffles
def data_loader(features, labels, batch_size):
    X, y = features[torch.randperm(len(features))], labels[torch.randperm(len(labels))]
    return zip(X.split(batch_size), y.split(batch_size))


# %% wrong pairs-broken: only the features are shuffled
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[i : i + batch_size]


# %% wrong last-batch-dropped: whole batches only
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(len(features) // batch_size):
        rows = order[i * batch_size : (i + 1) * batch_size]
        yield features[rows], labels[rows]


# %% wrong last-batch-dropped: the range ends early
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features) - batch_size + 1, batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong overlapping-batches: the range has no step
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(len(features)):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong overlapping-batches: the batch's number as its start
import math


def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(math.ceil(len(features) / batch_size)):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong rows-skipped: starts at 1
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(1, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong rows-skipped: steps too far
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size + 1):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong sampled-with-replacement: randint
def data_loader(features, labels, batch_size):
    order = torch.randint(len(features), (len(features),))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong sampled-with-replacement: a new sample for each batch
import random


def data_loader(features, labels, batch_size):
    for i in range(0, len(features), batch_size):
        rows = random.sample(range(len(features)), min(batch_size, len(features) - i))
        yield features[rows], labels[rows]


# %% wrong single-batch: return for yield
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        return features[rows], labels[rows]


# %% wrong single-batch: yield after the loop
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
    yield features[rows], labels[rows]


# %% wrong inputs-modified: slice assignment
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    features[:], labels[:] = features[order], labels[order]
    return zip(features.split(batch_size), labels.split(batch_size))


# %% wrong inputs-modified: NumPy shuffles shared memory
import random
import numpy as np


def data_loader(features, labels, batch_size):
    seed = random.randrange(2**32)
    for tensor in features, labels:
        np.random.default_rng(seed).shuffle(tensor.numpy())
    return zip(features.split(batch_size), labels.split(batch_size))


# %% wrong ignores-batch-size: always 64
def data_loader(features, labels, batch_size):
    batch_size = 64
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong ignores-batch-size: taken as the number of batches
def data_loader(features, labels, batch_size):
    for rows in torch.randperm(len(features)).chunk(batch_size):
        yield features[rows], labels[rows]


# %% wrong no-shuffle last-batch-dropped: two at once
def data_loader(features, labels, batch_size):
    order = torch.arange(len(features))
    for i in range(0, len(features) - batch_size + 1, batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong: only the order of the batches is shuffled
import random


def data_loader(features, labels, batch_size):
    batches = list(zip(features.split(batch_size), labels.split(batch_size)))
    full = [batch for batch in batches if len(batch[0]) == batch_size]
    short = batches[len(full) :]
    return [(X.flip(0), y.flip(0)) for X, y in random.sample(full, len(full)) + short]


# %% wrong: a rotation
import random


def data_loader(features, labels, batch_size):
    order = torch.arange(len(features)).roll(random.randint(1, max(1, len(features) - 1)))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong: each row is swapped with any other, which is biased
import random


def data_loader(features, labels, batch_size):
    order = list(range(len(features)))
    for i in range(len(order)):
        j = random.randrange(len(order))
        order[i], order[j] = order[j], order[i]
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong: an empty batch at the end
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features) + 1, batch_size):
        rows = order[i : i + batch_size]
        yield features[rows], labels[rows]


# %% wrong: never ends
def data_loader(features, labels, batch_size):
    while True:
        for rows in torch.randperm(len(features)).split(batch_size):
            yield features[rows], labels[rows]


# %% wrong forbidden-shortcut: a DataLoader
def data_loader(features, labels, batch_size):
    return torch.utils.data.DataLoader(list(zip(features, labels)), batch_size, shuffle=True)


# %% wrong forbidden-shortcut: its samplers
from torch.utils import data


def data_loader(features, labels, batch_size):
    for rows in data.BatchSampler(data.RandomSampler(features), batch_size, False):
        yield features[rows], labels[rows]


# %% wrong: casts to float32
def data_loader(features, labels, batch_size):
    order = torch.randperm(len(features))
    for i in range(0, len(features), batch_size):
        rows = order[i : i + batch_size]
        yield features[rows].float(), labels[rows].float()
