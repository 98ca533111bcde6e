"""The families of curves that take covariates. One program serves them all."""

from collections.abc import Mapping
from functools import partial

from pyroc_stan.models.bayes import fit_bayes
from pyroc_stan.models.regression.inputs import regression_inputs
from pyroc_stan.models.spec import Family, ModelSpec, Priors

_EFFECTS = {
    "location_sd": 2.5,
    "log_scale_sd": 0.4,
    "effect_sd": 0.5,
    "spread_effect_sd": 0.25,
    "step_sd": 0.5,
}
_LIMITS = {"spread_limit": 1, "scale_reach": 3}
_CUTS = {"middle_sd": 10, "cut_range": 4, "log_gap_sd": 3}
_MIXING = {"atom_sd": 1, "log_weight_sd": 0.7}
_TEXT = (
    "separation ~ Normal({separation_mean:g}, {separation_sd:g}), close to probit(AUC); "
    "log_spread ~ Normal({log_spread_mean:g}, {log_spread_sd:g})",
    "effects of one SD of a covariate ~ Normal(0, s), where s is {location_sd:g} for the "
    "unaffected location, {log_scale_sd:g} for its log scale, {effect_sd:g} for the separation and "
    "{spread_effect_sd:g} for the log spread",
    "the total effect on the log spread levels off at {spread_limit:g} either way, and that "
    "on the log scale stops growing {scale_reach:g} SDs beyond the usual covariates",
    "steps between ordered stages ~ HalfNormal({step_sd:g})",
    "the cuts' mean ~ Normal(0, {middle_sd:g}); the log of each gap between them ~ "
    "Normal(log({cut_range:g} / categories), {log_gap_sd:g})",
)
_MIXING_TEXT = (
    "components' means ~ Normal(0, {atom_sd:g}), in kernel widths; "
    "log weights ~ Normal(0, {log_weight_sd:g})"
)
_WIDTHS = Priors(
    {"width_ratio": 4}, ("the widest component is {width_ratio:g} times the narrowest",)
)
_CONCAVE = {"separation_mean": 1, "separation_sd": 1, "log_spread_mean": 0.9, "log_spread_sd": 1.2}
_FREE = {"separation_mean": 0, "separation_sd": 1.5, "log_spread_mean": 0, "log_spread_sd": 0.7}

# What the program reads even where a family has no use for it.
_UNUSED: Mapping[str, float] = {"components": 1, "width_ratio": 1, **_MIXING}


def _family(title: str, concave: bool, mixed: bool) -> Family:
    priors = Priors({**(_CONCAVE if concave else _FREE), **_EFFECTS, **_LIMITS, **_CUTS}, _TEXT)
    if mixed:
        priors |= Priors(_MIXING, (_MIXING_TEXT,))
    if mixed and concave:
        priors |= _WIDTHS
    spec = ModelSpec(
        "covariates",
        partial(regression_inputs, unused=_UNUSED),
        {"bayes": fit_bayes},
        priors,
        settings={"components": 3} if mixed else {},
        options=("categories",),
        scalars=("separation", "log_spread"),
        adapt_delta=0.9 if mixed and not concave else 0.8,  # a free mixture has narrow places
        vectors=("effect", "step", "spread_effect", "location", "log_scale"),
        stiff_treedepth=6 if mixed and not concave else None,
        designs=frozenset({"covariates", "clusters"}),
    )
    return Family(title, concave, {"ranks": spec})


# Each title says how the model differs from the plain one of its name.
_OF_W = "concave regression in which logit(W), and not probit(W), is"
REGRESSIONS = {
    "spcn": _family(f"{_OF_W} a finite normal mixture", concave=True, mixed=True),
    "pcn": _family(f"{_OF_W} normal", concave=True, mixed=False),
    "mixture": _family(
        "regression with a mixture of normals of one width", concave=False, mixed=True
    ),
    "binormal": _family("binormal regression", concave=False, mixed=False),
}
