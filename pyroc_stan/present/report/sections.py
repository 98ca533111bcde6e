"""The sections of a report. Each is a function of its `Subject`, for one fit or for several."""

from collections.abc import Mapping
from typing import Any

from pyroc_stan.analysis.checks import predictive
from pyroc_stan.core.errors import DataError
from pyroc_stan.core.labels import percent
from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.diagnostics import convergence, convergence_problem
from pyroc_stan.curves.estimate import Estimate, interval_text
from pyroc_stan.present import text
from pyroc_stan.present.designs import design_lines
from pyroc_stan.present.plots.kinds import plot_fit
from pyroc_stan.present.plots.predictive import plot_check
from pyroc_stan.present.plots.several import plot
from pyroc_stan.present.report.content import (
    Block,
    Cell,
    Figure,
    Interval,
    Paragraph,
    Section,
    Table,
)
from pyroc_stan.present.report.subject import REQUIRED, Subject

Checks = Mapping[str, predictive.Check | str]

CURVES_A_PANEL = 4
_LOW_FPR, _HIGH_TPR = (0, 0.2), (0.8, 1)


def check_each(subject: Subject) -> Checks:
    """Return each fit's check, or the reason why it has none."""
    checks: dict[str, predictive.Check | str] = {}
    for name, fit in subject.fits.items():
        try:
            constant = len(fit.sample.values) == 1
            checks[name] = "The marker is constant." if constant else predictive.check(fit)
        except DataError as error:
            checks[name] = str(error)
    return checks


def opening(subject: Subject, checks: Checks) -> Section:
    """The result, and every doubt about it."""
    blocks, doubts = [], {}
    if fit := subject.only:
        auc = interval_text(fit.auc(subject.level), fit.posterior.interval)
        blocks.append(Paragraph(f"The area under the curve (AUC) is {auc}."))
    for name, fit in subject.fits.items():
        check, problem = (
            checks[name],
            convergence_problem(fit.posterior.draws) if fit.sampled else None,
        )
        doubts[name] = [f"Do not rely on these numbers yet. {problem}"] if problem else []
        if not isinstance(check, str) and check.model_contradicted:
            doubts[name].append("The data contradict the fitted curve: see Checks.")
    notes = subject.by_text({name: fit.notes for name, fit in subject.fits.items()})
    blocks += [Paragraph(doubt, "warning", "Warning.") for doubt in subject.by_text(doubts)]
    return Section("", [*blocks, *(Paragraph(note, "notice") for note in notes)])


def included(subject: Subject) -> Section:
    """How many were analysed, and how many were left out."""
    rows: list[list[Cell]] = []
    notes = {}
    for name, fit in subject.fits.items():
        sample, lines = fit.sample, dict(text.sample_lines(fit.sample))
        left_out = lines.get("Left out", "none")
        rows.append([name, sample.direction, left_out, sample.n_affected, sample.n_reference])
        unaffected, affected = sample.definitions
        notes[name] = [
            f"Affected means {affected}, and unaffected means {unaffected}.",
            *sample.notes,
        ]
        if sample.clustered:
            notes[name].append(
                f"The table counts rows. Affected: {lines['Affected']}. "
                f"Unaffected: {lines['Unaffected']}."
            )
        notes[name] += [f"{label}: {said}." for label, said in design_lines(sample)]
    header = [subject.noun.title(), "Indicative values", "Left out", "Affected", "Unaffected"]
    note = " ".join(subject.by_text(notes))
    blocks: list[Block] = [Table("Numbers analysed and left out.", header, rows, note, stubs=3)]
    if only := subject.only:
        caption = f"The distribution of {only.sample.marker} in each group."
        blocks.append(Figure(plot_fit(only, "distributions"), caption))
    return Section("Who was included", blocks)


def accuracy(subject: Subject) -> Section:
    """The curves, and the measures that need no cut-off."""
    fit, level = subject.only, subject.level
    caption = f"Accuracy, with {subject.intervals}."
    note = (
        "FPR and TPR are the false-positive and true-positive rates. For the AUC, and for partial "
        "areas on McClish's scale, 0.5 is chance and 1 is a perfect test."
    )
    if fit:
        rows: list[list[Cell]] = [[each.name, each] for each in _measures(fit, level)]
        curve = f"The ROC curve of {fit.sample.marker}, with its {percent(level)} pointwise band."
        table = Table(caption, ["Measure", "Estimate"], rows, note)
        return Section("Accuracy", [table, Figure(plot_fit(fit, "roc", level), curve)])
    header = [
        subject.noun.title(),
        "Curve",
        "AUC",
        f"Partial AUC, FPR {_LOW_FPR[0]} to {_LOW_FPR[1]} (McClish)",
        f"Sensitivity at {percent(REQUIRED)} specificity",
        f"Specificity at {percent(REQUIRED)} sensitivity",
    ]
    rows = [
        [
            name,
            text.curve_kind(fit).removesuffix(" curve"),
            fit.auc(level),
            fit.partial_auc(fpr=_LOW_FPR, scale="mcclish", level=level),
            fit.sensitivity(REQUIRED, level),
            fit.specificity(REQUIRED, level),
        ]
        for name, fit in subject.fits.items()
    ]
    return Section("Accuracy", [Table(caption, header, rows, note, stubs=2), *_overlays(subject)])


def _measures(fit: Curve, level: float) -> list[Estimate]:
    return [
        fit.auc(level),
        fit.partial_auc(fpr=_LOW_FPR, level=level),
        fit.partial_auc(fpr=_LOW_FPR, scale="mcclish", level=level),
        fit.partial_auc(tpr=_HIGH_TPR, level=level),
        fit.partial_auc(tpr=_HIGH_TPR, scale="mcclish", level=level),
        fit.sensitivity(REQUIRED, level),
        fit.specificity(REQUIRED, level),
    ]


def panels(named: Mapping[str, Curve]) -> list[dict[str, Curve]]:
    """Share the fits out among figures, so that the curves of each remain distinct."""
    fits = list(named.items())
    return [dict(fits[i : i + CURVES_A_PANEL]) for i in range(0, len(fits), CURVES_A_PANEL)]


def _overlays(subject: Subject) -> list[Figure]:
    return [
        Figure(plot(fits, subject.level), f"The ROC curves of {text.joined(list(fits))}.")
        for fits in panels(subject.fits)
    ]


def covariates(subject: Subject) -> Section:
    """What the covariates do to each curve that has them."""
    blocks: list[Block] = []
    for name, fit in subject.fits.items():
        if fit.sample.study.covariates is not None:
            effects: Any = fit.effects(subject.level)[["estimate", "lower", "upper"]]
            rows: list[list[Cell]] = [
                [term, acts_on, Interval(*(f"{number:.3g}" for number in numbers))]
                for (acts_on, term), *numbers in effects.itertuples()
            ]
            note = (
                "The separation is close to probit(AUC), and the spread changes the curve's shape. "
                "The reference location is the unaffected group's, in residual standard deviations."
            )
            caption = f"Effects of the covariates on {name}, with {subject.intervals}."
            header = ["Effect of one unit of", "On the", "Estimate"]
            blocks.append(Table(caption, header, rows, note, stubs=2))
            figure = plot_fit(fit, "auc", subject.level)
            blocks.append(Figure(figure, f"The AUC of {name} by {fit.posterior.variables[0]}."))
    return Section("Covariates", blocks)


def horizons(subject: Subject) -> Section:
    """How the AUC changes with the horizon, for each curve that has one."""
    blocks: list[Block] = [
        Figure(plot_fit(fit, "auc", subject.level), f"The AUC of {name} by horizon.")
        for name, fit in subject.fits.items()
        if "horizon" in fit.posterior.variables and fit.sample.follow_up
    ]
    return Section("Other horizons", blocks)


def checked(subject: Subject, checks: Checks) -> Section:
    """The predictive check and the test of concavity."""
    concavity = (
        "A curve is concave when a more indicative value never lowers the chance of being "
        "affected. If it is not, one cut-off cannot make full use of the marker."
    )
    done = {name: check for name, check in checks.items() if not isinstance(check, str)}
    refusals = {name: [check] for name, check in checks.items() if isinstance(check, str)}
    blocks: list[Block] = [Paragraph(refusal) for refusal in subject.by_text(refusals)]
    if done and subject.only:
        (check,) = done.values()
        caption = "The sample's curve among those of samples drawn from the fit."
        blocks += [Paragraph(verdict, label=f"{label}.") for label, verdict in check.account()]
        blocks += [Paragraph(concavity, "small"), Figure(plot_check(check, subject.level), caption)]
    elif done:
        rows = [[n, f"{c.p_value:.2g}", f"{c.concavity_p_value:.2g}"] for n, c in done.items()]
        header = [subject.noun.title(), "Posterior predictive p", "p against concavity"]
        note = f"A small p-value speaks against the fitted curve, or against concavity. {concavity}"
        blocks.append(Table("Checks of each curve against its data.", header, rows, note))
    return Section("Checks", blocks)


def computation(subject: Subject) -> Section:
    """The sampler's diagnostics and the priors, for a supplement."""
    rows: list[list[Cell]] = []
    for name, fit in subject.fits.items():
        if fit.sampled:
            found = convergence(fit.posterior.draws)
            error = (fit.draws.auc.var() / found.ess) ** 0.5
            figures = [found.r_hat_text, f"{found.ess:.0f}", f"{error:.2g}"]
            rows.append([name, *figures, found.divergences])
    header = [
        subject.noun.title(),
        "Largest R-hat",
        "Smallest effective size",
        "Monte Carlo error of the AUC",
    ]
    note = (
        "They cover the AUC, points of the curve and the log density. The Monte Carlo error is an "
        "upper estimate, from the smallest effective size."
    )
    table = Table("The sampler's diagnostics.", [*header, "Divergences"], rows, note)
    priors = {
        name: [f"{'; '.join(fit.method.prior_text)}."]
        for name, fit in subject.fits.items()
        if fit.method.prior_text
    }
    listed = [Paragraph(each, "small", "Priors.") for each in subject.by_text(priors)]
    return Section("Diagnostics and priors", [table, *listed] if rows else listed)
