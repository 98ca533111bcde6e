"""Let a few weighted subjects stand for many, so that a gradient's cost stops growing.

Within one group and category, a subject's log likelihood is a smooth function of the covariates,
and over a small cell of them it is all but a polynomial. So a cell's total depends only on the
covariates' moments. By Carathéodory's theorem some reweighted subset, with no more subjects than
there are moments, has those moments exactly. Outlying subjects, whose cells are sparse, all stay.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from pyroc_stan.core.arrays import Floats, Ints

_DEGREE = 5  # of the moments that are kept
_ROOMY = 200  # the most subjects of a category whose cells have their full width
_WIDEST = 6  # standard deviations
_NEGLIGIBLE = 1e-9


def condensed(columns: Floats, count: Floats, category: Ints) -> Floats:
    """Return new counts, many of them 0, that keep the local moments of whitened `columns`."""
    weights = np.array(count, dtype=np.float64)
    for rows in _groups(category):
        x, sd = _principal(columns[rows])
        # More columns have more moments to keep, so a cell must be wider to gain anything.
        width = np.clip(2.5 * len(sd) - 1, 1.5, _WIDEST)
        # Each subject's error falls with this power of the width, so the total stays the same.
        width *= min(1, _ROOMY / weights[rows].sum()) ** (1 / (_DEGREE + 1))
        grid = np.rint(x * sd.clip(1) / width)  # an outlier must not widen the cells
        for cell in _groups(np.column_stack([category[rows], grid])):
            weights[rows[cell]] = _same_moments(columns[rows[cell]], weights[rows[cell]])
    return weights


def _groups(keys: Floats | Ints) -> Iterator[Ints]:
    """Yield the rows of each key that has enough of them to condense."""
    _, index, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(index.ravel(), kind="stable"), np.cumsum(sizes)[:-1])
    return (rows for rows in groups if len(rows) > _DEGREE + 1)


def _same_moments(columns: Floats, count: Floats) -> Floats:
    from scipy.optimize import nnls

    x = np.column_stack([np.ones(len(count)), _principal(columns)[0]])
    if comb(x.shape[1] - 1 + _DEGREE, _DEGREE) >= len(count):
        return count
    terms = combinations_with_replacement(range(x.shape[1]), _DEGREE)
    monomials = np.column_stack([x[:, term].prod(axis=1) for term in terms])
    basis = np.vstack([x[:, 0], _principal(monomials)[0].T])
    return np.asarray(nnls(basis, basis @ count, maxiter=50 * len(count))[0])


def _principal(columns: Floats) -> tuple[Floats, Floats]:
    """Return the standardised principal components that vary, and their standard deviations."""
    left, size, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    unit = np.sqrt(len(columns))
    kept = size > _NEGLIGIBLE * unit
    return unit * left[:, kept], size[kept] / unit
