"""The Bayesian mixtures of the scores: their data, kernels and priors."""

from dataclasses import replace
from functools import partial

import numpy as np

from pyroc_stan.core.arrays import Floats, Ints
from pyroc_stan.curves.delong import placement_of
from pyroc_stan.data.sample import Sample
from pyroc_stan.models.bayes import fit_bayes
from pyroc_stan.models.mg import fit_mg
from pyroc_stan.models.nodes import evenly_along, stretched
from pyroc_stan.models.spec import ModelSpec, Priors, Request, StanInputs
from pyroc_stan.models.standardise import JohnsonTransform, standard_scores

_CELLS = 20
_THRESHOLDS = 70


def cell_counts(values: Floats, counts: Ints, most: int) -> tuple[Ints, Floats]:
    """Return a group's counts in at most `most` cells, finer in the tails, and their edges.

    Edges lie midway between values. With few values, such as ratings, each has its own cell.
    """
    if len(values) > most:
        values, counts = values[counts > 0], counts[counts > 0]
    cuts = np.arange(1, len(values))
    if len(values) > most:
        length = np.arcsin(np.sqrt(np.cumsum(counts)[:-1] / counts.sum())) * 2 / np.pi
        cuts = np.unique(np.rint(np.interp(np.arange(1, most) / most, length, cuts)).astype(int))
    return np.add.reduceat(counts, np.append(0, cuts)), (values[cuts - 1] + values[cuts]) / 2


def mixture_inputs(
    sample: Sample, request: Request, fewest: int = 4, per_bend: float = 3.5, most: int = 8
) -> StanInputs:
    """Count each group in cells, and choose the thresholds of the emitted curve.

    The number of components grows from `fewest` to `most` with the guide scale's bend, which is 0
    for normal scores and 1 for standard lognormal ones.
    """
    scores = standard_scores(sample, "likelihood='scores'")
    groups = {"reference": sample.reference, "affected": sample.affected}
    guides = [JohnsonTransform.of(scores.values, counts) for counts in groups.values()]
    data = {name: [vars(guide)[name] for guide in guides] for name in vars(guides[0])}
    for index, (name, group) in enumerate(groups.items()):
        counts, edges = cell_counts(
            scores.values, group, int(request.settings.get("categories", _CELLS))
        )
        seen = counts * (not request.prior_only)
        data |= {f"J_{name}": len(counts), name: seen, f"edge_{index}": edges}  # type: ignore[dict-item]
    # It takes many components, and many thresholds, to follow a long tail.
    bend = max(guide.bend for guide in guides)
    enough = min(most, int(fewest + per_bend * bend))
    components = int(request.settings.get("components", enough))
    thresholds = _thresholds(sample, scores.values, guides, round(_THRESHOLDS * (1 + 2 * bend)))
    return StanInputs(
        {**data, "components": components, "N_curve": len(thresholds), "curve_node": thresholds},
        notes=(f"Each group has {components} components.",),
        threshold=np.concatenate([[np.inf], thresholds, [-np.inf]]),
        to_units=scores.to_units,
    )


def _thresholds(
    sample: Sample, values: Floats, guides: list[JohnsonTransform], count: int
) -> Floats:
    """Space thresholds evenly in each group's guide scale and in its observed shares."""
    wide = stretched(-7, 7, count=400)
    observed = values[:: -(-len(values) // 2000)]
    fine = np.unique(np.concatenate([observed, *(guide.score(wide) for guide in guides)]))
    shares = [
        np.interp(fine, values[counts > 0][::-1], placement_of(counts[counts > 0])[::-1])
        for counts in (sample.reference, sample.affected)
    ]
    scales = [3 * np.arctan(np.clip(guide.z(fine), -5.5, 5.5) / 4) for guide in guides]
    chosen = evenly_along(fine, [*scales, *(2 * np.arcsin(np.sqrt(shares)))], count)
    return np.unique(np.append(chosen, values[[0, -1]]))[::-1]


_NORMAL = ModelSpec(
    "mixture_scores",
    mixture_inputs,
    {"bayes": fit_bayes, "mle": fit_mg},
    Priors(
        {"location_sd": 1, "log_spread_sd": 0.7}
        | {"atom_sd": 1, "log_width_sd": 0.35, "weight_shape": 3},
        (
            "in each group, on a sinh-arcsinh scale fitted to make it roughly standard normal: "
            "mean ~ Normal(0, {location_sd:g}), log SD ~ Normal(0, {log_spread_sd:g})",
            "components' means ~ Normal(0, {atom_sd:g}), log widths ~ Normal(0, {log_width_sd:g}), "
            "weights ~ Dirichlet({weight_shape:g})",
        ),
    ),
    options=("components", "categories"),
    adapt_delta=0.92,
    stiff_treedepth=7,
)
# These kernels have a shape of their own, and so need fewer components.
_STUDENT_T = replace(
    _NORMAL,
    program="mixture_scores_student_t",
    title="Student-t mixture, of any shape",
    inputs=partial(mixture_inputs, fewest=2, per_bend=2.5),
    engines={"bayes": fit_bayes},
    priors=_NORMAL.priors
    | Priors({"df_shape": 1.5, "df_rate": 0.2}, ("df - 2 ~ Gamma({df_shape:g}, {df_rate:g})",)),
    scalars=("df_unaffected", "df_affected"),
    adapt_delta=0.85,
)
_SKEW_NORMAL = replace(
    _STUDENT_T,
    program="mixture_scores_skew_normal",
    title="skew-normal mixture, of any shape",
    inputs=partial(mixture_inputs, fewest=3, per_bend=0.9, most=4),
    priors=_NORMAL.priors | Priors({"slant_sd": 3}, ("slant ~ Normal(0, {slant_sd:g})",)),
    scalars=("slant_unaffected", "slant_affected"),
    adapt_delta=0.92,
)
KERNELS = {"normal": _NORMAL, "student_t": _STUDENT_T, "skew_normal": _SKEW_NORMAL}
