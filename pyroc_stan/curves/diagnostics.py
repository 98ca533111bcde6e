"""Convergence of the quantities that do not switch labels.

The table comes from ArviZ. The check that every fit runs computes the same R-hat and
effective sample sizes (Vehtari et al. 2021) here, because importing ArviZ takes longer
than a fit. The tests hold the two equal.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pyroc_stan.core.arrays import Floats
from pyroc_stan.curves import polyline
from pyroc_stan.curves.record import Draws

MAX_R_HAT = 1.01
MIN_ESS = 400
_FPRS = (0.05, 0.2, 0.5)
_TAILS = (0.05, 0.95)
_FEWEST_DRAWS = 16
_CONSTANT = 1e-6  # a smaller spread is rounding


@dataclass(frozen=True)
class Convergence:
    """The worst figures among the monitored quantities."""

    r_hat: float
    ess: float
    divergences: int

    @property
    def mixed(self) -> bool:
        """Whether R-hat and the effective sample size are within their limits."""
        return self.r_hat < MAX_R_HAT and self.ess > MIN_ESS

    @property
    def r_hat_text(self) -> str:
        """R-hat to three places. One that is below its limit is never rounded up to it."""
        return f"{min(self.r_hat, MAX_R_HAT - 0.001) if self.r_hat < MAX_R_HAT else self.r_hat:.3f}"

    def __str__(self) -> str:
        """Give the three figures in a line."""
        return (
            f"largest R-hat {self.r_hat_text}, smallest effective sample size {self.ess:.0f}, "
            f"{self.divergences or 'no'} divergence{'' if self.divergences == 1 else 's'}"
        )


def monitored(draws: Draws) -> dict[str, Floats]:
    """Return the draws of the AUC, three points of the curve, the reported parameters and lp."""
    quantities = {"auc": draws.auc}
    heights = polyline.tpr_at(draws.fpr, draws.tpr, _FPRS)
    for fpr, tpr in zip(_FPRS, np.moveaxis(heights, -1, 0), strict=True):
        if not np.ptp(np.quantile(tpr, _TAILS)) < _CONSTANT:
            quantities[f"tpr at fpr {fpr}"] = tpr
    reported = {name: draws.parameters[name] for name in draws.scalars}
    for name in draws.vectors:
        elements = np.moveaxis(draws.parameters[name], -1, 0)
        reported |= {f"{name}[{i}]": element for i, element in enumerate(elements, 1)}
    quantities |= {name: value for name, value in reported.items() if np.ptp(value) > 0}
    if "lp" in draws.stats:
        quantities["lp"] = draws.stats["lp"]
    return quantities


def diagnostics_table(draws: Draws) -> pd.DataFrame:
    """Return ArviZ's diagnostics, a row for each monitored quantity."""
    from arviz_stats.base import array_stats

    quantities = monitored(draws)
    chains = np.array(list(quantities.values()))
    return pd.DataFrame(
        {
            "r_hat": array_stats.rhat(_several(chains)),
            "ess_bulk": array_stats.ess(chains, method="bulk"),
            "ess_tail": array_stats.ess(chains, method="tail", prob=_TAILS),
            "mcse": array_stats.mcse(chains),
            "divergences": _divergences(draws),
        },
        index=pd.Index(list(quantities), name="quantity"),
    )


@lru_cache(maxsize=2)  # the sampler, the printed fit and several parts of a report all ask
def convergence(draws: Draws) -> Convergence:
    """Return the worst R-hat and effective sample size, and the number of divergences."""
    if draws.auc.shape[1] < _FEWEST_DRAWS:
        return Convergence(np.nan, np.nan, _divergences(draws))
    # An AUC may be 0 or 1, to every figure that Stan writes.
    moving = [
        chains
        for chains in monitored(draws).values()
        if not (draws.stats and np.quantile(np.abs(np.abs(chains - 0.5) - 0.5), 0.95) < _CONSTANT)
    ]
    r_hat, ess = mixing(moving)
    if moving[0] is draws.auc:  # so that its mean's error is under 0.05 of its SD
        with np.errstate(divide="ignore", invalid="ignore"):
            ess = float(np.minimum(ess, _ess(_split(draws.auc))))
    return Convergence(r_hat, ess, _divergences(draws))


def mixing(quantities: Iterable[Floats]) -> tuple[float, float]:
    """Return the largest R-hat and the least bulk or tail ESS of some (chain, draw) arrays."""
    r_hats, sizes = [], []
    with np.errstate(divide="ignore", invalid="ignore"):
        for chains in quantities:
            halves = _split(_several(chains))
            folded = np.abs(halves - np.median(halves))
            scores = _normal_scores(halves)
            r_hats += [_r_hat(scores), _r_hat(_normal_scores(folded))]
            sizes.append(_ess(scores if len(chains) > 1 else _normal_scores(_split(chains))))
            sizes += [_ess(_split(1.0 * (chains <= q))) for q in np.quantile(chains, _TAILS)]
    return float(np.max(r_hats)), float(np.min(sizes))


def convergence_problem(draws: Draws) -> str | None:
    """Say why the draws should not be trusted yet and what to do, or return None."""
    if not draws.stats:
        return None
    found = convergence(draws)
    advice = []
    if not found.mixed:
        chains, length = draws.auc.shape
        longer = max(4 * length, 4000 // chains)
        advice.append(
            f"R-hat should be below {MAX_R_HAT} and the effective sample size above {MIN_ESS}: "
            f"fit again with draws={longer} and a longer warmup."
        )
    if found.divergences:
        advice.append(
            "Divergences can bias the result: fit again with adapt_delta=0.99, and if they remain, "
            "compare the result with model='empirical'."
        )
    if not advice:
        return None
    return f"The sampler has not converged ({found}). {' '.join(advice)}"


def _divergences(draws: Draws) -> int:
    return int(np.sum(draws.stats.get("diverging", 0)))


def _split(chains: Floats) -> Floats:
    half = chains.shape[-1] // 2
    return np.concatenate([chains[..., :half], chains[..., -half:]], axis=-2)


def _several(chains: Floats) -> Floats:
    """R-hat compares chains, so a lone chain stands as its two halves."""
    return chains if chains.shape[-2] > 1 else _split(chains)


def _normal_scores(chains: Floats) -> Floats:
    _, inverse, counts = np.unique(chains.ravel(), return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    scores: Floats = ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))[inverse]
    return scores.reshape(chains.shape)


def _variances(chains: Floats) -> tuple[Any, Any]:
    """Return the variance within chains, and the estimate of the posterior's variance."""
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(axis=1).var(ddof=1)


def _r_hat(chains: Floats) -> float:
    within, total = _variances(chains)
    return float(np.sqrt(total / within))


def _ess(chains: Floats) -> float:
    """Sum autocorrelations over Geyer's initial monotone sequence of pairs."""
    if np.ptp(chains) == 0:
        return chains.size
    n = chains.shape[1]
    power = np.abs(np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * n)) ** 2
    within, total = _variances(chains)
    rho = 1 - (within - np.fft.irfft(power.mean(axis=0))[:n] / n) / total
    rho[0] = 1
    pairs = rho[: (n - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    stop = int(np.argmax(np.append(pairs[:-1] <= 0, True)))
    time = 2 * np.minimum.accumulate(pairs[:stop]).sum() - 1 + max(rho[2 * stop], 0)
    return float(chains.size / max(time, 1 / np.log10(chains.size)))
