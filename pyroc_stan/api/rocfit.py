"""A finished fit, as users see it."""

from os import PathLike
from typing import TYPE_CHECKING, Any

from pyroc_stan import present
from pyroc_stan.analysis.checks import predictive
from pyroc_stan.analysis.horizons import with_horizons
from pyroc_stan.api import storage
from pyroc_stan.api.arviz import to_arviz
from pyroc_stan.core.lines import as_html, as_plain
from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.posterior import Posterior
from pyroc_stan.present import text

if TYPE_CHECKING:
    from plotnine import ggplot


class Check(predictive.Check):
    """How a fit agrees with its data. `RocFit.check` returns one: see docs/checks.md."""

    def plot(self, level: float = 0.95) -> "ggplot":
        """Draw the sample's curve among those of the replicates."""
        return present.plot_check(self, level)


class RocFit(Curve):
    """A fitted ROC curve. It is immutable.

    `pyroc_stan.fit` and `pyroc_stan.load` return one. Every verb takes `level`, the
    probability of its equal-tailed intervals.

    Examples
    --------
    >>> import pyroc_stan as pr
    >>> fit = pr.fit("status", "ca199", pr.datasets.pancreas(), model="empirical", seed=1)
    >>> round(fit.partial_auc(fpr=(0, 0.2), scale="mcclish").estimate, 4)
    0.8408
    >>> fit.best_threshold().rule
    'ca199 >= 39.3'
    """

    def __init__(self, posterior: Posterior) -> None:
        super().__init__(with_horizons(posterior))

    def plot(self, kind: str = "roc", level: float = 0.95, **options: Any) -> "ggplot":
        """Return a plotnine figure.

        `kind` is "roc", "distributions", "placements", "thresholds", "trace", "auc", "decision"
        or "precision_recall". The last three take the arguments of `auc_by`, `net_benefit` and
        `precision_recall`.
        """
        return present.plot_fit(self, kind, level, **options)

    def check(self) -> Check:
        """Check the curve against the data, and test the data for concavity."""
        return Check(**vars(predictive.check(self)))

    def report(self, path: str | PathLike[str], **options: Any) -> Any:
        """Write a report in HTML, Word or LaTeX. `pyroc_stan.report` lists the options."""
        title = options.pop("title", None)
        subject = present.Subject.of(self, **options)
        return present.write_report(subject, path, title, present.Findings())

    def methods(self, **options: Any) -> str:
        """Return the report's methods as a paragraph, followed by the works that it cites.

        It takes the options of `report`, but for `title`.
        """
        return present.methods_text(present.Subject.of(self, **options))

    def to_arviz(self) -> Any:
        """Return the draws, the sampler's statistics and the data as ArviZ's `DataTree`."""
        return to_arviz(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit to one NetCDF file, which `pyroc_stan.load` reads."""
        storage.save(path, "fit", [self.posterior])

    def details(self) -> str:
        """Return the printed fit with every prior, and the software's versions."""
        return as_plain(text.heading(self), text.account(self, full=True))

    def __repr__(self) -> str:
        """Give a short account of the fit."""
        return as_plain(text.heading(self), text.account(self))

    def _repr_html_(self) -> str:
        return as_html(text.heading(self), text.account(self))

    def __setattr__(self, name: str, value: object) -> None:
        """Refuse, as a fit is immutable."""
        raise AttributeError("A RocFit cannot be changed.")
