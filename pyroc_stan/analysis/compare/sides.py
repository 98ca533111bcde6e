"""Put the draws of several fits in step, so that subtracting them keeps their pairing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from pyroc_stan.analysis.compare.measures import AUC, Measure
from pyroc_stan.core.arrays import Floats
from pyroc_stan.curves.bootstrap import step_curve
from pyroc_stan.curves.clusters import damping, equal_subjects
from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.effective import effective_sizes
from pyroc_stan.curves.empirical import DRAWS
from pyroc_stan.curves.paired import Pairing, Sharing, pair
from pyroc_stan.data.sample import Sample
from pyroc_stan.data.study import Study

# Markers that order each group alike may still differ in how they interleave the two.
_LIKENESS = Sharing(common=0.0, alike=0.9)
# Standard deviations within this factor differ mostly by Monte Carlo error. Matching them, or
# whole distributions, would add noise that is not small beside the difference of close markers.
_SAME_SPREAD = 1.1


@dataclass(frozen=True)
class Link:
    """What two sides have in common.

    Attributes
    ----------
    subjects
        How many subjects both have.
    agreement
        The correlation of their half-subjects.
    likeness
        The markers' correlation within the groups. It is 1 only for one and the same order.
    """

    subjects: int = 0
    agreement: float = 0.0
    likeness: float = 1.0


@dataclass(frozen=True, eq=False)
class Side:
    """One fit's part in a comparison.

    Attributes
    ----------
    point
        The fit's own estimate.
    observed
        The step curve's value, or `point` if the curve is not that of the sample as a whole.
    damped
        Whether every second draw has the sample's dominant subjects damped.
    links
        By name, to the other sides that it is paired with.
    """

    fit: Curve
    point: float
    observed: float
    draws: Floats
    damped: bool
    links: Mapping[str, Link]

    @cached_property
    def fewest(self) -> float:
        """How many subjects the smaller group is worth."""
        sample = self.fit.sample
        return max(min(effective_sizes(sample)), 2) if sample.weighted else equal_subjects(sample)


def paired_sides(
    fits: Mapping[str, Curve], pairing: Pairing, measure: Measure, seed: int, size: int = DRAWS
) -> dict[str, Side]:
    """Return fits to rows of one table, under one bootstrap of its subjects.

    An empirical fit takes the bootstrap's draws. For any other they are moved to its own mean,
    and scaled to within `_SAME_SPREAD` of its own standard deviation.
    """
    agreement, likeness = pairing.agreement(measure.sharing), pairing.agreement(_LIKENESS)
    sides = {}
    for i, (name, curves) in enumerate(pairing.curves(seed, size, measure.sharing)):
        fit, draws = fits[name], measure(curves, pairing.samples[name])
        if not fit.is_empirical:
            own = measure(fit.draws, fit.sample)
            ratio = max(own.std(), 1e-300) / max(draws.std(), 1e-300)
            scale = ratio / np.clip(ratio, 1 / _SAME_SPREAD, _SAME_SPREAD)
            draws = own.mean() + scale * (draws - draws.mean())
        links = {
            other: Link(int(pairing.shared[i, j]), agreement[i, j], likeness[i, j])
            for j, other in enumerate(pairing.samples)
        }
        sides[name] = Side(fit, *_points(fit, measure), draws, pairing.damped, links)
    return {name: sides[name] for name in fits}


def any_sides(fits: Mapping[str, Curve], measure: Measure, seed: int) -> dict[str, Side]:
    """Return any fits. Those of one posterior or of one table are paired, and others not."""
    size = max(fit.draws.auc.size for fit in fits.values())
    rng = np.random.default_rng(seed)
    sides: dict[str, Side] = {}
    for number, group in enumerate(_by_table(fits)):
        if len({fit.posterior.identity for fit in group.values()}) > 1:
            pairing = pair({name: _rows_behind(name, fit) for name, fit in group.items()})
            sides |= paired_sides(group, pairing, measure, seed + number, size)
            continue
        # Shuffled, since fits with one seed have related draws. Damped draws keep their turn.
        order = rng.permutation(np.arange(size + size % 2).reshape(-1, 2)).ravel()[:size]
        for name, fit in group.items():
            draws = np.resize(measure(fit.draws, fit.sample), size + 1)[order]
            damped = fit.is_empirical and damping(fit.sample) is not None
            # Of one posterior, a curve with fewer subjects has some of the other's.
            sizes = {each: other.sample.subjects[2] for each, other in group.items()}
            links = {each: Link(min(n, sizes[name])) for each, n in sizes.items()}
            sides[name] = Side(fit, *_points(fit, measure), draws, damped, links)
    return {name: sides[name] for name in fits}


def look_paired(fits: Mapping[str, Curve]) -> list[tuple[str, str]]:
    """Return the pairs that seem to be of the same subjects, in rows that cannot be matched."""
    return [
        (first, second)
        for (first, one), (second, other) in combinations(fits.items(), 2)
        if one.sample.subjects == other.sample.subjects
        and one.sample.marker != other.sample.marker
        and not _same_rows(one.sample, other.sample)
    ]


def _points(fit: Curve, measure: Measure) -> tuple[float, float]:
    curves = fit.point or fit.draws
    point = fit.auc().estimate if measure is AUC else float(measure(curves, fit.sample).mean())
    own = fit.is_empirical or not fit.scope.observed
    return point, point if own else measure(step_curve(fit.sample), fit.sample).item()


def _by_table(fits: Mapping[str, Curve]) -> list[dict[str, Curve]]:
    groups: dict[str, dict[str, Curve]] = {}
    for name, fit in fits.items():
        first = next(
            each
            for each, other in fits.items()
            if other.posterior.identity == fit.posterior.identity
            or _same_rows(fit.sample, other.sample)
        )
        groups.setdefault(first, {})[name] = fit
    return list(groups.values())


def _same_rows(one: Sample, other: Sample) -> bool:
    """Tell whether two studies agree, row by row, in everything but their markers.

    Separate studies may do so by design. Pairing them does no harm: it finds no correlation.
    """
    first, second = _describing_rows(one.study), _describing_rows(other.study)
    if (one.study.subject is None) != (other.study.subject is None):
        return False
    shared = first.keys() & second.keys()
    return all(np.array_equal(first[name], second[name], equal_nan=True) for name in shared)


def _describing_rows(study: Study) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "affected": study.outcome.affected,
        "unaffected": study.outcome.reference,
        "count": study.counts,
    }
    if study.subject is not None:
        columns["subject"] = study.subject
    if table := study.covariates:
        for name, labels, column in zip(table.names, table.levels, table.columns.T, strict=True):
            if not labels:  # a factor's codes depend on which rows have the marker
                columns[f"covariate {name}"] = column
    return columns


def _rows_behind(name: str, fit: Curve) -> Sample:
    """Return the sample whose step curve estimates a fit's curve."""
    if fit.scope.observed:
        return fit.sample
    if fit.scope.at:
        raise ValueError(
            f"{name!r} is a curve {fit.scope.condition}, and another of the fits has the same "
            "subjects. Their correlation there is unknown. Compare their adjusted() curves."
        )
    return fit.posterior.comparable().sample
