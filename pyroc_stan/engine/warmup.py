"""Tune the sampler in a few short windows, in which the chains pool what they learn."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import ndtri

from pyroc_stan.core.arrays import Arrays, Floats
from pyroc_stan.engine.interface import Nuts

_WINDOWS = 5
_SHALLOW = 5  # a tree depth
_MOST_DENSE = 100  # parameters. With more, correlations would cost more than the gradient does
_LONGEST = 120  # from 150 iterations, Stan would estimate a metric of its own


def warm_up(
    nuts: Nuts,
    run: Callable[..., tuple[Floats, Arrays]],
    gradient: Callable[[Floats], Floats],
    earlier: Mapping[str, Any],
) -> dict[str, Any]:
    """Return the chains' last points, the step size and the inverse metric, by stanli's names.

    `run` takes a number of iterations, how many of the last to keep, a tree depth and such a
    state. It returns the points kept, shaped (chain, iteration, coordinate), and the sampler's
    columns. Chains with an `earlier` state go on from it, which saves half of the iterations.
    """
    iterations = nuts.warmup - nuts.warmup // 2 if earlier else nuts.warmup
    count = max(_WINDOWS, -(-iterations // _LONGEST))
    sizes = [len(part) for part in np.array_split(range(iterations), count) if len(part)]
    state = dict(earlier)
    seen: list[Floats] = []
    for index, size in enumerate(sizes):
        # Stan's own search finds a step size from anywhere, but in a short window only roughly.
        # It tries tiny steps on the way, and whole trajectories of those would be wasted.
        searching, measuring = index < 2 and not earlier, index < len(sizes) - 2
        depth = nuts.max_treedepth - 2 * (searching and nuts.max_treedepth > _SHALLOW)
        late = size - size // 2 if searching else size
        points, stats = run(size, late if measuring else 1, depth, **state, adapt_engaged=searching)
        step = float(np.exp(np.log(stats["stepsize__"][:, -late:]).mean()))
        if not searching:
            step *= _step_change(stats["accept_stat__"].mean(), nuts.adapt_delta)
        state.update(inits=points[:, -1], step_size=step)
        if measuring:
            flat = points.reshape(-1, points.shape[-1])
            seen.append(np.array([flat, [gradient(point) for point in flat]]))
            recent = np.concatenate(seen[0 if earlier else (index + 1) // 3 :], axis=1)
            state.update(inv_metric=inverse_metric(recent[0], recent[1]))
    return state


def _step_change(accepted: float, wanted: float) -> float:
    """In a normal posterior, the acceptance rate is 2 Phi(-c step^2) (Beskos et al. 2013)."""
    ratio = ndtri(wanted / 2) / ndtri(np.clip(accepted, 0.001, 0.999) / 2)
    return float(min(np.sqrt(ratio), 2))


def inverse_metric(points: Floats, gradients: Floats) -> Floats:
    """Estimate the posterior's covariance from draws and their gradients, a row each.

    For a normal posterior, the gradients' covariance is the inverse of the draws'. The geometric
    mean of the two estimates is then exact from very few draws, even if they have not spread out
    yet (Seyboldt, Carlson and Carpenter, in the nutpie sampler). Of many parameters, only the
    variances are returned.
    """
    variance = (points.std(axis=0) + 1e-12) / (gradients.std(axis=0) + 1e-12)
    if len(variance) > _MOST_DENSE:
        return variance
    scale = np.sqrt(variance)
    ridge = np.eye(len(scale)) * len(scale) / len(points) / 4
    spread = np.cov(points / scale, rowvar=False) + ridge
    root = _power(np.cov(gradients * scale, rowvar=False) + ridge, 0.5)
    inverse_root = np.linalg.inv(root)
    mean = inverse_root @ _power(root @ spread @ root, 0.5) @ inverse_root
    return (mean + mean.T) / 2 * np.outer(scale, scale)


def _power(matrix: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values**exponent) @ vectors.T
