"""The posterior of a fit with covariates or an ordered factor."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyroc_stan.core.arrays import Floats, Ints
from pyroc_stan.core.errors import DataError, DataWarning, warn
from pyroc_stan.curves.estimate import Estimate, summarise, tabulate
from pyroc_stan.curves.posterior import Fitted, Posterior, Setting
from pyroc_stan.curves.record import Draws, Scope
from pyroc_stan.data.ties import heavily_tied
from pyroc_stan.models.outputs import saved_program
from pyroc_stan.models.regression.design import Design, filled
from pyroc_stan.models.regression.generator import Generator
from pyroc_stan.models.regression.layout import RegressionData
from pyroc_stan.models.regression.pilot import Trend, rough_fit
from pyroc_stan.models.regression.residuals import GroupFit, any_shape, category_residuals, p_values

_GRID = 21


@dataclass(frozen=True, eq=False)
class Regression(Fitted):
    """Draws of a regression, with what it takes to give the curve at other covariates.

    Attributes
    ----------
    cuts
        How many of the distinct detrended values come before each cut between categories.
    data
        The program's data, as it was fitted.
    standardised
        Each row's value, standardised by the program for its covariates.
    category_ends
        (row, 2): the shares of the row's own group, at its covariates, that the program puts
        before the start and before the end of its category.
    """

    _: KW_ONLY
    trend: Trend
    cuts: Ints
    data: Mapping[str, Any]
    standardised: Floats | None
    category_ends: Floats | None = None

    @cached_property
    def design(self) -> Design:
        """The formula, ready for any values of the covariates."""
        return Design(self.sample)

    @cached_property
    def _generator(self) -> Generator:
        slack = self.data.get("slack", ())
        layout = RegressionData(self.sample, self.design, self.trend, self.cuts, slack)
        return Generator(layout, saved_program(self.method), self.data, self.method.seed)

    @property
    def variables(self) -> tuple[str, ...]:
        """The ordered factor, then the formula's covariates."""
        table = self.design.table
        return tuple(sorted(table.names, key=lambda name: name != table.ordered))

    def encode(self, name: str, value: Any) -> float:
        """Return a number as it is, and a level as its code."""
        return self.design.encode(self.design.table.names.index(name), value)

    def describe(self, setting: Setting) -> str:
        """Write a setting with its levels' labels."""
        return self.design.describe(self.design.places(setting))

    def grid(self, name: str) -> list[Any]:
        """Return a factor's levels, or values over the range that both groups cover."""
        index = self.design.table.names.index(name)
        low, high = sorted(self._range(index))
        return list(self.design.levels(index) or np.linspace(low, high, _GRID).tolist())

    def at(self, setting: Setting) -> "Regression":
        """Generate the curve at a setting."""
        notes, generator = self._extrapolations([setting]), self._generator
        made: Any = generator.curve(setting, self.draws.parameters)
        draws = replace(self.draws, cuts=generator.threshold_cuts(setting), **made)
        return replace(self, draws=draws, scope=self.scope_at(setting, draws, notes))

    def areas(self, settings: Sequence[Setting], level: float) -> list[Estimate]:
        """Generate every setting's AUC in one run."""
        self._extrapolations(settings)
        areas = self._generator.areas(settings, self.draws.parameters)
        return [summarise("AUC", area, level) for area in np.moveaxis(areas, -1, 0)]

    def effects(self, level: float) -> pd.DataFrame:
        """Return the coefficients, turned back from the whitened columns to the formula's."""
        draws, design = dict(self.draws.parameters), self.design
        curve, reference, steps = design.curve, design.reference, design.step_names
        if "location" in draws:
            trend = RegressionData(self.sample, design, self.trend, self.cuts).trend_in_cuts(draws)
            location = draws["location"][..., : len(reference.names)]
            draws["location"] = self.sample.sign * (location + trend)
        parts = (
            ("separation", "effect", curve.names, curve.rotation),
            ("separation", "step", steps, np.eye(len(steps))),
            ("log spread", "spread_effect", curve.names, curve.rotation),
            ("reference location", "location", reference.names, reference.rotation),
            ("reference log scale", "log_scale", reference.names, reference.rotation),
        )
        found: dict[Any, Any] = {  # any further coefficients are those of the slack
            (part, term): summarise(term, draws[parameter][..., : len(row)] @ row, level)
            for part, parameter, terms, rotation in parts
            for term, row in zip(terms, rotation, strict=True)
        }
        table = tabulate({str(key): estimate for key, estimate in found.items()})
        return table.set_axis(pd.MultiIndex.from_tuples(found, names=["on", "term"]))

    def comparable(self) -> Posterior:
        """Return the adjusted curve, with the values standardised for their covariates."""
        if self.standardised is None:
            raise DataError(
                "The check needs the program to emit `standardised`, and it does not. Export "
                "covariates.stan again, and repeat your edits in that copy."
            )
        if self.design.reference.names and heavily_tied(self.sample):
            raise DataError(
                "The check standardises each value for its covariates, which would break the "
                f"many ties in {self.sample.marker}."
            )
        draws = replace((self.at({}) if self.scope.at else self).draws, position=None, cuts=None)
        return Fitted(self.sample.rescored(self.standardised), self.method, draws)

    def covariate_p_values(self) -> dict[str, float]:
        """Test whether each covariate still bears on where either group's rows lie."""
        if self.category_ends is None:
            return {}
        rows, found = self.sample.rows, {}
        count = rough_fit(self.sample)[2].independent
        residuals = category_residuals(self.category_ends)
        groups = [
            GroupFit(group, count[group], residuals[group], np.empty((group.sum(), 0)))
            for group in (rows.affected, ~rows.affected)
        ]
        for index, name in enumerate(self.design.table.names):
            values = rows.columns[:, index]
            added = any_shape(filled(values), bool(self.design.levels(index)), count)
            found[name] = min(2 * float(p_values(groups, added, ~np.isnan(values)).min()), 1)
        return found

    def scope_at(self, setting: Setting, draws: Draws, notes: Sequence[str] = ()) -> Scope:
        """Say whom a setting's curve and its thresholds are for."""
        names = self.design.table.names
        typical = zip(names, self._generator.typical(setting), strict=True)
        # What only the affected have changes no threshold.
        moving = {name: entry for name, entry in typical if name not in self.design.affected_only}
        free = [name for name in names if name not in setting]
        adjusted = ", ".join(name for name in free if name in moving)
        parts = [f"at {self.describe(setting)}"] if setting else []
        subject = f"at {self.describe(moving)}" if moving else None
        if adjusted:
            parts.append(f"adjusted for {adjusted}")
            note = (
                f"Each subject is compared with unaffected subjects of the same {adjusted}. "
                f"Thresholds are stated for {self.describe(moving)}. Others take the threshold "
                "with the same specificity: see at(...).best_threshold(specificity=...)."
            )
            notes = (*notes, note)
            subject = f"{subject}, and at the same specificity for other values of {adjusted}"
        parts += [f"averaged over {name}" for name in free if name not in moving]
        average = (
            f"The sensitivity is an average over the affected subjects' {', '.join(free)}. "
            "For one subject's, use at(...)."
        )
        beyond = "At these covariates the marker lies beyond its observed values."
        return Scope(
            at=setting,
            observed=False,
            condition=", ".join(parts),
            threshold_condition=subject,
            threshold_note=average if free else None,
            threshold_refusal=None if draws.cuts is not None and draws.cuts.size else beyond,
            notes=tuple(notes),
        )

    def _range(self, index: int) -> tuple[float, float]:
        """Return the range of a number that both groups cover."""
        rows = self.sample.rows
        groups = [rows.columns[member, index] for member in (rows.affected, ~rows.affected)]
        groups = [group for group in groups if not np.isnan(group).any()]
        return max(group.min() for group in groups), min(group.max() for group in groups)

    def _extrapolations(self, settings: Sequence[Setting]) -> list[str]:
        """Warn of values that one group or the other does not reach, and return the warnings."""
        notes = []
        for name, index in zip(settings[0], self.design.places(settings[0]), strict=True):
            low, high = self._range(index)
            beyond = [each[name] for each in settings if not low <= each[name] <= high]
            if beyond and not self.design.levels(index):
                who = "the affected" if name in self.design.affected_only else "both groups"
                shared = f"{who} cover only {low:g} to {high:g}"
                reason = shared if low <= high else "the groups do not overlap"
                notes.append(f"{self.describe({name: beyond[0]})} is an extrapolation: {reason}.")
                warn(notes[-1], DataWarning)
        return notes
