"""`pyroc-stan setup`."""

import click

import pyroc_stan as pr
from pyroc_stan.cli import options
from pyroc_stan.cli.console import Command, print_json, print_text


@click.command(cls=Command)
@click.argument("models", nargs=-1)
@click.option(
    "--precompile-header",
    is_flag=True,
    help="Spend 1 GB of cache to shorten later compiles of edited programs.",
)
@options.as_json
def setup(models: tuple[str, ...], precompile_header: bool, as_json: bool) -> None:
    """Install CmdStan and compile the models.

    Only --engine cmdstan needs this. MODELS are names such as spcn; by default, all of them.
    """
    programs = [
        str(path) for path in pr.stan.setup(models or None, precompile_header=precompile_header)
    ]
    if as_json:
        print_json({"programs": programs})
    else:
        print_text("\n".join(f"Ready: {program}" for program in programs))
