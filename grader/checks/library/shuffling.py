"""Checks of a function that cuts data into shuffled batches."""

import itertools
import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pytest
import torch

from grader.checks.charts import series
from grader.checks.failures import Failure, fail
from grader.checks.library.passes import BatchSource, NumberedRows, Pass, blames_shuffle, read_passes, show
from grader.checks.library.statistics import counts_fit
from grader.checks.recordable import recordable
from grader.checks.student import Student
from grader.result import Chart

EDGE_CASES = [
    NumberedRows(12, 4),
    NumberedRows(7, 3, (7,)),
    NumberedRows(4, 1, (1,)),
    NumberedRows(3, 8),
    NumberedRows(1, 1),
]
OTHER_KINDS = [
    NumberedRows(7, 3, (3,), (1,), torch.float64, torch.float64),
    NumberedRows(5, 2, (1,), (), torch.float32, torch.int64),
    NumberedRows(5, 3, (2,), (2,)),
    NumberedRows(20, 5),  # a shuffle in place leaves 20 rows as they were once in 20!
]
# A few rows can make one mistake look like another, so names come from more rows than any hard-coded size.
MANY_ROWS = NumberedRows(rows=1086, batch_size=47)


@recordable
def check_shuffled_pass(
    student: Student, call: str, /, *, loader: bool = False, named: bool = False, only: str = ""
) -> None:
    """`call` is as "batches(features, labels, batch_size)". With `named`, failures carry mistake ids."""
    try:
        for name in [only] if only else ASPECTS:
            ASPECTS[name][0](BatchSource(student, call, loader))
    except Failure as failure:
        if not named:  # the course has no words for them
            failure.mistakes.clear()
        raise


def shuffled_pass_checks(step: str, call: str, /, *, loader: bool = False, named: bool = False) -> type:
    """The same as four checks, each with its part of the points. Give the class a name like TestBatches."""

    def as_check(name: str) -> object:
        def check(self: object, student: Student) -> None:
            check_shuffled_pass(student, call, loader=loader, named=named, only=name)

        aspect, weight = ASPECTS[name]
        check.__doc__ = aspect.__doc__
        return pytest.mark.step(step, weight)(check)

    return type("TestShuffledPass", (), {f"test_pass_{name}": as_check(name) for name in ASPECTS})


def flaw(one: Pass) -> str:
    if len(one.sizes) == one.table.most_batches:
        return f"The pass has far too many batches: it was stopped after {len(one.sizes)}."
    if one.bare:
        return "Your function returned one batch, but it should give all batches, one after the other."
    visits = np.bincount(one.rows, minlength=one.table.rows)
    if np.count_nonzero(visits != 1):
        never, repeated = int((visits == 0).sum()), int((visits > 1).sum())
        return f"Every row should come out once. Missing rows: {never}. Repeated rows: {repeated}."
    if one.sizes != one.table.sizes:
        return "Only the last batch may have fewer than `batch_size` rows, and no batch may be empty."
    if not one.paired:
        return f"The labels belong to other rows: {listed(one.label_rows, one.sizes)}."
    return ""


def cut(rows: np.ndarray, sizes: list[int]) -> list[list[int]]:
    return [batch.tolist() for batch in np.split(rows, list(itertools.accumulate(sizes)))[:-1]]


def listed(rows: np.ndarray, sizes: list[int]) -> str:
    shown = str(cut(rows, sizes))
    return shown if len(shown) < 200 else shown[:200] + " ..."


def overlaps(batch: list[int], following: list[int]) -> bool:
    """Whether the following batch starts with the end of this one, which chance does not keep doing."""
    end = batch[batch.index(following[0]) :] if following[0] in batch else None
    return end is not None and following[: len(end)] == end


def cutting_mistake(one: Pass) -> str | None:
    """Of the ways to cut a pass wrongly, the first that fits."""
    table, size = one.table, one.table.batch_size
    if len(one.sizes) == 1:
        return "single-batch"
    batches = [batch for batch in cut(one.rows, one.sizes) if batch]
    sizes = [len(batch) for batch in batches]
    if len(batches) < 2:
        return None
    distinct = len(set(one.rows.tolist()))
    repeated, missing = len(one.rows) > distinct, distinct < table.rows
    if max(sizes) != size or not (repeated or missing or sorted(sizes) == sorted(table.sizes)):
        return "ignores-batch-size"
    if all(overlaps(*neighbours) for neighbours in itertools.pairwise(batches)):
        return "overlapping-batches"
    if len(one.sizes) == table.most_batches:
        return None
    if repeated:
        return "sampled-with-replacement" if missing else "overlapping-batches"
    if missing:
        return "last-batch-dropped" if sizes == table.sizes[:-1] and table.rows % size else "rows-skipped"
    return None


def counts_columns(source: BatchSource) -> bool:
    """Whether a pass that stops early is whole once the data has as many columns as rows."""
    with suppress(Failure):
        return not flaw(read_passes(source, NumberedRows(23, 5, feature_shape=(23,)))[0])
    return False


def expect_whole(source: BatchSource, one: Pass) -> None:
    if not (message := flaw(one)):
        return
    witness = read_passes(source, MANY_ROWS)[0]
    if not flaw(witness) and one.table.rows > 2 * one.table.batch_size:
        witness = one
    mistakes = [cutting_mistake(witness), None if witness.paired else "pairs-broken"]
    if len(witness.sizes) == 1 and not witness.bare and counts_columns(source):
        mistakes = ["rows-skipped"]
        message = (
            "Your code works only if `features` has as many columns as rows. "
            "Do you count the columns where you need the number of rows?"
        )
    show(source.student, one.table)
    fail(
        message,
        expected=f"batches of {one.table.sizes} rows",
        actual=f"batches of {one.sizes} rows, with the row numbers {listed(one.rows, one.sizes)}",
        mistakes=[mistake for mistake in mistakes if mistake],
    )


def check_rows(source: BatchSource) -> None:
    """Every row comes out once, with its own label"""
    size = random.randint(4, 7)
    table = NumberedRows(4 * size + random.randint(2, size - 1), size)
    passes = read_passes(source, table, 2 if source.is_loader else 1)
    for one in passes:
        source.student.chart(batch_map, one.rows, one.sizes, table.rows)
        expect_whole(source, one)


def check_sizes(source: BatchSource) -> None:
    """Any batch size works, from 1 to more than all rows"""
    for table in EDGE_CASES:
        for one in read_passes(source, table, 2 if source.is_loader else 1):
            expect_whole(source, one)


def check_data_kept(source: BatchSource) -> None:
    """Batches keep the data's dtypes and shapes, and the inputs stay as they were"""
    for table in OTHER_KINDS:
        one = read_passes(source, table)[0]
        if one.modified:
            fail("The pass changed the tensors that it was given.", mistakes=["inputs-modified"])
        if not len(one.rows) or not one.paired or one.bare:
            expect_whole(source, one)


def check_order(source: BatchSource) -> None:
    """Each pass has a new random order"""
    table = NumberedRows(rows=400, batch_size=200)
    first, *others = passes = read_passes(source, table, 40)  # fewer let a biased swap pass
    actual = f"the first pass began with the rows {first.rows[:12].tolist()}"
    if len(first.rows) > 1 and all(np.array_equal(first.rows, one.rows) for one in others):
        order = list(dict.fromkeys(first.rows.tolist()))
        if order != sorted(order):
            fail(
                "Every pass gave the rows in the same order.",
                actual=actual,
                mistakes=["same-order-every-pass"],
            )
        if first.paired:  # else it is the labels alone that were shuffled
            mistakes = blames_shuffle(source, table) or ["no-shuffle"]
            fail("The rows are not shuffled.", actual=actual, mistakes=mistakes)
    if not all(len(one.rows) == table.rows == np.count_nonzero(np.bincount(one.rows)) for one in passes):
        expect_whole(source, next(one for one in passes if flaw(one)))
    if bias := unfairness(np.array([one.rows for one in passes])):
        fail(f"Every order of the rows should be equally likely. {bias}", actual=actual)

    # The same 15 of 45 rows come last twice once in C(45, 15), which is 3e11.
    for table in NumberedRows(rows=45, batch_size=30), NumberedRows(rows=15, batch_size=32):
        order, again = (one.rows.tolist() for one in read_passes(source, table, 2))
        if len(order) == table.rows and (order == again or len(set(order[30:]) & set(again[30:])) == 15):
            fail(
                "The rows of the short last batch are not shuffled with the others.",
                actual=f"{order}, then {again}",
            )


def unfairness(orders: np.ndarray) -> str:
    """How these 40 orders differ from fair shuffles, if they do."""
    rows = orders.shape[1]
    moves = orders - np.arange(rows)

    def even(distances: np.ndarray, least: int) -> bool:
        # In a fair shuffle all distances round the circle are equally likely. They are not quite
        # independent, but their counts have the variance of independent draws.
        counts = np.bincount(distances.ravel() + rows, minlength=2 * rows)  # twice round, from -rows
        quarters = counts.reshape(2, 4, -1).sum(axis=(0, 2))
        chances = [(rows / 4 - impossible) / (rows - least) for impossible in (least, 0, 0, 0)]
        return counts_fit(quarters.tolist(), chances)

    if not even(np.diff(orders), 1):
        return "In your passes, rows that are near each other in the data stay together, or follow a pattern."
    if len({tuple(order) for order in orders[:, :10].tolist()}) < len(orders):
        return "In your passes, the same order comes again."
    if (orders == orders[0]).all(axis=0).any():
        return "In your passes, one row is always in the same place."
    if not even(moves, 0):
        return "In your passes, a row goes to some places more often than to others."
    if moves.all():  # a fair shuffle moves every row with chance 1/e, and 40 in a row do so with 4e-18
        return "In your passes, no row ever stays in its place, but some should by chance."
    places = orders[0].argsort()
    if not even(np.diff(places[orders[1:]]), 1):
        return "Rows that are next to each other in one of your passes stay together in the next."
    return ""


def batch_map(rows: np.ndarray, sizes: list[int], total: int) -> Chart:
    batches = [number for number, size in enumerate(sizes, 1) for _ in range(size)]
    used = list(zip(rows.tolist(), batches, strict=True))[:100]
    visits = Counter(rows.tolist())
    groups = {
        "used once": [(row, batch) for row, batch in used if visits[row] == 1],
        "repeated": [(row, batch) for row, batch in used if visits[row] > 1],
        "never used": [(row, 0) for row in range(total) if not visits[row]],
    }
    drawn = [
        series(name, [x for x, _ in dots], [y for _, y in dots]) for name, dots in groups.items() if dots
    ]
    caption = "This is one pass of your code. Each row should be in one random batch. A missing row is at 0."
    return Chart("Which rows went into which batch", "row", "batch", drawn, caption)


ASPECTS: dict[str, tuple[Callable[[BatchSource], None], int]] = {  # each with its weight
    "rows": (check_rows, 3),
    "order": (check_order, 4),
    "sizes": (check_sizes, 1),
    "data": (check_data_kept, 2),
}
