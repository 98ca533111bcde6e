"""Stan behind the fits: find or install CmdStan, compile a program once, and run it."""

from pyroc_stan.stan.build import setup
from pyroc_stan.stan.program import Program, export

__all__ = ["Program", "export", "setup"]
