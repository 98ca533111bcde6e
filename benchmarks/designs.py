"""Coverage under sampling weights, partial verification, censoring and clustering.

    python benchmarks/designs.py results.jsonl [--replicates 200] [--model auto] [--cells ...]

Each replicate is appended to the file as it ends, and those already there are not run again.
"""

import argparse
import json
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

import pyroc_stan as pr

HORIZON = 1.0
POPULATION = 4_000_000  # for the true values


def diagnostic(rng, n, prevalence):
    """Two correlated, skewed markers. The first is the better."""
    ill = rng.random(n) < prevalence
    shared, first, second = rng.normal(size=(3, n))
    x = (shared + first) / np.sqrt(2) * np.where(ill, 1.15, 1) + 1.3 * ill
    z = (shared + second) / np.sqrt(2) + 0.85 * ill
    return pd.DataFrame({"status": ill * 1.0, "x": np.exp(x), "z": np.exp(z), "score": x})


def informative_weights(rng, whole=False):
    """Weights run from 1 to 20. High values are oversampled, the more so among the affected."""
    data = diagnostic(rng, POPULATION if whole else 2000, 0.15)
    if whole:
        return data
    data["w"] = 20 ** ndtr(0.8 - data["score"] * np.where(data["status"], 1, 0.2))
    return data[rng.random(len(data)) < 0.8 / data["w"]], {"weights": "w"}


def verification(rng, whole=False):
    """Of 800, 30% are verified, mostly at high values of both markers."""
    data = diagnostic(rng, POPULATION if whole else 800, 0.25)
    if whole:
        return data
    chance = expit(0.8 * data["score"] + 0.6 * np.log(data["z"]) - 1.55)
    data.loc[rng.random(len(data)) > chance, "status"] = np.nan
    return data, {"verification": "log(x) + log(z)"}


def cohort(rng, whole=False, *, n=400, rate=0.25, loss=0.0, rival=0.0, by_age=0.0):
    """Proportional hazards. Age raises the hazard and both markers."""
    n = POPULATION if whole else n
    age, shared, own = rng.normal(size=(3, n))
    x = 0.6 * age + 0.8 * shared
    time = rng.exponential(1 / (rate * np.exp(0.9 * x + 0.3 * age)))
    other = rng.exponential(1 / (rival * np.exp(0.5 * x))) if rival else np.inf
    data = pd.DataFrame({"x": np.exp(x), "z": np.exp(0.7 * x + 0.71 * own), "age": age})
    if whole:
        return data.assign(status=(time <= np.minimum(other, HORIZON)) * 1.0)
    lost = np.minimum(rng.exponential(1 / (loss * np.exp(by_age * age))), 3 * HORIZON)
    ends = np.array(np.broadcast_arrays(lost, time, other))
    design = {"time": "time", "horizon": HORIZON}
    design |= {"competing": 2} if rival else {}
    design |= {"censoring": "age"} if by_age else {}
    return data.assign(time=ends.min(axis=0), status=ends.argmin(axis=0)), design


def case_cohort(rng, whole=False):
    """Everyone with an event in three horizons, and 8% of the rest of 3,000."""
    if whole:
        return cohort(rng, whole, rate=0.02)
    data, design = cohort(rng, n=3000, rate=0.02, loss=0.2)
    data["w"] = np.where(data["status"] == 1, 1, 12.5)
    return data[rng.random(len(data)) < 1 / data["w"]], design | {"weights": "w"}


def clusters(rng, whole=False, *, icc):
    """Fifty subjects a group, with 1 to 6 rows each."""
    subjects = POPULATION // 4 if whole else 100
    subject = np.repeat(np.arange(subjects), rng.integers(1, 7, subjects))
    ill = subject % 2

    def noise():
        own = rng.normal(size=len(subject))
        return np.sqrt(icc) * rng.normal(size=subjects)[subject] + np.sqrt(1 - icc) * own

    first = noise()
    x, z = first + np.sqrt(2) * ndtri(0.8) * ill, 0.5 * first + 0.866 * noise() + 0.85 * ill
    data = pd.DataFrame({"status": ill, "x": np.exp(x), "z": np.exp(z), "unit": subject})
    return data if whole else (data, {"subject": "unit"})


CELLS = {
    "weights": informative_weights,
    "case-cohort": case_cohort,
    "verified-30": verification,
    "censored-20": partial(cohort, loss=0.27),
    "censored-60": partial(cohort, loss=1.2),
    "competing": partial(cohort, loss=0.4, rival=0.25),
    "dependent-censoring": partial(cohort, loss=0.45, by_age=0.7),
    "clusters-0.2": partial(clusters, icc=0.2),
    "clusters-0.8": partial(clusters, icc=0.8),
}


@cache
def truth(cell):
    data = CELLS[cell](np.random.default_rng(0), whole=True)
    ill = data["status"].to_numpy() == 1
    places = {}
    for name in "xz":
        values = data[name].to_numpy()
        places[name] = np.searchsorted(np.sort(values[~ill]), np.sort(values[ill])) / np.sum(~ill)
    auc = places["x"].mean()
    return {"auc": auc, "sens": np.mean(places["x"] > 0.9), "diff": auc - places["z"].mean()}


def naive(data, design):
    """Ignore the weights, and leave out whoever has no known status."""
    status = data["status"]
    if "time" in design:
        ended = data["time"] <= HORIZON
        status = (ended & (status == 1)).astype(float).mask(ended & (status == 0))
    return pr.fit(status, data["x"], model="empirical", draws=1)


def replicate(cell, seed, model, paired):
    data, design = CELLS[cell](np.random.default_rng([seed, list(CELLS).index(cell)]))
    sampler = (
        {"draws": 1000} if model == "empirical" else {"chains": 1, "draws": 400, "warmup": 100}
    )
    fit = partial(pr.fit, "status", data=data, seed=seed, **design)
    first = fit(marker="x", model=model, **sampler)
    step, plain = fit(marker="x", model="empirical", draws=1), naive(data, design)
    found = {"auc": first.auc().to_dict(), "sens": first.sensitivity(0.9).to_dict()}
    if paired:
        fits = {"x": first, "z": fit(marker="z", model=model, **sampler)}
        row = pr.compare_fits(fits, seed=seed).iloc[0]
        found["diff"] = {"estimate": row["difference"], **row[["lower", "upper"]]}
    found["auc"] |= {"step": step.auc().estimate, "naive": plain.auc().estimate}
    found["sens"] |= {
        "step": step.sensitivity(0.9).estimate,
        "naive": plain.sensitivity(0.9).estimate,
    }
    about = {"cell": cell, "seed": seed, "model": model, "family": first.model}
    return [about | {"measure": measure} | numbers for measure, numbers in found.items()]


def summary(rows):
    table = pd.DataFrame(rows)
    true = np.array([truth(c)[m] for c, m in zip(table["cell"], table["measure"], strict=True)])
    table["covers"] = (table["lower"] <= true) & (true <= table["upper"])
    table["width"], table["bias"] = table["upper"] - table["lower"], table["estimate"] - true
    table["naive bias"] = table["naive"] - true
    table["error"], table["step error"] = table["bias"] ** 2, (table["step"] - true) ** 2
    columns = ["covers", "width", "bias", "naive bias", "error", "step error"]
    groups = table.groupby(["model", "measure", "cell"], sort=False)
    means = groups[columns].mean().assign(n=groups.size())
    means["width / needed"] = means["width"] / (3.92 * np.sqrt(means["error"]))
    means["error / step"] = means.pop("error") / means.pop("step error")
    return means.sort_index(level=[0, 1], sort_remaining=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=2001)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--cells", nargs="*", default=list(CELLS), choices=list(CELLS))
    parser.add_argument("--unpaired", action="store_true", help="fit the first marker alone")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    given.file.touch()
    rows = [json.loads(line) for line in given.file.read_text().splitlines()]
    done = {(row["cell"], row["seed"], row["model"]) for row in rows}
    for seed in range(given.first_seed, given.first_seed + given.replicates):
        for cell in given.cells:
            if (cell, seed, given.model) not in done:
                rows += (new := replicate(cell, seed, given.model, not given.unpaired))
                with given.file.open("a") as file:
                    file.writelines(json.dumps(row) + "\n" for row in new)
    print(summary(rows).round(3).to_string())


if __name__ == "__main__":
    main()
