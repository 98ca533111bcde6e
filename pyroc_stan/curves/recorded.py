"""From a model's smooth curves to those of the test as recorded, which the default reports.

A model says things that the data cannot: what happens inside a tie, what happens beyond the most
extreme subjects, and that the curve has no turn but those of its family. A function here takes
back each of these, whatever the family.
"""

from dataclasses import replace

import numpy as np

from pyroc_stan.core.arrays import Floats
from pyroc_stan.curves import polyline
from pyroc_stan.curves.axes import RankAxis
from pyroc_stan.curves.bootstrap import bootstrap
from pyroc_stan.curves.categories import category_counts, category_cuts
from pyroc_stan.curves.effective import equivalent
from pyroc_stan.curves.record import Draws
from pyroc_stan.data.sample import Sample
from pyroc_stan.data.ties import large_ties

# The share of the draws in which a tail is as bad as the sample allows. As many have it as good.
# With a quarter, a 95% interval reaches 0 below a false-positive rate of 2.3 / n. Jeffreys'
# interval for 0 of n, which is what the empirical model allows, ends at 2.5 / n.
_DOUBTING = 0.25
_CATEGORIES = 64
_TAIL_STREAM, _SHAPE_STREAM = 3, 4


def straight_across_ties(draws: Draws, sample: Sample) -> Draws:
    """Join the operating points on the two sides of each large tie by a straight line.

    That gives the tied pairs half credit. The curves must have the positions of their cuts.
    """
    ties = large_ties(sample)
    if not ties.size:
        return draws
    knots = np.unique(np.concatenate([[0], ties, ties + 1, [len(sample.values)]]))
    fpr, tpr = RankAxis(sample, draws, 0, smooth=True).rates(knots, exact=True)
    nodes, straight = draws.fpr, np.array(draws.tpr)
    is_tie = np.isin(knots[:-1], ties)
    low, high = fpr[..., :-1][..., is_tie].min(), fpr[..., 1:][..., is_tie].max()
    near = np.flatnonzero(((nodes >= low) & (nodes <= high)).any(axis=(0, 1)))
    segment, along = polyline.locate(fpr, nodes[..., near])
    chord = polyline.read(tpr, segment, along)
    straight[..., near] = np.where(is_tie[segment], chord, straight[..., near])
    straight = np.maximum.accumulate(straight, axis=-1)  # only against rounding
    straight[..., 0], straight[..., -1] = 0, 1
    change = polyline.area(draws.fpr, straight - draws.tpr)
    return replace(draws, tpr=straight, auc=draws.auc + change)


def with_any_shape(draws: Draws, sample: Sample, seed: int) -> Draws:
    """Put the Bayesian bootstrap's curve in place of every second draw.

    Where the model is right, the two agree and intervals widen little. Where it is wrong, they
    still reach as far as the data point. The curves must share their nodes, and `auc` remains the
    model's.
    """
    shape = draws.auc[:, ::2].shape
    rates = _bootstrap_rates(sample, seed, shape[0] * shape[1])
    # Laid end to end, the curves are read at the model's nodes by one interpolation.
    start, nodes = 2 * np.arange(rates.shape[1])[:, None], draws.fpr[0, 0, 1:-1]
    inner = np.interp(start + nodes, (start + rates[0]).ravel(), rates[1].ravel())
    tpr = np.array(draws.tpr)
    tpr[:, ::2, 1:-1] = inner.reshape(*shape, len(nodes))
    return replace(draws, tpr=tpr)


def _bootstrap_rates(sample: Sample, seed: int, draws: int) -> Floats:
    """Return both rates of the bootstrap's curves: (rate, draw, node)."""
    if sample.weighted:  # no one size suits the whole of its curve
        curves = bootstrap(sample, seed, draws)
        return np.concatenate([curves.fpr, curves.tpr])
    sample = equivalent(sample)
    counts = np.array(category_counts(sample, category_cuts(sample, _CATEGORIES)), np.float64)
    rng = np.random.default_rng([seed, _SHAPE_STREAM])
    masses = rng.standard_gamma(counts[:, None], (2, draws, counts.shape[1]))
    rates = np.pad(np.cumsum(masses, axis=-1), ((0, 0), (0, 0), (1, 0)))
    return np.asarray(rates / rates[..., -1:])


def open_tails(draws: Draws, n_reference: float, n_affected: float, seed: int) -> Draws:
    """Make the curves as ignorant of both tails as samples of these sizes are.

    A share Beta(1, n) of a group lies beyond the most extreme of its n subjects, and nothing says
    how far. In some draws those unaffected outrank every affected subject, and in others they
    rank no higher than the sample's own; and likewise for the affected, at the other end. Each
    curve is its model's again from twice that share on. `auc` remains the model's.
    """
    rng = np.random.default_rng([seed, _TAIL_STREAM])
    first, last = (_unseen(n, draws.auc.shape, rng) for n in (n_reference, n_affected))
    near = np.flatnonzero((draws.fpr <= 2 * np.abs(first).max()).any(axis=(0, 1)))
    tpr = np.array(draws.tpr)
    place = polyline.locate(draws.fpr, _moved(draws.fpr[..., near], -first))
    tpr[..., near] = polyline.read(draws.tpr, *place)
    tpr = 1 - _moved(1 - tpr, last)
    tpr[..., 0], tpr[..., -1] = 0, 1
    return replace(draws, tpr=tpr)


def mean_curve(draws: Draws) -> Draws:
    """Return the posterior mean of curves that share their nodes, as a single draw."""
    auc, tpr = (each.mean(axis=(0, 1), keepdims=True) for each in (draws.auc, draws.tpr))
    return Draws(auc, draws.fpr, tpr)


def _unseen(n: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Return each draw's unseen share: positive where it counts against the test, and mostly 0.

    The shares are evenly spaced quantiles in a random order, which adds less Monte Carlo error.
    """
    size = int(np.prod(shape))
    rank = (rng.permutation(size).reshape(*shape, 1) + 0.5) / size
    against, in_favour = (1 - np.minimum(r / _DOUBTING, 1) ** (1 / n) for r in (rank, 1 - rank))
    # Half the share brings the upper limit to Jeffreys' for the subjects beyond the other group.
    return np.minimum(against - in_favour / 2, 0.5)


def _moved(rate: Floats, share: Floats) -> Floats:
    """Raise a rate of 0 to `share`, or if that is negative, lower a rate of its size to 0.

    The change fades out at twice that rate.
    """
    raised = np.maximum(rate, share + rate / 2)
    return np.where(share < 0, np.clip(2 * (rate + share), 0, rate), raised)
