"""Time the same jobs under this version and under another, in turn, and print the ratios.

    python benchmarks/release.py OTHER_PYTHON [JOB ...] [--seeds 5] [--limit SECONDS]

OTHER_PYTHON is the interpreter of an environment that has the other version. Each fit runs in a
new process, after a small one that does the imports and any compiling. A fit that reaches the limit
is stopped and counts as done, so its time is a lower bound. The limit does not work on Windows.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from covariates import ERRORS, simulate
from scipy.special import ndtr, ndtri

import pyroc_stan as pr

PANCREAS = Path(__file__).parents[1] / "data" / "pancreas.csv"


def regression(data, formula):
    pr.fit("status", "y", data[:: len(data) // 100], covariates=formula, chains=1, draws=20)
    return partial(pr.fit, "status", "y", data, covariates=formula)


def pima(formula):
    return regression(pr.datasets.pima().rename(columns={"glu": "y"}), formula)


def three_covariates(seed):
    rng = np.random.default_rng([5, seed])
    data = simulate(ERRORS["normal"], 4000, rng)
    data["u"], data["v"] = rng.normal(size=(2, len(data)))
    return regression(data, "age + u + v")


def large_spcn(seed):
    """The data follow pCN with AUC 0.75."""
    rng, n = np.random.default_rng([2027, seed]), 100_000
    affected = -ndtri(rng.uniform(0, ndtr(rng.normal(size=n))))
    status, marker = np.repeat([0, 1], n), np.append(rng.normal(size=n), affected)
    pr.fit(status[::1000], marker[::1000], model="spcn", chains=1, draws=20)
    return partial(pr.fit, status, marker, model="spcn")


def report(_):
    def command(seed):
        words = ["fit", PANCREAS, "--status", "status", "--marker", "ca199", "--seed", str(seed)]
        words = [sys.executable, "-m", "pyroc_stan", *words, "--report", "report.html"]
        subprocess.run(words, check=True, capture_output=True)

    command(0)
    return command


JOBS = {
    "age": lambda _: pima("age"),
    "spline": lambda _: pima("cr(age, df=3) + bmi"),
    "covariates": three_covariates,
    "spcn": large_spcn,
    "report": report,
}


def measure(name, seed, limit):
    """Print a job's wall seconds, and its CPU seconds with those of child processes."""
    warnings.simplefilter("ignore")
    job = JOBS[name](seed)
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    if limit:
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(limit)
    with suppress(KeyboardInterrupt):
        job(seed=seed)
    print(time.perf_counter() - wall, sum(os.times()[:4]) - cpu)


def seconds(python, name, seed, limit):
    code = f"import release; release.measure({name!r}, {seed}, {limit})"
    path = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output([python, "-c", code], cwd=folder, env=path)
    wall, cpu = map(float, printed.split()[-2:])
    print(f"{name}, seed {seed}, {python}: {wall:.2f} and {cpu:.2f}", file=sys.stderr)
    return wall, cpu


def compare(other, name, seeds, limit):
    pythons = sys.executable, other
    times = [[seconds(python, name, seed, limit) for python in pythons] for seed in seeds]
    for unit, (ours, theirs) in zip(("wall", "CPU"), np.transpose(times), strict=True):
        ratios = theirs / ours
        print(
            f"{name}, {unit} s: {np.median(ours):.2f} against {np.median(theirs):.2f}, "
            f"{np.median(ratios):.1f}x ({ratios.min():.1f} to {ratios.max():.1f})",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=os.path.abspath)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=", ".join(JOBS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    for name in given.jobs:
        compare(given.other, name, range(1, given.seeds + 1), given.limit)
