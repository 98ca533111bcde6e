"""MG, the mixture paper's method."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr

import pyroc_stan as pr
from pyroc_stan.models.mg import fit_mixture, untied

PANCREAS = pr.datasets.pancreas()


def mg(*arguments, **options):
    options = {"model": "mixture", "likelihood": "scores", "inference": "mle", "seed": 1} | options
    return pr.fit(*arguments, **options)


@pytest.mark.parametrize(
    ("marker", "paper"), [("ca125", [0.7147, 0.7143]), ("ca199", [0.8569, 0.8565])]
)
def test_both_areas_agree_with_the_paper(marker, paper):
    fit = mg("status", marker, PANCREAS)
    areas = fit.parameters().estimate[["auc_trapezoidal", "auc_mann_whitney"]]
    assert areas.tolist() == pytest.approx(paper, abs=0.015)
    assert fit.auc().estimate == areas.iloc[0]


def test_the_ensemble_is_that_of_samples_of_the_observed_sizes():
    groups = stats.norm(0, 1), stats.norm(1.5, 2)
    sizes = 40, 70
    scores = [g.ppf((np.arange(n) + 0.5) / n) for g, n in zip(groups, sizes, strict=True)]
    fit = mg(np.repeat([0, 1], sizes), np.concatenate(scores), draws=16_000)

    generator = np.random.default_rng(2)
    x, y = (generator.normal(s.mean(), s.std(), (16_000, len(s))) for s in scores)
    areas = (y[:, :, None] > x[:, None]).mean(axis=(1, 2))
    heights = (y > np.sort(x)[:, [-5]]).mean(axis=1)  # between fpr 4 / 40 and 5 / 40
    auc, row = fit.auc(), fit.curve([4.5 / 40]).iloc[0]
    for found, direct, tolerance in [
        ((auc.estimate, auc.lower, auc.upper), areas, 0.006),
        ((row.tpr, row.lower, row.upper), heights, 0.015),
    ]:
        expected = direct.mean(), *np.quantile(direct, [0.025, 0.975])
        assert found == pytest.approx(expected, abs=tolerance)


def test_the_band_does_not_shrink_with_more_curves():
    few, many = (mg("status", "ca125", PANCREAS, draws=m).auc() for m in (500, 5000))
    assert many.draws.shape == (1, 5000)
    assert many.upper - many.lower == pytest.approx(few.upper - few.lower, rel=0.15)


def test_units_and_direction_do_not_matter():
    plain = mg("status", "ca199", PANCREAS)
    mirrored = mg(PANCREAS.status, 5 - PANCREAS.ca199 / 1e6, direction="lower")
    assert mirrored.auc().estimate == pytest.approx(plain.auc().estimate, abs=0.003)
    first, second = plain.at_threshold(37), mirrored.at_threshold(5 - 37e-6)
    assert second.sensitivity.estimate == pytest.approx(first.sensitivity.estimate, abs=0.005)
    assert first.sensitivity.estimate == pytest.approx(68 / 90, abs=0.04)


def test_ties_do_not_collapse_components():
    table = {"counts": [330, 60, 60, 110, 20, 30, 20, 20, 110, 330]}
    rows = np.repeat([0, 1], 5), np.tile(np.arange(5), 2)
    empirical = pr.fit(*rows, model="empirical", **table).auc().estimate
    assert mg(*rows, **table).auc().estimate == pytest.approx(empirical, abs=0.005)


def test_separated_groups_get_an_interval_and_a_note():
    fit = mg(np.repeat([0, 1], 10), np.r_[np.arange(10), 100 + np.arange(10)])
    assert fit.auc().estimate == pytest.approx(1)
    assert 0.7 < fit.auc().lower < 0.95
    assert any("understates the uncertainty" in note for note in fit.method.notes)


def test_bic_finds_two_groups_of_scores():
    quantiles = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    mixture = fit_mixture(np.sort(np.r_[quantiles, 8 + 2 * quantiles])[::-1], 400)
    assert np.r_[mixture.mu, mixture.sigma] == pytest.approx([8, 0, 2, 1], abs=0.03)


def test_a_huge_table_of_counts_is_never_expanded():
    x = np.linspace(-6, 7, 400)
    counts = np.rint(1e8 * np.r_[stats.norm.pdf(x), stats.norm.pdf(x, 1)] * 13 / 399).astype(int)
    auc = mg(np.repeat([0, 1], 400), np.tile(x, 2), counts=counts).auc()
    assert auc.estimate == pytest.approx(ndtr(0.5**0.5), abs=0.0005)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(-50, 50), st.integers(1, 30), min_size=2, max_size=12))
def test_spreading_ties_keeps_the_order_and_the_mean(table):
    values = np.array(sorted(table, reverse=True), dtype=float)
    counts = np.array([table[value] for value in values])
    points = untied(values, counts)
    assert len(points) == counts.sum()
    assert (np.diff(points) < 0).all()
    assert points.mean() == pytest.approx(np.average(values, weights=counts), abs=1e-9)
