"""`screen`: the AUC of every marker in a wide table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyroc_stan.analysis.studies.checkpoint import Checkpoint, Record, derive_seed, digest
from pyroc_stan.analysis.studies.discovery import mann_whitney_p, q_values, sample_p
from pyroc_stan.analysis.studies.model import FIT_COLUMNS, Model, warn_of_trouble
from pyroc_stan.analysis.studies.panel import Panel, tally
from pyroc_stan.analysis.studies.runner import Runner, Task
from pyroc_stan.core.arguments import proportion, refuse_others
from pyroc_stan.core.arrays import Floats
from pyroc_stan.core.errors import DataError, DataWarning, warn
from pyroc_stan.curves import delong
from pyroc_stan.data.prepare import DESIGN
from pyroc_stan.data.sample import Sample

_CELLS_IN_A_BLOCK = 500_000
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("auc", "lower", "upper", "sd", "p_value", "q_value"), float),
    **dict.fromkeys(("n_reference", "n_affected"), "Int64"),
}


def screen(
    status: Any,
    data: Any,
    markers: Any = None,
    *,
    model: str = "empirical",
    positive: Any = None,
    negative: Any = None,
    real_values: Any = None,
    direction: str | Sequence[str] | Mapping[str, str] = "higher",
    counts: Any = None,
    subject: Any = None,
    level: float = 0.95,
    seed: int | None = None,
    executor: Any = None,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit every marker of a wide table, and control false discoveries among them.

    Parameters
    ----------
    status : str or array-like
        Who is affected.
    data : DataFrame or mapping
        A row for each subject and a column for each marker.
    markers : list of str, optional
        By default, every column but those of the status and the design, such as `subject`.
    model : str
        Any that `fit` takes. The default is fast and assumes no shape. A concave model puts
        every AUC above 0.5, even that of noise.
    positive, negative, real_values, counts, subject, seed
        As in `fit`.
    direction : str, list or mapping
        One for all markers, or one each, in order or by name. No marker is flipped unasked:
        one that runs the other way has an AUC below 0.5.
    level : float
        The intervals' probability.
    executor, workers, checkpoint
        As in `simulation_study`, except that the empirical model runs in this process unless
        told otherwise.
    **options
        Further arguments of `fit`: those of a design, such as `weights` or `time`, and those of a
        model other than the empirical, such as `chains`.

    Returns
    -------
    DataFrame
        Indexed by marker, in the order given: `auc`, `lower`, `upper` and `sd`; `p_value`, of
        the two-sided Mann-Whitney test whatever the model; `q_value`, the least false-discovery
        rate at which Benjamini and Hochberg's procedure selects the marker; the subjects used,
        `n_reference` and `n_affected`; any `warning`; and the `error` of a marker that has no
        result. Other models add `family` and the sampler's diagnostics.

    Examples
    --------
    >>> import pyroc_stan as pr
    >>> pr.screen("status", pr.datasets.pancreas())[["auc", "lower", "upper", "q_value"]].round(3)
              auc  lower  upper  q_value
    marker
    ca199   0.861  0.790  0.911      0.0
    ca125   0.706  0.606  0.788      0.0
    """
    level = proportion("level", level, ends=False)
    design = {name: options.pop(name) for name in DESIGN if name in options}
    fitted = Model.checked(model, **options)
    empirical = fitted.name == "empirical"
    if empirical:
        refuse_others(fitted.options, (), "model='empirical'")
    runner = Runner(executor, 1 if empirical and executor is None and workers is None else workers)
    labels = {"positive": positive, "negative": negative, "real_values": real_values} | design
    panel = Panel(data, markers, direction, labels, status=status, counts=counts, subject=subject)
    store = Checkpoint(checkpoint, seed)
    if empirical:
        found = _empirical(panel, level, runner, store)
    else:
        found = _modelled(panel, fitted, level, runner, store)

    records = [found[name] for name in panel.markers]
    columns = _COLUMNS | ({"warning": object, "error": object} if empirical else FIT_COLUMNS)
    index = pd.Index(panel.markers, name="marker", tupleize_cols=False)
    table = pd.DataFrame(records, index=index, columns=list(columns)).astype(columns)
    table["q_value"] = q_values(table["p_value"].to_numpy())
    table.attrs.update(model=fitted.name, level=level, seed=None if empirical else store.seed)
    warn_of_trouble(records, "markers")
    if excluded := panel.whole.excluded:
        whole = panel.whole
        warn(f"Left out {excluded:,} with {whole.status!r} = {whole.excluded_label}.", DataWarning)
    if short := (table["n_reference"] + table["n_affected"] < panel.size).sum():
        warn(
            f"{short:,} of {len(table):,} markers leave out subjects with a missing value or "
            "status. The columns n_reference and n_affected count those that were used.",
            DataWarning,
        )
    return table


def _empirical(panel: Panel, level: float, runner: Runner, store: Checkpoint) -> dict[Any, Record]:
    """Take plain numbers a block at a time, and what is left through `fit`'s own reader."""
    (names, plain), study = panel.plain(), panel.whole.study
    groups = [study.counts * group for group in (study.status.reference, study.status.affected)]
    width = max(1, _CELLS_IN_A_BLOCK // len(study.counts))
    signs = np.array([1 if panel.directions[name] == "higher" else -1 for name in names])[:, None]
    starts = range(0, len(names), width)

    def tasks() -> Iterator[Task]:
        for start in starts:
            values = np.multiply(
                signs[start : start + width], plain[start : start + width], order="C"
            )
            yield Task(digest(values, groups, level), partial(_block, values, groups, level))

    found = {}
    for start, block in zip(starts, runner.run(tasks(), len(starts), store), strict=True):
        found.update({names[start + place]: record for place, record in block.get("records", ())})
    coded = {names[place] for place in panel.with_codes(plain)}
    for name in panel.markers:
        if name not in found or name in coded:
            sample, record = _read(panel, name)
            found[name] = record | (_delong(sample, level) if sample else {})
    return found


def _block(values: Floats, groups: list[Any], level: float) -> Record:
    *counts, usable = tally(values, *groups)
    reference, affected = (group[usable] for group in counts)
    n0, n1 = reference.sum(axis=-1), affected.sum(axis=-1)
    columns = _areas(*delong.auc_and_variance(reference, affected), n0, n1, level)
    columns |= {"p_value": mann_whitney_p(reference, affected), "n_reference": n0, "n_affected": n1}
    rows = np.column_stack(list(columns.values())).tolist()
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    return {"records": list(zip(np.flatnonzero(usable).tolist(), records, strict=True))}


def _areas(auc: Any, variance: Any, n0: Any, n1: Any, level: float) -> Record:
    lower, upper = delong.auc_interval(auc, variance, n0, n1, level)
    return {"auc": auc, "lower": lower, "upper": upper, "sd": np.sqrt(variance)}


def _delong(sample: Sample, level: float) -> Record:
    auc, lower, upper = delong.auc_with_interval(sample, level)
    return {"auc": auc, "lower": lower, "upper": upper, "sd": delong.sample_auc(sample)[1] ** 0.5}


def _read(panel: Panel, name: Any) -> tuple[Sample | None, Record]:
    """Return a marker's sample and what needs no model; or else what is wrong with it."""
    try:
        sample = panel.sample(name)
    except DataError as error:
        return None, {"error": str(error)}
    return sample, {
        "p_value": sample_p(sample),
        "n_reference": sample.n_reference,
        "n_affected": sample.n_affected,
        "warning": " ".join(sample.notes) or None,
    }


def _modelled(
    panel: Panel, model: Model, level: float, runner: Runner, store: Checkpoint
) -> dict[Any, Record]:
    found: dict[Any, Record] = {}
    readable = []

    def tasks() -> Iterator[Task]:
        for name in panel.markers:
            sample, found[name] = _read(panel, name)
            if sample:
                readable.append(name)
                seed = derive_seed(store.seed, str(name))
                key = digest(model.fingerprint, sample.study, seed, level)
                yield Task(key, partial(_fit, model, sample, seed, level))

    for name, record in zip(readable, runner.run(tasks(), len(panel.markers), store), strict=True):
        notes = filter(None, [found[name]["warning"], record.get("warning")])
        found[name] |= record | {"warning": " ".join(notes) or None}
    return found


def _fit(model: Model, sample: Sample, seed: int, level: float) -> Record:
    return model.fit(sample, seed, level)[1]
