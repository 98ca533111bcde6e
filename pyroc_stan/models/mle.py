"""Maximum likelihood, from the same programs as the posterior."""

from dataclasses import dataclass, replace

import numpy as np

from pyroc_stan.core.arrays import Arrays
from pyroc_stan.core.errors import StanError
from pyroc_stan.curves.categories import run_cuts
from pyroc_stan.curves.posterior import Fitted
from pyroc_stan.curves.record import Draws
from pyroc_stan.data.sample import Sample
from pyroc_stan.engine.interface import Engine
from pyroc_stan.models.bayes import Sampler, fit_bayes
from pyroc_stan.models.outputs import describe, engine_for, read_draws
from pyroc_stan.models.spec import Request, StanInputs

DRAWS = 2000
MOST_CATEGORIES = 200
_NODES = 1000  # with so many, the polyline's rates are within 0.00001 of the curve's own

_SAME_HEIGHT = 1e-3  # in log likelihood
_SAME_PLACE = 0.1
_WIDEST = 1.0  # a larger standard error spans most of a coordinate's plausible range

_CAPPED = (
    "The data have {runs:,} runs of one group. They were merged into at most {most} categories."
)
_IRREGULAR = (
    "The likelihood is flat, or peaks at an edge of the family, so the parameters are poorly "
    "determined and a normal approximation fails. The estimates maximise the likelihood, but the "
    "intervals are those of inference='bayes'."
)


@dataclass(frozen=True)
class MaximumLikelihood:
    """Climb from several starts, and draw from the normal approximation.

    Attributes
    ----------
    coordinates
        The curve's parameters that the data may fail to determine.
    starts
        Values of the program's `shape_guess` to start from. The earliest wins a tie.
    """

    coordinates: tuple[str, ...] = ()
    starts: tuple[float, ...] = (0,)

    def __call__(self, sample: Sample, request: Request) -> Fitted:
        """Fit a family's program by maximum likelihood."""
        spec = request.spec
        fine = replace(request, settings={"categories": MOST_CATEGORIES, "nodes": _NODES})
        inputs = spec.inputs(sample, fine)
        (engine, best), *others = self._best_modes(request, inputs)
        point = request.finish(read_draws(best, request, inputs))
        notes = [*inputs.notes, *(spec.remarks(point.parameters) if spec.remarks else ())]
        if inputs.cuts is not None and (runs := len(run_cuts(sample)) + 1) > MOST_CATEGORIES:
            notes.append(_CAPPED.format(runs=runs, most=MOST_CATEGORIES))
        draws = None
        if all(self._same_place(best, other) for _, other in others):
            draws = self._laplace(engine, request, inputs, best)
        if draws is not None:
            method = describe(request, engine, draws, notes)
            return inputs.posterior(sample, method, request.finish(draws), point)
        bayes = _posterior(sample, request)  # its priors and sampler stay on the record
        method = replace(bayes.method, inference=request.inference, notes=(*notes, _IRREGULAR))
        return replace(bayes, method=method, point=point)

    def _best_modes(self, request: Request, inputs: StanInputs) -> list[tuple[Engine, Arrays]]:
        """Return the searches that reached the greatest height."""
        engines = [engine_for(request, inputs, shape_guess=start) for start in self.starts]
        found = [(engine, engine.optimize()) for engine in engines]
        highest = max(mode["lp__"].item() for _, mode in found)
        return [search for search in found if search[1]["lp__"].item() > highest - _SAME_HEIGHT]

    def _same_place(self, first: Arrays, second: Arrays) -> bool:
        names = first.keys() & self.coordinates
        return all(abs(first[name] - second[name]).item() < _SAME_PLACE for name in names)

    def _laplace(
        self, engine: Engine, request: Request, inputs: StanInputs, mode: Arrays
    ) -> Draws | None:
        """Return draws from the normal approximation, unless it is unusable."""
        try:
            output = engine.laplace(mode, request.sampler.get("draws", DRAWS))
            draws = read_draws(output, request, inputs)
        except StanError:  # a singular Hessian throws draws far outside the family
            return None
        errors = [
            np.sqrt(np.mean((output[name] - mode[name]) ** 2))
            for name in output.keys() & self.coordinates
        ]
        return draws if all(0 < error < _WIDEST for error in errors) else None


def _posterior(sample: Sample, request: Request) -> Fitted:
    wanted = request.sampler.get("draws")
    sampler = {"draws": -(-wanted // Sampler.chains)} if wanted else {}
    return fit_bayes(sample, replace(request, inference="bayes", sampler=sampler))
