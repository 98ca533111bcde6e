"""Open the formats of earlier releases, as format 3.

Formats 1 and 2 hold one curve. They keep a tally of the values in place of the rows, and they
differ only in that format 1 has no `straight`.
"""

from hashlib import sha256
from typing import Any
from uuid import uuid4

import numpy as np
from scipy.special import ndtri

from pyroc_stan.api.schema import Node, attributes, from_node
from pyroc_stan.curves.delong import placement_of
from pyroc_stan.models.regression.design import Design
from pyroc_stan.models.regression.layout import RegressionData

# Digests of the regression programs that earlier releases came with.
RELEASED_PROGRAMS = ("68a4ba01b0becedb", "1b389bdb8e635420", "5beb2dd4ca5c8f52")


def from_format_2(old: Node) -> Node:
    """Return the root of a file of format 1 or 2 as that of format 3."""
    method, draws = old["method"], old["draws"]
    curve = Node(
        "fitted" if draws else "empirical",
        identity=uuid4().hex,
        sample=Node("sample", study=_study(old["sample"], old.get("regression")), marker=0),
        method=_renamed("method", method),
        scope=_renamed("scope", method | {"notes": ()}),
    )
    if draws:
        curve["draws"] = _renamed("draws", draws)
    if old["point"]:
        curve["point"] = _renamed("draws", old["point"])
    if "regression" in old:
        curve = _regression(curve, old["regression"], old["fixed"])
    return Node("dict", result="fit", curves=Node("list", **{"0": curve}))


def _renamed(kind: str, old: dict[str, Any]) -> Node:
    return Node(kind, **{name: old[name] for name in attributes(kind) if name in old})


def _study(sample: Node, regression: Node | None) -> Node:
    """Make rows from the saved ones, or else from the tally. Five more stand for those left out."""
    values, table = sample["values"], regression and regression["table"]
    rows = table or sample["clusters"]
    if not rows:
        count = np.concatenate([sample["reference"], sample["affected"]])
        affected, value = np.divmod(np.flatnonzero(count), len(values))
        rows = {"value": value, "affected": affected == 1, "count": count[count > 0]}
    kept = np.ones(len(rows["value"]), dtype=bool)
    # No marker (unaffected, affected), no status, a covariate missing (unaffected, affected).
    left_out = [*sample["missing"], *sample["incomplete"]]
    status = Node(
        "status",
        name=sample["status"],
        unaffected=np.append(~rows["affected"], [True, False, False, True, False]),
        affected=np.append(rows["affected"], [False, True, False, False, True]),
        unaffected_label=sample["reference_label"],
        affected_label=sample["affected_label"],
    )
    marker = _renamed("marker", sample)
    marker["name"], marker["values"] = sample["marker"], values[np.append(rows["value"], [0] * 5)]
    marker["present"] = np.append(kept, [False, False, True, True, True])
    if sample["grades"]:
        labels = dict(zip(values.tolist(), sample["grades"], strict=True))
        marker["grades"] = tuple(labels.get(code, "") for code in range(values.max() + 1))
    study = Node("study", status=status, markers=Node("list", **{"0": marker}))
    study["count"] = np.append(rows["count"], left_out)
    if "subject" in rows:
        study["subject"] = np.append(rows["subject"], [-1] * 5)
    if table:
        study["covariates"] = _renamed("covariates", table)
        study["covariates"]["columns"] = np.pad(table["columns"], ((0, 5), (0, 0)))
        study["covariates"]["complete"] = np.append(kept, [True, True, True, False, False])
    return study


def _regression(curve: Node, regression: Node, fixed: dict[str, float]) -> Node:
    """Add what format 3 keeps and these formats made anew each time."""
    method, trend, cuts = (
        curve["method"],
        _renamed("trend", regression["trend"]),
        regression["cuts"],
    )
    own = tuple(note for note in method["notes"] if note not in regression["notes"])
    curve["scope"] |= {"at": fixed, "notes": own}
    method["notes"] = regression["notes"]
    draws = curve["draws"]
    curve["identity"] = sha256(draws["stats"]["lp"].tobytes()).hexdigest()

    sample = from_node(curve["sample"], {})
    layout = RegressionData(sample, Design(sample), from_node(trend, {}), cuts)
    mean = {name: value.mean(axis=(0, 1)) for name, value in draws["parameters"].items()}
    for name in ("location", "log_scale", "effect", "step"):
        mean.setdefault(name, np.zeros(0))
    normal_score = ndtri(placement_of(layout.ranked.pooled))
    value = (layout.cut_weights(normal_score) @ mean["edge"][1:-1])[layout.rank]
    standardised = -(value + layout.x @ mean["location"]) / np.exp(layout.x @ mean["log_scale"])

    data = {"components": 1, "width_ratio": 1, "atom_sd": 1, "log_weight_sd": 0.7}
    data |= method["priors"] | method["settings"]
    data |= {name: int(regression.get(name, False)) for name in ("concave", "straight")}
    data |= _stand_in(np.add.reduceat(layout.ranked.pooled, np.append(0, cuts)), mean)
    extra = {"trend": trend, "cuts": cuts, "data": data, "standardised": standardised}
    return Node("regression", **curve, **extra)


def _stand_in(sizes: Any, mean: dict[str, Any]) -> dict[str, Any]:
    """Return data for those releases' programs. Their curves need only the categories' sizes."""
    j, p, q, s = len(sizes), len(mean["location"]), len(mean["effect"]), len(mean["step"])
    data = {"J": j, "P": p, "Q": q, "S": s, "curve_x": np.zeros((j, q)), "stage": np.zeros((j, s))}
    for group in "01":
        data |= {f"N{group}": j, f"category{group}": np.arange(j) + 1}
        data |= {f"count{group}": sizes / 2, f"x{group}": np.zeros((j, p))}
    data |= {"cut_guess": mean["edge"][1:-1], "location_guess": mean["location"]}
    data |= {
        "separation_guess": 0,
        "T": 0,
        "threshold_cuts": np.zeros(0),
        "threshold_x": np.zeros(p),
    }
    return data
