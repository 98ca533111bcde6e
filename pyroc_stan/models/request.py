"""Check a fit's arguments against its model. One that does not apply is an error."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from pyroc_stan.models.arguments import check_choice, check_number
from pyroc_stan.models.families import FAMILIES
from pyroc_stan.models.placements import REFERENCE_MODELS
from pyroc_stan.models.priors import resolve_priors
from pyroc_stan.models.recipe import Family, Recipe, Request
from pyroc_stan.stan.build import declarations
from pyroc_stan.stan.program import Program

SAMPLER = ("chains", "draws", "warmup", "adapt_delta")
_LIKELIHOODS = ("ranks", "scores", "placements")
_INFERENCES = ("bayes", "mle")


def refuse_others(given: Mapping[str, Any], allowed: Collection[str], what: str) -> None:
    """Raise if any argument was given that `what` cannot use."""
    if extra := [name for name in given if name not in allowed]:
        raise ValueError(f"{' and '.join(extra)} do{'es' * (len(extra) == 1)} not apply to {what}.")


def make_request(
    model: str, seed: int, given: Mapping[str, Any], families: Mapping[str, Family] = FAMILIES
) -> Request:
    """Return the checked request. `given` has the arguments of `fit` that the user set."""
    family = families[model]
    likelihood, inference = given.get("likelihood", "ranks"), given.get("inference", "bayes")
    check_choice("likelihood", likelihood, _LIKELIHOODS)
    check_choice(f"With model={model!r}, likelihood", likelihood, family.recipes)
    recipe, what = family.recipes[likelihood], f"model={model!r}, likelihood={likelihood!r}"
    check_choice("inference", inference, _INFERENCES)
    check_choice(f"With {what}, inference", inference, recipe.engines)

    bayesian = inference == "bayes"
    own = (*SAMPLER, "priors", *recipe.settings, *recipe.options) if bayesian else ("draws",)
    allowed = ("likelihood", "inference", "stan_file", *own)
    refuse_others(given, allowed, f"{what}, inference={inference!r}")

    reference_model = None
    if "reference_model" in recipe.options:
        reference_model = given.get("reference_model", REFERENCE_MODELS[0])
        check_choice("reference_model", reference_model, REFERENCE_MODELS)
    program = _edited_program(given.get("stan_file"), recipe)
    numbers = [name for name in (*recipe.settings, *recipe.options) if name != "reference_model"]
    return Request(
        model=model,
        family=family,
        likelihood=likelihood,
        inference=inference,
        seed=seed,
        priors=resolve_priors(recipe, given.get("priors"), *_changed_inputs(program, recipe)),
        settings={**recipe.settings, **_numbers(given, numbers)} if bayesian else {},
        sampler=_numbers(given, SAMPLER),
        reference_model=reference_model,
        program=program,
    )


def family_of_file(stan_file: str | os.PathLike[str] | Program, model: str) -> tuple[str, str]:
    """Return the model and the likelihood that an exported program's name implies."""
    stem = stan_file.name if isinstance(stan_file, Program) else Path(stan_file).stem
    for name, family in FAMILIES.items():
        for likelihood, recipe in family.recipes.items():
            if recipe.program == stem and model in ("auto", name):
                return name, likelihood
    if model not in FAMILIES:
        raise ValueError("With stan_file, set model to the family whose inputs the program reads.")
    return model, _LIKELIHOODS[0]


def _numbers(given: Mapping[str, Any], names: Collection[str]) -> dict[str, float]:
    return {name: check_number(name, given[name]) for name in names if name in given}


def _edited_program(stan_file: Any, recipe: Recipe) -> Program | None:
    if stan_file is None:
        return None
    program = stan_file if isinstance(stan_file, Program) else Program.from_file(stan_file)
    return None if program == Program.bundled(recipe.program) else program


def _changed_inputs(program: Program | None, recipe: Recipe) -> tuple[list[str], list[str]]:
    """Return the inputs that an edited program adds, and those that it drops."""
    if program is None:
        return [], []
    old, new = (declarations(p)["inputs"] for p in (Program.bundled(recipe.program), program))
    return [name for name in new if name not in old], [name for name in old if name not in new]
