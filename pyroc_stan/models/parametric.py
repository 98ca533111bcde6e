"""The data of the binormal, proper binormal and bigamma programs."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from pyroc_stan.core.arrays import Arrays, Floats
from pyroc_stan.core.errors import DataError
from pyroc_stan.curves.posterior import Fitted
from pyroc_stan.curves.record import Scope
from pyroc_stan.data.sample import Sample
from pyroc_stan.models.nodes import auc_guess, node_spacing, stretched
from pyroc_stan.models.ranks import rank_inputs
from pyroc_stan.models.spec import Request, StanInputs
from pyroc_stan.models.standardise import Scores, check_measurements, standard_scores

_SCORES = "likelihood='scores'"
_LEAST_VARIATION = 0.001  # a gamma shape of a million; far beyond it, Stan's gamma_p fails


def _symmetric(reach: float, count: int) -> Floats:
    return stretched(-reach, reach, count=count)


_CURVE = {"N_curve": 93, "curve_node": _symmetric(4, 93)}
_GROUPS = {"N_group": 23, "group_node": _symmetric(4.2, 23)}


def moving_rank_inputs(sample: Sample, request: Request) -> StanInputs:
    """Return the rank likelihood's data, for a program whose nodes move with its curve."""
    inputs = rank_inputs(sample, request)
    reach = max(5, -ndtri(0.01 / max(sample.n_reference, sample.n_affected)))
    nodes = stretched(-reach, reach, node_spacing(sample), int(request.settings.get("nodes", 0)))
    own = {"N": len(nodes), "node": nodes, "shape_guess": 0, **_CURVE, **_flag(request)}
    return replace(inputs, data={**inputs.data, **own}, fpr=None)


def normal_inputs(sample: Sample, request: Request) -> StanInputs:
    """Return each group's size, mean and standard deviation."""
    scores = standard_scores(sample, _SCORES)
    n = np.array([sample.n_reference, sample.n_affected])
    mean, variance = np.transpose(
        [scores.moments(sample.reference), scores.moments(sample.affected)]
    )
    sd, ends = np.sqrt(variance * (n - 1) / n), scores.values[[-1, 0]]
    if not sd.min() > 0:
        raise DataError(
            f"One group's values of {sample.marker!r} are too close together, beside the other's, "
            f"for {_SCORES}. The default, likelihood='ranks', needs only their order."
        )
    if _is_paper(request):  # its priors are in the marker's own units
        mean, ends = (sample.sign * scores.to_units(x) for x in (mean, ends))
        sd, scores = sd * abs(scores.unit), Scores(scores.values, 0, sample.sign)
    if request.prior_only:
        # The flat priors need one group's data, which say nothing about the curve.
        n, mean, sd = n * [not _is_paper(request), 0], mean * 0, sd[[0, 0]]
    data = {"n": n, "y_mean": mean, "y_sd": sd, "y_range": ends}
    return StanInputs(data | _CURVE | _GROUPS | _flag(request), to_units=scores.to_units)


def likelihood_ratio_inputs(sample: Sample, request: Request) -> StanInputs:
    """Return what `normal_inputs` does, for a curve that has no thresholds."""
    refusal = (
        "Fitted to the scores, the proper binormal curve is that of a two-sided rule, so no single "
        "threshold gives its points. Use model='binormal', or likelihood='ranks'."
    )
    posterior = partial(Fitted, scope=Scope(threshold_refusal=refusal))
    return replace(normal_inputs(sample, request), posterior=posterior)


def gamma_inputs(sample: Sample, request: Request) -> StanInputs:
    """Return each group's size and mean, and the mean log score."""
    check_measurements(sample, _SCORES)
    if (least := sample.values.min()) <= 0:
        raise DataError(
            f"A gamma distribution needs positive values, but {sample.marker!r} goes down to "
            f"{least:g}. Use likelihood='ranks', which needs only their order, or transform the "
            "marker yourself: the result depends on any constant that is added."
        )
    pooled, logs = sample.pooled, np.log(sample.values.astype(np.float64))
    unit = 1.0 if _is_paper(request) else np.exp(np.average(logs, weights=pooled))
    values = sample.values / unit
    groups = sample.reference, sample.affected
    squares = sum(n @ (logs - np.average(logs, weights=n)) ** 2 for n in groups)
    if np.sqrt(squares / pooled.sum()) < _LEAST_VARIATION:
        raise DataError(
            f"Within the groups, {sample.marker!r} varies by less than {_LEAST_VARIATION:.1%} of "
            "its level, so its gamma distributions are normal in all but name. Use "
            "model='binormal', or likelihood='ranks'."
        )
    data = {
        "n": [group.sum() for group in groups],
        "y_mean": [np.average(values, weights=group) for group in groups],
        "log_y_mean": np.average(np.log(values), weights=pooled),
        "direction": sample.sign,
        "y_range": values[[0, -1]],
    }
    if request.prior_only:
        data |= {"n": [0, 0], "y_mean": [1, 1], "log_y_mean": -0.2}
    data |= _CURVE | _GROUPS | _flag(request) | auc_guess(sample, request)
    return StanInputs(data, to_units=Scores(values, 0, unit).to_units)


def means_reversed(parameters: Arrays) -> tuple[str, ...]:
    """Say so if a likelihood-ratio curve credits a difference in the unexpected direction."""
    if "a" not in parameters or np.median(parameters["a"]) >= 0:
        return ()
    return (
        "The affected group's mean lies on the less indicative side (a < 0). This curve is that "
        "of the likelihood ratio, which is the same in either direction, not that of the marker.",
    )


def _is_paper(request: Request) -> bool:
    return bool(request.priors.values.get("paper"))


def _flag(request: Request) -> dict[str, Any]:
    return {"bayes": int(request.inference == "bayes")}
