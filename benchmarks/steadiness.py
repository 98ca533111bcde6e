"""Whether the default's answer and its work are steady.

python benchmarks/steadiness.py tables   # move one subject in each of 500 rating tables
python benchmarks/steadiness.py times [DESIGN ...] [--sizes N ...]   # CPU time over 30 shapes
"""

import argparse
import time
import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import rankdata

import pyroc_stan as pr

SEED = 1404
SIZES = (30, 150, 1000, 4000)


def one_high(rng, n):
    return np.append(rng.random(n - 1), 9), 2 + rng.random(n)


def normal(shift, sd=1, observe=lambda x: x):
    return lambda r, n: (observe(r.normal(size=n)), observe(r.normal(shift, sd, n)))


SHAPES = {
    "useless": normal(0),
    "weak": normal(0.4),
    "good": normal(1.4),
    "excellent": normal(2.7),
    "nearly perfect": normal(4),
    "perfect": normal(20),
    "reversed": normal(-1.2),
    "wide": normal(1.5, 2),
    "narrow": normal(1.2, 0.4),
    "S-shaped": normal(1.8, 3.6),
    "U-shaped": lambda r, n: (r.normal(size=n), r.normal(r.choice([-3, 3], n))),
    "sandwiched": lambda r, n: (r.normal(r.choice([-4, 4], n, p=[0.7, 0.3])), r.normal(size=n)),
    "one high control": one_high,
    "t(3)": lambda r, n: (r.standard_t(3, n), 3 + r.standard_t(3, n)),
    "Cauchy": lambda r, n: (r.standard_cauchy(n), 2 + r.standard_cauchy(n)),
    "logistic": lambda r, n: (r.logistic(size=n), r.logistic(2, size=n)),
    "lognormal": lambda r, n: (r.lognormal(0, 0.6, n), r.lognormal(1, 1, n)),
    "exponential": lambda r, n: (r.exponential(1, n), r.exponential(4, n)),
    "shifted exponential": lambda r, n: (r.exponential(1, n), 1 + r.exponential(1, n)),
    "shifted uniform": lambda r, n: (r.random(n), 0.5 + r.random(n)),
    "wider uniform": lambda r, n: (r.random(n), 2 * r.random(n)),
    "narrower uniform": lambda r, n: (r.random(n), r.uniform(0.7, 1, n)),
    "beta": lambda r, n: (r.beta(2, 4, n), r.beta(4, 2, n)),
    "arcsine": lambda r, n: (r.beta(0.3, 0.7, n), r.beta(0.7, 0.3, n)),
    "half missed": lambda r, n: (r.normal(size=n), r.normal(r.choice([0, 4], n))),
    "contaminated": lambda r, n: (r.normal(r.choice([0, 5], n, p=[0.95, 0.05])), r.normal(2, 1, n)),
    "rounded": normal(1.2, observe=lambda x: np.round(3 * x)),
    "5-point": normal(1.2, observe=lambda x: np.digitize(x, [-0.5, 0.3, 1, 1.7])),
    "floored": normal(1.4, observe=lambda x: np.maximum(x, 0)),
    "counts": lambda r, n: (r.negative_binomial(1, 0.3, n), r.negative_binomial(2, 0.2, n)),
}


def table_of(draw, n, rng):
    """A marker of some shape, with a column for each design."""
    status, x = np.repeat([0, 1], n), np.concatenate(draw(rng, n))
    age, rank = rng.normal(55, 10, 2 * n), rankdata(x) / (2 * n)
    event = np.where(status, rng.uniform(0, 5, 2 * n), 5 + rng.exponential(10, 2 * n))
    censored = rng.exponential(20, 2 * n)
    return {
        "status": status,
        "x": x,
        "age": age,
        "pair": np.arange(2 * n) // 2,
        "w": rng.uniform(1, 5, 2 * n),
        "rank": rank,
        "known": np.where(rng.random(2 * n) < 0.5 + 0.4 * rank, status, np.nan),
        "time": np.minimum(event, censored),
        "event": event < censored,
    }


def one(status="status", **options):
    def prepare(draw, n, rng):
        return partial(pr.fit, status, "x", table_of(draw, n, rng), **options)

    return prepare


def readers(draw, n, rng):
    """Five readers rate the same cases in two modalities."""
    status, case = np.repeat([0, 1], n), np.arange(2 * n)
    reads = pd.concat(
        pd.DataFrame({"status": status, "x": np.concatenate(draw(rng, n)), "case": case}).assign(
            reader=reader, modality=modality
        )
        for reader, modality in product(range(5), "AB")
    )
    roles = {name: name for name in ("reader", "case", "modality")}
    return lambda: pr.fit_readers("status", "x", reads, **roles).compare()


DESIGNS = {
    "plain": one(),
    "subjects": one(subject="pair"),
    "weights": one(weights="w"),
    "verification": one("known", verification="rank"),
    "follow-up": one("event", time="time", horizon=5),
    "covariate": one(covariates="age"),
    "readers": readers,
}


def measured(work):
    """Return the CPU seconds, and whether the sampler failed to converge."""
    with warnings.catch_warnings(record=True, action="ignore") as caught:
        warnings.simplefilter("always", pr.ConvergenceWarning)
        start = time.process_time()
        work()
    return time.process_time() - start, bool(caught)


def times(seed, designs, sizes):
    """Fit each shape once at each size, under each design."""
    rows = []
    for design in designs:
        for name in ("good", "U-shaped"):  # so that no fit pays for reading its program
            measured(DESIGNS[design](SHAPES[name], 50, np.random.default_rng(0)))
        for n, (index, (name, draw)) in product(sizes, enumerate(SHAPES.items())):
            work = DESIGNS[design](draw, n, np.random.default_rng([seed, n, index]))
            try:
                rows.append((design, n, name, *measured(work)))
            except pr.DataError as refusal:
                print(f"{design}, {n}, {name}: {refusal}")
    table = pd.DataFrame(rows, columns=["design", "n", "shape", "seconds", "unconverged"])
    cells = table.groupby(["design", "n"], sort=False)
    table["over median"] = table.seconds / cells.seconds.transform("median")
    slowest = table.loc[cells.seconds.idxmax()].set_index(["design", "n"])
    found = cells.agg(median=("seconds", "median"), unconverged=("unconverged", "sum"))
    print(found.join(slowest[["over median", "shape"]]).round(2).to_string())


def tables(seed):
    """Tables have 3 to 10 grades, and 20 to 200 subjects in each group."""
    rng, excess, models = np.random.default_rng(seed), [], []
    for _ in range(500):
        grades = rng.integers(3, 11)
        edges, shift = np.linspace(-0.5, 2, grades - 1), rng.uniform(0.5, 2)
        groups = (rng.normal(mean, 1, rng.integers(20, 201)) for mean in (0, shift))
        reference, affected = (np.digitize(values, edges) for values in groups)
        status = np.repeat([0, 1], [len(reference), len(affected)])
        before = np.append(reference, affected)
        after, moved = before.copy(), rng.integers(len(before))
        after[moved] += -1 if before[moved] else 1
        with warnings.catch_warnings(action="ignore"):
            default, plain = (
                np.ptp([pr.fit(status, x, model=model).auc().estimate for x in (before, after)])
                for model in ("auto", "empirical")
            )
            models.append(len({pr.fit(status, before, seed=s).model for s in range(10)}))
        excess.append(default - plain)
    print(f"largest excess move {max(excess):.4f}; most models over ten seeds {max(models)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["tables", "times"])
    parser.add_argument("designs", nargs="*", default=DESIGNS, help=", ".join(DESIGNS))
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--seed", type=int, default=SEED)
    given = parser.parse_args()
    if given.study == "tables":
        tables(given.seed)
    else:
        times(given.seed, given.designs, given.sizes)
