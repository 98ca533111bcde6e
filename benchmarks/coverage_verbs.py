"""How often the verbs' 95% intervals cover the truth.

    python benchmarks/coverage_verbs.py [--model empirical] [--replicates 200] [--n 100]

Each replicate has two normal markers with correlation 0.8 in both groups. The first is fitted,
and the two are compared. Replicate i takes seed i, for its data and for its fit.
A Stan fit is one chain of 800 draws.
"""

import argparse
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from scipy.integrate import quad
from scipy.special import ndtr, ndtri

import pyroc_stan as pr

CORRELATION = 0.8
SECOND_AUC_LOWER_BY = 0.05


def replicate(seed: int, options: argparse.Namespace) -> dict[str, object]:
    """Return whether each interval covers, and the paired interval's width beside DeLong's."""
    aucs = np.array([options.auc, options.auc - SECOND_AUC_LOWER_BY])
    shifts = ndtri(aucs) * np.hypot(1, options.sd)
    status = np.repeat([0, 1], options.n)
    noise = np.random.default_rng(seed).multivariate_normal(
        [0, 0], [[1, CORRELATION], [CORRELATION, 1]], len(status)
    )
    first, second = np.where(status[:, None], shifts + options.sd * noise, noise).T

    def roc(fpr: float) -> float:
        return ndtr((shifts[0] + ndtri(fpr)) / options.sd)

    one_chain = {} if options.model == "empirical" else {"chains": 1, "draws": 800}
    fit = pr.fit(status, first, model=options.model, seed=seed, **one_chain)
    best = fit.best_threshold()
    threshold = best.threshold.estimate
    pair = pr.compare_markers(status, {"first": first, "second": second}, seed=seed).iloc[0]
    checks = {
        "AUC": (fit.auc(), aucs[0]),
        "partial AUC, FPR 0 to 0.2": (fit.partial_auc(fpr=(0, 0.2)), quad(roc, 0, 0.2)[0]),
        "sensitivity at 90% specificity": (fit.sensitivity(0.9), roc(0.1)),
        "sensitivity of Youden's threshold": (best.sensitivity, roc(ndtr(-threshold))),
        "specificity of Youden's threshold": (best.specificity, ndtr(threshold)),
        "paired AUC difference": (pair, SECOND_AUC_LOWER_BY),
    }
    return {
        **{name: found.lower <= truth <= found.upper for name, (found, truth) in checks.items()},
        "width": pair.upper - pair.lower,
        "delong": 2 * ndtri(0.975) * pair.difference / pair.delong_z,
        "model": fit.model,
    }


def main() -> None:
    """Run the replicates and print the coverage."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--n", type=int, default=100, help="subjects in each group")
    parser.add_argument("--auc", type=float, default=0.85, help="the first marker's true AUC")
    parser.add_argument("--sd", type=float, default=1.0, help="the affected group's SD")
    options = parser.parse_args()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        results = pd.DataFrame(replicate(seed, options) for seed in range(options.replicates))
    coverage = results.drop(columns=["width", "delong", "model"]).mean()
    coverage["the last five together"] = coverage.iloc[1:].mean()
    print(coverage.map("{:.1%}".format).to_string())
    print(f"paired width over DeLong's: {results.width.mean() / results.delong.mean():.3f}")
    print(f"models: {dict(Counter(results.model))}")
    print(f"warnings: {dict(Counter(warning.category.__name__ for warning in caught))}")


if __name__ == "__main__":
    main()
