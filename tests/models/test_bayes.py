"""When a fit draws more or starts again, and when it stops."""

from dataclasses import replace

import numpy as np
import pytest

import pyroc_stan as pr
from pyroc_stan.curves.diagnostics import convergence
from pyroc_stan.models import bayes
from pyroc_stan.models.bayes import Sampler, sample_until_converged
from pyroc_stan.models.outputs import engine_for
from pyroc_stan.models.request import make_request
from pyroc_stan.models.spec import Budget

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
PANCREAS = pr.datasets.pancreas()
SAMPLE = pr.fit("status", "ca125", PANCREAS, model="empirical").sample


def converge(given=None, budget=None, **settings):
    """Return the draws, the last settings, and the AUCs that were judged on the way."""
    judged = []

    def finish(draws):
        judged.append(draws.auc)
        return draws

    request = replace(make_request("pcn", 1, given or {}), budget=budget, finish=finish)
    inputs = request.spec.inputs(SAMPLE, request)
    engine = engine_for(request, inputs)
    start = replace(Sampler.first(request, SAMPLE, inputs, engine), **settings)
    return *sample_until_converged(engine, start, request, inputs), judged


def test_chains_are_extended_and_not_run_again():
    draws, _, judged = converge(max_treedepth=2, adapt_delta=0.8)
    assert len(judged) > 1
    assert np.array_equal(draws.auc[:, : judged[0].shape[1]], judged[0])
    assert convergence(draws).mixed


def test_trajectories_that_are_too_short_are_lengthened_whatever_the_user_fixed():
    draws, last, judged = converge({"draws": 600, "adapt_delta": 0.95}, max_treedepth=1)
    assert (last.max_treedepth, last.adapt_delta) == (10, 0.95)
    assert [auc.shape for auc in judged] == [(4, 600)] * 2
    assert convergence(draws).mixed


def test_work_stops_within_its_budget_and_says_so():
    budget = Budget(6000)
    with pytest.warns(pr.ConvergenceWarning):
        draws, _, _ = converge(budget=budget, max_treedepth=2, adapt_delta=0.99)
    assert budget.gradients >= 0
    assert draws.stats["n_steps"].sum() < 6000


@pytest.mark.parametrize("marker", ["ca199", "ca125"])
def test_the_aucs_monte_carlo_error_is_a_twentieth_of_its_sd(marker):
    fit = pr.fit("status", marker, PANCREAS, seed=1)
    assert fit.diagnostics().loc["auc", "mcse"] < 0.05 * fit.draws.auc.std()


def test_convergence_is_judged_on_the_curves_that_a_fit_keeps(monkeypatch):
    judged = []
    monkeypatch.setattr(bayes, "convergence", lambda d: judged.append(d) or convergence(d))
    rng, status = np.random.default_rng(1), np.repeat([0, 1], 150)
    tied = rng.normal(1.4 * status).clip(-0.3)
    fit = pr.fit(status, tied, weights=rng.uniform(1, 5, 300))
    assert fit.model == "spcn"
    assert np.array_equal(fit.posterior.draws.tpr, judged[-1].tpr)
