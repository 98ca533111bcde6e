"""Sample a posterior until its numbers can be trusted, and no longer."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyroc_stan.core.arrays import Arrays
from pyroc_stan.core.errors import ConvergenceWarning, warn
from pyroc_stan.curves.diagnostics import (
    MIN_ESS,
    Convergence,
    convergence,
    convergence_problem,
    mixing,
)
from pyroc_stan.curves.posterior import Fitted
from pyroc_stan.curves.record import Draws
from pyroc_stan.data.sample import Sample
from pyroc_stan.engine.interface import Engine, Nuts
from pyroc_stan.engine.program import Program
from pyroc_stan.engine.source import declared
from pyroc_stan.models.outputs import describe, engine_for, read_draws
from pyroc_stan.models.priors import program_name
from pyroc_stan.models.spec import Budget, ModelSpec, Request, StanInputs

_DRAWS = 1200  # in all chains. The log density, which mixes slowest, then has an ESS near 400
_MOST_DRAWS = 20_000
_PROBE = 40  # draws a chain, which show what the rest will cost
_RESTARTS = 2
_WARMUP, _LONE_WARMUP = 75, 150  # for chains that pool what they learn, and for those that cannot
_STIFF = 500  # subjects in the smaller group
# The default needs no more effective draws than convergence asks for. Seven steps a draw reach
# that soonest, although longer trajectories give more for their cost.
_BRIEF = 0.88, 3  # adapt_delta and the tree depth
_MOST_FOR_BRIEF = 1000  # subjects in the smaller group. With more, they fail too often
_FULL_DEPTH = Nuts.max_treedepth
_SLOW = 1 / 10  # effective draws a draw
_HOPELESS_R_HAT = 2  # the chains are in different modes, and longer ones would stay there
_HOPELESS_SHARE = 0.01  # of the draws that diverge. More draws would be no nearer the truth
_SMALLER_STEPS = 1.5  # at least so many times as many, in a second run


@dataclass(frozen=True)
class Sampler(Nuts):
    """The settings of one run. With `draws` None, the chains go on until they have mixed.

    The warm-up is short because the programs' parameters are scaled to be near standard normal
    in the posterior, and start there. Trajectories are short at first too. Longer ones mostly
    rearrange a mixture's components, which leaves the curve as it is.
    """

    init_radius: float = 1.0
    draws: int | None = None

    @classmethod
    def first(
        cls, request: Request, sample: Sample, inputs: StanInputs, engine: Engine
    ) -> "Sampler":
        """Return the settings of a fit's first run."""
        spec, pooled = request.spec, engine.pools_warmup and request.sampler.get("chains", 4) > 2
        warmup = _WARMUP if pooled else _LONE_WARMUP
        delta, depth = spec.adapt_delta, spec.max_treedepth
        size = min(sample.n_reference, sample.n_affected)
        if spec.brief and request.budget and pooled and size <= _MOST_FOR_BRIEF:
            delta, depth = _BRIEF
        elif spec.stiff_treedepth and size >= _STIFF:
            delta, depth = (1 + delta) / 2, spec.stiff_treedepth
        if _has_new_parameters(request):  # nothing is known of their place and scale
            warmup, depth = 4 * warmup, _FULL_DEPTH
        usual = cls(warmup=warmup, adapt_delta=max(delta, inputs.adapt_delta), max_treedepth=depth)
        return replace(usual, **request.sampler)

    def is_cut_short(self, draws: Draws, found: Convergence) -> bool:
        """Tell whether the short trajectories may be why `draws` mix slowly."""
        capped = (draws.stats["tree_depth"] == self.max_treedepth).mean() > 0.5
        slow = not found.mixed and found.ess < _SLOW * draws.auc.size
        return bool(capped and slow and self.max_treedepth < _FULL_DEPTH)

    def remedied(self, draws: Draws, found: Convergence, fixed: Collection[str]) -> "Sampler":
        """Return the settings that answer what more draws would not. `fixed` ones are kept."""
        change: dict[str, Any] = {}
        if found.divergences and "adapt_delta" not in fixed:
            change["adapt_delta"] = 1 - (1 - self.adapt_delta) / 4
            change["max_treedepth"] = min(self.max_treedepth + 1, _FULL_DEPTH)
        if self.is_cut_short(draws, found):
            change["max_treedepth"] = _FULL_DEPTH
        if change and "warmup" not in fixed:
            change["warmup"] = 2 * self.warmup
        return replace(self, **change)


def sample_until_converged(
    engine: Engine, sampler: Sampler, request: Request, inputs: StanInputs
) -> tuple[Draws, Sampler]:
    """Extend the chains until they mix, or warm up again with smaller steps or longer paths.

    Warns if the chains do not converge.
    """
    budget = request.budget or Budget()
    for restarts in range(_RESTARTS, -1, -1):
        for draws, found in _growing(engine, sampler, budget, request, inputs):
            # A second run is worth making only if it can be finished, with its smaller steps.
            cost, steps = _DRAWS + sampler.chains * sampler.warmup, draws.stats["n_steps"].mean()
            able = restarts and budget.affords(cost, _SMALLER_STEPS * steps) == cost
            remedied = sampler.remedied(draws, found, request.sampler) if able else sampler
            if remedied != sampler or found.divergences > _HOPELESS_SHARE * draws.auc.size:
                break
        if remedied == sampler:
            break
        sampler = remedied
    if problem := convergence_problem(draws):
        warn(problem, ConvergenceWarning)
    return draws, sampler


def _growing(
    engine: Engine, sampler: Sampler, budget: Budget, request: Request, inputs: StanInputs
) -> Iterator[tuple[Draws, Convergence]]:
    """Yield ever longer chains, until they have mixed or more draws are not worth their cost."""
    chains = engine.sample(sampler)
    output = chains(sampler.draws or _PROBE)
    steps = output["n_leapfrog__"].mean()
    budget.spend(sampler.chains * sampler.warmup + output["lp__"].size, steps)
    wanted = 0 if sampler.draws else max(_DRAWS - output["lp__"].size, sampler.chains)

    def further(found: Convergence) -> int:
        """Return how many more draws to make, if any."""
        if sampler.draws or found.mixed or not found.r_hat < _HOPELESS_R_HAT:
            return 0
        size, growth = output["lp__"].size, np.clip(1.1 * MIN_ESS / found.ess - 1, 1 / 4, 1)
        affordable = budget.affords(min(int(size * growth), _MOST_DRAWS - size), steps)
        return affordable if affordable >= sampler.chains * _PROBE else 0

    while True:
        if (more := budget.affords(wanted, steps) // sampler.chains) > 0:
            budget.spend(more * sampler.chains, steps)
            batch = chains(more)
            output = {name: np.concatenate([output[name], batch[name]], 1) for name in output}
        # Curves that have to be generated are not worth it while the parameters have not mixed.
        early = not (inputs.complete is dict or sampler.draws or output["divergent__"].any())
        if early and (wanted := further(_of_parameters(output, request.spec))):
            continue
        draws = request.finish(read_draws(output, request, inputs))
        yield draws, (found := convergence(draws))
        if not (wanted := further(found)):
            return


def _of_parameters(output: Arrays, spec: ModelSpec) -> Convergence:
    names = [name for name in ("lp__", *spec.scalars, *spec.vectors) if name in output]
    elements = np.moveaxis(np.dstack([output[name] for name in names]), -1, 0)
    return Convergence(*mixing(each for each in elements if np.ptp(each) > 0), divergences=0)


def _has_new_parameters(request: Request) -> bool:
    if request.program is None:
        return False
    bundled = Program.bundled(program_name(request.spec, request.priors.values))
    return not {*declared(request.program, "parameters")} <= {*declared(bundled, "parameters")}


def fit_bayes(sample: Sample, request: Request) -> Fitted:
    """Fit a family's program by NUTS."""
    spec = request.spec
    inputs = spec.inputs(sample, request)
    engine = engine_for(request, inputs)
    first = Sampler.first(request, sample, inputs, engine)
    draws, sampler = sample_until_converged(engine, first, request, inputs)
    notes = [*inputs.notes, *(spec.remarks(draws.parameters) if spec.remarks else ())]
    method = describe(request, engine, draws, notes, warmup=sampler.warmup)
    return inputs.posterior(sample, method, draws)
