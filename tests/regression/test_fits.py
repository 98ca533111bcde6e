"""Fits with covariates and ordered factors, against known truths."""

import json
import pickle

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.special import ndtr, ndtri

import pyroc_stan as pr
from pyroc_stan.api import storage
from pyroc_stan.cli.fit import fit as fit_command


def shift(age):
    return 1.2 + 0.02 * (age - 50)


def study(n, shift=shift):
    """Both groups' errors are exact normal quantiles at each age, so the data carry no noise."""
    ages = np.repeat([20, 30, 40, 50, 60, 70, 80], n), np.repeat([30, 50, 60, 60, 70, 70, 80], n)
    noise = np.tile(ndtri(np.arange(0.5, n) / n), 14)
    age, status = np.concatenate(ages), np.repeat([0, 1], 7 * n)
    y = 0.05 * age + status * shift(age) + noise + np.random.default_rng(0).normal(0, 0.02, 14 * n)
    return pd.DataFrame({"status": status, "age": age, "y": y, "sex": np.tile(["F", "M"], 7 * n)})


def assert_concave(fit):
    fpr, tpr = fit.posterior.draws.fpr.ravel(), fit.posterior.draws.tpr
    along = (fpr[1:-1] - fpr[:-2]) / (fpr[2:] - fpr[:-2])
    assert (tpr[..., 1:-1] >= (1 - along) * tpr[..., :-2] + along * tpr[..., 2:] - 1e-10).all()


@pytest.fixture(scope="module")
def data():
    return study(40).eval("y = exp(y)")


@pytest.fixture(scope="module")
def fit(data):
    return pr.fit("status", "y", data, covariates="age + C(sex)", seed=1)


@pytest.fixture(scope="module")
def staged():
    stage = np.repeat([0, 1, 2, 3], [80, 30, 30, 30])
    y = np.random.default_rng(2).normal(np.array([0, 1.2, 0.9, 2])[stage])  # out of order
    labels = pd.Categorical.from_codes(stage, ["none", "I", "II", "III"], ordered=True)
    return pd.DataFrame({"status": stage > 0, "stage": labels, "y": y})


def test_adjustment_removes_the_confounding():
    data = study(30, lambda age: 0.5)
    data = data[np.where(data["status"], data["age"] >= 60, data["age"] <= 70)]
    truth = ndtr(0.5 / np.sqrt(2))
    assert pr.fit("status", "y", data, model="empirical").auc().estimate > truth + 0.1
    with pytest.warns(pr.DataWarning, match="20% of the affected have age outside"):
        fit = pr.fit("status", "y", data, covariates="age", model="binormal", seed=1)
    assert fit.auc().estimate == pytest.approx(truth, abs=0.015)


def test_the_adjusted_curve_is_the_mean_over_the_affected(fit, data):
    truth = ndtr(shift(data.query("status == 1")["age"]) / np.sqrt(2)).mean()
    assert fit.auc().estimate == pytest.approx(truth, abs=0.012)
    assert fit.at(age=40).adjusted().auc() == fit.adjusted().auc() == fit.auc()


def test_curves_at_given_ages_are_concave_and_near_the_truth(fit):
    ages = np.array([35, 55, 75])
    table = fit.auc_by("age", ages)
    np.testing.assert_allclose(table["estimate"], ndtr(shift(ages) / np.sqrt(2)), atol=0.02)
    at = fit.at(age=55)
    assert at.auc().estimate == pytest.approx(table["estimate"][55], abs=1e-3)
    assert fit.model == "spcn"
    assert_concave(at)
    assert_concave(fit)


def test_thresholds_follow_the_covariates(fit):
    for age in (35, 70):
        point = fit.at(age=age, sex="f").at_threshold(np.exp(0.05 * age + 0.8))
        assert point.specificity.estimate == pytest.approx(ndtr(0.8), abs=0.03)
        assert point.sensitivity.estimate == pytest.approx(ndtr(shift(age) - 0.8), abs=0.04)
        assert point.rule.endswith(f"at age = {age}, sex = F")
    usual = fit.best_threshold(specificity=0.9)
    assert "at age = 60" in usual.rule
    assert np.log(usual.threshold.estimate) == pytest.approx(3 + ndtri(0.9), abs=0.12)


def test_an_averaged_sensitivity_is_not_given_as_one_subjects(fit):
    for curve, free in ((fit, "age, sex"), (fit.at(sex="F"), "age")):
        point = curve.best_threshold(specificity=0.9)
        assert point.rule.endswith(f", and at the same specificity for other values of {free}")
        assert f"an average over the affected subjects' {free}." in point.notes[-1]
    assert "average" not in str(fit.at(age=60, sex="F").best_threshold(specificity=0.9))


def test_a_curve_keeps_its_setting(fit, tmp_path):
    old, both = fit.at(age=75), fit.at(age=75, sex="F")
    old.save(tmp_path / "old.nc")
    for curve in (old, pr.load(tmp_path / "old.nc"), pickle.loads(pickle.dumps(old))):
        assert curve.at(sex="F").auc() == both.auc()
    pd.testing.assert_frame_equal(old.auc_by("sex"), fit.auc_by("sex", at={"age": 75}))
    pd.testing.assert_frame_equal(old.auc_by("age", [40]), fit.auc_by("age", [40]))
    caption = old.plot("auc", covariate="sex").labels.caption
    assert "At age = 75." in caption
    assert "Other covariates" not in caption
    assert both.at(age=40).scope.condition == "at age = 40, sex = F"
    assert both.adjusted().auc() == fit.auc()


def test_effects_are_in_the_covariates_own_units(fit):
    effects = fit.effects()["estimate"]
    assert effects["reference location", "age"] == pytest.approx(0.05, abs=0.004)
    assert effects["separation", "age"] == pytest.approx(0.02 / np.sqrt(2), abs=0.003)


def test_skewed_errors_with_the_lower_direction():
    data = study(40, lambda age: 0 * age)
    errors = stats.expon.ppf(ndtr(data["y"] - 0.05 * data["age"]))
    data["y"] = -(0.05 * data["age"] + errors * np.where(data["status"], 3, 1))
    fit = pr.fit("status", "y", data, covariates="age", direction="lower", seed=1)
    np.testing.assert_allclose(fit.auc_by(values=[35, 75])["estimate"], 0.75, atol=0.02)
    point = fit.at(age=40).at_threshold(-3.5)
    assert point.specificity.estimate == pytest.approx(stats.expon.cdf(1.5), abs=0.03)
    assert fit.effects()["upper"]["reference location", "age"] < 0


def test_grades_and_counts_give_the_latent_curve():
    data = study(100)
    data["y"] = pd.cut(data["y"], [-np.inf, 2, 3, 4, 5, np.inf], labels=list("ABCDE"))
    table = data.value_counts(["status", "age", "y"]).reset_index()
    fit = pr.fit("status", "y", table, covariates="age", counts="count", model="binormal", seed=1)
    at = fit.at(age=60)
    assert at.auc().estimate == pytest.approx(ndtr(shift(60) / np.sqrt(2)), abs=0.01)
    assert at.at_threshold("D").specificity.estimate == pytest.approx(ndtr(1), abs=0.01)


@pytest.mark.parametrize("limits", [(1.3, np.inf), (0.5, np.inf), (-np.inf, -0.3)])
def test_a_detection_limit_gives_the_plain_default_s_auc(limits):
    rng, status = np.random.default_rng(4), np.repeat([0, 1], 300)
    y = rng.normal(1.2 * status).clip(*limits)
    data = pd.DataFrame({"status": status, "age": rng.uniform(20, 80, 600), "y": y})
    fit = pr.fit("status", "y", data, covariates="age", seed=1)
    assert fit.auc().estimate == pytest.approx(pr.fit(status, y).auc().estimate, abs=0.01)
    assert "ties get half credit" in " ".join(fit.at(age=40).notes)


def test_ties_get_half_credit_where_they_fall_at_each_age(tmp_path):
    data = study(100).eval("y = y.clip(4)")
    pr.fit("status", "y", data, covariates="age", seed=1).save(tmp_path / "tied.nc")
    fit = pr.load(tmp_path / "tied.nc")
    by_age = {
        age: pr.fit("status", "y", rows, model="empirical").auc().estimate
        for age, rows in data.query("age in [30, 50, 60, 70, 80]").groupby("age")
    }
    found = fit.auc_by(values=list(by_age))["estimate"]
    np.testing.assert_allclose(found, list(by_age.values()), atol=0.015)
    adjusted = data.query("status == 1")["age"].map(by_age).mean()
    assert fit.auc().estimate == pytest.approx(adjusted, abs=0.01)


def test_a_large_sample_gives_a_binormal_truth_at_every_age():
    fit = pr.fit("status", "y", study(400), covariates="age", model="spcn", seed=1)
    ages = np.array([30, 50, 70])
    found = fit.auc_by(values=ages)["estimate"]
    np.testing.assert_allclose(found, ndtr(shift(ages) / np.sqrt(2)), atol=0.005)


@pytest.mark.parametrize("shift", [lambda age: 0 * age, lambda age: 0.04 * (age - 30)])
def test_auto_assumes_no_shape_where_the_marker_is_useless(shift):
    fit = pr.fit("status", "y", study(20, shift), covariates="age", seed=1)
    useless = fit.at(age=30).auc()
    assert fit.model == "mixture"
    assert useless.lower < 0.5 < useless.upper


def test_a_concave_model_warns_if_only_age_makes_the_marker_look_good():
    with pytest.warns(pr.ModelWarning, match="After adjustment"):
        pr.fit("status", "y", study(10, lambda age: -0.5), covariates="age", model="pcn", seed=1)


def test_ordered_curves_are_concave_and_ordered_in_every_draw(staged):
    fit = pr.fit("status", "y", staged, ordered="stage", seed=1)
    curves = {stage: fit.at(stage=stage) for stage in ("I", "II", "III")}
    for curve in curves.values():
        assert_concave(curve)
    assert (np.diff([curve.draws.tpr for curve in curves.values()], axis=0) >= -1e-11).all()
    assert (pr.compare_fits(curves, seed=1)["prob_greater"] == 0).all()
    assert fit.plot("auc").data["value"].tolist() == list(curves)
    assert not fit.check().model_contradicted


def test_levels_given_backwards_are_warned_of_and_noted(staged):
    backwards = staged.assign(
        stage=-staged["stage"].cat.codes, y=staged["y"] + (staged["stage"] == "III")
    )
    with pytest.warns(pr.ModelWarning, match="Are the levels reversed") as caught:
        fit = pr.fit("status", "y", backwards, ordered="stage", model="binormal", seed=1)
    assert set(fit.at(stage=-1).notes) & {str(each.message) for each in caught}


def test_values_of_covariates_are_checked(fit):
    with pytest.warns(pr.DataWarning, match="cover only 30 to 80"):
        assert "extrapolation" in str(fit.at(age=25))
    cases = {"The levels are 'F', 'M'": {"sex": "X"}, "no covariate": {"bmi": 1}}
    for message, setting in (cases | {"finite number": {"age": np.nan}}).items():
        with pytest.raises(pr.DataError, match=message):
            fit.at(**setting)


def test_every_verb_works(fit, tmp_path):
    at = fit.at(age=60)
    assert at.summary().notna().all(axis=None)
    assert at.threshold_curve()["sensitivity"].is_monotonic_decreasing
    assert at.diagnostics().index[0] == "auc"
    assert "location" in at.to_arviz()["posterior"]
    assert not at.check().model_contradicted
    page = at.report(tmp_path / "report.html").read_text("utf-8")
    assert "at age = 60, adjusted for sex" in page
    assert "reference location" in page


def test_saved_fits_give_the_same_curves(fit, tmp_path):
    fit.at(age=40).save(tmp_path / "fit.nc")
    for copy in (pr.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(fit.at(age=40)))):
        assert str(copy) == str(fit.at(age=40))
        assert copy.at(age=70, sex="M").auc() == fit.at(age=70, sex="M").auc()
        pd.testing.assert_frame_equal(copy.effects(), fit.effects())


def test_a_saved_formula_is_checked_again(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    with h5netcdf.File(tmp_path / "fit.nc", "a") as file:
        attributes = file["curves/0/sample/study/covariates"].attrs
        attributes["fields"] = attributes["fields"].replace("C(sex)", "print(sex)")
    with pytest.raises(pr.DataError, match="something else"):
        pr.load(tmp_path / "fit.nc").at(age=50)


def test_the_command_line(staged, tmp_path):
    staged.assign(age=np.arange(170) % 40).to_csv(tmp_path / "study.csv", index=False)
    arguments = (
        "--status status --marker y --covariates age --ordered stage --levels none,I,II,III "
        "--at age=20 --at stage=III --seed 1 --json"
    )
    result = CliRunner().invoke(fit_command, [str(tmp_path / "study.csv"), *arguments.split()])
    found = json.loads(result.stdout)
    assert found["condition"] == "at age = 20, stage = III"
    assert found["auc"]["lower"] < ndtr(np.sqrt(2)) < found["auc"]["upper"]
    assert [row["level"] for row in found["auc_by_level"]] == ["I", "II", "III"]
    assert found["effects"][0]["term"] == "age"


def test_curves_of_one_posterior_share_a_file_and_stay_paired(fit, tmp_path):
    curves = {"40": fit.at(age=40), "70": fit.at(age=70)}
    storage.save(tmp_path / "two.nc", "curves", [each.posterior for each in curves.values()])
    copies = [pr.RocFit(each) for each in storage.read(tmp_path / "two.nc")[1]]
    assert copies[0].draws.parameters is copies[1].draws.parameters
    pd.testing.assert_frame_equal(
        pr.compare_fits(dict(zip(curves, copies, strict=True)), seed=1),
        pr.compare_fits(curves, seed=1),
    )


def test_an_edit_reaches_the_check_and_is_announced_on_loading(data, tmp_path):
    path = pr.stan.export("covariates", tmp_path)
    edit = "standardised = -"
    path.write_text(path.read_text("utf-8").replace("standardised = ", edit), "utf-8")
    fit = pr.fit("status", "y", data, covariates="age", model="binormal", stan_file=path, seed=1)
    assert fit.check().model_contradicted
    fit.save(tmp_path / "fit.nc")
    with pytest.warns(UserWarning, match="not one of this package's"):
        pr.load(tmp_path / "fit.nc")
