"""The options that commands share."""

import csv
import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import pyroc_stan as pr
from pyroc_stan import data as tables
from pyroc_stan.core.labels import match_name, tidy

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
PROPORTION = click.FloatRange(0, 1, min_open=True, max_open=True)
DIRECTION = click.Choice(["higher", "lower"], case_sensitive=False)
REPORTS = (".html", ".htm", ".docx", ".tex")
IMAGES = (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".tif", ".tiff")


class Output(click.Path):
    """A file to write, checked before any work is done."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(dir_okay=False, writable=True, readable=False, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Refuse a wrong suffix, or a folder that cannot be written to."""
        path = super().convert(os.path.expanduser(value), param, ctx)
        assert isinstance(path, Path)
        if not path.name or str(value).endswith(("/", os.sep)):
            self.fail(f"{value!r} is not a file's name.", param, ctx)
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            self.fail(f"{path} must end in {', '.join(self.suffixes)}.", param, ctx)
        if not path.parent.is_dir():
            self.fail(f"There is no folder {path.parent}.", param, ctx)
        if not os.access(path.parent, os.W_OK):
            self.fail(f"The folder {path.parent} cannot be written to.", param, ctx)
        return path


class Prevalence(click.ParamType):
    """A proportion, or the word "sample"."""

    name = "P|sample"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return the word or the number."""
        return "sample" if str(value).casefold() == "sample" else PROPORTION(value, param, ctx)


def check_outputs() -> None:
    """Refuse an output that would overwrite one of the command's inputs or other outputs."""
    ctx = click.get_current_context()
    files = [
        (p, path)
        for p in ctx.command.params
        if isinstance(path := ctx.params.get(str(p.name)), Path)
    ]
    for output, path in files:
        for other, taken in files:
            if isinstance(output.type, Output) and other is not output and _same(path, taken):
                name = other.get_error_hint(ctx)
                raise click.BadParameter(f"It would overwrite {name}, {taken}.", ctx, output)


def _same(one: Path, other: Path) -> bool:
    both_exist = one.exists() and other.exists()
    return one.samefile(other) if both_exist else one.resolve() == other.resolve()


def together(*decorators: Decorator) -> Decorator:
    """Return several options as one decorator, in the order given."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user set, so that the library's defaults serve for the rest."""
    return {name: value for name, value in options.items() if value is not None}


def _missing_codes(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
    pairs = {text: re.fullmatch(r"(.*[^<>=])=([^<>=]+)", text) for text in texts}
    return [{pair[1]: pair[2]} if pair else text for text, pair in pairs.items()]


def _labels(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return list(texts) or None


def _group_columns(options: dict[str, Any]) -> list[str] | None:
    """Return the columns that `fit` is to stack, if it was given no status and no marker."""
    if "marker" not in options or (options["status"] and options["marker"]):
        return None
    if options["status"] or options["marker"] or not (options["positive"] and options["negative"]):
        raise click.UsageError(
            "Give --status and --marker. Or, if each group has a column of its own, name those "
            "columns with --positive and --negative."
        )
    options.update(status="group", marker="value")
    return [*options["negative"], *options["positive"]]


def with_table(command: Function) -> Function:
    """Add FILE and the options for reading it. The command receives the table as `data`."""

    @together(
        click.argument("file", type=INPUT),
        click.option(
            "--sheet", metavar="NAME", help="A workbook's sheet. [default: the first table]"
        ),
        click.option(
            "--header",
            type=click.IntRange(1),
            metavar="ROW",
            help="The row of column names, if it is not found.",
        ),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."
        ),
        click.option(
            "--encoding",
            metavar="NAME",
            help="Such as cp1250, if text comes out garbled.",
        ),
        click.option(
            "--missing",
            multiple=True,
            metavar="CODE",
            callback=_missing_codes,
            help="A code for no value, such as 999, or grade=9 for one column. Repeatable.",
        ),
    )
    @functools.wraps(command)
    def read(file: Path, **options: Any) -> Any:
        check_outputs()
        reading = {
            name: options.pop(name)
            for name in ("sheet", "header", "decimal", "encoding", "missing")
        }
        if options.pop("independent", False):
            if options["subject"]:
                raise click.UsageError("Give --subject or --independent, not both.")
            options["subject"] = False
        if any(options.get(name) for name in ("subject", "covariates", "ordered")):
            reading["keep_codes"] = True
        stack = _group_columns(options)
        data = pr.read_table(file, **reading, stack=stack, row_numbers=True)
        for side in ("positive", "negative") if stack else ():
            options[side] = [match_name(name, data["group"].unique()) for name in options[side]]
        return command(data, **options)

    return read


def apply_grades(data: Any, markers: list[str], grades: str | None) -> None:
    """Put the columns that have grades in the order that --grades gives."""
    if grades is None:
        return
    order = [tidy(grade) for grade in next(csv.reader([tidy(grades)], skipinitialspace=True))]
    names = [match_name(marker, list(data.columns)) for marker in markers]
    for name in [name for name in names if tables.has_grades(data[name], order)] or names:
        data[name] = tables.order_grades(data[name], order)


status = click.option(
    "--status", required=True, metavar="COLUMN", help="The column that says who is affected."
)
positive = together(
    click.option(
        "--positive",
        multiple=True,
        callback=_labels,
        metavar="LABEL",
        help="The affected group's label, unless the status is 0/1 or true/false. Repeatable.",
    ),
    click.option(
        "--negative",
        multiple=True,
        callback=_labels,
        metavar="LABEL",
        help="The unaffected group's label. With --positive, others are left out. Repeatable.",
    ),
    click.option(
        "--real-value",
        "real_values",
        multiple=True,
        callback=_labels,
        metavar="VALUE",
        help="A value, such as 999, that looks like a code for no value but is real. Repeatable.",
    ),
)
direction = click.option(
    "--direction",
    type=DIRECTION,
    help="Which values suggest the condition. [default: higher]",
)
grades = click.option(
    "--grades",
    metavar="A,B,C",
    help='The order of a marker in words, lowest first: "none,mild,severe".',
)
counts = click.option("--counts", metavar="COLUMN", help="How many subjects each row stands for.")
subject = together(
    click.option("--subject", metavar="COLUMN", help="An ID, if a subject may have several rows."),
    click.option(
        "--independent", is_flag=True, help="Each row is a different subject, though IDs repeat."
    ),
)
design = together(
    click.option("--weights", metavar="COLUMN", help="Sampling weights, which are not counts."),
    click.option("--strata", metavar="COLUMN", help="The strata of a survey's design."),
    click.option(
        "--verification",
        metavar="FORMULA",
        help='What decided who was verified, such as "psa + age". Rows with no status then count.',
    ),
    click.option("--time", metavar="COLUMN", help="Follow-up time. --status is then the event."),
    click.option("--horizon", type=float, metavar="T", help="The time at which status is judged."),
    click.option(
        "--competing",
        multiple=True,
        callback=_labels,
        metavar="LABEL",
        help="The code of a competing event. Repeatable.",
    ),
    click.option(
        "--controls",
        metavar="NAME",
        help="With competing events: non-cases or event-free. [default: non-cases]",
    ),
    click.option("--censoring", metavar="FORMULA", help="What censoring depends on."),
)
sample = together(positive, direction, grades, counts, subject, design)

seed = click.option("--seed", type=int, metavar="N", help="Another gives other draws. [default: 1]")
level = click.option(
    "--level",
    type=PROPORTION,
    metavar="P",
    default=0.95,
    help="The intervals' probability. [default: 0.95]",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object instead of text."
)
plot = click.option(
    "--plot", type=Output(*IMAGES), help="Draw the ROC curve to a PNG, PDF, SVG or TIFF file."
)
prevalence = click.option(
    "--prevalence",
    type=Prevalence(),
    metavar="P",
    help='The share affected where the test will be used, or "sample" for a cohort\'s own.',
)
report = click.option(
    "--report", type=Output(*REPORTS), help="Write a report: .html, .docx (Word) or .tex."
)
risks = together(
    click.option(
        "--risk",
        "risks",
        multiple=True,
        type=PROPORTION,
        metavar="P",
        help="Add the net benefit for someone who would treat at this risk. Repeatable.",
    ),
    click.option(
        "--marker-is-risk",
        is_flag=True,
        help="For net benefit: the marker is a predicted risk, and is its own threshold.",
    ),
)
contrast = together(
    click.option(
        "--fpr",
        type=(float, float),
        metavar="FROM TO",
        help="Compare partial areas over these false-positive rates.",
    ),
    click.option(
        "--tpr", type=(float, float), metavar="FROM TO", help="The same, for sensitivities."
    ),
    click.option(
        "--scale", metavar="NAME", help="Of partial areas: raw, mcclish or width. [default: raw]"
    ),
    click.option(
        "--margin",
        type=float,
        metavar="X",
        help="Give the probability that a difference exceeds this. [default: 0]",
    ),
)
