"""Statistical tests. Each comparison here rejects a right answer with probability below ALPHA.

One grading makes fewer than 200 of them, so together they fail a right answer less than once in 50 million.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from grader.checks import fail

ALPHA = 1e-10
# Chernoff's bound: a sample strays to where its divergence from the truth is D with probability 2·exp(-D).
MAX_DIVERGENCE = math.log(2 / ALPHA)
SIGMAS = math.sqrt(2 * MAX_DIVERGENCE)  # a normal mean has D = z²/2, which allows 6.9 standard errors

BELL_EDGES = (-2, -1, -0.5, 0, 0.5, 1, 2)
BELL_CHANCES = np.diff([0, *map(NormalDist().cdf, BELL_EDGES), 1]).tolist()


def spread(values: np.ndarray) -> float:
    """The sample's standard deviation: np.std, in about half its time."""
    centred = values.ravel() - values.sum() / values.size
    return math.sqrt(centred @ centred / (values.size - 1))


def spread_fits(values: np.ndarray, deviation: float) -> bool:
    """The variance of n normal values, at r times the true one, has D = (n - 1)(r - 1 - ln r)/2."""
    ratio = np.square(spread(values) / deviation)
    return bool(ratio > 0 and (values.size - 1) * (ratio - 1 - math.log(ratio)) / 2 < MAX_DIVERGENCE)


def counts_fit(counts: Sequence[int], chances: Sequence[float]) -> bool:
    """A bin of chance p that got k of n draws has D = k ln(k/np) + (n-k) ln((n-k)/n(1-p))."""
    draws = sum(counts)

    def term(count: int, chance: float) -> float:
        return count and count * math.log(count / (draws * chance))

    bins = zip(counts, chances, strict=True)
    return all(term(count, p) + term(draws - count, 1 - p) < MAX_DIVERGENCE for count, p in bins)


def looks_uniform(values: np.ndarray) -> bool:
    """By the DKW inequality, a gap g between the sample's distribution and the true one has D = 2ng²."""
    ordered = np.sort(values, axis=None)
    width = ordered[-1] - ordered[0]
    gap = abs(ordered - np.linspace(ordered[0], ordered[-1], len(ordered))).max()
    return bool(width and 2 * len(ordered) * (gap / width) ** 2 < MAX_DIVERGENCE)


def count_distinct(values: np.ndarray) -> int:
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def expect_normal(values: np.ndarray, deviation: float, what: str, wrong_spread: str) -> None:
    """Fails unless the values could be separate normal draws of mean 0 and this deviation."""
    values = values.ravel()
    mean = values.sum() / len(values)

    def evidence() -> dict[str, str]:
        actual = f"mean {mean:.2g}, standard deviation {spread(values):.3g}"
        return {"expected": f"mean 0, standard deviation {deviation}", "actual": actual}

    # Even in float32, fewer than 1 in 1,000 of a few thousand draws repeat by chance. A few repeated draws
    # can have any spread, so this goes first; but one constant has no spread for certain.
    if 1 < count_distinct(values[:1000]) < 0.9 * len(values[:1000]):
        fail(f"The same numbers come up again and again in {what}. Each needs a draw of its own.")
    if not spread_fits(values, deviation):
        fail(f"The standard deviation of {what} is not {deviation}.", **evidence(), mistakes=[wrong_spread])
    if abs(mean) > SIGMAS * deviation / math.sqrt(len(values)):
        fail(f"The mean of {what} is not 0.", **evidence())
    below = [0, *(int(np.count_nonzero(values <= edge * deviation)) for edge in BELL_EDGES), len(values)]
    if not counts_fit([high - low for low, high in pairwise(below)], BELL_CHANCES):
        fail(f"The distribution of {what} has the right mean and deviation, but it is not a bell curve.")
