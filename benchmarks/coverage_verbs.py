"""How often the verbs' 95% intervals cover the truth, under the default and the empirical model.

    python benchmarks/coverage_verbs.py shapes
    python benchmarks/coverage_verbs.py cohorts FOLDER

FOLDER has R's survival::flchain and survival::rotterdam, saved by write.csv as flchain.csv and
rotterdam.csv. Each cohort is the population that is resampled, and death is the status.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import pyroc_stan as pr

SEED = 1402
SIZES = (30, 30), (200, 60)
COVERED = ["AUC", "at 90%", "at 99%", "partial", "threshold", "sensitivity", "specificity"]
COHORTS = {  # each marker with the sign that makes higher values indicative of death
    "flchain": {"kappa": 1, "lambda": 1, "creatinine": 1, "age": 1},
    "rotterdam": {"pgr": -1, "nodes": 1},
}


@dataclass
class Population:
    """Each group's values, ascending and equally likely."""

    reference: np.ndarray
    affected: np.ndarray

    def rates(self, threshold):
        """Return the false-positive and the true-positive rate."""
        groups = self.reference, self.affected
        return [1 - np.searchsorted(group, threshold) / len(group) for group in groups]

    @cached_property
    def truths(self):
        values = np.union1d(self.reference, self.affected)[::-1]
        fpr, tpr = (np.append(0, rate) for rate in self.rates(values))
        start = np.linspace(0, 0.05, 5001)
        return {
            "AUC": np.trapezoid(tpr, fpr),
            "at 90%": np.interp(0.1, fpr, tpr),
            "at 99%": np.interp(0.01, fpr, tpr),
            "partial": np.trapezoid(np.interp(start, fpr, tpr), start),
            "threshold": values[np.argmax(tpr - fpr) - 1],
        }


def quantiles(*parts, observe: Callable = np.asarray):
    """Return a million evenly spaced quantiles of an even mixture of distributions."""
    n = 1_000_000 // len(parts)
    return observe(np.sort(np.concatenate([part.ppf((np.arange(n) + 0.5) / n) for part in parts])))


def shapes():
    norm, five = stats.norm, lambda x: np.digitize(x, [-0.5, 0.3, 1, 1.7])
    groups = {
        "normal": (quantiles(norm()), quantiles(norm(1.47))),
        "t(3)": (quantiles(stats.t(3)), quantiles(stats.t(3, 3))),
        "lognormal": (quantiles(stats.lognorm(0.6)), quantiles(stats.lognorm(1, scale=np.e))),
        "bounded": (quantiles(stats.uniform()), quantiles(stats.uniform(0.4, 1.2))),
        "bimodal": (quantiles(norm()), quantiles(norm(), norm(3.5, 0.7))),
        "5-point": (quantiles(norm(), observe=five), quantiles(norm(1.2), observe=five)),
    }
    return {name: Population(*pair) for name, pair in groups.items()}


def cohorts(folder):
    found = {}
    for cohort, markers in COHORTS.items():
        table = pd.read_csv(Path(folder) / f"{cohort}.csv")
        for name, sign in markers.items():
            groups = (sign * table[name][table.death == died].dropna() for died in (0, 1))
            found[name] = Population(*map(np.sort, groups))
    return found


def replicate(population, sizes, rng):
    """Yield each model's results on one sample."""
    groups = population.reference, population.affected
    marker = np.concatenate([rng.choice(group, n) for group, n in zip(groups, sizes, strict=True)])
    for model in ("auto", "empirical"):
        fit = pr.fit(np.repeat([0, 1], sizes), marker, model=model)
        best = fit.best_threshold()
        fpr, tpr = population.rates(best.threshold.estimate)
        truths = population.truths | {"sensitivity": tpr, "specificity": 1 - fpr}
        curve = fit.auc(), fit.sensitivity(0.9), fit.sensitivity(0.99), fit.partial_auc((0, 0.05))
        point = best.threshold, best.sensitivity, best.specificity
        found = dict(zip(COVERED, curve + point, strict=True))
        yield {
            "model": model,
            **{name: e.lower <= truths[name] <= e.upper for name, e in found.items()},
            "overstated": float(best.sensitivity) + float(best.specificity) - (tpr + 1 - fpr),
            "uncorrected": sum(best.observed.summary().estimate[:2]) - (tpr + 1 - fpr),
            **{f"error {n}": (found[n].estimate - truths[n]) ** 2 for n in COVERED[:4]},
            **{f"width {n}": found[n].upper - found[n].lower for n in COVERED[:2]},
        }


def summarise(results):
    """Print coverage, Youden's overstatement, and the default's errors over the empirical's."""
    cells = results.groupby(["model", "marker", "sizes"], sort=False).mean()
    for model in ("auto", "empirical"):
        table = cells.loc[model, [*COVERED, "overstated", "uncorrected"]]
        print(model, table.round(3).to_string(), sep="\n")
        print(table.agg(["mean", "min"]).round(3).to_string())
    ratios = (cells.loc["auto"] / cells.loc["empirical"]).filter(regex="error|width")
    print(ratios.round(2).to_string(), ratios.mean().round(2).to_string(), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["shapes", "cohorts"])
    parser.add_argument("folder", nargs="?", default=".")
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--save", help="a CSV file for each replicate's results, as they come")
    given = parser.parse_args()
    populations = shapes() if given.study == "shapes" else cohorts(given.folder)
    warnings.simplefilter("ignore")
    rng, rows = np.random.default_rng(SEED), []
    for _ in range(given.replicates):
        for name, population in populations.items():
            for sizes in SIZES:
                cell = {"marker": name, "sizes": "{} / {}".format(*sizes)}
                rows += [cell | row for row in replicate(population, sizes, rng)]
        if given.save:
            pd.DataFrame(rows).to_csv(given.save, index=False)
    summarise(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
