"""A fit in words, for a terminal and for a notebook."""

from collections.abc import Sequence

from pyroc_stan.core.lines import Lines
from pyroc_stan.curves.curve import Curve
from pyroc_stan.curves.diagnostics import convergence, convergence_problem
from pyroc_stan.curves.estimate import interval_text
from pyroc_stan.curves.record import Method
from pyroc_stan.data.sample import Sample
from pyroc_stan.models.families import FAMILIES
from pyroc_stan.present.designs import design_lines

_LIKELIHOODS = {
    "ranks": "rank likelihood",
    "scores": "fitted to the scores",
    "placements": "fitted to placement values",
}
_INFERENCES = {"bayes": "Bayesian", "mle": "maximum likelihood"}


def heading(fit: Curve) -> str:
    """Return the line that names the marker and the status."""
    title = f"ROC curve of {fit.sample.marker} for {fit.sample.status}"
    return f"{title}, {fit.scope.condition}" if fit.scope.condition else title


def about(fit: Curve) -> str:
    """Return the kind of curve and the size of each group, as a figure's caption states them."""
    return sentence(f"{curve_kind(fit)}; {group_sizes(fit.sample)}")


def curve_kind(fit: Curve) -> str:
    """Return the kind of curve in words."""
    if fit.is_empirical:
        return "empirical curve"
    bundled = fit.model in FAMILIES and fit.method.prior_origin != "edited"
    if bundled and fit.sample.study.covariates:
        return f"{FAMILIES[fit.model].title} with covariates"
    return fit.method.title


def group_sizes(sample: Sample) -> str:
    """Return how many each group has."""
    sizes = f"{sample.n_affected:,} affected and {sample.n_reference:,} unaffected"
    if sample.clustered:
        sizes += f" rows of {sample.subjects[2]:,} subjects"
    return sizes


def account(fit: Curve, level: float = 0.95, full: bool = False) -> Lines:
    """Return what a reader must know about a fit, the result first. `full` lists every prior."""
    sample, method = fit.sample, fit.method
    lines = [("AUC", interval_text(fit.auc(level), fit.posterior.interval)), *sample_lines(sample)]
    lines += [("Model", _model(method)), *covariate_lines(sample).items()]
    if method.reason:
        lines.append(("Why", method.reason))
    priors = method.prior_text
    if len(priors) > 1 and not full:
        priors = (f"{priors[0]}; details() lists them all",)
    lines += [("" if i else "Priors", prior) for i, prior in enumerate(priors)]
    lines.append(_sampling_line(fit))
    if full:
        lines.append(("Software", ", ".join(map(" ".join, method.versions.items()))))
    return lines + [("Note", note) for note in (*sample.notes, *fit.notes)]


def covariate_lines(sample: Sample) -> dict[str, str]:
    """Return the formula, and the ordered factor with its levels, for a study that has them."""
    lines, table = {}, sample.study.covariates
    if table and table.formula != "1":
        lines["Covariates"] = table.formula
    if table and table.ordered:
        lines["Ordered"] = f"{table.ordered}: {' < '.join(table.levels[-1])}"
    return lines


def sample_lines(sample: Sample) -> Lines:
    """Return who was analysed and who was left out."""
    sizes = [f"{sample.n_reference:,}", f"{sample.n_affected:,}"]
    if sample.clustered:
        subjects = sample.subjects
        sizes = [f"{rows} rows of {n:,} subjects" for rows, n in zip(sizes, subjects, strict=False)]
    unaffected, affected = sample.definitions
    lines = [
        ("Affected", f"{sizes[1]} with {affected}"),
        ("Unaffected", f"{sizes[0]} with {unaffected}"),
    ]
    if parts := left_out(sample):
        lines.append(("Left out", "; ".join(parts)))
    return [
        *lines,
        *design_lines(sample),
        ("Direction", f"{sample.direction} values suggest affected"),
    ]


def left_out(sample: Sample) -> list[str]:
    """Return how many were left out for each reason."""
    reference, affected, unknown = sample.missing
    lacking = {sample.marker: (reference, affected), "a covariate": sample.incomplete}
    parts = [
        f"{counts[1]:,} affected and {counts[0]:,} unaffected with {what} missing"
        for what, counts in lacking.items()
        if any(counts)
    ]
    if unknown:
        # The censored are in neither group, so those of them with no marker are counted here.
        also = f", {sample.follow_up.name} or {sample.marker}" if sample.follow_up else ""
        parts.append(f"{unknown:,} with {sample.status}{also} missing")
    if sample.excluded:
        parts.append(f"{sample.excluded:,} with {sample.status} = {sample.excluded_label}")
    return parts


def joined(items: Sequence[str]) -> str:
    """Join items as a sentence lists them."""
    *first, last = items
    conjunction = ", and " if any(" and " in item for item in items) else " and "
    return f"{', '.join(first)}{conjunction}{last}" if first else last


def sentence(words: str) -> str:
    """Give words a capital letter and a full stop."""
    return f"{words[0].upper()}{words[1:]}."


def counted(number: int, noun: str) -> str:
    """Write a number with its noun."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _model(method: Method) -> str:
    parts = [
        f"{method.model} ({method.title})",
        _LIKELIHOODS.get(method.likelihood or ""),
        method.reference_model and f"{method.reference_model} reference",
        _INFERENCES.get(method.inference or ""),
        *(f"{name} {value:g}" for name, value in method.settings.items()),
    ]
    return ", ".join(part for part in parts if part)


def _sampling_line(fit: Curve) -> tuple[str, str]:
    method = fit.method
    if fit.is_empirical:
        variance = "Obuchowski's clustered" if fit.sample.clustered else "DeLong's"
        variance = "the design-based" if fit.sample.weighted else variance
        others = f"Bayesian bootstrap for the rest (seed {method.seed})"
        return "Intervals", f"{variance} variance for the AUC; {others}"
    draws = fit.posterior.draws
    chains, length = draws.auc.shape
    if not draws.stats:
        return "Intervals", f"from {chains * length:,} simulated curves (seed {method.seed})"
    run = f"{counted(chains, 'chain')} of {length:,} draws (seed {method.seed})"
    found = convergence(draws)
    if problem := convergence_problem(draws):
        return "WARNING", f"{problem} It ran {run}."
    return "Sampling", f"{run}; {found}"
