"""The default engine: stanli interprets a program in this process, with no C++ compiler.

stanli's `Model` samples. Its BridgeStan interface evaluates a program at given points, and so
gives generated quantities for earlier draws, the message if they fail, and maximum likelihood.
"""

import re
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from threading import current_thread, get_ident, main_thread
from typing import Any

import bridgestan.compile
import numpy as np
import stanio

from pyroc_stan.core.arrays import Arrays, Floats
from pyroc_stan.core.atomic import scratch_folder
from pyroc_stan.core.errors import StanError
from pyroc_stan.engine import source
from pyroc_stan.engine.cores import usable_cores
from pyroc_stan.engine.interface import Chains, Nuts, Unsupported, Values, from_table, to_table
from pyroc_stan.engine.program import Program
from pyroc_stan.engine.progress import progress
from pyroc_stan.engine.warmup import warm_up

try:
    import stanli
except ImportError:  # it has no wheel for this system
    stanli = None
else:

    class _InterruptWatch(stanli._InterruptWatch):
        """stanli's own loses a Ctrl-C that comes after the sampler's last look at it."""

        def __exit__(self, *error: object) -> None:
            super().__exit__(*error)
            if self.tripped:
                self.raise_interrupt()

    stanli._InterruptWatch = _InterruptWatch


# stanli needs no TBB library, which on Windows BridgeStan would otherwise seek and download.
bridgestan.compile.WINDOWS_PATH_SET = True

# stanli words its own limits and some mistakes in a program alike. These are the mistakes.
_MISTAKE = re.compile(r"out of (bounds|range)|incompatible|mismatch|MIR check|unknown data")
# Lines that stanli refuses, in the saved fits and exported programs of release 0.2.0.
_OLD_LINES = {
    "sum(x[min(i + 1, N) : min(i + 1, N)])": "x[i < N ? i + 1 : N]",
    "array[J] int after;": "array[J] int after = before;",
    "inc_beta(shape, shape, inv_logit(-log_ratio))": "beta_cdf(inv_logit(-log_ratio)|shape, shape)",
}
_NOT_FINITE = re.compile(r"(?<=[\[ ,:])(-?Infinity|NaN)\b")  # JSON allows these only as text
_OUTSIDE = -1e30  # the log likelihood where there is none; the line search needs a number
_EVERY = {"include_tp": True, "include_gq": True}
_EDGE = 40  # on the unconstrained scale, where a parameter has been rounded to its bound

# Stan's derivatives need memory in each thread. The thread that loaded stanli has it, and so do
# those that stanli starts for parallel chains. A chain in any other would crash the process.
_HOME_THREAD = get_ident() if current_thread() is main_thread() else None


class Stanli:
    """See `Engine`. Raises `Unsupported` if stanli cannot run the program."""

    name = "stanli"
    pools_warmup = True

    def __init__(self, program: Program, data: Values, seed: int) -> None:
        if stanli is None:
            raise Unsupported("stanli is not installed on this system")
        self.versions: Values = {"stanli": stanli.__version__}
        self.program, self.seed = program, seed
        self.data = _NOT_FINITE.sub(r'"\g<0>"', stanio.dump_stan_json(data))
        self._missing = [name for name in source.declared(program, "data") if name not in data]
        self._bridge = self._build(_bridge, program)
        if not program.is_bundled:
            self._check_shapes(data)
        self._rng = self._bridge.new_rng(seed)
        self._seeds = np.random.default_rng(seed)
        self._state: dict[str, Any] = {}  # of the chains, once they have run

    def sample(self, nuts: Nuts) -> Chains:
        size, started = self._bridge.param_num(), time.monotonic()

        def advance(doing: str, **stage: Any) -> tuple[Floats, Arrays]:
            total = nuts.chains * (stage["warmup"] + stage["samples"])
            stage["seed"] = int(self._seeds.integers(2**31))
            with progress(f"{doing} {self.program.name}", total, started) as refresh:
                table, stats = self._run(self._whole, nuts, refresh=refresh, **stage)
            if np.isnan(table[..., :size]).any():  # an error in the generated quantities
                table, stats = self._run(self._without_outputs, nuts, refresh=0, **stage)
            return table, stats

        def window(length: int, kept: int, depth: int, **state: Any) -> tuple[Floats, Arrays]:
            table, stats = advance(
                "Warming up", warmup=length, samples=0, save_warmup=True, max_depth=depth, **state
            )
            return self._unconstrain(table[:, -kept:, :size]), stats

        state = self._state = warm_up(nuts, window, self._gradient, self._state)

        def chains(draws: int) -> Arrays:
            fixed = {"adapt_engaged": False, "max_depth": nuts.max_treedepth}
            table, stats = advance("Fitting", warmup=0, samples=draws, **fixed, **state)
            state["inits"] = self._unconstrain(table[:, -1, :size])
            if table.shape[-1] == len(self._names):
                return {**from_table(self._names, table, self.program), **stats}
            # Evaluating the draws one by one finds the error, and its message.
            return {**self._outputs(self._unconstrain(table[..., :size])), **stats}

        return chains

    def optimize(self) -> Arrays:
        from scipy.optimize import minimize

        def loss(point: Floats) -> tuple[float, Floats]:
            height, slope = self._likelihood(point)
            return -height, -slope

        start = np.zeros(self._bridge.param_unc_num())
        if self._likelihood(start)[0] == _OUTSIDE:
            raise self._failure("The log density is not finite at the starting point.", start)
        options = {"maxcor": 20, "maxiter": 1000, "maxls": 50, "ftol": 1e-15, "gtol": 1e-8}
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        return {**self._outputs(found.x[None, None]), "lp__": np.array([[-found.fun]])}

    def laplace(self, mode: Arrays, draws: int) -> Arrays:
        [[centre]], step = self._points(mode), 1e-5
        changes = [
            self._likelihood(centre + move)[1] - self._likelihood(centre - move)[1]
            for move in step * np.eye(len(centre))
        ]
        hessian = (changes + np.transpose(changes)) / (4 * step)
        try:
            root = np.linalg.cholesky(-hessian)
        except np.linalg.LinAlgError:
            raise StanError(f"The likelihood of {self.program.file} has no peak.") from None
        noise = np.random.default_rng(self.seed).standard_normal((len(centre), draws))
        return self._outputs(centre + np.linalg.solve(root.T, noise).T[None])

    def generate(self, draws: Arrays) -> Arrays:
        earlier = {name.split(".")[0] for name in self._bridge.param_names(include_tp=True)}
        output = self._outputs(self._points(draws))
        return {name: value for name, value in output.items() if name not in earlier}

    def _run(self, model: Any, nuts: Nuts, **stage: Any) -> tuple[Floats, Arrays]:
        """Run NUTS once. Returns the table of draws, and the sampler's columns."""
        chains, threads = nuts.chains, usable_cores()
        if get_ident() != _HOME_THREAD:
            chains, threads = max(chains, 2), max(threads, 2)  # a spare chain changes no other
        if "inits" in stage:
            stage["inits"] = np.resize(stage["inits"], (chains, model.n_unconstrained))
        try:
            fit = model.sample(
                chains=chains,
                parallel_chains=min(chains, threads),
                delta=nuts.adapt_delta,
                init_radius=nuts.init_radius,
                metric="dense_e" if np.ndim(stage.get("inv_metric", 1)) == 2 else "diag_e",
                **stage,
            )
        except RuntimeError as error:
            raise self._failure(str(error), np.zeros(model.n_unconstrained)) from None
        stats = np.moveaxis(fit.sampler_stats[: nuts.chains], -1, 0).copy()
        return fit.draws()[: nuts.chains], dict(zip(stanli.SAMPLER_COLUMNS, stats, strict=True))

    @cached_property
    def _whole(self) -> Any:
        return self._build(stanli.Model, self.program)

    @cached_property
    def _without_outputs(self) -> Any:
        return self._build(stanli.Model, source.before(self.program, "generated quantities"))

    @cached_property
    def _names(self) -> list[str]:
        return list(self._bridge.param_names(**_EVERY))

    @cached_property
    def _jacobian(self) -> Any:
        """stanli always adds the Jacobian. It is all the density that is left without a model."""
        bare = source.before(self.program, "model", "generated quantities")
        return self._build(stanli.bridgestan_model, bare)

    def _gradient(self, point: Floats) -> Floats:
        return np.asarray(self._bridge.log_density_gradient(point)[1])

    def _likelihood(self, point: Floats) -> tuple[float, Floats]:
        models = self._bridge, self._jacobian
        with suppress(RuntimeError):
            (whole, slope), (part, part_slope) = (m.log_density_gradient(point) for m in models)
            if np.isfinite(whole - part) and np.isfinite(slope).all():
                return whole - part, slope - part_slope
        return _OUTSIDE, np.zeros_like(point)

    def _points(self, draws: Arrays) -> Floats:
        names, table = to_table(draws, self.program)
        if names != self._bridge.param_names():
            raise StanError(f"The draws are not those of the parameters of {self.program.file}.")
        return self._unconstrain(table)

    def _unconstrain(self, table: Floats) -> Floats:
        try:
            points = np.apply_along_axis(self._bridge.param_unconstrain, -1, table.copy())
        except RuntimeError as error:
            raise StanError(f"A draw does not suit {self.program.file}: {error}") from None
        return np.nan_to_num(points, nan=np.nan, posinf=_EDGE, neginf=-_EDGE)

    def _outputs(self, points: Floats) -> Arrays:
        points = np.ascontiguousarray(points)
        table = np.empty((*points.shape[:2], len(self._names)))
        for at in np.ndindex(points.shape[:2]):
            try:
                self._bridge.param_constrain(points[at], **_EVERY, out=table[at], rng=self._rng)
            except RuntimeError as error:
                raise self._failure(str(error), points[at]) from None
        return from_table(self._names, table, self.program)

    def _check_shapes(self, data: Values) -> None:
        """stanli checks only an array's size, so it would scramble a transposed matrix."""
        mir = _translate(source.checking_shapes(self.program, data))
        try:
            stanli.Model(mir=mir, data=self.data)
        except RuntimeError as error:
            name = str(error).split()[-1]
            place = source.place_of(self.program, name)
            raise StanError(
                f"There is a mismatch in dimensions between {self.program.file} and the data "
                f"given for {place}."
            ) from None

    def _build(self, kind: Callable[..., Any], program: Program) -> Any:
        mir = _translate(program)
        try:
            return kind(mir=mir, data=self.data, seed=self.seed)
        except RuntimeError as error:
            if missing := [name for name in self._missing if name in str(error).split()]:
                raise StanError(
                    f"{program.file} reads {source.place_of(program, missing[0])}, which has no "
                    "value. Give it in stan_data."
                ) from None
            if str(error).startswith("stanli") and not _MISTAKE.search(str(error)):
                raise Unsupported(f"stanli cannot run {program.file} ({error})") from None
            raise self._failure(str(error), np.zeros(0)) from None

    def _failure(self, message: str, point: Floats) -> StanError:
        """stanli's errors have no line, so find the statement from which on the error occurs."""

        def error_of(program: Program) -> str:
            try:
                given = {"mir": _translate(program), "data": self.data, "seed": self.seed}
                _check_outputs(**given)
                model = stanli.bridgestan_model(**given)
                if model.param_unc_num() == len(point):
                    rng = model.new_rng(self.seed)
                    model.log_density(point)
                    model.param_constrain(point, include_tp=True, include_gq=True, rng=rng)
            except RuntimeError as error:
                return str(error)
            return ""

        if not (cause := error_of(self.program)):
            return StanError(f"Stan failed in {self.program.file}.\n{message}")
        place = source.first_statement(self.program, lambda part: error_of(part) == cause)
        return StanError(f"Stan failed {place}\n{cause}")


def _bridge(**given: Any) -> Any:
    model = stanli.bridgestan_model(**given)
    if model.param_num(include_tp=True, include_gq=True) == model.param_num():
        _check_outputs(**given)
    return model


def _check_outputs(**given: Any) -> None:
    """If stanli cannot run the generated quantities, it only warns, and leaves them out."""
    with warnings.catch_warnings(record=True, action="always") as notes:
        stanli.Model(**given)
    for note in notes:
        if found := re.search(r"every probe point \((.*)\), so", str(note.message)):
            raise RuntimeError(found[1])


@lru_cache(maxsize=64)
def _translate(program: Program) -> str:
    """Check a program, and turn it into the form that stanli runs."""
    texts = dict(program.source)
    for old, new in _OLD_LINES.items():
        texts = {path: text.replace(old, new) for path, text in texts.items()}
    with scratch_folder() as folder:
        Program(program.name, texts).write(folder)
        try:
            return stanli.stan_to_mir(texts[program.file], include_paths=folder)
        except RuntimeError as error:
            message = re.sub(re.escape(str(folder)) + r"[/\\]?", "", str(error).strip())
            message = re.sub(r"'(string|.*stanli-compile-.*?)'", repr(program.file), message)
            raise StanError(f"{program.file} does not compile.\n{message}") from None
