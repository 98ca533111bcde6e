"""`pyroc-stan readers`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import pyroc_stan as pr
from pyroc_stan import present
from pyroc_stan.cli import options
from pyroc_stan.cli.console import Command, print_json, print_text, save_plot, save_table
from pyroc_stan.core.labels import match_name


@click.command(cls=Command)
@options.status
@click.option(
    "--rating",
    "ratings",
    multiple=True,
    required=True,
    metavar="[MODALITY=]COLUMN",
    help="The column of ratings. For a wide table, give each reader's, in one order for every "
    "modality.",
)
@click.option("--reader", metavar="COLUMN", help="Who made each read.")
@click.option("--case", metavar="COLUMN", help="Which case was read.")
@click.option("--modality", metavar="COLUMN", help="How it was read.")
@click.option("--standalone", metavar="NAME", help="An algorithm: a reader's label, or a column.")
@click.option(
    "--fixed",
    type=click.Choice(["readers", "cases"]),
    help="Draw conclusions about this study's readers alone, or its cases.",
)
@options.positive
@options.direction
@options.grades
@options.subject
@options.with_table
@click.option("--model", metavar="NAME", help="Of each reader's curve. [default: empirical]")
@click.option(
    "--threshold",
    "thresholds",
    multiple=True,
    metavar="[MODALITY=]X",
    help="Also give the sensitivity and specificity at this rating.",
)
@options.contrast
@click.option("--against", metavar="MODALITY", help="Compare each modality with this one only.")
@options.seed
@options.level
@options.as_json
@options.plot
@click.option(
    "--save",
    type=options.Output(".csv", ".nc"),
    help="Write the differences (or, for one modality, the means) to .csv, or the study to .nc.",
)
@options.report
def readers(
    data: Any,
    status: str,
    ratings: tuple[str, ...],
    grades: str | None,
    thresholds: tuple[str, ...],
    level: float,
    as_json: bool,
    plot: Path | None,
    save: Path | None,
    report: Path | None,
    **arguments: Any,
) -> None:
    """Compare modalities, or an algorithm, in a reader study.

    \b
    pyroc-stan readers reads.csv --status cancer --rating score --reader reader --case case \\
        --modality modality
    """
    contrast = options.given({name: arguments.pop(name) for name in ("margin", "against")})
    measure = options.given({name: arguments.pop(name) for name in ("fpr", "tpr", "scale")})
    named = [("", text) if text in data else text.rpartition("=")[::2] for text in ratings]
    options.apply_grades(data, [column for _, column in named], grades)
    rating = _rating(named, by_row=arguments["reader"] is not None)
    study = pr.fit_readers(status, rating, data, **options.given(arguments))
    if thresholds:
        measure["thresholds"] = _cutoffs(thresholds, study)
    if report:
        study.report(report, level=level, **contrast, **measure)
    parts = study.results(level=level, **contrast, **measure)
    means, pairs, variances = parts[-1]
    if save and save.suffix.lower() == ".nc":
        study.save(save)
    elif save:
        save_table((means if pairs is None else pairs).reset_index(), save)
    if plot:
        save_plot(study.plot(level=level), plot)
    if as_json:
        tables = {"modalities": means, "comparisons": pairs, "variances": variances}
        tables["readers"] = study.by_reader(level=level)
        found = {k: v.reset_index().to_dict("records") for k, v in tables.items() if v is not None}
        print_json({**means.attrs, **({} if pairs is None else pairs.attrs), **found})
    else:
        print_text(present.readers_text(study, parts))


def _rating(named: list[tuple[str, str]], by_row: bool) -> Any:
    """Return the `rating` of `fit_readers`, from each --rating's modality and column."""
    columns: dict[str, list[str]] = {}
    for modality, column in named:
        columns.setdefault(modality, []).append(column)
    if list(columns) == [""]:
        return columns[""] if len(named) > 1 else named[0][1]
    if "" in columns or (by_row and len(columns) < len(named)):
        raise click.UsageError("Name every --rating's modality and, with --reader, each once.")
    return dict(named) if by_row else columns


def _cutoffs(given: tuple[str, ...], study: "pr.ReaderFits") -> dict[str, Any]:
    named = dict(text.rpartition("=")[::2] for text in given)
    if len(named) < len(given):
        raise click.UsageError("Give one --threshold for each modality, or one for all.")
    cutoffs: dict[str, Any] = dict.fromkeys(study, named.pop("", None))
    cutoffs |= {match_name(name, list(study), "modality"): x for name, x in named.items()}
    for name, text in cutoffs.items():
        if text is not None and study[name].sample.grades is None:
            with suppress(ValueError):  # the library says what is wrong with the text
                cutoffs[name] = float(text)
    return cutoffs
