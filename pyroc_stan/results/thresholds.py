"""Evaluate a given threshold, or choose one."""

from bisect import bisect_left
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyroc_stan.errors import DataError
from pyroc_stan.results import rules
from pyroc_stan.results.axes import Axis, axis_of
from pyroc_stan.results.band import mean_and_limits
from pyroc_stan.results.estimate import proportion, tail_probabilities
from pyroc_stan.results.goals import Goal, Requirement
from pyroc_stan.results.operating import OperatingPoint, Threshold, accuracy
from pyroc_stan.results.record import Floats

if TYPE_CHECKING:
    from pyroc_stan.results.rocfit import RocFit

_TABLE_ROWS = 100
_CHOSEN = "The threshold was chosen on these data, so its accuracy here tends to be optimistic."
_POINTLESS = "By this criterion the rule is no better than giving every subject the same result."
_OUTSIDE = "The threshold lies outside the observed values."


class Thresholds:
    """The thresholds of one fit."""

    def __init__(self, fit: "RocFit") -> None:
        if fit.method.threshold_refusal:
            raise ValueError(fit.method.threshold_refusal)
        self._sample, self._observed, self._shape = (
            fit.sample,
            fit.method.observed,
            fit.draws.auc.shape,
        )
        seed, smooth = fit.method.seed, not fit.is_empirical
        self._draws = axis_of(fit.sample, fit.draws, seed, smooth)
        self._point = axis_of(fit.sample, fit.point, seed, smooth) if fit.point else None

    def given(self, threshold: Any, prevalence: float | None, level: float) -> OperatingPoint:
        """Return the operating point of a user's threshold."""
        value = rules.threshold_value(self._sample, threshold)
        estimate = self._threshold([value] * 3, np.full(self._shape, value), level)
        low, high = sorted(self._sample.values[[0, -1]].tolist())
        notes = () if low <= value <= high else (_OUTSIDE,)
        return self._operating_point(value, estimate, None, notes, prevalence)

    def best(self, goal: Goal, prevalence: float | None, level: float) -> OperatingPoint:
        """Return the operating point of the threshold that best serves a goal."""
        tails = tail_probabilities(level)
        optima = self._draws.optima(goal)
        chosen = self._choose(goal, optima)
        first, last = np.quantile(optima, tails, method="inverted_cdf")
        value, *limits = self._draws.value(
            np.array([chosen, min(first, chosen), max(last, chosen)])
        ).tolist()
        estimate = self._threshold([value, *sorted(limits)], self._draws.value(optima), level)
        notes: tuple[str, ...] = (_CHOSEN,)
        if isinstance(goal, Requirement):
            if (surplus := goal.surplus(*self._estimated_rates(chosen))) < 0:
                raise DataError(
                    f"No threshold has an estimated {goal.name}. The nearest is "
                    f"{rules.rule(self._sample, value)}, with {goal.least + surplus:.6g}."
                )
        elif goal.gain(*self._estimated_rates(chosen)) <= max(0, goal.gain(1, 1)):
            notes += (_POINTLESS,)
        return self._operating_point(value, estimate, goal.name, notes, prevalence)

    def table(self, level: float) -> pd.DataFrame:
        """Return sensitivity and specificity at observed values, in ascending order."""
        values = self._spread_values()
        coordinates = np.array([self._draws.coordinate(value) for value in values])
        fpr, tpr = self._draws.rates(coordinates)
        points: Any = (None, None)
        if self._point:
            point_fpr, point_tpr = self._point.rates(coordinates, exact=True)
            points = point_tpr, 1 - point_fpr
        columns: dict[str, Any] = {"threshold": [rules.shown(self._sample, v) for v in values]}
        names = "sensitivity", "specificity"
        for name, draws, point in zip(names, (tpr, 1 - fpr), points, strict=True):
            rows = mean_and_limits(draws, point, level)
            columns |= dict(zip((name, f"{name}_lower", f"{name}_upper"), rows, strict=True))
        return pd.DataFrame(columns)

    def _spread_values(self) -> list[float]:
        """Return usable observed values: all of them, or each group's quantiles."""
        sample = self._sample
        index = np.arange(len(sample.values))
        if len(index) > _TABLE_ROWS:
            totals = np.cumsum(sample.reference), np.cumsum(sample.affected)
            shares = np.linspace(0, 1, _TABLE_ROWS // 2)
            index = np.union1d(*(np.searchsorted(n, np.maximum(shares * n[-1], 1)) for n in totals))
        values = sorted(sample.values[index].tolist())
        return [value for value in values if not rules.limit_passed(sample, value)]

    def _choose(self, goal: Goal, optima: NDArray[Any]) -> Any:
        """Return the coordinate to report."""
        if self._point:
            return self._point.optima(goal).item()
        if not isinstance(goal, Requirement):
            return np.quantile(optima, 0.5, method="inverted_cdf")
        # The first threshold at which the reported estimate itself meets the requirement.
        candidates = self._draws.candidates(optima)[:: 1 if goal.lenient else -1]
        first = bisect_left(
            candidates, True, key=lambda each: goal.surplus(*self._estimated_rates(each)) >= 0
        )
        return candidates[min(first, len(candidates) - 1)]

    def _estimated_rates(self, coordinate: Any) -> tuple[float, float]:
        fpr, tpr = _rates(self._point or self._draws, coordinate, self._point is not None)
        return float(fpr.mean()), float(tpr.mean())

    def _threshold(self, values: list[float], draws: NDArray[Any], level: float) -> Threshold:
        """Return an estimate from a threshold and its two limits."""
        estimate, lower, upper = (rules.shown(self._sample, value) for value in values)
        first, second, third = (rules.threshold_text(self._sample, value) for value in values)
        return Threshold("Threshold", estimate, lower, upper, level, draws, (first, second, third))

    def _operating_point(
        self,
        value: float,
        threshold: Threshold,
        criterion: str | None,
        notes: tuple[str, ...],
        prevalence: float | None,
    ) -> OperatingPoint:
        if prevalence is not None:
            prevalence = proportion("prevalence", prevalence, ends=False)
        coordinate = self._draws.coordinate(value)
        rates = _rates(self._draws, coordinate, exact=False)
        point = _rates(self._point, coordinate, exact=True) if self._point else None
        return OperatingPoint(
            rule=rules.rule(self._sample, value),
            criterion=criterion,
            threshold=threshold,
            table=rules.observed_table(self._sample, value) if self._observed else None,
            prevalence=prevalence,
            notes=notes,
            **accuracy(rates, point, prevalence, threshold.level),
        )


def _rates(axis: Axis, coordinate: Any, exact: bool) -> tuple[Floats, Floats]:
    fpr, tpr = axis.rates(np.array([coordinate]), exact)
    return fpr[..., 0], tpr[..., 0]
