"""Sensitivity and specificity against the threshold."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from pyroc_stan.core.labels import percent
from pyroc_stan.curves import rules
from pyroc_stan.curves.curve import Curve
from pyroc_stan.present import text
from pyroc_stan.present.plots import style
from pyroc_stan.present.plots.axis import marker_axis
from pyroc_stan.present.plots.roc import ribbon

_COLOURS = (style.VERMILION, style.BLUE)
_FEW = 12  # thresholds, which are then drawn one by one


def plot_thresholds(fit: Curve, level: float) -> p9.ggplot:
    """Draw both rates at observed values of the marker, with their intervals."""
    sample, axis = fit.sample, marker_axis(fit.sample)
    curve = fit.threshold_curve(level)
    values = [rules.threshold_value(sample, threshold) for threshold in curve["threshold"]]
    index = np.array([rules.flagged(sample, value) - 1 for value in values])
    curve = curve.assign(x=axis.x[index])[axis.by_rank | np.isfinite(sample.values[index])]
    table = pd.concat(
        curve[["threshold", "x", name, f"{name}_lower", f"{name}_upper"]]
        .set_axis(["threshold", "x", "estimate", "lower", "upper"], axis=1)
        .assign(measure=name.title())
        for name in ("sensitivity", "specificity")
    ).reset_index(drop=True)
    layers: list[Any] = [ribbon(by="measure"), p9.scale_fill_manual(_COLOURS)]
    if len(curve) <= _FEW:
        layers = [p9.geom_pointrange(p9.aes(ymin="lower", ymax="upper"), alpha=0.8, size=0.4)]
    if len(curve) > 1:
        layers.append(p9.geom_line(p9.aes(linetype="measure"), size=0.7))
    key = [
        text.about(fit),
        f"A test is positive at or {'above' if sample.sign > 0 else 'below'} the threshold.",
        f"Intervals: {percent(level)}, pointwise.",
    ]
    return style.figure(
        p9.ggplot(table, p9.aes("x", "estimate", color="measure")),
        *layers,
        axis.scale,
        p9.scale_y_continuous(
            breaks=style.FIFTHS, minor_breaks=[], limits=(0, 1), expand=(0.02, 0)
        ),
        p9.scale_color_manual(_COLOURS),
        p9.labs(y="Probability", caption=style.caption(key)),
        style.theme(style.WIDTH, 3.1),
    )
