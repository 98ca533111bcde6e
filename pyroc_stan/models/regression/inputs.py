"""Prepare a fit with covariates for Stan."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyroc_stan.core.arguments import refuse_others
from pyroc_stan.core.arrays import Arrays
from pyroc_stan.core.errors import DataError
from pyroc_stan.curves.effective import too_uneven
from pyroc_stan.curves.record import Draws, Method
from pyroc_stan.data.sample import Sample
from pyroc_stan.data.ties import heavily_tied, too_tied
from pyroc_stan.models.outputs import program_of, stan_data
from pyroc_stan.models.regression import pilot
from pyroc_stan.models.regression.design import Design
from pyroc_stan.models.regression.generator import Generator
from pyroc_stan.models.regression.layout import RegressionData, regression_cuts
from pyroc_stan.models.regression.posterior import Regression
from pyroc_stan.models.regression.slack import SLACK_TEXT, slack_scales
from pyroc_stan.models.spec import Request, StanInputs

CATEGORIES = 20
# Groups that are far apart, as probit(AUC), barely fix the cuts between them. Steps must be small.
_FAR_APART, _CAREFUL = 1.5, 0.95


def regression_inputs(sample: Sample, request: Request, unused: Mapping[str, Any]) -> StanInputs:
    """Count the subjects by category and covariates. The program reads `unused` regardless."""
    design, trend, rough = pilot.rough_fit(sample)
    _check_priors(request.given_priors, design)
    if sample.clustered and (reason := too_uneven(sample.rescored(rough.residual))):
        raise DataError(f"{reason} With covariates, keep fewer rows of such subjects.")
    tied = too_tied(sample) if request.as_recorded else None
    if tied and design.staged_reference:
        raise DataError(
            f"{tied} With ties at half credit, curves whose unaffected groups differ need not be "
            f"in order. Either put {design.table.ordered!r} among the covariates, without "
            "ordered=, or name a model, such as 'spcn', for smooth curves that are in order."
        )
    ranked = sample.rescored(trend.removed(sample, design(sample.rows.columns)[0]))
    cuts = regression_cuts(ranked, int(request.settings.get("categories", CATEGORIES)))
    if len(cuts) < 2:
        raise DataError("With covariates the marker must fall into at least three categories.")
    bends = request.as_recorded and design.lines
    slack = slack_scales(sample, request.priors.values) if bends else []
    layout, concave = RegressionData(sample, design, trend, cuts, slack), request.family.concave
    # Straight lines across lesser ties could put such stages out of order too, for little gain.
    recorded = request.as_recorded and not design.staged_reference
    ties = layout.tied_categories() if recorded else np.zeros(0, np.int64)
    straight = len(ties) > 0
    switches = {"concave": int(concave), "straight": int(straight), "N_tie": len(ties), "tie": ties}
    subjects = layout.data(rough.independent) | ({"slack": slack} if slack else {})
    guesses = layout.guesses(rough.location, concave)
    inputs = StanInputs(subjects | guesses | switches)
    data = {**unused, **stan_data(request, inputs)}
    generator = Generator(layout, program_of(request), data, request.seed)

    def posterior(sample: Sample, method: Method, draws: Draws) -> Regression:
        if slack:
            method = replace(method, prior_text=(*method.prior_text, SLACK_TEXT))
        placed = generator.subjects(draws.parameters)
        found = Regression(sample, method, draws, trend=trend, cuts=cuts, data=data, **placed)
        return replace(found, scope=found.scope_at({}, draws))

    def complete(output: Arrays) -> Arrays:
        return {**output, **generator.curve({}, output)}

    notes = (*_notes(sample, trend, straight), *_design_notes(sample, design, rough))
    adjusted: Any = {"fpr": layout.fpr, "cuts": generator.threshold_cuts({})}
    if abs(guesses["separation_guess"]) > _FAR_APART:
        adjusted["adapt_delta"] = _CAREFUL
    return StanInputs(data, **adjusted, notes=notes, complete=complete, posterior=posterior)


def _check_priors(given: tuple[str, ...], design: Design) -> None:
    """Refuse a prior on effects that this fit does not have."""
    needs = (
        (("step_sd",), design.step_names, "an ordered factor"),
        (("effect_sd", "spread_effect_sd"), design.curve.names, "covariates"),
        (
            ("location_sd", "log_scale_sd"),
            design.reference.names,
            "covariates that the unaffected have",
        ),
    )
    for names, columns, what in needs:
        if not columns:
            refuse_others([name for name in names if name in given], (), f"a fit without {what}")


def _notes(sample: Sample, trend: pilot.Trend, straight: bool) -> tuple[str, ...]:
    if straight:
        return ("The curve is straight across tied values, so ties get half credit.",)
    if trend.scale != "ranks":
        return (f"The {trend.scale} of {sample.marker} were ranked after a trend was removed.",)
    if heavily_tied(sample):
        return (
            f"Many values of {sample.marker} are tied. The AUC is that of a smooth curve through "
            "the marker's operating points.",
        )
    return ()


def _design_notes(sample: Sample, design: Design, rough: pilot.Pilot) -> Iterator[str]:
    for name in design.affected_only:
        if name != design.table.ordered:
            yield f"Only the affected have {name}, so it acts on the curve and not on thresholds."
    if sample.clustered:
        n0, n1 = np.bincount(sample.rows.affected, rough.independent)
        yield (
            f"Subjects have several rows. Given the covariates, these are worth {n1:,.0f} "
            f"independent affected and {n0:,.0f} unaffected subjects, and count as so many."
        )
