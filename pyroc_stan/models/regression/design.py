"""From covariates to the centred, whitened columns that the program reads."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyroc_stan.core.arrays import Floats
from pyroc_stan.core.errors import DataError
from pyroc_stan.core.labels import fold, label_text, listing, quote, suggestion
from pyroc_stan.data.formula import functions, names_in, parse
from pyroc_stan.data.sample import Sample

MOST_LEVELS = 50
MOST_COLUMNS = 60
_SUBJECTS_PER_COLUMN = 3
_COLLINEAR = 1e-7


@dataclass(frozen=True)
class Basis:
    """Columns with mean 0 and identity covariance in one group, so that priors have no units.

    A coefficient on them is `rotation @ coefficient` on the columns as named.
    """

    names: tuple[str, ...]
    mean: Floats
    rotation: Floats

    @classmethod
    def of(cls, matrix: Floats, names: tuple[str, ...], count: Any, group: str) -> "Basis":
        """Whiten one group's columns, or say which of them is redundant."""
        if count.sum() < _SUBJECTS_PER_COLUMN * (len(names) + 1):
            raise DataError(
                f"The {group} group has {count.sum():,} subjects, too few for {len(names)} "
                f"covariate columns. It needs {_SUBJECTS_PER_COLUMN * (len(names) + 1)}."
            )
        share = count / count.sum()
        mean = share @ matrix
        centred = np.sqrt(share)[:, None] * (matrix - mean)
        size = np.abs(centred).max(axis=0)
        root: Any = np.linalg.qr(np.vstack([centred, np.zeros((len(names),) * 2)]), mode="r")
        for i, name in enumerate(names):
            if np.ptp(matrix[:, i]) == 0:
                raise DataError(
                    f"{name!r} does not vary in the {group} group, so its effect cannot be "
                    "estimated. Each level needs subjects in both groups: merge or drop it. A "
                    "covariate that only the affected have must be empty for the others."
                )
            if abs(root[i, i]) < _COLLINEAR * size[i]:
                raise DataError(
                    f"The covariates are collinear: in the {group} group, {name!r} is determined "
                    f"by {listing([repr(other) for other in names[:i]])}. Drop a term, or merge "
                    "levels so that each has subjects in both groups."
                )
        return cls(names, mean, np.linalg.inv(root) * np.sign(np.diag(root)))

    def __call__(self, matrix: Floats) -> Floats:
        """Whiten rows."""
        return (matrix - self.mean) @ self.rotation


def filled(values: Floats) -> Floats:
    """Lend the unaffected the values of a covariate that they lack. Nothing is fitted to those."""
    gaps = np.isnan(values)
    return np.where(gaps, np.resize(values[~gaps], len(values)), values)


class Design:
    """A sample's formula, ready to turn any rows of covariates into columns.

    Rows are laid out as `Covariates.columns`.
    """

    def __init__(self, sample: Sample) -> None:
        table, self.rows = sample.study.covariates, sample.rows
        assert table is not None
        self.table, self._formula = table, parse(table.formula)
        self._check_levels()
        self._spec: Any = None
        gaps = (np.isnan(column).any() for column in self.rows.columns.T)
        self.affected_only = tuple(compress(table.names, gaps))
        matrix = self._model_matrix(self.rows.columns)
        self._spec, names = matrix.model_spec, tuple(matrix.columns[1:])
        affected, count = self.rows.affected, self.rows.count
        stages = table.levels[-1] if table.ordered else ()
        self.step_names = tuple(
            f"{table.ordered}[{after} - {before}]" for before, after in pairwise(stages)
        )
        self.staged_reference = bool(table.ordered) and table.ordered not in self.affected_only
        # Which of the formula's columns, and then of the steps, act on the unaffected too.
        self._shared = np.array(
            [
                not self._needs_affected(term)
                for term, _, made in self._spec.structure
                for _ in made
            ][1:]
            + [self.staged_reference] * len(self.step_names),
            dtype=bool,
        )
        own = tuple(compress(names + self.step_names, self._shared))
        if len(names + self.step_names) > MOST_COLUMNS:
            raise DataError(f"The covariates make more than the limit of {MOST_COLUMNS} columns.")
        reference, curve, steps = self._plain(self.rows.columns)
        self.reference = Basis.of(reference[~affected], own, count[~affected], "unaffected")
        self.lines = self._lines(dict(zip(names, curve.T, strict=True)))
        both = np.hstack([curve, steps])[affected]
        Basis.of(both, names + self.step_names, count[affected], "affected")  # only as a check
        self.curve = Basis.of(curve[affected], names, count[affected], "affected")
        self._step_mean = count[affected] @ steps[affected] / count[affected].sum()

    def __call__(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the columns that act on the unaffected, those on the curve, and the steps."""
        reference, curve, steps = self._plain(rows)
        return self.reference(reference), self.curve(curve), steps - self._step_mean

    def levels(self, index: int) -> dict[str, float]:
        """Return each level of a factor with its entry in a row, or nothing for a number."""
        if labels := self.table.levels[index]:
            return {label: float(code) for code, label in enumerate(labels)}
        if self.table.names[index] in self._formula.factors:
            return {
                label_text(v): v for v in np.unique(filled(self.rows.columns[:, index])).tolist()
            }
        return {}

    def encode(self, index: int, value: Any) -> float:
        """Return a user's value of a covariate as a row holds it."""
        name = self.table.names[index]
        if levels := self.levels(index):
            known = {fold(label): entry for label, entry in levels.items()}
            if (key := fold(label_text(value))) not in known:
                raise DataError(
                    f"The data have no {name} = {quote(value)}.{suggestion(value, levels)} "
                    f"The levels are {listing([quote(label) for label in levels], most=20)}."
                )
            return known[key]
        with suppress(ValueError):  # text comes from the command line
            if isinstance(value, Real | str) and np.isfinite(float(value)):
                return float(value)
        raise DataError(f"{name} must be one finite number, not {value!r}.")

    def places(self, setting: Mapping[str, float]) -> dict[int, float]:
        """Return a setting by the covariates' places in a row."""
        return {self.table.names.index(name): entry for name, entry in setting.items()}

    def describe(self, entries: dict[int, float]) -> str:
        """Write entries of a row, as in "age = 60, sex = F"."""
        parts = []
        for index, entry in sorted(entries.items()):
            labels = self.table.levels[index]
            shown = labels[int(entry)] if labels else f"{entry:.6g}"
            parts.append(f"{self.table.names[index]} = {shown}")
        return ", ".join(parts)

    def _check_levels(self) -> None:
        for index, name in enumerate(self.table.names):
            if (found := len(self.levels(index))) > MOST_LEVELS:
                raise DataError(f"{name!r} has {found:,} levels. The limit is {MOST_LEVELS}.")

    def _plain(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        curve = self._model_matrix(rows).to_numpy(dtype=np.float64)[:, 1:]
        steps = (rows[:, -1:] > np.arange(len(self.step_names))).astype(np.float64)
        return np.hstack([curve, steps])[:, self._shared], curve, steps

    def _lines(self, columns: Mapping[str, Floats]) -> list[str]:
        """Name the columns that are each a number's only main effect: a straight line."""
        main = [
            (names_in(term.factors[0]), made)
            for term, _, made in self._spec.structure
            if term.degree == 1
        ]
        return [
            made[0]
            for names, made in main
            if sum(len(others) for shared, others in main if shared & names) == 1
            and len(made) == 1
            and len(np.unique(columns[made[0]])) > 2
        ]

    def _needs_affected(self, term: Any) -> bool:
        return any(names_in(factor) & {*self.affected_only} for factor in term.factors)

    def _model_matrix(self, rows: Floats) -> Any:
        from formulaic.errors import DataMismatchWarning, FormulaicError

        names = self.table.names[: len(self._formula.variables)]
        frame = pd.DataFrame(
            {name: self._column(i, rows[:, i]) for i, name in enumerate(names)},
            index=range(len(rows)),
        )
        failure = f"The formula {self.table.formula!r} cannot be evaluated"
        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("error", DataMismatchWarning)
                if self._spec is None:
                    terms = self._formula.terms
                    matrix = terms.get_model_matrix(frame, context=functions(), na_action="ignore")
                else:
                    matrix = self._spec.get_model_matrix(frame, context=functions())
        except (FormulaicError, DataMismatchWarning, TypeError, ValueError) as error:
            raise DataError(f"{failure}. {error}") from error
        wrong = ~np.isfinite(matrix.to_numpy(dtype=np.float64))
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            at = self.describe(dict(enumerate(rows[row, : len(frame.columns)])))
            raise DataError(f"{failure}: {matrix.columns[column]} is not finite at {at}.")
        return matrix

    def _column(self, index: int, entries: Floats) -> Any:
        entries = filled(entries)
        if labels := self.table.levels[index]:
            return pd.Categorical.from_codes(entries.astype(np.int64), pd.Index(labels))
        levels = self.levels(index).values()
        whole = levels and not any(entry % 1 for entry in levels)
        return entries.astype(np.int64) if whole else entries
