"""The other engine: CmdStan compiles a program to C++, and CmdStanPy runs it."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pyroc_stan.core.arrays import Arrays
from pyroc_stan.core.atomic import scratch_folder
from pyroc_stan.core.errors import StanError
from pyroc_stan.engine.build import executable
from pyroc_stan.engine.cores import is_watched, usable_cores
from pyroc_stan.engine.interface import Chains, Nuts, Values, from_table, to_table
from pyroc_stan.engine.program import Program
from pyroc_stan.engine.source import declared
from pyroc_stan.engine.toolchain import find_toolchain

_SEARCH = {
    "algorithm": "lbfgs",
    "history_size": 20,
    "tol_rel_grad": 1.0,
    "tol_rel_obj": 10.0,
    "iter": 1000,
}
_MESSAGE = re.compile(r"^ *(?:Exception|Log probability|Gradient evaluated at).*", re.MULTILINE)
# An exception that follows these words only rejected a proposal or a starting point.
_OUTPUT_ERROR = re.compile(
    r"(?<!following issue:\n)(?<!initial value\.\n)^Exception: .*", re.MULTILINE
)


class CmdStan:
    """See `Engine`. CmdStan is installed, and the program compiled, if need be."""

    name = "cmdstan"
    pools_warmup = False

    def __init__(self, program: Program, data: Values, seed: int) -> None:
        import cmdstanpy

        toolchain = find_toolchain()
        version = ".".join(map(str, toolchain.version))
        self.versions: Values = {"cmdstan": version, "cmdstanpy": cmdstanpy.__version__}
        self.program, self.data, self.seed = program, data, seed
        if sys.platform == "win32":  # which seeks a program's libraries on the PATH
            os.environ["PATH"] = toolchain.search_path()
        self.model: Any = cmdstanpy.CmdStanModel(exe_file=executable(program, toolchain))

    def sample(self, nuts: Nuts) -> Chains:
        seeds = np.random.default_rng(self.seed)
        # Stan doubles each window, so with two of these the last metric has twice the draws.
        first, last = nuts.warmup // 6, nuts.warmup // 4
        state: dict[str, Any] = {
            "inits": nuts.init_radius,
            "iter_warmup": nuts.warmup,
            "adapt_delta": nuts.adapt_delta,
            "adapt_init_phase": first,
            "adapt_metric_window": max((nuts.warmup - first - last) // 3, 1),
            "adapt_step_size": last,
        }

        def chains(draws: int) -> Arrays:
            with self._run() as common:
                fit = self.model.sample(
                    **common | state | {"seed": int(seeds.integers(2**31))},
                    chains=nuts.chains,
                    parallel_chains=nuts.chains if usable_cores() > 1 else 1,
                    iter_sampling=draws,
                    max_treedepth=nuts.max_treedepth,
                    show_progress=is_watched(),
                )
                output = self._read(fit.csv_files)
                if "adapt_delta" in state:
                    state.clear()
                    state.update(iter_warmup=0, adapt_engaged=False)
                    state.update(inv_metric=list(fit.inv_metric), step_size=fit.step_size.tolist())
            state["inits"] = [self._start(output, chain) for chain in range(nuts.chains)]
            return output

        return chains

    def optimize(self) -> Arrays:
        with self._run() as common:
            fit = self.model.optimize(**common, inits=0, require_converged=False, **_SEARCH)
            return self._read([fit.csv_file])

    def laplace(self, mode: Arrays, draws: int) -> Arrays:
        search = {"inits": self._start(mode), "require_converged": False, **_SEARCH}
        with self._run() as common:
            fit = self.model.laplace_sample(**common, draws=draws, jacobian=False, opt_args=search)
            return self._read([fit.csv_file])

    def generate(self, draws: Arrays) -> Arrays:
        names, table = to_table(draws, self.program)
        with self._run() as common:
            # CmdStanPy takes draws only as a fit of its own, so a fit of one draw carries them.
            still = {"iter_sampling": 1, "fixed_param": True, "adapt_engaged": False, "chains": 1}
            fit = self.model.sample(
                **common, **still, inits=self._start(draws), show_progress=False
            )
            rows = table.reshape(-1, len(names))
            np.savetxt(fit.csv_files[0], rows, "%.17g", ",", header=",".join(names), comments="")
            common["gq_output_dir"] = common.pop("output_dir") / "generated"
            output = self._read(
                self.model.generate_quantities(**common, previous_fit=fit).csv_files
            )
        return {name: v.reshape(table.shape[:2] + v.shape[2:]) for name, v in output.items()}

    def _start(self, draws: Arrays, chain: int = 0) -> Values:
        names = declared(self.program, "parameters")
        return {name: draws[name][chain, -1] if name in draws else [] for name in names}

    @contextmanager
    def _run(self) -> Iterator[dict[str, Any]]:
        """Give the arguments that all methods share, and turn a failure into Stan's message."""
        import cmdstanpy

        earlier = set(threading.enumerate())
        with scratch_folder() as folder, cmdstanpy.disable_logging():
            try:
                yield {
                    "data": self.data,
                    "seed": self.seed,
                    "sig_figs": 17,
                    "output_dir": folder,
                }
            except KeyboardInterrupt:
                # CmdStanPy's threads log each stopped chain, so let them end while logging is off.
                for thread in set(threading.enumerate()) - earlier:
                    thread.join(timeout=2)
                raise
            except StanError:
                raise
            except (RuntimeError, ValueError) as error:
                said = _MESSAGE.findall(_console(folder)) or [str(error)]
                raise self._failure(said) from None

    def _read(self, files: list[str]) -> Arrays:
        texts = [Path(file).read_text("utf-8", "replace").splitlines() for file in files]
        chains = [[line for line in text if not line.startswith("#")] for text in texts]
        table = np.array([np.loadtxt(rows[1:], delimiter=",", ndmin=2) for rows in chains])
        # After an error in generated quantities, Stan writes NaN for them and carries on.
        if np.isnan(table).any() and (
            said := _OUTPUT_ERROR.search(_console(Path(files[0]).parent))
        ):
            raise self._failure([said[0]])
        return from_table(chains[0][0].split(","), table, self.program)

    def _failure(self, said: list[str]) -> StanError:
        lines = list(dict.fromkeys(said))[-3:]  # a failed start repeats its message
        return StanError("\n".join([f"Stan failed in {self.program.file}.", *lines]))


def _console(folder: Path) -> str:
    return "".join(file.read_text("utf-8", "replace") for file in sorted(folder.rglob("*.txt")))
