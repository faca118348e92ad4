"""Reads passes of batches from the student's code, and works out which rows each batch holds."""

import dis
import itertools
import sys
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from grader.checks.expectations import expect
from grader.checks.failures import Raised, fail
from grader.checks.library.calls import compile_text
from grader.checks.probes import probe
from grader.checks.student import Student
from grader.checks.subjects import Subject

FIRST_LABEL = 100


@dataclass(frozen=True)
class BatchSource:
    """Where batches come from."""

    student: Student
    call: str  # of `features`, `labels` and `batch_size`
    is_loader: bool  # whether it gives a DataLoader, which is made once and serves each pass


@dataclass(frozen=True)
class NumberedRows:
    """Data to batch. The whole part of a value gives away its row; the fraction is random."""

    rows: int
    batch_size: int
    feature_shape: tuple[int, ...] = (2,)
    label_shape: tuple[int, ...] = ()
    feature_dtype: torch.dtype = torch.float32
    label_dtype: torch.dtype = torch.float32

    def tensors(self) -> tuple[Tensor, Tensor]:
        def numbered(first: int, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
            whole = np.arange(first, first + self.rows).reshape(-1, *[1] * len(shape))
            values = whole + np.random.rand(self.rows, *shape) / 2
            return torch.from_numpy(values.astype(str(dtype).removeprefix("torch.")))

        features = numbered(0, self.feature_shape, self.feature_dtype)
        return features, numbered(FIRST_LABEL, self.label_shape, self.label_dtype)

    @property
    def sizes(self) -> list[int]:
        full, rest = divmod(self.rows, self.batch_size)
        sizes = [self.batch_size] * full
        if rest:
            sizes.append(rest)
        return sizes

    @property
    def most_batches(self) -> int:
        """Where reading stops, since a pass may be endless."""
        return 2 * len(self.sizes) + 30


@dataclass(frozen=True)
class Pass:
    table: NumberedRows
    sizes: list[int]
    rows: np.ndarray  # which row each feature came from, in the order of arrival
    label_rows: np.ndarray  # the same for the labels
    modified: bool  # whether the inputs were changed
    bare: bool  # whether the function returned a batch instead of an iterable of batches

    @property
    def paired(self) -> bool:
        return bool((self.rows == self.label_rows).all())


@probe
def starter(code: Any, call: str) -> Any:
    return compile_text(code, call, ["features", "labels", "batch_size"])


def collect(
    code: Any, call: str, is_loader: bool, features: Tensor, labels: Tensor, size: int, count: int, most: int
) -> tuple[str, Any]:
    """A probe: the passes, or else a result or a batch that is not of the right kind."""

    def is_pair(value: Any) -> bool:
        return isinstance(value, tuple | list) and len(value) == 2 and all(map(torch.is_tensor, value))

    def form(X: Tensor, y: Tensor) -> tuple[Any, ...]:
        (*shape,), (*label_shape,) = X.shape, y.shape
        return shape[1:], label_shape[1:], X.dtype, y.dtype, [] != shape[:1] == label_shape[:1]

    def copied(part: Tensor) -> Tensor:
        """The next batch may reuse its memory."""
        return (part if type(part) is Tensor else part.as_subclass(Tensor)).clone()

    X, y, source, wanted = features.clone(), labels.clone(), None, form(features, labels)
    passes, seen, modified = [], [[features[:0], labels[:0]]], False
    start = starter(code, call)
    for _ in range(count):
        if source is None or not is_loader:
            source = start(X, y, size)
        iterable = hasattr(source, "__iter__") or hasattr(source, "__getitem__")
        if not (isinstance(source, torch.utils.data.DataLoader) if is_loader else iterable):
            return "result", type(source).__name__
        bare, sizes = is_pair(source), []
        for batch in itertools.islice([source] if bare else source, most):
            if not (is_pair(batch) and form(*batch) == wanted):
                return "batch", batch
            seen.append([copied(batch[0]), copied(batch[1])])
            sizes.append(batch[0].shape[0])
        passes.append((sizes, bare))
        if not (X.equal(features) and y.equal(labels)):
            modified = True
            if not is_loader:  # a loader keeps the tensors that it was made with
                X, y = features.clone(), labels.clone()
        if len(sizes) == most and len(passes) > 1:
            break  # more endless passes would show nothing new, and could turn the verdict into a timeout
    return "passes", (passes, modified, *map(torch.cat, zip(*seen, strict=True)))


def uses_what_shuffle_returns(code: Any, call: str, features: Tensor, labels: Tensor, size: int) -> bool:
    """A probe. A None can come from anywhere, so see whether code that ran kept the result of a shuffle."""
    ran, returned, start_pass = set(), [], starter(code, call)

    def watch(frame: Any, event: str, value: Any) -> None:
        if "shuffle" in frame.f_code.co_names:
            ran.add(frame.f_code)
        if event == "return" and frame.f_code.co_name == "shuffle" and value is not None:
            returned.append(value)  # the student's own helper of that name

    sys.setprofile(watch)
    try:
        next(iter(start_pass(features, labels, size)))
    except Exception:
        pass
    finally:
        sys.setprofile(None)
    for function in ran:
        starts = set()
        for this, following in itertools.pairwise(dis.get_instructions(function)):
            start = this.positions and (this.positions.lineno, this.positions.col_offset)
            if this.opname.startswith("LOAD") and this.argval == "shuffle":
                starts.add(start)
            elif this.opname == "CALL" and start in starts and following.opname != "POP_TOP":
                return not returned
    return False


def blames_shuffle(source: BatchSource, table: NumberedRows) -> list[str]:
    used = source.student.run(uses_what_shuffle_returns, source.call, *table.tensors(), table.batch_size)
    return ["shuffle-returns-none"] if used else []


def show(student: Student, table: NumberedRows) -> None:
    def described(shape: tuple[int, ...], dtype: torch.dtype) -> str:
        return f"shape {(table.rows, *shape)}, {str(dtype).removeprefix('torch.')}"

    features = described(table.feature_shape, table.feature_dtype)
    student.given(
        batch_size=table.batch_size, features=features, labels=described(table.label_shape, table.label_dtype)
    )


def read_passes(source: BatchSource, table: NumberedRows, count: int = 1) -> list[Pass]:
    features, labels = table.tensors()
    show(source.student, table)
    sizes = table.batch_size, count, table.most_batches
    try:
        kind, reply = source.student.run(collect, source.call, source.is_loader, features, labels, *sizes)
    except Raised as error:
        raise error.named(*(blames_shuffle(source, table) if "None" in error.text else [])) from None
    if kind == "result":
        refuse_result(source, reply)
    if kind == "batch":
        refuse_batch(source, table, reply)
    passes, modified, X, y = reply
    rows, label_rows = find_rows(X, features, 0, modified), find_rows(y, labels, FIRST_LABEL, modified)
    ends = itertools.accumulate((sum(sizes) for sizes, _ in passes), initial=0)
    return [
        Pass(table, sizes, rows[start:end], label_rows[start:end], modified, bare)
        for (sizes, bare), (start, end) in zip(passes, itertools.pairwise(ends), strict=True)
    ]


def refuse_result(source: BatchSource, kind: str) -> NoReturn:
    if source.is_loader:
        message = "Your function should return a DataLoader."
    else:
        message = "Your function should give batches to loop over. Check what it returns or yields."
    fail(message, actual="None" if kind == "NoneType" else f"a value of type {kind}")


def refuse_batch(source: BatchSource, table: NumberedRows, batch: object) -> NoReturn:
    X, y = expect(batch, Subject("batch", whole="Something is wrong with a batch.")).sequence(2)
    forms = [(part.shape[1:], part.dtype) for part in (X, y) if isinstance(part, Tensor)]
    if forms == [(table.label_shape, table.label_dtype), (table.feature_shape, table.feature_dtype)]:
        shapes = f"shapes {tuple(X.shape)} and {tuple(y.shape)}"
        if X.shape[:1] == y.shape[:1] != ():
            fail("Your batch has the labels first. The order should be features, then labels.", actual=shapes)
    features = Subject("features", whole="Something is wrong with the features of a batch.")
    labels = Subject("labels", whole="Something is wrong with the labels of a batch.")
    X = expect(X, features).tensor(dtype=table.feature_dtype)
    y = expect(y, labels).tensor(dtype=table.label_dtype)
    size = X.shape[0] if X.ndim == 2 else table.sizes[0]
    extra_axis = X.shape[1:] == (table.rows, *table.feature_shape)
    fail(
        "In a batch, features and labels should have the same number of rows, and keep their other axes.",
        expected=f"shapes {(size, *table.feature_shape)} and {(size, *table.label_shape)}",
        actual=f"shapes {tuple(X.shape)} and {tuple(y.shape)}",
        mistakes=blames_shuffle(source, table) if extra_axis else [],
    )


def find_rows(values: Tensor, given_data: Tensor, first: int, modified: bool) -> np.ndarray:
    data = given_data.numpy().reshape(given_data.shape[0], -1)
    given = values.numpy(force=True).reshape(-1, data.shape[1])
    rows = given[:, 0].astype(np.int64) - first
    if np.count_nonzero(given != data.take(rows, axis=0, mode="clip")):
        message = "A batch has values that are not a row of the data. Pick rows, but do not change them."
        fail(message, mistakes=["inputs-modified"] if modified else [])
    return rows
