"""Measure `screen` and the runner.

    python benchmarks/studies.py screen [FILE]    against a loop over pROC; needs R with pROC
    python benchmarks/studies.py noise            the false-discovery rate
    python benchmarks/studies.py workers          two workers against one; needs two idle cores

FILE is a CSV with a 0 / 1 column `status`. Without it, 2,000 markers in 62 rows are simulated.
"""

import io
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import pyroc_stan as pr

PROC = """
suppressMessages(library(pROC))
data <- read.csv(commandArgs(TRUE)[1])
one <- function(x) {
  curve <- roc(data$status, x, levels = c(0, 1), direction = "<", quiet = TRUE)
  as.numeric(ci.auc(curve))
}
markers <- data[names(data) != "status"]
times <- numeric(3)
for (i in 1:3) times[i] <- sum(system.time(limits <- sapply(markers, one))[1:2])
write.csv(data.frame(auc = limits[2, ], upper = limits[3, ], seconds = min(times)))
"""


def screen(file=None):
    """Compare CPU times, the best of three, with the table already in memory on both sides."""
    if file:
        data = pd.read_csv(file)
    else:
        values = np.random.default_rng(1).lognormal(size=(62, 2000))
        data = pd.DataFrame(values).add_prefix("g").assign(status=np.repeat([0, 1], [22, 40]))
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "loop.R").write_text(PROC)
        printed = subprocess.check_output(["Rscript", "loop.R", "data.csv"], cwd=folder, text=True)
    theirs, ours = pd.read_csv(io.StringIO(printed), index_col=0), pr.screen("status", data)
    mine = min(timeit.repeat(lambda: pr.screen("status", data), "", time.process_time, 3, 1))
    loop = theirs["seconds"].iloc[0]
    print(f"{len(ours):,} markers: screen {mine:.3f} s, pROC {loop:.2f} s, {loop / mine:.0f} times")
    their_sd = ((theirs["upper"] - theirs["auc"]) / stats.norm.ppf(0.975))[theirs["upper"] < 1]
    gaps = (ours["auc"] - theirs["auc"]).abs().max(), (ours["sd"] - their_sd).abs().max()
    print("Largest differences: {:.1e} in an AUC, {:.1e} in a standard error".format(*gaps))


def noise(panels=400, markers=100):
    """On pure noise, the false-discovery rate is the share of panels with any discovery."""
    rng = np.random.default_rng(1)
    kinds = {
        "continuous": lambda shape: rng.normal(size=shape),
        "Poisson, mean 1": lambda shape: rng.poisson(1, shape),
        "95% zeros": lambda shape: rng.exponential(size=shape) * (rng.random(shape) > 0.95),
    }
    print("| Markers | Reference / affected | screen | Normal approximation |\n|---|---|---|---|")
    for name, draw in kinds.items():
        for n0, n1 in ((22, 40), (90, 10)):
            found = []
            for _ in range(int(panels)):
                values = draw((n0 + n1, markers))
                table = pr.screen(np.repeat([0, 1], [n0, n1]), pd.DataFrame(values))
                usable = values[:, table["error"].isna()]
                p = stats.mannwhitneyu(usable[:n0], usable[n0:], method="asymptotic").pvalue
                found.append([table["q_value"].min(), stats.false_discovery_control(p).min()])
            ours, plain = (np.array(found) <= 0.05).mean(axis=0)
            print(f"| {name} | {n0} / {n1} | {ours:.1%} | {plain:.1%} |", flush=True)


def workers(replicates=40):
    """Compare wall times, the workers' start included."""
    pr.stan.setup("spcn")
    times, tables = {}, []
    for count in (1, 2):
        start = time.perf_counter()
        study = {"replicates": int(replicates), "seed": 1, "summary": False, "workers": count}
        tables.append(pr.simulation_study("bg-medium", "spcn", **study).drop(columns="seconds"))
        times[count] = time.perf_counter() - start
    print(f"One {times[1]:.1f} s, two {times[2]:.1f} s: {times[1] / times[2]:.2f} times as fast")
    print("Identical results:", tables[0].equals(tables[1]))


if __name__ == "__main__":
    commands = {"screen": screen, "noise": noise, "workers": workers}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    commands[sys.argv[1]](*sys.argv[2:])
