"""The data of `stan/covariates.stan`: the subjects, and what to generate for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from pyroc_stan.core.arrays import Arrays, Floats, Ints
from pyroc_stan.curves.categories import category_cuts
from pyroc_stan.curves.delong import placement_of, sample_auc
from pyroc_stan.data.sample import Sample
from pyroc_stan.data.ties import large_ties
from pyroc_stan.models.nodes import curve_nodes
from pyroc_stan.models.regression import pilot
from pyroc_stan.models.regression.condense import condensed
from pyroc_stan.models.regression.design import Design
from pyroc_stan.models.regression.slack import Squares

_FEWEST_PROFILES, _PROFILES = 6, 16  # that a curve is averaged over
_ALIKE = 0.1  # merging profiles whose separations span this much moves the AUC by about 0.0001
_THRESHOLDS = 60


def regression_cuts(ranked: Sample, categories: int) -> Ints:
    """Return the cuts between categories, chosen as for a plain fit.

    A run of one group is cut too, since the order within it tells of the covariates. A large tie
    has a category to itself.
    """
    inner = np.arange(1, len(ranked.values))
    cuts = category_cuts(ranked, categories, inner)
    ties = np.flatnonzero(ranked.pooled > ranked.pooled.sum() / categories)
    return np.intersect1d(np.concatenate([cuts, ties, ties + 1]), inner)


class RegressionData:
    """One regression, laid out for Stan. `slack` is empty, or as from `slack_scales`."""

    def __init__(
        self,
        sample: Sample,
        design: Design,
        trend: pilot.Trend,
        cuts: Ints,
        slack: Sequence[float] = (),
    ) -> None:
        self.sample, self.design, self.trend, self.cuts = sample, design, trend, cuts
        rows = sample.rows
        self._own = design(rows.columns)
        groups = (design.reference, ~rows.affected), (design.curve, rows.affected)
        self._squares = [
            Squares(basis, design.lines, x[group], rows.count[group], sd)
            for (basis, group), x, sd in zip(groups, self._own, slack, strict=False)
        ]
        self.x, self._curve_x, self._stage = self._with_slack(*self._own)
        self.ranked = sample.rescored(trend.removed(sample, self._own[0]))
        self.rank, pooled = self.ranked.rows.value, self.ranked.pooled
        self.category = np.searchsorted(cuts, self.rank, "right") + 1
        # Each gap between neighbouring values: the score at its middle, and its normal score.
        values = sample.sign * self.ranked.values
        self._gap_score = (values[1:] + values[:-1]) / 2
        self._gap_normal = ndtri(np.cumsum(pooled)[:-1] / pooled.sum())
        self.fpr = np.concatenate([[0], ndtr(curve_nodes(sample)), [1]])

    def _with_slack(self, x0: Floats, x: Floats, stage: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the program's columns from the design's."""
        if self._squares:
            x0, x = self._squares[0].added_to(x0), self._squares[1].added_to(x)
        return x0, x, stage

    def data(self, independent: Floats) -> dict[str, Any]:
        """Return the inputs that describe the subjects, from what each row is worth.

        They ask for no curve.
        """
        table, category = self.sample.rows, self.category
        data: dict[str, Any] = {"J": len(self.cuts) + 1}
        data |= {"P": self.x.shape[1], "Q": self._curve_x.shape[1], "S": self._stage.shape[1]}
        for name, group in (("0", ~table.affected), ("1", table.affected)):
            key = np.column_stack([category, np.nan_to_num(table.columns)])[group]
            first, count = _distinct(key, independent[group])
            rows = np.flatnonzero(group)[first]
            parts = self._own[:1] if name == "0" else self._own
            count = condensed(np.hstack([part[rows] for part in parts]), count, category[rows])
            rows, count = rows[count > 0], count[count > 0]
            data |= {f"N{name}": len(rows), f"category{name}": category[rows]}
            data |= {f"count{name}": count, f"x{name}": self.x[rows]}
        data |= {"curve_x": self._curve_x[rows], "stage": self._stage[rows]}
        unasked = [f"profile_{part}" for part in ("curve", "count", "x0", "x", "stage")]
        unasked += ["curve_fpr", "threshold_cuts", *self.subject_data()]
        data |= dict.fromkeys(unasked, np.zeros(0, np.int64)) | {"U": 0}
        return data | {"R": 0, "G": 0, "N_curve": 0, "T": 0, "threshold_x": np.zeros(data["P"])}

    def curve_data(
        self, settings: Sequence[dict[int, float]], draws: Arrays, straight: bool
    ) -> dict[str, Any]:
        """Ask for a curve for each setting. What it leaves free is as among the affected."""
        table = self.sample.rows
        location, effect, step = (
            draws[name].mean(axis=(0, 1)) if name in draws else np.zeros(0)
            for name in ("location", "effect", "step")
        )
        profiles = []
        for setting in settings:
            rows = table.columns[table.affected]
            rows[:, list(setting)] = list(setting.values())
            first, count = _distinct(rows, table.count[table.affected])
            x0, x, stage = self._with_slack(*self.design(rows[first]))
            group = _alike(x @ effect + stage @ step, count)
            if straight:  # then the place of the cuts shapes the curve too
                group = _PROFILES * group + _alike(x0 @ location, count)
            profiles.append(_merged(np.hstack([x0, x, stage]), count, group))
        columns, count = (np.concatenate(part) for part in zip(*profiles, strict=True))
        x0, x, stage = np.split(columns, np.cumsum([len(location), len(effect)]), axis=1)
        return {
            "R": len(settings),
            "G": len(count),
            "profile_curve": np.repeat(np.arange(len(settings)) + 1, [len(n) for _, n in profiles]),
            "profile_count": count * self._subjects_a_row(),
            "profile_x0": x0,
            "profile_x": x,
            "profile_stage": stage,
            "N_curve": len(self.fpr) - 2,
            "curve_fpr": self.fpr[1:-1],
        }

    def _subjects_a_row(self) -> float:
        """Return an affected row's worth as a draw of covariates. A subject's rows are as one."""
        if not self.sample.clustered:
            return 1.0
        rows = self.sample.rows
        sizes = np.bincount(rows.subject, rows.count * rows.affected)
        return float(sizes.sum() / (sizes @ sizes))

    def tied_categories(self) -> Ints:
        """Return the categories, from 1 up, that are each one large tie."""
        starts = np.append(0, self.cuts)
        single = np.diff(starts, append=len(self.ranked.values)) == 1
        return np.flatnonzero(single & np.isin(starts, large_ties(self.ranked))) + 1

    def threshold_data(self, row: Floats) -> tuple[Ints, dict[str, Any]]:
        """Ask where cuts between `sample.values` lie for a subject, and return those cuts."""
        own = self.design(row[None])
        x = self._with_slack(*own)[0][0]
        scores = self.trend.scores(self.sample)
        gaps = (scores[1:] + scores[:-1]) / 2 - own[0][0] @ self.trend.slopes
        inside = np.flatnonzero((gaps <= self._gap_score[0]) & (gaps >= self._gap_score[-1]))
        normal = np.interp(-gaps[inside], -self._gap_score, self._gap_normal)
        if len(inside) > _THRESHOLDS:
            targets = np.linspace(normal[0], normal[-1], _THRESHOLDS)
            chosen = np.unique(np.searchsorted(normal, targets))
            inside, normal = inside[chosen], normal[chosen]
        weights = self.cut_weights(normal)
        return inside + 1, {"T": len(inside), "threshold_cuts": weights, "threshold_x": x}

    def subject_data(self) -> dict[str, Any]:
        """Ask where each row's own value lies among the unaffected with its covariates."""
        score = ndtri(placement_of(self.ranked.pooled))[self.rank]
        before, along = self._among_cuts(score)
        return {
            "U": len(score),
            "subject_affected": self.sample.rows.affected.astype(np.float64),
            "subject_category": self.category,
            "subject_cut": before + 1,
            "subject_along": along,
            "subject_x": self.x,
            "subject_curve_x": self._curve_x,
            "subject_stage": self._stage,
        }

    def cut_weights(self, normal_score: Floats) -> Floats:
        """Express normal scores of the pooled ranks as weighted means of the cuts."""
        (before, along), unit = self._among_cuts(normal_score), np.eye(len(self.cuts))
        return (1 - along[:, None]) * unit[before] + along[:, None] * unit[before + 1]

    def _among_cuts(self, normal_score: Floats) -> tuple[Any, Floats]:
        """Return the cut before each score, and how far it is to the next. The ends extrapolate."""
        knots = self._gap_normal[self.cuts - 1]
        before = np.clip(np.searchsorted(knots, normal_score) - 1, 0, len(knots) - 2)
        return before, (normal_score - knots[before]) / np.diff(knots)[before]

    def trend_in_cuts(self, draws: Arrays) -> Floats:
        """Return the trend on the cuts' scale, matched at the unaffected group's quartiles."""
        quartiles = pilot.quantile(
            self.sample.sign * self.ranked.values, self.ranked.reference, [0.25, 0.75]
        )
        normal = np.interp(-quartiles, -self._gap_score, self._gap_normal)
        low, high = np.moveaxis(draws["edge"][..., 1:-1] @ self.cut_weights(normal).T, -1, 0)
        return (low - high)[..., None] * self.trend.slopes / max(np.ptp(quartiles), 1e-12)

    def guesses(self, location: Floats, concave: bool) -> dict[str, Any]:
        """Start from a binormal curve with the ranks' own AUC."""
        table, share = self.sample.rows, self.sample.reference_share
        probit = ndtri(np.clip(sample_auc(self.ranked)[0], 0.02, 0.98))
        unit, grid = np.sqrt(1 + location @ location), np.linspace(-9, 9, 721)
        pooled = share * ndtr(grid) + (1 - share) * ndtr(grid + np.sqrt(2) * probit)
        cuts = np.interp(ndtr(self._gap_normal[self.cuts - 1]), pooled, grid)
        location = np.pad(location, (0, self.x.shape[1] - len(location)))
        older = np.average(self.x @ location, weights=table.count * table.affected)
        separation = np.clip(unit * probit - older / np.sqrt(2), -2.5, 2.5)
        return {
            "cut_guess": unit * cuts,
            "location_guess": location,
            "separation_guess": max(separation, 0.2) if concave else separation,
        }


def _distinct(rows: Floats, count: Any) -> tuple[Any, Any]:
    """Return where each distinct row first comes, and its total count."""
    _, first, index = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return first, np.bincount(index.ravel(), count)


def _alike(index: Floats, count: Floats) -> Ints:
    """Group profiles by an index of their curves, so that an average costs the same at any size."""
    groups = np.clip(np.ceil(np.ptp(index) / _ALIKE), _FEWEST_PROFILES, _PROFILES)
    if len(count) <= _PROFILES:
        return np.arange(len(count))
    order = np.argsort(index, kind="stable")
    before = np.empty(len(count))
    before[order] = (np.cumsum(count[order]) - count[order]) / count.sum()
    reach = (index - index.min()) / max(np.ptp(index), 1e-12)
    return np.asarray(groups * (reach + before) / 2).astype(np.int64)


def _merged(columns: Floats, count: Floats, group: Ints) -> tuple[Floats, Floats]:
    """Return each group's mean columns, and its total count."""
    order = np.argsort(group, kind="stable")
    starts = np.unique(group[order], return_index=True)[1]
    total = np.add.reduceat(count[order], starts)
    return np.add.reduceat((columns * count[:, None])[order], starts) / total[:, None], total
