"""`model="auto"`: the smoothest model that the data allow, for the curve of the test as recorded.

The choice is made from the data alone, before any sampling, and one model is fitted.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pyroc_stan.analysis import support
from pyroc_stan.analysis.bends import bent
from pyroc_stan.analysis.concavity import family_by_shape
from pyroc_stan.analysis.sharpness import too_sharp
from pyroc_stan.curves.effective import FEWEST, equivalent, too_uneven
from pyroc_stan.curves.empirical import fit_empirical
from pyroc_stan.curves.posterior import Fitted, Posterior
from pyroc_stan.data.sample import Sample
from pyroc_stan.data.ties import is_rating, too_tied
from pyroc_stan.models.request import make_request
from pyroc_stan.models.spec import Budget, Request

_LARGE = 5000  # subjects in the smaller group
# The sampler's work is limited, to enough for a second run. Larger samples take more steps.
_GRADIENTS, _LARGER, _MORE_GRADIENTS = 110_000, 500, 175_000


def fit_auto(sample: Sample, seed: int, settings: Mapping[str, Any]) -> Posterior:
    """Choose a model and fit it."""
    if "covariates" in sample.design:
        sample, notes = bent(sample)
        model, reason = support.choose_family(sample)
        request = make_request(model, seed, settings, sample.design)
        return _fit(request, sample, reason).noted(*notes)

    model, reason = choose(sample)
    if model == "empirical":
        if settings:
            reason += f" So there was no use for {' and '.join(settings)}."
        return fit_empirical(sample, seed, reason=reason)
    return _fit(make_request(model, seed, settings), sample, reason)


def _fit(request: Request, sample: Sample, reason: str) -> Fitted:
    larger = min(sample.n_reference, sample.n_affected) >= _LARGER
    budget = None if request.sampler else Budget(_MORE_GRADIENTS if larger else _GRADIENTS)
    return replace(request, reason=reason, as_recorded=True, budget=budget).fit(sample)


def choose(sample: Sample) -> tuple[str, str]:
    """Return the model for a fit without covariates, and the reason."""
    if reason := _no_need(sample) or too_tied(sample) or too_uneven(sample):
        return "empirical", reason
    if reason := too_sharp(equivalent(sample)):
        return "empirical", reason
    if (size := min(sample.n_reference, sample.n_affected)) < FEWEST:
        return "empirical", f"With {size} in a group, a model would mostly repeat its prior."
    return family_by_shape(sample)


def _no_need(sample: Sample) -> str | None:
    if min(sample.n_reference, sample.n_affected) >= _LARGE:
        return f"With {_LARGE:,} or more in each group, smoothing gains nothing."
    if len(sample.values) == 2:
        return "The marker has two values, so there is one operating point and no curve."
    if is_rating(sample):
        return (
            f"The marker has only {len(sample.values)} values, so its curve is a few operating "
            "points joined by straight lines."
        )
    return None
