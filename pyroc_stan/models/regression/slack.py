"""Let each straight line in a formula bend by as much as the data could hide.

A test finds only a clear bend. One of a standard error or two goes unnoticed, and would still
move the AUC at given covariates by more than its interval allows. So the default adds each line's
square, with a prior of about that size. The squares are uncorrelated with the formula's own
columns, whose effects therefore keep their meaning.
"""

from collections.abc import Mapping

import numpy as np

from pyroc_stan.core.arrays import Floats
from pyroc_stan.data.sample import Sample
from pyroc_stan.models.regression.design import Design

# Prior SDs, in standard errors. A bend that the groups share must be nearly free, or it would be
# taken for one in the AUC.
_LOCATION, _SEPARATION = 3, 1
_SPANNED = 1e-6  # a square of which less is left is already in the formula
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
    """The squares of one group's straight lines, less what its own columns explain."""

    def __init__(self, design: Design, affected: bool, scale: float) -> None:
        basis, rows = design.curve if affected else design.reference, design.rows
        group = rows.affected == affected
        x = design(rows.columns[group])[1 if affected else 0]
        share = rows.count[group] / rows.count[group].sum()
        lines = np.linalg.inv(basis.rotation)[:, np.isin(basis.names, design.lines)]
        self._lines = lines / np.linalg.norm(lines, axis=0)
        squares = (x @ self._lines) ** 2
        self._mean, self._slopes = share @ squares, (share * x.T) @ squares
        left = np.sqrt(share @ (squares - self._mean - x @ self._slopes) ** 2)
        self._scale = scale / np.where(left > _SPANNED, left, np.inf)

    def added_to(self, x: Floats) -> Floats:
        """Return whitened columns, followed by the squares."""
        left = (x @ self._lines) ** 2 - self._mean - x @ self._slopes
        return np.hstack([x, self._scale * left])
