"""The options of commands that run many fits."""

import functools
from typing import Any

import click

from pyroc_stan.cli import options


def with_runner(command: options.Function) -> options.Function:
    """Add the options for where fits run. The command receives `executor`, not the address."""

    @options.together(
        click.option(
            "--workers",
            type=click.IntRange(1),
            metavar="N",
            help="How many local processes. [default: one a core]",
        ),
        click.option(
            "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
        ),
        click.option(
            "--checkpoint",
            type=options.Output(),
            help="Keep each fit in this file, and reuse those that it holds.",
        ),
    )
    @functools.wraps(command)
    def connect(*args: Any, scheduler: str | None, **arguments: Any) -> Any:
        if scheduler is None:
            return command(*args, **arguments)
        if arguments["workers"] is not None:
            raise click.UsageError("--workers does not apply with --scheduler.")
        try:
            from distributed import Client
        except ImportError:
            raise click.ClickException(
                '--scheduler needs Dask: pip install "pyroc-stan[dask]"'
            ) from None
        with Client(scheduler, set_as_default=False) as client:
            return command(*args, executor=client, **arguments)

    return connect
