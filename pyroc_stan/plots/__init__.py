"""Figures, as plotnine objects that users can add to."""

from pyroc_stan.plots.kinds import plot_fit as plot_fit
from pyroc_stan.plots.roc import plot as plot
