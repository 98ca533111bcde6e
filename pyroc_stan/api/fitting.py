"""`fit`: from a table to a fitted curve."""

import os
from collections.abc import Mapping
from typing import Any

from pyroc_stan.analysis.fitting import fit_sample
from pyroc_stan.api.rocfit import RocFit
from pyroc_stan.data.prepare import READING, prepare_sample


def fit(
    status: Any,
    marker: Any,
    data: Any = None,
    *,
    model: str = "auto",
    likelihood: str | None = None,
    reference_model: str | None = None,
    kernel: str | None = None,
    inference: str | None = None,
    priors: str | Mapping[str, float] | None = None,
    positive: Any = None,
    negative: Any = None,
    real_values: Any = None,
    direction: str = "higher",
    counts: Any = None,
    subject: Any = None,
    covariates: str | None = None,
    ordered: Any = None,
    weights: Any = None,
    strata: Any = None,
    verification: str | None = None,
    time: Any = None,
    horizon: float | None = None,
    competing: Any = None,
    controls: str | None = None,
    censoring: str | None = None,
    stan_file: str | os.PathLike[str] | None = None,
    stan_data: Mapping[str, Any] | None = None,
    engine: str | None = None,
    seed: int | None = None,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    adapt_delta: float | None = None,
    truncation: int | None = None,
    concentration: float | None = None,
    components: int | None = None,
    categories: int | None = None,
    nodes: int | None = None,
) -> RocFit:
    """Fit an ROC curve.

    An argument that does not apply to the chosen model is an error.

    Parameters
    ----------
    status, marker : str or array-like
        Who is affected, and the test's result: columns of `data`, or the values themselves.
    data : DataFrame or mapping, optional
        A pandas or polars table.
    model : str
        "auto" chooses from the data: "spcn" if the marker is informative and its curve looks
        concave, and "mixture" if not; or "empirical", for ratings, a curve with a sharp turn, a
        group of under ten, or 5,000 or more in each. It estimates the curve of the test as
        recorded, with ties at half credit. The others are "pcn", "binormal", "proper_binormal"
        and "bigamma".
    likelihood : {"ranks", "scores", "placements"}
        "ranks", the default, uses only the order of the values and carries both groups'
        uncertainty. "scores" gives the values a distribution. "placements" is the concave
        paper's two-stage procedure, for "pcn" and "spcn".
    reference_model : {"empirical", "normal", "dpm"}
        The unaffected group's distribution in "pcn" and "spcn": its sample (the default under
        "placements"), a normal one, or a Dirichlet-process mixture (the default under "scores").
        "placements" fits it first, and "scores" together with the curve.
    kernel : {"normal", "student_t", "skew_normal"}
        The components of the Bayesian "mixture" on "scores".
    inference : {"bayes", "mle"}
        "mle" is maximum likelihood.
    priors : "paper" or mapping, optional
        For a named model: the concave paper's priors, or settings by name to change. The defaults
        are unit-free.
    positive, negative : label or list of labels, optional
        The status of the affected and of the unaffected. One is needed unless the status is
        boolean or 0 / 1. With both, rows with other labels are left out and counted.
    real_values : value or list of values, optional
        Values such as 999 that look like codes for "no value", but are real.
    direction : {"higher", "lower"}
        Which values suggest disease. It is never chosen from the data.
    counts : str or array-like, optional
        How many subjects each row stands for.
    subject : str or array-like, optional
        IDs, if a subject may have several rows. False says that each row is a different subject,
        although `data` has a column of IDs that repeat. If the rows are several readers' ratings,
        use `fit_readers`.
    covariates : str, optional
        A formula's right-hand side, such as "age + C(sex)". The result is then the adjusted
        curve, and its `at` gives the curve at any covariates. See docs/covariates.md.
    ordered : str or array-like, optional
        A factor, such as stage, whose curves rise from each level to the next.
    weights, strata : str or array-like, optional
        Sampling weights, which are never counts, and a design's strata. `subject` is then the
        sampling unit. See docs/designs.md.
    verification : str, optional
        A formula for the chance that status was verified, such as "ca125 + age". Rows with no
        status then count, by a doubly robust correction.
    time, horizon : optional
        Each row's length of follow-up, and the time at which status is judged. `status` is then
        the event code, and `at(horizon=...)` gives other times. See docs/follow-up.md.
    competing : optional
        The code of an event that rules out the event of interest, or a list of them.
    controls : {"non-cases", "event-free"}
        Whether those with a competing event by the horizon are unaffected, or left out.
    censoring : str, optional
        A formula for a Cox model of censoring. By default censoring depends on nothing.
    stan_file : path, optional
        An edited copy of the model's program: see `pyroc_stan.stan.export`.
    stan_data : mapping, optional
        Values for the inputs that `stan_file` adds: integers, reals or arrays.
    engine : {"stanli", "cmdstan"}
        What runs Stan. "stanli", the default, needs no compiler. "cmdstan" is installed on first
        use. The environment variable PYROC_STAN_ENGINE changes the default.
    seed : int, optional
        It is 1 by default, so the same call gives the same answer.
    chains, draws, warmup, adapt_delta : optional
        The sampler's settings; `draws` is per chain. By default four chains go on until they
        have converged. Settings left unset are raised if the chains diverge or mix slowly.
    truncation, concentration : optional
        The number of sticks (10) and the concentration (1) of spCN's Dirichlet process.
    components : int, optional
        The number of components in a Bayesian mixture.
    categories, nodes : int, optional
        How finely the likelihood cuts the data (24) and the curve (by sample size).

    Returns
    -------
    RocFit

    Raises
    ------
    DataError
        If the data cannot be analysed as given.

    Examples
    --------
    >>> import pyroc_stan as pr
    >>> fit = pr.fit("status", "ca199", data=pr.datasets.pancreas(), seed=1)
    >>> fit.model, round(fit.auc().estimate, 2)
    ('spcn', 0.86)
    """
    options = dict(locals())
    reading = {name: options.pop(name) for name in ("status", "marker", "data", *READING)}
    return RocFit(fit_sample(prepare_sample(**reading), **options).posterior)
