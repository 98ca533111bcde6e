"""CPU time of each verb beside that of the fit, and of the empirical AUC beside scikit-learn's.

python benchmarks/verb_times.py
"""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import pyroc_stan as pr

VERBS: dict[str, Callable[[pr.RocFit], object]] = {
    "print": str,
    "summary": pr.RocFit.summary,
    "curve": pr.RocFit.curve,
    "at_threshold": lambda fit: fit.at_threshold(1),
    "best_threshold": pr.RocFit.best_threshold,
    "best_threshold(sensitivity)": lambda fit: fit.best_threshold(sensitivity=0.9),
    "threshold_curve": pr.RocFit.threshold_curve,
    "diagnostics": pr.RocFit.diagnostics,
    "to_arviz": pr.RocFit.to_arviz,
}


def milliseconds(call: Callable[[], object], repeats: int = 3) -> float:
    """Return the median CPU time of a call, child processes included, after a first run."""
    clock = []
    for _ in range(repeats + 1):
        call()
        clock.append(time.process_time() + os.times().children_user + os.times().children_system)
    return 1000 * float(np.median(np.diff(clock)))


def data(rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a status and two markers, whose values are all distinct."""
    rng = np.random.default_rng(1)
    status = rng.integers(2, size=rows)
    marker = rng.normal(size=rows) + 1.2 * status
    return status, marker, marker + rng.normal(size=rows)


def times(model: str, rows: int, path: Path) -> dict[str, float]:
    """Time one fit and its verbs."""
    status, marker, other = data(rows)
    make = partial(pr.fit, status, marker, model=model, seed=1)
    fit = make()
    calls = {"fit": make} | {name: partial(verb, fit) for name, verb in VERBS.items()}
    calls |= {"save": partial(fit.save, path), "load": partial(pr.load, path)}
    if fit.is_empirical:
        calls["fit and its draws"] = lambda: make().draws
        calls["compare_markers"] = partial(pr.compare_markers, status, [marker, other], seed=1)
    return {name: milliseconds(call) for name, call in calls.items()}


def main() -> None:
    """Print the table and the ratio."""
    cases = [("spcn", 100), ("spcn", 10_000), ("empirical", 100), ("empirical", 100_000)]
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({case: times(*case, Path(folder, "fit.nc")) for case in cases})
    print("CPU milliseconds, by model and rows")
    print(table.to_string(float_format="{:.0f}".format, na_rep=""))
    status, marker, _ = data(1_000_000)
    ours = milliseconds(lambda: pr.fit(status, marker, model="empirical").auc(), 5)
    theirs = milliseconds(lambda: roc_auc_score(status, marker), 5)
    print(f"1,000,000 rows: {ours:.0f} ms, roc_auc_score {theirs:.0f} ms, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
