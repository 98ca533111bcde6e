"""Find the columns that a call names, and check that their rows belong together."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyroc_stan.errors import DataError

EXACT_INTEGERS = 2**53  # float64 holds every integer up to here
MISSING_TEXT = ("", ".", "NA", "N/A", "n.a.", "#N/A", "NaN", "<NA>", "NULL")
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))


def tidy(text: object) -> str:
    """Return text without the differences that a reader cannot see."""
    text = str(text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(INVISIBLE)
    return " ".join(text.split())


def label_text(value: object) -> str:
    """Return a cell as a label. Spreadsheets and missing values turn the label 1 into 1.0."""
    return tidy(int(value) if isinstance(value, float) and value.is_integer() else value)


def fold(text: object) -> str:
    """Return the form in which two labels are compared."""
    return tidy(text).casefold()


MISSING_FOLDED = frozenset(map(fold, MISSING_TEXT))
MISSING_SPELLINGS = sorted({*MISSING_TEXT, *MISSING_FOLDED})


def listing(items: Sequence[str], total: int | None = None, most: int = 8) -> str:
    """Join the first few of `total` items for a message."""
    more = (len(items) if total is None else total) - min(most, len(items))
    return ", ".join(items[:most]) + (f" and {more:,} more" if more else "")


def quote(value: object) -> str:
    """Show one cell in a message."""
    if isinstance(value, int) and value.bit_length() > 200:
        return f"{Decimal(value):.3g}"
    if not isinstance(value, str):
        return str(value)
    return repr(str(value) if len(value) <= 60 else value[:57] + "...")


def cells(column: pd.Series, wrong: NDArray[np.bool_], most: int = 8) -> str:
    """Name the first few wrong cells of a column, by value and row label."""
    rows = np.flatnonzero(wrong)
    shown = [f"{quote(value)} (row {row})" for row, value in column.iloc[rows[:most]].items()]
    return listing(shown, len(rows), most)


def suggestion(name: object, names: Iterable[object]) -> str:
    """Return " Did you mean ...?" with the nearest of `names`, or nothing if none is near."""
    by_key = {_key(known): known for known in names}
    nearest = difflib.get_close_matches(_key(name), by_key, n=1, cutoff=0.5)
    return f" Did you mean {quote(by_key[nearest[0]])}?" if nearest else ""


def distinct_values(column: pd.Series) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each row's index into the distinct values (-1 if missing), and those values.

    Beside numbers, true and false become words, or they could not be told from 1 and 0.
    """
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
        flags = np.array([isinstance(cell, bool | np.bool_) for cell in column], dtype=bool)
        if flags.any() and not all(
            fold(cell) in MISSING_FOLDED for cell in column[~flags].dropna()
        ):
            column = column.mask(flags, column.astype(str).str.upper().to_numpy())
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise DataError(f"{column.name} must have one value a row.") from error
    return codes, distinct.tolist()


def value_labels(column: pd.Series) -> Mapping[Any, str]:
    """Return the label of each code, for a column from an SPSS or Stata file."""
    return column.attrs.get("value_labels", {}).get(column.name, {})


def check_codes(column: pd.Series) -> None:
    """Refuse, as IDs or levels, a file's column in which different codes became one number."""
    if column.name in column.attrs.get("merged_codes", ()):
        raise DataError(
            f"In the file, {column.name!r} has codes that differ but are the same number, as 1.1 "
            "and 1.10 are. To keep them apart, use read_table(..., keep_codes=True)."
        )


def match_name(name: object, names: Sequence[Any], kind: str = "column") -> Any:
    """Return the one of `names` that is meant, forgiving case, spaces and underscores."""
    found = [known for known in names if known == name] or [
        known for known in names if _key(known) == _key(name)
    ]
    if len(found) > 1:
        raise DataError(
            f"{len(found)} {kind}s are called {quote(name)}: "
            f"{listing([quote(known) for known in found])}. Rename all but one."
        )
    if not found:
        numbers = any(isinstance(n, str) and re.fullmatch(r"[<>-]?[\d.,]+", n) for n in names)
        hint = " If these are data, the file lacks a header row: add the names at its top."
        raise DataError(
            f"There is no {kind} {quote(name)}.{suggestion(name, names)} "
            f"The {kind}s are {listing([quote(known) for known in names], most=20)}."
            + hint
            * (numbers and kind == "column")
        )
    return found[0]


def column_names(data: Any) -> list[Any]:
    """Return the column names of a data frame, a mapping or a structured array."""
    if isinstance(data, Mapping):
        return list(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names)
    if hasattr(data, "shape") and hasattr(data, "columns"):
        return list(data.column_names if hasattr(type(data), "column_names") else data.columns)
    hint = " Read a file with read_table first." if isinstance(data, str) else ""
    raise DataError(
        f"data must be a data frame or a dict of columns, not {type(data).__name__}.{hint}"
    )


def gather(data: Any, **wanted: Any) -> dict[str, pd.Series]:
    """Return a named Series for each column name or array in `wanted` that is not None.

    The Series have one length and one index.
    """
    given = {role: _look_up(data, role, spec) for role, spec in wanted.items() if spec is not None}
    columns = {role: _as_series(values, name) for role, (name, values) in given.items()}
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{role} has {len(column):,}" for role, column in columns.items())
        raise DataError(f"The inputs differ in length: {lengths}.")
    indexes = {role: v.index for role, (_, v) in given.items() if isinstance(v, pd.Series)}
    if indexes:
        index = _shared_index(indexes)
        for column in columns.values():
            column.index = index
    return columns


def _key(name: object) -> str:
    return re.sub(r"[ _]", "", fold(name))


def _look_up(data: Any, role: str, spec: Any) -> tuple[str, Any]:
    """Return what to call a column, and its values."""
    if isinstance(spec, pd.DataFrame) and spec.shape[1] == 1:
        spec = spec.iloc[:, 0]
    if not pd.api.types.is_scalar(spec):
        name = getattr(spec, "name", None)
        return (name if isinstance(name, str) and name else role), spec
    if data is None:
        raise DataError(
            f"{role} is {quote(spec)}, which can only be a column's name, but no data was given."
        )
    name = match_name(spec, column_names(data))
    return str(name), data[name]


def _shared_index(indexes: Mapping[str, pd.Index]) -> pd.Index:
    (first, index), *others = indexes.items()
    for role, other in others:
        if not index.equals(other):
            raise DataError(
                f"{first} and {role} have different indexes, so it is unclear which rows belong "
                f"together. Pair them by label with {role}.reindex({first}.index), "
                f"or by position with {role}.to_numpy()."
            )
    return index


def _as_series(values: Any, name: str) -> pd.Series:
    """Return a new Series that loses no digit, category order or mask of `values`."""
    if isinstance(values, pd.Series):
        column = values.copy(deep=False)
        column.name = name
        return column
    if isinstance(values, Mapping | set | frozenset):
        raise DataError(f"{name} must be a sequence of values, not a {type(values).__name__}.")
    if type(values).__module__.startswith("polars") and len(values.shape) == 1:
        values = _from_polars(values)
    if not isinstance(values, pd.api.extensions.ExtensionArray | pd.CategoricalIndex):
        values = _as_array(values, name)
    dtype = object if values.dtype == object else None
    return pd.Series(values, name=name, dtype=dtype, copy=False)


def _from_polars(values: Any) -> Any:
    if type(values.dtype).__name__ == "Enum":
        return pd.Categorical(values.to_list(), values.dtype.categories.to_list(), ordered=True)
    exact = values.dtype.is_float() or (values.dtype.is_integer() and not values.null_count())
    return values.to_numpy() if exact else values.to_list()


def _as_array(values: Any, name: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if hasattr(values, "__array__"):
        array = np.asarray(values)
    else:
        values = list(values)
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise DataError(f"{name} must have one value a row.") from error
        rounded = array.dtype.kind == "f" and (np.abs(array) >= EXACT_INTEGERS).any()
        if rounded or array.dtype.kind in "US":
            array = np.array(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        hint = " From predict_proba, pass [:, 1]." if array.shape[1:] == (2,) else ""
        raise DataError(f"{name} must have one value a row, but has shape {array.shape}.{hint}")
    if array.dtype.kind == "S":
        return array.astype(str)
    if array.dtype == np.float16:  # pandas cannot hash it
        return array.astype(np.float32)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
