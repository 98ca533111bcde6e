"""Data that a formula as typed would get wrong, and subjects with several rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

import pyroc_stan as pr
from pyroc_stan.engine.program import Program
from pyroc_stan.models.regression.design import Basis
from pyroc_stan.models.regression.slack import Squares

STATUS = np.repeat([0, 1], 500)


def fit_of(y, formula, model="auto", **columns):
    data = pd.DataFrame({"status": STATUS, "y": y, **columns})
    return pr.fit("status", "y", data, covariates=formula, model=model, seed=1)


def test_a_small_level_that_runs_the_other_way():
    site = np.where(np.arange(1000) % 25 == 0, "B", "A")
    y = np.random.default_rng(1).normal(size=1000) + STATUS * np.where(site == "A", 1.8, -1)
    fit, truth = fit_of(y, "site", site=site), ndtr(-1 / np.sqrt(2))
    auc = fit.at(site="B").auc()
    assert auc.lower < truth < auc.upper < 0.5
    assert "At site = B" in fit.method.reason
    assert not fit.check().model_contradicted
    with pytest.warns(pr.ModelWarning, match="At site = B the marker runs the other way"):
        concave = fit_of(y, "site", "pcn", site=site)
    assert concave.check().model_contradicted


def test_a_marker_that_follows_the_log_of_a_skewed_covariate(tmp_path):
    rng = np.random.default_rng(4)
    error = rng.normal(size=1000) + 0.74 * STATUS
    z = rng.normal(STATUS, 1)
    y, crp = 1.2 * z + error, np.exp(1.3 * z)
    fit_of(y, "crp", crp=crp).save(tmp_path / "fit.nc")
    fit = pr.load(tmp_path / "fit.nc")
    low = fit.at(crp=0.2)
    assert "fitted as 'log(crp)' in place of 'crp'" in " ".join(low.notes)
    assert fit.auc().estimate == pytest.approx(0.7, abs=0.01)
    assert low.auc().lower < 0.7 < low.auc().upper
    threshold = low.best_threshold(specificity=0.9).threshold.estimate
    assert ndtr(threshold - 1.2 * np.log(0.2) / 1.3) == pytest.approx(0.9, abs=0.02)
    assert not fit.check().model_contradicted
    with pytest.warns(pr.ModelWarning, match="does not follow the effect of crp"):
        check = fit_of(y, "crp", "binormal", crp=crp).check()
    assert check.model_contradicted
    assert "does not follow the effect of crp" in " ".join(str(check).split())


def test_a_mistyped_age_is_named_and_changes_nothing():
    rng = np.random.default_rng(2)
    age = rng.integers(20, 81, 1000)
    y = rng.normal(0.04 * age + 0.3 * STATUS)
    clean = fit_of(y, "age", age=age).at(age=30)
    with pytest.warns(pr.DataWarning, match="age is 650 in 1 of the rows"):
        typed = fit_of(y, "age", age=np.append(650, age[1:])).at(age=30)
    assert typed.auc().to_dict() == pytest.approx(clean.auc().to_dict(), abs=0.01)


def visits(copies):
    """60 subjects a group. Only the affected have a time, and the AUC rises with it."""
    rng, status = np.random.default_rng(1), np.repeat([0, 1], 60)
    age, time = rng.uniform(50, 80, 120), np.where(status, rng.uniform(-8, 0, 120), np.nan)
    y = rng.normal(0.05 * age + np.nan_to_num(2.4 + 0.25 * time))
    data = pd.DataFrame({"status": status, "y": y, "age": age, "time": time, "id": range(120)})
    data = data.loc[data.index.repeat(copies)]
    return pr.fit("status", "y", data, covariates="age + time", subject="id", seed=1)


@pytest.fixture(scope="module")
def repeated():
    return visits(4)


def test_copies_of_a_row_add_no_precision(repeated):
    once = visits(1)
    for single, several in ((once, repeated), (once.at(time=-6), repeated.at(time=-6))):
        assert 0.95 < several.auc().draws.std() / single.auc().draws.std() < 1.3
    assert repeated.sample.n_affected == 240
    assert not repeated.check().model_contradicted


def test_a_covariate_that_only_the_affected_have_acts_on_the_curve_alone(repeated):
    table = repeated.auc_by("time", [-7, -1])
    truth = ndtr((2.4 + 0.25 * table.index) / np.sqrt(2))
    assert ((table["lower"] < truth) & (truth < table["upper"])).all()
    assert repeated.effects().loc["reference location"].index.tolist() == ["age"]
    assert repeated.at(time=-1).scope.condition == "at time = -1, adjusted for age"
    point = repeated.at(age=60, time=-1).best_threshold(specificity=0.9)
    assert point.threshold.lower < 3 + ndtri(0.9) < point.threshold.upper
    with pytest.warns(pr.DataWarning, match="the affected cover only"):
        repeated.at(time=2)


def test_every_effect_and_parameter_is_diagnosed(repeated):
    wanted = {"separation", "log_spread", "effect[2]", "spread_effect[2]", "location[1]"}
    assert wanted <= set(repeated.diagnostics().index)


def test_every_prior_is_printed(repeated):
    printed = repeated.method.prior_text
    assert all(" ".join(line.split()) in " ".join(repeated.details().split()) for line in printed)
    assert {"middle_sd", "log_gap_sd", "spread_limit"} <= repeated.method.priors.keys()


def test_the_program_that_release_0_2_exported_still_runs(tmp_path):
    saved = pr.load(Path(__file__).parents[1] / "curves" / "format_2" / "tied.nc")
    Program("covariates", saved.method.source).write(tmp_path)
    arguments = {"covariates": "age", "model": "binormal", "seed": 1}
    data = pr.datasets.pima()
    old = pr.fit("status", "glu", data, stan_file=tmp_path / "covariates.stan", **arguments)
    new = pr.fit("status", "glu", data, **arguments)
    assert old.at(age=40).auc().estimate == pytest.approx(new.at(age=40).auc().estimate, abs=0.004)
    with pytest.raises(pr.DataError, match=r"Export covariates\.stan again"):
        old.check()


def test_a_large_sample_is_not_assumed_to_be_concave():
    rng, status = np.random.default_rng(3), np.repeat([0, 1], 1000)
    age = rng.integers(40, 50, 2000)
    data = pd.DataFrame({"status": status, "age": age, "y": rng.normal(0.1 * age + 1.2 * status)})
    fit = pr.fit("status", "y", data, covariates="age")
    assert (fit.model, fit.method.concave) == ("mixture", False)
    assert "1,000 or more" in fit.method.reason
    assert fit.auc().lower < ndtr(1.2 / np.sqrt(2)) < fit.auc().upper


@pytest.mark.filterwarnings("error::pyroc_stan.ConvergenceWarning")
def test_a_marker_that_misses_half_of_the_affected_converges_on_its_corner():
    rng = np.random.default_rng(7)
    age = rng.uniform(20, 80, 1000)
    y = rng.normal(0.02 * age + STATUS * np.tile([0, 4], 500))
    fit = fit_of(y, "age", age=age)
    assert "ends nearly straight" in fit.method.reason
    assert fit.auc().estimate == pytest.approx(ndtr([0, 4 / np.sqrt(2)]).mean(), abs=0.02)
    assert fit.sensitivity(0.9).estimate == pytest.approx(0.55, abs=0.03)


def test_an_excellent_marker_is_not_understated():
    rng = np.random.default_rng(8)
    age, error = rng.uniform(20, 80, 1000), rng.normal(2.8 * STATUS)
    fit = fit_of(0.02 * age + error, "age", age=age)
    assert "AUC is above" in fit.method.reason
    by_the_errors = (error[STATUS == 1, None] > error[STATUS == 0]).mean()
    assert fit.auc().estimate == pytest.approx(by_the_errors, abs=0.002)


@pytest.fixture(scope="module")
def slightly_bent():
    """Errors in a fixed order leave a bend of 0.4 as all that a line misses."""
    age = np.repeat(np.linspace(20, 80, 10), 20)
    errors = np.tile(ndtri((np.arange(20) + 0.5) / 20), 10)
    y = np.append(errors, errors + 1.4 - 0.4 * ((age - 50) / 30) ** 2) + 0.02 * np.tile(age, 2)
    return pd.DataFrame({"status": np.repeat([0, 1], 200), "age": np.tile(age, 2), "y": y})


def test_a_bend_too_slight_to_detect_is_allowed_for(slightly_bent, tmp_path):
    default = pr.fit("status", "y", slightly_bent, covariates="age")
    line = pr.fit("status", "y", slightly_bent, covariates="age", model=default.model)
    assert default.sample.study.covariates.formula == "age"
    assert "may bend" in " ".join(default.method.prior_text)
    middle, straight = default.at(age=50).auc(), line.at(age=50).auc()
    truth = ndtr(1.4 / np.sqrt(2))
    assert abs(middle.estimate - truth) < 0.8 * abs(straight.estimate - truth)
    assert 1 < (middle.upper - middle.lower) / (straight.upper - straight.lower) < 1.3
    pd.testing.assert_frame_equal(default.effects(), line.effects(), atol=0.003, rtol=0)
    assert default.auc().estimate == pytest.approx(line.auc().estimate, abs=0.005)
    default.save(tmp_path / "fit.nc")
    assert pr.load(tmp_path / "fit.nc").at(age=50).auc() == middle


def test_a_covariate_that_the_user_has_shaped_gets_no_slack(slightly_bent):
    fit = pr.fit("status", "y", slightly_bent, covariates="age + I(age**2)")
    assert fit.draws.parameters["effect"].shape[-1] == 2
    assert fit.at(age=50).auc().estimate == pytest.approx(ndtr(1.4 / np.sqrt(2)), abs=0.015)


@pytest.mark.parametrize("formula", ["age + log(size)", "age + C(grade)", "size"])
def test_the_default_takes_covariates_that_only_the_affected_have(slightly_bent, formula):
    rng, affected = np.random.default_rng(1), slightly_bent.status == 1
    own = {"size": rng.lognormal(size=400), "grade": rng.integers(1, 4, 400)}
    data = slightly_bent.assign(**{name: np.where(affected, x, np.nan) for name, x in own.items()})
    assert 0.75 < pr.fit("status", "y", data, covariates=formula).auc().estimate < 0.83


def test_slack_adds_no_curvature_far_from_the_data():
    x = np.linspace(-1.73, 1.73, 101)[:, None]
    squares = Squares(Basis(("x",), np.zeros(1), np.eye(1)), ["x"], x, np.ones(101, int), 1)
    assert squares.added_to(x)[:, 1].std() == pytest.approx(1)
    assert np.ptp(squares.added_to(np.array([[8.0], [80], [800]]))[:, 1]) < 1
