"""What the data support, judged from the pilot: the family to choose, and what to warn of."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pyroc_stan.analysis.bends import ordinary_range, p_text
from pyroc_stan.analysis.concavity import assess, family_by_shape
from pyroc_stan.analysis.contradictions import concavity_note, direction_note, misfit_note
from pyroc_stan.analysis.sharpness import too_sharp
from pyroc_stan.core.arrays import Floats
from pyroc_stan.core.errors import DataWarning, ModelWarning
from pyroc_stan.core.labels import listing
from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.delong import placement_of, sample_auc
from pyroc_stan.curves.effective import equivalent
from pyroc_stan.curves.posterior import Fitted
from pyroc_stan.data.sample import Sample
from pyroc_stan.data.ties import heavily_tied
from pyroc_stan.models.regression import pilot
from pyroc_stan.models.regression.design import Design

_OUTSIDE = 0.1  # the share of the affected that may lie beyond the unaffected group's range
_CLEARLY, _OUT_OF_ORDER = 2, 2.5  # standard errors
_LARGE = 1000  # subjects in each group. A concave model's intervals are then no narrower
_EXCELLENT = 0.92  # an AUC
# Two equal stretches of false-positive rates, and the least ratio of the curve's rises over them.
# An equal-variance binormal curve has 1.9 at an AUC of 0.65, and 3.0 at 0.75.
_LAST_STRETCHES, _STILL_BENDING = (0.2, 0.6, 1), 1.6
_MISFIT = 0.002  # a p-value. Every fit is tested, so false alarms must be rare


@dataclass(frozen=True)
class Evidence:
    """What the pilot shows.

    Attributes
    ----------
    adjusted
        The sample, with the pilot's residuals as its values.
    weakest
        The least lower limit, and the least upper limit, of the AUC at any subject's covariates.
    weak_at
        Those covariates, in words.
    broken_ties
        Whether the residuals split many ties by their covariates, which can invent a signal.
    reversed_stage, disorder
        Sentences on a stage that runs the other way, and on stages that are out of order.
    """

    adjusted: Sample
    weakest: tuple[float, float]
    weak_at: str
    broken_ties: bool
    reversed_stage: str | None
    disorder: str | None


def weigh(sample: Sample) -> Evidence:
    """Gather the evidence from a rough fit of the unaffected group's model."""
    design, _, rough = pilot.rough_fit(sample)
    residual, curve_x = rough.residual, design(sample.rows.columns)[1]
    ordered = design.table.ordered
    auc, error = pilot.subject_aucs(sample.rows, rough, curve_x)
    low, high = auc - _CLEARLY * error, auc + _CLEARLY * error
    row = sample.rows.columns[sample.rows.affected][(high if high.min() < 0.5 else low).argmin()]
    return Evidence(
        adjusted=sample.rescored(residual),
        weakest=(low.min(), high.min()),
        weak_at=design.describe(dict(enumerate(row[: len(row) - bool(ordered)]))),
        broken_ties=bool(rough.location.size) and heavily_tied(sample),
        reversed_stage=_reversed_stage(design, rough) if ordered else None,
        disorder=_disorder(design, rough, curve_x) if ordered else None,
    )


def choose_family(sample: Sample) -> tuple[str, str]:
    """Choose as for a plain fit, from the residuals. To ask for an order favours concavity."""
    evidence, table = weigh(sample), pilot.rough_fit(sample)[0].table
    if evidence.reversed_stage:
        return "mixture", f"{evidence.reversed_stage} Its curve is not concave."
    model, reason = family_by_shape(evidence.adjusted)
    if model == "spcn" and not table.ordered and (why := _better_free(sample, evidence.adjusted)):
        return "mixture", why
    if table.ordered and model != "spcn":
        shape = assess(evidence.adjusted)
        if shape.informative and not shape.contradicted:
            model = "spcn"
            reason = f"The data do not contradict concave curves (p = {shape.p_value:.2g})."
    strict = evidence.broken_ties or not table.ordered
    if model == "spcn" and evidence.weakest[0 if strict else 1] <= 0.5:
        where = f"At {evidence.weak_at} the" if evidence.weak_at else "The"
        return "mixture", (
            f"{where} marker is not clearly better than chance, and a concave model would assume "
            "it is."
        )
    return model, reason


def _better_free(sample: Sample, adjusted: Sample) -> str | None:
    """Say why a curve that may well be concave is better fitted without assuming so.

    A regression has no empirical curve to correct it. Its concave form understates a high AUC, and
    overstates a curve that ends on a straight slope, as it has no mass at W = 1.
    """
    if min(sample.subjects[:2]) >= _LARGE:
        return f"With {_LARGE:,} or more in each group, concavity need not be assumed."
    if sample_auc(adjusted)[0] > _EXCELLENT:
        return f"The AUC is above {_EXCELLENT}, where the concave model would understate it."
    unaffected, affected = adjusted.shares
    before, last = np.histogram(placement_of(unaffected), _LAST_STRETCHES, weights=affected)[0]
    if before < _STILL_BENDING * last:
        return "The curve ends nearly straight, which the concave model follows poorly."
    if too_sharp(equivalent(adjusted)):
        return "The curve turns too sharply for the concave model to follow."
    return None


def problems(fit: Curve) -> list[tuple[str, type[Warning]]]:
    """Say what the data contradict or cannot support."""
    evidence, design = weigh(fit.sample), pilot.rough_fit(fit.sample)[0]
    p_values = fit.posterior.covariate_p_values()
    fit = Curve(Fitted(evidence.adjusted, fit.method, fit.posterior.draws))
    found: list[tuple[str | None, type[Warning]]] = [
        (note, DataWarning) for note in (*_outliers(design), *_poor_overlap(design))
    ]
    found.append((evidence.disorder, ModelWarning))
    if fit.method.concave and (note := _against_concavity(fit, evidence)):
        found.append((note, ModelWarning))
    else:
        found.append((direction_note(fit), DataWarning))
        if not evidence.disorder:  # which would be the cause
            found.append((_misfit(fit, evidence, p_values), ModelWarning))
    return [(note, category) for note, category in found if note]


def _against_concavity(fit: Curve, evidence: Evidence) -> str | None:
    limit = "A concave model cannot give an AUC below 0.5. model='mixture' assumes no shape."
    shape = concavity_note(fit)
    # If the whole marker runs the other way, the direction matters more than any one stage.
    if evidence.reversed_stage and not assess(fit.sample).reversed:
        return f"{evidence.reversed_stage} {limit}"
    if shape:
        return f"After adjustment: {shape}"
    if evidence.weakest[1] < 0.5:
        return f"At {evidence.weak_at} the marker runs the other way. {limit}"
    return None


def _misfit(fit: Curve, evidence: Evidence, p_values: Mapping[str, float]) -> str | None:
    """Say so if the fit misses a covariate's effect, or the adjusted AUC."""
    advice = "Try model='mixture', or a" if fit.method.concave else "Try a"
    advice += " spline such as cr(x, df=5) for a covariate x, or an interaction."
    for name, p in p_values.items():
        if p < _MISFIT / len(p_values):
            return f"The model does not follow the effect of {name} ({p_text(p)}). {advice}"
    if not evidence.broken_ties and (note := misfit_note(fit, advice)):
        return f"After adjustment: {note}"
    return None


def _outliers(design: Design) -> list[str]:
    notes, table, rows = [], design.table, design.rows
    for index, (name, column) in enumerate(zip(table.names, rows.columns.T, strict=True)):
        low, high = ordinary_range(column, rows.count)
        far = (column < low) | (column > high)
        if far.any() and not design.levels(index):
            shown = listing([f"{value:g}" for value in np.unique(column[far])])
            notes.append(
                f"{name} is {shown} in {far.sum():,} of the rows, far from the others, which run "
                f"from {np.nanmin(column[~far]):g} to {np.nanmax(column[~far]):g}. If that is a "
                "mistake or a code, correct or empty those cells."
            )
    return notes


def _reversed_stage(design: Design, rough: pilot.Pilot) -> str | None:
    auc, covariance = pilot.stage_aucs(design.rows, rough, np.empty((len(rough.residual), 0)))
    z = (auc - 0.5) / np.sqrt(np.diag(covariance))
    if z[worst := z.argmin()] >= -_CLEARLY:
        return None
    return (
        f"At {design.table.ordered} = {design.table.levels[-1][worst]} the marker runs the other "
        f"way (AUC about {auc[worst]:.2f})."
    )


def _disorder(design: Design, rough: pilot.Pilot, curve_x: Floats) -> str | None:
    """Compare the stages at equal covariates, since that is where their order is assumed."""
    auc, covariance = pilot.stage_aucs(design.rows, rough, curve_x)
    earlier, later = np.triu_indices(len(auc), 1)
    variance = np.diag(covariance)
    error = np.sqrt(variance[earlier] + variance[later] - 2 * covariance[earlier, later])
    z = (auc[earlier] - auc[later]) / error
    if z[worst := z.argmax()] <= _OUT_OF_ORDER:
        return None
    first, second = (
        f"{np.clip(auc[i], 0, 1):.2f} at {design.table.levels[-1][i]}"
        for i in (earlier[worst], later[worst])
    )
    return (
        f"The data contradict the order of {design.table.ordered}: the AUC is about {first} and "
        f"{second}, but the fit makes it rise. Are the levels reversed? They must run from the "
        "hardest to detect to the easiest."
    )


def _poor_overlap(design: Design) -> list[str]:
    notes, table, rows = [], design.table, design.rows
    for name, labels, column in zip(table.names, table.levels, rows.columns.T, strict=True):
        low, high = np.quantile(column[~rows.affected], [0, 1])
        outside = np.average((column < low) | (column > high), weights=rows.count * rows.affected)
        if not labels and outside > _OUTSIDE:
            notes.append(
                f"{outside:.0%} of the affected have {name} outside the unaffected group's range, "
                f"{low:g} to {high:g}. The adjustment extrapolates for them."
            )
    return notes
