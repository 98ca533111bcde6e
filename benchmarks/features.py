"""Wall seconds of every command, and of the same work in Python, on a small and a large file.

    python benchmarks/features.py [JOB ...] [--seeds 3] [--sizes 150 20000]

A command's time runs from its start to its end. Python's is that of the calls after the imports,
with the reading of the file. Each is the median over the seeds, and each seed has its own data.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

import pyroc_stan as pr

GENES = 20
READS = {name: name for name in ("reader", "case", "modality")}


def study(n, seed):
    """Skewed markers with `n` subjects a group, and a column for each design."""
    rng, status = np.random.default_rng([20, seed]), np.repeat([0, 1], n)
    age, bmi = rng.normal(55 + 3 * status, 11).round(), rng.normal(27, 4, 2 * n).round(1)
    level = rng.normal(1.3 * status + 0.02 * (age - 55), 1 + 0.3 * status)
    event, censored = rng.exponential(10 / np.exp(level / 2)), rng.exponential(30, 2 * n)
    return pd.DataFrame(
        {
            "status": status,
            "x": np.exp(level).round(3),
            "y": np.exp(rng.normal(level)).round(3),
            "age": age,
            "bmi": bmi,
            "site": rng.choice(["A", "B"], 2 * n),
            "w": rng.uniform(1, 5, 2 * n).round(2),
            "pair": np.arange(2 * n) // 2,
            "known": np.where(rng.random(2 * n) < ndtr(0.5 + level / 2), status, np.nan),
            "months": np.minimum(event, censored).round(2) + 0.01,
            "event": 1 * (event < censored),
        }
    )


def write_files(n, seed):
    table, rng = study(n, seed), np.random.default_rng([21, seed])
    table.to_csv("study.csv", index=False)
    genes = {f"g{j}": rng.normal(table.status * j / GENES).round(3) for j in range(GENES)}
    table[["status"]].assign(**genes).to_csv("genes.csv", index=False)
    reads = pr.RoeMetz(separation=(1.5, 2)).sample(
        readers=5, n_reference=n, n_affected=n, seed=seed
    )
    reads.round(3).to_csv("reads.csv", index=False)


def fit(status="status", **options):
    return pr.fit(status, "x", pr.read_table("study.csv"), **options)


def fitting(status="status", **options):
    """A fit that prints its summary, as a command and as a function."""
    words = " ".join(f"--{name} '{value}'" for name, value in options.items())
    command = f"fit study.csv --status {status} --marker x --summary {words}"
    return command, lambda: fit(status, **options).summary()


def decisions():
    made = fit()
    made.best_threshold()
    made.net_benefit(prevalence=0.1, risks=[0.2])
    made.average_precision(prevalence=0.1)
    made.grey_zone(sensitivity=0.95, specificity=0.9, prevalence=0.1)


def markers(**options):
    return pr.fit_markers("status", ["x", "y"], pr.read_table("study.csv"), **options)


FIT = "fit study.csv --status status --marker x"
COMPARE = "compare study.csv --status status --marker x --marker y"
JOBS = {
    "default": fitting(),
    "empirical": fitting(model="empirical"),
    "spcn": fitting(model="spcn"),
    "mixture": fitting(model="mixture"),
    "subjects": fitting(subject="pair"),
    "weights": fitting(weights="w"),
    "verification": fitting("known", verification="x"),
    "follow-up": fitting("event", time="months", horizon=5),
    "covariate": fitting(covariates="age"),
    "covariates": fitting(covariates="age + bmi + site"),
    "decisions": (
        f"{FIT} --threshold youden --prevalence 0.1 --risk 0.2 --average-precision "
        "--grey-zone 0.95 0.9",
        decisions,
    ),
    "plot": (f"{FIT} --plot a.png", lambda: fit().plot().save("a.png", verbose=False)),
    "save": (f"{FIT} --save a.nc", lambda: fit().save("a.nc")),
    "report": (f"{FIT} --report a.html", lambda: fit().report("a.html")),
    "word": (f"{FIT} --report a.docx", lambda: fit().report("a.docx")),
    "compare": (COMPARE, lambda: markers(model="empirical").compare()),
    "compare-smooth": (f"{COMPARE} --model auto", lambda: markers().compare()),
    "compare-partial": (
        f"{COMPARE} --fpr 0 0.2",
        lambda: markers(model="empirical").compare(fpr=(0, 0.2)),
    ),
    "validate": (
        "validate study.csv --status status --marker x --cohort site --validation B",
        lambda: pr.validate_threshold(
            "status", "x", pr.read_table("study.csv"), cohort="site", validation="B"
        ),
    ),
    "added-value": (
        "added-value study.csv --status status --base age --new log(x)",
        lambda: pr.added_value("status", pr.read_table("study.csv"), base="age", new="log(x)"),
    ),
    "readers": (
        "readers reads.csv --status status --rating rating --reader reader --case case "
        "--modality modality",
        lambda: pr.fit_readers("status", "rating", pr.read_table("reads.csv"), **READS).compare(),
    ),
    "screen": (
        "screen genes.csv --status status",
        lambda: pr.screen("status", pr.read_table("genes.csv")),
    ),
    "plan": ("plan --auc 0.8 --null 0.7", lambda: pr.sample_size(auc=0.8, null=0.7)),
}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(command):
    words = [sys.executable, "-m", "pyroc_stan", *shlex.split(command)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command}\n{done.stderr}")


def main(jobs, seeds, sizes):
    write_files(40, 0)
    for name in jobs:  # for its imports
        JOBS[name][1]()
    rows = []
    for n in sizes:
        for seed in range(1, seeds + 1):
            write_files(n, seed)
            for name in jobs:
                command, call = JOBS[name]
                rows.append((name, n, seconds(call), seconds(partial(run, command))))
                print("{}, {} a group: {:.2f} and {:.2f}".format(*rows[-1]), file=sys.stderr)
    table = pd.DataFrame(rows, columns=["job", "a group", "Python", "command"])
    print(table.pivot_table(index="job", columns="a group", aggfunc="median").loc[jobs].round(2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sizes", type=int, nargs="+", default=[150, 20_000])
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(given.jobs, given.seeds, given.sizes)
        os.chdir("..")
