"""Run the vignettes' long simulations, and write their results to vignettes/results.

    python vignettes/simulations.py table1 --converged --checkpoint table1.jsonl
    python vignettes/simulations.py coverage

With --converged, each fit has the package's default sampler in place of one short chain.
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd

import pyroc_stan as pr
from pyroc_stan.cli.cluster import with_runner

RESULTS = Path(__file__).with_name("results")
SEED = 2027
SHORT = {"chains": 1, "draws": 300, "adapt_delta": 0.9}

SCENARIOS = [f"{f}-{level}" for f in ("pbn", "bg", "pcn") for level in ("low", "medium", "high")]
PAPER_GRID = np.linspace(0, 1, 100)
DRAWN_AT = np.round(np.linspace(0, 1, 21) ** 2, 4)
DRAWN_CURVES = 20
SETTINGS = [("pcn-medium", (50, 100)), ("pcn-medium", (200, 200)), ("pcn-high", (50, 50))]


def table1(sampler, replicates=100, n=1000, **where):
    """The concave paper's Table 1, with rank spCN and the empirical curve."""
    models = dict.fromkeys(("BN", "BG", "PBN", "pCN", "spCN"), sampler)
    models |= {"rank spCN": {"model": "spcn", **sampler}, "empirical": {}}
    fpr = np.append(PAPER_GRID, DRAWN_AT)
    fits = pr.simulation_study(
        SCENARIOS, models, replicates=replicates, n=n, seed=SEED, summary=False, fpr=fpr, **where
    )
    heights = fits["tpr"].dropna()
    curves = pd.DataFrame(heights.tolist(), heights.index)
    on_grid = curves.iloc[:, : len(PAPER_GRID)]
    drawn_at = np.union1d(DRAWN_AT, PAPER_GRID[-7:])  # a binormal curve can turn sharply near 1
    drawn = curves.iloc[:, [list(fpr).index(rate) for rate in drawn_at]]

    # Every model saw the same data, so differences in error are paired.
    errors = fits["emse"].unstack("model")
    rank = errors["rank spCN"]
    extra = {
        "grid_auc": by_cell(on_grid.mean(axis=1)).mean(),
        "emse_gap_mcse": errors.sub(rank, axis=0).groupby("scenario").sem().stack(),
    }
    drawn = drawn.query("replicate <= @DRAWN_CURVES and model != 'empirical'")
    return {
        "table1": summarise(fits).assign(**extra),
        "table1_curves": drawn.set_axis(drawn_at.round(4), axis=1).round(3),
    }


def coverage(sampler, replicates=200, n=None, **where):
    """pCN's intervals under the rank likelihood and under the two-stage procedure."""
    models = {"two stages": {"model": "pCN", **sampler}, "ranks": {"model": "pcn", **sampler}}
    study = {"replicates": replicates, "seed": SEED, "summary": False, **where}
    tables = [
        summarise(pr.simulation_study(scenario, models, n=n or sizes, **study))
        for scenario, sizes in SETTINGS
    ]
    return {"coverage": pd.concat(tables)}


def by_cell(rows):
    return rows.groupby(["scenario", "model"])


def summarise(fits):
    """The usual summary, with how far the samplers got."""
    return pr.simulation_summary(fits).assign(
        n_reference=fits.attrs["n"][0],
        n_affected=fits.attrs["n"][1],
        median_ess=by_cell(fits["ess"]).median(),
        high_r_hat=by_cell(fits["r_hat"] > 1.1).sum(),
        divergent=by_cell(fits["divergences"] > 0).sum(),
    )


STUDIES = {"table1": table1, "coverage": coverage}


@click.command(help=__doc__)
@click.argument("study", type=click.Choice(list(STUDIES)))
@click.option("--replicates", type=int, help="[default: 100 for table1, 200 for coverage]")
@click.option("--n", type=int, help="Each group's size, for a quick trial.")
@click.option("--converged", is_flag=True, help="Use the default sampler.")
@click.option("--output", type=click.Path(file_okay=False, exists=True), default=RESULTS)
@with_runner
def main(study, converged, output, **options):
    sampler = {} if converged else SHORT
    given = {name: value for name, value in options.items() if value is not None}
    for name, table in STUDIES[study](sampler, **given).items():
        if "replicates" in table:
            table["sampler"] = ", ".join(f"{k}={v}" for k, v in sampler.items()) or "the defaults"
        table.to_csv(Path(output, f"{name}.csv"), float_format="%.5g")


if __name__ == "__main__":
    main()
