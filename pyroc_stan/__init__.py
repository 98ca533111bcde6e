"""Bayesian ROC analysis on Stan."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyroc_stan import datasets as datasets
    from pyroc_stan import stan as stan
    from pyroc_stan.checks.predictive import Check as Check
    from pyroc_stan.checks.robustness import robustness as robustness
    from pyroc_stan.compare.markers import compare_fits as compare_fits
    from pyroc_stan.compare.markers import compare_groups as compare_groups
    from pyroc_stan.compare.markers import compare_markers as compare_markers
    from pyroc_stan.compare.models import compare_models as compare_models
    from pyroc_stan.errors import ConvergenceWarning as ConvergenceWarning
    from pyroc_stan.errors import DataError as DataError
    from pyroc_stan.errors import DataWarning as DataWarning
    from pyroc_stan.errors import ModelWarning as ModelWarning
    from pyroc_stan.errors import StanError as StanError
    from pyroc_stan.inputs.files import read_table as read_table
    from pyroc_stan.models.fitting import fit as fit
    from pyroc_stan.models.placements import placement_values as placement_values
    from pyroc_stan.plots import plot as plot
    from pyroc_stan.results.estimate import Estimate as Estimate
    from pyroc_stan.results.operating import OperatingPoint as OperatingPoint
    from pyroc_stan.results.rocfit import RocFit as RocFit
    from pyroc_stan.results.storage import load as load
    from pyroc_stan.studies.scenarios import Scenario as Scenario
    from pyroc_stan.studies.screening import screen as screen
    from pyroc_stan.studies.simulation import simulation_study as simulation_study
    from pyroc_stan.studies.summary import simulation_summary as simulation_summary

# Each public name and its module, which is imported when the name is first used.
_HOMES = {
    "Check": "checks.predictive",
    "ConvergenceWarning": "errors",
    "DataError": "errors",
    "DataWarning": "errors",
    "Estimate": "results.estimate",
    "ModelWarning": "errors",
    "OperatingPoint": "results.operating",
    "RocFit": "results.rocfit",
    "Scenario": "studies.scenarios",
    "StanError": "errors",
    "compare_models": "compare.models",
    "compare_fits": "compare.markers",
    "compare_groups": "compare.markers",
    "compare_markers": "compare.markers",
    "fit": "models.fitting",
    "load": "results.storage",
    "placement_values": "models.placements",
    "plot": "plots",
    "read_table": "inputs.files",
    "robustness": "checks.robustness",
    "screen": "studies.screening",
    "simulation_study": "studies.simulation",
    "simulation_summary": "studies.summary",
}
_MODULES = ("datasets", "stan")

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
