"""The `pyroc-stan` command. Commands import the library only when they run."""

import atexit
import gc
from typing import Any

import click

from pyroc_stan.cli.added import added_value
from pyroc_stan.cli.compare import compare
from pyroc_stan.cli.fit import fit
from pyroc_stan.cli.plan import plan
from pyroc_stan.cli.readers import readers
from pyroc_stan.cli.screen import screen
from pyroc_stan.cli.setup import setup
from pyroc_stan.cli.simulate import simulate
from pyroc_stan.cli.validate import validate


class _Group(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        """On Windows, click would take the ~ and * of a formula for parts of a file's name."""
        return super().main(*args, **options, windows_expand_args=False)


_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


@click.group(
    cls=_Group,
    commands=[fit, compare, readers, validate, added_value, plan, screen, simulate, setup],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pyroc-stan")
def main() -> None:
    """Bayesian ROC analysis on Stan.

    \b
    pyroc-stan fit study.xlsx --status cancer --marker ca199 --report ca199.html
    pyroc-stan compare study.xlsx --status cancer --marker ca199 --marker ca125
    """
    # The libraries make many objects as they load, and next to no garbage. Searching those for it,
    # while they load and again at exit, would take a fifth of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
