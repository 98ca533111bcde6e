"""Let each straight line in a formula bend by as much as the data could hide.

A test finds only a clear bend. One of a standard error or two goes unnoticed, and would still
move the AUC at given covariates by more than its interval allows. So the default adds each line's
square, with a prior of about that size. The squares are uncorrelated with the formula's own
columns, whose effects therefore keep their meaning.
"""

from collections.abc import Mapping

import numpy as np

from pyroc_stan.core.arrays import Floats, Ints
from pyroc_stan.data.sample import Sample
from pyroc_stan.models.regression.design import Basis

# Prior SDs, in standard errors. A bend that the groups share must be nearly free, or it would be
# taken for one in the AUC.
_LOCATION, _SEPARATION = 3, 1
_HIGHEST = 6  # of a square, in variances of its covariate
_SPANNED = 0.1  # a square with a smaller SD left is all but explained by the formula
SLACK_TEXT = (
    "each straight line may bend: the effect of its square ~ Normal(0, s), where s is about "
    f"{_SEPARATION} standard error for the separation and {_LOCATION} for the unaffected location"
)


def slack_scales(sample: Sample, priors: Mapping[str, float]) -> list[float]:
    """Return the SD of the squares in each group that turns the program's priors into these."""
    n0, n1 = sample.subjects[:2]
    return [
        _LOCATION / np.sqrt(n0) / priors["location_sd"],
        _SEPARATION * np.sqrt((1 / n0 + 1 / n1) / 2) / priors["effect_sd"],
    ]


class Squares:
    """The squares of one group's straight lines, less what its own columns explain.

    `x` has the group's whitened columns, and `count` the subjects of each row.
    """

    def __init__(self, basis: Basis, lines: list[str], x: Floats, count: Ints, sd: float) -> None:
        directions = np.linalg.inv(basis.rotation)[:, np.isin(basis.names, lines)]
        self._directions = directions / np.linalg.norm(directions, axis=0)
        squares, share = self._squares(x), count / count.sum()
        self._mean, self._slopes = share @ squares, (share * x.T) @ squares
        left = np.sqrt(share @ self._unexplained(x) ** 2)
        self._scales = np.diag(sd / left.clip(_SPANNED))[:, left > _SPANNED]

    def added_to(self, x: Floats) -> Floats:
        """Return whitened columns, followed by the squares."""
        return np.hstack([x, self._unexplained(x) @ self._scales])

    def _squares(self, x: Floats) -> Floats:
        """They level off, so that far from the data the line is still straight."""
        squares = (x @ self._directions) ** 2
        return squares / (1 + squares / _HIGHEST)

    def _unexplained(self, x: Floats) -> Floats:
        return np.asarray(self._squares(x) - self._mean - x @ self._slopes)
