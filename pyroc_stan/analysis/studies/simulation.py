"""`simulation_study`: how models behave on data whose truth is known."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyroc_stan.analysis.studies.checkpoint import Checkpoint, Record, derive_seed, digest
from pyroc_stan.analysis.studies.design import Arm, read_models, read_scenarios, read_sizes
from pyroc_stan.analysis.studies.model import FIT_COLUMNS, Model, warn_of_trouble
from pyroc_stan.analysis.studies.runner import Runner, Task, whole_number
from pyroc_stan.analysis.studies.scenarios import Scenario
from pyroc_stan.analysis.studies.summary import simulation_summary
from pyroc_stan.core.arguments import proportion
from pyroc_stan.core.arrays import Floats
from pyroc_stan.curves import polyline
from pyroc_stan.data.prepare import prepare_sample

_QUADRATURE_POINTS = 400


def simulation_study(
    scenarios: str | Scenario | Iterable[str | Scenario],
    models: str | Iterable[str] | Mapping[str, str | Mapping[str, Any]],
    *,
    replicates: int = 100,
    n: int | tuple[int, int] = 100,
    seed: int | None = None,
    level: float = 0.95,
    executor: Any = None,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    summary: bool = True,
    fpr: ArrayLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit models to simulated data, and measure their bias, error and coverage.

    All models see the same data in a replicate. A result depends on the seed, the scenario's
    name, the replicate's number and the model alone: not on the rest of the study, nor on where
    it runs.

    Parameters
    ----------
    scenarios : str, Scenario, or a list of them
        The concave paper's are "pbn-low", "pbn-medium", "pbn-high", and likewise "bg-" and
        "pcn-". Those like the mixture paper's are "bimodal-low" to "bimodal-high". In "noise"
        the marker is useless.
    models : str, list of str, or mapping
        Values of `fit`'s `model`, in lower case, which use ranks; or the papers' procedures as
        the papers spell them: "BN", "PBN", "BG", "pCN", "spCN", "LABROC", "PROPROC", "MG". A
        mapping gives each label its arguments of `fit`. Among them, `model` may be a paper's
        name, and `transform` a function of the pooled values, such as `numpy.log`.
    replicates : int
        How many data sets each scenario gives.
    n : int or (int, int)
        The size of each group, or of the unaffected and the affected group.
    seed : int, optional
        By default the checkpoint's, or else 1. It is kept in the table's `attrs`.
    level : float
        The intervals' probability.
    executor : concurrent.futures.Executor or distributed.Client, optional
        Where to run. By default, on local processes.
    workers : int, optional
        How many local processes; by default one a core. With 1, all runs in this process.
    checkpoint : path, optional
        A file that keeps each fit as it finishes. A later call reuses those whose data and
        settings are its own, so it can resume a study, or add replicates or models to one.
    summary : bool
        If false, return a row for each fit, which `simulation_summary` summarises.
    fpr : array-like, optional
        With `summary=False`, keep each curve at these false-positive rates, in a column `tpr`.
    **options
        Arguments of `fit` for every model, such as `chains`.

    Returns
    -------
    DataFrame
        Indexed by scenario and model: see `simulation_summary`. With `summary=False` the index
        has the replicate too, and the columns are `true_auc`, `auc`, `lower`, `upper`, `sd`,
        `emse`, the `family` and `likelihood` used, `converged`, `r_hat`, `ess`, `divergences`,
        `seconds`, and any `warning` or `error`.

    Examples
    --------
    >>> import pyroc_stan as pr
    >>> table = pr.simulation_study("bg-high", "empirical", replicates=50, seed=1, workers=1)
    >>> table[["true_auc", "mean_auc", "failed"]].round(2)
                        true_auc  mean_auc  failed
    scenario model
    bg-high  empirical      0.88      0.88       0
    """
    chosen, arms = read_scenarios(scenarios), read_models(models, options)
    numbers = range(1, whole_number("replicates", replicates) + 1)
    sizes, runner = read_sizes(n), Runner(executor, workers)
    if summary and fpr is not None:
        raise ValueError("fpr does not apply to the summary. Set summary=False.")
    kept = np.array([proportion("fpr", rate) for rate in ([] if fpr is None else np.ravel(fpr))])
    level = proportion("level", level, ends=False)
    measures = {name: Measure.of(scenario, level, kept) for name, scenario in chosen.items()}
    areas = {name: scenario.true_auc() for name, scenario in chosen.items()}

    store = Checkpoint(checkpoint, seed)
    tasks = (
        task
        for number, name in product(numbers, chosen)
        for task in _tasks(chosen[name], number, sizes, store.seed, arms, measures[name])
    )
    records = runner.run(tasks, len(numbers) * len(chosen) * len(arms), store)
    warn_of_trouble(records, "fits")
    rows = _tabulate(records, numbers, areas, list(arms), fpr is not None)
    rows.attrs.update(seed=store.seed, n=sizes, level=level)
    return simulation_summary(rows) if summary else rows


@dataclass(frozen=True)
class Measure:
    """Compares a fit with the true curve, at the nodes of a Gauss-Legendre rule."""

    nodes: Floats
    weights: Floats
    truth: Floats
    level: float
    kept: Floats

    @classmethod
    def of(cls, scenario: Scenario, level: float, kept: Floats) -> "Measure":
        """Return a scenario's measure, which also keeps each curve at the rates `kept`."""
        nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)
        nodes = (nodes + 1) / 2
        return cls(nodes, weights / 2, scenario.true_curve(nodes), level, kept)

    def __call__(self, model: Model, status: Any, marker: Floats, seed: int) -> Record:
        """Fit one data set."""
        fit, record = model.fit(prepare_sample(status, marker), seed, self.level)
        curves = fit.point or fit.draws
        rates = np.concatenate([self.nodes, self.kept])
        heights = polyline.tpr_at(curves.fpr, curves.tpr, rates).mean(axis=(0, 1))
        fitted, kept = np.split(heights, [len(self.nodes)])
        emse = float(np.sum(self.weights * (fitted - self.truth) ** 2))
        return record | {"emse": emse, "tpr": kept.tolist()}


def _tasks(
    scenario: Scenario,
    number: int,
    sizes: tuple[int, int],
    seed: int,
    arms: Mapping[str, Arm],
    measure: Measure,
) -> Iterator[Task]:
    """Draw one data set here, so that a task's key can hold the very values that it fits."""
    rng = np.random.default_rng(int(digest(seed, scenario.name, number), 16))
    groups = [np.asarray(group, dtype=float) for group in scenario.sample(rng, *sizes)]
    if [group.shape for group in groups] != [(size,) for size in sizes]:
        raise ValueError(
            f"Scenario {scenario.name!r} must return two arrays: {sizes[0]} unaffected values, "
            f"then {sizes[1]} affected values."
        )
    status, pooled = np.repeat([False, True], sizes), np.concatenate(groups)
    fit_seed = derive_seed(seed, scenario.name, number, "fit")
    for model, transform in arms.values():
        marker = pooled if transform is None else np.asarray(transform(pooled.copy()), dtype=float)
        key = digest(model.fingerprint, sizes, marker, fit_seed, measure)
        yield Task(key, partial(measure, model, status, marker, fit_seed))


def _tabulate(
    records: list[Record], numbers: range, areas: Mapping[str, float], labels: list[str], tpr: bool
) -> pd.DataFrame:
    """Records come replicate by replicate, so that a study cut short is still balanced."""
    found = dict(zip(product(numbers, areas, labels), records, strict=True))
    order = list(product(areas, labels, numbers))
    columns = {"true_auc": float, **FIT_COLUMNS, "emse": float, **({"tpr": object} if tpr else {})}
    return pd.DataFrame(
        [{"true_auc": areas[name], **found[number, name, label]} for name, label, number in order],
        index=pd.MultiIndex.from_tuples(order, names=["scenario", "model", "replicate"]),
        columns=list(columns),
    ).astype(columns)
