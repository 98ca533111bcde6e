"""Cut the pooled order into categories, never inside a tie."""

import numpy as np
from numpy.typing import NDArray

from pyroc_stan.inputs.sample import Sample

Ints = NDArray[np.int64]

CATEGORIES = 24


def run_cuts(sample: Sample) -> Ints:
    """Return the cuts that merge only neighbouring values of one and the same group.

    A cut is the number of `sample.values` that come before it.
    """
    kind = np.sign(sample.reference) - np.sign(sample.affected)  # 0 where groups tie
    return np.flatnonzero((kind[1:] != kind[:-1]) | (kind[1:] == 0)) + 1


def category_cuts(sample: Sample, categories: int) -> Ints:
    """Return the cuts between at most `categories` categories, finer in both tails.

    Cuts are evenly spaced in the arcsine square root of each group's cumulative share,
    the scale on which a proportion's standard error is constant. So a small group gets
    as many categories as a large one.
    """
    cuts = run_cuts(sample)
    if len(cuts) < categories:
        return cuts
    length = sum(
        np.arcsin(np.sqrt(np.cumsum(group)[cuts - 1] / group.sum())) / np.pi
        for group in (sample.reference, sample.affected)
    )
    targets = np.arange(1, categories) / categories
    nearest = np.rint(np.interp(targets, length, np.arange(len(cuts)))).astype(np.int64)
    return cuts[np.unique(nearest)]


def category_counts(sample: Sample, cuts: Ints) -> tuple[Ints, Ints]:
    """Return the reference and the affected count of each category."""
    starts = np.append(0, cuts)
    return np.add.reduceat(sample.reference, starts), np.add.reduceat(sample.affected, starts)
