"""Files of every released format must load for ever. Never write them again."""

import json
from pathlib import Path

import pytest

import pyroc_stan as pr

pytestmark = pytest.mark.filterwarnings("error:.*not one of this package")
FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_of_format_1_gives_the_numbers_that_it_gave_when_saved(name):
    fit = pr.load(FOLDER / f"{name}.nc")
    found = [*fit.auc().to_dict().values(), fit.partial_auc((0, 0.2)).estimate]
    assert found == pytest.approx(EXPECTED[name], abs=1e-12)
    assert fit.at_threshold(37).table["affected"].tolist() == [68, 22]
    assert "ca199" in str(fit)


def test_a_covariate_fit_of_format_1_still_gives_its_curves():
    fit = pr.load(FOLDER / "covariates.nc")
    assert fit.auc().estimate == pytest.approx(0.7686916895438001, abs=1e-12)
    assert fit.at(age=40).auc().estimate == pytest.approx(0.763459, abs=1e-4)


def test_a_fit_of_format_2_keeps_its_straight_lines():
    fit = pr.load(FOLDER.with_name("format_2") / "tied.nc")
    assert fit.auc().estimate == pytest.approx(0.6972290539501332, abs=1e-12)
    assert fit.at(age=40).auc().estimate == pytest.approx(0.697798, abs=1e-4)


def test_every_kind_of_format_3_gives_the_numbers_that_it_gave_when_saved():
    saved = {path.stem: pr.load(path) for path in FOLDER.with_name("format_3").glob("*.nc")}
    assert saved["covariates"].auc().estimate == pytest.approx(0.739193575)
    assert saved["covariates"].at(age=40).auc().estimate == pytest.approx(0.737521, abs=1e-4)
    assert saved["slack"].auc().estimate == pytest.approx(0.763781687)
    assert saved["slack"].at(age=40).auc().estimate == pytest.approx(0.738665, abs=1e-4)
    assert saved["weights"].auc().estimate == pytest.approx(0.859983042)
    assert saved["follow_up"].auc().estimate == pytest.approx(0.849646935)
    assert saved["follow_up"].at(horizon=365).auc().estimate == pytest.approx(0.822981100)
    assert saved["markers"].compare()["difference"].item() == pytest.approx(0.151067061)
    assert saved["readers"].compare()["or_se"].item() == pytest.approx(0.121354786)
