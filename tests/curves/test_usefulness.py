"""Net benefit, precision and zones, against counts, quadrature and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.metrics import average_precision_score

import pyroc_stan as pr
from pyroc_stan.curves.record import Draws, Method
from tests.fits import fit_of, with_scope

PANCREAS, ASAH = pr.datasets.pancreas(), pr.datasets.asah()


def empirical(marker, data=PANCREAS, **options):
    return pr.fit("status", marker, data, model="empirical", seed=1, draws=1000, **options)


@pytest.fixture(scope="module")
def ca199():
    return empirical("ca199")


@pytest.fixture(scope="module")
def binormal(ca199):
    """Every draw is the curve of Normal(1.2, 1) against Normal(0, 1)."""
    cuts = np.concatenate([[np.inf], np.linspace(7, -6, 3000), [-np.inf]])
    fpr, tpr = (stats.norm.sf(cuts, mean).reshape(1, 1, -1) for mean in (0, 1.2))
    draws = Draws(np.full((1, 2), 0.8), fpr, np.repeat(tpr, 2, axis=1))
    method = Method("binormal", "binormal curve", seed=1)
    return fit_of(ca199.sample, method, draws, threshold_refusal="No cut-off.", observed=False)


def test_a_predicted_risk_is_its_own_threshold():
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 4, 500).round(2)
    status = rng.random(500) < risk
    fit = pr.fit(status, risk, model="empirical", seed=1)
    table = fit.net_benefit("sample", [0.1, 0.2, 0.3, 0.99], marker_is_risk=True)
    for row in table.itertuples():
        treated, odds = risk >= row.risk, row.risk / (1 - row.risk)
        expected = np.mean(treated & status) - odds * np.mean(treated & ~status)
        assert [row.net_benefit, row.observed] == pytest.approx([expected] * 2, abs=1e-12)
        assert row.treat_all == pytest.approx(status.mean() - odds * np.mean(~status))
    # With the cohort's own prevalence, the net benefit is a mean over its subjects.
    gains = (risk >= 0.2) * np.where(status, 1, -0.25)
    width = table["upper"][1] - table["lower"][1]
    assert width == pytest.approx(2 * 1.96 * gains.std() / np.sqrt(500), rel=0.06)


def test_the_best_threshold_of_a_binormal_curve(binormal):
    for row in binormal.net_benefit(0.2, [0.05, 0.2, 0.6]).itertuples():
        cost = 0.8 * row.risk / (1 - row.risk)
        cut = 0.6 + np.log(cost / 0.2) / 1.2  # where the likelihood ratio is cost / prevalence
        expected = 0.2 * stats.norm.sf(cut, 1.2) - cost * stats.norm.sf(cut)
        assert row.net_benefit == pytest.approx(expected, abs=1e-6)


def test_noise_gains_little_from_a_choice_of_threshold():
    status, rows = np.repeat([0, 1], 50), []
    for seed in range(40):
        noise = np.random.default_rng(seed).normal(size=100)
        fit = pr.fit(status, noise, model="empirical", seed=seed, draws=300)
        rows.append(fit.net_benefit(0.5, 0.5))
    table = pd.concat(rows)
    assert table["net_benefit"].mean() < 0.55 * table["observed"].mean()
    assert (table["lower"] == 0).mean() >= 0.9


@pytest.mark.parametrize("marker", ["s100b", "wfns", "ndka"])
@pytest.mark.parametrize("prevalence", ["sample", 0.02])
def test_average_precision_is_that_of_scikit_learn(marker, prevalence):
    status, weights = ASAH["status"], None
    if prevalence != "sample":
        weights = np.where(status, prevalence / 41, (1 - prevalence) / 72)
    expected = average_precision_score(status, ASAH[marker], sample_weight=weights)
    assert empirical(marker, ASAH).average_precision(prevalence).estimate == pytest.approx(expected)


def test_the_draws_of_average_precision_take_a_tie_as_one_step():
    counts = [5000, 3000, 2000, 1000, 3000, 6000]
    fit = pr.fit([0, 0, 0, 1, 1, 1], [1, 2, 3] * 2, counts=counts, model="empirical", seed=1)
    found = fit.average_precision(0.5)
    assert found.estimate == pytest.approx(0.6 * 6 / 8 + 0.3 * 9 / 14 + 0.1 / 2)
    assert found.draws.mean() == pytest.approx(found.estimate, abs=5e-4)


def test_precision_of_a_binormal_curve(binormal):
    def precision(recall):
        return 0.1 * recall / (0.1 * recall + 0.9 * stats.norm.sf(stats.norm.isf(recall, 1.2)))

    table = binormal.precision_recall(0.1, [0.05, 0.5, 0.9])
    np.testing.assert_allclose(table["precision"], precision(table["recall"]), atol=1e-5)
    area, _ = integrate.quad(precision, 0, 1)
    assert binormal.average_precision(0.1).estimate == pytest.approx(area, abs=1e-5)


@pytest.mark.parametrize(("sign", "direction"), [(1, "higher"), (-1, "lower")])
def test_zones_have_the_ratios_of_their_counts(sign, direction):
    fit = empirical("x", PANCREAS.assign(x=sign * PANCREAS["ca199"]), direction=direction)
    table = fit.likelihood_ratios([sign * 100, sign * 20], prevalence=0.1)
    zone = np.digitize(PANCREAS["ca199"], [20, 100])
    reference, affected = pd.crosstab(PANCREAS["status"], zone).to_numpy()
    ratio = (affected / 90) / (reference / 51)
    assert table[["affected", "reference"]].T.to_numpy().tolist() == [[*affected], [*reference]]
    np.testing.assert_allclose(table["lr"], ratio)
    np.testing.assert_allclose(table["probability"], ratio / (ratio + 9))
    np.testing.assert_allclose(table["share"], 0.1 * affected / 90 + 0.9 * reference / 51)
    assert table.index[1] == ("20 <= x < 100" if sign > 0 else "-100 < x <= -20")


def test_a_grade_without_one_group_still_has_an_interval():
    fit = pr.fit([0, 0, 1, 1, 1], [1, 3, 1, 2, 3], counts=[30, 10, 5, 6, 29], model="empirical")
    middle = fit.likelihood_ratios().iloc[1]
    assert middle["lr"] == np.inf
    assert 1 < middle["lower"] < 4  # 6 of 40 against 0 of 40


def test_a_grey_zone_lies_between_its_two_requirements(ca199):
    zone = ca199.grey_zone(0.9, 0.95, prevalence=0.2)
    assert zone.rule_out.rule == ca199.best_threshold(sensitivity=0.9).rule
    assert zone.rule_in.rule == ca199.best_threshold(specificity=0.95).rule
    assert zone.table["affected"].iloc[0] <= 9
    assert zone.table["reference"].iloc[2] <= 2
    assert f"Grey {zone.table.index[1]}" in " ".join(str(zone).split())
    easy = ca199.grey_zone(0.6, 0.6)
    assert easy.rule_in.rule == easy.rule_out.rule == ca199.best_threshold().rule
    assert easy.verdicts == ["Rule out", "Rule in"]


@pytest.mark.filterwarnings("ignore::pyroc_stan.DataWarning")
@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(0, 2), st.floats(0.001, 0.999))
def test_measures_stay_within_their_bounds(seed, digits, prevalence):
    status = np.repeat([0, 1], 15)
    marker = np.random.default_rng(seed).normal(status * (seed % 5)).round(digits)
    fit = pr.fit(status, marker, model="empirical", seed=1, draws=200)
    table = fit.net_benefit(prevalence, [0.01, 0.5, 0.99])
    ordered = [table["treat_all"].clip(0), table["lower"], table["net_benefit"], table["upper"]]
    assert (np.diff([*ordered, [prevalence] * 3], axis=0) >= -1e-12).all()
    draws = fit.average_precision(prevalence).draws
    assert ((draws > 0) & (draws <= 1 + 1e-12)).all()


def test_the_sample_gives_the_prevalence_only_when_asked(ca199):
    for verb in (ca199.net_benefit, ca199.precision_recall, ca199.average_precision):
        with pytest.raises(ValueError, match="Give `prevalence`"):
            verb()
    assert "probability" not in ca199.likelihood_ratios([37])
    with pytest.raises(ValueError, match="does not apply"):
        with_scope(pr.RocFit(ca199.posterior), observed=False).average_precision("sample")


def test_copies_of_a_subject_do_not_sharpen_the_prevalence(ca199):
    copies = PANCREAS.reset_index(names="who").loc[lambda table: table.index.repeat(4)]
    spreads = [
        fit.posterior.prevalence().draws.std()
        for fit in (ca199, empirical("ca199", copies, subject="who"))
    ]
    assert spreads == pytest.approx([np.sqrt(90 * 51 / 141**3)] * 2, rel=0.08)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.net_benefit(10), "prevalence must be a number above 0"),
        (lambda fit: fit.net_benefit(0.1, [0.1, 20]), "risks must be a number above 0"),
        (lambda fit: fit.net_benefit(0.1, marker_is_risk=True), "predicted chance"),
        (lambda fit: fit.net_benefit(0.1, threshold=3, marker_is_risk=True), "not both"),
        (lambda fit: fit.precision_recall(0.1, 0), "recall must be above 0"),
        (lambda fit: fit.likelihood_ratios(), "Give the thresholds"),
        (lambda fit: fit.likelihood_ratios([37, 1e6]), "No subject has ca199 >= 1000000"),
    ],
)
def test_bad_arguments_are_refused(ca199, call, message):
    with pytest.raises(ValueError, match=message):
        call(ca199)


def test_a_cohorts_predictive_values_are_as_uncertain_as_their_counts():
    fit = pr.fit([1, 1, 0, 0], [1, 0, 1, 0], counts=[60, 20, 90, 630], model="empirical")
    point = fit.at_threshold(1, prevalence="sample")
    for found, (right, wrong) in ((point.ppv, (60, 90)), (point.observed.npv, (630, 20))):
        jeffreys = stats.beta.ppf([0.025, 0.975], right + 0.5, wrong + 0.5)
        assert found.estimate == pytest.approx(right / (right + wrong))
        assert [found.lower, found.upper] == pytest.approx(jeffreys, abs=0.005)
    assert "10%, as in the sample" in str(point)


def test_the_best_net_benefit_is_at_least_as_sure_as_that_of_a_good_threshold():
    fit = pr.fit("status", "ca199", PANCREAS)  # its best point has no false positive in the sample
    best, fixed = (fit.net_benefit(0.1, 0.2, threshold=t).iloc[0] for t in (None, 87.5))
    assert 0.03 < fixed["lower"] <= best["lower"] < best["net_benefit"]
