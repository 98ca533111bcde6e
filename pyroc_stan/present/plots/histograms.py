"""The two groups' distributions, and the affected group's placement values."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from pyroc_stan.core.arguments import tail_probabilities
from pyroc_stan.core.arrays import Floats
from pyroc_stan.core.labels import percent
from pyroc_stan.curves import band, polyline
from pyroc_stan.curves.curve import Curve
from pyroc_stan.data.sample import Sample
from pyroc_stan.present import text
from pyroc_stan.present.plots import style
from pyroc_stan.present.plots.axis import MarkerAxis, marker_axis

_PLACEMENT_EDGES = np.arange(11) / 10
_BARS = p9.aes(xmin="left", xmax="right", ymin=0, ymax="share")


def plot_distributions(fit: Curve) -> p9.ggplot:
    """Draw a histogram of each group. Censored and infinite values have bars of their own."""
    sample, axis = fit.sample, marker_axis(fit.sample)
    bars = _bars(sample, axis)
    unaffected, affected = sample.definitions
    groups = {
        "affected": ("Affected", affected, sample.n_affected),
        "reference": ("Unaffected", unaffected, sample.n_reference),
    }

    def strip(group: str) -> str:
        name, definition, n = groups[group]
        who = f"{name}: {definition}, n = {n:,}"
        return style.literal(who, 0.78 * style.WIDTH, style.SMALL)

    figure = style.figure(
        p9.ggplot(bars),
        p9.geom_rect(p9.aes(fill="group", **_BARS), color="white", size=0.3, show_legend=False),
        p9.facet_wrap("group", ncol=1, labeller=strip),  # type: ignore[arg-type]
        p9.scale_fill_manual({"affected": style.VERMILION, "reference": style.BLUE}),
        axis.scale,
        p9.scale_y_continuous(labels=style.percents, minor_breaks=[], expand=(0, 0, 0.14, 0)),
        p9.labs(y="Share of the group"),
        style.theme(style.WIDTH, 2.8),
    )
    if axis.open_ends:
        labelled = bars[bars["label"] != ""]
        figure += p9.geom_text(
            p9.aes("x", "share", label="label"), labelled, va="bottom", size=style.SMALL
        )
    return figure


def plot_placements(fit: Curve, level: float) -> p9.ggplot:
    """Draw the share of placement values in each tenth: the sample's, and the curve's."""
    fitted = _placement_shares(fit.draws.fpr, fit.draws.tpr)
    centre = fitted if fit.point is None else _placement_shares(fit.point.fpr, fit.point.tpr)
    lower, upper = np.quantile(fitted, tail_probabilities(level), axis=0)
    table = pd.DataFrame({"left": _PLACEMENT_EDGES[:-1], "right": _PLACEMENT_EDGES[1:]})
    table = table.assign(x=table.mean(axis=1), fitted=centre.mean(axis=0), lower=lower, upper=upper)
    layers: list[Any] = []
    if fit.scope.observed:
        table["share"] = _placement_shares(*band.corners(fit.sample))[0]
        layers.append(p9.geom_rect(_BARS, fill="#CCCCCC", color="white"))
    key = [
        text.about(fit),
        "Bars: the sample." if fit.scope.observed else None,
        f"Points: the curve, with {percent(level)} intervals.",
        "Dashes: a useless marker.",
    ]
    return (
        p9.ggplot(table)
        + layers
        + p9.geom_hline(yintercept=_PLACEMENT_EDGES[1], color=style.GREY, linetype="dashed")
        + p9.geom_linerange(p9.aes("x", ymin="lower", ymax="upper"), color=style.BLUE, size=0.5)
        + p9.geom_point(p9.aes("x", "fitted"), color=style.BLUE, size=1.2)
        + p9.scale_x_continuous(breaks=style.FIFTHS, minor_breaks=[], expand=(0.01, 0))
        + p9.scale_y_continuous(labels=style.percents, minor_breaks=[])
        + p9.labs(
            title=style.literal(f"Placement values of {fit.sample.marker}"),
            x="Share of the unaffected with a more extreme value",
            y="Share of the affected",
            caption=style.caption(key),
        )
        + style.theme(style.WIDTH, 3)
    )


def _placement_shares(fpr: Floats, tpr: Floats) -> Floats:
    """A curve is the distribution function of the placement values. Returns (draw, bin)."""
    reached = polyline.tpr_at(fpr, tpr, _PLACEMENT_EDGES[1:])
    return np.diff(reached, prepend=0).reshape(-1, len(_PLACEMENT_EDGES) - 1)


def _bars(sample: Sample, axis: MarkerAxis) -> pd.DataFrame:
    place = axis.transform.transform(axis.x)
    start, width, bins = _bins(place, axis.whole, min(sample.n_reference, sample.n_affected))
    index = np.clip((place - start) // width, 0, bins - 1).astype(np.intp) + 1
    labels = [""] * (bins + 2)
    for value, label in axis.open_ends.items():
        index[value] = 0 if place[value] == place.min() else bins + 1
        labels[index[value]] = label
    left = start + width * np.concatenate([[-1.5], np.arange(bins), [bins + 0.5]])
    table = pd.DataFrame(
        {
            name: axis.transform.inverse(left + shift * width)
            for name, shift in (("left", 0), ("x", 0.5), ("right", 1))
        }
    ).assign(label=labels)
    bars = pd.concat(
        table.assign(group=group, share=np.bincount(index, counts, bins + 2) / counts.sum())
        for group, counts in (("affected", sample.affected), ("reference", sample.reference))
    )
    return bars[bars["share"] > 0].reset_index(drop=True)


def _bins(place: Floats, whole: bool, n: int) -> tuple[float, float, int]:
    """Return the first edge, the width and the number of bins. Whole numbers fill them evenly."""
    bins, span = int(np.clip(2.5 * np.sqrt(n), 12, 60)), float(np.ptp(place))
    if not whole:
        return place.min(), span / bins, bins
    width = np.ceil((span + 1) / max(bins, 20))
    return place.min() - 0.5, width, int(span // width) + 1
