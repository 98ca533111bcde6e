"""What the models ask of Stan, whichever engine runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import stanio

from pyroc_stan.core.arrays import Arrays, Floats
from pyroc_stan.core.errors import StanError
from pyroc_stan.engine.program import Program
from pyroc_stan.engine.source import declared, place_of

Values = Mapping[str, Any]
Chains = Callable[[int], Arrays]  # with the sampler's columns too: lp__ and the like


class Unsupported(Exception):
    """An engine cannot run a valid program here."""


@dataclass(frozen=True)
class Nuts:
    """The sampler's settings, with Stan's defaults. `warmup` is for each chain.

    Chains start within `init_radius` of zero, on the unconstrained scale.
    """

    chains: int = 4
    warmup: int = 1000
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    init_radius: float = 2.0


class Engine(Protocol):
    """A program with its data and a seed. One seed gives one result, on any number of cores.

    Results hold every variable that is not empty, each shaped (chain, draw, ...).

    Attributes
    ----------
    versions : mapping of str to str
        The version of the engine, by its name, and of what it runs through.
    pools_warmup : bool
        Whether the chains tune the sampler together, so that each needs fewer iterations.
    """

    name: str
    versions: Mapping[str, str]
    pools_warmup: bool

    def sample(self, nuts: Nuts) -> Chains:
        """Warm up. The result takes a number of draws, and continues each chain by so many.

        In a second call, for as many chains, the engine may go on from where the first left them.
        """

    def optimize(self) -> Arrays:
        """Climb from zero to the maximum, without the Jacobian, until the last digits settle."""

    def laplace(self, mode: Arrays, draws: int) -> Arrays:
        """Draw from the normal approximation at the maximum that `optimize` found."""

    def generate(self, draws: Arrays) -> Arrays:
        """Run the program on the parameters among `draws`, and return its generated quantities."""


def as_stan(value: Any) -> Any:
    """Turn numbers into plain Python. Whole ones become integers, which suit Stan's every type."""
    array = np.asarray(value, dtype=float)
    if np.isnan(array).any():
        raise ValueError("A value is missing.")
    whole = np.all(np.abs(array) < 2**31) and np.all(array == np.round(array))
    return (array.astype(int) if whole else array).tolist()


def to_table(draws: Arrays, program: Program) -> tuple[list[str], Floats]:
    """Lay out the draws of a program's parameters as Stan does: names, and a column for each."""
    parameters = {name: draws[name] for name in declared(program, "parameters") if name in draws}
    if not parameters:
        raise ValueError(f"The draws hold no parameter of {program.file}.")
    # The first index changes fastest.
    names = [
        ".".join([name, *(str(i + 1) for i in reversed(index))])
        for name, value in parameters.items()
        for index in np.ndindex(value.shape[:1:-1])
    ]
    flat = [value.reshape(*value.shape[:2], -1, order="F") for value in parameters.values()]
    return names, np.ascontiguousarray(np.concatenate(flat, axis=2), dtype=float)


def from_table(names: list[str], table: Floats, program: Program) -> Arrays:
    """Gather Stan's columns into variables. None may hold NaN."""
    variables = stanio.stan_variables(stanio.parse_header(",".join(names)), table)
    if broken := [name for name, value in variables.items() if np.isnan(value).any()]:
        raise StanError(
            f"{program.file} gave NaN for {place_of(program, broken[0])}. Either it was never "
            "assigned, or a step such as log or sqrt was given a value outside its domain."
        )
    return {name: np.ascontiguousarray(value) for name, value in variables.items()}
