"""Every verb under every design."""

import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import ndtr

import pyroc_stan as pr
from pyroc_stan.analysis.fitting import fit_sample
from pyroc_stan.cli import main
from pyroc_stan.curves.effective import equivalent
from pyroc_stan.curves.polyline import is_concave

DESIGNS = {
    "survey": ("ill", {"weights": "w", "strata": "region", "subject": "village"}),
    "verification": ("seen", {"verification": "x + age"}),
    "follow-up": ("event", {"time": "time", "horizon": 1, "competing": 2, "censoring": "age"}),
    "clusters": ("ill", {"subject": "village"}),
}
each_design = pytest.mark.parametrize(("status", "design"), DESIGNS.values(), ids=DESIGNS)


@each_design
@pytest.mark.parametrize("model", ["empirical", "auto"])
def test_a_fit_follows_the_weighted_curve_and_survives_saving(
    cohort, status, design, model, tmp_path
):
    fit, step = (
        pr.fit(status, "x", cohort, model=m, seed=1, **design) for m in (model, "empirical")
    )
    assert fit.is_empirical == (model == "empirical")
    for estimate in (
        lambda each: each.auc(),
        lambda each: each.partial_auc(fpr=(0, 0.2)),
        lambda each: each.at_threshold(0).sensitivity,
        lambda each: each.at_threshold(0).specificity,
    ):
        found, wanted = estimate(fit), estimate(step)
        width = wanted.upper - wanted.lower
        assert wanted.lower < found.estimate < wanted.upper
        assert 0.6 * width < found.upper - found.lower < 1.6 * width
    assert abs(fit.auc().estimate - step.auc().estimate) < step.auc_variance() ** 0.5 / 2
    best = fit.best_threshold().threshold
    assert -1.5 < best.lower <= best.estimate <= best.upper < 1.5
    assert fit.best_threshold(specificity=0.9).specificity.estimate > 0.8
    for table in (fit.curve(), fit.threshold_curve(), fit.summary(), fit.empirical_curve()):
        assert np.isfinite(table.to_numpy()).all()
    assert np.isfinite(fit.net_benefit(0.3, [0.2, 0.4]).to_numpy(float)).all()
    assert 0.3 < fit.average_precision(0.3).estimate < 1
    assert fit.likelihood_ratios([-1, 1])["lr"].is_monotonic_increasing
    assert not fit.check().model_contradicted
    assert "Effective size" in repr(fit)
    fit.save(tmp_path / "fit.nc")
    for copy in (pr.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(fit))):
        assert repr(copy) == repr(fit)
        assert copy.sensitivity(0.9) == fit.sensitivity(0.9)


@each_design
def test_comparisons_and_screens_use_the_design(cohort, status, design):
    fits = pr.fit_markers(status, ["x", "z"], cohort, model="empirical", seed=1, **design)
    areas, row = fits.table(thresholds=0)["auc"], fits.compare().iloc[0]
    assert row["difference"] == pytest.approx(areas["x"] - areas["z"])
    error = row["difference"] / row["delong_z"]
    assert (row["upper"] - row["lower"]) / 3.92 == pytest.approx(error, rel=0.4)
    rates = [fits[name].at_threshold(0).sensitivity.estimate for name in fits]
    assert fits.compare(0)["difference"].iloc[0] == pytest.approx(rates[0] - rates[1], abs=0.01)
    screened = pr.screen(status, cohort, ["x", "z"], **design)
    assert screened[["auc", "lower"]].to_numpy() == pytest.approx(fits.table()[["auc", "lower"]])
    assert screened["p_value"].max() < 0.01
    groups = pr.compare_groups(status, "x", cohort, group="sex", seed=1, **design).iloc[0]
    women = pr.fit(status, "x", cohort[cohort["sex"] == "F"], model="empirical", **design)
    assert groups["area_first"] == pytest.approx(women.auc().estimate)


@pytest.mark.parametrize("model", ["pcn", "binormal", "proper_binormal", "bigamma", "mixture"])
def test_copies_of_rows_do_not_narrow_any_model(cohort, model):
    rows = cohort[:80]
    copies = rows.loc[rows.index.repeat(5)].reset_index()
    plain = pr.fit("ill", "x", rows, model="empirical")
    fit = pr.fit("ill", "x", copies, subject="index", model=model, seed=1)
    assert fit.auc().estimate == pytest.approx(plain.auc().estimate, abs=0.04)
    assert fit.auc_variance() ** 0.5 == pytest.approx(plain.auc_variance() ** 0.5, rel=0.25)


def test_a_concave_fit_ignores_the_scale_of_the_weights(cohort):
    one, other = (
        pr.fit("ill", "x", cohort, weights=cohort["w"] * scale, model="pcn", seed=1)
        for scale in (1, 1234.5)
    )
    assert np.array_equal(one.draws.auc, other.draws.auc)
    assert is_concave(one.draws.fpr, one.draws.tpr)


@pytest.mark.parametrize(
    "options", [{"model": "empirical"}, {"model": "pcn"}, {"model": "binormal", "inference": "mle"}]
)
def test_other_horizons_are_those_of_a_new_fit_and_are_paired(cohort, options):
    def fit(horizon):
        return pr.fit(
            "event", "x", cohort, time="time", horizon=horizon, competing=2, seed=1, **options
        )

    first, second = fit(1), fit(1.2)
    moved = first.at(horizon=1.2)
    assert moved.auc() == second.auc()
    assert first.auc_by("horizon", [1.2]).iloc[0].to_dict() == second.auc().to_dict()
    row = pr.compare_fits({"early": first, "late": moved}, seed=1).iloc[0]
    assert row["n"] <= min(row["n_first"], row["n_second"])
    assert row["lower"] <= row["difference"] <= row["upper"]
    assert row["upper"] - row["lower"] < 0.8 * (first.auc().upper - first.auc().lower)


def test_predictive_values_use_the_cumulative_incidence(cohort):
    """Aalen and Johansen's estimate, worked out event by event."""
    free, incidence = 1.0, 0.0
    for time, rows in cohort[cohort["time"] <= 1].groupby("time"):
        at_risk = (cohort["time"] >= time).sum()
        incidence += free * (rows["event"] == 1).sum() / at_risk
        free *= 1 - (rows["event"] > 0).sum() / at_risk
    fit = pr.fit("event", "x", cohort, time="time", horizon=1, competing=2, model="empirical")
    assert fit.net_benefit(risks=[0.2]).attrs["prevalence"] == pytest.approx(incidence)
    point = fit.at_threshold(0)
    assert point.ppv.estimate == pytest.approx(fit.at_threshold(0, incidence).ppv.estimate)
    assert point.table is None


def test_a_weighted_prevalence_has_the_variance_of_a_ratio(cohort):
    found = pr.fit("ill", "x", cohort, weights="w", model="empirical").posterior.prevalence()
    share = np.average(cohort["ill"], weights=cohort["w"])
    error = np.linalg.norm(cohort["w"] * (cohort["ill"] - share)) / cohort["w"].sum()
    assert (found.value, found.implied) == (pytest.approx(share), False)
    assert found.draws.std() == pytest.approx(error, rel=0.05)


def test_a_model_keeps_the_precision_of_the_lightly_weighted_end():
    ill = np.repeat([0, 1], 600)
    x = np.random.default_rng(1).normal(1.2 * ill)
    weights = np.where((ill == 1) & (x < 0.3), 20, 1)
    kept = np.random.default_rng(2).random(1200) < 1 / weights
    rows = {"status": ill[kept], "marker": x[kept], "weights": weights[kept], "seed": 1}
    step, smooth = (pr.fit(**rows, model=model) for model in ("empirical", "binormal"))
    simple = fit_sample(equivalent(step.sample), "binormal", 1)
    errors = [fit.sensitivity(0.9).draws.std() for fit in (step, smooth, simple)]
    assert errors[1] < 0.75 * errors[2]
    assert errors[1] == pytest.approx(errors[0], rel=0.3)
    assert smooth.sensitivity(0.9).lower < ndtr(1.2 - 1.2816) < smooth.sensitivity(0.9).upper


def test_a_report_names_the_design_and_plots_the_horizons(cohort, tmp_path):
    status, design = DESIGNS["follow-up"]
    fit = pr.fit(status, "x", cohort, model="empirical", weights="w", **design)
    assert "Cox model of censoring on age (Blanche et al. 2013)" in fit.methods()
    assert "sampling weights (w)" in fit.methods()
    fit.report(tmp_path / "report.html", thresholds=[0])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Other horizons" in page
    assert "Effective size" in page


@each_design
def test_the_command_line_passes_the_design_on(cohort, status, design, tmp_path):
    def run(command, *options):
        given = [text for name, value in design.items() for text in (f"--{name}", str(value))]
        arguments = [command, str(tmp_path / "d.csv"), "--status", status, "--marker", "x", *given]
        result = CliRunner().invoke(main, [*arguments, *options, "--model", "empirical", "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    cohort.to_csv(tmp_path / "d.csv", index=False)
    auc = pytest.approx(pr.fit(status, "x", cohort, model="empirical", **design).auc().estimate)
    assert run("fit", "--threshold", "0")["auc"]["estimate"] == auc
    assert run("screen")["markers"][0]["auc"] == auc
    assert run("compare", "--marker", "z")["comparisons"][0]["area_first"] == auc


@pytest.mark.parametrize(
    ("controls", "words", "rule"),
    [
        ("non-cases", "time > 1, or event = 2 by then", "time > 1 or event == 2"),
        ("event-free", "time > 1", "time > 1"),
    ],
)
def test_the_unaffected_at_a_horizon_are_those_whom_the_text_names(cohort, controls, words, rule):
    design = {"time": "time", "horizon": 1, "competing": 2, "controls": controls}
    fit = pr.fit("event", "x", cohort, model="empirical", **design)
    assert f"{len(cohort.query(rule))} with {words}\n" in repr(fit)
    assert f"and unaffected if {words}." in fit.methods()


@each_design
def test_compared_rates_are_those_that_each_fit_reports(cohort, status, design):
    fits = pr.fit_markers(status, ["x", "z"], cohort, model="empirical", **design)
    table = fits.compare(thresholds=0.3).loc[("x", "z")]
    for name in ("sensitivity", "specificity"):
        x, z = (getattr(fit.at_threshold(0.3).observed, name).estimate for fit in fits.values())
        found = table.loc[name, ["rate_first", "rate_second", "difference"]]
        assert found.tolist() == pytest.approx([x, z, x - z])
    assert "a covariance that allows for the design" in fits.methods()


def test_the_censored_with_no_marker_are_not_said_to_lack_a_time(cohort):
    gone = cohort.query("event == 0 and time < 1").index[:3]
    data = cohort.assign(x=cohort["x"].drop(gone))
    with pytest.warns(pr.DataWarning, match="3 with 'event', 'time' or 'x' missing"):
        fit = pr.fit("event", "x", data, time="time", horizon=1, competing=2, model="empirical")
    assert "3 with event, time or x missing" in repr(fit)


@pytest.mark.parametrize("size", [1, 2])
def test_small_strata_that_fix_nothing_leave_the_interval_as_it_was(size):
    status = np.tile([0, 1], 200)
    marker = np.random.default_rng(1).normal(status)
    plain, matched = (
        pr.fit(status, marker, strata=strata, model="empirical").auc()
        for strata in (None, np.arange(400) // size)
    )
    assert matched.upper - matched.lower == pytest.approx(plain.upper - plain.lower, rel=0.1)
