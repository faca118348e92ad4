"""Statistical tests. Each comparison here rejects a right answer with probability below ALPHA.

One grading makes fewer than 200 of them, so together they fail a right answer less than once in 50 million.
"""

import math

import numpy as np
import torch
from torch import Tensor

from grader.checks import fail

ALPHA = 1e-10
# Chernoff's bound: a sample strays to where its divergence from the truth is D with probability 2·exp(-D).
MAX_DIVERGENCE = math.log(2 / ALPHA)
SIGMAS = math.sqrt(2 * MAX_DIVERGENCE)  # a normal mean has D = z²/2, which allows 6.9 standard errors

BELL_EDGES = torch.tensor([-torch.inf, -2, -1, -0.5, 0, 0.5, 1, 2, torch.inf], dtype=torch.float64)
BELL_CHANCES = torch.special.ndtr(BELL_EDGES).diff()


def spread_fits(values: Tensor, deviation: float) -> bool:
    """The variance of n normal values, at r times the true one, has D = (n - 1)(r - 1 - ln r)/2."""
    ratio = values.var().item() / deviation**2
    return ratio > 0 and (values.numel() - 1) * (ratio - 1 - math.log(ratio)) / 2 < MAX_DIVERGENCE


def counts_fit(bins: Tensor, chances: Tensor) -> bool:
    """A bin of chance p that got the share q of n draws has D = n(q ln(q/p) + (1-q) ln((1-q)/(1-p)))."""
    share = bins.flatten().bincount(minlength=len(chances)) / bins.numel()
    divergence = share.xlogy(share / chances) + (1 - share).xlogy((1 - share) / (1 - chances))
    return bool(bins.numel() * divergence.max() < MAX_DIVERGENCE)


def looks_uniform(values: Tensor) -> bool:
    """By the DKW inequality, a gap g between the sample's distribution and the true one has D = 2ng²."""
    ordered = values.flatten().sort().values
    places = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    gap = (places - torch.linspace(0, 1, len(places))).abs().max()
    return bool(2 * len(places) * gap**2 < MAX_DIVERGENCE)


def count_distinct(values: Tensor) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values.numpy()))))


def expect_normal(values: Tensor, deviation: float, what: str, wrong_spread: str) -> None:
    """Fails unless the values could be separate normal draws of mean 0 and this deviation."""
    values = values.flatten().double()
    mean = values.mean().item()
    evidence = {
        "expected": f"mean 0, standard deviation {deviation}",
        "actual": f"mean {mean:.2g}, standard deviation {values.std().item():.3g}",
    }
    # Even in float32, fewer than 1 in 1,000 of a few thousand draws repeat by chance. A few repeated draws
    # can have any spread, so this goes first; but one constant has no spread for certain.
    if 1 < count_distinct(values[:1000]) < 0.9 * len(values[:1000]):
        fail(f"The same numbers come up again and again in {what}. Each needs a draw of its own.")
    if not spread_fits(values, deviation):
        fail(f"The standard deviation of {what} is not {deviation}.", **evidence, mistakes=[wrong_spread])
    if abs(mean) > SIGMAS * deviation / math.sqrt(len(values)):
        fail(f"The mean of {what} is not 0.", **evidence)
    if not counts_fit(torch.bucketize(values / deviation, BELL_EDGES[1:-1]), BELL_CHANCES):
        fail(f"The distribution of {what} has the right mean and deviation, but it is not a bell curve.")
