from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from pyroc_stan.curves.diagnostics import (
    Convergence,
    convergence,
    convergence_problem,
    diagnostics_table,
)
from pyroc_stan.curves.record import Draws


def chains(shape=(4, 1000), correlation=0.0, seed=0, offset=0.0):
    """Return curves with one corner, whose height follows an autoregression."""
    noise = lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=(2, *shape)))
    noise[:, 0] += offset
    height = 0.7 + 0.01 * noise[0]
    tpr = np.stack([0 * height, height, 0 * height + 1, 0 * height + 1], axis=-1)
    stats = {"lp": noise[1], "diverging": np.zeros(shape)}
    return Draws(height, np.array([[[0, 0.1, 0.4, 1]]]), tpr, stats=stats)


@pytest.mark.parametrize("shape", [(4, 1000), (1, 2000), (2, 301)])
@pytest.mark.parametrize("correlation", [-0.3, 0, 0.6, 0.97])
def test_the_quick_check_equals_arviz(shape, correlation):
    draws = chains(shape, correlation)
    table, found = diagnostics_table(draws), convergence(draws)
    assert found.r_hat == pytest.approx(table.r_hat.max(), rel=1e-9)
    of_mean = draws.auc.var(ddof=1) / table.mcse["auc"] ** 2
    smallest = min(of_mean, table[["ess_bulk", "ess_tail"]].min(axis=None))
    assert found.ess == pytest.approx(smallest, rel=1e-9)


@pytest.mark.parametrize("shape", [(4, 1000), (1, 2000)])
def test_healthy_draws_pass_and_a_constant_is_skipped(shape):
    assert convergence_problem(chains(shape)) is None
    names = ["auc", "tpr at fpr 0.05", "tpr at fpr 0.2", "lp"]
    assert list(diagnostics_table(chains(shape)).index) == names


@pytest.mark.parametrize(
    "draws",
    [
        chains(offset=1),
        chains(correlation=0.95),
        chains((4, 50)),
        chains((1, 1)),
        replace(chains(), auc=np.full((4, 1000), 0.7)),
    ],
    ids=["apart", "slow", "short", "one draw", "stuck"],
)
def test_poor_draws_are_told_what_to_do(draws):
    assert "draws=" in convergence_problem(draws)


def test_one_divergence_is_a_problem():
    draws = chains()
    draws.stats["diverging"][2, 5] = 1
    assert "1 divergence)" in convergence_problem(draws)
    assert "adapt_delta" in convergence_problem(draws)
    assert diagnostics_table(draws).loc["auc", "divergences"] == 1


def test_independent_draws_need_no_check():
    assert convergence_problem(replace(chains((1, 50)), stats={})) is None


@pytest.mark.parametrize(
    ("r_hat", "text"), [(1.0097, "1.009"), (1.0101, "1.010"), (1.0026, "1.003")]
)
def test_a_printed_r_hat_is_on_its_own_side_of_the_limit(r_hat, text):
    assert f"R-hat {text}," in str(Convergence(r_hat, 500, 0))
