"""Both engines, on a toy: mu ~ N(mean y, 1 / n), z ~ N(centre, 1) and rate ~ Gamma(5, 2)."""

import asyncio
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from pyroc_stan.core.errors import StanError
from pyroc_stan.engine import run
from pyroc_stan.engine.cores import one_core, usable_cores
from pyroc_stan.engine.interface import Nuts
from pyroc_stan.stan import Program

TOY = Program.from_file(Path(__file__).with_name("toy.stan"))
CENTRE = np.arange(6.0).reshape(2, 3)
DATA = {"n": 4, "y": np.array([0.0, 1, 3, 4]), "centre": CENTRE}


@pytest.fixture(
    scope="module", params=["stanli", pytest.param("cmdstan", marks=pytest.mark.cmdstan)]
)
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def draws(engine):
    return run.sample(TOY, DATA, seed=1, engine=engine)


def short(seed=1, engine="stanli", data=DATA, **options):
    return run.sample(TOY, data, seed=seed, engine=engine, draws=20, warmup=50, **options)


def test_sample_finds_the_posterior(draws):
    assert draws["lp__"].shape == (4, 1000)
    assert draws["z"].shape == (4, 1000, 2, 3)
    assert draws["mu"].mean() == pytest.approx(2, abs=0.03)
    assert draws["mu"].std() == pytest.approx(0.5, abs=0.03)
    assert draws["rate"].mean() == pytest.approx(2.5, abs=0.08)
    assert_allclose(draws["z"].mean((0, 1)), CENTRE, atol=0.06)
    assert len({tuple(chain) for chain in draws["mu"]}) == 4


def test_later_batches_continue_the_chains(engine):
    far = DATA | {"y": DATA["y"] + 30}
    chains = run.load(TOY, far, seed=1, engine=engine).sample(Nuts(warmup=200))
    first, second = chains(30), chains(50)
    assert second["mu"].shape == (4, 50)
    assert_allclose(second["mu"][:, 0], 32, atol=2.5)
    assert_allclose(second["stepsize__"][:, 0], first["stepsize__"][:, 0], rtol=1e-5)
    assert not np.isin(second["mu"][:, 5:], first["mu"]).any()


@pytest.mark.parametrize("warmup", [230, 234, 240, 250])
def test_any_length_of_warmup_tunes_the_sampler(engine, warmup):
    narrow = {"n": 400, "y": np.zeros(400), "centre": CENTRE}
    result = run.sample(TOY, narrow, seed=1, engine=engine, warmup=warmup, draws=100)
    assert result["stepsize__"].min() > 0.3


def test_one_seed_gives_one_result_however_it_is_run(engine):
    expected = short(1, engine)
    with one_core():
        assert usable_cores() == 1
        assert_equal(short(1, engine), expected)
    with ThreadPoolExecutor(8) as pool:
        assert_equal(list(pool.map(short, [1] * 8, [engine] * 8)), [expected] * 8)

    async def notebook_cell():
        return short(1, engine)

    assert_equal(asyncio.run(notebook_cell()), expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_process_gives_the_same_result():
    expected = short()
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    options = {"seed": 1, "draws": 20, "warmup": 50, "engine": "stanli"}
    with ProcessPoolExecutor(1, context) as pool:
        assert_equal(pool.submit(run.sample, TOY, DATA, **options).result(), expected)


def test_all_32_bits_of_the_seed_count(engine):
    seeds = [0, 1, 2**31, 2**31 + 1, np.uint32(2**32 - 1)]
    assert len({short(seed, engine, chains=1)["mu"].sum() for seed in seeds}) == len(seeds)


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": 2**32}, {"seed": 1.5}, {"engine": "c"}])
def test_bad_options_raise(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        short(**options)


def test_the_maximum_and_its_normal_approximation_leave_out_the_jacobian(engine):
    toy = run.load(TOY, DATA, seed=1, engine=engine)
    mode = toy.optimize()
    assert mode["rate"].item() == pytest.approx(2, abs=1e-4)  # with it, 2.5
    assert_allclose(mode["z"], CENTRE[None, None], atol=1e-4)
    assert_equal(mode["offsets"], mode["z"] - CENTRE)
    result = toy.laplace(mode, 4000)
    assert result["mu"].shape == (1, 4000)
    assert result["mu"].std() == pytest.approx(0.5, abs=0.02)
    assert np.log(result["rate"]).std() == pytest.approx(0.5, abs=0.02)
    assert_allclose(result["z"].mean((0, 1)), CENTRE, atol=0.06)


def test_generate_applies_new_data_to_old_draws(draws, engine):
    result = run.load(TOY, DATA | {"centre": -CENTRE}, seed=1, engine=engine).generate(draws)
    assert set(result) == {"offsets", "residuals", "root"}
    assert_allclose(result["offsets"], draws["z"] + CENTRE, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "words", "line"),
    [
        ({"centre": CENTRE.T}, "mismatch in dimension", 5),
        ({"y": [np.nan] * 4}, "Random variable.* is nan", 14),
        ({"n": 2, "y": [-1, 1]}, "NaN for root", 21),
        ({"n": 1, "y": [0]}, "no residual from one value", 23),
    ],
)
def test_a_failure_carries_stans_message_and_the_line(engine, change, words, line):
    with pytest.raises(StanError, match=words) as caught:
        short(1, engine, DATA | change)
    assert f"line {line}" in str(caught.value)
    assert "toy.stan" in str(caught.value)
    assert len(str(caught.value).splitlines()) < 10


def test_runs_are_silent_and_leave_nothing_behind(draws, engine, tmp_path, monkeypatch, capfd):
    # CmdStan takes a comma in a path for a list of files.
    folder = tmp_path / ("temporary files, é" if engine == "stanli" else "temporary files é")
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(folder)
    toy = run.load(TOY, DATA, seed=1, engine=engine)
    toy.generate(short(1, engine))
    toy.laplace(toy.optimize(), 10)
    with pytest.raises(StanError):
        short(1, engine, {})
    assert list(folder.iterdir()) == []
    assert capfd.readouterr() == ("", "")
