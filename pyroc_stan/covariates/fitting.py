"""Fit curves that depend on covariates."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyroc_stan.covariates import pilot
from pyroc_stan.covariates.curves import Curves
from pyroc_stan.covariates.design import Design
from pyroc_stan.covariates.families import REGRESSIONS
from pyroc_stan.covariates.problem import Problem, Regression, even_cuts
from pyroc_stan.covariates.result import CovariateFit
from pyroc_stan.covariates.table import Table
from pyroc_stan.errors import DataError, DataWarning, ModelWarning, warn
from pyroc_stan.inputs.sample import Sample
from pyroc_stan.models.arguments import check_choice, resolve_seed
from pyroc_stan.models.auto import families_by_shape
from pyroc_stan.models.bayes import Sampler, sample_until_converged
from pyroc_stan.models.concavity import assess
from pyroc_stan.models.contradictions import contradiction, direction_note
from pyroc_stan.models.outputs import describe
from pyroc_stan.models.recipe import Request
from pyroc_stan.models.request import SAMPLER, make_request, refuse_others
from pyroc_stan.results.rocfit import RocFit

CATEGORIES = 20
_ONLY = {"likelihood": "ranks", "inference": "bayes"}
_OUTSIDE = 0.1  # the share of the affected that may lie beyond the reference group's range


def fit_table(
    sample: Sample, table: Table, model: str = "auto", seed: int | None = None, **options: Any
) -> CovariateFit:
    """Fit checked data. The options are those of `fit` that describe the model."""
    given = _checked(model, {name: value for name, value in options.items() if value is not None})
    seed = resolve_seed(seed)
    _check_sample(sample)
    design = Design(table)
    x, curve_x, _ = design(table.columns)
    trend, rough = pilot.choose_trend(sample, table, x)
    adjusted = pilot.rank_sample(sample, table, rough.residual)[0]
    weakest = [pilot.weakest_auc(table, rough.residual, curve_x, errors) for errors in (-2, 2)]
    reason = None
    if model == "auto":
        model, reason = _choose_family(adjusted, table, weakest[0])
    request = replace(make_request(model, seed, given, REGRESSIONS), reason=reason)
    ranked = pilot.rank_sample(sample, table, trend.removed(sample, table, x))[0]
    cuts = even_cuts(ranked, int(request.settings.get("categories", CATEGORIES)))
    if len(cuts) < 2:
        raise DataError("With covariates the marker must fall into at least three categories.")
    regression = Regression(table, trend, cuts, request.family.concave, _notes(sample, trend))
    fit = _sample(Problem(sample, regression, design), request, rough)
    problems = _problems(RocFit(adjusted, fit.method, fit.draws), table, weakest[1])
    for note, category in problems:
        warn(note, category)
    return fit.noted([note for note, _ in problems])


def _checked(model: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    check_choice("With covariates or an ordered factor, model", model, ("auto", *REGRESSIONS))
    for name, only in _ONLY.items():
        check_choice(f"With covariates or an ordered factor, {name}", given.get(name, only), [only])
    usual = (*_ONLY, *SAMPLER, "categories")
    refuse_others(given, (*usual, "components", "priors", "stan_file"), "a fit with covariates")
    if given.get("priors") == "paper":
        raise ValueError("priors='paper' does not apply to a fit with covariates.")
    if model == "auto":
        refuse_others(given, usual, "model='auto'. Name a model")
    return given


def _check_sample(sample: Sample) -> None:
    if sample.clusters is not None:
        raise DataError(
            "Some subjects have several rows, but a fit with covariates takes rows as "
            "independent. Keep one row for each subject."
        )
    if len(sample.values) < 3:
        raise DataError(
            f"{sample.marker!r} has two values, so there is no curve for covariates to act on. "
            "Use logistic regression on its sensitivity and specificity."
        )


def _choose_family(adjusted: Sample, table: Table, weakest: float) -> tuple[str, str]:
    """Choose as for a plain fit, from the residuals. To ask for an order favours concavity."""
    (model, *_), reason = families_by_shape(adjusted)
    if table.ordered:
        shape = assess(adjusted)
        if model != "spcn" and shape.informative and not shape.contradicted:
            return "spcn", f"The data do not contradict concave curves (p = {shape.p_value:.2g})."
    elif model == "spcn" and weakest <= 0.5:
        return "mixture", (
            "At some covariate values the marker is not clearly better than chance, and a "
            "concave model would assume it is."
        )
    return model, reason


def _sample(problem: Problem, request: Request, rough: pilot.Pilot) -> CovariateFit:
    curves = Curves(problem, describe(request, draws=0))
    data = curves.data | problem.guesses(rough.location)
    draws, sampler = sample_until_converged(
        Sampler(adapt_delta=request.recipe.adapt_delta),
        request.sampler,
        lambda sampler: curves.draws({}, sampler.run(curves.program, data, request.seed)),
    )
    method = describe(request, chains=sampler.chains, draws=sampler.draws, warmup=sampler.warmup)
    return CovariateFit.of(Curves(problem, method), {}, draws)


def _notes(sample: Sample, trend: pilot.Trend) -> tuple[str, ...]:
    if trend.scale != "ranks":
        return (f"The {trend.scale} of {sample.marker} were ranked after a trend was removed.",)
    if pilot.heavily_tied(sample):
        return (
            f"Many values of {sample.marker} are tied. The AUC is that of a smooth curve through "
            "the marker's operating points.",
        )
    return ()


def _problems(fit: RocFit, table: Table, weakest: float) -> list[tuple[str, type[Warning]]]:
    """Say what the data contradict or cannot support. `fit` has the residuals as its sample."""
    found: list[tuple[str | None, type[Warning]]] = [
        (note, DataWarning) for note in _poor_overlap(table)
    ]
    if fit.method.concave and (problem := contradiction(fit)):
        found.append((f"After adjustment: {problem}", ModelWarning))
    elif fit.method.concave and weakest < 0.5:
        note = (
            "At some covariate values the marker runs the other way, but a concave model cannot "
            "give an AUC below 0.5. model='mixture' assumes no shape."
        )
        found.append((note, ModelWarning))
    else:
        found.append((direction_note(fit), DataWarning))
    return [(note, category) for note, category in found if note]


def _poor_overlap(table: Table) -> list[str]:
    notes = []
    for name, labels, column in zip(table.names, table.levels, table.columns.T, strict=True):
        low, high = np.quantile(column[~table.affected], [0, 1])
        outside = np.average((column < low) | (column > high), weights=table.count * table.affected)
        if not labels and outside > _OUTSIDE:
            notes.append(
                f"{outside:.0%} of the affected have {name} outside the reference group's range, "
                f"{low:g} to {high:g}. The adjustment extrapolates for them."
            )
    return notes
