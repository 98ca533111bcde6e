"""The figures in docs/covariates.md.

    python benchmarks/covariates.py coverage RESULTS.csv [CELL ...] [--replicates N]
    python benchmarks/covariates.py confounded | irrelevant | ordered [--replicates N]
    python benchmarks/covariates.py jags

Simulated fits run one chain of 400 draws. `jags` needs JAGS on the PATH.
"""

import argparse
import os
import subprocess
import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import ndtr, ndtri

import pyroc_stan as pr

QUICK = {"chains": 1, "draws": 400, "warmup": 75, "adapt_delta": 0.8}
GROUP = 200
STATUS = np.repeat([0, 1], GROUP)
AGES = (30, 50, 70)
ERRORS = {"normal": stats.norm(), "skewed": stats.gamma(2, -np.sqrt(2), np.sqrt(0.5))}
AFFECTED_AGE = stats.beta(2, 1.2, 20, 60)  # mean 57.5; the unaffected group is uniform on 20 to 80
AFFECTED_SD = 1.2


def shift(age):
    return 1.2 + 0.02 * (age - 50)


def simulate(errors, n, rng):
    """Age raises the marker in both groups, the affected are older, and the AUC rises with age."""
    status = np.repeat([0, 1], n)
    age = np.append(rng.uniform(20, 80, n), AFFECTED_AGE.rvs(n, rng))
    noise = np.where(status, AFFECTED_SD, 1) * errors.rvs(2 * n, rng)
    return pd.DataFrame(
        {"status": status, "age": age, "y": 0.04 * age + status * shift(age) + noise}
    )


def linear(errors, rng):
    """The truth at three ages, and averaged over the affected."""
    grid = np.arange(0.5, 500) / 500

    def area(age):
        return errors.cdf(shift(age)[:, None] + AFFECTED_SD * errors.ppf(grid)).mean(axis=1)

    truth = [*area(np.array(AGES)), area(AFFECTED_AGE.ppf(grid)).mean()]
    return simulate(errors, GROUP, rng).rename(columns={"age": "x"}), AGES, truth


def skewed_covariate(rng):
    """The marker follows the log of a lognormal covariate, and the AUC is 0.7 everywhere."""
    z = rng.normal(STATUS)
    y = 1.2 * z + rng.normal(0.74 * STATUS)
    data = pd.DataFrame({"status": STATUS, "x": np.exp(1.3 * z), "y": y})
    return data, (0.5, 2, 10), [ndtr(0.74 / np.sqrt(2))] * 4


def curved(size, rng):
    """The marker is lowest in middle age, and the AUC highest."""

    def separation(age):
        return 1.4 - size * ((age - 50) / 30) ** 2

    age = rng.uniform(20, 80, 2 * GROUP)
    y = rng.normal(0.02 * age + size * ((age - 50) / 30) ** 2 + STATUS * separation(age))
    every = ndtr(separation(np.linspace(20.03, 79.97, 1000)) / np.sqrt(2))
    truth = [*ndtr(separation(np.array(AGES)) / np.sqrt(2)), every.mean()]
    return pd.DataFrame({"status": STATUS, "x": age, "y": y}), AGES, truth


def reversed_level(rng):
    """At a site with 3% of each group, the marker runs the other way."""
    site = np.where(np.arange(2 * GROUP) % 100 < 3, "B", "A")
    y = rng.normal(STATUS * np.where(site == "A", 1.8, -1))
    areas = ndtr(np.array([1.8, -1]) / np.sqrt(2))
    data = pd.DataFrame({"status": STATUS, "x": site, "y": y})
    return data, ("A", "B"), [*areas, areas @ [0.97, 0.03]]


def sharp(shifts, rng):
    """Age raises the marker in both groups. Each affected subject has one of these shifts too."""
    age = rng.uniform(20, 80, 2 * GROUP)
    y = rng.normal(0.02 * age + STATUS * rng.choice(shifts, 2 * GROUP))
    truth = ndtr(np.array(shifts) / np.sqrt(2)).mean()
    return pd.DataFrame({"status": STATUS, "x": age, "y": y}), AGES, [truth] * 4


def clustered(correlation, rng):
    """50 subjects a group with 1 to 6 rows each, a year apart."""
    subject = np.repeat(np.arange(100), rng.integers(1, 7, 100))
    status, visit = subject // 50, np.arange(len(subject)) - np.searchsorted(subject, subject)
    age = rng.uniform(20, 75, 100)[subject] + visit
    noise = np.sqrt(correlation) * rng.normal(size=100)[subject]
    noise += np.sqrt(1 - correlation) * rng.normal(size=len(subject))
    y = 0.04 * age + status * shift(age) + noise
    visits = np.concatenate([np.arange(rows) for rows in range(1, 7)])
    every = ndtr(shift(np.linspace(20.055, 74.945, 500)[:, None] + visits) / np.sqrt(2))
    truth = [*ndtr(shift(np.array(AGES)) / np.sqrt(2)), every.mean()]
    return pd.DataFrame({"status": status, "x": age, "y": y, "id": subject}), AGES, truth


CELLS = {
    "normal": partial(linear, ERRORS["normal"]),
    "skewed-errors": partial(linear, ERRORS["skewed"]),
    "skewed-covariate": skewed_covariate,
    "curved": partial(curved, 1.2),
    "reversed": reversed_level,
    "clusters-0.2": partial(clustered, 0.2),
    "clusters-0.8": partial(clustered, 0.8),
    "slightly-curved": partial(curved, 0.5),
    "half-missed": partial(sharp, [0, 4]),
    "nearly-perfect": partial(sharp, [3.3]),
}


def coverage_replicate(name, seed):
    data, values, truth = CELLS[name](np.random.default_rng([6, list(CELLS).index(name), seed]))
    subject = "id" if "id" in data else None
    fit = pr.fit("status", "y", data, covariates="x", subject=subject, seed=seed, **QUICK)
    table = fit.auc_by(values=values).rename(index=str)
    table.loc["adjusted"] = fit.auc().to_dict()
    return table.assign(
        cell=name,
        seed=seed,
        truth=truth,
        concave=fit.method.concave,
        bent=fit.sample.study.covariates.formula != "x",
        warned=any("does not follow" in note for note in fit.notes),
    )


def coverage(replicates, file, *names):
    """Add the replicates that `file` lacks, then give the figures of all that it holds."""
    file = Path(file)
    done = set(pd.read_csv(file).set_index(["cell", "seed"]).index) if file.exists() else set()
    for seed, name in product(range(replicates or 0), names or CELLS):
        if (name, seed) not in done:
            coverage_replicate(name, seed).to_csv(file, mode="a", header=not file.exists())
    rows = pd.read_csv(file).eval(
        """bias = estimate - truth
        width = upper - lower
        coverage = lower <= truth <= upper"""
    )
    shown = ["truth", "bias", "width", "coverage"]
    print(rows.groupby(["cell", "x"], sort=False)[shown].mean().round(4).to_string())
    cells = rows.groupby("cell")[["coverage", "concave", "bent", "warned"]].mean()
    print(cells.assign(replicates=rows.groupby("cell")["seed"].nunique()).round(4).to_string())


def confounded(replicates):
    """The affected are 15 years older, and at any one age the AUC is 0.7."""
    status, rows = np.repeat([0, 1], 200), []
    for seed in range(replicates or 30):
        rng = np.random.default_rng([4, seed])
        age = rng.normal(45 + 15 * status, 10)
        y = np.exp(rng.normal(0.06 * age + np.sqrt(2) * ndtri(0.7) * status))
        data = pd.DataFrame({"status": status, "age": age, "y": y})
        auc = pr.fit("status", "y", data, covariates="age", seed=seed, **QUICK).auc()
        pooled = pr.fit("status", "y", data, model="empirical").auc().estimate
        rows.append((pooled, auc.estimate, auc.lower <= 0.7 <= auc.upper))
    table = pd.DataFrame(rows, columns=["pooled", "adjusted", "coverage"])
    print(table.agg(["mean", "sem"]).round(3))


def irrelevant(replicates):
    differences = []
    for seed in range(replicates or 20):
        rng = np.random.default_rng([2, seed])
        status = np.repeat([0, 1], 200)
        y = np.exp(rng.normal(1.1 * status, 1 + 0.2 * status))
        data = pd.DataFrame({"status": status, "age": rng.uniform(20, 80, 400), "y": y})
        adjusted, plain = (
            pr.fit("status", "y", data, covariates=formula, seed=seed, **QUICK).auc().estimate
            for formula in ("age", None)
        )
        differences.append(adjusted - plain)
    size = np.abs(differences)
    print(f"adjusted - plain: mean {np.mean(differences):.4f}, mean size {size.mean():.4f}")
    print(f"largest {size.max():.4f}; within 0.01 in {(size < 0.01).sum()} of {len(size)}")


def ordered(replicates):
    """Three stages of 30 and 100 unaffected subjects, with binormal curves."""
    fpr, errors = np.arange(0.5, 200) / 200, []
    stage = np.repeat([0, 1, 2, 3], [100, 30, 30, 30])
    means = np.sqrt(2) * ndtri([0.5, 0.7, 0.78, 0.86])
    for seed in range(replicates or 40):
        y = np.random.default_rng([3, seed]).normal(means[stage])
        data = pd.DataFrame({"status": stage > 0, "stage": stage, "y": y})
        joint = pr.fit("status", "y", data, ordered="stage", seed=seed, **QUICK)
        for level in (1, 2, 3):
            part = data[data["stage"].isin([0, level])]
            fits = {"ordered": joint.at(stage=level)} | {
                f"separate {model}": pr.fit("status", "y", part, model=model, seed=seed, **QUICK)
                for model in ("auto", "spcn")
            }
            truth = ndtr(means[level] + ndtri(fpr))
            errors.append(
                {"seed": seed, "stage": level}
                | {name: np.mean((f.curve(fpr)["tpr"] - truth) ** 2) for name, f in fits.items()}
            )
    table = 1000 * pd.DataFrame(errors).set_index(["seed", "stage"])
    print("EMSE x 1000", table.groupby("stage").mean().round(2), table.mean().round(2), sep="\n")
    each = table.groupby("seed").mean()
    print("gain", each.sub(each["ordered"], axis=0).agg(["mean", "sem"]).round(2), sep="\n")


# The latent-w formulation: given its w, an affected subject is an unaffected subject from the top
# share w. It has the easier task, since it is told that the unaffected group is normal.
JAGS_MODEL = """model {
  for (i in 1:n) {
    y0[i] ~ dnorm(a[1] + a[2] * x0[i], tau)
    probit_w[i] ~ dnorm(b[1] + b[2] * x1[i], precision)
    mean1[i] <- a[1] + a[2] * x1[i]
    y1[i] ~ dnorm(mean1[i], tau) T(mean1[i] - probit_w[i] / sqrt(tau), )
  }
  for (k in 1:2) {
    a[k] ~ dnorm(0, 0.01)
    b[k] ~ dnorm(0, 0.01)
  }
  tau ~ dgamma(0.01, 0.01)
  precision ~ dgamma(0.01, 0.01)
  auc <- 1 - phi(b[1] / sqrt(1 + 1 / precision)) / 2
}"""
JAGS_SCRIPT = """model in model.bug
data in data.R
compile, nchains(1)
parameters in start.R
initialize
update 1000
monitor auc
update 9000
coda *
exit
"""


def jags_draws(data):
    """Return draws of the AUC at age 50."""

    def dump(values):
        return "".join(
            f'"{k}" <- c({", ".join(map(str, np.ravel(v)))})\n' for k, v in values.items()
        )

    values = {"n": len(data) // 2}
    for status, rows in data.groupby("status"):
        values |= {f"y{status}": rows["y"], f"x{status}": (rows["age"] - 50) / 17}
    residual = values["y1"] - 2 - 0.68 * values["x1"]
    start = {"a": [2, 0.68], "b": [0, 0], "tau": 1, "precision": 1, "probit_w": 0.7 - residual}
    generator = '".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- 1\n'
    files = {"model.bug": JAGS_MODEL, "run": JAGS_SCRIPT, "data.R": dump(values)}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (files | {"start.R": dump(start) + generator}).items():
            Path(folder, name).write_text(text)
        subprocess.run(["jags", "run"], cwd=folder, check=True, capture_output=True)
        return np.loadtxt(Path(folder, "CODAchain1.txt"))[None, :, 1]


def timed(function, *args, **options):
    start = sum(os.times()[:4])
    return function(*args, **options), sum(os.times()[:4]) - start


def jags(_):
    from arviz_stats.base import array_stats

    def stan_draws(data, **options):
        fit = pr.fit("status", "y", data, covariates="age", seed=1, **options)
        return fit.at(age=50).auc().draws

    data = simulate(ERRORS["normal"], 500, np.random.default_rng(5))
    stan_draws(data.iloc[::10], chains=1, draws=20)  # imports
    runs = {"JAGS": timed(jags_draws, data)}
    runs |= {model: timed(stan_draws, data, model=model) for model in ("pcn", "auto")}
    for name, (draws, seconds) in runs.items():
        ess = array_stats.ess(draws, method="bulk")
        print(f"{name}: AUC {draws.mean():.3f}, ESS {ess:.0f} in {seconds:.1f} CPU s", end=", ")
        print(f"{ess / seconds:.2f} a second", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, confounded, irrelevant, ordered, jags)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--replicates", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # one short chain always draws a warning
    parts[arguments.part](arguments.replicates, *arguments.cases)
