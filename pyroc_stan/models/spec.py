"""What the package must know about a Stan program in order to run it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pyroc_stan.core.arrays import Arrays, Floats, Ints
from pyroc_stan.curves.effective import equivalent, restored
from pyroc_stan.curves.posterior import Fitted
from pyroc_stan.curves.record import Draws
from pyroc_stan.curves.recorded import straight_across_ties
from pyroc_stan.curves.reweighting import reweighted
from pyroc_stan.data.sample import Sample
from pyroc_stan.engine.program import Program


@dataclass(frozen=True)
class Priors:
    """A set of priors: their settings, which reach Stan as data, and the same in words.

    Each line of `text` is formatted with the settings. A name that ends in `_sd` is a width,
    and one that ends in `_mean` may have any sign; all others must be positive.
    """

    values: Mapping[str, float]
    text: tuple[str, ...]

    def __or__(self, other: "Priors") -> "Priors":
        """Join two sets."""
        return Priors({**self.values, **other.values}, (*self.text, *other.text))

    def without(self, names: Collection[str]) -> "Priors":
        """Leave out some settings, and the lines that mention them."""
        values = {name: value for name, value in self.values.items() if name not in names}
        lines = [line for line in self.text if not any(f"{{{name}:" in line for name in names)]
        return Priors(values, tuple(lines))


@dataclass(frozen=True)
class StanInputs:
    """A sample as one likelihood's programs read it.

    Attributes
    ----------
    fpr, threshold
        The emitted curve's nodes, for a program that does not emit its own.
    cuts
        The cuts between categories, for a program that emits their positions.
    to_units
        Turns emitted thresholds into the marker's own units.
    complete
        Adds the curve to the sampler's output, for a program that emits it only when asked.
    adapt_delta
        The least that this sample needs, if its posterior is known to have narrow places.
    posterior
        Takes the arguments of `Fitted`, and returns the kind of posterior that suits the program.
    """

    data: Mapping[str, Any]
    fpr: Floats | None = None
    cuts: Ints | None = None
    to_units: Callable[[Floats], Floats] | None = None
    notes: tuple[str, ...] = ()
    threshold: Floats | None = None
    complete: Callable[[Arrays], Arrays] = dict
    adapt_delta: float = 0
    posterior: Callable[..., Fitted] = Fitted


@dataclass(frozen=True)
class ModelSpec:
    """One family under one likelihood.

    Attributes
    ----------
    program
        The Stan file's name.
    inputs
        Prepares the program's data.
    engines
        What fits it, for each value of `inference`.
    paper_priors
        What `priors="paper"` means, if the concave paper has this model.
    paper_program
        The Stan file that has those priors, if `program` does not.
    settings
        Further arguments of `fit` that reach Stan as data, with their defaults.
    options
        Further arguments of `fit` that `inputs` reads.
    scalars, vectors
        The parameters worth reporting. They must not switch labels.
    adapt_delta, max_treedepth
        For the sampler's first run.
    stiff_treedepth
        Set if a large sample makes the posterior narrow and curved, as it does a mixture's. Such
        a sample gets smaller steps, and this depth.
    brief
        Whether a small sample's posterior is round enough for the default's short trajectories.
    remarks
        Reads the draws for anything that the reader of a fit should know.
    title
        The model in words, where the family's own title would be wrong.
    choice, variants
        An argument of `fit` that chooses among specs, such as "kernel", and the spec for each
        of its values. The first is the default.
    designs
        What it allows for beyond independent rows: see `Sample.design`.
    """

    program: str
    inputs: Callable[[Sample, "Request"], StanInputs]
    engines: Mapping[str, Callable[[Sample, "Request"], Fitted]]
    priors: Priors
    paper_priors: Priors | None = None
    settings: Mapping[str, float] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    scalars: tuple[str, ...] = ()
    adapt_delta: float = 0.85
    max_treedepth: int = 6
    stiff_treedepth: int | None = None
    brief: bool = False
    remarks: Callable[[Arrays], tuple[str, ...]] | None = None
    paper_program: str | None = None
    title: str | None = None
    choice: str | None = None
    variants: Mapping[str, "ModelSpec"] = field(default_factory=dict)
    designs: frozenset[str] = frozenset()
    vectors: tuple[str, ...] = ()


def choose_by(choice: str, variants: Mapping[str, ModelSpec]) -> ModelSpec:
    """Return the first of the variants, through which the argument `choice` reaches the others."""
    return replace(next(iter(variants.values())), choice=choice, variants=variants)


@dataclass(frozen=True)
class Family:
    """A family of ROC curves, with its spec for each likelihood."""

    title: str
    concave: bool
    specs: Mapping[str, ModelSpec]
    citation: str = ""


@dataclass
class Budget:
    """The gradients that sampling may still take. Unlike seconds, they are the same anywhere."""

    gradients: float = float("inf")

    def affords(self, draws: int, steps: float) -> int:
        """Return how many of these draws, of so many steps each, enough is left for."""
        return int(min(draws, self.gradients / steps))

    def spend(self, draws: int, steps: float) -> None:
        """Count draws as made."""
        self.gradients -= draws * steps


@dataclass(frozen=True)
class Request:
    """The checked arguments of one fit.

    Attributes
    ----------
    settings
        The spec's settings, and those of its options that the user gave.
    sampler
        Those of `chains`, `draws`, `warmup` and `adapt_delta` that the user gave.
    program
        The user's edited program, if any.
    engine, stan_data
        As `fit` takes them.
    budget
        A limit on the sampler's work, which several requests may share.
    given_priors
        The names of the priors' settings that the user changed.
    as_recorded
        Estimate the curve of the test as recorded, which is straight across a large tie.
        With covariates, also let straight lines bend a little.
    prior_only
        Leave out what the data say about the curve, to see the prior.
    finish
        Turns a program's draws into those that the fit keeps, on which convergence is judged.
    """

    model: str
    family: Family
    likelihood: str
    inference: str
    seed: int
    priors: Priors
    settings: Mapping[str, float]
    sampler: Mapping[str, Any]
    reference_model: str | None = None
    kernel: str | None = None
    program: Program | None = None
    engine: str | None = None
    stan_data: Mapping[str, Any] = field(default_factory=dict)
    budget: Budget | None = None
    reason: str | None = None
    given_priors: tuple[str, ...] = ()
    as_recorded: bool = False
    prior_only: bool = False
    finish: Callable[[Draws], Draws] = replace

    @property
    def spec(self) -> ModelSpec:
        """The family's spec for this likelihood, and for this kernel or reference model."""
        spec = self.family.specs[self.likelihood]
        return spec.variants[getattr(self, spec.choice)] if spec.choice else spec

    def fit(self, sample: Sample) -> Fitted:
        """Fit the model. Weighted or clustered rows reach it as an equivalent sample."""
        engine = self.spec.engines[self.inference]
        if sample.study.covariates is not None:
            return engine(sample, self)
        simple = equivalent(sample)

        def finish(draws: Draws) -> Draws:
            if sample.weighted and draws.stats and not self.prior_only:
                draws = reweighted(draws, sample)
            if simple is not sample:
                draws = restored(draws, simple, sample)
            return straight_across_ties(draws, sample) if self.as_recorded else draws

        return replace(engine(simple, replace(self, finish=finish)), sample=sample)
