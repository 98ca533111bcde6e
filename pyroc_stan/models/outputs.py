"""From a request to a program's inputs, and from its output to a fit."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from pyroc_stan.core.arrays import Arrays, Floats
from pyroc_stan.core.errors import StanError
from pyroc_stan.curves.polyline import is_concave
from pyroc_stan.curves.record import Draws, Method
from pyroc_stan.engine import run
from pyroc_stan.engine.interface import Engine, as_stan
from pyroc_stan.engine.program import Program
from pyroc_stan.engine.source import declared
from pyroc_stan.models.priors import prior_data, program_name
from pyroc_stan.models.spec import Request, StanInputs

_CURVE = ("auc", "fpr", "tpr", "threshold", "position")
_STATS = {
    "lp__": "lp",
    "divergent__": "diverging",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "stepsize__": "step_size",
    "energy__": "energy",
    "accept_stat__": "acceptance_rate",
}
_ROUNDING = 1e-6


def _placements(inputs: StanInputs) -> Floats:
    return np.column_stack([inputs.data[name] for name in ("from", "to", "affected")])[None, None]


def program_of(request: Request) -> Program:
    """Return the user's program, or else the family's own."""
    return request.program or Program.bundled(program_name(request.spec, request.priors.values))


def saved_program(method: Method) -> Program:
    """Return the program that a fit ran."""
    return Program(next(iter(method.source)).removesuffix(".stan"), method.source)


def stan_data(request: Request, inputs: StanInputs) -> dict[str, Any]:
    """Return everything that the program reads."""
    priors = {name: as_stan(v) for name, v in prior_data(request.spec, request.priors).items()}
    return {**priors, **request.settings, **request.stan_data, **inputs.data}


def engine_for(request: Request, inputs: StanInputs, **more: Any) -> Engine:
    """Return the request's program, ready to run on its data and any `more`."""
    data = stan_data(request, inputs) | more
    return run.load(program_of(request), data, seed=request.seed, engine=request.engine)


def read_draws(output: Arrays, request: Request, inputs: StanInputs) -> Draws:
    """Sort a program's output into its curve, its parameters and the sampler's columns."""
    output = inputs.complete(output)
    fpr, tpr = _curve(output, inputs)
    parameters = {
        name: value for name, value in output.items() if name not in _CURVE and name[-2:] != "__"
    }
    threshold = _at_nodes(output, "threshold", inputs.threshold)
    return Draws(
        auc=output["auc"],
        fpr=fpr,
        tpr=tpr,
        threshold=inputs.to_units(threshold) if inputs.to_units and threshold is not None else None,
        position=output.get("position"),
        cuts=inputs.cuts if "position" in output else None,
        placements=_placements(inputs) if request.likelihood == "placements" else None,
        parameters=parameters,
        scalars=tuple(
            name
            for name in (parameters if request.program else request.spec.scalars)
            if parameters[name].ndim == 2
        ),
        vectors=tuple(name for name in request.spec.vectors if name in parameters),
        stats=sampler_stats(output),
    )


def sampler_stats(output: Arrays) -> Arrays:
    """Return the sampler's columns by ArviZ's names, if a sampler made the output."""
    return {_STATS[name]: output[name] for name in _STATS if "divergent__" in output}


def _at_nodes(output: Arrays, name: str, shared: Floats | None) -> Floats | None:
    return output.get(name, None if shared is None else shared[None, None])


def _curve(output: Arrays, inputs: StanInputs) -> tuple[Floats, Floats]:
    """Return the emitted curve. An edited program may have broken the contract, so check it."""
    fpr = _at_nodes(output, "fpr", inputs.fpr)
    if fpr is None or "tpr" not in output or "auc" not in output:
        raise StanError("The program must emit its curve and its area: see docs/stan.md.")
    if fpr.shape[2:] != output["tpr"].shape[2:]:
        raise StanError("The program must emit one tpr for each node, the two ends included.")
    return from_0_to_1("fpr", fpr), from_0_to_1("tpr", output["tpr"])


def from_0_to_1(name: str, rates: Floats) -> Floats:
    """Return emitted rates without their rounding errors, and refuse any that are no curve."""
    tidy = np.clip(np.maximum.accumulate(rates, axis=-1), 0, 1)
    tidy[..., 0], tidy[..., -1] = 0, 1
    if not np.abs(tidy - rates).max() < _ROUNDING:
        raise StanError(f"The program's {name} must rise from 0 to 1 in every draw, and does not.")
    return tidy


def describe(
    request: Request, engine: Engine, curves: Draws, notes: Iterable[str], warmup: int = 0
) -> Method:
    """Return the record of a fit that ran a Stan program."""
    program, edited = program_of(request), request.program is not None
    bayesian = request.inference == "bayes"
    prior_text, settings = request.priors.text, request.settings
    origin = "paper" if request.priors.values.get("paper") else "default"
    if edited:  # nothing is known of it but the numbers that it reads
        read = declared(program, "data")
        unread = request.spec.settings.keys() - set(read)
        settings = {name: value for name, value in settings.items() if name not in unread}
        numbers = [f"{name} = {x:g}" for name, x in request.priors.values.items() if name in read]
        prior_text, origin = (f"as written in {program.file}", *numbers), "edited"
    title = request.spec.title or request.family.title
    return Method(
        model=request.model,
        title=f"the edited program {program.file}" if edited else title,
        seed=request.seed,
        concave=is_concave(curves.fpr, curves.tpr) if edited else request.family.concave,
        likelihood=request.likelihood,
        inference=request.inference,
        reference_model=request.reference_model,
        kernel=request.kernel,
        chains=curves.auc.shape[0],
        draws=curves.auc.shape[1],
        warmup=warmup,
        priors=request.priors.values if bayesian else {},
        prior_text=prior_text if bayesian else (),
        settings=settings,
        reason=request.reason,
        as_recorded=request.as_recorded,
        notes=tuple(notes),
        source=program.source,
        stan_data=request.stan_data,
        engine=engine.name,
        versions={**_versions(), **engine.versions},
        prior_origin=origin if bayesian else None,
        changed_priors=tuple(name for name in request.given_priors if name != "paper"),
        citation="" if edited else request.family.citation,
    )


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("pyroc_stan", "numpy")}
