"""Coverage of net benefit, average precision and the likelihood ratios of zones.

    python benchmarks/coverage_usefulness.py --model auto --replicates 200

Each population is a pair of distributions, whose true values come from 200,000 quantiles.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import pyroc_stan as pr

# The unaffected, the affected, both sample sizes, and the edges of ratings if the marker has them.
POPULATIONS = {
    "binormal": (stats.norm(), stats.norm(1.2), 80, 80, None),
    "weak": (stats.norm(), stats.norm(0.5), 60, 60, None),
    "strong, uneven": (stats.norm(), stats.norm(2.5, 1.5), 150, 40, None),
    "heavy tails": (stats.t(3), stats.t(3, 2), 60, 60, None),
    "ratings": (stats.norm(), stats.norm(1.2), 80, 80, [-0.3, 0.4, 1, 1.7]),
}
DECISIONS = {0.05: [0.02, 0.05, 0.2], 0.3: [0.1, 0.3, 0.6]}  # risks, by prevalence
QUANTILES = (np.arange(200_000) + 0.5) / 200_000


def truths(unaffected, affected, edges):
    """Return the true values in the order of `estimates`, and the thresholds of three zones."""
    cuts = np.array([*edges[::-1], -np.inf]) if edges else affected.isf(QUANTILES)
    fpr, tpr = unaffected.sf(cuts), affected.sf(cuts)
    values = []
    for p, risks in DECISIONS.items():
        for risk in risks:
            odds = (1 - p) * risk / (1 - risk)
            values.append(max(np.max(p * tpr - odds * fpr), 0, p - odds))
        values.append(np.diff(tpr, prepend=0) @ (p * tpr / (p * tpr + (1 - p) * fpr)))
    zones = [edges[1], edges[3]] if edges else [unaffected.isf(0.4), unaffected.isf(0.05)]
    values.append(0.3 * affected.sf(zones[1]) - 0.3 * unaffected.sf(zones[1]))
    bounds = [-np.inf, *zones, np.inf]
    values += list(np.diff(affected.cdf(bounds)) / np.diff(unaffected.cdf(bounds)))
    return np.array(values), [2, 4] if edges else zones


def estimates(fit, zones):
    """Return each quantity's estimate and limits."""
    rows, limits = {}, ["lower", "upper"]
    for p, risks in DECISIONS.items():
        for risk, row in fit.net_benefit(p, risks).set_index("risk").iterrows():
            rows[f"net benefit, p {p}, risk {risk}"] = row[["net_benefit", *limits]].tolist()
        rows[f"average precision, p {p}"] = list(fit.average_precision(p).to_dict().values())
    fixed = fit.net_benefit(0.3, 0.3, threshold=zones[1])
    rows["net benefit, fixed threshold"] = fixed.loc[0, ["net_benefit", *limits]].tolist()
    for zone, row in enumerate(fit.likelihood_ratios(zones)[["lr", *limits]].to_numpy()):
        rows[f"likelihood ratio, zone {zone + 1}"] = list(row)
    return pd.DataFrame(rows, index=["estimate", *limits]).T


def simulate(name, model, replicates, seed):
    unaffected, affected, n0, n1, edges = POPULATIONS[name]
    truth, zones = truths(unaffected, affected, edges)
    for replicate in range(replicates):
        rng = np.random.default_rng([seed, list(POPULATIONS).index(name), replicate])
        x = np.append(unaffected.rvs(n0, random_state=rng), affected.rvs(n1, random_state=rng))
        x = np.searchsorted(edges, x) if edges else x
        effort = {"draws": 1000} if model == "empirical" else {}
        fit = pr.fit(np.repeat([0, 1], [n0, n1]), x, model=model, seed=replicate, **effort)
        yield estimates(fit, zones).assign(truth=truth, population=name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--population", action="append", choices=POPULATIONS)
    parser.add_argument("--save", help="A CSV file for every replicate's intervals.")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = pd.concat(
        table
        for name in given.population or POPULATIONS
        for table in simulate(name, given.model, given.replicates, given.seed)
    ).reset_index(names="quantity")
    if given.save:
        rows.to_csv(given.save, index=False)
    rows["too low"] = 100 * (rows["upper"] < rows["truth"] - 1e-12)
    rows["too high"] = 100 * (rows["lower"] > rows["truth"] + 1e-12)
    rows["coverage"] = 100 - rows["too low"] - rows["too high"]
    rows["bias"] = rows["estimate"] - rows["truth"]
    for measure, digits in {"coverage": 1, "too high": 1, "bias": 4}.items():
        table = rows.pivot_table(measure, "quantity", "population", sort=False)
        print(f"\n{measure}\n{table.round(digits).to_string()}")


if __name__ == "__main__":
    main()
