"""A condensed group has the whole group's log likelihood."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from pyroc_stan.models.regression.condense import condensed


@pytest.mark.parametrize(("slope", "skewed"), [(0.7, False), (3, False), (0.7, True)])
def test_the_likelihood_is_kept_by_a_few_rows(slope, skewed):
    rng, n = np.random.default_rng(1), 20_000
    x = rng.lognormal(0, 0.8, n) - 1.4 if skewed else rng.normal(size=n)
    y = slope * x + np.exp(0.2 * x) * rng.normal(size=n)
    edge = np.r_[-np.inf, np.quantile(y, np.arange(1, 20) / 20), np.inf]
    category = np.searchsorted(edge, y)
    weights = condensed(x[:, None], np.ones(n), category)
    assert np.count_nonzero(weights) < n / 15

    def error(location, log_scale):
        low, high = (
            (edge[c] - location * x) / np.exp(log_scale * x) for c in (category - 1, category)
        )
        return (weights - 1) @ np.log(ndtr(high) - ndtr(low))

    # An error that is the same at all parameters would not move the posterior.
    errors = [error(slope + a, 0.2 + b) for a, b in rng.normal(0, 2 / np.sqrt(n), (10, 2))]
    assert np.ptp(errors) < 0.01


@pytest.mark.parametrize("columns", [2, 3])
def test_several_columns_move_the_likelihood_too_little_to_matter(columns):
    rng, n = np.random.default_rng(2), 4000
    x = rng.normal(size=(n, columns))
    slope, spread = np.linspace(0.3, 1, columns), np.full(columns, 0.1)
    y = x @ slope + np.exp(x @ spread) * rng.normal(size=n)
    edge = np.r_[-np.inf, np.quantile(y, np.arange(1, 20) / 20), np.inf]
    category = np.searchsorted(edge, y)
    weights = condensed(x, np.ones(n), category)
    assert np.count_nonzero(weights) < n / 2

    def error(a, b):
        ends = (edge[[category - 1, category]] - x @ (slope + a)) / np.exp(x @ (spread + b))
        return (weights - 1) @ np.log(np.diff(ndtr(ends), axis=0)[0])

    # No posterior mean can move by more of its SD than this. Monte Carlo error may be 0.05.
    assert np.std([error(*move) for move in rng.normal(0, n**-0.5, (20, 2, columns))]) < 0.05


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 600), st.integers(1, 3), st.sampled_from([0, 1, 9]))
def test_each_category_keeps_its_count_and_moments(seed, n, width, decimals):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, width)).round(decimals)
    x = np.column_stack([x, 2 * x[:, 0] - 1, np.zeros(n)])  # collinear, and constant
    count, category = rng.integers(1, 4, n), rng.integers(0, 2, n)
    weights = condensed(x, count, category)
    assert (weights >= 0).all()
    for rows in (category == 0, category == 1):
        for power in range(6):
            moment = (x[rows] @ rng.normal(size=width + 2)) ** power
            assert weights[rows] @ moment == pytest.approx(count[rows] @ moment, abs=1e-6)


def test_subjects_with_the_same_columns_become_one_row():
    weights = condensed(np.ones((50, 2)), np.ones(50), np.zeros(50, dtype=int))
    assert weights[weights > 0] == pytest.approx([50])
