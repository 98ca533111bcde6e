"""Net benefit (Vickers and Elkin 2006).

Someone who would treat at a risk r holds a false positive to cost r / (1 - r) true positives.
At a prevalence p, a rule's net benefit is then p TPR - (1 - p) FPR r / (1 - r).
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyroc_stan.core.arrays import Floats
from pyroc_stan.core.errors import DataError
from pyroc_stan.curves import band, rules
from pyroc_stan.curves.effective import effective_sizes
from pyroc_stan.curves.estimate import Estimate, summarise
from pyroc_stan.curves.posterior import Posterior
from pyroc_stan.curves.prevalence import Prevalence
from pyroc_stan.curves.stated import Stated, prevalence_of
from pyroc_stan.curves.usefulness.inputs import cautious, rates_at, shares
from pyroc_stan.data.sample import Sample

RISKS = np.arange(1, 100) / 100
_NAME = "Net benefit"
_DOUBT = 2  # the limits allow for an optimism that is wrong by this factor
_UNSEEN = 3  # by the rule of three, so many subjects' share of a group may lie beyond its sample


def net_benefit(
    fit: Posterior,
    stated: Stated,
    risks: ArrayLike | None,
    threshold: float | str | None,
    marker_is_risk: bool,
    level: float,
) -> pd.DataFrame:
    """Return the table of `Curve.net_benefit`."""
    prevalence = prevalence_of(fit, stated)
    at = RISKS if risks is None else shares("risks", risks, ends=False)
    if marker_is_risk and threshold is not None:
        raise ValueError("Give `threshold` or `marker_is_risk`, not both.")
    if marker_is_risk or threshold is not None:
        if marker_is_risk:
            _check_risks(fit.sample)
        given = at.tolist() if marker_is_risk else [threshold] * len(at)
        values = [rules.threshold_value(fit.sample, each) for each in given]
        estimates = _of_thresholds(fit, prevalence, at, values, level)
        observed = _benefit(*_counted(fit.sample, values), prevalence.value, at)
        rule = (
            f"{fit.sample.marker} >= the risk"
            if marker_is_risk
            else rules.rule(fit.sample, values[0])
        )
    else:
        estimates = [_of_best(fit, prevalence, risk, level) for risk in at]
        corners = band.corners(fit.sample)
        observed = np.array([_benefit(*corners, prevalence.value, risk).max() for risk in at])
        rule = "the best threshold for each risk"
    table = pd.DataFrame([estimate.to_dict() for estimate in estimates])
    table = table.rename(columns={"estimate": "net_benefit"})
    table.insert(0, "risk", at)
    table["treat_all"] = _benefit(1, 1, prevalence.value, at)
    if fit.scope.observed:
        table["observed"] = observed
    table.attrs.update(prevalence=prevalence.value, source=prevalence.source, rule=rule)
    return table


def _benefit(fpr: Any, tpr: Any, prevalence: Any, risk: Any) -> Floats:
    return np.asarray(prevalence * tpr - (1 - prevalence) * risk / (1 - risk) * fpr)


def _check_risks(sample: Sample) -> None:
    if sample.grades or sample.sign < 0 or sample.values.min() < 0 or sample.values.max() > 1:
        raise DataError(
            "With `marker_is_risk`, the marker must be each subject's predicted chance of being "
            f"affected, from 0 to 1, and {sample.marker!r} is not. Divide percentages by 100."
        )


def _counted(sample: Sample, values: list[float]) -> tuple[Floats, Floats]:
    flagged = [rules.flagged(sample, value) for value in values]
    fpr, tpr = (
        np.append(0, np.cumsum(group))[flagged] / group.sum()
        for group in (sample.reference, sample.affected)
    )
    return fpr, tpr


def _of_thresholds(
    fit: Posterior, prevalence: Prevalence, risks: Floats, values: list[float], level: float
) -> list[Estimate]:
    """Return the net benefit at each risk, of the threshold that goes with it."""
    distinct, which = np.unique(values, return_inverse=True)
    own, central = rates_at(fit, distinct.tolist())
    kinds = own, cautious(fit, own, _counted(fit.sample, distinct.tolist()))
    centres = _benefit(central[0][which], central[1][which], prevalence.value, risks)
    estimates = []
    for i, risk, centre in zip(which, risks, centres, strict=True):
        first, second = (
            summarise(
                _NAME, _benefit(fpr[..., i], tpr[..., i], prevalence.draws, risk), level, centre
            )
            for fpr, tpr in kinds
        )
        estimates.append(first.spanning(second.lower, second.upper))
    return estimates


def _of_best(fit: Posterior, prevalence: Prevalence, risk: float, level: float) -> Estimate:
    """Return the most net benefit that any point of the curve has."""
    curves, point = fit.reported.draws, fit.reported.point
    benefits = _benefit(curves.fpr, curves.tpr, prevalence.draws[..., None], risk)
    if point is None:
        return summarise(_NAME, benefits.max(axis=-1), level)
    own = _benefit(point.fpr, point.tpr, prevalence.value, risk).ravel()
    if fit.method.as_recorded:  # some of the default's draws are the bootstrap's, and as rough
        # Beyond the most extreme subjects it vouches for nothing, so also try the best node within.
        beyond = _UNSEEN / np.array(effective_sizes(fit.sample))
        within = ((point.fpr >= beyond[0]) & (point.tpr <= 1 - beyond[1])).ravel()
        chosen = own.argmax(), np.where(within, own, -np.inf).argmax()
        found = (_between(benefits, node, own.max(), 0, level) for node in chosen)
        return max(found, key=lambda estimate: estimate.lower)
    if not fit.empirical:
        return summarise(_NAME, benefits.max(axis=-1), level, own.max())
    assert curves.cuts is not None
    corners = own[np.concatenate([[0], curves.cuts, [-1]])]
    # A step curve's best corner owes something to luck. The optimism is how much better a
    # replicate's best corner does there than in the sample (Efron 1983).
    optimism = max(np.mean(benefits.max(axis=-1) - corners[benefits.argmax(axis=-1)]), 0)
    centre = np.max([own.max() - optimism, own[0], own[-1]])
    return _between(benefits, corners.argmax(), centre, optimism, level)


def _between(benefits: Floats, chosen: Any, centre: Any, optimism: float, level: float) -> Estimate:
    """Bound the best net benefit, from rough curves' net benefit at each node.

    The lower limit is that of the one node that the sample chose, which cannot beat the
    population's best. The upper limit is that of each draw's own best.
    """
    untested = benefits[..., [0, -1]].max(axis=-1)
    lowest, highest = (
        summarise(_NAME, np.maximum(draws - share * optimism, untested), level, centre)
        for draws, share in (
            (benefits[..., chosen], _DOUBT),
            (benefits.max(axis=-1), 1 / _DOUBT),
        )
    )
    return replace(highest, lower=lowest.lower)
