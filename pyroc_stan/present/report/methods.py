"""The methods text: how the numbers were made, in words that a paper can print.

A study design adds its sentences by joining `DESIGN` or `ANALYSIS`. Each is a function of one
fit, and returns nothing for a fit that it does not concern.
"""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.diagnostics import Convergence, convergence, convergence_problem
from pyroc_stan.curves.thresholds import CORRECTED
from pyroc_stan.present import text
from pyroc_stan.present.designs import design_sentences
from pyroc_stan.present.report.references import cited
from pyroc_stan.present.report.subject import Subject, for_those

Sentences = Callable[[Curve], list[str]]

_LIKELIHOODS = {
    "ranks": "the ranks of the values in both groups, with the likelihood for ordered categories "
    "(Metz et al. 1998)",
    "scores": "the values themselves",
    "placements": "the affected subjects' placement values, which were estimated first ({} model "
    "of the unaffected group) and then taken as known",
}
_REFERENCES = {"normal": "normal distribution", "dpm": "Dirichlet-process mixture"}
_PRIORS = {
    "default": "The priors were the software's defaults.",
    "paper": "The priors followed Ghosal and Chen 2024.",
    "edited": "The priors were those of the edited program.",
}


def methods_text(subject: Subject, added: Sequence[str] = ()) -> str:
    """Return a report's methods as one paragraph, followed by the works that it cites."""
    paragraph = " ".join(methods_paragraphs(subject, added))
    return "\n".join([paragraph, "", "References", *cited(paragraph)])


def methods_paragraphs(subject: Subject, added: Sequence[str] = ()) -> list[str]:
    """Return who was studied, how the curves were fitted, and what was computed from them."""
    paragraphs = [
        [_aim(subject), *_of_each(subject, DESIGN)],
        [*_of_each(subject, ANALYSIS), *_choice(subject), *_sampling(subject)],
        [
            *_measures(subject),
            *_cut_offs(subject),
            *added,
            *_usefulness(subject),
            *_software(subject),
        ],
    ]
    return [" ".join(filter(None, sentences)) for sentences in paragraphs]


def _of_each(subject: Subject, writers: Iterable[Sentences]) -> list[str]:
    return [
        sentence
        for write in writers
        for sentence in subject.by_text({name: write(fit) for name, fit in subject.fits.items()})
    ]


def _aim(subject: Subject) -> str:
    markers = dict.fromkeys(fit.sample.marker for fit in subject.fits.values())
    return f"We assessed the accuracy of {text.joined(list(markers))}."


def _groups(fit: Curve) -> list[str]:
    unaffected, affected = fit.sample.definitions
    return [f"Subjects were affected if {affected}, and unaffected if {unaffected}."]


def _direction(fit: Curve) -> list[str]:
    return [f"{fit.sample.direction.title()} values were taken to indicate disease."]


def _included(fit: Curve) -> list[str]:
    sample, left_out = fit.sample, text.left_out(fit.sample)
    sizes = f"{sample.n_affected:,} affected and {sample.n_reference:,} unaffected"
    unit = f"measurements from {sample.subjects[2]:,} subjects" if sample.clustered else "subjects"
    excluded = f"we excluded {text.joined(left_out)}" if left_out else "none was excluded"
    return [f"The analysis included {sizes} {unit}; {excluded}.", *sample.notes]


def _empirical(fit: Curve) -> list[str]:
    if not fit.is_empirical:
        return []
    variance, units = "the variance of DeLong et al. 1988", ""
    if fit.sample.clustered:
        variance, units = "the variance for clustered data of Obuchowski 1997", " of whole subjects"
    if fit.sample.weighted:
        variance = "the design-based variance of its influence function"
    return [
        "We used the empirical receiver operating characteristic (ROC) curve, with ties at half "
        f"credit. The interval for the area under the curve (AUC) uses {variance}, on the logit "
        f"scale. Other intervals for the curve come from {fit.method.draws:,} Bayesian-bootstrap "
        f"replicates{units} (Rubin 1981)."
    ]


def _model(fit: Curve) -> list[str]:
    if fit.is_empirical:
        return []
    method = fit.method
    kind = text.curve_kind(fit)
    about = [
        method.citation if kind == method.title else method.title,
        *(f"{name} {value:g}" for name, value in method.settings.items()),
    ]
    details = "; ".join(filter(None, about))
    model = f"{kind} ({details})" if details else kind
    source = _LIKELIHOODS.get(method.likelihood or "", "the data").format(method.reference_model)
    if method.likelihood == "scores" and method.reference_model:
        source += (
            f", together with a {_REFERENCES[method.reference_model]} for the unaffected group"
        )
    return [
        "The receiver operating characteristic (ROC) curve and the area under it (AUC) were "
        f"estimated with the {model.removeprefix('the ')}, fitted to {source}."
    ]


def _as_recorded(fit: Curve) -> list[str]:
    if not fit.method.as_recorded:
        return []
    tails = "Intervals assume nothing about the curve beyond the most extreme subjects."
    if not fit.scope.observed:
        return [tails]
    return [
        "Ties received half credit.",
        tails,
        "To allow for misfit, half of the draws behind the curve's intervals came from the "
        "Bayesian bootstrap (Rubin 1981), and the AUC's interval was widened to span that of the "
        "empirical AUC (DeLong et al. 1988).",
    ]


def _covariates(fit: Curve) -> list[str]:
    lines, sentences = text.covariate_lines(fit.sample), []
    if "Covariates" in lines:
        sentences.append(
            f"The covariates {lines['Covariates']} acted on the location and scale of the "
            "unaffected distribution, after an unknown increasing transformation, and on the curve."
        )
    if "Covariates" in lines and fit.method.reason:
        sentences.append(
            "Numeric covariates were tested for curvature and outlying values first, and that "
            "formula includes any log, spline or limit that the data asked for."
        )
    if lines and fit.sample.clustered:
        sentences.append(
            "Subjects had several rows, so each group's log likelihood was scaled to its effective "
            "number of independent subjects, given the covariates."
        )
    if "Ordered" in lines:
        sentences.append(f"The curves were constrained to rise with {lines['Ordered']}.")
    if lines and fit.scope.condition:
        source = "" if fit.scope.at else " (Janes and Pepe 2009)"
        sentences.append(f"The curve reported is that {fit.scope.condition}{source}.")
    return sentences


def _priors(fit: Curve) -> list[str]:
    method = fit.method
    if not method.prior_text:
        return []
    if not method.prior_origin:
        return [f"The priors were: {'; '.join(method.prior_text)}."]
    changes = [f"{name} = {method.priors[name]:g}" for name in method.changed_priors]
    changed = [f"We set {text.joined(changes)} in place of their values."] if changes else []
    return [" ".join([_PRIORS[method.prior_origin], *changed])]


def _inference(fit: Curve) -> list[str]:
    method = fit.method
    if fit.is_empirical:
        return []
    if method.inference == "mle":
        curves = "posterior" if method.prior_text else "simulated"  # for an irregular likelihood
        return [
            "Estimates are by maximum likelihood, and intervals come from "
            f"{fit.draws.auc.size:,} {curves} curves."
        ]
    estimates = "posterior means, or medians for ratios and thresholds"
    if fit.sample.study.reader is not None:
        estimates = "the means of the readers' own"
    return [
        "Inference was Bayesian, with the No-U-Turn sampler (Hoffman and Gelman 2014) in Stan "
        f"(Carpenter et al. 2017). Estimates are {estimates}."
    ]


DESIGN: list[Sentences] = [_groups, _direction, _included, design_sentences]
ANALYSIS: list[Sentences] = [
    _empirical,
    _model,
    _covariates,
    _priors,
    _inference,
    _as_recorded,
]


def _choice(subject: Subject) -> list[str]:
    reasons = {name: fit.method.reason for name, fit in subject.fits.items() if fit.method.reason}
    if not subject.only:  # the checks' table has each fit's p-value
        reasons = {name: re.sub(r" \(p = [^)]*\)", "", reason) for name, reason in reasons.items()}
    chosen = subject.by_text(dict.fromkeys(reasons, ("The model was chosen from the data.",)))
    return [*chosen, *subject.by_text({name: [reason] for name, reason in reasons.items()})]


def _sampling(subject: Subject) -> list[str]:
    """Give the range of the runs' lengths, and the worst of their diagnostics."""
    fits = {name: fit for name, fit in subject.fits.items() if fit.sampled}
    if not fits:
        return []
    found = {name: convergence(fit.posterior.draws) for name, fit in fits.items()}
    r_hats, sizes, divergences = np.array(
        [(c.r_hat, c.ess, c.divergences) for c in found.values()]
    ).T
    worst = Convergence(r_hats.max(), sizes.min(), int(divergences.sum()))
    failed = [n for n, fit in fits.items() if convergence_problem(fit.posterior.draws)]
    runs = [(*fit.posterior.draws.auc.shape, fit.method.warmup) for fit in fits.values()]
    chains, length, warmup = (_span(numbers) for numbers in zip(*runs, strict=True))
    verdict = f"The chains {'did not converge' if failed else 'converged'}"
    if 0 < len(failed) < len(fits):
        verdict = for_those(failed, verdict)
    return [
        f"We ran {chains} {'chain' if chains == '1' else 'chains'} of {length} draws, after "
        f"{warmup} of warm-up.",
        f"{verdict} ({worst}; Vehtari et al. 2021).",
    ]


def _span(numbers: Sequence[int]) -> str:
    least, most = min(numbers), max(numbers)
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def _measures(subject: Subject) -> list[str]:
    return [
        f"We give equal-tailed {subject.intervals}; a curve's band is pointwise.",
        "Partial areas are standardised as by McClish 1989, so that chance is 0.5.",
    ]


def _cut_offs(subject: Subject) -> list[str]:
    sentences, chosen = [], {}
    points = {name: cut_offs.points for name, cut_offs in subject.cut_offs.items()}
    if stated := [p.rule for own in points.values() for p in own if not p.criterion]:
        sentences.append(f"We evaluated {text.joined(stated)} as stated, without any search.")
    for name, own in points.items():
        criteria = [_criterion(point.criterion) for point in own if point.criterion]
        chosen[name] = [
            f"Cut-offs were chosen from these data, to give {text.joined(criteria)}."
            if criteria
            else ""
        ]
    sentences += subject.by_text(chosen)
    every = [point for own in points.values() for point in own]
    if any(point.observed and point.table is not None for point in every):
        sentences.append("Observed sensitivities and specificities have Jeffreys' intervals.")
    if any(CORRECTED in point.basis for point in every):
        sentences.append(
            "The estimated accuracy of an optimised cut-off is corrected for the optimism of that "
            "choice (Efron 1983)."
        )
    return sentences


def _usefulness(subject: Subject) -> list[str]:
    used = {
        name: [f"The prevalence was taken to be {p}."] for name, p in subject.prevalences.items()
    }
    sentences = subject.by_text(used)
    if not subject.risks:
        return sentences
    rule = "the best threshold for each risk"
    if subject.marker_is_risk:
        rule = "treating those whose predicted risk reaches each risk threshold"
    elif any(fit.is_empirical for fit in subject.fits.values()):
        rule += (
            "; for an empirical curve it is corrected for optimism by the bootstrap (Efron 1983)"
        )
    return [
        *sentences,
        f"Net benefit (Vickers and Elkin 2006) is that of {rule}.",
        "Average precision is the mean positive predictive value at the affected subjects' values.",
    ]


def _criterion(name: str) -> str:
    return "the largest Youden's index (Youden 1950)" if "Youden" in name else f"a {name}"


def _software(subject: Subject) -> list[str]:
    methods = [fit.method for fit in subject.fits.values()]
    versions = dict.fromkeys(" ".join(each) for m in methods for each in m.versions.items())
    seeds = list(dict.fromkeys(str(method.seed) for method in methods))
    seed = f"seed was {seeds[0]}" if len(seeds) == 1 else f"seeds were {text.joined(seeds)}"
    return [f"We used {text.joined(list(versions))}. The random {seed}."]
