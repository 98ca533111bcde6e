"""Simulate a reader study by the model of Roe and Metz (1997)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pyroc_stan.core.arrays import Floats


@dataclass(frozen=True)
class RoeMetz:
    """Roe and Metz's model of a reader study, to simulate from.

    A rating is the modality's `separation` times the status, plus six normal effects.
    The other attributes are the effects' variances. Each effect is drawn apart for each status.

    Examples
    --------
    >>> truth = RoeMetz(separation=(1.5, 2.0))
    >>> truth.auc.round(3).tolist()
    [0.849, 0.915]
    >>> list(truth.sample(readers=5, n_reference=60, n_affected=40, seed=1))
    ['modality', 'reader', 'case', 'status', 'rating']
    """

    separation: Sequence[float]
    reader: float = 0.03
    reader_by_modality: float = 0.03
    case: float = 0.3
    case_by_modality: float = 0.3
    reader_by_case: float = 0.2
    error: float = 0.2

    @property
    def auc(self) -> Floats:
        """Each modality's AUC, averaged over all readers."""
        variance = sum(value for name, value in vars(self).items() if name != "separation")
        return np.asarray(ndtr(np.array(self.separation) / np.sqrt(2 * variance)))

    def ratings(self, readers: int, n_reference: int, n_affected: int, seed: int) -> Floats:
        """Return (modality, reader, case), the unaffected cases first."""
        rng, modalities, groups = np.random.default_rng(seed), len(self.separation), []
        for status, cases in enumerate((n_reference, n_affected)):
            effects = (
                (self.reader, (1, readers, 1)),
                (self.reader_by_modality, (modalities, readers, 1)),
                (self.case, (1, 1, cases)),
                (self.case_by_modality, (modalities, 1, cases)),
                (self.reader_by_case, (1, readers, cases)),
                (self.error, (modalities, readers, cases)),
            )
            noise = sum(rng.normal(0, np.sqrt(variance), shape) for variance, shape in effects)
            groups.append(status * np.reshape(self.separation, (-1, 1, 1)) + noise)
        return np.concatenate(groups, axis=-1)

    def sample(self, readers: int, n_reference: int, n_affected: int, seed: int) -> pd.DataFrame:
        """Return a fully crossed study as a long table, with everything numbered from 1."""
        ratings = self.ratings(readers, n_reference, n_affected, seed)
        modality, reader, case = np.indices(ratings.shape).reshape(3, -1) + 1
        table = pd.DataFrame({"modality": modality, "reader": reader, "case": case})
        return table.assign(status=1 * (case > n_reference), rating=ratings.ravel())
