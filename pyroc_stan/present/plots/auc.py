"""The AUC against a covariate."""

from typing import Any

import pandas as pd
import plotnine as p9

from pyroc_stan.core.labels import percent
from pyroc_stan.curves.curve import Curve
from pyroc_stan.present import text
from pyroc_stan.present.plots import style
from pyroc_stan.present.plots.roc import ribbon


def plot_auc(fit: Curve, level: float, **options: Any) -> p9.ggplot:
    """Draw `fit.auc_by(**options)`: a line with its band, or an interval for each level."""
    table = fit.auc_by(level=level, **options)
    name, table = str(table.index.name), table.rename_axis("value").reset_index()
    layers: list[Any]
    if pd.api.types.is_numeric_dtype(table["value"]):
        layers = [ribbon(), p9.geom_line(color=style.BLUE, size=0.7)]
    else:
        room = 0.75 * style.WIDTH / len(table)
        labels = [style.literal(label, room, style.SMALL) for label in table["value"]]
        layers = [
            p9.geom_pointrange(p9.aes(ymin="lower", ymax="upper"), color=style.BLUE, size=0.4),
            p9.scale_x_discrete(limits=table["value"].tolist(), labels=labels),
        ]
    fixed, others = table.attrs["at"], table.attrs["averaged"]
    key = [
        # Each horizon has its own numbers of affected and unaffected subjects.
        text.sentence(text.curve_kind(fit)) if name == "horizon" else text.about(fit),
        f"At {fixed}." if fixed else None,
        "Other covariates are as among the affected." if others else None,
        f"Intervals: {percent(level)}, pointwise. Dashes: a useless marker.",
    ]
    return (
        p9.ggplot(table, p9.aes("value", "estimate"))
        + p9.geom_hline(yintercept=0.5, color=style.GREY, linetype="dashed")
        + layers
        + p9.expand_limits(y=1)
        + p9.labs(
            title=style.literal(f"AUC of {fit.sample.marker} by {name}"),
            x=style.axis_title(name),
            y="AUC",
            caption=style.caption(key),
        )
        + style.theme(style.WIDTH, 3.1)
    )
