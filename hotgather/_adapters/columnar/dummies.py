"""`get_dummies` for Polars and Arrow."""

from typing import Any

import numpy as np

from hotgather._adapters.columnar.columns import Columns
from hotgather._adapters.columnar.factors import factors_of
from hotgather._operations.tables import as_planes, code_dtype, recoded
from hotgather._rules.dummies import DummyOptions, in_order, naming_column, start_of
from hotgather._rules.types import DType


def get_dummies(library: Columns, data: Any, options: DummyOptions) -> Any:
    own_names, own, dtype = library.names(data), library.columns(data), _dtype(library, options)
    if own_names is None:
        start = start_of(options.prefix, options.prefix_sep)
        columns, names = _dummies(library, getattr(data, "name", None), data, start, options, dtype)
        return library.joined(columns, names) if columns else library.no_columns(len(data))
    chosen, columns, names = _choose(library, own_names, own, options), [], []
    for at, start in zip(chosen, options.starts([own_names[at] for at in chosen]), strict=True):
        more, more_names = _dummies(library, own_names[at], own[at], start, options, dtype)
        columns += more
        names += more_names
    return library.extended(data, sorted(set(range(len(own))) - set(chosen)), columns, names)


def _choose(library: Columns, names: list[str], columns: list[Any], options: DummyOptions) -> list[int]:
    options.check_columns()
    if options.columns is None:
        return [at for at, column in enumerate(columns) if library.holds(column)]
    places: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        places.setdefault(name, []).append(at)
    wanted = list(options.columns)
    if absent := [name for name in wanted if name not in places]:
        raise KeyError(f"the table has no columns named {absent}")
    return [at for name in wanted for at in places[name]]


def _dtype(library: Columns, options: DummyOptions) -> DType:
    if options.sparse:
        raise ValueError(
            "Polars and Arrow have no sparse columns: for a CSR result, use hotgather.sklearn.OneHotEncoder"
        )
    own = library.empty(options.dtype)
    dtype = np.dtype(bool if options.dtype is None else options.dtype) if own is None else library.numpy_dtype(own)
    if dtype is None or dtype.kind not in "biuf" or library.column(np.empty(0, dtype)) is None:
        raise ValueError(f"dummies cannot have dtype={options.dtype}: pass a dtype of bools or numbers")
    return dtype.newbyteorder("=")


def _dummies(
    library: Columns, name: Any, column: Any, start: str | None, options: DummyOptions, dtype: DType
) -> tuple[list[Any], list[str]]:
    with naming_column(name, lambda: library.to_list(column)):
        codes, distinct = factors_of(library, column)
    if library.holds(column) == "categories":
        levels, ranks = distinct, range(len(distinct))
    else:
        try:
            levels, ranks = in_order(distinct + 0 if distinct.dtype.kind == "f" else distinct)  # with no -0.0
        except TypeError as error:
            raise TypeError(f"column {name!r} has values that cannot be sorted: {error}") from None
    levels = _shown(levels) if isinstance(levels, np.ndarray) else levels
    codes = recoded(codes, options.numbers(ranks, len(levels), code_dtype(len(levels) + 1)))
    names = [f"{start or ''}{level}" for level in [*levels, *[np.nan] * options.dummy_na][options.drop_first :]]
    if dtype.kind == "b":
        return library.indicators(codes, len(names)), names
    return library.build_each(as_planes([codes], [len(names)], len(codes), dtype)), names


def _shown(levels: Any) -> list[Any]:
    """As Python's times, where those hold the values."""
    is_exact = levels.dtype.kind in "mM" and np.datetime_data(levels.dtype)[0] == "ns"
    if is_exact and (levels.astype(np.int64) % 1000).any():
        return list(levels)
    return list((levels.astype(f"{levels.dtype.kind}8[us]") if is_exact else levels).tolist())
