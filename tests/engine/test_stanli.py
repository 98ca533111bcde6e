"""What the default engine adds to stanli: lines in errors, a warm-up, and CmdStan's takeover."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyroc_stan.core.errors import StanError
from pyroc_stan.engine import run
from pyroc_stan.engine.interface import Nuts
from pyroc_stan.engine.warmup import inverse_metric
from pyroc_stan.stan import Program

TEXT = """transformed data { vector[2] y = [1, 2]'; }
parameters { real mu; }
model {
  mu ~ std_normal(); // a comment; with { in it
  for (i in 1 : 2) {
    %s
  }
}
generated quantities {
  real twice = 2 * mu;
  %s
}"""
COMPLEX = ("target += -square(get_real(to_complex(mu, 1)));", "")


def sample(*lines):
    return run.sample(Program("m", {"m.stan": TEXT % lines}), {}, seed=1, warmup=200, draws=500)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (("target += mu * y[i + 1];", ""), "line 6.*index 3 out of bounds"),
        (("target += mu * y[mu > -100 ? 3 : 1];", ""), "line 6.*index out of range"),
        (("y ~ normal(mu, -i);", ""), "line 6.*Scale parameter is -1"),
        (("", "real noise = normal_rng(0, mu);"), "line 11.*Scale parameter"),
        (("", "real third = y[3];"), "line 11.*index 3 out of bounds"),
        (("", "real<lower=0> positive = mu;"), "line 11.*must be greater"),
        (("", "real forgotten;"), r"NaN for forgotten \(line 11\)"),
    ],
)
def test_a_mistake_is_shown_with_its_line(lines, message):
    with pytest.raises(StanError, match=f"(?s){message}"):
        sample(*lines)


@pytest.mark.parametrize("lines", [COMPLEX, ("", "real p = inc_beta(1, 2, inv_logit(mu));")])
def test_a_refusal_with_no_cmdstan_to_take_over_gives_both_causes(lines, home):
    with pytest.raises(StanError, match=r"stanli cannot run m\.stan.*unsupported.*OFFLINE"):
        sample(*lines)


@pytest.mark.cmdstan
def test_cmdstan_takes_over_and_says_so(capsys):
    assert sample(*COMPLEX)["mu"].var() == pytest.approx(1 / 5, rel=0.2)
    assert "so CmdStan takes over" in capsys.readouterr().err


def test_eight_threads_can_each_bring_a_new_program():
    edits = [(f"target += {shift} * mu;", "") for shift in range(8)]
    with ThreadPoolExecutor(8) as pool:
        means = [draws["mu"].mean() for draws in pool.map(lambda lines: sample(*lines), edits)]
    assert means == pytest.approx(2 * np.arange(8), abs=0.15)


def test_the_environment_sets_the_default_engine(monkeypatch):
    monkeypatch.setenv("PYROC_STAN_ENGINE", "cmdstan")
    assert (run.engine_name(), run.engine_name("stanli")) == ("cmdstan", "stanli")
    monkeypatch.setenv("PYROC_STAN_ENGINE", "rstan")
    with pytest.raises(ValueError, match="PYROC_STAN_ENGINE must be one of"):
        run.engine_name()


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000))
def test_the_metric_of_a_normal_is_found_from_draws_that_have_not_spread_out(seed):
    rng = np.random.default_rng(seed)
    scale = np.exp(rng.normal(0, 3, 4))
    points = rng.normal(5, 1, (400, 4)) * scale
    many, scales = np.tile(points[:5], 30), np.tile(scale, 30)
    assert inverse_metric(many, -many / scales**2) == pytest.approx(scales**2)
    correlation = 0.4 + 0.6 * np.eye(4)
    gradients = -points @ np.linalg.inv(correlation * np.outer(scale, scale))
    found = inverse_metric(points, gradients) / np.outer(scale, scale)
    assert found == pytest.approx(correlation, abs=0.02)


def test_a_second_warmup_goes_on_from_the_first_with_smaller_steps():
    text = "parameters { vector[20] x; } model { x ~ normal(1000, 0.01); }"
    engine = run.load(Program("far", {"far.stan": text}), {}, seed=1)
    first = engine.sample(Nuts(warmup=400))(100)
    second = engine.sample(Nuts(warmup=60, adapt_delta=0.99))(300)  # too short to get there
    assert second["x"].mean() == pytest.approx(1000, abs=0.001)
    assert second["x"].std() == pytest.approx(0.01, rel=0.05)
    assert second["stepsize__"].mean() < 0.5 * first["stepsize__"].mean()


def test_generated_quantities_may_fail_before_the_chains_have_settled():
    text = """parameters { real x; } model { x ~ normal(300, 1); }
    generated quantities { real<lower=290> copy = x; }"""
    draws = run.sample(Program("late", {"late.stan": text}), {}, seed=1, warmup=200, draws=200)
    assert np.array_equal(draws["copy"], draws["x"])
    assert draws["x"].mean() == pytest.approx(300, abs=0.3)
