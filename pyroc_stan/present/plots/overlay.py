"""Several fits' lines in one panel, told apart by colour and by line type."""

from collections.abc import Mapping
from itertools import cycle, islice
from typing import Any

import pandas as pd
import plotnine as p9

from pyroc_stan.curves.curve import Curve
from pyroc_stan.present import text
from pyroc_stan.present.plots import style
from pyroc_stan.present.plots.roc import ribbon

MOST_CURVES = len(style.COLOURS) * len(style.LINETYPES)
_LONGEST_NAME = 70
_LABEL_WIDTH = 0.7 * style.WIDTH  # the legend is centred under the panel, not the figure


def stack(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the tables as one, with each one's `name`."""
    table = pd.concat([each.assign(name=name) for name, each in tables.items()])
    return table.astype({"name": pd.CategoricalDtype(list(tables))}).reset_index(drop=True)


class Overlay:
    """The lines of some fits, and their legend. `results` has each one's figure, such as its AUC.

    What all fits share goes in the caption, and otherwise in the legend: the kind of curve, and n.
    """

    def __init__(self, fits: Mapping[str, Curve], results: Mapping[str, str], band: bool) -> None:
        kinds = {text.curve_kind(fit) for fit in fits.values()}
        sizes = {text.group_sizes(fit.sample) for fit in fits.values()}
        self._band, self._labels = band, {}
        for name, fit in fits.items():
            own = []
            if len(sizes) > 1:
                unaffected, affected, _ = fit.sample.subjects
                own.append(f"n = {affected:,} + {unaffected:,}")
            if len(kinds) > 1:
                own.append(text.curve_kind(fit))
            short = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"
            lines = [f"{short}: {results[name]}" if results else short, "; ".join(own)]
            wrapped = (style.literal(line, _LABEL_WIDTH, style.SMALL, lines=8) for line in lines)
            self._labels[name] = "\n".join(filter(None, wrapped))
        shared = [*kinds] if len(kinds) == 1 else []
        shared += [*sizes] if len(sizes) == 1 else ["n is affected + unaffected"]
        self.shared = text.sentence("; ".join(shared)) if len(kinds) == 1 else f"{shared[0]}."

    @property
    def height(self) -> float:
        """The legend's height in inches."""
        lines = [label.count("\n") + 1 for label in self._labels.values()]
        return style.LINE_HEIGHT * (sum(lines) + 0.3 * len(lines))

    def layers(self, y: str) -> list[Any]:
        """Return the bands, the lines of the column `y`, and their scales."""
        keys: dict[str, Any] = {"limits": list(self._labels), "labels": [*self._labels.values()]}
        colours, linetypes = (
            list(islice(cycle(values), len(self._labels)))
            for values in (style.COLOURS, style.LINETYPES)
        )
        bands = [ribbon(by="name"), p9.scale_fill_manual(colours, **keys)] if self._band else []
        return [
            *bands,
            p9.geom_path(p9.aes(y=y, color="name", linetype="name"), size=0.8),
            p9.scale_color_manual(colours, **keys),
            p9.scale_linetype_manual(linetypes, **keys),
            p9.theme(legend_direction="vertical", legend_key_spacing_y=3),
        ]
