"""ROC curves with their bands."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9

from pyroc_stan.core.labels import percent
from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.estimate import interval_text
from pyroc_stan.present import text
from pyroc_stan.present.plots import style

_RESOLUTION = 1000  # a drawn curve is within 1 / this of the true one


def plot_roc(fit: Curve, level: float) -> p9.ggplot:
    """Draw one curve with its band, over the sample's steps."""
    steps, layers = sample_steps(fit), [*square_panel(), ribbon()]
    if steps is not None:
        layers.append(p9.geom_path(p9.aes(y="tpr"), thin(steps), color=style.INK, size=0.3))
    key = [
        text.about(fit),
        f"Band: {percent(level)}, pointwise.",
        None if steps is None else "Steps: the sample.",
    ]
    return style.figure(
        p9.ggplot(thin(fit.curve(level=level)), p9.aes("fpr")),
        *layers,
        p9.geom_path(p9.aes(y="tpr"), color=style.BLUE, size=0.7),
        p9.labs(
            title=style.literal(text.heading(fit)),
            subtitle=f"AUC {interval_text(fit.auc(level), fit.posterior.interval)}",
            caption=style.caption(key),
        ),
    )


def square_panel(extra_height: float = 0.5) -> list[Any]:
    """Return the axes of an ROC plot, and its chance line."""
    ticks: dict[str, Any] = {"breaks": style.FIFTHS, "minor_breaks": [], "expand": (0.015, 0)}
    return [
        p9.annotate("segment", x=0, y=0, xend=1, yend=1, color=style.GREY, linetype="dashed"),
        p9.scale_x_continuous(**ticks),
        p9.scale_y_continuous(**ticks),
        p9.coord_fixed(xlim=(0, 1), ylim=(0, 1)),
        p9.labs(x="False-positive rate (1 − specificity)", y="True-positive rate (sensitivity)"),
        style.theme(style.WIDTH, style.WIDTH + extra_height),
    ]


def ribbon(by: str | None = None) -> p9.geom_ribbon:
    """Return the band from `lower` to `upper`: blue, or coloured `by` another column."""
    limits = {"ymin": "lower", "ymax": "upper"}
    look: dict[str, Any] = {"alpha": style.BAND_ALPHA, "color": None, "outline_type": "full"}
    if by:
        return p9.geom_ribbon(p9.aes(fill=by, **limits), **look)
    return p9.geom_ribbon(p9.aes(**limits), fill=style.BLUE, **look)


def thin(curve: pd.DataFrame) -> pd.DataFrame:
    """Drop the corners that no print could show, so that drawing costs the same at any size."""
    if len(curve) <= _RESOLUTION:
        return curve
    leaves = np.diff(np.floor(_RESOLUTION * (curve["fpr"] + curve["tpr"]).to_numpy())) > 0
    return curve[np.append(True, leaves) | np.append(leaves, True)].reset_index(drop=True)


def sample_steps(fit: Curve) -> pd.DataFrame | None:
    """Return the sample's step curve, if a figure is to show it beside the fit's."""
    return None if fit.is_empirical else fit.empirical_curve()
