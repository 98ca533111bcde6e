"""Every family of curves. A new one is a Stan file and an entry here."""

from dataclasses import replace

from pyroc_stan.models.bayes import fit_bayes
from pyroc_stan.models.placements import placement_inputs
from pyroc_stan.models.ranks import rank_inputs
from pyroc_stan.models.recipe import Arrays, Family, Priors, Recipe

_BAYES = {"bayes": fit_bayes}
_RESOLUTION = ("categories", "nodes")
_NOTABLE_WEIGHT = 0.02

_M = "m ~ Normal({m_mean:g}, {m_sd:g})"
_SPREAD = "log_spread ~ Normal({log_spread_mean:g}, {log_spread_sd:g})"
_CONCAVE_PRIORS = Priors(
    {"m_mean": -0.75, "m_sd": 1.5, "log_spread_mean": 0.3, "log_spread_sd": 0.8},
    (f"{_M}, where AUC = 1 - Phi(m) / 2", f"{_SPREAD}, the log SD of probit(W)"),
)
_PAPER_PRIORS = Priors(
    {"mu_sd": 10, "variance_shape": 0.01, "variance_scale": 0.01},
    (
        "the paper's: each mean ~ Normal(0, {mu_sd:g}), "
        "each variance ~ InvGamma({variance_shape:g}, {variance_scale:g})",
    ),
)


def _last_stick(parameters: Arrays) -> tuple[str, ...]:
    if "weight" not in parameters:
        return ()
    weight = parameters["weight"][..., -1].mean()
    note = f"The last stick holds {weight:.0%} of the weight, so the truncation matters. Raise it."
    return (note,) if weight > _NOTABLE_WEIGHT else ()


def _with_placements(ranks: Recipe) -> dict[str, Recipe]:
    placements = replace(ranks, inputs=placement_inputs, options=(*_RESOLUTION, "reference_model"))
    return {"ranks": ranks, "placements": placements}


_PCN = Recipe(
    "pcn",
    rank_inputs,
    _BAYES,
    _CONCAVE_PRIORS,
    _PAPER_PRIORS,
    options=_RESOLUTION,
    scalars=("mu", "sigma"),
)
_SPCN = replace(
    _PCN,
    program="spcn",
    priors=Priors(
        {**_CONCAVE_PRIORS.values, "atom_sd": 1},
        (*_CONCAVE_PRIORS.text, "components' means ~ Normal(0, {atom_sd:g}), in kernel widths"),
    ),
    settings={"truncation": 10, "concentration": 1},
    scalars=("sigma",),
    adapt_delta=0.9,
    remarks=_last_stick,
)
_MIXTURE = Recipe(
    "mixture",
    rank_inputs,
    _BAYES,
    Priors(
        {"m_mean": 0, "m_sd": 1.5, "log_spread_mean": 0, "log_spread_sd": 0.7}
        | {"atom_sd": 1, "log_width_sd": 0.3, "weight_shape": 2},
        (
            f"{_M}, where AUC = Phi(m)",
            f"{_SPREAD}, the affected group's log SD when the reference is standard normal",
            "components' means ~ Normal(0, {atom_sd:g}), log widths ~ Normal(0, {log_width_sd:g}), "
            "weights ~ Dirichlet({weight_shape:g})",
        ),
    ),
    settings={"components": 4},
    options=_RESOLUTION,
    adapt_delta=0.9,
)

FAMILIES = {
    "spcn": Family("semiparametric concave curve", True, _with_placements(_SPCN)),
    "pcn": Family("parametric concave curve", True, _with_placements(_PCN)),
    "mixture": Family("Gaussian mixture, of any shape", False, {"ranks": _MIXTURE}),
}
