"""How often 95% AUC intervals cover the truth.

    python benchmarks/coverage_auc.py concave    # pCN and spCN, by sample size and AUC
    python benchmarks/coverage_auc.py auto       # the default, on nine kinds of marker

The default runs as it does for users. A named model has one chain of 400 draws, to save time.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

import pyroc_stan as pr

SEED = 2027
ONE_CHAIN = {"chains": 1, "draws": 400, "warmup": 75}
SETTINGS = [(n, auc) for auc in (0.75, 0.88) for n in ((50, 100), (200, 200), (50, 50))]


def pcn(auc):
    """probit(W) is normal with SD 1."""
    mu = np.sqrt(2) * ndtri(2 * (1 - auc))

    def sample(rng, n0, n1):
        return rng.normal(size=n0), -ndtri(rng.uniform(0, ndtr(rng.normal(mu, 1, n1))))

    return pr.Scenario(f"pcn {auc}", sample, auc=auc)


def binormal(name, auc, sd=1.0):
    mean = ndtri(auc) * np.hypot(1, sd)

    def sample(rng, n0, n1):
        return rng.normal(size=n0), rng.normal(mean, sd, n1)

    return pr.Scenario(name, sample, auc=auc)


def five_point(mean=1.19, edges=(-0.5, 0.3, 1, 1.7)):
    """The truth is the AUC of the ratings, with ties at half credit."""
    fpr, tpr = (ndtr(shift - np.array([np.inf, *edges[::-1], -np.inf])) for shift in (0, mean))

    def sample(rng, n0, n1):
        return np.digitize(rng.normal(size=n0), edges), np.digitize(rng.normal(mean, 1, n1), edges)

    return pr.Scenario("5-point", sample, auc=np.trapezoid(tpr, fpr))


def concave(run):
    """pCN meets its own curves, and spCN binormal ones, which are not of its form."""
    tables = {}
    for model in ("spcn", "pcn"):
        for n, auc in [*SETTINGS, ((30, 30), 0.97)]:
            scenario = pcn(auc) if model == "pcn" else binormal(f"binormal {auc}", auc)
            table = pr.simulation_study(scenario, model, n=n, **ONE_CHAIN, **run)
            tables[model, f"{n[0]} / {n[1]}", auc] = table.iloc[0]
    table = pd.DataFrame(tables).T.infer_objects()
    table["bias / sd"] = table.bias / table.sd
    return table[["coverage", "coverage_mcse", "bias", "bias / sd", "replicates", "failed"]]


def auto(run):
    scenarios = [
        binormal("useless", 0.5),
        binormal("reversed", 0.25),
        binormal("weak", 0.58),
        binormal("S-shaped", 0.685, sd=1 / 0.28),
        pr.Scenario.named("bimodal-medium"),
        pr.Scenario.named("bg-medium"),  # exponential scores, so skewed
        five_point(),
        binormal("concave", 0.76),
        binormal("excellent", 0.97),
    ]
    fits = pr.simulation_study(scenarios, ["auto", "empirical"], n=60, summary=False, **run)
    summary = pr.simulation_summary(fits)
    table = summary.xs("auto", level="model").copy()
    delong_width = 2 * ndtri(0.975) * summary.xs("empirical", level="model").sd
    table["width / DeLong's"] = table.width / delong_width
    table["spcn"] = fits.xs("auto", level="model").family.eq("spcn").groupby("scenario").mean()
    table = table[["true_auc", "coverage", "bias", "width / DeLong's", "spcn", "failed"]]
    return pd.concat([table, table.mean().to_frame("mean").T])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["concave", "auto"])
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--checkpoint", help="a file that lets a stopped run resume")
    given = parser.parse_args()
    options = {
        "seed": SEED,
        "replicates": given.replicates,
        "workers": given.workers,
        "checkpoint": given.checkpoint,
    }
    print({"concave": concave, "auto": auto}[given.study](options).round(3).to_string())
