"""Every family of curves. A new one is a Stan file and an entry here."""

from dataclasses import replace
from typing import Any

from pyroc_stan.core.arrays import Arrays
from pyroc_stan.models.bayes import fit_bayes
from pyroc_stan.models.joint import DPM_PRIORS, NORMAL_PRIORS, joint_inputs
from pyroc_stan.models.mixture_scores import KERNELS
from pyroc_stan.models.mle import MaximumLikelihood
from pyroc_stan.models.parametric import (
    gamma_inputs,
    likelihood_ratio_inputs,
    means_reversed,
    moving_rank_inputs,
    normal_inputs,
)
from pyroc_stan.models.placements import REFERENCE_MODELS, placement_inputs
from pyroc_stan.models.ranks import rank_inputs
from pyroc_stan.models.spec import Family, ModelSpec, Priors, choose_by

_BAYES = {"bayes": fit_bayes}
_RESOLUTION = ("categories", "nodes")
_UNEQUAL_ROWS = frozenset({"clusters", "weights"})  # they reach a rank model as effective counts
_NOTABLE_WEIGHT = 0.02

_M = "m ~ Normal({m_mean:g}, {m_sd:g})"
_SPREAD = "log_spread ~ Normal({log_spread_mean:g}, {log_spread_sd:g})"
_CONCAVE_PRIORS = Priors(
    {"m_mean": -1, "m_sd": 1.5, "log_spread_mean": -0.2, "log_spread_sd": 1.2, "sigma_min": 0.05},
    (
        f"{_M}, where AUC = 1 - Phi(m) / 2",
        f"{_SPREAD}, the log SD of probit(W)",
        "the kernel's SD is at least {sigma_min:g}",
    ),
)
_PAPER_PRIORS = Priors(
    {"mu_sd": 10, "variance_shape": 0.01, "variance_scale": 0.01},
    (
        "the paper's: each mean ~ Normal(0, {mu_sd:g}), "
        "each variance ~ InvGamma({variance_shape:g}, {variance_scale:g})",
    ),
)


def _last_component(parameters: Arrays) -> tuple[str, ...]:
    if "weight" not in parameters:
        return ()
    weight = parameters["weight"][..., -1].mean()
    note = f"The last mixture component has {weight:.0%} of the weight; increase `truncation`."
    return (note,) if weight > _NOTABLE_WEIGHT else ()


def _concave_likelihoods(ranks: ModelSpec, **sampler: Any) -> dict[str, ModelSpec]:
    """Return a concave family's spec for each likelihood. `sampler` is for those without cuts."""
    placements = replace(ranks, inputs=placement_inputs, designs=frozenset(), **sampler)
    normal = replace(
        placements,
        program=f"{ranks.program}_scores",
        inputs=joint_inputs,
        priors=ranks.priors | NORMAL_PRIORS,
        paper_priors=None,
        paper_program=None,
        options=("nodes",),
    )
    dpm = replace(normal, priors=ranks.priors | DPM_PRIORS, adapt_delta=0.91, stiff_treedepth=None)
    return {
        "ranks": ranks,
        "placements": choose_by("reference_model", dict.fromkeys(REFERENCE_MODELS, placements)),
        "scores": choose_by("reference_model", {"dpm": dpm, "normal": normal}),
    }


_PCN = ModelSpec(
    "pcn",
    rank_inputs,
    _BAYES,
    # Wider than spCN's, so that a sharp corner, which is one of pCN's own shapes, is not unlikely.
    _CONCAVE_PRIORS
    | Priors({"m_mean": -0.5, "m_sd": 1.3, "log_spread_mean": -0.6, "log_spread_sd": 2.2}, ()),
    _PAPER_PRIORS,
    options=_RESOLUTION,
    designs=_UNEQUAL_ROWS,
    scalars=("mu", "sigma"),
    paper_program="pcn_paper",
)
_SPCN = replace(
    _PCN,
    program="spcn",
    paper_program="spcn_paper",
    priors=_CONCAVE_PRIORS
    | Priors(
        {"atom_sd": 1, "missed_shape": 2},
        (
            "components' means ~ Normal(0, {atom_sd:g}), in kernel widths",
            "missed_part ~ Beta(1, {missed_shape:g}), the part of the spread that is due to W = 1",
        ),
    ),
    settings={"truncation": 10, "concentration": 1},
    scalars=("sigma",),
    adapt_delta=0.91,
    max_treedepth=4,
    stiff_treedepth=7,
    brief=True,
    remarks=_last_component,
)
_MIXTURE = ModelSpec(
    "mixture",
    rank_inputs,
    _BAYES,
    Priors(
        {"m_mean": 0, "m_sd": 1.5, "log_spread_mean": 0, "log_spread_sd": 0.7}
        | {"atom_sd": 1, "log_width_sd": 0.3, "weight_shape": 2},
        (
            f"{_M}, where AUC = Phi(m)",
            f"{_SPREAD}, the affected group's log SD if the unaffected are Normal(0, 1)",
            "components' means ~ Normal(0, {atom_sd:g}), log widths ~ Normal(0, {log_width_sd:g}), "
            "weights ~ Dirichlet({weight_shape:g})",
        ),
    ),
    settings={"components": 4},
    options=_RESOLUTION,
    designs=_UNEQUAL_ROWS,
    adapt_delta=0.9,
    stiff_treedepth=7,
    brief=True,
)
_MIXTURE_SCORES = choose_by("kernel", KERNELS)

_CONCAVE_M = {name: _CONCAVE_PRIORS.values[name] for name in ("m_mean", "m_sd")}
_CONCAVE_M_TEXT = f"{_M}, where the AUC is close to 1 - Phi(m) / 2"
_LOG_B = "log_b ~ Normal({log_b_mean:g}, {log_b_sd:g})"
_LOG_SHAPE = "log_shape ~ Normal({log_shape_mean:g}, {log_shape_sd:g})"

_BINORMAL = ModelSpec(
    "binormal",
    moving_rank_inputs,
    _BAYES | {"mle": MaximumLikelihood(("m", "log_b"), starts=(0, -1, 1))},
    Priors(
        {"m_mean": 0, "m_sd": 1.5, "log_b_mean": 0, "log_b_sd": 0.7},
        (f"{_M}, where AUC = Phi(m)", _LOG_B),
    ),
    options=_RESOLUTION,
    designs=_UNEQUAL_ROWS,
    scalars=("a", "b"),
)
_PROPER_BINORMAL = ModelSpec(
    "proper_binormal",
    moving_rank_inputs,
    _BAYES | {"mle": MaximumLikelihood(("m", "lean"), starts=(0, -0.7, 0.7, -2.5, 2.5))},
    Priors(
        _CONCAVE_M | {"lean_mean": 0, "lean_sd": 1},
        (_CONCAVE_M_TEXT, "lean ~ Normal({lean_mean:g}, {lean_sd:g}), the curve's asymmetry"),
    ),
    options=_RESOLUTION,
    designs=_UNEQUAL_ROWS,
    scalars=("c", "d_a", "a", "b"),
    adapt_delta=0.9,
)
_BIGAMMA = ModelSpec(
    "bigamma",
    moving_rank_inputs,
    _BAYES | {"mle": MaximumLikelihood(("m", "log_shape"), starts=(0, -2, 2))},
    Priors(_CONCAVE_M | {"log_shape_mean": 0, "log_shape_sd": 1.5}, (_CONCAVE_M_TEXT, _LOG_SHAPE)),
    options=_RESOLUTION,
    designs=_UNEQUAL_ROWS,
    scalars=("shape", "log_ratio"),  # the ratio's own posterior mean is swamped by its tail
    adapt_delta=0.93,
)

_BINORMAL_SCORES = ModelSpec(
    "binormal_scores",
    normal_inputs,
    _BAYES | {"mle": MaximumLikelihood()},
    Priors(
        {"m_mean": 0, "m_sd": 1.5, "log_b_mean": 0, "log_b_sd": 1},
        (
            f"{_M}, where m = a / sqrt(1 + b^2)",
            _LOG_B,
            "flat in the unaffected group's mean and log SD",
        ),
    ),
    _PAPER_PRIORS,
    scalars=("a", "b"),
)
_PROPER_BINORMAL_SCORES = replace(
    _BINORMAL_SCORES,
    program="proper_binormal_scores",
    scalars=_PROPER_BINORMAL.scalars,
    remarks=means_reversed,
    inputs=likelihood_ratio_inputs,
)
_SHAPE = {"log_shape_mean": 1, "log_shape_sd": 2}
_BIGAMMA_SCORES = ModelSpec(
    "bigamma_scores",
    gamma_inputs,
    _BAYES | {"mle": MaximumLikelihood(("m",))},
    Priors(
        _CONCAVE_M | _SHAPE | {"level_sd": 10},
        (
            _CONCAVE_M_TEXT,
            _LOG_SHAPE,
            "the groups' average log mean ~ Normal(0, {level_sd:g}), about the mean log score",
        ),
    ),
    Priors(
        _SHAPE | {"variance_shape": 0.01, "variance_scale": 0.01},
        (
            "as the paper's variances: each scale ~ "
            "InvGamma({variance_shape:g}, {variance_scale:g})",
            f"{_LOG_SHAPE}, for which the paper gives none",
        ),
    ),
    scalars=("shape", "scale_ratio"),
)

_GHOSAL = "Ghosal and Chen 2024"
FAMILIES = {
    "spcn": Family(
        "semiparametric concave curve", True, _concave_likelihoods(_SPCN, max_treedepth=6), _GHOSAL
    ),
    "pcn": Family("parametric concave curve", True, _concave_likelihoods(_PCN), _GHOSAL),
    "binormal": Family(
        "binormal curve",
        False,
        {"ranks": _BINORMAL, "scores": _BINORMAL_SCORES},
        "Dorfman and Alf 1969",
    ),
    "proper_binormal": Family(
        "proper binormal curve",
        True,
        {"ranks": _PROPER_BINORMAL, "scores": _PROPER_BINORMAL_SCORES},
        "Metz and Pan 1999",
    ),
    "bigamma": Family(
        "bigamma curve", True, {"ranks": _BIGAMMA, "scores": _BIGAMMA_SCORES}, "Dorfman et al. 1997"
    ),
    "mixture": Family(
        "Gaussian mixture, of any shape",
        False,
        {"ranks": _MIXTURE, "scores": _MIXTURE_SCORES},
        "Cheam and McNicholas 2016",
    ),
}
